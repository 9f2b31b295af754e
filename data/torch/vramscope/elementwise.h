// Operators that make one new tensor and need no other memory: elementwise ones, `cat` and `stack`.
#pragma once

#include <vramscope/factories.h>

#include <ATen/ops/cat_ops.h>
#include <ATen/ops/gelu_ops.h>
#include <ATen/ops/rsub_ops.h>
#include <ATen/ops/silu_ops.h>
#include <ATen/ops/stack_ops.h>

namespace vramscope::torch {

/// What an operator makes of the common type of its operands.
enum class Result { Same, Real, Truth };

/// 0 for bool, 1 for integers, 2 for real numbers and 3 for complex ones.
inline int64_t categoryOf(int64_t type) {
  const auto own = static_cast<at::ScalarType>(type);
  return own == at::kBool ? 0 : c10::isComplexType(own) ? 3 : c10::isFloatingType(own) ? 2 : 1;
}

inline int64_t categoryOf(const at::Scalar& value) {
  return value.isBoolean() ? 0 : value.isIntegral(false) ? 1 : value.isComplex() ? 3 : 2;
}

inline int64_t unknownType() { return unknown("the type of a result", static_cast<int64_t>(at::kBFloat16)); }

inline int64_t promoted(int64_t a, int64_t b) {
  if (!isKnown(a) || !isKnown(b)) return isKnown(a == b) && a == b ? a : unknownType();
  if (a == b) return a;
  if (categoryOf(a) == 3 || categoryOf(b) == 3) return unknownType();
  if (categoryOf(a) != categoryOf(b)) return categoryOf(a) > categoryOf(b) ? a : b;
  if (elementSize(a) != elementSize(b)) return elementSize(a) > elementSize(b) ? a : b;
  return static_cast<int64_t>(categoryOf(a) == 2 ? at::kFloat : at::kShort);
}

/// A number, or a tensor without dimensions, only counts if it is of a higher category.
inline int64_t withNumber(int64_t type, int64_t category, int64_t own) {
  if (category == 0) return type;
  if (!isKnown(type) || category == 3) return unknownType();
  return category > categoryOf(type) ? own : type;
}

inline int64_t commonType(const Impl& a, const Impl& b) {
  if (!isKnown(a.shape.dim) || !isKnown(b.shape.dim) || (a.shape.dim == 0) == (b.shape.dim == 0))
    return !isKnown(a.shape.dim + b.shape.dim) && a.type != b.type ? unknownType() : promoted(a.type, b.type);
  const Impl& number = a.shape.dim == 0 ? a : b;
  return withNumber(a.shape.dim == 0 ? b.type : a.type, categoryOf(number.type), number.type);
}

inline at::Tensor resultOf(const Shape& shape, int64_t type, int64_t card, Result result) {
  if (result == Result::Truth) type = static_cast<int64_t>(at::kBool);
  if (result == Result::Real) type = withNumber(type, 2, static_cast<int64_t>(at::kFloat));
  return written(make(shape, {type, card}));
}

inline at::Tensor mapped(const at::Tensor& self, Result result, int64_t category = 0) {
  const Impl& tensor = self.impl();
  noteRead(tensor);
  // The absolute value of a complex number is real.
  if (isKnown(tensor.type) && categoryOf(tensor.type) == 3) unfollowed("an operator on complex numbers");
  const auto own = static_cast<int64_t>(category == 1 ? at::kLong : at::kFloat);
  return resultOf(shapeLike(tensor.shape), withNumber(tensor.type, category, own), tensor.card, result);
}

inline Shape broadcast(const Shape& a, const Shape& b) {
  if (!isKnown(a.dim) || !isKnown(b.dim)) return unknownShape();
  const int64_t rank = a.dim > b.dim ? a.dim : b.dim;
  int64_t sizes[kMostDimensions];
  for (int64_t i = 1; i <= rank; ++i) {
    const int64_t left = i <= a.dim ? a.sizes[a.dim - i] : 1;
    sizes[rank - i] = left != 1 ? left : i <= b.dim ? b.sizes[b.dim - i] : 1;
  }
  Shape shape = contiguousShape(sizes, rank);
  const auto isInOrder = [](const Shape& one) { return one.isContiguous || !one.isPermuted; };
  if (isInOrder(a) && isInOrder(b)) return shape;
  // The first operand decides the order of the dimensions that it has.
  if (a.dim == rank && a.numel == shape.numel && (a.isDense || a.isContiguous)) return shapeLike(a);
  return inFormat(shape, at::MemoryFormat::ChannelsLast);
}

inline at::Tensor combined(const at::Tensor& self, const at::Tensor& other, Result result) {
  const Impl& a = self.impl();
  const Impl& b = other.impl();
  noteRead(a);
  noteRead(b);
  return resultOf(broadcast(a.shape, b.shape), commonType(a, b), a.card != kHost ? a.card : b.card, result);
}

inline at::Tensor& changed(at::Tensor& self, const at::Tensor* other = nullptr) {
  if (other != nullptr) noteRead(other->impl());
  noteRead(self.impl());
  noteWrite(self.impl());
  return self;
}

/// With `stacks`, the tensors are joined along a new dimension.
inline at::Tensor joined(at::TensorList tensors, int64_t dimension, bool stacks) {
  const Impl& first = tensors[0].impl();
  int64_t type = first.type;
  int64_t numel = 0;
  int64_t along = 0;
  int64_t isPlain = 1;
  for (const at::Tensor& tensor : tensors) {
    noteRead(tensor.impl());
    if (tensor.impl().type != type && isKnown(type) && isKnown(tensor.impl().type))
      unfollowed("joining tensors of several types");
    type = promoted(type, tensor.impl().type);
    numel = numel + tensor.numel();
    along = along + (stacks ? 1 : tensor.size(dimension));
    isPlain = isPlain & (tensor.impl().shape.isContiguous | (tensor.impl().shape.isPermuted ^ 1));
  }
  const int64_t rank = first.shape.dim + (stacks ? 1 : 0);
  int64_t sizes[kMostDimensions];
  for (int64_t i = 0; isKnown(rank) && rank <= kMostDimensions && i < rank; ++i) {
    const int64_t at = wrapped(dimension, rank);
    sizes[i] = i == at ? along : first.shape.sizes[stacks && i > at ? i - 1 : i];
  }
  Shape shape = contiguousShape(sizes, rank);
  shape.numel = numel;
  // Only tensors of four or five dimensions can have their channels last.
  if (!isKnown(isPlain) || (!isPlain && rank >= 4)) shape = inFormat(shape, at::MemoryFormat::ChannelsLast);
  return written(make(shape, {type, first.card}));
}

}  // namespace vramscope::torch

