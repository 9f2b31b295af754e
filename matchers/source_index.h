#pragma once

#include <llvm/ADT/DenseMap.h>

#include <optional>
#include <string>
#include <vector>

#include "analyzer/ir/unit.h"
#include "matchers/clang.h"
#include "matchers/file_names.h"

namespace vramscope {

/// Whether a function runs on the GPU only.
bool isDeviceOnly(const clang::FunctionDecl* function);

/// Tells whose code a location is in, and whether its function bodies are worth reading.
class SourceIndex {
 public:
  struct File {
    ir::Origin origin = ir::Origin::System;
    bool readBodies = false;
    std::string name;           ///< The user's and third parties' files only.
    bool isThirdParty = false;  ///< A system header that is not the system's or the toolkit's.
  };
  /// What OpenMP's threads do with a statement.
  struct Region {
    llvm::StringRef construct;  ///< The name of its model: "omp parallel for".
    std::string threads;        ///< What `num_threads` says, if anything.
    bool mayBeSerial = false;   ///< It has an `if` clause.
    /// The variables of which each thread has its own, and whether that begins as a copy.
    std::vector<std::pair<std::string, bool>> privates;
    std::string unsupported;  ///< A directive or a clause that is not followed.
  };

  /// `libraries` are the folders that the unit's flags give by `-isystem`.
  SourceIndex(const clang::SourceManager& sources, const FileNames& names, std::string toolkit,
              std::vector<std::string> libraries)
      : sources_(sources),
        names_(names),
        toolkit_(std::move(toolkit)),
        libraries_(std::move(libraries)) {}

  const File& file(clang::FileID id);
  const File& fileAt(clang::SourceLocation location) {
    return file(sources_.getFileID(sources_.getFileLoc(location)));
  }
  const clang::SourceManager& sources() const { return sources_; }

  /// The parallel region whose statement begins at a token.
  void addRegion(clang::SourceLocation start, Region region) {
    regions_[start] = std::move(region);
  }
  std::optional<Region> regionAt(clang::SourceLocation start) const {
    const auto found = regions_.find(start);
    return found == regions_.end() ? std::nullopt : std::optional(found->second);
  }

 private:
  File classify(clang::FileID id) const;

  const clang::SourceManager& sources_;
  const FileNames& names_;
  std::string toolkit_;
  std::vector<std::string> libraries_;
  llvm::DenseMap<clang::SourceLocation, Region> regions_;
  llvm::DenseMap<clang::FileID, std::unique_ptr<File>> files_;
};

}  // namespace vramscope
