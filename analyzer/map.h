#pragma once

// The allocation map: everything that vramscope knows about a project, as plain data. Reports, the
// gate and `confirm` read nothing else. docs/map-format.md describes its JSON form.

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "analyzer/formulas.h"

namespace vramscope {

/// A count or a size in bytes; empty when it is not known.
using Amount = std::optional<uint64_t>;
/// What an amount lies between, in every run with the given inputs in which nothing fails.
struct Bounds {
  uint64_t atLeast = 0;
  Amount atMost;  ///< Empty when there is no bound.
};

enum class Op : uint8_t { Alloc, Free, Pin, Unpin, Copy, Sync, Launch };
enum class Space : uint8_t { None, Device, Pinned, Managed };
enum class Phase : uint8_t { Init, FirstUse, PerCall };
/// What a first use happens once for, from the rarest to the most frequent.
enum class OnceFor : uint8_t { Process, Card, Thread, Object, Key };
enum class Held : uint8_t { Always, Sometimes };
enum class Level : uint8_t { Note, Warning, Error };
enum class HostMemory : uint8_t { None, Pageable, Pinned, Unknown };
enum class Direction : uint8_t {
  None,
  HostToDevice,
  DeviceToHost,
  DeviceToDevice,
  HostToHost,
  Unknown
};

/// `file` is relative to the project, or NAME/... within a dependency.
struct Location {
  std::string file;
  unsigned line = 0;
  unsigned column = 0;
  auto operator<=>(const Location&) const = default;
};

/// One call site of a path.
struct Frame {
  Location at;
  std::string function;  ///< The function that holds the site, without template arguments.
  unsigned endLine = 0;  ///< Where the call's text ends.
  unsigned endColumn = 0;
  bool startsThread = false;  ///< The next frame runs on another thread.
};

/// The calls of an entry that stand for all.
enum class Occasion : uint8_t {
  FirstCall,
  SecondCall,  ///< With the same inputs.
  OtherCall,   ///< With other inputs, and unknown values in the globals that the program writes.
};
inline constexpr unsigned kOccasions = 3;

/// One of Map::formulas for each Occasion; empty when they are not known.
using Times = std::vector<FormulaId>;

struct LockState {
  std::string name;   ///< Of the guard, else of the mutex.
  std::string mutex;  ///< The mutex as the source spells it.
  Held held = Held::Always;
  Location acquired;
  std::string reason;  ///< One sentence: why the event is inside the lock.
  /// What holds the mutex, then `+` and its offset there; empty when that is not known.
  std::string object;
  bool local = false;     ///< The mutex may be one that no other call or thread shares.
  bool outlived = false;  ///< The event's thread may run on after its starter releases the lock.
  Times times;            ///< How often the event is inside, if that is not always.
};

/// A named intermediate of a formula.
struct Definition {
  std::string name;
  std::string expr;
  Location at;
  std::string value;  ///< Under the scenario; empty when not known.
};

/// The size of one occurrence of an event.
struct Size {
  std::string expr;
  Amount bytes;     ///< Empty too when occurrences differ:
  Amount minBytes;  ///< then these give the range.
  Amount maxBytes;
  std::vector<Definition> where;    ///< Each name is defined before it is used.
  std::string cases;                ///< "8 GiB if lot_of_memory, else 4 GiB", or empty.
  std::string shape;                ///< A hash of the formula that no renaming changes.
  std::vector<std::string> inputs;  ///< The inputs that the formula depends on.
  std::vector<FormulaId> formulas;  ///< Of an allocation: in its first turn, and in later ones.
};

/// What makes a first use happen again.
struct Emptier {
  std::string
      function;  ///< Whose call does so; empty for a call of its own entry with another key.
  Location at;   ///< Of that function, or of the free.
};

/// The occurrences of an event on one card, in a later call, while other threads work on others.
struct CardShare {
  unsigned card = 0;
  uint64_t count = 0;
  uint64_t bytes = 0;
};

/// One CUDA call, reached by one call path.
struct Event {
  std::string id;
  Op op = Op::Alloc;
  std::string api;
  Space space = Space::None;
  std::string variable;  ///< The buffer concerned; for a launch, the kernel.
  std::string entry;
  std::string program;      ///< The file with `main`, when the project has several; else empty.
  std::vector<Frame> path;  ///< Outermost first, the CUDA call last. Never empty.
  unsigned userFrame = 0;   ///< The index in `path` of the user's own line, outside any wrapper.
  std::string wrapper;      ///< The function that the user's line calls; empty for a direct call.
  Phase phase = Phase::PerCall;
  std::string phaseReason;
  std::string once;  ///< Identifies the static or once_flag whose initialisation it is part of.
  std::vector<OnceFor> onceFor;  ///< Of a first use that allocates or pins.
  std::vector<Emptier> emptiedBy;
  std::vector<LockState> locks;
  Size size;
  Amount count;  ///< Occurrences in the entry's first call.
  Amount totalBytes;
  Amount steadyCount;  ///< Occurrences in each call once the state has settled.
  Amount steadyTotalBytes;
  Bounds total;            ///< Of the bytes in the first call,
  Bounds steadyTotal;      ///< and in each later one.
  std::string countExpr;   ///< The turns of the loops around it, as a formula; empty outside loops.
  std::string condition;   ///< When it happens; empty for always.
  bool inLoop = false;     ///< Inside a loop of the entry's call.
  bool errorPath = false;  ///< Happens only after a failure.
  bool blocking = false;   ///< The host waits for the GPU here.
  bool scopeEnd = false;   ///< Run by a destructor where a scope ends.
  std::string stream;
  std::vector<std::string> freedBy;
  std::string keptBy;  ///< For memory that outlives the call: "caller", "global" or "unseen code".
  bool hoistable = false;  ///< Per-call, and the same size whenever the inputs are the same.
  Direction direction = Direction::None;
  HostMemory hostMemory = HostMemory::None;
  Times times;  ///< In one call. Of an allocation or pinning, or of a sync or copy inside a lock.
  bool pooled = false;    ///< An allocation from a stream-ordered pool,
  bool poolHit = false;   ///< which in later calls has kept enough for it.
  bool ready = false;     ///< An upload of the caller's memory, which the entry does not write.
  bool needless = false;  ///< A sync with nothing queued since the one before.
  bool onCard = false;    ///< A copy between the device's own memory, though marked otherwise.
  Amount extent;          ///< The bytes of the host that a copy touches in one call, each once.
  std::vector<CardShare> sideBySide;
  /// The call paths of the first and the last call that may touch an allocation; empty if none
  /// does.
  std::vector<Frame> firstUse;
  std::vector<Frame> lastUse;
  bool usesKnown = false;  ///< No other code can touch it.
  /// Each call that may touch or free it, at the line where its path parts from the allocation's.
  std::vector<Location> usedAt;
  std::string hostVariable;  ///< The host's end of a copy, as the outermost caller names it,
  Location hostNamedAt;      ///< and where that is.

