#pragma once

// From the two runs of one entry to its part of the map. The survey gives the events with their
// formulas, phases and locks; the counting run gives their numbers. Call paths tie the two.

#include <map>
#include <set>

#include "analyzer/cards/driver.h"
#include "analyzer/mapping/evidence.h"
#include "analyzer/span.h"
#include "analyzer/state/workspace.h"

namespace vramscope {

/// The occurrences of one event.
struct Group {
  std::vector<const Occurrence*> survey;
  std::vector<const Occurrence*> count;
  size_t event = 0;  ///< Its index in the map.

  const Occurrence& first() const { return *(survey.empty() ? count : survey).front(); }
};

/// The unknowns that leave a size or a count open, in the order in which they are asked for. Those
/// of one rank often follow from the ranks before it.
enum Rank : uint8_t {
  kOperand,      ///< Inputs and data that a size or a count is made from.
  kTestedInput,  ///< What the caller, the user or the card decides, and only tests look at.
  kLostOperand,  ///< Sizes and counts that the analysis has given up.
  kTestedData,
  kRanks,
};
using Missing = std::array<std::vector<std::string>, kRanks>;

/// What interpreting an entry yields.
struct Interpretation {
  InputCatalog catalog;
  std::unique_ptr<const Run> surveyed;
  std::unique_ptr<const Run> counted;
  /// The survey's main path, with the caller's pointers set unless an allocation says otherwise.
  Cond usual;
};

struct EntryRuns : Interpretation {
  EntryRuns(const Workspace& workspace, FunctionId entry, Interpretation found)
      : Interpretation(std::move(found)),
        workspace(workspace),
        program(workspace.program),
        entry(entry),
        called(entry != kNoFunction ? std::vector{entry} : std::vector<FunctionId>()),
        survey(*surveyed),
        count(*counted) {}

  const Workspace& workspace;
  const Program& program;
  FunctionId entry;                ///< kNoFunction for static initialisation.
  std::vector<FunctionId> called;  ///< That entry, or all those that the count calls.
  std::string name;
  std::string programName;
  EntryKind kind = EntryKind::Hot;
  std::vector<LockState> callerLocks;  ///< Held around the entry by code in another language.
  Scenario* pinned = nullptr;          ///< Names the inputs whose memory the caller pins.
  const Run& survey;
  const Run& count;
  std::vector<Group> groups;
  Times success;  ///< As in Entry.
  llvm::DenseMap<PathId, unsigned> eventsBelow;
  std::map<const Occurrence*, Missing> missing;  ///< See missingInputs.
  llvm::DenseSet<PathId> uncounted;  ///< The allocations that have any number of live blocks.
  llvm::DenseMap<const Occurrence*, size_t> eventOf;
  std::map<std::string, Input> inputs;  ///< Those that sizes and counts were found to depend on.

  /// The name of an unknown of either run.
  std::string nameOf(const Symbol& symbol) const;
  /// Notes the inputs among `symbols`, and returns their names.
  std::vector<std::string> noteInputs(const Run& run, const Terms::SymbolSet& symbols);
  Location site(PathId path) const { return siteOf(program, workspace.paths, path); }
};

/// The events of static initialisation by path; every entry's runs repeat them.
using StaticEvents = std::map<std::tuple<PathId, llvm::StringRef, Action>, size_t>;

// assumptions.cpp
/// Decides, between the two runs, which of the caller's pointers are set. Returns the
/// survey's main path on those assumptions.
Cond assumePointers(const Run& survey, InputCatalog& catalog);

// events.cpp
void addEvents(EntryRuns& runs, StaticEvents& statics, Map& map);

// gaps.cpp

class Frequencies;
void addGaps(EntryRuns& runs, Frequencies& frequencies, Map& map);

// approximations.cpp

void addApproximations(const EntryRuns& runs, Map& map);

// copies.cpp
void describeCopy(EntryRuns& runs, const Group& group, Event& event);

// syncs.cpp
/// Marks the syncs that have nothing to wait for.
void findNeedlessSyncs(const EntryRuns& runs, Map& map);

// releases.cpp
/// Ties each release to what it releases, and gives it that name.
void linkReleases(EntryRuns& runs, Map& map);

// uses.cpp
/// Gives each allocation its first and last use.
void addUses(const EntryRuns& runs, Map& map);

// schedule.cpp
/// Of the map's last entry; empty unless every size is known.
std::vector<Stay> scheduleOf(const EntryRuns& runs, const Map& map);

// regions.cpp
/// Adds a region for each line that takes a lock which is guarded or has events inside. Returns
/// the path of each.
std::vector<PathId> addRegions(EntryRuns& runs, Map& map);

// phases.cpp
void assignPhases(EntryRuns& runs, bool declaredKind, Map& map);

// main_phases.cpp
struct PhaseVerdict {
  Phase phase;
  std::string reason;
};
/// Tells the loops of a `main` that start it up from those that do its work.
class MainPhases {
 public:
  explicit MainPhases(const EntryRuns& runs) : runs_(runs) {}
  PhaseVerdict of(const Group& group);

