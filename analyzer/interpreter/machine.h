#pragma once

// The abstract interpreter.
//
// It runs every path of an entry at once. `path()` is the condition under which the current
// statement runs; a branch narrows it, and a return, break, goto or throw sets its share aside
// until control rejoins. Each statement is visited once for each call path and loop turn.

#include <llvm/ADT/DenseSet.h>
#include <llvm/Support/GlobPattern.h>

#include "analyzer/interpreter/history.h"
#include "analyzer/interpreter/inputs.h"
#include "analyzer/program.h"

namespace vramscope {

class Machine;

/// The interpreter recurses as deeply as the code nests and calls.
inline constexpr unsigned kInterpreterStackBytes = 1024U << 20U;

enum class Mode : uint8_t {
  Survey,  ///< Inputs are unknown and CUDA calls may fail: finds events, formulas and faults.
  Count,   ///< The scenario applies and only the main path is followed: finds numbers.
};

/// What all runs over one program share.
struct Workspace {
  const Program& program;
  Scenario& scenario;
  std::span<const llvm::GlobPattern> hostOnly;
  Paths paths;
  /// Where set-up entries put GPU memory, by the type and offsets that lead to the pointer.
  llvm::DenseMap<uint64_t, Space> handedOut = llvm::DenseMap<uint64_t, Space>();
  /// Functions that only crunch data: by their signature, and by what they were seen to do.
  llvm::DenseMap<FunctionId, bool> crunchers = llvm::DenseMap<FunctionId, bool>();
  llvm::DenseSet<FunctionId> watchedCrunchers = llvm::DenseSet<FunctionId>();
};

/// A call to a function that is modelled instead of interpreted.
struct Call {
  const ir::Node& node;
  FunctionId id;
  const ir::Function& callee;
  Value place = nullptr;  ///< Where a result of class type goes.
  Value self = nullptr;
  llvm::ArrayRef<Value> arguments;
  llvm::ArrayRef<ir::NodeId> nodes;  ///< Of all the values passed; empty for a library's own call.
  const ir::Node* initializer = nullptr;

  size_t hidden() const { return (place != nullptr ? 1 : 0) + (self != nullptr ? 1 : 0); }
};

/// Returns the call's result: a scalar, an address for a reference, or anything for void.
using Model = Value (*)(Machine&, const Call&);

/// A value of a known type, for a library to pass to the user's code.
struct Typed {
  Value address;
  ir::TypeId type;
};

/// The methods are grouped by the file that defines them.
class Machine {
 public:
  Machine(Workspace& workspace, Notebook& notebook, Mode mode);
  Machine(const Machine&) = delete;
  Machine& operator=(const Machine&) = delete;

  const Program& program() const { return program_; }
  Terms& terms() { return terms_; }
  Memory& memory() { return memory_; }
  History& history() { return history_; }
  Mode mode() const { return mode_; }
  Cond path() const { return path_; }
  Value nothing() const { return nothing_; }

  // entries.cpp
  /// Interprets static initialisation and then an entry, if any. `foreign` lists the globals whose
  /// values other entries decide.
  void runFirstCall(FunctionId entry, llvm::DenseSet<ir::StringId> foreign);
  void runLaterCalls(FunctionId entry);
  /// Notes in the workspace which pointers of the entry's results lead to GPU memory.
  void publishResults();
  /// Has `function` called when main returns.
  void atExit(Value function) { exitHandlers_.push_back({path_, function}); }

  // records.cpp
  Moment now(const ir::Node& node);
  Occurrence& record(const ir::Node& node, Action action);
  void reportGap(const ir::Node& node, GapKind kind, std::string subject, std::string message);
  /// The paths on which the call at `node` fails. False in the counting run, and once a call site
  /// has had its share of faults.
  Cond fault(const ir::Node& node, bool acquires);
  /// Notes that host code reads or writes through `pointer`, if that may be a freed block.
  void noteHostAccess(const ir::Node& node, Value pointer);
  /// Ends the current paths; `failure` tells an abort from an orderly exit.
  void halt(const ir::Node& node, bool failure);

