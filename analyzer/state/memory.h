#pragma once

// The abstract heap. There is one store for all paths: each write carries the condition of the
// path that made it, and a read picks the writes that can apply. Nothing is copied at a branch and
// nothing is merged at a join.

#include <llvm/ADT/SetVector.h>

#include <deque>
#include <limits>
#include <map>
#include <string>
#include <vector>

#include "analyzer/map.h"
#include "analyzer/summaries/offsets.h"
#include "analyzer/symbolic/terms.h"

namespace vramscope {

using BlockId = uint32_t;
inline constexpr BlockId kNoBlock = ~0U;
inline constexpr int64_t kWholeObject = std::numeric_limits<int64_t>::max() / 2;

/// A summary may leave pointers whose targets are not known. Each gets an object of its own when it
/// is read, which may really be another such object or one of the `known`. So a write to one member
/// of an alias set makes the content of the others unknown.
struct AliasSet {
  static constexpr size_t kLarge = 64;  ///< Beyond so many, its objects are not told apart.

  std::vector<ObjectId> known;
  std::vector<ObjectId> unknown;
  /// The sets whose unknown objects may be this one's, since one was made from the other.
  llvm::SmallSetVector<uint32_t, 2> related;
};
using AliasSetId = uint32_t;  ///< 0 is an empty one.

enum class Storage : uint8_t {
  Local,
  Heap,
  Global,
  External,  ///< Someone else's: it comes from the caller or from unseen code.
  Block,     ///< From a CUDA allocation.
  Handle,    ///< A stream, an event or a thread.
  Literal,
};

/// What writes to memory, from the most foreseeable to the least.
enum class Changer : uint8_t {
  None,  ///< Or a global's initialiser.
  Once,  ///< One-time initialisation, with values that no caller decides.
  Call,
};

/// A scalar of an object, at `offset` bytes plus `index` if that is not null.
struct Cell {
  int64_t offset = 0;
  Value index = nullptr;
  bool written : 1 = false;
  bool typical : 1 =
      false;  ///< It holds a pointer on behalf of all the elements that `via` may be.
  bool isFixed : 1 = false;     ///< No havoc changes it, as with the class of a whole object.
  bool isFromFile : 1 = false;  ///< It holds a byte of a file, which nothing has changed since.
  uint8_t bytes = 0;       ///< Of the scalar that the program last stored here; 0 if it never has.
  uint32_t journaled = 0;  ///< The loop turn that last noted its change.

  Value via = nullptr;                ///< The varying address that last wrote it, if one did.
  llvm::SmallVector<Case, 1> writes;  ///< Oldest first; the first always applies.
};

struct Object {
  /// A write to many bytes, kept for the cells that do not exist yet.
  struct Range {
    int64_t begin = 0;
    int64_t end = 0;
    Case write;
    /// Between its ends, it covers so many bytes at each of these offsets.
    Offsets at = Offsets::any();
    int64_t bytes = 1;
    const char* file = nullptr;  ///< The bytes from `begin` on, which cells get when they are read.

    bool has(int64_t offset) const {
      return begin <= offset && offset < end && at.overlaps(bytes, {offset}, 1);
    }
    bool includes(const Range& other) const {
      return begin <= other.begin && other.end <= end &&
             (at == Offsets::any() || (at == other.at && bytes == other.bytes));
    }
  };

  Storage storage = Storage::Local;
  Space space = Space::None;  ///< None is ordinary host memory, or unknown if External.
  bool isArray = false;
  bool isScalarSlot = false;  ///< A variable that nothing points to.
  bool hasIndexedCells = false;
  bool hasTypicalPointers = false;
  bool hasFileBytes = false;
  bool isData = false;  ///< All its content has been made unknown, since it was too large to keep.
  bool wasGivenPointer = false;  ///< Noted only of a global.
  bool reserved = false;         ///< A vector's storage, whose capacity the program has chosen.
  bool hasGrown = false;     ///< The same, if it may have more room than its vector's cell says.
  bool freed = false;        ///< A block that some path has freed.
  bool registered = false;   ///< cudaHostRegister has been called on it.
  bool queued = false;       ///< Host memory that queued work has been given.
  bool mapped = false;       ///< The program has asked for its address on the device.
  bool nonBlocking = false;  ///< A stream that does not wait for the default stream.
  bool perThread = false;    ///< A global of which each thread has its own.
  Changer changedBy = Changer::None;
  bool isAliased = false;      ///< It is in some alias set.
  bool exposed = false;        ///< Unseen code has its address.
  uint32_t number = kNoBlock;  ///< Of its block, or of its thread.
  AliasSetId aliasSet = 0;     ///< That it is an unknown object of.
  ir::TypeId type = 0;         ///< Of a variable, or of what `new` made; else 0.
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
  uint32_t handle = kNoBlock;        ///< Its index among the history's handles.
  llvm::SmallVector<Cell, 1> cells;  ///< By index, then offset.
  std::vector<Range> ranges;
};

/// Whether the host's code can change an object.
inline bool isWritable(const Object& object) {
  return object.storage != Storage::Handle && object.storage != Storage::Literal &&
         object.space != Space::Device;
}

class Memory {
 public:
  Memory() : objects_(1) {}
  void limit(const Limits& limits) { mostObjects_ = limits.objects; }

