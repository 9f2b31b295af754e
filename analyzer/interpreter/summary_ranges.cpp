// Gives the range analysis the memory of a run, and takes from it what a summary allocates and
// leaves behind.

#include "analyzer/interpreter/interpreter.h"
#include "analyzer/summaries/bounds.h"

namespace vramscope {
namespace {

/// The exact steps of one analysis.
constexpr uint64_t kExactSteps = 30'000;
/// Once a run's steps for ranges are spent, a function that had no bound so often is not tried.
constexpr unsigned kMaxFailures = 2;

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

 private:
  const Program& program_;
  Terms& terms_;
  Store& store_;
  const Memory& memory_;
  Cond paths_;
  llvm::DenseSet<ObjectId> changing_;
};

bool isNumberAtOnePlace(const Write& write, const Binding::Target& target) {
  return (write.content == Content::Integer || write.content == Content::Numbers) &&
         !write.isOutput && write.bytes <= kPointerBytes && target.at.isExact() &&
         target.address->a == nullptr;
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
      llvm::any_of(llvm::zip(summary.writes, use.written), [](const auto& both) {
        return llvm::any_of(std::get<1>(both).all(), [&](const Binding::Target& target) {
          return isNumberAtOnePlace(std::get<0>(both), target);
        });
      });
  if (!allocates && !narrows) return {};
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
  if (callsForeign(use)) ranges.memory().lose();
  llvm::SmallVector<Possible> given;
  for (const Value value : values) given.push_back(value != nullptr ? view.of(value) : Possible());
  const bool isDone = code == 0 ? ranges.addCall(id, given) : ranges.addStatement(id, code, given);
  rangeSteps_ += ranges.steps();

  for (const auto [write, targets] : llvm::zip(summary.writes, use.written))
    for (const Binding::Target& target : targets.all()) {
      if (!narrows || !isDone || !isNumberAtOnePlace(write, target)) continue;
      const Value address = terms_.advance(target.address, target.at.first);
      const std::optional<Pointee> pointee = view.pointeeOf(address);
      if (!pointee || pointee->kind != Pointee::Kind::Outer) continue;
      const std::optional<ir::NodeId> writer = ranges.memory().writerOf(*pointee, write.bytes);
      const ir::Node& store = program_.node(writer.value_or(0));
      const ir::Type& type = program_.type(store.type);
      const Interval range =
          type.isNumber() ? ranges.memory().load(Possible::at(*pointee), type).number : Interval();
      if (!writer || (!range.isEmpty() && range != Interval::of(type)))
        use.newNumbers[{address, write.bytes}] = {writer ? &store : nullptr, range};
    }
  if (!allocates) return {};
  const CallBound bound =
      boundOfCall(program_, *workspace_.summaries, id, isDone ? &ranges : nullptr);
  if (bound.unbounded != 0) withoutBound_[id] = {withoutBound_[id].first + 1, bound};
  return bound;
}

bool SummaryEngine::applyRange(const Application& use, Value address, int64_t bytes, Value marker) {
  const auto found = use.newNumbers.find({address, bytes});
  if (found == use.newNumbers.end()) return false;
  const auto& [store, range] = found->second;
  if (store == nullptr) return true;
  const auto name = [&] { return program_.text(program_.node(program_.children(*store)[0]).text); };
  const Wanted wanted = inputs_.wantedFor(store->type, name);
  store_.makeRoom(address, bytes);
  store_.store(address, range.low == range.high
                            ? terms_.constant(range.low, wanted.type)
                            : inputs_.within(inputs_.materialize(marker, address, wanted),
                                             range.low, range.high));
  return true;
}

}  // namespace vramscope
