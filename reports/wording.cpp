#include "reports/wording.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FormatVariadic.h>
#include <llvm/Support/MathExtras.h>

#include "support/text.h"

namespace vramscope {
namespace {

doc::Text bounded(const Sum& sum, std::string (*figure)(uint64_t)) {
  if (sum.complete) return doc::sortedBy(sum.known, figure(sum.known));
  if (sum.most)
    return doc::sortedBy(sum.most, "between " + figure(sum.known) + " and " + figure(*sum.most));
  return sum.known == 0 ? doc::Text("unknown")
                        : doc::sortedBy(sum.known, "at least " + figure(sum.known));
}

doc::Text bytesText(const Bounds& bounds) {
  Sum sum;
  sum.add(bounds);
  return bounded(sum, formatBytes);
}

}  // namespace

void Sum::add(const Bounds& term) {
  known = llvm::SaturatingAdd(known, term.atLeast);
  most = most && term.atMost ? Amount(llvm::SaturatingAdd(*most, *term.atMost)) : std::nullopt;
  complete = most == known;
}

std::string withCommas(uint64_t number) { return llvm::formatv("{0:N}", number); }

std::string counted(uint64_t count, std::string_view singular, std::string_view plural) {
  const std::string figure = withCommas(count) + " ";
  if (count == 1) return figure + std::string(singular);
  return figure + (plural.empty() ? std::string(singular) + "s" : std::string(plural));
}

std::string formatSeconds(double seconds) {
  if (seconds >= 1) return llvm::formatv("{0:F2} s", seconds);
  if (seconds >= 1e-3) return llvm::formatv("{0:F1} ms", seconds * 1e3);
  return seconds > 0 && seconds < 1e-6 ? "under 1 µs"
                                       : llvm::formatv("{0:F0} µs", seconds * 1e6).str();
}

std::string asSentence(std::string sentence) {
  if (sentence.empty()) return sentence;
  // A first word that is a name keeps its case.
  const llvm::StringRef first = llvm::StringRef(sentence).split(' ').first;
  if (llvm::all_of(first, llvm::isLower)) sentence.front() = llvm::toUpper(sentence.front());
  return sentence.ends_with('.') || sentence.ends_with('?') ? sentence : sentence + ".";
}

doc::Text bytesText(const Sum& sum) { return bounded(sum, formatBytes); }
doc::Text bytesText(const Amount& bytes) { return bytesText(Bounds{bytes.value_or(0), bytes}); }

doc::Text bytesText(const Peak& peak) { return bytesText(Bounds{peak.atLeast, peak.atMost}); }

doc::Text peakSentence(const Peak& peak) {
  return doc::Text(peak.atMost == peak.atLeast ? "exactly " : "") + bytesText(peak);
}

doc::Text countText(const Sum& sum) { return bounded(sum, withCommas); }

}  // namespace vramscope
