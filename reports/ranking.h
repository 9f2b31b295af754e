#pragma once

#include <functional>
#include <map>
#include <type_traits>
#include <vector>

namespace vramscope {

/// The items with the greatest key first; items with equal keys keep their order.
template <class T, class Key>
std::vector<T> rankedBy(const std::vector<T>& items, Key key) {
  std::multimap<std::decay_t<std::invoke_result_t<Key, const T&>>, const T*, std::greater<>> ranks;
  for (const T& item : items) ranks.emplace(key(item), &item);
  std::vector<T> ranked;
  ranked.reserve(items.size());
  for (const auto& [rank, item] : ranks) ranked.push_back(*item);
  return ranked;
}

}  // namespace vramscope
