#include "project/config/quantity.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringRef.h>
#include <llvm/Support/MathExtras.h>

#include <array>
#include <cmath>
#include <limits>
#include <optional>

#include "support/error.h"

namespace vramscope {
namespace {

constexpr double kTwoTo63 = 0x1p63;
constexpr double kTwoTo64 = 0x1p64;

struct Unit {
  std::string_view suffix;
  uint64_t bytes;
};

// "B" comes last because every other suffix ends in it.
constexpr std::array kUnits = {Unit{"KiB", 1ULL << 10U},
                               Unit{"MiB", 1ULL << 20U},
                               Unit{"GiB", 1ULL << 30U},
                               Unit{"TiB", 1ULL << 40U},
                               Unit{"kB", 1'000},
                               Unit{"MB", 1'000'000},
                               Unit{"GB", 1'000'000'000},
                               Unit{"TB", 1'000'000'000'000},
                               Unit{"B", 1}};

Number fromUnsigned(uint64_t value) {
  if (value > static_cast<uint64_t>(std::numeric_limits<int64_t>::max())) return value;
  return static_cast<int64_t>(value);
}

std::optional<uint64_t> parseDigits(llvm::StringRef text) {
  text = text.trim();
  const unsigned radix = text.consume_front_insensitive("0x") ? 16 : 10;
  uint64_t value = 0;
  if (text.getAsInteger(radix, value)) return std::nullopt;
  return value;
}

std::optional<uint64_t> multiply(uint64_t a, uint64_t b) {
  bool overflowed = false;
  const uint64_t product = llvm::SaturatingMultiply(a, b, &overflowed);
  return overflowed ? std::nullopt : std::optional(product);
}

/// `A<<B` and `2^B`, the forms in which domain sizes are usually quoted.
std::optional<uint64_t> parsePowerOfTwo(llvm::StringRef text) {
  auto [factorText, exponentText] = text.split("<<");
  if (text.consume_front("2^")) {
    factorText = "1";
    exponentText = text;
  }
  const std::optional<uint64_t> factor = parseDigits(factorText);
  const std::optional<uint64_t> exponent = parseDigits(exponentText);
  if (!factor || !exponent || *exponent >= 64) return std::nullopt;
  return multiply(*factor, 1ULL << *exponent);
}

std::optional<double> parseReal(llvm::StringRef text) {
  double value = 0;
  const bool decimal = text.find_first_not_of("0123456789.eE+-") == llvm::StringRef::npos;
  if (!decimal || text.getAsDouble(value) || !(std::abs(value) < kTwoTo64)) return std::nullopt;
  return value;
}

std::optional<Number> parseScaled(llvm::StringRef text, uint64_t scale) {
  if (const std::optional<uint64_t> whole = parseDigits(text)) {
    const std::optional<uint64_t> product = multiply(*whole, scale);
    return product ? std::optional(fromUnsigned(*product)) : std::nullopt;
  }
  const std::optional<double> real = parseReal(text);
  if (!real) return std::nullopt;
  return normalized(std::round(*real * static_cast<double>(scale)));
}

std::optional<Number> tryParse(llvm::StringRef text) {
  if (text.equals_insensitive("true")) return int64_t{1};
  if (text.equals_insensitive("false")) return int64_t{0};
  if (const std::optional<uint64_t> whole = parseDigits(text)) return fromUnsigned(*whole);
  if (int64_t negative = 0; !text.getAsInteger(10, negative)) return negative;
  if (const std::optional<uint64_t> power = parsePowerOfTwo(text)) return fromUnsigned(*power);
  for (const Unit& unit : kUnits)
    if (text.consume_back_insensitive(unit.suffix)) return parseScaled(text.rtrim(), unit.bytes);
  const std::optional<double> real = parseReal(text);
  return real ? std::optional(normalized(*real)) : std::nullopt;
}

std::string advice(llvm::StringRef text) {
  if (text.size() > 1 && llvm::StringRef("KMGT").contains(llvm::toUpper(text.back())) &&
      parseReal(text.drop_back().rtrim())) {
    const std::string stem = text.upper();
    return "write " + stem + "iB (powers of 1024) or " + stem + "B (powers of 1000)";
  }
  if (text.contains(',')) return "write it without commas, and with a point before any fraction";
  return "write a number below 2^64 such as 4096, 0.5, 2^20 or 12GiB";
}

}  // namespace

Number normalized(double value) {
  if (value != std::trunc(value) || value < -kTwoTo63 || value >= kTwoTo64) return value;
  if (value >= kTwoTo63) return static_cast<uint64_t>(value);
  return static_cast<int64_t>(value);
}

Number parseNumber(std::string_view text, const std::string& where) {
  std::string plain = llvm::StringRef(text).trim().str();
  std::erase_if(plain, [](char c) { return c == '_' || c == '\''; });
  if (const std::optional<Number> number = tryParse(plain)) return *number;
  throw UserError(where + ": `" + std::string(text) + "` is not a number; " + advice(plain));
}

uint64_t toUnsigned(const Number& number, const std::string& where) {
  if (const auto* large = std::get_if<uint64_t>(&number)) return *large;
  const auto* whole = std::get_if<int64_t>(&number);
  if (whole == nullptr) throw UserError(where + ": expected a whole number below 2^64");
  if (*whole < 0) throw UserError(where + ": " + std::to_string(*whole) + " is negative");
  return static_cast<uint64_t>(*whole);
}

}  // namespace vramscope
