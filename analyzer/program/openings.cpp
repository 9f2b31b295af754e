#include "analyzer/program/openings.h"

namespace vramscope {

using ir::Kind;

Openings::Openings(const Program& program, llvm::ArrayRef<FunctionId> entries) : program_(program) {
  indexClasses();
  const ir::Unit& code = program.code();
  // Behind a handle may be whatever any other function was given.
  bool takesHandle = false;
  for (const FunctionId id : entries) {
    const ir::Function& entry = program.function(id);
    addSignatureOf(entry);
    for (const ir::Slot& slot : llvm::ArrayRef(entry.slots).take_front(entry.parameterCount))
      takesHandle |= program.type(slot.type).isAddress() &&
                     (program.type(slot.type).element == 0 || program.type(slot.type).handle);
  }
  for (const ir::Global& global : code.globals)
    if (!global.isConst || !global.defined) add(global.type);
  for (const auto [id, function] : llvm::enumerate(code.functions)) {
    isUnread_ |= function.isBroken || program.text(function.name) == ir::kUnreadCode;
    if (function.body != 0 ? takesHandle && function.isRoot
                           : !function.isKernel && program.facts(id).family == Family::None)
      addSignatureOf(function);
  }
  for (size_t known = ~size_t{0}; std::exchange(known, seen_.size()) != seen_.size();)
    addWrappers();
}

void Openings::indexClasses() {
  for (const ir::Node& node : program_.code().nodes)
    if (node.kind == Kind::Field && node.name != 0)
      members_[llvm::StringRef(program_.text(node.name)).rsplit('#').first].insert(node.type);
  for (const auto [id, type] : llvm::enumerate(program_.code().types)) {
    if (type.name != 0) kin_[type.name].push_back(id);
    for (const ir::Base& base : type.bases) kin_[base.name].push_back(id);
  }
}

void Openings::addSignatureOf(const ir::Function& function) {
  add(function.result);
  for (const ir::Slot& slot : llvm::ArrayRef(function.slots).take_front(function.parameterCount))
    add(slot.type);
}

void Openings::add(ir::TypeId id) {
  if (id == 0 || !seen_.insert(id).second) return;
  const ir::Type& type = program_.type(id);
  add(type.element);
  for (const ir::Leaf& leaf : type.leaves) add(leaf.type);
  if (type.name == 0 || !classes_.insert(type.name).second) return;
  for (const ir::TypeId member : members_.lookup(program_.text(type.family))) add(member);
  for (const ir::TypeId kin : kin_.lookup(type.name)) add(kin);
  for (const ir::Base& base : type.bases)
    for (const ir::TypeId kin : kin_.lookup(base.name))
      if (program_.type(kin).name == base.name) add(kin);
}

void Openings::addWrappers() {
  for (const ir::Node& node : program_.code().nodes) {
    if (node.kind != Kind::Call || node.childCount == 0) continue;
    const ir::Node& held = program_.node(program_.children(node).back());
    const FunctionId id = program_.findFunction(node.name);
    if (held.kind == Kind::Initializer && id != kNoFunction &&
        program_.facts(id).family == Family::Function &&
        (program_.type(held.type).signature != 0 ||
         (program_.familyOf(program_.type(held.type)) == Family::Function && admits(held.type))))
      add(program_.function(id).owner);
  }
}

}  // namespace vramscope
