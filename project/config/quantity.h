#pragma once

// Numbers and sizes as people type them.

#include <cstdint>
#include <string>
#include <string_view>

#include "analyzer/map.h"

namespace vramscope {

/// Reads `42`, `-1`, `0x100`, `1_000`, `1e6`, `0.5`, `true`, `2^27`, `1<<20`, `12GiB` or `1.5 GB`.
/// Throws UserError, starting with `where`, for anything else.
Number parseNumber(std::string_view text, const std::string& where);

/// A number that is whole and not negative. Throws UserError, starting with `where`, otherwise.
uint64_t toUnsigned(const Number& number, const std::string& where);

/// A whole number as an integer, any other as it is.
Number normalized(double value);

}  // namespace vramscope
