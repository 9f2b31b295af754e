// A free lowers the net bytes only where it is sure to release a known allocation: the ranges say
// that nothing overwrites the pointer meanwhile, and no jump passes between the two.

#include "analyzer/summaries/bounds.h"

#include "analyzer/program/call_sites.h"
#include "analyzer/summaries/ranges.h"
#include "analyzer/summaries/summaries.h"

namespace vramscope {
namespace {

using ir::Kind;

/// The nodes that one bound may visit.
constexpr uint64_t kMaxVisits = 200'000;
constexpr Span kAnySize{0, Span::kOpen};
constexpr Bound kUnbounded{Span::kOpen, Span::kOpen};

using Context = Ranges::Context;

struct Owned {
  Allocation made;
  uint64_t bytes = 0;
  bool isPinned = false;
  bool hasCleanup = false;  ///< Its destructor is sure to free it where its scope ends.
};

struct Cost : CallBound {
  llvm::SmallVector<Owned, 1> owned;       ///< Blocks that it has made and that are still held.
  llvm::SmallVector<Allocation, 1> freed;  ///< Earlier ones that it is sure to free.
  bool leaves = false;                     ///< It may jump, return or throw.
  bool isCleanup = false;

  void release(const Owned& block) {
    uint64_t& net = (block.isPinned ? pinned : device).net;
    if (net != Span::kOpen) net -= block.bytes;
  }
  bool takesMemory() const { return device.peak != 0 || pinned.peak != 0; }
  void append(const Cost& next);
  void addAlternative(const Cost& other);
};

void Cost::append(const Cost& next) {
  device = device.then(next.device);
  pinned = pinned.then(next.pinned);
  const auto has = [](const Cost& cost, Allocation made) {
    return llvm::any_of(cost.owned, [&](const Owned& block) { return block.made == made; });
  };
  for (const Allocation made : next.freed)
    if (!leaves && !next.isCleanup && !has(*this, made)) freed.push_back(made);
  llvm::erase_if(owned, [&](Owned& block) {
    if (block.hasCleanup) return false;
    if (!llvm::is_contained(next.freed, block.made)) return next.leaves || has(next, block.made);
    block.hasCleanup = next.isCleanup;
    if (!next.isCleanup) release(block);
    return !next.isCleanup;
  });
  // After a jump, the block may not have been made, and the net bytes may be those of that path.
  if (!leaves) llvm::append_range(owned, next.owned);
  leaves |= next.leaves;
  if (unbounded == 0) unbounded = next.unbounded;
}

void Cost::addAlternative(const Cost& other) {
  device = device.orElse(other.device);
  pinned = pinned.orElse(other.pinned);
  owned.clear();
  freed.clear();
  leaves |= other.leaves;
  if (unbounded == 0) unbounded = other.unbounded;
}

class Calls {
 public:
  Calls(const Program& program, Summaries& summaries, const Ranges& ranges)
      : program_(program), summaries_(summaries), ranges_(ranges) {}

  Cost of(Ranges::Callee key);

 private:
  /// A call in progress, and what a recursive one is assumed to cost.
  struct Active {
    Cost assumed{.leaves = true};
    bool recurs = false;
  };

  Cost solveRecursion(Ranges::Callee key, Active& active, Cost first);
  Cost ofBody(Ranges::Callee key);
  Cost visit(Context context, ir::NodeId id);
  Cost visitAll(Context context, std::span<const ir::NodeId> nodes);
  Cost visitSelect(Context context, const ir::Node& node);
  Cost visitLoop(Context context, const ir::Node& node);
  Cost visitCall(Context context, const ir::Node& node);
  Cost visitCallee(Context context, const ir::Node& node, Ranges::Callee callee);
  Cost visitCuda(Context context, const ir::Node& node, const cuda::Api& api);
  std::span<const ir::NodeId> argumentsOf(const ir::Node& call) const {
    return program_.children(call).subspan(call.kind == Kind::CallIndirect ? 1 : 0);
  }
  Cost unbounded(const ir::Node& node) const {
    return {{kUnbounded, kUnbounded, program_.idOf(node)}, {}, {}, true};
  }

