// std::atomic is its value: threads are interpreted one after the other.

#include "analyzer/library/models.h"

namespace vramscope {
namespace {

using ir::Operator;

Value load(Machine& machine, const Call& call) {
  const ir::StringId text = call.nodes.empty() ? 0 : machine.program().node(call.nodes[0]).text;
  return machine.load(call.self, elementType(machine, call), text);
}

Value store(Machine& machine, const Call& call) {
  const Value value = call.arguments.empty() ? machine.terms().size(0) : call.arguments[0];
  const Value old = memberName(machine, call) == "exchange" ? load(machine, call) : value;
  machine.store(call.self, value);
  return old;
}

template <Operator kOp>
Value modify(Machine& machine, const Call& call) {
  Terms& terms = machine.terms();
  const llvm::StringRef name = memberName(machine, call);
  const Value old = load(machine, call);
  if (old->points) return nullptr;
  const bool steps = name == "operator++" || name == "operator--";
  const Value value = terms.binary(
      kOp, old, steps ? terms.constant(1, old->type) : terms.cast(call.arguments[0], old->type),
      old->type);
  machine.update(call.self, old, value);
  if (kOp == Operator::Add && !call.node.has(ir::kDiscarded)) machine.noteSharedWork();
  return name.starts_with("fetch") || (steps && !call.arguments.empty()) ? old : value;
}

Value compareExchange(Machine& machine, const Call& call) {
  const Value old = load(machine, call);
  const Cond expected =
      machine.terms().equal(old, machine.load(call.arguments[0], elementType(machine, call)));
  machine.when(expected, [&] { machine.store(call.self, call.arguments[1]); });
  machine.when(~expected, [&] { machine.store(call.arguments[0], old); });
  return machine.terms().boolean(expected);
}

template <Model kModel>
Value ofScalars(Machine& machine, const Call& call) {
  const ir::Type& type =
      machine.program().type(call.self != nullptr ? elementType(machine, call) : 0);
  return type.isNumber() || type.isAddress() ? kModel(machine, call) : nullptr;
}

}  // namespace

void addAtomicModels(ModelTable& table) {
  auto add = [&](std::initializer_list<llvm::StringRef> names, Model one) {
    addModels(table, "atomic::", names, one);
  };
  add({"load", "operator cast"}, ofScalars<load>);
  add({"new", "store", "operator=", "exchange"}, ofScalars<store>);
  add({"fetch_add", "operator++", "operator+="}, ofScalars<modify<Operator::Add>>);
  add({"fetch_sub", "operator--", "operator-="}, ofScalars<modify<Operator::Subtract>>);
  add({"fetch_or", "operator|="}, ofScalars<modify<Operator::BitOr>>);
  add({"fetch_and", "operator&="}, ofScalars<modify<Operator::BitAnd>>);
  add({"fetch_xor", "operator^="}, ofScalars<modify<Operator::BitXor>>);
  add({"compare_exchange_strong", "compare_exchange_weak"}, ofScalars<compareExchange>);
}

}  // namespace vramscope
