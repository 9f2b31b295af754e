#include "analyzer/state/snapshot.h"

#include <set>

#include "analyzer/state/paths.h"

namespace vramscope {
namespace {

using Key = Snapshot::Key;
using Kind = Snapshot::Kind;
using Content = Snapshot::Content;

/// The kind of a location that has no content.
constexpr Kind kUnwritten = 1;
/// A larger number is one value, however many alternatives it has.
constexpr uint32_t kMaxSplitWeight = 400;
/// The partial states that one test of inclusion may visit, and the nodes of their conditions.
constexpr size_t kMaxPartialStates = 50'000;
constexpr size_t kMaxQuantifiedNodes = 3'000'000;

template <class... Parts>
uint64_t hashOf(uint64_t first, Parts... more) {
  ((first = mix(first, static_cast<uint64_t>(more))), ...);
  return first | 2U;  // Neither kUnknown nor kUnwritten.
}

uint32_t idOf(Value term) { return term != nullptr ? term->bare->id : 0; }

class Walker {
 public:
  Walker(const Memory& memory, Terms& terms, Cond paths, const llvm::DenseSet<Value>& intervals)
      : memory_(memory), terms_(terms), intervals_(intervals), result_{paths.withoutFault()} {}

  Snapshot run(llvm::ArrayRef<ObjectId> roots) {
    for (const ObjectId root : roots) reachNamed(root);
    for (; !pending_.empty(); pending_.pop_front()) visit(pending_.front());
    result_.held.insert_range(held_);
    return std::move(result_);
  }

 private:
  struct Visit {
    ObjectId object;
    Key key;
    Cond when;
    Key parent;
  };

  /// An object that keeps its identity from call to call.
  void reachNamed(ObjectId object) {
    if (named_.insert(object).second)
      pending_.push_back({object, hashOf(object, 0), result_.paths, 0});
  }

  void add(const Visit& at, Key key, Content content) {
    result_.locations.try_emplace(key, Snapshot::Location{{}, at.parent})
        .first->second.contents.push_back(content);
  }

  void visit(const Visit& at) {
    const Object& object = memory_[at.object];
    for (const Object::Range& range : object.ranges)
      if (const Cond when = at.when & range.write.when.withoutFault(); !when.isFalse())
        add(at, hashOf(at.key, range.begin, range.end, 1),
            {hashOf(range.write.value->isMarker() ? 0 : idOf(range.write.value), 0), when});
    for (const Cell& cell : object.cells) {
      Cond left = at.when;
      for (const Case& write : llvm::reverse(cell.writes)) {
        const Cond when = left & write.when.withoutFault();
        left &= ~when;
        if (!when.isFalse()) visitWrite(at, cell, {when, write.value});
      }
    }
  }

  void visitWrite(const Visit& at, const Cell& cell, const Case& write) {
    if (!cell.written) terms_.collectSymbols(write.value, held_);
    if (!write.value->points && (!cell.written || write.value->bare->weight > kMaxSplitWeight))
      return cell.written ? visitValue(at, cell, write) : void();
    for (const Case& one : terms_.cases(write.value, write.when))
      if (const Cond when = one.when.withoutFault(); !when.isFalse())
        visitValue(at, cell, {when, one.value});
  }

  void visitValue(const Visit& at, const Cell& cell, const Case& held) {
    const Value value = held.value->bare;
    const Value fill = memory_[at.object].fill;
    const Key key = hashOf(at.key, cell.offset, idOf(cell.index));
    const auto note = [&](Kind kind, Cond when) {
      if (cell.written && !when.isFalse())
        add(at, key, {kind, when, value, terms_.address(at.object, cell.offset, cell.index)});
    };
    if (value->form == Form::Address) return visitPointer(key, held, note);
    const bool isZero = value->isConstant() && value->number() == 0;
    if (value == fill ||
        (isZero && fill->isConstant() && fill->number() == 0 && memory_[at.object].ranges.empty()))
      return;
    if (value->form == Form::Havoc) {
      // Each call may give up elements at indices of its own, which says no more than its range.
      if (cell.index == nullptr) note(Snapshot::kUnknown, held.when);
    } else if (value->isConstant() || intervals_.contains(value)) {
      note(hashOf(1, value->low, value->high), held.when);
    } else {
      terms_.collectSymbols(value, held_);
      note(hashOf(2, value->id), held.when);
    }
  }

