#include "rules/plan/search.h"

#include <llvm/ADT/STLExtras.h>

#include <llvm/Support/MathExtras.h>
#include <algorithm>
#include <bit>
#include <cmath>

namespace vramscope::plan {
namespace {

/// The climb multiplies by 2 to the power of this, and twice where the value fits.
constexpr unsigned kRungBits = 4;
/// Where a value that is read as an `int` turns negative.
constexpr uint64_t kIntEnd = uint64_t{1} << 31U;
/// Beyond such a demand, sizes of 64 bits are about to wrap.
constexpr uint64_t kAbsurd = uint64_t{1} << 50U;
/// Without a range, the search ends at so many times the largest value that fits.
constexpr uint64_t kHorizon = 256;
constexpr size_t kLeastScouts = 3;
constexpr size_t kScoutsForAny = 16;
constexpr size_t kMostProbes = 200;

/// Of the numbers from `low` to `high`, the one with most zeros at its end. Programs like those.
uint64_t roundest(uint64_t low, uint64_t high) {
  return low >= high ? low : high & ~(std::bit_floor((low - 1) ^ high) - 1);
}

/// Whether a larger value has made the program change its ways.
bool shrinks(const Trial& smaller, const Trial& larger) {
  return llvm::any_of(smaller.sizes, [&](const auto& one) {
    const auto found = larger.sizes.find(one.first);
    return found == larger.sizes.end() || found->second < one.second;
  });
}

class Search {
 public:
  Search(const std::function<Trial(uint64_t)>& count, const Room& room, const Range& range)
      : count_(count), room_(room), range_(range), ceiling_(range.high) {}

  Fit run(uint64_t steps) {
    climb();
    for (size_t scouts = 0, wanted = kLeastScouts;; ++scouts) {
      narrow();
      const bool found = largest().has_value();
      if (!found) wanted = std::min(scouts, kScoutsForAny) + kLeastScouts;
      if (found && reachEnd()) continue;
      if (scouts >= wanted && (spent_ >= steps || probes_.size() >= kMostProbes)) break;
      const Amount value = widestGap();
      if (!value) break;
      probe(*value);
    }
    const Amount answer = largest();
    if (answer && *answer < range_.high) probe(*answer + 1);
    const bool exhaustive = !widestGap();
    const uint64_t end = std::min(ceiling_, probes_.rbegin()->first);
    return {std::move(probes_), answer, end, exhaustive};
  }

 private:
  const Probe& probe(uint64_t value) {
    const auto [slot, isNew] = probes_.try_emplace(value);
    Probe& one = slot->second;
    if (!isNew) return one;
    one.trial = count_(value);
    spent_ += one.trial.steps;
    one.demand = room_.demand(one.trial.peak);
    // A program that stops before its allocations has not done the job.
    for (auto& [other, known] : probes_) {
      const Peak& peak = known.trial.peak.device;
      if (peak.atMost == 0 && known.trial.refusal.empty() &&
          (one.trial.peak.device.atLeast != 0 || allocated_))
        known.trial.refusal = "the program allocates nothing";
      known.fits = known.works() && room_.holds(known.trial.peak);
      // Where only timing or a library's temporaries part the bounds, some run may need the upper.
      known.isOpen = known.works() && !known.fits && room_.mayHold(known.trial.peak) &&
                     (!peak.atMost || !peak.missing.empty());
    }
    allocated_ |= one.trial.peak.device.atLeast != 0;
    if (one.trial.wraps || one.trial.peak.device.atLeast >= kAbsurd)
      ceiling_ = std::min(ceiling_, value);
    return one;
  }

  Amount largest() const {
    for (const auto& [value, one] : llvm::reverse(probes_))
      if (one.fits && value <= ceiling_) return value;
    return {};
  }

  uint64_t rungAbove(uint64_t value, unsigned more) const {
    const unsigned bits = std::bit_width(value) - 1 + more;
    const uint64_t rung = value == 0 ? 1 : bits >= 64 ? UINT64_MAX : uint64_t{1} << bits;
    return std::min(value < kIntEnd ? std::min(rung, kIntEnd) : rung, ceiling_);
  }

