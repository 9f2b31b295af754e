// std::atomic is its value. Races on it are found as on any other memory.

#include "analyzer/library/models.h"

namespace vramscope {
namespace {

using ir::Operator;

Value load(ModelContext& context, const Call& call) {
  const ir::StringId text = call.nodes.empty() ? 0 : context.program.node(call.nodes[0]).text;
  return context.store.load(call.self, elementType(context, call), text);
}

Value store(ModelContext& context, const Call& call) {
  const Value value = call.arguments.empty() ? context.terms.size(0) : call.arguments[0];
  const Value old = memberName(context, call) == "exchange" ? load(context, call) : value;
  context.store.store(call.self, value);
  return old;
}

template <Operator kOp>
Value modify(ModelContext& context, const Call& call) {
  Terms& terms = context.terms;
  const llvm::StringRef name = memberName(context, call);
  // Threads that are alike come to the same work in any order if they take it from a counter, and
  // if they count down, one of them is the last.
  const bool isUsed = !call.node.has(ir::kDiscarded);
  const bool takesWork =
      kOp == Operator::Add && context.store.loops().depth > context.threads.loopsAtStart();
  const bool isAlike = isUsed && (takesWork || kOp == Operator::Subtract) &&
                       !context.threads.tellsThreadsApart(call.node, call.self);
  const auto commutes = context.store.commute(!isUsed || isAlike);
  const Value old = load(context, call);
  if (old->points) return nullptr;
  const bool steps = name == "operator++" || name == "operator--";
  const Value value = terms.binary(
      kOp, old, steps ? terms.constant(1, old->type) : terms.cast(call.arguments[0], old->type),
      old->type);
  context.store.update(call.self, old, value);
  if (isAlike && takesWork) context.recorder.noteSharedWork();
  return name.starts_with("fetch") || (steps && !call.arguments.empty()) ? old : value;
}

Value compareExchange(ModelContext& context, const Call& call) {
  const Value old = load(context, call);
  const Cond expected =
      context.terms.equal(old, context.store.load(call.arguments[0], elementType(context, call)));
  context.flow.when(expected, [&] { context.store.store(call.self, call.arguments[1]); });
  context.flow.when(~expected, [&] { context.store.store(call.arguments[0], old); });
  return context.terms.boolean(expected);
}

template <Model kModel>
Value ofScalars(ModelContext& context, const Call& call) {
  const ir::Type& type =
      context.program.type(call.self != nullptr ? elementType(context, call) : 0);
  return type.isNumber() || type.isAddress() ? kModel(context, call) : nullptr;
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
