#include "project/discovery/folder.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <set>

#include "project/discovery/compiler_flags.h"

namespace vramscope {
namespace {

struct Candidate {
  Path file;
  Reach reach;
  bool definesMain = false;
  bool chosen = false;
};

/// Drops the files that others include. A program that a test includes stays a program.
void dropIncluded(std::vector<Candidate>& candidates) {
  std::set<Path> included;
  for (const Candidate& candidate : candidates)
    included.insert(candidate.reach.headers.begin(), candidate.reach.headers.end());
  std::erase_if(candidates, [&](const Candidate& candidate) {
    return included.contains(candidate.file) && !candidate.definesMain;
  });
}

/// Chooses every candidate that is tied to a chosen one by a folder or a header.
void chooseNeighbours(std::vector<Candidate>& candidates) {
  std::set<Path> ties;
  const auto addTies = [&](const Candidate& candidate) {
    ties.insert(candidate.file.parent_path());
    ties.insert(candidate.reach.headers.begin(), candidate.reach.headers.end());
  };
  const auto isTie = [&](const Path& path) { return ties.contains(path); };
  for (const Candidate& candidate : candidates)
    if (candidate.chosen) addTies(candidate);
  for (bool grew = true; std::exchange(grew, false);) {
    for (Candidate& candidate : candidates) {
      if (candidate.chosen) continue;
      if (!isTie(candidate.file.parent_path()) && llvm::none_of(candidate.reach.headers, isTie))
        continue;
      candidate.chosen = grew = true;
      addTies(candidate);
    }
  }
}

void chooseRelated(std::vector<Candidate>& candidates) {
  for (Candidate& candidate : candidates)
    candidate.chosen = isCudaFile(candidate.file) || candidate.reach.mentionsCuda;
  if (std::ranges::none_of(candidates, &Candidate::chosen)) return;
  if (std::ranges::count_if(candidates, &Candidate::definesMain) == 1)
    std::ranges::find_if(candidates, &Candidate::definesMain)->chosen = true;
  chooseNeighbours(candidates);
  std::erase_if(candidates, [](const Candidate& candidate) { return !candidate.chosen; });
}

bool choosesAmd(llvm::StringRef flag) { return flag.starts_with("-D__HIP_PLATFORM_AMD__"); }

/// ROCm's Thrust includes HIP's runtime, and the one that is read here does not.
void compileWithRocThrust(UnitRequest& unit) {
  compileWithHipcc(unit);
  llvm::append_values(unit.flags, "-include", "hip/hip_runtime.h");
}

Language languageOf(const Candidate& candidate, Outlines& outlines) {
  if (isCudaFile(candidate.file) || !isUnitFile(candidate.file) ||
      outlines.of(candidate.file).usesCudaSyntax)
    return Language::Cuda;
  if (candidate.file.extension() == ".c") return Language::C;
  return llvm::any_of(candidate.reach.headers, isCudaFile) ? Language::Cuda : Language::Cxx;
}

}  // namespace

std::vector<UnitRequest> guessUnits(const std::vector<Path>& files,
                                    const std::vector<std::string>& flags, HostFiles hostFiles,
                                    IncludeResolver& resolver, Outlines& outlines) {
  const std::vector<Path> known = includeFolders(flags);
  std::vector<Candidate> candidates;
  candidates.reserve(files.size());
  for (const Path& file : files)
    candidates.push_back({file, resolver.follow(file, known), outlines.of(file).definesMain});
  dropIncluded(candidates);
  if (hostFiles == HostFiles::Related) chooseRelated(candidates);

  std::vector<UnitRequest> units;
  for (const Candidate& candidate : candidates) {
    UnitRequest& unit = units.emplace_back(UnitRequest{.file = candidate.file,
                                                       .directory = candidate.file.parent_path(),
                                                       .language = languageOf(candidate, outlines),
                                                       .flags = flags});
    const auto includesHip = [&](const Path& file) { return outlines.of(file).includesHip; };
    if (unit.language != Language::C &&
        (candidate.file.extension() == ".hip" || includesHip(candidate.file) ||
         llvm::any_of(candidate.reach.headers, includesHip) || llvm::any_of(flags, choosesAmd)))
      compileWithHipcc(unit);
    else if (unit.language == Language::Cuda && outlines.of(candidate.file).callsHip &&
             llvm::any_of(outlines.of(candidate.file).includes,
                          [](const Include& one) { return one.name.starts_with("thrust/"); }))
      compileWithRocThrust(unit);
    for (const Path& folder : candidate.reach.guessed)
      llvm::append_values(unit.flags, "-I", folder.string());
  }
  return units;
}

}  // namespace vramscope
