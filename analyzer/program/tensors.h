#pragma once

// What the analysis knows of PyTorch beyond the code in data/torch/.

#include <llvm/ADT/StringRef.h>

#include <array>

#include "analyzer/ir/unit.h"

namespace vramscope::torch {

struct ElementType {
  llvm::StringRef name;  ///< As in Python, after `torch.`.
  int number;            ///< Of its at::ScalarType.
  int bytes;
};

inline constexpr auto kElementTypes = std::to_array<ElementType>({{"uint8", 0, 1},
                                                                  {"int8", 1, 1},
                                                                  {"int16", 2, 2},
                                                                  {"short", 2, 2},
                                                                  {"int32", 3, 4},
                                                                  {"int", 3, 4},
                                                                  {"int64", 4, 8},
                                                                  {"long", 4, 8},
                                                                  {"float16", 5, 2},
                                                                  {"half", 5, 2},
                                                                  {"float32", 6, 4},
                                                                  {"float", 6, 4},
                                                                  {"float64", 7, 8},
                                                                  {"double", 7, 8},
                                                                  {"complex32", 8, 4},
                                                                  {"complex64", 9, 8},
                                                                  {"complex128", 10, 16},
                                                                  {"bool", 11, 1},
                                                                  {"bfloat16", 15, 2},
                                                                  {"float8_e5m2", 23, 1},
                                                                  {"float8_e4m3fn", 24, 1},
                                                                  {"float8_e5m2fnuz", 25, 1},
                                                                  {"float8_e4m3fnuz", 26, 1},
                                                                  {"uint16", 27, 2},
                                                                  {"uint32", 28, 4},
                                                                  {"uint64", 29, 8}});

/// As in data/torch/vramscope/impl.h.
inline constexpr int kMostDimensions = 8;
inline constexpr int kLastSizes = 3;
inline constexpr int kImplBytes = 248;

/// Whether a class is a tensor, or has some, as a tuple or a vector of them does.
inline bool holdsTensors(const ir::Unit& code, const ir::Type& type) {
  const llvm::StringRef name = code.strings[type.name];
  return name.contains("at::Tensor") || std::ranges::any_of(type.leaves, [&](const ir::Leaf& leaf) {
           return code.strings[leaf.name].ends_with("impl_.tensor_");
         });
}

}  // namespace vramscope::torch
