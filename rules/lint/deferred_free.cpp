#include "rules/lint/checks.h"
#include "rules/lint/stream_order.h"

namespace vramscope::lint {
namespace {

/// Whether the host waits for a free before the next call, or the next turn of main's loop, is
/// over.
bool isAwaited(const Inquiry& inquiry, const Touch& free, const Occurrence* made, bool reused) {
  const History& history = inquiry.history();
  const Cond usual = free.when & history.usualPath;
  const PathId loop = history.turns[history.outermostTurn(*free.by)].path;
  const Value stream = StreamOrder::identity(inquiry, free.by->stream);
  // Nothing piles up in a loop that only cleans up.
  const bool piles = inquiry.evidence().kind == EntryKind::Main && !reused && made != nullptr &&
                     history.turns[history.outermostTurn(*made)].path == loop;
  StreamOrder order(inquiry, *free.by);
  const auto start = llvm::partition_point(
      history.occurrences, [&](const Occurrence& one) { return one.time <= free.by->time; });
  for (const Occurrence& next : llvm::make_range(start, history.occurrences.end())) {
    if (piles && history.turns[history.outermostTurn(next)].path != loop) break;
    if (next.api != nullptr && next.api->operation == cuda::Operation::DestroyStream && !reused &&
        StreamOrder::identity(inquiry, next.stream) == stream)
      return true;
    // From here on the memory is held twice.
    if (!reused && made != nullptr && next.path == made->path &&
        history.outermostTurn(*made) == history.outermostTurn(*free.by) &&
        (next.round != made->round || piles))
      break;
    order.see(next);
    if (!order.awaited().excludes(usual)) return true;
  }
  return false;
}

void checkFree(Inquiry& inquiry, ObjectId id, const Touch& free) {
  const Occurrence& call = *free.by;
  const Event* event = inquiry.evidence().event(call);
  if (event == nullptr || event->phase != Phase::PerCall ||
      free.when.excludes(inquiry.history().usualPath))
    return;
  // The caller may synchronise its own stream.
  const Value stream = StreamOrder::identity(inquiry, call.stream);
  if (!stream->isConstant() &&
      (stream->form != Form::Address || inquiry.object(stream->object).storage != Storage::Handle))
    return;
  // A pool hands what is freed on a stream to the next allocation on it, so nothing piles up.
  const Occurrence* made = inquiry.allocationOf(id);
  const bool reused = made != nullptr && made->stream != nullptr &&
                      StreamOrder::identity(inquiry, made->stream) == stream;
  if (isAwaited(inquiry, free, made, reused)) return;

  const std::string name = inquiry.nameOf(id, call);
  const std::string where =
      call.streamName == "default" ? "the default stream" : "stream " + call.streamName;
  Report report{"deferred-free", &call,
                name + " is freed on " + where +
                    ", which nothing then synchronises, so the memory is not given back"};
  inquiry.narrateAllocation(report.steps, id);
  inquiry.narrate(report.steps, call, call.name().str() + " only queues the free");
  report.fix = "Use cudaFree, or free on a stream that is synchronised afterwards.";
  report.at = inquiry.site(call);  // The choice of stream is the fault, wherever the call stands.
  inquiry.report(std::move(report));
}

}  // namespace

void checkDeferredFree(Inquiry& inquiry) {
  for (const auto& [id, touches] : inquiry.changes())
    for (const Touch& free : touches)
      if (free.by->action == Action::Free && free.by->stream != nullptr &&
          !free.by->api->declared && free.by->round == Round::First &&
          inquiry.history().inFirstTurn(*free.by))
        checkFree(inquiry, id, free);
}

}  // namespace vramscope::lint
