#include "analyzer/json/values.h"
#include "reports/plan_reports.h"
#include "support/resources.h"

namespace vramscope {
namespace {

Json moveJson(const plan::Move& move) {
  Json events = Json::array();
  Json lines = Json::array();
  for (const Event* event : move.events) {
    events.push_back(event->id);
    const Json line = toJson(plan::lineOf(move.kind, *event));
    if (std::find(lines.begin(), lines.end(), line) == lines.end()) lines.push_back(line);
  }
  return {{"kind", plan::nameOf(move.kind)},
          {"events", events},
          {"lines", lines},
          {"saves_seconds", move.saves},
          {"bytes", toJson(move.bytes)},
          {"needs_event", move.needsEvent},
          {"for_each_worker", move.isForEach},
          {"in_dependency", move.inDependency},
          {"peak_after", toJson(move.after)}};
}

}  // namespace

Json toJson(const plan::TimeSpent& time) {
  auto byWork = [](const plan::TimeSpent::ByWork& seconds) {
    Json json = Json::object();
    for (size_t i = 0; i < seconds.size(); ++i) json[std::string(plan::kWorkNames[i])] = seconds[i];
    return json;
  };
  return {{"in_lock_seconds", plan::total(time.inLock)},
          {"per_call_seconds", plan::total(time.perCall)},
          {"in_lock", byWork(time.inLock)},
          {"per_call", byWork(time.perCall)},
          {"complete", time.exact}};
}

std::string planJson(const Map& map, const plan::Plan& plan) {
  Json json = {{"format", "vramscope-plan"}, {"version", 1}, {"tool_version", toolVersion()}};
  json["for"] = "time";
  json.update(toJson(plan.time));
  json["fits"] = plan.fits;
  json["peak"] = toJson(map.peak);
  json["steps"] = Json::array();
  for (const plan::Step& step : plan.steps) {
    Json one = moveJson(step);
    one["alternatives"] = Json::array();
    for (const plan::Move& other : step.alternatives)
      one["alternatives"].push_back(moveJson(other));
    json["steps"].push_back(std::move(one));
  }
  json["costs"] = Json::array();
  for (const plan::Priced& one : plan.events)
    json["costs"].push_back({{"event", one.event->id},
                             {"call", nameOf(one.cost)},
                             {"count", one.count},
                             {"bytes", one.bytes},
                             {"seconds", one.seconds},
                             {"complete", one.exact},
                             {"in_lock", one.inLock},
                             {"recurs", one.recurs}});
  return dumpJson(json);
}

}  // namespace vramscope
