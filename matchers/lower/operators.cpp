// Built-in unary and binary operators.

#include "matchers/lower/function_lowering.h"
#include "matchers/lower/spelling.h"

namespace vramscope {

using namespace clang;
using ir::NodeId;
using ir::Operator;

namespace {

std::optional<Operator> operatorOf(BinaryOperatorKind kind) {
  switch (kind) {
    case BO_Add: return Operator::Add;
    case BO_Sub: return Operator::Subtract;
    case BO_Mul: return Operator::Multiply;
    case BO_Div: return Operator::Divide;
    case BO_Rem: return Operator::Remainder;
    case BO_Shl: return Operator::ShiftLeft;
    case BO_Shr: return Operator::ShiftRight;
    case BO_And: return Operator::BitAnd;
    case BO_Or: return Operator::BitOr;
    case BO_Xor: return Operator::BitXor;
    case BO_LT: return Operator::Less;
    case BO_GT: return Operator::Greater;
    case BO_LE: return Operator::LessEqual;
    case BO_GE: return Operator::GreaterEqual;
    case BO_EQ: return Operator::Equal;
    case BO_NE: return Operator::NotEqual;
    default: return std::nullopt;
  }
}

bool mentions(const Stmt* code, const std::string& name) {
  if (const auto* access = dyn_cast_or_null<Expr>(code))
    if (isa<DeclRefExpr, MemberExpr>(access) && spell(access) == name) return true;
  return code != nullptr &&
         llvm::any_of(code->children(), [&](const Stmt* child) { return mentions(child, name); });
}

}  // namespace

NodeId FunctionLowering::unary(const UnaryOperator* operation) {
  const Expr* operand = operation->getSubExpr();
  const QualType type = operation->getType();
  if (operation->isIncrementDecrementOp()) {
    const QualType target = operand->getType();
    const bool pointer = target->isPointerType();
    const NodeId update = emit(
        {.kind = Kind::Update,
         .op = operation->isIncrementOp() ? Operator::Add : Operator::Subtract,
         .flags = operation->isPostfix() ? ir::kPostfix : ir::kNoFlags,
         .type = builder_.type(target),
         .value = pointer ? builder_.sizeOf(target->getPointeeType()) : 0},
        {value(operand), convert(integer(1, context_.IntTy), pointer ? context_.LongTy : target)});
    return operation->isPrefix() && operation->isPRValue() ? load(update, type) : update;
  }
  switch (operation->getOpcode()) {
    case UO_Minus:
      return binary(Operator::Subtract, convert(integer(0, context_.IntTy), type), value(operand),
                    type);
    case UO_Not: return binary(Operator::BitXor, value(operand), integer(-1, type), type);
    case UO_LNot:
      return binary(Operator::Equal, condition(operand), integer(0, context_.BoolTy), type);
    case UO_AddrOf:
    case UO_Deref:
    case UO_Plus:
    case UO_Extension: return value(operand);
    case UO_Real:
    case UO_Imag: {
      if (!operand->getType()->isAnyComplexType()) return unsupported(operation);
      const NodeId part =
          offset(value(operand), operation->getOpcode() == UO_Imag ? builder_.sizeOf(type) : 0);
      return operation->isGLValue() ? part : load(part, type);
    }
    default: return unsupported(operation);
  }
}

NodeId FunctionLowering::binaryOperation(const BinaryOperator* operation) {
  if (operation->isAssignmentOp()) return assignment(operation);
  if (const std::optional<Operator> op = operatorOf(operation->getOpcode()))
    return arithmetic(operation, *op);
  const Expr* left = operation->getLHS();
  const Expr* right = operation->getRHS();
  if (operation->isCommaOp()) return sequence({discarded(left), value(right)});
  if (operation->isPtrMemOp())
    return element(offset(value(left), -1), value(right), context_.CharTy);
  if (!operation->isLogicalOp()) return unsupported(operation);
  const bool both = operation->getOpcode() == BO_LAnd;
  const NodeId first = condition(left);
  const NodeId second = condition(right);
  const NodeId decided = integer(both ? 0 : 1, context_.BoolTy);
  const NodeId result = emit({.kind = Kind::Select, .type = builder_.type(context_.BoolTy)},
                             {first, both ? second : decided, both ? decided : second});
  return operation->getType()->isBooleanType() ? result : convert(result, operation->getType());
}

NodeId FunctionLowering::arithmetic(const BinaryOperator* operation, Operator op) {
  const Expr* left = operation->getLHS();
  const Expr* right = operation->getRHS();
  const QualType type = operation->getType();
  if (!operation->isAdditiveOp() ||
      (!left->getType()->isPointerType() && !right->getType()->isPointerType())) {
    const NodeId result = binary(op, value(left), value(right), type);
    // GCC puts the operands in an order of its own, so a variable may be read after the call.
    if (!operation->isShiftOp() && isa<DeclRefExpr, MemberExpr>(left->IgnoreParenImpCasts()) &&
        !left->HasSideEffects(context_) && right->HasSideEffects(context_))
      builder_.unit().nodes[result].flags |= ir::kUnordered;
    return result;
  }
  if (!type->isPointerType())
    return emit({.kind = Kind::Distance,
                 .type = builder_.type(type),
                 .value = builder_.sizeOf(left->getType()->getPointeeType())},
                {value(left), value(right)});
  if (right->getType()->isPointerType()) std::swap(left, right);
  const NodeId base = value(left);
  const NodeId steps = value(right);
  const NodeId moved = element(base, steps, type->getPointeeType());
  if (op == Operator::Subtract) builder_.unit().nodes[moved].value *= -1;
  return moved;
}

NodeId FunctionLowering::threeWay(NodeId place, const BinaryOperator* operation) {
  const ComparisonCategoryInfo& category =
      context_.CompCategories.getInfoForType(operation->getType());
  const QualType held = category.Record->field_begin()->getType();
  const auto number = [&](const ComparisonCategoryInfo::ValueInfo* result) {
    return integer(result->getIntValue().getExtValue(), held);
  };
  Nodes steps;
  const NodeId left = remember(value(operation->getLHS()), operation->getLHS()->getType(), steps);
  const NodeId right = remember(value(operation->getRHS()), operation->getRHS()->getType(), steps);
  const auto when = [&](Operator op, NodeId then, NodeId otherwise) {
    return emit({.kind = Kind::Select, .type = builder_.type(held)},
                {binary(op, left, right, context_.BoolTy), then, otherwise});
  };
  NodeId rest = number(category.getEqualOrEquiv());
  if (category.isPartial()) rest = when(Operator::Equal, rest, number(category.getUnordered()));
  rest = when(Operator::Greater, number(category.getGreater()), rest);
  steps.push_back(store(place, when(Operator::Less, number(category.getLess()), rest), held));
  return sequence(steps);
}

NodeId FunctionLowering::assignment(const BinaryOperator* operation) {
  const Expr* left = operation->getLHS();
  const Expr* right = operation->getRHS();
  const QualType type = left->getType();
  ir::Node node{.kind = Kind::Store, .type = builder_.type(type)};
  if (isAggregateValue(type)) {
    node.kind = Kind::Copy;
    // Complex and vector arithmetic is not followed.
    if (operation->isCompoundAssignmentOp())
      return emit(node,
                  {value(left), emit({.kind = Kind::Opaque,
                                      .type = builder_.type(context_.getLValueReferenceType(type))},
                                     {value(right)})});
  } else if (operation->isCompoundAssignmentOp()) {
    node.kind = Kind::Update;
    node.op = operatorOf(BinaryOperator::getOpForCompoundAssignment(operation->getOpcode()))
                  .value_or(Operator::Add);
    if (type->isPointerType()) node.value = builder_.sizeOf(type->getPointeeType());
  } else if (const std::string name = spell(left); !name.empty() && mentions(right, name)) {
    node.flags = ir::kAccumulates;
  }
  const NodeId result = emit(node, {value(left), value(right)});
  return operation->isPRValue() && !isAggregateValue(type) ? load(result, type) : result;
}

}  // namespace vramscope
