#pragma once

// The ranges of the numbers in code that is summarised, given the memory that it starts with. They
// bound the sizes that it allocates, the turns of its loops, and what it leaves in memory.
//
// The code is gone through once, in its order, on a memory that only grows (range_memory.h). Any
// run takes a part of that way, so jumps forward need no care. A loop is gone through until nothing
// grows, or as often as it can turn. Each call path has its own variables while the steps allow it.

#include "analyzer/span.h"
#include "analyzer/summaries/range_memory.h"
#include "analyzer/summaries/summaries.h"

namespace vramscope {

/// The methods are grouped by the file that defines them.
class Ranges {
 public:
  /// A function on one call path, or on all others. 0 is for code that was not gone through.
  using Context = uint32_t;
  static constexpr Context kStart = 1;
  /// A function that does not allocate is gone through only if it has fewer nodes, with its
  /// callees.
  static constexpr uint32_t kMaxWeight = 5'000;

  struct Surroundings {
    const Program& program;
    Summaries& summaries;
    RangeMemory::Outer content;
    llvm::function_ref<Possible(ir::StringId link)> global;
  };

  /// After `exactSteps`, numbers are widened and call paths are merged.
  Ranges(const Surroundings& around, uint64_t exactSteps);

  /// Call one of these, once. They return false if the code is too large to say anything of.
  bool addCall(FunctionId id, llvm::ArrayRef<Possible> arguments);
  /// For a statement of a function, whose variables are at `slots`. It may be a loop that has
  /// passed its test.
  bool addStatement(FunctionId id, ir::NodeId code, llvm::ArrayRef<Possible> slots);

  RangeMemory& memory() { return memory_; }
  uint64_t steps() const { return visits_ + (memory_.work() / kWorkPerStep); }
  using Callee = std::pair<FunctionId, Context>;
  /// None if the call is never made.
  llvm::ArrayRef<Callee> calleesOf(Context context, ir::NodeId call) const;
  /// Of an argument of a call that allocates. One that may be negative has no bound.
  Span argument(Context context, ir::NodeId id) const;
  /// The allocation whose block a call is sure to free, or a branch to test for null.
  std::optional<Allocation> blockAt(Context context, ir::NodeId id) const {
    return blocks_.lookup({context, id});
  }
  uint64_t turnsOf(Context context, ir::NodeId loop) const {
    return turns_.lookup({context, loop});
  }

 private:
  static constexpr uint64_t kWorkPerStep = 8;

  struct Frame {
    FunctionId id = kNoFunction;
    Context caller = 0;
    bool isShared = false;  ///< By several call paths.
    bool isRepeated =
        false;  ///< It is shared or lies below one that is, so it may run twice at once.
    bool isActive = false;
    uint64_t version = ~uint64_t{0};  ///< Of the memory that a shared one has settled on.
    llvm::SmallVector<Interval, 4> arguments;
    llvm::SmallVector<Possible, 0> slots;
    Possible result;
  };
  /// Thrown after the last step.
  struct Exhausted {};

  // ranges.cpp
  void spend();
  Possible visit(ir::NodeId id);
  Possible visitChild(const ir::Node& node, size_t index) {
    return visit(program_.children(node)[index]);
  }
  Possible visitIndex(const ir::Node& node);
  Possible visitBinary(const ir::Node& node);
  Possible visitUpdate(const ir::Node& node);
  Possible visitCopy(const ir::Node& node);
  void assign(const ir::Node& node, const Possible& to, Possible value);
  Possible slot(size_t index);
  /// Notes for `user` which block a node has just loaded, or compared with null.
  void noteBlock(const ir::Node& user, ir::NodeId pointer);
  bool isBitField(const ir::Node& access) const;

  // range_control.cpp
  Possible visitSteps(const ir::Node& node);
  Possible visitSelect(const ir::Node& node);
  void visitLoop(const ir::Node& node, bool isBodyFirst);
  /// The turns of a loop whose counter begins within `first`. Gives the counter all its values.
  uint64_t countTurns(const ir::Node& loop, Interval first);
  /// Notes what it says of variables that a condition has that result.
  void assume(ir::NodeId condition, bool holds);
  /// Calls `turn` until nothing grows, or as often as the last one has returned.
  void repeat(llvm::function_ref<uint64_t()> turn);
  void visitBody(ir::NodeId code, bool isPastTest = false);

  // range_calls.cpp
  Possible visitCall(const ir::Node& node);
  Possible call(const ir::Node& node, FunctionId id, llvm::ArrayRef<Possible> arguments);
  Context contextFor(const ir::Node& node, FunctionId id, llvm::ArrayRef<Possible> arguments);
  Context newContext(FunctionId id, bool isShared);
  Possible enter(Context context, llvm::ArrayRef<Possible> arguments);
  Possible apply(const Summary& summary, llvm::ArrayRef<Possible> arguments);
  Possible bind(const Referent& referent, llvm::ArrayRef<Possible> arguments);

  const Program& program_;
  Summaries& summaries_;
  llvm::function_ref<Possible(ir::StringId)> global_;
  RangeMemory memory_;
  uint64_t exactSteps_;
  uint64_t visits_ = 0;
  uint32_t objects_ = 0;

  std::deque<Frame> frames_{1};  ///< By context.
  Context context_ = 0;
  llvm::DenseMap<ir::NodeId, Possible>
      loadedFrom_;       ///< By each load of a pointer, when it last ran.
  bool isDead_ = false;  ///< Only a jump leads to the current node.
  llvm::SmallVector<const ir::Node*> cleanups_;
  llvm::DenseMap<FunctionId, Context> shared_;
  llvm::DenseMap<std::pair<Context, ir::NodeId>, uint32_t> made_;  ///< The object of each `new`.

  llvm::DenseMap<std::pair<Context, ir::NodeId>, llvm::SmallVector<Callee, 1>> callees_;
  llvm::DenseMap<std::pair<Context, ir::NodeId>, Interval> arguments_;
  llvm::DenseMap<std::pair<Context, ir::NodeId>, uint64_t> turns_;
  llvm::DenseMap<std::pair<Context, ir::NodeId>, std::optional<Allocation>> blocks_;
};

}  // namespace vramscope
