#include "analyzer/program/openings.h"

namespace vramscope {

using ir::Kind;

Openings::Openings(const Program& program) : program_(program) {
  indexClasses();
  addInterface();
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

void Openings::addInterface() {
  const ir::Unit& code = program_.code();
  for (const auto [id, function] : llvm::enumerate(code.functions)) {
    isUnread_ |= function.isBroken || program_.text(function.name) == ir::kUnreadCode;
    const bool isOffered = function.isExported || (function.isRoot && function.isVisible);
    const bool isModelled = function.isKernel || program_.facts(id).family != Family::None;
    if (function.body != 0 ? !isOffered : isModelled) continue;
    add(function.result);
    for (const ir::Slot& slot : llvm::ArrayRef(function.slots).take_front(function.parameterCount))
      add(slot.type);
  }
  for (const ir::Global& global : code.globals)
    if (global.isVisible || !global.defined) add(global.type);
  // What is cast to a callable may be anything, such as what `dlsym` returns.
  for (const ir::Node& node : code.nodes) {
    const uint64_t signature = node.kind == Kind::Convert ? program_.type(node.type).signature : 0;
    const ir::Node& operand = program_.node(signature != 0 ? program_.children(node)[0] : 0);
    if (signature != 0 && operand.kind != Kind::Integer && operand.kind != Kind::Function &&
        program_.type(operand.type).signature != signature)
      add(node.type);
  }
}

void Openings::add(ir::TypeId id) {
  if (id == 0 || !seen_.insert(id).second) return;
  const ir::Type& type = program_.type(id);
  if (type.signature != 0) signatures_.insert(type.signature);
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
        (signatures_.contains(program_.type(held.type).signature) ||
         (program_.familyOf(program_.type(held.type)) == Family::Function && admits(held.type))))
      add(program_.function(id).owner);
  }
}

}  // namespace vramscope
