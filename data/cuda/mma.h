/* The types that signatures name. Device functions' bodies are not read, so little else counts. */
#pragma once

#include "cuda_bf16.h"

namespace nvcuda {
namespace wmma {

struct matrix_a;
struct matrix_b;
struct accumulator;
struct row_major;
struct col_major;
enum layout_t { mem_row_major, mem_col_major };
template <class Use, int M, int N, int K, class Element, class Layout = void>
struct fragment {};

}  // namespace wmma
}  // namespace nvcuda
