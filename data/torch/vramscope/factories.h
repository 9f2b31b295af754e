// Operators that make a tensor of a given shape.
#pragma once

#include <ATen/ops/arange_ops.h>
#include <ATen/ops/empty_ops.h>
#include <ATen/ops/empty_like_ops.h>
#include <ATen/ops/empty_strided_ops.h>
#include <ATen/ops/full_ops.h>
#include <ATen/ops/full_like_ops.h>
#include <ATen/ops/ones_ops.h>
#include <ATen/ops/ones_like_ops.h>
#include <ATen/ops/rand_ops.h>
#include <ATen/ops/rand_like_ops.h>
#include <ATen/ops/randn_ops.h>
#include <ATen/ops/randn_like_ops.h>
#include <ATen/ops/zeros_ops.h>
#include <ATen/ops/zeros_like_ops.h>

#define VRAMSCOPE_OPERATOR(name) inline at::Tensor at::_ops::name::call
#define VRAMSCOPE_IN_PLACE(name) inline at::Tensor& at::_ops::name::call
#define VRAMSCOPE_OPTIONS                                                                    \
  ::std::optional<at::ScalarType> type, ::std::optional<at::Layout> layout, ::std::optional<at::Device> device, \
      ::std::optional<bool> pins
#define VRAMSCOPE_FORMAT ::std::optional<at::MemoryFormat> format

inline const caffe2::TypeMeta c10::get_default_dtype() { return c10::scalarTypeToTypeMeta(at::kFloat); }
inline c10::ScalarType c10::get_default_dtype_as_scalartype() { return at::kFloat; }

namespace vramscope::torch {

inline at::Tensor tensorOf(Handle handle) {
  at::Tensor tensor;
  tensor = at::TensorBase(::std::move(handle));
  return tensor;
}

/// Where a new tensor lies, and what its elements are.
struct Kind {
  int64_t type = static_cast<int64_t>(at::kFloat);
  int64_t card = kHost;
  bool isPinned = false;

  static Kind of(const at::TensorBase& tensor) { return {tensor.impl().type, tensor.impl().card}; }
  static Kind of(at::ScalarType type) { return {static_cast<int64_t>(type)}; }

  Kind with(VRAMSCOPE_OPTIONS) const {
    Kind kind = *this;
    if (type.has_value()) kind.type = static_cast<int64_t>(*type);
    if (layout.has_value() && *layout != at::kStrided) unfollowed("a tensor that is not strided");
    if (device.has_value())
      kind.card = !device->is_cuda() ? kHost : device->index() >= 0 ? device->index() : currentCard();
    kind.isPinned = pins.has_value() && *pins;
    return kind;
  }
};

inline at::Tensor make(const Shape& shape, Kind kind) {
  return tensorOf(newTensor(shape, kind.type, kind.card, kind.isPinned, shape.numel));
}

inline at::Tensor written(at::Tensor tensor) {
  noteWrite(tensor.impl());
  return tensor;
}

inline Shape shapeOf(c10::SymIntArrayRef sizes) {
  return contiguousShape(reinterpret_cast<const int64_t*>(sizes.data()), sizes.size());
}

/// The strides of a tensor with its channels last are not followed.
inline Shape inFormat(Shape shape, at::MemoryFormat format) {
  if (format == at::MemoryFormat::Preserve) return shapeLike(shape);
  makeContiguous(shape);
  if (format == at::MemoryFormat::Contiguous) return shape;
  shape.isContiguous = unknown("a tensor with its channels last is contiguous", 1);
  shape.isPermuted = 1;
  for (int64_t i = 0; i < kMostDimensions; ++i) shape.strides[i] = unknownSize();
  return shape;
}

inline at::Tensor makeLike(const at::Tensor& self, VRAMSCOPE_OPTIONS, VRAMSCOPE_FORMAT) {
  return make(inFormat(self.impl().shape, format.value_or(at::MemoryFormat::Preserve)),
              Kind::of(self).with(type, layout, device, pins));
}

inline at::Tensor makeRange(const at::Scalar& start, const at::Scalar& end, const at::Scalar& step, VRAMSCOPE_OPTIONS) {
  const bool isWhole = start.isIntegral(true) && end.isIntegral(true) && step.isIntegral(true);
  const int64_t by = isWhole ? step.toLong() : 1;
  const int64_t count = isWhole ? (end.toLong() - start.toLong() + by - (by > 0 ? 1 : -1)) / by : unknownSize();
  return written(make(contiguousShape(&count, 1),
                      Kind::of(isWhole ? at::kLong : at::kFloat).with(type, layout, device, pins)));
}

}  // namespace vramscope::torch

#define VRAMSCOPE_MADE(kind) \
  vramscope::torch::make(vramscope::torch::shapeOf(sizes), vramscope::torch::kind.with(type, layout, device, pins))