  const Frame& userLine() const { return path[userFrame]; }
};

/// The most requested bytes that are live at one time.
struct Peak {
  Amount bytes;          ///< Set only when the bounds meet.
  uint64_t atLeast = 0;  ///< As in Bounds.
  Amount atMost;
  std::vector<std::string> live;     ///< Allocations live at that time, by event id.
  std::vector<std::string> missing;  ///< Inputs that would make `bytes` known.

  /// Takes the upper bound away.
  void open() { bytes = atMost = std::nullopt; }
  /// Whether the code that was read has one peak, which `live` then lists.
  bool isSettled() const {
    return bytes || (!atMost && missing.empty() && !live.empty() && atLeast != 0);
  }
};

struct FootprintPart {
  std::string what;
  uint64_t bytes = 0;
};

/// The most that the driver would show as used. docs/footprint.md says what its bounds assume.
struct Footprint {
  Amount bytes;  ///< An estimate: the sum of the parts.
  uint64_t atLeast = 0;
  Amount atMost;
  /// The most that a card must have for it: `atMost`, without what the driver can take back from
  /// pools. It leaves out what `open` names.
  Amount needs;
  std::vector<FootprintPart> parts;
  std::vector<std::string> open;  ///< Calls of libraries that take memory of no known size.

  bool empty() const { return parts.empty(); }
};

struct CardPeak {
  std::optional<unsigned> card;  ///< Empty for those that an unset input chooses.
  Peak device;
  Footprint footprint;
  Bounds perWorker;  ///< What each further worker adds.
  /// The lock on which workers take turns, if they add less for that.
  std::string turnLock;
  Bounds perCall;  ///< What each would add without it.

