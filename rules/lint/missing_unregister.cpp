#include "rules/lint/checks.h"
#include "rules/lint/registrations.h"

namespace vramscope::lint {
namespace {

/// Whether the memory is meant to stay registered: for the life of the process, or until the
/// caller, for whom the entry did nothing else with it, says otherwise.
bool isMeantToLast(const Inquiry& inquiry, const OpenRegistration& found) {
  const Event* event = inquiry.evidence().event(*found.pin);
  if (event == nullptr || event->phase != Phase::PerCall) return true;
  return inquiry.evidence().kind != EntryKind::Main &&
         llvm::all_of(inquiry.usesOf(found.object),
                      [](const Touch& use) { return isAccess(use.by->action); });
}

bool leavesMain(const Inquiry& inquiry, const Occurrence& leave) {
  return inquiry.evidence().kind == EntryKind::Main && leave.what == "return" &&
         inquiry.evidence().paths[leave.path].depth <= 2;
}

}  // namespace

void checkMissingUnregister(Inquiry& inquiry) {
  for (const OpenRegistration& found : findOpenRegistrations(inquiry)) {
    if (found.clash != nullptr) continue;  // That is a stale registration.
    if (found.wayOut != nullptr
            ? leavesMain(inquiry, *found.wayOut) || found.open.implies(inquiry.history().halted)
        : found.unpin != nullptr ? !inquiry.restsOnInputs(found.open.given(found.pin->succeeded)) ||
                                       isMeantToLast(inquiry, found)
                                 : isMeantToLast(inquiry, found))
      continue;
    const std::string name = inquiry.nameOf(found.object, *found.pin);
    Report report{"missing-unregister", found.pin,
                  name + (found.unpin != nullptr ? " is not unregistered on every path"
                                                 : " is never unregistered")};
    inquiry.narrate(report.steps, *found.pin, found.pin->name().str() + " registers " + name);
    inquiry.narrateFault(report.steps,
                         found.wayOut != nullptr ? found.open & found.wayOut->when : found.open);
    if (found.wayOut != nullptr) {
      report.message = name + " stays registered when " + describeWayOut(*found.wayOut) +
                       " leaves at " + inquiry.place(*found.wayOut);
      inquiry.narrate(report.steps, *found.wayOut, describeWayOut(*found.wayOut) + " leaves here");
    }
    if (found.unpin != nullptr) inquiry.narrate(report.steps, *found.unpin, "this call is skipped");
    report.fix = "Unregister " + name + " on every way out, best from a destructor.";
    inquiry.report(std::move(report));
  }
}

}  // namespace vramscope::lint
