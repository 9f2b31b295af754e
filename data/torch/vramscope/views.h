// Operators that give another shape to a tensor's memory.
#pragma once

#include <vramscope/copies.h>

namespace vramscope::torch {

inline at::Tensor viewOf(const at::Tensor& self, const Shape& shape, int64_t offset = 0) {
  return tensorOf(newView(self.impl(), shape, offset));
}

/// A view of a tensor whose rank is unknown, with the same elements.
inline at::Tensor rearranged(const at::Tensor& self, bool keepsOrder) {
  Shape shape = unknownShape();
  shape.numel = self.numel();
  shape.isDense = self.impl().shape.isDense;
  if (keepsOrder) shape.isContiguous = self.impl().shape.isContiguous;
  return viewOf(self, shape);
}

inline at::Tensor somePartOf(const at::Tensor& self) { return viewOf(self, unknownShape(), unknownSize()); }

/// One size may be -1, for what the others leave.
inline Shape shapeFor(const at::Tensor& self, const int64_t* sizes, int64_t rank) {
  Shape shape = contiguousShape(sizes, rank);
  for (int64_t i = 0; isKnown(shape.dim) && i < shape.dim; ++i)
    if (isKnown(sizes[i]) ? sizes[i] == -1 : unknown("a size is -1", 1) != 0 && sizes[i] == -1) {
      int64_t others = 1;
      for (int64_t j = 0; j < shape.dim; ++j) others = j != i ? others * sizes[j] : others;
      shape.sizes[i] = self.numel() / others;
    }
  shape.numel = self.numel();
  makeContiguous(shape);
  return shape;
}

/// Gives a shape the strides with which it can view the same memory, as PyTorch does. Each run of
/// dimensions that lie one within the other may be cut up anew.
inline bool findStrides(const Shape& old, Shape& shape) {
  int64_t next = shape.dim - 1;
  int64_t base = old.strides[old.dim - 1];
  int64_t inOld = 1;
  int64_t inNew = 1;
  for (int64_t i = old.dim - 1; i >= 0; --i) {
    inOld = inOld * old.sizes[i];
    if (i != 0 && (old.sizes[i - 1] == 1 || old.strides[i - 1] == inOld * base)) continue;
    for (; next >= 0 && (inNew < inOld || shape.sizes[next] == 1); --next) {
      shape.strides[next] = inNew * base;
      inNew = inNew * shape.sizes[next];
    }
    if (inNew != inOld) return false;
    if (i != 0) base = old.strides[i - 1];
    inOld = inNew = 1;
  }
  return next < 0;
}

inline bool hasKnownLayout(const Shape& shape) {
  if (!isKnown(shape.dim)) return false;
  for (int64_t i = 0; i < shape.dim; ++i)
    if (!isKnown(shape.sizes[i]) || !isKnown(shape.strides[i])) return false;
  return true;
}

inline at::Tensor reshaped(const at::Tensor& self, const Shape& wanted, bool mayCopy) {
  const Shape& old = self.impl().shape;
  if (old.isContiguous) return viewOf(self, wanted);
  Shape shape = wanted;
  shape.isContiguous = 0;
  shape.isPermuted = old.isPermuted;
  shape.isDense = old.isDense;
  bool isView = true;
  if (hasKnownLayout(old) && hasKnownLayout(wanted)) {
    isView = findStrides(old, shape);
  } else {
    for (int64_t i = 0; i < kMostDimensions; ++i) shape.strides[i] = unknownSize();
    isView = !mayCopy || unknown("reshape gives a view", 1) != 0;
  }
  if (isView) return viewOf(self, shape);
  if (!mayCopy) refuse();
  return viewOf(self.contiguous(), wanted);
}

inline at::Tensor reshaped(const at::Tensor& self, c10::SymIntArrayRef sizes, bool mayCopy) {
  return reshaped(self, shapeFor(self, reinterpret_cast<const int64_t*>(sizes.data()), sizes.size()), mayCopy);
}

inline at::Tensor permuted(const at::Tensor& self, const int64_t* order) {
  const Shape& old = self.impl().shape;
  Shape shape = old;
  for (int64_t i = 0; i < old.dim; ++i) {
    shape.sizes[i] = old.sizes[wrapped(order[i], old.dim)];
    shape.strides[i] = old.strides[wrapped(order[i], old.dim)];
  }
  shape.isDense = old.isDense | old.isContiguous;
  shape.isPermuted = 1;
  finishView(shape);
  return viewOf(self, shape);
}

inline Shape without(const Shape& old, int64_t dimension) {
  Shape shape = old;
  shape.dim = old.dim - 1;
  for (int64_t i = 0; i < shape.dim; ++i) {
    shape.sizes[i] = old.sizes[i < dimension ? i : i + 1];
    shape.strides[i] = old.strides[i < dimension ? i : i + 1];
  }
  return shape;
}

inline at::Tensor partOf(const at::Tensor& self, int64_t dimension, int64_t start, int64_t length, int64_t step) {
  Shape shape = self.impl().shape;
  const int64_t offset = start * shape.strides[dimension];
  const bool staysContiguous = dimension == 0 && step == 1;
  shape.sizes[dimension] = length;
  shape.strides[dimension] = shape.strides[dimension] * step;
  shape.isDense = 0;
  finishView(shape);
  if (staysContiguous) shape.isContiguous = shape.isContiguous | self.impl().shape.isContiguous;
  return viewOf(self, shape, offset);
}

inline int64_t clamped(int64_t index, int64_t size) {
  const int64_t place = wrapped(index, size);
  return place < 0 ? 0 : place > size ? size : place;
}

}  // namespace vramscope::torch

