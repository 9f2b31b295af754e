#pragma once

#include <optional>
#include <string>

#include "matchers/file_names.h"
#include "matchers/frontend.h"
#include "matchers/source_files.h"

namespace vramscope {

/// The lowered forms of one unit. A key names the request; under it stand a few versions, each
/// with the fingerprints of every path that its parse looked at. Entries are written atomically
/// and carry checksums, so concurrent runs and damaged files only cost a parse.
class UnitCache {
 public:
  UnitCache(const UnitRequest& request, const FrontendOptions& options);

  /// `seen` keeps the fingerprints that were taken, for the next unit.
  std::optional<ir::Unit> find(InputFiles& seen) const;

  /// Best effort: a cache that cannot be written is no error.
  void store(const std::string& serializedUnit, const InputFiles& inputs) const;

 private:
  FileNames names_;
  std::string folder_;  ///< Empty when there is no cache.
};

}  // namespace vramscope
