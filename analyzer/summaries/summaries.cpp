#include "analyzer/summaries/summaries.h"

#include "analyzer/program/call_sites.h"

namespace vramscope {
namespace {

using Slot = PointsTo::Slot;

/// The rounds over a recursion after which each further one has half the detail.
constexpr unsigned kExactRounds = 3;

}  // namespace

const CallTargets& Summaries::targets() {
  const std::scoped_lock lock(mutex_);
  return targets_ ? *targets_ : targets_.emplace(program_);
}

const Openings& Summaries::openings() {
  const std::scoped_lock lock(mutex_);
  return openings_ ? *openings_ : openings_.emplace(program_, entries_);
}

void Summaries::require(FunctionId id) {
  const auto [entry, isNew] = visits_.try_emplace(id);
  if (!isNew) return;
  Visit& visit = entry->second;
  visit.number = visit.lowest = visits_.size();
  const size_t first = open_.size();
  open_.push_back(id);
  for (const FunctionId callee : targets().calleesOf(id)) {
    require(callee);
    if (const Visit& other = visits_.at(callee); !other.isDone)
      visit.lowest = std::min(visit.lowest, other.lowest);
  }
  if (visit.lowest != visit.number) return;
  std::vector<FunctionId> recursion(open_.begin() + static_cast<ptrdiff_t>(first), open_.end());
  open_.resize(first);
  for (const FunctionId member : recursion) visits_.at(member).isDone = true;
  solve(std::move(recursion));
}

void Summaries::solve(std::vector<FunctionId> recursion) {
  std::erase_if(recursion, [&](FunctionId id) { return program_.function(id).body == 0; });
  llvm::sort(recursion);
  FunctionId current = kNoFunction;
  llvm::DenseMap<FunctionId, llvm::DenseSet<FunctionId>> callers;
  const auto callees = [&](FunctionId id) -> const Summary* {
    if (llvm::binary_search(recursion, id))
      callers[id].insert(current);
    else
      require(id);
    const auto found = functions_.find(id);
    return found != functions_.end() ? &found->second : nullptr;
  };
  std::vector<Summarizer> summarizers;
  for (const FunctionId id : recursion) {
    const ir::Function& function = program_.function(id);
    std::vector<Slot> slots(function.slots.size(), Slot::Own);
    std::fill_n(slots.begin(), function.parameterCount, Slot::Parameter);
    summarizers.emplace_back(Summarizer::Surroundings{program_, targets(), referents_, callees},
                             std::move(slots));
  }
  llvm::DenseSet<FunctionId> stale(recursion.begin(), recursion.end());
  for (unsigned round = 0; !stale.empty(); ++round) {
    for (auto [id, summarizer] : llvm::zip(recursion, summarizers)) {
      if (!stale.erase(id)) continue;
      current = id;
      if (round >= kExactRounds) summarizer.coarsen();
      const ir::Function& function = program_.function(id);
      if (!summarizer.addCode(function.body) && round != 0) continue;
      Summary& summary = functions_[id] = summarizer.summary();
      if (function.noThrow) summary.throws.clear();
      stale.insert_range(callers.lookup(id));
    }
  }
}

Summary Summaries::summarize(std::vector<Slot> slots, llvm::function_ref<void(Summarizer&)> add) {
  const auto callees = [&](FunctionId id) { return &ofFunction(id); };
  Summarizer summarizer({program_, targets(), referents_, callees}, std::move(slots));
  add(summarizer);
  return summarizer.summary();
}

const Summary& Summaries::ofFunction(FunctionId id) {
  const std::scoped_lock lock(mutex_);
  require(id);
  return functions_[id];
}

const Summary& Summaries::ofDeclaration(FunctionId id, size_t arguments,
                                        llvm::ArrayRef<ir::NodeId> nodes) {
  const std::scoped_lock lock(mutex_);
  // Calls that look alike share a summary.
  std::vector<int64_t> shape;
  for (const ir::NodeId argument : nodes) {
    const ir::Node* node = &program_.node(argument);
    shape.push_back(static_cast<int64_t>(node->kind));
    while (node->kind == ir::Kind::Convert) node = &program_.node(program_.children(*node)[0]);
    shape.insert(shape.end(),
                 {static_cast<int64_t>(node->kind), node->type, node->value, node->name});
  }
  const auto [entry, isNew] = declarations_.try_emplace({id, arguments, std::move(shape)});
  if (isNew)
    entry->second = summarize(std::vector(arguments, Slot::Parameter), [&](Summarizer& summarizer) {
      summarizer.addDeclaration(id, arguments, nodes);
    });
  return entry->second;
}

const Summary& Summaries::ofPointerCall(uint64_t signature, size_t arguments) {
  const std::scoped_lock lock(mutex_);
  const auto [entry, isNew] = pointerCalls_.try_emplace({signature, arguments});
  if (isNew)
    entry->second = summarize(std::vector(arguments, Slot::Parameter), [&](Summarizer& summarizer) {
      summarizer.addPointerCall(signature, arguments);
    });
  return entry->second;
}

const Summary& Summaries::ofStatement(FunctionId holder, ir::NodeId code, bool staysIn) {
  const std::scoped_lock lock(mutex_);
  const auto [entry, isNew] = statements_.try_emplace({holder, code, staysIn});
  if (!isNew) return entry->second;
  std::vector<Slot> slots(program_.function(holder).slots.size(), Slot::Outer);
  forEachNode(program_, code, [&](const ir::Node& node) {
    if (node.kind == ir::Kind::Declare || node.kind == ir::Kind::Handler)
      slots[node.value] = Slot::Own;
  });
  return entry->second = summarize(std::move(slots), [&](Summarizer& summarizer) {
           if (staysIn) summarizer.leaveOutReturns();
           summarizer.addCode(code);
         });
}

}  // namespace vramscope
