#pragma once

// What an analysis keeps so that its entries can be counted again with other inputs.

#include <deque>
#include <span>
#include <vector>

#include "analyzer/mapping/analyze.h"
#include "analyzer/mapping/sequences.h"
#include "analyzer/mapping/sweep.h"

namespace vramscope {

struct SurveyedProgram {
  Workspace workspace;  ///< Its scenario and arguments are gone.
  std::vector<SurveyedEntry> entries;
  bool takesAll = false;  ///< As for countLibraries.
};

struct Surveys {
  cuda::Allocators allocators;
  std::vector<std::string> hostOnlyGlobs;  ///< The patterns point into these.
  std::vector<llvm::GlobPattern> hostOnly;
  std::deque<Program> programs;
  std::deque<SurveyedProgram> surveyed;
  Trial first;
  bool complete = true;  ///< Every entry was analysed in full.
  bool parsed = true;
  bool allRead = true;  ///< All code parsed, and no allocation is out of the entries' reach.
  uint64_t steps = 0;   ///< That the analysis took.
};

/// Adds what an entry's counting run tells, apart from its peaks.
void noteTrial(const EntryRuns& runs, const Map& map, Trial& trial);

/// As `analyze`, without findings.
Map analyzeAndKeep(const ir::Units& units, const AnalysisOptions& options, Surveys& kept);

}  // namespace vramscope
