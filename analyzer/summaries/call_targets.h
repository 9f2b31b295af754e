#pragma once

// The functions that a call may come to when it does not name one.

#include "analyzer/program/program.h"

namespace vramscope {

// Of functions without a body.
bool startsThread(const Program& program, FunctionId id);
bool releasesException(const Program& program, FunctionId id);

class CallTargets {
 public:
  explicit CallTargets(const Program& program);

  /// The functions of a signature whose address is taken, with their overriders.
  llvm::ArrayRef<FunctionId> ofSignature(uint64_t signature) const;
  /// What a `std::function` of some type may call.
  llvm::ArrayRef<FunctionId> heldBy(ir::TypeId function) const;
  /// What may run when the last `std::function` or `std::shared_ptr` of some type lets go.
  std::vector<FunctionId> disposersOf(ir::TypeId owner) const;
  /// What may run when the last `std::exception_ptr` lets go.
  llvm::ArrayRef<FunctionId> destructorsOfThrown() const { return thrown_.getArrayRef(); }
  /// The thread-locals that have a destructor, which runs when a thread ends.
  llvm::ArrayRef<const ir::Global*> threadLocals() const { return threadLocals_; }
  /// The tasks that a call may put into a queue which feeds a pool of threads; else nothing.
  std::vector<FunctionId> tasksQueuedBy(const ir::Node& call) const;
  /// The signature of the function that a type points or refers to; 0 for any other type.
  uint64_t signatureIn(ir::TypeId type) const;

  /// All that a function may call, by name or otherwise.
  std::vector<FunctionId> calleesOf(FunctionId id) const;

 private:
  using Index = llvm::DenseMap<uint64_t, llvm::SetVector<FunctionId>>;

  void noteOwner(const ir::Node& call);
  void addWithOverriders(llvm::SetVector<FunctionId>& into, ir::StringId link) const;

  const Program& program_;
  Index bySignature_;
  Index held_;         ///< By the name of the `std::function`.
  Index destructors_;  ///< Of what it holds, likewise; those of `make_shared` are at 0.
  llvm::SetVector<FunctionId> deleters_;
  llvm::SetVector<FunctionId> thrown_;
  std::vector<const ir::Global*> threadLocals_;
};

}  // namespace vramscope