  // access.cpp
  Value create(Object object);
  Value load(Value pointer, ir::TypeId type, ir::StringId text = 0);
  /// For the cells that models keep inside library objects. Unknown ones get `name`.
  Value loadNumber(Value pointer, Scalar type, const std::string& name);
  Value loadPointer(Value pointer, int64_t stride, const std::string& name, bool nullable = true);
  void store(Value pointer, Value value);
  /// A store of a value that was computed from the old one, which a loop's summary must forget.
  void update(Value pointer, Value before, Value value, const ir::Node* node = nullptr);
  void copy(Value to, Value from, ir::TypeId type, ir::StringId text = 0);
  void copyBytes(Value to, Value from, int64_t bytes);
  void fill(Value pointer, int64_t bytes, Value value);
  /// Makes the content of a range unknown.
  void forget(const ir::Node& cause, Value pointer, int64_t bytes);
  /// Notes that code which is not followed now has the blocks that `value` leads to.
  void escape(Value value);
  /// The Addresses that a pointer can be on the current paths.
  llvm::SmallVector<Case, 2> targets(Value pointer);

  // unknowns.cpp
  /// An unknown result of the code at `node`.
  Value unknown(const ir::Node& node, ir::TypeId type, Source source = Source::Unseen);
  Value unknownNumber(const ir::Node& node, Scalar type, const std::string& name);
  /// An input that is the same everywhere, with the value that it has unless the scenario sets it.
  Value deviceInput(const std::string& name, Scalar type, std::optional<Wide> usual = {});

  // naming.cpp
  /// An access path as the outermost caller spells it; `sole` drops a wrapper's only member.
  std::string outermostSpelling(ir::NodeId node, bool sole);
  std::string spellingOf(const Call& call, size_t argument, bool sole = true);

  // control.cpp
  /// Runs one or both parts, each on its share of the current paths, and merges their values.
  Value branch(Cond condition, llvm::function_ref<Value()> then,
               llvm::function_ref<Value()> otherwise);
  void when(Cond condition, llvm::function_ref<void()> action);

  // loops.cpp
  /// Runs `body` for each index below `count`, as a loop of the program would be run.
  void repeat(const ir::Node& node, Value count, llvm::function_ref<void(Value)> body);

  // calls.cpp
  Value invoke(const ir::Node& site, FunctionId id, llvm::ArrayRef<Value> values,
               llvm::ArrayRef<ir::NodeId> nodes = {});

  // callables.cpp
  /// Calls a function, function pointer or function object as std::invoke would.
  Value invokeCallable(const ir::Node& site, Typed callable, llvm::ArrayRef<Typed> arguments,
                       Value place = nullptr);
  Value invokePointer(const ir::Node& site, Value callee, llvm::ArrayRef<Value> values,
                      ir::TypeId result);
  void destroy(const ir::Node& site, Value object, ir::TypeId type);
  void copyConstruct(const ir::Node& site, Value place, Value from, ir::TypeId type);
  /// Runs the call's Initializer at `place`.
  void construct(const Call& call, Value place);
  ir::TypeId parameterType(const Call& call, size_t argument) const;
  /// The call's arguments from `first` on, each in memory of its own if it came by value.
  llvm::SmallVector<Typed> typedArguments(const Call& call, size_t first);

  // unseen.cpp
  /// What a call may do when nothing is known of the function.
  Value unseenCall(const Call& call);

  // threads.cpp
  void lock(const Call& call, Value mutex, const std::string& name);
  void unlock(const ir::Node& node, Value mutex);
  bool holdsLock() const;
  /// Takes a call of the project's own `lock()` or `unlock()`, just run, for that of a mutex.
  void noteOwnMutex(const Call& call, size_t holdsBefore);
  /// Interprets a thread's body on the spot. Returns its handle.
  Value spawn(const ir::Node& node, bool isJob, llvm::function_ref<void()> body);
  void join(const ir::Node& node, Value handle);
  /// Blocks until other threads have made `ready` true; null stands for the enclosing loop's test.
  void await(const ir::Node& node, llvm::function_ref<Cond()> ready);
  void once(Value flag, ir::StringId name, llvm::function_ref<void()> body);
  bool onSpawnedThread() const { return thread_ != 0; }
  /// The current thread takes its work from a counter that others share.
  void noteSharedWork() { history_.threads[thread_].sharesWork = true; }

  /// The card that cudaSetDevice chose for this thread.
  Value currentDevice = nullptr;

