#include "harness/peak.h"

#include <algorithm>
#include <set>
#include <tuple>
#include "analyzer/cards/driver.h"
#include "analyzer/cards/simulator.h"

namespace vramscope::harness {
namespace {

/// The calls that take or release memory, in the order of their effect. A release counts from its
/// start, because another thread may be given the same address before it returns.
std::vector<const Call*> memoryCalls(const Trace& trace, const Matching& matching, bool pinned,
                                     bool temporaries) {
  std::vector<const Call*> calls;
  for (const Match& match : matching.matches) {
    const Call& call = *match.call;
    if ((call.op == Op::Alloc || call.op == Op::Pin) &&
        (match.library.empty() || (temporaries && match.library == "thrust")) &&
        (call.space == Space::Pinned) == pinned)
      calls.push_back(&call);
  }
  for (const Call& call : trace.calls)
    if ((call.op == Op::Free || call.op == Op::Unpin) && call.result == 0) calls.push_back(&call);
  std::ranges::sort(calls, {}, [](const Call* call) {
    const bool releases = call->op == Op::Free || call->op == Op::Unpin;
    return std::tuple(call->process, releases ? call->start : call->start + call->duration, call);
  });
  return calls;
}

uint64_t measurePeak(const std::vector<const Call*>& calls, bool pinned) {
  using Key = std::pair<size_t, uint64_t>;
  std::map<Key, const Call*> live;         // By process and address.
  std::map<Key, cards::Simulator> places;  // By process and card.
  const auto placeOf = [&](const Call& call) {
    return &places[{call.process, pinned ? 0 : call.gpu}];
  };
  const auto requestOf = [](const Call& call) {
    return cards::Request{
        call.bytes, call.isStreamOrdered() ? std::optional(cards::kDefaultPool) : std::nullopt};
  };
  uint64_t peak = 0;
  for (const Call* call : calls) {
    if (call->op == Op::Alloc || call->op == Op::Pin) {
      live[{call->process, call->address}] = call;
      placeOf(*call)->allocate(requestOf(*call));
      peak = std::max(peak, placeOf(*call)->held().requested);
    } else if (call->api.ends_with("Reset") || call->api == "cuCtxDestroy") {
      std::erase_if(live, [&](const auto& block) {
        const Call& made = *block.second;
        const bool goes = placeOf(made) == placeOf(*call) && !made.isStreamOrdered();
        if (goes) placeOf(made)->release(requestOf(made));
        return goes;
      });
    } else if (const auto block = live.extract({call->process, call->address})) {
      placeOf(*block.mapped())->release(requestOf(*block.mapped()));
    }
  }
  return peak;
}

/// The driver's figure is that of the whole card, so it says nothing where others use that too.
PeakCheck compareFootprint(const Map& map, const Trace& trace) {
  const Footprint& predicted = map.peak.footprint;
  PeakCheck check{"footprint", predicted.bytes, trace.mostUsed, Status::Within};
  const auto first = std::ranges::find(trace.calls, Op::Alloc, &Call::op);
  const uint64_t alone = cards::Hardware().mostContext() + cards::driver().mostKernels +
                         (first != trace.calls.end() ? first->bytes : 0);
  if (!predicted.atMost || trace.programs.size() > 1)
    check.status = Status::Unknown;
  else if (check.measured > *predicted.atMost)
    check.status = trace.firstUsed > alone ? Status::Unknown : Status::Differs;
  else if (check.measured < predicted.atLeast)
    check.status = Status::NotRun;
  return check;
}

/// The peak of the entries that ran, for a run that never reaches the map's own peak.
Amount peakOfRuns(const Map& map, const std::vector<EntryRun>& runs, Peak Peaks::* kind) {
  Amount peak;
  for (const EntryRun& run : runs) {
    for (const Entry& entry : map.entries) {
      if (entry.name != run.entry || entry.program != run.program) continue;
      peak = std::max(peak, (entry.firstCall.*kind).bytes);
      if (run.calls > run.processes) peak = std::max(peak, (entry.steadyState.*kind).bytes);
    }
  }
  return peak;
}

/// Why a peak below the prediction need not be a difference.
Status excuseLowerPeak(const Peak& predicted, const Matching& matching,
                       const std::vector<EntryRun>& runs) {
  const std::set<std::string_view> live(predicted.live.begin(), predicted.live.end());
  std::map<const Event*, std::set<uint64_t>> threadsOf;
  for (const Match& match : matching.matches)
    if (match.event != nullptr && live.contains(match.event->id))
      threadsOf[match.event].insert(match.call->thread);
  if (threadsOf.size() < live.size()) return Status::NotRun;
  for (const EntryRun& run : runs) {
    std::set<uint64_t> threads;
    for (const auto& [event, its] : threadsOf)
      if (event->entry == run.entry && event->program == run.program)
        threads.insert(its.begin(), its.end());
    if (threads.size() > run.calls) return Status::Within;
  }
  return Status::Differs;
}

}  // namespace

std::vector<PeakCheck> comparePeaks(const Map& map, const Trace& trace, const Matching& matching,
                                    const std::vector<EntryRun>& runs) {
  const bool temporaries =
      std::ranges::count(map.events, "thrust::temporary_buffer", &Event::api) != 0;
  std::vector<PeakCheck> checks;
  for (const bool pinned : {false, true}) {
    const auto kind = pinned ? &Peaks::pinned : &Peaks::device;
    const Peak& predicted = map.peak.*kind;
    PeakCheck check{pinned ? "pinned" : "device", predicted.bytes,
                    measurePeak(memoryCalls(trace, matching, pinned, temporaries), pinned)};
    if (check.measured == 0 && predicted.bytes.value_or(0) == 0) continue;
    if (!predicted.bytes && predicted.atMost && check.measured >= predicted.atLeast)
      check.status = check.measured <= *predicted.atMost ? Status::Within : Status::Differs;
    else if (!predicted.bytes)
      check.status = Status::Unknown;
    else if (check.measured > *predicted.bytes)
      check.status = Status::Differs;
    else if (check.measured < *predicted.bytes)
      check.status = excuseLowerPeak(predicted, matching, runs);
    if (check.status == Status::NotRun && peakOfRuns(map, runs, kind) == check.measured) {
      check.predicted = check.measured;
      check.status = Status::Exact;
    }
    checks.push_back(check);
  }
  if (trace.mostUsed != 0 && !map.peak.footprint.empty())
    checks.push_back(compareFootprint(map, trace));
  return checks;
}

}  // namespace vramscope::harness