  const Bounds& ownMemory() const { return turnLock.empty() ? perWorker : perCall; }
};

struct Peaks {
  Peak device;  ///< Managed memory included; with several cards, the fullest one.
  Peak pinned;
  // Only in the peak of the whole map, and not in the maps of release 0.1.0:
  Footprint footprint;
  std::vector<CardPeak> cards;
};

/// One block of memory on an entry's timeline. Steps count allocations, frees and lock changes.
struct Lifetime {
  std::string event;
  Amount bytes;
  unsigned begin = 0;
  std::optional<unsigned> end;  ///< Empty when the block outlives the call.
  unsigned card = 0;
};

struct LockSpan {
  std::string name;
  unsigned begin = 0;
  unsigned end = 0;
};

struct Timeline {
  unsigned steps = 0;
  std::vector<Lifetime> blocks;
  std::vector<LockSpan> locks;  ///< Guarded locks only.
  bool truncated = false;       ///< There were too many blocks to list.
};

/// A call that touches a block, or a whole loop of them.
struct BlockUse {
  unsigned begin = 0;
  unsigned end = 0;
  Location at;  ///< As in Event::usedAt.
  /// It is a memset, or an upload of pageable memory, that no other work is ordered by.
  bool fills = false;
};

/// One block of the card, and when it is in use. The times only order the calls of one entry.
struct Stay {
  std::string event;
  uint64_t bytes = 0;
  unsigned begin = 0;
  unsigned end = 0;
  unsigned firstUse = 0;  ///< As `begin` and `end`, unless all its uses are known.
  unsigned lastUse = 0;
  bool isUnused = false;
  bool isCached = false;       ///< A later turn frees it, and with other inputs might use it.
  std::vector<BlockUse> uses;  ///< In order; empty unless all are known.
  std::string doubt;           ///< Why they are not.
  bool isConcurrent = false;   ///< The entry has work that runs beside the host or other work,
  bool freeWaits = false;      ///< and the free of this block may be what waits for some of it.
};

enum class EntryKind : uint8_t { Hot, Setup, Main, StaticInit };

struct Entry {
  std::string name;
  std::string program;
  EntryKind kind = EntryKind::Hot;
  Location at;
  Peaks firstCall;
  Peaks steadyState;           ///< Of any later call, with what those before it left behind.
  Timeline timeline;           ///< Of the first call.
  std::vector<Stay> schedule;  ///< Of the first call, if its peak is exact.
  std::vector<std::string> parameters;
  Times success;  ///< Where nothing fails.
};

/// One place where an entry takes a lock that is guarded or has events inside it.
struct Region {
  std::string lock;
  std::string mutex;
  std::string entry;
  std::string program;
  bool guarded = false;
  Location acquired;
  std::vector<Location> released;
  Peaks firstCall;
  Peaks steadyState;
  std::string object;  ///< As in LockState.
};

/// A value that sizes or counts depend on and that the source does not fix.
struct Input {
  std::string name;
  std::string type;  ///< "uint64", "int32", "bool", "double"...
  Location at;
  std::optional<Number> value;
  std::string source;  ///< Of the value: "scenario", "device" or "default"; empty when unset.
  std::optional<Number> atLeast;  ///< Of an input that is given a range in place of a value.
  std::optional<Number> atMost;
};

struct Step {
  Location at;
  std::string message;
};

/// One more line at which the cause of a finding shows.
struct Symptom {
  Location at;
  std::string message;
  std::string event;
};

struct Finding {
  std::string rule;
  Level level = Level::Warning;
  Location at;
  std::string message;
  std::vector<Step> related;  ///< The steps that lead there, in order.
  std::string fix;
  std::string event;   ///< The id of the event concerned.
  std::string reason;  ///< Of the `allow` comment, in Map::accepted.
  /// What has to be changed, where that is not `at`. Findings of a rule with one cause are one.
  std::string cause;
  std::vector<Symptom> places;
};

enum class GapKind : uint8_t {
  Parse,         ///< Clang reported an error or crashed.
  UnseenCall,    ///< A call to a function whose body is not in sight.
  IndirectCall,  ///< A call whose target is not known.
  Unsupported,   ///< A construct or CUDA call that is not modelled.
  Budget,        ///< A limit was hit.
  Unreached,     ///< An allocation call that no entry leads to.
};

/// One call path to a gap inside a lock. The fields are those of an Event.
struct Route {
  std::string entry;
  std::string section;  ///< A hash of the part of the path that is inside the lock.
  Phase phase = Phase::PerCall;
  std::string countExpr;
  Times times;
};

/// A call that may allocate, found in the call graph and not by running the code.
struct Suspect {
  Location at;
  std::string what;  ///< The function that is called, or the kind of call.
  uint64_t routes = 0;
  /// Each route counts once, and once more for each loop on it; not if it initialises a static.
  uint64_t repeats = 0;
  bool inactive = false;  ///< It stands in an inactive #if branch.
  bool direct = false;    ///< It is an allocation, and stands in the locked code's own text.
  bool dead = false;      ///< Runs came to the lock, and none of them came here.
};

/// Code that was not understood.
struct Gap {
  GapKind kind = GapKind::Parse;
  Location at;
  std::string subject;  ///< The callee or construct; no line shift changes it.
  std::string message;
  std::string entry;
  std::vector<LockState> locks;
  // Only inside a lock:
  std::string
      shape;  ///< Tells a renamed subject from another one; empty when it is not the user's.
  std::vector<Route> routes;
  std::vector<Suspect> behind;
  bool fatal = false;  ///< It is part of a report after which the program ends.
};

/// A region of code that holds a lock, with what may allocate in it and is not among the events.
struct CriticalSection {
  LockState lock;  ///< As the source spells it; without names if it is taken in inactive code.
  std::string function;
  std::vector<Suspect> suspects;
  std::vector<Step> hostWork;  ///< The loops, and the calls with loops, that leave the GPU alone.
};

enum class Shortcut : uint8_t {
  Summary,     ///< One turn stands for the rest of a loop.
  Skip,        ///< Code was not run, and what it may write is unknown.
  Recursion,   ///< A function was not followed into itself any further.
  Aliasing,    ///< A pointer has more targets than are followed.
  Schedule,    ///< Threads may or may not overlap.
  Assumption,  ///< Something that the inputs leave open is taken to be the usual.
  Faults,      ///< No more calls are made to fail.
  Shared,      ///< A function is mapped as an entry of its own, and not where it is called.
  Haste,       ///< Only in maps of earlier releases: one turn stood for a loop.
  Unsettled,   ///< A library's state has no fixpoint, or its memory grows from call to call.
};

/// Which way a shortcut errs.
enum class Bias : uint8_t {
  Wider,     ///< Values become ranges. The bounds hold.
  Under,     ///< Allocations may be missing, so there is no upper bound.
  Findings,  ///< Only rules may miss something.
};

/// A place where the analysis is less than exact about code that it did read.
struct Approximation {
  Shortcut kind = Shortcut::Summary;
  Bias direction = Bias::Wider;
  Location at;
  std::string message;
  std::string entry;
};

struct FileCoverage {
  std::string path;
  unsigned events = 0;       ///< Events with a frame in this file.
  unsigned allocations = 0;  ///< Allocations and pinnings among them.
};

/// A CUDA memory call in the text that is not among the events.
struct Unreached {
  Location at;
  std::string api;
  std::string reason;
};

struct Coverage {
  bool complete = true;  ///< There are no gaps.
  std::vector<FileCoverage> files;
  std::vector<Gap> gaps;
  std::vector<Unreached> unreached;  ///< Allocation calls, wherever they stand.
  std::vector<Unreached> inactive;   ///< Any memory call in an inactive #if branch.
  std::vector<Approximation> approximations;
  std::vector<CriticalSection> sections;
  std::vector<Step> sharedStructs;  ///< Those of Rust that were compared with C++, by name.
  // What the release that made the map could tell. Only analyzer/json/migration.cpp reads these.
  bool listsSuspects = true;
  bool readsRust = true;
  bool hasFormulas = true;
};

/// An `allow` comment.
struct Acceptance {
  std::string rule;
  Location at;  ///< The line of code that it stands on or above.
  std::string reason;
};

enum class ForeignKind : uint8_t { CudaCall, EntryCall };

/// A call of CUDA, or of the mapped code, from another language. Peaks and totals leave it out.
struct ForeignCall {
  std::string language;
  ForeignKind kind = ForeignKind::CudaCall;
  std::string api;
  Location at;
  std::string function;
  std::vector<LockState> locks;
  /// For each lock, a measure of how often it comes here: its routes, times their loops' turns.
  std::vector<uint64_t> weights;
  std::string size;        ///< As written.
  bool allocates = false;  ///< It allocates or pins, or the entry may.
  bool repeatsSetUp =
      false;  ///< It is of a set-up entry, and is made as often as those of a hot one.
  std::vector<Frame> callers;  ///< The calls that lead to `function`, the nearest first.
};

/// The time that a trace's calls of one kind took, against that of the built-in model.
struct Timing {
  std::string call;  ///< A key of data/costs.toml.
  uint64_t measuredNanoseconds = 0;
  uint64_t modelNanoseconds = 0;
};

struct Dependency {
  std::string name;
  std::string version;  ///< Empty when not known.
  std::string origin;   ///< Which copy was read, in words and without an absolute path.
};

/// A file that the analysed program looks for.
struct FileRead {
  std::string path;  ///< From the folder that the program runs in.
  Amount bytes;      ///< Empty if there is no such file.
};

struct Map {
  std::string toolVersion;
  std::string profile;
  std::string unit = "call";  ///< What one call of a hot entry is named: "proof".
  std::string scenario;
  std::string device;
  Amount cardMemory;            ///< The usable bytes of that card.
  bool isForAmd = false;        ///< Nothing was measured there, so there is no footprint or time.
  std::vector<Timing> timings;  ///< If it is named by a trace.
  std::vector<Dependency> dependencies;
  std::vector<FileRead> filesRead;
  std::vector<std::string> guardedLocks;  ///< As asked for; empty means every lock.
  std::vector<std::string> missingLocks;  ///< Those of them that no entry takes.
  std::vector<Input> inputs;
  std::vector<Entry> entries;
  std::vector<Region> regions;
  std::vector<Event> events;
  std::vector<Event> requests;  ///< Calls of the project's own pools; `api` names the pool.
  Peaks peak;  ///< Over any sequence of calls, after static initialisation and set-up.
  std::vector<ForeignCall> foreign;
  std::vector<Finding> findings;
  std::vector<Finding> accepted;  ///< Findings that an `allow` comment accepts.
  std::vector<Acceptance> allowComments;
  std::vector<FormulaNode> formulas;
  /// The program's variables, if a formula has one: a name that is gone may have been changed.
  std::vector<std::string> globals;
  Coverage coverage;
  std::vector<std::string> warnings;  ///< About the options: a misspelt input, say.
};

/// The state of the first guarded lock that `locks` holds, or null.
inline const LockState* guardedLock(const Map& map, const std::vector<LockState>& locks) {
  for (const LockState& lock : locks) {
    if (map.guardedLocks.empty()) return &lock;
    for (const std::string& name : map.guardedLocks)
      if (name == lock.name || name == lock.mutex) return &lock;
  }
  return nullptr;
}

}  // namespace vramscope
