#include "analyzer/interpreter/steady_state.h"

#include <llvm/ADT/ScopeExit.h>

#include "analyzer/interpreter/call_loop.h"
#include "analyzer/interpreter/recurring.h"
#include "analyzer/symbolic/growth.h"

namespace vramscope {
namespace {

using Arguments = EntryCaller::Arguments;

class SteadyState {
 public:
  SteadyState(State& state, EntryCaller& caller, FunctionId entry)
      : state_(state),
        caller_(caller),
        entry_(entry),
        program_(state.workspace.program),
        terms_(state.run.terms),
        history_(state.run.history),
        loop_(state, caller, program_.node(program_.function(entry).body)) {}

  bool glimpse() {
    callAgain();
    if (caller_.isCutShort()) return true;
    const Snapshot now = caller_.snapshot({});
    state_.run.hasSettled = !mayHaveChanged(loop_.latest(), now, terms_);
    note(lastCall(), !state_.run.hasSettled && surelyChanges(state_.run, loop_.latest(), now));
    if (state_.run.recurring.empty()) return true;
    // What no call keeps fills no cache.
    llvm::DenseMap<PathId, bool> isKept;
    for (const Block& block : history_.blocks)
      isKept[history_.occurrences[block.occurrence].path] |= block.isKept();
    const auto isOpen = [&](const Recurring& one) {
      return acquires(one.action) && one.recurs == Recurs::Perhaps &&
             isKept.lookup_or(one.path, true);
    };
    return state_.run.hasSettled && llvm::none_of(state_.run.recurring, isOpen) &&
           firstUses_.empty();
  }

  void settle() {
    std::optional<Fixpoint> fixpoint;
    do {
      state_.store.log().loans.emplace();
      const size_t first = history_.occurrences.size();
      callAgain();
      // A capacity that has grown beyond a size falls short of it only where a sum has wrapped.
      for (const Occurrence& one : llvm::drop_begin(history_.occurrences, first))
        if (acquires(one.action) && !terms_.possible(one.when & withoutWrapping(terms_, one.when)))
          state_.flow.end(one.when);
      fixpoint = loop_.endTurn();
    } while (!fixpoint && loop_.canGoOn());
    const Loans loans = *std::exchange(state_.store.log().loans, std::nullopt);
    if (caller_.isCutShort()) return;
    note(fixpoint ? fixpoint->firstCall : lastCall(), !fixpoint && loop_.hasSurelyChanged());
    if (firstUses_.empty()) return;
    if (history_.asksForCard) tryAnotherCard();
    tryAnotherThread(loans);
    tryOtherInputs();
    const uint64_t lastStep = state_.budget.steps() + state_.budget.limits().emptierSteps;
    for (const auto& [other, hasOwnCode] : suspects()) {
      if (state_.budget.steps() < lastStep && !state_.budget.isWidening())
        tryEmptier(other);
      else if (hasOwnCode)
        for (const FirstUse& use : firstUses_) recurringOf(use).emptiers.push_back(other);
    }
  }

 private:
  /// One that allocates or pins, and that no initialiser guards.
  struct FirstUse {
    size_t index;  ///< In Run::recurring.
    Cond filled;   ///< Where it has happened, and does not go on happening.
    llvm::SmallVector<const Occurrence*> fills;
  };

  void callAgain() { caller_.call(entry_, Round::Repeat, Arguments::Same); }
  uint32_t lastCall() const { return history_.calls.size() - 1; }

  void note(uint32_t firstSteady, bool stillChanges) {
    const Visits visits(state_.run, firstSteady);
    for (const auto& [key, record] : visits.all()) {
      Recurs recurs = visits.judge(record);
      if (recurs == Recurs::NotReached) continue;
      if (recurs == Recurs::No && stillChanges) recurs = Recurs::NotYet;
      const bool isGuarded = !record.first.empty() && record.first.front()->once != 0;
      if (recurs == Recurs::No && acquires(key.second) && !isGuarded) {
        const Cond filled = record.early & ~record.steady;
        const Cond sure = surely(state_.run, filled);
        firstUses_.push_back(
            {state_.run.recurring.size(), terms_.possible(sure) ? sure : filled, record.first});
      }
      llvm::SmallDenseSet<uint32_t> later;
      for (const Occurrence* one : record.first)
        if (one->call > 1 && terms_.possible(one->when & history_.mainPath))
          later.insert(one->call);
      state_.run.recurring.push_back({key.first, key.second, recurs, isGuarded, later.size()});
    }
  }

  /// Runs `calls`, and undoes them.
  void tryOut(llvm::function_ref<void()> calls) {
    Transaction trial(state_);
    const llvm::scope_exit undo([&] { trial.rollback(); });
    calls();
  }

