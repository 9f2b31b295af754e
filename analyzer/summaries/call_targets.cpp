#include "analyzer/summaries/call_targets.h"

#include "analyzer/program/call_sites.h"

namespace vramscope {
namespace {

using ir::Kind;

llvm::ArrayRef<FunctionId> listed(const auto& index, uint64_t key) {
  const auto found = index.find(key);
  return found != index.end() ? found->second.getArrayRef() : llvm::ArrayRef<FunctionId>();
}

}  // namespace

bool startsThread(const Program& program, FunctionId id) {
  const ir::Function& function = program.function(id);
  return (program.facts(id).family == Family::Thread && program.text(function.member) == "new") ||
         llvm::is_contained({"std::async", "pthread_create"},
                            llvm::StringRef(program.text(function.name)));
}

bool releasesException(const Program& program, FunctionId id) {
  const ir::Function& function = program.function(id);
  return llvm::StringRef(program.text(function.name)).contains("::exception_ptr::") &&
         llvm::is_contained({"delete", "operator=", "_M_release"},
                            llvm::StringRef(program.text(function.member)));
}

CallTargets::CallTargets(const Program& program) : program_(program) {
  for (const ir::Node& node : program.code().nodes) {
    const FunctionId id =
        node.kind == Kind::Function ? program.findFunction(node.name) : kNoFunction;
    if (id != kNoFunction && !program.function(id).isKernel)
      addWithOverriders(bySignature_[program.function(id).signature], node.name);
    if (const FunctionId end = destructorOfThrown(program, node); end != kNoFunction)
      thrown_.insert(end);
  }
  for (const ir::Global& global : program.code().globals)
    if (global.perThread &&
        program.findFunction(program.type(global.type).destructor) != kNoFunction)
      threadLocals_.push_back(&global);
  for (const ir::Node& node : program.code().nodes)
    if (node.kind == Kind::Call) noteOwner(node);
}

void CallTargets::addWithOverriders(llvm::SetVector<FunctionId>& into, ir::StringId link) const {
  const FunctionId id = program_.findFunction(link);
  if (id == kNoFunction) return;
  into.insert(id);
  into.insert_range(program_.facts(id).overriders);
}

void CallTargets::noteOwner(const ir::Node& call) {
  const FunctionId id = program_.findFunction(call.name);
  if (id == kNoFunction || call.childCount == 0) return;
  const ir::Function& callee = program_.function(id);
  const Family family = program_.facts(id).family;
  const ir::Node& last = program_.node(program_.children(call).back());
  if (last.kind == Kind::Initializer && family == Family::Function) {
    const ir::StringId owner = program_.type(callee.owner).name;
    addWithOverriders(held_[owner], program_.type(last.type).callOperator);
    held_[owner].insert_range(ofSignature(signatureIn(last.type)));
    addWithOverriders(destructors_[owner], program_.type(last.type).destructor);
  } else if (last.kind == Kind::Initializer && program_.text(callee.name) == "std::make_shared") {
    addWithOverriders(destructors_[0], program_.type(last.type).destructor);
  } else if (family == Family::Shared && callee.parameterCount > 1) {
    const ir::TypeId given = callee.slots[callee.parameterCount - 1].type;
    const ir::Type& deleter = program_.type(program_.type(given).element);
    addWithOverriders(deleters_, deleter.callOperator);
    deleters_.insert_range(ofSignature(signatureIn(given)));
    if (program_.text(deleter.family) == "std::unique_ptr")
      addWithOverriders(deleters_, deleter.destructor);
  }
}

llvm::ArrayRef<FunctionId> CallTargets::ofSignature(uint64_t signature) const {
  return signature != 0 ? listed(bySignature_, signature) : llvm::ArrayRef<FunctionId>();
}

llvm::ArrayRef<FunctionId> CallTargets::heldBy(ir::TypeId function) const {
  return listed(held_, program_.type(function).name);
}

std::vector<FunctionId> CallTargets::disposersOf(ir::TypeId owner) const {
  const ir::Type& type = program_.type(owner);
  if (program_.familyOf(type) == Family::Function) return listed(destructors_, type.name);
  llvm::SetVector<FunctionId> all = deleters_;
  const ir::Type& held = program_.type(type.element);
  addWithOverriders(all, held.destructor);
  for (const FunctionId id : listed(destructors_, 0))
    if (type.element == 0 || program_.type(program_.function(id).owner).offsetOf(held.name))
      all.insert(id);
  return {all.begin(), all.end()};
}

std::vector<FunctionId> CallTargets::tasksQueuedBy(const ir::Node& call) const {
  if (call.kind != Kind::Call || call.childCount == 0) return {};
  const ir::Node& built = program_.node(program_.children(call).back());
  const FunctionId id = program_.findFunction(call.name);
  if (built.kind != Kind::Initializer || id == kNoFunction ||
      program_.facts(id).family != Family::Sequence ||
      program_.text(program_.type(program_.function(id).owner).family) == "std::vector" ||
      program_.familyOf(program_.type(built.type)) != Family::Function)
    return {};
  llvm::SetVector<FunctionId> made;
  forEachNode(program_, program_.children(built)[1], [&](const ir::Node& node) {
    if (node.kind == Kind::Initializer)
      addWithOverriders(made, program_.type(node.type).callOperator);
  });
  return made.empty() ? heldBy(built.type) : made.getArrayRef();
}

uint64_t CallTargets::signatureIn(ir::TypeId id) const {
  while (program_.type(id).isAddress() && program_.type(id).signature == 0)
    id = program_.type(id).element;
  return program_.type(id).signature;
}

std::vector<FunctionId> CallTargets::calleesOf(FunctionId id) const {
  const ir::Function& function = program_.function(id);
  const Program::Facts& facts = program_.facts(id);
  llvm::SetVector<FunctionId> all(facts.callees.begin(), facts.callees.end());
  forEachNode(program_, function.body, [&](const ir::Node& node) {
    if (node.kind == Kind::CallIndirect) all.insert_range(ofSignature(node.value));
    all.insert_range(tasksQueuedBy(node));
  });
  if (function.body != 0) return {all.begin(), all.end()};
  for (const FunctionId callee : facts.callees) all.insert_range(program_.facts(callee).overriders);
  for (const ir::Slot& parameter : function.slots)
    all.insert_range(ofSignature(signatureIn(parameter.type)));
  const llvm::StringRef member = program_.text(function.member);
  if (releasesException(program_, id)) all.insert_range(thrown_);
  if (startsThread(program_, id))
    for (const ir::Global* local : threadLocals_)
      all.insert(program_.findFunction(program_.type(local->type).destructor));
  if (facts.family == Family::Function && member == "operator()")
    all.insert_range(heldBy(function.owner));
  if ((facts.family == Family::Function || facts.family == Family::Shared) &&
      llvm::is_contained({"delete", "reset", "operator="}, member))
    all.insert_range(disposersOf(function.owner));
  return {all.begin(), all.end()};
}

}  // namespace vramscope
