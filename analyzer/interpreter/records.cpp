// Writing the history: occurrences, gaps, faults, and the ends of paths.

#include "analyzer/interpreter/machine.h"

namespace vramscope {
namespace {

/// About 100 MiB.
constexpr size_t kMaxOccurrences = 300'000;
/// A map with more events than this is of no use to anyone.
constexpr size_t kMaxAllocationPaths = 5'000;
constexpr size_t kMaxEventPaths = 30'000;
/// Two, so that a loop can fail after its first turn.
constexpr uint8_t kFaultsPerSite = 2;

}  // namespace

PathId Machine::pathTo(const ir::Node& node) {
  return workspace_.paths.extend(frame_->path, program_.idOf(node), frame_->id);
}

Moment Machine::now(const ir::Node& node) {
  return {pathTo(node), path_, ++history_.clock, thread_,  turn_, branch_,
          round_,       once_, onceTurn_,        callback_};
}

Occurrence& Machine::record(const ir::Node& node, Action action) {
  if (history_.occurrences.size() >= kMaxOccurrences)
    throw BudgetExceeded("it makes more than " + std::to_string(kMaxOccurrences) + " CUDA calls");
  if (action == Action::Alloc && eventPaths_[0].insert(pathTo(node)).second &&
      eventPaths_[0].size() > kMaxAllocationPaths)
    throw BudgetExceeded("it allocates on more than " + std::to_string(kMaxAllocationPaths) +
                         " call paths");
  if (action <= Action::Launch && eventPaths_[1].insert(pathTo(node)).second &&
      eventPaths_[1].size() > kMaxEventPaths)
    throw BudgetExceeded("it calls CUDA on more than " + std::to_string(kMaxEventPaths) +
                         " call paths");
  if (action <= Action::Unpin) ++epoch_;
  if (action < Action::Release) commitToAttempt();
  return history_.occurrences.emplace_back(Occurrence{now(node), action, nullptr, {}, path_});
}

void Machine::recordLeave(const ir::Node& node, llvm::StringRef what) {
  if (mode_ == Mode::Survey && round_ == Round::First && epoch_ != 0)
    record(node, Action::Leave).what = what;
}

void Machine::noteHostAccess(const ir::Node& node, Value pointer) {
  if (!history_.freesHostBlocks || mode_ != Mode::Survey || round_ != Round::First ||
      !pointer->points)
    return;
  for (const Case& target : targets(pointer)) {
    if (!memory_[target.value->object].freed ||
        !hostAccesses_.insert({pathTo(node), target.value->object}).second)
      continue;
    Occurrence& access = record(node, Action::Use);
    access.what = "host code";
    access.used = {pointer};
  }
}

void Machine::reportGap(const ir::Node& node, GapKind kind, std::string subject,
                        std::string message) {
  if (path_.isFalse() || !gapPaths_.insert(pathTo(node)).second) return;
  history_.unread.push_back({now(node), kind, std::move(subject), std::move(message)});
}

Cond Machine::fault(const ir::Node& node, bool acquires) {
  if (mode_ == Mode::Count || round_ > Round::First || node.has(ir::kDiscarded) ||
      history_.faults.size() > Logic::kMaxFault || path_.withoutFault().isFalse())
    return {};
  // While the same memory is live, one failure at a line shows all that another could.
  const std::pair key =
      acquires ? std::pair(pathTo(node), ~1U - 1) : std::pair(program_.idOf(node), epoch_);
  uint8_t& count = faultsAt_[key];
  if (count >= kFaultsPerSite) return {};
  ++count;
  history_.faults.push_back(pathTo(node));
  return terms_.logic().addFault(path_);
}

bool Machine::markFailure(const ir::Node& node, llvm::StringRef what) {
  const Cond failing = path_.withoutFault();
  if (failing.isFalse()) return true;
  if (terms_.possible((~halted_ | history_.completed).withoutFault() & ~history_.errors &
                      ~failing)) {
    history_.errors |= failing;
    if (mode_ == Mode::Count) {
      halted_ |= path_;
      path_ = {};
    }
    return true;
  }
  if (mode_ == Mode::Count && round_ == Round::First && node.at.file != 0 &&
      history_.warnings.empty())
    history_.warnings.push_back("with these inputs, every path " + what.str() + " at " +
                                program_.text(node.at.file) + ":" + std::to_string(node.at.line));
  return false;
}

void Machine::halt(const ir::Node& node, bool failure) {
  if (!failure || !markFailure(node, "ends in an error")) history_.completed |= path_;
  halted_ |= path_.widened();
  path_ = {};
}

}  // namespace vramscope
