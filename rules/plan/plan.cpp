#include "rules/plan/plan.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>

#include "rules/plan/edits.h"
#include "rules/plan/schedule.h"

namespace vramscope::plan {
namespace {

using cards::Cost;

/// What one kind of move saves on one event.
struct Gain {
  const Event* event;
  double seconds;
};

struct Candidate {
  Kind kind;
  std::vector<Gain> gains;  ///< The greatest first.

  double saves() const {
    double seconds = 0;
    for (const Gain& gain : gains) seconds += gain.seconds;
    return seconds;
  }
};

Edits edited(Edits edits, Kind kind, const std::vector<const Event*>& events) {
  if (kind == Kind::Arena) edits.arenas.push_back(events);
  for (const Event* event : events) {
    if (kind == Kind::Pool) edits.pooled.insert(event);
    if (kind == Kind::Upload) edits.uploaded.push_back(event);
    if (kind == Kind::Pin && event->op == Op::Copy)
      edits.pinned.push_back(event);
    else if (kind == Kind::Hoist || kind == Kind::Cache || kind == Kind::Pin)
      edits.arenas.push_back({event});
  }
  return edits;
}

/// A step may raise the peak by so many hundredths for each hundredth of the time that it saves.
constexpr double kMostGrowthForGain = 10;

bool isInDependency(const Map& map, const Location& place) {
  return llvm::any_of(map.dependencies, [&](const Dependency& one) {
    return place.file.starts_with(one.name + "/");
  });
}

uint64_t weightOf(const Peaks& peaks) { return peaks.footprint.bytes.value_or(UINT64_MAX); }

class Planner {
 public:
  Planner(const Map& map, const Room& room)
      : map_(map), room_(room), model_(map.timings), replayer_(map) {}

  Plan run(size_t mostSteps) {
    Plan plan{priceEvents(map_, map_.timings, map_.guardedLocks)};
    plan.time = timeSpent(plan.events);
    plan.forLocks = llvm::any_of(map_.regions, [](const Region& one) { return one.guarded; }) ||
                    llvm::any_of(plan.events, [](const Priced& one) { return one.inLock; });
    plan.fits = room_.holds(map_.peak);
    if (!plan.fits) return plan;
    findRaces();
    findConcurrentEntries();
    for (const Priced& one : plan.events)
      if (one.recurs && (one.inLock || !plan.forLocks) && !isLeftOut(*one.source, plan))
        noteGains(one);
    seconds_ = total(plan.forLocks ? plan.time.inLock : plan.time.perCall);
    gather();
    while (plan.steps.size() < mostSteps) {
      std::optional<Step> step = next();
      if (!step) break;
      plan.steps.push_back(std::move(*step));
    }
    plan.tooLarge = refused_.size();
    return plan;
  }

 private:
  /// A race in a function on an event's path. Slow calls there may be all that hides it.
  const Finding* raceNear(const Event& event) const {
    for (const auto& [function, race] : races_)
      if (std::ranges::count(event.path, function, &Frame::function) != 0) return race;
    return nullptr;
  }

  /// Tells the plan what has to be fixed before an event gets a step.
  bool isLeftOut(const Event& event, Plan& plan) const {
    const Finding* race = raceNear(event);
    const Finding* cause = race == nullptr && event.op == Op::Alloc ? faultOf(map_, event) : race;
    std::vector<const Finding*>& causes = race != nullptr ? plan.races : plan.faults;
    if (cause != nullptr && !llvm::is_contained(causes, cause)) causes.push_back(cause);
    return cause != nullptr;
  }

  void findRaces() {
    for (const Finding& finding : map_.findings) {
      if (finding.rule != "stream-race") continue;
      const auto event = std::ranges::find(map_.events, finding.event, &Event::id);
      if (event == map_.events.end()) continue;
      const auto frame = std::ranges::find(event->path, finding.at, &Frame::at);
      races_.emplace((frame != event->path.end() ? *frame : event->userLine()).function, &finding);
    }
  }

