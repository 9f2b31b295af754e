#pragma once

#include <llvm/ADT/DenseMap.h>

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
    std::string name;  ///< The user's files only.
  };

  SourceIndex(const clang::SourceManager& sources, const FileNames& names, std::string toolkit)
      : sources_(sources), names_(names), toolkit_(std::move(toolkit)) {}

  const File& file(clang::FileID id);
  const File& fileAt(clang::SourceLocation location) {
    return file(sources_.getFileID(sources_.getFileLoc(location)));
  }
  const clang::SourceManager& sources() const { return sources_; }

 private:
  File classify(clang::FileID id) const;

  const clang::SourceManager& sources_;
  const FileNames& names_;
  std::string toolkit_;
  llvm::DenseMap<clang::FileID, std::unique_ptr<File>> files_;
};

}  // namespace vramscope