  const Program& program_;
  Summaries& summaries_;
  const Ranges& ranges_;
  std::map<Ranges::Callee, Cost> known_;
  std::map<Ranges::Callee, Active> active_;
  uint64_t visits_ = 0;
};

Cost Calls::of(Ranges::Callee key) {
  if (const auto outer = active_.find(key); outer != active_.end()) {
    outer->second.recurs = true;
    return outer->second.assumed;
  }
  if (const auto known = known_.find(key); known != known_.end()) return known->second;
  Active& active = active_[key];
  Cost cost = ofBody(key);
  if (active.recurs) cost = solveRecursion(key, active, std::move(cost));
  active_.erase(key);
  if (llvm::none_of(active_, [](const auto& one) { return one.second.recurs; })) known_[key] = cost;
  return cost;
}

/// A recursion has a bound if assuming that bound for the inner calls gives no more. It does when
/// the function holds nothing while it calls itself.
Cost Calls::solveRecursion(Ranges::Callee key, Active& active, Cost first) {
  constexpr unsigned kRounds = 6;
  Cost cost = std::move(first);
  for (unsigned round = 0; round < kRounds; ++round) {
    if (cost.device == active.assumed.device && cost.pinned == active.assumed.pinned) return cost;
    active.assumed.device = cost.device;
    active.assumed.pinned = cost.pinned;
    cost = ofBody(key);
  }
  return unbounded(program_.node(program_.function(key.first).body));
}

Cost Calls::ofBody(Ranges::Callee key) {
  const auto [id, context] = key;
  const ir::Function& function = program_.function(id);
  Cost cost = visit(context, function.body);
  // A jump backwards makes a loop of the whole body.
  if (jumpsBack(program_, function.body)) {
    cost.addAlternative({{cost.device.repeated(Span::kOpen), cost.pinned.repeated(Span::kOpen)}});
    if ((cost.device.net != 0 || cost.pinned.net != 0) && cost.unbounded == 0)
      cost.unbounded = function.body;
  }
  cost.leaves = !summaries_.ofFunction(id).throws.empty();
  return cost;
}

Cost Calls::visitAll(Context context, std::span<const ir::NodeId> nodes) {
  Cost cost;
  for (const ir::NodeId id : nodes) cost.append(visit(context, id));
  return cost;
}

Cost Calls::visit(Context context, ir::NodeId id) {
  const ir::Node& node = program_.node(id);
  const std::span<const ir::NodeId> children = program_.children(node);
  if (++visits_ > kMaxVisits) return unbounded(node);
  switch (node.kind) {
    case Kind::Select: return visitSelect(context, node);
    case Kind::Loop: return visitLoop(context, node);
    case Kind::Call:
    case Kind::CallVirtual:
    case Kind::CallIndirect: return visitCall(context, node);
    case Kind::Initializer: {
      Cost cost = visitAll(context, children);
      return cost.takesMemory() ? unbounded(node) : Cost{.leaves = cost.leaves};
    }
    default: break;
  }
  Cost cost = visitAll(context, children);
  switch (node.kind) {
    case Kind::Cleanup:
      // What a destructor allocates comes on top of all that its scope does.
      if (cost.takesMemory()) {
        cost.device.net = cost.device.peak;
        cost.pinned.net = cost.pinned.peak;
        cost.owned.clear();
      }
      cost.isCleanup = true;
      if (node.has(ir::kOnThrow)) cost = Cost{static_cast<CallBound>(cost)};
      break;
    case Kind::Scope:
      if (node.has(ir::kTemporaries)) break;
      for (const Owned& block : cost.owned)
        if (block.hasCleanup) cost.release(block);
      llvm::erase_if(cost.owned, [](const Owned& block) { return block.hasCleanup; });
      break;
    case Kind::Label:
    case Kind::Goto:
    case Kind::Break:
    case Kind::Continue:
    case Kind::Return: cost.leaves = true; break;
    case Kind::Throw:
      // Its destructor runs whenever the last handler lets go.
      if (const FunctionId end = destructorOfThrown(program_, node);
          end != kNoFunction && !summaries_.ofFunction(end).sites.empty())
        return unbounded(node);
      cost.leaves = true;
      break;
    case Kind::Once:
    case Kind::Switch:
    case Kind::Handler:
    case Kind::Try: cost.addAlternative({}); break;
    default: break;
  }
  return cost;
}

Cost Calls::visitSelect(Context context, const ir::Node& node) {
  const std::span<const ir::NodeId> children = program_.children(node);
  Cost cost = visit(context, children[0]);
  Cost branches = visit(context, children[1]);
  const std::optional<Allocation> tested = ranges_.blockAt(context, program_.idOf(node));
  const bool freesTested = tested && llvm::is_contained(branches.freed, *tested);
  branches.addAlternative(visit(context, children[2]));
  if (freesTested) branches.freed.push_back(*tested);
  cost.append(branches);
  return cost;
}

Cost Calls::visitLoop(Context context, const ir::Node& node) {
  const std::span<const ir::NodeId> children = program_.children(node);
  if (runsOnce(program_, node)) return visitAll(context, std::array{children[1], children[0]});
  Cost cost = visitAll(context, children.first(3));
  const Cost test = visit(context, children[0]);
  // The test runs once more than the body.
  const Span turns = Span::of(ranges_.turnsOf(context, program_.idOf(node))) +
                     Span::of(test.takesMemory() ? 1 : 0);
  const bool wasBounded = cost.unbounded == 0;
  cost.addAlternative({{cost.device.repeated(turns.high), cost.pinned.repeated(turns.high)}});
  if (wasBounded && std::max(cost.device.peak, cost.pinned.peak) == Span::kOpen)
    cost.unbounded = program_.idOf(node);
  return cost;
}

Cost Calls::visitCall(Context context, const ir::Node& node) {
  Cost cost;
  for (size_t turn = 0; turn < node.childCount; ++turn)
    cost.append(visit(context, program_.children(node)[node.operandAt(turn)]));
  const llvm::ArrayRef<Ranges::Callee> callees = ranges_.calleesOf(context, program_.idOf(node));
  Cost called;
  if (node.kind == Kind::Call && callees.size() == 1)
    called = visitCallee(context, node, callees.front());
  else
    for (const Ranges::Callee& callee : callees)
      called.addAlternative(visitCallee(context, node, callee));
  cost.append(called);
  return cost;
}

Cost Calls::visitCallee(Context context, const ir::Node& node, Ranges::Callee callee) {
  const auto [id, inner] = callee;
  const ir::Function& function = program_.function(id);
  if (const cuda::Api* api = program_.facts(id).api; api != nullptr && !function.hasThis)
    return visitCuda(context, node, *api);
  const std::span<const ir::NodeId> arguments = argumentsOf(node);
  const Summary& summary =
      function.body != 0
          ? summaries_.ofFunction(id)
          : summaries_.ofDeclaration(id, arguments.size(), {arguments.data(), arguments.size()});
  if (!summary.sites.empty() && (inner == 0 || summary.has(Summary::kStartsThreads)))
    return unbounded(node);
  if (inner == 0 || (summary.sites.empty() && summary.uses[Summary::kFreed].empty()))
    return {.leaves = !summary.throws.empty()};
  return of(callee);
}

Cost Calls::visitCuda(Context context, const ir::Node& node, const cuda::Api& api) {
  const std::span<const ir::NodeId> arguments = argumentsOf(node);
  Cost cost;
  if (api.operation == cuda::Operation::Free) {
    if (const std::optional<Allocation> made = ranges_.blockAt(context, program_.idOf(node));
        made && api.graph == cuda::kAbsent)
      cost.freed.push_back(*made);
    return cost;
  }
  if (!api.acquires()) return api.mayTakeMemory() ? unbounded(node) : cost;
  Span bytes = api.shape == cuda::Shape::Product && !api.elements ? Span::of(api.unit) : kAnySize;
  for (const int index : api.size)
    bytes =
        bytes * ranges_.argument(
                    context, index >= 0 && index < std::ssize(arguments) ? arguments[index] : 0);
  if (bytes.high >= kAddressSpace) {
    bytes = kAnySize;
    cost.unbounded = program_.idOf(node);
  }
  const bool isPinned = api.space == Space::Pinned;
  (isPinned ? cost.pinned : cost.device) = {bytes.high, bytes.high};
  cost.owned.push_back({{context, program_.idOf(node)}, bytes.high, isPinned});
  return cost;
}

}  // namespace

CallBound boundOfCall(const Program& program, Summaries& summaries, FunctionId id,
                      const Ranges* ranges) {
  const Summary& summary = summaries.ofFunction(id);
  if (summary.sites.empty()) return {};
  CallBound bound = ranges == nullptr || summary.has(Summary::kStartsThreads)
                        ? CallBound{kUnbounded, kUnbounded, summary.sites.front()}
                        : Calls(program, summaries, *ranges).of({id, Ranges::kStart});
  // What has no bound for one kind of memory takes none of the other.
  const auto onlyTakes = [&](bool pinned) {
    return llvm::all_of(summary.sites, [&](ir::NodeId site) {
      const ir::Node& call = program.node(site);
      const FunctionId callee =
          call.kind == Kind::Call ? program.findFunction(call.name) : kNoFunction;
      const cuda::Api* api = callee != kNoFunction ? program.facts(callee).api : nullptr;
      return api != nullptr && api->acquires() && (api->space == Space::Pinned) == pinned;
    });
  };
  if (onlyTakes(true)) bound.device = {};
  if (onlyTakes(false)) bound.pinned = {};
  return bound;
}

}  // namespace vramscope
