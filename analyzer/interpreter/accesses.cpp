// Loads and stores of the program's scalars. Bit-fields that lie within one byte are bits of that
// byte; any other is kept whole, at the byte where it starts.

#include "analyzer/interpreter/interpreter.h"

namespace vramscope {
namespace {

constexpr Scalar kByte{Scalar::Unsigned, CHAR_BIT};

struct Bits {
  bool isBitField = false;
  int64_t first = 0;
  int64_t mask = 0;  ///< Within its byte; 0 unless it lies in one.
};

Bits bitsOf(const Program& program, const ir::Node& access) {
  const ir::Node& place = program.node(program.children(access)[0]);
  if (place.kind != ir::Kind::Field || !place.has(ir::kBitField)) return {};
  if (place.childCount == 1) return {true};
  const auto mask = static_cast<uint64_t>(program.node(program.children(place)[1]).value);
  return {true, std::countr_zero(mask), static_cast<int64_t>(mask)};
}

}  // namespace

Value Evaluator::fetch(const ir::Node& node, Value address, ir::StringId text) {
  const Bits bits = bitsOf(program_, node);
  if (bits.mask == 0) return store_.load(address, node.type, text, bits.isBitField);
  store_.makeRoom(address, 1);
  const Value byte = terms_.cast(store_.loadNumber(address, kByte, program_.text(text)), kInt);
  const Value own =
      terms_.binary(ir::Operator::BitAnd, byte, terms_.constant(bits.mask, kInt), kInt);
  return terms_.cast(
      terms_.binary(ir::Operator::ShiftRight, own, terms_.constant(bits.first, kInt), kInt),
      scalar(node.type));
}

void Evaluator::assign(const ir::Node& node, Value address, Value before, Value value) {
  if (value == terms_.nothing()) return;
  const Bits bits = bitsOf(program_, node);
  if (!bits.isBitField)
    store_.makeRoom(address, static_cast<int64_t>(program_.type(node.type).size));
  if (bits.mask == 0) return store_.update(address, before, value, &node);

  store_.makeRoom(address, 1);
  const bool isBlank = llvm::all_of(store_.targets(address), [&](const Case& target) {
    return store_.peek(memory_.cell(target.value), target.when)->form == Form::Undefined;
  });
  const auto masked = [&](Value number, int64_t mask) {
    return terms_.binary(ir::Operator::BitAnd, number, terms_.constant(mask, kInt), kInt);
  };
  const Value others = isBlank
                           ? terms_.constant(0, kInt)
                           : masked(terms_.cast(store_.loadNumber(address, kByte, "bits"), kInt),
                                    UINT8_MAX & ~bits.mask);
  const Value own = terms_.multiply(masked(terms_.cast(value, kInt), bits.mask >> bits.first),
                                    terms_.constant(int64_t{1} << bits.first, kInt));
  store_.update(address, nullptr,
                terms_.cast(terms_.binary(ir::Operator::BitOr, others, own, kInt), kByte), &node);
}

}  // namespace vramscope
