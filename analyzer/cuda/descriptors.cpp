// Sizes and directions that a call takes inside a struct.

#include "analyzer/cuda/calls.h"

namespace vramscope::cuda {
namespace {

class Descriptor {
 public:
  Descriptor(ModelContext& context, const Call& call, size_t argument)
      : context_(context),
        address_(call.arguments[argument]),
        type_(context.program.type(context.program.type(call.parameterType(argument)).element)) {}

  /// A member's value; null when the struct has no such member.
  Value operator[](llvm::StringRef name) const {
    for (const ir::Leaf& leaf : type_.leaves)
      if (context_.program.text(leaf.name) == name)
        return context_.store.load(context_.terms.advance(address_, leaf.offset), leaf.type);
    return nullptr;
  }

  /// The product of those of the members that it has. With `padded`, a zero counts as one.
  Value product(std::initializer_list<llvm::StringRef> names, bool padded) const {
    Terms& terms = context_.terms;
    Value result = terms.size(1);
    for (const llvm::StringRef name : names) {
      const Value factor = (*this)[name];
      if (factor == nullptr) continue;
      if (factor->isMarker()) return nullptr;
      result = terms.multiply(terms.choice(padded ? terms.truth(factor) : Cond::of(true),
                                           terms.cast(factor, kSize), terms.size(1)),
                              result);
    }
    return result;
  }

 private:
  ModelContext& context_;
  Value address_;
  const ir::Type& type_;
};

std::optional<Wide> numberOf(Value value) {
  return value != nullptr && value->isConstant() ? std::optional(value->number()) : std::nullopt;
}

}  // namespace

Direction directionOfKind(Value kind) {
  static constexpr std::array kKinds = {Direction::HostToHost, Direction::HostToDevice,
                                        Direction::DeviceToHost, Direction::DeviceToDevice};
  const Wide number = numberOf(kind).value_or(-1);
  return number >= 0 && number < std::ssize(kKinds) ? kKinds[static_cast<size_t>(number)]
                                                    : Direction::Unknown;
}

Value memberOf(ModelContext& context, const Call& call, size_t argument, llvm::StringRef name) {
  const Program& program = context.program;
  for (const ir::Leaf& leaf :
       program.type(program.type(call.parameterType(argument)).element).leaves)
    if (program.text(leaf.name) == name)
      return context.terms.advance(call.arguments[argument], leaf.offset);
  return nullptr;
}

CopyShape readCopyDescriptor(ModelContext& context, const Call& call, const Api& api) {
  const Descriptor copy(context, call, api.size.empty() ? 0 : api.size.front());
  if (copy["extent.width"] != nullptr) {
    // With a CUDA array at either end, the width counts that array's elements.
    const bool linear = numberOf(copy["srcArray"]) == 0 && numberOf(copy["dstArray"]) == 0;
    return {
        copy[numberOf(copy["dstArray"]) == 0 ? "dstPtr.ptr" : "dstArray"],
        copy[numberOf(copy["srcArray"]) == 0 ? "srcPtr.ptr" : "srcArray"],
        linear ? copy.product({"extent.depth", "extent.height", "extent.width"}, false) : nullptr,
        directionOfKind(copy["kind"])};
  }
  constexpr Wide kHost = 1;
  constexpr Wide kDevice = 2;
  constexpr Wide kArray = 3;
  const Wide to = numberOf(copy["dstMemoryType"]).value_or(0);
  const Wide from = numberOf(copy["srcMemoryType"]).value_or(0);
  if (copy["WidthInBytes"] == nullptr) return {};
  CopyShape shape{.size = copy.product({"Depth", "Height", "WidthInBytes"}, false)};
  if (std::min(to, from) < kHost || std::max(to, from) > kArray) return shape;
  auto end = [&](const std::string& side, Wide type) {
    return copy[side + (type == kHost ? "Host" : type == kDevice ? "Device" : "Array")];
  };
  return {end("dst", to), end("src", from), shape.size,
          directionOfKind(context.terms.size((from != kHost ? 2 : 0) + (to != kHost ? 1 : 0)))};
}

Value readArrayDescriptor(ModelContext& context, const Call& call) {
  // The bytes of a channel, by CUarray_format.
  static constexpr std::array<std::pair<int, int>, 8> kFormats = {
      {{0x01, 1}, {0x02, 2}, {0x03, 4}, {0x08, 1}, {0x09, 2}, {0x0A, 4}, {0x10, 2}, {0x20, 4}}};
  const Descriptor array(context, call, 1);
  const Value channels = array.product({"NumChannels", "Depth", "Height", "Width"}, true);
  for (const auto& [format, bytes] : kFormats)
    if (channels != nullptr && numberOf(array["Format"]) == format)
      return context.terms.multiply(channels, context.terms.size(bytes));
  return nullptr;
}

}  // namespace vramscope::cuda
