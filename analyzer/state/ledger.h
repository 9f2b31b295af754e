#pragma once

#include <llvm/ADT/DenseSet.h>

#include <string>
#include <vector>

#include "analyzer/state/history.h"

namespace vramscope {

/// Code that a run came to and did not understand.
struct Unread : Moment {
  GapKind kind = GapKind::Unsupported;
  std::string subject;
  std::string message;
};

/// Every place where a run is less than exact.
struct Ledger {
  std::vector<Unread> unread;
  std::vector<PathId> truncated;  ///< Calls below these paths happen more often than was seen.
  std::vector<PathId> abridged;   ///< Loops that were at times left after their first turn.

  void forEachPath(llvm::function_ref<void(PathId&)> visit) {
    for (Unread& one : unread) visit(one.path);
    for (std::vector<PathId>* paths : {&truncated, &abridged}) llvm::for_each(*paths, visit);
  }
};

}  // namespace vramscope
