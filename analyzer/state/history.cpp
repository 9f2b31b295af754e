#include "analyzer/state/history.h"

namespace vramscope {

std::optional<Op> opOf(Action action) {
  switch (action) {
    case Action::Alloc: return Op::Alloc;
    case Action::Free: return Op::Free;
    case Action::Pin: return Op::Pin;
    case Action::Unpin: return Op::Unpin;
    case Action::Copy: return Op::Copy;
    case Action::Sync: return Op::Sync;
    case Action::Launch: return Op::Launch;
    default: return std::nullopt;
  }
}

Cond Hold::heldAt(uint32_t at) const {
  if (at < time) return {};
  Cond held = when;
  for (const Moment& release : releases)
    if (release.time <= at) held &= ~release.when;
  return held;
}

bool History::inFirstTurn(const Moment& moment) const {
  for (TurnId id = moment.turn; id != 0; id = turns[id].parent)
    if (turns[id].index != 0) return false;
  return true;
}

bool History::inSummary(const Moment& moment) const {
  for (TurnId id = moment.turn; id != 0; id = turns[id].parent)
    if (turns[id].summary) return true;
  return false;
}

bool History::isWithin(const Moment& moment, TurnId turn) const {
  for (TurnId id = moment.turn; id != 0; id = turns[id].parent)
    if (id == turn) return true;
  return false;
}

bool History::isInLoop(const Moment& moment, PathId loop) const {
  for (TurnId id = moment.turn; id != 0; id = turns[id].parent)
    if (turns[id].path == loop) return true;
  return false;
}

void History::forEachPath(llvm::function_ref<void(PathId&)> visit) {
  auto all = [&](auto& items) {
    for (auto& item : items) visit(item.path);
  };
  all(occurrences);
  all(turns);
  all(holds);
  all(narrowings);
  all(insertions);
  all(epilogue);
  all(lateCalls);
  visit(overflow);
  for (Block& block : llvm::concat<Block>(blocks, handles)) visit(block.userSite);
  for (Hold& hold : holds) {
    visit(hold.site);
    all(hold.releases);
  }
  for (Thread& thread : threads) {
    visit(thread.start.path);
    all(thread.joins);
  }
  llvm::for_each(faults, visit);
  llvm::for_each(abridged, visit);
}

TurnId History::outermostTurn(const Moment& moment) const {
  TurnId outermost = 0;
  for (TurnId id = moment.turn; id != 0; id = turns[id].parent)
    if (turns[id].written) outermost = id;
  return outermost;
}

}  // namespace vramscope
