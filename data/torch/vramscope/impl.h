// What a tensor is to vramscope: a shape, and a share in a block of memory. This code is only ever
// interpreted. It stands in for the part of PyTorch that is compiled into its libraries.
#pragma once

#include <c10/core/ScalarType.h>
#include <cuda_runtime_api.h>

#include <cstdint>
#include <cstdlib>

namespace c10 {
struct TensorImpl;
}

namespace c10::cuda::CUDACachingAllocator {
void* raw_alloc(size_t bytes);
void* raw_alloc_with_stream(size_t bytes, cudaStream_t stream);
void raw_delete(void* pointer);
}  // namespace c10::cuda::CUDACachingAllocator

namespace vramscope::torch {

constexpr int64_t kMostDimensions = 8;
/// So many sizes of a tensor whose rank is unknown can be told from the end.
constexpr int64_t kLastSizes = 3;
constexpr int64_t kHost = -1;

struct Allocation {
  int64_t holders;
  int64_t bytes;
  int64_t card;
  int64_t isPinned;
  char* data;
};

/// analyzer/library/tensors.cpp fills these in for the caller's tensors, by the members' names. It
/// takes the arrays to follow `numel`.
struct Shape {
  int64_t isContiguous;
  int64_t isPermuted;  ///< Its dimensions may lie in memory in another order.
  int64_t isDense;     ///< Its elements are known to fill a run of memory, each once.
  int64_t dim;
  int64_t numel;
  int64_t sizes[kMostDimensions];
  int64_t strides[kMostDimensions];
  int64_t lastSizes[kLastSizes];
};

struct Impl {
  int64_t holders;   ///< 0 for the caller's, which are not counted.
  Allocation* storage;  ///< Null for the caller's memory.
  char* callersData;
  int64_t offset;  ///< In elements.
  int64_t isDefined;
  int64_t type;
  int64_t card;
  Shape shape;
};
static_assert(sizeof(Impl) == 248, "analyzer/program/tensors.h knows it by its size");

// These have models in analyzer/library/tensors.cpp.
bool isKnown(int64_t number) noexcept;
/// A number from 0 to `most` that nothing tells.
int64_t unknown(const char* name, int64_t most) noexcept;
/// Leaves a gap.
void unfollowed(const char* what) noexcept;
/// What a handle points to. One of the caller's gets its inputs here.
Impl* implAt(Impl* const* handle) noexcept;
int64_t elementSize(int64_t type) noexcept;
cudaStream_t callersStream() noexcept;
cudaStream_t pooledStream() noexcept;
// These are in data/allocators.toml and data/cuda-api.toml.
void* allocatePinned(size_t bytes);
void freePinned(void* pointer);
void read(const void* pointer, size_t bytes, cudaStream_t stream) noexcept;
void write(void* pointer, size_t bytes, cudaStream_t stream) noexcept;

[[noreturn]] inline void refuse() { std::abort(); }

inline int64_t unknownSize() { return unknown("a tensor's size", int64_t{1} << 40); }

inline int64_t currentCard() {
  int card = 0;
  cudaGetDevice(&card);
  return card;
}

/// Null for the stream that the caller had made current.
inline thread_local cudaStream_t* chosenStream = nullptr;

inline cudaStream_t currentStream() {
  return chosenStream != nullptr ? *chosenStream : callersStream();
}

/// PyTorch's own work is on a tensor's card, whichever is current.
class OnCard {
 public:
  explicit OnCard(int64_t card) : before_(currentCard()), differs_(isKnown(card) && card != before_) {
    if (differs_) cudaSetDevice(static_cast<int>(card));
  }
  ~OnCard() {
    if (differs_) cudaSetDevice(static_cast<int>(before_));
  }

 private:
  int64_t before_;
  bool differs_;
};

inline char* allocate(const Allocation& storage, int64_t bytes) {
  if (storage.card != kHost) {
    if (isKnown(bytes) && bytes == 0) return nullptr;
    const OnCard on(storage.card);
    return static_cast<char*>(c10::cuda::CUDACachingAllocator::raw_alloc(bytes));
  }
  return static_cast<char*>(storage.isPinned ? allocatePinned(bytes) : std::malloc(bytes));
}

inline void deallocate(const Allocation& storage) {
  if (storage.data == nullptr) return;
  if (storage.card != kHost)
    c10::cuda::CUDACachingAllocator::raw_delete(storage.data);
  else if (storage.isPinned)
    freePinned(storage.data);
}

/// A counted pointer, with as much of c10::intrusive_ptr's interface as at::Tensor uses.
class Handle {
 public:
  Handle() = default;
  explicit Handle(Impl* made) : tensor_(made) {}
  Handle(const Handle& other) : tensor_(other.get()) {
    if (tensor_ != nullptr && tensor_->holders != 0) ++tensor_->holders;
  }
  Handle(Handle&& other) noexcept : tensor_(other.get()) { other.tensor_ = nullptr; }
  ~Handle() {
    Impl* impl = get();
    if (impl == nullptr || impl->holders == 0 || --impl->holders != 0) return;
    if (Allocation* storage = impl->storage; storage != nullptr && --storage->holders == 0)
      deallocate(*storage);
  }
  Handle& operator=(Handle other) noexcept {
    Impl* before = get();
    tensor_ = other.tensor_;
    other.tensor_ = before;
    return *this;
  }