  /// Up to the first value that is too large; with a range, to its end.
  void climb() {
    for (uint64_t value = range_.low;;) {
      const Probe& one = probe(value);
      if (value >= ceiling_ || (one.works() && !one.fits && !range_.chosen)) return;
      value = rungAbove(value, one.fits ? 2 * kRungBits : kRungBits);
    }
  }

  /// Looks as far as the horizon. Returns true if a value there fits.
  bool reachEnd() {
    const uint64_t best = std::max<uint64_t>(largest().value_or(0), 1);
    const uint64_t last = probes_.rbegin()->first;
    const uint64_t end =
        std::min(ceiling_, std::bit_floor(llvm::SaturatingMultiply(best, kHorizon)));
    return last < end && probe(last < kIntEnd ? std::min(end, kIntEnd) : end).fits;
  }

  /// Where the line through two demands meets the limit.
  Amount interpolate(uint64_t low, uint64_t high) const {
    const Amount from = probes_.at(low).demand;
    const Amount to = probes_.at(high).demand;
    const uint64_t limit = room_.limit().value_or(0);
    if (!from || !to || *to <= limit || !probes_.at(high).works()) return {};
    const auto step = static_cast<unsigned __int128>(high - low) * (limit - *from) / (*to - *from);
    return std::clamp(low + static_cast<uint64_t>(step), low + 1, high - 1);
  }

  /// Until the value after the largest that fits has been tried.
  void narrow() {
    int guesses = 3;
    for (Amount low; (low = largest());) {
      const auto above = probes_.upper_bound(*low);
      if (above == probes_.end() || above->first == *low + 1) return;
      const uint64_t high = above->first;
      if (const Amount guess = guesses-- > 0 ? interpolate(*low, high) : std::nullopt) {
        probe(*guess);
        continue;
      }
      // A size that is rounded up to a power of two changes right after one.
      if (std::has_single_bit(*low) && high / 2 <= *low && !probe(*low + 1).fits) return;
      probe(roundest(*low + 1, high - 1));
    }
  }

  /// The middle of the untried stretch that is most likely to hide a value that fits.
  Amount widestGap() const {
    constexpr double kSuspicion = 16;
    const uint64_t best = largest().value_or(range_.low);
    double most = 0;
    Amount middle;
    for (auto low = probes_.find(best), high = std::next(low);
         high != probes_.end() && low->first < ceiling_; low = high++) {
      if (high->first - low->first < 2) continue;
      const double from = std::log2(static_cast<double>(low->first) + 1);
      const double width = std::log1p(static_cast<double>(high->first - low->first) /
                                      (static_cast<double>(low->first) + 1));
      double score = width / (1 + from - std::log2(static_cast<double>(best) + 1));
      if (high->second.works() &&
          (!low->second.works() || shrinks(low->second.trial, high->second.trial)))
        score *= kSuspicion;
      if (score <= most) continue;
      most = score;
      const auto at = [&](double share) {
        const double more = (static_cast<double>(low->first) + 1) * std::expm1(share * width);
        return std::clamp(low->first + static_cast<uint64_t>(more), low->first + 1,
                          high->first - 1);
      };
      middle = roundest(at(0.4), at(0.6));
    }
    return middle;
  }

  const std::function<Trial(uint64_t)>& count_;
  const Room& room_;
  const Range range_;
  uint64_t ceiling_;
  std::map<uint64_t, Probe> probes_;
  uint64_t spent_ = 0;
  bool allocated_ = false;
};

}  // namespace

const std::pair<const uint64_t, Probe>* Fit::next() const {
  if (largest) {
    const auto above = probes.upper_bound(*largest);
    return above != probes.end() ? &*above : nullptr;
  }
  if (probes.empty()) return nullptr;
  return &*std::ranges::min_element(probes, {}, [](const auto& one) {
    return std::tuple(!one.second.isOpen, !one.second.works(),
                      one.second.demand.value_or(UINT64_MAX));
  });
}

Fit findLargest(const std::function<Trial(uint64_t)>& count, const Room& room, const Range& range,
                uint64_t steps) {
  return Search(count, room, range).run(steps);
}

}  // namespace vramscope::plan