#define VRAMSCOPE_FILLED(name)                                                                   \
  VRAMSCOPE_OPERATOR(name)(c10::SymIntArrayRef sizes, VRAMSCOPE_OPTIONS) {                       \
    return vramscope::torch::written(VRAMSCOPE_MADE(Kind()));                                    \
  }                                                                                              \
  VRAMSCOPE_OPERATOR(name##_like)(const at::Tensor& self, VRAMSCOPE_OPTIONS, VRAMSCOPE_FORMAT) { \
    return vramscope::torch::written(vramscope::torch::makeLike(self, type, layout, device, pins, format)); \
  }
VRAMSCOPE_FILLED(zeros)
VRAMSCOPE_FILLED(ones)
VRAMSCOPE_FILLED(rand)
VRAMSCOPE_FILLED(randn)

VRAMSCOPE_OPERATOR(empty_memory_format)(c10::SymIntArrayRef sizes, VRAMSCOPE_OPTIONS, VRAMSCOPE_FORMAT) {
  using namespace vramscope::torch;
  return make(inFormat(shapeOf(sizes), format.value_or(at::MemoryFormat::Contiguous)),
              Kind().with(type, layout, device, pins));
}
VRAMSCOPE_OPERATOR(empty_like)(const at::Tensor& self, VRAMSCOPE_OPTIONS, VRAMSCOPE_FORMAT) {
  return vramscope::torch::makeLike(self, type, layout, device, pins, format);
}
VRAMSCOPE_OPERATOR(empty_strided)(c10::SymIntArrayRef sizes, c10::SymIntArrayRef strides, VRAMSCOPE_OPTIONS) {
  using namespace vramscope::torch;
  Shape shape = shapeOf(sizes);
  int64_t elements = 1;
  if (isKnown(shape.dim)) {
    for (int64_t i = 0; i < shape.dim; ++i) {
      shape.strides[i] = strides[i].as_int_unchecked();
      elements = elements + (shape.sizes[i] - 1) * shape.strides[i];
    }
    finishView(shape);
    shape.isDense = 0;
    shape.isPermuted = 1;
  } else {
    shape = unknownShape();
    elements = unknownSize();
  }
  const Kind kind = Kind().with(type, layout, device, pins);
  return tensorOf(newTensor(shape, kind.type, kind.card, kind.isPinned, shape.numel == 0 ? 0 : elements));
}
VRAMSCOPE_OPERATOR(full)(c10::SymIntArrayRef sizes, const at::Scalar& value, VRAMSCOPE_OPTIONS) {
  const at::ScalarType own = value.isBoolean()         ? at::kBool
                             : value.isIntegral(false) ? at::kLong
                             : value.isComplex()       ? at::kComplexFloat
                                                       : at::kFloat;
  return vramscope::torch::written(VRAMSCOPE_MADE(Kind::of(own)));
}
VRAMSCOPE_OPERATOR(full_like)(const at::Tensor& self, const at::Scalar&, VRAMSCOPE_OPTIONS, VRAMSCOPE_FORMAT) {
  return vramscope::torch::written(vramscope::torch::makeLike(self, type, layout, device, pins, format));
}
VRAMSCOPE_OPERATOR(new_empty)(const at::Tensor& self, c10::SymIntArrayRef sizes, VRAMSCOPE_OPTIONS) {
  return VRAMSCOPE_MADE(Kind::of(self));
}
VRAMSCOPE_OPERATOR(new_zeros)(const at::Tensor& self, c10::SymIntArrayRef sizes, VRAMSCOPE_OPTIONS) {
  return vramscope::torch::written(VRAMSCOPE_MADE(Kind::of(self)));
}
VRAMSCOPE_OPERATOR(new_ones)(const at::Tensor& self, c10::SymIntArrayRef sizes, VRAMSCOPE_OPTIONS) {
  return vramscope::torch::written(VRAMSCOPE_MADE(Kind::of(self)));
}
VRAMSCOPE_OPERATOR(new_full)(const at::Tensor& self, c10::SymIntArrayRef sizes, const at::Scalar&, VRAMSCOPE_OPTIONS) {
  return vramscope::torch::written(VRAMSCOPE_MADE(Kind::of(self)));
}
VRAMSCOPE_OPERATOR(arange)(const at::Scalar& end, VRAMSCOPE_OPTIONS) {
  return vramscope::torch::makeRange(0, end, 1, type, layout, device, pins);
}
VRAMSCOPE_OPERATOR(arange_start)(const at::Scalar& start, const at::Scalar& end, VRAMSCOPE_OPTIONS) {
  return vramscope::torch::makeRange(start, end, 1, type, layout, device, pins);
}
VRAMSCOPE_OPERATOR(arange_start_step)(const at::Scalar& start, const at::Scalar& end, const at::Scalar& step, VRAMSCOPE_OPTIONS) {
  return vramscope::torch::makeRange(start, end, step, type, layout, device, pins);
}
