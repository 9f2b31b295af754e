#include "analyzer/mapping/analyze.h"

#include <llvm/ADT/Sequence.h>

#include "analyzer/interpreter/survivors.h"
#include "analyzer/mapping/callbacks.h"
#include "analyzer/mapping/coverage.h"
#include "analyzer/mapping/entry_choice.h"
#include "analyzer/mapping/running.h"
#include "analyzer/mapping/surveys.h"
#include "analyzer/mapping/totals.h"
#include "analyzer/program/changes.h"
#include "analyzer/program/libraries.h"
#include "analyzer/program/link.h"
#include "analyzer/program/locked_code.h"
#include "analyzer/summaries/summaries.h"
#include "analyzer/working_folder.h"
#include "support/error.h"
#include "support/fault.h"
#include "support/resources.h"

namespace vramscope {
namespace {

/// Once so many parts of an entry are too large as well, the others are not tried.
constexpr size_t kMaxUnfinishedParts = 2;

/// The entries that run at one time. More would take more memory than they save time.
constexpr size_t kEntriesAtOnce = 2;

bool isEndOfAnalysis(const Gap& gap) {
  return gap.kind == GapKind::Budget && gap.subject == "analysis";
}

bool hasOnlyMain(llvm::ArrayRef<ChosenEntry> entries) {
  return !entries.empty() && entries.back().kind == EntryKind::Main &&
         llvm::all_of(entries.drop_back(),
                      [](const ChosenEntry& one) { return one.kind == EntryKind::StaticInit; });
}

void mergeNames(std::vector<std::string>& into, const std::vector<std::string>& more) {
  for (const std::string& name : more)
    if (!llvm::is_contained(into, name)) into.push_back(name);
}

/// Code that does not parse may be called by anything, and allocate anything.
void dropUpperBounds(Map& map) {
  std::vector<Peaks*> all;
  for (Entry& entry : map.entries) all.insert(all.end(), {&entry.firstCall, &entry.steadyState});
  for (Region& region : map.regions)
    all.insert(all.end(), {&region.firstCall, &region.steadyState});
  for (Peaks* peaks : all)
    for (Peak* peak : {&peaks->device, &peaks->pinned}) peak->open();
}

/// One of several instances of a template has its arguments in its name.
std::string nameOf(const Program& program, FunctionId entry) {
  if (entry == kNoFunction) return "static initialisation";
  const ir::Function& function = program.function(entry);
  const bool hasSiblings =
      function.instance != 0 &&
      llvm::any_of(program.code().functions, [&](const ir::Function& one) {
        return one.name == function.name && one.instance != 0 && one.instance != function.instance;
      });
  return program.text(function.name) + program.text(hasSiblings ? function.instance : 0);
}

class Analysis {
 public:
  /// Without a checker, the entries are kept in `surveys`.
  Analysis(const AnalysisOptions& options, const Checker& checker, Surveys& surveys)
      : options_(options),
        checker_(checker),
        surveys_(surveys),
        scenario_(options.settings),
        pinned_(options.pinned),
        choice_(options),
        totals_(cards::hardwareOf(options.settings), options.sharedLocks) {
    surveys.allocators = cuda::loadAllocators(options.allocators);
    surveys.hostOnlyGlobs = options.hostOnly;
    llvm::append_range(surveys.hostOnlyGlobs, cuda::hostLibraries());
    for (const std::string& glob : surveys.hostOnlyGlobs) {
      llvm::Expected<llvm::GlobPattern> pattern = llvm::GlobPattern::create(glob);
      if (!pattern)
        throw UserError("host_only: '" + glob +
                        "' is no glob: " + llvm::toString(pattern.takeError()));
      surveys.hostOnly.push_back(std::move(*pattern));
    }
    if (options.folder)
      folder_ = std::make_shared<WorkingFolder>(
          *options.folder, options.arguments.value_or(std::vector<std::string>()));
    map_.toolVersion = toolVersion();
    map_.guardedLocks = options.locks;
    map_.missingLocks = options.locks;
    map_.cardMemory = totals_.process().hardware.memory;
  }