  /// Calls the entry once more, and tells where each first use happens again.
  void forEachRefill(Arguments arguments,
                     llvm::function_ref<void(const FirstUse&, const Occurrence&, Cond)> visit) {
    const size_t first = history_.occurrences.size();
    caller_.call(entry_, Round::Repeat, arguments);
    for (const Occurrence& one : llvm::drop_begin(history_.occurrences, first))
      for (const FirstUse& use : firstUses_)
        if (const Recurring& known = recurringOf(use);
            known.path == one.path && known.action == one.action)
          if (const Cond refill = one.when.withoutFault() & use.filled;
              terms_.possible(refill & history_.mainPath))
            visit(use, one, refill);
  }

  Recurring& recurringOf(const FirstUse& use) const { return state_.run.recurring[use.index]; }

  void tryAnotherCard() {
    tryOut([&] {
      state_.flow.resume(Cond::of(true));
      state_.threads.setDevice(terms_.add(state_.threads.device(), terms_.constant(1, kInt)));
      forEachRefill(Arguments::Same, [&](const FirstUse& use, const Occurrence&, Cond) {
        recurringOf(use).forEachCard = true;
      });
    });
  }

  /// Whether a mutex that all threads share is held from one time to another.
  bool isLockedThroughout(const Loan& loan) const {
    return llvm::any_of(history_.holds, [&](const Hold& hold) {
      const Value mutex = hold.mutex->bare;
      return hold.call == lastCall() && !hold.shared && mutex->form == Form::Address &&
             state_.run.memory[mutex->object].storage == Storage::Global &&
             !state_.run.memory[mutex->object].perThread && hold.time <= loan.begin &&
             llvm::none_of(hold.releases, [&](const Moment& one) { return one.time <= loan.end; });
    });
  }

  /// Another thread has thread-locals of its own, and may come while a call has taken something out
  /// that it will put back, as from a pool.
  void tryAnotherThread(const Loans& loans) {
    tryOut([&] {
      Memory& memory = state_.run.memory;
      bool differs = false;
      for (const auto& [address, loan] : loans) {
        const Cond when = loan.first.when.withoutFault();
        if (loan.first.value->bare == loan.before->bare || isLockedThroughout(loan) ||
            state_.store.peek(memory.cell(address), when)->bare == loan.first.value->bare)
          continue;
        state_.flow.resume(when);
        state_.store.store(address, loan.first.value);
        differs = true;
      }
      state_.flow.resume(Cond::of(true));
      for (ObjectId id = 1; id < memory.size(); ++id) {
        if (!memory[id].perThread) continue;
        state_.store.havocNumbers(id, state_.inputs->lostMarker());
        differs = true;
      }
      if (differs)
        forEachRefill(Arguments::Same, [&](const FirstUse& use, const Occurrence&, Cond) {
          recurringOf(use).forEachThread = true;
        });
    });
  }

  /// An input that leads there again on a card that has had its first use is a key.
  void tryOtherInputs() {
    for (const FirstUse& use : firstUses_) {
      recurringOf(use).forEachCard |= areOnSeveralCards(state_.run, use.fills);
      recurringOf(use).forEachKey = false;
    }
    tryOut([&] {
      const llvm::SaveAndRestore arguments(state_.run.arguments);
      const size_t first = history_.occurrences.size();
      const auto firstSymbol = static_cast<SymbolId>(terms_.symbolCount());
      forEachRefill(Arguments::NewValues, [&](const FirstUse& use, const Occurrence& again,
                                              Cond refill) {
        Cond sameCard;
        for (const Occurrence* fill : use.fills) {
          // As indices of a table, the two numbers are compared in 64 bits.
          const Cond same = terms_.equal(fill->device, again.device);
          const Cond sameIndex =
              terms_.equal(terms_.cast(fill->device, kSize), terms_.cast(again.device, kSize));
          refill &= (same & sameIndex) | (~same & ~sameIndex);
          sameCard |= fill->when & same;
        }
        Terms::SymbolSet ofCard;
        terms_.collectSymbols(again.device, ofCard);
        const auto onSomeCard = [&](Cond when) {
          return ~terms_.logic().forAll(~(when & terms_.axioms(when)), [&](AtomId atom) {
            return terms_.dependsOn(
                atom, [&](SymbolId id) { return id >= firstSymbol && ofCard.contains(id); });
          });
        };
        Recurring& found = recurringOf(use);
        found.forEachCard |= terms_.possible(refill & ~sameCard & ~onSomeCard(refill & sameCard));
        if (!terms_.possible(refill & sameCard)) return;
        found.forEachKey = true;
        if (found.eviction == 0) found.eviction = evictionOf(use, first);
      });
    });
  }

