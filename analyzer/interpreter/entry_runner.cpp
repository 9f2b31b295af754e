#include "analyzer/interpreter/entry_runner.h"

#include "analyzer/interpreter/call_loop.h"
#include "analyzer/interpreter/steady_state.h"
#include "analyzer/span.h"

namespace vramscope {

using Arguments = EntryCaller::Arguments;

/// The work on conditions that a run is allowed beyond its steps, if it takes few of them: one that
/// orders small entries, or passes over the heavy parts of one.
constexpr uint64_t kExtraWork = 8'000'000;

/// A command line mostly picks a small part of a large program, and then the count is exact.
bool picksPart(const Workspace& workspace, const Policy& policy,
               llvm::ArrayRef<FunctionId> entries) {
  const Program& program = workspace.program;
  return policy.countsTurns && workspace.arguments != nullptr &&
         llvm::any_of(entries, [&](FunctionId id) {
           return program.text(program.function(id).name) == "main";
         });
}

Limits limitsFor(const Workspace& workspace, const Policy& policy,
                 llvm::ArrayRef<FunctionId> entries) {
  const bool isOneOfMany =
      (workspace.sharing.appliesToAny() && !picksPart(workspace, policy, entries)) ||
      llvm::any_of(entries, [&](FunctionId id) {
        return workspace.costly.contains(workspace.program.function(id).name);
      });
  return isOneOfMany ? workspace.limits.shareOfMany() : workspace.limits;
}

/// One run, from static initialisation to its last call.
class Session {
 public:
  Session(Workspace& workspace, InputCatalog& catalog, Run& run, const Policy& policy,
          MakeInputs makeInputs, std::vector<FunctionId> entries,
          llvm::DenseSet<ir::StringId> foreign)
      : state(workspace, limitsFor(workspace, policy, entries), catalog, run, policy, makeInputs),
        parts(state),
        caller(state, parts),
        program_(workspace.program),
        history_(run.history),
        entries_(std::move(entries)) {
    if (!picksPart(workspace, policy, entries_) &&
        llvm::any_of(entries_, [&](FunctionId id) { return workspace.sharing.appliesTo(id); }))
      parts.calls.passOverShared();
    if (workspace.focus != nullptr) run.terms.logic().credit(kExtraWork);
    parts.globals.prepare(entries_, std::move(foreign));
  }

  const ir::Node& site() const { return program_.node(program_.function(entries_.back()).body); }

  /// Runs `calls`, and then works out the main path of all calls so far.
  void runWithinLimits(llvm::function_ref<void()> calls) {
    try {
      calls();
    } catch (const BudgetExceeded& limit) {
      return giveUp(limit);
    }
    if (state.run.terms.logic().hasGivenUp())
      noteShortcut(Shortcut::Aliasing, Bias::Wider,
                   "some conditions were too large to compare, so paths that cannot happen may be "
                   "among those followed");
    state.recorder.conclude(caller.isCutShort());
    if (state.policy.countsTurns) assumeCardWorks();
  }

  /// A first call that does nothing may still leave a flag or a member that makes the next act.
  bool acts() const {
    return !history_.occurrences.empty() || !history_.holds.empty() ||
           (program_.facts(entries_.back()).effects & kEvents) != 0;
  }

  /// A second call with the same inputs, and a third with others. Returns as glimpseSteadyState.
  bool surveyLaterCalls() {
    const FunctionId entry = entries_.back();
    const bool isDecided = !acts() || glimpseSteadyState(state, caller, entry) ||
                           state.workspace.setUps.contains(entry) || state.budget.isWidening();
    state.run.changed = caller.changedCarriers();
    const uint16_t effects = program_.facts(entry).effects;
    if ((effects & kGlobals) != 0 && (effects & kEvents) != 0 && !caller.isCutShort()) {
      caller.call(entry, Round::Other, Arguments::New);
      state.run.changed.merge(caller.changedCarriers());
    }
    return isDecided;
  }

  /// Runs turns of the caller's loop until they have a fixpoint, or no bound is left to be had.
  void countToFixpoint(llvm::function_ref<void()> turn) {
    CallLoop loop(state, caller, site());
    do {
      turn();
      if (!mayHaveBound()) return;
      state.run.fixpoint = loop.endTurn();
    } while (!state.run.fixpoint && loop.canGoOn());
  }

  void noteShortcut(Shortcut kind, Bias bias, std::string message) {
    if (!entries_.empty())
      state.recorder.approximateRun(startPath(), kind, bias, std::move(message));
  }

