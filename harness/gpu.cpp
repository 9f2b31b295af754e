#include "harness/gpu.h"

#include <dlfcn.h>

namespace vramscope::harness {

std::string whyNoGpu() {
  // The driver starts threads, so it is never closed.
  void* driver = dlopen("libcuda.so.1", RTLD_LAZY);
  if (driver == nullptr) return "NVIDIA's driver library, libcuda.so.1, is not installed";
  const auto initialise = reinterpret_cast<int (*)(unsigned)>(dlsym(driver, "cuInit"));
  if (initialise == nullptr) return "libcuda.so.1 is not NVIDIA's driver library";
  constexpr int kNoDevice = 100;
  const int result = initialise(0);
  if (result == kNoDevice) return "the driver finds no card";
  return result == 0 ? "" : "the driver fails to start, with CUDA error " + std::to_string(result);
}

}  // namespace vramscope::harness