  void visitPointer(Key key, const Case& held, llvm::function_ref<void(Kind, Cond)> note) {
    const Value address = held.value->bare;
    const Object& target = memory_[address->object];
    const uint64_t offset = hashOf(address->value, idOf(address->a));
    if (address->a != nullptr) terms_.collectSymbols(address->a, held_);
    if (target.storage == Storage::Global || target.storage == Storage::External ||
        target.storage == Storage::Literal) {
      if (target.storage == Storage::External) reachNamed(address->object);
      return note(hashOf(3, address->object, offset), held.when);
    }
    Cond first = held.when;
    for (const auto& [earlier, when] : reached_[address->object]) {
      note(hashOf(4, earlier, offset), first & when);
      first &= ~when;
    }
    if (first.isFalse()) return;
    reached_[address->object].emplace_back(key, first);
    const bool isSized = target.storage == Storage::Block && target.size != nullptr;
    note(hashOf(5, target.storage, target.space, target.typeKey, offset,
                isSized ? target.size->low : 0, isSized ? target.size->high : 0),
         first);
    pending_.push_back({address->object, key, first, key});
  }

  const Memory& memory_;
  Terms& terms_;
  const llvm::DenseSet<Value>& intervals_;
  Snapshot result_;
  Terms::SymbolSet held_;
  std::deque<Visit> pending_;
  llvm::DenseSet<ObjectId> named_;
  llvm::DenseMap<ObjectId, llvm::SmallVector<std::pair<Key, Cond>, 1>> reached_;
};

/// Where a location has each kind.
using Kinds = llvm::SmallMapVector<Kind, Cond, 4>;

Kinds kindsAt(const Snapshot& snapshot, Key key) {
  Kinds kinds;
  Cond unwritten = snapshot.paths;
  if (const auto* found = snapshot.locations.find(key); found != snapshot.locations.end()) {
    for (const Content& content : found->second.contents) {
      kinds[content.kind] |= content.when;
      unwritten &= ~content.when;
    }
  }
  if (!unwritten.isFalse()) kinds[kUnwritten] = unwritten;
  return kinds;
}

Cond whereCovered(const Kinds& kinds, Kind kind) {
  return kinds.lookup(kind) | kinds.lookup(Snapshot::kUnknown);
}

llvm::SetVector<Key> keysOf(const Snapshot& before, const Snapshot& after) {
  llvm::SetVector<Key> keys;
  for (const Snapshot* one : {&after, &before})
    keys.insert_range(llvm::make_first_range(one->locations));
  return keys;
}

/// Goes through the locations in turn, and follows each kind that one can have in both snapshots at
/// once. A free atom is quantified away after the last location that speaks of it, so locations
/// that are independent of each other cost the sum of their kinds and not the product.
class Inclusion {
 public:
  Inclusion(Terms& terms, llvm::function_ref<bool(AtomId)> isFree)
      : terms_(terms), isFree_(isFree) {}

