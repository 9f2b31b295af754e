// A free lowers the net bytes only where it is sure to release a known allocation: the block is in
// a variable that nothing changes meanwhile, and no jump passes between the two.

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

/// A place for a pointer: within a variable, or within what an unchanged parameter points to.
struct Holder {
  int64_t slot = 0;
  bool isBehind = false;
  int64_t offset = 0;
  bool operator==(const Holder&) const = default;
};

struct Owned {
  Holder holder;
  uint64_t bytes = 0;
  bool isPinned = false;
  bool hasCleanup = false;  ///< Its destructor is sure to free it where its scope ends.
};

struct Cost : CallBound {
  llvm::SmallVector<Owned, 1> owned;     ///< Blocks that it has made and that are still held.
  llvm::SmallVector<Holder, 1> freed;    ///< What it is sure to free, as it was at the start.
  llvm::SmallVector<Holder, 1> written;  ///< Of variables.
  bool writesBehind = false;             ///< It may store a pointer anywhere but in a variable.
  bool leaves = false;                   ///< It may jump, return or throw.
  bool isCleanup = false;

  bool changes(const Holder& holder) const {
    return (holder.isBehind && writesBehind) || llvm::is_contained(written, holder);
  }
  void release(const Owned& block) {
    uint64_t& net = (block.isPinned ? pinned : device).net;
    if (net != Span::kOpen) net -= block.bytes;
  }
  void addWritesOf(const Cost& other) {
    for (const Holder& holder : other.written)
      if (!llvm::is_contained(written, holder)) written.push_back(holder);
    writesBehind |= other.writesBehind;
    leaves |= other.leaves;
    if (unbounded == 0) unbounded = other.unbounded;
  }
  void append(const Cost& next);
  void addAlternative(const Cost& other);
};

void Cost::append(const Cost& next) {
  device = device.then(next.device);
  pinned = pinned.then(next.pinned);
  for (const Holder& holder : next.freed)
    if (!leaves && !changes(holder) && !next.isCleanup) freed.push_back(holder);
  llvm::erase_if(owned, [&](Owned& block) {
    if (block.hasCleanup) return false;
    if (!llvm::is_contained(next.freed, block.holder))
      return next.leaves || next.changes(block.holder);
    block.hasCleanup = next.isCleanup;
    if (!next.isCleanup) release(block);
    return !next.isCleanup;
  });
  // After a jump, the block may not have been made, and the net bytes may be those of that path.
  if (!leaves) llvm::append_range(owned, next.owned);
  addWritesOf(next);
}

void Cost::addAlternative(const Cost& other) {
  device = device.orElse(other.device);
  pinned = pinned.orElse(other.pinned);
  owned.clear();
  freed.clear();
  addWritesOf(other);
}

/// How a function uses one of its variables.
struct Variable {
  bool isAssigned = false;
  unsigned escapes = 0;  ///< The uses of its address other than to load or store.
};

void scan(const Program& program, ir::NodeId id, const ir::Node* access,
          std::vector<Variable>& variables) {
  const ir::Node& node = program.node(id);
  if (node.kind == Kind::Local) {
    variables[node.value].escapes += access == nullptr ? 1 : 0;
    variables[node.value].isAssigned |= access != nullptr && access->kind != Kind::Load;
  }
  if (node.kind != Kind::Field)
    access =
        llvm::is_contained({Kind::Load, Kind::Store, Kind::Update}, node.kind) ? &node : nullptr;
  for (const ir::NodeId child : program.children(node))
    scan(program, child, std::exchange(access, nullptr), variables);
}

class Calls {
 public:
  Calls(const Program& program, Summaries& summaries, const Ranges& ranges)
      : program_(program), summaries_(summaries), ranges_(ranges) {}

  Cost of(FunctionId id, Ranges::Context context);

 private:
  using Key = std::pair<FunctionId, Ranges::Context>;

  /// A call in progress, and what a recursive one is assumed to cost.
  struct Active {
    Cost assumed;
    bool recurs = false;
  };

  struct Frame {
    FunctionId id;
    Ranges::Context context;
    std::vector<Variable> variables;
  };

