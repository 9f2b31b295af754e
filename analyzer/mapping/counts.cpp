// How often each event happens under the scenario, and with how many bytes.

#include "analyzer/mapping/entry_runs.h"

namespace vramscope {
namespace {

/// No memory is larger than this, so a bound above it is none.
constexpr Wide kAddressSpace = Wide{1} << 47;

/// Whether calls on a path happen more often than was seen.
bool isTruncated(const EntryRuns& runs, PathId path) {
  const Paths& paths = runs.workspace.paths;
  return llvm::any_of(runs.count.ledger.shortcuts, [&](const Approximated& cut) {
    return cut.bias == Bias::Under && paths.prefix(path, paths[cut.path].depth) == cut.path;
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

  std::array<Terms::SymbolSet, std::tuple_size_v<Missing>> ranks;
  for (const SymbolId id : all) {
    const Symbol& symbol = terms.symbolAt(id);
    const size_t rank = isGiven(symbol.source)            ? 0
                        : !operands.contains(symbol.term) ? 2
                        : symbol.source == Source::Lost   ? 1
                                                          : 0;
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
  std::array<Span, 2> counts;
  std::array<Span, 2> totals;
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

    const size_t round = occurrence->round == Round::Repeat ? 1 : 0;
    counts[round] = counts[round] + times;
    totals[round] = totals[round] + times * bytes;
    sizes.insert(bytes.exact());
    if ((!bytes.isExact() || !times.isExact()) && event.op != Op::Launch && event.op != Op::Free &&
        !std::exchange(asked, true))
      missingInputs(runs, *occurrence);
  }
  // What a cut-off recursion would have come to may not have been seen at all.
  if (isTruncated(runs, group.first().path))
    for (Span* open : {&counts[0], &counts[1], &totals[0], &totals[1]}) open->high = Span::kOpen;
  const size_t steady = runs.kind == EntryKind::Main ? 0 : 1;
  event.count = counts[0].exact();
  event.steadyCount = counts[steady].exact();
  event.total = totals[0].bounds();
  event.steadyTotal = totals[steady].bounds();
  if (!sized) return;
  event.totalBytes = totals[0].exact();
  event.steadyTotalBytes = totals[steady].exact();
  if (sizes.empty()) return;
  event.size.bytes = sizes.size() == 1 ? *sizes.begin() : std::nullopt;
  if (sizes.size() > 1 && *sizes.begin()) {
    event.size.minBytes = *sizes.begin();
    event.size.maxBytes = *sizes.rbegin();
    event.hoistable = false;
  }
}

}  // namespace vramscope
