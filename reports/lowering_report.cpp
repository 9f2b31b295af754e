// The reports of `plan --for peak`.

#include "reports/map_view.h"
#include "reports/plan_reports.h"
#include "reports/wording.h"
#include "support/resources.h"
#include "support/text.h"

namespace vramscope {
namespace {

using namespace doc;
using plan::Saving;

/// The line of a use that stands in the function where its path parts from the allocation's.
Location lineOf(const std::vector<Frame>& use, const Event& allocation) {
  const auto parting = std::ranges::mismatch(use, allocation.path, {}, &Frame::at, &Frame::at).in1;
  return parting != use.end() ? parting->at : allocation.userLine().at;
}

/// The footprint falls by as much as the peak does.
Amount footprintAfter(const Map& map, const plan::Cut& step) {
  const Amount now = map.peak.footprint.bytes;
  return now ? Amount(*now - std::min(*now, map.peak.device.atLeast - step.peak)) : now;
}

Text adviceOf(const MapView& view, const plan::Cut& step) {
  const Event& event = *step.event;
  const Text buffer = code(plan::bufferOf(event)) + " (" + formatBytes(step.bytes) + ", " +
                      code(view.place(event.userLine().at)) + ")";
  switch (step.kind) {
    case Saving::Drop: return "Remove " + buffer + ": with these inputs, nothing uses it.";
    case Saving::FreeEarlier:
      return "Free " + buffer + " after " + code(view.place(lineOf(event.lastUse, event))) + ".";
    case Saving::AllocateLater:
      return "Allocate " + buffer + " just before " +
             code(view.place(lineOf(event.firstUse, event))) + ".";
    case Saving::FreeBeforeReplacing: break;
  }
  return "Free the old block of " + buffer +
         " before the new one is allocated; nothing reads it after that.";
}

}  // namespace

Document loweringDocument(const Map& map, const plan::Lowering& plan, const Room& room) {
  const MapView view(map);
  Document out{Heading{1, join({"Plan for the peak", map.profile}, ": ")}};
  Text now = "The peak is " + bytesText(map.peak.device) + ". ";
  now += !plan.reason.empty()
             ? Text(plan.reason)
             : "The most that is in use at one time is " + bytesText(plan.lowest) + ".";
  if (room.limit())
    now += (plan.fits ? " With the steps here, the job fits " : " No steps were found that fit ") +
           roomText(map, room) + ".";
  out.emplace_back(Paragraph{now});
  Table table{{{"Step"}, {"Peak after it", true}, {"Footprint", true}}};
  for (const plan::Cut& step : plan.steps) {
    const Amount footprint = footprintAfter(map, step);
    table.rows.push_back(
        {{adviceOf(view, step), formatBytes(step.peak), footprint ? formatBytes(*footprint) : ""}});
  }
  out.emplace_back(std::move(table));
  if (!plan.steps.empty())
    out.emplace_back(Paragraph{
        "A line in a loop stands for the whole loop. cudaFree waits for the work that is queued."});
  constexpr size_t kMostNames = 8;
  std::vector<Text> names;
  for (const Event* event : plan.unknown) names.push_back(code(plan::bufferOf(*event)));
  if (!names.empty())
    out.emplace_back(
        Paragraph{"Left as they are, since not all their uses are known or lint reports them: " +
                  series(names, kMostNames) + "."});
  return out;
}

std::string loweringJson(const Map& map, const plan::Lowering& plan) {
  Json steps = Json::array();
  for (const plan::Cut& step : plan.steps)
    steps.push_back({{"kind", plan::nameOf(step.kind)},
                     {"events", Json::array({step.event->id})},
                     {"lines", Json::array({toJson(step.event->userLine().at)})},
                     {"bytes", step.bytes},
                     {"peak_after",
                      {{"device", toJson(Peak{step.peak, step.peak, step.peak})},
                       {"footprint", {{"bytes", toJson(footprintAfter(map, step))}}}}}});
  // It reads both as one peak and as the peaks of a map.
  Json lowest = toJson(plan.lowest);
  lowest["device"] = toJson(plan.lowest);
  return dumpJson({{"format", "vramscope-plan"},
                   {"version", 1},
                   {"tool_version", toolVersion()},
                   {"for", "peak"},
                   {"fits", plan.fits},
                   {"peak", toJson(map.peak)},
                   {"steps", std::move(steps)},
                   {"lowest", std::move(lowest)},
                   {"reason", plan.reason}});
}

}  // namespace vramscope