  Map run(const ir::Units& units) {
    cards::Hardware& hardware = totals_.process().hardware;
    hardware.isAmd |=
        !hardware.memory && llvm::any_of(units, [](const ir::Unit& unit) { return unit.isHip; });
    map_.isForAmd = hardware.isAmd;
    const auto programs = splitIntoPrograms(units);
    for (const auto& members : programs) {
      if (checker_) surveys_.programs.clear();
      mapProgram(surveys_.programs.emplace_back(members, surveys_.allocators), programs.size() > 1);
    }
    // A name may be missing only because its code did not parse.
    const bool parsed =
        llvm::all_of(units, [](const ir::Unit& unit) { return unit.errors.empty(); });
    if (parsed) choice_.requireAllFound();
    coverage_.finish(units, options_, map_);
    if (folder_ != nullptr) map_.filesRead = folder_->filesRead();
    for (Input& input : std::exchange(map_.inputs, {})) inputs_.try_emplace(input.name, input);
    for (auto& [name, input] : inputs_) map_.inputs.push_back(std::move(input));
    if (llvm::any_of(map_.formulas, [](const FormulaNode& one) { return one.initial.has_value(); }))
      map_.globals.assign(globals_.begin(), globals_.end());
    if (parsed) mergeNames(map_.warnings, scenario_.warnings());
    if (const auto unit =
            llvm::find_if(units, [](const ir::Unit& one) { return !one.ignoredPragmas.empty(); });
        unit != units.end()) {
      const ir::Diagnostic& first = static_cast<const ir::Unit&>(*unit).ignoredPragmas.front();
      map_.warnings.push_back(
          "OpenMP's pragmas, such as that at " + first.file + ":" + std::to_string(first.line) +
          ", were read as one thread's code; if your build has -fopenmp, pass it");
    }
    if (const auto unit = llvm::find_if(units, [](const ir::Unit& one) { return one.needsClang; });
        unit != units.end())
      map_.warnings.push_back(unit->get().file +
                              " was read with __clang__ defined, because its code for GCC has "
                              "errors here; if your build uses Clang, pass -D__clang__");
    if (parsed)
      mergeNames(map_.warnings, pinned_.warnings("no memory of the caller's that is copied"));
    if (parsed && options_.arguments &&
        llvm::none_of(map_.entries, [](const Entry& entry) { return entry.name == "main"; }))
      map_.warnings.emplace_back("the command line has no effect: no entry is a main");
    // A library's callers may reach an allocation that its entries do not.
    const bool reached =
        (std::ranges::count(map_.entries, EntryKind::Main, &Entry::kind) != 0 ||
         std::ranges::count(map_.coverage.gaps, GapKind::Unreached, &Gap::kind) == 0) &&
        llvm::none_of(map_.coverage.gaps,
                      [](const Gap& gap) { return gap.at.file.ends_with(".go"); });
    surveys_.parsed = parsed;
    surveys_.allRead = surveys_.parsed && reached;
    map_.peak = totals_.finish(surveys_.allRead, surveys_.parsed);
    if (!parsed) dropUpperBounds(map_);
    return std::move(map_);
  }

 private:
  /// With a command line, the peak is that of one run of `main`, whatever else the files offer.
  bool isOneRun(llvm::ArrayRef<ChosenEntry> entries) const {
    return options_.arguments && options_.entries.empty() && options_.setupEntries.empty() &&
           std::ranges::count(entries, EntryKind::Main, &ChosenEntry::kind) != 0;
  }