  Cost solveRecursion(Key key, Active& active, Cost first);
  Cost ofBody(Key key);
  Cost visit(Frame& frame, ir::NodeId id);
  Cost visitAll(Frame& frame, std::span<const ir::NodeId> nodes);
  Cost visitSelect(Frame& frame, const ir::Node& node);
  Cost visitLoop(Frame& frame, const ir::Node& node);
  Cost visitCall(Frame& frame, const ir::Node& node);
  /// `context` is empty where the call is never made. What it frees and writes counts even so.
  Cost visitCallee(Frame& frame, const ir::Node& node, FunctionId id,
                   std::optional<Ranges::Context> context, std::span<const ir::NodeId> arguments);
  Cost visitCuda(Frame& frame, const ir::Node& node, const cuda::Api& api, bool isMade,
                 std::span<const ir::NodeId> arguments);
  std::optional<Holder> holderAt(const Frame& frame, ir::NodeId address) const;
  /// The holder whose value a node loads, or tests for null.
  std::optional<Holder> holderOf(const Frame& frame, ir::NodeId value) const;
  Cost unbounded(const ir::Node& node) const {
    return {{kUnbounded, kUnbounded, program_.idOf(node)}, {}, {}, {}, true, true};
  }

  const Program& program_;
  Summaries& summaries_;
  const Ranges& ranges_;
  std::map<Key, Cost> known_;
  std::map<Key, Active> active_;
  uint64_t visits_ = 0;
};

Cost Calls::of(FunctionId id, Ranges::Context context) {
  const Key key(id, context);
  if (const auto outer = active_.find(key); outer != active_.end()) {
    outer->second.recurs = true;
    return outer->second.assumed;
  }
  if (const auto known = known_.find(key); known != known_.end()) return known->second;
  Active& active = active_[key];
  active.assumed.writesBehind = active.assumed.leaves = true;
  Cost cost = ofBody(key);
  if (active.recurs) cost = solveRecursion(key, active, std::move(cost));
  active_.erase(key);
  if (llvm::none_of(active_, [](const auto& one) { return one.second.recurs; })) known_[key] = cost;
  return cost;
}

