// The plan in words: whole for `plan`, and its first steps for the audit.

#include <llvm/ADT/STLExtras.h>

#include <set>

#include "reports/audit/sections.h"
#include "reports/plan_reports.h"
#include "reports/ranking.h"
#include "reports/wording.h"
#include "support/text.h"

namespace vramscope {
namespace {

using namespace doc;
using plan::Kind;

constexpr size_t kTopSteps = 3;
/// The audit leaves out steps that save less.
constexpr double kWorthwhileSeconds = 1e-5;
/// A plan replays every entry for each step that it tries, so the audit of more has none.
constexpr size_t kMostPlannedEntries = 500;
constexpr size_t kMostNames = 3;
constexpr size_t kMostLines = 6;

Text namesOf(const MapView& view, const plan::Move& move) {
  std::set<std::string> seen;
  std::vector<Text> names;
  std::vector<Text> lines;
  for (const Event* event : move.events) {
    const std::string name = plan::subjectOf(move.kind, *event);
    if (seen.insert(name).second) names.push_back(code(name));
    if (const std::string line = view.place(plan::lineOf(move.kind, *event));
        seen.insert(line).second)
      lines.push_back(code(line));
  }
  const Text paths = move.events.size() > std::max(names.size(), lines.size())
                         ? ", " + counted(move.events.size(), "path")
                         : "";
  return series(names, kMostNames) + " (" + series(lines, kMostLines) + paths + ")";
}

Text actionOf(const MapView& view, const plan::Move& move) {
  const Event& first = *move.events.front();
  const Text what = namesOf(view, move);
  const Text size = move.bytes ? ": " + formatBytes(*move.bytes) : "";
  switch (move.kind) {
    case Kind::Hoist: return strong("Hoist") + " " + what + " to start-up" + size;
    case Kind::Cache: return strong("Cache") + " " + what + ", and grow it when needed" + size;
    case Kind::Arena: return strong("Share one arena") + " among " + what + size;
    case Kind::Pool:
      return strong("Take from a pool") + " " + what + ", with " + code("cudaMallocAsync") +
             " and the highest release threshold";
    case Kind::Pin:
      return strong("Pin once") +
             (first.op == Op::Copy && first.hostVariable.empty() ? " the host side of " : " ") +
             what + size;
    case Kind::Upload:
      return strong("Upload before the lock") + " " + what + ", into buffers that are kept" + size;
    case Kind::DropSync: return strong("Drop") + " " + what + ": nothing is queued since the last";
  }
  return {};
}

Text outcomeOf(const plan::Move& move) {
  const bool assumed = llvm::any_of(
      move.events, [](const Event* event) { return event->hostMemory == HostMemory::Unknown; });
  Text text = formatSeconds(move.saves) + (assumed ? " if the caller's memory is pageable" : "");
  if (move.kind == Kind::DropSync) return text;
  text += "; then the peak is " + bytesText(move.after.device) + " and the footprint " +
          audit::footprintText(move.after.footprint);
  if (move.kind == Kind::Pin) text += ", with " + bytesText(move.after.pinned) + " pinned";
  return text;
}

/// What a step is wrong without.
Text conditionsOf(const plan::Move& move) {
  const auto has = [&](Op op) { return std::ranges::count(move.events, op, &Event::op) != 0; };
  const bool downloads =
      std::ranges::count(move.events, Direction::DeviceToHost, &Event::direction) != 0;
  Text text;
  if (move.needsEvent && move.kind == Kind::Upload)
    text +=
        " The copy on the card must wait for an event after the upload, and the next upload for "
        "one after that copy.";
  else if (move.needsEvent && has(Op::Copy))
    text += std::string(" The copy then returns before it is done: wait for an event after it") +
            (downloads ? ", where the host waits now." : " before the host touches that memory.");
  if (move.needsSync)
    text += " Not all its uses are known, so sync the whole card where it was freed.";
  else if (move.needsEvent && (has(Op::Alloc) || has(Op::Pin)))
    text +=
        " Where it was freed, wait for an event on each stream that has work, since any of that "
        "may rely on the free's wait.";
  if (move.needsEvent && move.kind == Kind::Pool)
    text += " Other streams must wait for an event after the allocation.";
  if (move.isForEach) text += " Each worker needs its own.";
  if (move.inDependency) text += " This edits a dependency.";
  return text;
}

List stepsList(const MapView& view, const std::vector<plan::Step>& steps) {
  List list{.numbered = true};
  for (const plan::Step& step : steps) {
    Text text = actionOf(view, step) + ". Saves " + outcomeOf(step) + "." + conditionsOf(step);
    for (const plan::Move& other : step.alternatives)
      text += (other.kind == Kind::Pin      ? " Pinning once instead saves "
               : other.kind == Kind::Upload ? " Uploading before the lock instead saves "
                                            : " A pool instead saves ") +
              outcomeOf(other) + "." + conditionsOf(other);
    list.items.push_back(std::move(text));
  }
  return list;
}

Text timeSentence(const Map& map, const plan::Plan& plan) {
  const plan::TimeSpent::ByWork& seconds = plan.forLocks ? plan.time.inLock : plan.time.perCall;
  std::vector<Text> parts;
  for (const auto [name, time] : llvm::zip(plan::kWorkNames, seconds))
    if (time > 0) parts.emplace_back(std::string(name) + " " + formatSeconds(time));
  const bool runs =
      llvm::any_of(map.entries, [](const Entry& one) { return one.kind == EntryKind::Main; });
  Text text = "Each " + (runs ? "run" : map.unit) + " spends " +
              (plan.time.exact ? "about " : "at least ") + formatSeconds(plan::total(seconds));
  text += plan.forLocks ? " inside " + audit::guardedLocksText(map) : " in calls that recur";
  if (!parts.empty()) text += " (" + join(parts, ", ") + ")";
  return text +
         (map.timings.empty() ? ", at an H100's speeds" : ", at the speeds that were given") +
         ". Kernel time is not predicted, nor the wait for kernels in a sync or a free; a copy "
         "that "
         "overlaps a kernel saves less.";
}

Table costsTable(const MapView& view, const plan::Plan& plan) {
  Table table{{{"Time", true},
               {"What"},
               {"Priced as"},
               {"Count", true},
               {"Bytes", true},
               {"Phase"},
               {"Where"}}};
  for (const plan::Priced& one :
       rankedBy(plan.events, [](const plan::Priced& next) { return next.seconds; })) {
    if (plan.forLocks ? !one.inLock : !one.recurs) continue;
    const Event& event = *one.event;
    table.rows.push_back(
        {{(one.exact ? "" : "at least ") + formatSeconds(one.seconds),
          code(event.variable.empty() ? event.api : event.variable), std::string(nameOf(one.cost)),
          withCommas(one.count), one.bytes != 0 ? formatBytes(one.bytes) : "",
          view.phaseName(event.phase), view.shortPath(event)},
         event.id});
  }
  return table;
}

/// Empty if there is none.
Text fixesSentence(const MapView& view, const plan::Plan& plan) {
  std::vector<Text> races;
  for (const Finding* race : plan.races) races.push_back(code(view.place(race->at)));
  std::vector<Text> faults;
  for (const Finding* fault : plan.faults)
    faults.push_back(code(fault->rule) + " at " + code(view.place(fault->at)));
  Text text;
  if (!races.empty())
    text += " Fix the race at " + series(races, kMostNames) +
            " first: steps in its function could make it show, and are left out.";
  if (!faults.empty())
    text += " Fix " + series(faults, kMostNames) +
            " first: steps for its buffer could make it show, and are left out.";
  return text;
}

}  // namespace

std::string roomText(const Map& map, const Room& room) {
  std::string text = room.budget ? "the budget of " + formatBytes(*room.budget)
                                 : "the " + formatBytes(room.card.value_or(0)) + " of " +
                                       (map.device.empty() ? "the card" : map.device);
  if (room.headroom != 0) text += " less " + formatBytes(room.headroom) + " of headroom";
  return room.workers > 1 ? text + ", for " + counted(room.workers, "worker") : text;
}

Document planDocument(const Map& map, const plan::Plan& plan, const Room& room) {
  const MapView view(map);
  Document out{Heading{1, join({"Plan", map.profile}, ": ")}};
  if (map.isForAmd) {
    out.emplace_back(
        Paragraph{"No call was timed on AMD's cards, so there is no plan for the time. " +
                  code("--for peak") + " needs none."});
    return out;
  }
  out.emplace_back(Paragraph{timeSentence(map, plan)});
  Text now = "The peak is " + bytesText(map.peak.device) + " and the footprint " +
             audit::footprintText(map.peak.footprint) + ".";
  if (!plan.fits)
    now += " That is not shown to fit " + roomText(map, room) + ", so no step is.";
  else if (plan.steps.empty())
    now += " No step saves time.";
  else
    now += " Each step's figures include the steps before it.";
  if (room.limit() && plan.fits) now += " All keep to " + roomText(map, room) + ".";
  if (plan.tooLarge != 0)
    now += " For " + counted(plan.tooLarge, "more event") + ", every step would exceed that.";
  if (!plan.time.exact) now += " Set the inputs that the map lists, to get whole figures.";
  out.emplace_back(Paragraph{now + fixesSentence(view, plan)});
  if (!plan.steps.empty()) out.emplace_back(stepsList(view, plan.steps));
  out.emplace_back(Folded{"The cost of each event", {costsTable(view, plan)}});
  return out;
}

Text audit::actionText(const MapView& view, const plan::Move& move) { return actionOf(view, move); }

plan::Plan audit::topSteps(const Map& map, const ReportOptions& options) {
  if (map.entries.size() > kMostPlannedEntries) return {};
  const Room room{options.budget, map.cardMemory, options.headroom, options.workers};
  plan::Plan plan = plan::makePlan(map, room, kTopSteps);
  std::erase_if(plan.steps, [](const plan::Step& step) { return step.saves < kWorthwhileSeconds; });
  return plan;
}

void audit::addTopSteps(Document& out, const MapView& view, const ReportOptions& options,
                        const plan::Plan& plan) {
  const Map& map = view.map();
  if (map.entries.size() > kMostPlannedEntries)
    out.emplace_back(
        Paragraph{"With so many entries, the audit does not look for changes that save time; " +
                  code("vramscope plan") + " does."});
  if (plan.steps.empty()) return;
  const Room room{options.budget, map.cardMemory, options.headroom, options.workers};
  out.emplace_back(Heading{2, "What would save most time"});
  out.emplace_back(stepsList(view, plan.steps));
  Text text = timeSentence(map, plan) + fixesSentence(view, plan);
  if (plan.steps.size() > 1) text += " Each step's figures include the steps before it.";
  if (room.limit()) text += " These steps keep to " + roomText(map, room) + ".";
  out.emplace_back(Paragraph{text + " " + code("vramscope plan") + " has the rest."});
}

}  // namespace vramscope