  /// Whether some kind of memory that the entries may take has had only sizes with a bound.
  bool mayHaveBound() const {
    const Ledger& ledger = state.run.ledger;
    if (llvm::any_of(ledger.shortcuts, std::mem_fn(&Approximated::hidesMemory)) ||
        llvm::any_of(ledger.unread, [&](const Unread& one) {
          return one.mayRequest && state.run.terms.possible(one.when);
        }))
      return false;
    return llvm::any_of(std::array{false, true}, [&](bool pinned) {
      return mayAcquire(program_, entries_, pinned) &&
             llvm::none_of(ledger.summarized,
                           [&](const Summarized& one) {
                             return (pinned ? one.pinned : one.onCard).peak == Span::kOpen;
                           }) &&
             llvm::none_of(history_.blocks, [&](const Block& block) {
               const Occurrence& made = history_.occurrences[block.occurrence];
               return pinned == (made.api->space == Space::Pinned) && !made.size->isConstant() &&
                      state.run.terms.boundsOf(made.size->bare, made.when).second >= kAddressSpace;
             });
    });
  }

  /// Tells the next count of the races that this one has met.
  void noteRaces() {
    state.run.mayHaveBound = mayHaveBound();
    state.run.hasNewRaces = history_.finished && state.store.races().addTo(state.workspace.races);
    if (state.run.hasNewRaces)
      state.recorder.approximateRun(
          history_.threads.back().start.path, Shortcut::Schedule, Bias::Under,
          "not all that threads may do to each other's memory was followed");
  }

  State state;
  Interpreter parts;
  EntryCaller caller;

 private:
  PathId startPath() {
    const FunctionId entry = entries_.empty() ? kNoFunction : entries_.back();
    return state.workspace.paths.extend(0, entries_.empty() ? 0 : program_.idOf(site()), entry);
  }

  void giveUp(const BudgetExceeded& limit) {
    state.budget.liftAllowance();
    state.run.terms.logic().useReserve();
    const PathId last = parts.calls.lastCall();
    state.recorder.giveUp(last != 0 ? last : startPath(),
                          std::string("the analysis stopped early because ") + limit.what() +
                              "; map smaller entries with --entry");
  }

  /// Takes off the main path the cards on which the code refuses its work, or does none, whatever
  /// its other inputs are.
  void assumeCardWorks() {
    Terms& terms = state.run.terms;
    const auto isOfOthers = [&](AtomId atom) {
      return terms.dependsOn(
          atom, [&](SymbolId id) { return terms.symbolAt(id).source != Source::Device; });
    };
    if (state.inputs->processWide().empty() || state.budget.isWidening()) return;
    const auto cardsFor = [&](Cond when) {
      return terms.logic().exists(when & history_.mainPath, isOfOthers).value_or(Cond::of(true));
    };
    Cond works;
    llvm::DenseSet<uint32_t> seen;
    for (const Occurrence& one : history_.occurrences)
      if (one.isListed() && one.action != Action::Sync && !works.isTrue() &&
          seen.insert(one.when.id()).second)
        works |= cardsFor(one.when & ~history_.refusals);
    if (!terms.possible(works & history_.mainPath) || history_.mainPath.implies(works)) return;
    state.recorder.assume(works);
    noteShortcut(Shortcut::Assumption, Bias::Wider,
                 "the card is taken to be one on which the code does its work");
  }

