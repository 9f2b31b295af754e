#include "project/entries.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/StringSet.h>

#include <set>

#include "support/error.h"

namespace vramscope {
namespace {

/// The functions that one side defines, by qualified name.
class Definitions {
 public:
  explicit Definitions(std::span<const ir::Unit> units) {
    llvm::StringSet<> used;
    for (const ir::Unit& unit : units) {
      parses_ &= unit.errors.empty();
      for (const ir::Node& node : unit.nodes)
        if (node.kind == ir::Kind::Call || node.kind == ir::Kind::Function)
          used.insert(unit.strings[node.name]);
    }
    for (const ir::Unit& unit : units) {
      for (const ir::Function& function : unit.functions) {
        if (function.body == 0 || function.origin != ir::Origin::User) continue;
        all_.insert(unit.strings[function.name]);
        if (function.isRoot && !function.isKernel && !used.contains(unit.strings[function.link]))
          uncalled_.insert(unit.strings[function.name]);
      }
    }
  }

  bool parses() const { return parses_; }

  /// `name` may leave out namespaces and classes.
  bool has(const std::string& name) const {
    return all_.contains(name) || llvm::any_of(all_, [&](const std::string& known) {
             return known.ends_with("::" + name);
           });
  }

  std::vector<std::string> uncalledAndNotIn(const Definitions& other) const {
    std::vector<std::string> names;
    for (const std::string& name : uncalled_)
      if (!other.all_.contains(name)) names.push_back(name);
    return names;
  }

 private:
  bool parses_ = true;
  std::set<std::string> all_;
  std::set<std::string> uncalled_;
};

/// The link names of the functions and closures that a function mentions.
std::set<ir::StringId> calleesOf(const ir::Unit& unit, const ir::Function& function) {
  std::set<ir::StringId> callees;
  for (std::vector<ir::NodeId> pending{function.body}; !pending.empty();) {
    const ir::Node& node = unit.nodes[pending.back()];
    pending.pop_back();
    if (node.kind == ir::Kind::Call || node.kind == ir::Kind::Function) callees.insert(node.name);
    callees.insert(unit.types[node.type].callOperator);
    llvm::append_range(pending, unit.childrenOf(node));
  }
  callees.erase(0);
  return callees;
}

/// The names of the functions that have a variable named as one of `locks`, or lead to one.
std::set<std::string> functionsTaking(std::span<const ir::Unit> units,
                                      const std::vector<std::string>& locks) {
  llvm::StringMap<std::vector<llvm::StringRef>> callers;
  llvm::StringMap<llvm::StringRef> names;
  llvm::SetVector<llvm::StringRef> reached;
  for (const ir::Unit& unit : units) {
    for (const ir::Function& function : unit.functions) {
      if (function.body == 0 || function.origin != ir::Origin::User) continue;
      const llvm::StringRef link = unit.strings[function.link];
      names[link] = unit.strings[function.name];
      for (const ir::StringId callee : calleesOf(unit, function))
        callers[unit.strings[callee]].push_back(link);
      for (const ir::Slot& slot : function.slots)
        if (llvm::is_contained(locks, unit.strings[slot.name])) reached.insert(link);
    }
  }
  std::set<std::string> taking;
  for (size_t i = 0; i < reached.size(); ++i) {
    taking.insert(names[reached[i]].str());
    reached.insert_range(callers[reached[i]]);
  }
  return taking;
}

/// Drops the entries that only the other side defines, and returns them. A name that neither side
/// defines stays, for the analysis to report.
std::vector<std::string> dropForeign(AnalysisOptions& options, const Definitions& own,
                                     const Definitions& other) {
  std::vector<std::string> dropped;
  for (std::vector<std::string>* names : {&options.entries, &options.setupEntries}) {
    std::erase_if(*names, [&](const std::string& name) {
      if (own.has(name) || !other.has(name)) return false;
      dropped.push_back(name);
      return true;
    });
  }
  return dropped;
}

void addEntries(AnalysisOptions& options, const std::vector<std::string>& names) {
  for (const std::string& name : names)
    if (!llvm::is_contained(options.entries, name) &&
        !llvm::is_contained(options.setupEntries, name))
      options.entries.push_back(name);
}

}  // namespace

std::optional<std::string> replaceLostEntry(const EntryChoice& side) {
  if (!side.options.entriesOptional || side.options.entries.empty()) return std::nullopt;
  const Definitions defined(side.units);
  std::string first = side.options.entries.front();
  if (defined.has(first) || !defined.parses()) return std::nullopt;
  addEntries(side.options, defined.uncalledAndNotIn(Definitions({})));
  return first;
}

void addLockingEntries(const EntryChoice& side) {
  if (!side.options.entriesOptional) return;
  const std::set<std::string> taking = functionsTaking(side.units, side.options.locks);
  std::vector<std::string> names = Definitions(side.units).uncalledAndNotIn(Definitions({}));
  std::erase_if(names, [&](const std::string& name) { return !taking.contains(name); });
  addEntries(side.options, names);
}

void alignEntries(const EntryChoice& base, const EntryChoice& head) {
  if (head.options.entries.empty() && head.options.setupEntries.empty()) return;
  const Definitions before(base.units);
  const Definitions after(head.units);
  const std::vector<std::string> came = dropForeign(base.options, before, after);
  const std::vector<std::string> went = dropForeign(head.options, after, before);
  const bool fromProfile = head.options.entriesOptional;
  if (!fromProfile && came.empty() && went.empty()) return;

  const std::vector<std::string> newcomers = after.uncalledAndNotIn(before);
  if (!fromProfile && !went.empty() && newcomers.empty() && after.parses())
    throw UserError("the entry `" + went.front() +
                    "` is gone, and no new uncalled function takes its place; name the entries "
                    "with --entry");
  addEntries(head.options, newcomers);
  addEntries(base.options, before.uncalledAndNotIn(after));
}

}  // namespace vramscope
