#pragma once

// Questions that the tracer asks of the CUDA driver, which has loaded it.

#include <cuda.h>

#include <cstdint>

#include "record.h"

namespace vramscope::tracer {

uint64_t elementBytes(CUarray_format format, uint64_t channels);

class Driver {
 public:
  Driver();

  /// "device", "managed", "pinned" or "pageable". The address 0 counts as device memory.
  const char* memoryAt(uint64_t address) const;

  /// The size of one element of an array; 0 for a handle that is none.
  uint64_t elementBytesOf(uint64_t array) const;

  /// The calling thread's card; 0 when it has none.
  int currentDevice() const;

  /// The bytes in use on the calling thread's card, by all processes; 0 when it has none.
  uint64_t usedMemory() const;

  /// The graph that a stream is being captured into, or 0.
  uint64_t graphCapturing(uint64_t stream) const;

  /// A card's name and properties, under the names that cudaDeviceProp gives them.
  Record describe(int device) const;

 private:
  decltype(&cuArray3DGetDescriptor) arrayShape_;
  decltype(&cuPointerGetAttributes) pointerAttributes_;
  decltype(&cuCtxGetDevice) contextDevice_;
  decltype(&cuDeviceGetName) name_;
  decltype(&cuDeviceGetAttribute) attribute_;
  decltype(&cuDeviceTotalMem) totalMemory_;
  decltype(&cuMemGetInfo) memoryInfo_;
  /// Its second version, which drivers keep and the headers of CUDA 13 no longer declare.
  CUresult (*captureInfo_)(CUstream, CUstreamCaptureStatus*, cuuint64_t*, CUgraph*,
                           const CUgraphNode**, size_t*);
};

}  // namespace vramscope::tracer
