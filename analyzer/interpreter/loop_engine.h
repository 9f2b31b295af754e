#pragma once

#include "analyzer/interpreter/part.h"

namespace vramscope {

/// Runs a loop turn by turn while that is exact and cheap, and then summarises the rest.
class LoopEngine : Part {
 public:
  using Part::Part;

  void evaluateLoop(const ir::Node& node);
  /// Runs `body` for each index below `count`, as a loop of the program would be run.
  void repeat(const ir::Node& node, Value count, llvm::function_ref<void(Value)> body);

 private:
  using Change = Store::Change;

  /// A loop of the program, or one that a model runs.
  struct LoopCode {
    const ir::Node& node;
    llvm::function_ref<Cond()> test;
    llvm::function_ref<void()> body;
    llvm::function_ref<void()> step;
    /// The turns still to come, this one included; null when they cannot be counted.
    llvm::function_ref<Value()> remaining;
    Value counter = nullptr;  ///< The address of the variable that counts them, if known.
    bool written = true;
  };

  struct LoopRun {
    Cond entered;
    Cond exits;
    uint32_t turns = 0;
    uint64_t firstStep = 0;
    uint64_t turnSteps = 0;  ///< What the last turn took.
    size_t blocksAtStart = 0;
    size_t cellsAtStart = 0;
    size_t nodesAtStart = 0;
    size_t journalAtStart = 0;
    size_t journalAtTurn = 0;
    uint32_t stampAtStart = 0;
    uint32_t stampAtTurn = 0;
    Value trips = nullptr;
    Cond firstTest = Cond::of(true);
    bool undecided = false;  ///< Whether there is another turn depends on an unknown.
    bool hasEvents = false;
    bool touchesData = false;
    bool leavesUnevenly = false;  ///< On the main path, some inputs break out and others go on.
    bool leaves = false;          ///< Some path has broken out or returned.
  };

  // loops.cpp
  Value remainingTurns(const ir::Node& node);
  void runLoop(const LoopCode& code);
  bool mayAbridge(const LoopCode& code, const LoopRun& run);
  bool mustSummarize(const LoopCode& code, const LoopRun& run);
  void runTurn(const LoopCode& code, LoopRun& run, Turn turn);

  // summaries.cpp
  void summarize(const LoopCode& code, LoopRun& run);
  Value laterValue(const Change& change, Value current, Value remaining, const LoopCode& code);
  Value finalValue(const LoopCode& code, const LoopRun& run, const Change& change);

  unsigned eventLoopDepth_ = 0;
};

}  // namespace vramscope
