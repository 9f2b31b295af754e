#include "analyzer/state/recorder.h"

namespace vramscope {
namespace {

/// That are recorded between two calls of CUDA.
constexpr size_t kMaxAccesses = 64;
/// About what a call in the source takes. A loop that replays many is then summarised as soon.
constexpr unsigned kStepsOfCall = 20;

}  // namespace

Recorder::Recorder(const Program& program, const Policy& policy, Run& run, Budget& budget,
                   const CallStack& stack, PathState& flow, Store& store)
    : program_(program),
      policy_(policy),
      terms_(run.terms),
      memory_(run.memory),
      history_(run.history_),
      ledger_(run.ledger_),
      budget_(budget),
      stack_(stack),
      flow_(flow),
      store_(store) {
  scope_.device = store_.create({.fill = terms_.constant(0, kInt)});
  terms_.onLostCases([this] {
    approximate(stack_.top().path, Shortcut::Aliasing, Bias::Under,
                "a value here has too many alternatives, and only the first were followed");
  });
}

Recorder::~Recorder() {
  terms_.onLostCases(nullptr);
  history_.steps = budget_.steps();
}

Moment Recorder::now(const ir::Node& node) {
  return {stack_.pathTo(node),
          flow_.path(),
          ++history_.clock,
          scope_.thread,
          scope_.turn,
          flow_.currentBranch(),
          scope_.round,
          scope_.once,
          scope_.onceTurn,
          scope_.callback,
          static_cast<uint32_t>(history_.calls.size() - 1)};
}

Occurrence& Recorder::record(const ir::Node& node, Action action) {
  if (history_.occurrences.size() >= budget_.limits().occurrences)
    throw BudgetExceeded("it makes more than " + std::to_string(budget_.limits().occurrences) +
                         " CUDA calls");
  if (action == Action::Alloc && allocationPaths_.insert(stack_.pathTo(node)).second &&
      allocationPaths_.size() > budget_.limits().allocationPaths)
    throw BudgetExceeded("it allocates on more than " +
                         std::to_string(budget_.limits().allocationPaths) + " call paths");
  if (opOf(action) && eventPaths_.insert(stack_.pathTo(node)).second &&
      eventPaths_.size() > budget_.limits().eventPaths)
    throw BudgetExceeded("it calls CUDA on more than " +
                         std::to_string(budget_.limits().eventPaths) + " call paths");
  if (changesMemory(action)) ++epoch_;
  if (!isHostCode(action)) budget_.liftAllowance();
  Occurrence made{now(node), action, nullptr, {}, flow_.path()};
  if (!isHostCode(action)) made.device = store_.loadNumber(scope_.device, kInt, "device")->bare;
  if (history_.captures && !isHostCode(action)) {
    auto cell = [&](ThreadCell which) {
      return store_.loadNumber(threadCell(which), kInt, "capturing");
    };
    made.relaxed = terms_.equal(cell(ThreadCell::RelaxedMode), terms_.constant(2, kInt));
    made.capturing = made.when & terms_.truth(cell(ThreadCell::StrictCapture)) & ~made.relaxed;
  }
  return history_.occurrences.emplace_back(std::move(made));
}

Occurrence& Recorder::replay(size_t node, Cond captured, Cond when) {
  Occurrence& earlier = history_.occurrences[node];
  earlier.when &= ~captured;
  earlier.succeeded &= ~captured;
  for (unsigned step = 0; step < kStepsOfCall; ++step) budget_.spend();
  Occurrence& again = record(program_.node(stack_.paths()[earlier.path].node), Action::Use);
  Moment moment = again;
  moment.path = earlier.path;
  moment.when &= captured & when;
  again = earlier;
  static_cast<Moment&>(again) = moment;
  again.succeeded = moment.when;
  again.captured = again.capturing = {};
  return again;
}

void Recorder::noteMade(std::string variable, const cuda::HandleKind* kind) {
  const Occurrence& made = history_.occurrences.back();
  (kind != nullptr ? history_.handles : history_.blocks)
      .push_back({.object = made.pointer->object,
                  .occurrence = static_cast<uint32_t>(history_.occurrences.size() - 1),
                  .variable = std::move(variable),
                  .userSite = made.path,
                  .kind = kind});
}

void Recorder::nameBlock(BlockId id, std::string variable, PathId site, bool byOwner) {
  Block& block = history_.blocks[id];
  block.variable = std::move(variable);
  block.userSite = site;
  block.namedByOwner = byOwner;
}

/// Right after an allocation whose own result was not looked at, it tells whether that failed.
Cond Recorder::noteErrorQuery(const ir::Node& node) {
  std::deque<Occurrence>& earlier = history_.occurrences;
  const bool checksAllocation = !earlier.empty() && earlier.back().api != nullptr &&
                                earlier.back().api->acquires() &&
                                earlier.back().succeeded == earlier.back().when;
  const Cond fails = fault(node, checksAllocation);
  for (Block& block : llvm::reverse(history_.blocks)) {
    if (block.testedAt != 0 || node.has(ir::kDiscarded)) break;
    block.testedAt = history_.clock;
  }
  if (checksAllocation) earlier.back().succeeded &= ~fails;
  return fails;
}

uint32_t Recorder::noteNarrowing(const ir::Node& node, Narrowing narrowing) {
  narrowing.path = stack_.pathTo(node);
  history_.narrowings.push_back(narrowing);
  return history_.narrowings.size() - 1;
}

TurnId Recorder::beginTurn(const Turn& turn) {
  history_.turns.push_back(turn);
  return history_.turns.size() - 1;
}

void Recorder::dropIdleTurn(TurnId id, uint32_t time) {
  if (history_.clock == time && history_.turns.size() == id + 1) history_.turns.pop_back();
}

void Recorder::recordLeave(const ir::Node& node, llvm::StringRef what) {
  if (keepsEvidence() && scope_.round == Round::First && epoch_ != 0)
    record(node, Action::Leave).what = what;
}

void Recorder::recordAccess(const ir::Node& node, Value pointer, Action action) {
  if (history_.occurrences.size() > budget_.limits().occurrences / 2) return;
  for (const Case& target : terms_.cases(pointer, flow_.path())) {
    if (target.value->form != Form::Address || !isWatched(target.value)) continue;
    // Until the next call of CUDA, one access stands for all those of its line to its object.
    const PathId path = stack_.pathTo(node);
    size_t seen = 0;
    for (const Occurrence& earlier : llvm::reverse(history_.occurrences)) {
      if (!isAccess(earlier.action) || ++seen == kMaxAccesses) break;
      if (earlier.path == path && earlier.action == action &&
          earlier.pointer->object == target.value->object &&
          target.when.withoutFault().implies(earlier.succeeded.withoutFault())) {
        seen = kMaxAccesses;
        break;
      }
    }
    if (seen == kMaxAccesses) continue;
    Occurrence& access = record(node, action);
    access.what = "host code";
    access.pointer = target.value;
    access.succeeded = target.when;
  }
}

void Recorder::noteTest(Value pointer) {
  if (!keepsEvidence() || !pointer->points) return;
  for (const Case& target : store_.targets(pointer))
    if (const Object& object = memory_[target.value->object];
        object.storage == Storage::Block && object.number < history_.blocks.size() &&
        history_.blocks[object.number].testedAt == 0)
      history_.blocks[object.number].testedAt = history_.clock;
}

void Recorder::noteInsertion(const Call& call, Value element, llvm::ArrayRef<Value> key) {
  if (!keepsEvidence() || scope_.round == Round::Other || store_.loops().inHostLoop ||
      call.self == nullptr || flow_.isDead())
    return;
  history_.insertions.push_back(
      {now(call.node), call.callee.owner, call.self, element, {key.begin(), key.end()}});
}

void Recorder::reportGap(const ir::Node& node, GapKind kind, std::string subject,
                         std::string message, bool mayRequest) {
  if (flow_.isDead()) return;
  const PathId path = stack_.pathTo(node);
  if (gapPaths_.insert({path, scope_.round, history_.inFirstTurn({.turn = scope_.turn})}).second) {
    ledger_.unread.push_back({now(node), kind, std::move(subject), std::move(message), mayRequest});
    return;
  }
  llvm::find_if(llvm::reverse(ledger_.unread), [&](const Unread& one) {
    return one.path == path;
  })->when |= flow_.path();
}

void Recorder::approximate(PathId path, Shortcut kind, Bias bias, const llvm::Twine& message) {
  if (flow_.isDead() || !shortcutPaths_.insert({path, kind, bias}).second) return;
  ledger_.shortcuts.push_back(
      {{.path = path, .when = Cond::of(true), .time = history_.clock, .round = scope_.round},
       kind,
       bias,
       message.str()});
}

void Recorder::noteSummarized(const ir::Node& node, Summarized effect) {
  static_cast<Moment&>(effect) = now(node);
  effect.device = store_.loadNumber(scope_.device, kInt, "device")->bare;
  ledger_.summarized.push_back(std::move(effect));
}

bool Recorder::isNearlyFull() const {
  const Limits& limits = budget_.limits();
  const auto isNear = [](size_t count, uint64_t limit) { return count > limit - (limit / 4); };
  return isNear(history_.occurrences.size(), limits.occurrences) ||
         isNear(allocationPaths_.size(), limits.allocationPaths) ||
         isNear(eventPaths_.size(), limits.eventPaths);
}

Recorder::Checkpoint Recorder::checkpoint() const {
  return {history_.occurrences.size(),
          history_.blocks.size(),
          history_.turns.size(),
          history_.holds.size(),
          history_.threads.size(),
          ledger_.unread.size(),
          ledger_.shortcuts.size(),
          history_.errors,
          history_.refusals,
          history_.completed,
          history_.clock,
          history_.handles.size(),
          history_.insertions.size(),
          history_.retentions.size(),
          history_.calls.size(),
          ledger_.summarized.size()};
}

void Recorder::restore(const Checkpoint& checkpoint) {
  for (const Unread& one : llvm::drop_begin(ledger_.unread, checkpoint.unread))
    gapPaths_.erase({one.path, one.round, history_.inFirstTurn(one)});
  for (const Approximated& one : llvm::drop_begin(ledger_.shortcuts, checkpoint.shortcuts))
    shortcutPaths_.erase({one.path, one.kind, one.bias});
  ledger_.unread.resize(checkpoint.unread);
  ledger_.summarized.resize(checkpoint.summarized);
  ledger_.shortcuts.resize(checkpoint.shortcuts);
  history_.occurrences.resize(checkpoint.occurrences);
  history_.blocks.resize(checkpoint.blocks);
  history_.handles.resize(checkpoint.handles);
  history_.insertions.resize(checkpoint.insertions);
  history_.retentions.resize(checkpoint.retentions);
  history_.calls.resize(checkpoint.calls);
  history_.turns.resize(std::max(checkpoint.turns, keptTurns_));
  history_.holds.resize(checkpoint.holds);
  history_.threads.resize(checkpoint.threads);
  history_.errors = checkpoint.errors;
  history_.refusals = checkpoint.refusals;
  history_.completed = checkpoint.completed;
  if (history_.clock == checkpoint.clock) return;
  for (Thread& thread : history_.threads)
    std::erase_if(thread.joins, [&](const Moment& join) { return join.time > checkpoint.clock; });
}

}  // namespace vramscope
