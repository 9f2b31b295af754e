#pragma once

// The only way to approximate. Peaks, coverage, the gate and lint all read it.

#include <algorithm>
#include <set>
#include <string>
#include <vector>

#include "analyzer/state/history.h"

namespace vramscope {

/// Code that a run came to and did not understand.
struct Unread : Moment {
  GapKind kind = GapKind::Unsupported;
  std::string subject;
  std::string message;
  /// It may request memory for the program. A closed library takes memory only for itself.
  bool mayRequest = true;
};

/// A shortcut through code that was read.
struct Approximated : Moment {
  Shortcut kind = Shortcut::Summary;
  Bias bias = Bias::Wider;
  std::string message;
};

struct Ledger {
  std::vector<Unread> unread;
  std::vector<Approximated> shortcuts;
  std::set<FunctionId> shared;  ///< Those that were passed over, and must be mapped by themselves.

  bool hasHaste() const {
    return std::ranges::count(shortcuts, Shortcut::Haste, &Approximated::kind) != 0;
  }
  void forEachPath(llvm::function_ref<void(PathId&)> visit) {
    for (Unread& one : unread) visit(one.path);
    for (Approximated& one : shortcuts) visit(one.path);
  }
};

}  // namespace vramscope