  void mapProgram(const Program& program, bool several) {
    std::vector<ChosenEntry> entries = choice_.choose(program);
    lacksGlobals_ = true;
    // A tree's other programs, such as tools and tests for the host alone, are of no interest.
    if (several &&
        llvm::none_of(llvm::seq<FunctionId>(program.code().functions.size()),
                      [&](FunctionId id) { return (program.facts(id).effects & kCuda) != 0; }))
      return;
    const bool countsMainAlone = isOneRun(entries);
    std::vector<FunctionId> roots;
    for (const ChosenEntry& entry : entries) roots.push_back(entry.function);
    bool initializes = false;
    for (const ir::Global& global : program.code().globals) {
      const FunctionId initializer = program.findFunction(global.initializer);
      if (initializer == kNoFunction || (program.facts(initializer).effects & kEvents) == 0)
        continue;
      roots.push_back(initializer);
      initializes = true;
    }
    if (initializes) entries.insert(entries.begin(), {kNoFunction, EntryKind::StaticInit, true});
    if (!options_.settings.empty())
      for (const ir::Node& node : program.code().nodes)
        if (node.text != 0 && node.at.file != 0 && program.type(node.type).isNumber())
          scenario_.noteName(program.text(node.text));

    Workspace workspace{program, scenario_, surveys_.hostOnly,
                        options_.arguments ? &*options_.arguments : nullptr};
    workspace.guardedLocks = options_.locks;
    workspace.limits = options_.limits;
    workspace.folder = folder_;
    workspace.summaries = std::make_shared<Summaries>(program, roots);
    workspace.isSealed = hasOnlyMain(entries) && isSealed(workspace);
    for (const ChosenEntry& entry : entries) {
      if (entry.kind == EntryKind::Setup) workspace.setUps.insert(entry.function);
      if (entry.kind == EntryKind::Hot && workspace.carriers == nullptr)
        workspace.carriers = std::make_shared<Carriers>(program);
    }
    workspace.sharing =
        Sharing(program, choice_.candidates(workspace, roots), options_.limits.callPaths);
    const std::vector<bool> leftOut = findLeftOut(workspace);
    StaticEvents statics;
    std::vector<SurveyedEntry> surveyed;
    std::vector<FunctionId> unfinished;
    size_t chosen = entries.size();
    const size_t direct = chosen;
    bool isWhole = options_.hostOnly.empty() &&
                   std::ranges::count(entries, EntryKind::Main, &ChosenEntry::kind) != 0;
    for (size_t i = 0; unfinished.size() <= kMaxUnfinishedParts + chosen; ++i) {
      if (i == direct) {
        const std::vector<ChosenEntry> callbacks =
            choice_.chooseCallbacks(workspace, llvm::ArrayRef(entries).take_front(direct));
        for (const ChosenEntry& callback : callbacks) {
          std::erase_if(entries,
                        [&](const auto& part) { return part.function == callback.function; });
          entries.insert(entries.begin() + static_cast<ptrdiff_t>(chosen++), callback);
          roots.push_back(callback.function);
        }
      }
      if (i == entries.size()) break;
      const ChosenEntry entry = entries[i];
      if (entry.kind == EntryKind::Hot && leftOut[entry.function]) {
        totals_.add(entry.kind, {});
        continue;
      }
      startAhead(workspace, llvm::ArrayRef(entries).drop_front(i), leftOut);
      const size_t gaps = map_.coverage.gaps.size();
      std::optional<SurveyedEntry> survey;
      EntryPeaks peaks =
          mapEntry(workspace, entry, several ? program.code().file : "", statics, survey);
      if (entry.function != kNoFunction &&
          llvm::any_of(llvm::drop_begin(map_.coverage.gaps, gaps), isEndOfAnalysis)) {
        unfinished.push_back(entry.function);
        for (const ChosenEntry& part :
             i < chosen ? partsOf(program, entry.function) : std::vector<ChosenEntry>())
          if (llvm::none_of(entries,
                            [&](const ChosenEntry& one) { return one.function == part.function; }))
            entries.push_back(part);
      }
      for (const FunctionId id : std::exchange(passedOver_, {}))
        if (!llvm::is_contained(llvm::map_range(entries, std::mem_fn(&ChosenEntry::function)), id))
          entries.push_back({id, EntryKind::Hot, map_.entries.back().kind == EntryKind::Hot});
      if (i >= chosen) continue;  // A part's memory is in the unknown peak of its whole.
      // A callback needs unseen code to call it, and the count of a whole program has met none.
      if (i >= direct && isWhole) continue;
      if (i < direct && entry.kind == EntryKind::Hot && countsMainAlone) continue;
      isWhole &=
          !peaks.unread && (entry.kind == EntryKind::Main || entry.kind == EntryKind::StaticInit);
      const size_t total = totals_.add(map_.entries.back().kind, std::move(peaks));
      if (survey) surveyed.emplace_back(std::move(*survey)).total = total;
    }
    running_.clear();
    const bool takesAll = !choice_.areNamed();
    surveys_.steps += countLibraries(workspace, surveyed, takesAll, totals_, map_);
    if (!checker_) surveys_.surveyed.push_back({workspace, std::move(surveyed), takesAll});
    llvm::append_range(cutShort_, unfinished);
    coverage_.addProgram(workspace, roots, std::exchange(cutShort_, {}));
    // Entries that were never tried may hold anything.
    if (!unfinished.empty()) totals_.add(EntryKind::Hot, {});
    surveys_.complete &= unfinished.empty();
    totals_.endProgram(program);
  }