 private:
  bool onlyBuildsUp(const Run& run, PathId loop);
  bool freesInLoop(const Run& run, PathId loop, PathId allocation);

  const EntryRuns& runs_;
  std::map<std::pair<const Run*, PathId>, bool> buildsUp_;
  /// The allocations whose blocks each loop frees.
  std::map<std::pair<const Run*, PathId>, llvm::DenseSet<PathId>> freed_;
};

// first_uses.cpp
/// Says what a first use that allocates or pins is once for, and what empties it.
void describeFirstUse(const EntryRuns& runs, const Group& group, const Recurring* recurring,
                      Event& event, Formulas& formulas);

// side_by_side.cpp
/// Notes in each event the shares of cards on which threads work at one time.
void findSideBySide(const EntryRuns& runs, Map& map);

// formulas.cpp
void describeSize(EntryRuns& runs, const Group& group, Event& event);
class Conditions {
 public:
  explicit Conditions(EntryRuns& runs) : runs_(runs) {}
  std::string conditionOf(const Occurrence& occurrence);
  std::string turnsOf(const Occurrence& occurrence);

 private:
  EntryRuns& runs_;
  llvm::DenseMap<BranchId, std::string> conditions_;
  llvm::DenseMap<Value, std::string> trips_;
};

// counts.cpp
enum class Chance : uint8_t { Never, Maybe, Always };
/// Whether something happens on the counting run's main path.
Chance chanceOf(const Run& count, Cond when);
Chance chanceOf(const Run& count, const Moment& moment);
/// A size or a count on the paths `when`. Its lower end is that of the main path.
Span spanOf(const Run& count, Value term, Cond when);
/// How many turns a turn stands for.
Span turnsOf(const Run& count, TurnId turn);
/// How many occurrences `moment` stands for.
Span timesOf(const Run& count, const Moment& moment);
void countEvent(EntryRuns& runs, const Group& group, Event& event);
/// The inputs whose absence leaves the size or the count of an occurrence open.
const Missing& missingInputs(EntryRuns& runs, const Occurrence& occurrence);

// locks.cpp
/// A hold's names, and what its mutex is.
LockState identify(const Run& run, const Hold& hold);
class LockAnalysis {
 public:
  LockAnalysis(EntryRuns& runs, const Run& run)
      : runs_(runs), run_(run), history_(run.history), terms_(run.terms) {}
  /// The locks around the moments, which are those of one event or gap.
  std::vector<LockState> locksOf(llvm::ArrayRef<const Moment*> moments);
  /// For each of the moments, the paths on which one of their locks may be held.
  std::vector<Cond> pathsInside(const LockState& lock, llvm::ArrayRef<const Moment*> moments);

 private:
  struct Cover {
    const Hold* hold;
    Cond always;
    Cond sometimes;
    ThreadId through = 0;  ///< The thread that the holder started, if it is not its own.
    Cond outlives;         ///< Where that thread is joined only after the release.
  };
  std::vector<Cover> coversOf(const Moment& moment);
  const std::vector<Cover>& inheritedBy(ThreadId id);
  /// One mutex has one name, however each guard spells it.
  const std::string& mutexOf(const Hold& hold);
  std::string reasonFor(const Cover& cover, Held held) const;

  EntryRuns& runs_;
  const Run& run_;
  const History& history_;
  Terms& terms_;
  std::map<ThreadId, std::vector<Cover>> inherited_;
  llvm::DenseMap<const Hold*, const Hold*> firstHolds_;
};

// peaks.cpp
/// What the entries of one program share.
struct Process {
  cards::Hardware hardware;
  std::span<const std::string> sharedLocks;  ///< As in AnalysisOptions.
  uint64_t releaseThreshold = 0;             ///< Of its pools, as the entries so far have left it.
};
/// The most that a call holds of its own on a card while it holds certain locks.
struct WorkerLoad {
  std::optional<unsigned> card;
  /// Those that all workers share: what identifies each in the program, and its name.
  std::map<std::string, std::string> locks;
  Span bytes;            ///< Its lower end is 0 if other workers may be kept out.
  uint64_t atLeast = 0;  ///< Its lower end if they are not.
};
/// The peaks of an entry, with those of each card.
struct EntryPeaks {
  Peaks first;
  Peaks steady;
  Peaks left;  ///< The most that stays live between calls; of a set-up entry, after its one call.
  /// Code that was not read may allocate on any card, and with `cut`, so may code that was.
  bool unread = true;
  bool cut = true;
  std::vector<WorkerLoad> loads;
  bool lacksInputs = false;  ///< A size on the card rests on an unset input of the entry's own.
  bool grows = false;        ///< Later calls were not shown to stop taking more.
};
/// Replays the counting run. It needs of `map` only the events that `eventOf` names.
EntryPeaks replay(EntryRuns& runs, Process& process, Map& map);
/// The same, and adds the entry and its lock regions to the map.
EntryPeaks addPeaks(EntryRuns& runs, Process& process, Map& map);

}  // namespace vramscope
