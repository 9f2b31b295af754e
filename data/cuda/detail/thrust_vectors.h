/* Thrust's vectors and allocators. Members are declared only: the analyzer models the containers.
 */
#pragma once

#include <initializer_list>
#include <memory>
#include <vector>

#include "thrust_algorithms.h"

namespace thrust {
namespace detail {

template <class T, class Allocator>
class vector_base {
  using Pointer = typename std::allocator_traits<Allocator>::pointer;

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
  Pointer insert(Pointer position, const T& value);
  void insert(Pointer position, size_type count, const T& value);
  Pointer erase(Pointer position);
  Pointer erase(Pointer first, Pointer last);

 private:
  T* storage_;
  size_type size_, capacity_;
};

}  // namespace detail

#define VRAMSCOPE_THRUST_ALLOCATOR(name)                \
  template <class T>                                    \
  class name {                                          \
   public:                                              \
    using value_type = T;                               \
    using pointer = device_ptr<T>;                      \
    pointer allocate(std::size_t count);                \
    void deallocate(pointer memory, std::size_t count); \
  };
VRAMSCOPE_THRUST_ALLOCATOR(device_allocator)
VRAMSCOPE_THRUST_ALLOCATOR(universal_allocator)

template <class T>
device_ptr<T> device_malloc(std::size_t count);
template <class T>
void device_free(device_ptr<T> memory);

#define VRAMSCOPE_THRUST_VECTOR(name, DefaultAllocator)                    \
  template <class T, class Allocator = DefaultAllocator>                   \
  class name : public detail::vector_base<T, Allocator> {                  \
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
VRAMSCOPE_THRUST_VECTOR(device_vector, device_allocator<T>)
VRAMSCOPE_THRUST_VECTOR(universal_vector, universal_allocator<T>)
VRAMSCOPE_THRUST_VECTOR(host_vector, std::allocator<T>)

}  // namespace thrust
