// What the compiler provides itself: built-in functions, atomic operations and variadic arguments.
//
// A variadic function of the project gets its extra arguments in an array, which one more parameter
// points to. A `va_list` has a pointer into that array in its second word.

#include <llvm/ADT/StringSwitch.h>

#include "matchers/lower/function_lowering.h"

namespace vramscope {

using namespace clang;
using ir::NodeId;
using ir::Operator;

namespace {

constexpr int64_t kWordBytes = 8;

}  // namespace

NodeId FunctionLowering::builtinCall(const CallExpr* invocation, unsigned builtin) {
  const QualType pointer = context_.VoidPtrTy;
  const auto cursor = [&](unsigned list) {
    return offset(value(invocation->getArg(list)), kWordBytes);
  };
  switch (builtin) {
    case Builtin::BImove:
    case Builtin::BImove_if_noexcept:
    case Builtin::BIforward:
    case Builtin::BIas_const:
    case Builtin::BIaddressof:
    case Builtin::BI__addressof:
    case Builtin::BI__builtin_addressof:
    case Builtin::BI__builtin_launder:
    case Builtin::BI__builtin_expect:
    case Builtin::BI__builtin_assume_aligned: return value(invocation->getArg(0));
    case Builtin::BI__builtin_is_constant_evaluated:
    case Builtin::BI__builtin_constant_p: return integer(0, invocation->getType());
    case Builtin::BI__builtin_add_overflow: return checked(invocation, Operator::Add);
    case Builtin::BI__builtin_sub_overflow: return checked(invocation, Operator::Subtract);
    case Builtin::BI__builtin_mul_overflow: return checked(invocation, Operator::Multiply);
    case Builtin::BI__builtin_va_start:
    case Builtin::BI__builtin_c23_va_start:
      return extras_ != 0 ? store(cursor(0), extras_, pointer) : unsupported(invocation);
    case Builtin::BI__builtin_va_copy: return store(cursor(0), load(cursor(1), pointer), pointer);
    case Builtin::BI__builtin_va_end: return value(invocation->getArg(0));
    case Builtin::BI__builtin_operator_new:
    case Builtin::BI__builtin_operator_delete:
      if (!builder_.models().hasOwnHeap()) return 0;
      return directCall(builder_.globalHeapFunction(
                            builtin == Builtin::BI__builtin_operator_new ? OO_New : OO_Delete),
                        {}, {invocation->getArg(0)}, {});
    case Builtin::BI__builtin_huge_val:
    case Builtin::BI__builtin_huge_valf:
    case Builtin::BI__builtin_huge_vall:
    case Builtin::BI__builtin_inf:
    case Builtin::BI__builtin_inff:
    case Builtin::BI__builtin_infl:
      return emit({.kind = Kind::Real,
                   .type = builder_.type(invocation->getType()),
                   .value = std::bit_cast<int64_t>(std::numeric_limits<double>::infinity())});
    default: return 0;
  }
}

/// Arithmetic that tells whether it overflowed. On the main path it does not.
NodeId FunctionLowering::checked(const CallExpr* invocation, Operator op) {
  const QualType type = invocation->getArg(2)->getType()->getPointeeType();
  const NodeId result = binary(op, convert(value(invocation->getArg(0)), type),
                               convert(value(invocation->getArg(1)), type), type);
  return sequence(
      {store(value(invocation->getArg(2)), result, type), integer(0, invocation->getType())});
}

NodeId FunctionLowering::packed(llvm::ArrayRef<const Expr*> extras, uint16_t order) {
  const uint32_t slot = addSlot(
      "", context_.getConstantArrayType(context_.VoidPtrTy, llvm::APInt(64, extras.size() + 1),
                                        nullptr, ArraySizeModifier::Normal, 0));
  Nodes steps = {declare(slot)};
  for (const auto [index, extra] : llvm::enumerate(extras))
    steps.push_back(
        store(offset(local(slot), static_cast<int64_t>(index) * kWordBytes), value(extra),
              isAggregateValue(extra->getType()) ? context_.VoidPtrTy : extra->getType()));
  if ((order & ir::kLastFirst) != 0) std::reverse(steps.begin() + 1, steps.end());
  steps.push_back(local(slot));
  return sequence(steps);
}

NodeId FunctionLowering::nextExtra(const VAArgExpr* argument) {
  const NodeId place =
      emit({.kind = Kind::Update,
            .flags = ir::kPostfix,
            .type = builder_.type(context_.VoidPtrTy),
            .value = kWordBytes},
           {offset(value(argument->getSubExpr()), kWordBytes), integer(1, context_.LongTy)});
  return load(place,
              isAggregateValue(argument->getType()) ? context_.VoidPtrTy : argument->getType());
}

NodeId FunctionLowering::atomic(const AtomicExpr* operation) {
  const QualType type = operation->getValueType();
  llvm::StringRef name = operation->getOpAsString();
  name.consume_front("__c11");
  name.consume_front("_");
  name.consume_front("_");
  if (!name.consume_front("atomic_") || !type->isScalarType()) return unsupported(operation);
  // The general forms of GCC's take their operands by address, and those of C11 by value.
  const bool byValue = name.consume_back("_n") || operation->getOpAsString().starts_with("__c11");
  Nodes steps;
  const NodeId place = remember(value(operation->getPtr()), context_.VoidPtrTy, steps);
  const auto operand = [&](const Expr* given) {
    return byValue ? value(given) : load(value(given), type);
  };
  const auto done = [&](NodeId last) {
    steps.push_back(last);
    return sequence(steps);
  };
  if (name == "load")
    return done(byValue ? load(place, type)
                        : store(value(operation->getVal1()), load(place, type), type));
  if (name == "store" || name == "init")
    return done(store(place, operand(operation->getVal1()), type));
  if (name == "exchange" && byValue) {
    const NodeId old = remember(load(place, type), type, steps);
    steps.push_back(store(place, operand(operation->getVal1()), type));
    return done(old);
  }
  if (name.starts_with("compare_exchange")) {
    const NodeId expected = remember(value(operation->getVal1()), context_.VoidPtrTy, steps);
    const NodeId old = remember(load(place, type), type, steps);
    const NodeId same =
        remember(binary(Operator::Equal, old, load(expected, type), context_.BoolTy),
                 context_.BoolTy, steps);
    steps.push_back(emit(
        {.kind = Kind::Select},
        {same, store(place, operand(operation->getVal2()), type), store(expected, old, type)}));
    return done(same);
  }
  const bool yieldsOld = name.consume_front("fetch_");
  name.consume_back("_fetch");
  const auto op = llvm::StringSwitch<std::optional<Operator>>(name)
                      .Case("add", Operator::Add)
                      .Case("sub", Operator::Subtract)
                      .Case("and", Operator::BitAnd)
                      .Case("or", Operator::BitOr)
                      .Case("xor", Operator::BitXor)
                      .Default(std::nullopt);
  if (!op || !type->isIntegerType()) return unsupported(operation);
  const NodeId update = emit({.kind = Kind::Update,
                              .op = *op,
                              .flags = yieldsOld ? ir::kPostfix : ir::kNoFlags,
                              .type = builder_.type(type)},
                             {place, value(operation->getVal1())});
  return done(yieldsOld ? update : load(update, type));
}

}  // namespace vramscope
