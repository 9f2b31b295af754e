// Generated programs, run natively, stay within what their map says.

#include <llvm/ADT/STLExtras.h>

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <iostream>
#include <map>

#include "tests/differential/generator.h"
#include "tests/differential/judgement.h"
#include "tests/differential/reduction.h"
#include "tests/differential/settings.h"

namespace vramscope::test {
namespace {

constexpr size_t kBatch = 200;

/// Writes a program as a file of its own, and returns its path.
std::string keep(const Program& program, const Judgement& judgement, const std::string& limits) {
  const std::string seed = std::to_string(program.seed);
  const std::string fault = judgement.kind + ": " + judgement.detail;
  return keepFailure("map-" + seed + ".cu",
                     fill("$0// $1\n// vramscope map map-$2.cu $3\n",
                          {Unit({&program, 1}).shown, fault.substr(0, fault.find('\n')), seed,
                           mapOptions(limits)}));
}

/// Keeps the program, and fails the test.
void report(Program program, Judgement judgement, bool reduced, const std::string& limits = "") {
  if (reduced) {
    const Program smallest = reduce(program, [&](std::span<const Program> candidates) {
      std::vector<bool> fails;
      for (const Judgement& other : judgeAll(candidates, limits))
        fails.push_back(other.kind == judgement.kind);
      return fails;
    });
    if (const Judgement alone = judgeAll({&smallest, 1}, limits).front();
        alone.grade == Grade::Wrong) {
      program = smallest;
      judgement = alone;
    } else {
      judgement.detail += "; but only beside the other programs of its unit";
    }
  }
  ADD_FAILURE() << "VRAMSCOPE_SEED=" << program.seed << " VRAMSCOPE_COUNT=1: " << judgement.kind
                << ": " << judgement.detail << "\n"
                << keep(program, judgement, limits);
}

/// Each of these shows a rare way to be wrong. A change to the generator makes other programs of
/// them.
TEST(Differential, RareProgramsStayWithinTheirMaps) {
  std::vector<Program> programs;
  for (const uint64_t seed :
       {2151, 2718, 3921, 4304, 4398, 5204, 5217, 5368, 10339, 23046, 23440, 25441})
    programs.push_back(generateProgram(seed));
  for (const auto& [program, judgement] : llvm::zip(programs, judgeAll(programs)))
    if (judgement.grade == Grade::Wrong) report(program, judgement, false);
}

/// Judges generated programs. Their seeds pick one of the `limits` for each.
void judgeMany(Program (*generate)(uint64_t), llvm::ArrayRef<const char*> limits) {
  const uint64_t first = numberSetting("VRAMSCOPE_SEED", 1);
  const uint64_t count = numberSetting("VRAMSCOPE_COUNT", 120);
  uint64_t reductionsLeft = numberSetting("VRAMSCOPE_REDUCE", 1);
  std::map<Grade, size_t> grades;
  std::map<std::string, size_t> kinds;
  const auto run = [&](std::vector<Program>& batch, const std::string& options) {
    const std::vector<Judgement> judgements = judgeAll(batch, options);
    for (size_t i = 0; i < batch.size(); ++i) {
      ++grades[judgements[i].grade];
      if (judgements[i].grade == Grade::Unbounded) {
        ++kinds["unbounded " + judgements[i].kind];
        if (numberSetting("VRAMSCOPE_UNBOUNDED", 0) != 0) keep(batch[i], judgements[i], options);
      }
      if (judgements[i].grade != Grade::Wrong) continue;
      ++kinds[judgements[i].kind];
      report(batch[i], judgements[i], reductionsLeft > 0, options);
      reductionsLeft -= std::min<uint64_t>(reductionsLeft, 1);
    }
    batch.clear();
  };

  // Programs that need no header of the C++ library share units of their own.
  std::map<std::pair<std::string, bool>, std::vector<Program>> batches;
  for (uint64_t seed = first; seed < first + count; ++seed) {
    const Program program = generate(seed);
    const std::string options = limits[seed % limits.size()];
    std::vector<Program>& batch = batches[{options, program.headers.empty()}];
    batch.push_back(program);
    if (batch.size() == kBatch) run(batch, options);
  }
  for (auto& [key, batch] : batches)
    if (!batch.empty()) run(batch, key.first);

  std::cout << count << " programs: " << grades[Grade::Exact] << " exact, "
            << grades[Grade::Bounded] << " bounded, " << grades[Grade::Unbounded] << " unbounded, "
            << grades[Grade::Wrong] << " wrong\n";
  for (const auto& [kind, times] : kinds) std::cout << "  " << times << " " << kind << "\n";
}

TEST(Differential, EveryProgramStaysWithinItsMap) { judgeMany(generateProgram, {""}); }

TEST(Differential, EverySummaryCoversWhatItStandsFor) {
  judgeMany(
      generateThreadedProgram,
      {"", " --limit force_one_in=3", " --limit force_one_in=1",
       " --limit host_steps=30 --limit loop_steps=40 --limit loop_attempts=2 --limit recursion=1",
       " --limit exact_nodes=20 --limit run_nodes=20 --limit run_steps=150 --limit call_depth=3"});
}

}  // namespace
}  // namespace vramscope::test
