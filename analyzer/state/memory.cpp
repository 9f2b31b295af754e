#include "analyzer/state/memory.h"

#include <algorithm>

namespace vramscope {
namespace {

constexpr size_t kFewCells = 256;

/// Where the cell at an address stands or belongs, and whether it exists.
std::pair<size_t, bool> placeOf(const Object& object, Value address) {
  auto key = [](Value index, int64_t offset) { return std::pair(index ? index->id : 0, offset); };
  const auto wanted = key(address->a, address->value);
  const Cell* found = std::ranges::partition_point(
      object.cells, [&](const Cell& cell) { return key(cell.index, cell.offset) < wanted; });
  return {found - object.cells.begin(),
          found != object.cells.end() && key(found->index, found->offset) == wanted};
}

}  // namespace

Value Memory::create(Object object, Terms& terms) {
  if (objects_.size() >= limits::kObjects) throw BudgetExceeded("it makes too many objects");
  object.born = stamp_;
  if (object.fill == nullptr) object.fill = terms.marker(Form::Undefined);
  objects_.push_back(std::move(object));
  return terms.address(objects_.size() - 1);
}

const Cell* Memory::find(Value address) const {
  const Object& object = objects_[address->object];
  const auto [index, exists] = placeOf(object, address);
  return exists ? &object.cells[index] : nullptr;
}

Cell& Memory::cell(Value address) {
  Object& object = objects_[address->object];
  const auto [index, exists] = placeOf(object, address);
  Cell* found = object.cells.begin() + index;
  if (exists) return *found;
  cellCount_ += object.cells.size() > kFewCells ? 1 : 0;

  Cell made{
      .offset = address->value, .index = address->a, .writes = {{Cond::of(true), object.fill}}};
  for (const Object::Range& range : object.ranges)
    if (range.begin <= made.offset && made.offset < range.end) write(made, range.write);
  object.hasIndexedCells |= address->a != nullptr;
  return *object.cells.insert(found, std::move(made));
}

void Memory::write(Cell& cell, Case write) {
  if (write.when.isTrue()) cell.writes.clear();
  while (cell.writes.size() > 1 && cell.writes.back().when.implies(write.when))
    cell.writes.pop_back();
  if (!cell.writes.empty() && cell.writes.back().value == write.value)
    cell.writes.back().when |= write.when;
  else
    cell.writes.push_back(write);
}

void Memory::fill(ObjectId id, int64_t begin, int64_t end, Case write) {
  Object& object = objects_[id];
  for (Cell& cell : object.cells)
    if (begin <= cell.offset && cell.offset < end) Memory::write(cell, write);
  std::erase_if(object.ranges, [&](const Object::Range& range) {
    return begin <= range.begin && range.end <= end && range.write.when.implies(write.when);
  });
  object.ranges.push_back({begin, end, write});
}

void Memory::forEachPointer(ObjectId id, Terms& terms, Cond care,
                            llvm::function_ref<void(const Case&, const Cell&)> visit) const {
  for (const Cell& cell : objects_[id].cells) {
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

llvm::DenseMap<ObjectId, Cond> Memory::reachable(llvm::ArrayRef<Case> roots, Terms& terms) const {
  llvm::DenseMap<ObjectId, Cond> reached;
  std::deque<std::pair<ObjectId, Cond>> pending;
  auto reach = [&](const Case& target) {
    Cond& known = reached[target.value->object];
    if (target.when.implies(known)) return;
    known |= target.when;
    pending.emplace_back(target.value->object, target.when);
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
