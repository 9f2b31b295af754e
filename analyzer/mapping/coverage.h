#pragma once

#include <map>
#include <set>
#include <span>

#include "analyzer/mapping/sections.h"
#include "analyzer/options.h"

namespace vramscope {

/// Accounts for the text that the events do not cover.
class CoverageBuilder {
 public:
  /// Notes where a program's functions stand, and which of them its entries can call. A limit ended
  /// the analysis of the `unfinished` ones.
  void addProgram(const Workspace& workspace, llvm::ArrayRef<FunctionId> entries,
                  llvm::ArrayRef<FunctionId> unfinished);

  /// Fills in `map.coverage`, keeping the gaps that it has.
  void finish(const ir::Units& units, const AnalysisOptions& options, Map& map) const;

 private:
  struct Extent {
    unsigned first;
    unsigned last;
    std::string name;
    bool reachable;
    bool broken;
    bool unfinished;
  };
  const Extent* functionAt(const Location& at) const;
  void addUnreachedGaps(const ir::Units& units, const std::vector<Unreached>& calls,
                        Map& map) const;
  std::string whyUnreached(const Location& at, ir::Context context) const;

  std::map<std::string, std::vector<Extent>> functions_;
  SectionBuilder sections_;
};

}  // namespace vramscope
