#include "rules/lint/checks.h"

namespace vramscope::lint {
namespace {

std::string describeUse(const Occurrence& use) {
  return use.action == Action::Launch ? "the kernel " + use.variable : use.name().str();
}

}  // namespace

void checkUseAfterFree(Inquiry& inquiry) {
  for (const auto& [id, touches] : inquiry.changes()) {
    for (const Touch& free : touches) {
      if (free.by->action != Action::Free || !inFirstCall(*free.by) ||
          inquiry.standsForMany(id, *free.by))
        continue;
      // The first use after a free stands for the rest.
      const auto* use = llvm::find_if(inquiry.usesOf(id), [&](const Touch& one) {
        return inFirstCall(*one.by) && inquiry.precedes(*free.by, *one.by) &&
               !inquiry.mayBeRenewed(id, *free.by, *one.by) &&
               inquiry.coincide(free.when, one.when);
      });
      if (use == inquiry.usesOf(id).end()) continue;
      const std::string name = inquiry.nameOf(id, *free.by);
      Report report{"use-after-free", use->by,
                    describeUse(*use->by) +
                        (use->by->what == "host code" ? " uses " : " is given ") + name +
                        ", which was freed at " + inquiry.place(*free.by)};
      inquiry.narrateAllocation(report.steps, id);
      inquiry.narrateFault(report.steps, free.when & use->when);
      inquiry.narrate(report.steps, *free.by, free.by->name().str() + " frees it");
      inquiry.narrate(report.steps, *use->by, describeUse(*use->by) + " uses it");
      report.fix = "Keep " + name + " and its owner alive until after this use.";
      inquiry.report(std::move(report));
    }
  }
}

}  // namespace vramscope::lint
