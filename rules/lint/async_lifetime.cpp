#include "rules/lint/checks.h"
#include "rules/lint/stream_order.h"

namespace vramscope::lint {
namespace {

/// Of the uses before a release, so many of the latest are looked at.
constexpr size_t kMaxUses = 16;

/// cudaFree waits for the device, unless the memory is stream-ordered.
bool waitsForDevice(const Inquiry& inquiry, const Occurrence& free) {
  if (free.action != Action::Free || !free.api->blocks) return false;
  return llvm::none_of(targetsOf(inquiry.evidence().survey, free.pointer, free.when),
                       [&](const Case& target) {
                         const Occurrence* made = inquiry.allocationOf(target.value->object);
                         return made != nullptr && made->stream != nullptr;
                       });
}

bool mayBeOrdered(const Inquiry& inquiry, const Touch& use, const Touch& release) {
  const History& history = inquiry.history();
  const Cond both = use.when & release.when & history.usualPath;
  // Code that is not in sight may synchronise.
  if (llvm::any_of(inquiry.evidence().survey.ledger.unread, [&](const Unread& gap) {
        return use.by->time < gap.time && gap.time < release.by->time;
      }))
    return true;
  const Value stream = StreamOrder::identity(inquiry, use.by->stream);
  const bool known = !stream->is(Form::Choice);
  StreamOrder order(inquiry, *use.by);
  const auto start = llvm::partition_point(
      history.occurrences, [&](const Occurrence& one) { return one.time <= use.by->time; });
  for (const Occurrence& next : llvm::make_range(start, history.occurrences.end())) {
    if (&next == release.by) break;
    if (next.when.excludes(both)) continue;
    if (waitsForDevice(inquiry, next)) return true;
    // A summarised turn stands for waits on other streams too.
    const bool orders = next.action == Action::Sync || next.action == Action::Wait;
    if (orders && (!known || (history.inSummary(next) &&
                              (history.inSummary(*use.by) || !history.inFirstTurn(*use.by)))))
      return true;
    order.see(next);
    if (both.implies(order.awaited())) return true;
  }
  const Cond ordered =
      release.by->stream != nullptr ? order.before(release.by->stream) : order.awaited();
  if (ordered.excludes(both)) return false;
  // A wait that only some paths make counts, unless a flag from the caller turns it off.
  Terms::SymbolSet flags;
  inquiry.terms().collectSymbols(inquiry.terms().minimize(ordered, both), flags);
  return flags.empty() || llvm::any_of(flags, [&](SymbolId id) {
           const Symbol& flag = inquiry.terms().symbolAt(id);
           return flag.source != Source::Parameter || flag.isPointer || flag.term->type != kBool;
         });
}

bool isCaptured(const Inquiry& inquiry, const Occurrence& use) {
  return llvm::any_of(inquiry.history().occurrences, [&](const Occurrence& one) {
    return one.time < use.time && one.api != nullptr &&
           one.api->operation == cuda::Operation::Capture;
  });
}

void checkRelease(Inquiry& inquiry, ObjectId id, const Touch& release) {
  size_t seen = 0;
  for (const Touch& use : llvm::reverse(inquiry.usesOf(id))) {
    if (use.by->time > release.by->time || use.by->stream == nullptr ||
        use.by->callback != release.by->callback)
      continue;
    if (!inquiry.terms().possible(use.when & release.when & inquiry.history().usualPath)) continue;
    if (++seen > kMaxUses) return;
    if (release.by->action == Action::Unpin && release.address != use.address) continue;
    if (use.by->api->blocks || mayBeOrdered(inquiry, use, release) || isCaptured(inquiry, *use.by))
      continue;

    const std::string name = inquiry.nameOf(id, *release.by);
    const std::string work =
        use.by->action == Action::Launch ? "the kernel " + use.by->variable : use.by->name().str();
    const std::string stream =
        use.by->streamName.empty() ? "its stream" : "stream " + use.by->streamName;
    Report report{"async-lifetime", release.by,
                  name + " is released while " + work + " on " + stream + " may still use it"};
    inquiry.narrateAllocation(report.steps, id);
    inquiry.narrate(report.steps, *use.by, work + " is queued on " + stream);
    inquiry.narrate(report.steps, *release.by,
                    release.by->name().str() + " does not wait for that work");
    report.fix =
        "Synchronise " + stream + " first" +
        (release.by->stream != nullptr ? ", free on that stream, or make this one wait on an event."
                                       : ".");
    inquiry.report(std::move(report));
    return;
  }
}

}  // namespace

void checkAsyncLifetime(Inquiry& inquiry) {
  llvm::DenseMap<PathId, int> checked;
  for (const auto& [id, touches] : inquiry.changes()) {
    for (const Touch& release : touches) {
      const Occurrence& call = *release.by;
      if ((call.action != Action::Free && call.action != Action::Unpin) ||
          call.round != Round::First)
        continue;
      // Declared allocators keep track of streams in their own ways.
      if (call.api->declared || waitsForDevice(inquiry, call)) continue;
      if (++checked[call.path] <= 4) checkRelease(inquiry, id, release);
    }
  }
}

}  // namespace vramscope::lint
