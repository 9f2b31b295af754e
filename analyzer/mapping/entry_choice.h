#pragma once

#include <set>

#include "analyzer/options.h"
#include "analyzer/state/workspace.h"

namespace vramscope {

struct ChosenEntry {
  FunctionId function;
  EntryKind kind;
  bool declaredKind;  ///< The kind is given, not to be worked out.
};

/// Picks the entries of each program, and checks afterwards that every name was found in one.
class EntryChoice {
 public:
  explicit EntryChoice(const AnalysisOptions& options) : options_(options) {}

  /// Set-up entries first.
  std::vector<ChosenEntry> choose(const Program& program);

  /// More entries for the program that was last chosen for, once its `entries` have run: the
  /// functions that other code calls through an address. None when the entries were named.
  std::vector<ChosenEntry> chooseCallbacks(const Workspace& workspace,
                                           llvm::ArrayRef<ChosenEntry> entries) const;

  /// `entries`, and the callbacks that may turn out to be entries too.
  std::vector<FunctionId> candidates(const Workspace& workspace,
                                     std::vector<FunctionId> entries) const;

  /// Whether the entries of that program were named, and are not just all that can be called.
  bool areNamed() const { return named_; }

  /// Throws UserError for a name that no program has.
  void requireAllFound() const;

 private:
  const AnalysisOptions& options_;
  std::set<std::string> found_;
  std::set<std::string> known_;
  bool named_ = false;
};

/// Smaller entries for when `entry` is too much to analyse: the callers of the functions below it
/// that allocate, or those functions themselves where it is their only caller. The smallest come
/// first.
std::vector<ChosenEntry> partsOf(const Program& program, FunctionId entry);

/// The globals that other code may have set before `entries` are called, and that they only read.
llvm::DenseSet<ir::StringId> foreignGlobals(const Program& program,
                                            llvm::ArrayRef<FunctionId> entries);

}  // namespace vramscope
