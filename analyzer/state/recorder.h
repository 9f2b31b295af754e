#pragma once

// Writes the history and the ledger: occurrences, gaps, faults, and the ends of paths.

#include <llvm/ADT/Twine.h>
#include "analyzer/state/budget.h"
#include "analyzer/state/call.h"
#include "analyzer/state/policy.h"
#include "analyzer/state/store.h"

namespace vramscope {

class Recorder {
 public:
  /// What each Moment says besides its place and condition. Whoever begins one of these sets it.
  struct Scope {
    ThreadId thread = 0;
    TurnId turn = 0;
    Round round = Round::StaticInit;
    ir::StringId once = 0;
    TurnId onceTurn = 0;
    uint32_t callback = 0;
    bool isQueued = false;   ///< In a host function of a stream, whose place in time is not known.
    Value device = nullptr;  ///< Where the thread keeps the card that it has chosen.
    Cond unloaded;           ///< Where CUDA has shut down, so that its calls fail.
  };

  Recorder(const Program& program, const Policy& policy, Run& run, Budget& budget,
           const CallStack& stack, PathState& flow, Store& store);

  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;
  ~Recorder();

  const History& history() const { return history_; }
  Scope& scope() { return scope_; }
  bool keepsEvidence() const { return policy_.keepsEvidence && !scope_.isQueued; }

  Moment now(const ir::Node& node);
  /// Throws BudgetExceeded when the history is full.
  Occurrence& record(const ir::Node& node, Action action);
  /// A node of a graph, which was only `captured`, is run on those paths where `when` holds.
  Occurrence& replay(size_t node, Cond captured, Cond when);
  /// The latest occurrence has made a block, or a handle of some `kind`.
  void noteMade(std::string variable, const cuda::HandleKind* kind = nullptr);
  /// Gives a block the name that the line at `site` has for it.
  void nameBlock(BlockId id, std::string variable, PathId site, bool byOwner);
  /// The code asks for the latest error. Returns the paths on which there is one.
  Cond noteErrorQuery(const ir::Node& node);
  void noteCudaStart() { history_.usesCuda = true; }
  void noteCapture() { history_.captures = true; }
  void noteCardQuery() { history_.asksForCard |= scope_.thread == 0; }
  void noteOverflow(const ir::Node& node) { history_.overflow = stack_.pathTo(node); }
  /// Returns its number.
  uint32_t noteNarrowing(const ir::Node& node, Narrowing narrowing);
  void noteRetention(const Retention& retention) { history_.retentions.push_back(retention); }
  /// What the current thread keeps beside its card.
  enum class ThreadCell : uint8_t {
    Capture = 8,  ///< The graph that it is capturing into, or null.
    StrictCapture = 16,
    Contexts = 24,  ///< Those that it has pushed, as a list.
    TeamSize = 32,  ///< In an OpenMP region; else 0.
    TeamIndex = 40,
    NextTeamSize = 48,
    RelaxedMode = 56,  ///< The cudaStreamCaptureMode that it has asked for.
  };
  Value threadCell(ThreadCell cell) {
    return terms_.advance(scope_.device, static_cast<int64_t>(cell));
  }
  void recordLeave(const ir::Node& node, llvm::StringRef what);
  /// Notes a Read or Write by host code, if the memory is on the device, queued or freed.
  void noteHostAccess(const ir::Node& node, Value pointer, Action action) {
    if (pointer->points && keepsEvidence() && scope_.round != Round::Other &&
        (pointer->form != Form::Address || isWatched(pointer)))
      recordAccess(node, pointer, action);
  }
  /// The code asks whether a pointer is null.
  void noteTest(Value pointer);
  void noteInsertion(const Call& call, Value element, llvm::ArrayRef<Value> key);
  void reportGap(const ir::Node& node, GapKind kind, std::string subject, std::string message,
                 bool mayRequest = true);
  /// Notes a shortcut at the end of a call path.
  void approximate(PathId path, Shortcut kind, Bias bias, const llvm::Twine& message);
  void approximate(const ir::Node& node, Shortcut kind, Bias bias, const llvm::Twine& message) {
    approximate(stack_.pathTo(node), kind, bias, message);
  }

  /// A summary has been applied at `node`. It gets its moment and its card here.
  void noteSummarized(const ir::Node& node, Summarized effect);
  void noteShared(FunctionId id) { ledger_.shared.insert(id); }
  TurnId beginTurn(const Turn& turn);
  /// Drops a turn that began at `time`, if nothing has happened since.
  void dropIdleTurn(TurnId id, uint32_t time);
  /// The repeated call leaves a loop after its first turn.
  void noteAbridged(const ir::Node& loop) { history_.abridged.push_back(stack_.pathTo(loop)); }
  /// A summarised turn stands for so many `times`; null if that is not known.
  void endSummaryTurn(TurnId id, Value times, bool mayStopEarly, Cond repeats,
                      std::vector<Value> counters = {}) {
    Turn& turn = history_.turns[id];
    turn.times = times;
    turn.mayStopEarly = mayStopEarly;
    turn.repeats = repeats;
    turn.counters = std::move(counters);
  }
  /// Whether the history is so full that calls with CUDA in them should be summarised.
  bool isNearlyFull() const;

