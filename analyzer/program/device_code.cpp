#include "analyzer/program/device_code.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/MathExtras.h>

namespace vramscope {
namespace {

using Stacks = llvm::DenseMap<const ir::Function*, uint64_t>;

/// Of the objects of at least `smallest` bytes.
/// A recursion counts once: the driver gives it no more than the limit on the stack.
uint64_t stackOf(const DeviceCode::Module& module, const ir::Function& function, uint64_t smallest,
                 Stacks& known, DeviceCode::Needs& needs) {
  if (const auto [entry, isNew] = known.try_emplace(&function, 0); !isNew) return entry->second;
  const ir::Unit& code = module.code;
  needs.heap |= function.body == 0 && code.strings[function.name] == "malloc";
  uint64_t deepest = 0;
  for (llvm::SmallVector<ir::NodeId> pending = {function.body}; !pending.empty();) {
    const ir::Node& node = code.nodes[pending.pop_back_val()];
    llvm::append_range(pending, code.childrenOf(node));
    needs.heap |= node.kind == ir::Kind::New;
    needs.launches |= node.kind == ir::Kind::Launch;
    if (const ir::Function* callee =
            node.kind == ir::Kind::Call ? module.functions.lookup(node.name) : nullptr)
      deepest = std::max(deepest, stackOf(module, *callee, smallest, known, needs));
  }
  for (const ir::Slot& slot : llvm::drop_begin(function.slots, function.parameterCount))
    if (code.types[slot.type].kind == ir::TypeKind::Record &&
        code.types[slot.type].size >= smallest)
      deepest = llvm::SaturatingAdd(deepest, code.types[slot.type].size);
  return known[&function] = deepest;
}

}  // namespace

DeviceCode::DeviceCode(std::span<const ir::Unit* const> units) {
  for (const ir::Unit* unit : units)
    for (const ir::Unit& code : unit->device) {
      Module& module = modules_.emplace_back(code);
      for (const ir::Global& global : code.globals) module.globals[global.link] = &global;
      for (const ir::Function& function : code.functions) {
        module.functions[function.link] = &function;
        if (function.isKernel && function.body != 0)
          kernels_.try_emplace(code.strings[function.link], &module, &function);
      }
    }
}

DeviceCode::Needs DeviceCode::needs() const {
  constexpr uint64_t kRegisterBytes = 1024;
  Needs needs;
  Stacks all;
  Stacks large;
  for (const auto& entry : kernels_) {
    const Module& module = *entry.second.module;
    const ir::Function& kernel = *entry.second.function;
    needs.stack = std::max(needs.stack, stackOf(module, kernel, 0, all, needs));
    needs.sureStack =
        std::max(needs.sureStack, stackOf(module, kernel, kRegisterBytes, large, needs));
  }
  return needs;
}

}  // namespace vramscope
