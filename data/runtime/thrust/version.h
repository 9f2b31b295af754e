// Adds the names that Thrust has dropped since CUDA 12.
#pragma once
#include_next <thrust/version.h>

#if THRUST_VERSION >= 300000
namespace thrust {

template <class Argument, class Result>
struct unary_function {
  using argument_type = Argument;
  using result_type = Result;
};

template <class First, class Second, class Result>
struct binary_function {
  using first_argument_type = First;
  using second_argument_type = Second;
  using result_type = Result;
};

template <class = void>
struct identity {
  template <class T>
  __attribute__((host, device)) const T& operator()(const T& value) const {
    return value;
  }
};

}  // namespace thrust
#endif
