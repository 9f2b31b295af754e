// The answer of `fit`, in words and as JSON.

#include <llvm/ADT/STLExtras.h>

#include <llvm/ADT/StringExtras.h>
#include "reports/audit/sections.h"
#include "reports/plan_reports.h"
#include "reports/ranking.h"
#include "reports/wording.h"
#include "support/resources.h"
#include "support/text.h"

namespace vramscope {
namespace {

using namespace doc;
using Probed = std::pair<const uint64_t, plan::Probe>;

/// A value below the largest that does not fit.
const Probed* holeOf(const plan::Fit& fit) {
  for (const Probed& one : fit.probes)
    if (one.first < fit.largest && one.second.works() && !one.second.fits) return &one;
  return nullptr;
}

/// Why a value does not fit, with names in backticks.
std::string obstacle(const plan::Probe& probe, const Room& room) {
  if (const std::optional<Location>& at = probe.trial.wraps)
    return "a number wraps at `" + at->file + ":" + std::to_string(at->line) + "`";
  if (!probe.trial.refusal.empty()) return probe.trial.refusal;
  const Peak& peak = probe.trial.peak.device;
  const std::string advice = peak.missing.empty()
                                 ? "; `vramscope map` lists what is not understood"
                                 : "; give `" + llvm::join(peak.missing, "`, `") + "` with --set";
  if (probe.isOpen)
    return "it is not known whether it fits, as the peak is " +
           (peak.atMost
                ? "between " + formatBytes(peak.atLeast) + " and " + formatBytes(*peak.atMost)
                : "at least " + formatBytes(peak.atLeast) + " and has no bound") +
           advice;
  if (probe.demand)
    return (room.budget && peak.bytes ? "it needs " : "it may need ") + formatBytes(*probe.demand) +
           ", " + formatBytes(*probe.demand - room.limit().value_or(0)) + " too much";
  return "it needs at least " + formatBytes(deviceDemand(probe.trial.peak, room.workers).atLeast);
}

std::string_view verdictOf(const plan::Probe& probe) {
  if (probe.isOpen) return "not-known";
  return probe.works() ? "too-large" : "refused";
}

Table liveTable(const MapView& view, const Probed& next, const Text& title) {
  Table table{{{"Live at " + title.spans.front().text}, {"Largest block", true}, {"Where"}}};
  const Trial& trial = next.second.trial;
  auto sizeOf = [&](const std::string& id) {
    return trial.sizes.contains(id) ? trial.sizes.at(id) : 0;
  };
  for (const std::string& id : rankedBy(trial.peak.device.live, sizeOf))
    if (const Event* event = view.find(id))
      table.rows.push_back({{code(event->variable.empty() ? event->api : event->variable),
                             bytesText(Amount(sizeOf(id))), view.shortPath(*event)}});
  return table;
}

Text searchText(const plan::Fit& fit) {
  Text text = counted(fit.probes.size(), "value was", "values were") + " tried";
  if (fit.largest == fit.searchedTo)
    return text + ". This is the end of the range; a larger one may fit too.";
  if (fit.exhaustive)
    return text + ", with every larger one up to " + withCommas(fit.searchedTo) + ".";
  return text + ", up to " + withCommas(fit.searchedTo) +
         ". A larger one could fit only where the peak dips between two of them.";
}

}  // namespace

Document fitDocument(const Map& map, const std::string& input, const plan::Fit& fit,
                     const Room& room) {
  auto setTo = [&](uint64_t value) { return code(input + " = " + std::to_string(value)); };
  List list;
  Document out;
  if (fit.largest) {
    const Peaks& peak = fit.probes.at(*fit.largest).trial.peak;
    out.emplace_back(Heading{
        1, setTo(*fit.largest) + (fit.isDecided() ? " is the largest that fits " : " fits ") +
               roomText(map, room) + (fit.isDecided() ? "" : ", and a larger value may too")});
    list.items.push_back("Its peak is " + bytesText(peak.device) +
                         (map.isForAmd
                              ? "; AMD's cards have no footprint"
                              : " and its footprint " + audit::footprintText(peak.footprint)) +
                         ".");
    if (!room.budget && !peak.footprint.open.empty())
      list.items.push_back(strong("Not certain:") + " that leaves out what " +
                           prose("`" + llvm::join(peak.footprint.open, "`, `") + "`") +
                           " may take; allow for it with " + code("--headroom") + ".");
  } else {
    out.emplace_back(
        Heading{1, "No value of " + code(input) + " is shown to fit " + roomText(map, room)});
  }
  const Probed* next = fit.next();
  if (next != nullptr)
    list.items.push_back("At " + setTo(next->first) + ": " + prose(obstacle(next->second, room)) +
                         ".");
  if (const Probed* hole = holeOf(fit))
    list.items.push_back(strong("Not every smaller value fits.") + " At " + setTo(hole->first) +
                         ": " + prose(obstacle(hole->second, room)) + ".");
  list.items.push_back(searchText(fit));
  out.emplace_back(std::move(list));
  if (fit.largest && !map.isForAmd)
    audit::addFootprints(out, fit.probes.at(*fit.largest).trial.peak);
  if (next != nullptr && next->second.works())
    out.emplace_back(liveTable(MapView(map), *next, setTo(next->first)));
  return out;
}

std::string fitDoubt(const std::string& input, const plan::Fit& fit, const Room& room) {
  return "at " + input + " = " + std::to_string(fit.next()->first) + ", " +
         obstacle(fit.next()->second, room);
}

std::string fitJson(const Map& map, const std::string& input, const plan::Fit& fit,
                    const Room& room) {
  Json json = {{"format", "vramscope-fit"},
               {"version", 1},
               {"tool_version", toolVersion()},
               {"input", input},
               {"largest", toJson(fit.largest)},
               {"limit", toJson(room.limit())},
               {"peak", nullptr},
               {"next", nullptr}};
  if (fit.largest) json["peak"] = toJson(fit.probes.at(*fit.largest).trial.peak);
  if (const Probed* next = fit.next()) {
    const MapView view(map);
    const Trial& trial = next->second.trial;
    json["next"] = toJson(trial.peak);
    json["next_value"] = next->first;
    json["next_verdict"] = verdictOf(next->second);
    json["next_reason"] = obstacle(next->second, room);
    json["next_live"] = Json::array();
    for (const std::string& id : trial.peak.device.live) {
      const Event* event = view.find(id);
      if (event == nullptr || !trial.sizes.contains(id)) continue;
      Json one = {{"event", id}, {"variable", event->variable}, {"bytes", trial.sizes.at(id)}};
      one.update(toJson(event->userLine().at));
      json["next_live"].push_back(std::move(one));
    }
  }
  if (const Probed* hole = holeOf(fit)) json["smaller_too_large"] = hole->first;
  json["tried"] = fit.probes.size();
  json["searched_to"] = fit.searchedTo;
  json["exhaustive"] = fit.exhaustive;
  return dumpJson(json);
}

}  // namespace vramscope