 private:
  struct Breakable {
    Cond breaks;
    Cond continues;
    bool isLoop = true;
  };
  struct Frame {
    FunctionId id = 0;
    const ir::Function* function = nullptr;
    Frame* caller = nullptr;
    PathId path = 0;
    unsigned depth = 0;
    Cond entered;
    llvm::ArrayRef<ir::NodeId> argumentNodes;
    llvm::SmallVector<Value, 12> slots;
    llvm::SmallVector<Case, 1> results;
    Cond returned;
    llvm::SmallVector<Breakable, 2> breakables;
    std::map<int64_t, Cond> jumps;
  };
  struct Cleanup {
    const ir::Node* node;
    Cond when;
    size_t thrownBefore;
  };
  struct Thrown {
    Cond when;
    ir::TypeId type;
    Value object;
  };
  /// A cell that a loop's turn computed from its old value.
  struct Change {
    Value address;
    Value before;
    const ir::Node* node;
  };
  /// What to make when a cell of unknown content is read.
  struct Wanted {
    Scalar type;
    bool isPointer = false;
    bool nullable = true;
    int64_t stride = 0;
    llvm::function_ref<std::string()> name;
  };
  struct LoopCode;
  struct LoopRun;
  /// How much had been acquired when a statement began, so that it can name what it acquires.
  struct Mark {
    size_t blocks;
    size_t holds;
  };

  // entries.cpp
  void runWithinLimits(FunctionId entry, llvm::function_ref<void()> calls);
  void callEntry(FunctionId entry, Round round);
  llvm::SmallVector<Value> makeArguments(FunctionId entry);
  void runExitHandlers(const ir::Node& site);
  void forgetGlobals();
  void noteSurvivors(Round round, Value result);
  Value globalAddress(ir::StringId link);

  // records.cpp
  PathId pathTo(const ir::Node& node);
  /// Takes the current paths off the main path. False when that would leave none.
  bool markFailure(const ir::Node& node, llvm::StringRef what);
  void recordLeave(const ir::Node& node, llvm::StringRef what);

  // access.cpp
  Value read(Value pointer, const Wanted& wanted);
  Value readCell(Value address, const Wanted& wanted, Cond care);
  Value typicalFor(Value address);
  void loseInterleaved(Value address);
  Value readFilled(Value address, const Wanted& wanted, Cond care);
  Value readAliased(Value address, const Wanted& wanted, Cond care);
  void noteDereference(Value address);
  void writeCell(Value address, Value value, Cond when);
  /// Trades a number that many tests of data went into for one symbol.
  Value untangle(Value value);
  bool variesNow(Value pointer);
  Value forgotten(const ir::Node& cause);

  // unknowns.cpp
  Value materialize(Value marker, Value address, const Wanted& wanted);
  Value mint(Symbol symbol, const Wanted& wanted, std::optional<int64_t> element, Object pointee);
  Value mintNumber(Symbol symbol, Scalar type, std::optional<int64_t> element);
  Wanted wantedFor(ir::TypeId type, llvm::function_ref<std::string()> name) const;
  /// Notes the name that an unknown is read under, or gives it the scenario's value.
  Value observe(const ir::Node& node, Value value);
  void nameResult(const ir::Node& store, ir::StringId text, Value value);
  Value bindByName(const ir::Node& node, Value value);

  // naming.cpp
  llvm::SmallVector<Spelling, 4> spellings(llvm::StringRef text, bool throughScalars);
  Value withName(const ir::Node& node, ir::StringId text, Value value);
  /// Makes an input of a number that a call has pieced together from the bytes of a buffer.
  Value withoutParsing(const ir::Node& call, Value result, size_t firstSymbol);
  Mark mark() const { return {history_.blocks.size(), history_.holds.size()}; }
  void nameStored(Mark since, const ir::Node& store, Value value);
  void nameAcquired(Mark since, const ir::Node& call, FunctionId callee,
                    llvm::ArrayRef<Value> values);
  void nameAdopted(const ir::Node& call, const ir::Function& callee, llvm::ArrayRef<Value> values);
  void nameBlock(Mark since, const ir::Node& site, llvm::StringRef name, Value holder, bool direct,
                 bool byOwner = false);

