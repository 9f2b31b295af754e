#pragma once

// Which calls may touch each block, through its address or through a pointer to it on the card.

#include "analyzer/mapping/evidence.h"

namespace vramscope {

/// The place of a call in the function where its path parts from that of an allocation.
Location partingOf(const std::vector<Frame>& call, const Event& allocation);

class Uses {
 public:
  struct Use {
    const Occurrence* by;
    bool isDirect;  ///< The call is given the block itself.
  };

  Uses(const Program& program, const Paths& paths, const Run& run);

  /// In the order of time.
  llvm::ArrayRef<Use> of(ObjectId block) const;
  /// Whether those are all: no code that was left out or not in sight can touch it.
  bool areKnown(ObjectId block) const { return doubtAbout(block).empty(); }
  /// Why they may not be all, in words; empty if they are.
  llvm::StringRef doubtAbout(ObjectId block) const;

 private:
  /// The blocks whose addresses may be in an object, or in those.
  void addHeld(ObjectId holder, llvm::SmallSetVector<ObjectId, 8>& into) const;

  const Run& run_;
  llvm::DenseMap<ObjectId, std::vector<Use>> uses_;
  llvm::DenseMap<ObjectId, llvm::SmallSetVector<ObjectId, 4>> held_;
  llvm::DenseSet<ObjectId> lost_;
  llvm::DenseSet<ObjectId> usedAtExit_;
  std::vector<uint32_t> unseen_;  ///< The times at which work on the card may have been left out.
};

}  // namespace vramscope
