#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>

#include "analyzer/ir/unit.h"
#include "analyzer/options.h"

namespace vramscope {

class Definitions;

/// The code of one side, and the options in which its entries are named.
struct EntryChoice {
  ir::Units units;
  AnalysisOptions& options;

  /// Links the units when it is first called.
  const Definitions& definitions() const;
  mutable std::shared_ptr<const Definitions> linked = nullptr;
};

/// When the sources lack a profile's first entry, every uncalled function becomes one, so that a
/// renaming does not empty the map. Returns the name that was lost.
std::optional<std::string> replaceLostEntry(const EntryChoice& side);

/// A profile cannot know the entries that later revisions add, so each uncalled function that leads
/// to a guard with the name of a guarded lock becomes one.
void addLockingEntries(const EntryChoice& side);

/// Both of the above, for a map that is compared with no other.
std::optional<std::string> completeProfileEntries(const EntryChoice& side);

/// Adapts named entries to a change. An entry that only one side defines is dropped from the
/// other, and uncalled functions that came or went become entries of their side: when an entry was
/// renamed, and always for a profile, whose list cannot know of them. Throws UserError when an
/// entry is gone and nothing took its place.
void alignEntries(const EntryChoice& base, const EntryChoice& head);

/// When a change touches code that takes a lock and that the entries do not lead to, the functions
/// that do lead there become entries of their side.
void addChangedLockingRoots(const EntryChoice& base, const EntryChoice& head);

/// In a program with shared functions, lets both sides leave out the entries that the change does
/// not touch. Returns whether the program is such a one.
bool leaveOutUnchanged(const EntryChoice& base, const EntryChoice& head);

}  // namespace vramscope
