#pragma once

// The blocks that are live on each card at one moment of the counting run, between two bounds.
//
// The blocks that one call path makes are a *series*. Where a free may be of any of several, the
// upper bound takes it for the smallest and the lower bound for the largest.

#include <llvm/ADT/MapVector.h>

#include "analyzer/mapping/entry_runs.h"
#include "analyzer/mapping/lots.h"

namespace vramscope {

/// A card's number as a term. Pinned memory is tallied as one more card, which is null.
using Card = Value;

inline std::optional<unsigned> numberOf(Card card) {
  return card->isConstant() ? std::optional(static_cast<unsigned>(card->number())) : std::nullopt;
}

/// What the driver holds on a card beyond the requests.
struct Overhead {
  // The estimate:
  uint64_t rounding = 0;
  uint64_t pools = 0;
  uint64_t libraries = 0;
  uint64_t contexts = 0;  ///< Beyond one with the usual limits.

  uint64_t most = 0;
  uint64_t reclaimable = 0;  ///< Of `most`.
  uint64_t managed = 0;      ///< The requests that need not be on the card, at most.
};

/// What one card holds on some paths.
struct Usage {
  Span bytes;
  std::map<size_t, int> events;              ///< By index in the map.
  std::map<PathId, const Occurrence*> open;  ///< Whose size, number or life is not known.
  Span own;                                  ///< Of `bytes`, what a second worker would not share.
  Overhead overhead;
};

class Holdings {
 public:
  using Id = uint32_t;  ///< Later blocks have greater ones.
  struct Live {
    const Occurrence* made;
    Card card;
    Span size;
    Span copies;  ///< The blocks that it stands for.
    Cond exists;
  };
  using Series = llvm::SmallVector<PathId, 2>;

  /// `onEnd` is told of each block that is gone on the main path, and `onChange` of each that is
  /// added (1) or taken away (-1).
  Holdings(const EntryRuns& runs, const Map& map, std::function<void(Id)> onEnd,
           std::function<void(const Live&, int)> onChange)
      : runs_(runs),
        map_(map),
        count_(runs.count),
        onEnd_(std::move(onEnd)),
        onChange_(std::move(onChange)) {}

  Id add(Live block);
  Id nextId() const { return nextId_; }
  const std::map<Id, Live>& all() const { return lives_; }
  /// The block that is an object, or the pinning of one.
  std::optional<Id> find(ObjectId object, bool pinning) const;
  std::vector<Id> membersOf(const Series& series) const;
  /// The smallest and the largest block of each series.
  llvm::SmallVector<Id, 4> extremesOf(const Series& series) const;
  /// Changes a block; one that can no longer exist is dropped.
  void change(Id id, llvm::function_ref<void(Live&)> edit);
  /// Frees between `count.low` and `count.high` blocks of these series, `first` before its equals.
  /// Only blocks older than `before` are taken.
  void release(const Series& series, Span count, std::optional<Id> first = {}, Id before = ~Id{0});

  /// The blocks that an object may be, or all blocks, may have been freed.
  void doubt(ObjectId object);
  void doubtAll();
  /// What summarised code may hold on a card, beside the blocks.
  uint64_t allowed(Card card) { return accounts_[card].allowed; }
  void allow(Card card, uint64_t bytes) { accounts_[card].allowed = bytes; }

  std::vector<Card> cards() const;
  /// On the paths `when`. The lower end is that of the main path.
  Usage usage(Card card, Cond when) const;
  /// Adds to a snapshot how many blocks of each size each card may hold.
  void addTo(Snapshot& state) const;

 private:
  struct Account {
    Lots all;
    Lots own;
    uint64_t allowed = 0;
    std::map<size_t, int> events;
    std::map<PathId, std::pair<const Occurrence*, int>> open;
  };

  void account(Id id, const Live& block, int sign);

  const EntryRuns& runs_;
  const Map& map_;
  const Run& count_;
  std::function<void(Id)> onEnd_;
  std::function<void(const Live&, int)> onChange_;
  Id nextId_ = 0;
  std::map<Id, Live> lives_;
  llvm::DenseMap<std::pair<ObjectId, unsigned>, Id> byObject_;
  /// By size: the blocks that may be live, and those that are for certain.
  using Ranking = std::set<std::pair<uint64_t, Id>>;
  std::map<PathId, std::pair<Ranking, Ranking>> series_;
  llvm::MapVector<Card, Account> accounts_;
};

}  // namespace vramscope
