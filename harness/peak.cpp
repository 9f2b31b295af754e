#include "harness/peak.h"

#include <algorithm>
#include <set>
#include <tuple>

namespace vramscope::harness {
namespace {

/// The calls that take or release memory, in the order of their effect. A release counts from its
/// start, because another thread may be given the same address before it returns.
std::vector<const Call*> memoryCalls(const Trace& trace, const Matching& matching, bool pinned) {
  std::vector<const Call*> calls;
  for (const Match& match : matching.matches) {
    const Call& call = *match.call;
    if ((call.op == Op::Alloc || call.op == Op::Pin) && match.library.empty() &&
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
  std::map<std::pair<size_t, uint64_t>, const Call*> live;  // By process and address.
  std::map<std::pair<size_t, uint64_t>, uint64_t> inUse;    // By process and card.
  const auto poolOf = [&](const Call& call) {
    return std::pair(call.process, pinned ? 0 : call.gpu);
  };
  uint64_t peak = 0;
  for (const Call* call : calls) {
    if (call->op == Op::Alloc || call->op == Op::Pin) {
      live[{call->process, call->address}] = call;
      peak = std::max(peak, inUse[poolOf(*call)] += call->bytes);
    } else if (call->api == "cudaDeviceReset") {
      std::erase_if(live,
                    [&](const auto& block) { return poolOf(*block.second) == poolOf(*call); });
      inUse.erase(poolOf(*call));
    } else if (const auto block = live.extract({call->process, call->address})) {
      inUse[poolOf(*block.mapped())] -= block.mapped()->bytes;
    }
  }
  return peak;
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
  std::vector<PeakCheck> checks;
  for (const bool pinned : {false, true}) {
    const auto kind = pinned ? &Peaks::pinned : &Peaks::device;
    const Peak& predicted = map.peak.*kind;
    PeakCheck check{pinned ? "pinned" : "device", predicted.bytes,
                    measurePeak(memoryCalls(trace, matching, pinned), pinned)};
    if (check.measured == 0 && predicted.bytes.value_or(0) == 0) continue;
    if (!predicted.bytes)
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
  return checks;
}

}  // namespace vramscope::harness
