#include "harness/match.h"

#include <llvm/ADT/StringSet.h>
#include <llvm/Support/Path.h>

#include <algorithm>
#include <set>
#include <tuple>

#include "harness/align.h"
#include "harness/libraries.h"
#include "reports/map_view.h"

namespace vramscope::harness {
namespace {

/// Merged branches can disturb the frame in the branch and those of the overloads that it calls.
constexpr unsigned kMostConflicts = 3;

struct Candidate {
  const Event* event = nullptr;
  Misfit misfit;
};
using Candidates = std::vector<Candidate>;
using EntryKey = std::pair<std::string_view, std::string_view>;

EntryKey entryOf(const Event& event) { return {event.entry, event.program}; }

bool isCompared(Op op) {
  return op == Op::Alloc || op == Op::Pin || op == Op::Copy || op == Op::Sync;
}

bool sameKind(const Event& event, const Call& call) {
  if (event.op != call.op) return false;
  return event.op != Op::Alloc || (event.space == Space::Pinned) == (call.space == Space::Pinned);
}

bool sizeIsKnown(const Event& event) { return event.size.bytes || event.size.maxBytes; }

bool sizeMayFit(const Event& event, const Call& call) {
  return !sizeIsKnown(event) || sizeFits(event, call);
}

/// Keeps the candidates that satisfy `wanted`, if there are any.
template <class Predicate>
void prefer(Candidates& candidates, Predicate wanted) {
  if (std::ranges::any_of(candidates, wanted)) std::erase_if(candidates, std::not_fn(wanted));
}

void preferBestFit(Candidates& candidates) {
  if (candidates.empty()) return;
  const Misfit best = std::ranges::min(candidates, {}, &Candidate::misfit).misfit;
  prefer(candidates, [&](const Candidate& candidate) { return candidate.misfit == best; });
}

class Matcher {
 public:
  Matcher(const Map& map, const Trace& trace) : map_(map), trace_(trace) {
    llvm::StringSet<> files;
    for (const Event& event : map.events)
      for (const Frame& frame : event.path) files.insert(llvm::sys::path::filename(frame.at.file));
    for (const Stack& stack : trace.stacks) {
      auto& frames = framesInMap_.emplace_back();
      for (const SourceFrame& frame : stack.frames)
        if (frame.line != 0 && files.contains(llvm::sys::path::filename(frame.file)))
          frames.push_back(&frame);
      result_.hasLines = result_.hasLines || !frames.empty();
    }
    for (const Call& call : trace.calls)
      if (isCompared(call.op) && call.result == 0) result_.matches.push_back({&call});
  }

  /// The passes run from the best evidence to the worst; each takes only calls that are left.
  Matching run() && {
    if (result_.hasLines) {
      rankEntries(&Matcher::onItsPath);
      rankEntries(&Matcher::onRuledOutPath);
      assign(&Matcher::onItsPath, MatchedBy::Path);
      setLibrariesApart();
      findNearestCalls();
      assign(&Matcher::nearestOnNearbyLines, MatchedBy::NearbyLine);
      assign(&Matcher::onRuledOutPath, MatchedBy::Path);
    } else {
      setLibrariesApart();
      rankEntries(&Matcher::ofItsSize);
      assign(&Matcher::ofItsSize, MatchedBy::OrderAndSize);
      assign(&Matcher::ofItsKind, MatchedBy::OrderAndSize);
    }
    return std::move(result_);
  }

 private:
  using Pass = Candidates (Matcher::*)(const Call&);

  /// The events whose path resembles the call's stack.
  const Candidates& aligned(const Call& call) {
    const auto [slot, isNew] = aligned_.try_emplace({call.stack, call.op, call.space});
    if (!isNew) return slot->second;
    for (const Event& event : map_.events) {
      if (!sameKind(event, call)) continue;
      const std::optional<Misfit> misfit = align(framesInMap_[call.stack], event.path);
      if (misfit && misfit->conflicts <= kMostConflicts) slot->second.push_back({&event, *misfit});
    }
    return slot->second;
  }

  Candidates withoutConflict(const Call& call, bool expected) {
    Candidates candidates;
    for (const Candidate& candidate : aligned(call))
      if (candidate.misfit.conflicts == 0 && happens(*candidate.event) == expected)
        candidates.push_back(candidate);
    preferBestFit(candidates);
    prefer(candidates,
           [&](const Candidate& candidate) { return sizeMayFit(*candidate.event, call); });
    return candidates;
  }

  Candidates onItsPath(const Call& call) { return withoutConflict(call, /*expected=*/true); }
  Candidates onRuledOutPath(const Call& call) { return withoutConflict(call, /*expected=*/false); }

  /// An event that no call has claimed takes a call on another line if the size fits, if the line
  /// is off by one, or if the line is that of a branch that the inputs rule out.
  Candidates onNearbyLines(const Call& call) {
    const bool onRuledOutBranch = !onRuledOutPath(call).empty();
    Candidates candidates;
    for (const Candidate& candidate : aligned(call)) {
      const Event& event = *candidate.event;
      if (!happens(event) || claimed_.contains(&event) || !rank_.contains(entryOf(event))) continue;
      const bool offByOne = candidate.misfit.conflicts == 1 && candidate.misfit.distance == 1;
      if (onRuledOutBranch || offByOne || sizeMayFit(event, call)) candidates.push_back(candidate);
    }
    preferBestFit(candidates);
    return candidates;
  }

