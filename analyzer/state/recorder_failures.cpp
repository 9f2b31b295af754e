// Calls that fail, and the paths that come to an end.

#include "analyzer/state/recorder.h"

namespace vramscope {
namespace {

/// Two, so that a loop can fail after its first turn.
constexpr uint8_t kFaultsPerSite = 2;
/// The nodes that the condition of all failed ends may have. Every later condition repeats them.
constexpr size_t kMaxEndNodes = 48;
/// The nodes of a test in a run that widens.
constexpr size_t kMaxTestNodes = 10;

}  // namespace

Cond Recorder::fault(const ir::Node& node, bool acquires) {
  if (!policy_.exploresFailures || isLater(scope_.round) || node.has(ir::kDiscarded) ||
      flow_.path().withoutFault().isFalse())
    return {};
  if (history_.faults.size() > Logic::kMaxFault || budget_.isWidening()) {
    approximate(history_.faults.size() > 1 ? history_.faults.back() : stack_.pathTo(node),
                Shortcut::Faults, Bias::Findings,
                "what follows when a CUDA call after this one fails");
    return {};
  }
  // While the same memory is live, one failure at a line shows all that another could.
  const std::pair key =
      acquires ? std::pair(stack_.pathTo(node), ~1U - 1) : std::pair(program_.idOf(node), epoch_);
  uint8_t& count = faultsAt_[key];
  if (count >= kFaultsPerSite) return {};
  ++count;
  history_.faults.push_back(stack_.pathTo(node));
  return terms_.logic().addFault(flow_.path());
}

Cond Recorder::affordable(const ir::Node& node, Cond test) {
  if (!budget_.isWidening() || test.isConstant()) return test;
  if (firstWidening_ == 0) firstWidening_ = stack_.pathTo(node);
  approximate(firstWidening_, Shortcut::Skip, Bias::Wider,
              "from here on, large tests may go either way, and failures are not followed");
  if (policy_.exploresFailures) {
    flow_.end(~terms_.logic().fault(0));
    flow_.narrow(terms_.logic().fault(0));
  }
  test = test.withoutFault();
  if (terms_.logic().sizeOf(test, kMaxTestNodes) < kMaxTestNodes) return test;
  if (flow_.path().excludes(test) || flow_.path().implies(test)) return test;
  if (const Cond here = test.given(flow_.path().withoutFault());
      terms_.logic().sizeOf(here, kMaxTestNodes) < kMaxTestNodes)
    return here;
  if (const auto opposite = standIns_.find((~test).id()); opposite != standIns_.end())
    return ~opposite->second;
  const auto [entry, isNew] = standIns_.try_emplace(test.id());
  if (isNew)
    entry->second =
        terms_.truth(terms_.symbol({.name = "the test at line " + std::to_string(node.at.line),
                                    .source = Source::Derived,
                                    .from = {terms_.boolean(test)}},
                                   kBool));
  return entry->second;
}

bool Recorder::markFailure(const ir::Node& node, llvm::StringRef what) {
  const Cond failing = flow_.path().withoutFault();
  if (failing.isFalse()) return true;
  if (terms_.possible((~flow_.halted() | history_.completed).withoutFault() & ~history_.errors &
                      ~failing)) {
    history_.errors |= failing;
    return true;
  }
  history_.alwaysFails |= scope_.round == Round::First;
  if (!policy_.exploresFailures && scope_.round == Round::First && node.at.file != 0 &&
      history_.warnings.empty())
    history_.warnings.push_back("with these inputs, every path " + what.str() + " at " +
                                program_.text(node.at.file) + ":" + std::to_string(node.at.line));
  return false;
}

void Recorder::markRefusal(const ir::Node& node, llvm::StringRef what) {
  const Cond refusing = flow_.path().withoutFault();
  if (refusing.isFalse() || isTooCostly(history_.refusals)) return;
  if (terms_.possible((~flow_.halted() | history_.completed).withoutFault() & ~history_.refusals &
                      ~history_.errors & ~refusing))
    history_.refusals |= refusing;
  Terms::SymbolSet tested;
  terms_.collectSymbols(flow_.innermostBranch().taken, tested);
  if (llvm::any_of(tested,
                   [&](SymbolId id) { return terms_.symbolAt(id).source == Source::System; }))
    markFailure(node, what);
}

bool Recorder::isTooCostly(Cond ends) const {
  return terms_.logic().sizeOf(ends.withoutFault() | flow_.path().withoutFault(), kMaxEndNodes) >=
         kMaxEndNodes;
}

bool Recorder::ignoresFailure(const ir::Node& node) {
  const Cond ending = flow_.path().withoutFault();
  if (ending.isFalse() || !isTooCostly(flow_.halted()) ||
      (~flow_.halted()).withoutFault().implies(ending))
    return false;
  // Going on after a handler would use what the throw has skipped.
  if (!flow_.handling().empty()) return false;
  // Going on after the program has cleaned up would look like a use after free.
  for (const Occurrence& one : llvm::reverse(history_.occurrences)) {
    if (one.when.withoutFault().isFalse()) continue;
    if (!one.when.withoutFault().implies(ending)) break;
    if (releases(one.action) || one.action == Action::Destroy || one.action == Action::Reset)
      return false;
  }
  if (firstIgnoredEnd_ == 0) firstIgnoredEnd_ = stack_.pathTo(node);
  approximate(firstIgnoredEnd_, Shortcut::Assumption, Bias::Wider,
              "from here on, a run is taken to go on after it exits with an error");
  flow_.end((flow_.path() & ~ending).widened());
  flow_.narrow(ending);
  return true;
}

void Recorder::halt(const ir::Node& node, bool failure) {
  if (failure && ignoresFailure(node)) return;
  if (!failure || !markFailure(node, "ends in an error")) history_.completed |= flow_.path();
  flow_.end(flow_.path().widened());
  flow_.resume({});
}

}  // namespace vramscope
