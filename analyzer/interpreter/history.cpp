#include "analyzer/interpreter/history.h"

namespace vramscope {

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
  all(unread);
  all(narrowings);
  for (Block& block : blocks) visit(block.userSite);
  for (Hold& hold : holds) {
    visit(hold.site);
    all(hold.releases);
  }
  for (Thread& thread : threads) {
    visit(thread.start.path);
    all(thread.joins);
  }
  for (std::vector<PathId>* paths : {&faults, &truncated, &abridged}) llvm::for_each(*paths, visit);
}

TurnId History::outermostTurn(const Moment& moment) const {
  TurnId outermost = 0;
  for (TurnId id = moment.turn; id != 0; id = turns[id].parent)
    if (turns[id].written) outermost = id;
  return outermost;
}

}  // namespace vramscope
