// A call that a stream capture forbids is made while one is open.

#include "rules/lint/checks.h"
#include "rules/lint/stream_order.h"

namespace vramscope::lint {
namespace {

using cuda::Operation;

constexpr Wide kGlobalMode = 0;

bool does(const Occurrence& call, Operation operation) {
  return call.api != nullptr && call.api->operation == operation;
}

/// Why every mode but the relaxed one forbids a call; empty if it is allowed.
std::string whyUnsafe(const Inquiry& inquiry, const Occurrence& call) {
  if (call.action == Action::Create)
    return inquiry.blockOf(call.pointer->object)->kind->allocates ? "allocates" : "";
  if (call.api == nullptr || call.api->graph != cuda::kAbsent) return "";
  // A declared allocator may serve from a pool.
  if (call.api->declared && !call.name().starts_with("thrust::")) return "";
  if (changesMemory(call.action) && call.stream == nullptr)
    return acquires(call.action) ? "allocates" : "frees";
  return call.action == Action::Copy && call.api->blocks ? "is a blocking copy" : "";
}

/// The same for what no mode allows, with the paths on which it is so.
std::pair<std::string, Cond> whyInvalid(const Inquiry& inquiry, const Occurrence& begin,
                                        const Occurrence& call) {
  if (does(call, Operation::SyncDevice)) return {"waits for the device", call.when};
  if (does(call, Operation::SyncStream) || does(call, Operation::PollStream))
    return {"waits for a stream that is being captured", call.captured};
  if (does(call, Operation::SyncEvent) || does(call, Operation::PollEvent)) {
    Cond captured;
    for (const Occurrence* one : inquiry.after(begin)) {
      if (one == &call) break;
      if (one->action == Action::Record && one->event == call.event)
        captured = (captured & ~one->when) | one->captured;
    }
    return {"waits for an event that was only captured", call.when & captured};
  }
  // The legacy stream waits for every stream that was not made non-blocking.
  const Value stream = StreamOrder::identity(inquiry, begin.stream);
  const bool blocks = stream->form == Form::Address
                          ? inquiry.makerOf(stream->object) != nullptr &&
                                !inquiry.object(stream->object).nonBlocking
                          : stream->isConstant();
  if (blocks && call.stream != nullptr && call.stream->isConstant() && call.stream->number() == 0 &&
      call.device == begin.device)
    return {"uses the default stream, which waits for the one that is being captured", call.when};
  return {};
}

void complain(Inquiry& inquiry, const Occurrence& begin, const Occurrence& call,
              std::string message, std::string fix) {
  Report report{"capture-violation", &call, std::move(message)};
  inquiry.narrate(report.steps, begin, begin.name().str() + " opens the capture");
  inquiry.narrate(report.steps, call, describeWork(call) + " fails, and the capture with it");
  report.fix = std::move(fix);
  report.cause = "the capture at " + inquiry.place(begin);
  inquiry.report(std::move(report));
}

/// Work on a stream that joined the capture has to be waited for by the one that began it.
void checkJoined(Inquiry& inquiry, const Occurrence& begin, const Occurrence& end) {
  const History& history = inquiry.history();
  llvm::MapVector<Value, const Occurrence*> last;
  for (const Occurrence* one : inquiry.after(begin)) {
    if (one == &end) break;
    if (history.inSummary(*one)) return;
    if ((one->action == Action::Launch || one->action == Action::Fill) &&
        !one->captured.excludes(history.usualPath))
      last[StreamOrder::identity(inquiry, one->stream)] = one;
  }
  for (const auto& [stream, work] : last) {
    if (stream->form != Form::Address ||
        mayBeOrdered(inquiry, {work, work->captured}, {&end, end.when}))
      continue;
    complain(inquiry, begin, *work,
             describeStream(*work) + " joins the capture, which ends at " + inquiry.place(end) +
                 " without having waited for it",
             "Record an event on it, and make the capturing stream wait for that.");
  }
}

void checkCapture(Inquiry& inquiry, const Occurrence& begin) {
  const Cond usual = inquiry.usualAt(begin);
  const bool isGlobal =
      begin.from != nullptr && begin.from->isConstant() && begin.from->number() == kGlobalMode;
  Cond open = begin.when & usual;
  if (begin.stream->isConstant() && begin.stream->number() == 0 && !open.isFalse())
    return complain(inquiry, begin, begin, "the legacy default stream cannot be captured",
                    "Capture a stream of your own, or cudaStreamPerThread.");

  for (const Occurrence* call : inquiry.after(begin)) {
    if (open.isFalse() || call->round != begin.round) return;
    if (isHostCode(call->action) || call->callback != begin.callback) continue;
    if (does(*call, Operation::EndCapture) && call->thread == begin.thread) {
      if (!open.excludes(call->when)) checkJoined(inquiry, begin, *call);
      open &= ~call->when;
      continue;
    }
    auto [why, when] = whyInvalid(inquiry, begin, *call);
    std::string fix = "Move it out of the capture, or queue the work on the capturing stream.";
    if (when.isFalse()) {
      why = whyUnsafe(inquiry, *call);
      when = call->thread == begin.thread ? call->capturing
             : isGlobal                   ? call->when & ~call->relaxed
                                          : Cond();
      fix = "Do this before or after the capture, or use its Async form on the capturing stream.";
    }
    if (why.empty() || !inquiry.terms().possible(when & open)) continue;
    // Code that is not in sight may end the capture.
    if (inquiry.hasGapBetween(begin.time, call->time)) return;
    // An earlier call of a library's may have made what this one would make on first use.
    if (inquiry.evidence().kind == EntryKind::Main
            ? inquiry.restsOnInputs(when.given(open))
            : open.implies(when) || call->action == Action::Sync)
      complain(inquiry, begin, *call,
               describeWork(*call) + " " + why + " while the capture from " + inquiry.place(begin) +
                   " is open",
               fix);
  }
}

}  // namespace

void checkCaptureViolation(Inquiry& inquiry) {
  constexpr int kMaxCaptures = 4;
  llvm::DenseMap<PathId, int> checked;
  for (const Occurrence* one : inquiry.all())
    if (does(*one, Operation::Capture) && one->round != Round::Other &&
        ++checked[one->path] <= kMaxCaptures)
      checkCapture(inquiry, *one);
}

}  // namespace vramscope::lint
