#include "analyzer/mapping/holdings.h"

namespace vramscope {

Holdings::Id Holdings::add(Live block) {
  const Id id = nextId_++;
  for (const Case& target : targetsOf(count_, block.made->pointer, block.made->when))
    byObject_[{target.value->object, block.made->action == Action::Pin}] = id;

  account(id, block, 1);
  lives_.emplace(id, block);
  return id;
}

std::optional<Holdings::Id> Holdings::find(ObjectId object, bool pinning) const {
  const auto found = byObject_.find({object, pinning});
  return found != byObject_.end() && lives_.contains(found->second) ? std::optional(found->second)
                                                                    : std::nullopt;
}

std::vector<Holdings::Id> Holdings::membersOf(const Series& series) const {
  std::vector<Id> members;
  for (const PathId path : series)
    if (const auto found = series_.find(path); found != series_.end())
      llvm::append_range(members, llvm::make_second_range(found->second.first));
  return members;
}

llvm::SmallVector<Holdings::Id, 4> Holdings::extremesOf(const Series& series) const {
  llvm::SmallVector<Id, 4> extremes;
  for (const PathId path : series)
    if (const auto found = series_.find(path);
        found != series_.end() && !found->second.first.empty())
      extremes.append({found->second.first.begin()->second, found->second.first.rbegin()->second});
  return extremes;
}

void Holdings::change(Id id, llvm::function_ref<void(Live&)> edit) {
  Live& block = lives_.at(id);
  account(id, block, -1);
  edit(block);
  if (block.copies.high != 0 && count_.terms.possible(block.exists & count_.history.mainPath))
    return account(id, block, 1);
  // Failing paths that go on without having freed it still hold it.
  const Cond failing = block.exists & ~count_.history.halted;
  if (block.copies.high != 0 && count_.terms.possible(failing))
    accounts_[block.card].all.add(failing, {0, (block.size * block.copies).high}, 1);
  lives_.erase(id);
  onEnd_(id);
}

void Holdings::release(const Series& series, Span count, std::optional<Id> first, Id before) {
  // The largest certain block for the lower bound, the smallest possible one for the upper.
  auto next = [&](bool lower) -> std::optional<Id> {
    std::optional<std::pair<uint64_t, Id>> best;
    for (const PathId path : series) {
      const Ranking& ranking = lower ? series_[path].second : series_[path].first;
      const auto isOld = [&](const auto& member) { return member.second < before; };
      const auto smallest = llvm::find_if(ranking, isOld);
      if (smallest == ranking.end()) continue;
      const auto extreme = lower ? *llvm::find_if(llvm::reverse(ranking), isOld) : *smallest;
      if (!best || (lower ? extreme.first > best->first : extreme.first < best->first))
        best = extreme;
      if (first && extreme.first == best->first && ranking.contains({extreme.first, *first}))
        best->second = *first;
    }
    return best ? std::optional(best->second) : std::nullopt;
  };
  for (const bool lower : {true, false}) {
    uint64_t Span::* const end = lower ? &Span::low : &Span::high;
    uint64_t left = lower ? count.high : count.low;
    for (std::optional<Id> id;
         left > 0 && (id = next(lower)) && lives_.at(*id).copies.*end != Span::kOpen;) {
      const uint64_t taken = std::min(left, lives_.at(*id).copies.*end);
      if (left != Span::kOpen) left -= taken;
      change(*id, [&](Live& block) {
        block.copies.*end -= taken;
        block.copies.low = std::min(block.copies.low, block.copies.high);
      });
    }
  }
}

void Holdings::doubt(ObjectId object) {
  // One object may stand for the blocks of many turns.
  Series series;
  if (const Object& block = count_.memory[object];
      block.storage == Storage::Block && block.number < count_.history.blocks.size())
    series.push_back(
        count_.history.occurrences[count_.history.blocks[block.number].occurrence].path);
  if (const std::optional<Id> pinning = find(object, true))
    series.push_back(lives_.at(*pinning).made->path);
  for (const Id id : membersOf(series))
    if (lives_.at(id).copies.low != 0) change(id, [](Live& block) { block.copies.low = 0; });
}

void Holdings::doubtAll() {
  for (const Id id : llvm::to_vector(llvm::make_first_range(lives_)))
    if (lives_.at(id).copies.low != 0) change(id, [](Live& block) { block.copies.low = 0; });
}

void Holdings::account(Id id, const Live& block, int sign) {
  auto& [possible, certain] = series_[block.made->path];
  if (sign > 0) {
    possible.emplace(block.size.high, id);
    if (block.copies.low > 0) certain.emplace(block.size.low, id);
  } else {
    possible.erase({block.size.high, id});
    certain.erase({block.size.low, id});
  }
  Account& account = accounts_[block.card];
  const Span bytes = block.size * block.copies;
  account.all.add(block.exists, bytes, sign);
  const size_t event = runs_.eventOf.lookup(block.made);
  const auto isOnceFor = [&](OnceFor unit) {
    return llvm::is_contained(map_.events[event].onceFor, unit);
  };
  // Workers may or may not work on one object.
  if (map_.events[event].phase == Phase::PerCall || isOnceFor(OnceFor::Thread))
    account.own.add(block.exists, bytes, sign);
  else if (isOnceFor(OnceFor::Object))
    account.own.add(block.exists, {0, bytes.high}, sign);
  onChange_(block, sign);

  account.events[event] += sign;
  if (account.events[event] == 0) account.events.erase(event);
  if (bytes.isExact() && count_.history.mainPath.implies(block.exists)) return;
  const auto open = account.open.try_emplace(block.made->path, block.made, 0).first;
  open->second.second += sign;
  if (open->second.second == 0) account.open.erase(open);
}

std::vector<Card> Holdings::cards() const {
  std::vector<Card> cards;
  for (const auto& [card, account] : accounts_) cards.push_back(card);
  return cards;
}

Usage Holdings::usage(Card card, Cond when) const {
  const auto* own = accounts_.find(card);
  if (own == accounts_.end()) return {};
  constexpr size_t kComparedCards = 16;
  const bool areFew = accounts_.size() <= kComparedCards;
  const auto bytesOf = [&](Lots Account::* lots) {
    Span bytes = (own->second.*lots).bytes(count_, when) + Span{0, own->second.allowed};
    // A card whose number is not known may be this one.
    uint64_t fullest = 0;
    for (const auto& [other, account] : accounts_) {
      if (card == nullptr || other == nullptr || other == card ||
          (areFew ? count_.terms.equal(card, other).excludes(when)
                  : card->high < other->low || other->high < card->low))
        continue;
      const uint64_t high =
          llvm::SaturatingAdd((account.*lots).bytes(count_, when).high, account.allowed);
      if (other->isConstant())
        fullest = std::max(fullest, high);
      else
        bytes = bytes + Span{0, high};
    }
    return bytes + Span{0, fullest};
  };
  Usage usage{bytesOf(&Account::all), own->second.events};
  usage.own = bytesOf(&Account::own);
  for (const auto& [path, open] : own->second.open) usage.open[path] = open.first;
  return usage;
}

void Holdings::addTo(Snapshot& state) const {
  // For each card and size, where there are so many blocks.
  std::map<Snapshot::Key, std::map<uint64_t, Cond>> counts;
  for (const auto& [id, block] : lives_) {
    // Each call may leave its card to an input of its own.
    const uint64_t card =
        block.card == nullptr ? 0 : 2 + int64_t{numberOf(block.card).value_or(~0U)};
    auto& ways = counts[mix(card, block.size.high)];
    if (ways.empty()) ways[0] = state.paths;
    std::map<uint64_t, Cond> next;
    for (const auto& [count, when] : ways) {
      next[count] |= when & ~block.exists;
      next[llvm::SaturatingAdd(count, block.copies.high)] |= when & block.exists;
    }
    std::erase_if(next, [](const auto& one) { return one.second.isFalse(); });
    ways = std::move(next);
  }
  for (const auto& [key, ways] : counts)
    for (const auto& [count, when] : ways)
      if (count != 0) state.locations[key].contents.push_back({mix(count, 0) | 2U, when});
}

}  // namespace vramscope