  // expressions.cpp
  Value evaluate(ir::NodeId id);
  Value evaluateChild(const ir::Node& node, size_t index) {
    return evaluate(program_.children(node)[index]);
  }
  Value slotAddress(size_t slot);
  void declare(size_t slot);
  Value evaluateStore(const ir::Node& node);
  Value evaluateUpdate(const ir::Node& node);
  Value evaluateOpaque(const ir::Node& node);
  Value evaluateNew(const ir::Node& node);
  Value arithmetic(const ir::Node& node, Value left, Value right, Scalar type);
  Value convert(const ir::Node& node, Value operand);
  Scalar scalar(ir::TypeId type) const { return Scalar::of(program_.type(type)); }

  // control.cpp
  Value evaluateControl(const ir::Node& node);
  Value evaluateSteps(const ir::Node& node);
  Value evaluateScope(const ir::Node& node);
  void runCleanups(size_t base, bool keepExtended);
  void evaluateSwitch(const ir::Node& node);
  void evaluateReturn(const ir::Node& node);
  void evaluateAssert(const ir::Node& node);
  /// The share of the current paths on which a condition holds, and the rest.
  std::pair<Cond, Cond> split(Cond condition);

  // exceptions.cpp
  void evaluateThrow(const ir::Node& node);
  void evaluateTry(const ir::Node& node);
  /// Ends the paths that exceptions after the first `base` are leaving on.
  void terminateOnThrow(size_t base);

  // loops.cpp
  void evaluateLoop(const ir::Node& node);
  Value remainingTurns(const ir::Node& node);
  void runLoop(const LoopCode& code);
  bool mayAbridge(const LoopCode& code, const LoopRun& run);
  bool mustSummarize(const LoopCode& code, const LoopRun& run);
  void runTurn(const LoopCode& code, LoopRun& run, Turn turn);

  // summaries.cpp
  void summarize(const LoopCode& code, LoopRun& run);
  std::vector<Change> changesSince(size_t journalSize, uint32_t stamp);
  Value laterValue(const Change& change, Value current, Value remaining, const LoopCode& code);
  Value finalValue(const LoopCode& code, const LoopRun& run, const Change& change);

  // calls.cpp
  Value evaluateCall(const ir::Node& node);
  Value interpret(const Call& call, llvm::ArrayRef<Value> values);
  /// The result of a call that need not, or cannot, be entered; else null.
  Value shortcut(const Call& call, PathId& path);

  // crunching.cpp
  /// The state of the run when a call without CUDA began.
  struct Watch {
    uint64_t steps;
    size_t objects;
    size_t writes;
    size_t gaps;
  };
  bool onlyCrunchesData(FunctionId id);
  bool hasRunAllStores(FunctionId root);
  void learnFromCall(const Call& call, llvm::ArrayRef<Value> values, const Watch& watch);
  Value skipCruncher(const Call& call, llvm::ArrayRef<Value> values);
  void noteWrite(ObjectId id) {
    if (watches_ != 0 && !memory_[id].isScalarSlot &&
        (writtenObjects_.empty() || writtenObjects_.back() != id))
      writtenObjects_.push_back(id);
  }

  // abandoning.cpp
  /// Runs code without CUDA in it. False when it was given up; the current paths then go on.
  bool attempt(const ir::Node& node, llvm::function_ref<void()> code);
  /// The code has reached CUDA, or a thread, through a pointer: it can no longer be given up.
  void commitToAttempt();
  Value skipAbandoned(const Call& call);
  void forgetWritten(const ir::Node& cause, ObjectId id);
  void forgetAssignedLocals(const ir::Node& code);

  // callables.cpp
  Value dispatchVirtual(const ir::Node& node, FunctionId target,
                        llvm::MutableArrayRef<Value> values, size_t self,
                        llvm::ArrayRef<ir::NodeId> nodes);
  /// Calls a function whose address was taken, which for a virtual one is its overrider's.
  Value invokeByAddress(const ir::Node& site, FunctionId id, llvm::ArrayRef<Value> values);
  Value evaluateIsA(const ir::Node& node);
  bool derives(ir::TypeId type, ir::TypeId base) const;
  Value callAdapted(const ir::Node& site, FunctionId id, Value self,
                    llvm::ArrayRef<Typed> arguments, Value place);

  // unseen.cpp
  Value skipCall(const Call& call);
  void forgetArgument(const Call& call, size_t index, Value value);
  void forgetCaptures(const Call& call, Value closure, const ir::Type& type);
  void invokeCallbacks(const Call& call);
  bool isHostOnly(const ir::Function& function) const;

