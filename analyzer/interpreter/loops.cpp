// Loops are run turn by turn while that is exact and cheap. After that, one turn with unknown
// counters stands for all the rest (recurrent_turns.cpp, loop_summaries.cpp).

#include <llvm/Support/SaveAndRestore.h>

#include "analyzer/interpreter/interpreter.h"
#include "analyzer/interpreter/survivors.h"
#include "analyzer/program/call_sites.h"

namespace vramscope {
namespace {

using ir::Operator;

/// The survey needs few turns of a loop with events: two show what one turn leaves to the next.
/// It finishes a short outer loop, such as one over a handful of streams.
constexpr uint32_t kSurveyTurns = 2;
constexpr Wide kShortLoop = 8;
/// The steps that a loop over data may take; its results are unknown anyway.
constexpr uint64_t kDataSteps = 1'500;
/// What only the library's code reads is mostly padding and spare room. While a count is young,
/// such a loop may take more.
constexpr uint64_t kYoungSteps = 500'000;
constexpr uint64_t kLibrarySteps = 50'000;
constexpr uint64_t kElementSteps = 5'000;
/// The blocks that one loop may allocate one by one.
constexpr size_t kLoopBlocks = 4'096;
constexpr size_t kLoopCells = 3 * kLoopBlocks;
constexpr size_t kLoopNodes = 50'000;
/// A turn with more CUDA calls than these is not run twice, or nested loops would multiply them.
constexpr size_t kTurnCalls = 12'000;
constexpr uint32_t kSettlingTurns = 300;
constexpr Wide kFewTurns = 64;
constexpr uint32_t kUncountedTurns = 1'024;
/// Once a run has taken this long, every loop gets the survey's share.
constexpr uint64_t kGenerousSteps = 3'000'000;

/// Within a summary, a loop that is nested this deeply gets no turns of its own before its summary.
constexpr unsigned kMaxPeeledDepth = 3;
/// So does one whose turn takes this many steps in the survey.
constexpr uint64_t kHeavySteps = 10'000;

uint32_t indexOf(uint64_t turn) { return std::min<uint64_t>(turn, ~0U); }

bool stores(const Program& program, ir::NodeId code) {
  bool found = false;
  forEachNode(program, code, [&](const ir::Node& node) {
    found |= node.kind == ir::Kind::Store || node.kind == ir::Kind::Update;
  });
  return found;
}

bool hasOneTurn(Value trips) { return trips != nullptr && trips->high <= 1; }

}  // namespace

void LoopEngine::evaluateLoop(const ir::Node& node) {
  if (flow_.isDead()) return;
  const std::span<const ir::NodeId> parts = program_.children(node);
  if (runsOnce(program_, node)) {
    stack_.top().breakables.emplace_back();
    evaluator_.evaluate(parts[1]);
    const Breakable left = stack_.top().breakables.pop_back_val();
    flow_.join((left.breaks | left.continues) & ~flow_.halted());
    return;
  }
  bool isFirstTest = true;
  auto test = [&] {
    const bool waits = (program_.effectsOf(program_.idOf(node)) & kWaits) != 0;
    if (waits) threads_.testReads().clear();
    const auto watch = store_.watchReads(waits ? &threads_.testReads() : nullptr);
    const Value value = evaluator_.evaluate(parts[0]);
    if (value->isMarker()) return Cond();
    const Cond goesOn = recorder_.affordable(node, terms_.truth(value));
    // In another schedule, what the loop waits for has not happened yet.
    if (std::exchange(isFirstTest, false) && waits && stores(program_, parts[1]) &&
        llvm::any_of(threads_.testReads(), [&](const auto& read) {
          return store_.races().mayBeWrittenLater(read.first);
        }))
      return goesOn | terms_.truth(terms_.symbol(
                          {.name = "it has to wait", .source = Source::Derived}, kBool));
    return goesOn;
  };
  auto body = [&] {
    stack_.top().breakables.emplace_back();
    evaluator_.evaluate(parts[1]);
    const Breakable left = stack_.top().breakables.pop_back_val();
    flow_.join(left.continues & ~flow_.halted());
    evaluator_.evaluate(parts[2]);
    return left.breaks;
  };
  auto remaining = [&] { return remainingTurns(node); };
  auto limit = [&]() -> Value {
    // A loop over a range counts from 0 to what is left of it, which only its own step changes.
    if (parts.size() <= 3 || program_.node(parts[3]).kind == ir::Kind::Integer ||
        (program_.effectsOf(parts[4]) & kEvents) != 0)
      return nullptr;
    return terms_.apply(
        "limit", {evaluator_.evaluate(parts[4])->bare, evaluator_.evaluate(parts[5])->bare}, kSize);
  };
  LoopCode code{node, test, body, remaining, limit};
  if (parts.size() > 3) {
    const ir::Node* counter = &program_.node(parts[3]);
    if (counter->kind == ir::Kind::Convert)
      counter = &program_.node(program_.children(*counter)[0]);
    if (counter->kind == ir::Kind::Load) {
      code.counter = evaluator_.evaluateChild(*counter, 0);
      code.stride = evaluator_.evaluate(parts[5]);
    }
    // The loops that lowering adds count in a variable without a name; a range-for is the user's.
    code.written = counter->text != 0 || program_.node(parts[1]).kind == ir::Kind::Scope;
  }
  if ((program_.effectsOf(program_.idOf(node)) & (kCuda | kThreads | kIndirect)) != 0)
    return runLoop(code);
  if (!attempts_.attempt(program_.idOf(node), [&] { runLoop(code); }))
    summaries_.applyToStatement(node);
}

Value LoopEngine::remainingTurns(const ir::Node& node) {
  if (node.childCount <= 3 || (program_.effectsOf(program_.children(node)[4]) & kEvents) != 0)
    return nullptr;
  Value from = evaluator_.evaluateChild(node, 3);
  Value to = evaluator_.evaluateChild(node, 4);
  Value stride = evaluator_.evaluateChild(node, 5);
  if (flow_.isDead() || from->type != to->type) return nullptr;
  const bool down = stride->high < 0;
  if (stride->isConstant() && stride->number() == 0) return nullptr;
  if (node.op != Operator::NotEqual &&
      down != (node.op == Operator::Greater || node.op == Operator::GreaterEqual))
    return nullptr;
  if (down) {
    std::swap(from, to);
    stride = terms_.subtract(terms_.constant(0, stride->type), stride);
  }
  Value span = terms_.subtract(terms_.cast(to, kSize), terms_.cast(from, kSize));
  if (node.op == Operator::LessEqual || node.op == Operator::GreaterEqual)
    span = terms_.add(span, terms_.size(1));
  stride = terms_.cast(stride, kSize);
  return terms_.binary(Operator::Divide, terms_.add(span, terms_.subtract(stride, terms_.size(1))),
                       stride, kSize);
}

void LoopEngine::repeat(const ir::Node& node, Value count, llvm::function_ref<void(Value)> body) {
  if (flow_.isDead() || (count->isConstant() && count->number() == 0)) return;
  const Value counter = store_.create({.fill = terms_.size(0)});
  auto index = [&] { return store_.loadNumber(counter, kSize, "i"); };
  auto test = [&] { return terms_.less(index(), count); };
  auto turn = [&] {
    body(index());
    store_.update(counter, index(), terms_.add(index(), terms_.size(1)));
    return Cond();
  };
  auto remaining = [&] { return terms_.subtract(terms_.cast(count, kSize), index()); };
  runLoop({node, test, turn, remaining, [] { return Value(); }, counter, terms_.size(1), false});
}

void LoopEngine::repeatWhileAny(const ir::Node& node, llvm::function_ref<Cond()> body) {
  auto none = [] { return Value(); };
  runLoop({node, [] { return Cond::of(true); }, body, none, none});
}

void LoopEngine::runLoop(const LoopCode& code) {
  LoopRun run{.entered = flow_.path(),
              .firstStep = budget_.steps(),
              .blocksAtStart = history_.blocks.size(),
              .cellsAtStart = memory_.cellCount(),
              .nodesAtStart = terms_.logic().size()};
  run.hasEvents = (program_.effectsOf(program_.idOf(code.node)) & (kCuda | kThreads)) != 0;
  const bool isInFocus = workspace_.focus != nullptr && store_.loops().summaries == 0 &&
                         workspace_.focus->loops.contains(program_.idOf(code.node));
  const uint64_t forceOneIn = budget_.limits().forceOneIn;
  const uint64_t lastingWrites = store_.lastingWrites();
  const Cond halted = flow_.halted();
  const size_t thrown = flow_.thrown().size();
  const llvm::SaveAndRestore branch(flow_.currentBranch());
  const llvm::SaveAndRestore host(store_.loops().inHostLoop,
                                  (program_.effectsOf(program_.idOf(code.node)) & kCuda) == 0 &&
                                      (code.written || store_.loops().inHostLoop));
  {
    const llvm::SaveAndRestore depth(store_.loops().depth, store_.loops().depth + 1);
    if (!code.node.has(ir::kBodyFirst)) openTurn(code, run);
    if (!flow_.isDead()) run.trips = code.remaining();
    while (!flow_.isDead()) {
      if (isRepetition(code, run)) {
        run.exits |= flow_.suspend();
        break;
      }
      const bool readsFile = run.turns != 0 && state_.files.clock() != run.fileReadsAtTurn;
      if (readsFile && skim(code, run)) break;
      const bool isFollowed = readsFile && followsFile(run);
      if (!isFollowed && code.node.kind == ir::Kind::Loop &&
          ((budget_.isLow() && !budget_.isOnAllowance() && !hasOneTurn(run.trips)) ||
           isOverData(code, run) ||
           (forceOneIn != 0 && mix(stack_.keyOf(code.node), run.turns) % forceOneIn == 0))) {
        runFromSummary(code, run);
        break;
      }
      const bool keepsShort = isInFocus && run.undecided;
      if (keepsShort && run.turns >= kSurveyTurns) {
        flow_.end(flow_.suspend());
        break;
      }
      if (!keepsShort && !isFollowed && run.turns >= run.runUntil && mustSummarize(code, run)) {
        if (!summarize(code, run)) break;
        continue;
      }
      runTurn(code, run, {});
      ++run.turns;
      openTurn(code, run);
    }
  }
  if (run.hasEvents && store_.lastingWrites() != lastingWrites)
    store_.log().changingLoops.insert(program_.idOf(code.node));
  if (store_.loops().depth == 0) store_.trimJournal(0);
  if (run.turns > kFewTurns) spent_[&code.node] += budget_.steps() - run.firstStep;
  const bool allBack = !run.leaves && halted == flow_.halted() && thrown == flow_.thrown().size();
  flow_.resume(allBack ? run.entered : (run.exits & ~flow_.halted()).pruned());
}

/// The survey's repeated call only shows what the first one left behind, and the first turn of a
/// heavy loop does that. What its later turns can do, the call with other inputs finds.
bool LoopEngine::isRepetition(const LoopCode& code, const LoopRun& run) {
  if (!policy_.keepsEvidence || recorder_.scope().round != Round::Repeat || run.turns == 0 ||
      !heavy_.contains(&code.node))
    return false;
  recorder_.noteAbridged(code.node);
  return true;
}

void LoopEngine::openTurn(const LoopCode& code, LoopRun& run) {
  // What the test does belongs to the turn that it opens.
  const TurnId id = recorder_.beginTurn({.parent = recorder_.scope().turn,
                                         .path = stack_.pathTo(code.node),
                                         .index = indexOf(run.turns),
                                         .trips = run.trips,
                                         .written = code.written});
  const uint32_t clock = history_.clock;
  Cond holds;
  {
    const llvm::SaveAndRestore turn(recorder_.scope().turn, id);
    holds = code.test();
  }
  recorder_.dropIdleTurn(id, clock);
  const auto [inside, outside] = flow_.split(holds);
  run.exits |= outside;
  flow_.resume(inside);
  run.undecided = !inside.withoutFault().isFalse() && !outside.withoutFault().isFalse();
  if (run.turns == 0) run.firstTest = holds;
  if (run.undecided) flow_.enterBranch(holds, true);
}

bool LoopEngine::mustSummarize(const LoopCode& code, const LoopRun& run) {
  if (run.turns == 0) {
    // The turns of a loop that is heavy or deep have been seen one by one elsewhere.
    const bool again = store_.loops().summaries > 0 || recorder_.scope().round == Round::Other;
    const bool deep = store_.loops().depth > kMaxPeeledDepth && (run.undecided || run.hasEvents);
    return again && code.counter != nullptr &&
           (deep || (!policy_.countsTurns && heavy_.contains(&code.node)));
  }
  if (!policy_.countsTurns && run.turnSteps > kHeavySteps) heavy_.insert(&code.node);
  if (run.undecided || run.turnCalls > kTurnCalls) return true;
  const Value trips = run.trips != nullptr && run.trips->isConstant() ? run.trips : nullptr;
  const bool isShort = trips != nullptr && trips->number() <= kShortLoop;
  if (run.leavesUnevenly && !isShort) return true;

  if (heavy_.contains(&code.node) &&
      (isLater(recorder_.scope().round) || store_.loops().summaries > 0))
    return true;
  if (run.hasEvents && !policy_.countsTurns)
    return run.turns >= kSurveyTurns && !(isShort && eventLoopDepth_ < 2) &&
           !(trips != nullptr && trips->number() <= 2 * kSurveyTurns && eventLoopDepth_ < 4);
  if (trips != nullptr && trips->number() == run.turns + 1) return false;
  const bool allocates = history_.blocks.size() > run.blocksAtStart;
  // The summary of a loop that cannot be counted beforehand has no bound: one that doubles a size,
  // or walks a list of layers.
  const bool isUncounted = policy_.countsTurns && allocates && trips == nullptr &&
                           run.turns < kUncountedTurns &&
                           budget_.steps() < budget_.limits().steps / 4;
  // One that known text leads from turn to turn is a parser's, and its summary would lose all.
  const bool parses = policy_.countsTurns && trips == nullptr && state_.files.clock() != 0;
  if ((history_.blocks.size() > run.blocksAtStart + kLoopBlocks ||
       (memory_.cellCount() > run.cellsAtStart + kLoopCells && !isUncounted && !parses &&
        (!allocates || run.turns >= kFewTurns / 2))) &&
      run.turns >= kSurveyTurns)
    return true;
  // Turns that branch on unknowns have no exact count to give, and each is dearer than the last.
  // A few with events, such as one for each card, are worth that.
  if (terms_.logic().size() > run.nodesAtStart + kLoopNodes && run.turns >= kSurveyTurns &&
      !(isShort && run.hasEvents && !terms_.logic().isWidening()))
    return true;
  if (isUncounted) return false;
  // A window or a batch of blocks takes some turns to fill.
  if (policy_.countsTurns && allocates && run.turns < kSettlingTurns &&
      budget_.steps() - run.firstStep < budget_.limits().loopSteps &&
      budget_.steps() < kGenerousSteps)
    return false;

  uint64_t budget =
      budget_.steps() < kGenerousSteps ? budget_.loopSteps() : budget_.limits().loopSteps;
  if (!run.hasEvents && run.touchesData && !parses)
    budget = run.touchesOwnData || !policy_.countsTurns || budget_.steps() > kYoungSteps
                 ? kDataSteps
                 : std::min(budget, kLibrarySteps);
  // One that is long, and comes again and again, must leave steps to the loops around it.
  if (!run.hasEvents && (!code.written || spent_.lookup(&code.node) > budget_.loopSteps()))
    budget = std::min(budget, kElementSteps);
  const Wide expected =
      trips != nullptr ? std::max<Wide>(trips->number() - run.turns, 0) * (run.turnSteps + 1) : 0;
  // A few turns that allocate, such as one for each circuit or layer, often differ in their sizes.
  // Those that call through a table of functions differ in all that they do.
  const bool dispatches =
      run.hasEvents && (program_.effectsOf(program_.idOf(code.node)) & kIndirect) != 0;
  if (policy_.countsTurns && trips != nullptr &&
      ((allocates && trips->number() <= kFewTurns) ||
       (dispatches && trips->number() <= kUncountedTurns)) &&
      budget_.steps() + expected < budget_.limits().steps / 2)
    return false;
  // A loop with events gets a second turn anyway, so that the summary is of its steady state.
  return budget_.steps() - run.firstStep + expected > budget &&
         (!run.hasEvents || run.turns >= kSurveyTurns);
}

Cond LoopEngine::runTurn(const LoopCode& code, LoopRun& run, Turn turn, AtomId* firstOfTest) {
  turn.parent = recorder_.scope().turn;
  turn.path = stack_.pathTo(code.node);
  turn.index = indexOf(run.turns);
  turn.when = flow_.path();
  turn.trips = run.trips;
  turn.written = code.written;
  turn.entered = run.entered;
  turn.firstTest = run.firstTest;
  turn.tooLong = turn.summary && !run.undecided && !run.leavesUnevenly;
  const TurnId id = recorder_.beginTurn(turn);
  const llvm::SaveAndRestore current(recorder_.scope().turn, id);
  const llvm::SaveAndRestore depth(eventLoopDepth_, eventLoopDepth_ + (run.hasEvents ? 1 : 0));

  const llvm::SaveAndRestore key(stack_.turnKey(),
                                 mix(stack_.turnKey(), turn.summary ? ~uint64_t{0} : run.turns));
  run.journalAtTurn = store_.journalSize();
  run.fileReadsAtTurn = state_.files.clock();
  run.stampAtTurn = memory_.advanceStamp();
  const uint64_t steps = budget_.steps();
  budget_.spend();
  const uint64_t touches = inputs_.dataTouches();
  const uint64_t ownTouches = inputs_.ownTouches();
  const uint32_t clock = history_.clock;

  const size_t occurrences = history_.occurrences.size();
  const Cond before = flow_.path();
  const Iteration iteration(state_.run, recorder_);
  run.exits |= code.body();
  if (turn.summary && code.written && !budget_.isLow()) iteration.noteRetentions(id, flow_.path());
  if (flow_.path() != before) {
    const Cond gone = before & ~flow_.path();
    run.leaves |= !gone.excludes(~flow_.halted());
    run.leavesUnevenly |= !(gone & ~history_.errors & (~flow_.halted() | history_.completed))
                               .withoutFault()
                               .isFalse() &&
                          !flow_.path().withoutFault().isFalse();
  }
  if (turn.summary) *firstOfTest = terms_.atomCount();
  // The test's own events happen in every turn too.
  const Cond goesOn = turn.summary && !flow_.isDead() ? code.test() : Cond();

  run.turnCalls = history_.occurrences.size() - occurrences;
  run.turnSteps = budget_.steps() - steps;
  run.touchesData |= inputs_.dataTouches() != touches;
  run.touchesOwnData |= inputs_.ownTouches() != ownTouches;

  for (size_t i = occurrences; i < history_.occurrences.size() && !run.hasEvents; ++i)
    run.hasEvents = history_.occurrences[i].isListed();
  if (!turn.summary) recorder_.dropIdleTurn(id, clock);
  return goesOn;
}

}  // namespace vramscope
