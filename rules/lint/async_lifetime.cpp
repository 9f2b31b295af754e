// Memory is released while queued work may still use it.

#include <llvm/Support/xxhash.h>
#include "rules/lint/checks.h"
#include "rules/lint/stream_order.h"

namespace vramscope::lint {
namespace {

/// Of the uses before a release, so many of the latest are looked at.
constexpr size_t kMaxUses = 16;
/// And of the releases on one call path, so many of the first.
constexpr int kMaxReleases = 4;

/// Whether a function that a stream runs on the host may tell other threads that it is done.
bool signals(const Program& program, Value function) {
  return function == nullptr || function->form != Form::Function ||
         (program.facts(function->value).effects & (kIndirect | kUnseen)) != 0 ||
         llvm::any_of(
             program.reachableFrom(static_cast<FunctionId>(function->value)), [&](FunctionId id) {
               const llvm::StringRef name = program.text(program.function(id).name);
               return llvm::is_contained(
                          {Family::Atomic, Family::Condition, Family::Future, Family::Mutex},
                          program.facts(id).family) ||
                      name.contains("sem") || name.starts_with("pthread_") ||
                      name.contains("atomic") || name.contains("latch");
             });
}

/// Whether a release happens only if a stream that the program has created is null, as in an owner
/// that frees on its stream if it has one.
bool needsNullStream(const Inquiry& inquiry, const Touch& use, const Touch& release) {
  Terms& terms = inquiry.terms();
  const Value stream = use.by->stream;
  return llvm::any_of(
             terms.addressesIn(stream),
             [&](Value one) { return inquiry.object(one->object).storage == Storage::Handle; }) &&
         !terms.possible(use.when & release.when & terms.truth(stream));
}

bool isPending(const Inquiry& inquiry, const Touch& use, const Touch& release) {
  const Occurrence& work = *use.by;
  if (release.by->action == Action::Unpin && release.address != use.address) return false;
  // A node is no work until its graph is launched, but among nodes the order of streams counts.
  if (!use.when.excludes(work.captured) &&
      (release.by->stream == nullptr || release.when.excludes(release.by->captured)))
    return false;
  if (cuda::isHostFunction(work.name()) && signals(inquiry.evidence().program, work.from))
    return false;
  // Other threads run where they are started, so only a join tells what is over.
  if (release.by->action == Action::Release && !inquiry.precedes(work, *release.by)) return false;
  return isQueued(work) && !mayBeOrdered(inquiry, use, release) &&
         !needsNullStream(inquiry, use, release);
}

void complain(Inquiry& inquiry, ObjectId id, const Touch& use, const Occurrence& release) {
  const std::string name = inquiry.nameOf(id, release);
  const std::string work = describeWork(*use.by);
  const std::string stream = describeStream(*use.by);
  const bool ends = release.what == "scope";
  Report report{"async-lifetime", ends ? use.by : &release,
                name + (ends ? " goes out of scope" : " is released") + " while " + work + " on " +
                    stream + " may still use it"};
  inquiry.narrateAllocation(report.steps, id);
  inquiry.narrate(report.steps, *use.by, work + " is queued on " + stream);
  if (!ends)
    inquiry.narrate(report.steps, release,
                    (release.api != nullptr ? release.name().str() : "the release") +
                        " does not wait for that work");
  report.fix =
      "Synchronise " + stream + " first" +
      (release.stream != nullptr ? ", free on that stream, or make this one wait on an event."
                                 : ".");
  // The driver usually stages pageable memory before the call returns, but does not promise to.
  if (use.by->action == Action::Copy && release.action == Action::Release &&
      pinnedAt(inquiry, id, *use.by).excludes(use.when)) {
    report.atMost = Level::Warning;
    report.about = use.by;
    report.cause = "pageable sources in " + inquiry.functionAt(*use.by);
    report.message += "; CUDA does not promise to have read pageable memory when the call returns";
  }
  inquiry.report(std::move(report));
}

void checkRelease(Inquiry& inquiry, ObjectId id, const Touch& release) {
  size_t seen = 0;
  for (const Touch& use : llvm::reverse(inquiry.usesOf(id))) {
    if (use.by->time > release.by->time || use.by->stream == nullptr ||
        use.by->callback != release.by->callback)
      continue;
    if (!inquiry.terms().possible(use.when & release.when & inquiry.history().usualPath)) continue;
    if (++seen > kMaxUses) return;
    if (isPending(inquiry, use, release)) return complain(inquiry, id, use, *release.by);
  }
}

bool isWorthChecking(const Inquiry& inquiry, ObjectId id, const Occurrence& call) {
  if (call.round != Round::First) return false;
  if (call.action != Action::Release)
    // Declared allocators keep track of streams in their own ways.
    return releases(call.action) && !call.api->declared && !waitsForDevice(inquiry, call);
  // Other rules report memory that is CUDA's, or registered, and is given to the host's free.
  if (inquiry.object(id).storage == Storage::Block || inquiry.object(id).registered) return false;
  // The process ends with main.
  return inquiry.evidence().kind != EntryKind::Main || call.turn != 0 ||
         inquiry.functionAt(call) != "main" || call.what != "scope";
}

}  // namespace

void checkAsyncLifetime(Inquiry& inquiry) {
  llvm::DenseMap<std::pair<PathId, uint64_t>, int> checked;
  for (const auto& [id, touches] : inquiry.changes()) {
    for (const Touch& release : touches) {
      // All the variables of a function end at one place.
      const uint64_t variable =
          release.by->what == "scope" ? llvm::xxh3_64bits(inquiry.object(id).name) : 0;
      if (isWorthChecking(inquiry, id, *release.by) &&
          ++checked[{release.by->path, variable}] <= kMaxReleases)
        checkRelease(inquiry, id, release);
    }
  }
}

}  // namespace vramscope::lint
