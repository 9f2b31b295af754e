#include "tests/differential/edits.h"

#include <algorithm>
#include <array>
#include <optional>
#include <random>
#include <set>
#include <utility>

#include "tests/differential/generator.h"
#include "tests/differential/truth.h"

namespace vramscope::test {
namespace {

constexpr size_t kDeletionsOfPool = 5;

Program renamed(Program program) {
  for (Line& line : program.lines)
    for (const std::string stem : {"size_a", "helper_", "turn_", "owner_", "flag"})
      for (size_t at = 0; (at = line.text.find(stem, at)) != std::string::npos;
           at += 4 + stem.size())
        line.text.insert(at, "new_");
  return program;
}

Program commented(Program program) {
  std::vector<Line> lines;
  for (const Line& line : program.lines) {
    if (lines.size() % 3 == 0) lines.push_back({"// Not cudaMalloc(&p, 1), only a remark."});
    lines.push_back(line);
  }
  program.lines = std::move(lines);
  return program;
}

Edit harmlessEdit(const LockedProgram& locked, uint64_t choice) {
  const Program& program = locked.program;
  switch (choice % 3) {
    case 0: return {"comments", program, commented(program)};
    case 1: return {"renaming", program, renamed(program)};
    default: return {"host arithmetic", program.without(locked.arithmetic), program};
  }
}

/// The program itself, at times with its lock taken earlier, then without one statement or another.
std::vector<Program> variantsOf(const LockedProgram& locked, std::mt19937_64& random) {
  const Program& program = locked.program;
  std::vector<Program> variants = {program};
  if (random() % 3 == 0)
    variants.emplace_back(program.without(locked.lock)).omitted.erase(locked.earlierLock);
  std::set<size_t> allocating;
  for (const Line& line : program.lines)
    if (line.kind == Line::Site) allocating.insert(line.statement);
  // An allocation deep within other statements is the likeliest to be missed.
  std::array<std::vector<size_t>, 2> pools;
  for (size_t statement = locked.arithmetic + 1; statement < locked.afterLock; ++statement)
    pools[allocating.contains(statement) && program.parents[statement] != 0 ? 0 : 1].push_back(
        statement);
  for (std::vector<size_t>& pool : pools)
    for (size_t taken = 0; taken < kDeletionsOfPool && !pool.empty(); ++taken) {
      std::swap(pool[random() % pool.size()], pool.back());
      variants.push_back(program.without(pool.back()));
      pool.pop_back();
    }
  return variants;
}

uint64_t lockedCount(const std::array<CallTruth, 2>& calls) {
  uint64_t count = 0;
  for (const CallTruth& call : calls)
    for (const auto& [line, site] : call.sites) count += site.locked;
  return count;
}

std::optional<Edit> harmfulEdit(const Program& base, const Truth& before, const Program& head,
                                const Truth& after) {
  for (size_t tried = 0; tried < before.size(); ++tried) {
    const uint64_t was = lockedCount(before[tried]);
    const uint64_t is = lockedCount(after[tried]);
    if (is <= was) continue;
    bool isNew = false;
    for (const CallTruth& call : after[tried])
      for (const auto& [line, site] : call.sites)
        isNew = isNew || (site.locked != 0 && !base.has(base.lines[line].statement));
    const bool movesLock = base.omitted.size() == head.omitted.size();
    return Edit{isNew       ? "a new allocation"
                : movesLock ? "a wider lock"
                            : "old allocations, more often",
                base, head, true,
                fill("with n=$0 m=$1, two calls allocate $2 times under the lock, not $3",
                     {std::to_string(kTries[tried].n), std::to_string(kTries[tried].m),
                      std::to_string(is), std::to_string(was)})};
  }
  return std::nullopt;
}

}  // namespace

std::vector<Edit> generateEdits(uint64_t firstSeed, size_t count) {
  std::vector<Edit> edits;
  std::vector<Program> variants;
  std::vector<size_t> starts = {0};
  for (size_t i = 0; i < count; ++i) {
    const LockedProgram locked = generateLockedProgram(firstSeed + i);
    std::mt19937_64 random(~(firstSeed + i));
    edits.push_back(harmlessEdit(locked, random()));
    for (Program& variant : variantsOf(locked, random)) variants.push_back(std::move(variant));
    starts.push_back(variants.size());
  }
  const std::vector<Truth> truths = runNatively(variants);
  for (size_t i = 0; i < count; ++i) {
    std::vector<Edit> harmful;
    for (size_t other = starts[i] + 1; other < starts[i + 1]; ++other)
      for (const auto& [base, head] : {std::pair(starts[i], other), std::pair(other, starts[i])})
        if (std::optional<Edit> edit =
                harmfulEdit(variants[base], truths[base], variants[head], truths[head]);
            edit && std::ranges::count(harmful, edit->kind, &Edit::kind) == 0)
          harmful.push_back(std::move(*edit));
    edits.insert(edits.end(), harmful.begin(), harmful.end());
  }
  return edits;
}

}  // namespace vramscope::test
