#pragma once

#include "analyzer/mapping/holdings.h"

namespace vramscope {

/// What the turns after the first of a summarised turn do to the live blocks. The first has been
/// replayed; each of the others allocates and frees as it did.
class Growth {
 public:
  Growth(const Run& count, TurnId turn, const Holdings& holdings)
      : count_(&count), turn_(turn), firstOwn_(holdings.nextId()) {}

  /// Blocks that were freed, of which the series are known.
  struct Release {
    Holdings::Series series;
    Span count;
    Span size;  ///< Of any that it may be.
    Card card;
    Cond when;
  };

  TurnId turn() const { return turn_; }
  /// Whether a block is older than the turn.
  bool inherits(Holdings::Id block) const { return block < firstOwn_; }
  Holdings::Id firstOwn() const { return firstOwn_; }
  /// The turn frees blocks that it did not make itself.
  void note(Release release) { releases_.push_back(std::move(release)); }
  /// The turn frees something that is not known.
  void noteUnknownRelease() { freesUnknown_ = true; }
  bool freesUnknown() const { return freesUnknown_; }
  /// Applies the other turns. Returns what each card may hold in one of them beyond what it held at
  /// the same point of the first.
  llvm::MapVector<Card, Span> finish(Holdings& holdings);
  /// After `finish`: what all the turns freed together.
  const std::vector<Release>& releases() const { return releases_; }

 private:
  const Run* count_;
  TurnId turn_;
  Holdings::Id firstOwn_;
  std::vector<Release> releases_;
  bool freesUnknown_ = false;
};

}  // namespace vramscope