  // recorder_threads.cpp
  /// A lock is taken on the current paths. Returns the hold's index.
  uint32_t beginHold(Hold hold);
  void releaseHold(uint32_t index, const Moment& release);
  /// Puts a hold back as it was at a checkpoint.
  void restoreHold(uint32_t index, const Hold& hold) { history_.holds[index] = hold; }
  void noteSignalling(uint32_t index) { history_.holds[index].signalling = true; }
  /// What is empty or 0 stays as it is.
  void nameHold(uint32_t index, PathId site, llvm::StringRef name, llvm::StringRef mutexName = "");
  ThreadId beginThread(const ir::Node& node, bool isJob);
  void endThread(ThreadId id) { history_.threads[id].end = ++history_.clock; }
  void noteJoin(ThreadId id, const Moment& moment) { history_.threads[id].joins.push_back(moment); }
  /// The current thread takes its work from a counter that others share.
  void noteSharedWork() { history_.threads[scope_.thread].sharesWork = true; }
  /// A thread has done the work of so many.
  void noteTeam(ThreadId id, Value size) { history_.threads[id].team = size; }

  // recorder_calls.cpp
  /// An entry is about to be called, and that call has come to its end.
  void beginCall(Round round);
  void endCall();
  /// The atoms of a condition say whether the caller calls an entry.
  void noteChoice(Cond isCalled) {
    history_.choices.insert_range(terms_.logic().atomsOf(isCalled));
  }
  /// Notes in each block whether globals or the caller keep it. Each map says where an object is.
  using Kept = llvm::DenseMap<ObjectId, Cond>;
  void noteKept(const Kept& byGlobal, const Kept& byThread, const Kept& byCaller);
  /// Keeps apart what has been recorded `since`, so that it outlasts a `restore`.
  struct Checkpoint;
  void keepAsEpilogue(const Checkpoint& since, std::vector<LateCall> late);
  /// Works out the main path of all calls so far.
  void conclude(bool isCutShort);
  /// Narrows it.
  void assume(Cond assumed);
  /// A limit has ended the run at the end of a call path.
  void giveUp(PathId path, std::string message);
  /// Notes a shortcut that concerns the whole run, whatever the current paths are.
  void approximateRun(PathId path, Shortcut kind, Bias bias, std::string message);

  // recorder_failures.cpp
  /// The paths on which the call at `node` fails. False unless failures are explored, and once a
  /// call site has had its share of faults.
  Cond fault(const ir::Node& node, bool acquires);
  /// The condition to branch on for a test at `node`. Once the run widens, a large one is
  /// traded for an unknown, and error paths end. Both only lose what is known of paths.
  Cond affordable(const ir::Node& node, Cond test);

  /// Takes the current paths off the main path. False when that would leave none.
  bool markFailure(const ir::Node& node, llvm::StringRef what);
  /// The current paths throw or return an error code. They have failed if the test that led them
  /// here was of a call to the system.
  void markRefusal(const ir::Node& node, llvm::StringRef what);
  /// Whether the current paths go on though they fail, since their end would burden all later
  /// conditions. That only adds runs, so every bound holds.
  bool ignoresFailure(const ir::Node& node);
  /// Ends the current paths; `failure` tells an abort from an orderly exit.
  void halt(const ir::Node& node, bool failure);

  /// How far the history and the ledger had come.
  struct Checkpoint {
    size_t occurrences, blocks, turns, holds, threads, unread, shortcuts;
    Cond errors, refusals, completed;
    uint32_t clock;
    size_t handles, insertions, retentions, calls, summarized;
  };
  Checkpoint checkpoint() const;
  /// Forgets what was recorded since.
  void restore(const Checkpoint& checkpoint);

 private:
  /// Whether adding the current paths to `ends` would burden all later conditions.
  bool isTooCostly(Cond ends) const;
  bool isWatched(Value address) const {
    const Object& object = memory_[address->object];
    return object.queued || object.freed ||
           (object.storage == Storage::Block && object.space == Space::Device);
  }
  void recordAccess(const ir::Node& node, Value pointer, Action action);

  const Program& program_;
  const Policy& policy_;
  Terms& terms_;
  const Memory& memory_;
  History& history_;
  Ledger& ledger_;
  Budget& budget_;
  const CallStack& stack_;
  PathState& flow_;
  Store& store_;
  Scope scope_;
  /// As they were when the current call of an entry began.
  struct {
    Cond errors;
    Cond refusals;
    AtomId firstAtom = 0;
  } beforeCall_;
  size_t keptTurns_ = 0;  ///< Those that the epilogue speaks of.
  PathId firstIgnoredEnd_ = 0;
  PathId firstWidening_ = 0;
  llvm::DenseMap<uint32_t, Cond> standIns_;  ///< For large tests, by their ids.
  uint32_t epoch_ = 0;                       ///< Counts allocations, frees and pinnings.
  llvm::DenseMap<std::pair<uint32_t, uint32_t>, uint8_t> faultsAt_;
  llvm::DenseSet<PathId> allocationPaths_;
  llvm::DenseSet<PathId> eventPaths_;
  /// Those of the ledger's entries, so that one place is noted once in each round.
  llvm::DenseSet<std::tuple<PathId, Round, int>> gapPaths_;  ///< 1 in first turns, else 0.
  llvm::DenseSet<std::tuple<PathId, Shortcut, Bias>> shortcutPaths_;
};

}  // namespace vramscope
