#include "tests/differential/judgement.h"

#include <algorithm>
#include <optional>

namespace vramscope::test {
namespace {

using Fault = std::optional<Judgement>;

Fault wrong(const std::string& kind, const std::string& detail) {
  return Judgement{Grade::Wrong, kind, detail};
}

/// With `mayRise`, a call that was not made may be the one that has the predicted peak.
Fault checkPeak(const CallPrediction& said, uint64_t peak, bool mayRise) {
  const auto text = [](Figure figure) { return figure ? std::to_string(*figure) : "null"; };
  const std::string detail =
      fill("the peak is $0; the map has bytes $1, from $2 to $3",
           {text(peak), text(said.bytes), text(said.atLeast), text(said.atMost)});
  if (said.atMost && peak > *said.atMost) return wrong("peak above at_most", detail);
  if (mayRise) return std::nullopt;
  if (peak < said.atLeast) return wrong("peak below at_least", detail);
  return said.bytes && peak != *said.bytes ? wrong("wrong bytes", detail) : std::nullopt;
}

/// The native run counts by line and the map by call path, so the events of a line are summed.
Fault checkSite(const std::vector<PredictedEvent>& events, const SiteTruth& truth, bool hasGaps) {
  if (events.empty())
    return truth.count == 0 || hasGaps ? std::nullopt
                                       : wrong("allocation not in the map",
                                               "it runs, and the map has neither event nor gap");
  const auto check = [&](Figure PredictedEvent::* member, uint64_t real,
                         const std::string& name) -> Fault {
    uint64_t sum = 0;
    // Where a line has several paths, a gap may hide more of them.
    bool whole = !hasGaps || events.size() == 1;
    for (const PredictedEvent& event : events) {
      sum += (event.*member).value_or(0);
      whole = whole && (event.*member).has_value();
    }
    if (whole ? sum == real : sum <= real) return std::nullopt;
    return wrong("wrong " + name, fill("$0 is $1; the map has $2",
                                       {name, std::to_string(real), std::to_string(sum)}));
  };
  const Fault fault = check(&PredictedEvent::count, truth.count, "count");
  return fault ? fault : check(&PredictedEvent::bytes, truth.bytes, "total_bytes");
}

Fault checkSites(const Program& program, const CallPrediction& said, const CallTruth& truth,
                 bool hasGaps) {
  for (size_t i = 0; i < program.lines.size(); ++i) {
    if (program.lines[i].kind != Line::Site) continue;
    Fault fault =
        checkSite(said.sites.contains(i) ? said.sites.at(i) : std::vector<PredictedEvent>(),
                  truth.sites.contains(i) ? truth.sites.at(i) : SiteTruth(), hasGaps);
    if (!fault) continue;
    fault->detail = "at `" + program.lines[i].text + "`, " + fault->detail;
    return fault;
  }
  return std::nullopt;
}

}  // namespace

Judgement judge(const Program& program, const Prediction& prediction, const Truth& truth,
                bool judgesSites) {
  if (!prediction.failure.empty()) return {Grade::Wrong, "no map", prediction.failure};
  for (const bool peaks : {true, false})
    for (size_t call = 0; call < prediction.calls.size() && (peaks || judgesSites); ++call)
      for (size_t tried = 0; tried < truth.size(); ++tried) {
        const CallPrediction& said = prediction.calls[call];
        const CallTruth& real = truth[tried][call];
        Fault fault = peaks ? checkPeak(said, real.peak, call > 0 && real.changesState)
                            : checkSites(program, said, real, prediction.hasGaps);
        if (!fault) continue;
        fault->detail = fill("in call $0 with n=$1 m=$2, $3",
                             {std::to_string(call + 1), std::to_string(kTries[tried].n),
                              std::to_string(kTries[tried].m), fault->detail});
        return *fault;
      }
  const auto all = [&](auto holds) { return std::ranges::all_of(prediction.calls, holds); };
  if (all([](const CallPrediction& call) { return call.atMost == call.atLeast; }))
    return {Grade::Exact};
  if (all([](const CallPrediction& call) { return call.atMost.has_value(); }))
    return {Grade::Bounded};
  if (program.hasUnseenCode) return {Grade::Unbounded, "with unseen code"};
  if (program.readsOpenInputs) return {Grade::Unbounded, "with inputs that have no bound"};
  if (!prediction.calls.front().atMost) return {Grade::Unbounded, "in the first call"};
  return {Grade::Unbounded, truth.front()[1].changesState
                                ? "where the second call differs from the first"
                                : "in later calls"};
}

std::vector<Judgement> judgeAll(std::span<const Program> programs, const std::string& limits) {
  const std::vector<Truth> truths = runNatively(programs);
  const std::vector<Prediction> predictions = predict(programs, limits);
  std::vector<Judgement> judgements;
  for (size_t i = 0; i < programs.size(); ++i)
    judgements.push_back(judge(programs[i], predictions[i], truths[i], limits.empty()));
  return judgements;
}

}  // namespace vramscope::test
