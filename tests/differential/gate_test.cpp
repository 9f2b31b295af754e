// The gate stops generated edits that add allocations under the lock, and passes harmless ones.

#include <algorithm>
#include <iostream>
#include <map>

#include "tests/differential/edits.h"
#include "tests/differential/settings.h"
#include "tests/workspace/workspace.h"

namespace vramscope::test {
namespace {

constexpr uint64_t kBatch = 40;

std::string checkOptions() { return std::string("--lock gpu_mutex --no-toolkit ") + kGivenOptions; }

/// A verdict is on a whole change, so each edit has a repository of its own. A C++ file parses much
/// faster than a CUDA one.
Outcome check(const Edit& edit) {
  const Workspace work;
  work.write("program.cpp", Unit({&edit.base, 1}).shown);
  work.commit();
  work.write("program.cpp", Unit({&edit.head, 1}).shown);
  return work.shell(programUnderTest() + " check . --base HEAD --no-cache --format json " +
                    checkOptions());
}

bool isRight(const Edit& edit, const Outcome& outcome) {
  if (!edit.harmful) return outcome.status == 0;
  // A crash, or code that does not parse, is no verdict.
  return (outcome.status == 1 || outcome.status == 2) &&
         outcome.out.find("\"passed\": false") != std::string::npos &&
         outcome.out.find("does not parse") == std::string::npos;
}

void report(const Edit& edit, const Outcome& outcome) {
  const std::string seed = std::to_string(edit.base.seed);
  std::string folder = "gate-" + seed + "-" + edit.kind;
  std::erase(folder, ',');
  std::ranges::replace(folder, ' ', '-');
  keepFailure(folder + "/base/program.cpp", Unit({&edit.base, 1}).shown);
  keepFailure(folder + "/head/program.cpp", Unit({&edit.head, 1}).shown);
  const std::string file = keepFailure(
      folder + "/verdict.txt", fill("$0\nvramscope check $1\n$2$3",
                                    {edit.detail, checkOptions(), outcome.out, outcome.err}));
  ADD_FAILURE() << "VRAMSCOPE_SEED=" << seed << " VRAMSCOPE_COUNT=1: status " << outcome.status
                << " for " << edit.kind << (edit.harmful ? ": " : "") << edit.detail << "\n"
                << file;
}

/// Each of these has a harmful edit that is easily passed: in late turns of a loop that only its
/// body leaves, through a callback of unseen code, and where a workspace grows once more. A change
/// to the generator makes other programs of them.
TEST(Differential, TheGateStopsRareEdits) {
  for (const uint64_t seed : {300313, 310016, 710022}) {
    const std::vector<Edit> edits = generateEdits(seed, 1);
    ASSERT_TRUE(std::ranges::any_of(edits, &Edit::harmful));
    for (const Edit& edit : edits) EXPECT_TRUE(isRight(edit, check(edit))) << seed << edit.kind;
  }
}

TEST(Differential, TheGateStopsJustTheHarmfulEdits) {
  const uint64_t first = numberSetting("VRAMSCOPE_SEED", 1);
  const uint64_t count = numberSetting("VRAMSCOPE_COUNT", 10);
  struct Tally {
    size_t edits = 0;
    size_t undecided = 0;
    size_t wrong = 0;
  };
  std::map<std::string, Tally> tallies;
  for (uint64_t done = 0; done < count; done += kBatch)
    for (const Edit& edit : generateEdits(first + done, std::min(kBatch, count - done))) {
      const Outcome outcome = check(edit);
      Tally& tally = tallies[edit.kind];
      ++tally.edits;
      if (outcome.status == 2) ++tally.undecided;
      if (isRight(edit, outcome)) continue;
      ++tally.wrong;
      report(edit, outcome);
    }
  for (const auto& [kind, tally] : tallies)
    std::cout << kind << ": " << tally.edits << " edits, " << tally.undecided << " undecided, "
              << tally.wrong << " wrong\n";
}

}  // namespace
}  // namespace vramscope::test
