#include "analyzer/state/recorder.h"

namespace vramscope {
namespace {

/// Two, so that a loop can fail after its first turn.
constexpr uint8_t kFaultsPerSite = 2;
/// The nodes that the condition of all failed ends may have. Every later condition repeats them.
constexpr size_t kMaxEndNodes = 48;
/// That are recorded between two calls of CUDA.
constexpr size_t kMaxAccesses = 64;
/// The nodes of a test in a run that widens.
constexpr size_t kMaxTestNodes = 10;
/// About what a call in the source takes. A loop that replays many is then summarised as soon.
constexpr unsigned kStepsOfCall = 20;

}  // namespace

Recorder::Recorder(const Program& program, const Policy& policy, Run& run, Budget& budget,
                   const CallStack& stack, PathState& flow, Store& store)
    : program_(program),
      policy_(policy),
      terms_(run.terms),
      memory_(run.memory),
      history_(run.history),
      ledger_(run.ledger),
      budget_(budget),
      stack_(stack),
      flow_(flow),
      store_(store) {
  scope_.device = store_.create({.fill = terms_.constant(0, kInt)});
  terms_.onLostCases([this] {
    approximate(stack_.top().path, Shortcut::Aliasing, Bias::Under,
                "a value here has too many alternatives, and only the first were followed");
  });
}

Recorder::~Recorder() {
  terms_.onLostCases(nullptr);
  history_.steps = budget_.steps();
}

Moment Recorder::now(const ir::Node& node) {
  return {stack_.pathTo(node),
          flow_.path(),
          ++history_.clock,
          scope_.thread,
          scope_.turn,
          flow_.currentBranch(),
          scope_.round,
          scope_.once,
          scope_.onceTurn,
          scope_.callback,
          static_cast<uint32_t>(history_.calls.size() - 1)};
}

void Recorder::beginCall(Round round) {
  scope_.round = round;
  history_.calls.push_back({++history_.clock, round, static_cast<SymbolId>(terms_.symbolCount()),
                            static_cast<ObjectId>(memory_.size())});
}

Occurrence& Recorder::record(const ir::Node& node, Action action) {
  if (history_.occurrences.size() >= budget_.limits().occurrences)
    throw BudgetExceeded("it makes more than " + std::to_string(budget_.limits().occurrences) +
                         " CUDA calls");
  if (action == Action::Alloc && allocationPaths_.insert(stack_.pathTo(node)).second &&
      allocationPaths_.size() > budget_.limits().allocationPaths)
    throw BudgetExceeded("it allocates on more than " +
                         std::to_string(budget_.limits().allocationPaths) + " call paths");
  if (opOf(action) && eventPaths_.insert(stack_.pathTo(node)).second &&
      eventPaths_.size() > budget_.limits().eventPaths)
    throw BudgetExceeded("it calls CUDA on more than " +
                         std::to_string(budget_.limits().eventPaths) + " call paths");
  if (changesMemory(action)) ++epoch_;
  if (!isHostCode(action)) budget_.liftAllowance();
  Occurrence made{now(node), action, nullptr, {}, flow_.path()};
  if (!isHostCode(action)) made.device = store_.loadNumber(scope_.device, kInt, "device")->bare;
  if (history_.captures && !isHostCode(action)) {
    auto cell = [&](ThreadCell which) {
      return store_.loadNumber(threadCell(which), kInt, "capturing");
    };
    made.relaxed = terms_.equal(cell(ThreadCell::RelaxedMode), terms_.constant(2, kInt));
    made.capturing = made.when & terms_.truth(cell(ThreadCell::StrictCapture)) & ~made.relaxed;
  }
  return history_.occurrences.emplace_back(std::move(made));
}

Occurrence& Recorder::replay(const Occurrence& earlier, Cond when) {
  for (unsigned step = 0; step < kStepsOfCall; ++step) budget_.spend();
  Occurrence& again = record(program_.node(stack_.paths()[earlier.path].node), Action::Use);
  Moment moment = again;
  moment.path = earlier.path;
  moment.when &= when;
  again = earlier;
  static_cast<Moment&>(again) = moment;
  again.succeeded = moment.when;
  again.captured = again.capturing = {};
  return again;
}

void Recorder::recordLeave(const ir::Node& node, llvm::StringRef what) {
  if (keepsEvidence() && scope_.round == Round::First && epoch_ != 0)
    record(node, Action::Leave).what = what;
}

void Recorder::recordAccess(const ir::Node& node, Value pointer, Action action) {
  if (history_.occurrences.size() > budget_.limits().occurrences / 2) return;
  for (const Case& target : terms_.cases(pointer, flow_.path())) {
    if (target.value->form != Form::Address || !isWatched(target.value)) continue;
    // Until the next call of CUDA, one access stands for all those of its line to its object.
    const PathId path = stack_.pathTo(node);
    size_t seen = 0;
    for (const Occurrence& earlier : llvm::reverse(history_.occurrences)) {
      if (!isAccess(earlier.action) || ++seen == kMaxAccesses) break;
      if (earlier.path == path && earlier.action == action &&
          earlier.pointer->object == target.value->object &&
          target.when.withoutFault().implies(earlier.succeeded.withoutFault())) {
        seen = kMaxAccesses;
        break;
      }
    }
    if (seen == kMaxAccesses) continue;
    Occurrence& access = record(node, action);
    access.what = "host code";
    access.pointer = target.value;
    access.succeeded = target.when;
  }
}

void Recorder::noteTest(Value pointer) {
  if (!keepsEvidence() || !pointer->points) return;
  for (const Case& target : store_.targets(pointer))
    if (const Object& object = memory_[target.value->object];
        object.storage == Storage::Block && object.number < history_.blocks.size() &&
        history_.blocks[object.number].testedAt == 0)
      history_.blocks[object.number].testedAt = history_.clock;
}

void Recorder::noteInsertion(const Call& call, Value element, llvm::ArrayRef<Value> key) {
  if (!keepsEvidence() || scope_.round == Round::Other || store_.loops().inHostLoop ||
      call.self == nullptr || flow_.isDead())
    return;
  history_.insertions.push_back(
      {now(call.node), call.callee.owner, call.self, element, {key.begin(), key.end()}});
}

void Recorder::reportGap(const ir::Node& node, GapKind kind, std::string subject,
                         std::string message, bool mayRequest) {
  if (flow_.isDead()) return;
  const PathId path = stack_.pathTo(node);
  if (gapPaths_.insert({path, scope_.round, history_.inFirstTurn({.turn = scope_.turn})}).second) {
    ledger_.unread.push_back({now(node), kind, std::move(subject), std::move(message), mayRequest});
    return;
  }
  llvm::find_if(llvm::reverse(ledger_.unread), [&](const Unread& one) {
    return one.path == path;
  })->when |= flow_.path();
}

void Recorder::approximate(PathId path, Shortcut kind, Bias bias, const llvm::Twine& message) {
  if (flow_.isDead() || !shortcutPaths_.insert({path, kind, bias}).second) return;
  ledger_.shortcuts.push_back(
      {{.path = path, .when = Cond::of(true), .time = history_.clock, .round = scope_.round},
       kind,
       bias,
       message.str()});
}

void Recorder::noteSummarized(const ir::Node& node, Summarized effect) {
  static_cast<Moment&>(effect) = now(node);
  effect.device = store_.loadNumber(scope_.device, kInt, "device")->bare;
  ledger_.summarized.push_back(std::move(effect));
}

bool Recorder::isNearlyFull() const {
  const Limits& limits = budget_.limits();
  const auto isNear = [](size_t count, uint64_t limit) { return count > limit - (limit / 4); };
  return isNear(history_.occurrences.size(), limits.occurrences) ||
         isNear(allocationPaths_.size(), limits.allocationPaths) ||
         isNear(eventPaths_.size(), limits.eventPaths);
}

Cond Recorder::fault(const ir::Node& node, bool acquires) {
  if (!policy_.exploresFailures || isLater(scope_.round) || node.has(ir::kDiscarded) ||
      flow_.path().withoutFault().isFalse())
    return {};
  if (history_.faults.size() > Logic::kMaxFault || budget_.isWidening()) {
    approximate(history_.faults.size() > 1 ? history_.faults.back() : stack_.pathTo(node),
                Shortcut::Faults, Bias::Findings,
                "what follows when a CUDA call after this one fails");
    return {};
  }
  // While the same memory is live, one failure at a line shows all that another could.
  const std::pair key =
      acquires ? std::pair(stack_.pathTo(node), ~1U - 1) : std::pair(program_.idOf(node), epoch_);
  uint8_t& count = faultsAt_[key];
  if (count >= kFaultsPerSite) return {};
  ++count;
  history_.faults.push_back(stack_.pathTo(node));
  return terms_.logic().addFault(flow_.path());
}

Cond Recorder::affordable(const ir::Node& node, Cond test) {
  if (!budget_.isWidening() || test.isConstant()) return test;
  if (firstWidening_ == 0) firstWidening_ = stack_.pathTo(node);
  approximate(firstWidening_, Shortcut::Skip, Bias::Wider,
              "from here on, large tests may go either way, and failures are not followed");
  if (policy_.exploresFailures) {
    flow_.end(~terms_.logic().fault(0));
    flow_.narrow(terms_.logic().fault(0));
  }
  test = test.withoutFault();
  if (terms_.logic().sizeOf(test, kMaxTestNodes) < kMaxTestNodes) return test;
  if (flow_.path().excludes(test) || flow_.path().implies(test)) return test;
  if (const Cond here = test.given(flow_.path().withoutFault());
      terms_.logic().sizeOf(here, kMaxTestNodes) < kMaxTestNodes)
    return here;
  if (const auto opposite = standIns_.find((~test).id()); opposite != standIns_.end())
    return ~opposite->second;
  const auto [entry, isNew] = standIns_.try_emplace(test.id());
  if (isNew)
    entry->second =
        terms_.truth(terms_.symbol({.name = "the test at line " + std::to_string(node.at.line),
                                    .source = Source::Derived,
                                    .from = {terms_.boolean(test)}},
                                   kBool));
  return entry->second;
}

bool Recorder::markFailure(const ir::Node& node, llvm::StringRef what) {
  const Cond failing = flow_.path().withoutFault();
  if (failing.isFalse()) return true;
  if (terms_.possible((~flow_.halted() | history_.completed).withoutFault() & ~history_.errors &
                      ~failing)) {
    history_.errors |= failing;

    return true;
  }
  history_.alwaysFails |= scope_.round == Round::First;
  if (!policy_.exploresFailures && scope_.round == Round::First && node.at.file != 0 &&
      history_.warnings.empty())
    history_.warnings.push_back("with these inputs, every path " + what.str() + " at " +
                                program_.text(node.at.file) + ":" + std::to_string(node.at.line));
  return false;
}

void Recorder::markRefusal(const ir::Node& node, llvm::StringRef what) {
  const Cond refusing = flow_.path().withoutFault();
  if (refusing.isFalse() || isTooCostly(history_.refusals)) return;
  if (terms_.possible((~flow_.halted() | history_.completed).withoutFault() & ~history_.refusals &
                      ~history_.errors & ~refusing))
    history_.refusals |= refusing;
  Terms::SymbolSet tested;
  terms_.collectSymbols(history_.branches[flow_.currentBranch()].taken, tested);
  if (llvm::any_of(tested,
                   [&](SymbolId id) { return terms_.symbolAt(id).source == Source::System; }))
    markFailure(node, what);
}

bool Recorder::isTooCostly(Cond ends) const {
  return terms_.logic().sizeOf(ends.withoutFault() | flow_.path().withoutFault(), kMaxEndNodes) >=
         kMaxEndNodes;
}

bool Recorder::ignoresFailure(const ir::Node& node) {
  const Cond ending = flow_.path().withoutFault();
  if (ending.isFalse() || !isTooCostly(flow_.halted()) ||
      (~flow_.halted()).withoutFault().implies(ending))
    return false;
  // Going on after a handler would use what the throw has skipped.
  if (!flow_.handling().empty()) return false;
  // Going on after the program has cleaned up would look like a use after free.
  for (const Occurrence& one : llvm::reverse(history_.occurrences)) {
    if (one.when.withoutFault().isFalse()) continue;
    if (!one.when.withoutFault().implies(ending)) break;
    if (releases(one.action) || one.action == Action::Destroy || one.action == Action::Reset)
      return false;
  }
  if (firstIgnoredEnd_ == 0) firstIgnoredEnd_ = stack_.pathTo(node);
  approximate(firstIgnoredEnd_, Shortcut::Assumption, Bias::Wider,
              "from here on, a run is taken to go on after it exits with an error");
  flow_.end((flow_.path() & ~ending).widened());
  flow_.narrow(ending);
  return true;
}

void Recorder::halt(const ir::Node& node, bool failure) {
  if (failure && ignoresFailure(node)) return;
  if (!failure || !markFailure(node, "ends in an error")) history_.completed |= flow_.path();
  flow_.end(flow_.path().widened());
  flow_.resume({});
}

Recorder::Checkpoint Recorder::checkpoint() const {
  return {history_.occurrences.size(),
          history_.blocks.size(),
          history_.turns.size(),
          history_.branches.size(),
          history_.holds.size(),
          history_.threads.size(),
          ledger_.unread.size(),
          ledger_.shortcuts.size(),
          history_.errors,
          history_.refusals,
          history_.completed,
          history_.crashes,
          history_.clock,
          history_.handles.size(),
          history_.insertions.size(),
          history_.retentions.size(),
          history_.calls.size(),
          ledger_.summarized.size()};
}

void Recorder::restore(const Checkpoint& checkpoint) {
  for (const Unread& one : llvm::drop_begin(ledger_.unread, checkpoint.unread))
    gapPaths_.erase({one.path, one.round, history_.inFirstTurn(one)});
  for (const Approximated& one : llvm::drop_begin(ledger_.shortcuts, checkpoint.shortcuts))
    shortcutPaths_.erase({one.path, one.kind, one.bias});
  ledger_.unread.resize(checkpoint.unread);
  ledger_.summarized.resize(checkpoint.summarized);
  ledger_.shortcuts.resize(checkpoint.shortcuts);
  history_.occurrences.resize(checkpoint.occurrences);
  history_.blocks.resize(checkpoint.blocks);
  history_.handles.resize(checkpoint.handles);
  history_.insertions.resize(checkpoint.insertions);
  history_.retentions.resize(checkpoint.retentions);
  history_.calls.resize(checkpoint.calls);
  history_.turns.resize(checkpoint.turns);
  history_.branches.resize(checkpoint.branches);
  history_.holds.resize(checkpoint.holds);
  history_.threads.resize(checkpoint.threads);
  history_.errors = checkpoint.errors;
  history_.refusals = checkpoint.refusals;
  history_.completed = checkpoint.completed;
  history_.crashes = checkpoint.crashes;
  if (history_.clock == checkpoint.clock) return;
  for (Thread& thread : history_.threads)
    std::erase_if(thread.joins, [&](const Moment& join) { return join.time > checkpoint.clock; });
}

}  // namespace vramscope
