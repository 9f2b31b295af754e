#include "analyzer/state/recorder.h"

namespace vramscope {
namespace {

/// Two, so that a loop can fail after its first turn.
constexpr uint8_t kFaultsPerSite = 2;

}  // namespace

Recorder::Recorder(const Program& program, const Policy& policy, Run& run, Budget& budget,
                   const CallStack& stack, PathState& flow, Store& store)
    : program_(program),
      policy_(policy),
      terms_(run.terms),
      memory_(run.memory),
      history_(run.history),
      ledger_(run.ledger),
      budget_(budget),
      stack_(stack),
      flow_(flow),
      store_(store) {}

Moment Recorder::now(const ir::Node& node) {
  return {stack_.pathTo(node),   flow_.path(), ++history_.clock, scope_.thread,   scope_.turn,
          flow_.currentBranch(), scope_.round, scope_.once,      scope_.onceTurn, scope_.callback};
}

Occurrence& Recorder::record(const ir::Node& node, Action action) {
  if (history_.occurrences.size() >= limits::kOccurrences)
    throw BudgetExceeded("it makes more than " + std::to_string(limits::kOccurrences) +
                         " CUDA calls");
  if (action == Action::Alloc && allocationPaths_.insert(stack_.pathTo(node)).second &&
      allocationPaths_.size() > limits::kAllocationPaths)
    throw BudgetExceeded("it allocates on more than " + std::to_string(limits::kAllocationPaths) +
                         " call paths");
  if (opOf(action) && eventPaths_.insert(stack_.pathTo(node)).second &&
      eventPaths_.size() > limits::kEventPaths)
    throw BudgetExceeded("it calls CUDA on more than " + std::to_string(limits::kEventPaths) +
                         " call paths");
  if (changesMemory(action)) ++epoch_;
  if (action != Action::Release && action != Action::Leave) budget_.liftAllowance();
  return history_.occurrences.emplace_back(
      Occurrence{now(node), action, nullptr, {}, flow_.path()});
}

void Recorder::recordLeave(const ir::Node& node, llvm::StringRef what) {
  if (keepsEvidence() && scope_.round == Round::First && epoch_ != 0)
    record(node, Action::Leave).what = what;
}

void Recorder::noteHostAccess(const ir::Node& node, Value pointer) {
  if (!history_.freesHostBlocks || !keepsEvidence() || scope_.round != Round::First ||
      !pointer->points)
    return;
  for (const Case& target : store_.targets(pointer)) {
    if (!memory_[target.value->object].freed ||
        !hostAccesses_.insert({stack_.pathTo(node), target.value->object}).second)
      continue;
    Occurrence& access = record(node, Action::Use);
    access.what = "host code";
    access.used = {pointer};
  }
}

void Recorder::reportGap(const ir::Node& node, GapKind kind, std::string subject,
                         std::string message) {
  if (flow_.isDead() || !gapPaths_.insert(stack_.pathTo(node)).second) return;
  ledger_.unread.push_back({now(node), kind, std::move(subject), std::move(message)});
}

Cond Recorder::fault(const ir::Node& node, bool acquires) {
  if (!policy_.exploresFailures || isLater(scope_.round) || node.has(ir::kDiscarded) ||
      history_.faults.size() > Logic::kMaxFault || flow_.path().withoutFault().isFalse())
    return {};
  // While the same memory is live, one failure at a line shows all that another could.
  const std::pair key =
      acquires ? std::pair(stack_.pathTo(node), ~1U - 1) : std::pair(program_.idOf(node), epoch_);
  uint8_t& count = faultsAt_[key];
  if (count >= kFaultsPerSite) return {};
  ++count;
  history_.faults.push_back(stack_.pathTo(node));
  return terms_.logic().addFault(flow_.path());
}

bool Recorder::markFailure(const ir::Node& node, llvm::StringRef what) {
  const Cond failing = flow_.path().withoutFault();
  if (failing.isFalse()) return true;
  if (terms_.possible((~flow_.halted() | history_.completed).withoutFault() & ~history_.errors &
                      ~failing)) {
    history_.errors |= failing;
    if (!policy_.exploresFailures) {
      flow_.end(flow_.path());
      flow_.resume({});
    }
    return true;
  }
  if (!policy_.exploresFailures && scope_.round == Round::First && node.at.file != 0 &&
      history_.warnings.empty())
    history_.warnings.push_back("with these inputs, every path " + what.str() + " at " +
                                program_.text(node.at.file) + ":" + std::to_string(node.at.line));
  return false;
}

void Recorder::halt(const ir::Node& node, bool failure) {
  if (!failure || !markFailure(node, "ends in an error")) history_.completed |= flow_.path();
  flow_.end(flow_.path().widened());
  flow_.resume({});
}

}  // namespace vramscope