  /// With `keepsUnchanged`, the atoms of a location that is the same in both snapshots are not
  /// free. That proves less, and such a location then needs no look.
  bool holds(const Snapshot& before, const Snapshot& after, bool keepsUnchanged) {
    Cond laws = terms_.axioms(before.paths) & terms_.axioms(after.paths);
    for (const Key key : keysOf(before, after)) {
      Step step{kindsAt(before, key), kindsAt(after, key)};
      for (const auto& [kind, when] : step.after)
        if (whereCovered(step.before, kind).isFalse() && terms_.possible(when)) return false;
      for (auto [kinds, paths] :
           {std::pair(&step.before, before.paths), std::pair(&step.after, after.paths)}) {
        for (auto& [kind, when] : *kinds) {
          when = when.given(paths);
          llvm::append_range(step.atoms, terms_.logic().atomsOf(when));
        }
      }
      llvm::sort(step.atoms);
      if (keepsUnchanged && llvm::all_of(step.after, [&](const auto& one) {
            return one.second.implies(whereCovered(step.before, one.first));
          }))
        kept_.insert_range(step.atoms);
      else
        steps_.push_back(std::move(step));
    }
    for (const Step& step : steps_)
      for (const auto& [kind, when] :
           llvm::concat<const Kinds::value_type>(step.before, step.after))
        laws &= terms_.axioms(when);
    // Locations that one test decides come to stand side by side.
    llvm::stable_sort(steps_, [](const Step& a, const Step& b) { return a.atoms < b.atoms; });
    for (const auto [index, step] : llvm::enumerate(steps_))
      for (const AtomId atom : step.atoms) neededUntil_[atom] = index + 1;
    return holdsFrom(0, before.paths & laws, after.paths & laws);
  }

 private:
  struct Step {
    Kinds before;
    Kinds after;
    llvm::SmallVector<AtomId> atoms;
  };

  bool holdsFrom(size_t index, Cond before, Cond after) {
    if (after.isFalse()) return true;
    const auto isDone = [&](AtomId atom) {
      ++nodes_;
      return isFree_(atom) && !kept_.contains(atom) && neededUntil_.lookup(atom) <= index;
    };
    const std::optional<Cond> earlier = terms_.logic().exists(before, isDone);
    const std::optional<Cond> later = terms_.logic().exists(after, isDone);
    if (!earlier || !later || earlier->isFalse() || visited_.size() > kMaxPartialStates ||
        nodes_ > kMaxQuantifiedNodes)
      return false;
    if (index == steps_.size()) return later->implies(*earlier);
    if (!visited_.emplace(index, earlier->id(), later->id()).second) return true;
    const Step& step = steps_[index];
    return llvm::all_of(step.after, [&](const auto& one) {
      return holdsFrom(index + 1, *earlier & whereCovered(step.before, one.first),
                       *later & one.second);
    });
  }

  Terms& terms_;
  llvm::function_ref<bool(AtomId)> isFree_;
  std::vector<Step> steps_;
  llvm::DenseMap<AtomId, size_t> neededUntil_;
  llvm::DenseSet<AtomId> kept_;
  size_t nodes_ = 0;
  std::set<std::tuple<size_t, uint32_t, uint32_t>> visited_;
};

}  // namespace

Snapshot Snapshot::take(const Memory& memory, Terms& terms, llvm::ArrayRef<ObjectId> roots,
                        Cond paths, const llvm::DenseSet<Value>& intervals) {
  return Walker(memory, terms, paths, intervals).run(roots);
}

Cond changeAt(const Snapshot& before, const Snapshot& after, Key key) {
  const Kinds earlier = kindsAt(before, key);
  Cond changed;
  for (const auto& [kind, when] : kindsAt(after, key))
    changed |= when & ~whereCovered(earlier, kind);
  return changed;
}

bool mayHaveChanged(const Snapshot& before, const Snapshot& after, Terms& terms) {
  return llvm::any_of(keysOf(before, after),
                      [&](Key key) { return terms.possible(changeAt(before, after, key)); });
}

bool includes(const Snapshot& before, const Snapshot& after, Terms& terms,
              llvm::function_ref<bool(AtomId)> isFree) {
  return !mayHaveChanged(before, after, terms) ||
         Inclusion(terms, isFree).holds(before, after, true) ||
         Inclusion(terms, isFree).holds(before, after, false);
}

}  // namespace vramscope
