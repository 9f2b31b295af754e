// Memory is given to CUDA, or touched by the host, after its end.

#include "rules/lint/checks.h"

namespace vramscope::lint {
namespace {

void checkEnd(Inquiry& inquiry, ObjectId id, const Touch& free) {
  if (!inFirstCall(*free.by) || inquiry.isGuess(free) || inquiry.standsForMany(id, *free.by))
    return;
  const bool byHost = free.by->action == Action::Release;
  // The first use after a free stands for the rest.
  const auto* use = llvm::find_if(inquiry.usesOf(id), [&](const Touch& one) {
    // What the host does with its own memory is no matter of the GPU's.
    return inFirstCall(*one.by) && !(byHost && isAccess(one.by->action)) &&
           inquiry.precedes(*free.by, *one.by) && !inquiry.mayBeRenewed(id, *free.by, *one.by) &&
           inquiry.coincide(free.when, one.when) && !inquiry.isGuess(one) &&
           !inquiry.mayEndBetween(free, one);
  });
  if (use == inquiry.usesOf(id).end()) return;

  const std::string name = inquiry.nameOf(id, *free.by);
  const std::string work = describeWork(*use->by);
  const bool ends = free.by->what == "scope";
  const bool replays = use->by->name().ends_with("GraphLaunch");
  Report report{"use-after-free", use->by,
                work +
                    (replays                     ? " runs work that was given "
                     : isAccess(use->by->action) ? " uses "
                                                 : " is given ") +
                    name +
                    (ends ? ", which has gone out of scope"
                          : ", which was freed at " + inquiry.place(*free.by))};
  inquiry.narrateAllocation(report.steps, id);
  inquiry.narrateFault(report.steps, free.when & use->when);
  inquiry.narrate(report.steps, *free.by,
                  ends     ? "its life ends with this function"
                  : byHost ? "it is freed"
                           : free.by->name().str() + " frees it");
  inquiry.narrate(report.steps, *use->by, work + " uses it");
  report.fix = "Keep " + name + " and its owner alive until after this use" +
               (replays ? ", or capture the graph again." : ".");
  inquiry.report(std::move(report));
}

}  // namespace

void checkUseAfterFree(Inquiry& inquiry) {
  for (const auto& [id, touches] : inquiry.changes())
    for (const Touch& free : touches)
      // A vector that grows keeps its object, and the host's free of CUDA's memory is a mismatch.
      if (free.by->action == Action::Free ||
          (free.by->action == Action::Release && free.by->what != "growth" &&
           inquiry.object(id).storage != Storage::Block &&
           (free.by->what == "scope" || !inquiry.history().inSummary(*free.by))))
        checkEnd(inquiry, id, free);
  for (const Block& block : inquiry.history().blocks)
    for (const Touch& reset : inquiry.resetsOf(block.object))
      if (reset.by->pointer == nullptr) checkEnd(inquiry, block.object, reset);
}

}  // namespace vramscope::lint
