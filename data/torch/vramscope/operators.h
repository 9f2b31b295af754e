// Read before each unit that uses PyTorch. Each operator of PyTorch's own at::Tensor ends in a
// function `at::_ops::NAME::call`, and these headers define those that are known. Any other has no
// body, and is a gap.
#pragma once

#include <ATen/core/Tensor.h>
// These need the whole of at::Tensor.
#include <ATen/core/IListRef.h>
#include <vramscope/elementwise.h>
#include <vramscope/views.h>
