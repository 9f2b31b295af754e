// The code that an entry came to and that was not understood. Inside a lock, a gap also gets what
// the gate needs to tell whether a change does more there.

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/StringExtras.h>

#include <optional>

#include "analyzer/mapping/entry_runs.h"
#include "analyzer/mapping/frequency.h"
#include "analyzer/program/call_sites.h"

namespace vramscope {
namespace {

using ir::Kind;
using Visits = llvm::SmallVector<const Moment*, 4>;

/// Hashes where a value comes from, without names: parameters by position, members by offset.
class Provenance {
 public:
  Provenance(const Program& program, const Paths& paths) : program_(program), paths_(paths) {}

  /// Of a node in the function that holds the last site of `path`.
  uint64_t of(ir::NodeId id, PathId path) {
    const ir::Node& node = program_.node(id);
    if (--budget_ < 0) return 0;
    if (node.kind == Kind::Local) return ofSlot(node.value, path);
    if (node.kind == Kind::Global) return mix(1, rankOf(node.name));
    const bool counts = node.kind == Kind::Field || node.kind == Kind::Integer;
    uint64_t hash = counts ? static_cast<uint64_t>(node.value) : 0;
    for (const ir::NodeId child : program_.children(node))
      hash = hash == 0 ? of(child, path) : mix(hash, of(child, path));
    return hash;
  }

 private:
  uint64_t ofSlot(int64_t slot, PathId path) {
    const Paths::Site& site = paths_[path];
    if (site.holder == kNoFunction) return 0;
    const ir::Function& holder = program_.function(site.holder);
    if (slot < holder.parameterCount) {
      const ir::Node& call = program_.node(paths_[site.parent].node);
      const bool direct = call.kind == Kind::Call && call.name == holder.link;
      return direct ? of(program_.children(call)[slot], site.parent) : mix(2, slot);
    }
    uint64_t hash = 0;
    forEachNode(program_, holder.body, [&](const ir::Node& node) {
      const bool writes = node.kind == Kind::Store || node.kind == Kind::Copy;
      if (!writes || hash != 0) return;
      const ir::Node& target = program_.node(program_.children(node)[0]);
      if (target.kind == Kind::Local && target.value == slot)
        hash = of(program_.children(node)[1], path);
    });
    return hash;
  }

  /// How many variables like this one its file declares before it.
  uint64_t rankOf(ir::StringId link) const {
    const ir::Global* global = program_.findGlobal(link);
    if (global == nullptr) return 0;
    const auto sortOf = [&](const ir::Global& one) {
      const ir::Type& type = program_.type(one.type);
      return std::tuple(one.at.file, type.kind, type.name, program_.type(type.element).size);
    };
    return llvm::count_if(program_.code().globals, [&](const ir::Global& other) {
      return sortOf(other) == sortOf(*global) && std::tie(other.at.line, other.at.column) <
                                                     std::tie(global->at.line, global->at.column);
    });
  }

  const Program& program_;
  const Paths& paths_;
  int budget_ = 200;
};

class GapWriter {
 public:
  GapWriter(EntryRuns& runs, Frequencies& frequencies, Map& map)
      : runs_(runs),
        program_(runs.program),
        paths_(runs.workspace.paths),
        frequencies_(frequencies),
        map_(map) {}

  /// Lists the gaps of a run that no earlier one had.
  void add(const Run& run) {
    const bool surveyed = &run == &runs_.survey;
    llvm::MapVector<std::pair<PathId, llvm::StringRef>, Visits> byPath;
    for (const Unread& unread : run.ledger.unread) {
      const bool foreign = unread.round == Round::StaticInit && runs_.entry != kNoFunction;
      // The end of the counting run only leaves numbers unknown.
      const bool idle =
          !surveyed && (chanceOf(run, unread.when) == Chance::Never ||
                        (!run.history.finished && &unread == &run.ledger.unread.back()));
      if (!foreign && !idle && !listed_.contains(unread.path))
        byPath[{unread.path, unread.subject}].push_back(&unread);
    }
    LockAnalysis locks(runs_, run);
    for (const auto& [key, visits] : byPath) {
      const auto& unread = static_cast<const Unread&>(*visits.front());
      listed_.insert(unread.path);
      Gap gap{unread.kind, runs_.site(unread.path), unread.subject, unread.message,
              runs_.name,  locks.locksOf(visits)};
      gap.fatal = !gap.locks.empty() && isFatal(run, gap, unread);
      if (!gap.locks.empty() && gap.subject != "analysis" && !gap.fatal) {
        gap.shape = shapeOf(unread);
        gap.routes.push_back(routeOf(run, gap, visits));
        gap.behind = behind(unread);
      }
      map_.coverage.gaps.push_back(std::move(gap));
    }
  }

