#pragma once

// Numbers in words, and sums of amounts that may be unknown.

#include <cstdint>
#include <string>
#include <string_view>

#include "analyzer/map.h"
#include "reports/document/document.h"

namespace vramscope {

/// A sum that remembers whether every term was known, and else what it lies between.
struct Sum {
  uint64_t known = 0;  ///< At least.
  bool complete = true;
  Amount most = 0;

  void add(const Amount& term) { add(Bounds{term.value_or(0), term}); }
  void add(const Bounds& term);
  Amount exact() const { return complete ? Amount(known) : std::nullopt; }
  bool operator==(const Sum&) const = default;
};

/// "12,911,441,920".
std::string withCommas(uint64_t number);

/// "1 copy", "2 copies". The plural defaults to the singular with an s.
std::string counted(uint64_t count, std::string_view singular, std::string_view plural = "");

/// "3.1 s", "42 ms", "7 µs".
std::string formatSeconds(double seconds);

/// `sentence` with a capital first letter and a full stop.
std::string asSentence(std::string sentence);

/// "8 GiB", "between 4 GiB and 8 GiB", "at least 8 GiB" or "unknown".
doc::Text bytesText(const Sum& sum);
doc::Text bytesText(const Amount& bytes);
doc::Text bytesText(const Peak& peak);

/// The same, with "exactly" before a figure that stands alone.
doc::Text peakSentence(const Peak& peak);
/// "54", "at least 54" or "unknown".
doc::Text countText(const Sum& sum);

}  // namespace vramscope