/// A recursion has a bound if assuming that bound for the inner calls gives no more. It does when
/// the function holds nothing while it calls itself.
Cost Calls::solveRecursion(Key key, Active& active, Cost first) {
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

Cost Calls::ofBody(Key key) {
  const auto [id, context] = key;
  const ir::Function& function = program_.function(id);
  Frame frame{id, context, std::vector<Variable>(function.slots.size())};
  scan(program_, function.body, nullptr, frame.variables);
  Cost cost = visit(frame, function.body);
  // A jump backwards makes a loop of the whole body.
  if (jumpsBack(program_, function.body)) {
    cost.addAlternative({{cost.device.repeated(Span::kOpen), cost.pinned.repeated(Span::kOpen)}});
    if ((cost.device.net != 0 || cost.pinned.net != 0) && cost.unbounded == 0)
      cost.unbounded = function.body;
  }
  cost.leaves = !summaries_.ofFunction(id).throws.empty();
  return cost;
}

std::optional<Holder> Calls::holderAt(const Frame& frame, ir::NodeId address) const {
  const ir::Node& node = program_.node(address);
  if (node.kind == Kind::Local) return Holder{node.value};
  if (node.kind == Kind::Field) {
    std::optional<Holder> holder = holderAt(frame, program_.children(node)[0]);
    if (holder) holder->offset += node.value;
    return holder;
  }
  const ir::Node& place = program_.node(node.kind == Kind::Load ? program_.children(node)[0] : 0);
  const bool isUnchanged =
      place.kind == Kind::Local && place.value < program_.function(frame.id).parameterCount &&
      !frame.variables[place.value].isAssigned && frame.variables[place.value].escapes == 0;
  return isUnchanged ? std::optional(Holder{place.value, true}) : std::nullopt;
}

std::optional<Holder> Calls::holderOf(const Frame& frame, ir::NodeId value) const {
  const ir::Node& node = program_.node(value);
  const std::span<const ir::NodeId> children = program_.children(node);
  const bool testsNull = node.kind == Kind::Binary && node.op == ir::Operator::NotEqual &&
                         program_.node(children[1]).kind == Kind::Integer &&
                         program_.node(children[1]).value == 0;
  if (node.kind == Kind::Convert || testsNull) return holderOf(frame, children[0]);
  return node.kind == Kind::Load ? holderAt(frame, children[0]) : std::nullopt;
}

Cost Calls::visitAll(Frame& frame, std::span<const ir::NodeId> nodes) {
  Cost cost;
  for (const ir::NodeId id : nodes) cost.append(visit(frame, id));
  return cost;
}

Cost Calls::visit(Frame& frame, ir::NodeId id) {
  const ir::Node& node = program_.node(id);
  const std::span<const ir::NodeId> children = program_.children(node);
  if (++visits_ > kMaxVisits) return unbounded(node);
  switch (node.kind) {
    case Kind::Select: return visitSelect(frame, node);
    case Kind::Loop: return visitLoop(frame, node);
    case Kind::Call:
    case Kind::CallVirtual:
    case Kind::CallIndirect: return visitCall(frame, node);
    case Kind::Initializer: {
      Cost cost = visitAll(frame, children);
      return cost.device.peak + cost.pinned.peak == 0 ? Cost{.writesBehind = true}
                                                      : unbounded(node);
    }
    default: break;
  }
  Cost cost = visitAll(frame, children);
  switch (node.kind) {
    case Kind::Store:
    case Kind::Update:
    case Kind::Copy:
    case Kind::Zero: {
      const std::optional<Holder> holder = holderAt(frame, children[0]);
      const ir::Type& type = program_.type(node.type);
      Cost write{.writesBehind = (!holder || holder->isBehind || node.kind != Kind::Store) &&
                                 (!type.isNumber() || (type.size == kPointerBytes && !holder))};
      if (holder) write.written.push_back(*holder);
      cost.append(write);
      break;
    }
    case Kind::Cleanup:
      // What a destructor allocates comes on top of all that its scope does.
      if (cost.device.peak + cost.pinned.peak != 0) {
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
    case Kind::Return:
    case Kind::Throw: cost.leaves = true; break;
    case Kind::Once:
    case Kind::Switch:
    case Kind::Handler:
    case Kind::Try: cost.addAlternative({}); break;
    default: break;
  }
  return cost;
}

Cost Calls::visitSelect(Frame& frame, const ir::Node& node) {
  const std::span<const ir::NodeId> children = program_.children(node);
  Cost cost = visit(frame, children[0]);
  Cost branches = visit(frame, children[1]);
  const std::optional<Holder> tested = holderOf(frame, children[0]);
  const bool freesTested = tested && llvm::is_contained(branches.freed, *tested);
  branches.addAlternative(visit(frame, children[2]));
  if (freesTested) branches.freed.push_back(*tested);
  cost.append(branches);
  return cost;
}

Cost Calls::visitLoop(Frame& frame, const ir::Node& node) {
  const std::span<const ir::NodeId> children = program_.children(node);
  if (runsOnce(program_, node)) return visitAll(frame, std::array{children[1], children[0]});
  Cost cost = visitAll(frame, children.first(3));
  const Cost test = visit(frame, children[0]);
  // The test runs once more than the body.
  const Span turns = Span::of(ranges_.turnsOf(frame.context, program_.idOf(node))) +
                     Span::of(test.device.peak + test.pinned.peak != 0 ? 1 : 0);
  const bool wasBounded = cost.unbounded == 0;
  cost.addAlternative({{cost.device.repeated(turns.high), cost.pinned.repeated(turns.high)}});
  if (wasBounded && std::max(cost.device.peak, cost.pinned.peak) == Span::kOpen)
    cost.unbounded = program_.idOf(node);
  return cost;
}

Cost Calls::visitCall(Frame& frame, const ir::Node& node) {
  std::span<const ir::NodeId> arguments = program_.children(node);
  Cost cost;
  for (size_t turn = 0; turn < arguments.size(); ++turn)
    cost.append(visit(frame, arguments[node.operandAt(turn)]));
  if (node.kind == Kind::CallIndirect) arguments = arguments.subspan(1);
  Cost called{.writesBehind = true};
  const llvm::ArrayRef<Ranges::Callee> callees =
      ranges_.calleesOf(frame.context, program_.idOf(node));
  const FunctionId named = node.kind == Kind::Call ? program_.findFunction(node.name) : kNoFunction;
  if (named != kNoFunction && callees.size() <= 1)
    called =
        visitCallee(frame, node, named,
                    callees.empty() ? std::nullopt : std::optional(callees[0].second), arguments);
  else
    for (const auto& [id, context] : callees)
      called.addAlternative(visitCallee(frame, node, id, context, arguments));
  called.leaves |= named == kNoFunction && callees.empty();
  cost.append(called);
  return cost;
}

Cost Calls::visitCallee(Frame& frame, const ir::Node& node, FunctionId id,
                        std::optional<Ranges::Context> context,
                        std::span<const ir::NodeId> arguments) {
  const ir::Function& callee = program_.function(id);
  if (const cuda::Api* api = program_.facts(id).api; api != nullptr && !callee.hasThis)
    return visitCuda(frame, node, *api, context.has_value(), arguments);
  const Summary& summary =
      callee.body != 0
          ? summaries_.ofFunction(id)
          : summaries_.ofDeclaration(id, arguments.size(), {arguments.data(), arguments.size()});
  const bool allocates = context && !summary.sites.empty();
  if (allocates && (callee.body == 0 || summary.has(Summary::kStartsThreads)))
    return unbounded(node);
  if (!allocates && (callee.body == 0 || summary.uses[Summary::kFreed].empty())) {
    Cost cost{.writesBehind = llvm::any_of(
                  summary.writes, [](const Write& one) { return one.content >= Content::Pointer; }),
              .leaves = !summary.throws.empty()};
    return cost;
  }
  const Cost inner = of(id, context.value_or(0));
  Cost cost{inner, {}, {}, {}, true, inner.leaves};
  const auto outer = [&](const Holder& holder) {
    std::optional<Holder> mapped = holder.isBehind && holder.slot < std::ssize(arguments)
                                       ? holderAt(frame, arguments[holder.slot])
                                       : std::nullopt;
    if (mapped) mapped->offset += holder.offset;
    return mapped;
  };
  for (const Holder& holder : inner.freed)
    if (const std::optional<Holder> mapped = outer(holder)) cost.freed.push_back(*mapped);
  // An owner is followed if only its constructor and its destructor are given its address.
  const unsigned uses = program_.text(callee.member) == "new" ? 2 : 1;
  for (const Owned& block : inner.owned)
    if (const std::optional<Holder> mapped = outer(block.holder);
        mapped && (mapped->isBehind || (frame.variables[mapped->slot].escapes <= uses &&
                                        (uses == 1 || !frame.variables[mapped->slot].isAssigned))))
      cost.owned.push_back({*mapped, block.bytes, block.isPinned});
  return cost;
}

Cost Calls::visitCuda(Frame& frame, const ir::Node& node, const cuda::Api& api, bool isMade,
                      std::span<const ir::NodeId> arguments) {
  const auto argument = [&](int index) -> ir::NodeId {
    return index >= 0 && index < std::ssize(arguments) ? arguments[index] : 0;
  };
  Cost cost;
  if (api.operation == cuda::Operation::Free) {
    if (const std::optional<Holder> holder = holderOf(frame, argument(api.pointer));
        holder && api.graph == cuda::kAbsent)
      cost.freed.push_back(*holder);
    return cost;
  }
  if (!api.acquires()) return isMade && api.mayTakeMemory() ? unbounded(node) : cost;
  Span bytes = !isMade                                              ? Span()
               : api.shape == cuda::Shape::Product && !api.elements ? Span::of(api.unit)
                                                                    : kAnySize;
  for (const int index : api.size) bytes = bytes * ranges_.argument(frame.context, argument(index));
  if (bytes.high >= kAddressSpace) {
    bytes = kAnySize;
    cost.unbounded = program_.idOf(node);
  }
  const bool isPinned = api.space == Space::Pinned;
  (isPinned ? cost.pinned : cost.device) = {bytes.high, bytes.high};
  if (api.operation == cuda::Operation::Pin) return cost;
  const std::optional<Holder> holder = holderAt(frame, argument(api.pointer));
  cost.writesBehind = !holder;
  if (!holder) return cost;
  cost.written.push_back(*holder);
  if (holder->isBehind || frame.variables[holder->slot].escapes == 1)
    cost.owned.push_back({*holder, bytes.high, isPinned});
  return cost;
}

}  // namespace

CallBound boundOfCall(const Program& program, Summaries& summaries, FunctionId id,
                      const Ranges* ranges) {
  const Summary& summary = summaries.ofFunction(id);
  if (summary.sites.empty()) return {};
  CallBound bound = ranges == nullptr || summary.has(Summary::kStartsThreads)
                        ? CallBound{kUnbounded, kUnbounded, summary.sites.front()}
                        : Calls(program, summaries, *ranges).of(id, Ranges::kStart);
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
