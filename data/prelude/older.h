// The functions of CUDA 11 and 12 that later toolkits have dropped. Being templates, they yield to
// a program's own stand-ins. The built-in declarations have them already.
#pragma once
#pragma clang system_header

#if CUDART_VERSION >= 13000 && !defined(VRAMSCOPE_BEGIN_C)
template <class = void>
cudaError_t cudaThreadSynchronize();
template <class = void>
cudaError_t cudaThreadExit();
template <class = void>
cudaError_t cudaMemAdvise(const void* memory, size_t bytes, cudaMemoryAdvise advice, int device);
template <class = void>
cudaError_t cudaMemPrefetchAsync(const void* memory, size_t bytes, int device,
                                 cudaStream_t stream = 0);
#endif
