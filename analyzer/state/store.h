#pragma once

// Loads and stores on the current paths, through pointers that may have several targets and
// unknown offsets.

#include "analyzer/state/inputs.h"

namespace vramscope {

class Store {
 public:
  /// A cell that a loop's turn computed from its old value.
  struct Change {
    Value address;
    Value before;
    const ir::Node* node;
  };
  /// What the loops around the current statement mean for memory. The LoopEngine sets it.
  struct Loops {
    unsigned depth = 0;
    bool inHostLoop = false;  ///< The innermost loop makes no CUDA call.
    bool inHostSummary = false;
    llvm::DenseSet<SymbolId> turnSymbols;  ///< Of the summaries in progress.
  };
  using Reads = std::vector<std::pair<Value, Scalar>>;

  Store(const Program& program, Run& run, const CallStack& stack, PathState& flow, Inputs& inputs);

  Memory& memory() { return memory_; }
  Value create(Object object) { return memory_.create(std::move(object), terms_); }
  /// The Addresses that a pointer can be on the current paths.
  llvm::SmallVector<Case, 2> targets(Value pointer);

  Value load(Value pointer, ir::TypeId type, ir::StringId text = 0);
  /// For the cells that models keep inside library objects. Unknown ones get `name`.
  Value loadNumber(Value pointer, Scalar type, const std::string& name);
  Value loadPointer(Value pointer, int64_t stride, const std::string& name, bool nullable = true);

  void store(Value pointer, Value value);
  /// A store of a value that was computed from the old one, which a loop's summary must havoc.
  void update(Value pointer, Value before, Value value, const ir::Node* node = nullptr);
  void copy(Value to, Value from, ir::TypeId type, ir::StringId text = 0);
  void copyBytes(Value to, Value from, int64_t bytes);
  void fill(Value pointer, int64_t bytes, Value value);
  /// Makes the content of a range unknown.
  void havoc(const ir::Node& cause, Value pointer, int64_t bytes);
  /// Notes that code which is not followed now has the blocks that `value` leads to.
  void escape(Value value);

  Loops& loops() { return loops_; }
  /// Whether a value depends on which turn of a summary in progress this is.
  bool variesNow(Value value);
  size_t journalSize() const { return journal_.size(); }
  void trimJournal(size_t size) { journal_.resize(std::min(size, journal_.size())); }
  /// The distinct cells noted since then, of objects that are older than the turn `stamp`.
  std::vector<Change> changesSince(size_t journalSize, uint32_t stamp);

  /// Collects the numbers that are read from older objects, for as long as the result lives.
  [[nodiscard]] llvm::SaveAndRestore<Reads*> watchReads(Reads* into) {
    return {watchedReads_, into != nullptr ? into : watchedReads_};
  }

  /// Collects the objects that are written while it lives.
  class WriteWatch {
   public:
    explicit WriteWatch(Store& store);
    WriteWatch(const WriteWatch&) = delete;
    WriteWatch& operator=(const WriteWatch&) = delete;
    ~WriteWatch();
    /// Those that are older than the watch.
    llvm::SetVector<ObjectId> written() const;

   private:
    Store& store_;
    size_t writes_;
    size_t objects_;
  };
  void havocWritten(const ir::Node& cause, ObjectId id);

 private:
  Value read(Value pointer, const Wanted& wanted);
  Value readCell(Value address, const Wanted& wanted, Cond care);
  Value typicalFor(Value address);
  void loseInterleaved(Value address);
  Value readFilled(Value address, const Wanted& wanted, Cond care);
  Value readAliased(Value address, const Wanted& wanted, Cond care);
  /// Trades a number that many tests of data went into for one symbol.
  Value abstracted(Value value);
  void noteDereference(Value address);
  void writeCell(Value address, Value value, Cond when);
  void noteWrite(ObjectId id);

  const Program& program_;
  Terms& terms_;
  Memory& memory_;
  History& history_;
  const CallStack& stack_;
  PathState& flow_;
  Inputs& inputs_;
  Loops loops_;
  std::vector<Change> journal_;
  Reads* watchedReads_ = nullptr;
  unsigned watches_ = 0;
  std::vector<ObjectId> writtenObjects_;  ///< Since the outermost watch began.
  llvm::DenseMap<Value, Value> abstractions_;
};

}  // namespace vramscope