  void gain(Kind kind, const Event* event, double seconds) { gains_[{kind, event}] += seconds; }

  void noteGains(const Priced& one) {
    const Event& event = *one.source;
    auto instead = [&](Cost cost) {
      return one.seconds - model_.seconds(cost, one.bytes, one.count);
    };
    if (event.op == Op::Sync) {
      if (event.needless) gain(Kind::DropSync, &event, one.seconds);
    } else if (event.op == Op::Copy) {
      if (one.cost == Cost::PageableUpload || one.cost == Cost::PageableDownload)
        gain(Kind::Pin, &event, instead(cards::copyCost(one.cost == Cost::PageableDownload, true)));
      if (event.ready && one.inLock) gain(Kind::Upload, &event, instead(Cost::CardCopy));
    } else if (event.keptBy.empty() && !event.freedBy.empty() && !event.poolHit) {
      const Kind kept = event.hoistable ? Kind::Hoist : Kind::Cache;
      gain(event.space == Space::Pinned ? Kind::Pin : kept, &event, one.seconds);
      if (llvm::is_contained({"cudaMalloc", "cuMemAlloc", "hipMalloc"}, event.api) || event.pooled)
        gain(Kind::Pool, &event, instead(one.event == &event ? Cost::PoolHit : Cost::PoolFree));
    }
  }

  /// The events of one line or one buffer make one move; an arena takes what it can from any.
  void gather() {
    std::vector<std::pair<Kind, Gain>> all;
    for (const auto& [key, seconds] : gains_)
      if (seconds > 0) all.emplace_back(key.first, Gain{key.second, seconds});
    std::ranges::stable_sort(all, std::greater(),
                             [](const auto& one) { return one.second.seconds; });
    std::map<std::tuple<Kind, bool, Location>, size_t> byLine;
    std::map<std::tuple<Kind, bool, std::string, std::string>, size_t> byName;
    std::vector<Candidate> arenas;
    std::map<std::pair<std::string, std::string>, std::vector<size_t>> arenasOfEntry;
    for (const auto& [kind, gain] : all) {
      const Frame& line = gain.event->userLine();
      const bool isForeign = isInDependency(map_, lineOf(kind, *gain.event));
      const std::tuple name(kind, isForeign, line.function, bufferOf(*gain.event));
      const size_t named = byName.contains(name) ? byName[name] : candidates_.size();
      const size_t index = byLine.try_emplace({kind, isForeign, line.at}, named).first->second;
      byName.try_emplace(name, index);
      if (index == candidates_.size()) candidates_.push_back({kind});
      candidates_[index].gains.push_back(gain);
      if ((kind != Kind::Hoist && kind != Kind::Cache) || gain.event->space != Space::Device)
        continue;
      // Only the blocks of one entry are known to be apart.
      std::vector<size_t>& own = arenasOfEntry[{gain.event->entry, gain.event->program}];
      auto arena = llvm::find_if(own, [&](size_t one) {
        return llvm::all_of(arenas[one].gains, [&](const Gain& member) {
          return replayer_.areApart(*member.event, *gain.event) &&
                 editsDependency(arenas[one]) == isForeign;
        });
      });
      if (arena == own.end()) {
        arena = own.insert(arena, arenas.size());
        arenas.push_back({Kind::Arena});
      }
      arenas[*arena].gains.push_back(gain);
    }
    candidates_.insert(candidates_.begin(), arenas.begin(), arenas.end());
  }

  bool editsDependency(const Candidate& candidate) const {
    return isInDependency(map_, lineOf(candidate.kind, *candidate.gains.front().event));
  }

