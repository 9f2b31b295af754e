// at::TensorBase on top of vramscope/impl.h. PyTorch's own at::Tensor derives from it.
#pragma once

#include <ATen/core/QuantizerBase.h>
#include <ATen/core/TensorAccessor.h>
#include <c10/core/Device.h>
#include <c10/core/Layout.h>
#include <c10/core/MemoryFormat.h>
#include <c10/core/ScalarType.h>
#include <c10/core/ScalarTypeToTypeMeta.h>
#include <c10/core/Storage.h>
#include <c10/core/SymIntArrayRef.h>
#include <c10/core/TensorImpl.h>
#include <c10/core/TensorOptions.h>
#include <c10/core/UndefinedTensorImpl.h>
#include <c10/core/WrapDimMinimal.h>
#include <c10/util/ExclusivelyOwned.h>
#include <c10/util/ExclusivelyOwnedTensorTraits.h>
#include <c10/util/MaybeOwned.h>
#include <vramscope/impl.h>

#include <optional>

#if __has_include(<ATen/core/NamedTensor.h>)
#include <ATen/core/NamedTensor.h>
#endif

namespace c10 {
class Scalar;
}

namespace torch::autograd {
struct Node;
}

namespace at {

class Tensor;
class TensorBase;

namespace impl {
inline bool variable_excluded_from_dispatch() { return false; }
}  // namespace impl

class TensorBase {
  using Impl = vramscope::torch::Impl;
  using Handle = vramscope::torch::Handle;

 public:
  struct unsafe_borrow_t {};

  TensorBase() = default;
  explicit TensorBase(Handle handle) : impl_(std::move(handle)) {}
  TensorBase(unsafe_borrow_t, const TensorBase& other) : impl_(other.impl_) {}
  explicit TensorBase(c10::intrusive_ptr<TensorImpl, UndefinedTensorImpl>) {
    vramscope::torch::unfollowed("a tensor that is made of a TensorImpl");
  }

  const Impl& impl() const { return *impl_.get(); }
  const Handle& getIntrusivePtr() const { return impl_; }
  Handle unsafeReleaseIntrusivePtr() { return std::move(impl_); }
  bool defined() const { return impl_.get() != nullptr && impl().isDefined != 0; }
  void reset() { impl_.reset(); }
  bool is_same(const TensorBase& other) const { return impl_.get() == other.impl_.get(); }

  int64_t dim() const { return impl().shape.dim; }
  int64_t ndimension() const { return dim(); }
  int64_t numel() const { return impl().shape.numel; }
  int64_t size(int64_t dimension) const { return vramscope::torch::sizeOf(impl().shape, dimension); }
  int64_t stride(int64_t dimension) const {
    if (dimension < 0 && !vramscope::torch::isKnown(dim())) return vramscope::torch::unknownSize();
    return impl().shape.strides[vramscope::torch::wrapped(dimension, dim())];
  }
  IntArrayRef sizes() const { return {impl().shape.sizes, static_cast<size_t>(dim())}; }
  IntArrayRef strides() const { return {impl().shape.strides, static_cast<size_t>(dim())}; }
  int64_t storage_offset() const { return impl().offset; }
  c10::SymInt sym_size(int64_t dimension) const { return size(dimension); }
  c10::SymInt sym_stride(int64_t dimension) const { return stride(dimension); }
  c10::SymInt sym_storage_offset() const { return storage_offset(); }
  c10::SymInt sym_numel() const { return numel(); }
  c10::SymIntArrayRef sym_sizes() const { return c10::fromIntArrayRefUnchecked(sizes()); }
  c10::SymIntArrayRef sym_strides() const { return c10::fromIntArrayRefUnchecked(strides()); }
  bool is_contiguous(MemoryFormat format = MemoryFormat::Contiguous) const {
    if (format == MemoryFormat::Contiguous) return impl().shape.isContiguous != 0;
    return vramscope::torch::unknown("a tensor has its channels last", 1) != 0;
  }
  bool is_non_overlapping_and_dense() const {
    return (impl().shape.isContiguous | impl().shape.isDense | vramscope::torch::unknown("a tensor is dense", 1)) != 0;
  }
  MemoryFormat suggest_memory_format(bool = false) const {
    const bool isPlain = is_contiguous() || !is_contiguous(MemoryFormat::ChannelsLast);
    return isPlain ? MemoryFormat::Contiguous : MemoryFormat::ChannelsLast;
  }

