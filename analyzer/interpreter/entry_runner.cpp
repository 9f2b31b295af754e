#include "analyzer/interpreter/entry_runner.h"

#include "analyzer/interpreter/interpreter.h"
#include "analyzer/interpreter/survivors.h"
#include "analyzer/library/models.h"

namespace vramscope {

class EntryRunner::Rounds {
 public:
  Rounds(Workspace& workspace, InputCatalog& catalog, Run& run, const Policy& policy,
         MakeInputs makeInputs, FunctionId entry, llvm::DenseSet<ir::StringId> foreign)
      : state_(workspace, catalog, run, policy, makeInputs),
        parts_(state_),
        program_(workspace.program),
        history_(run.history),
        flow_(state_.flow),
        entry_(entry) {
    // A command line mostly picks a small part of a large program, and then the count is exact.
    const bool picks = state_.inputs->commandLine() != nullptr && entry != kNoFunction && isMain();
    if (workspace.sharing.appliesTo(entry) && !picks) parts_.calls.passOverShared();
    if ((workspace.sharing.appliesToAny() && !picks) ||
        (entry != kNoFunction && workspace.hurried.contains(program_.function(entry).name)))
      state_.budget.economize();
    parts_.globals.prepare(entry, std::move(foreign));
  }

  void runFirstCall() {
    runWithinLimits([&] {
      parts_.globals.initializeAll();
      if (entry_ != kNoFunction) call(Round::First);
    });
  }

  void runLaterCalls() {
    callAgain();
    if (entry_ != kNoFunction && history_.finished && state_.policy.keepsEvidence && !isHasty())
      parts_.globals.destroyAll(program_.node(program_.function(entry_).body));
  }

 private:
  void callAgain() {
    if (entry_ == kNoFunction || !history_.finished || isMain() || isHasty()) return;
    runWithinLimits([&] {
      const uint16_t effects = program_.facts(entry_).effects;
      // A first call that does nothing may still leave a flag or a member that makes the next act.
      if (!history_.occurrences.empty() || !history_.holds.empty() || (effects & kEvents) != 0)
        call(Round::Repeat);
      if (state_.policy.variesInputs && (effects & kGlobals) != 0 && (effects & kEvents) != 0 &&
          !isHasty())
        call(Round::Other);
    });
  }

  bool isHasty() const { return state_.run.ledger.hasHaste() || state_.store.hasLostTargets(); }
  bool isMain() const { return program_.text(program_.function(entry_).name) == "main"; }
  Cond faultless() {
    return state_.policy.exploresFailures ? state_.run.terms.logic().fault(0) : Cond::of(true);
  }

  PathId startPath() {
    return state_.workspace.paths.extend(
        0, entry_ == kNoFunction ? 0 : program_.function(entry_).body, entry_);
  }

  void runWithinLimits(llvm::function_ref<void()> calls) {
    try {
      calls();
    } catch (const BudgetExceeded& limit) {
      return giveUp(limit);
    }
    if (state_.run.terms.logic().hasGivenUp() && entry_ != kNoFunction)
      state_.run.ledger.shortcuts.push_back({{.path = startPath(), .when = Cond::of(true)},
                                             Shortcut::Aliasing,
                                             Bias::Wider,
                                             "some conditions were too large to compare, so paths "
                                             "that cannot happen may be among those followed"});
    // What a hasty loop has missed may change any count after it.
    if (isHasty() && entry_ != kNoFunction)
      state_.run.ledger.shortcuts.push_back(
          {{.path = startPath(), .when = Cond::of(true)},
           Shortcut::Haste,
           Bias::Under,
           "the entry takes too long, so its calls are not counted, and it is not called again"});
    const Cond ends =
        ~(state_.policy.exploresFailures ? history_.halted : flow_.halted()) | history_.completed;
    history_.mainPath = faultless() & ~history_.errors;
    if (!history_.mainPath.excludes(ends)) history_.mainPath &= ends;
    history_.usualPath = history_.mainPath & ~history_.refusals;
    if (history_.usualPath.isFalse()) history_.usualPath = history_.mainPath;
  }

