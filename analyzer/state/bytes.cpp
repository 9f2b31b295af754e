// Memory as bytes. A cell knows how wide the scalar is that was stored in it. An access that cuts
// through one splits it into its bytes, and a read over several cells joins them.

#include <bit>

#include "analyzer/state/store.h"

namespace vramscope {
namespace {

constexpr Scalar kByte{Scalar::Unsigned, CHAR_BIT};
constexpr int64_t kWidest = 8;

Scalar unsignedOf(int64_t bytes) {
  return {Scalar::Unsigned, static_cast<uint8_t>(bytes * CHAR_BIT)};
}

/// Whether the cells around an address can be told from its own.
bool isFixed(const Object& object, Value address) {
  return address->a == nullptr && !object.isScalarSlot && object.space != Space::Device;
}

}  // namespace

Value Store::reinterpreted(Value value, Scalar type) {
  if ((value->type.kind == Scalar::Float) == (type.kind == Scalar::Float))
    return terms_.cast(value, type);
  if (!value->isKnown() || value->type.bits != type.bits || type.bits < kInt.bits ||
      type.bits > kSize.bits)
    return nullptr;
  const bool isSingle = type.bits == kInt.bits;
  if (type.kind == Scalar::Float)
    return terms_.real(isSingle ? std::bit_cast<float>(static_cast<uint32_t>(value->number()))
                                : std::bit_cast<double>(static_cast<uint64_t>(value->number())),
                       type);
  return terms_.constant(
      type.wrap(isSingle ? std::bit_cast<uint32_t>(static_cast<float>(value->real()))
                         : std::bit_cast<uint64_t>(value->real())),
      type);
}

Value Store::byteOf(Value value, int64_t index) {
  if (value->isMarker()) return value;
  // What a summarised turn leaves in a cell is only followed at one width.
  const Value bits =
      value->points || loops_.summaries != 0 || value->type.bits > kSize.bits
          ? nullptr
          : reinterpreted(value->bare, {Scalar::Unsigned, std::max(value->type.bits, kByte.bits)});
  if (bits == nullptr) return inputs_.lostMarker();
  return terms_.cast(terms_.binary(ir::Operator::ShiftRight, terms_.cast(bits, kSize),
                                   terms_.constant(index * CHAR_BIT, kInt), kSize),
                     kByte);
}

void Store::splitAt(ObjectId id, int64_t offset) {
  const llvm::ArrayRef<Cell> near = memory_.cellsIn(id, offset - kWidest + 1, offset);
  const auto* found =
      llvm::find_if(near, [&](const Cell& cell) { return cell.offset + cell.bytes > offset; });
  if (found == near.end()) return;
  const Cell wide = *found;
  for (int64_t index = 0; index < wide.bytes; ++index) {
    Cell& cell = memory_.editCell(terms_.address(id, wide.offset + index));
    Cond left = Cond::of(true);
    for (const Case& old : llvm::reverse(wide.writes)) {
      const Cond when = left & old.when;
      left &= ~old.when;
      // A pointer stays whole for whoever reads it as one, and a narrower value has its own bytes.
      const bool isOwn = old.value->isMarker() ? index != 0 && old.value->form == Form::Havoc
                         : old.value->points   ? index != 0
                                               : old.value->type.bits >= wide.bytes * CHAR_BIT;
      if (isOwn && !when.isFalse()) write(id, cell, {when, byteOf(old.value, index)});
    }
    cell.bytes = 1;
  }
}

llvm::SmallVector<Value> Store::cellsCutBy(Value address, int64_t bytes) {
  const Object& object = memory_[address->object];
  llvm::SmallVector<Value> cut;
  if (bytes > kWidest || (address->a == nullptr && !object.hasIndexedCells)) return cut;
  const Offsets at = offsetsOf(address->value, address->a);
  for (const Cell& cell : object.cells) {
    const Value held = cell.writes.back().value;
    const int64_t width = cell.index == nullptr ? cell.bytes
                          : held->points        ? kWidest
                                                : std::max(held->type.bits / CHAR_BIT, 1);
    if (cell.written && !held->isMarker() && width != 0 && width != bytes &&
        (address->a != nullptr || cell.index != nullptr) &&
        at.overlaps(bytes, offsetsOf(cell.offset, cell.index), width))
      cut.push_back(terms_.address(address->object, cell.offset, cell.index));
  }
  return cut;
}

void Store::makeRoom(Value pointer, int64_t bytes) {
  if (dropsNumbers(pointer)) return;
  for (const Place& place : places(pointer)) {
    const ObjectId id = place.address->object;
    for (const Value other : cellsCutBy(place.address, bytes)) {
      lose(peek(memory_.cell(other), place.when));
      write(id, memory_.editCell(other), {place.when, inputs_.lostMarker()});
    }
    if (!isFixed(memory_[id], place.address) || bytes > kWidest) continue;
    if (const Cell* own = memory_.find(place.address);
        own != nullptr && own->bytes == bytes &&
        memory_.cellsIn(id, own->offset + 1, own->offset + bytes).empty())
      continue;
    const int64_t begin = place.address->value;
    splitAt(id, begin);
    splitAt(id, begin + bytes);
    for (const Cell& inner : memory_.cellsIn(id, begin + 1, begin + bytes)) {
      Cell& cell = memory_.editCell(terms_.address(id, inner.offset));
      Memory::write(cell, {place.when, terms_.nothing()});
      if (place.when.isTrue()) cell.bytes = 0;
    }
    memory_.editCell(place.address).bytes = bytes;
  }
}

Value Store::readJoined(const Place& place, const Wanted& wanted) {
  const ObjectId id = place.address->object;
  if (!cellsCutBy(place.address, wanted.bytes).empty())
    return inputs_.materialize(inputs_.lostMarker(), nullptr, wanted);
  if (!isFixed(memory_[id], place.address)) return nullptr;
  const int64_t begin = place.address->value;
  const int64_t end = begin + wanted.bytes;
  if (const Cell* own = memory_.find(place.address); own != nullptr && own->bytes >= wanted.bytes) {
    // The first bytes of an integer are its low bits, which a cast gives.
    if (own->bytes == wanted.bytes || own->writes.back().value->type.kind != Scalar::Float)
      return nullptr;
    splitAt(id, end);
  }
  splitAt(id, begin);
  if (wanted.bytes == 1 || llvm::none_of(memory_.cellsIn(id, begin, end),
                                         [](const Cell& cell) { return cell.bytes != 0; }))
    return nullptr;
  splitAt(id, end);
  Value whole = terms_.size(0);
  for (int64_t at = begin; at < end;) {
    const Value address = terms_.address(id, at);
    const int64_t width = std::max<int64_t>(memory_.cell(address).bytes, 1);
    Value part = readElement(address, {.type = unsignedOf(width), .name = wanted.name}, place.when);
    // Cells that were stored in this way on other paths only may hold anything on these.
    if (at == begin && !part->isMarker() && (part->points || part->type.bits == wanted.type.bits))
      return part;
    part = part->isMarker() || part->points ? nullptr : reinterpreted(part, unsignedOf(width));
    if (part == nullptr) return inputs_.materialize(inputs_.lostMarker(), nullptr, wanted);
    whole = terms_.add(whole, terms_.multiply(terms_.cast(part, kSize),
                                              terms_.size(Wide{1} << ((at - begin) * CHAR_BIT))));
    at += width;
  }
  return terms_.cast(whole,
                     wanted.type.kind == Scalar::Float ? unsignedOf(wanted.bytes) : wanted.type);
}

}  // namespace vramscope
