// Elements of arrays at an index that is unknown, or that varies with a summarised turn.

#include <numeric>

#include "analyzer/state/store.h"

namespace vramscope {
namespace {

using ir::Operator;

/// An access at an unknown index tells this many elements apart; among more it gives a range.
constexpr size_t kMaxAliases = 16;
constexpr size_t kMaxFilledAliases = 6;
/// Objects are compared through so many pointers, and only if they have so few cells.
constexpr int kMaxSimilarDepth = 4;
constexpr size_t kMaxSimilarCells = 64;
constexpr size_t kMaxSimilarPairs = 256;
constexpr size_t kMaxWideningPairs = 9;

bool congruent(int64_t a, int64_t b, uint64_t stride) {
  return stride == 0 ? a == b : static_cast<uint64_t>(std::abs(a - b)) % stride == 0;
}

uint64_t strideOf(Value index) { return index != nullptr ? Terms::multipleOf(index) : 0; }

/// The offsets that a cell or an Address may stand at.
struct Extent {
  Extent(int64_t offset, Value index)
      : offset(offset),
        stride(strideOf(index)),
        low(offset + (index != nullptr ? index->low : 0)),
        high(offset + (index != nullptr ? index->high : 0)) {}
  explicit Extent(Value address) : Extent(address->value, address->a) {}
  explicit Extent(const Cell& cell) : Extent(cell.offset, cell.index) {}

  bool meets(const Extent& other) const {
    return low <= other.high && other.low <= high &&
           congruent(offset, other.offset, std::gcd(stride, other.stride));
  }
  /// As a range of bytes.
  int64_t begin() const {
    return static_cast<int64_t>(std::clamp<Wide>(low, -kWholeObject, kWholeObject));
  }
  int64_t end(int64_t bytes) const {
    return static_cast<int64_t>(std::min<Wide>(high + bytes, kWholeObject));
  }
  int64_t endOfElements() const { return end(std::clamp<Wide>(stride, 1, kPointerBytes)); }

