/* Thrust's two vectors. Members are declared only: the analyzer models the containers. */
#pragma once

#include <initializer_list>
#include <memory>
#include <vector>

#include "thrust_algorithms.h"

namespace thrust {
namespace detail {

template <class T, class Pointer>
class vector_base {
 public:
  using value_type = T;
  using size_type = std::size_t;
  using pointer = Pointer;
  using iterator = Pointer;
  using const_iterator = Pointer;

  size_type size() const;
  size_type capacity() const;
  bool empty() const;
  Pointer data() const;
  Pointer begin() const;
  Pointer end() const;
  Pointer cbegin() const;
  Pointer cend() const;
  T& operator[](size_type index) const;
  T& front() const;
  T& back() const;

  void resize(size_type count);
  void resize(size_type count, const T& value);
  void reserve(size_type count);
  void shrink_to_fit();
  void clear();
  void push_back(const T& value);
  void pop_back();
  void swap(vector_base& other);
  void assign(size_type count, const T& value);
  template <class Iterator, class = decltype(*std::declval<Iterator>())>
  void assign(Iterator first, Iterator last);
  Pointer erase(Pointer first, Pointer last);

 private:
  T* storage_;
  size_type size_, capacity_;
};

}  // namespace detail

template <class T>
class device_allocator {};

#define VRAMSCOPE_THRUST_VECTOR(name, Pointer, DefaultAllocator)           \
  template <class T, class Allocator = DefaultAllocator>                   \
  class name : public detail::vector_base<T, Pointer> {                    \
   public:                                                                 \
    name();                                                                \
    explicit name(std::size_t count);                                      \
    name(std::size_t count, const T& value);                               \
    name(std::initializer_list<T> values);                                 \
    name(const name& other);                                               \
    name(name&& other) noexcept;                                           \
    template <class U, class P>                                            \
    name(const detail::vector_base<U, P>& other);                          \
    template <class U, class A>                                            \
    name(const std::vector<U, A>& other);                                  \
    template <class Iterator, class = decltype(*std::declval<Iterator>())> \
    name(Iterator first, Iterator last);                                   \
    ~name();                                                               \
    name& operator=(const name& other);                                    \
    name& operator=(name&& other) noexcept;                                \
    template <class U, class P>                                            \
    name& operator=(const detail::vector_base<U, P>& other);               \
    template <class U, class A>                                            \
    name& operator=(const std::vector<U, A>& other);                       \
  };
VRAMSCOPE_THRUST_VECTOR(device_vector, device_ptr<T>, device_allocator<T>)
VRAMSCOPE_THRUST_VECTOR(host_vector, T*, std::allocator<T>)

}  // namespace thrust
