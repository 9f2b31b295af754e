#include "analyzer/interpreter/binding.h"

namespace vramscope {
namespace {

using Kind = Referent::Kind;

/// A pointer with more targets is followed without asking on which paths it has each.
constexpr size_t kMaxCases = 16;
/// A pointer that still moves after so many rounds may be anywhere in its object.
constexpr unsigned kExactRounds = 3;
/// In a run that widens, a summary with more links is bound coarsely.
constexpr size_t kMaxLinks = 48;

}  // namespace

bool Binding::Targets::add(Target target) {
  // Exact offsets stay apart, and all the others from one address are joined.
  constexpr int64_t kInexact = -kWholeObject;
  if (auto* wider = places.find({target.address, kInexact});
      wider != places.end() && wider->second.at.includes(target.at)) {
    wider->second.when |= target.when;
    return false;
  }
  const auto [known, isNew] = places.try_emplace(
      {target.address, target.at.isExact() ? target.at.first : kInexact}, target);
  if (isNew) return true;
  known->second.when |= target.when;
  const Offsets before = std::exchange(known->second.at, known->second.at.join(target.at));
  return before != known->second.at;
}

bool Binding::Targets::add(const Targets& more) {
  const auto flags = [&] {
    return std::tuple(functions.size(), mayBeNull, mayBeNew, mayBeForeign);
  };
  const auto before = flags();
  bool hasGrown = false;
  for (const Target& target : more.all()) hasGrown |= add(target);
  functions.insert_range(more.functions);
  mayBeNull |= more.mayBeNull;
  mayBeNew |= more.mayBeNew;
  mayBeForeign |= more.mayBeForeign;
  return hasGrown || flags() != before;
}

Binding::Targets Binding::Targets::operator+(Offsets by) const {
  if (by == Offsets()) return *this;
  Targets moved{{}, functions, mayBeNull, mayBeNew, mayBeForeign};
  for (const Target& target : all()) moved.add({target.address, target.at + by, target.when});
  return moved;
}

Binding::Binding(const Summary& summary, Terms& terms, Store& store, const Inputs& inputs,
                 Budget& budget, Cond paths, llvm::function_ref<Value(const Referent&)> root,
                 const llvm::ArrayRef<Value>* arguments)
    : terms_(terms),
      store_(store),
      memory_(store.memory()),
      inputs_(inputs),
      budget_(budget),
      paths_(budget.isWidening() ? Cond::of(true) : paths),
      root_(root),
      arguments_(arguments) {
  if ((budget.isWidening() || budget.isLow()) && summary.links.size() > kMaxLinks) {
    everything_ = heldByNew_ = everythingOf(summary);
    return;
  }
  // A store under one name may be what a load under another sees.
  bool hasGrown = !summary.links.empty();
  for (unsigned round = 0; std::exchange(hasGrown, false); ++round) {
    bound_.clear();
    const auto grow = [&](Targets& held, const Targets& more) {
      if (!held.add(more)) return;
      hasGrown = true;
      if (round >= kExactRounds) held.add(more + Offsets::any());
    };
    for (const Link& link : summary.links) {
      const Targets from = of(link.from);
      const Targets to = of(link.to);
      if (from.mayBeNew) grow(heldByNew_, to);
      if (from.places.size() > kMaxCases) {
        grow(storedWidely_, to);
        for (const Target& place : from.all()) {
          const Offsets at = offsetsOf(place);
          const auto [known, isNew] = storedWidelyAt_.try_emplace(place.address->object, at);
          hasGrown |= isNew || !known->second.includes(at);
          if (!known->second.includes(at))
            known->second = round < kExactRounds ? known->second.join(at) : Offsets::any();
        }
        budget_.spend(1 + ((from.places.size() + to.places.size()) / Store::kValuesPerStep));
        continue;
      }
      for (const Target& place : from.all()) {
        std::map<Offsets, Targets>& stored = stored_[place.address->object];
        const Offsets at = offsetsOf(place);
        grow(stored[round < kExactRounds || stored.contains(at) ? at : Offsets::any()], to);
      }
      budget_.spend(1 + (from.places.size() * to.places.size() / Store::kValuesPerStep));
    }
  }
}

Binding::Targets Binding::everythingOf(const Summary& summary) {
  Targets starts;
  Targets stored{.mayBeNull = true, .mayBeNew = true};
  llvm::DenseSet<const Referent*> started;
  llvm::DenseSet<const Referent*> kept;
  const auto note = [&](const Pointer& pointer, bool isStored) {
    const Referent* start = pointer.to->root();
    for (const Referent* step = pointer.to; step->from != nullptr; step = step->from)
      if (step->from->kind == Kind::Slot && arguments_ != nullptr) start = step;
    if ((start != pointer.to || isStored) && started.insert(start).second) starts.add(of(start));
    if ((isStored || (start->from != nullptr && start != pointer.to)) && kept.insert(start).second)
      stored.add(of(start) + Offsets::any());
  };
  for (const Link& link : summary.links) {
    note(link.from, false);
    for (const Pointer& pointer : link.to) note(pointer, true);
  }
  for (const Write& write : llvm::concat<const Write>(summary.writes, summary.exposed))
    note(write.to, false);
  for (const Pointers& pointers : summary.uses)
    for (const Pointer& pointer : pointers) note(pointer, false);
  bound_.clear();
  stored.add(reach(starts));
  return stored;
}

Offsets Binding::offsetsOf(const Target& target) const {
  const Value address = target.address;
  return store_.confined(address->object, Store::offsetsOf(address->value, address->a) + target.at);
}

void Binding::addValue(Value value, Cond when, Targets& into) {
  llvm::SmallVector<Case, 2> cases;
  if (!value->is(Form::Choice) || !value->points) {
    cases.push_back({when, value->bare});
  } else if (!budget_.isWidening() && terms_.addressesIn(value).size() <= kMaxCases) {
    cases = terms_.cases(value, when);
  } else {
    for (const Value one : alternativesOf(value)) cases.push_back({when, one});
  }
  for (const auto [holds, one] : cases) {
    if (one->form == Form::Address) {
      into.add({one, {}, holds});
    } else if (one->form == Form::Function) {
      into.functions.insert(one);
    } else if (one->form == Form::Havoc) {
      const Inputs::Havoc& cause = inputs_.causeOf(one);
      (cause.source == Source::Lost ? into.mayBeNew : into.mayBeForeign) = true;
      if (cause.aliasSet == 0 || !into.aliasSets.insert(cause.aliasSet)) continue;
      const AliasSet& aliasSet = memory_.aliasSet(cause.aliasSet);
      // One stands for those that nothing has read yet.
      if (aliasSet.unknown.empty())
        store_.create({.storage = Storage::External,
                       .isArray = true,
                       .aliasSet = cause.aliasSet,
                       .fill = one});
      // What is done to one unknown object of a set is taken to be done to all of the set.
      if (aliasSet.known.size() > AliasSet::kLarge) {
        into.add({terms_.address(aliasSet.unknown.front()), Offsets::any(), paths_});
        continue;
      }
      for (const ObjectId id : llvm::concat<const ObjectId>(aliasSet.known, aliasSet.unknown))
        into.add({terms_.address(id), Offsets::any(), paths_});
    } else if (one->form == Form::Symbol) {
      (terms_.symbolOf(one).source == Source::Lost ? into.mayBeNew : into.mayBeForeign) = true;
    } else if (!one->isMarker()) {
      into.mayBeNull = true;
    }
  }
}

void Binding::addCells(ObjectId id, Offsets at, Cond when, Targets& into) {
  const Object& object = memory_[id];
  const auto addCell = [&](const Cell& cell) {
    for (const Case& write : llvm::reverse(cell.writes)) {
      if (!at.isExact() && !write.value->points && write.value->form != Form::Havoc) continue;
      if (!cell.typical && when.excludes(write.when)) continue;
      addValue(write.value, when, into);
      if (when.implies(write.when)) break;
    }
  };
  const Cell* own = at.isExact() ? memory_.find(terms_.address(id, at.first)) : nullptr;
  if (own != nullptr && !object.hasIndexedCells && !object.hasTypicalPointers) return addCell(*own);
  budget_.charge(object.cells.size() / Store::kValuesPerStep);
  for (const Cell& cell : object.cells)
    if (cell.typical || at.overlaps(1, Store::offsetsOf(cell.offset, cell.index), 1)) addCell(cell);
  if (own != nullptr) return;
  into.mayBeNull |= !at.isExact();
  addValue(object.fill, when, into);
  for (const Object::Range& range : object.ranges)
    if (!at.isExact() || range.has(at.first)) addValue(range.write.value, when, into);
}

Binding::Targets Binding::load(const Targets& from) {
  Targets found{.mayBeNew = from.mayBeNew, .mayBeForeign = from.mayBeForeign};
  if (from.mayBeNew) found.add(heldByNew_);
  bool isStoredWidely = false;
  for (const Target& place : from.all()) {
    const ObjectId id = place.address->object;
    if (!isWritable(memory_[id]) && memory_[id].storage != Storage::Handle) continue;
    if (const AliasSetId own = memory_[id].aliasSet; own != 0 && closed_.insert(own).second)
      store_.closeAliasSet(own);
    const Offsets at = offsetsOf(place);
    addCells(id, at, place.when, found);
    if (const auto stored = stored_.find(id); stored != stored_.end())
      for (const auto& [where, targets] : stored->second)
        if (where.overlaps(1, at, 1)) found.add(targets);
    if (const auto stored = storedWidelyAt_.find(id); stored != storedWidelyAt_.end())
      isStoredWidely |= stored->second.overlaps(1, at, 1);
  }
  if (isStoredWidely) found.add(storedWidely_);
  budget_.spend((from.places.size() + found.places.size()) / Store::kValuesPerStep);
  return found;
}

Binding::Targets Binding::reach(Targets from) {
  Targets found;
  llvm::DenseSet<ObjectId> seen;
  while (true) {
    Targets next{.mayBeNew = from.mayBeNew};
    for (const Target& place : from.all())
      if (seen.insert(place.address->object).second)
        next.add({terms_.address(place.address->object), Offsets::any(), paths_});
    from = load(next);
    Targets whole{{}, from.functions, from.mayBeNull, from.mayBeNew, from.mayBeForeign};
    for (const Target& place : from.all())
      whole.add({terms_.address(place.address->object), Offsets::any(), paths_});
    budget_.charge(from.places.size());
    if (!found.add(whole)) return found;
  }
}

Binding::Targets Binding::withSiblings(Targets targets) {
  llvm::SmallSetVector<ObjectId, 1> tables;
  for (const Target& place : targets.all())
    if (const Object& entry = memory_[place.address->object];
        entry.storage == Storage::Heap && entry.number != kNoBlock && entry.parent != 0)
      tables.insert(entry.parent);
  for (const ObjectId table : tables) addCells(table, Offsets::any(), paths_, targets);
  return targets;
}

Binding::Targets Binding::of(const Referent* referent) {
  if (const auto known = bound_.find(referent); known != bound_.end()) return known->second;
  Targets found;
  const Referent* from = referent->from;
  if (isEverything(referent)) return *everything_;
  if (isArgument(referent)) {
    const bool reaches = referent->kind == Kind::Reachable;
    if (reaches && everything_) found = *everything_;
    if (from->id < arguments_->size()) addValue((*arguments_)[from->id], paths_, found);
    if (reaches && !everything_) found.add(reach(found));
    return bound_[referent] = found;
  }
  switch (referent->kind) {
    case Kind::Slot:
    case Kind::Global:
    case Kind::Handled:
      if (const Value address = root_(*referent)) addValue(address, paths_, found);
      break;
    case Kind::Function: found.functions.insert(terms_.marker(Form::Function, referent->id)); break;
    case Kind::Null: found.mayBeNull = true; break;
    case Kind::Fresh: found.mayBeNew = true; break;
    case Kind::Unseen: found.mayBeForeign = true; break;
    case Kind::Loaded: found = withSiblings(load(of(from) + referent->at)); break;
    case Kind::Reachable: found = reach(of(from)); break;
  }
  return bound_[referent] = found;
}

Binding::Targets Binding::of(const Pointer& pointer) {
  return isEverything(pointer.to) ? *everything_ : of(pointer.to) + pointer.at;
}

Binding::Targets Binding::of(const Pointers& pointers) {
  Targets found;
  bool hasEverything = false;
  for (const Pointer& pointer : pointers)
    if (!isEverything(pointer.to) || !std::exchange(hasEverything, true)) found.add(of(pointer));
  return found;
}

}  // namespace vramscope
