// Operators that copy a tensor, or move its memory.
#pragma once

#include <vramscope/factories.h>

namespace vramscope::torch {

inline void copyBytes(char* to, int64_t toCard, const char* from, int64_t fromCard, int64_t bytes, bool waits) {
  const bool isOnOneSide = (toCard == kHost) == (fromCard == kHost);
  if (isOnOneSide) {
    if (fromCard != kHost) read(from, bytes, currentStream());
    write(to, bytes, currentStream());
    return;
  }
  cudaMemcpyAsync(to, from, bytes, toCard == kHost ? cudaMemcpyDeviceToHost : cudaMemcpyHostToDevice, currentStream());
  if (waits) cudaStreamSynchronize(currentStream());
}

inline void copyInto(const Impl& to, const Impl& from, bool waits) {
  if (to.card == from.card) {
    noteRead(from);
    noteWrite(to);
    return;
  }
  // Between the host and a card, PyTorch converts on the host, unless it must not wait or the
  // elements lie apart. Then it takes a temporary on the card.
  const Impl& onCard = to.card != kHost ? to : from;
  const bool isPlain = to.shape.isContiguous && from.shape.isContiguous && to.shape.numel == from.shape.numel;
  if (!isPlain || (to.type != from.type && (!waits || (to.card != kHost && from.card != kHost))))
    unfollowed("a copy between devices that needs a temporary");
  copyBytes(dataOf(to), to.card, dataOf(from), from.card, bytesOf(onCard), waits);
}

inline at::Tensor copyOf(const at::TensorBase& self, Kind kind, at::MemoryFormat format, bool waits = true) {
  at::Tensor copy = make(inFormat(self.impl().shape, format), kind);
  copyInto(copy.impl(), self.impl(), waits);
  return copy;
}

inline at::Tensor converted(const at::Tensor& self, Kind kind, bool isAsync, bool copies, VRAMSCOPE_FORMAT) {
  const at::MemoryFormat wanted = format.value_or(at::MemoryFormat::Preserve);
  if (!copies && kind.type == self.impl().type && kind.card == self.impl().card &&
      (wanted == at::MemoryFormat::Preserve || self.suggest_memory_format() == wanted)) {
    if (isKnown(self.impl().type) || !isKnown(kind.type)) return self;
    // A view can carry the type, which is known from here on.
    Impl same = self.impl();
    same.type = kind.type;
    return tensorOf(newView(same, same.shape));
  }
  kind.isPinned = kind.card == kHost && (kind.isPinned || (isAsync && self.is_cuda()));
  return copyOf(self, kind, wanted, !isAsync);
}

}  // namespace vramscope::torch

inline at::TensorBase at::TensorBase::contiguous(MemoryFormat format) const {
  if (is_contiguous(format)) return *this;
  return vramscope::torch::copyOf(*this, vramscope::torch::Kind::of(*this), format);
}

VRAMSCOPE_OPERATOR(contiguous)(const at::Tensor& self, at::MemoryFormat format) { return self.contiguous(format); }
VRAMSCOPE_OPERATOR(clone)(const at::Tensor& self, VRAMSCOPE_FORMAT) {
  using namespace vramscope::torch;
  return copyOf(self, Kind::of(self), format.value_or(at::MemoryFormat::Preserve));
}
VRAMSCOPE_OPERATOR(to_dtype_layout)(const at::Tensor& self, VRAMSCOPE_OPTIONS, bool isAsync, bool copies, VRAMSCOPE_FORMAT) {
  using namespace vramscope::torch;
  return converted(self, Kind::of(self).with(type, layout, device, pins), isAsync, copies, format);
}
VRAMSCOPE_OPERATOR(to_device)(const at::Tensor& self, at::Device device, at::ScalarType type, bool isAsync, bool copies, VRAMSCOPE_FORMAT) {
  return to_dtype_layout::call(self, type, {}, device, {}, isAsync, copies, format);
}
VRAMSCOPE_OPERATOR(to_dtype)(const at::Tensor& self, at::ScalarType type, bool isAsync, bool copies, VRAMSCOPE_FORMAT) {
  return to_dtype_layout::call(self, type, {}, {}, {}, isAsync, copies, format);
}
VRAMSCOPE_OPERATOR(to_other)(const at::Tensor& self, const at::Tensor& other, bool isAsync, bool copies, VRAMSCOPE_FORMAT) {
  return vramscope::torch::converted(self, vramscope::torch::Kind::of(other), isAsync, copies, format);
}
VRAMSCOPE_OPERATOR(type_as)(const at::Tensor& self, const at::Tensor& other) {
  return to_other::call(self, other, false, false, {});
}
VRAMSCOPE_OPERATOR(pin_memory)(const at::Tensor& self, ::std::optional<at::Device>) {
  using namespace vramscope::torch;
  if (self.impl().storage != nullptr && self.impl().storage->isPinned) return self;
  return copyOf(self, {self.impl().type, kHost, true}, at::MemoryFormat::Preserve);
}
VRAMSCOPE_IN_PLACE(copy_)(at::Tensor& self, const at::Tensor& from, bool isAsync) {
  vramscope::torch::copyInto(self.impl(), from.impl(), !isAsync);
  return self;
}

/// A block that grows is copied, so the old one and the new one are both there for a moment.
inline const at::Tensor& at::_ops::resize_::call(const at::Tensor& self, c10::SymIntArrayRef sizes, VRAMSCOPE_FORMAT) {
  using namespace vramscope::torch;
  Impl& tensor = *self.getIntrusivePtr().get();
  tensor.shape = inFormat(shapeOf(sizes), format.value_or(at::MemoryFormat::Contiguous));
  const int64_t bytes = (tensor.offset + tensor.shape.numel) * elementSize(tensor.type);
  Allocation* storage = tensor.storage;
  if (storage == nullptr) {
    unfollowed("resize_ of the caller's tensor");
  } else if (bytes > storage->bytes) {
    char* larger = allocate(*storage, bytes);
    if (storage->data != nullptr) copyBytes(larger, tensor.card, storage->data, tensor.card, storage->bytes, false);
    deallocate(*storage);
    storage->data = larger;
    storage->bytes = bytes;
  }
  return self;
}

template <typename T>
T at::Tensor::item() const {
  T value;
  vramscope::torch::copyBytes(reinterpret_cast<char*>(&value), vramscope::torch::kHost,
                              vramscope::torch::dataOf(impl()), impl().card, sizeof value, true);
  return value;
}
