#include "rules/lint/checks.h"
#include "rules/lint/registrations.h"

namespace vramscope::lint {

void checkStaleRegistration(Inquiry& inquiry) {
  for (const OpenRegistration& found : findOpenRegistrations(inquiry)) {
    if (found.clash == nullptr) continue;
    const bool again = found.clash->action == Action::Pin;
    const bool grows = found.clash->what == "growth";
    // What main's own variables release as it returns, the end of the process would release anyway.
    const Paths& paths = inquiry.evidence().paths;
    const bool atExit = inquiry.evidence().kind == EntryKind::Main &&
                        inquiry.history().outermostTurn(*found.pin) == 0 &&
                        inquiry.evidence()
                            .program.node(paths[paths.prefix(found.clash->path, 2)].node)
                            .has(ir::kScopeEnd) &&
                        found.open.excludes(inquiry.history().usualPath);
    if (atExit) continue;

    const std::string name = inquiry.nameOf(found.object, *found.pin);
    const std::string what = again   ? "is registered again"
                             : grows ? "moves, because its vector grows,"
                                     : "is freed";
    Report report{
        "stale-registration", found.clash,
        name + " " + what + " while it is still registered from " + inquiry.place(*found.pin)};
    inquiry.narrate(report.steps, *found.pin, found.pin->name().str() + " registers " + name);
    inquiry.narrateFault(report.steps, found.open);
    inquiry.narrate(report.steps, *found.clash,
                    again   ? "the same address is registered again"
                    : grows ? "the vector frees its old storage"
                            : "the memory is freed");
    report.fix = grows ? "Give the vector its final size before registering it."
                       : "Unregister " + name + " first.";
    inquiry.report(std::move(report));
  }
}

}  // namespace vramscope::lint
