#pragma once

#include <ATen/core/Tensor.h>
#include <vramscope/bindings.h>

namespace torch {
using Library = vramscope::torch::Bindings;
}

#define TORCH_LIBRARY_IMPL(name, key, library) \
  static void C10_CONCATENATE(vramscope_library_, __COUNTER__)(::torch::Library & library)
#define TORCH_LIBRARY(name, library) TORCH_LIBRARY_IMPL(name, , library)
#define TORCH_LIBRARY_FRAGMENT(name, library) TORCH_LIBRARY_IMPL(name, , library)
#define TORCH_SELECTIVE_NAME(name) name
#define TORCH_SELECTIVE_SCHEMA(schema) schema
#undef TORCH_FN
#define TORCH_FN(...) (__VA_ARGS__)