  /// Those with work that only a wait puts in order: on streams, in a library, which may have
  /// streams of its own, or in kernels whose memory the host may read.
  void findConcurrentEntries() {
    std::set<Location> calls;
    for (const Event& one : map_.events) calls.insert(one.path.back().at);
    const bool sharesMemory = llvm::any_of(map_.events, [](const Event& one) {
      return one.space == Space::Managed || one.space == Space::Pinned || one.op == Op::Pin;
    });
    for (const Event& one : map_.events) {
      const bool isOnStream = (one.op == Op::Copy || one.op == Op::Launch) &&
                              (one.api.find("Async") != std::string::npos ||
                               (!one.stream.empty() && one.stream != "default"));
      const bool endsInLibrary = !one.lastUse.empty() && !calls.contains(one.lastUse.back().at);
      if (isOnStream || endsInLibrary || (one.op == Op::Launch && sharesMemory))
        concurrent_.insert(one.entry);
    }
  }

  static bool needsSync(const Event& event) { return event.op == Op::Alloc && !event.usesKnown; }

  /// A free waits for the card or is ordered on its stream, and an asynchronous copy of pageable
  /// memory is done with that when it returns. An upload ahead of time runs beside other work.
  bool needsEvent(Kind kind, const Event& event) const {
    if (kind == Kind::DropSync) return false;
    if (kind == Kind::Upload) return true;
    return event.op == Op::Copy ? !event.blocking
                                : needsSync(event) || concurrent_.contains(event.entry);
  }

  bool isForEach(Kind kind, const Event& event) const {
    const bool isProgram = llvm::any_of(map_.entries, [&](const Entry& one) {
      return one.kind == EntryKind::Main && one.name == event.entry;
    });
    if (kind == Kind::DropSync || kind == Kind::Pool || (isProgram && room_.workers == 1))
      return false;
    return kind == Kind::Upload || kind == Kind::Pin || !replayer_.takesTurns(event, 0);
  }

  Move moveOf(const Candidate& candidate) const {
    Move move{candidate.kind, {}, candidate.saves(), 0};
    move.inDependency = editsDependency(candidate);
    for (const Gain& gain : candidate.gains) {
      move.events.push_back(gain.event);
      move.needsEvent = move.needsEvent || needsEvent(move.kind, *gain.event);
      move.needsSync |= needsSync(*gain.event);
      move.isForEach |= isForEach(move.kind, *gain.event);
      if (move.kind == Kind::DropSync) continue;
      const Amount own =
          gain.event->op == Op::Copy ? gain.event->extent : replayer_.roomFor(*gain.event);
      const bool shares = move.kind == Kind::Arena || move.kind == Kind::Pool;
      if (!own || !move.bytes)
        move.bytes.reset();
      else
        move.bytes = shares ? std::max(*move.bytes, *own) : llvm::SaturatingAdd(*move.bytes, *own);
    }
    std::ranges::sort(move.events);
    move.after = replayer_.peaksAfter(edited(edits_, move.kind, move.events));
    return move;
  }

  /// Keeps as many of its events as fit.
  void trim(Candidate& candidate) {
    for (const Gain& gain : std::exchange(candidate.gains, {})) {
      candidate.gains.push_back(gain);
      if (room_.holds(moveOf(candidate).after)) continue;
      candidate.gains.pop_back();
      refused_.insert(gain.event);
    }
  }

  std::vector<Move> alternativesTo(const Move& chosen) const {
    std::vector<Move> moves;
    for (const Kind kind : {Kind::Pool, Kind::Pin, Kind::Upload}) {
      Candidate other{kind};
      for (const Event* event : chosen.events)
        if (const auto found = gains_.find({kind, event});
            found != gains_.end() && found->second > 0)
          other.gains.push_back({event, found->second});
      if (kind == chosen.kind || other.gains.empty()) continue;
      Move move = moveOf(other);
      const bool isBetter =
          weightOf(move.after) < weightOf(chosen.after) || move.saves > chosen.saves;
      if (isBetter && room_.holds(move.after) && isWorthItsMemory(move) &&
          (chosen.inDependency || !move.inDependency))
        moves.push_back(std::move(move));
    }
    return moves;
  }

