#pragma once

// What one run of the interpreter saw happen, on all paths at once, in the order it met them.
// Only the Recorder writes it.

#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "analyzer/program/api_table.h"
#include "analyzer/program/handle_table.h"
#include "analyzer/state/memory.h"
#include "analyzer/state/paths.h"

namespace vramscope {

using ThreadId = uint32_t;  ///< 0 is the entry's own thread.
using TurnId = uint32_t;    ///< 0 is outside any loop.
using BranchId = uint32_t;  ///< 0 is outside any undecided branch.

/// Which call of the entry is being interpreted.
enum class Round : uint8_t {
  StaticInit,
  First,
  /// On what the calls before it left. The survey gives it the inputs of the first. The count
  /// leaves free those that are not set, and makes as many such calls as the state needs to settle.
  Repeat,
  Other,  ///< Other inputs, and unknown values in the globals that the program writes.
};

/// Whether a call follows an earlier one of the same entry.
constexpr bool isLater(Round round) { return round == Round::Repeat || round == Round::Other; }

enum class Action : uint8_t {
  Alloc,
  Free,
  Pin,
  Unpin,
  Copy,
  Sync,
  Launch,
  Fill,  ///< A memset.
  Use,   ///< A library call is given GPU memory.
  Record,
  Wait,
  Finish,  ///< The host learns, without a sync, that a stream or an event is done.
  Reset,
  Map,  ///< The memory `from` is mapped at `pointer`.
  Unmap,
  Reserve,  ///< The driver or a library takes, keeps or gives back memory of its own.
  Create,   ///< The handle `pointer` is made,
  Destroy,  ///< and ended.
  Read,     ///< By host code, of memory that the GPU owns or has been given.
  Write,
  Release,  ///< Host memory is given up: by free, by delete, or by a vector that grows.
  Request,  ///< A pool of the project's own is asked for memory.
  Leave,    ///< An early return, a goto or a throw.
};

/// What the map lists an action as, if it does.
std::optional<Op> opOf(Action action);

constexpr bool acquires(Action action) { return action == Action::Alloc || action == Action::Pin; }
constexpr bool releases(Action action) { return action == Action::Free || action == Action::Unpin; }
constexpr bool changesMemory(Action action) { return acquires(action) || releases(action); }

constexpr bool isAccess(Action action) { return action == Action::Read || action == Action::Write; }
/// Whether it is no call of CUDA's or of a library's.
constexpr bool isHostCode(Action action) {
  return isAccess(action) || action == Action::Release || action == Action::Leave;
}

/// Where and when something happened.
struct Moment {
  PathId path = 0;  ///< The call itself is the last site.
  Cond when;
  uint32_t time = 0;
  ThreadId thread = 0;
  TurnId turn = 0;
  BranchId branch = 0;
  Round round = Round::First;
  ir::StringId once = 0;  ///< The static or once_flag whose initialisation this is part of,
  TurnId onceTurn = 0;    ///< and the turn that began it. Loops around that do not repeat it.
  /// Not 0 within a callback that unseen code was given: it numbers that run of the callback, whose
  /// place in time is only assumed.
  uint32_t callback = 0;
  uint32_t call = 0;  ///< Numbers the calls of entries from 1; 0 is static initialisation.
};

/// The bytes from one end of a copy to the end of its buffer.
struct Room {
  Cond when;
  ObjectId object = 0;
  Value bytes = nullptr;
  bool isSource = false;
};

/// What a launch is given.
struct KernelCall {
  /// The scalars of a value that are known, by their offsets.
  using Bytes = llvm::SmallVector<std::pair<int64_t, Value>, 1>;

  FunctionId kernel = 0;
  Bytes grid;
  Bytes block;
  std::vector<Bytes> arguments;
};

struct Occurrence : Moment {
  Action action = Action::Alloc;
  const cuda::Api* api = nullptr;
  llvm::StringRef what;  ///< The function or statement, when `api` is null.
  Cond succeeded;
  Value size = nullptr;
  Value pointer = nullptr;  ///< What is allocated or released, or a copy's destination.
  Value from = nullptr;
  llvm::SmallVector<Value, 2> used;     ///< By a launch or a library.
  llvm::SmallVector<Value, 0> carried;  ///< The pointers among what a copy takes to the card.
  // Only in the survey:
  llvm::SmallVector<Value, 0> readOnly;  ///< Those of `used` that a library takes as const.
  std::shared_ptr<const KernelCall> kernel;

