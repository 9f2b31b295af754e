// The reports of `plan --for peak`.

#include <llvm/ADT/MapVector.h>

#include "reports/map_view.h"
#include "reports/plan_reports.h"
#include "reports/wording.h"
#include "support/resources.h"
#include "support/text.h"

namespace vramscope {
namespace {

using namespace doc;
using plan::Saving;

constexpr size_t kMostNames = 8;

/// A line of the buffer's owner, and for a call there the user's line inside it that has the use.
Text placeOfUse(const MapView& view, const Location& at, const std::vector<Frame>& use) {
  std::string text = view.place(at);
  const auto outer = std::ranges::find(use, at, &Frame::at);
  const auto call = llvm::find_if(view.map().events, [&](const Event& one) {
    return std::ranges::equal(one.path, use, {}, &Frame::at, &Frame::at);
  });
  if (call != view.map().events.end() && call->userFrame > outer - use.begin())
    text += " › " + view.place(call->userLine().at);
  return code(text);
}

Text adviceOf(const MapView& view, const plan::Cut& step) {
  const Event& event = *step.events.front();
  const auto line = [&](const Location& at) { return code(view.place(at)); };
  const Text buffer = code(plan::bufferOf(event)) + " (" + formatBytes(step.bytes) + ", " +
                      line(event.userLine().at) + ")";
  const Text wait = step.keepsWait ? " Leave a " + code("cudaDeviceSynchronize") +
                                         " where its free was: other work may rely on that wait."
                                   : Text();
  const Text sharing = step.sharesWith != nullptr ? " Or let it share the block of " +
                                                        code(plan::bufferOf(*step.sharesWith)) +
                                                        ", which saves a free and an allocation."
                                                  : Text();
  std::vector<Text> fills;
  for (const Location& at : step.fills) fills.push_back(line(at));
  switch (step.kind) {
    case Saving::Drop: return "Remove " + buffer + ": nothing uses it with these inputs." + wait;
    case Saving::FreeEarlier:
      return "Free " + buffer + " after " + placeOfUse(view, step.after, event.lastUse) + "." +
             wait;
    case Saving::AllocateLater:
      return "Allocate " + buffer + " just before " +
             placeOfUse(view, step.before, event.firstUse) + "." + sharing;
    case Saving::FillLater:
      return "Allocate " + buffer + " and fill it (" + series(fills) + ") just before " +
             line(step.before) + "." + sharing;
    case Saving::Park:
      return "Park " + buffer + " on the host after " + line(step.after) +
             ", and bring it back before " + line(step.before) +
             (step.keepsWait ? ", with a sync before and after" : "") + ". That costs " +
             formatSeconds(step.seconds) + ".";
    case Saving::FreeBeforeReplacing: break;
  }
  return "Free the old block of " + buffer +
         " before the new one is allocated; nothing reads it after that.";
}

/// What a step is wrong without.
Text conditionOf(const MapView& view, const plan::Cut& step) {
  std::vector<Text> lines;
  for (const Location& at : step.otherUses) lines.push_back(code(view.place(at)));
  return lines.empty() ? Text()
                       : " " + strong("Only for the given inputs") +
                             ": with others, or after a failure, it is also used at " +
                             series(lines, kMostNames) + ".";
}

Text summaryOf(const Map& map, const plan::Lowering& plan, const Room& room) {
  Text text = "The peak is " + bytesText(map.peak.device) + ". " + plan.reason;
  if (plan.floor) {
    text += "The most that is in use at one time is " + formatBytes(*plan.floor) + ".";
    if (plan.lowest.bytes != plan.floor)
      text += " Without further copies, the lowest peak is " + bytesText(plan.lowest) + ".";
  }
  if (room.limit())
    text += (!plan.fits             ? " No steps were found that fit "
             : room.holds(map.peak) ? " As it is, the job fits "
                                    : " With the steps here, the job fits ") +
            roomText(map, room) + ".";
  if (plan.patchedPeak && plan.patchedPeak != map.peak.device.bytes)
    text += " With the patch, the peak is " + formatBytes(*plan.patchedPeak) +
            " and lint has nothing new.";
  else if (plan.patchedPeak)
    text += " The patch is empty.";
  return text;
}

Json stepJson(const Map& map, const plan::Lowering& plan, const plan::Cut& step) {
  Json events = Json::array();
  for (const Event* event : step.events) events.push_back(event->id);
  Json json = {
      {"kind", plan::nameOf(step.kind)},
      {"events", events},
      {"lines", Json::array({toJson(step.events.front()->userLine().at)})},
      {"bytes", step.bytes},
      {"costs_seconds", step.seconds},
      {"needs_sync", step.keepsWait},
      {"peak_after",
       {{"device", toJson(Peak{step.peak, step.peak, step.peak})},
        {"footprint", {{"bytes", toJson(plan::peaksAt(map, step.peak).footprint.bytes)}}}}}};
  if (step.after.line != 0) json["after"] = toJson(step.after);
  if (step.before.line != 0) json["before"] = toJson(step.before);
  for (const Location& at : step.otherUses) json["other_uses"].push_back(toJson(at));
  if (step.sharesWith != nullptr)
    json["alternatives"] =
        Json::array({{{"kind", "share"},
                      {"events", Json::array({step.sharesWith->id, events.front()})},
                      {"peak_after", json["peak_after"]}}});
  if (plan.patchedPeak) json["patched"] = step.whyAdvice.empty();
  if (!step.whyAdvice.empty()) json["why_advice"] = step.whyAdvice;
  return json;
}

}  // namespace

Document loweringDocument(const Map& map, const plan::Lowering& plan, const Room& room) {
  const MapView view(map);
  Document out{Heading{1, join({"Plan for the peak", map.profile}, ": ")},
               Paragraph{summaryOf(map, plan, room)}};
  Table table{{{"Step"}, {"Peak after it", true}, {"Footprint", true}, {"In the patch"}}};
  for (const plan::Cut& step : plan.steps) {
    const Amount footprint = plan::peaksAt(map, step.peak).footprint.bytes;
    const Text patched = step.whyAdvice.empty() ? "yes" : prose("no: " + step.whyAdvice);
    table.rows.push_back(
        {{adviceOf(view, step) + conditionOf(view, step), formatBytes(step.peak),
          footprint ? formatBytes(*footprint) : "", plan.patchedPeak ? patched : ""}});
  }
  out.emplace_back(std::move(table));
  if (!plan.steps.empty())
    out.emplace_back(Paragraph{
        "A line in a loop stands for the whole loop. A moved allocation keeps the size that it has "
        "now. cudaFree waits for the work that is queued; a buffer that is freed earlier must not "
        "be "
        "freed again on any path."});
  llvm::MapVector<llvm::StringRef, std::vector<Text>> byReason;
  for (const plan::Left& one : plan.left)
    byReason[one.reason].push_back(code(plan::bufferOf(*one.event)));
  List left;
  for (const auto& [reason, names] : byReason)
    left.items.push_back(series(names, kMostNames) + ": " + reason.str() + ".");
  if (!left.items.empty()) {
    out.emplace_back(Paragraph{"Left as they are:"});
    out.emplace_back(std::move(left));
  }
  return out;
}

std::string loweringJson(const Map& map, const plan::Lowering& plan) {
  Json json = {{"format", "vramscope-plan"},
               {"version", 1},
               {"tool_version", toolVersion()},
               {"for", "peak"},
               {"fits", plan.fits},
               {"peak", toJson(map.peak)}};
  json["steps"] = Json::array();
  for (const plan::Cut& step : plan.steps) json["steps"].push_back(stepJson(map, plan, step));
  // It reads both as one peak and as the peaks of a map.
  json["lowest"] = toJson(plan.lowest);
  json["lowest"]["device"] = toJson(plan.lowest);
  json["floor"] = {{"bytes", toJson(plan.floor)}};
  json["left"] = Json::array();
  for (const plan::Left& one : plan.left)
    json["left"].push_back({{"event", one.event->id}, {"reason", one.reason}});
  if (plan.patchedPeak) json["patch"] = {{"peak", *plan.patchedPeak}};
  json["reason"] = plan.reason;
  return dumpJson(json);
}

}  // namespace vramscope
