// The index of an entry's history, and how sure a fault is.

#include "rules/lint/inquiry.h"

namespace vramscope::lint {

Inquiry::Inquiry(const Evidence& evidence) : evidence_(evidence) {
  for (const auto* part : {&history().occurrences, &history().epilogue})
    for (const Occurrence& one : *part) index(one);
}

void Inquiry::index(const Occurrence& one) {
  all_.push_back(&one);
  auto note = [&](auto& into, Value pointer, Cond when) {
    if (pointer == nullptr || !pointer->points) return;
    // Many launches pass one pointer, each on paths of its own.
    const auto [known, isNew] = targets_.try_emplace(pointer->bare);
    if (isNew) known->second = targetsOf(evidence_.survey, pointer, Cond::of(true));
    for (const Case& target : known->second)
      if (const Cond both = target.when & when; !both.isFalse())
        into[target.value->object].push_back({&one, both, target.value});
  };
  // The destruction of a stream is no use of it.
  if (one.api == nullptr || one.api->operation != cuda::Operation::DestroyStream)
    for (const Value handle : {one.stream, one.event, one.pool}) note(uses_, handle, one.when);
  switch (one.action) {
    case Action::Free:
    case Action::Pin:
    case Action::Unpin:
    case Action::Destroy:
    case Action::Release: note(changes_, one.pointer, one.succeeded); break;
    case Action::Copy:
    case Action::Fill:
      note(uses_, one.pointer, one.when);
      note(uses_, one.from, one.when);
      break;
    case Action::Read:
    case Action::Write: note(uses_, one.pointer, one.succeeded); break;
    case Action::Launch:
    case Action::Use:
      if (one.name().ends_with("GraphLaunch")) graphLaunches_.push_back(one.time);
      for (const Value pointer : one.used) note(uses_, pointer, one.when);
      break;
    case Action::Reset: resets_.push_back(&one); break;
    case Action::Leave: leaves_.push_back(&one); break;
    default: break;
  }
}

llvm::ArrayRef<const Occurrence*> Inquiry::after(const Moment& moment) const {
  return all().drop_front(
      llvm::partition_point(all_, [&](const Occurrence* one) { return one->time <= moment.time; }) -
      all_.begin());
}

const Block* Inquiry::blockOf(ObjectId id) const {
  const bool isBlock = object(id).storage == Storage::Block;
  const std::vector<Block>& made = isBlock ? history().blocks : history().handles;
  const size_t at = isBlock ? object(id).number : object(id).handle;
  // What a static's destructor makes has no record.
  return at < made.size() && made[at].object == id ? &made[at] : nullptr;
}

const Occurrence* Inquiry::makerOf(ObjectId id) const {
  const Block* block = blockOf(id);
  return block != nullptr ? &history().occurrences[block->occurrence] : nullptr;
}

const Occurrence* Inquiry::allocationOf(ObjectId id) const {
  return object(id).storage == Storage::Block ? makerOf(id) : nullptr;
}

std::vector<Touch> Inquiry::resetsOf(ObjectId id) const {
  const Occurrence* made = makerOf(id);
  // Stream-ordered memory outlives a reset.
  if (made == nullptr || resets_.empty() ||
      (made->action == Action::Alloc && made->stream != nullptr))
    return {};
  Value context = nullptr;
  for (const Block& handle : history().handles)
    if (const Occurrence& created = history().occurrences[handle.occurrence];
        handle.kind->what == "context" && created.time <= made->time &&
        created.device == made->device)
      context = created.pointer;
  if (context != nullptr && context->object == id) return {};

  std::vector<Touch> resets;
  for (const Occurrence* reset : resets_) {
    if (reset->time < made->time) continue;
    Cond when = reset->when & made->succeeded & terms().equal(reset->device, made->device);
    if (reset->pointer != nullptr || context != nullptr)
      when &= reset->pointer != nullptr && context != nullptr
                  ? terms().equal(reset->pointer, context)
                  : Cond();
    if (!when.isFalse()) resets.push_back({reset, when, made->pointer});
  }
  return resets;
}

llvm::ArrayRef<Touch> Inquiry::changesOf(ObjectId id) const {
  const auto* found = changes_.find(id);
  return found == changes_.end() ? llvm::ArrayRef<Touch>() : llvm::ArrayRef(found->second);
}

llvm::ArrayRef<Touch> Inquiry::usesOf(ObjectId id) const {
  const auto found = uses_.find(id);
  return found == uses_.end() ? llvm::ArrayRef<Touch>() : llvm::ArrayRef(found->second);
}

bool Inquiry::coincide(Cond a, Cond b) const {
  const Cond both = a & b;
  if (!terms().possible(both)) return false;
  Cond care = terms().logic().fault(terms().logic().firstFault(both));
  for (const Cond ended :
       {history().halted & ~history().completed, history().errors | history().refusals})
    if (terms().possible(both & care & ~ended)) care &= ~ended;
  const bool follows = !terms().possible(care & b & ~a);
  if (!follows && terms().possible(care & a & ~b)) return false;
  // What holds in some turn of a summarised loop says nothing about another turn.
  Terms::SymbolSet symbols;
  terms().collectSymbols(a.given(care & b), symbols);
  return follows || llvm::none_of(symbols, [&](SymbolId id) {
           return isFromLoop(terms().symbolAt(id).source);
         });
}

bool Inquiry::restsOnInputs(Cond condition, Cond context) const {
  if (condition.isOnData()) return false;
  Terms::SymbolSet symbols;
  terms().collectSymbols(condition, symbols);
  if (llvm::any_of(symbols, [&](SymbolId id) { return !isGiven(terms().symbolAt(id).source); }))
    return false;
  // Two tests of one input, through different arithmetic, may contradict each other unnoticed.
  llvm::DenseMap<SymbolId, std::pair<Value, Value>> tested;
  llvm::SmallVector<AtomId> atoms = terms().logic().atomsOf(condition);
  llvm::append_range(atoms, terms().logic().atomsOf(context));
  for (const AtomId id : atoms) {
    const Atom atom = terms().atomAt(id);
    const std::pair sides{atom.left, atom.right->isConstant() ? nullptr : atom.right};
    Terms::SymbolSet own;
    terms().collectSymbols(terms().logic().atom(id), own);
    for (const SymbolId symbol : own)
      if (symbols.contains(symbol) && tested.try_emplace(symbol, sides).first->second != sides)
        return false;
  }
  return true;
}

Cond Inquiry::usualAt(const Moment& moment) const {
  const Turn& turn = history().turns[history().outermostTurn(moment)];
  return turn.summary && turn.trips == nullptr && moment.when.excludes(history().usualPath) &&
                 !turn.entered.excludes(history().usualPath)
             ? terms().logic().fault(0)
             : history().usualPath;
}

bool Inquiry::isGuess(const Touch& touch) const {
  for (const AtomId id : terms().logic().atomsOf(touch.when.given(touch.by->when)))
    if (const Atom atom = terms().atomAt(id); atom.left->varies || atom.right->varies) return true;
  return false;
}

bool Inquiry::isSure(const Touch& touch) const {
  const Cond main = touch.by->when & (history().mainPath | usualAt(*touch.by));
  return terms().possible(touch.when & main) && restsOnInputs(touch.when.given(main));
}

bool Inquiry::hasGapBetween(uint32_t from, uint32_t to) const {
  // A closed library that is known by name neither waits nor changes the card.
  return llvm::any_of(evidence_.survey.ledger.unread, [&](const Unread& gap) {
    return gap.mayRequest && from < gap.time && gap.time < to;
  });
}

bool Inquiry::mayEndBetween(const Touch& earlier, const Touch& later) const {
  return llvm::any_of(evidence_.survey.ledger.unread, [&](const Unread& call) {
    return call.kind == GapKind::UnseenCall && earlier.by->time < call.time &&
           call.time < later.by->time && earlier.when.implies(call.when) &&
           !later.when.implies(call.when);
  });
}

bool Inquiry::precedes(const Moment& earlier, const Moment& later) const {
  if (earlier.time >= later.time || earlier.callback != later.callback) return false;
  for (ThreadId id = later.thread;; id = history().threads[id].start.thread) {
    if (id == earlier.thread) return true;
    if (id == 0) break;
  }
  return llvm::any_of(history().threads[earlier.thread].joins,
                      [&](const Moment& join) { return precedes(join, later); });
}

bool Inquiry::standsForMany(ObjectId id, const Moment& moment) const {
  const Occurrence* made = makerOf(id);
  for (TurnId turn = made != nullptr ? made->turn : 0; turn != 0;
       turn = history().turns[turn].parent)
    if (history().turns[turn].summary && !history().isWithin(moment, turn)) return true;
  return false;
}

bool Inquiry::sweeps(const Moment& undo, const Moment& done) const {
  const Turn& own = history().turns[done.turn];
  if (undo.time < done.time || !history().inSummary(undo) || history().isInLoop(undo, own.path))
    return false;
  // One turn less is a slip, not a loop that leaves the rest to another.
  const Value turns = history().turns[undo.turn].trips;
  const Value spare = own.trips != nullptr && turns != nullptr && own.trips->type == turns->type
                          ? terms().subtract(own.trips->bare, turns->bare)
                          : nullptr;
  return spare == nullptr || !spare->isConstant() || spare->number() != 1;
}

bool Inquiry::mayBeRenewed(ObjectId id, const Moment& from, const Moment& to) const {
  // Only what an allocation node, or a captured stream, has made belongs to a graph.
  if (const Occurrence* made = allocationOf(id);
      made != nullptr ? made->graph == nullptr : object(id).storage != Storage::External)
    return false;
  return llvm::any_of(graphLaunches_,
                      [&](uint32_t time) { return from.time < time && time < to.time; });
}

const Occurrence* Inquiry::wayOut(const Moment& since, Cond lost,
                                  llvm::ArrayRef<Touch> skipped) const {
  Cond done;
  uint32_t last = 0;
  for (const Touch& touch : skipped) {
    done |= touch.when;
    last = std::max(last, touch.by->time);
  }
  const Paths& paths = evidence_.paths;
  const Occurrence* best = nullptr;
  const auto first =
      llvm::partition_point(leaves_, [&](const Occurrence* one) { return one->time < since.time; });
  for (const Occurrence* leave : llvm::make_range(first, leaves_.end())) {
    if (leave->time > last) break;
    const Cond taken = leave->when & since.when;
    if (leave->thread != since.thread || !taken.excludes(done) || !terms().possible(taken & lost))
      continue;
    if (best != nullptr && !taken.excludes(best->when) &&
        paths[leave->path].depth < paths[best->path].depth)
      best = leave;  // The caller passes the failure on.
    else if (best == nullptr)
      best = leave;
  }
  return best;
}

}  // namespace vramscope::lint