  Impl* get() const { return implAt(&tensor_); }
  c10::TensorImpl* operator->() const {
    unfollowed("the use of a tensor's TensorImpl");
    return reinterpret_cast<c10::TensorImpl*>(unknownSize());
  }
  void reset() { *this = Handle(); }

 private:
  Impl* tensor_ = nullptr;
};

inline int64_t wrapped(int64_t dimension, int64_t rank) {
  return dimension < 0 ? dimension + rank : dimension;
}

inline int64_t sizeOf(const Shape& shape, int64_t dimension) {
  if (isKnown(shape.dim) || dimension >= 0) return shape.sizes[wrapped(dimension, shape.dim)];
  return dimension >= -kLastSizes ? shape.lastSizes[-dimension - 1] : unknownSize();
}

inline Shape unknownShape() {
  Shape shape;
  shape.isContiguous = unknown("a tensor is contiguous", 1);
  shape.isPermuted = 1;
  shape.isDense = 0;
  shape.dim = unknown("a tensor's rank", kMostDimensions);
  shape.numel = unknownSize();
  for (int64_t i = 0; i < kMostDimensions; ++i) {
    shape.sizes[i] = unknownSize();
    shape.strides[i] = unknownSize();
  }
  for (int64_t i = 0; i < kLastSizes; ++i) shape.lastSizes[i] = unknownSize();
  return shape;
}

inline void makeContiguous(Shape& shape) {
  shape.isContiguous = shape.isDense = 1;
  shape.isPermuted = 0;
  if (!isKnown(shape.dim)) {
    for (int64_t i = 0; i < kMostDimensions; ++i) shape.strides[i] = unknownSize();
    return;
  }
  int64_t stride = 1;
  for (int64_t i = shape.dim - 1; i >= 0; --i) {
    shape.strides[i] = stride;
    stride = stride * shape.sizes[i];
  }
}

inline void countElements(Shape& shape) {
  int64_t count = 1;
  for (int64_t i = 0; i < shape.dim; ++i) count = count * shape.sizes[i];
  shape.numel = count;
}

/// Works out the rest of a shape from its sizes and strides.
inline void finishView(Shape& shape) {
  countElements(shape);
  bool isContiguous = true;
  int64_t stride = 1;
  for (int64_t i = shape.dim - 1; i >= 0; --i) {
    if (!isKnown(shape.sizes[i]) || !isKnown(shape.strides[i])) {
      shape.isContiguous = unknown("a view is contiguous", 1);
      return;
    }
    isContiguous = isContiguous && (shape.sizes[i] == 1 || shape.strides[i] == stride);
    stride = stride * shape.sizes[i];
  }
  shape.isContiguous = isContiguous || shape.numel == 0;
}

inline Shape contiguousShape(const int64_t* sizes, int64_t rank) {
  if (!isKnown(rank) || rank > kMostDimensions) {
    Shape shape = unknownShape();
    makeContiguous(shape);
    return shape;
  }
  Shape shape = {};
  shape.dim = rank;
  for (int64_t i = 0; i < rank; ++i) shape.sizes[i] = sizes[i];
  countElements(shape);
  makeContiguous(shape);
  return shape;
}

/// The shape of a new tensor that keeps another's order of dimensions.
inline Shape shapeLike(const Shape& other) {
  Shape shape = other;
  if (!isKnown(other.isContiguous) || !isKnown(other.isPermuted)) {
    makeContiguous(shape);
    shape.isContiguous = other.isContiguous | unknown("a copy is contiguous", 1);
    shape.isPermuted = 1;
    for (int64_t i = 0; i < kMostDimensions; ++i) shape.strides[i] = unknownSize();
  } else if (other.isContiguous || !other.isPermuted) {
    makeContiguous(shape);
  } else if (!other.isDense) {
    for (int64_t i = 0; i < kMostDimensions; ++i) shape.strides[i] = unknownSize();
    shape.isContiguous = unknown("a copy is contiguous", 1);
    shape.isDense = 1;
  }
  return shape;
}

inline int64_t bytesOf(const Impl& tensor) { return tensor.shape.numel * elementSize(tensor.type); }

inline char* dataOf(const Impl& tensor) {
  char* start = tensor.storage != nullptr ? tensor.storage->data : tensor.callersData;
  return start + tensor.offset * elementSize(tensor.type);
}

inline Handle newTensor(const Shape& shape, int64_t type, int64_t card, bool isPinned, int64_t elements) {
  Allocation* storage = new Allocation{1, elements * elementSize(type), card, isPinned, nullptr};
  storage->data = allocate(*storage, storage->bytes);
  return Handle(new Impl{1, storage, nullptr, 0, 1, type, card, shape});
}

inline Handle newView(const Impl& base, const Shape& shape, int64_t offset = 0) {
  if (base.storage != nullptr) ++base.storage->holders;
  return Handle(new Impl{1, base.storage, base.callersData, base.offset + offset, 1, base.type, base.card, shape});
}

/// The bytes that PyTorch's own work touches. Those of a view with holes are not told apart.
inline size_t reachOf(const Impl& tensor) {
  return tensor.shape.isContiguous | tensor.shape.isDense ? bytesOf(tensor) : unknownSize();
}

inline void noteRead(const Impl& tensor) {
  if (tensor.card != kHost) read(dataOf(tensor), reachOf(tensor), currentStream());
}

inline void noteWrite(const Impl& tensor) { write(dataOf(tensor), reachOf(tensor), currentStream()); }

}  // namespace vramscope::torch
