#pragma once

// The memory of the range analysis. A store adds to what a place may hold and takes nothing away,
// so one memory serves all paths, and it covers every moment so far.

#include <llvm/ADT/STLFunctionalExtras.h>

#include <map>
#include <set>

#include "analyzer/summaries/interval.h"
#include "analyzer/summaries/offsets.h"

namespace vramscope {

struct Pointee {
  enum class Kind : uint8_t {
    Outer,     ///< In object `id` of the run.
    Own,       ///< In one that the analysed code makes.
    Library,   ///< In one that a function without a body makes. Its content is never known.
    Function,  ///< Number `id`.
  };

  Kind kind = Kind::Library;
  uint32_t id = 0;
  Offsets at;
  bool isPrivate = false;  ///< No pointer leads to the object.
  bool isSingle = false;   ///< The object stands for one at a time.

  std::pair<Kind, uint32_t> object() const { return {kind, id}; }
  Pointee operator+(Offsets by) const { return {kind, id, at + by, isPrivate, isSingle}; }
};

/// What a scalar may be.
struct Possible {
  Interval number;
  llvm::SmallVector<Pointee, 1> places;  ///< At most one in each object.
  bool isAnywhere = false;               ///< As a pointer.

  static Possible anything() { return {Interval::all(), {}, true}; }
  static Possible at(Pointee place) { return {Interval::all(), {place}}; }

  /// Returns whether there is more than before.
  bool add(const Possible& more);
  Possible operator+(Offsets by) const;
  /// A pointer that is made of a number may be to anything.
  Possible asPointer() const {
    return {Interval::all(), places,
            isAnywhere || (number != Interval::all() && number != Interval{0, 0})};
  }
};

/// A call that allocates, in one context of the analysis.
using Allocation = std::pair<uint32_t, ir::NodeId>;

class RangeMemory {
 public:
  /// What an object of the run holds at an offset before the code begins. `text` spells the read.
  using Outer = llvm::function_ref<Possible(uint32_t object, int64_t offset, const ir::Type& type,
                                            ir::StringId text)>;

  /// An access to the run's memory at more offsets than these is not followed for each.
  static constexpr int64_t kMaxElements = 16;

  explicit RangeMemory(Outer outer) : outer_(outer) {}

  Possible load(const Possible& from, const ir::Type& type, ir::StringId text = 0);
  /// `node` is the statement that stores, if there is one. A number is widened within `whole`.
  void store(const Possible& to, int64_t bytes, const Possible& value,
             Interval whole = Interval::all(), ir::NodeId node = 0);
  /// Anything may be written anywhere, but to private objects.
  void lose();

  /// The place has just been given the address of a new block.
  void own(const Possible& holder, Allocation made);
  /// The allocation whose latest block the place is sure to hold still.
  std::optional<Allocation> blockAt(const Possible& holder) const;
  /// These pointers may be kept beyond the call that they are passed to.
  void escape(const Possible& pointers);

  /// A test has shown that what is at `from` lies in `range`. That holds until it is stored to, or
  /// the fact is dropped.
  void assume(const Possible& from, const ir::Type& type, Interval range);
  struct Fact {
    Pointee place;
    int64_t bytes = 0;
    Interval range;
  };
  std::vector<Fact>& facts() { return facts_; }
  /// Keeps the first `count` facts.
  void dropFacts(size_t count) { facts_.resize(std::min(count, facts_.size())); }
  void forgetFacts(bool evenPrivate);
  /// Stores may have been made that memory has already, but not in their order.
  void noteUnorderedStores();

  /// While it is set, a number that grows goes at once to the end of its type.
  bool& isWidening() { return isWidening_; }
  /// Changes whenever a load may give more than before, where only the first `facts` are known.
  uint64_t version(size_t facts) const;
  /// Changes with each store that may be to one of the objects.
  uint64_t storesTo(const Possible& objects) const;
  /// Nothing if these bytes are never written. Else the statement that first stores just to them,
  /// or 0.
  std::optional<ir::NodeId> writerOf(Pointee place, int64_t bytes) const;
  uint64_t work() const { return work_; }

 private:
  struct Stored {
    Offsets at;
    int64_t bytes = 0;
    ir::NodeId node = 0;
    Possible value;
  };
  struct Object {
    llvm::SmallVector<Stored, 1> stored;
    llvm::SmallVector<std::pair<Offsets, Allocation>, 0> blocks;
    uint64_t stores = 0;
    bool hasEscaped = false;
  };

  /// Of all that stores out of sight can reach.
  void forgetBlocks();
  Possible initial(Pointee place, const ir::Type& type, ir::StringId text);

  Outer outer_;
  std::map<std::pair<Pointee::Kind, uint32_t>, Object> objects_;
  std::map<std::tuple<uint32_t, int64_t, const ir::Type*>, Possible> initial_;
  std::set<std::pair<Pointee::Kind, uint32_t>> holders_;  ///< The objects that may have blocks.
  std::vector<Fact> facts_;
  uint64_t version_ = 0;
  uint64_t unorderedStores_ = 0;
  uint64_t work_ = 0;
  bool isLost_ = false;
  bool isWidening_ = false;
};

}  // namespace vramscope
