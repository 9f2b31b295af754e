#include "rules/lint/checks.h"

namespace vramscope::lint {
namespace {

bool isFree(const Touch& touch) {
  return touch.by->action == Action::Free && inFirstCall(*touch.by);
}

void checkPair(Inquiry& inquiry, ObjectId id, const Touch& first, const Touch& second) {
  // Whether, and how often, unseen code runs a callback is not known.
  if (first.by->callback != second.by->callback || inquiry.mayBeRenewed(id, *first.by, *second.by))
    return;
  // A node frees when its graph is launched, and another graph may allocate anew before that.
  if (second.by->graph != nullptr && second.by->graph != first.by->graph) return;
  // A summarised turn may take its element for that of an earlier turn.
  if (first.by->path == second.by->path && inquiry.history().inSummary(*second.by) &&
      llvm::StringRef(second.by->variable).contains('['))
    return;
  // Different addresses in one block are a mismatched free.
  if (first.address != second.address || !inquiry.coincide(first.when, second.when)) return;
  if (inquiry.mayEndBetween(first, second)) return;
  const std::string name = inquiry.nameOf(id, *first.by);
  Report report{"double-free", second.by,
                name + " is freed again after its free at " + inquiry.place(*first.by)};
  inquiry.narrateAllocation(report.steps, id);
  inquiry.narrateFault(report.steps, first.when & second.when);
  inquiry.narrate(report.steps, *first.by, first.by->name().str() + " frees it");
  inquiry.narrate(report.steps, *second.by, second.by->name().str() + " frees it again");
  report.fix = "Free " + name +
               " in one place only, or set it to null once it is freed; make a class that owns it "
               "move-only.";
  inquiry.report(std::move(report));
}

/// The reset of a card frees its memory. The end of a context is a matter for teardown-order.
void checkReset(Inquiry& inquiry, ObjectId id, const Touch& free) {
  for (const Touch& reset : inquiry.resetsOf(id)) {
    if (reset.by->pointer != nullptr || !inquiry.precedes(*reset.by, *free.by) ||
        !inquiry.coincide(reset.when, free.when))
      continue;
    const std::string name = inquiry.nameOf(id, *free.by);
    const std::string call = reset.by->name().str();
    Report report{"double-free", free.by,
                  name + " is freed again after " + call + " at " + inquiry.place(*reset.by)};
    inquiry.narrateAllocation(report.steps, id);
    inquiry.narrateFault(report.steps, reset.when & free.when);
    inquiry.narrate(report.steps, *reset.by, call + " frees all the memory of the card");
    inquiry.narrate(report.steps, *free.by, free.by->name().str() + " frees it again");
    report.fix = "Let the owner of " + name + " go before " + call + ", in an inner scope.";
    report.cause = call + " at " + inquiry.place(*reset.by);
    return inquiry.report(std::move(report));
  }
}

}  // namespace

void checkDoubleFree(Inquiry& inquiry) {
  for (const auto& [id, touches] : inquiry.changes()) {
    Cond freed;
    for (const auto [index, second] : llvm::enumerate(touches)) {
      if (!isFree(second) || inquiry.isGuess(second) || inquiry.standsForMany(id, *second.by))
        continue;
      // Of the caller's pointers, a summarised turn knows one that stands for many.
      if (inquiry.object(id).storage != Storage::Block && inquiry.history().inSummary(*second.by))
        continue;
      if (!freed.excludes(second.when))
        for (const Touch& first : llvm::ArrayRef(touches).take_front(index))
          if (isFree(first) && !inquiry.isGuess(first)) checkPair(inquiry, id, first, second);
      checkReset(inquiry, id, second);
      freed |= second.when;
    }
  }
}

}  // namespace vramscope::lint
