#include "rules/lint/checks.h"
#include "rules/lint/losses.h"

namespace vramscope::lint {

void checkLeakOnErrorPath(Inquiry& inquiry) {
  for (const Loss& loss : findLosses(inquiry, inquiry.history().blocks)) {
    if (loss.wayOut == nullptr) continue;
    const std::string name = inquiry.nameOf(loss.block->object, *loss.made);
    const std::string way = describeWayOut(*loss.wayOut);
    Report report{"leak-on-error-path", loss.made,
                  name + " is not freed when " + way + " leaves at " + inquiry.place(*loss.wayOut)};
    inquiry.narrateAllocation(report.steps, loss.block->object);
    inquiry.narrateFault(report.steps, loss.lost & loss.wayOut->when);
    inquiry.narrate(report.steps, *loss.wayOut, way + " leaves here");
    for (const Touch& free : loss.frees) {
      if (free.by->time < loss.wayOut->time || free.when.excludes(inquiry.history().usualPath))
        continue;
      inquiry.narrate(report.steps, *free.by, "this free is skipped");
      break;
    }
    report.fix =
        "Give " + name + " to an owner whose destructor frees it, or free it on that way out too.";
    // Owners in the function that both allocates and leaves put all its losses right.
    const Paths& paths = inquiry.evidence().paths;
    const PathId shared = paths.common(loss.made->path, loss.wayOut->path);
    report.cause =
        "the ways out of " +
        inquiry.functionAt({.path = paths.prefix(loss.made->path, paths[shared].depth + 1)});
    inquiry.report(std::move(report));
  }
}

}  // namespace vramscope::lint
