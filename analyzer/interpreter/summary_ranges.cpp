// Gives the range analysis the memory of a run, and takes from it what a summary allocates and
// leaves behind.

#include "analyzer/interpreter/interpreter.h"
#include "analyzer/summaries/bounds.h"

namespace vramscope {
namespace {

/// The exact steps of one analysis.
constexpr uint64_t kExactSteps = 30'000;
/// Once a run's steps for ranges are spent, a function that had no bound so often is not tried.
constexpr unsigned kMaxFailures = 1;

/// What the range analysis sees of a run.
class View {
 public:
  View(const Program& program, Terms& terms, Store& store, Cond paths)
      : program_(program), terms_(terms), store_(store), memory_(store.memory()), paths_(paths) {
    changing_.insert_range(store.managed());
  }

  /// Something other than the host's code in sight may write an object.
  void noteChanging(ObjectId id) { changing_.insert(id); }

  /// The same as a pointee; nothing if what it holds is not followed.
  std::optional<Pointee> pointeeOf(Value address) const {
    const Object& object = memory_[address->object];
    if (object.aliasSet != 0) return std::nullopt;
    if (object.space != Space::None || object.registered || object.storage == Storage::Block ||
        changing_.contains(address->object))
      return Pointee();
    return Pointee{Pointee::Kind::Outer, address->object,
                   Store::offsetsOf(address->value, address->a), object.isScalarSlot, true};
  }

  Possible of(Value value) const {
    if (value->isMarker() || value->type.kind == Scalar::Float) return Possible::anything();
    if (!value->points) {
      const auto [low, high] = terms_.boundsOf(value->bare, paths_);
      return {{low, high}, {}, value->type == kSize && high != 0};
    }
    Possible found{Interval::all()};
    for (const Value one : alternativesOf(terms_.resolve(value, paths_))) {
      if (one->form == Form::Function)
        found.add(Possible::at({Pointee::Kind::Function, static_cast<uint32_t>(one->value)}));
      else if (const auto pointee = one->form == Form::Address ? pointeeOf(one) : std::nullopt)
        found.add(Possible::at(*pointee));
      else
        found.isAnywhere |= !one->isConstant() || one->number() != 0;
    }
    return found;
  }

  Possible load(ObjectId id, int64_t offset, const ir::Type& type, ir::StringId text) {
    const Value address = terms_.address(id, offset);
    const auto isBlank = [&](const Cell& cell) {
      return store_.peek(cell, paths_)->form == Form::Undefined;
    };
    // A correct program writes such a place before it reads it.
    if (const Object& object = memory_[id];
        object.fill->form == Form::Undefined && object.ranges.empty() && !object.hasIndexedCells &&
        !store_.isShared(id) &&
        llvm::all_of(memory_.cellsIn(id, offset - kPointerBytes + 1, offset + kPointerBytes),
                     [&](const Cell& cell) {
                       return cell.offset + std::max<int64_t>(cell.bytes, 1) <= offset ||
                              cell.offset >= offset + static_cast<int64_t>(type.size) ||
                              isBlank(cell);
                     }))
      return {};
    if (type.isAddress())
      return of(store_.loadPointer(address, static_cast<int64_t>(program_.type(type.element).size),
                                   program_.text(text)));
    return of(store_.load(address, &type - program_.code().types.data(), text));
  }

  /// As in `newNumbers`; nothing if the place may hold any number.
  std::optional<std::pair<const ir::Node*, Interval>> rangeAt(RangeMemory& found, Value address,
                                                              int64_t bytes) const {
    const std::optional<Pointee> pointee = pointeeOf(address);
    if (!pointee || pointee->kind != Pointee::Kind::Outer) return std::nullopt;
    const std::optional<ir::NodeId> writer = found.writerOf(*pointee, bytes);
    if (!writer) return {{nullptr, {}}};
    const ir::Type& type = program_.type(program_.node(*writer).type);
    const Interval range =
        type.isNumber() ? found.load(Possible::at(*pointee), type).number : Interval();
    if (range.isEmpty() || range == Interval::of(type)) return std::nullopt;
    return {{&program_.node(*writer), range}};
  }