  std::vector<Room> rooms;
  Value stream = nullptr;  ///< 0 is the default stream; null when none applies.
  Value event = nullptr;
  Value device = nullptr;  ///< The card that its thread has chosen, unless the call names one.
  Value pool = nullptr;    ///< That it allocates from, if it names one.
  Cond capturing;  ///< Where its thread has a stream capture open that forbids unsafe calls.
  Cond relaxed;    ///< Where its thread has asked to be allowed them.
  /// Where it is not run but becomes a node of `graph`. Once that is launched, a copy's `when` no
  /// longer has these paths, and each launch records the copy again. So it is with allocations and
  /// frees, in the count alone.
  Cond captured;
  Value graph = nullptr;
  Direction direction = Direction::None;
  BlockId block = kNoBlock;
  std::string variable;
  std::string streamName;
  ir::NodeId hostArgument = 0;  ///< The host's end of a copy, in the outermost call that has it.

  bool isListed() const { return opOf(action).has_value(); }
  llvm::StringRef name() const { return api != nullptr ? llvm::StringRef(api->name) : what; }
};

/// One allocation or handle, once.
struct Block {
  ObjectId object = 0;
  uint32_t occurrence = 0;
  std::string variable;
  PathId userSite = 0;  ///< The line that gives it its name.

  Cond keptByCaller;  ///< At the end of the call that made it.
  Cond keptByGlobal;
  bool keptByThread = false;  ///< That global is one of which each thread has its own.
  bool namedByOwner = false;  ///< Its name is that of an owner, not of a raw pointer.
  Cond keptAgain;             ///< By a global, after a second call with the same inputs.
  Cond keptLater;             ///< After one more call.
  uint32_t testedAt = 0;      ///< When the code first asks whether it was made; 0 for never.
  const cuda::HandleKind* kind = nullptr;  ///< Of a handle.

  bool isKept() const { return !(keptByGlobal | keptByCaller).withoutFault().isFalse(); }
};

/// An element is added to a container of the standard library.
struct Insertion : Moment {
  ir::TypeId type = 0;
  Value container = nullptr;
  Value element = nullptr;
  llvm::SmallVector<Value, 1> key;
};

/// A turn or a call ends with a block or handle that it made in a container that is older.
struct Retention {
  uint32_t insertion = 0;
  ObjectId object = 0;
  TurnId turn = 0;  ///< 0 for a call of the entry.
  Cond when;
};

/// A static's destructor makes a call after CUDA has shut down, and does not survive its error.
struct LateCall {
  PathId path = 0;
  llvm::StringRef function;
  const ir::Global* variable = nullptr;
};

struct Turn {
  TurnId parent = 0;
  PathId path = 0;  ///< Of the loop.
  uint32_t index = 0;
  bool summary = false;       ///< It stands for all the remaining turns,
  Value times = nullptr;      ///< which are this many; null when not known.
  bool mayStopEarly = false;  ///< Then `times` is only the most that they can be.
  Cond when;                  ///< The paths that begin the turn.
  Value trips = nullptr;      ///< All the loop's turns; null when not known.
  bool written = true;        ///< False for a loop that a constructor or container implies.
  Cond entered;               ///< The paths that reach the loop.
  bool tooLong = false;       ///< It is a summary for no other reason than the loop's length.
  Cond firstTest;             ///< Whether the loop has a turn at all.
  // Of a summary:
  Cond repeats;                 ///< The paths on which another turn follows.
  std::vector<Value> counters;  ///< The symbols that gain the same in every turn.
};

struct Hold : Moment {
  Value mutex = nullptr;
  std::string name;
  std::string mutexName;
  bool keepsMutexName = false;  ///< The mutex is a guarded global, whatever expression led to it.
  PathId site = 0;              ///< The line that takes it, outside any guard class.
  Cond open;
  bool shared = false;      ///< Other threads may hold it too.
  bool signalling = false;  ///< It guards a queue or a condition variable.
  std::vector<Moment> releases;