  /// For each function, whether it is of no use to map it for a comparison.
  std::vector<bool> findLeftOut(const Workspace& workspace) const {
    const Program& program = workspace.program;
    std::vector<bool> leftOut(program.code().functions.size());
    if (options_.unchanged.empty() || !workspace.sharing.appliesToAny()) return leftOut;
    const std::vector<bool> guarded = leadsToGuardedCode(workspace.callSites(), options_.locks);
    for (const auto [id, function] : llvm::enumerate(program.code().functions))
      leftOut[id] =
          !guarded[id] && llvm::binary_search(options_.unchanged, program.text(function.link));
    return leftOut;
  }

  SurveyedEntry keep(const EntryRuns& runs, Running& running, StaticEvents events) {
    for (const Group& group : runs.groups)
      events[{group.first().path, group.first().name(), group.first().action}] = group.event;
    if (!checker_) noteTrial(runs, map_, surveys_.first);
    surveys_.steps += runs.survey.history.steps + runs.count.history.steps;
    return {runs.entry,
            runs.kind,
            checker_ ? llvm::DenseSet<ir::StringId>() : running.foreign(),
            running.takeCatalog(),
            runs.survey.changed,
            std::move(events),
            runs.callerLocks};
  }

  /// The runs of an entry, which are started unless they have been on all that is known by now.
  std::unique_ptr<Running>& start(const Workspace& workspace, const ChosenEntry& entry) {
    std::unique_ptr<Running>& running = running_[entry.function];
    const bool runsFirst = entry.kind == EntryKind::Main || entry.kind == EntryKind::StaticInit;
    if (running == nullptr || running->isStale(workspace))
      running = std::make_unique<Running>(
          workspace, entry.function, nameOf(workspace.program, entry.function),
          runsFirst ? llvm::DenseSet<ir::StringId>()
                    : foreignGlobals(workspace.program, entry.function));
    return running;
  }

  void startAhead(const Workspace& workspace, llvm::ArrayRef<ChosenEntry> entries,
                  const std::vector<bool>& leftOut) {
    size_t started = 0;
    for (const ChosenEntry& next : entries) {
      if (next.kind == EntryKind::Hot && leftOut[next.function]) continue;
      start(workspace, next);
      // What a set-up hands out would make the runs after it stale.
      if (++started == kEntriesAtOnce || !options_.looksAhead || next.kind == EntryKind::Setup)
        return;
    }
  }

  EntryPeaks mapEntry(Workspace& workspace, const ChosenEntry& entry,
                      const std::string& programName, StaticEvents& statics,
                      std::optional<SurveyedEntry>& kept) {
    const Program& program = workspace.program;
    const std::string name = nameOf(program, entry.function);
    if (options_.progress)
      options_.progress("analysing entry " + std::to_string(map_.entries.size() + 1) + ", " + name);

    const std::unique_ptr<Running> running = std::move(start(workspace, entry));
    running_.erase(entry.function);
    const size_t firstEvent = map_.events.size();
    const size_t entryCount = map_.entries.size();
    const Activity activity("analysing the entry " + name);
    try {
      EntryRuns runs(workspace, entry.function, running->finish(workspace));
      runs.name = name;
      runs.programName = programName;
      if (!options_.pinned.empty()) runs.pinned = &pinned_;
      for (const Run* run : {&runs.survey, &runs.count})
        passedOver_.insert(run->ledger.shared.begin(), run->ledger.shared.end());
      if (entry.function != kNoFunction &&
          (runs.survey.history.isCutShort || runs.count.history.isCutShort)) {
        workspace.costly.insert(program.function(entry.function).name);
        cutShort_.push_back(entry.function);
      }
      runs.kind = entry.kind;
      for (const CallerLock& held : options_.callerLocks)
        if (held.function == name) runs.callerLocks.push_back(held.lock);
      addEvents(runs, statics, map_);
      assignPhases(runs, entry.declaredKind, map_);
      kept = keep(runs, *running, statics);
      if (runs.kind == EntryKind::Setup) publishResults(runs.survey, workspace.handedOut);
      EntryPeaks peaks = addPeaks(runs, totals_.process(), map_);
      noteLocksAndInputs(runs);
      noteNames(runs);
      map_.entries.back().schedule = scheduleOf(runs, map_);
      if (checker_)
        llvm::append_range(map_.findings,
                           checker_({program, workspace.paths, runs.survey, runs.count, map_,
                                     firstEvent, runs.kind, std::move(runs.eventOf)}));
      return peaks;
    } catch (const BudgetExceeded& limit) {
      const Location at = entry.function == kNoFunction
                              ? Location{program.code().file, 1, 1}
                              : program.location(program.function(entry.function).at);
      map_.coverage.gaps.push_back({GapKind::Budget, at, "analysis",
                                    name + " was not analysed in full because " + limit.what(),
                                    name});
      if (map_.entries.size() == entryCount) {
        map_.events.resize(firstEvent);
        map_.entries.push_back({name, programName, entry.kind, at});
      }
      return {};
    }
  }

