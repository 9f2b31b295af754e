// How often each event happens under the scenario, and with how many bytes.

#include "analyzer/mapping/entry_runs.h"

namespace vramscope {
namespace {

/// Whether calls on a path happen more often than was seen.
bool isTruncated(const EntryRuns& runs, PathId path) {
  const Paths& paths = runs.workspace.paths;
  return llvm::any_of(runs.count.ledger.shortcuts, [&](const Approximated& cut) {
    return (cut.bias == Bias::Under ||
            llvm::is_contained({Shortcut::Recursion, Shortcut::Shared, Shortcut::Skip},
                               cut.kind)) &&
           paths.prefix(path, paths[cut.path].depth) == cut.path;
  });
}

/// Adds the symbols that a number is computed from, without those that only choose among its
/// values.
void collectOperands(Terms& terms, Value term, llvm::DenseSet<Value>& into) {
  if (term == nullptr || !into.insert(term->bare).second) return;
  if (term->is(Form::Symbol))
    for (const Value source : terms.symbolOf(term).from) collectOperands(terms, source, into);
  collectOperands(terms, term->bare->a, into);
  collectOperands(terms, term->bare->b, into);
}

}  // namespace

Chance chanceOf(const Run& count, const Moment& moment) {
  const Chance chance = chanceOf(count, moment.when);
  // The main path goes on from the last of the turns that a summary stands for; here is any.
  return chance == Chance::Never && count.history.inSummary(moment) &&
                 count.terms.possible(moment.when & ~count.history.errors)
             ? Chance::Maybe
             : chance;
}

Chance chanceOf(const Run& count, Cond when) {
  const Cond main = count.history.mainPath;
  if (main.implies(when)) return Chance::Always;
  if (!count.terms.possible(main & when)) return Chance::Never;
  return count.terms.possible(main & ~when) ? Chance::Maybe : Chance::Always;
}

Span spanOf(const Run& count, Value term, Cond when) {
  if (term->isConstant()) return Span::of(static_cast<uint64_t>(term->number()));
  auto within = [&](Cond care) -> Span {
    const Value value = count.terms.simplify(term->bare, care);
    if (value->isConstant()) return Span::of(static_cast<uint64_t>(value->number()));
    if (value->isMarker()) return {0, Span::kOpen};
    const auto [low, high] = count.terms.boundsOf(value, care);
    return {static_cast<uint64_t>(std::clamp<Wide>(low, 0, kAddressSpace)),
            high >= kAddressSpace ? Span::kOpen : static_cast<uint64_t>(high)};
  };
  const Span all = within(when);
  const Cond main = when & count.history.mainPath;
  return main == when || main.isFalse() ? all : Span{within(main).low, all.high};
}

Span turnsOf(const Run& count, TurnId id) {
  const Turn& turn = count.history.turns[id];
  if (!turn.summary) return Span::of(1);
  const Span times =
      turn.times != nullptr ? spanOf(count, turn.times, turn.when) : Span{1, Span::kOpen};
  return {turn.mayStopEarly ? 1 : std::max<uint64_t>(times.low, 1), times.high};
}

Span timesOf(const Run& count, const Moment& moment) {
  Span times = Span::of(1);
  for (TurnId id = moment.turn; id != 0 && (moment.once == 0 || id != moment.onceTurn);
       id = count.history.turns[id].parent)
    times = times * turnsOf(count, id);
  return times;
}

const Missing& missingInputs(EntryRuns& runs, const Occurrence& occurrence) {
  const auto [known, isNew] = runs.missing.try_emplace(&occurrence);
  if (!isNew) return known->second;
  Terms& terms = runs.count.terms;
  const History& history = runs.count.history;
  // What only decides whether the code refuses its work is asked for when nothing else is.
  const Cond usual =
      occurrence.when.excludes(history.usualPath) ? Cond::of(true) : history.usualPath;
  const Cond care = occurrence.when & usual;
  Terms::SymbolSet all;
  llvm::DenseSet<Value> operands;
  const auto addAmount = [&](Value amount) {
    if (amount == nullptr) return;
    amount = terms.simplify(amount, care);
    terms.collectSymbols(amount, all);
    collectOperands(terms, amount, operands);
  };
  addAmount(occurrence.size);
  for (TurnId id = occurrence.turn; id != 0; id = history.turns[id].parent)
    if (history.turns[id].summary) addAmount(history.turns[id].times);
  // Paring down a large condition can cost more than the run that made it.
  constexpr size_t kMaxParedNodes = 500;
  const bool large = terms.logic().sizeOf(care, kMaxParedNodes) >= kMaxParedNodes;
  terms.collectSymbols(large ? occurrence.when : terms.minimize(occurrence.when, usual), all);
  if (all.empty() && !large)
    terms.collectSymbols(terms.minimize(occurrence.when, history.mainPath), all);

  std::array<Terms::SymbolSet, kRanks> ranks;
  for (const SymbolId id : all) {
    const Symbol& symbol = terms.symbolAt(id);
    const Rank rank = !operands.contains(symbol.term)
                          ? (isGiven(symbol.source) ? kTestedInput : kTestedData)
                      : symbol.source == Source::Lost ? kLostOperand
                                                      : kOperand;
    // Of what only tests look at, a user can know a member of a config or an answer of the system,
    // but not what the program's own variables come to.
    const std::string name = runs.nameOf(symbol);
    const bool isMember =
        llvm::StringRef(name).contains('.') || llvm::StringRef(name).contains("->");
    if (rank == kTestedData && !symbol.isRanged &&
        (name.find_first_of("[@ ") != std::string::npos || name.size() < 2 ||
         (symbol.source == Source::Lost && !isMember)))
      continue;
    ranks[rank].insert(id);
  }
  for (const auto [names, symbols] : llvm::zip(known->second, ranks))
    names = runs.noteInputs(runs.count, symbols);
  return known->second;
}

void countEvent(EntryRuns& runs, const Group& group, Event& event) {
  const Run& count = runs.count;
  const History& history = count.history;
  if (!history.finished) return;
  const bool sized = group.first().size != nullptr;
  // By call; static initialisation is part of the first.
  std::vector<Span> counts(std::max<size_t>(history.calls.size(), 2));
  std::vector<Span> totals(counts.size());
  std::set<Amount> sizes;
  bool asked = false;
  for (const Occurrence* occurrence : group.count) {
    const Chance chance = chanceOf(count, *occurrence);
    if (chance == Chance::Never) continue;
    const Cond main = occurrence->when & history.mainPath;
    const Span bytes =
        sized ? spanOf(count, occurrence->size, main.isFalse() ? occurrence->when : main) : Span();
    Span times = timesOf(count, *occurrence);
    if (chance != Chance::Always) times.low = 0;

    const size_t call = std::max<size_t>(occurrence->call, 1);
    counts[call] = counts[call] + times;
    totals[call] = totals[call] + times * bytes;
    sizes.insert(bytes.exact());
    if ((!bytes.isExact() || !times.isExact()) && event.op != Op::Launch && event.op != Op::Free &&
        !std::exchange(asked, true))
      missingInputs(runs, *occurrence);
  }
  const auto steady = [&](const std::vector<Span>& byCall) {
    if (runs.kind == EntryKind::Main) return byCall[1];
    if (history.calls.back().round != Round::Repeat) return Span();
    Span all = byCall.back();
    for (const Span& one : llvm::drop_begin(byCall, 2)) all = all.hull(one);
    return all;
  };
  std::array<Span, 4> figures = {counts[1], steady(counts), totals[1], steady(totals)};
  // What a cut-off recursion would have come to may not have been seen at all.
  if (isTruncated(runs, group.first().path))
    for (Span& open : figures) open.high = Span::kOpen;
  const auto [firstCount, steadyCount, firstTotal, steadyTotal] = figures;
  event.count = firstCount.exact();
  event.steadyCount = steadyCount.exact();
  event.total = firstTotal.bounds();
  event.steadyTotal = steadyTotal.bounds();
  if (!sized) return;
  event.totalBytes = firstTotal.exact();
  event.steadyTotalBytes = steadyTotal.exact();
  if (sizes.empty()) return;
  event.size.bytes = sizes.size() == 1 ? *sizes.begin() : std::nullopt;
  if (sizes.size() > 1 && *sizes.begin()) {
    event.size.minBytes = *sizes.begin();
    event.size.maxBytes = *sizes.rbegin();
    event.hoistable = false;
  }
}

}  // namespace vramscope
