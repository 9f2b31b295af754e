#include "project/entries.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/Sequence.h>

#include <algorithm>
#include <set>

#include "analyzer/program/changes.h"
#include "analyzer/program/link.h"
#include "analyzer/program/locking_roots.h"
#include "analyzer/program/sharing.h"
#include "support/error.h"

namespace vramscope {

/// The functions that one side defines, by qualified name.
class Definitions {
 public:
  explicit Definitions(const ir::Units& units) : program_(units.addresses(), allocators_) {
    for (const ir::Unit& unit : units) parses_ &= unit.errors.empty();
    for (const auto [id, function] : llvm::enumerate(program_.code().functions)) {
      if (function.body == 0 || function.origin != ir::Origin::User) continue;
      all_.insert(program_.text(function.name));
      if (function.isRoot && !function.isKernel && !program_.facts(id).called)
        uncalled_.insert(program_.text(function.name));
    }
  }

  bool parses() const { return parses_; }

  /// `name` may leave out namespaces and classes.
  bool has(const std::string& name) const {
    return all_.contains(name) || llvm::any_of(all_, [&](const std::string& known) {
             return known.ends_with("::" + name);
           });
  }

  std::vector<std::string> uncalled() const { return {uncalled_.begin(), uncalled_.end()}; }

  /// The uncalled functions that have a variable named as one of `locks`, or lead to one.
  std::vector<std::string> uncalledTaking(const std::vector<std::string>& locks) const {
    auto takes = [&](FunctionId id) {
      return llvm::any_of(program_.function(id).slots, [&](const ir::Slot& slot) {
        return llvm::is_contained(locks, program_.text(slot.name));
      });
    };
    std::set<std::string> names;
    for (const auto [id, function] : llvm::enumerate(program_.code().functions))
      if (uncalled_.contains(program_.text(function.name)) &&
          llvm::any_of(program_.reachableFrom(static_cast<FunctionId>(id)), takes))
        names.insert(program_.text(function.name));
    return {names.begin(), names.end()};
  }

  const Program& program() const { return program_; }

  std::vector<std::string> uncalledAndNotIn(const Definitions& other) const {
    std::vector<std::string> names;
    for (const std::string& name : uncalled_)
      if (!other.all_.contains(name)) names.push_back(name);
    return names;
  }

 private:
  cuda::Allocators allocators_;
  Program program_;
  bool parses_ = true;
  std::set<std::string> all_;
  std::set<std::string> uncalled_;
};

const Definitions& EntryChoice::definitions() const {
  if (!linked) linked = std::make_shared<const Definitions>(units);
  return *linked;
}

namespace {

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
  const Definitions& defined = side.definitions();
  std::string first = side.options.entries.front();
  if (defined.has(first) || !defined.parses()) return std::nullopt;
  addEntries(side.options, defined.uncalled());
  return first;
}

void addLockingEntries(const EntryChoice& side) {
  if (!side.options.entriesOptional) return;
  addEntries(side.options, side.definitions().uncalledTaking(side.options.locks));
}

std::optional<std::string> completeProfileEntries(const EntryChoice& side) {
  std::optional<std::string> lost = replaceLostEntry(side);
  addLockingEntries(side);
  return lost;
}

void addChangedLockingRoots(const EntryChoice& base, const EntryChoice& head) {
  const auto rootsOf = [](const EntryChoice& side) {
    std::vector<std::string> entries = side.options.entries;
    // With no names, everything that can be called is an entry, except beside a `main`.
    const Definitions& defined = side.definitions();
    if (entries.empty() && !defined.has("main")) return std::vector<LockingRoot>();
    if (entries.empty()) entries = {"main"};
    llvm::append_range(entries, side.options.setupEntries);
    return findLockingRoots(defined.program(), entries);
  };
  const std::vector<LockingRoot> before = rootsOf(base);
  const std::vector<LockingRoot> after = rootsOf(head);
  if (std::ranges::is_permutation(before, after, {}, &LockingRoot::code, &LockingRoot::code))
    return;
  for (const LockingRoot& one : before) base.options.addedEntries.push_back(one.name);
  for (const LockingRoot& one : after) head.options.addedEntries.push_back(one.name);
}

void alignEntries(const EntryChoice& base, const EntryChoice& head) {
  if (head.options.entries.empty() && head.options.setupEntries.empty()) return;
  const Definitions& before = base.definitions();
  const Definitions& after = head.definitions();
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

bool leaveOutUnchanged(const EntryChoice& base, const EntryChoice& head) {
  // Rust may hold a lock around any entry, and two programs may have one name for two functions.
  const auto qualifies = [](const EntryChoice& side) {
    const Program& program = side.definitions().program();
    return side.options.rust.empty() &&
           Sharing(program, llvm::to_vector(llvm::seq<FunctionId>(program.code().functions.size())),
                   side.options.limits.callPaths)
               .appliesToAny() &&
           splitIntoPrograms(side.units).size() == 1;
  };
  if (!qualifies(base) || !qualifies(head)) return false;
  base.options.unchanged = head.options.unchanged =
      unchangedFunctions(base.definitions().program(), head.definitions().program());
  return true;
}

}  // namespace vramscope
