#pragma once

#include "analyzer/interpreter/interpreter.h"

namespace vramscope {

/// Plays the program that uses a library: it calls entries, and owns the objects that it passes.
class EntryCaller {
 public:
  EntryCaller(State& state, Interpreter& parts) : state_(state), parts_(parts) {}

  /// Which arguments a call gets.
  enum class Arguments : uint8_t {
    New,            ///< Unknowns and objects that no call has seen.
    Same,           ///< Those of the call before it.
    NewParameters,  ///< New unknowns, beside the objects that earlier calls may have left state in.
    NewValues,  ///< The same, and new unknowns for the numbers in them that no call has written.
  };

  /// Calls an entry on those of the paths `when` on which all calls so far went well.
  void call(FunctionId entry, Round round, Arguments arguments, Cond when = Cond::of(true));
  /// The paths on which another call can follow.
  Cond goesOn() const;
  /// All memory that another call can come to.
  Snapshot snapshot(const llvm::DenseSet<Value>& intervals) const;
  /// Those in which the calls so far have left state that another entry could not foresee.
  std::set<Carrier> changedCarriers() const;
  /// Whether a global points to memory that a call has changed.
  bool leadsToOtherState(ir::StringId global) const;
  /// Forgets the caller's objects, so that the next call gets new ones.
  void forgetObjects() { objects_.clear(); }

  /// Whether too little of the budget is left to learn anything from a further call.
  bool isCutShort() const { return state_.budget.isLow(); }
  bool isMain(FunctionId entry) const;

 private:
  /// A class and 0, or else an entry and the index of its parameter from 1.
  using ObjectKey = std::pair<uint32_t, uint32_t>;

  ir::TypeId tensorsAt(FunctionId entry, size_t parameter) const;
  llvm::SmallVector<Value> withOwnTensors(FunctionId entry, const ir::Node& site);
  void dropTensors(FunctionId entry, const ir::Node& site, llvm::ArrayRef<Value> values);
  void chooseArguments(FunctionId entry, Arguments arguments);
  bool holdsPointer(Value argument) const;
  std::vector<ObjectId> roots() const;
  /// The roots, and all that they lead to.
  llvm::SetVector<ObjectId> lasting() const;
  llvm::SetVector<ObjectId> reachedFrom(Value root) const;
  void markFailedEnds(FunctionId entry, Value result);
  /// Fills Run::handedOn, for the cells that had one of these markers when the call began.
  void noteHandedOn(llvm::ArrayRef<Value> markers);
  void flattenChoices();

  State& state_;
  Interpreter& parts_;
  llvm::MapVector<ObjectKey, Value> objects_;
};

}  // namespace vramscope
