#include "decode.h"

#include <algorithm>
#include <type_traits>

#include "driver.h"

namespace vramscope::tracer {
namespace {

constexpr const char* kToDevice = "host-to-device";
constexpr const char* kToHost = "device-to-host";
constexpr const char* kOnDevice = "device-to-device";

template <class T>
uint64_t bits(T handle) {
  if constexpr (std::is_pointer_v<T>)
    return reinterpret_cast<uintptr_t>(handle);
  else
    return static_cast<uint64_t>(handle);
}

template <class T>
uint64_t output(const T* parameter, bool succeeded) {
  return succeeded && parameter != nullptr ? bits(*parameter) : 0;
}

template <class Stream>
Call on(Stream stream, Call call) {
  call.stream = bits(stream);
  call.queued = true;
  return call;
}

template <class Graph>
Call nodeOf(Graph graph, Call call) {
  call.graph = bits(graph);
  return call;
}

template <class T, class Source = uint64_t>
Call linked(Link link, Call call, T address, Source source = 0) {
  call.link = link;
  call.address = bits(address);
  call.source = bits(source);
  return call;
}

Call allocation(const char* space, uint64_t address, uint64_t bytes) {
  return {"alloc", space, bytes, 0, address};
}

Call pitched(uint64_t address, uint64_t pitch, uint64_t width, uint64_t rows) {
  return {"alloc", "device", std::max(pitch, width) * rows, width * rows, address};
}

template <class T>
Call release(T address) {
  return {"free", nullptr, 0, 0, bits(address)};
}
Call pin(void* address, uint64_t bytes) { return {"pin", "pinned", bytes, 0, bits(address)}; }
Call unpin(void* address) { return {"unpin", nullptr, 0, 0, bits(address)}; }

template <class To, class From>
Call copy(To to, From from, uint64_t bytes, const char* direction) {
  return {"copy", nullptr, bytes, 0, bits(to), bits(from), 0, direction};
}

const char* directionOf(cudaMemcpyKind kind) {
  switch (kind) {
    case cudaMemcpyHostToHost: return "host-to-host";
    case cudaMemcpyHostToDevice: return kToDevice;
    case cudaMemcpyDeviceToHost: return kToHost;
    case cudaMemcpyDeviceToDevice: return kOnDevice;
    default: return nullptr;
  }
}

/// In a copy, the address 0 stands for a symbol or an array, which is always on the device.
constexpr uint64_t kOpaque = 0;

uint64_t volume(uint64_t width, uint64_t height, uint64_t depth) {
  return width * std::max<uint64_t>(height, 1) * std::max<uint64_t>(depth, 1);
}

Call array(uint64_t handle, const cudaChannelFormatDesc* format, cudaExtent extent) {
  const uint64_t element =
      format != nullptr ? (format->x + format->y + format->z + format->w) / 8 : 0;
  return allocation("device", handle, element * volume(extent.width, extent.height, extent.depth));
}

template <class Shape>
Call driverArray(uint64_t handle, const Shape* shape) {
  if (shape == nullptr) return allocation("device", handle, 0);
  uint64_t depth = 1;
  if constexpr (std::is_same_v<Shape, CUDA_ARRAY3D_DESCRIPTOR>) depth = shape->Depth;
  return allocation(
      "device", handle,
      elementBytes(shape->Format, shape->NumChannels) * volume(shape->Width, shape->Height, depth));
}

/// With an array on either side, the extent counts its elements.
template <class Shape>
Call copy3D(const Shape* p) {
  if (p == nullptr) return {"copy"};
  Call call = copy(p->dstPtr.ptr, p->srcPtr.ptr,
                   p->extent.width * p->extent.height * p->extent.depth, kOnDevice);
  if constexpr (std::is_same_v<Shape, cudaMemcpy3DParms>) call.direction = directionOf(p->kind);
  call.elementsOf = bits(p->srcArray != nullptr ? p->srcArray : p->dstArray);
  return call;
}

template <class Shape>
Call driverCopy(const Shape* p) {
  if (p == nullptr) return {"copy"};
  const auto side = [](CUmemorytype type, const void* host, CUdeviceptr device) -> uint64_t {
    if (type == CU_MEMORYTYPE_ARRAY) return kOpaque;
    return type == CU_MEMORYTYPE_HOST ? bits(host) : device;
  };
  uint64_t bytes = p->WidthInBytes * p->Height;
  if constexpr (!std::is_same_v<Shape, CUDA_MEMCPY2D>) bytes *= p->Depth;
  return copy(side(p->dstMemoryType, p->dstHost, p->dstDevice),
              side(p->srcMemoryType, p->srcHost, p->srcDevice), bytes, nullptr);
}

Call physicalMemory(uint64_t handle, uint64_t bytes, const CUmemAllocationProp* properties) {
  const bool onHost =
      properties != nullptr && properties->location.type != CU_MEM_LOCATION_TYPE_DEVICE;
  return allocation(onHost ? "pinned" : "device", handle, bytes);
}

template <class Parameters>
Call allocationNode(const Parameters* p, bool succeeded) {
  return succeeded ? allocation("device", bits(p->dptr), p->bytesize) : Call{};
}

// `p` is the call's parameter block and `ok` says whether it succeeded. The per-thread-stream twin
// of a function has an id of its own and the same parameters.
#define DECODE(id, name, ...)                                                 \
  table[id] = [](const void* raw, [[maybe_unused]] bool ok) -> Call {         \
    [[maybe_unused]] const auto& p = *static_cast<const name##_params*>(raw); \
    return __VA_ARGS__;                                                       \
  }
#define RUNTIME(name, ...) DECODE(CUPTI_RUNTIME_TRACE_CBID_##name, name, __VA_ARGS__)
#define DRIVER(name, ...) DECODE(CUPTI_DRIVER_TRACE_CBID_##name, name, __VA_ARGS__)
#define RUNTIME_TWINS(name, version, twin, ...)     \
  RUNTIME(name##_##version, __VA_ARGS__);           \
  table[CUPTI_RUNTIME_TRACE_CBID_##name##_##twin] = \
      table[CUPTI_RUNTIME_TRACE_CBID_##name##_##version]
#define DRIVER_TWINS(name, twin, ...) \
  DRIVER(name, __VA_ARGS__);          \
  table[CUPTI_DRIVER_TRACE_CBID_##name##_##twin] = table[CUPTI_DRIVER_TRACE_CBID_##name]

Call waitForDevice(const void* /*parameters*/, bool /*succeeded*/) { return {"sync"}; }
Call releaseEverything(const void* /*parameters*/, bool /*succeeded*/) { return {"free"}; }

void addRuntimeMemory(Decoders& table) {
  RUNTIME(cudaMalloc_v3020, allocation("device", output(p.devPtr, ok), p.size));
  RUNTIME(cudaMallocManaged_v6000, allocation("managed", output(p.devPtr, ok), p.size));
  RUNTIME_TWINS(cudaMallocAsync, v11020, ptsz_v11020,
                on(p.hStream, allocation("device", output(p.devPtr, ok), p.size)));
  RUNTIME_TWINS(cudaMallocFromPoolAsync, v11020, ptsz_v11020,
                on(p.stream, allocation("device", output(p.ptr, ok), p.size)));
  RUNTIME(cudaMallocPitch_v3020,
          pitched(output(p.devPtr, ok), output(p.pitch, ok), p.width, p.height));
  RUNTIME(cudaMalloc3D_v3020,
          pitched(ok ? bits(p.pitchedDevPtr->ptr) : 0, ok ? p.pitchedDevPtr->pitch : 0,
                  p.extent.width, p.extent.height * p.extent.depth));
  RUNTIME(cudaMallocArray_v3020, array(output(p.array, ok), p.desc, {p.width, p.height, 1}));
  RUNTIME(cudaMalloc3DArray_v3020, array(output(p.array, ok), p.desc, p.extent));
  RUNTIME(cudaMallocMipmappedArray_v5000, array(output(p.mipmappedArray, ok), p.desc, p.extent));
  RUNTIME(cudaMallocHost_v3020, allocation("pinned", output(p.ptr, ok), p.size));
  RUNTIME(cudaHostAlloc_v3020, allocation("pinned", output(p.pHost, ok), p.size));
  RUNTIME(cudaHostRegister_v4000, pin(p.ptr, p.size));
  RUNTIME(cudaHostUnregister_v4000, unpin(p.ptr));
  RUNTIME(cudaFree_v3020, release(p.devPtr));
  RUNTIME_TWINS(cudaFreeAsync, v11020, ptsz_v11020, on(p.hStream, release(p.devPtr)));
  RUNTIME(cudaFreeHost_v3020, release(p.ptr));
  RUNTIME(cudaFreeArray_v3020, release(p.array));
  RUNTIME(cudaFreeMipmappedArray_v5000, release(p.mipmappedArray));
  table[CUPTI_RUNTIME_TRACE_CBID_cudaDeviceReset_v3020] = releaseEverything;
}

void addRuntimeCopies(Decoders& table) {
#define COPY(name, to, from, bytes)                                                   \
  RUNTIME_TWINS(name, v3020, ptds_v7000, copy(to, from, bytes, directionOf(p.kind))); \
  RUNTIME_TWINS(name##Async, v3020, ptsz_v7000,                                       \
                on(p.stream, copy(to, from, bytes, directionOf(p.kind))))
  COPY(cudaMemcpy, p.dst, p.src, p.count);
  COPY(cudaMemcpyToSymbol, kOpaque, p.src, p.count);
  COPY(cudaMemcpyFromSymbol, p.dst, kOpaque, p.count);
  COPY(cudaMemcpyToArray, kOpaque, p.src, p.count);
  COPY(cudaMemcpyFromArray, p.dst, kOpaque, p.count);
  COPY(cudaMemcpy2D, p.dst, p.src, p.width * p.height);
  COPY(cudaMemcpy2DToArray, kOpaque, p.src, p.width * p.height);
  COPY(cudaMemcpy2DFromArray, p.dst, kOpaque, p.width * p.height);
#undef COPY
  RUNTIME_TWINS(cudaMemcpy3D, v3020, ptds_v7000, copy3D(p.p));
  RUNTIME_TWINS(cudaMemcpy3DAsync, v3020, ptsz_v7000, on(p.stream, copy3D(p.p)));
  RUNTIME_TWINS(cudaMemcpy3DPeer, v4000, ptds_v7000, copy3D(p.p));
  RUNTIME_TWINS(cudaMemcpy3DPeerAsync, v4000, ptsz_v7000, on(p.stream, copy3D(p.p)));
  RUNTIME_TWINS(cudaMemcpyArrayToArray, v3020, ptds_v7000,
                copy(kOpaque, kOpaque, p.count, kOnDevice));
  RUNTIME_TWINS(cudaMemcpy2DArrayToArray, v3020, ptds_v7000,
                copy(kOpaque, kOpaque, p.width * p.height, kOnDevice));
  RUNTIME(cudaMemcpyPeer_v4000, copy(p.dst, p.src, p.count, kOnDevice));
  RUNTIME(cudaMemcpyPeerAsync_v4000, on(p.stream, copy(p.dst, p.src, p.count, kOnDevice)));
}

void addRuntimeWork(Decoders& table) {
  table[CUPTI_RUNTIME_TRACE_CBID_cudaDeviceSynchronize_v3020] = waitForDevice;
  table[CUPTI_RUNTIME_TRACE_CBID_cudaEventSynchronize_v3020] = waitForDevice;
  RUNTIME_TWINS(cudaStreamSynchronize, v3020, ptsz_v7000, on(p.stream, {"sync"}));
  RUNTIME_TWINS(cudaLaunchKernel, v7000, ptsz_v7000, on(p.stream, {"launch"}));
  RUNTIME_TWINS(cudaLaunchCooperativeKernel, v9000, ptsz_v9000, on(p.stream, {"launch"}));
  RUNTIME_TWINS(cudaLaunchKernelExC, v11060, ptsz_v11060,
                on(ok ? p.config->stream : nullptr, {"launch"}));
}

template <class Executable, class Graph>
Call instantiation(Executable executable, Graph graph, uint64_t flags) {
  Call call = linked(Link::Instantiate, {}, executable, graph);
  call.freesOnLaunch = (flags & CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH) != 0;
  return call;
}

void addRuntimeGraphs(Decoders& table) {
  RUNTIME_TWINS(cudaGraphLaunch, v10000, ptsz_v10000,
                linked(Link::LaunchGraph, on(p.stream, {"launch"}), p.graphExec));
  RUNTIME(cudaGraphDestroy_v10000, linked(Link::DestroyGraph, {}, p.graph));
  RUNTIME(cudaGraphExecUpdate_v10020, linked(Link::UpdateGraph, {}, p.hGraphExec, p.hGraph));
  RUNTIME(cudaGraphClone_v10000,
          linked(Link::CloneGraph, {}, output(p.pGraphClone, ok), p.originalGraph));
  RUNTIME(cudaGraphInstantiateWithFlags_v11040,
          instantiation(output(p.pGraphExec, ok), p.graph, p.flags));
#if CUDA_VERSION >= 12000
  RUNTIME(cudaGraphInstantiate_v12000, instantiation(output(p.pGraphExec, ok), p.graph, p.flags));
  RUNTIME_TWINS(
      cudaGraphInstantiateWithParams, v12000, ptsz_v12000,
      instantiation(output(p.pGraphExec, ok), p.graph, ok ? p.instantiateParams->flags : 0));
#else
  RUNTIME(cudaGraphInstantiate_v10000,
          linked(Link::Instantiate, {}, output(p.pGraphExec, ok), p.graph));
#endif
  RUNTIME(cudaGraphAddMemcpyNode_v10000, nodeOf(p.graph, copy3D(p.pCopyParams)));
  RUNTIME(cudaGraphAddMemcpyNode1D_v11010,
          nodeOf(p.graph, copy(p.dst, p.src, p.count, directionOf(p.kind))));
  RUNTIME(cudaGraphAddMemAllocNode_v11040, nodeOf(p.graph, allocationNode(p.nodeParams, ok)));
  RUNTIME(cudaGraphAddMemFreeNode_v11040, nodeOf(p.graph, release(p.dptr)));
}

void addDriverMemory(Decoders& table) {
  DRIVER(cuMemAlloc_v2, allocation("device", output(p.dptr, ok), p.bytesize));
  DRIVER(cuMemAllocManaged, allocation("managed", output(p.dptr, ok), p.bytesize));
  DRIVER_TWINS(cuMemAllocAsync, ptsz,
               on(p.hStream, allocation("device", output(p.dptr, ok), p.bytesize)));
  DRIVER_TWINS(cuMemAllocFromPoolAsync, ptsz,
               on(p.hStream, allocation("device", output(p.dptr, ok), p.bytesize)));
  DRIVER(cuMemAllocPitch_v2,
         pitched(output(p.dptr, ok), output(p.pPitch, ok), p.WidthInBytes, p.Height));
  DRIVER(cuMemCreate, physicalMemory(output(p.handle, ok), p.size, p.prop));
  DRIVER(cuMemMap, linked(Link::Map, {}, p.ptr, p.handle));
  DRIVER(cuMemUnmap, linked(Link::Unmap, {"free", nullptr, p.size}, p.ptr));
  DRIVER(cuArrayCreate_v2, driverArray(output(p.pHandle, ok), p.pAllocateArray));
  DRIVER(cuArray3DCreate_v2, driverArray(output(p.pHandle, ok), p.pAllocateArray));
  DRIVER(cuMemAllocHost_v2, allocation("pinned", output(p.pp, ok), p.bytesize));
  DRIVER(cuMemHostAlloc, allocation("pinned", output(p.pp, ok), p.bytesize));
  DRIVER(cuMemHostRegister_v2, pin(p.p, p.bytesize));
  DRIVER(cuMemHostUnregister, unpin(p.p));
  DRIVER(cuMemFree_v2, release(p.dptr));
  DRIVER_TWINS(cuMemFreeAsync, ptsz, on(p.hStream, release(p.dptr)));
  DRIVER(cuMemFreeHost, release(p.p));
  DRIVER(cuMemRelease, linked(Link::Release, {"free"}, p.handle));
  DRIVER(cuMipmappedArrayCreate, driverArray(output(p.pHandle, ok), p.pMipmappedArrayDesc));
  DRIVER(cuMipmappedArrayDestroy, release(p.hMipmappedArray));
  table[CUPTI_DRIVER_TRACE_CBID_cuDevicePrimaryCtxReset_v2] = releaseEverything;
  table[CUPTI_DRIVER_TRACE_CBID_cuCtxDestroy_v2] = releaseEverything;
  DRIVER(cuArrayDestroy, release(p.hArray));
}

void addDriverCopies(Decoders& table) {
#define COPY(name, to, from, direction)                                  \
  DRIVER_TWINS(name##_v2, ptds, copy(to, from, p.ByteCount, direction)); \
  DRIVER_TWINS(name##Async_v2, ptsz, on(p.hStream, copy(to, from, p.ByteCount, direction)))
  COPY(cuMemcpyHtoD, p.dstDevice, p.srcHost, kToDevice);
  COPY(cuMemcpyDtoH, p.dstHost, p.srcDevice, kToHost);
  COPY(cuMemcpyDtoD, p.dstDevice, p.srcDevice, kOnDevice);
  COPY(cuMemcpyHtoA, kOpaque, p.srcHost, kToDevice);
  COPY(cuMemcpyAtoH, p.dstHost, kOpaque, kToHost);
#undef COPY
  DRIVER_TWINS(cuMemcpyDtoA_v2, ptds, copy(kOpaque, p.srcDevice, p.ByteCount, kOnDevice));
  DRIVER_TWINS(cuMemcpyAtoD_v2, ptds, copy(p.dstDevice, kOpaque, p.ByteCount, kOnDevice));
  DRIVER_TWINS(cuMemcpyAtoA_v2, ptds, copy(kOpaque, kOpaque, p.ByteCount, kOnDevice));
  DRIVER_TWINS(cuMemcpy3DPeer, ptds, driverCopy(p.pCopy));
  DRIVER_TWINS(cuMemcpy3DPeerAsync, ptsz, on(p.hStream, driverCopy(p.pCopy)));
  DRIVER_TWINS(cuMemcpy, ptds, copy(p.dst, p.src, p.ByteCount, nullptr));
  DRIVER_TWINS(cuMemcpyAsync, ptsz, on(p.hStream, copy(p.dst, p.src, p.ByteCount, nullptr)));
  DRIVER_TWINS(cuMemcpyPeer, ptds, copy(p.dstDevice, p.srcDevice, p.ByteCount, kOnDevice));
  DRIVER_TWINS(cuMemcpyPeerAsync, ptsz,
               on(p.hStream, copy(p.dstDevice, p.srcDevice, p.ByteCount, kOnDevice)));
  DRIVER_TWINS(cuMemcpy2D_v2, ptds, driverCopy(p.pCopy));
  DRIVER_TWINS(cuMemcpy2DUnaligned_v2, ptds, driverCopy(p.pCopy));
  DRIVER_TWINS(cuMemcpy2DAsync_v2, ptsz, on(p.hStream, driverCopy(p.pCopy)));
  DRIVER_TWINS(cuMemcpy3D_v2, ptds, driverCopy(p.pCopy));
  DRIVER_TWINS(cuMemcpy3DAsync_v2, ptsz, on(p.hStream, driverCopy(p.pCopy)));
}

void addDriverWork(Decoders& table) {
  table[CUPTI_DRIVER_TRACE_CBID_cuCtxSynchronize] = waitForDevice;
#if CUDA_VERSION >= 13000
  table[CUPTI_DRIVER_TRACE_CBID_cuCtxSynchronize_v2] = waitForDevice;
#endif
  table[CUPTI_DRIVER_TRACE_CBID_cuEventSynchronize] = waitForDevice;
  DRIVER_TWINS(cuStreamSynchronize, ptsz, on(p.hStream, {"sync"}));
  DRIVER_TWINS(cuLaunchKernel, ptsz, on(p.hStream, {"launch"}));
  DRIVER_TWINS(cuLaunchCooperativeKernel, ptsz, on(p.hStream, {"launch"}));
  DRIVER_TWINS(cuLaunchKernelEx, ptsz, on(ok ? p.config->hStream : nullptr, {"launch"}));
}

void addDriverGraphs(Decoders& table) {
  DRIVER_TWINS(cuGraphLaunch, ptsz, linked(Link::LaunchGraph, on(p.hStream, {"launch"}), p.hGraph));
  DRIVER(cuGraphDestroy, linked(Link::DestroyGraph, {}, p.hGraph));
  DRIVER(cuGraphInstantiateWithFlags, instantiation(output(p.phGraphExec, ok), p.hGraph, p.flags));
  DRIVER(cuGraphClone, linked(Link::CloneGraph, {}, output(p.phGraphClone, ok), p.originalGraph));
#if CUDA_VERSION >= 12000
  DRIVER_TWINS(
      cuGraphInstantiateWithParams, ptsz,
      instantiation(output(p.phGraphExec, ok), p.hGraph, ok ? p.instantiateParams->flags : 0));
  DRIVER(cuGraphExecUpdate_v2, linked(Link::UpdateGraph, {}, p.hGraphExec, p.hGraph));
#else
  DRIVER(cuGraphExecUpdate, linked(Link::UpdateGraph, {}, p.hGraphExec, p.hGraph));
#endif
  DRIVER(cuGraphAddMemcpyNode, nodeOf(p.hGraph, driverCopy(p.copyParams)));
  DRIVER(cuGraphAddMemAllocNode, nodeOf(p.hGraph, allocationNode(p.nodeParams, ok)));
  DRIVER(cuGraphAddMemFreeNode, nodeOf(p.hGraph, release(p.dptr)));
}

}  // namespace

Decoders runtimeDecoders() {
  Decoders table;
  addRuntimeMemory(table);
  addRuntimeCopies(table);
  addRuntimeWork(table);
  addRuntimeGraphs(table);
  return table;
}

Decoders driverDecoders() {
  Decoders table;
  addDriverMemory(table);
  addDriverCopies(table);
  addDriverWork(table);
  addDriverGraphs(table);
  return table;
}

}  // namespace vramscope::tracer