  ScalarType scalar_type() const { return static_cast<ScalarType>(impl().type); }
  caffe2::TypeMeta dtype() const { return c10::scalarTypeToTypeMeta(scalar_type()); }
  int64_t element_size() const { return vramscope::torch::elementSize(impl().type); }
  size_t itemsize() const { return element_size(); }
  size_t nbytes() const { return vramscope::torch::bytesOf(impl()); }
  bool is_floating_point() const { return c10::isFloatingType(scalar_type()); }
  bool is_complex() const { return c10::isComplexType(scalar_type()); }
  bool is_signed() const { return c10::isSignedType(scalar_type()); }

  bool is_cuda() const { return impl().card != vramscope::torch::kHost; }
  bool is_cpu() const { return !is_cuda(); }
  DeviceIndex get_device() const { return static_cast<DeviceIndex>(impl().card); }
  Device device() const { return Device(is_cuda() ? kCUDA : kCPU, get_device()); }
  Layout layout() const { return kStrided; }
  DispatchKeySet key_set() const { return DispatchKeySet(is_cuda() ? DispatchKey::CUDA : DispatchKey::CPU); }
  TensorOptions options() const { return TensorOptions().dtype(dtype()).device(device()); }
  bool has_storage() const { return defined(); }
  bool is_inference() const { return vramscope::torch::unknown("is_inference()", 1) != 0; }
  bool _is_zerotensor() const { return false; }
  bool is_sparse() const { return false; }
  bool is_sparse_csr() const { return false; }
  bool is_mkldnn() const { return false; }
  bool is_quantized() const { return false; }
  bool is_nested() const { return false; }
  bool is_meta() const { return false; }
  bool is_hip() const { return false; }
  bool is_mps() const { return false; }
  bool is_xpu() const { return false; }
  bool is_xla() const { return false; }
  bool is_conj() const { return false; }
  bool is_neg() const { return false; }
  bool has_names() const { return false; }

  void* data_ptr() const { return vramscope::torch::dataOf(impl()); }
  void* mutable_data_ptr() const { return data_ptr(); }
  const void* const_data_ptr() const { return data_ptr(); }
  template <typename T>
  T* data_ptr() const { return static_cast<T*>(data_ptr()); }
  template <typename T>
  T* mutable_data_ptr() const { return static_cast<T*>(data_ptr()); }
  template <typename T>
  const T* const_data_ptr() const { return static_cast<const T*>(data_ptr()); }
  template <typename T, size_t N>
  TensorAccessor<T, N> accessor() const {
    return TensorAccessor<T, N>(data_ptr<T>(), impl().shape.sizes, impl().shape.strides);
  }
  template <typename T, size_t N, template <typename> class Traits = DefaultPtrTraits, typename Index = int64_t>
  GenericPackedTensorAccessor<T, N, Traits, Index> generic_packed_accessor() const {
    return GenericPackedTensorAccessor<T, N, Traits, Index>(data_ptr<T>(), sizes().data(), strides().data());
  }
  template <typename T, size_t N, template <typename> class Traits = DefaultPtrTraits>
  PackedTensorAccessor32<T, N, Traits> packed_accessor32() const {
    return generic_packed_accessor<T, N, Traits, int32_t>();
  }
  template <typename T, size_t N, template <typename> class Traits = DefaultPtrTraits>
  PackedTensorAccessor64<T, N, Traits> packed_accessor64() const {
    return generic_packed_accessor<T, N, Traits, int64_t>();
  }

  /// In vramscope/copies.h.
  TensorBase contiguous(MemoryFormat format = MemoryFormat::Contiguous) const;

  bool requires_grad() const { return vramscope::torch::unknown("requires_grad()", 1) != 0; }
  const TensorBase& set_requires_grad(bool) const { return *this; }
  const TensorBase& requires_grad_(bool = true) const { return *this; }
  TensorBase data() const { return *this; }
  TensorBase tensor_data() const { return *this; }
  TensorBase variable_data() const { return *this; }
  bool is_leaf() const;
  bool retains_grad() const;
  std::string toString() const;
  size_t use_count() const;
  bool is_alias_of(const TensorBase& other) const;
  // Whatever is asked of these is a gap.
  TensorImpl* unsafeGetTensorImpl() const { return impl_.operator->(); }
  const Storage& storage() const { return impl_->storage(); }
  /// Only references that borrow a tensor call this, to leave it uncounted. Here they do count it.
  TensorImpl* unsafeReleaseTensorImpl() {
    reset();
    return nullptr;
  }
  static TensorBase wrap_tensor_impl(c10::intrusive_ptr<TensorImpl, UndefinedTensorImpl> impl) {
    return TensorBase(std::move(impl));
  }

 protected:
  Handle impl_;
};

inline DeviceIndex get_device(const TensorBase& tensor) { return tensor.get_device(); }

}  // namespace at

template <>
struct c10::MaybeOwnedTraits<at::TensorBase> : c10::MaybeOwnedTraitsGenericImpl<at::TensorBase> {};
