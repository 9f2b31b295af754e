#pragma once

// All that a function or a statement may do, in any run. The interpreter applies it in place of
// code that it does not run.

#include <llvm/ADT/SetVector.h>

#include <array>

#include "analyzer/ir/unit.h"
#include "analyzer/summaries/referent.h"
#include "analyzer/symbolic/term.h"

namespace vramscope {

struct Write {
  Pointer to;
  int64_t bytes = 0;
  Content content = Content::Anything;
  /// The statement, if it computes the new value from the old one. It names the result.
  ir::NodeId accumulator = 0;
  /// It is a library's result. That fills an array if `to` is one, and is otherwise one value.
  bool isOutput = false;
};

/// Pointers that the code may store at a place.
struct Link {
  Pointer from;
  Pointers to;
};

struct Summary {
  /// What the code may do with a pointer, other than follow it.
  enum Use : uint8_t {
    kReturned,
    kThrown,
    kCalled,       ///< As a function, or as the object of a virtual call.
    kGiven,        ///< To what it calls in that way.
    kFreed,        ///< As GPU memory.
    kLaunchedOn,   ///< A kernel or a library on the card is given it.
    kKept,         ///< The library may write through it at any later time.
    kInitialized,  ///< As a static or a once_flag.
    kConstructed,  ///< As a function's static that has a destructor.
    kLocked,       ///< As a mutex that may still be held at the end.
    kUnlocked,     ///< As a mutex that may have been held at the start.
    kUses,
  };

  enum Action : uint8_t {
    kExits = 1U << 0U,  ///< It may end the program without an error.
    kCallsCuda = 1U << 1U,
    kLaunches = 1U << 2U,
    kChoosesCard = 1U << 3U,
    kFreesAny = 1U << 4U,  ///< It may free GPU memory to which it has no pointer.
    kStartsThreads = 1U << 5U,
    kIsUnsupported = 1U << 6U,  ///< It has a construct that is not interpreted.
  };

  enum FileUse : uint8_t {
    kMovesDescriptors = 1U << 0U,  ///< It may read or seek with a file descriptor.
    kChangesFiles = 1U << 1U,      ///< It may write, make or remove a file, or leave the folder.
  };

  std::vector<Write> writes;
  std::vector<Write> exposed;  ///< What code that is not in sight may keep, and write at any call.
  std::vector<Link> links;
  std::vector<Write> reads;  ///< The `accumulator` of each is a node that loads it, if any.
  std::array<Pointers, kUses> uses;
  llvm::SetVector<ir::TypeId> throws;
  llvm::SetVector<FunctionId> unseen;  ///< The project's functions without a body that it calls.
  llvm::SetVector<ir::NodeId> sites;   ///< The calls at which it allocates or pins.
  uint8_t actions = 0;
  uint8_t fileUses = 0;

  /// Whether a function's result depends on its arguments' values alone, and it does nothing else.
  bool isPure() const { return writes.empty() && throws.empty() && unseen.empty() && actions == 0; }
  bool has(Action action) const { return (actions & action) != 0; }
};

}  // namespace vramscope