  void giveUp(const BudgetExceeded& limit) {
    state_.budget.liftAllowance();
    state_.run.terms.logic().useReserve();
    history_.finished = false;
    const PathId last = parts_.calls.lastCall();
    state_.run.ledger.unread.push_back(
        {{.path = last != 0 ? last : startPath(), .when = Cond::of(true), .time = ++history_.clock},
         GapKind::Budget,
         "analysis",
         std::string("the analysis stopped early because ") + limit.what() +
             "; map smaller entries with --entry"});
  }

  /// A call has failed if an exception leaves it, and so has a `main` that does not return 0.
  void markFailedEnds(Value result) {
    const Cond returned = flow_.path();
    for (const PathState::Thrown& thrown : flow_.thrown()) {
      flow_.resume(thrown.when & ~flow_.halted());
      state_.recorder.markFailure(*thrown.node, "throws");
    }
    if (isMain() && !result->isMarker() && !result->is(Form::Symbol)) {
      for (const Case& status : state_.run.terms.cases(result, returned)) {
        flow_.resume(status.when);
        if (status.value->isConstant() && status.value->number() != 0)
          state_.recorder.markFailure(program_.node(0), "returns an error");
      }
    }
    flow_.resume(returned);
  }

  void call(Round round) {
    state_.recorder.scope().round = round;
    state_.inputs->beginRound(round);
    // Later calls follow a first one that went well.
    if ((~flow_.halted() & ~history_.errors).withoutFault().isFalse()) return;
    flow_.resume(~flow_.halted() & (isLater(round) ? ~history_.errors : Cond::of(true)));
    // Running them after one that did not, too, keeps their conditions small.
    if (isLater(round) && state_.policy.exploresFailures) {
      flow_.revive(Cond::of(true));
      flow_.resume(faultless());
    }
    history_.repeated |= round == Round::Repeat;
    if (round == Round::Other) parts_.globals.havocWritten();
    const ir::Function& function = program_.function(entry_);
    llvm::SmallVector<Value>& arguments = state_.run.arguments;
    if (round != Round::Repeat) {
      arguments.clear();
      for (uint32_t i = 0; i < function.parameterCount; ++i)
        arguments.push_back(state_.inputs->parameter(entry_, i));
      if (const auto* words = state_.inputs->commandLine();
          words && isMain() && arguments.size() > 1)
        std::tie(arguments[0], arguments[1]) = commandLine(parts_.models, *words);
    }
    const std::pair failed(history_.errors, history_.refusals);
    const Stretch whole(state_.run);
    // The body stands in for the call site, which gives each entry paths of its own.
    const Value result = parts_.calls.invoke(program_.node(function.body), entry_, arguments);
    markFailedEnds(result);
    if (isMain()) {
      flow_.terminateOnThrow(0);
      parts_.calls.runExitHandlers(program_.node(function.body));
    }
    flow_.thrown().clear();
    state_.threads.endCall();
    if (round == Round::First) {
      history_.halted = flow_.halted();
    } else {
      if (state_.policy.keepsEvidence)
        history_.laterErrors |= (history_.errors | flow_.halted()).withoutFault();
      std::tie(history_.errors, history_.refusals) = failed;
    }
    if (!state_.policy.keepsEvidence || round == Round::Other) return;
    noteSurvivors(state_.run, round, result, parts_.calls.mainSlots());
    if (!isMain() && !state_.budget.isHurried()) whole.noteRetentions(0, flow_.path());
  }

  State state_;
  Interpreter parts_;
  const Program& program_;
  History& history_;
  PathState& flow_;
  FunctionId entry_;
};

EntryRunner::EntryRunner(Workspace& workspace, InputCatalog& catalog, const Policy& policy,
                         MakeInputs makeInputs, FunctionId entry,
                         llvm::DenseSet<ir::StringId> foreign)
    : run_(std::make_unique<Run>()),
      rounds_(std::make_unique<Rounds>(workspace, catalog, *run_, policy, makeInputs, entry,
                                       std::move(foreign))) {}

EntryRunner::~EntryRunner() = default;

void EntryRunner::runFirstCall() { rounds_->runFirstCall(); }

void EntryRunner::runLaterCalls() { rounds_->runLaterCalls(); }

std::unique_ptr<Run> EntryRunner::finish() {
  rounds_.reset();
  run_->terms.logic().useReserve();
  return std::move(run_);
}

}  // namespace vramscope
