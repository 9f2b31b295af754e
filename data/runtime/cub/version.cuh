// Adds the functors that CUB has dropped since CUDA 12.
#pragma once
#include_next <cub/version.cuh>

#if CUB_VERSION >= 300000
namespace cub {

#define VRAMSCOPE_FUNCTOR(Name, result)                                              \
  struct Name {                                                                      \
    template <class A, class B>                                                      \
    __attribute__((host, device)) auto operator()(const A& a, const B& b) const {    \
      return result;                                                                 \
    }                                                                                \
  };
VRAMSCOPE_FUNCTOR(Sum, a + b)
VRAMSCOPE_FUNCTOR(Difference, a - b)
VRAMSCOPE_FUNCTOR(Division, a / b)
VRAMSCOPE_FUNCTOR(Min, b < a ? b : a)
VRAMSCOPE_FUNCTOR(Max, a < b ? b : a)
VRAMSCOPE_FUNCTOR(Equality, a == b)
VRAMSCOPE_FUNCTOR(Inequality, a != b)
#undef VRAMSCOPE_FUNCTOR

}  // namespace cub
#endif
