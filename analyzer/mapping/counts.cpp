// How often each event happens under the scenario, and with how many bytes.

#include <llvm/Support/CheckedArithmetic.h>

#include "analyzer/mapping/entry_runs.h"

namespace vramscope {
namespace {

Amount sum(Amount a, Amount b) { return a && b ? llvm::checkedAddUnsigned(*a, *b) : std::nullopt; }
Amount product(Amount a, Amount b) {
  return a && b ? llvm::checkedMulUnsigned(*a, *b) : std::nullopt;
}

bool isTruncated(const EntryRuns& runs, PathId path) {
  const Paths& paths = runs.workspace.paths;
  return llvm::any_of(runs.count.ledger.truncated,
                      [&](PathId cut) { return paths.prefix(path, paths[cut].depth) == cut; });
}

}  // namespace

Chance chanceOf(const Run& count, Cond when) {
  const Cond main = count.history.mainPath;
  if (main.implies(when)) return Chance::Always;
  if (!count.terms.possible(main & when)) return Chance::Never;
  return count.terms.possible(main & ~when) ? Chance::Maybe : Chance::Always;
}

Amount amountOf(const Run& count, Value& term, Cond when) {
  if (!term->isConstant()) term = count.terms.simplify(term->bare, when & count.history.mainPath);
  return term->isConstant() ? Amount(static_cast<uint64_t>(term->number())) : std::nullopt;
}

Amount timesOf(const Run& count, const Moment& moment, TurnId outer) {
  const History& history = count.history;
  Amount times = 1;
  for (TurnId id = moment.turn;
       id != outer && id != 0 && (moment.once == 0 || id != moment.onceTurn);
       id = history.turns[id].parent) {
    if (!history.turns[id].summary) continue;
    Value turns = history.turns[id].times;
    times = product(times, turns != nullptr ? amountOf(count, turns, moment.when) : std::nullopt);
  }
  return times;
}

std::vector<std::string> missingInputs(EntryRuns& runs, const Occurrence& occurrence) {
  Terms& terms = runs.count.terms;
  const History& history = runs.count.history;
  const Cond care = occurrence.when & history.mainPath;
  Terms::SymbolSet symbols;
  if (occurrence.size != nullptr)
    terms.collectSymbols(terms.simplify(occurrence.size, care), symbols);
  // Paring down a large condition can cost more than the run that made it.
  constexpr size_t kMaxParedNodes = 500;
  const bool large = terms.logic().sizeOf(care, kMaxParedNodes) >= kMaxParedNodes;
  terms.collectSymbols(large ? occurrence.when : terms.minimize(occurrence.when, history.mainPath),
                       symbols);
  for (TurnId id = occurrence.turn; id != 0; id = history.turns[id].parent)
    if (history.turns[id].summary && history.turns[id].times != nullptr)
      terms.collectSymbols(terms.simplify(history.turns[id].times, care), symbols);
  return runs.noteInputs(runs.count, symbols);
}

void countEvent(EntryRuns& runs, const Group& group, Event& event) {
  const Run& count = runs.count;
  const History& history = count.history;
  if (!history.finished) return;
  const bool sized = group.first().size != nullptr;
  std::array<Amount, 2> counts = {0, 0};
  std::array<Amount, 2> totals = {0, 0};
  std::set<Amount> sizes;
  bool asked = false;
  for (const Occurrence* occurrence : group.count) {
    const Chance chance = chanceOf(count, occurrence->when);
    if (chance == Chance::Never) continue;
    Value size = occurrence->size;
    const Amount bytes = sized ? amountOf(count, size, occurrence->when) : 0;
    const Amount times = chance == Chance::Always && !isTruncated(runs, occurrence->path)
                             ? timesOf(count, *occurrence, 0)
                             : std::nullopt;
    const size_t round = occurrence->round == Round::Repeat ? 1 : 0;
    counts[round] = sum(counts[round], times);
    totals[round] = sum(totals[round], product(times, bytes));
    sizes.insert(bytes);
    if ((!bytes || !times) && event.op != Op::Launch && event.op != Op::Free &&
        !std::exchange(asked, true))
      missingInputs(runs, *occurrence);
  }
  const size_t steady = runs.kind == EntryKind::Main ? 0 : 1;
  event.count = counts[0];
  event.steadyCount = counts[steady];
  event.total = {totals[0].value_or(0), totals[0]};
  event.steadyTotal = {totals[steady].value_or(0), totals[steady]};
  if (!sized) return;
  event.totalBytes = totals[0];
  event.steadyTotalBytes = totals[steady];
  if (sizes.empty()) return;
  event.size.bytes = sizes.size() == 1 ? *sizes.begin() : std::nullopt;
  if (sizes.size() > 1 && *sizes.begin()) {
    event.size.minBytes = *sizes.begin();
    event.size.maxBytes = *sizes.rbegin();
    event.hoistable = false;
  }
}

}  // namespace vramscope
