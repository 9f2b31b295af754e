#include "analyzer/cards/peaks.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringSet.h>
#include <llvm/Support/MathExtras.h>

#include <algorithm>

namespace vramscope::cards {
namespace {

void mergeNames(std::vector<std::string>& into, const std::vector<std::string>& more) {
  llvm::StringSet<> known;
  if (!more.empty()) known.insert_range(into);
  for (const std::string& name : more)
    if (known.insert(name).second) into.push_back(name);
}

Amount sum(Amount a, Amount b) {
  return a && b ? Amount(llvm::SaturatingAdd(*a, *b)) : std::nullopt;
}

Amount greater(Amount a, Amount b) { return a && b ? std::max(a, b) : std::nullopt; }

void addToPart(Footprint& footprint, std::string_view what, uint64_t bytes) {
  const auto part = std::ranges::find(footprint.parts, what, &FootprintPart::what);
  if (part != footprint.parts.end())
    part->bytes = llvm::SaturatingAdd(part->bytes, bytes);
  else if (bytes != 0)
    footprint.parts.push_back({std::string(what), bytes});
}

uint64_t sumOfParts(const Footprint& footprint) {
  uint64_t bytes = 0;
  for (const FootprintPart& part : footprint.parts) bytes = llvm::SaturatingAdd(bytes, part.bytes);
  return bytes;
}

}  // namespace

Peak noPeak() { return {0, 0, 0}; }

Footprint noFootprint() {
  return {.bytes = 0, .atMost = 0, .needs = 0, .parts = {{std::string(kRequests), 0}}};
}

Peak together(Peak a, const Peak& b) {
  a.atLeast = llvm::SaturatingAdd(a.atLeast, b.atLeast);
  a.bytes = sum(a.bytes, b.bytes);
  a.atMost = sum(a.atMost, b.atMost);
  mergeNames(a.live, b.live);
  mergeNames(a.missing, b.missing);
  return a;
}

CardPeak together(CardPeak a, const CardPeak& b) {
  a.device = together(std::move(a.device), b.device);
  Footprint& both = a.footprint;
  for (const FootprintPart& part : b.footprint.parts) addToPart(both, part.what, part.bytes);
  both.bytes = sum(both.bytes, b.footprint.bytes);
  both.atLeast = llvm::SaturatingAdd(both.atLeast, b.footprint.atLeast);
  both.atMost = sum(both.atMost, b.footprint.atMost);
  both.needs = sum(both.needs, b.footprint.needs);
  mergeNames(both.open, b.footprint.open);
  return a;
}

void raise(Peak& highest, const Peak& other) {
  if (other.atLeast > highest.atLeast ||
      (highest.live.empty() && other.atLeast == highest.atLeast)) {
    highest.atLeast = other.atLeast;
    highest.live = other.live;
  }
  highest.atMost = greater(highest.atMost, other.atMost);
  const bool exact = highest.atMost == highest.atLeast;
  highest.bytes = exact ? highest.atMost : std::nullopt;
  mergeNames(highest.missing, other.missing);
  if (exact) highest.missing.clear();
}

void raise(Footprint& highest, const Footprint& other) {
  if (sumOfParts(other) > sumOfParts(highest)) highest.parts = other.parts;
  highest.bytes = greater(highest.bytes, other.bytes);
  highest.atLeast = std::max(highest.atLeast, other.atLeast);
  highest.atMost = greater(highest.atMost, other.atMost);
  highest.needs = greater(highest.needs, other.needs);
  mergeNames(highest.open, other.open);
}

void raise(CardPeak& highest, const CardPeak& other) {
  raise(highest.device, other.device);
  raise(highest.footprint, other.footprint);
}

void addPart(Footprint& footprint, std::string_view what, uint64_t bytes, const Bounds& bounds) {
  addToPart(footprint, what, bytes);
  footprint.bytes = sum(footprint.bytes, bytes);
  footprint.atLeast = llvm::SaturatingAdd(footprint.atLeast, bounds.atLeast);
  footprint.atMost = sum(footprint.atMost, bounds.atMost);
  footprint.needs = sum(footprint.needs, bounds.atMost);
}

uint64_t partOf(const Footprint& footprint, std::string_view what) {
  const auto part = std::ranges::find(footprint.parts, what, &FootprintPart::what);
  return part != footprint.parts.end() ? part->bytes : 0;
}

void reducePart(Footprint& footprint, std::string_view what, uint64_t bytes) {
  const auto part = std::ranges::find(footprint.parts, what, &FootprintPart::what);
  if (part == footprint.parts.end()) return;
  bytes = std::min(bytes, part->bytes);
  part->bytes -= bytes;
  if (footprint.bytes) *footprint.bytes -= std::min(bytes, *footprint.bytes);
}

void limitPools(Footprint& footprint, uint64_t cardMemory) {
  if (!footprint.needs) return;
  const uint64_t room = std::max(cardMemory, *footprint.needs);
  if (footprint.atMost) footprint.atMost = std::min(*footprint.atMost, room);
  if (footprint.bytes > room) reducePart(footprint, kPools, *footprint.bytes - room);
}

}  // namespace vramscope::cards
