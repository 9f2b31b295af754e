#include "analyzer/state/memory.h"

#include <algorithm>

namespace vramscope {
namespace {

constexpr size_t kFewCells = 256;
constexpr size_t kMaxWideningPointers = 400;

/// Where the cell at an address stands or belongs, and whether it exists.
std::pair<size_t, bool> placeOf(const Object& object, Value address) {
  auto key = [](Value index, int64_t offset) { return std::pair(index ? index->id : 0, offset); };
  const auto wanted = key(address->a, address->value);
  const Cell* found = std::ranges::partition_point(
      object.cells, [&](const Cell& cell) { return key(cell.index, cell.offset) < wanted; });
  return {found - object.cells.begin(),
          found != object.cells.end() && key(found->index, found->offset) == wanted};
}

/// A cell that nothing has touched by itself.
Cell untouched(const Object& object, Value address) {
  Cell made{
      .offset = address->value, .index = address->a, .writes = {{Cond::of(true), object.fill}}};
  for (const Object::Range& range : object.ranges)
    if (made.index == nullptr ? range.has(made.offset)
                              : range.begin <= made.offset && made.offset < range.end)
      Memory::write(made, range.write);
  return made;
}

}  // namespace

Value Memory::create(Object object, Terms& terms) {
  if (objects_.size() >= mostObjects_) throw BudgetExceeded("it makes too many objects");
  object.born = stamp_;
  if (object.fill == nullptr) object.fill = terms.marker(Form::Undefined);
  if (object.aliasSet != 0) {
    object.isAliased = true;
    aliasSets_[object.aliasSet].unknown.push_back(objects_.size());
    aliasSetsOf_[objects_.size()].push_back(object.aliasSet);
  }
  objects_.push_back(std::move(object));
  return terms.address(objects_.size() - 1);
}

AliasSetId Memory::makeAliasSet(llvm::ArrayRef<ObjectId> known) {
  // An unknown object may itself be any that its own alias set knows.
  llvm::SetVector<ObjectId> all(known.begin(), known.end());
  llvm::SmallSetVector<AliasSetId, 4> inner;
  for (const ObjectId one : known)
    if (inner.insert(objects_[one].aliasSet))
      all.insert_range(aliasSets_[objects_[one].aliasSet].known);
  // Large sets that are mostly the same become one, since each write pays for all that it is in.
  const auto isLarge = [](const AliasSet& one) { return one.known.size() > AliasSet::kLarge; };
  auto id = static_cast<AliasSetId>(aliasSets_.size());
  if (all.size() > AliasSet::kLarge) {
    const auto last = static_cast<AliasSetId>(
        aliasSets_.rend() - std::ranges::find_if(aliasSets_.rbegin(), aliasSets_.rend(), isLarge) -
        1);
    const auto isShared = [&](ObjectId one) { return llvm::is_contained(aliasSetsOf(one), last); };
    if (2 * static_cast<size_t>(llvm::count_if(all, isShared)) > all.size()) id = last;
  }
  if (id == aliasSets_.size()) aliasSets_.emplace_back();
  addToAliasSet(id, all.getArrayRef());
  for (const AliasSetId other : inner)
    if (other != 0 && other != id) {
      aliasSets_[id].related.insert(other);
      aliasSets_[other].related.insert(id);
    }
  return id;
}

llvm::SmallVector<ObjectId> Memory::unknownsLike(AliasSetId id) const {
  llvm::SmallSetVector<AliasSetId, 8> sets;
  sets.insert(id);
  llvm::SmallVector<ObjectId> all;
  for (size_t i = 0; i < sets.size(); ++i) {  // NOLINT(modernize-loop-convert): it grows
    llvm::append_range(all, aliasSets_[sets[i]].unknown);
    sets.insert_range(aliasSets_[sets[i]].related);
  }
  return all;
}

void Memory::addToAliasSet(AliasSetId id, llvm::ArrayRef<ObjectId> more) {
  for (const ObjectId one : more) {
    if (!isWritable(objects_[one])) continue;
    if (!objects_[one].isAliased) edit(one).isAliased = true;
    llvm::SmallVector<AliasSetId, 1>& sets = aliasSetsOf_[one];
    if (llvm::is_contained(sets, id)) continue;
    sets.push_back(id);
    aliasSets_[id].known.push_back(one);
  }
}

Object& Memory::edit(ObjectId id) {
  if (predatesCheckpoint(id)) levels_.back().saved.try_emplace(id, objects_[id]);
  return objects_[id];
}

void Memory::commit() {
  Level level = std::move(levels_.back());
  levels_.pop_back();
  if (levels_.empty()) return;
  for (auto& [id, object] : level.saved)
    if (object.born < levels_.back().stamp) levels_.back().saved.try_emplace(id, std::move(object));
}

void Memory::rollback() {
  for (auto& [id, object] : levels_.back().saved) objects_[id] = std::move(object);
  for (Object& object : llvm::drop_begin(objects_, levels_.back().objects))
    if (object.born >= levels_.back().stamp) object.dead = Cond::of(true);
  levels_.pop_back();
}

Cell Memory::cellAtCheckpoint(Value address) const {
  const auto saved = levels_.back().saved.find(address->object);
  const Object& object =
      saved != levels_.back().saved.end() ? saved->second : objects_[address->object];
  const auto [index, exists] = placeOf(object, address);
  return exists ? object.cells[index] : untouched(object, address);
}

const Cell* Memory::find(Value address) const {
  const Object& object = objects_[address->object];
  const auto [index, exists] = placeOf(object, address);
  return exists ? &object.cells[index] : nullptr;
}

llvm::ArrayRef<Cell> Memory::cellsIn(ObjectId id, int64_t begin, int64_t end) const {
  const llvm::ArrayRef<Cell> cells = objects_[id].cells;
  const Cell* first = std::ranges::partition_point(
      cells, [&](const Cell& cell) { return cell.index == nullptr && cell.offset < begin; });
  return llvm::ArrayRef(first, cells.end()).take_while([&](const Cell& cell) {
    return cell.index == nullptr && cell.offset < end;
  });
}

Cell& Memory::cell(Value address) {
  Object& object = objects_[address->object];
  const auto [index, exists] = placeOf(object, address);
  Cell* found = object.cells.begin() + index;
  if (exists) return *found;
  cellCount_ += object.cells.size() > kFewCells ? 1 : 0;

  object.hasIndexedCells |= address->a != nullptr;
  return *object.cells.insert(found, untouched(object, address));
}

void Memory::write(Cell& cell, Case write) {
  cell.isFromFile = false;
  if (write.when.isTrue()) cell.writes.clear();
  while (cell.writes.size() > 1 && cell.writes.back().when.implies(write.when))
    cell.writes.pop_back();
  if (!cell.writes.empty() && cell.writes.back().value == write.value)
    cell.writes.back().when |= write.when;
  else
    cell.writes.push_back(write);
}

void Memory::addRange(ObjectId id, const Object::Range& range) {
  std::vector<Object::Range>& ranges = edit(id).ranges;
  std::erase_if(ranges, [&](const Object::Range& old) {
    return range.includes(old) && old.write.when.implies(range.write.when);
  });
  ranges.push_back(range);
}

void Memory::forEachPointer(ObjectId id, Terms& terms, Cond care,
                            llvm::function_ref<void(const Case&, const Cell&)> visit, int64_t begin,
                            int64_t end) const {
  for (const Cell& cell : objects_[id].cells) {
    if (cell.offset < begin || cell.offset >= end) continue;
    if (llvm::none_of(cell.writes, [](const Case& write) { return write.value->points; })) continue;
    Cond left = care;
    for (const Case& write : llvm::reverse(cell.writes)) {
      if (write.value->points)
        for (const Case& target : terms.cases(write.value, left & write.when))
          if (target.value->form == Form::Address && !target.when.isFalse()) visit(target, cell);
      left &= ~write.when;
      if (left.isFalse()) break;
    }
  }
}

size_t Memory::closeOver(llvm::SetVector<ObjectId>& reached, Terms& terms) const {
  size_t work = 0;
  for (size_t i = 0; i < reached.size(); ++i)
    for (const Cell& cell : objects_[reached[i]].cells)
      for (const Case& write : cell.writes) {
        ++work;
        if (!write.value->points) continue;
        for (const Value address : terms.addressesIn(write.value)) {
          reached.insert(address->object);
          ++work;
        }
      }
  return work;
}

llvm::SetVector<ObjectId> Memory::vastClosure(llvm::ArrayRef<Case> roots, Terms& terms) const {
  llvm::SetVector<ObjectId> closure;
  if (!terms.logic().isWidening()) return closure;
  for (const Case& root : roots)
    for (const Value address : terms.addressesIn(root.value)) closure.insert(address->object);
  closeOver(closure, terms);
  size_t writes = 0;
  for (const ObjectId id : closure)
    for (const Cell& cell : objects_[id].cells)
      for (const Case& write : cell.writes) writes += terms.addressesIn(write.value).size();
  if (writes <= kMaxWideningPointers) closure.clear();
  return closure;
}

llvm::DenseMap<ObjectId, Cond> Memory::reachable(llvm::ArrayRef<Case> roots, Terms& terms) const {
  llvm::DenseMap<ObjectId, Cond> reached;
  for (const ObjectId id : vastClosure(roots, terms)) reached[id] = Cond::of(true);
  if (!reached.empty()) return reached;
  std::deque<std::pair<ObjectId, Cond>> pending;
  auto reach = [&](const Case& target) {
    Cond& known = reached[target.value->object];
    if (target.when.implies(known)) return;
    known = terms.logic().atLeast(known | target.when);
    pending.emplace_back(target.value->object, known.isTrue() ? known : target.when);
  };
  for (const Case& root : roots)
    for (const Case& target : terms.cases(root.value, root.when))
      if (target.value->form == Form::Address) reach(target);
  for (; !pending.empty(); pending.pop_front()) {
    const auto [id, when] = pending.front();
    if (objects_[id].cells.empty()) continue;
    forEachPointer(id, terms, when & ~objects_[id].dead,
                   [&](const Case& target, const Cell&) { reach(target); });
  }
  return reached;
}

}  // namespace vramscope
