#include "analyzer/mapping/lots.h"

namespace vramscope {
namespace {

/// Beyond so many nodes, a condition is not worth comparing with the others.
constexpr size_t kMaxComparedNodes = 1'000;

constexpr size_t kMaxSums = 200;
/// The nodes that adding up may make, and the size of the run from which it is not tried.
constexpr size_t kMaxSumNodes = 5'000;
constexpr size_t kMaxRunNodes = 400'000;

uint64_t saturated(Wide value) { return static_cast<uint64_t>(std::min<Wide>(value, Span::kOpen)); }

}  // namespace

std::optional<Cond> withAnyChoices(const Run& count, Cond condition) {
  const llvm::DenseSet<AtomId>& choices = count.history.choices;
  if (choices.empty()) return condition;
  // An abbreviation may hide a choice.
  if (count.terms.logic().hasGivenUp()) return std::nullopt;
  return count.terms.logic().exists(condition, [&](AtomId atom) { return choices.contains(atom); });
}

void Lots::add(Cond exists, Span bytes, int sign) {
  const auto lot = lots_.try_emplace(exists.id(), Lot{exists}).first;
  lot->second.low += sign * Wide{bytes.low};
  if (bytes.high == Span::kOpen)
    lot->second.open += sign;
  else
    lot->second.high += sign * Wide{bytes.high};
  lot->second.blocks += sign;
  if (lot->second.blocks == 0) lots_.erase(lot);
}

std::optional<std::map<Wide, Cond>> Lots::sumsOf(const Undecided& lots, Cond when, Logic& logic) {
  const size_t lastNode = std::min(logic.size() + kMaxSumNodes, kMaxRunNodes);
  std::map<Wide, Cond> sums = {{0, when}};
  for (const Lot* lot : lots) {
    std::map<Wide, Cond> next;
    for (const auto& [sum, paths] : sums) {
      if (const Cond with = paths & lot->exists; !with.isFalse()) next[sum + lot->high] |= with;
      if (const Cond without = paths & ~lot->exists; !without.isFalse()) next[sum] |= without;
    }
    sums = std::move(next);
    if (sums.size() > kMaxSums || logic.size() > lastNode) return std::nullopt;
  }
  return sums;
}

/// Where the sums are too many, only the largest counts of lots that exclude each other: a cache
/// that one call or another fills.
Wide Lots::mostOf(const Run& count, Undecided lots, Cond when) {
  if (lots.empty()) return 0;
  if (const auto sums = sumsOf(lots, when, count.terms.logic()); sums && !sums->empty())
    return sums->rbegin()->first;
  llvm::stable_sort(lots, [](const Lot* a, const Lot* b) { return a->most() > b->most(); });
  Wide most = 0;
  llvm::SmallVector<Cond> families;  // Where some member of each exists.
  for (const Lot* lot : lots) {
    const Cond exists = lot->exists & when;
    auto* family = llvm::find_if(families, [&](Cond taken) { return taken.excludes(exists); });
    if (family != families.end()) {
      *family |= exists;
      continue;
    }
    families.push_back(exists);
    most += lot->most();
  }
  return most;
}

/// Takes each lot, the largest first, that the caller can bring about beside those before it.
Wide Lots::mostChosen(const Run& count, Undecided lots, Cond when) {
  const std::optional<Cond> inputs = withAnyChoices(count, when);
  if (!inputs) return 0;
  llvm::stable_sort(lots, [](const Lot* a, const Lot* b) { return a->low > b->low; });
  Wide sum = 0;
  for (const Lot* lot : lots) {
    const Cond both = when & lot->exists;
    if (lot->low == 0 || withAnyChoices(count, both) != inputs) continue;
    when = both;
    sum += lot->low;
  }
  return sum;
}

Span Lots::bytes(const Run& count, Cond when) const {
  const Cond main = when & count.history.mainPath;
  Logic& logic = count.terms.logic();
  const bool compares = count.history.calls.back().round == Round::Repeat && !logic.isWidening();
  Wide low = 0;
  Wide high = 0;
  Undecided possible;
  Undecided uncertain;
  for (const auto& [id, lot] : lots_) {
    if (when.excludes(lot.exists)) continue;
    if (compares && !when.implies(lot.exists) && lot.open == 0 &&
        logic.sizeOf(lot.exists, kMaxComparedNodes) < kMaxComparedNodes)
      possible.push_back(&lot);
    else
      high += lot.most();
    if (lot.low == 0 || main.isFalse()) continue;
    if (main.implies(lot.exists) || !count.terms.possible(main & ~lot.exists))
      low += lot.low;
    else if (compares && !count.history.choices.empty())
      uncertain.push_back(&lot);
  }
  if (!uncertain.empty()) low += mostChosen(count, std::move(uncertain), main);
  return {saturated(low), saturated(high + mostOf(count, std::move(possible), when))};
}

}  // namespace vramscope
