#include "rules/plan/plan.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>

#include "rules/plan/edits.h"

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
    for (const Priced& one : plan.events)
      if (one.recurs && (one.inLock || !plan.forLocks)) {
        const Finding* race = raceNear(*one.source);
        if (race == nullptr) noteGains(one);
        if (race != nullptr && !llvm::is_contained(plan.races, race)) plan.races.push_back(race);
      }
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
      if (event.api == "cudaMalloc" || event.api == "cuMemAlloc" || event.pooled)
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
    std::map<std::pair<Kind, Location>, size_t> byLine;
    std::map<std::tuple<Kind, std::string, std::string>, size_t> byName;
    std::vector<Candidate> arenas;
    std::map<std::pair<std::string, std::string>, std::vector<size_t>> arenasOfEntry;
    for (const auto& [kind, gain] : all) {
      const Frame& line = gain.event->userLine();
      const std::tuple name(kind, line.function, bufferOf(*gain.event));
      const size_t named = byName.contains(name) ? byName[name] : candidates_.size();
      const size_t index = byLine.try_emplace({kind, line.at}, named).first->second;
      byName.try_emplace(name, index);
      if (index == candidates_.size()) candidates_.push_back({kind});
      candidates_[index].gains.push_back(gain);
      if ((kind != Kind::Hoist && kind != Kind::Cache) || gain.event->space != Space::Device)
        continue;
      // Only the blocks of one entry are known to be apart.
      std::vector<size_t>& own = arenasOfEntry[{gain.event->entry, gain.event->program}];
      auto arena = llvm::find_if(own, [&](size_t one) {
        return llvm::all_of(arenas[one].gains, [&](const Gain& member) {
          return replayer_.areApart(*member.event, *gain.event);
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

  Move moveOf(const Candidate& candidate) const {
    Move move{candidate.kind, {}, candidate.saves(), 0};
    for (const Gain& gain : candidate.gains) {
      move.events.push_back(gain.event);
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
    for (const Kind kind : {Kind::Pool, Kind::Pin}) {
      Candidate other{kind};
      for (const Event* event : chosen.events)
        if (const auto found = gains_.find({kind, event});
            found != gains_.end() && found->second > 0)
          other.gains.push_back({event, found->second});
      if (kind == chosen.kind || other.gains.empty()) continue;
      Move move = moveOf(other);
      if (weightOf(move.after) < weightOf(chosen.after) && room_.holds(move.after))
        moves.push_back(std::move(move));
    }
    return moves;
  }

  std::optional<Step> next() {
    for (;;) {
      std::erase_if(candidates_, [](const Candidate& one) {
        return one.gains.size() < (one.kind == Kind::Arena ? 2 : 1);
      });
      if (candidates_.empty()) return {};
      // Of equals this is the first, and so an arena comes before the hoisting of its members.
      Candidate& best = *std::ranges::max_element(candidates_, {}, &Candidate::saves);
      Step step{moveOf(best)};
      if (!room_.holds(step.after)) {
        const size_t before = best.gains.size();
        trim(best);
        if (best.gains.size() == before) best.gains.clear();
        continue;
      }
      step.alternatives = alternativesTo(step);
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
  std::set<const Event*> refused_;
  Edits edits_;
};

}  // namespace

std::string bufferOf(const Event& event) {
  const std::string name = event.variable.substr(0, event.variable.find('['));
  return name.empty() ? event.api : name;
}

Plan makePlan(const Map& map, const Room& room, size_t mostSteps) {
  return Planner(map, room).run(mostSteps);
}

}  // namespace vramscope::plan
