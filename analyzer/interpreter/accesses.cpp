// Loads and stores of the program's scalars. A bit-field is some bits of the bytes that it lies in.

#include "analyzer/interpreter/interpreter.h"

namespace vramscope {
namespace {

using ir::Operator;

constexpr Scalar kByte{Scalar::Unsigned, CHAR_BIT};

/// The bits of a bit-field, from its first byte on; 0 for any other scalar.
uint64_t maskOf(const Program& program, const ir::Node& access) {
  const ir::Node& place = program.node(program.children(access)[0]);
  if (place.kind != ir::Kind::Field || !place.has(ir::kBitField)) return 0;
  return program.node(program.children(place)[1]).value;
}

int64_t bytesOf(uint64_t mask) { return (std::bit_width(mask) + CHAR_BIT - 1) / CHAR_BIT; }

Value shifted(Terms& terms, Value number, int64_t bits) {
  return terms.binary(bits < 0 ? Operator::ShiftRight : Operator::ShiftLeft, number,
                      terms.constant(std::abs(bits), kInt), kSize);
}

Value masked(Terms& terms, Value number, uint64_t mask) {
  return terms.binary(Operator::BitAnd, terms.cast(number, kSize), terms.size(mask), kSize);
}

}  // namespace

Value Evaluator::fetch(const ir::Node& node, Value address, ir::StringId text) {
  const uint64_t mask = maskOf(program_, node);
  if (mask == 0) return store_.load(address, node.type, text);
  const int64_t bytes = bytesOf(mask);
  for (const int64_t index : {int64_t{0}, bytes - 1})
    store_.makeRoom(terms_.advance(address, index), 1);
  // A field of several bytes that the program has not stored to is one input.
  const auto isUnknown = [&](const Case& target) {
    const Value own = memory_.cell(target.value).writes.back().value;
    return (own->form == Form::Havoc || own->is(Form::Symbol) || own->type.bits > kByte.bits) &&
           llvm::none_of(memory_.cellsIn(target.value->object, target.value->value,
                                         target.value->value + bytes),
                         [](const Cell& cell) { return cell.written; });
  };
  if (bytes > 1 && (mask & 1U) != 0 && llvm::all_of(store_.targets(address), isUnknown))
    return store_.load(address, node.type, text, true);
  Value word = terms_.size(0);
  for (int64_t index = 0; index < bytes; ++index) {
    const Value at = terms_.advance(address, index);
    store_.makeRoom(at, 1);
    const Value byte = terms_.cast(store_.loadNumber(at, kByte, program_.text(text)), kSize);
    word = terms_.add(word, shifted(terms_, byte, index * CHAR_BIT));
  }
  return terms_.cast(shifted(terms_, masked(terms_, word, mask), -std::countr_zero(mask)),
                     scalar(node.type));
}

void Evaluator::assign(const ir::Node& node, Value address, Value before, Value value) {
  if (value == terms_.nothing()) return;
  const uint64_t mask = maskOf(program_, node);
  if (mask == 0) {
    store_.makeRoom(address, static_cast<int64_t>(program_.type(node.type).size));
    return store_.update(address, before, value, &node);
  }
  const Value word = shifted(terms_, terms_.cast(value, kSize), std::countr_zero(mask));
  for (int64_t index = 0; index < bytesOf(mask); ++index) {
    const Value at = terms_.advance(address, index);
    const uint64_t own = (mask >> (index * CHAR_BIT)) & UINT8_MAX;
    store_.makeRoom(at, 1);
    const bool isBlank = llvm::all_of(store_.targets(at), [&](const Case& target) {
      return store_.peek(memory_.cell(target.value), target.when)->form == Form::Undefined;
    });
    const Value others =
        isBlank || own == UINT8_MAX
            ? terms_.size(0)
            : masked(terms_, store_.loadNumber(at, kByte, "bits"), UINT8_MAX & ~own);
    const Value bits = masked(terms_, shifted(terms_, word, -index * CHAR_BIT), own);
    store_.update(at, nullptr,
                  terms_.cast(terms_.binary(Operator::BitOr, others, bits, kSize), kByte), &node);
  }
}

}  // namespace vramscope