  const Program& program_;
  const History& history_;
  std::vector<FunctionId> entries_;
};

EntryRunner::EntryRunner(Workspace& workspace, InputCatalog& catalog, const Policy& policy,
                         MakeInputs makeInputs, FunctionId entry,
                         llvm::DenseSet<ir::StringId> foreign)
    : run_(std::make_unique<Run>()),
      session_(std::make_unique<Session>(
          workspace, catalog, *run_, policy, makeInputs,
          entry != kNoFunction ? std::vector{entry} : std::vector<FunctionId>(),
          std::move(foreign))),
      entry_(entry) {}

EntryRunner::~EntryRunner() = default;

void EntryRunner::runFirstCall() {
  session_->runWithinLimits([&] {
    session_->parts.globals.initializeAll();
    if (entry_ != kNoFunction) session_->caller.call(entry_, Round::First, Arguments::New);
  });
}

bool EntryRunner::runLaterCalls() {
  State& state = session_->state;
  EntryCaller& caller = session_->caller;
  const auto canGoOn = [&] {
    return entry_ != kNoFunction && run_->history.finished &&
           (!caller.isCutShort() || (state.policy.countsTurns && session_->mayHaveBound()));
  };
  if (entry_ != kNoFunction && run_->history.finished && !canGoOn() && !caller.isMain(entry_) &&
      !state.workspace.setUps.contains(entry_))
    session_->noteShortcut(Shortcut::Unsettled, Bias::Under,
                           "the entry takes too long to be called again");
  bool isDecided = true;
  if (canGoOn() && !caller.isMain(entry_)) {
    session_->runWithinLimits([&] {
      if (state.policy.keepsEvidence)
        isDecided = session_->surveyLaterCalls();
      else if (state.policy.repeatsInputs)
        settleSteadyState(state, caller, entry_);
      else if (session_->acts() && !state.workspace.setUps.contains(entry_))
        session_->countToFixpoint(
            [&] { caller.call(entry_, Round::Repeat, Arguments::NewValues); });
    });
  }
  if (canGoOn() && state.policy.keepsEvidence) session_->parts.globals.destroyAll(session_->site());
  return isDecided || !canGoOn();
}

bool EntryRunner::hasNewRaces() const {
  Races::Reads assumed = session_->state.workspace.races;
  return run_->history.finished && session_->state.store.races().addTo(assumed);
}

std::unique_ptr<Run> EntryRunner::finish() {
  session_->noteRaces();
  session_.reset();
  run_->terms.logic().useReserve();
  return std::move(run_);
}

namespace {

std::unique_ptr<Run> countEachSequence(Workspace& workspace, InputCatalog& catalog,
                                       const Library& library) {
  auto run = std::make_unique<Run>();
  std::vector<FunctionId> entries;
  for (const Library::Member& member : library.members) {
    entries.push_back(member.function);
    if (member.catalog != nullptr)
      for (const auto& [origin, nullness] : member.catalog->pointers)
        catalog.pointers[origin] = std::max(catalog.pointers.lookup(origin), nullness);
  }
  Session session(workspace, catalog, *run, kCount, scenarioInputs, entries, library.foreign);
  run->terms.logic().credit(kExtraWork);
  const auto call = [&](const Library::Member& member, Round round, Cond when) {
    const InputCatalog none;
    const InputCatalog& told = member.catalog != nullptr ? *member.catalog : none;
    catalog.aliases = told.aliases;
    catalog.settled = told.settled;
    session.caller.call(member.function, round, Arguments::NewValues, when);
  };
  session.runWithinLimits([&] {
    session.parts.globals.initializeAll();
    for (const Library::Member& member : library.members) {
      if (member.setsUp) call(member, Round::First, Cond::of(true));
      // What a set-up entry hands back, the others know by the names of their own parameters.
      session.caller.forgetObjects();
    }
    session.state.flow.resume(session.caller.goesOn());
    for (const ir::StringId global : library.unsettled)
      session.state.store.havocNumbers(session.parts.globals.address(global)->object,
                                       session.state.inputs->lostMarker());
    // A turn calls each entry or passes it over, so enough turns make up any sequence.
    session.countToFixpoint([&] {
      for (const Library::Member& member : library.members) {
        if (member.setsUp) continue;
        const Cond isCalled = run->terms.truth(
            run->terms.symbol({.name = "the caller's choice", .source = Source::Choice}, kBool));
        session.state.recorder.noteChoice(isCalled);
        call(member, Round::Repeat, isCalled);
      }
    });
  });
  session.noteRaces();
  run->terms.logic().useReserve();
  return run;
}

/// Repeats a count until it finds no races but those that it allowed for. `count` is told whether
/// it is the last that will be made.
std::unique_ptr<Run> withRaces(const Workspace& workspace, InputCatalog& catalog,
                               llvm::function_ref<std::unique_ptr<Run>(bool)> count) {
  const InputCatalog first = catalog;
  std::unique_ptr<Run> run = count(false);
  for (uint64_t done = 0; run->hasNewRaces && done < workspace.limits.reruns; ++done) {
    // A long count is repeated once for its lower bound, and more often only for an upper one.
    const bool isInVain = run->history.isCutShort && !run->mayHaveBound;
    if (isInVain && done != 0) break;
    catalog = first;
    run.reset();
    run = count(isInVain || done + 1 == workspace.limits.reruns);
  }
  return run;
}

}  // namespace

std::unique_ptr<Run> countEntry(Workspace& workspace, InputCatalog& catalog, FunctionId entry,
                                const llvm::DenseSet<ir::StringId>& foreign) {
  return withRaces(workspace, catalog, [&](bool isLast) {
    EntryRunner count(workspace, catalog, kCount, scenarioInputs, entry, foreign);
    count.runFirstCall();
    // A count that will be made again need not go on.
    if (isLast || !count.hasNewRaces()) count.runLaterCalls();
    return count.finish();
  });
}

std::unique_ptr<Run> countSequences(Workspace& workspace, InputCatalog& catalog,
                                    const Library& library) {
  return withRaces(workspace, catalog,
                   [&](bool) { return countEachSequence(workspace, catalog, library); });
}

}  // namespace vramscope
