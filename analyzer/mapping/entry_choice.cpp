#include "analyzer/mapping/entry_choice.h"

#include <llvm/ADT/StringExtras.h>

#include <optional>

#include "analyzer/mapping/bindings.h"
#include "analyzer/mapping/callbacks.h"
#include "analyzer/program/call_sites.h"
#include "support/error.h"
#include "support/text.h"

namespace vramscope {
namespace {

void sortByPlace(const Program& program, std::vector<FunctionId>& functions) {
  auto place = [&](FunctionId id) {
    return std::pair(program.location(program.function(id).at), id);
  };
  llvm::sort(functions, [&](FunctionId a, FunctionId b) { return place(a) < place(b); });
}

/// By its own calls, or by a callback that fits one of them.
bool usesGpu(const CallSites& calls, FunctionId id) {
  const auto hasEvents = [&](FunctionId one) {
    return (calls.program().facts(one).effects & kEvents) != 0 || calls.allocates(one);
  };
  return hasEvents(id) || ((calls.program().facts(id).effects & kIndirect) != 0 &&
                           llvm::any_of(calls.follow({{0, id}}, {}),
                                        [&](const auto& one) { return hasEvents(one.first); }));
}

/// Tells the functions beside a `main` that serve other programs from its own unused helpers.
class Exports {
 public:
  Exports(const Program& program, FunctionId main) : program_(program) {
    const std::string& file = program.text(program.function(main).at.file);
    folder_ = file.substr(0, file.rfind('/') + 1);
    for (const FunctionId id : program.reachableFrom(main))
      usedFiles_.insert(program.function(id).at.file);
  }

  /// It is exported, or stands in another folder, in a file of which `main` uses nothing.
  bool has(const ir::Function& function) const {
    return function.isExported ||
           (function.isVisible && !function.isInline && !usedFiles_.contains(function.at.file) &&
            !program_.text(function.at.file).starts_with(folder_));
  }

