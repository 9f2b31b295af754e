#include "rules/lint/checks.h"

namespace vramscope::lint {
namespace {

using cuda::BlockKind;

std::string releaserOf(const cuda::Api& allocator) {
  const bool runtime = llvm::StringRef(allocator.name).starts_with("cuda");
  switch (allocator.kind) {
    case BlockKind::Linear: return runtime ? "cudaFree" : "cuMemFree";
    case BlockKind::Host: return runtime ? "cudaFreeHost" : "cuMemFreeHost";
    case BlockKind::Array: return runtime ? "cudaFreeArray" : "cuArrayDestroy";
    case BlockKind::Mipmap: return runtime ? "cudaFreeMipmappedArray" : "cuMipmappedArrayDestroy";
    case BlockKind::Handle: return "cuMemRelease";
    default: return "its allocator's own function";
  }
}

void complain(Inquiry& inquiry, const Touch& free, const std::string& what, std::string fix) {
  Report report{"mismatched-free", free.by, free.by->name().str() + " is given " + what};
  if (free.address != nullptr) inquiry.narrateAllocation(report.steps, free.address->object);
  inquiry.narrateFault(report.steps, free.when);
  inquiry.narrate(report.steps, *free.by, free.by->name().str() + " cannot release it");
  report.fix = std::move(fix);
  inquiry.report(std::move(report));
}

void checkTarget(Inquiry& inquiry, ObjectId id, const Touch& free) {
  const Occurrence& call = *free.by;
  if (call.action == Action::Pin || call.action == Action::Destroy ||
      (call.api != nullptr && call.api->kind == BlockKind::Custom))
    return;
  // The pointer may be this one only for values that were not followed.
  if (!inquiry.terms().possible(free.when) ||
      !inquiry.restsOnInputs(free.when.given(call.when), call.when))
    return;
  const std::string name = inquiry.nameOf(id, call);
  const Occurrence* made = inquiry.allocationOf(id);
  if (made == nullptr) {
    const Storage storage = inquiry.object(id).storage;
    if (call.action == Action::Free && storage != Storage::External && storage != Storage::Handle &&
        storage != Storage::Block)
      complain(inquiry, free, name + ", which no CUDA call allocated",
               storage == Storage::Heap
                   ? "Release it with the free or delete that matches its allocation."
                   : "Pass the pointer that the allocation returned, not a variable's address.");
    return;
  }
  if (made->api->kind == BlockKind::Custom) return;
  if (call.action == Action::Unpin && llvm::any_of(inquiry.changesOf(id), [](const Touch& one) {
        return one.by->action == Action::Pin;
      }))
    return;
  const Value moved = free.address->a;
  if (call.action != Action::Free || call.api->kind != made->api->kind)
    complain(inquiry, free, name + ", which " + made->name().str() + " allocated",
             "Release it with " + releaserOf(*made->api) + ".");
  else if (moved == nullptr ? free.address->value != 0
                            : !moved->varies && inquiry.restsOnInputs(inquiry.terms().truth(moved)))
    complain(inquiry, free, "a pointer into " + name + ", not its start",
             "Keep the pointer that " + made->name().str() + " returned, and free that.");
}

void checkInitialised(Inquiry& inquiry, const Occurrence& call) {
  // An element may have been set in a turn of a loop that was not run.
  if (call.action != Action::Free || !inFirstCall(call) ||
      llvm::StringRef(call.variable).contains('['))
    return;
  for (const Case& option : inquiry.terms().cases(call.pointer, call.when)) {
    if (option.value->form != Form::Undefined || !inquiry.terms().possible(option.when)) continue;
    if (!inquiry.restsOnInputs(option.when.given(call.when), call.when)) continue;
    const std::string name = call.variable.empty() ? "a pointer" : "'" + call.variable + "'";
    complain(inquiry, {&call, option.when}, name + " before it has a value",
             "Initialise the pointer to null, which is safe to free.");
  }
}

}  // namespace

void checkMismatchedFree(Inquiry& inquiry) {
  for (const auto& [id, touches] : inquiry.changes())
    for (const Touch& touch : touches)
      if (inFirstCall(*touch.by)) checkTarget(inquiry, id, touch);
  for (const Occurrence& call : inquiry.history().occurrences) checkInitialised(inquiry, call);
}

}  // namespace vramscope::lint