  /// Returns its address. Throws BudgetExceeded when there are too many.
  Value create(Object object, Terms& terms);
  /// Counts the turns of all loops. An object is born in the current one.
  uint32_t stamp() const { return stamp_; }
  uint32_t advanceStamp() { return ++stamp_; }
  /// The reference lasts for ever, but may be written through only until the next checkpoint.
  Object& edit(ObjectId id);
  const Object& operator[](ObjectId id) const { return objects_[id]; }
  size_t size() const { return objects_.size(); }

  /// The cell at an Address, made if need be. The reference lasts until the object's next cell. A
  /// change that is made through it is never rolled back.
  Cell& cell(Value address);
  Cell& editCell(Value address) {
    edit(address->object);
    return cell(address);
  }
  /// The same for one that exists; else null.
  const Cell* find(Value address) const;
  /// The cells at the fixed offsets from `begin` up to `end`.
  llvm::ArrayRef<Cell> cellsIn(ObjectId id, int64_t begin, int64_t end) const;
  /// The cells that have been added to objects which had many already.
  size_t cellCount() const { return cellCount_; }
  static void write(Cell& cell, Case write);
  /// A write to the cells of a range that do not exist yet.
  void addRange(ObjectId id, const Object::Range& range);

  /// Calls `visit` with each Address that an object holds in a range of bytes, and where it does.
  void forEachPointer(ObjectId id, Terms& terms, Cond care,
                      llvm::function_ref<void(const Case&, const Cell&)> visit,
                      int64_t begin = -kWholeObject, int64_t end = kWholeObject) const;
  /// Adds the objects that those in `reached` may lead to on any path.
  /// Returns how many values it has looked at.
  size_t closeOver(llvm::SetVector<ObjectId>& reached, Terms& terms) const;

  /// All that `roots` may lead to, if the run widens and that is too much to ask on which
  /// paths they do; else nothing.
  llvm::SetVector<ObjectId> vastClosure(llvm::ArrayRef<Case> roots, Terms& terms) const;
  /// Where each object can be reached from `roots`; everywhere, if that is too costly to say.
  llvm::DenseMap<ObjectId, Cond> reachable(llvm::ArrayRef<Case> roots, Terms& terms) const;

  AliasSetId makeAliasSet(llvm::ArrayRef<ObjectId> known);
  void addToAliasSet(AliasSetId id, llvm::ArrayRef<ObjectId> more);
  /// All that an unknown object of a set may be, among the unknown ones.
  llvm::SmallVector<ObjectId> unknownsLike(AliasSetId id) const;
  const AliasSet& aliasSet(AliasSetId id) const { return aliasSets_[id]; }
  llvm::SmallVector<AliasSetId, 1> aliasSetsOf(ObjectId id) const {
    return aliasSetsOf_.lookup(id);
  }

  /// Checkpoints nest, and each ends in a commit or a rollback. Objects that are born after one
  /// are not rolled back.
  void checkpoint() { levels_.push_back({advanceStamp(), objects_.size()}); }
  void commit();
  void rollback();
  /// What the cell at an Address was at the latest checkpoint.
  Cell cellAtCheckpoint(Value address) const;
  uint32_t checkpointStamp() const { return levels_.back().stamp; }
  /// Whether an object is older than the latest checkpoint.
  bool predatesCheckpoint(ObjectId id) const {
    return !levels_.empty() && objects_[id].born < levels_.back().stamp;
  }
  /// Makes an object that has only now been needed as old as what it stands for.
  void backdate(ObjectId id, uint32_t born) { objects_[id].born = born; }

 private:
  struct Level {
    uint32_t stamp;
    size_t objects;
    std::map<ObjectId, Object> saved;
  };

  std::vector<Level> levels_;
  std::deque<Object> objects_;
  std::deque<AliasSet> aliasSets_{AliasSet{}};
  llvm::DenseMap<ObjectId, llvm::SmallVector<AliasSetId, 1>> aliasSetsOf_;
  uint64_t mostObjects_ = Limits().objects;
  size_t cellCount_ = 0;
  uint32_t stamp_ = 0;
};

}  // namespace vramscope
