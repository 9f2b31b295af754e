// Making memory unknown, and keeping it so where code that is not followed has its address.

#include "analyzer/state/store.h"

namespace vramscope {
namespace {

bool holdsPointer(const Cell& cell) {
  return llvm::any_of(cell.writes, [](const Case& write) { return write.value->points; });
}

bool isSharedWithCard(const Object& object) {
  return object.space != Space::Device && (object.storage == Storage::Block || object.registered);
}

/// Whether a write of some content at an unknown index can change a cell.
bool mayChange(Content content, const Cell& cell) {
  if (content == Content::Anything) return true;
  if (holdsPointer(cell)) return content == Content::Pointer;
  const Value value = cell.writes.back().value;
  if (content == Content::Numbers || value->isMarker() ||
      (value->isConstant() && value->number() == 0))
    return true;
  if (content == Content::Pointer) return value->type == kSize;
  return (value->type.kind == Scalar::Float) == (content == Content::Real);
}

}  // namespace

Offsets Store::offsetsOf(int64_t offset, Value index) {
  if (index == nullptr) return {offset};
  const auto stride = static_cast<int64_t>(
      std::clamp<uint64_t>(Terms::multipleOf(index), 1, static_cast<uint64_t>(kAddressSpace)));
  if (index->low < -kAddressSpace || index->high > kAddressSpace)
    return {offset, stride, Offsets::kAnywhere};
  const auto first = static_cast<int64_t>(index->low) / stride;
  const auto last = static_cast<int64_t>(index->high) / stride;
  return Offsets{offset + (first * stride)} + Offsets::every(stride, last - first + 1);
}

Offsets Store::confined(ObjectId id, Offsets at) const {
  const Object& object = memory_[id];
  const ir::Type& type = program_.type(object.type);
  const auto size = static_cast<int64_t>(type.size);
  if (at.count != Offsets::kInArray || object.isArray || at.first < 0 || at.first >= size)
    return at;
  // The members outside arrays are known, so each array lies between two of them.
  int64_t begin = 0;
  int64_t end = size;
  for (const ir::Leaf& leaf : type.leaves) {
    const int64_t after = leaf.offset + static_cast<int64_t>(program_.type(leaf.type).size);
    if (after <= at.first)
      begin = std::max(begin, after);
    else if (leaf.offset > at.first)
      end = std::min<int64_t>(end, leaf.offset);
    else if (at.stride != 1)
      return at;
  }
  // A pointer to bytes may go on through the members that follow.
  if (at.stride == 1) end = size;
  const int64_t first = at.first - ((at.first - begin) / at.stride * at.stride);
  return Offsets{first} + Offsets::every(at.stride, ((end - 1 - first) / at.stride) + 1);
}

void Store::havocAt(ObjectId id, Offsets at, int64_t bytes, Content content, Value marker) {
  noteOverwrite(id, at, bytes);
  const Cond when = budget_.isWidening() ? Cond::of(true) : flow_.path();
  const auto isUnknown = [&](const Case& write) {
    return write.value->form == Form::Havoc && when.implies(write.when) &&
           (content < Content::Pointer ||
            inputs_.causeOf(write.value).aliasSet == inputs_.causeOf(marker).aliasSet);
  };
  const bool isEverywhere = at == Offsets::any();
  const auto stays = [&](const Cell& cell) {
    return cell.isFixed || isUnknown(cell.writes.back()) ||
           (!isEverywhere && !at.overlaps(bytes, offsetsOf(cell.offset, cell.index), 1)) ||
           !mayChange(content, cell);
  };

  Object::Range range{at.isBounded() ? at.first : -kWholeObject,
                      at.isBounded() ? at.last() + bytes : kWholeObject,
                      {when, marker},
                      at,
                      bytes};
  const Object& object = memory_[id];
  budget_.charge(object.cells.size() / kValuesPerStep);
  // What has not been read since it was last given up is as unknown as it can be.
  if (!object.ranges.empty() && object.ranges.back().includes(range) &&
      object.ranges.back().file == nullptr && isUnknown(object.ranges.back().write) &&
      llvm::all_of(object.cells, stays))
    return;
  noteWrite(id, content >= Content::Pointer ? marker : nullptr);
  llvm::SmallVector<Value> lost;
  for (Cell& cell : memory_.edit(id).cells) {
    if (stays(cell)) continue;
    for (const Case& old : cell.writes)
      if (old.value->points) lost.push_back(old.value);
    cell.typical = false;
    write(id, cell, {when, marker});
  }
  // Unknown pointers that nothing has read yet must keep their alias sets.
  const auto keepsAliases = [&](Value old) {
    return content < Content::Pointer && old->form == Form::Havoc &&
           inputs_.causeOf(old).aliasSet != 0;
  };
  std::vector<Object::Range>& ranges = memory_.edit(id).ranges;
  const auto kept = std::ranges::stable_partition(
      ranges, [&](const Object::Range& old) { return !keepsAliases(old.write.value); });
  const llvm::SmallVector<Object::Range, 2> onTop(kept.begin(), kept.end());
  ranges.erase(kept.begin(), kept.end());
  if (keepsAliases(object.fill)) range.write.value = object.fill;
  memory_.addRange(id, range);
  llvm::append_range(ranges, onTop);
  if (!lost.empty()) lose(lost);
}

void Store::havocNumbers(ObjectId id, Value marker) {
  havocAt(id, Offsets::any(), 1, Content::Numbers, marker);
}

void Store::havoc(const ir::Node& cause, Value pointer, int64_t bytes, Source source) {
  havoc(pointer, bytes, inputs_.havocMarker(cause, source));
}

void Store::havoc(Value pointer, int64_t bytes, Value marker) {
  for (const Case& place :
       history_.blocks.empty() ? llvm::SmallVector<Case, 2>() : targets(pointer)) {
    llvm::SmallVector<Value> held;
    memory_.forEachPointer(
        place.value->object, terms_, place.when,
        [&](const Case& target, const Cell&) { held.push_back(target.value); }, place.value->value,
        place.value->value + std::min(bytes, kWholeObject));
    for (const Value value : held) escape(value);
  }
  fill(pointer, bytes, marker);
}

llvm::SetVector<ObjectId> Store::reachedFrom(llvm::ArrayRef<Value> values) {
  llvm::SetVector<ObjectId> reached;
  for (const Value value : values)
    for (const Value address : terms_.addressesIn(value)) reached.insert(address->object);
  budget_.charge(memory_.closeOver(reached, terms_) / kValuesPerStep);
  return reached;
}

void Store::keep(llvm::ArrayRef<Value> values) {
  for (const ObjectId id : reachedFrom(values))
    if (isWritable(memory_[id])) races_.writeLater(id);
  lose(values);
}

void Store::publish(ObjectId id, Offsets at, llvm::ArrayRef<Value> pointers) {
  if (racing_ == nullptr) return;
  if (const ObjectId source = sourceOf(id);
      races_.isWrittenThrough(id, at) ||
      (source != id && races_.isWrittenThrough(source, Offsets::any())))
    keep(pointers);
}

ObjectId Store::sourceOf(ObjectId id) const {
  while (memory_[id].storage == Storage::External && memory_[id].parent != 0)
    id = memory_[id].parent;
  return id;
}

void Store::expose(ObjectId id, Offsets at, int64_t bytes) {
  if (!isWritable(memory_[id])) return;
  if (!memory_[id].exposed) memory_.edit(id).exposed = true;
  llvm::SmallVector<std::pair<Offsets, int64_t>, 1>& parts = exposed_[id];
  constexpr size_t kMaxParts = 16;
  if (llvm::any_of(parts, [&](const auto& one) {
        return one.first == Offsets::any() || (one.first.includes(at) && bytes <= one.second);
      }))
    return;
  if (parts.size() == kMaxParts || at == Offsets::any())
    parts = {{Offsets::any(), 1}};
  else
    parts.emplace_back(at, bytes);
}

void Store::exposeAll(llvm::ArrayRef<Value> values) {
  for (const ObjectId id : reachedFrom(values)) expose(id, Offsets::any(), 1);
}

void Store::noteBlindWrite(Value pointer) {
  if (!exposed_.empty() && !pointer->points && !pointer->isMarker() && !pointer->isKnown())
    havocExposed(inputs_.lostMarker());
}

void Store::sendToCard(llvm::ArrayRef<Value> values) {
  for (const ObjectId id : reachedFrom(values))
    if (isSharedWithCard(memory_[id])) sentToCard_.insert(id);
}

void Store::noteCarried(llvm::ArrayRef<Value> addresses) {
  llvm::SmallSetVector<ObjectId, 2> onHost;
  for (const Value address : addresses)
    if (const Object& object = memory_[address->object];
        isWritable(object) && object.storage != Storage::External)
      onHost.insert(address->object);
  if (onHost.empty()) return;
  if (carried_ == 0)
    carried_ = makeAliasSet(onHost.getArrayRef());
  else
    memory_.addToAliasSet(carried_, onHost.getArrayRef());
}

void Store::havocShared(const ir::Node& cause, llvm::ArrayRef<Value> given) {
  const auto isKnown = [&](ObjectId id) {
    return !memory_[id].cells.empty() || !memory_[id].ranges.empty();
  };
  // The host may have stored other pointers there since.
  llvm::SmallVector<Value> roots(given);
  for (const ObjectId id : llvm::concat<const ObjectId>(sentToCard_, managed_))
    if (isKnown(id) && (memory_[id].storage == Storage::Global || sentToCard_.contains(id)))
      roots.push_back(terms_.address(id));
  budget_.charge((sentToCard_.size() + managed_.size()) / kValuesPerStep);
  sendToCard(roots);
  // Someone else's memory that both the host and a kernel use must be shared too.
  const auto isWritten = [&](ObjectId id) {
    const Object& object = memory_[id];
    return isKnown(id) && (isSharedWithCard(object) ||
                           (object.storage == Storage::External && object.space != Space::Device));
  };
  for (const Value pointer : given)
    if (llvm::any_of(terms_.addressesIn(pointer),
                     [&](Value one) { return isWritten(one->object); }))
      for (const Case& target : targets(pointer))
        if (isWritten(target.value->object))
          havoc(cause, terms_.address(target.value->object), kWholeObject);
  for (const ObjectId id : managed_)
    if (memory_[id].storage == Storage::Global && memory_[id].changedBy != Changer::None)
      havoc(cause, terms_.address(id), kWholeObject);
  Value marker = nullptr;
  for (const ObjectId id : sentToCard_) {
    if (!isKnown(id)) continue;
    if (marker == nullptr) marker = inputs_.havocMarker(cause, Source::Unseen);
    havocNumbers(id, marker);
  }
}

void Store::havocExposed(Value marker) {
  exposed_.remove_if([&](const auto& one) {
    return !memory_[one.first].exposed && !memory_.predatesCheckpoint(one.first);
  });
  budget_.spend(exposed_.size());
  inBatch([&] {
    for (const auto& [id, parts] : exposed_)
      if (memory_[id].exposed && memory_[id].dead.isFalse())
        for (const auto& [at, bytes] : parts) havocAt(id, at, bytes, Content::Numbers, marker);
  });
}

}  // namespace vramscope
