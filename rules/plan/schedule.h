#pragma once

// When each block of the card is live, in a program to which some steps have been applied.

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/STLFunctionalExtras.h>

#include <array>
#include <vector>

#include "analyzer/map.h"

namespace vramscope::plan {

enum class Saving : uint8_t {
  Drop,
  FreeEarlier,
  AllocateLater,
  FillLater,
  FreeBeforeReplacing,
  Park
};
constexpr std::string_view nameOf(Saving saving) {
  constexpr auto kNames = std::to_array<std::string_view>(
      {"drop", "free-earlier", "allocate-later", "fill-later", "free-before-replacing", "park"});
  return kNames[static_cast<size_t>(saving)];
}

/// An edit of one line, which changes every block that the line makes.
struct Cut {
  Saving kind = Saving::Drop;
  size_t buffer = 0;  ///< Its index in the Schedule.
  std::vector<const Event*> events;
  uint64_t bytes = 0;  ///< Of its largest block.
  /// The last use before a free or a pause, and the first after an allocation or a pause.
  Location after;
  Location before;
  std::vector<Location> fills;  ///< The uploads and memsets that move with an allocation.
  /// Lines that use it with other inputs or after a failure, at a time when the step has it freed.
  std::vector<Location> otherUses;
  bool keepsWait = false;  ///< Other work needs a sync, which the step must make explicit.
  double seconds = 0;      ///< That its copies cost.
  uint64_t peak = 0;       ///< After it, with the steps before it.
  /// A buffer whose block it could take over, in place of one free and one allocation.
  const Event* sharesWith = nullptr;
  std::string whyAdvice;  ///< Why a patch does not have it.
};

/// What lint reports about an allocation that a step could make worse; null for nothing.
const Finding* faultOf(const Map& map, const Event& allocation);

class Schedule {
 public:
  struct Buffer {
    std::vector<const Event*> events;
    std::vector<const Stay*> blocks;
    std::vector<Location> otherUses;
    std::string doubt;  ///< Why it is left as it is.
  };
  struct Summit {
    uint64_t bytes = 0;
    unsigned time = 0;  ///< The first at which so many are live.
  };

  /// It points into the map.
  Schedule(const Map& map, const std::vector<Stay>& stays);

  llvm::ArrayRef<Buffer> buffers() const { return buffers_; }
  /// `more` are further blocks.
  Summit peakWith(llvm::ArrayRef<Cut> cuts, llvm::ArrayRef<Stay> more = {}) const;
  /// The most that calls use at one time, with all whose uses are not known.
  uint64_t floor() const;
  /// The blocks of a buffer that are live at a time.
  std::vector<const Stay*> liveAt(size_t buffer, unsigned time, llvm::ArrayRef<Cut> cuts) const;

  /// The steps that each take a block out of what is live at a time, the simplest first.
  std::vector<Cut> cutsAt(size_t buffer, const Stay& block, unsigned time) const;
  /// Every step of the kind FillLater.
  std::vector<Cut> laterFills() const;
  /// Without the steps that are not needed to stay within so many bytes.
  std::vector<Cut> pruned(std::vector<Cut> cuts, uint64_t most) const;

 private:
  using Spans = std::vector<std::pair<unsigned, unsigned>>;

  void keepApartFromUnwritten();
  Spans spansOf(size_t buffer, const Stay& block, llvm::ArrayRef<Cut> cuts) const;
  Summit highest(llvm::function_ref<Spans(size_t, const Stay&)> spans,
                 llvm::ArrayRef<Stay> more = {}) const;
  /// When the next block of its buffer is allocated, if that is between its last use and its end.
  unsigned replacementOf(size_t buffer, const Stay& block) const;
  Cut cutOf(Saving kind, size_t buffer, const Location& after, const Location& before) const;
  /// The lines that may use a buffer, and do not with the given inputs.
  std::vector<Location> otherUsesOf(const Buffer& buffer) const;
  std::optional<Cut> laterFill(size_t buffer) const;
  Cut pause(size_t buffer, const BlockUse& last, const BlockUse& next) const;

  const Map& map_;
  std::vector<Buffer> buffers_;
};

}  // namespace vramscope::plan
