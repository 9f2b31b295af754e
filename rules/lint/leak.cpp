#include "analyzer/symbolic/printer.h"
#include "rules/lint/checks.h"
#include "rules/lint/losses.h"

namespace vramscope::lint {
namespace {

constexpr size_t kMaxConditionLength = 80;

void checkLost(Inquiry& inquiry, const Loss& loss) {
  const History& history = inquiry.history();
  const Cond usual = loss.made->succeeded & history.usualPath & ~(history.halted & ~loss.lost);
  const Cond when = inquiry.terms().minimize(
      loss.lost, (usual.excludes(loss.lost) ? loss.made->succeeded : usual) & ~inquiry.crashes());
  const bool everFreed = loss.isEverKept();
  // A condition on values that were not followed may be one that never holds.
  if (everFreed && !inquiry.restsOnInputs(when)) return;

  const std::string name = inquiry.nameOf(loss.block->object, *loss.made);
  Report report{"leak", loss.made, name + " is never freed"};
  inquiry.narrateAllocation(report.steps, loss.block->object);
  if (usual.excludes(loss.lost)) {
    // With neither a call that fails nor a way out to show, there is no story to believe.
    if (inquiry.terms().logic().firstFault(loss.lost) == 0) return;
    report.rule = "leak-on-error-path";
    report.message = name + " is not freed after a failure";
    report.cause = "the ways out of " + inquiry.functionAt(*loss.made);
    inquiry.narrateFault(report.steps, loss.lost);
  } else if (everFreed && !when.isTrue()) {
    const std::string text =
        Printer(inquiry.terms(), [](const Symbol& symbol) { return symbol.name; }).condition(when);
    report.message = name + " is not freed " +
                     (text.size() <= kMaxConditionLength ? "when " + text : "on every path");
  }
  if (!loss.frees.empty())
    inquiry.narrate(report.steps, *loss.frees.back().by, "only other paths reach this free");
  report.fix =
      "Free " + name +
      " before its last pointer is overwritten or goes out of scope, or in its owner's destructor.";
  inquiry.report(std::move(report));
}

void checkOverwritten(Inquiry& inquiry, const Block& block) {
  if (!isOverwritten(inquiry, block)) return;
  const Occurrence& made = inquiry.history().occurrences[block.occurrence];
  const std::string name = inquiry.nameOf(block.object, made);
  Report report{"leak", &made, "the next call overwrites " + name + " without freeing it"};
  inquiry.narrateAllocation(report.steps, block.object);
  report.fix = "Allocate only when " + name + " is null, or free it first.";
  inquiry.report(std::move(report));
}

/// The end of the process frees what main still has. If main frees its other memory, this looks
/// forgotten all the same.
void checkForgotten(Inquiry& inquiry) {
  const History& history = inquiry.history();
  if (inquiry.evidence().kind != EntryKind::Main) return;
  bool isTidy = false;
  llvm::DenseSet<PathId> accounted;
  for (const Block& block : history.blocks) {
    const Occurrence& made = history.occurrences[block.occurrence];
    const bool freed = !inquiry.changesOf(block.object).empty();
    isTidy |= freed && inquiry.functionAt(made) == "main";
    if (freed || !inquiry.escaped(block).isFalse() || !inquiry.resetsOf(block.object).empty())
      accounted.insert(made.path);
  }
  for (const Block& block : history.blocks) {
    const Occurrence& made = history.occurrences[block.occurrence];
    if (accounted.contains(made.path) || made.turn != 0 || !isTidy ||
        inquiry.functionAt(made) != "main" ||
        (made.succeeded & block.keptByGlobal).excludes(history.mainPath))
      continue;
    const std::string name = inquiry.nameOf(block.object, made);
    Report report{"leak", &made, "main frees its other memory, but not " + name};
    inquiry.narrateAllocation(report.steps, block.object);
    report.fix = "Free " + name + " with the rest.";
    report.atMost = Level::Note;
    inquiry.report(std::move(report));
  }
}

}  // namespace

void checkLeak(Inquiry& inquiry) {
  checkForgotten(inquiry);
  for (const Loss& loss : findLosses(inquiry, inquiry.history().blocks))
    if (loss.wayOut == nullptr) checkLost(inquiry, loss);
  for (const Block& block : inquiry.history().blocks) checkOverwritten(inquiry, block);
}

}  // namespace vramscope::lint
