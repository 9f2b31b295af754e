#pragma once

// Sorting units into programs, and merging the units of one.

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/StringMap.h>

#include "analyzer/program/program.h"

namespace vramscope {

/// Sorts units into programs: each `main` with the units that define what it needs. With no
/// `main` at all, or for units that no program needs, the rest forms libraries.
std::vector<std::vector<const ir::Unit*>> splitIntoPrograms(const ir::Units& units);

/// For each `main`, the indices of its unit and of those that may define what it needs in the end.
/// A unit with errors is not needed for what one without them defines too.
std::vector<std::vector<size_t>> unitsOfEachMain(const ir::Units& units);

/// If the units are one program, moves all their code into one of them. That gives the same map
/// from less memory, since most of a unit is inline functions that others have too.
void linkInPlace(std::vector<ir::Unit>& units);

class Linker {
 public:
  /// The strings of the first unit keep their numbers.
  explicit Linker(std::span<const ir::Unit* const> units);

  ir::Unit code;
  std::vector<FunctionId> functionOf;  ///< By link name.
  llvm::DenseMap<ir::StringId, uint32_t> globalOf;

 private:
  void append(const ir::Unit& unit);

  llvm::StringMap<ir::StringId> strings_;
};

}  // namespace vramscope
