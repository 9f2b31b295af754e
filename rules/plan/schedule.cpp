#include "rules/plan/schedule.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringMap.h>

#include <map>
#include <set>

#include "analyzer/cards/costs.h"

namespace vramscope::plan {
namespace {

constexpr std::string_view kUnwritten = "uninitialized-read";

bool concerns(const Finding& finding, const Event& allocation) {
  return llvm::any_of(finding.related, [&](const Step& step) {
    return step.at == allocation.path.back().at || step.at == allocation.userLine().at;
  });
}

std::vector<Location> fillsOf(const Stay& block) {
  std::vector<Location> places;
  for (const BlockUse& use : block.uses) {
    if (!use.fills) return places;
    places.push_back(use.at);
  }
  return {};
}

}  // namespace

// A race or a use after a free makes the order of uses meaningless. A program that reads what it
// has not written may work only because fresh memory is often zero.
const Finding* faultOf(const Map& map, const Event& allocation) {
  const auto found = llvm::find_if(map.findings, [&](const Finding& one) {
    return (one.level == Level::Error || one.rule == "stream-race" || one.rule == kUnwritten) &&
           concerns(one, allocation);
  });
  return found != map.findings.end() ? &*found : nullptr;
}

Schedule::Schedule(const Map& map, const std::vector<Stay>& stays) : map_(map) {
  std::map<std::vector<Location>, size_t> byLine;
  llvm::StringMap<size_t> byEvent;
  for (const Event& event : map.events) {
    if (event.op != Op::Alloc) continue;
    std::vector<Location> line;
    for (const Frame& frame : llvm::drop_begin(event.path, event.userFrame))
      line.push_back(frame.at);
    const size_t index = byEvent[event.id] =
        byLine.try_emplace(line, buffers_.size()).first->second;
    if (index == buffers_.size()) buffers_.emplace_back();
    buffers_[index].events.push_back(&event);
  }
  for (const Stay& stay : stays) {
    Buffer& buffer = buffers_[byEvent.at(stay.event)];
    buffer.blocks.push_back(&stay);
    if (buffer.doubt.empty()) buffer.doubt = stay.doubt;
  }
  std::erase_if(buffers_, [](const Buffer& buffer) { return buffer.blocks.empty(); });
  for (Buffer& buffer : buffers_) {
    buffer.otherUses = otherUsesOf(buffer);
    for (const Event* event : buffer.events) {
      if (faultOf(map, *event) != nullptr) buffer.doubt = "lint reports it";
      if (buffer.doubt.empty() && !event->usesKnown)
        buffer.doubt = "on another call path its uses are not known";
    }
  }
  keepApartFromUnwritten();
}

/// A block that is freed before one of those is allocated could leave its bytes there.
void Schedule::keepApartFromUnwritten() {
  std::vector<unsigned> times;
  for (const Finding& finding : map_.findings)
    for (const Buffer& buffer : buffers_)
      if (finding.rule == kUnwritten && concerns(finding, *buffer.events.front()))
        for (const Stay* block : buffer.blocks) times.push_back(block->begin);
  for (Buffer& buffer : buffers_)
    for (const Stay* block : buffer.blocks)
      if (buffer.doubt.empty() && !block->isUnused && llvm::any_of(times, [&](unsigned time) {
            return block->firstUse < time && time < block->end;
          }))
        buffer.doubt = "its bytes could show in a buffer that is read before it is written";
}

std::vector<Location> Schedule::otherUsesOf(const Buffer& buffer) const {
  std::set<Location> places;
  for (const Event* event : buffer.events)
    places.insert(event->usedAt.begin(), event->usedAt.end());
  for (const Stay* block : buffer.blocks)
    for (const BlockUse& use : block->uses) places.erase(use.at);
  for (const Event& free : map_.events)
    if (free.op == Op::Free && llvm::any_of(buffer.events, [&](const Event* event) {
          return llvm::is_contained(event->freedBy, free.id);
        }))
      for (const Frame& frame : free.path) places.erase(frame.at);
  return {places.begin(), places.end()};
}

unsigned Schedule::replacementOf(size_t buffer, const Stay& block) const {
  for (const Stay* next : buffers_[buffer].blocks)
    if (next->begin > block.lastUse && next->begin < block.end) return next->begin;
  return block.end + 1;
}

Schedule::Spans Schedule::spansOf(size_t buffer, const Stay& block,
                                  llvm::ArrayRef<Cut> cuts) const {
  unsigned begin = block.begin;
  unsigned end = block.end;
  Spans pauses;
  for (const Cut& cut : cuts) {
    if (cut.buffer != buffer) continue;
    switch (cut.kind) {
      case Saving::Drop: return {};
      case Saving::AllocateLater: begin = std::max(begin, block.firstUse); break;
      case Saving::FillLater: begin = block.uses[cut.fills.size()].begin; break;
      case Saving::FreeEarlier: end = block.isCached ? end : block.lastUse; break;
      case Saving::FreeBeforeReplacing:
        end = std::min(end, replacementOf(buffer, block) - 1);
        break;
      case Saving::Park:
        for (size_t i = 1; i < block.uses.size(); ++i)
          if (block.uses[i - 1].at == cut.after && block.uses[i].at == cut.before &&
              block.uses[i - 1].end < block.uses[i].begin)
            pauses.emplace_back(block.uses[i - 1].end, block.uses[i].begin);
    }
  }
  std::ranges::sort(pauses);
  Spans spans;
  for (const auto& [from, to] : pauses)
    if (from >= begin) spans.emplace_back(std::exchange(begin, to), from);
  spans.emplace_back(begin, end);
  return spans;
}

Schedule::Summit Schedule::highest(llvm::function_ref<Spans(size_t, const Stay&)> spans,
                                   llvm::ArrayRef<Stay> more) const {
  std::map<uint64_t, Wide> changes;
  const auto add = [&](uint64_t bytes, uint64_t begin, uint64_t end) {
    changes[begin] += bytes;
    changes[end + 1] -= bytes;
  };
  for (const Stay& block : more) add(block.bytes, block.begin, block.end);
  for (const auto [index, buffer] : llvm::enumerate(buffers_))
    for (const Stay* block : buffer.blocks)
      for (const auto& [begin, end] : spans(index, *block)) add(block->bytes, begin, end);
  Wide live = 0;
  Summit summit;
  for (const auto [time, change] : changes)
    if (live += change; live > summit.bytes)
      summit = {static_cast<uint64_t>(live), static_cast<unsigned>(time)};
  return summit;
}

Schedule::Summit Schedule::peakWith(llvm::ArrayRef<Cut> cuts, llvm::ArrayRef<Stay> more) const {
  return highest([&](size_t buffer, const Stay& block) { return spansOf(buffer, block, cuts); },
                 more);
}

uint64_t Schedule::floor() const {
  return highest([&](size_t buffer, const Stay& block) {
           if (!buffers_[buffer].doubt.empty()) return Spans{{block.begin, block.end}};
           Spans spans;
           for (const BlockUse& use : block.uses)
             if (spans.empty() || spans.back().second < use.begin)
               spans.emplace_back(use.begin, use.end);
           return spans;
         })
      .bytes;
}

std::vector<const Stay*> Schedule::liveAt(size_t buffer, unsigned time,
                                          llvm::ArrayRef<Cut> cuts) const {
  std::vector<const Stay*> live;
  for (const Stay* block : buffers_[buffer].blocks)
    if (block->bytes != 0 && llvm::any_of(spansOf(buffer, *block, cuts), [&](const auto& span) {
          return span.first <= time && time <= span.second;
        }))
      live.push_back(block);
  return live;
}

Cut Schedule::cutOf(Saving kind, size_t buffer, const Location& after,
                    const Location& before) const {
  Cut cut{.kind = kind,
          .buffer = buffer,
          .events = buffers_[buffer].events,
          .after = after,
          .before = before};
  // The order of the text is that of time only in one file, and for a block of no loop.
  const bool isInLoop = llvm::any_of(cut.events, [](const Event* one) { return one->inLoop; });
  for (const Location& use : buffers_[buffer].otherUses)
    if (isInLoop ||
        ((use.file != after.file || after < use) && (use.file != before.file || use < before)))
      cut.otherUses.push_back(use);
  for (const Stay* block : buffers_[buffer].blocks) {
    cut.bytes = std::max(cut.bytes, block->bytes);
    if (kind == Saving::Park) cut.keepsWait |= block->isConcurrent;
    if (kind == Saving::Drop || kind == Saving::FreeEarlier) cut.keepsWait |= block->freeWaits;
  }
  return cut;
}

std::optional<Cut> Schedule::laterFill(size_t buffer) const {
  const std::vector<const Stay*>& blocks = buffers_[buffer].blocks;
  const std::vector<Location> fills = fillsOf(*blocks.front());
  if (fills.empty() || !buffers_[buffer].doubt.empty() ||
      llvm::any_of(blocks, [&](const Stay* block) { return fillsOf(*block) != fills; }))
    return std::nullopt;
  Cut cut = cutOf(Saving::FillLater, buffer, {}, blocks.front()->uses[fills.size()].at);
  cut.fills = fills;
  return cut;
}

std::vector<Cut> Schedule::laterFills() const {
  std::vector<Cut> cuts;
  for (size_t buffer = 0; buffer < buffers_.size(); ++buffer)
    if (std::optional<Cut> cut = laterFill(buffer)) cuts.push_back(std::move(*cut));
  return cuts;
}

Cut Schedule::pause(size_t buffer, const BlockUse& last, const BlockUse& next) const {
  using cards::Cost;
  Cut cut = cutOf(Saving::Park, buffer, last.at, next.at);
  const cards::CostModel model(map_.timings);
  for (const Stay* block : buffers_[buffer].blocks)
    for (const Cost cost : {Cost::PageableDownload, Cost::Free, Cost::Malloc, Cost::PageableUpload})
      cut.seconds += static_cast<double>(spansOf(buffer, *block, cut).size() - 1) *
                     model.seconds(cost, block->bytes);
  return cut;
}

std::vector<Cut> Schedule::cutsAt(size_t buffer, const Stay& block, unsigned time) const {
  const Buffer& own = buffers_[buffer];
  if (!own.doubt.empty()) return {};
  if (block.isUnused) {
    const bool isNeeded =
        llvm::any_of(own.events, [](const Event* one) { return !one->firstUse.empty(); });
    return isNeeded ? std::vector<Cut>() : std::vector{cutOf(Saving::Drop, buffer, {}, {})};
  }
  if (time < block.firstUse)
    return {cutOf(Saving::AllocateLater, buffer, {}, block.uses.front().at)};
  if (time > block.lastUse) {
    if (block.isCached && replacementOf(buffer, block) > time) return {};
    return {cutOf(block.isCached ? Saving::FreeBeforeReplacing : Saving::FreeEarlier, buffer,
                  block.uses.back().at, {})};
  }
  const auto next = llvm::find_if(block.uses, [&](const BlockUse& use) { return use.end >= time; });
  if (next->begin <= time) return {};
  std::vector<Cut> cuts;
  if (std::optional<Cut> later = laterFill(buffer);
      later && time < block.uses[later->fills.size()].begin)
    cuts.push_back(std::move(*later));
  // Two uses through one line leave no place for a pause in the code that owns the buffer.
  if (std::prev(next)->at != next->at && !block.isCached)
    cuts.push_back(pause(buffer, *std::prev(next), *next));
  return cuts;
}

std::vector<Cut> Schedule::pruned(std::vector<Cut> cuts, uint64_t most) const {
  for (size_t i = cuts.size(); i-- > 0;) {
    std::vector<Cut> fewer = cuts;
    fewer.erase(fewer.begin() + static_cast<ptrdiff_t>(i));
    if (peakWith(fewer).bytes <= most) cuts = std::move(fewer);
  }
  return cuts;
}

}  // namespace vramscope::plan
