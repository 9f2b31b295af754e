// Judges the cases of fixtures/faults, whose README describes them.

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "project/paths.h"
#include "support/files.h"
#include "tests/workspace/workspace.h"

namespace vramscope::test {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;

const fs::path kCases = VRAMSCOPE_SOURCE_DIR "/fixtures/faults";

std::vector<std::string> casesIn(const char* folder) {
  std::vector<std::string> names;
  for (const fs::directory_entry& entry : fs::directory_iterator(kCases / folder))
    names.push_back(entry.path().lexically_relative(kCases).string());
  std::ranges::sort(names);
  return names;
}

/// What follows `marker` on its line.
llvm::StringRef after(llvm::StringRef text, llvm::StringRef marker) {
  return text.split(marker).second.split('\n').first;
}

bool allows(const Json& map, llvm::StringRef want, uint64_t number) {
  const Json& peak =
      want == "lowest" ? map["lowest"] : map["peak"][want == "footprint" ? "footprint" : "device"];
  const Json& bytes = peak["bytes"];
  const bool below = peak["at_most"].is_null() || number <= peak["at_most"];
  if (want == "exact" || want == "lowest") return bytes == number;
  if (want == "footprint") return !peak["at_most"].is_null() && below;
  if (want == "within")
    return peak["at_least"] <= number && below && (bytes.is_null() || bytes == number);
  return want == "may" && below &&
         (bytes.is_null() || bytes >= number || map["coverage"]["complete"] == false);
}

/// The phases of what is allocated through a line.
std::set<std::string> phasesAt(const Json& map, uint64_t line) {
  std::set<std::string> phases;
  for (const Json& event : map["events"])
    for (const Json& frame : event["path"])
      if (event["op"] == "alloc" && frame["line"] == line) phases.insert(event["phase"]);
  return phases;
}

/// These return what is wrong, or nothing.
std::string mapFault(const fs::path& file) {
  const std::string text = readFile(file);
  const auto [want, rest] = after(text, "// WANT ").split(' ');
  const uint64_t number = std::stoull(rest.str());
  const llvm::StringRef options = after(text, "// RUN ");
  const Outcome outcome =
      Workspace().shell(std::string("timeout 40 vramscope ") +
                        (want == "lowest"             ? "plan --for peak "
                         : options.contains("--vary") ? "fit "
                                                      : "map ") +
                        shellQuote(file.string()) + " --format json " + options.str());
  if (outcome.status != (want == "exit" ? static_cast<int>(number) : 0))
    return "status " + std::to_string(outcome.status) + "\n" + outcome.err;
  if (want == "exit") return "";
  const Json result = Json::parse(outcome.out);
  if (want == "largest") return result["largest"] == number ? "" : result["largest"].dump();
  if (want == "phase") {
    const std::set<std::string> phases = phasesAt(result, number);
    return phases == std::set{rest.split(' ').second.str()} ? "" : Json(phases).dump();
  }
  return allows(result, want, number) ? "" : result["peak"]["device"].dump();
}

std::string gateFault(const fs::path& folder) {
  const Workspace work;
  work.must("cp -r " + shellQuote((folder / "base/.").string()) + " . && chmod -R u+w .");
  work.commit();
  work.must("git rm -rq . && cp -r " + shellQuote((folder / "head/.").string()) +
            " . && chmod -R u+w . && git add -A");
  const std::string options = isFile(folder / "options") ? readFile(folder / "options") : "";
  const Outcome outcome =
      work.shell("timeout 40 vramscope check . --base HEAD --format text " + options);
  const bool right = folder.filename().string().starts_with("passes")
                         ? outcome.status == 0
                         : (outcome.status == 1 || outcome.status == 2) && !outcome.out.empty();
  if (right && outcome.out.find("does not parse") == std::string::npos) return "";
  return "status " + std::to_string(outcome.status) + "\n" + outcome.out + outcome.err;
}

using Fault = testing::TestWithParam<std::string>;

TEST_P(Fault, IsAbsent) {
  const std::string& name = GetParam();
  EXPECT_EQ(name.starts_with("map/") ? mapFault(kCases / name) : gateFault(kCases / name), "");
}

std::string nameOf(const testing::TestParamInfo<std::string>& info) {
  std::string name = fs::path(info.param).stem().string();
  std::ranges::replace(name, '-', '_');
  return name;
}

INSTANTIATE_TEST_SUITE_P(Map, Fault, testing::ValuesIn(casesIn("map")), nameOf);
INSTANTIATE_TEST_SUITE_P(Gate, Fault, testing::ValuesIn(casesIn("gate")), nameOf);

}  // namespace
}  // namespace vramscope::test
