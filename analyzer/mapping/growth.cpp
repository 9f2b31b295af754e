#include "analyzer/mapping/growth.h"

namespace vramscope {

llvm::MapVector<Card, Span> Growth::finish(Holdings& holdings) {
  const History& history = count_->history;
  const Cond entered = history.turns[turn_].when;
  const Cond main = entered & history.mainPath;
  const Span turns = turnsOf(*count_, turn_);
  const Span others{turns.low - 1, turns.high == Span::kOpen ? turns.high : turns.high - 1};
  std::vector<Holdings::Id> survivors;
  llvm::MapVector<Card, Span> extra;
  for (auto own = holdings.all().lower_bound(firstOwn_); own != holdings.all().end(); ++own) {
    const Occurrence& made = *own->second.made;
    const bool once = made.once != 0 && history.isWithin({.turn = made.onceTurn}, turn_);
    if (!once) survivors.push_back(own->first);
    // What one turn initialises is there from the start of the next.
    if (const Holdings::Live& block = own->second; once && others.high != 0)
      extra[block.card] = extra[block.card] + Span{0, (block.size * block.copies).high};
  }

  llvm::MapVector<Card, Span> gained;  // In each turn.
  llvm::MapVector<Card, Span> lost;
  llvm::MapVector<Card, Span> shrunk;  // By the last turn, where blocks take others' places.
  std::vector<Release> unpaired = releases_;
  for (const Holdings::Id id : survivors) {
    const Holdings::Live block = holdings.all().at(id);
    // It takes the place of a predecessor, which in later turns is one like itself.
    Span added = block.copies;
    for (Release& release : unpaired) {
      if (release.series != Holdings::Series{block.made->path} ||
          !(block.exists & history.mainPath).implies(release.when) || !added.isExact() ||
          release.count.high != 1 || added.low == 0)
        continue;
      added = Span::of(added.low - 1);
      release.count = {};
      uint64_t wider = (block.size - release.size).high;
      // The first turn's figures hold its predecessors, which may be larger than any later block.
      const Span narrower = Span::of(release.size.high) - Span::of(block.size.low);
      for (const Holdings::Id member : holdings.membersOf(release.series))
        holdings.change(member, [&](Holdings::Live& one) {
          if (one.size.high < block.size.high)
            wider = (Span::of(wider) + (block.size - Span::of(one.size.high)) * one.copies).high;
          one.size = one.size.hull(block.size);
        });
      extra[block.card] = extra[block.card] + Span{0, wider};
      Span copies = Span::of(0);
      for (const Holdings::Id member : holdings.membersOf(release.series))
        copies = copies + Span::of(holdings.all().at(member).copies.low);
      shrunk[block.card] = shrunk[block.card] + narrower * copies;
    }
    if (added.high == 0) continue;
    const bool certain = !freesUnknown_ && main.implies(block.exists) &&
                         (block.card == nullptr || !block.card->varies);
    if (!certain) added.low = 0;
    gained[block.card] = gained[block.card] + block.size * added;
    holdings.change(id, [&](Holdings::Live& one) {
      if (!main.implies(one.exists)) one.copies.low = 0;
      one.copies = one.copies + added * others;
      one.exists = entered;
    });
  }
  for (Release& release : unpaired) {
    if (!main.implies(release.when)) release.count.low = 0;
    lost[release.card] = lost[release.card] + release.size * release.count;
    holdings.release(release.series, release.count * others);
  }
  for (Release& release : releases_) {
    if (!main.implies(release.when)) release.count.low = 0;
    release.count = release.count * turns;
    release.when = entered;
  }
  for (const auto& [card, bytes] : gained)
    extra[card] = extra[card] + (bytes - lost.lookup(card)) * others;
  for (const auto& [card, bytes] : shrunk) extra[card].low -= std::min(extra[card].low, bytes.high);
  return extra;
}

}  // namespace vramscope
