// A handle is made again and again, and never destroyed.

#include "rules/lint/checks.h"
#include "rules/lint/losses.h"

namespace vramscope::lint {
namespace {

/// Whether each call of the entry, or each turn of a loop, makes one for itself. A loop that makes
/// a set of them for later use is no such thing.
bool repeats(const Inquiry& inquiry, const Loss& loss) {
  const History& history = inquiry.history();
  if (loss.made->once != 0) return false;
  if (inquiry.evidence().kind == EntryKind::Hot) return true;
  const TurnId turn = history.outermostTurn(*loss.made);
  const llvm::ArrayRef<Touch> uses = inquiry.usesOf(loss.block->object);
  if (turn == 0 || uses.empty()) return false;
  const PathId loop = history.turns[turn].path;
  // A turn that forks may end its process.
  return llvm::any_of(llvm::drop_begin(history.turns, turn + 1),
                      [&](const Turn& next) {
                        return next.path == loop && !next.when.excludes(loss.made->succeeded);
                      }) &&
         llvm::all_of(uses, [&](const Touch& use) { return history.isInLoop(*use.by, loop); });
}

void complain(Inquiry& inquiry, const Block& handle, const std::string& how) {
  const Occurrence& made = inquiry.history().occurrences[handle.occurrence];
  Report report{"handle-leak", &made, inquiry.nameOf(handle.object, made) + " is made " + how};
  inquiry.narrateAllocation(report.steps, handle.object);
  report.fix =
      "Make it once and use it again, or give it to an owner whose destructor destroys it.";
  report.cause = "handles that " + inquiry.functionAt(made) + " makes";
  inquiry.report(std::move(report));
}

}  // namespace

void checkHandleLeak(Inquiry& inquiry) {
  const History& history = inquiry.history();
  for (const Loss& loss : findLosses(inquiry, history.handles)) {
    const Cond usual = loss.made->succeeded & history.usualPath;
    if (usual.excludes(loss.lost) || !repeats(inquiry, loss)) continue;
    // A condition on values that were not followed may be one that never holds.
    const Cond when = inquiry.terms().minimize(
        loss.lost, usual & ~(history.halted & ~loss.lost) & ~inquiry.crashes());
    if (loss.isEverKept() && !inquiry.restsOnInputs(when)) continue;
    const bool destroyed = llvm::any_of(
        loss.frees, [&](const Touch& end) { return !end.when.excludes(history.usualPath); });
    complain(inquiry, *loss.block,
             std::string(history.outermostTurn(*loss.made) != 0 ? "on every turn of a loop"
                                                                : "on every call") +
                 (destroyed ? ", and not always destroyed" : ", and never destroyed"));
  }
  for (const Block& handle : history.handles)
    if (isOverwritten(inquiry, handle))
      complain(inquiry, handle, "on every call, in place of the last one, which is not destroyed");
}

}  // namespace vramscope::lint
