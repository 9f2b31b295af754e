// Writes in a loop over data that is run coarsely.

#include "analyzer/state/store.h"

namespace vramscope {

bool Store::isExact(Value address) const {
  // What was made in the current turn, or after it began, starts anew in each.
  return coarse_.since == 0 || memory_[address->object].born >= coarse_.turn;
}

void Store::noteCoarsened(ObjectId id, uint32_t& coarsened) {
  if (id >= coarse_.firstUnknown && memory_[id].storage == Storage::External) return;
  if (std::exchange(coarsened, memory_.stamp()) < std::max(coarse_.since, memory_[id].born + 1))
    coarse_.oldestChanged = std::min(coarse_.oldestChanged, memory_[id].born);
}

void Store::coarsen(Value address, Value value, const ir::Node* node) {
  const ObjectId id = address->object;
  if (address->a != nullptr) {
    if (value->points) coarsenBehind(value);
    return coarsenRange(address, 1);
  }
  const Value old = peek(memory_.cell(address), coarse_.paths);
  if (old->bare == value->bare ||
      (old->isConstant() && value->isConstant() && old->number() == value->number()))
    return;
  Value unknown = nullptr;
  if (old->points && value->points && terms_.distance(value, old, 1) != nullptr &&
      !old->is(Form::Choice) && !value->is(Form::Choice)) {
    // It still points into the same object.
    unknown = terms_.advance(terms_.address(old->object),
                             inputs_.number(program_.node(0), kLong, "offset"), 1);
  } else {
    for (const Value lost : {old, value}) coarsenBehind(lost);
    unknown = inputs_.havocMarker(node != nullptr ? *node : program_.node(0), Source::Lost);
  }
  Cell& cell = memory_.editCell(address);
  noteCoarsened(id, cell.coarsened);
  cell.written = true;
  write(id, cell, {coarse_.paths, unknown}, nullptr, node);
}

void Store::coarsenRange(Value address, int64_t bytes) {
  const ObjectId id = address->object;
  const Cond current = flow_.path();
  noteCoarsened(id, memory_.edit(id).coarsened);
  llvm::SmallVector<Value> lost;
  for (const Cell& cell : memory_[id].cells) {
    if (llvm::none_of(cell.writes, [](const Case& one) { return one.value->points; })) continue;
    const Value held = peek(cell, coarse_.paths);
    const bool inside =
        address->a != nullptr || cell.index != nullptr
            ? bytes > 1 || mayAlias(address, terms_.address(id, cell.offset, cell.index))
            : cell.offset >= address->value && cell.offset - address->value < bytes;
    if (inside && held->points) lost.push_back(held);
  }
  for (const Value held : lost) coarsenBehind(held);
  const llvm::SaveAndRestore exact(coarse_.since, 0U);
  flow_.resume(coarse_.paths);
  if (address->a != nullptr && bytes == 1)
    havocElements(address);
  else
    fill(address, bytes, inputs_.lostMarker());
  flow_.resume(current);
}

/// Later turns may write through a pointer whose value is given up.
void Store::coarsenBehind(Value pointer) {
  if (!pointer->points) return;
  escape(pointer);
  llvm::SetVector<ObjectId> reached;
  for (const Value address : terms_.addressesIn(pointer)) reached.insert(address->object);
  closeOverAll(reached);
  const Value marker = inputs_.lostMarker();
  for (const ObjectId id : reached)
    if (memory_[id].storage != Storage::Literal && memory_[id].storage != Storage::Handle)
      havocNumbers(id, marker);
}

}  // namespace vramscope
