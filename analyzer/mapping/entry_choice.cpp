#include "analyzer/mapping/entry_choice.h"

#include <llvm/ADT/StringExtras.h>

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
        if (nameOf(id) == name || nameOf(id).ends_with("::" + name)) {
          add(id, kind, declared);
          found_.insert(name);
        }
  };
  addNamed(options_.setupEntries, EntryKind::Setup, true);
  addNamed(options_.entries, EntryKind::Hot, options_.entriesOptional);
  if (!options_.entries.empty() || !options_.setupEntries.empty())
    for (const FunctionId id : defined) known_.insert(nameOf(id).str());
  if (!options_.entries.empty() && (!options_.entriesOptional || !entries.empty())) return entries;

  const auto main = llvm::find_if(defined, [&](FunctionId id) { return nameOf(id) == "main"; });
  if (main != defined.end()) {
    add(*main, EntryKind::Main, true);
    return entries;
  }
  for (const FunctionId id : defined) {
    const ir::Function& function = program.function(id);
    const Program::Facts& facts = program.facts(id);
    if (function.isRoot && !facts.called && (facts.effects & kEvents) != 0)
      add(id, EntryKind::Hot, false);
  }
  return entries;
}

void EntryChoice::requireAllFound() const {
  if (options_.entriesOptional) return;
  const std::vector<std::string> names(known_.begin(), known_.end());
  for (const auto* list : {&options_.setupEntries, &options_.entries}) {
    for (const std::string& name : *list) {
      if (found_.contains(name)) continue;
      const std::vector<std::string> near = nearMatches(name, names);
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

llvm::DenseSet<ir::StringId> foreignGlobals(const Program& program, const ChosenEntry& entry) {
  llvm::DenseSet<ir::StringId> foreign;
  if (entry.kind == EntryKind::Main || entry.kind == EntryKind::StaticInit) return foreign;
  for (const auto [id, function] : llvm::enumerate(program.code().functions))
    if (function.member != 0) foreign.insert_range(program.facts(id).globalsWritten);
  for (const FunctionId id : program.reachableFrom(entry.function))
    for (const ir::StringId global : program.facts(id).globalsWritten) foreign.erase(global);
  return foreign;
}

}  // namespace vramscope
