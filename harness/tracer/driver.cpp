#include "driver.h"

#include <dlfcn.h>

#include <array>
#include <utility>

namespace vramscope::tracer {
namespace {

using Property = std::pair<const char*, CUdevice_attribute>;

constexpr std::array kProperties = {
    Property{"multiProcessorCount", CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT},
    Property{"major", CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR},
    Property{"minor", CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR},
    Property{"warpSize", CU_DEVICE_ATTRIBUTE_WARP_SIZE},
    Property{"l2CacheSize", CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE},
    Property{"maxThreadsPerBlock", CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK},
    Property{"maxThreadsPerMultiProcessor", CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR},
    Property{"maxBlocksPerMultiProcessor", CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR},
    Property{"regsPerBlock", CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK},
    Property{"regsPerMultiprocessor", CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR},
    Property{"sharedMemPerBlock", CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK},
    Property{"sharedMemPerBlockOptin", CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN},
    Property{"sharedMemPerMultiprocessor",
             CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR},
    Property{"totalConstMem", CU_DEVICE_ATTRIBUTE_TOTAL_CONSTANT_MEMORY},
    Property{"cooperativeLaunch", CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH},
    Property{"managedMemory", CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY},
    Property{"concurrentManagedAccess", CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS},
    Property{"memoryPoolsSupported", CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED},
};

template <class Function>
void bind(Function& function, const char* name) {
  static void* const library = dlopen("libcuda.so.1", RTLD_LAZY);
  function = library != nullptr ? reinterpret_cast<Function>(dlsym(library, name)) : nullptr;
}

template <class Function, class... Arguments>
bool succeeds(Function function, Arguments... arguments) {
  return function != nullptr && function(arguments...) == CUDA_SUCCESS;
}

}  // namespace

uint64_t elementBytes(CUarray_format format, uint64_t channels) {
  switch (format) {
    case CU_AD_FORMAT_UNSIGNED_INT8:
    case CU_AD_FORMAT_SIGNED_INT8: return channels;
    case CU_AD_FORMAT_UNSIGNED_INT16:
    case CU_AD_FORMAT_SIGNED_INT16:
    case CU_AD_FORMAT_HALF: return 2 * channels;
    default: return 4 * channels;
  }
}

Driver::Driver() {
  bind(arrayShape_, "cuArray3DGetDescriptor_v2");
  bind(pointerAttributes_, "cuPointerGetAttributes");
  bind(contextDevice_, "cuCtxGetDevice");
  bind(name_, "cuDeviceGetName");
  bind(attribute_, "cuDeviceGetAttribute");
  bind(totalMemory_, "cuDeviceTotalMem_v2");
  bind(memoryInfo_, "cuMemGetInfo_v2");
  bind(captureInfo_, "cuStreamGetCaptureInfo_v2");
}

uint64_t Driver::usedMemory() const {
  size_t free = 0;
  size_t total = 0;
  return succeeds(memoryInfo_, &free, &total) ? total - free : 0;
}

uint64_t Driver::graphCapturing(uint64_t stream) const {
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  CUgraph graph = nullptr;
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the handle was a pointer.
  const bool known = succeeds(captureInfo_, reinterpret_cast<CUstream>(stream), &status, nullptr,
                              &graph, nullptr, nullptr);
  return known && status == CU_STREAM_CAPTURE_STATUS_ACTIVE ? reinterpret_cast<uintptr_t>(graph)
                                                            : 0;
}

const char* Driver::memoryAt(uint64_t address) const {
  if (address == 0) return "device";
  unsigned type = 0;
  unsigned managed = 0;
  std::array questions = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED};
  std::array<void*, 2> answers = {&type, &managed};
  if (!succeeds(pointerAttributes_, 2U, questions.data(), answers.data(), address) || type == 0)
    return "pageable";
  if (managed != 0) return "managed";
  return type == CU_MEMORYTYPE_HOST ? "pinned" : "device";
}

uint64_t Driver::elementBytesOf(uint64_t array) const {
  CUDA_ARRAY3D_DESCRIPTOR shape;
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the handle was a pointer.
  const bool known = succeeds(arrayShape_, &shape, reinterpret_cast<CUarray>(array));
  return known ? elementBytes(shape.Format, shape.NumChannels) : 0;
}

int Driver::currentDevice() const {
  CUdevice device = 0;
  return succeeds(contextDevice_, &device) ? device : 0;
}

Record Driver::describe(int device) const {
  Record record;
  record.number("device", device);
  std::array<char, 256> name{};
  if (succeeds(name_, name.data(), static_cast<int>(name.size()) - 1, device))
    record.text("name", name.data());
  size_t total = 0;
  if (succeeds(totalMemory_, &total, device)) record.number("totalGlobalMem", total);
  for (const auto& [key, attribute] : kProperties) {
    int value = 0;
    if (succeeds(attribute_, &value, attribute, device)) record.number(key, value);
  }
  return record;
}

}  // namespace vramscope::tracer
