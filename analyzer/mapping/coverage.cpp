#include "analyzer/mapping/coverage.h"

#include <llvm/ADT/StringExtras.h>

#include "analyzer/program/api_table.h"
#include "analyzer/program/hip_names.h"

namespace vramscope {
namespace {

/// After the first few, a unit's errors mostly follow from them.
constexpr size_t kMaxErrorsPerUnit = 20;

void addErrors(const ir::Units& units, Coverage& coverage) {
  std::vector<Gap> gaps;
  std::set<std::pair<Location, std::string>> seen;
  for (const ir::Unit& unit : units) {
    for (const ir::Diagnostic& error : llvm::ArrayRef(unit.errors).take_front(kMaxErrorsPerUnit)) {
      const Location at{error.file, error.line, error.column};
      if (seen.emplace(at, error.message).second)
        gaps.push_back({GapKind::Parse, at, unit.file, error.message});
    }
  }
  coverage.gaps.insert(coverage.gaps.begin(), gaps.begin(), gaps.end());
}

/// One line that is reached on many paths is one gap, for each set of locks.
void mergeGaps(Coverage& coverage) {
  std::map<std::tuple<Location, std::string, std::string, std::string>, size_t> indices;
  std::vector<Gap> merged;
  for (Gap& gap : coverage.gaps) {
    std::string locks = gap.fatal ? "fatal " : "";
    for (const LockState& lock : gap.locks) locks += lock.name + ' ' + lock.mutex + ' ';
    const auto [entry, isNew] =
        indices.try_emplace({gap.at, gap.subject, gap.message, locks}, merged.size());
    if (isNew)
      merged.push_back(std::move(gap));
    else
      llvm::append_range(merged[entry->second].routes, gap.routes);
  }
  coverage.gaps = std::move(merged);
}

void countEventsByFile(const ir::Units& units, Map& map) {
  std::map<std::string, FileCoverage> files;
  for (const ir::Unit& unit : units)
    for (const ir::StringId file : unit.files) files[unit.strings[file]];
  for (const Event& event : map.events) {
    llvm::SmallSetVector<llvm::StringRef, 8> names;
    for (const Frame& frame : event.path) names.insert(frame.at.file);
    for (const llvm::StringRef name : names) {
      FileCoverage& file = files[name.str()];
      ++file.events;
      if (event.op == Op::Alloc || event.op == Op::Pin) ++file.allocations;
    }
  }
  for (auto& [name, file] : files)
    map.coverage.files.push_back({name, file.events, file.allocations});
}

struct Call {
  std::string api;
  ir::Context context;
};

/// Every mention in the units' files. One that some unit compiles counts as compiled.
std::map<Location, Call> mentionsOf(const ir::Units& units) {
  std::map<Location, Call> calls;
  for (const ir::Unit& unit : units) {
    for (const ir::Mention& mention : unit.mentions) {
      const Location at{unit.strings[mention.at.file], mention.at.line, mention.at.column};
      const auto [entry, isNew] =
          calls.try_emplace(at, Call{unit.strings[mention.name], mention.context});
      if (entry->second.context == ir::Context::Inactive) entry->second.context = mention.context;
    }
  }
  return calls;
}

void addUnreadFiles(std::span<const ProjectFile> files, Coverage& coverage) {
  std::set<std::string> read;
  for (const FileCoverage& file : coverage.files) read.insert(file.path);
  for (const ProjectFile& file : files) {
    if (read.contains(file.name)) continue;
    const bool isGo = file.name.ends_with(".go");
    for (const auto& [api, line, column] : file.mentions) {
      if (!cuda::isAllocationApi(api)) continue;
      const Location at{file.name, line, column};
      coverage.unreached.push_back(
          {at, api, isGo ? "Go is not read" : "no unit includes this file"});
      if (!isGo) continue;
      Gap& gap = coverage.gaps.emplace_back(GapKind::Unsupported, at, api,
                                            "Go calls `" + api + "`, and Go is not read");
      if (!file.takesLocks) continue;
      gap.locks.push_back({.name = "a lock of Go", .held = Held::Sometimes, .acquired = at});
      gap.routes.emplace_back();
    }
  }
}

}  // namespace

void CoverageBuilder::addProgram(const Workspace& workspace, llvm::ArrayRef<FunctionId> entries,
                                 llvm::ArrayRef<FunctionId> unfinished) {
  const Program& program = workspace.program;
  sections_.addProgram(workspace, unfinished);
  const llvm::SetVector<FunctionId> cutOff = program.reachableFrom(unfinished);
  const llvm::SetVector<FunctionId> reachable = program.reachableFrom(entries);
  for (const auto [id, function] : llvm::enumerate(program.code().functions))
    if (function.at.file != 0 && function.body != 0)
      functions_[program.text(function.at.file)].push_back(
          {function.at.line, function.endLine, program.text(function.name), reachable.contains(id),
           function.isBroken, cutOff.contains(id)});
}

const CoverageBuilder::Extent* CoverageBuilder::functionAt(const Location& at) const {
  const Extent* around = nullptr;
  if (const auto file = functions_.find(at.file); file != functions_.end())
    for (const Extent& extent : file->second)
      if (extent.first <= at.line && at.line <= extent.last &&
          (around == nullptr ||
           std::pair(extent.first, extent.reachable) > std::pair(around->first, around->reachable)))
        around = &extent;
  return around;
}

/// What a `main` leaves unused cannot run, and a header's unused parts are not the library's. But a
/// map without any allocation vouches for neither.
void CoverageBuilder::addUnreachedGaps(const ir::Units& units, const std::vector<Unreached>& calls,
                                       Map& map) const {
  const bool hasMain = std::ranges::count(map.entries, EntryKind::Main, &Entry::kind) != 0;
  const bool allocates = llvm::any_of(
      map.events, [](const Event& event) { return event.op == Op::Alloc || event.op == Op::Pin; });
  for (const Unreached& call : calls) {
    const Extent* around = functionAt(call.at);
    const bool inSource = std::ranges::count(units, call.at.file, &ir::Unit::file) != 0;
    if ((around != nullptr && (around->reachable || around->broken)) ||
        (allocates && (hasMain || !inSource)))
      continue;
    map.coverage.gaps.push_back({GapKind::Unreached, call.at, call.api,
                                 "no entry reaches this " + call.api + ": " + call.reason});
  }
}

std::string CoverageBuilder::whyUnreached(const Location& at, ir::Context context) const {
  if (context == ir::Context::Inactive) return "it stands in an inactive #if branch";
  if (context == ir::Context::Device) return "it stands in device code";
  if (context == ir::Context::Macro) return "no code that is reached expands this macro";
  const Extent* around = functionAt(at);
  if (around == nullptr) return "it is no call, or stands in a template that is never instantiated";
  if (around->broken) return around->name + " has a compile error";
  if (around->unfinished) return "a limit ended the analysis before this line of " + around->name;
  return around->reachable ? "no path that an entry can take leads to this line of " + around->name
                           : "no entry calls " + around->name;
}

void CoverageBuilder::finish(const ir::Units& units, const AnalysisOptions& options,
                             Map& map) const {
  Coverage& coverage = map.coverage;
  addErrors(units, coverage);
  mergeGaps(coverage);
  coverage.sections = sections_.finish();
  countEventsByFile(units, map);

  const std::map<Location, Call> calls = mentionsOf(units);
  auto canonical = [](const std::string& name) {
    const llvm::StringRef api = cuda::findApi(hip::cudaNameOf(name), 0) != nullptr
                                    ? llvm::StringRef(cuda::findApi(hip::cudaNameOf(name), 0)->name)
                                    : "";
    return api == "cudaMallocFromPoolAsync" ? "cudaMallocAsync" : api;
  };
  std::set<Location> reached;
  std::set<llvm::StringRef> expanded;  // Reached at a line that does not name it: through a macro.
  for (const Event& event : map.events) {
    if (event.op != Op::Alloc && event.op != Op::Pin) continue;
    const Frame& site = event.path.back();
    bool named = false;
    for (auto call = calls.lower_bound({site.at.file, site.at.line, 0});
         call != calls.end() &&
         call->first <= Location{site.at.file, std::max(site.endLine, site.at.line), ~0U};
         ++call) {
      if (canonical(call->second.api) != canonical(event.api)) continue;
      reached.insert(call->first);
      named = true;
    }
    if (!named) expanded.insert(canonical(event.api));
  }
  std::vector<Unreached> compiled;
  for (const auto& [at, call] : calls) {
    if (call.context == ir::Context::Inactive)
      coverage.inactive.push_back({at, call.api, whyUnreached(at, call.context)});
    if (!cuda::isAllocationApi(call.api) || reached.contains(at)) continue;
    const bool viaMacro =
        call.context == ir::Context::Macro && expanded.contains(canonical(call.api));
    const bool isGap = llvm::any_of(coverage.gaps, [&](const Gap& gap) {
      return gap.at.file == at.file && gap.at.line == at.line &&
             gap.subject == hip::cudaNameOf(call.api);
    });
    coverage.unreached.push_back(
        {at, call.api,
         isGap      ? "it is reached, but this function is not modelled"
         : viaMacro ? "it stands in a macro; the map lists each line that expands it"
                    : whyUnreached(at, call.context)});
    if (call.context == ir::Context::Code && !isGap) compiled.push_back(coverage.unreached.back());
  }
  // Whoever names the entries asks about those alone. What does not parse is a gap already.
  if (options.entries.empty() &&
      llvm::all_of(units, [](const ir::Unit& unit) { return unit.errors.empty(); }))
    addUnreachedGaps(units, compiled, map);
  addUnreadFiles(options.files, coverage);
  coverage.complete = coverage.gaps.empty();
  llvm::sort(coverage.unreached,
             [](const Unreached& a, const Unreached& b) { return a.at < b.at; });
}

}  // namespace vramscope
