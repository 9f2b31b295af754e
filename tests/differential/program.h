#pragma once

// A generated program, and the source text of many at once.

#include <array>
#include <cstddef>
#include <cstdint>
#include <set>
#include <span>
#include <string>
#include <vector>

namespace vramscope::test {

/// Every entry is `int run(size_t few, size_t many, size_t off, size_t n, size_t m)`. The analyzer
/// is given the first three, and native runs try several values of the last two.
inline constexpr size_t kFew = 5;
inline constexpr size_t kMany = 6000;
inline constexpr const char* kGivenOptions = "--set few=5 --set many=6000 --set off=0";

struct OpenInputs {
  size_t n;
  size_t m;
};
inline constexpr auto kTries =
    std::to_array<OpenInputs>({{0, 0}, {1, 3}, {7, 1}, {100, 2}, {kMany, kFew}});

struct Line {
  enum Kind : uint8_t {
    Plain,
    Site,    ///< One statement that allocates, and calls no generated function.
    Hidden,  ///< Only the native run has it.
    Shown,   ///< Only the analyzer has it.
  };
  std::string text;
  Kind kind = Plain;
  size_t statement = 0;
};

/// Any statement can be left out, with those within it, and the rest is still a defined program.
struct Program {
  uint64_t seed = 0;
  std::vector<Line> lines;
  /// For each statement, the one that it is part of. Statement 0 is the whole program.
  std::vector<size_t> parents = {0};
  std::set<size_t> omitted;
  std::set<std::string> headers;  ///< Of the C++ library, which take long to parse.
  bool readsOpenInputs = false;
  bool hasUnseenCode = false;

  bool has(size_t statement) const;
  Program without(size_t statement) const;
};

/// Programs in one translation unit, the i-th in the namespace `p<i>`. They share no state.
struct Unit {
  explicit Unit(std::span<const Program> programs);

  static std::string entryName(size_t position);

  std::string shown;   ///< For the analyzer: hidden lines are comments.
  std::string native;  ///< With a `main` that takes the number of a try.
  /// For each program, the number in `shown` of each of its lines; 0 for one that is left out.
  std::vector<std::vector<size_t>> lineNumbers;
};

/// `pattern` with `$0`, `$1`... replaced. A braced list is evaluated in order, so random arguments
/// are the same with every compiler.
std::string fill(const std::string& pattern, const std::vector<std::string>& arguments);

}  // namespace vramscope::test