  /// What all workers request. Below the size of a context, that makes no odds.
  double demandOf(const Peaks& peaks) const {
    constexpr uint64_t kLeastBytes = uint64_t{512} << 20U;
    return static_cast<double>(std::max(deviceDemand(peaks, room_.workers).atLeast, kLeastBytes));
  }

  bool isWorthItsMemory(const Move& move) const {
    const double growth = (demandOf(move.after) / demandOf(now_)) - 1;
    return growth * seconds_ <= kMostGrowthForGain * move.saves;
  }

  /// The one that saves most for each byte of the peak after it; in a dependency only if no other
  /// is left. Of equals it is the first, and so an arena comes before the hoisting of its members.
  Candidate& bestCandidate() {
    std::vector<Candidate*> ranked;
    const bool hasOwn =
        llvm::any_of(candidates_, [&](const Candidate& one) { return !editsDependency(one); });
    for (Candidate& one : candidates_)
      if (!hasOwn || !editsDependency(one)) ranked.push_back(&one);
    std::ranges::stable_sort(ranked, std::greater(), &Candidate::saves);
    Candidate* best = ranked.front();
    double highest = 0;
    for (Candidate* one : ranked) {
      // No step lowers the peak, so those that follow cannot do better.
      if (one->saves() / demandOf(now_) <= highest) break;
      if (const double yield = one->saves() / demandOf(moveOf(*one).after); yield > highest)
        std::tie(best, highest) = std::pair(one, yield);
    }
    return *best;
  }

  std::optional<Step> next() {
    for (;;) {
      std::erase_if(candidates_, [](const Candidate& one) {
        return one.gains.size() < (one.kind == Kind::Arena ? 2 : 1);
      });
      if (candidates_.empty()) return {};
      Candidate& best = bestCandidate();
      Step step{moveOf(best)};
      if (!isWorthItsMemory(step)) {
        best.gains.clear();
        continue;
      }
      if (!room_.holds(step.after)) {
        const size_t before = best.gains.size();
        trim(best);
        if (best.gains.size() == before) best.gains.clear();
        continue;
      }
      step.alternatives = alternativesTo(step);
      now_ = step.after;
      edits_ = edited(std::move(edits_), step.kind, step.events);
      for (const Event* event : step.events) refused_.erase(event);
      for (Candidate& other : candidates_)
        std::erase_if(other.gains, [&](const Gain& gain) {
          return llvm::is_contained(step.events, gain.event);
        });
      return step;
    }
  }

  const Map& map_;
  const Room& room_;
  const cards::CostModel model_;
  const Replayer replayer_;
  std::map<std::pair<Kind, const Event*>, double> gains_;
  std::vector<Candidate> candidates_;
  std::map<std::string, const Finding*> races_;  ///< By function.
  std::set<std::string> concurrent_;             ///< Names of entries.
  std::set<const Event*> refused_;
  Edits edits_;
  Peaks now_ = map_.peak;  ///< With the steps so far.
  double seconds_ = 0;     ///< Before any.
};

}  // namespace

std::string bufferOf(const Event& event) {
  const std::string name = event.variable.substr(0, event.variable.find('['));
  return name.empty() ? event.api : name;
}

std::string subjectOf(Kind kind, const Event& event) {
  if ((kind != Kind::Pin && kind != Kind::Upload) || event.hostVariable.empty())
    return bufferOf(event);
  // Indices tell the turns of a loop apart, and not the buffers.
  std::string name;
  int depth = 0;
  for (const char c : event.hostVariable) {
    depth += static_cast<int>(c == '[');
    if (depth == 0 && c != '&') name += c;
    depth -= static_cast<int>(c == ']');
  }
  return name;
}

const Location& lineOf(Kind kind, const Event& event) {
  return kind == Kind::Pin && !event.hostVariable.empty() ? event.hostNamedAt : event.userLine().at;
}

Plan makePlan(const Map& map, const Room& room, size_t mostSteps) {
  return Planner(map, room).run(mostSteps);
}

}  // namespace vramscope::plan
