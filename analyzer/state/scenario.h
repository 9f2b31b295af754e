#pragma once

// The names of unknown values, and the scenario that gives values to names.
//
// The survey notes every spelling under which each unknown is read. The counting run then gives an
// unknown its value at birth, so a setting holds under every alias, even before its name is met.

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/StringSet.h>

#include <map>
#include <set>

#include "analyzer/options.h"
#include "analyzer/symbolic/terms.h"

namespace vramscope {

/// An access path as some function spells it.
struct Spelling {
  std::string text;
  llvm::StringRef function;
  unsigned depth = 0;  ///< Of that function's frame.
};

/// Whether a name tells a user nothing about a value, so that its place in the source is a better
/// one.
bool isNondescript(llvm::StringRef name);

/// What the survey learnt about one unknown.
struct Aliases {
  std::set<std::pair<std::string, std::string>> all;  ///< Text and function.
  std::string best;
  std::tuple<int, unsigned> rank{std::numeric_limits<int>::max(), 0};
  ir::Position at;

  std::string function;  ///< That spells it `best`.
  Source source = Source::Parameter;
  bool isPointer = false;

  /// A spelling with a `penalty` is taken to be as long as one with so many more members.
  void add(const Spelling& spelling, bool mayBeBest, ir::Position where, int penalty = 0);
};

/// What the counting run takes a pointer from the caller to be, unless the scenario says.
enum class Nullness : uint8_t { Set, Unset, Unknown };

/// What the survey tells the counting run, and what that adds.
struct InputCatalog {
  std::map<uint64_t, Aliases> aliases;          ///< By origin.
  llvm::DenseMap<uint64_t, Nullness> pointers;  ///< By origin; Set when absent.
  /// The first number that each name has in the counting run, by the key of its place.
  llvm::DenseMap<uint64_t, Value> values;
  /// The inputs that the counting run gave a value, by origin and else by name.
  llvm::DenseMap<uint64_t, std::pair<Number, std::string>> bound;
  std::map<std::string, Input> boundByName;
  llvm::DenseMap<uint64_t, Scalar> types;  ///< Of the bound inputs, by origin.
  /// Bare names that stand for certain inputs, and for no other value of that name.
  std::set<std::string> settled;
  /// The functions that have a static or a once_flag of each name.
  std::map<ir::StringId, std::set<FunctionId>> guards;
};

/// Gives the settings that name an enumerator its number. Throws UserError if the sources have none
/// of that name, or several that differ.
std::vector<Setting> withNumbers(std::vector<Setting> settings, const ir::Units& units);

class Scenario {
 public:
  explicit Scenario(std::span<const Setting> settings);

  bool hasOwnValues() const {
    return std::ranges::any_of(settings_,
                               [](const Setting& setting) { return setting.source == "scenario"; });
  }

  bool setsElements() const {
    return std::ranges::any_of(states_, [](const State& state) {
      return std::ranges::any_of(state.path.indices, &std::optional<int64_t>::has_value);
    });
  }
  /// A quick test: false when no spelling that ends like `text` can match.
  bool mayName(llvm::StringRef text) const;

  /// The setting for a spelling, or null. `element` is the true index of the outermost array.
  const Setting* find(const Spelling& spelling, std::optional<int64_t> element = {});

  /// The setting's value as a constant, or `symbol` within its range. Throws UserError when the
  /// type cannot hold it.
  Value use(const Setting& setting, Scalar type, Terms& terms, Symbol symbol = {});
  /// Decides which input each name without a member or a function stands for: the one that is so
  /// named, or the one member of that name. Throws UserError if there are several.
  void settleBareNames(InputCatalog& catalog) const;
  /// Notes that the source itself gives the name another value.
  void overruled(const Setting& setting) { stateOf(setting).overruled = true; }
  void noteName(const std::string& name) {
    if (!name.empty()) known_.insert(name);
  }

  /// One with the same settings, for a run on another thread; and what that has found of them.
  Scenario blank() const { return Scenario(settings_); }
  void merge(const Scenario& other);

  /// For settings that name nothing, or nothing that is unknown.
  std::vector<std::string> warnings(const std::string& nothing = "nothing in the source") const;

 private:
  struct Path {
    std::string shape;  ///< With "." for "->", and empty brackets.
    std::vector<std::optional<int64_t>> indices;
    bool indexesRoot = false;
  };
  struct State {
    std::string function;
    Path path;
    bool matched = false;
    bool used = false;
    bool overruled = false;
  };
  static Path parse(llvm::StringRef text);
  State& stateOf(const Setting& setting) { return states_[&setting - settings_.data()]; }

  std::span<const Setting> settings_;
  std::vector<State> states_;
  llvm::StringSet<> endings_;
  std::set<std::string> known_;
};

}  // namespace vramscope
