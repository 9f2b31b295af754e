#include "analyzer/interpreter/recurring.h"

#include "analyzer/symbolic/growth.h"

namespace vramscope {
namespace {

/// Whether an unknown stands for precision that was lost, and not for an input.
bool isLost(const Run& run, SymbolId symbol) {
  constexpr size_t kSecondCall = 2;
  const Source source = run.terms.symbolAt(symbol).source;
  // A repeated call gets the first one's unknowns, so one that it makes itself was not known then.
  const std::vector<EntryCall>& calls = run.history.calls;
  return source == Source::Lost || isFromLoop(source) ||
         (!isGiven(source) && calls.size() > kSecondCall &&
          symbol >= calls[kSecondCall].firstSymbol);
}

/// The inputs for which `premise` can hold, and `claim` holds wherever it does.
Cond surelyGiven(const Run& run, Cond premise, Cond claim) {
  return ~surely(run, ~premise) & surely(run, ~premise | claim);
}

/// Whether the later calls have run the turns that a moment is in.
bool wasRepeated(const History& history, const Moment& moment) {
  for (TurnId id = moment.turn; id != 0; id = history.turns[id].parent)
    if (history.turns[id].index > 0 && llvm::is_contained(history.abridged, history.turns[id].path))
      return false;
  return true;
}

}  // namespace

Cond surely(const Run& run, Cond condition) {
  return run.terms.logic().forAll(condition, [&](AtomId atom) {
    return run.terms.dependsOn(atom, [&](SymbolId id) { return isLost(run, id); });
  });
}

bool surelyChanges(const Run& run, const Snapshot& before, const Snapshot& after) {
  const auto holdsLost = [&](const Snapshot::Content& content) {
    Terms::SymbolSet symbols;
    if (content.value != nullptr) run.terms.collectSymbols(content.value, symbols);
    return llvm::any_of(symbols, [&](SymbolId id) { return isLost(run, id); });
  };
  Cond changed;
  for (const auto& [key, location] :
       llvm::concat<const std::pair<Snapshot::Key, Snapshot::Location>>(after.locations,
                                                                        before.locations)) {
    Cond here = changeAt(before, after, key);
    if (const auto* now = after.locations.find(key);
        !here.isFalse() && now != after.locations.end())
      for (const Snapshot::Content& content : now->second.contents)
        if (content.kind == Snapshot::kUnknown || holdsLost(content)) here &= ~content.when;
    // One location is often enough, and the union of many can be very large.
    if (!here.isFalse() && run.terms.possible(surely(run, here))) return true;
    changed |= here;
  }
  return run.terms.possible(surely(run, changed));
}

bool areOnSeveralCards(const Run& run, llvm::ArrayRef<const Occurrence*> occurrences) {
  constexpr size_t kMaxCompared = 4;
  const Cond main = run.history.mainPath.withoutFault();
  for (const Occurrence* first : occurrences.take_front(kMaxCompared))
    for (const Occurrence* later : occurrences)
      if (later->time > first->time && later->round != Round::Other &&
          run.terms.possible((first->when & later->when).withoutFault() & main &
                             ~run.terms.equal(first->device, later->device)))
        return true;
  return false;
}

Visits::Visits(const Run& run, uint32_t firstSteady) : run_(run) {
  for (const Occurrence& one : run.history.occurrences) {
    if (one.call == 0 || !one.isListed() || !wasRepeated(run.history, one)) continue;
    Record& record = records_[{one.path, one.action}];
    (one.call >= firstSteady ? record.steady : record.early) |= one.when.withoutFault();
    if (one.call < firstSteady) record.first.push_back(&one);
  }
}

Recurs Visits::judge(const Record& record) const {
  Terms& terms = run_.terms;
  const Cond main = run_.history.mainPath.withoutFault();
  const bool comesEarly = terms.possible(record.early & main);
  const Cond again = record.steady & withoutWrapping(terms, record.steady);
  if (!terms.possible(again & main)) return comesEarly ? Recurs::No : Recurs::NotReached;
  if (record.early == record.steady || terms.possible(surelyGiven(run_, main, again)) ||
      terms.possible(surelyGiven(run_, main & record.early, again)))
    return Recurs::Yes;
  return Recurs::Perhaps;
}

}  // namespace vramscope