 private:
  const Program& program_;
  Terms& terms_;
  Store& store_;
  const Memory& memory_;
  Cond paths_;
  llvm::DenseSet<ObjectId> changing_;
};

/// The offsets from its address at which a write of numbers may be, if they are few; else none.
llvm::SmallVector<int64_t, 1> fewOffsetsOf(Store& store, const Write& write,
                                           const Binding::Target& target) {
  if (write.isOutput || write.bytes > kPointerBytes || target.address->a != nullptr ||
      (write.content != Content::Integer &&
       (write.content != Content::Numbers || !target.at.isExact())))
    return {};
  const Object& object = store.memory()[target.address->object];
  Offsets at = store.confined(target.address->object, Offsets{target.address->value} + target.at);
  if (!at.isBounded() && object.isArray && at.stride == write.bytes && at.first % at.stride == 0 &&
      object.size != nullptr && object.size->isConstant() && object.size->number() >= at.stride)
    at = Offsets::every(at.stride, static_cast<int64_t>(object.size->number() / at.stride));
  llvm::SmallVector<int64_t, 1> all;
  for (int64_t index = 0; index < at.count && at.count <= RangeMemory::kMaxElements; ++index)
    all.push_back(at.first + (index * at.stride) - target.address->value);
  return all;
}

}  // namespace

CallBound SummaryEngine::findRanges(Application& use, FunctionId id, llvm::ArrayRef<Value> values,
                                    ir::NodeId code) {
  const Summary& summary = use.summary;
  const bool hasSteps = rangeSteps_ < budget_.limits().rangeSteps;
  const bool allocates = code == 0 && !summary.sites.empty();
  // Bounds come from the count alone, and the survey's formulas keep their inputs.
  const bool narrows =
      hasSteps && countsTurns_ &&
      (allocates || program_.facts(id).weight < Ranges::kMaxWeight || code != 0) &&
      llvm::any_of(llvm::zip(summary.writes, use.written), [&](const auto& both) {
        return llvm::any_of(std::get<1>(both).all(), [&](const Binding::Target& target) {
          return !fewOffsetsOf(store_, std::get<0>(both), target).empty();
        });
      });
  if (!allocates && !narrows) return {};
  // Code that is not in sight takes the upper bound away, whatever the ranges are.
  if (callsForeign(use) || workspace_.firstGapAmong(summary.unseen.getArrayRef()) != kNoFunction)
    return allocates ? boundOfCall(program_, *workspace_.summaries, id, nullptr) : CallBound();
  auto& [failures, failed] = withoutBound_[id];
  if (!hasSteps && failures >= kMaxFailures) return failed;

  View view(program_, terms_, store_, flow_.path());
  for (const Binding::Target& target : use.uses[Summary::kLaunchedOn].all())
    if (memory_[target.address->object].storage == Storage::External)
      view.noteChanging(target.address->object);
  const auto content = [&](uint32_t object, int64_t offset, const ir::Type& type,
                           ir::StringId text) {
    stack_.top().access = &use.site;
    return view.load(object, offset, type, text);
  };
  const auto global = [&](ir::StringId link) {
    const Value address = globals_.address(link);
    if (const ir::Global* known = program_.findGlobal(link); known == nullptr || !known->defined)
      view.noteChanging(address->object);
    return view.of(address);
  };
  Ranges ranges({program_, *workspace_.summaries, content, global}, hasSteps ? kExactSteps : 0);
  llvm::SmallVector<Possible> given;
  for (const Value value : values) given.push_back(value != nullptr ? view.of(value) : Possible());
  const bool isDone = code == 0 ? ranges.addCall(id, given) : ranges.addStatement(id, code, given);
  rangeSteps_ += ranges.steps();

  if (narrows && isDone)
    for (const auto [write, targets] : llvm::zip(summary.writes, use.written))
      for (const Binding::Target& target : targets.all())
        for (const int64_t offset : fewOffsetsOf(store_, write, target)) {
          const Value address = terms_.advance(target.address, offset);
          if (const auto number = view.rangeAt(ranges.memory(), address, write.bytes))
            use.newNumbers[{address, write.bytes}] = *number;
        }
  if (!allocates) return {};
  const CallBound bound =
      boundOfCall(program_, *workspace_.summaries, id, isDone ? &ranges : nullptr);
  if (bound.unbounded != 0) withoutBound_[id] = {withoutBound_[id].first + 1, bound};
  return bound;
}

bool SummaryEngine::applyRanges(const Application& use, const Write& write,
                                const Binding::Target& target, Value marker) {
  llvm::SmallVector<Value, 1> addresses;
  if (!use.newNumbers.empty())
    for (const int64_t offset : fewOffsetsOf(store_, write, target)) {
      addresses.push_back(terms_.advance(target.address, offset));
      if (!use.newNumbers.contains({addresses.back(), write.bytes})) return false;
    }
  for (const Value address : addresses) {
    const auto& [store, range] = use.newNumbers.at({address, write.bytes});
    if (store == nullptr) continue;
    const auto name = [&] {
      return program_.text(program_.node(program_.children(*store)[0]).text);
    };
    const Wanted wanted = inputs_.wantedFor(store->type, name);
    store_.makeRoom(address, write.bytes);
    store_.store(address, range.low == range.high
                              ? terms_.constant(range.low, wanted.type)
                              : inputs_.within(inputs_.materialize(marker, address, wanted),
                                               range.low, range.high));
  }
  return !addresses.empty();
}

}  // namespace vramscope
