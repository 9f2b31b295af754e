// Bytes of files in memory. They stand as a range of unknown content until they are read, so a
// large file costs what the program looks at.

#include "analyzer/state/store.h"

namespace vramscope {
namespace {

/// So many bytes are fetched at once: a header, which summarised loops can then read too.
constexpr size_t kHeaderBytes = 1024;
/// A longer run of bytes is data, and stays unknown.
constexpr int64_t kMostFetched = 1 << 16;
/// An array with so many cells holds data, and no settings.
constexpr size_t kDataCells = 8192;
constexpr Scalar kByte{Scalar::Unsigned, CHAR_BIT};

}  // namespace

void Store::fillFromFile(const ir::Node& cause, Value pointer, llvm::StringRef bytes) {
  if (bytes.empty()) return;
  pointer = terms_.resolve(pointer, flow_.path())->bare;
  const Value marker = inputs_.fileMarker(cause);
  if (bytes.size() == 1) makeRoom(pointer, 1);
  havoc(pointer, std::ssize(bytes), marker);
  if (pointer->form != Form::Address || pointer->a != nullptr || dropsNumbers(pointer)) return;
  Object& object = memory_.edit(pointer->object);
  if (!isWritable(object) || isShared(pointer->object)) return;
  object.hasFileBytes = true;
  object.ranges.back().file = bytes.data();
  if (bytes.size() <= kHeaderBytes) fetch(pointer, std::ssize(bytes));
}

void Store::forgetIfData(ObjectId id) {
  const Object& object = memory_[id];
  const auto points = [](const Case& write) { return write.value->points; };
  if (object.cells.size() < kDataCells || object.storage != Storage::Heap || object.isAliased ||
      isShared(id) || llvm::any_of(object.cells, [&](const Cell& cell) {
        return llvm::any_of(cell.writes, points);
      }))
    return;
  Object& data = memory_.edit(id);
  data.isData = true;
  data.hasIndexedCells = data.hasFileBytes = false;
  data.cells.clear();
  data.ranges = {{-kWholeObject, kWholeObject, {Cond::of(true), inputs_.lostMarker()}}};
}

const Object::Range* Store::fileRangeAt(ObjectId id, int64_t offset) const {
  for (const Object::Range& range : llvm::reverse(memory_[id].ranges))
    if (range.has(offset) && !flow_.path().excludes(range.write.when))
      return range.file != nullptr && flow_.path().implies(range.write.when) ? &range : nullptr;
  return nullptr;
}

void Store::fetch(Value address, int64_t bytes) {
  const ObjectId id = address->object;
  // Another of the turns that a summary stands for may find other bytes here.
  if (!memory_[id].hasFileBytes || memory_[id].hasIndexedCells || address->a != nullptr ||
      loops_.summaries != 0 || bytes > kMostFetched)
    return;
  for (int64_t offset = address->value; offset < address->value + bytes; ++offset) {
    const Object::Range* range = fileRangeAt(id, offset);
    const Value place = terms_.address(id, offset);
    const auto isUntouched = [&] {
      const Cell* cell = memory_.find(place);
      return cell == nullptr || cell->writes.back().value == range->write.value;
    };
    if (range == nullptr || !isUntouched()) continue;
    const Case byte{range->write.when,
                    terms_.constant(kByte.wrap(range->file[offset - range->begin]), kByte)};
    // The byte may lie within a wider number that the program has stored since.
    const llvm::ArrayRef<Cell> before = memory_.cellsIn(id, offset - kPointerBytes + 1, offset);
    if (llvm::any_of(before, [&](const Cell& cell) {
          return cell.offset + cell.bytes > offset &&
                 cell.writes.back().value != range->write.value;
        }))
      continue;
    splitAt(id, offset);
    splitAt(id, offset + 1);
    Cell& cell = memory_.editCell(place);
    Memory::write(cell, byte);
    cell.bytes = 1;
    cell.written = cell.isFromFile = true;
  }
  budget_.charge(bytes / kPointerBytes);
}

void Store::fetchNumber(Value address, const Wanted& wanted) {
  fetch(address, wanted.bytes);
  const Cell* first = address->a == nullptr ? memory_.find(address) : nullptr;
  const Object::Range* range =
      first != nullptr && first->isFromFile ? fileRangeAt(address->object, first->offset) : nullptr;
  if (range == nullptr) return;
  const Case read = range->write;
  const Value given =
      inputs_.settingFor([&] { return inputs_.materialize(read.value, address, wanted); });
  if (given == nullptr) return;
  makeRoom(address, wanted.bytes);
  Memory::write(memory_.editCell(address), {read.when, given});
}

}  // namespace vramscope
