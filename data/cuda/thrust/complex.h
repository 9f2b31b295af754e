#pragma once

namespace thrust {

template <typename T>
struct complex {
  complex() = default;
  __host__ __device__ complex(const T& re, const T& im = T()) : re_(re), im_(im) {}
  __host__ __device__ T real() const { return re_; }
  __host__ __device__ T imag() const { return im_; }

 private:
  T re_, im_;
};

}  // namespace thrust
