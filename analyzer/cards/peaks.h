#pragma once

// Sums and maxima of peaks and footprints.

#include <string_view>

#include "analyzer/cards/driver.h"
#include "analyzer/map.h"

namespace vramscope::cards {

// The parts of a footprint.
inline constexpr std::string_view kRequests = "requests";
inline constexpr std::string_view kContext = "context";
inline constexpr std::string_view kKernels = "kernels";
inline constexpr std::string_view kRounding = "rounding";
inline constexpr std::string_view kStacks = "stacks";
inline constexpr std::string_view kVariables = "variables";
inline constexpr std::string_view kPools = "pools";
inline constexpr std::string_view kLibraries = "libraries";
inline constexpr std::string_view kPageTables = "page tables";

/// No memory, exactly.
Peak noPeak();
Footprint noFootprint();

/// Both at once.
Peak together(Peak a, const Peak& b);
CardPeak together(CardPeak a, const CardPeak& b);

/// One or the other.
void raise(Peak& highest, const Peak& other);
void raise(Footprint& highest, const Footprint& other);
void raise(CardPeak& highest, const CardPeak& other);

/// Adds to a part, which lies within `bounds` and which the driver cannot take back.
void addPart(Footprint& footprint, std::string_view what, uint64_t bytes, const Bounds& bounds);
uint64_t partOf(const Footprint& footprint, std::string_view what);
/// Takes from the estimate of a part. The bounds stay.
void reducePart(Footprint& footprint, std::string_view what, uint64_t bytes);

/// Pools keep no more than a card of this size has room for.
void limitPools(Footprint& footprint, uint64_t cardMemory);

}  // namespace vramscope::cards
