#include "analyzer/json/values.h"
#include "reports/diff_reports.h"
#include "reports/plan_reports.h"
#include "support/resources.h"

namespace vramscope {
namespace {

constexpr unsigned kDiffVersion = 1;

Json changeJson(const gate::Change& change) {
  Json value = {
      {"kind", gate::nameOf(change.kind)}, {"fails", change.fails}, {"message", change.message}};
  if (!change.site.at.file.empty()) value["at"] = toJson(change.site.at);
  if (!change.lock.empty()) value["lock"] = change.lock;
  if (!change.accepted.empty()) value["accepted"] = change.accepted;
  value["event"] = change.event ? toJson(*change.event) : Json();
  if (change.before) value["before"] = toJson(*change.before);
  if (change.finding) value["finding"] = toJson(*change.finding);
  if (const std::optional<gate::Witness>& witness = change.witness) {
    Json inputs = Json::object();
    for (const auto& [name, number] : witness->inputs)
      std::visit([&](auto one) { inputs[name] = one; }, number);
    value["witness"] = {
        {"inputs", std::move(inputs)}, {"before", witness->before}, {"after", witness->after}};
    if (witness->occasion != Occasion::FirstCall) value["witness"]["later_call"] = true;
  }
  return value;
}

}  // namespace

std::string diffJson(const gate::Verdict& verdict) {
  Json changes = Json::array();
  for (const gate::Change& change : verdict.changes) changes.push_back(changeJson(change));
  Json doubts = Json::array();
  for (const gate::Doubt& doubt : verdict.doubts) {
    doubts.push_back(toJson(doubt.at));
    doubts.back()["message"] = doubt.message;
  }
  Json time;
  if (const auto& times = verdict.times)
    time = {{"before", toJson(times->front())}, {"after", toJson(times->back())}};
  return dumpJson(
      {{"format", "vramscope-diff"},
       {"version", kDiffVersion},
       {"tool_version", toolVersion()},
       {"passed", verdict.outcome == gate::Outcome::Passed},
       {"outcome", gate::nameOf(verdict.outcome)},
       {"guarded_locks", verdict.locks},
       {"changes", std::move(changes)},
       {"unchanged", verdict.unchanged},
       {"doubts", std::move(doubts)},
       {"notes", verdict.notes},
       {"time", std::move(time)},
       {"peak", {{"before", toJson(verdict.peakBefore)}, {"after", toJson(verdict.peakAfter)}}}});
}

}  // namespace vramscope