#define VRAMSCOPE_UNARY(name, result)                                                       \
  VRAMSCOPE_OPERATOR(name)(const at::Tensor& self) {                                        \
    return vramscope::torch::mapped(self, vramscope::torch::Result::result);                \
  }                                                                                         \
  VRAMSCOPE_IN_PLACE(name##_)(at::Tensor& self) { return vramscope::torch::changed(self); }
#define VRAMSCOPE_WITH_TENSOR(name, result, ...)                                            \
  VRAMSCOPE_OPERATOR(name)(const at::Tensor& self, const at::Tensor& other, ##__VA_ARGS__) { \
    return vramscope::torch::combined(self, other, vramscope::torch::Result::result);       \
  }
#define VRAMSCOPE_WITH_NUMBER(name, result, ...)                                            \
  VRAMSCOPE_OPERATOR(name)(const at::Tensor& self, const at::Scalar& other, ##__VA_ARGS__) { \
    return vramscope::torch::mapped(self, vramscope::torch::Result::result, vramscope::torch::categoryOf(other)); \
  }
#define VRAMSCOPE_BINARY(name, result, ...)                                                 \
  VRAMSCOPE_WITH_TENSOR(name##_Tensor, result, ##__VA_ARGS__)                               \
  VRAMSCOPE_WITH_NUMBER(name##_Scalar, result, ##__VA_ARGS__)                               \
  VRAMSCOPE_IN_PLACE(name##__Tensor)(at::Tensor& self, const at::Tensor& other, ##__VA_ARGS__) { \
    return vramscope::torch::changed(self, &other);                                         \
  }                                                                                         \
  VRAMSCOPE_IN_PLACE(name##__Scalar)(at::Tensor& self, const at::Scalar&, ##__VA_ARGS__) {  \
    return vramscope::torch::changed(self);                                                 \
  }

VRAMSCOPE_UNARY(exp, Real)
VRAMSCOPE_UNARY(exp2, Real)
VRAMSCOPE_UNARY(expm1, Real)
VRAMSCOPE_UNARY(log, Real)
VRAMSCOPE_UNARY(log2, Real)
VRAMSCOPE_UNARY(log10, Real)
VRAMSCOPE_UNARY(log1p, Real)
VRAMSCOPE_UNARY(sqrt, Real)
VRAMSCOPE_UNARY(rsqrt, Real)
VRAMSCOPE_UNARY(reciprocal, Real)
VRAMSCOPE_UNARY(sin, Real)
VRAMSCOPE_UNARY(cos, Real)
VRAMSCOPE_UNARY(tan, Real)
VRAMSCOPE_UNARY(tanh, Real)
VRAMSCOPE_UNARY(sigmoid, Real)
VRAMSCOPE_UNARY(erf, Real)
VRAMSCOPE_UNARY(neg, Same)
VRAMSCOPE_UNARY(relu, Same)
VRAMSCOPE_UNARY(silu, Same)
VRAMSCOPE_UNARY(floor, Same)
VRAMSCOPE_UNARY(ceil, Same)
VRAMSCOPE_UNARY(round, Same)
VRAMSCOPE_UNARY(trunc, Same)
VRAMSCOPE_UNARY(sign, Same)
VRAMSCOPE_UNARY(abs, Same)
VRAMSCOPE_UNARY(square, Same)
VRAMSCOPE_UNARY(bitwise_not, Same)
VRAMSCOPE_UNARY(logical_not, Truth)
VRAMSCOPE_BINARY(add, Same, const at::Scalar&)
VRAMSCOPE_BINARY(sub, Same, const at::Scalar&)
VRAMSCOPE_BINARY(mul, Same)
VRAMSCOPE_BINARY(div, Real)
VRAMSCOPE_BINARY(remainder, Same)
VRAMSCOPE_BINARY(fmod, Same)
VRAMSCOPE_BINARY(bitwise_and, Same)
VRAMSCOPE_BINARY(bitwise_or, Same)
VRAMSCOPE_BINARY(bitwise_xor, Same)
VRAMSCOPE_BINARY(eq, Truth)
VRAMSCOPE_BINARY(ne, Truth)
VRAMSCOPE_BINARY(lt, Truth)
VRAMSCOPE_BINARY(le, Truth)
VRAMSCOPE_BINARY(gt, Truth)
VRAMSCOPE_BINARY(ge, Truth)
VRAMSCOPE_WITH_TENSOR(maximum, Same)
VRAMSCOPE_WITH_TENSOR(minimum, Same)
VRAMSCOPE_WITH_TENSOR(logical_and, Truth)
VRAMSCOPE_WITH_TENSOR(logical_or, Truth)
VRAMSCOPE_WITH_NUMBER(pow_Tensor_Scalar, Same)
VRAMSCOPE_WITH_NUMBER(rsub_Scalar, Same, const at::Scalar&)
VRAMSCOPE_WITH_NUMBER(clamp_min, Same)
VRAMSCOPE_WITH_NUMBER(clamp_max, Same)

VRAMSCOPE_OPERATOR(gelu)(const at::Tensor& self, c10::string_view) {
  return vramscope::torch::mapped(self, vramscope::torch::Result::Same);
}
VRAMSCOPE_OPERATOR(clamp)(const at::Tensor& self, const ::std::optional<at::Scalar>& low, const ::std::optional<at::Scalar>& high) {
  using namespace vramscope::torch;
  return mapped(self, Result::Same, ::std::max(low.has_value() ? categoryOf(*low) : 0, high.has_value() ? categoryOf(*high) : 0));
}
VRAMSCOPE_IN_PLACE(clamp_)(at::Tensor& self, const ::std::optional<at::Scalar>&, const ::std::optional<at::Scalar>&) {
  return vramscope::torch::changed(self);
}
VRAMSCOPE_IN_PLACE(masked_fill__Scalar)(at::Tensor& self, const at::Tensor& mask, const at::Scalar&) {
  return vramscope::torch::changed(self, &mask);
}
VRAMSCOPE_IN_PLACE(zero_)(at::Tensor& self) {
  vramscope::torch::noteWrite(self.impl());
  return self;
}
VRAMSCOPE_IN_PLACE(fill__Scalar)(at::Tensor& self, const at::Scalar&) { return zero_::call(self); }

VRAMSCOPE_OPERATOR(cat)(const at::ITensorListRef& tensors, int64_t dimension) {
  if (!tensors.isUnboxed()) vramscope::torch::unfollowed("cat of a c10::List");
  return vramscope::torch::joined(tensors.toUnboxed(), dimension, false);
}
VRAMSCOPE_OPERATOR(stack)(at::TensorList tensors, int64_t dimension) {
  return vramscope::torch::joined(tensors, dimension, true);
}
