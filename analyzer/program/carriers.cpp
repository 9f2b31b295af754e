#include "analyzer/program/carriers.h"

#include "analyzer/program/tensors.h"

namespace vramscope {

ir::StringId objectClassOf(const Program& program, const ir::Function& function,
                           uint32_t parameter) {
  const auto classOf = [&](uint32_t index) -> ir::StringId {
    const ir::Slot& slot = function.slots[index];
    const ir::Type& type = program.type(slot.type);
    const bool isResult = index == 0 && function.returnsRecord(program.code().types);
    return type.isAddress() && !type.handle && slot.byValue == 0 && !isResult &&
                   !torch::holdsTensors(program.code(), program.type(type.element))
               ? program.type(type.element).name
               : 0;
  };
  for (uint32_t earlier = 0; earlier < parameter; ++earlier)
    if (classOf(earlier) == classOf(parameter)) return 0;
  return classOf(parameter);
}

Carriers::Carriers(const Program& program)
    : program_(program), callers_(program.code().functions.size()) {
  for (const auto [index, function] : llvm::enumerate(program.code().functions)) {
    const auto id = static_cast<FunctionId>(index);
    const Program::Facts& facts = program.facts(id);
    for (const FunctionId callee : llvm::concat<const FunctionId>(facts.callees, facts.tables))
      if (callee != kNoFunction) callers_[callee].push_back(id);
    for (const ir::StringId global : facts.globalsUsed) users_[{global}].push_back(id);
    // A global's initialiser has no name, and runs before any call.
    if (function.member != 0)
      for (const ir::StringId global : facts.globalsWritten) writers_[{global}].push_back(id);
    for (uint32_t i = 0; function.body != 0 && i < function.parameterCount; ++i) {
      const Carrier object{objectClassOf(program, function, i), true};
      if (object.name == 0) continue;
      users_[object].push_back(id);
      if (!program.type(function.slots[i].type).readOnly) writers_[object].push_back(id);
    }
  }
}

llvm::ArrayRef<FunctionId> Carriers::directWritersOf(Carrier carrier) const {
  const auto found = writers_.find(carrier);
  return found != writers_.end() ? llvm::ArrayRef(found->second) : llvm::ArrayRef<FunctionId>();
}

std::vector<FunctionId> Carriers::reaching(const Index& index, Carrier carrier) const {
  const auto found = index.find(carrier);
  if (found == index.end()) return {};
  // A caller that has no such parameter passes an object of its own.
  if (carrier.isObject) return found->second;
  llvm::SetVector<FunctionId> reached(found->second.begin(), found->second.end());
  for (size_t i = 0; i < reached.size(); ++i) reached.insert_range(callers_[reached[i]]);
  return {reached.begin(), reached.end()};
}

bool Carriers::isOffered(FunctionId id) const {
  const ir::Function& function = program_.function(id);
  return function.body != 0 && function.origin == ir::Origin::User && function.isRoot &&
         !function.isKernel && program_.text(function.name) != "main" &&
         (function.isExported || !program_.facts(id).called);
}

bool mayAcquire(const Program& program, llvm::ArrayRef<FunctionId> roots, bool pinned) {
  return llvm::any_of(program.reachableWithTables(roots), [&](FunctionId id) {
    const Program::Facts& facts = program.facts(id);
    if (facts.api == nullptr) return facts.owner != nullptr;
    if (facts.api->operation == cuda::Operation::Library) return !pinned;
    return facts.api->acquires() && pinned == (facts.api->space == Space::Pinned);
  });
}

}  // namespace vramscope
