#include "analyzer/interpreter/interpreter.h"

namespace vramscope {
namespace {

/// Only a call that took this many steps is worth remembering.
constexpr uint64_t kHeavySteps = 600;

/// A record that holds nothing but arrays of numbers.
bool isData(const Program& program, const ir::Type& type) {
  return type.kind == ir::TypeKind::Record && type.leaves.empty() && type.size > 1 &&
         !program.type(type.element).isAddress();
}

bool writesData(const Program& program, const ir::Slot& parameter) {
  const ir::Type& type = program.type(parameter.type);
  return type.isAddress() && !type.readOnly && isData(program, program.type(type.element));
}

/// Whether a store's target is a local variable, a part of one, or an element of an array.
bool isMinor(const Program& program, const ir::Node* target) {
  while (target->kind == ir::Kind::Field) target = &program.node(program.children(*target)[0]);
  return target->kind == ir::Kind::Local || target->kind == ir::Kind::Index;
}

}  // namespace

bool DataFunctions::bySignature(FunctionId id) {
  if ((program_.facts(id).effects & ~(kRepeats | kDeepWrites)) != kUnseen) return false;
  const auto [entry, isNew] = workspace_.dataBySignature.try_emplace(id);
  if (!isNew) return entry->second;
  const ir::Function& function = program_.function(id);
  bool anyData = false;
  for (const ir::Slot& slot : llvm::ArrayRef(function.slots).take_front(function.parameterCount)) {
    const ir::Type& type = program_.type(slot.type);
    const ir::Type& pointee = program_.type(type.element);
    if (type.isAddress() && !isData(program_, pointee) && !(type.readOnly && pointee.isNumber()))
      return false;
    anyData |= isData(program_, pointee);
  }
  const bool allHostOnly = llvm::all_of(program_.reachableFrom(id), [&](FunctionId callee) {
    const ir::Function& reached = program_.function(callee);
    return reached.body != 0 || reached.origin != ir::Origin::User ||
           workspace_.isHostOnly(reached);
  });
  return workspace_.dataBySignature[id] =
             anyData && allHostOnly && program_.type(function.result).kind != ir::TypeKind::Pointer;
}

/// Whether every store that might write to a member has been run, so that none can surprise later.
bool DataFunctions::hasRunAllStores(FunctionId root) {
  llvm::SetVector<FunctionId> functions;
  functions.insert(root);
  for (size_t i = 0; i < functions.size(); ++i) {
    const ir::Function& function = program_.function(functions[i]);
    if (bySignature(functions[i]) || workspace_.dataByConduct.contains(functions[i])) continue;
    functions.insert_range(program_.facts(functions[i]).callees);
    if (function.origin != ir::Origin::User || program_.text(function.member) == "new") continue;
    for (llvm::SmallVector<ir::NodeId> pending = {function.body}; !pending.empty();) {
      const ir::NodeId id = pending.pop_back_val();
      const ir::Node& node = program_.node(id);
      if ((node.kind == ir::Kind::Store || node.kind == ir::Kind::Update) && !storesRun_[id] &&
          !isMinor(program_, &program_.node(program_.children(node)[0])))
        return false;
      llvm::append_range(pending, program_.children(node));
    }
  }
  return true;
}

void DataFunctions::learn(const Call& call, llvm::ArrayRef<Value> values, const Watch& watch) {
  const ir::Type& result = program_.type(call.callee.result);
  if (budget_.steps() - watch.steps < kHeavySteps || ledger_.unread.size() != watch.gaps ||
      threads_.hasPendingJobs() || (result.kind != ir::TypeKind::Void && call.place == nullptr) ||
      values.size() < call.callee.parameterCount)
    return;
  llvm::SmallVector<Value> outputs;
  for (const auto [slot, value] :
       llvm::zip(llvm::ArrayRef(call.callee.slots).take_front(call.callee.parameterCount), values))
    if (writesData(program_, slot))
      for (const Case& target : store_.targets(value)) outputs.push_back(target.value);
  if (outputs.empty() || (call.place != nullptr && !isData(program_, result))) return;
  for (const ObjectId written : watch.writes.written())
    if (llvm::none_of(outputs, [&](Value output) { return output->object == written; })) return;
  if (hasRunAllStores(call.id)) workspace_.dataByConduct.insert(call.id);
}

Value DataFunctions::skip(const Call& call, llvm::ArrayRef<Value> values) {
  for (const auto [slot, value] :
       llvm::zip(llvm::ArrayRef(call.callee.slots).take_front(call.callee.parameterCount), values))
    if (writesData(program_, slot))
      store_.havoc(call.node, value,
                   static_cast<int64_t>(program_.type(program_.type(slot.type).element).size));
  return terms_.nothing();
}

}  // namespace vramscope
