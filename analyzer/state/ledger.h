#pragma once

// The only way to approximate. Peaks, coverage, the gate and lint all read it.

#include <algorithm>
#include <set>
#include <string>
#include <vector>

#include "analyzer/bound.h"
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

  /// Whether memory may be taken that neither an occurrence nor a summary's bound allows for.
  bool hidesMemory() const {
    return bias == Bias::Under && kind != Shortcut::Skip && kind != Shortcut::Shared &&
           kind != Shortcut::Recursion;
  }
};

/// What code that was summarised may do to GPU memory.
struct Summarized : Moment {
  Value device = nullptr;  ///< The card that its thread had chosen.
  Bound onCard;
  Bound pinned;
  std::vector<ObjectId> frees;
  bool freesLost = false;  ///< Also any block whose address was lost sight of,
  bool freesAny = false;   ///< or any at all.
};

struct Ledger {
  std::vector<Unread> unread;
  std::vector<Approximated> shortcuts;
  std::vector<Summarized> summarized;
  std::set<FunctionId> shared;  ///< Those that were summarised, and must be mapped by themselves.

  void forEachPath(llvm::function_ref<void(PathId&)> visit) {
    for (Unread& one : unread) visit(one.path);
    for (Approximated& one : shortcuts) visit(one.path);
    for (Summarized& one : summarized) visit(one.path);
  }
};

}  // namespace vramscope
