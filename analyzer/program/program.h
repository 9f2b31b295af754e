#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/StringSet.h>

#include <span>
#include <vector>

#include "analyzer/ir/unit.h"
#include "analyzer/map.h"
#include "analyzer/program/api_table.h"
#include "analyzer/program/device_code.h"
#include "analyzer/program/exceptions.h"
#include "analyzer/program/handle_table.h"
#include "analyzer/symbolic/term.h"

namespace vramscope {

inline constexpr FunctionId kNoFunction = ~0U;

/// What running some code may do, through any calls.
enum Effect : uint16_t {
  kEvents = 1U << 0U,      ///< Makes a CUDA call that the map lists.
  kCuda = 1U << 1U,        ///< Makes any CUDA call.
  kThreads = 1U << 2U,     ///< Starts or joins a thread.
  kWaits = 1U << 3U,       ///< Waits on a condition variable.
  kUnseen = 1U << 4U,      ///< Calls a function of the project whose body is not in sight.
  kIndirect = 1U << 5U,    ///< Calls through a pointer.
  kRepeats = 1U << 6U,     ///< Holds a loop.
  kGlobals = 1U << 7U,     ///< Touches a variable with static storage that is not const.
  kDeepWrites = 1U << 8U,  ///< Writes through a pointer that it has read from memory.
  kLaunches = 1U << 9U,    ///< Launches a kernel.
};

/// Code with one of these may do something that shows outside the objects that it is given.
inline constexpr uint16_t kReachesOut =
    kCuda | kThreads | kUnseen | kIndirect | kGlobals | kDeepWrites;

/// Units linked into one program, with what can be known of its functions without running them.
class Program {
 public:
  struct Facts {
    uint16_t effects = 0;
    const cuda::Api* api = nullptr;
    const cuda::Api* owner = nullptr;  ///< Its class is a declared owner of GPU memory.
    const cuda::HandleUse* handle = nullptr;
    const cuda::Api* pool = nullptr;  ///< It is declared to hand out parts of GPU memory.
    Family family = Family::None;
    Throws throws;  ///< Of the library's functions without a body.
    bool called = false;
    uint32_t weight =
        0;  ///< Its nodes with all calls inlined, saturated; a recursion saturates it.
    llvm::SmallSetVector<FunctionId, 4> callees;
    llvm::SmallSetVector<ir::StringId, 2> globalsUsed;     ///< By its own code.
    llvm::SmallSetVector<ir::StringId, 2> globalsWritten;  ///< Likewise.
    /// Those that its own code uses, and that code out of sight could assign.
    llvm::SmallSetVector<ir::StringId, 2> openGlobals;
    llvm::SmallSetVector<FunctionId, 1> tables;  ///< The initialisers of the globals that it uses.
    std::vector<bool> slotEscapes;               ///< Its address may outlive the call.
    std::vector<FunctionId> overriders;          ///< At any depth.
  };

  Program(std::span<const ir::Unit* const> units, const cuda::Allocators& allocators);

  const ir::Unit& code() const { return code_; }
  const DeviceCode& deviceCode() const { return deviceCode_; }
  const ir::Node& node(ir::NodeId id) const { return code_.nodes[id]; }
  ir::NodeId idOf(const ir::Node& node) const { return &node - code_.nodes.data(); }
  std::span<const ir::NodeId> children(const ir::Node& node) const {
    return code_.childrenOf(node);
  }
  const ir::Type& type(ir::TypeId id) const { return code_.types[id]; }
  const std::string& text(ir::StringId id) const { return code_.strings[id]; }
  const ir::Function& function(FunctionId id) const { return code_.functions[id]; }
  /// The family whose model stands for a class.
  Family familyOf(const ir::Type& type) const {
    return type.isRun ? Family::None : vramscope::familyOf(text(type.family));
  }
  const Facts& facts(FunctionId id) const { return facts_[id]; }
  Location location(ir::Position at) const { return {text(at.file), at.line, at.column}; }

  FunctionId findFunction(ir::StringId link) const { return functionOf_[link]; }
  const ir::Global* findGlobal(ir::StringId link) const;

  /// Whether a Handler node is sure to take an exception of a type; 0 stands for one that is not
  /// known.
  bool catches(const ir::Node& handler, ir::TypeId thrown) const;
  ir::TypeId futureError() const { return futureError_; }
  /// The effects of a subtree.
  uint16_t effectsOf(ir::NodeId id) const { return nodeEffects_[id]; }
  /// The functions that `roots` may call, themselves included.
  llvm::SetVector<FunctionId> reachableFrom(llvm::ArrayRef<FunctionId> roots) const;
  /// The same, and those that stand in the tables of callbacks which these use.
  llvm::SetVector<FunctionId> reachableWithTables(llvm::ArrayRef<FunctionId> roots) const;
  /// The globals that closures, and functions whose address is taken, may write.
  llvm::ArrayRef<ir::StringId> writtenByCallables() const {
    return writtenByCallables_.getArrayRef();
  }
  /// Whether some code may change a variable of the environment.
  bool mayChangeEnvironment(llvm::StringRef name) const {
    return setsEnvironment_.contains(name) || setsEnvironment_.contains("");
  }

 private:
  void classify(FunctionId id, const cuda::Allocators& allocators);
  void scan(FunctionId id, ir::NodeId at, bool readOnly, bool accessed);
  void addCallee(FunctionId caller, FunctionId callee);
  void addCallables(FunctionId caller, ir::TypeId type);
  bool isDeep(FunctionId id, const ir::Node* address) const;
  void propagateEffects();
  uint32_t weigh(FunctionId id);
  uint16_t gatherEffects(ir::NodeId id);

  DeviceCode deviceCode_;
  ir::Unit code_;
  std::vector<FunctionId> functionOf_;
  llvm::DenseMap<ir::StringId, uint32_t> globalOf_;
  std::vector<Facts> facts_;

  ir::TypeId futureError_ = 0;
  std::vector<uint16_t> nodeEffects_;
  llvm::SetVector<ir::StringId> writtenByCallables_;
  llvm::StringSet<> setsEnvironment_;  ///< An empty name stands for any.
};

}  // namespace vramscope
