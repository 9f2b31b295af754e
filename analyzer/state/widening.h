#pragma once

// Ends the search for a fixpoint where calls go on changing some location. A number gets an
// interval, as a counter gets all the values from its present one up, and anything else becomes
// unknown. A location keeps exactly the values that it had before it was widened, so "this is the
// first call" can still be told from the others.

#include "analyzer/state/snapshot.h"
#include "analyzer/state/store.h"

namespace vramscope {

class Widening {
 public:
  Widening(Terms& terms, Store& store, PathState& flow, const ir::Node& site)
      : terms_(terms), store_(store), flow_(flow), site_(site) {}

  /// Widens the locations at which `after` has a kind of content that `before` lacks, if they have
  /// changed in an earlier turn too. Without `all`, only those that more calls cannot settle: they
  /// take a new unknown in each.
  void widen(const Snapshot& before, const Snapshot& after, bool all);
  /// Gives the widened locations their abstract values, as is needed after every call. Returns
  /// whether memory has changed, so that `state` is out of date.
  bool apply(const Snapshot& state);
  /// The symbols that stand for intervals.
  const llvm::DenseSet<Value>& intervals() const { return intervals_; }

 private:
  struct Widened {
    llvm::SmallDenseSet<Snapshot::Kind> exact;
    Value witness = nullptr;  ///< One number of the interval; null where all else is unknown.
    Wide low = 0;
    Wide high = 0;
    Wide room =
        0;  ///< That a counter leaves at the end which it moves towards; below 0 if it falls.
  };

  void widenAt(const Snapshot& before, Snapshot::Key key, Value value);
  Value abstract(Widened& widened, Value value);

  Terms& terms_;
  Store& store_;
  PathState& flow_;
  const ir::Node& site_;
  llvm::DenseMap<Snapshot::Key, Widened> widened_;
  llvm::DenseSet<Snapshot::Key> changed_;
  llvm::DenseSet<std::pair<Snapshot::Key, Snapshot::Kind>> pointers_;  ///< Seen so far.
  llvm::DenseSet<Value> intervals_;
  unsigned attempts_ = 0;
};

}  // namespace vramscope
