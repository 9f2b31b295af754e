#include "tests/differential/prediction.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/JSON.h>

#include <stdexcept>

#include "tests/differential/settings.h"
#include "tests/workspace/workspace.h"

namespace vramscope::test {
namespace {

// Tests are not optimised and maps are large, so this uses the parser that comes compiled.
using Json = llvm::json::Value;

const Json& at(const Json& object, const char* key) {
  const Json* member = object.getAsObject()->get(key);
  if (member == nullptr) throw std::runtime_error(std::string("the map has no field ") + key);
  return *member;
}

const llvm::json::Array& list(const Json& object, const char* key) {
  return *at(object, key).getAsArray();
}
Figure figure(const Json& object, const char* key) { return at(object, key).getAsUINT64(); }

CallPrediction readPeak(const Json& peaks) {
  const Json& peak = at(peaks, "device");
  const bool hasUpperBound = peak.getAsObject()->get("at_most") != nullptr;
  return {.bytes = figure(peak, "bytes"),
          .atLeast = figure(peak, "at_least").value(),
          .atMost = figure(peak, hasUpperBound ? "at_most" : "bytes")};
}

std::vector<Prediction> readMap(const Json& map, std::span<const Program> programs,
                                const Unit& unit) {
  std::vector<Prediction> predictions(programs.size(), {.failure = "its entry is not in the map"});
  std::map<std::string, Prediction*> byEntry;
  std::map<uint64_t, size_t> sites;
  for (size_t i = 0; i < programs.size(); ++i) {
    byEntry[Unit::entryName(i)] = &predictions[i];
    for (const auto [index, line] : llvm::enumerate(programs[i].lines))
      if (line.kind == Line::Site && programs[i].has(line.statement))
        sites[unit.lineNumbers[i][index]] = index;
  }
  const auto ownerOf = [&](const Json& object, const char* key) {
    const auto found = byEntry.find(object.getAsObject()->getString(key).value_or("").str());
    return found == byEntry.end() ? nullptr : found->second;
  };

  for (const Json& entry : list(map, "entries"))
    if (Prediction* owner = ownerOf(entry, "name")) {
      *owner = {.calls = {readPeak(at(entry, "first_call"))}};
      if (at(entry, "kind") != "setup") owner->calls.push_back(readPeak(at(entry, "steady_state")));
    }
  for (const Json& gap : list(at(map, "coverage"), "gaps"))
    if (Prediction* owner = ownerOf(gap, "entry")) owner->hasGaps = true;
  for (const Json& event : list(map, "events")) {
    Prediction* owner = ownerOf(event, "entry");
    if (owner == nullptr || at(event, "op") != "alloc") continue;
    for (const Json& frame : llvm::reverse(list(event, "path"))) {
      const auto site = sites.find(figure(frame, "line").value());
      if (site == sites.end() || at(frame, "file") != "programs.cu") continue;
      owner->calls.at(0).sites[site->second].push_back(
          {figure(event, "count"), figure(event, "total_bytes")});
      // A first use may take more than one call to stop.
      if (owner->calls.size() > 1)
        owner->calls[1].sites[site->second].push_back(
            at(event, "phase") == "first-use"
                ? PredictedEvent()
                : PredictedEvent{figure(event, "steady_count"),
                                 figure(event, "steady_total_bytes")});
      break;
    }
  }
  return predictions;
}

}  // namespace

std::string mapOptions(const std::string& limits) {
  return std::string("--entry run --no-toolkit ") + kGivenOptions + limits;
}

std::vector<Prediction> predict(std::span<const Program> programs, const std::string& limits) {
  const Unit unit(programs);
  const Workspace work;
  work.write("programs.cu", unit.shown);
  const Outcome outcome = work.shell(
      programUnderTest() + " map programs.cu --no-cache --format json " + mapOptions(limits));
  if (outcome.status == 0)
    return readMap(llvm::cantFail(llvm::json::parse(outcome.out)), programs, unit);
  if (programs.size() == 1)
    return {{.failure = "status " + std::to_string(outcome.status) + ": " + outcome.err}};
  std::vector<Prediction> predictions = predict(programs.first(programs.size() / 2), limits);
  llvm::append_range(predictions, predict(programs.subspan(programs.size() / 2), limits));
  return predictions;
}

}  // namespace vramscope::test