  /// The first occurrence from `first` on that releases what a first use has made.
  PathId evictionOf(const FirstUse& use, size_t first) const {
    llvm::DenseSet<ObjectId> blocks;
    for (const Occurrence* fill : use.fills)
      for (const Value address : terms_.addressesIn(fill->pointer)) blocks.insert(address->object);
    for (const Occurrence& one : llvm::drop_begin(history_.occurrences, first))
      if (releases(one.action) &&
          llvm::any_of(terms_.cases(one.pointer, one.when), [&](const Case& target) {
            return target.value->form == Form::Address && blocks.contains(target.value->object);
          }))
        return one.path;
    return 0;
  }

  /// The other functions that may change the entry's state. Those come first, and are marked, that
  /// do so with code which the entry does not run itself.
  std::vector<std::pair<FunctionId, bool>> suspects() const {
    if (state_.workspace.carriers == nullptr) return {};
    const Carriers& all = *state_.workspace.carriers;
    const llvm::SetVector<FunctionId> own = program_.reachableFrom(entry_);
    llvm::SetVector<FunctionId> writers;
    llvm::DenseSet<FunctionId> foreignCode;
    for (const Carrier carrier : caller_.changedCarriers()) {
      // Through a pointer that it only reads, a function may still change what lies behind it.
      const bool isIndirect = !carrier.isObject && caller_.leadsToOtherState(carrier.name);
      writers.insert_range(isIndirect ? all.usersOf(carrier) : all.writersOf(carrier));
      for (const FunctionId id : all.directWritersOf(carrier))
        if (!own.contains(id)) foreignCode.insert(id);
    }
    std::vector<std::pair<FunctionId, bool>> found;
    for (const FunctionId id : writers) {
      if (id == entry_ || !all.isOffered(id) || state_.workspace.setUps.contains(id)) continue;
      // An export that the entry calls, and that allocates, is the entry's own work.
      if (own.contains(id) && (mayAcquire(program_, id, false) || mayAcquire(program_, id, true)))
        continue;
      // An object's state begins with its constructor and ends with its destructor.
      if (llvm::is_contained({"new", "delete"},
                             llvm::StringRef(program_.text(program_.function(id).member))))
        continue;
      found.emplace_back(id, llvm::any_of(program_.reachableFrom(id), [&](FunctionId callee) {
                           return foreignCode.contains(callee);
                         }));
    }
    llvm::sort(found, [](const auto& a, const auto& b) {
      return std::pair(!a.second, a.first) < std::pair(!b.second, b.first);
    });
    return found;
  }

  void tryEmptier(FunctionId other) {
    tryOut([&] {
      const Snapshot before = caller_.snapshot({});
      const size_t first = history_.occurrences.size();
      const auto firstAtom = static_cast<AtomId>(terms_.atomCount());
      {
        const llvm::SaveAndRestore arguments(state_.run.arguments);
        caller_.call(other, Round::Repeat, Arguments::NewParameters);
      }
      if (!mayHaveChanged(before, caller_.snapshot({}), terms_)) return;
      // Where it fills the same cache under a key of its own, it does what the entry itself may do.
      llvm::DenseMap<ir::NodeId, Cond> fills;
      const Paths& paths = state_.workspace.paths;
      for (const Occurrence& one : llvm::drop_begin(history_.occurrences, first))
        if (acquires(one.action)) fills[paths[one.path].node] |= one.when;
      forEachRefill(
          Arguments::Same, [&](const FirstUse& use, const Occurrence& again, Cond refill) {
            const Cond always =
                terms_.logic().forAll(refill, [&](AtomId atom) { return atom >= firstAtom; });
            std::vector<FunctionId>& emptiers = recurringOf(use).emptiers;
            if (!llvm::is_contained(emptiers, other) &&
                terms_.possible((refill & ~fills.lookup(paths[again.path].node)) | always))
              emptiers.push_back(other);
          });
    });
  }

  State& state_;
  EntryCaller& caller_;
  FunctionId entry_;
  const Program& program_;
  Terms& terms_;
  const History& history_;
  CallLoop loop_;
  std::vector<FirstUse> firstUses_;
};

}  // namespace

bool glimpseSteadyState(State& state, EntryCaller& caller, FunctionId entry) {
  return SteadyState(state, caller, entry).glimpse();
}

void settleSteadyState(State& state, EntryCaller& caller, FunctionId entry) {
  SteadyState(state, caller, entry).settle();
}

}  // namespace vramscope