  void findNearestCalls() {
    for (const Match& match : result_.matches) {
      if (match.event != nullptr || !match.library.empty()) continue;
      for (const auto& [event, misfit] : onNearbyLines(*match.call)) {
        Misfit& nearest = nearest_.try_emplace(event, misfit).first->second;
        nearest = std::min(nearest, misfit);
      }
    }
  }

  /// An event takes only the calls that resemble it most; another of its size is not predicted.
  Candidates nearestOnNearbyLines(const Call& call) {
    Candidates candidates = onNearbyLines(call);
    std::erase_if(candidates, [&](const Candidate& candidate) {
      const Misfit& nearest = nearest_.at(candidate.event);
      return candidate.misfit.conflicts > nearest.conflicts || candidate.misfit.lost > nearest.lost;
    });
    return candidates;
  }

  Candidates ofItsSize(const Call& call) {
    Candidates candidates;
    for (const Event& event : map_.events)
      if (happens(event) && sameKind(event, call) && (call.op == Op::Sync || sizeFits(event, call)))
        candidates.push_back({&event});
    if (call.op == Op::Copy)
      prefer(candidates,
             [&](const Candidate& one) { return one.event->direction == call.direction; });
    // A range of sizes fits the calls of many places, so such an event keeps to one stack.
    prefer(candidates, [&](const Candidate& one) {
      const auto first = firstStack_.find(one.event);
      return !one.event->size.maxBytes || first == firstStack_.end() || first->second == call.stack;
    });
    prefer(candidates,
           [&](const Candidate& candidate) { return candidate.event->api == call.api; });
    return candidates;
  }

  Candidates ofItsKind(const Call& call) {
    Candidates candidates;
    for (const Event& event : map_.events)
      if (happens(event) && sameKind(event, call) && !claimed_.contains(&event))
        candidates.push_back({&event});
    prefer(candidates,
           [&](const Candidate& candidate) { return candidate.event->api == call.api; });
    return candidates;
  }

  /// One entry may call another, and a thread's stack does not say which of them started it. An
  /// entry ranks by the calls that only it explains, then by those that it shares.
  void rankEntries(Pass pass) {
    for (const Match& match : result_.matches) {
      if (!match.library.empty()) continue;
      std::set<EntryKey> entries;
      for (const Candidate& candidate : (this->*pass)(*match.call))
        entries.insert(entryOf(*candidate.event));
      for (const EntryKey& entry : entries)
        ++(entries.size() == 1 ? rank_[entry].first : rank_[entry].second);
    }
  }

  /// The call of its entry that the event's next occurrence would belong to.
  uint64_t nextRound(const Event& event, size_t process) {
    const uint64_t given = given_[{&event, process}];
    if (!event.count) return given;
    if (given < *event.count) return 0;
    const uint64_t later = laterCount(event).value_or(1);
    return later == 0 ? UINT64_MAX : 1 + ((given - *event.count) / later);
  }

  /// Events that are equally good take calls in program order, each as many as it predicts.
  const Event* choose(const Candidates& candidates, const Call& call) {
    const auto rankOf = [&](const Candidate& candidate) {
      const auto found = rank_.find(entryOf(*candidate.event));
      return found != rank_.end() ? found->second : std::pair<size_t, size_t>();
    };
    const EntryKey entry = entryOf(*std::ranges::max_element(candidates, {}, rankOf)->event);
    const auto turn = [&](const Candidate& candidate) {
      return std::pair(entryOf(*candidate.event) != entry,
                       nextRound(*candidate.event, call.process));
    };
    return std::ranges::min_element(candidates, {}, turn)->event;
  }

  void assign(Pass pass, MatchedBy by) {
    for (Match& match : result_.matches) {
      if (match.event != nullptr || !match.library.empty()) continue;
      const Candidates candidates = (this->*pass)(*match.call);
      if (candidates.empty()) continue;
      match.event = choose(candidates, *match.call);
      match.by = by;
      firstStack_.try_emplace(match.event, match.call->stack);
      ++given_[{match.event, match.call->process}];
    }
    for (const Match& match : result_.matches) claimed_.insert(match.event);
  }

  void setLibrariesApart() {
    for (Match& match : result_.matches)
      if (match.event == nullptr)
        match.library = libraryOf(trace_, trace_.stacks[match.call->stack]);
  }

  const Map& map_;
  const Trace& trace_;
  Matching result_;
  std::vector<std::vector<const SourceFrame*>> framesInMap_;  ///< For each stack.
  std::map<std::tuple<size_t, Op, Space>, Candidates> aligned_;
  std::map<EntryKey, std::pair<size_t, size_t>> rank_;
  std::map<std::pair<const Event*, size_t>, uint64_t> given_;  ///< Calls so far, by process.
  std::set<const Event*> claimed_;                             ///< In a pass that has ended.
  std::map<const Event*, size_t> firstStack_;  ///< Of the calls that each has taken.
  std::map<const Event*, Misfit> nearest_;     ///< Of the calls on nearby lines.
};

}  // namespace

bool sizeFits(const Event& event, const Call& call) {
  const Size& size = event.size;
  const auto fits = [&](uint64_t bytes) {
    if (size.bytes) return bytes == *size.bytes;
    return size.maxBytes && size.minBytes.value_or(0) <= bytes && bytes <= *size.maxBytes;
  };
  return fits(call.bytes) || (call.unpaddedBytes != 0 && fits(call.unpaddedBytes));
}

Amount laterCount(const Event& event) {
  if (event.phase == Phase::FirstUse) return 0;
  return event.steadyCount.value_or(0) != 0 ? event.steadyCount : event.count;
}

Matching matchCalls(const Map& map, const Trace& trace) { return Matcher(map, trace).run(); }

}  // namespace vramscope::harness
