#pragma once

// How the map's enumerations are spelled in JSON, in configs and in reports.

#include <array>
#include <optional>
#include <string_view>

#include "analyzer/map.h"

namespace vramscope {

/// `kSpellings<E>[i]` spells the enumerator with the value i. `None` is the empty string.
template <class Enum>
inline constexpr std::array<std::string_view, 0> kSpellings{};

template <>
inline constexpr auto kSpellings<Op> =
    std::to_array<std::string_view>({"alloc", "free", "pin", "unpin", "copy", "sync", "launch"});
template <>
inline constexpr auto kSpellings<Space> =
    std::to_array<std::string_view>({"", "device", "pinned", "managed"});
template <>
inline constexpr auto kSpellings<Phase> =
    std::to_array<std::string_view>({"init", "first-use", "per-call"});
template <>
inline constexpr auto kSpellings<OnceFor> =
    std::to_array<std::string_view>({"process", "card", "thread", "object", "key"});
template <>
inline constexpr auto kSpellings<Held> = std::to_array<std::string_view>({"always", "sometimes"});
template <>
inline constexpr auto kSpellings<Level> =
    std::to_array<std::string_view>({"note", "warning", "error"});
template <>
inline constexpr auto kSpellings<HostMemory> =
    std::to_array<std::string_view>({"", "pageable", "pinned", "unknown"});
template <>
inline constexpr auto kSpellings<Direction> = std::to_array<std::string_view>(
    {"", "host-to-device", "device-to-host", "device-to-device", "host-to-host", "unknown"});
template <>
inline constexpr auto kSpellings<EntryKind> =
    std::to_array<std::string_view>({"hot", "setup", "main", "static-init"});
template <>
inline constexpr auto kSpellings<GapKind> = std::to_array<std::string_view>(
    {"parse", "unseen-call", "indirect-call", "unsupported", "budget", "unreached"});

template <>
inline constexpr auto kSpellings<Shortcut> =
    std::to_array<std::string_view>({"summary", "skip", "recursion", "aliasing", "schedule",
                                     "assumption", "faults", "shared", "haste", "unsettled"});
template <>
inline constexpr auto kSpellings<Bias> =
    std::to_array<std::string_view>({"wider", "under", "findings"});

template <>
inline constexpr auto kSpellings<ForeignKind> =
    std::to_array<std::string_view>({"cuda-call", "entry-call"});

template <>
inline constexpr auto kSpellings<FormulaOp> = std::to_array<std::string_view>(
    {"constant", "input", "data", "function", "turns", "list", "add", "subtract", "multiply",
     "divide", "remainder", "wrap", "less", "equal", "if", "sum", "such", "unless"});

template <class Enum>
concept SpelledEnum = (!kSpellings<Enum>.empty());

template <SpelledEnum Enum>
constexpr std::string_view nameOf(Enum value) {
  return kSpellings<Enum>[static_cast<size_t>(value)];
}

/// The enumerator that `name` spells, if any: `fromName<Level>("note")`.
template <SpelledEnum Enum>
constexpr std::optional<Enum> fromName(std::string_view name) {
  for (size_t i = 0; i < kSpellings<Enum>.size(); ++i)
    if (kSpellings<Enum>[i] == name) return static_cast<Enum>(i);
  return std::nullopt;
}

}  // namespace vramscope
