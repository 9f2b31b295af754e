#pragma once

#include <cstddef>
#include <iterator>

#include "../cuda_runtime.h"

namespace thrust {

template <class T>
class device_ptr {
 public:
  using value_type = T;
  using difference_type = std::ptrdiff_t;
  using pointer = device_ptr;
  using reference = T&;
  using iterator_category = std::random_access_iterator_tag;

  device_ptr() = default;
  explicit device_ptr(T* raw) : raw_(raw) {}
  template <class Other>
  device_ptr(const device_ptr<Other>& other) : raw_(other.get()) {}

  T* get() const { return raw_; }
  T& operator*() const { return *raw_; }
  T& operator[](difference_type index) const { return raw_[index]; }
  device_ptr<T> operator+(difference_type count) const { return device_ptr(raw_ + count); }
  device_ptr<T> operator-(difference_type count) const { return device_ptr(raw_ - count); }
  difference_type operator-(device_ptr other) const { return raw_ - other.raw_; }
  device_ptr& operator+=(difference_type count) { return *this = *this + count; }
  device_ptr& operator++() { return *this += 1; }
  bool operator==(device_ptr other) const { return raw_ == other.raw_; }
  bool operator!=(device_ptr other) const { return raw_ != other.raw_; }

 private:
  T* raw_ = nullptr;
};

template <class T>
device_ptr<T> device_pointer_cast(T* raw) {
  return device_ptr<T>(raw);
}

template <class T>
T* raw_pointer_cast(device_ptr<T> pointer) {
  return pointer.get();
}

template <class T>
T* raw_pointer_cast(T* raw) {
  return raw;
}

}  // namespace thrust