 private:
  std::string shapeOf(const Unread& unread) const {
    if (unread.kind == GapKind::Budget) return "function";
    const ir::Node& node = program_.node(paths_[unread.path].node);
    if (unread.kind != GapKind::IndirectCall || node.childCount == 0) return "";
    return llvm::utohexstr(Provenance(program_, paths_).of(program_.children(node)[0], unread.path),
                           true);
  }

  /// The part of a moment's path that it shares with the taking of a lock.
  PathId sharedWith(const Run& run, const LockState& lock, const Moment& moment) const {
    PathId taken = 0;
    for (const Hold& hold : run.history.holds)
      if (taken == 0 && runs_.site(hold.site) == lock.acquired && hold.round == moment.round)
        taken = paths_.common(hold.site, moment.path);
    return taken;
  }

  /// Whether the code has called, with each of its locks held, a function that ends the program.
  bool isFatal(const Run& run, const Gap& gap, const Unread& unread) const {
    const CallSites& calls = runs_.workspace.callSites();
    return unread.kind == GapKind::UnseenCall &&
           llvm::all_of(gap.locks, [&](const LockState& lock) {
             const PathId taken = sharedWith(run, lock, unread);
             // The site below the shared part is in the function that took the lock.
             for (PathId path = unread.path; path != taken && paths_[path].parent != taken;
                  path = paths_[path].parent)
               if (paths_[path].holder != kNoFunction && calls.isFatal(paths_[path].holder))
                 return true;
             return false;
           });
  }

  Route routeOf(const Run& run, const Gap& gap, const Visits& visits) {
    const Moment& first = *visits.front();
    Route route{.entry = runs_.name, .phase = phaseOf(run, visits)};
    const PathId taken = sharedWith(run, gap.locks.front(), first);
    uint64_t section = gap.locks.front().acquired.line;
    for (PathId path = first.path; path != taken; path = paths_[path].parent) {
      const ir::Position at = program_.node(paths_[path].node).at;
      section = mix(mix(section, at.line), at.column);
    }
    route.section = llvm::utohexstr(section, true);
    if (&run == &runs_.survey) {
      route.countExpr = Conditions(runs_).turnsOf(Occurrence{first});
      route.times = frequencies_.of(visits);
    }
    return route;
  }

  Phase phaseOf(const Run& run, const Visits& visits) const {
    if (runs_.kind == EntryKind::StaticInit || runs_.kind == EntryKind::Setup) return Phase::Init;
    const bool repeats = llvm::any_of(visits, [&](const Moment* one) {
      return (one->round == Round::Repeat ||
              (runs_.kind == EntryKind::Main && !run.history.inFirstTurn(*one))) &&
             run.terms.possible(one->when & run.history.mainPath);
    });
    if (repeats || !run.history.finished) return Phase::PerCall;
    return runs_.kind == EntryKind::Main && visits.front()->turn == 0 ? Phase::Init
                                                                      : Phase::FirstUse;
  }

  const std::vector<Suspect>& behind(const Unread& unread) {
    const ir::NodeId node = paths_[unread.path].node;
    const auto [entry, isNew] = behind_.try_emplace({node, unread.kind});
    if (!isNew) return entry->second;
    const CallSites& calls = runs_.workspace.callSites();
    CallSites::Sites starts =
        unread.kind == GapKind::IndirectCall ? calls.targetsOf(node) : calls.sitesIn(node);
    // The arguments of a call have been run, and so have the callbacks among them.
    if (unread.kind == GapKind::UnseenCall) {
      const bool ofProject = !starts.empty() && starts.back().callee != kNoFunction &&
                             program_.function(starts.back().callee).origin == ir::Origin::User;
      if (ofProject) entry->second = calls.registeredSuspects();
      return entry->second;
    }
    entry->second = calls.suspects(starts);
    return entry->second;
  }

  EntryRuns& runs_;
  const Program& program_;
  const Paths& paths_;
  Frequencies& frequencies_;
  Map& map_;
  llvm::DenseSet<PathId> listed_;
  std::map<std::pair<ir::NodeId, GapKind>, std::vector<Suspect>> behind_;
};

}  // namespace

void addGaps(EntryRuns& runs, Frequencies& frequencies, Map& map) {
  GapWriter writer(runs, frequencies, map);
  writer.add(runs.survey);
  writer.add(runs.count);
  if (runs.survey.history.finished && !runs.count.history.finished) {
    const Unread& stop = runs.count.ledger.unread.back();
    map.warnings.push_back("the counts of " + runs.name + " are not known: " + stop.message);
  }
}

}  // namespace vramscope
