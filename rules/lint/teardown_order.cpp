// A handle, or CUDA itself, is used after its end.

#include "rules/lint/checks.h"

namespace vramscope::lint {
namespace {

/// The first call after an end that needs the object, or null.
const Touch* firstAfter(const Inquiry& inquiry, const Touch& end, llvm::ArrayRef<Touch> touches) {
  const auto* found = llvm::find_if(touches, [&](const Touch& one) {
    // A summarised turn may take its element for that of an earlier turn.
    if (one.by->path == end.by->path && inquiry.history().inSummary(*one.by)) return false;
    return inFirstCall(*one.by) && inquiry.precedes(*end.by, *one.by) &&
           inquiry.coincide(end.when, one.when) && !inquiry.isGuess(one);
  });
  return found == touches.end() ? nullptr : found;
}

void checkEnd(Inquiry& inquiry, ObjectId id, const Touch& end) {
  if (!inFirstCall(*end.by) || inquiry.isGuess(end) || inquiry.standsForMany(id, *end.by)) return;
  const Touch* late = firstAfter(inquiry, end, inquiry.usesOf(id));
  if (late == nullptr) late = firstAfter(inquiry, end, inquiry.changesOf(id));
  if (late == nullptr) return;

  const std::string name = inquiry.nameOf(id, *end.by);
  const std::string place = inquiry.place(*end.by);
  const bool byReset = end.by->action == Action::Reset;
  Report report{"teardown-order", late->by,
                describeWork(*late->by) + " is given " + name + ", which " + end.by->name().str() +
                    " destroyed at " + place};
  inquiry.narrateAllocation(report.steps, id);
  inquiry.narrateFault(report.steps, end.when & late->when);
  inquiry.narrate(report.steps, *end.by, end.by->name().str() + " destroys it");
  inquiry.narrate(report.steps, *late->by, describeWork(*late->by) + " needs it");
  report.fix = byReset ? "Let its owner go before " + end.by->name().str() + ", in an inner scope."
               : late->by->action == Action::Destroy
                   ? "Destroy it in one place only; make a class that owns it move-only."
                   : "Destroy it after all that uses it. Members and variables end in the reverse "
                     "of the order of their declaration.";
  report.cause = end.by->name().str() + " at " + place;
  inquiry.report(std::move(report));
}

void reportLateCall(Inquiry& inquiry, const LateCall& late) {
  const auto* call = llvm::find_if(llvm::reverse(inquiry.all()), [&](const Occurrence* one) {
                       return one->path == late.path;
                     }).base();
  if (call == inquiry.all().begin()) return;
  const Program& program = inquiry.evidence().program;
  const std::string name = "'" + program.text(late.variable->name) + "'";
  Report report{"teardown-order", *std::prev(call),
                "the destructor of the static " + name + " calls " + late.function.str() +
                    " after CUDA has shut down, and its error ends the process"};
  report.steps.push_back({program.location(late.variable->at),
                          name + " is constructed before CUDA starts, so it is destroyed after"});
  inquiry.narrate(report.steps, *report.about,
                  late.function.str() + " returns cudaErrorCudartUnloading");
  report.fix = "Release it before main returns, never destroy it, or ignore that error.";
  report.cause = "the static " + name;
  if (inquiry.functionAt(*report.about).empty() || late.function.starts_with("thrust::"))
    report.at = program.location(late.variable->at);
  inquiry.report(std::move(report));
}

}  // namespace

void checkTeardownOrder(Inquiry& inquiry) {
  for (const auto& [id, touches] : inquiry.changes())
    for (const Touch& end : touches)
      // Of the caller's handles, a summarised turn knows one that stands for many.
      if (end.by->action == Action::Destroy &&
          (inquiry.makerOf(id) != nullptr || !inquiry.history().inSummary(*end.by)))
        checkEnd(inquiry, id, end);
  for (const Block& block :
       llvm::concat<const Block>(inquiry.history().handles, inquiry.history().blocks))
    for (const Touch& reset : inquiry.resetsOf(block.object))
      // After the reset of a card, other rules see memory as freed.
      if (block.kind != nullptr || reset.by->pointer != nullptr)
        checkEnd(inquiry, block.object, reset);
  for (const LateCall& late : inquiry.history().lateCalls) reportLateCall(inquiry, late);
}

}  // namespace vramscope::lint
