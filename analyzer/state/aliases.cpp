// Objects that stand for unknown pointers: a write to one may be a write to the others of its set.

#include "analyzer/state/store.h"

namespace vramscope {

void Store::closeAliasSet(AliasSetId id) {
  const auto& known = memory_.aliasSet(id).known;
  llvm::SetVector<ObjectId> reached(known.begin(), known.end());
  budget_.charge(memory_.closeOver(reached, terms_) / kValuesPerStep);
  memory_.addToAliasSet(id, reached.getArrayRef());
}

Value Store::unknownPartOf(const ir::Node& node, ObjectId whole) {
  const Object& object = memory_[whole];
  if (object.aliasSet != 0)
    return create({.storage = Storage::External, .aliasSet = object.aliasSet, .fill = object.fill});
  // Bounds come from the count alone, and the rules are to see what each turn does by itself.
  if (racing_ == nullptr)
    return create({.storage = Storage::External, .fill = terms_.marker(Form::Havoc)});
  const auto pointedToBy = [&](llvm::ArrayRef<ObjectId> holders) {
    llvm::SmallVector<ObjectId> found;
    for (const ObjectId id : holders)
      for (const Cell& cell : memory_[id].cells)
        for (const Case& write : cell.writes)
          for (const Value address : terms_.addressesIn(write.value))
            found.push_back(address->object);
    budget_.charge(found.size() / kValuesPerStep);
    return found;
  };
  auto& [parts, pointees] = parts_[whole];
  if (parts == 0) std::tie(parts, pointees) = std::pair{makeAliasSet({}), makeAliasSet({})};
  memory_.addToAliasSet(pointees, pointedToBy(pointedToBy(whole)));
  return create({.storage = Storage::External,
                 .aliasSet = parts,
                 .fill = memory_.aliasSet(pointees).known.empty()
                             ? terms_.marker(Form::Havoc)
                             : inputs_.havocMarker(node, Source::Unseen, pointees)});
}

void Store::noteStoredInUnknown(AliasSetId id, Value pointer) {
  llvm::SmallVector<ObjectId> targets;
  for (const Value address : terms_.addressesIn(pointer))
    if (memory_[address->object].aliasSet != id) targets.push_back(address->object);
  memory_.addToAliasSet(id, targets);
}

void Store::inBatch(llvm::function_ref<void()> writes) {
  {
    const llvm::SaveAndRestore batch(isInBatch_, true);
    writes();
  }
  if (!isInBatch_) forgetAliases();
}

void Store::havocAliases(ObjectId id, bool writesPointer) {
  if (isHavockingAliases_) return;
  for (const AliasSetId aliasSet : memory_.aliasSetsOf(id)) {
    ObjectId& written =
        writtenAliases_.try_emplace({aliasSet, writesPointer, aliasSet == memory_[id].aliasSet}, id)
            .first->second;
    if (written != id) written = 0;
  }
  if (!isInBatch_) forgetAliases();
}

void Store::forgetAliases() {
  const llvm::SaveAndRestore guard(isHavockingAliases_, true);
  // Which objects share a set is an accident of the analysis, and no part of their derivation.
  const auto scope = derivingFrom(derivations_.ofUnseenCode());
  llvm::DenseSet<ObjectId> withoutNumbers;
  for (const auto& [key, written] : writtenAliases_.takeVector()) {
    const auto [aliasSet, writesPointer, isUnknown] = key;
    Value marker = nullptr;
    const auto forget = [&](ObjectId other) {
      if (other == written || !isWritable(memory_[other]) ||
          (writesPointer == 0 && !withoutNumbers.insert(other).second))
        return;
      if (marker == nullptr) marker = inputs_.havocMarker(program_.node(0), Source::Lost, aliasSet);
      havocAt(other, Offsets::any(), 1, writesPointer != 0 ? Content::Pointer : Content::Numbers,
              marker);
    };
    const AliasSet& members = memory_.aliasSet(aliasSet);
    const llvm::SmallVector<ObjectId> unknown = isUnknown != 0
                                                    ? memory_.unknownsLike(aliasSet)
                                                    : llvm::to_vector_of<ObjectId>(members.unknown);
    budget_.charge(unknown.size() / kValuesPerStep);
    for (const ObjectId other : unknown)
      if (!memory_[other].cells.empty()) forget(other);
    if (isUnknown != 0) llvm::for_each(members.known, forget);
  }
}

}  // namespace vramscope
