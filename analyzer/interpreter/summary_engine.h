#pragma once

#include "analyzer/interpreter/binding.h"
#include "analyzer/state/transaction.h"
#include "analyzer/summaries/bounds.h"
#include "analyzer/summaries/ranges.h"

namespace vramscope {

class Evaluator;
class CallEngine;
class Globals;
struct ModelContext;
struct Interpreter;

/// Applies summaries, which is the one thing that is done with code in place of running it.
class SummaryEngine {
 public:
  SummaryEngine(State& state, Interpreter& parts);

  /// In place of a call of a function with a body. The ledger notes it at `path`, for that reason.
  Value applyToCall(const Call& call, llvm::ArrayRef<Value> values, PathId path, Shortcut reason);
  /// The same in the steady run, for heavy work in which the survey saw nothing change that lasts
  /// beyond the entry's call, other than counters.
  Value applyOutOfFocus(const Call& call, llvm::ArrayRef<Value> values);
  /// For a function without a body: makes unknown what it may write, and returns its result.
  Value applyToDeclaration(const Call& call, Source source);
  /// In place of a call through a pointer or a `std::function` whose target is not known: the
  /// summaries of all that it may be. Null if one of them is out of sight, or calls CUDA.
  Value applyToAnyTarget(const ir::Node& site, llvm::ArrayRef<Value> values, ir::TypeId result);
  /// Code that is not in sight may call a function, with arguments of its own.
  void applyToCallback(const ir::Node& site, FunctionId id);
  /// From now on, a function may be called with this argument at any time.
  void applyAtAnyTime(const ir::Node& site, FunctionId id, Value argument);
  /// Code that is not in sight runs. It may change all that it has been given, or can name.
  void applyUnseenCode(const ir::Node& site);

  /// Whether a loop of the top function does something that a turn of it shows better than its
  /// summary can: it calls CUDA or unseen code, or has a way out other than its end.
  bool needsTurn(const ir::Node& loop);
  struct Turns {
    /// The numbers that the loop adds up, with the statements that do.
    std::vector<std::pair<Value, const ir::Node*>> sums;
    bool touchesGpuMemory = false;  ///< Rules look at how it does.
  };
  /// Leaves memory as it may be at the start of any turn of a loop.
  Turns applyToTurns(const ir::Node& loop);
  /// In place of a whole statement of the top function.
  void applyToStatement(const ir::Node& code);

 private:
  /// One use of one summary.
  struct Application {
    const ir::Node& site;
    const Summary& summary;
    Source source = Source::Lost;
    /// What the summary's pointers were before anything was changed.
    std::vector<Binding::Targets> written;
    std::vector<Binding::Targets> exposed;
    llvm::SmallVector<Reading, 0> reads;  ///< Only in the survey.
    std::array<Binding::Targets, Summary::kUses> uses;
    std::map<std::pair<Value, int64_t>, Binding::Targets> newPointers;  ///< By place.
    /// By place and width: a statement that stores there, null if none does, and all that it holds.
    std::map<std::pair<Value, int64_t>, std::pair<const ir::Node*, Interval>> newNumbers;
    llvm::SmallVector<Value, 0> stored;  ///< The addresses that it may store, if there are threads.
    AliasSetId aliasSet = 0;
    bool isDerived = false;    ///< Its unknowns get a Derivation.
    bool isAlgorithm = false;  ///< Of the standard library.
  };

  // summary_engine.cpp
  /// With no `arguments`, the slots are the variables of the top function.
  Application bind(const ir::Node& site, const Summary& summary,
                   const llvm::ArrayRef<Value>* arguments, Source source = Source::Lost);
  /// Notes which pointers the code may store, and where a thread takes those that it writes
  /// through.
  void noteSharedPointers(Application& use, Binding& binding);
  /// What the unknowns come of that a use makes. Without `arguments`, as in `bind`.
  DerivationId derive(const Application& use, FunctionId id, ir::NodeId code,
                      const llvm::ArrayRef<Value>* arguments);
  /// All that a call does but to GPU memory. A record is returned at `place`.
  Value applyAndReturn(const Application& use, const std::string& subject, Value place,
                       ir::TypeId result);
  void applyWrites(const Application& use);
  void applyWrite(const Application& use, const Write& write, const Binding::Target& target,
                  Value marker);
  /// One of a few targets, if those are all that there are; else null.
  Value anyOf(const Binding::Targets& targets);
  Value resultOf(const Application& use, ir::TypeId type);
  bool mayReturn(ir::NodeId code);
  Cond perhaps(const std::string& name);

  // summary_effects.cpp
  /// All but the writes, and what is done to GPU memory.
  void applyControl(const Application& use, const std::string& subject);
  void applyUnseenCalls(const Application& use, const std::string& subject);
  /// Whether a call through a pointer may lead out of sight.
  bool callsForeign(const Application& use) const;
  void runUnseenCode(const Application& use);
  void applyLaunches(const Application& use);
  /// The writes may also come at any later time.
  void writeLater(const Application& use);
  /// What its threads do, and the library with the pointers that it keeps.
  void applyLater(const Application& use);
  /// Notes the blocks that may be freed, and what may be allocated on which card.
  void noteMemory(const Application& use, const CallBound& bound);
  /// Sees to it that the allocations of a function are in the map, though this call is not run.
  void listElsewhere(const Call& call, Shortcut reason);

  // summary_ranges.cpp
  /// Fills in the `newNumbers` of a call with these values, and returns its bound. With `code`, it
  /// is that statement of the function, and the values are the addresses of its variables.
  CallBound findRanges(Application& use, FunctionId id, llvm::ArrayRef<Value> values,
                       ir::NodeId code = 0);
  /// Leaves the numbers of a write within their ranges, if they all have one.
  bool applyRanges(const Application& use, const Write& write, const Binding::Target& target,
                   Value marker);

  Workspace& workspace_;
  const Program& program_;
  Terms& terms_;
  Memory& memory_;
  const History& history_;
  Budget& budget_;
  CallStack& stack_;
  PathState& flow_;
  Inputs& inputs_;
  Store& store_;
  Recorder& recorder_;
  Concurrency& threads_;
  Evaluator& evaluator_;
  CallEngine& calls_;
  Globals& globals_;
  ModelContext& models_;

  llvm::DenseMap<std::pair<FunctionId, const ir::NodeId*>, const Summary*> declarations_;
  bool countsTurns_;
  uint64_t rangeSteps_ = 0;
  /// How often a function has had no bound, and why it last had none.
  llvm::DenseMap<FunctionId, std::pair<unsigned, CallBound>> withoutBound_;
  llvm::DenseMap<ir::NodeId, bool> needsTurn_;
  llvm::DenseMap<ir::NodeId, bool> mayReturn_;
};

}  // namespace vramscope
