#pragma once

// Makes the summary of one function or statement from its code and the summaries of its callees.

#include "analyzer/summaries/call_targets.h"
#include "analyzer/summaries/points_to.h"

namespace vramscope {

/// The methods are grouped by the file that defines them.
class Summarizer {
 public:
  /// The summary of a function with a body, as far as it is known; null if nothing is yet.
  using Callees = llvm::function_ref<const Summary*(FunctionId)>;

  struct Surroundings {
    const Program& program;
    const CallTargets& targets;
    Referents& referents;
    Callees callees;
  };

  Summarizer(const Surroundings& around, std::vector<PointsTo::Slot> slots);

  /// Each of these goes over the code until it finds nothing new, and returns whether it found
  /// anything. A recursion needs them again, once its callees have grown.
  bool addCode(ir::NodeId code);
  /// A call of a function without a body, whose arguments are the slots. `nodes` may be empty.
  bool addDeclaration(FunctionId id, size_t arguments, llvm::ArrayRef<ir::NodeId> nodes);
  /// The same for a call of any function that has a signature.
  bool addPointerCall(uint64_t signature, size_t arguments);

  /// Passes over the branches that are certain to end in a `return`.
  void leaveOutReturns() { leavesOutReturns_ = true; }
  void coarsen() { graph_.coarsen(); }
  Summary summary();

 private:
  struct Site {
    ir::NodeId node = 0;
    llvm::SmallVector<Pointers, 4> arguments;
    llvm::ArrayRef<ir::NodeId> nodes;  ///< Of the arguments; empty when library code calls.
    const ir::Node* initializer = nullptr;
  };

  /// Objects of one type that library code has in its hands.
  struct Objects {
    Pointers at;
    ir::TypeId type = 0;
  };

  // summarizer.cpp
  /// A call whose arguments are the first slots.
  Site siteWithSlots(size_t arguments);
  bool settle(llvm::function_ref<void()> pass);
  /// What a node's value may point to. With `isPointer`, an integer is known to be used as one.
  Pointers visit(ir::NodeId id, bool isPointer = false);
  Pointers visitChildren(const ir::Node& node, bool isPointer = false);
  Pointers visitIndex(const ir::Node& node);
  Pointers visitAccess(const ir::Node& node, bool isPointer);
  Pointers visitScope(const ir::Node& node, bool isPointer);
  /// The exception that a `throw;` here throws.
  Pointers handled();
  void visitTry(const ir::Node& node);
  Pointers visitCall(const ir::Node& node);
  Pointers call(const Site& site, FunctionId id);
  Pointers callPointer(const Site& site, const Pointers& callee, uint64_t signature);
  /// A call of a member, as one that overrides it gets it.
  Site onWholeObject(Site site, FunctionId id) const;
  /// Notes a call whose target, in a run, may turn out to be code that is not in sight.
  void callUnknown(const Site& site, const Pointers& callee);
  Pointers instantiate(const Site& site, const Summary& callee);
  void copy(const Pointers& to, const Pointers& from, ir::TypeId type);
  /// Notes that objects of a type are written whole.
  void overwrite(const Pointers& objects, ir::TypeId type);
  void use(Summary::Use how, const Pointers& pointers);
  void unlock(const Pointers& mutexes);
  Pointers fresh(ir::NodeId node) {
    return referents_.of(Referent::Kind::Fresh, graph_.isCoarse() ? 0 : node);
  }
  std::optional<int64_t> constantOf(ir::NodeId id) const;

  // declarations.cpp
  Pointers callDeclaration(const Site& site, FunctionId id);
  Pointers callUnseen(const Site& site, FunctionId id);
  void callCuda(const Site& site, FunctionId id, const cuda::Api& api);
  std::optional<Pointers> callByName(const Site& site, FunctionId id);
  /// In files.cpp.
  uint8_t fileUsesOf(const Site& site, FunctionId id) const;
  Pointers callLibrary(const Site& site, FunctionId id);
  /// How a function may write through an argument; nothing if it may not.
  std::optional<Write> outputOf(const Site& site, FunctionId id, size_t index) const;
  void writeOutputs(const Site& site, FunctionId id, const Pointers& values);
  /// A function of the system may fill the buffers that its records point to, as `readv` does.
  void writeBuffersOf(const Objects& records, unsigned depth);
  void launchOn(const Pointers& arguments);
  /// Calls what library code may call, on the objects that fit each parameter.
  Pointers callBack(const Site& site, FunctionId id, llvm::ArrayRef<Objects> more = {});
  Pointers callOn(ir::NodeId node, FunctionId id, llvm::ArrayRef<Objects> objects);

  // containers.cpp
  Pointers callMember(const Site& site, FunctionId id, Family family);
  Pointers callContainer(const Site& site, FunctionId id);
  Pointers callOwner(const Site& site, FunctionId id);
  Pointers callIterator(const Site& site, FunctionId id);
  /// What an object of a library's class holds or points to; nothing for any other.
  Objects elementsOf(const Objects& holders);
  void construct(const Site& site, const Pointers& place);
  Family familyOf(ir::TypeId type) const;
  /// The type that an argument points to.
  ir::TypeId pointeeOf(FunctionId id, size_t index) const;

  const Program& program_;
  const CallTargets& targets_;
  Referents& referents_;
  Callees callees_;
  PointsTo graph_;
  Summary found_;  ///< All but what the graph has.
  uint64_t grown_ = 0;
  bool leavesOutReturns_ = false;
  // Of the current pass:
  unsigned branches_ = 0;                              ///< Around the current node.
  std::vector<std::pair<Pointer, unsigned>> held_;     ///< Mutexes, with `branches_` at the lock.
  llvm::SmallVector<ir::NodeId> cleanups_;             ///< Of the scopes around the current node.
  std::optional<llvm::SetVector<ir::TypeId>> caught_;  ///< By the handler around it.
  llvm::SmallSetVector<FunctionId, 4> declarations_;   ///< Those that are being called.
};

}  // namespace vramscope