  Workspace& workspace_;
  const Program& program_;
  Notebook& notebook_;
  Mode mode_;
  Terms terms_;
  Memory memory_;
  History history_;
  Value nothing_;

  // Control.
  Cond path_ = Cond::of(true);
  Cond halted_;
  Frame* frame_ = nullptr;
  std::vector<Cleanup> cleanups_;
  std::vector<Thrown> thrown_;
  std::vector<Thrown> handling_;
  BranchId branch_ = 0;
  Round round_ = Round::StaticInit;
  ir::StringId once_ = 0;
  TurnId onceTurn_ = 0;
  llvm::DenseMap<Value, Cond> onceDone_;
  uint32_t callback_ = 0;
  std::vector<Case> exitHandlers_;

  // Loops.
  TurnId turn_ = 0;
  uint32_t stamp_ = 0;  ///< Counts the turns of all loops.
  unsigned loopDepth_ = 0;
  unsigned eventLoopDepth_ = 0;
  bool inHostLoop_ = false;  ///< The innermost loop makes no CUDA call.
  std::vector<Change> journal_;
  llvm::DenseSet<SymbolId> activeTurnSymbols_;
  bool inHostSummary_ = false;
  uint64_t dataTouches_ = 0;  ///< Counts unknowns made and floating-point values stored.

  // Threads and locks.
  ThreadId thread_ = 0;
  std::vector<uint32_t> openHolds_;
  std::vector<ThreadId> pendingJobs_;
  std::vector<std::pair<Value, Scalar>>* watchedReads_ = nullptr;
  std::vector<std::pair<Value, Scalar>> testReads_;

  // Memory and unknowns.
  llvm::DenseMap<ir::StringId, Value> globals_;
  llvm::DenseMap<std::pair<ir::StringId, ThreadId>, Value> threadLocals_;  ///< Of started threads.
  llvm::DenseMap<ir::StringId, Value> literals_;
  llvm::DenseSet<ir::StringId> foreign_;
  std::vector<ObjectId> freeScalars_;
  std::vector<uint64_t> forgettings_{0};
  llvm::DenseMap<uint64_t, uint32_t> ordinals_;
  llvm::DenseMap<std::pair<uint64_t, uint32_t>, Value> minted_;
  llvm::DenseMap<Value, Value> untangled_;
  llvm::StringMap<Value> deviceInputs_;
  llvm::DenseSet<std::pair<SymbolId, ir::NodeId>> observed_;
  llvm::DenseMap<ir::NodeId, bool> nameable_;
  llvm::DenseMap<std::pair<uint64_t, Value>, Value> named_;
  llvm::DenseMap<PathId, const Setting*> settingAt_;
  llvm::SmallVector<Value> arguments_;
  llvm::SmallVector<Value> entrySlots_;
  Value result_ = nullptr;

  // Budgets.
  uint64_t steps_ = 0;
  uint64_t hostDeadline_ = 0;
  PathId lastCall_ = 0;
  llvm::DenseMap<std::pair<uint32_t, uint32_t>, uint8_t> faultsAt_;
  uint32_t epoch_ = 0;  ///< Counts allocations, frees and pinnings.
  std::array<llvm::DenseSet<PathId>, 2>
      eventPaths_;  ///< Of allocations, and of all that is listed.
  llvm::DenseSet<PathId> gapPaths_;
  llvm::DenseSet<std::pair<PathId, ObjectId>> hostAccesses_;
  llvm::DenseMap<FunctionId, Model> models_;
  bool attempting_ = false;
  llvm::DenseSet<ir::NodeId> abandoned_;
  unsigned watches_ = 0;
  std::vector<ObjectId> writtenObjects_;  ///< Since the outermost watched call began.
  std::vector<bool> storesRun_;           ///< By node.
};

/// Combines two hashes, the same way in every run.
inline uint64_t mix(uint64_t a, uint64_t b) {
  a = (a + 0x632BE59BD9B4E019ULL) * 0xBF58476D1CE4E5B9ULL;
  a = ((a ^ a >> 31U) + b) * 0x9E3779B97F4A7C15ULL;
  return (a ^ a >> 29U) >> 2U;
}

}  // namespace vramscope
