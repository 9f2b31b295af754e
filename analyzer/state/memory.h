#pragma once

// The abstract heap. There is one store for all paths: each write carries the condition of the
// path that made it, and a read picks the writes that can apply. Nothing is copied at a branch and
// nothing is merged at a join.

#include <deque>
#include <limits>
#include <string>
#include <vector>

#include "analyzer/map.h"
#include "analyzer/symbolic/terms.h"

namespace vramscope {

using BlockId = uint32_t;
inline constexpr BlockId kNoBlock = ~0U;
inline constexpr int64_t kWholeObject = std::numeric_limits<int64_t>::max() / 2;

enum class Storage : uint8_t {
  Local,
  Heap,
  Global,
  External,  ///< Someone else's: it comes from the caller or from unseen code.
  Block,     ///< From a CUDA allocation.
  Handle,    ///< A stream, an event or a thread.
  Literal,
};

/// A scalar of an object, at `offset` bytes plus `index` if that is not null.
struct Cell {
  int64_t offset = 0;
  Value index = nullptr;
  bool written = false;
  /// Not 0 if a summarised turn wrote it on behalf of later elements: the bytes between them.
  uint32_t typical = 0;
  uint32_t journaled = 0;             ///< The loop turn that last noted its change.
  llvm::SmallVector<Case, 1> writes;  ///< Oldest first; the first always applies.
};

struct Object {
  /// A write to many bytes, kept for the cells that do not exist yet.
  struct Range {
    int64_t begin = 0;
    int64_t end = 0;
    Case write;
  };

  Storage storage = Storage::Local;
  Space space = Space::None;  ///< None is ordinary host memory, or unknown if External.
  bool isArray = false;
  bool isScalarSlot = false;  ///< A variable that nothing points to.
  bool hasIndexedCells = false;
  bool hasTypicalPointers = false;
  bool reserved = false;       ///< A vector's storage, whose capacity the program has chosen.
  bool freed = false;          ///< A block that some path has freed.
  bool registered = false;     ///< cudaHostRegister has been called on it.
  bool mapped = false;         ///< The program has asked for its address on the device.
  bool nonBlocking = false;    ///< A stream that does not wait for the default stream.
  uint32_t number = kNoBlock;  ///< Of its block, or of its thread.
  uint32_t born = 0;           ///< The loop turn that it was made in or after.
  Value size = nullptr;        ///< In bytes; null when not known.
  Value fill = nullptr;        ///< What it holds before any write.
  Cond dead;                   ///< Where its life has ended.
  Cond absent;                 ///< Where the pointer that stands for it is null instead.
  // For an External object: how to know it again in another run, revision and entry.
  uint64_t origin = 0;
  uint64_t shape = 0;
  uint64_t typeKey = 0;
  int64_t stride = 0;
  ObjectId parent = 0;  ///< The object that its address was read from.
  std::string name;
  llvm::SmallVector<Cell, 1> cells;  ///< By index, then offset.
  std::vector<Range> ranges;
};

class Memory {
 public:
  Memory() : objects_(1) {}

  /// Returns its address. Throws BudgetExceeded when there are too many.
  Value create(Object object, Terms& terms);
  /// Counts the turns of all loops. An object is born in the current one.
  uint32_t stamp() const { return stamp_; }
  uint32_t advanceStamp() { return ++stamp_; }
  Object& operator[](ObjectId id) { return objects_[id]; }
  const Object& operator[](ObjectId id) const { return objects_[id]; }
  size_t size() const { return objects_.size(); }

  /// The cell at an Address, made if need be. The reference lasts until the object's next cell.
  Cell& cell(Value address);
  /// The same for one that exists; else null.
  const Cell* find(Value address) const;
  /// The cells that have been added to objects which had many already.
  size_t cellCount() const { return cellCount_; }
  static void write(Cell& cell, Case write);
  /// Writes to every cell in a range of bytes, present or future.
  void fill(ObjectId id, int64_t begin, int64_t end, Case write);

  /// Calls `visit` with each Address that an object holds, and where it does.
  void forEachPointer(ObjectId id, Terms& terms, Cond care,
                      llvm::function_ref<void(const Case&, const Cell&)> visit) const;

  /// Where each object can be reached from `roots`.
  llvm::DenseMap<ObjectId, Cond> reachable(llvm::ArrayRef<Case> roots, Terms& terms) const;

 private:
  std::deque<Object> objects_;
  size_t cellCount_ = 0;
  uint32_t stamp_ = 0;
};

}  // namespace vramscope
