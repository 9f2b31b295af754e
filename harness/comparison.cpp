#include "harness/comparison.h"

#include <llvm/Support/FormatVariadic.h>
#include <llvm/Support/MathExtras.h>

#include <algorithm>
#include <array>
#include <set>

#include "analyzer/json/names.h"
#include "harness/peak.h"
#include "reports/map_view.h"

namespace vramscope::harness {
namespace {

using Matches = std::vector<const Match*>;
/// Events are elements of one vector, so their addresses are in program order.
using MatchesByEvent = std::map<const Event*, Matches>;

bool belongsTo(const Event& event, const EntryRun& run) {
  return event.entry == run.entry && event.program == run.program;
}

bool runsOncePerProcess(const Map& map, const EntryRun& run) {
  return std::ranges::any_of(map.entries, [&](const Entry& entry) {
    return entry.name == run.entry && entry.program == run.program &&
           (entry.kind == EntryKind::Main || entry.kind == EntryKind::StaticInit);
  });
}

/// A trace does not show calls of an entry. Each event that recurs implies a number of them, and
/// the commonest answer holds, so that one wrong count stands out against the rest.
uint64_t inferCalls(const EntryRun& run, const MatchesByEvent& byEvent) {
  std::map<uint64_t, size_t> votes;
  for (const auto& [event, matches] : byEvent) {
    const uint64_t later = laterCount(*event).value_or(0);
    if (!belongsTo(*event, run) || !event->count || later == 0) continue;
    const uint64_t first = llvm::SaturatingMultiply(run.processes, *event->count);
    if (matches.size() >= first && (matches.size() - first) % later == 0)
      ++votes[run.processes + ((matches.size() - first) / later)];
  }
  if (votes.empty()) return run.processes;
  return std::ranges::max_element(votes, {}, [](const auto& vote) { return vote.second; })->first;
}

std::vector<EntryRun> inferRuns(const Map& map, const MatchesByEvent& byEvent) {
  std::map<std::pair<std::string, std::string>, std::set<size_t>> processes;
  for (const auto& [event, matches] : byEvent)
    for (const Match* match : matches)
      processes[{event->entry, event->program}].insert(match->call->process);
  std::vector<EntryRun> runs;
  for (const auto& [entry, its] : processes) {
    EntryRun run{entry.first, entry.second, its.size()};
    run.calls = runsOncePerProcess(map, run) ? run.processes : inferCalls(run, byEvent);
    runs.push_back(run);
  }
  return runs;
}

/// Each process makes one first call; the other calls are later ones.
Amount overRun(const EntryRun& run, const Amount& first, const Amount& later) {
  if (!first || (run.calls > run.processes && !later)) return std::nullopt;
  return llvm::SaturatingMultiplyAdd(
      run.processes, *first,
      llvm::SaturatingMultiply(run.calls - run.processes, later.value_or(0)));
}

Amount laterBytes(const Event& event) {
  if (event.phase == Phase::FirstUse) return 0;
  return event.steadyCount.value_or(0) != 0 ? event.steadyTotalBytes : event.totalBytes;
}

std::string sizeDifference(const Event& event, const Call& call) {
  const Size& size = event.size;
  const std::string predicted = size.bytes ? withCommas(*size.bytes)
                                           : withCommas(size.minBytes.value_or(0)) + " to " +
                                                 withCommas(size.maxBytes.value_or(0));
  return "size " + predicted + " predicted, " + withCommas(call.bytes) + " measured";
}

/// What is wrong with one call, or nothing.
std::string callDifference(const Event& event, const Call& call) {
  if (event.op == Op::Sync) return "";
  if ((event.size.bytes || event.size.maxBytes) && !sizeFits(event, call))
    return sizeDifference(event, call);
  const auto contrast = [](auto predicted, auto measured) {
    return llvm::formatv("{0} predicted, {1} measured", vramscope::nameOf(predicted),
                         vramscope::nameOf(measured))
        .str();
  };
  if (event.op == Op::Alloc && event.space != Space::None && event.space != call.space)
    return contrast(event.space, call.space);
  if (event.op != Op::Copy) return "";
  const bool directed = event.direction != Direction::None && event.direction != Direction::Unknown;
  if (directed && event.direction != call.direction && event.direction != call.actualDirection)
    return contrast(event.direction, call.direction);
  return "";
}

void findDifferences(Line& line, const Matches& matches) {
  const Event& event = *line.event;
  for (const Match* match : matches) {
    if (std::string difference = callDifference(event, *match->call); !difference.empty()) {
      line.differences.push_back(std::move(difference));
      break;
    }
  }
  if (line.predictedCount && *line.predictedCount != line.measured.count)
    line.differences.push_back("count " + withCommas(*line.predictedCount) + " predicted, " +
                               withCommas(line.measured.count) + " measured");
  const bool padded = line.sample->unpaddedBytes != 0;
  if (line.differences.empty() && !padded && event.op != Op::Sync && line.predictedBytes &&
      *line.predictedBytes != line.measured.bytes)
    line.differences.push_back("in all " + withCommas(*line.predictedBytes) + " bytes predicted, " +
                               withCommas(line.measured.bytes) + " measured");
}

std::string observedPhase(const Line& line, const EntryRun& run) {
  if (run.calls == run.processes) return "";
  const uint64_t perCall = std::max<uint64_t>(line.event->count.value_or(1), 1);
  if (line.measured.count / perCall <= run.processes) return "once";
  return line.measured.count / perCall >= run.calls || line.status == Status::Exact ? "every call"
                                                                                    : "some calls";
}

Line judge(const Event& event, const Matches& matches, const EntryRun* run) {
  Line line{&event};
  if (run == nullptr) return line;
  line.predictedCount = overRun(*run, event.count, laterCount(event));
  line.predictedBytes = overRun(*run, event.totalBytes, laterBytes(event));
  if (matches.empty()) return line;

  line.sample = matches.front()->call;
  for (const Match* match : matches) {
    line.measured.add(*match->call);
    line.by = std::max(line.by, match->by);
  }
  findDifferences(line, matches);
  const bool sized = event.op == Op::Sync ? line.predictedCount.has_value()
                                          : event.size.bytes || line.predictedBytes;
  if (!line.differences.empty())
    line.status = Status::Differs;
  else
    line.status = sized ? Status::Exact : Status::Unknown;
  line.seen = observedPhase(line, *run);
  return line;
}

/// Calls that no event predicts, a line for each stack of the first process that has it.
std::vector<Line> unmatchedLines(const Trace& trace, const Matching& matching) {
  std::vector<Line> lines;
  std::map<std::pair<Op, std::vector<uint64_t>>, size_t> index;
  for (const Match& match : matching.matches) {
    if (match.event != nullptr) continue;
    std::vector<uint64_t> offsets;
    for (const Address& address : trace.stacks[match.call->stack].addresses)
      offsets.push_back(address.offset);
    const auto [slot, isNew] = index.try_emplace({match.call->op, offsets}, lines.size());
    if (isNew)
      lines.push_back(
          {.sample = match.call, .status = Status::NotPredicted, .library = match.library});
    lines[slot->second].measured.add(*match.call);
  }
  return lines;
}

std::string totalName(Op op, Direction direction) {
  return op == Op::Sync ? "syncs" : std::string(vramscope::nameOf(direction)) + " copies";
}

Status judgeTotal(const Total& total) {
  const auto contradicts = [](const Sum& predicted, uint64_t measured) {
    return predicted.complete && predicted.known != measured;
  };
  if (contradicts(total.predictedCount, total.measured.count) ||
      contradicts(total.predictedBytes, total.measured.bytes))
    return Status::Differs;
  return total.predictedCount.complete && total.predictedBytes.complete ? Status::Exact
                                                                        : Status::Unknown;
}

/// Totals over the entries that ran. First-use work that did not run is left out: another entry
/// may have done it.
std::vector<Total> totalsOf(const std::vector<Line>& traffic, const std::vector<EntryRun>& runs) {
  std::map<std::string, Total> totals;
  for (const Line& line : traffic) {
    const Event* event = line.event;
    const bool ran = line.sample != nullptr;
    if (!ran &&
        (event->phase == Phase::FirstUse ||
         std::ranges::none_of(runs, [&](const EntryRun& run) { return belongsTo(*event, run); })))
      continue;
    Total& total = totals[ran ? totalName(line.sample->op, line.sample->direction)
                              : totalName(event->op, event->direction)];
    total.measured.count += line.measured.count;
    total.measured.bytes += line.measured.bytes;
    if (event == nullptr) continue;
    total.predictedCount.add(line.predictedCount);
    if (event->op == Op::Copy) total.predictedBytes.add(line.predictedBytes);
  }
  std::vector<Total> listed;
  for (auto& [what, total] : totals) {
    total.what = what;
    total.status = judgeTotal(total);
    listed.push_back(total);
  }
  return listed;
}

/// The kind of host memory is often the caller's choice, so a surprise is a note and no failure.
void noteHostMemory(Comparison& result) {
  for (const Line& line : result.traffic) {
    if (line.event == nullptr || line.sample == nullptr) continue;
    const HostMemory predicted = line.event->hostMemory;
    const HostMemory measured = line.sample->hostMemory;
    if (predicted == HostMemory::Unknown || predicted == HostMemory::None ||
        measured == HostMemory::None || predicted == measured)
      continue;
    const Location& at = line.event->userLine().at;
    result.notes.push_back(
        llvm::formatv("The copy at `{0}:{1}` used {2} host memory, where the map expects {3}.",
                      at.file, at.line, vramscope::nameOf(measured), vramscope::nameOf(predicted)));
  }
}

}  // namespace

std::string_view nameOf(Status status) {
  static constexpr std::array<std::string_view, 6> kNames = {
      "exact", "differs", "not run", "not predicted", "unknown", "within bound"};
  return kNames[static_cast<size_t>(status)];
}

void Measured::add(const Call& call) {
  ++count;
  bytes = llvm::SaturatingAdd(bytes, call.bytes);
  minBytes = std::min(minBytes, call.bytes);
  maxBytes = std::max(maxBytes, call.bytes);
  nanoseconds += call.duration;
  slowest = std::max(slowest, call.duration);
}

size_t Comparison::failures() const {
  const auto failing = [](const auto& items) {
    return std::ranges::count_if(items, [](const auto& item) { return fails(item.status); });
  };
  return failing(allocations) + failing(traffic) + failing(totals) + failing(peaks);
}

bool Comparison::passed() const {
  const auto anyExact = [](const auto& items) {
    return std::ranges::any_of(items,
                               [](const auto& item) { return item.status == Status::Exact; });
  };
  return failures() == 0 && (anyExact(allocations) || (allocations.empty() && anyExact(totals)));
}

Comparison compare(const Map& map, const Trace& trace) {
  const Matching matching = matchCalls(map, trace);
  MatchesByEvent byEvent;
  for (const Match& match : matching.matches)
    if (match.event != nullptr) byEvent[match.event].push_back(&match);

  Comparison result{matching.hasLines, inferRuns(map, byEvent)};
  for (const Event& event : map.events) {
    const bool traffic = event.op == Op::Copy || event.op == Op::Sync;
    if ((!takesMemory(event) && !traffic) || (!happens(event) && !byEvent.contains(&event)))
      continue;
    const auto run = std::ranges::find_if(
        result.runs, [&](const EntryRun& next) { return belongsTo(event, next); });
    (traffic ? result.traffic : result.allocations)
        .push_back(judge(event, byEvent[&event], run != result.runs.end() ? &*run : nullptr));
  }
  for (const Line& line : unmatchedLines(trace, matching)) {
    if (line.sample->op == Op::Alloc || line.sample->op == Op::Pin)
      (line.library.empty() ? result.allocations : result.libraries).push_back(line);
    else if (line.library.empty())
      result.traffic.push_back(line);
  }
  result.totals = totalsOf(result.traffic, result.runs);
  result.peaks = comparePeaks(map, trace, matching, result.runs);
  // Without lines, which copy is which is a guess, and only the totals are evidence.
  if (!result.hasLines) result.traffic.clear();
  noteHostMemory(result);
  return result;
}

}  // namespace vramscope::harness