  int64_t offset;
  uint64_t stride;
  Wide low;
  Wide high;
};

bool isNull(Value value) { return value->isConstant() && value->number() == 0; }

}  // namespace

bool Store::variesNow(Value value) {
  if (!value->varies || loops_.turnSymbols.empty()) return false;
  if (value->form == Form::Symbol) return loops_.turnSymbols.contains(value->value);
  return (value->a != nullptr && variesNow(value->a)) ||
         (value->b != nullptr && value->weight < 4096 && variesNow(value->b));
}

bool Store::neverRepeats(Value address) {
  Value part = address->a;
  while (part != nullptr && part->form != Form::Symbol) {
    const bool left = part->a != nullptr && variesNow(part->a);
    const bool right = part->b != nullptr && variesNow(part->b);
    const bool keeps =
        part->form == Form::Cast
            ? part->type.bits >= kInt.bits
            : part->form == Form::Binary &&
                  (isAdditive(part->op) || (part->op == Operator::Multiply && part->b->low > 0));
    if (!keeps || left == right) return false;
    part = left ? part->a : part->b;
  }
  return part != nullptr && terms_.symbolOf(part).step != 0;
}

bool Store::mayAlias(Value a, Value b) {
  return a->object == b->object && Extent(a).meets(Extent(b));
}

bool Store::covers(Value a, Value b) {
  const Extent outer(a);
  const Extent inner(b);
  return mayAlias(a, b) && outer.low <= inner.low && inner.high <= outer.high &&
         congruent(0, static_cast<int64_t>(inner.stride), outer.stride);
}

bool Store::similar(Value a, Value b, Cond care, int depth) {
  if (a->bare == b->bare || (isNull(a) && isNull(b))) return true;
  if (!a->points || !b->points) return false;
  // To say no is always safe, and pairs of alternatives multiply with each pointer that is
  // followed.
  if (const size_t pairs = terms_.addressesIn(a).size() * terms_.addressesIn(b).size();
      pairs > (budget_.isWidening() ? kMaxWideningPairs : kMaxSimilarPairs))
    return false;
  if (a->is(Form::Choice) || b->is(Form::Choice))
    return llvm::all_of(terms_.cases(a, care), [&](const Case& left) {
      return llvm::all_of(terms_.cases(b, left.when), [&](const Case& right) {
        return right.when.withoutFault().isFalse() || right.value->form == Form::Undefined ||
               left.value->form == Form::Undefined ||
               similar(left.value, right.value, right.when, depth);
      });
    });
  if (a->form != Form::Address || b->form != Form::Address || a->value != b->value || a->a != b->a)
    return false;
  const Object& left = memory_[a->object];
  const Object& right = memory_[b->object];
  if (left.storage != right.storage || left.origin != right.origin) return false;
  if (left.storage == Storage::Block || left.storage == Storage::Handle ||
      left.storage == Storage::External)
    return true;
  if (left.storage != Storage::Heap || left.typeKey != right.typeKey ||
      std::max(left.cells.size(), right.cells.size()) > kMaxSimilarCells)
    return false;
  if (depth == kMaxSimilarDepth) return true;
  llvm::SmallSetVector<std::pair<int64_t, Value>, 8> members;
  for (const Object* object : {&left, &right})
    for (const Cell& cell : object->cells) members.insert({cell.offset, cell.index});
  return llvm::all_of(members, [&](const auto& member) {
    const Value x =
        peek(memory_.cell(terms_.address(a->object, member.first, member.second)), care);
    const Value y =
        peek(memory_.cell(terms_.address(b->object, member.first, member.second)), care);
    return (x->isMarker() && y->isMarker()) || similar(x, y, care, depth + 1);
  });
}

Value Store::readElement(Value address, const Wanted& wanted, Cond care) {
  const Object& object = memory_[address->object];
  if (wanted.isPointer && object.hasTypicalPointers)
    if (const Value typical = typicalFor(address)) return readFilled(typical, wanted, care);
  return address->a != nullptr || object.hasIndexedCells ? readAliased(address, wanted, care)
                                                         : readCell(address, wanted, care);
}

/// The cell that a summarised turn wrote on behalf of the element at a fixed address, or null.
Value Store::typicalFor(Value address) {
  const Cell* own = memory_.find(address);
  if (address->a != nullptr || (own != nullptr && own->written)) return nullptr;
  llvm::SmallVector<const Cell*> typical;
  for (const Cell& cell : memory_[address->object].cells)
    if (cell.typical && cell.via != nullptr && cell.index == nullptr &&
        Extent(cell.via).meets(Extent(address)))
      typical.push_back(&cell);
  // A turn that appends several elements has a cell for each, side by side.
  for (const Cell* cell : typical)
    if (congruent(cell->offset, address->value, strideOf(cell->via->a) * typical.size()))
      return terms_.address(address->object, cell->offset);
  return typical.empty() ? nullptr : terms_.address(address->object, typical.back()->offset);
}

/// An element that a loop filled. Whoever reads it knows that the loop came that far.
Value Store::readFilled(Value address, const Wanted& wanted, Cond care) {
  llvm::SmallVector<Case, 2> last;
  for (const Case& write : llvm::reverse(memory_.cell(address).writes))
    if (last.size() < 2 && !care.excludes(write.when)) last.push_back(write);
  const bool overwrites =
      last.size() == 2 && !last[0].value->isMarker() &&
      (last[1].value->isMarker() || (last[1].value->isConstant() && last[1].value->number() == 0));
  return readCell(address, wanted, overwrites ? care & last[0].when : care);
}

Value Store::readAliased(Value address, const Wanted& wanted, Cond care) {
  // A write has been through the cells that it may alias, if they had been written.
  Cond own;
  if (const Cell& cell = memory_.cell(address); cell.written)
    for (const Case& write : llvm::drop_begin(cell.writes, cell.writes.size() > 1 ? 1 : 0))
      own |= write.when;
  if (care.implies(own)) return readCell(address, wanted, care);
  const Extent extent(address);
  llvm::SmallVector<Value> others;
  for (const Cell& cell : memory_[address->object].cells)
    if (cell.written && cell.index != address->a && Extent(cell).meets(extent))
      others.push_back(terms_.address(address->object, cell.offset, cell.index));
  const bool ranged =
      address->a != nullptr &&
      llvm::any_of(memory_[address->object].ranges, [&](const Object::Range& range) {
        return range.begin < extent.end(1) && extent.begin() < range.end &&
               (range.begin > std::max<int64_t>(address->value, 0) || range.end <= address->value);
      });
  // What a summarised turn wrote stands for all the elements that are not known one by one.
  const auto* typical = llvm::find_if(
      others, [&](Value other) { return address->a != nullptr && memory_.cell(other).typical; });
  const bool filled = wanted.isPointer && typical != others.end();
  if (others.size() > (filled ? kMaxFilledAliases : kMaxAliases) || (ranged && !filled)) {
    llvm::SmallVector<Value> held;
    for (const Value other : wanted.isPointer ? others : llvm::SmallVector<Value>())
      for (const Case& write : memory_.cell(other).writes) held.push_back(write.value);
    lose(held);
    return terms_.nothing();
  }
  Value result = filled ? readFilled(*typical, wanted, care) : readCell(address, wanted, care);
  const Value usual = result;
  for (const Value other : others) {
    const Value held = filled ? readFilled(other, wanted, care) : readCell(other, wanted, care);
    if (!filled || !similar(held, usual, care))
      result = terms_.choice(terms_.equal(address, other) & ~own, held, result);
  }
  return result;
}

Value Store::readAnyElement(const Place& place, const Wanted& wanted) {
  const ObjectId id = place.address->object;
  const Value first = readElement(place.representative, wanted, place.when);
  const Cell& own = memory_.cell(place.representative);
  if (own.via == place.address && place.when.implies(own.writes.back().when)) return first;

  const Extent extent(place.address);
  llvm::SmallSetVector<Value, 8> values;
  values.insert(first->bare);
  Wide known = 0;
  bool filled = false;
  for (const Cell& cell : memory_[id].cells) {
    if (!Extent(cell.via != nullptr ? Extent(cell.via) : Extent(cell)).meets(extent)) continue;
    // The caller's elements are all alike until they are written.
    if (memory_[id].storage == Storage::External && !cell.written) continue;
    known += cell.index == nullptr ? 1 : 0;
    filled |= cell.typical;
    const Value held =
        cell.typical && wanted.isPointer ? cell.writes.back().value : peek(cell, place.when);
    if (cell.written || !held->isMarker() || !memory_[id].hasTypicalPointers)
      values.insert(held->bare);
  }
  const Object& object = memory_[id];
  if (object.storage == Storage::External && values.size() == 1)
    return first->isKnown() && inputs_.setsElements() ? terms_.nothing() : first;
  // An index that a correct program keeps within the object.
  const Wide last =
      std::min(extent.high, object.size != nullptr ? object.size->high - 1 : extent.high);
  const bool covered =
      known > (last - std::max<Wide>(extent.low, 0)) / std::max<uint64_t>(extent.stride, 1);
  if (!covered && !(filled && wanted.isPointer)) {
    values.insert(object.fill);
    for (const Object::Range& range : object.ranges)
      if (range.begin < extent.end(1) && extent.begin() < range.end)
        values.insert(range.write.value->bare);
  }
  values.remove_if(
      [](Value one) { return one->form == Form::Undefined || one->form == Form::Absent; });
  if (values.empty()) return terms_.nothing();
  // Two reads of one element agree. Keys share their tails, so the long list comes last.
  llvm::SmallVector<Value> key{place.address};
  llvm::append_range(key, values);
  Value& any = anyElements_[terms_.apply("element", key, wanted.type)->bare];
  if (any != nullptr) return any;
  return any = wanted.isPointer || first->points ? anyPointerOf(values.getArrayRef(), place)
                                                 : anyNumberOf(values.getArrayRef(), wanted);
}

Value Store::anyNumberOf(llvm::ArrayRef<Value> values, const Wanted& wanted) {
  if (values.size() == 1 && !values[0]->isMarker() && !values[0]->varies) return values[0];
  Wide low = wanted.type.max();
  Wide high = wanted.type.min();
  for (const Value value : values) {
    if (value->isMarker() || value->points || wanted.type.kind == Scalar::Float ||
        (value->type != wanted.type && !isNull(value)))
      return terms_.nothing();
    low = std::min(low, value->low);
    high = std::max(high, value->high);
  }
  if (low == high) return terms_.constant(low, wanted.type);
  const std::string name = wanted.name ? wanted.name() : "";
  const Value any = terms_.symbol({.name = name.empty() ? "element" : name,
                                   .source = Source::Turn,
                                   .witness = terms_.cast(values[0], wanted.type),
                                   .from = llvm::to_vector<1>(values.take_front(kMaxAliases))},
                                  wanted.type, low, high);
  loops_.turnSymbols.insert(any->value);
  return any;
}

Value Store::anyPointerOf(llvm::ArrayRef<Value> values, const Place& place) {
  llvm::SmallVector<Value> kinds;
  for (const Value value : values) {
    if (value->isMarker() || kinds.size() > kMaxAliases) {
      lose(values);
      return terms_.nothing();
    }
    if (llvm::none_of(kinds, [&](Value kind) { return similar(kind, value, place.when); }))
      kinds.push_back(value);
  }
  Value any = kinds.front();
  for (const Value kind : llvm::drop_begin(kinds)) {
    const Value which = terms_.symbol(
        {.name = "another element", .source = Source::Turn, .witness = terms_.constant(0, kBool)},
        kBool);
    any = terms_.choice(terms_.truth(which), kind, any);
  }
  return any;
}

/// A write at one address is also one to each cell whose address may be the same.
void Store::writeAliases(Value address, Value value, Cond when) {
  const ObjectId id = address->object;
  const Extent extent(address);
  llvm::SmallVector<Value> others;
  for (const Cell& cell : memory_[id].cells)
    if (cell.written && cell.index != address->a && Extent(cell).meets(extent))
      others.push_back(terms_.address(id, cell.offset, cell.index));
  const bool exact = others.size() <= kMaxAliases && value->type.kind != Scalar::Float &&
                     (value->points || !loops_.inHostLoop);
  const Value unknown = exact || others.empty() ? nullptr : inputs_.lostMarker();
  for (const Value other : others) {
    if (!exact) lose(peek(memory_.cell(other), when));
    const Case aliased =
        exact ? Case{when & terms_.equal(address, other), value} : Case{when, unknown};
    if (!aliased.when.isFalse()) write(id, memory_.editCell(other), aliased);
  }
}

/// The other turns write other elements. A pointer is left where it can stand for the new one.
void Store::writeOtherElements(const Place& place, Value value) {
  const ObjectId id = place.address->object;
  const Extent extent(place.address);
  if (loops_.summaries > 0) loops_.accesses.push_back({place.address, value, true});
  const Case unknown{place.when, inputs_.lostMarker()};
  const bool typical = value->points && !value->varies &&
                       (neverRepeats(place.address) || memory_[id].fill == terms_.nothing());
  memory_.editCell(place.representative).typical = typical;
  memory_.edit(id).hasTypicalPointers |= typical;
  llvm::SmallVector<Value> others;
  for (const Cell& cell : memory_[id].cells)
    if (Extent(cell).meets(extent) && cell.writes.back().value->form != Form::Havoc &&
        !(cell.via != nullptr && cell.via->a == place.address->a) &&
        (cell.offset != place.representative->value || cell.index != place.representative->a))
      others.push_back(terms_.address(id, cell.offset, cell.index));
  for (const Value other : others) {
    const Value held = peek(memory_.cell(other), place.when);
    if (held->isMarker() || (!value->varies && similar(held, value, place.when))) continue;
    lose(held);
    Cell& cell = memory_.editCell(other);
    Memory::write(cell, unknown);
    // One that holds nothing else now reads as the typical one.
    if (typical && isNull(held)) cell.written = false;
  }
  memory_.addRange(id, {extent.begin(), extent.endOfElements(), unknown});
}

void Store::havocElements(Value address) {
  const ObjectId id = address->object;
  noteOverwrite(id, offsetsOf(address->value, address->a), 1);
  const Extent extent(address);
  const Case unknown{flow_.path(), inputs_.lostMarker()};
  llvm::SmallVector<Value> held;
  for (Cell& cell : memory_.edit(id).cells) {
    if (!Extent(cell).meets(extent)) continue;
    held.push_back(peek(cell, flow_.path()));
    cell.typical = false;
    cell.via = nullptr;
    Memory::write(cell, unknown);
  }
  if (loops_.summaries > 0 && !address->varies)
    loops_.accesses.push_back({address, unknown.value, true});
  memory_.addRange(id, {extent.begin(), extent.endOfElements(), unknown});
  lose(held);
}

/// Only the cells at this very index are known to be in the range; others that may be are lost.
void Store::fillAtIndex(const Place& place, int64_t bytes, Value value) {
  const ObjectId id = place.address->object;
  const Value first = place.representative;
  const Extent extent(place.address);
  const Case unknown{place.when, inputs_.lostMarker()};
  const auto stride = static_cast<int64_t>(std::max<uint64_t>(extent.stride, 1));
  if (loops_.summaries > 0 && place.address->varies)
    loops_.accesses.push_back({place.address, value, true});
  llvm::SmallVector<Value> lost;
  for (Cell& cell : memory_.edit(id).cells) {
    const Extent own(cell);
    if (cell.index == first->a && cell.offset >= first->value &&
        cell.offset - first->value < bytes) {
      cell.via = place.address->varies ? terms_.advance(place.address, cell.offset - first->value)
                                       : nullptr;
      write(id, cell, {place.when, value});
      continue;
    }
    const int64_t within = ((cell.offset - extent.offset) % stride + stride) % stride;
    const bool apart = cell.index == first->a && !place.address->varies;
    if (apart || own.high < extent.low || own.low >= extent.end(bytes) ||
        (own.stride % stride == 0 && within >= bytes))
      continue;
    const Value held = peek(cell, place.when);
    if (held == value || (isNull(held) && isNull(value))) continue;
    lost.push_back(held);
    Memory::write(cell, unknown);
  }
  if (memory_[id].fill != value) memory_.addRange(id, {extent.begin(), extent.end(bytes), unknown});
  if (first->a == nullptr)
    memory_.addRange(id,
                     {first->value, first->value + std::min(bytes, stride), {place.when, value}});
  lose(lost);
}

}  // namespace vramscope
