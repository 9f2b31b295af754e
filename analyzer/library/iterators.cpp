// The iterators of modelled containers: a pointer to an element, in the object's first word.

#include "analyzer/library/models.h"

namespace vramscope {
namespace {

using ir::Operator;

/// The iterator that a member or a free operator works on, and its other operand.
Value subject(const Call& call) {
  return call.self != nullptr ? call.self : call.arguments.front();
}

const ir::Type& iteratorType(Machine& machine, const Call& call) {
  return call.self != nullptr ? machine.program().type(call.callee.owner)
                              : referredType(machine, call, 0);
}

int64_t strideOf(Machine& machine, const Call& call) {
  return static_cast<int64_t>(machine.program().type(iteratorType(machine, call).element).size);
}

Value position(Machine& machine, Value iterator) {
  return machine.loadPointer(iterator, 0, "", false);
}

Value step(Machine& machine, const Call& call) {
  const llvm::StringRef name = memberName(machine, call);
  const llvm::StringRef family = machine.program().text(iteratorType(machine, call).family);
  const Value old = position(machine, call.self);
  const int64_t stride = name.contains('+') ? strideOf(machine, call) : -strideOf(machine, call);
  if (family.contains("_Rb_tree") || family.contains("_Node_")) {
    if (name != "operator++") return nullptr;
    machine.store(call.self, nextEntry(machine, old));
  } else {
    machine.update(call.self, old,
                   name.ends_with("=") ? machine.terms().advance(old, call.arguments[0], stride)
                                       : machine.terms().advance(old, stride));
  }
  return call.place != nullptr ? returnPointer(machine, call, old) : call.self;
}

Value offset(Machine& machine, const Call& call) {
  Terms& terms = machine.terms();
  const Value from = position(machine, subject(call));
  const int64_t stride = strideOf(machine, call);
  if (call.arguments.back()->points) {
    const Value apart = terms.distance(from, position(machine, call.arguments.back()), stride);
    return apart != nullptr ? apart : machine.unknown(call.node, call.callee.result);
  }
  return returnPointer(machine, call,
                       terms.advance(from, call.arguments.back(),
                                     memberName(machine, call) == "operator-" ? -stride : stride));
}

template <Operator kOp>
Value compare(Machine& machine, const Call& call) {
  return machine.terms().boolean(machine.terms().compare(kOp, position(machine, subject(call)),
                                                         position(machine, call.arguments.back())));
}

}  // namespace

void addIteratorModels(ModelTable& table) {
  auto add = [&](std::initializer_list<llvm::StringRef> names, Model one) {
    addModels(table, "iterator::", names, one);
  };
  add({"new", "operator="}, [](Machine& machine, const Call& call) {
    machine.store(call.self, call.arguments.empty() ? machine.terms().size(0)
                                                    : position(machine, call.arguments[0]));
    return call.self;
  });
  add({"operator*", "operator->"},
      [](Machine& machine, const Call& call) { return position(machine, call.self); });
  add({"base"}, [](Machine&, const Call& call) { return call.self; });
  add({"operator++", "operator--", "operator+=", "operator-="}, step);
  add({"operator+", "operator-", "operator[]"}, offset);
  add({"operator=="}, compare<Operator::Equal>);
  add({"operator!="}, compare<Operator::NotEqual>);
  add({"operator<"}, compare<Operator::Less>);
  add({"operator>"}, compare<Operator::Greater>);
  add({"operator<="}, compare<Operator::LessEqual>);
  add({"operator>="}, compare<Operator::GreaterEqual>);
}

}  // namespace vramscope
