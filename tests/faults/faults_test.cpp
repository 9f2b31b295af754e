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
  const Json& peak = map["peak"]["device"];
  const Json& bytes = peak["bytes"];
  const bool below = peak["at_most"].is_null() || number <= peak["at_most"];
  if (want == "exact") return bytes == number;
  if (want == "within")
    return peak["at_least"] <= number && below && (bytes.is_null() || bytes == number);
  return want == "may" && below &&
         (bytes.is_null() || bytes >= number || map["coverage"]["complete"] == false);
}

/// These return what is wrong, or nothing.
std::string mapFault(const fs::path& file) {
  const std::string text = readFile(file);
  const auto [want, digits] = after(text, "// WANT ").split(' ');
  const uint64_t number = std::stoull(digits.str());
  const Outcome outcome =
      Workspace().shell("timeout 40 vramscope map " + shellQuote(file.string()) +
                        " --format json " + after(text, "// RUN ").str());
  if (outcome.status != (want == "exit" ? static_cast<int>(number) : 0))
    return "status " + std::to_string(outcome.status) + "\n" + outcome.err;
  if (want == "exit") return "";
  const Json map = Json::parse(outcome.out);
  return allows(map, want, number) ? "" : map["peak"]["device"].dump();
}

std::string gateFault(const fs::path& folder) {
  const Workspace work;
  work.must("cp -r " + shellQuote((folder / "base/.").string()) + " . && chmod -R u+w .");
  work.commit();
  work.must("git rm -rq . && cp -r " + shellQuote((folder / "head/.").string()) +
            " . && chmod -R u+w . && git add -A");
  const Outcome outcome = work.shell("timeout 40 vramscope check . --base HEAD --format text");
  const bool right = folder.filename().string().starts_with("passes")
                         ? outcome.status == 0
                         : (outcome.status == 1 || outcome.status == 2) && !outcome.out.empty();
  if (right && outcome.out.find("does not parse") == std::string::npos) return "";
  return "status " + std::to_string(outcome.status) + "\n" + outcome.out + outcome.err;
}

using Fault = testing::TestWithParam<std::string>;

TEST_P(Fault, IsAbsent) {
  const std::string& name = GetParam();
  const std::string pending = readFile(kCases / "pending.txt");
  if (llvm::is_contained(llvm::split(pending, '\n'), name)) GTEST_SKIP() << "it is pending";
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
