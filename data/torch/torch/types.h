// The namespace `torch`, without the front end for training, which extensions seldom use and which
// takes most of the time of a parse.
#pragma once

#include <ATen/ATen.h>
#include <torch/library.h>

#include <iostream>

namespace torch {

using namespace at;
using std::nullopt;
using std::optional;
using Dtype = at::ScalarType;

constexpr Dtype kUInt8 = at::kByte;
constexpr Dtype kInt8 = at::kChar;
constexpr Dtype kInt16 = at::kShort;
constexpr Dtype kInt32 = at::kInt;
constexpr Dtype kInt64 = at::kLong;
constexpr Dtype kFloat16 = at::kHalf;
constexpr Dtype kFloat32 = at::kFloat;
constexpr Dtype kFloat64 = at::kDouble;
constexpr Dtype kU8 = at::kByte;
constexpr Dtype kI8 = at::kChar;
constexpr Dtype kI16 = at::kShort;
constexpr Dtype kI32 = at::kInt;
constexpr Dtype kI64 = at::kLong;
constexpr Dtype kF16 = at::kHalf;
constexpr Dtype kF32 = at::kFloat;
constexpr Dtype kF64 = at::kDouble;

struct NoGradGuard {};

namespace autograd {
using Variable = at::Tensor;
using variable_list = std::vector<at::Tensor>;
using tensor_list = std::vector<at::Tensor>;
}  // namespace autograd

}  // namespace torch