 private:
  const Program& program_;
  std::string folder_;
  llvm::DenseSet<ir::StringId> usedFiles_;
};

}  // namespace

std::vector<ChosenEntry> EntryChoice::choose(const Program& program) {
  std::vector<FunctionId> defined;
  for (const auto [id, function] : llvm::enumerate(program.code().functions))
    if (function.body != 0 && function.origin == ir::Origin::User && function.member != 0)
      defined.push_back(id);
  sortByPlace(program, defined);
  auto nameOf = [&](FunctionId id) {
    return llvm::StringRef(program.text(program.function(id).name));
  };

  std::vector<ChosenEntry> entries;
  auto add = [&](FunctionId id, EntryKind kind, bool declared) {
    if (llvm::none_of(entries, [&](const ChosenEntry& one) { return one.function == id; }))
      entries.push_back({id, nameOf(id) == "main" ? EntryKind::Main : kind, declared});
  };
  auto addNamed = [&](const std::vector<std::string>& names, EntryKind kind, bool declared) {
    for (const std::string& name : names)
      for (const FunctionId id : defined)
        if (nameOf(id) == name || nameOf(id).ends_with("::" + name) ||
            nameOf(id).str() + program.text(program.function(id).instance) == name) {
          add(id, kind, declared);
          found_.insert(name);
        }
  };
  addNamed(options_.setupEntries, EntryKind::Setup, true);
  addNamed(options_.entries, EntryKind::Hot, options_.entriesOptional);
  if (!options_.entries.empty() || !options_.setupEntries.empty())
    for (const FunctionId id : defined)
      known_.insert(nameOf(id).str() + program.text(program.function(id).instance));
  named_ = !options_.entries.empty() && (!options_.entriesOptional || !entries.empty());

  if (!named_) {
    const auto main = llvm::find_if(defined, [&](FunctionId id) { return nameOf(id) == "main"; });
    std::optional<Exports> exports;
    if (main != defined.end()) {
      add(*main, EntryKind::Main, true);
      exports.emplace(program, *main);
    }
    const CallSites calls(program);
    const Bindings bindings(program);
    for (const FunctionId id : defined) {
      const ir::Function& function = program.function(id);
      const Program::Facts& facts = program.facts(id);
      const bool isRegistered = bindings.registered.contains(id);
      const bool isOffered = function.isRoot && !facts.called && !bindings.binders.contains(id) &&
                             (!exports || exports->has(function));
      if ((isRegistered || isOffered) && usesGpu(calls, id))
        add(id, EntryKind::Hot, isRegistered || exports.has_value());
    }
  }
  for (const FunctionId id : defined)
    if (llvm::is_contained(options_.addedEntries, nameOf(id))) add(id, EntryKind::Hot, true);
  return entries;
}

std::vector<ChosenEntry> EntryChoice::chooseCallbacks(const Workspace& workspace,
                                                      llvm::ArrayRef<ChosenEntry> entries) const {
  if (named_) return {};
  std::vector<FunctionId> functions;
  for (const ChosenEntry& entry : entries)
    if (entry.function != kNoFunction) functions.push_back(entry.function);
  std::vector<FunctionId> callbacks = findCallbacks(
      workspace, functions, std::ranges::count(entries, EntryKind::Main, &ChosenEntry::kind) != 0);
  sortByPlace(workspace.program, callbacks);
  std::vector<ChosenEntry> more;
  more.reserve(callbacks.size());
  for (const FunctionId id : callbacks) more.push_back({id, EntryKind::Hot, true});
  return more;
}

std::vector<FunctionId> EntryChoice::candidates(const Workspace& workspace,
                                                std::vector<FunctionId> entries) const {
  if (!named_)
    for (const CallSites::Callback& callback : workspace.callSites().callbacks())
      entries.push_back(callback.function);
  return entries;
}

void EntryChoice::requireAllFound() const {
  if (options_.entriesOptional) return;
  const std::vector<std::string> names(known_.begin(), known_.end());
  for (const auto* list : {&options_.setupEntries, &options_.entries}) {
    for (const std::string& name : *list) {
      if (found_.contains(name)) continue;
      std::vector<std::string> near = nearMatches(name, names);
      // An instance is named as Clang prints it, with no typedef.
      const std::string instances = llvm::StringRef(name).split('<').first.str() + "<";
      if (const auto first = known_.lower_bound(instances);
          near.empty() && first != known_.end() && first->starts_with(instances))
        near.push_back(*first);
      throw UserError("the entry " + name + " is no host function with a body" +
                      (near.empty() ? "; a template needs an instantiation"
                                    : "; did you mean " + llvm::join(near, " or ") + "?"));
    }
  }
}

std::vector<ChosenEntry> partsOf(const Program& program, FunctionId entry) {
  std::vector<FunctionId> below;
  llvm::copy_if(program.reachableFrom(entry), std::back_inserter(below), [&](FunctionId id) {
    return id != entry && program.function(id).origin == ir::Origin::User &&
           program.function(id).member != 0;
  });
  sortByPlace(program, below);
  auto allocates = [&](FunctionId id) {
    return llvm::any_of(program.facts(id).callees, [&](FunctionId callee) {
      const Program::Facts& facts = program.facts(callee);
      return facts.api != nullptr && facts.api->acquires();
    });
  };
  llvm::SetVector<FunctionId> parts;
  for (const FunctionId holder : llvm::make_filter_range(below, allocates)) {
    bool called = false;
    for (const FunctionId caller : below) {
      if (caller == holder || !program.facts(caller).callees.contains(holder)) continue;
      called = true;
      parts.insert(caller);
    }
    if (!called) parts.insert(holder);
  }
  std::vector<ChosenEntry> entries;
  llvm::DenseMap<FunctionId, size_t> sizes;
  for (const FunctionId id : parts) {
    entries.push_back({id, EntryKind::Hot, false});
    sizes[id] = program.reachableFrom(id).size();
  }
  llvm::stable_sort(entries, [&](const ChosenEntry& a, const ChosenEntry& b) {
    return sizes[a.function] < sizes[b.function];
  });
  return entries;
}

llvm::DenseSet<ir::StringId> foreignGlobals(const Program& program,
                                            llvm::ArrayRef<FunctionId> entries) {
  llvm::DenseSet<ir::StringId> foreign;
  for (const auto [id, function] : llvm::enumerate(program.code().functions))
    if (function.member != 0) foreign.insert_range(program.facts(id).globalsWritten);
  const bool indirect = llvm::any_of(
      entries, [&](FunctionId id) { return (program.facts(id).effects & kIndirect) != 0; });
  for (const FunctionId id :
       indirect ? program.reachableWithTables(entries) : program.reachableFrom(entries))
    for (const ir::StringId global : program.facts(id).globalsWritten) foreign.erase(global);
  return foreign;
}

}  // namespace vramscope