VRAMSCOPE_OPERATOR(detach)(const at::Tensor& self) { return vramscope::torch::viewOf(self, self.impl().shape); }
VRAMSCOPE_OPERATOR(view)(const at::Tensor& self, c10::SymIntArrayRef sizes) {
  return vramscope::torch::reshaped(self, sizes, false);
}
VRAMSCOPE_OPERATOR(reshape)(const at::Tensor& self, c10::SymIntArrayRef sizes) {
  return vramscope::torch::reshaped(self, sizes, true);
}
VRAMSCOPE_OPERATOR(view_as)(const at::Tensor& self, const at::Tensor& other) { return view::call(self, other.sym_sizes()); }
VRAMSCOPE_OPERATOR(reshape_as)(const at::Tensor& self, const at::Tensor& other) { return reshape::call(self, other.sym_sizes()); }
VRAMSCOPE_OPERATOR(flatten_using_ints)(const at::Tensor& self, int64_t first, int64_t last) {
  using namespace vramscope::torch;
  const Shape& old = self.impl().shape;
  int64_t sizes[kMostDimensions] = {old.numel};
  if (first == 0 && last == -1) return reshaped(self, shapeFor(self, sizes, 1), true);
  if (!isKnown(old.dim)) return reshaped(self, shapeFor(self, sizes, old.dim), true);
  int64_t rank = 0;
  for (int64_t i = 0; i < old.dim; ++i) {
    if (i > wrapped(first, old.dim) && i <= wrapped(last, old.dim))
      sizes[rank - 1] = sizes[rank - 1] * old.sizes[i];
    else
      sizes[rank++] = old.sizes[i];
  }
  return reshaped(self, shapeFor(self, sizes, rank), true);
}
VRAMSCOPE_OPERATOR(permute)(const at::Tensor& self, at::IntArrayRef order) {
  using namespace vramscope::torch;
  return isKnown(self.dim()) ? permuted(self, order.data()) : rearranged(self, false);
}
VRAMSCOPE_OPERATOR(transpose_int)(const at::Tensor& self, int64_t a, int64_t b) {
  using namespace vramscope::torch;
  if (!isKnown(self.dim())) return rearranged(self, false);
  int64_t order[kMostDimensions] = {0, 1, 2, 3, 4, 5, 6, 7};
  order[wrapped(a, self.dim())] = b;
  order[wrapped(b, self.dim())] = a;
  return permuted(self, order);
}
VRAMSCOPE_OPERATOR(t)(const at::Tensor& self) { return transpose_int::call(self, 0, -1); }
VRAMSCOPE_OPERATOR(unsqueeze)(const at::Tensor& self, int64_t dimension) {
  using namespace vramscope::torch;
  const Shape& old = self.impl().shape;
  if (!isKnown(old.dim) || old.dim == kMostDimensions) return rearranged(self, true);
  Shape shape = old;
  shape.dim = old.dim + 1;
  const int64_t added = wrapped(dimension, shape.dim);
  for (int64_t i = 0; i < shape.dim; ++i) {
    shape.sizes[i] = i == added ? 1 : old.sizes[i < added ? i : i - 1];
    shape.strides[i] = i != added ? old.strides[i < added ? i : i - 1] : i < old.dim ? old.sizes[i] * old.strides[i] : 1;
  }
  return viewOf(self, shape);
}
VRAMSCOPE_OPERATOR(squeeze_dim)(const at::Tensor& self, int64_t dimension) {
  using namespace vramscope::torch;
  if (!isKnown(self.dim()) || !isKnown(self.size(dimension))) return rearranged(self, true);
  const Shape& old = self.impl().shape;
  return viewOf(self, self.size(dimension) == 1 ? without(old, wrapped(dimension, old.dim)) : old);
}
VRAMSCOPE_OPERATOR(squeeze)(const at::Tensor& self) {
  using namespace vramscope::torch;
  if (!hasKnownLayout(self.impl().shape)) return rearranged(self, true);
  Shape shape = self.impl().shape;
  for (int64_t i = self.dim() - 1; i >= 0; --i)
    if (shape.sizes[i] == 1) shape = without(shape, i);
  return viewOf(self, shape);
}
VRAMSCOPE_OPERATOR(expand)(const at::Tensor& self, c10::SymIntArrayRef sizes, bool) {
  using namespace vramscope::torch;
  const Shape& old = self.impl().shape;
  Shape shape = shapeOf(sizes);
  if (!isKnown(old.dim) || !isKnown(shape.dim)) return viewOf(self, unknownShape());
  for (int64_t i = 0; i < shape.dim; ++i) {
    const int64_t own = i - (shape.dim - old.dim);
    if (own >= 0 && shape.sizes[i] == -1) shape.sizes[i] = old.sizes[own];
    shape.strides[i] = own >= 0 && shape.sizes[i] == old.sizes[own] ? old.strides[own] : 0;
  }
  shape.isPermuted = old.isPermuted;
  shape.isDense = 0;
  finishView(shape);
  return viewOf(self, shape);
}
VRAMSCOPE_OPERATOR(expand_as)(const at::Tensor& self, const at::Tensor& other) {
  return expand::call(self, other.sym_sizes(), false);
}
VRAMSCOPE_OPERATOR(slice_Tensor)(const at::Tensor& self, int64_t dimension, ::std::optional<c10::SymInt> from, ::std::optional<c10::SymInt> to, c10::SymInt by) {
  using namespace vramscope::torch;
  if (!isKnown(self.dim())) return somePartOf(self);
  const int64_t size = self.size(dimension);
  const int64_t start = from.has_value() ? clamped(from->as_int_unchecked(), size) : 0;
  const int64_t end = to.has_value() ? clamped(to->as_int_unchecked(), size) : size;
  const int64_t step = by.as_int_unchecked();
  return partOf(self, wrapped(dimension, self.dim()), start, end > start ? (end - start + step - 1) / step : 0, step);
}
VRAMSCOPE_OPERATOR(narrow)(const at::Tensor& self, int64_t dimension, c10::SymInt start, c10::SymInt length) {
  using namespace vramscope::torch;
  if (!isKnown(self.dim())) return somePartOf(self);
  return partOf(self, wrapped(dimension, self.dim()), wrapped(start.as_int_unchecked(), self.size(dimension)), length.as_int_unchecked(), 1);
}
VRAMSCOPE_OPERATOR(select_int)(const at::Tensor& self, int64_t dimension, c10::SymInt index) {
  using namespace vramscope::torch;
  if (!isKnown(self.dim())) return somePartOf(self);
  const at::Tensor part = narrow::call(self, dimension, index, 1);
  return viewOf(part, without(part.impl().shape, wrapped(dimension, self.dim())));
}
VRAMSCOPE_OPERATOR(as_strided)(const at::Tensor& self, c10::SymIntArrayRef sizes, c10::SymIntArrayRef strides, ::std::optional<c10::SymInt> offset) {
  using namespace vramscope::torch;
  Shape shape = shapeOf(sizes);
  if (!isKnown(shape.dim)) return somePartOf(self);
  for (int64_t i = 0; i < shape.dim; ++i) shape.strides[i] = strides[i].as_int_unchecked();
  shape.isPermuted = 1;
  shape.isDense = 0;
  finishView(shape);
  return viewOf(self, shape, offset.has_value() ? offset->as_int_unchecked() - self.storage_offset() : 0);
}
