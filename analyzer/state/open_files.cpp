#include "analyzer/state/open_files.h"

#include <llvm/Support/SaveAndRestore.h>

namespace vramscope {
namespace {

enum Flag : uint8_t { kSawEnd = 1, kHasFailed = 2 };
/// Those of the standard streams come before.
constexpr Wide kFirstDescriptor = 3;

}  // namespace

Value OpenFiles::changeOf(const std::string& identity) {
  Value& cell = changes_[identity];
  if (cell == nullptr) {
    cell = store_.create({.storage = Storage::Global, .fill = terms_.size(0), .name = identity});
    store_.memory().backdate(cell->object, 0);
  }
  return cell;
}

bool OpenFiles::mayHaveChanged(const std::string& identity) {
  return changes_.contains(identity) && numberAt(changeOf(identity), kFile) != 0;
}

void OpenFiles::noteChange(std::optional<llvm::StringRef> name) {
  if (areKnown()) setNumber(changeOf(name ? inputs_.folder()->identityOf(*name) : ""), kFile, 1);
}

const OpenFiles::File* OpenFiles::find(llvm::StringRef name) {
  if (!areKnown()) return nullptr;
  const std::string identity = inputs_.folder()->identityOf(name);
  const File* file =
      mayHaveChanged("") || mayHaveChanged(identity) ? nullptr : inputs_.folder()->find(name);
  if (file != nullptr) identities_[file->id] = identity;
  return file;
}

std::optional<int64_t> OpenFiles::numberAt(Value box, Field field) {
  const Value value = store_.loadNumber(terms_.advance(box, field), kLong, "file");
  return value->isConstant() ? std::optional<int64_t>(value->number()) : std::nullopt;
}

void OpenFiles::setNumber(Value box, Field field, int64_t number) {
  store_.store(terms_.advance(box, field), terms_.constant(number, kLong));
}

void OpenFiles::open(Value box, const File* file) {
  setNumber(box, kFile, file != nullptr ? file->id : kClosed);
  setCursor(box, {});
}

const OpenFiles::File* OpenFiles::fileOf(Value box) {
  const std::optional<int64_t> id = numberAt(box, kFile);
  const auto known = id >= 0 ? identities_.find(*id) : identities_.end();
  if (known == identities_.end() || mayHaveChanged("") || mayHaveChanged(known->second))
    return nullptr;
  return &inputs_.folder()->at(known->first);
}

std::optional<Cursor> OpenFiles::cursorOf(Value box) {
  if (const File* file = fileOf(box)) return cursorOn(box, file->bytes());
  return isClosed(box) ? cursorOn(box, "") : std::nullopt;
}

std::optional<Cursor> OpenFiles::cursorOn(Value box, llvm::StringRef bytes) {
  const std::optional<int64_t> position = numberAt(box, kPosition);
  const std::optional<int64_t> flags = position >= 0 ? numberAt(box, kFlags) : std::nullopt;
  if (!position || !flags) return std::nullopt;
  return Cursor{bytes, static_cast<size_t>(*position), (*flags & kSawEnd) != 0,
                (*flags & kHasFailed) != 0};
}

void OpenFiles::setCursor(Value box, const Cursor& cursor) {
  setNumber(box, kPosition, static_cast<int64_t>(cursor.position));
  setNumber(box, kFlags, (cursor.sawEnd ? kSawEnd : 0) | (cursor.hasFailed ? kHasFailed : 0));
}

void OpenFiles::move(Value box, const Cursor& cursor) {
  if (numberAt(box, kPosition) != static_cast<int64_t>(cursor.position)) noteRead(box);
  setCursor(box, cursor);
}

void OpenFiles::noteRead(Value box) {
  const auto latest =
      llvm::find_if(llvm::reverse(lastReads_), [&](const auto& read) { return read.first == box; });
  if (latest != lastReads_.rend()) lastReads_.erase(std::prev(latest.base()));
  lastReads_.emplace_back(box, ++clock_);
}

llvm::SmallVector<Value> OpenFiles::readSince(uint64_t clock) const {
  llvm::SmallVector<Value> boxes;
  for (const auto& [box, when] : llvm::reverse(lastReads_)) {
    if (when <= clock) break;
    boxes.push_back(box);
  }
  return boxes;
}

Value OpenFiles::newDescriptor(const ir::Node& site, const File& file) {
  const Value descriptor =
      terms_.symbol({.name = "file descriptor", .source = Source::System, .at = site.at}, kInt,
                    kFirstDescriptor, kInt.max());
  const Value box = store_.create({.storage = Storage::Heap});
  open(box, &file);
  descriptors_[descriptor->bare] = box;
  return descriptor;
}

Value OpenFiles::boxOf(Value descriptor) {
  return descriptors_.lookup(terms_.resolve(descriptor, flow_.path())->bare);
}

void OpenFiles::loseDescriptors() {
  for (const auto& [descriptor, box] : descriptors_)
    store_.havoc(terms_.advance(box, kPosition), 1, inputs_.lostMarker());
}

std::optional<size_t> OpenFiles::tapeOf(Value box) {
  const std::optional<int64_t> position = isSkimming() ? numberAt(box, kPosition) : std::nullopt;
  return position && *position < 0 ? std::optional<size_t>(~*position) : std::nullopt;
}

size_t OpenFiles::append(Value box, Step step) {
  steps_.push_back(std::move(step));
  setNumber(box, kPosition, ~static_cast<int64_t>(steps_.size() - 1));
  noteRead(box);
  return steps_.size() - 1;
}

bool OpenFiles::defer(Value box, Read read) {
  const std::optional<size_t> last = tapeOf(box);
  if (!last || fileOf(box) == nullptr) return false;
  append(box, {*last, std::move(read)});
  return true;
}

bool OpenFiles::play(const Step& step, Cursor& cursor) const {
  if (step.read) return step.read(cursor) && !cursor.hasFailed;
  for (uint64_t turn = 0; turn < step.times; ++turn) {
    const size_t before = cursor.position;
    if (!llvm::all_of(step.repeated, [&](size_t one) { return play(steps_[one], cursor); }))
      return false;
    // Turns that do not come nearer to the file's end could take any time.
    if (cursor.position <= before || cursor.position > cursor.bytes.size()) return false;
  }
  return true;
}

bool OpenFiles::skim(llvm::ArrayRef<Value> boxes, uint64_t turns, llvm::function_ref<bool()> forget,
                     llvm::function_ref<bool()> turn) {
  struct Start {
    const File* file;
    std::optional<Cursor> cursor;
    std::optional<size_t> outerTape;
    size_t tape = 0;
  };
  llvm::SmallVector<Start, 1> starts;
  for (const Value box : boxes) {
    const Start& start = starts.emplace_back(Start{fileOf(box), cursorOf(box), tapeOf(box)});
    if (start.file == nullptr || (!start.cursor && !start.outerTape)) return false;
  }
  if (!forget()) return false;
  const llvm::SaveAndRestore depth(skims_, skims_ + 1);
  for (const auto [box, start] : llvm::zip(boxes, starts)) {
    open(box, start.file);
    start.tape = append(box, {});
  }
  if (!turn()) return false;
  for (const auto [box, start] : llvm::zip(boxes, starts)) {
    Step all{.previous = start.outerTape.value_or(0), .times = turns};
    std::optional<size_t> step = tapeOf(box);
    for (; step > start.tape; step = steps_[*step].previous)
      all.repeated.insert(all.repeated.begin(), *step);
    if (step != start.tape || fileOf(box) != start.file) return false;
    if (!start.cursor)
      append(box, std::move(all));
    else if (play(all, *start.cursor))
      move(box, *start.cursor);
    else
      return false;
  }
  return true;
}

}  // namespace vramscope
