#pragma once

#include "analyzer/interpreter/recurrences.h"

namespace vramscope {

class Evaluator;
class SummaryEngine;
class Attempts;
struct Interpreter;

/// Runs a loop turn by turn while that is exact and cheap, and then summarises the rest.
class LoopEngine {
 public:
  LoopEngine(State& state, Interpreter& parts);

  void evaluateLoop(const ir::Node& node);
  /// Runs `body` for each index below `count`, as a loop of the program would be run.
  void repeat(const ir::Node& node, Value count, llvm::function_ref<void(Value)> body);
  /// Runs `body` until no path comes out of it. It returns the paths that have left the loop.
  void repeatWhileAny(const ir::Node& node, llvm::function_ref<Cond()> body);

  /// While the result lives, loops are not taken for parts of the loop over data around them.
  [[nodiscard]] llvm::SaveAndRestore<bool> leaveDataLoops() { return {isInDataLoop_, false}; }

 private:
  /// A loop of the program, or one that a model runs.
  struct LoopCode {
    const ir::Node& node;
    llvm::function_ref<Cond()> test;
    llvm::function_ref<Cond()> body;  ///< With the step. Returns the paths that break out.
    /// The turns still to come, this one included; null when they cannot be counted.
    llvm::function_ref<Value()> remaining;
    /// The bound and the stride that `remaining` rests on, as one term.
    llvm::function_ref<Value()> limit;
    Value counter = nullptr;  ///< The address of the variable that counts them, if known.
    Value stride = nullptr;
    bool written = true;
  };

  struct LoopRun {
    Cond entered;
    Cond exits;
    uint64_t turns = 0;
    uint64_t firstStep = 0;
    uint64_t turnSteps = 0;  ///< What the last turn took.
    size_t turnCalls = 0;
    size_t blocksAtStart = 0;
    size_t cellsAtStart = 0;
    size_t nodesAtStart = 0;
    uint64_t fileReadsAtTurn = 0;
    bool triedSkimming = false;
    size_t journalAtTurn = 0;
    uint32_t stampAtTurn = 0;
    Value trips = nullptr;
    Cond firstTest = Cond::of(true);
    unsigned segments = 0;   ///< Summaries so far, after which the loop went on.
    uint64_t runUntil = 0;   ///< The turns before this one are not summarised.
    bool undecided = false;  ///< Whether there is another turn depends on an unknown.
    bool hasEvents = false;
    bool touchesData = false;
    bool touchesOwnData = false;

    bool leavesUnevenly = false;  ///< On the main path, some inputs break out and others go on.
    bool leaves = false;          ///< Some path has broken out or returned.
  };

  /// A summarised turn whose hypotheses hold.
  struct Summary {
    TurnId turn = 0;
    Cond goesOn;                 ///< What the test after it says.
    bool keepsLimit = false;     ///< The loop's bound and stride are as they were.
    bool sizesVary = false;      ///< It allocates a size that depends on the turn.
    bool isGivenUp = false;      ///< The hypotheses did not come to hold in time.
    std::optional<Wide> change;  ///< The first of its turns that goes another way than the first.
  };

  // loops.cpp
  Value remainingTurns(const ir::Node& node);
  void runLoop(const LoopCode& code);
  /// Runs the test that opens a turn, and leaves the paths that enter it.
  void openTurn(const LoopCode& code, LoopRun& run);
  bool isRepetition(const LoopCode& code, const LoopRun& run);
  bool mustSummarize(const LoopCode& code, const LoopRun& run);
  /// For a summary it also runs the next test, returns that, and tells the first atom that it made.
  Cond runTurn(const LoopCode& code, LoopRun& run, Turn turn, AtomId* firstOfTest = nullptr);

  // loop_summaries.cpp
  /// Whether the rest of a loop only works on data, and its turns cannot be counted.
  bool isOverData(const LoopCode& code, const LoopRun& run);
  /// Ends a loop of the program by its summary.
  void runFromSummary(const LoopCode& code, LoopRun& run);
  void boundCounter(const LoopCode& code, Value first, Value turns);

  // file_loops.cpp
  /// Ends a long loop that reads files, and finds where it leaves them. False if it cannot.
  bool skim(const LoopCode& code, LoopRun& run);
  /// Whether the next turn is run for the sake of a file, whatever a summary would save.
  bool followsFile(const LoopRun& run);

  // recurrent_turns.cpp
  /// False when the loop is over. Otherwise some turns were passed, and the next one is open.
  bool summarize(const LoopCode& code, LoopRun& run);
  Hypotheses firstGuess(const LoopCode& code, const LoopRun& run, Recurrences& recurrences,
                        bool delaysWidening);
  void learn(const LoopCode& code, const Hypotheses& found);
  /// Runs a turn that stands for `turns` until its hypotheses hold. With `seeksChange` it stops
  /// as soon as it knows of a turn among them that goes another way.
  Summary reachFixpoint(const LoopCode& code, LoopRun& run, Recurrences& recurrences, Value turns,
                        bool seeksChange);
  /// Passes as many turns as go the same way. False when that is not known of any.
  bool passSegment(const LoopCode& code, LoopRun& run, Recurrences& recurrences,
                   const Hypotheses& guess, Wide turns);
  void leaveSummary(const LoopCode& code, LoopRun& run, Recurrences& recurrences,
                    const Summary& summary, Value remaining);
  Value finalValue(const LoopCode& code, const LoopRun& run, const std::string& name, Value first,
                   Value last);

  State& state_;
  Workspace& workspace_;
  const Program& program_;
  const Policy& policy_;
  Terms& terms_;
  Memory& memory_;
  const History& history_;
  Budget& budget_;
  CallStack& stack_;
  PathState& flow_;
  Inputs& inputs_;
  Store& store_;
  Recorder& recorder_;
  Concurrency& threads_;
  Evaluator& evaluator_;
  SummaryEngine& summaries_;
  Attempts& attempts_;

  unsigned eventLoopDepth_ = 0;
  llvm::DenseSet<const ir::Node*> endless_;   ///< The loops that only their bodies leave.
  llvm::DenseSet<const ir::Node*> overData_;  ///< The loops that were summarised for that.
  bool isInDataLoop_ = false;                 ///< The current turn stands for all of such a loop.
  llvm::DenseSet<const ir::Node*> heavy_;
  llvm::DenseMap<const ir::Node*, uint64_t> spent_;  ///< The steps of each loop's earlier runs.
  /// What each loop was found to carry, which saves attempts when it is met again.
  struct Learnt {
    /// Of its function's variables, by slot and offset.
    std::map<std::pair<size_t, int64_t>, Recurrence> slots;
    llvm::MapVector<Value, Recurrence> others;   ///< For as long as the outermost summary lasts.
    llvm::MapVector<Value, Recurrence> globals;  ///< Numbers, which may then be any.
  };
  llvm::DenseMap<const ir::Node*, Learnt> learnt_;
  uint32_t outermostStamp_ = 0;  ///< When that began.
};

}  // namespace vramscope
