#pragma once

// Writes random libraries whose entries share state, and calls them natively in random orders.

#include <cstdint>
#include <set>
#include <span>
#include <string>
#include <vector>

namespace vramscope::test {

/// Its entries are `void e<i>(bool big)`. A line allocates at most once.
struct Library {
  uint64_t seed = 0;
  size_t entries = 0;
  std::vector<std::string> lines;

  /// As a file of its own, in which the i-th of `lines` has the number i + 2.
  std::string source() const;
};

Library generateLibrary(uint64_t seed);

struct LibraryTruth {
  uint64_t peak = 0;  ///< The highest of all the sequences that were tried.
  /// The numbers of the lines that go on allocating when one call is repeated for long.
  std::set<size_t> recurring;
};

/// Compiles all the libraries at once. Throws if that fails, or if one misuses the runtime.
std::vector<LibraryTruth> callInRandomOrders(std::span<const Library> libraries);

}  // namespace vramscope::test