  Cond heldAt(uint32_t at) const;
};

struct Thread {
  Moment start;
  uint32_t end = 0;  ///< The time at which its body was done.
  std::vector<Moment> joins;
  bool sharesWork =
      false;  ///< Which work falls to it, and which to its siblings, is a matter of timing.
  bool isJob = false;    ///< A task on a queue, not a thread of its own.
  Value team = nullptr;  ///< If it does the work of several threads: how many.
};

/// 32-bit arithmetic that may lose bits.
struct Narrowing {
  PathId path = 0;
  Cond when;
  std::optional<Wide> exact;  ///< The true result, when it is known to have wrapped.
  Value left = nullptr;
  Value right = nullptr;
};

/// One call of an entry.
struct EntryCall {
  uint32_t time = 0;  ///< At which it begins.
  Round round = Round::First;
  SymbolId firstSymbol = 0;  ///< The unknowns from this one on are its own, or a later call's.
  ObjectId firstObject = 0;  ///< Likewise.
};

struct History {
  std::deque<Occurrence> occurrences;
  std::vector<Block> blocks;
  // Only rules read these:
  std::vector<Block> handles;
  std::vector<Insertion> insertions;
  std::vector<Retention> retentions;
  std::deque<Occurrence> epilogue;  ///< What the destructors of statics do as the process ends.
  std::vector<LateCall> lateCalls;

  std::vector<Turn> turns{Turn{}};
  std::deque<Hold> holds;
  std::deque<Thread> threads{Thread{}};

  std::vector<Narrowing> narrowings{Narrowing{}};
  std::vector<PathId> faults{0};  ///< For each fault, the call that fails.

  std::vector<EntryCall> calls{EntryCall{.round = Round::StaticInit}};
  /// Atoms that say whether the caller calls an entry, and not what the program does.
  llvm::DenseSet<AtomId> choices;
  std::vector<PathId> abridged;  ///< Loops that the repeated call left after their first turn.
  std::vector<std::string> warnings;
  Cond laterErrors;          ///< Where a call after the first fails.
  bool alwaysFails = false;  ///< No path of the first call succeeds.

  /// The paths without a fault on which something else fails: the process aborts or ends with an
  /// error, an exception leaves the entry, or a function gives up after a call to the system.
  Cond errors;
  Cond refusals;                    ///< Those that throw or return what looks like an error code.
  Cond halted;                      ///< The paths that the first call never returns on.
  Cond completed;                   ///< Those of them that exit in good order.
  Cond mainPath = Cond::of(true);   ///< Where nothing fails.
  Cond usualPath = Cond::of(true);  ///< The same without refusals, if any is left.
  uint32_t clock = 0;
  bool usesCuda = false;     ///< A call has started CUDA.
  bool asksForCard = false;  ///< The entry's own thread has asked which card it is on.
  /// Where a known text is read as a number that its type cannot hold; 0 for nowhere.
  PathId overflow = 0;
  bool captures = false;    ///< A stream capture has begun.
  uint64_t steps = 0;       ///< That the run took.
  bool isCutShort = false;  ///< The budget ran too low for further calls of the entry.
  bool finished = true;     ///< False when a budget ended the run.

  /// Whether an object was there before the entry's present call, or may be there after it.
  bool outlivesCall(ObjectId id, const Object& object) const {
    return object.storage == Storage::Global || object.storage == Storage::External ||
           (object.storage == Storage::Heap && id < calls.back().firstObject);
  }
  /// Whether `moment` is in the first turn of every loop around it.
  bool inFirstTurn(const Moment& moment) const;
  bool inSummary(const Moment& moment) const;
  bool isWithin(const Moment& moment, TurnId turn) const;
  bool isInLoop(const Moment& moment, PathId loop) const;
  /// Visits every member that holds a path.
  void forEachPath(llvm::function_ref<void(PathId&)> visit);
  /// The outermost loop turn around `moment`, or 0.
  TurnId outermostTurn(const Moment& moment) const;
};

}  // namespace vramscope
