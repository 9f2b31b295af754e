#pragma once

#include <optional>
#include <span>

#include "project/paths.h"
#include "rules/rules.h"

namespace vramscope {

/// The place in the cache of one analysis's result. Its name is a hash of all that the analysis
/// reads. Entries are written atomically and carry checksums, so concurrent runs and damaged files
/// only cost an analysis.
class MapCache {
 public:
  /// With an empty `folder`, nothing is found and nothing is stored.
  MapCache(Path folder, const ir::Units& units, const AnalysisOptions& options,
           const RuleLevels& levels);

  std::optional<Map> find() const;

  /// Best effort: a cache that cannot be written is no error.
  void store(const Map& map) const;

 private:
  Path folder_;
  Path file_;
};

}  // namespace vramscope
