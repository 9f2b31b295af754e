// The most that Thrust's algorithms request at one time, and the scratch that CUB's ask for, in
// bytes: what the bounds of docs/footprint.md have to hold. Compile with -DELEMENT=TYPE for a number, or
// with -DWIDTH=BYTES for a struct.

#include <thrust/adjacent_difference.h>
#include <thrust/binary_search.h>
#include <thrust/count.h>
#include <thrust/equal.h>
#include <thrust/extrema.h>
#include <thrust/find.h>
#include <thrust/inner_product.h>
#include <thrust/logical.h>
#include <thrust/merge.h>
#include <thrust/partition.h>
#include <thrust/remove.h>
#include <thrust/scan.h>
#include <thrust/sort.h>
#include <thrust/unique.h>

#include <cub/cub.cuh>

#include "probe.h"

#ifdef WIDTH
struct T {
  int parts[WIDTH / sizeof(int)];
  T() = default;
  __host__ __device__ T(int first) : parts{first} {}
  __host__ __device__ explicit operator int() const { return parts[0]; }
  __host__ __device__ T operator+(const T& other) const { return parts[0] + other.parts[0]; }
  __host__ __device__ T operator-(const T& other) const { return parts[0] - other.parts[0]; }
  __host__ __device__ T operator*(const T& other) const { return parts[0] * other.parts[0]; }
  __host__ __device__ bool operator<(const T& other) const { return parts[0] < other.parts[0]; }
  __host__ __device__ bool operator==(const T& other) const { return parts[0] == other.parts[0]; }
};
constexpr int kCounts[] = {1, 1000, 10'000, 100'000, 1'000'000};
#else
using T = ELEMENT;
constexpr int kCounts[] = {1, 1000, 100'000, 10'000'000, 100'000'000};
#endif

struct Counter {
  using value_type = char;
  char* allocate(std::ptrdiff_t bytes) {
    most = std::max(most, live += bytes);
    return static_cast<char*>(take(bytes));
  }
  void deallocate(char* pointer, size_t bytes) { live -= bytes, cudaFree(pointer); }
  size_t live = 0, most = 0;
};

struct Odd {
  __host__ __device__ bool operator()(T value) const { return static_cast<int>(value) % 2; }
};
struct Before {
  __host__ __device__ bool operator()(T a, T b) const { return a < b; }
};

#define THRUST(name, ...)                                   \
  std::printf("\nthrust::%-32s", #name);                    \
  for (const int n : kCounts) {                             \
    Counter counter;                                        \
    thrust::name(thrust::cuda::par(counter), __VA_ARGS__);  \
    std::printf(" %11zu", counter.most);                    \
  }
#define CUB(name, ...)                      \
  std::printf("\ncub::%-35s", #name);       \
  for (const int n : kCounts) {             \
    size_t bytes = 0;                       \
    cub::name(nullptr, bytes, __VA_ARGS__); \
    std::printf(" %11zu", bytes);           \
  }

int main() {
  T *a, *b, *c, *d;
  for (T** data : {&a, &b, &c, &d}) {
    *data = static_cast<T*>(take(2 * sizeof(T) * kCounts[4]));
    cudaMemset(*data, 0, 2 * sizeof(T) * kCounts[4]);
  }
  int* numbers = static_cast<int*>(take(2 * sizeof(int) * kCounts[4]));
  cudaMemset(numbers, 0, 2 * sizeof(int) * kCounts[4]);
  cub::DoubleBuffer<T> keys(a, b), values(c, d);
  THRUST(reduce, a, a + n);
  THRUST(count_if, a, a + n, Odd());
  THRUST(inner_product, a, a + n, b, T());
  THRUST(min_element, a, a + n);
  THRUST(minmax_element, a, a + n);
  THRUST(find_if, a, a + n, Odd());
  THRUST(equal, a, a + n, b);
  THRUST(inclusive_scan, a, a + n, b);
  THRUST(exclusive_scan_by_key, a, a + n, b, c);
  THRUST(adjacent_difference, a, a + n, b);
  THRUST(copy_if, a, a + n, b, Odd());
  THRUST(remove_if, a, a + n, Odd());
  THRUST(unique, a, a + n);
  THRUST(unique_by_key, a, a + n, b);
  THRUST(partition, a, a + n, Odd());
  THRUST(reduce_by_key, a, a + n, b, c, d);
  THRUST(merge, a, a + n, b, b + n, c);
  THRUST(lower_bound, a, a + n, b, b + n, numbers);
  THRUST(sort, a, a + n);
  THRUST(sort, a, a + n, Before());
  THRUST(sort_by_key, a, a + n, b);
  THRUST(sort_by_key, a, a + n, b, Before());
  CUB(DeviceReduce::Sum, a, b, n);
  CUB(DeviceScan::ExclusiveSum, a, b, n);
  CUB(DeviceSelect::If, a, b, numbers, n, Odd());
  CUB(DevicePartition::If, a, b, numbers, n, Odd());
  CUB(DeviceRunLengthEncode::Encode, a, b, numbers, numbers, n);
  CUB(DeviceAdjacentDifference::SubtractLeft, a, n);
  CUB(DeviceMergeSort::SortKeys, a, n, Before());
  CUB(DeviceSegmentedReduce::Sum, a, b, n, numbers, numbers + 1);
  THRUST(stable_partition, a, a + n, Odd());
  THRUST(unique_copy, a, a + n, b);
  THRUST(inclusive_scan_by_key, a, a + n, b, c);
  THRUST(reduce_by_key, numbers, numbers + n, b, numbers + n, d);
  THRUST(sort_by_key, numbers, numbers + n, b);
  THRUST(copy, a, a + n, b);
  CUB(DeviceSelect::Unique, a, b, numbers, n);
  CUB(DeviceSelect::UniqueByKey, a, b, c, d, numbers, n);
  CUB(DeviceMergeSort::SortPairs, a, b, n, Before());
  CUB(DeviceMergeSort::SortPairsCopy, numbers, b, numbers, d, n, cuda::std::less<int>());
  CUB(DeviceRadixSort::SortPairs, numbers, numbers, c, d, n);
#ifndef WIDTH
  CUB(DeviceRadixSort::SortKeys, a, b, n);
  CUB(DeviceRadixSort::SortKeys, keys, n);
  CUB(DeviceRadixSort::SortPairs, a, b, c, d, n);
  CUB(DeviceRadixSort::SortPairs, keys, values, n);
  CUB(DeviceRadixSort::SortKeys, a, b, n, 0, 8);
#endif
  std::printf("\n");
}
