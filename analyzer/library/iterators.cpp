// The iterators of modelled containers: a pointer to an element, in the object's first word.

#include "analyzer/cuda/calls.h"
#include "analyzer/library/models.h"

namespace vramscope {
namespace {

using ir::Operator;

/// The iterator that a member or a free operator works on, and its other operand.
Value subject(const Call& call) {
  return call.self != nullptr ? call.self : call.arguments.front();
}

const ir::Type& iteratorType(ModelContext& context, const Call& call) {
  return call.self != nullptr ? context.program.type(call.callee.owner)
                              : referredType(context, call, 0);
}

int64_t strideOf(ModelContext& context, const Call& call) {
  return static_cast<int64_t>(context.program.type(iteratorType(context, call).element).size);
}

Value position(ModelContext& context, Value iterator) {
  return context.store.loadPointer(iterator, 0, "", false);
}

Value step(ModelContext& context, const Call& call) {
  const llvm::StringRef name = memberName(context, call);
  const llvm::StringRef family = context.program.text(iteratorType(context, call).family);
  const Value old = position(context, call.self);
  const int64_t stride = name.contains('+') ? strideOf(context, call) : -strideOf(context, call);
  if (family.contains("_Rb_tree") || family.contains("_Node_")) {
    if (name != "operator++") return nullptr;
    context.store.store(call.self, nextEntry(context, call.node, old));
  } else {
    context.store.update(call.self, old,
                         name.ends_with("=") ? context.terms.advance(old, call.arguments[0], stride)
                                             : context.terms.advance(old, stride));
  }
  return call.place != nullptr ? returnPointer(context, call, old) : call.self;
}

Value offset(ModelContext& context, const Call& call) {
  Terms& terms = context.terms;
  const Value from = position(context, subject(call));
  const int64_t stride = strideOf(context, call);
  if (call.arguments.back()->points) {
    const Value apart = terms.distance(from, position(context, call.arguments.back()), stride);
    return apart != nullptr ? apart : context.inputs.unknown(call.node, call.callee.result);
  }
  return returnPointer(context, call,
                       terms.advance(from, call.arguments.back(),
                                     memberName(context, call) == "operator-" ? -stride : stride));
}

/// `last - first` or `distance(first, last)` on Thrust's plain iterators; else null.
Value distanceInThrust(ModelContext& context, const Call& call) {
  const auto second = cuda::plainIterator(context, call, call.arguments.size() - 1);
  if (!second || second->element->size == 0) return nullptr;
  Value to = nullptr;
  if (call.self != nullptr)
    to = position(context, call.self);
  else if (const auto first = cuda::plainIterator(context, call, 0))
    to = first->position;
  else
    return nullptr;
  Value from = second->position;
  if (memberName(context, call) == "distance") std::swap(from, to);
  return context.terms.distance(to, from, static_cast<int64_t>(second->element->size));
}

/// `first + count` on one of Thrust's plain iterators. Its other operators are left to the table.
Value offsetInThrust(ModelContext& context, const Call& call) {
  if (context.program.type(call.callee.result).isNumber()) return distanceInThrust(context, call);
  const Program& program = context.program;
  const ir::Type* type = &program.type(call.callee.result);
  if (program.text(type->family) == "thrust::detail::normal_iterator")
    type = &program.type(type->element);
  if (program.text(type->family) != "thrust::device_ptr" || call.place == nullptr ||
      !program.type(call.parameterType(call.arguments.size() - 1)).isNumber())
    return nullptr;
  const auto stride = static_cast<int64_t>(program.type(type->element).size);
  if (stride == 0) return nullptr;
  return returnPointer(
      context, call,
      context.terms.advance(position(context, subject(call)), call.arguments.back(),
                            memberName(context, call) == "operator-" ? -stride : stride));
}

template <Operator kOp>
Value compare(ModelContext& context, const Call& call) {
  return context.terms.boolean(context.terms.compare(kOp, position(context, subject(call)),
                                                     position(context, call.arguments.back())));
}

}  // namespace

void addIteratorModels(ModelTable& table) {
  auto add = [&](std::initializer_list<llvm::StringRef> names, Model one) {
    addModels(table, "iterator::", names, one);
  };
  add({"new", "operator="}, [](ModelContext& context, const Call& call) {
    context.store.store(call.self, call.arguments.empty() ? context.terms.size(0)
                                                          : position(context, call.arguments[0]));
    return call.self;
  });
  add({"operator*", "operator->"},
      [](ModelContext& context, const Call& call) { return position(context, call.self); });
  add({"base"}, [](ModelContext&, const Call& call) { return call.self; });
  add({"operator++", "operator--", "operator+=", "operator-="}, step);
  add({"operator+", "operator-", "operator[]"}, offset);
  addModels(table, "thrust::",
            {"operator+", "operator-", "device_ptr::operator+", "device_ptr::operator-",
             "iterator_facade::operator-", "distance"},
            offsetInThrust);
  add({"operator=="}, compare<Operator::Equal>);
  add({"operator!="}, compare<Operator::NotEqual>);
  add({"operator<"}, compare<Operator::Less>);
  add({"operator>"}, compare<Operator::Greater>);
  add({"operator<="}, compare<Operator::LessEqual>);
  add({"operator>="}, compare<Operator::GreaterEqual>);
}

}  // namespace vramscope
