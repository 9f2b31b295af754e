// Generated libraries, called natively in random orders, stay within what their map says.

#include <llvm/ADT/STLExtras.h>

#include <iostream>
#include <nlohmann/json.hpp>

#include "tests/differential/libraries.h"
#include "tests/differential/settings.h"
#include "tests/workspace/workspace.h"

namespace vramscope::test {
namespace {

using Json = nlohmann::json;

/// What is wrong with a map, or nothing.
std::string faultOf(const Json& map, const LibraryTruth& truth) {
  const Json& peak = map["peak"]["device"];
  // The native run calls a set-up entry again and again, and ends before a leak does.
  const bool setsUp =
      llvm::any_of(map["entries"], [](const Json& one) { return one["kind"] == "setup"; });
  if (!setsUp && !peak["at_most"].is_null() &&
      (peak["at_least"] > truth.peak || peak["at_most"] < truth.peak))
    return "the peak is " + std::to_string(truth.peak) + ", and the map has " + peak.dump();
  for (const Json& event : map["events"])
    if (const size_t line = event["path"].back()["line"];
        event["op"] == "alloc" && event["phase"] == "first-use" && truth.recurring.contains(line))
      return "line " + std::to_string(line) + " goes on allocating, and is " +
             event["phase"].dump();
  return "";
}

TEST(Differential, EverySequenceOfCallsStaysWithinTheMap) {
  std::vector<Library> libraries;
  for (uint64_t i = 0; i < numberSetting("VRAMSCOPE_COUNT", 60); ++i)
    libraries.push_back(generateLibrary(numberSetting("VRAMSCOPE_SEED", 1) + i));
  const Workspace work;
  size_t exact = 0;
  size_t unbounded = 0;
  for (const auto& [library, truth] : llvm::zip_equal(libraries, callInRandomOrders(libraries))) {
    work.write("library.cu", library.source());
    const Json map = Json::parse(
        work.must(programUnderTest() + " map library.cu --no-toolkit --no-cache --format json"));
    exact += map["peak"]["device"]["bytes"].is_null() ? 0 : 1;
    unbounded += map["peak"]["device"]["at_most"].is_null() ? 1 : 0;
    const std::string seed = std::to_string(library.seed);
    if (const std::string fault = faultOf(map, truth); !fault.empty())
      ADD_FAILURE() << "VRAMSCOPE_SEED=" << seed << " VRAMSCOPE_COUNT=1: " << fault << "\n"
                    << keepFailure("library-" + seed + ".cu", library.source());
  }
  std::cout << libraries.size() << " libraries: " << exact << " exact, "
            << libraries.size() - exact - unbounded << " bounded, " << unbounded << " unbounded\n";
  // Giving up is always within the truth.
  if (libraries.size() >= 60) EXPECT_LT(unbounded, libraries.size() / 3);
}

}  // namespace
}  // namespace vramscope::test
