/* Thrust's most used algorithms, loosely typed: any arguments are taken, with or without a policy.
 */
#pragma once

#include <functional>
#include <tuple>
#include <type_traits>

#include "../thrust/device_ptr.h"

namespace thrust {

using std::equal_to;
using std::greater;
using std::less;
using std::minus;
using std::multiplies;
using std::negate;
using std::not_equal_to;
using std::pair;
using std::plus;
template <class T = void>
struct maximum {};
template <class T = void>
struct minimum {};

namespace detail {

struct policy {
  policy on(cudaStream_t stream) const;
};

/* The type of the argument at `Index`, not counting a leading policy. */
template <std::size_t Index, class... A>
struct argument_at : std::tuple_element<Index, std::tuple<A...>> {};
template <std::size_t Index, class... A>
struct argument_at<Index, policy, A...> : argument_at<Index, A...> {};
template <std::size_t Index, class... A>
using argument = typename argument_at<Index, A...>::type;

template <class... A>
using element = typename std::iterator_traits<argument<0, A...>>::value_type;

}  // namespace detail

extern const detail::policy host, device, seq;
namespace cuda {
extern const detail::policy par, par_nosync;
}

template <class... A>
void fill(A... arguments);
template <class... A>
void generate(A... arguments);
template <class... A>
void sequence(A... arguments);
template <class... A>
void for_each(A... arguments);
template <class... A>
void transform(A... arguments);
template <class... A>
void sort(A... arguments);
template <class... A>
void stable_sort(A... arguments);
template <class... A>
void sort_by_key(A... arguments);
template <class... A>
bool is_sorted(A... arguments);
template <class... A>
std::ptrdiff_t count(A... arguments);
template <class... A>
std::ptrdiff_t count_if(A... arguments);
template <class... A>
detail::element<A...> reduce(A... arguments);
template <class... A>
detail::argument<3, A...> transform_reduce(A... arguments);
template <class... A>
detail::argument<3, A...> inner_product(A... arguments);
template <class... A>
detail::argument<2, A...> copy(A... arguments);
template <class... A>
detail::argument<2, A...> copy_n(A... arguments);
template <class... A>
detail::argument<2, A...> inclusive_scan(A... arguments);
template <class... A>
detail::argument<2, A...> exclusive_scan(A... arguments);
template <class... A>
detail::argument<0, A...> unique(A... arguments);
template <class... A>
detail::argument<0, A...> min_element(A... arguments);
template <class... A>
detail::argument<0, A...> max_element(A... arguments);

}  // namespace thrust