  /// What the gate needs to tell an input that was renamed from another one.
  void noteNames(EntryRuns& runs) {
    const Program& program = runs.program;
    Entry& entry = map_.entries.back();
    entry.success = std::move(runs.success);
    if (runs.entry == kNoFunction) return;
    const ir::Function& function = program.function(runs.entry);
    for (const ir::Slot& slot : llvm::ArrayRef(function.slots).take_front(function.parameterCount))
      entry.parameters.push_back(program.text(slot.name));
    if (!std::exchange(lacksGlobals_, false)) return;
    for (const ir::Global& global : program.code().globals)
      if (const ir::Type& type = program.type(global.type);
          !global.isConst && global.defined && global.at.file != 0 && type.size != 0)
        globals_.insert(lastName(program.text(global.name)).str());
  }

  void noteLocksAndInputs(EntryRuns& runs) {
    for (const Hold& hold : runs.survey.history.holds)
      std::erase_if(map_.missingLocks, [&](const std::string& name) {
        return name == hold.name || name == hold.mutexName;
      });
    mergeNames(map_.warnings, runs.count.history.warnings);
    for (const auto& [origin, aliases] : runs.catalog.aliases) scenario_.noteName(aliases.best);
    // A setting may name a value that no formula does, such as one that picks a branch.
    for (const auto& [origin, aliases] : runs.catalog.aliases) {
      const auto bound = runs.catalog.bound.find(origin);
      if (bound != runs.catalog.bound.end() && bound->second.second != "device" &&
          !runs.groups.empty())
        runs.inputs.try_emplace(
            aliases.best,
            Input{aliases.best, runs.catalog.types.lookup(origin).name(),
                  runs.program.location(aliases.at), bound->second.first, bound->second.second});
    }
    for (const auto* found : {&runs.catalog.boundByName, &runs.inputs})
      for (const auto& [name, input] : *found) inputs_.try_emplace(name, input);
  }

  const AnalysisOptions& options_;
  const Checker& checker_;
  Surveys& surveys_;
  Scenario scenario_;
  Scenario pinned_;
  std::shared_ptr<WorkingFolder> folder_;
  EntryChoice choice_;
  Totals totals_;
  CoverageBuilder coverage_;
  std::map<std::string, Input> inputs_;
  std::set<std::string> globals_;
  bool lacksGlobals_ = true;          ///< Those of the present program.
  std::set<FunctionId> passedOver_;   ///< The shared functions that the last entry came to.
  std::vector<FunctionId> cutShort_;  ///< The entries of this program whose budget ran low.
  std::map<FunctionId, std::unique_ptr<Running>> running_;
  Map map_;
};

Map runAnalysis(const ir::Units& units, const AnalysisOptions& options, const Checker& checker,
                Surveys& surveys) {
  AnalysisOptions resolved = options;
  resolved.settings = withNumbers(options.settings, units);
  Map map;
  Worker(kStackBytes, [&] { map = Analysis(resolved, checker, surveys).run(units); }).join();
  return map;
}

}  // namespace

Map analyze(const ir::Units& units, const AnalysisOptions& options, const Checker& checker) {
  Surveys surveys;
  return runAnalysis(units, options, checker, surveys);
}

Map analyzeAndKeep(const ir::Units& units, const AnalysisOptions& options, Surveys& kept) {
  return runAnalysis(units, options, nullptr, kept);
}

}  // namespace vramscope
