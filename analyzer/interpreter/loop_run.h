#pragma once

// What loops.cpp and summaries.cpp share.

#include "analyzer/interpreter/machine.h"

namespace vramscope {

/// A loop of the program, or one that a model runs.
struct Machine::LoopCode {
  const ir::Node& node;
  llvm::function_ref<Cond()> test;
  llvm::function_ref<void()> body;
  llvm::function_ref<void()> step;
  /// The turns still to come, this one included; null when they cannot be counted.
  llvm::function_ref<Value()> remaining;
  Value counter = nullptr;  ///< The address of the variable that counts them, if known.
  bool written = true;
};

struct Machine::LoopRun {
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

}  // namespace vramscope
