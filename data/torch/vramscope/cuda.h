// PyTorch's streams, events and guards, on the CUDA runtime. One stream is current for all cards.
#pragma once

#include <c10/core/Allocator.h>
#include <c10/core/Device.h>
#include <c10/cuda/CUDAMacros.h>
#include <c10/util/Exception.h>
#include <cuda.h>
#include <cuda_runtime_api.h>
#include <vramscope/impl.h>

#include <optional>

#define C10_CUDA_CHECK(call)                                \
  do {                                                      \
    if ((call) != cudaSuccess) ::vramscope::torch::refuse(); \
  } while (0)
#define C10_CUDA_CHECK_WARN(call) static_cast<void>(call)
#define C10_CUDA_KERNEL_LAUNCH_CHECK() C10_CUDA_CHECK(cudaGetLastError())

namespace c10::cuda {

inline DeviceIndex current_device() { return static_cast<DeviceIndex>(vramscope::torch::currentCard()); }
inline void set_device(DeviceIndex card) { C10_CUDA_CHECK(cudaSetDevice(card)); }
inline void device_synchronize() { C10_CUDA_CHECK(cudaDeviceSynchronize()); }
inline DeviceIndex device_count() {
  int count = 0;
  cudaGetDeviceCount(&count);
  return static_cast<DeviceIndex>(count);
}

class CUDAStream {
 public:
  CUDAStream(cudaStream_t stream, DeviceIndex card) : stream_(stream), card_(card < 0 ? current_device() : card) {}

  operator cudaStream_t() const { return stream_; }
  cudaStream_t stream() const { return stream_; }
  DeviceIndex device_index() const { return card_; }
  Device device() const { return Device(kCUDA, card_); }
  bool query() const { return cudaStreamQuery(stream_) == cudaSuccess; }
  void synchronize() const { C10_CUDA_CHECK(cudaStreamSynchronize(stream_)); }
  bool operator==(const CUDAStream& other) const { return stream_ == other.stream_; }
  bool operator!=(const CUDAStream& other) const { return stream_ != other.stream_; }

 private:
  cudaStream_t stream_;
  DeviceIndex card_;
};

inline CUDAStream getCurrentCUDAStream(DeviceIndex card = -1) { return {vramscope::torch::currentStream(), card}; }
inline CUDAStream getDefaultCUDAStream(DeviceIndex card = -1) { return {nullptr, card}; }
inline CUDAStream getStreamFromExternal(cudaStream_t stream, DeviceIndex card) { return {stream, card}; }
inline CUDAStream getStreamFromPool(bool = false, DeviceIndex card = -1) { return {vramscope::torch::pooledStream(), card}; }
inline void setCurrentCUDAStream(CUDAStream stream) { vramscope::torch::chosenStream = new cudaStream_t(stream); }

class OptionalCUDAGuard {
 public:
  OptionalCUDAGuard() = default;
  explicit OptionalCUDAGuard(std::optional<Device> device) {
    if (device.has_value()) set_device(*device);
  }
  explicit OptionalCUDAGuard(std::optional<DeviceIndex> card) {
    if (card.has_value()) set_index(*card);
  }
  OptionalCUDAGuard(const OptionalCUDAGuard&) = delete;
  ~OptionalCUDAGuard() {
    if (isSet_) cudaSetDevice(before_);
  }

  void set_device(Device device) { set_index(device.index()); }
  void reset_device(Device device) { set_index(device.index()); }
  void set_index(DeviceIndex card) {
    if (card < 0) return;
    cudaSetDevice(card);
    isSet_ = true;
  }

 private:
  DeviceIndex before_ = cuda::current_device();
  bool isSet_ = false;
};

struct CUDAGuard : OptionalCUDAGuard {
  explicit CUDAGuard(DeviceIndex card) { set_index(card); }
  explicit CUDAGuard(Device device) { set_device(device); }
};

class CUDAStreamGuard {
 public:
  explicit CUDAStreamGuard(CUDAStream stream) : card_(stream.device_index()), stream_(stream) {
    vramscope::torch::chosenStream = &stream_;
  }
  CUDAStreamGuard(const CUDAStreamGuard&) = delete;
  ~CUDAStreamGuard() { vramscope::torch::chosenStream = before_; }

 private:
  CUDAGuard card_;
  cudaStream_t* before_ = vramscope::torch::chosenStream;
  cudaStream_t stream_;
};

class CUDAEvent {
 public:
  CUDAEvent(unsigned flags = cudaEventDisableTiming) { cudaEventCreateWithFlags(&event_, flags); }
  CUDAEvent(const CUDAEvent&) = delete;
  ~CUDAEvent() { cudaEventDestroy(event_); }

  operator cudaEvent_t() const { return event_; }
  cudaEvent_t event() const { return event_; }
  void record(const CUDAStream& stream = getCurrentCUDAStream()) { cudaEventRecord(event_, stream); }
  void block(const CUDAStream& stream) { cudaStreamWaitEvent(stream, event_, 0); }
  bool query() const { return cudaEventQuery(event_) == cudaSuccess; }
  void synchronize() const { C10_CUDA_CHECK(cudaEventSynchronize(event_)); }

 private:
  cudaEvent_t event_;
};

namespace CUDACachingAllocator {

struct CUDAAllocator {
  DataPtr allocate(size_t bytes) {
    void* data = bytes != 0 ? CUDACachingAllocator::raw_alloc(bytes) : nullptr;
    return DataPtr(data, data, [](void* own) { CUDACachingAllocator::raw_delete(own); }, Device(kCUDA, current_device()));
  }
  void* raw_alloc(size_t bytes) { return CUDACachingAllocator::raw_alloc(bytes); }
  void* raw_allocate(size_t bytes) { return raw_alloc(bytes); }
  void raw_delete(void* data) { CUDACachingAllocator::raw_delete(data); }
  void raw_deallocate(void* data) { raw_delete(data); }
};

inline CUDAAllocator* get() { return new CUDAAllocator; }
inline void emptyCache() {}

}  // namespace CUDACachingAllocator
}  // namespace c10::cuda

namespace at::cuda {

using namespace c10::cuda;

inline cudaDeviceProp* getDeviceProperties(c10::DeviceIndex card) {
  cudaDeviceProp* properties = new cudaDeviceProp;
  cudaGetDeviceProperties(properties, card);
  return properties;
}
inline cudaDeviceProp* getCurrentDeviceProperties() { return getDeviceProperties(current_device()); }
inline int warp_size() { return getCurrentDeviceProperties()->warpSize; }
inline int64_t getNumGPUs() { return device_count(); }
inline bool is_available() { return device_count() > 0; }
inline CUDACachingAllocator::CUDAAllocator* getCUDADeviceAllocator() { return CUDACachingAllocator::get(); }

}  // namespace at::cuda
