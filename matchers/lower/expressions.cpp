// Expressions that yield a scalar or an address.

#include <bit>

#include <clang/Lex/Lexer.h>

#include "matchers/lower/function_lowering.h"
#include "matchers/lower/spelling.h"

namespace vramscope {

using namespace clang;
using ir::NodeId;

namespace {

bool callsAssertFailure(const Expr* expression) {
  const auto* call = dyn_cast<CallExpr>(expression->IgnoreParenImpCasts());
  const FunctionDecl* callee = call != nullptr ? call->getDirectCallee() : nullptr;
  return callee != nullptr && callee->getIdentifier() && callee->getName() == "__assert_fail";
}

}  // namespace

const Expr* essence(const Expr* expression) {
  expression = expression->IgnoreParens();
  if (const auto* full = dyn_cast<FullExpr>(expression)) return essence(full->getSubExpr());
  if (const auto* argument = dyn_cast<SubstNonTypeTemplateParmExpr>(expression))
    return essence(argument->getReplacement());
  if (const auto* argument = dyn_cast<CXXDefaultArgExpr>(expression))
    return essence(argument->getExpr());
  if (const auto* member = dyn_cast<CXXDefaultInitExpr>(expression))
    return essence(member->getExpr());
  if (const auto* rewritten = dyn_cast<CXXRewrittenBinaryOperator>(expression))
    return essence(rewritten->getSemanticForm());
  return expression;
}

NodeId FunctionLowering::value(const Expr* expression) {
  if (const NodeId known = replaced_.lookup(expression)) return known;
  const Expr* inner = essence(expression);
  if (inner != expression) return value(inner);
  // Clang finds where a chain of operators begins by walking all of it, for each link anew.
  const SourceLocation begin =
      leftOperand_.first == expression ? leftOperand_.second : expression->getBeginLoc();
  if (const auto* binary = dyn_cast<BinaryOperator>(expression))
    leftOperand_ = {binary->getLHS(), begin};
  const At at(*this, {begin, expression->getEndLoc()});
  const NodeId node = unnamedValue(expression);
  return builder_.unit().nodes[node].kind == Kind::Integer ? node
                                                           : withText(node, spell(expression));
}

NodeId FunctionLowering::unnamedValue(const Expr* expression) {
  const QualType type = expression->getType();
  if (type.isNull() || expression->isTypeDependent() || isa<RecoveryExpr>(expression))
    return unsupported(expression);
  if (expression->isPRValue() && isAggregateValue(type) && !isa<MemberExpr>(expression))
    return temporary(expression, SD_FullExpression);
  if (const auto* cast = dyn_cast<CastExpr>(expression)) return castValue(cast);
  if (const auto* operation = dyn_cast<UnaryOperator>(expression)) return unary(operation);
  if (const auto* operation = dyn_cast<BinaryOperator>(expression))
    return binaryOperation(operation);
  if (const auto* invocation = dyn_cast<CallExpr>(expression)) return call(invocation, 0);
  if (const auto* choice = dyn_cast<AbstractConditionalOperator>(expression)) {
    if (callsAssertFailure(choice->getFalseExpr()))
      return emit({.kind = Kind::Assert}, {condition(choice->getCond())});
    return conditional(choice, [&](const Expr* branch) { return value(branch); });
  }
  switch (expression->getStmtClass()) {
    case Stmt::DeclRefExprClass: return declared(cast<DeclRefExpr>(expression)->getDecl());
    case Stmt::MemberExprClass: return memberAccess(cast<MemberExpr>(expression));
    case Stmt::CXXThisExprClass: return self();
    case Stmt::ArraySubscriptExprClass: {
      const auto* subscript = cast<ArraySubscriptExpr>(expression);
      const NodeId base = value(subscript->getBase());
      return withText(element(base, value(subscript->getIdx()), type), spell(expression));
    }
    case Stmt::MaterializeTemporaryExprClass: {
      const auto* made = cast<MaterializeTemporaryExpr>(expression);
      return temporary(made->getSubExpr(), made->getStorageDuration());
    }
    case Stmt::CompoundLiteralExprClass: {
      const Expr* initializer = cast<CompoundLiteralExpr>(expression)->getInitializer();
      return expression->isGLValue() ? temporary(initializer, SD_Automatic) : value(initializer);
    }
    case Stmt::InitListExprClass: {
      const auto* list = cast<InitListExpr>(expression);
      return list->getNumInits() > 0 ? value(list->getInit(0))
                                     : convert(integer(0, context_.IntTy), type);
    }
    case Stmt::StmtExprClass: return block(cast<StmtExpr>(expression)->getSubStmt());
    case Stmt::CXXNewExprClass: return newExpression(cast<CXXNewExpr>(expression));
    case Stmt::CXXDeleteExprClass: return deleteExpression(cast<CXXDeleteExpr>(expression));
    case Stmt::CXXThrowExprClass: return throwExpression(cast<CXXThrowExpr>(expression));
    case Stmt::VAArgExprClass: return nextExtra(cast<VAArgExpr>(expression));
    case Stmt::AtomicExprClass: return atomic(cast<AtomicExpr>(expression));
    case Stmt::ArrayInitIndexExprClass: return arrayIndex_;
    default: return literal(expression);
  }
}

NodeId FunctionLowering::literal(const Expr* expression) {
  const QualType type = expression->getType();
  if (isa<CXXNullPtrLiteralExpr, GNUNullExpr, CXXScalarValueInitExpr, ImplicitValueInitExpr>(
          expression))
    return type->isVoidType() ? 0 : convert(integer(0, context_.IntTy), type);
  if (const auto* real = dyn_cast<FloatingLiteral>(expression)) {
    llvm::APFloat number = real->getValue();
    bool isRounded = false;
    number.convert(llvm::APFloat::IEEEdouble(), llvm::APFloat::rmNearestTiesToEven, &isRounded);
    return emit({.kind = isRounded ? Kind::Opaque : Kind::Real,
                 .type = builder_.type(type),
                 .value = std::bit_cast<int64_t>(number.convertToDouble())});
  }
  if (const auto* text = dyn_cast<StringLiteral>(expression))
    return emit({.kind = Kind::String,
                 .name = builder_.string(text->getBytes().str() +
                                         std::string(text->getCharByteWidth() - 1, '\0')),
                 .value = text->getByteLength() + text->getCharByteWidth()});
  if (const std::optional<int64_t> number = constant(expression)) {
    const clang::SourceLocation at = expression->getExprLoc();
    const bool isLine =
        at.isMacroID() && clang::Lexer::getImmediateMacroName(at, context_.getSourceManager(),
                                                              context_.getLangOpts()) == "__LINE__";
    return emit({.kind = Kind::Integer,
                 .flags = isLine ? ir::kOwnLine : ir::kNoFlags,
                 .type = builder_.type(type),
                 .value = *number});
  }
  // One type has one literal, so that typeids compare by their addresses.
  if (const auto* info = dyn_cast<CXXTypeidExpr>(expression);
      info != nullptr && !info->isPotentiallyEvaluated()) {
    const QualType named =
        info->isTypeOperand() ? info->getTypeOperand(context_) : info->getExprOperand()->getType();
    return emit({.kind = Kind::String,
                 .name = builder_.string(
                     "typeid " + named.getCanonicalType().getUnqualifiedType().getAsString())});
  }
  if (isa<PredefinedExpr, SourceLocExpr>(expression)) return emit({.kind = Kind::String});
  if (isa<CXXTypeidExpr, UnaryExprOrTypeTraitExpr, CXXPseudoDestructorExpr, OffsetOfExpr,
          ExtVectorElementExpr>(expression))
    return emit({.kind = Kind::Opaque,
                 .type = builder_.type(
                     expression->isGLValue() ? context_.getLValueReferenceType(type) : type)});
  return unsupported(expression);
}

NodeId FunctionLowering::discarded(const Expr* expression) {
  const Expr* inner = essence(expression);
  if (const auto* cast = dyn_cast<CastExpr>(inner); cast && cast->getCastKind() == CK_ToVoid)
    return discarded(cast->getSubExpr());
  const NodeId node = value(inner);
  if (const Kind kind = builder_.unit().nodes[node].kind;
      isa<CallExpr>(inner) ? kind == Kind::Call : kind == Kind::Update)
    builder_.unit().nodes[node].flags |= ir::kDiscarded;
  return node;
}

NodeId FunctionLowering::condition(const Expr* expression) {
  const NodeId test = value(expression);
  return expression->getType()->isBooleanType() ? test : convert(test, context_.BoolTy);
}

NodeId FunctionLowering::declared(const ValueDecl* declaration) {
  if (const NodeId place = places_.lookup(declaration)) return place;
  const QualType type = declaration->getType();
  if (const auto* enumerator = dyn_cast<EnumConstantDecl>(declaration))
    return integer(enumerator->getInitVal().extOrTrunc(64).getSExtValue(), type);
  if (const auto* target = dyn_cast<FunctionDecl>(declaration))
    return emit({.kind = Kind::Function, .name = builder_.function(target)});
  // A pointer to a member is its offset plus one, which leaves 0 for null.
  if (isa<FieldDecl, IndirectFieldDecl>(declaration))
    return integer(
        context_.toCharUnitsFromBits(static_cast<int64_t>(context_.getFieldOffset(declaration)))
                .getQuantity() +
            1,
        context_.LongTy);
  if (const auto* binding = dyn_cast<BindingDecl>(declaration); binding && binding->getBinding())
    return value(binding->getBinding());
  const auto* variable = dyn_cast<VarDecl>(declaration);
  if (variable != nullptr && variable->hasGlobalStorage()) {
    const NodeId place = emit({.kind = Kind::Global, .name = builder_.global(variable)});
    return type->isReferenceType() ? load(place, type) : place;
  }
  // A lambda reads a constant of the enclosing function without capturing it.
  if (variable != nullptr && variable->getInit() &&
      variable->isUsableInConstantExpressions(context_))
    return type->isReferenceType() ? value(variable->getInit())
                                   : temporary(variable->getInit(), SD_Static);
  return emit({.kind = Kind::Opaque,
               .type = builder_.type(context_.getLValueReferenceType(type.getNonReferenceType()))});
}

NodeId FunctionLowering::memberAccess(const MemberExpr* access) {
  const NodeId object = value(access->getBase());
  const auto* member = dyn_cast<FieldDecl>(access->getMemberDecl());
  if (member == nullptr) return sequence({object, declared(access->getMemberDecl())});
  const QualType type = member->getType();
  const NodeId place = withText(field(object, member), spell(access));
  const bool read = type->isReferenceType() || (access->isPRValue() && !isAggregateValue(type));
  return read ? load(place, type) : place;
}

NodeId FunctionLowering::castValue(const CastExpr* cast) {
  const Expr* operand = cast->getSubExpr();
  const QualType type = cast->getType();
  switch (cast->getCastKind()) {
    case CK_LValueToRValue:
      if (const FieldDecl* bits = operand->getSourceBitField())
        return bitField(load(value(operand), type), bits);
      // A local constant is computed like any variable, so that an overflow in it is seen.
      if (const auto* named = dyn_cast<DeclRefExpr>(essence(operand));
          named && places_.contains(named->getDecl()))
        return load(value(operand), type);
      if (operand->getType().isConstQualified() && isa<DeclRefExpr, MemberExpr>(essence(operand)))
        if (const std::optional<int64_t> number = constant(cast)) return integer(*number, type);
      return load(value(operand), type);
    case CK_LValueToRValueBitCast: return load(value(operand), type);
    case CK_ToVoid: return discarded(operand);
    case CK_DerivedToBase:
    case CK_UncheckedDerivedToBase:
    case CK_BaseToDerived: return baseCast(cast);
    case CK_Dynamic: return dynamicCast(cast);
    case CK_BaseToDerivedMemberPointer:
    case CK_DerivedToBaseMemberPointer: return memberPointerCast(cast);
    case CK_NullToPointer:
    case CK_NullToMemberPointer:
      return sequence(
          {operand->HasSideEffects(context_) ? discarded(operand) : 0, integer(0, type)});
    case CK_IntegralCast:
    case CK_IntegralToBoolean:
    case CK_IntegralToFloating:
    case CK_IntegralToPointer:
    case CK_FloatingCast:
    case CK_FloatingToBoolean:
    case CK_FloatingToIntegral:
    case CK_PointerToBoolean:
    case CK_PointerToIntegral:
    case CK_MemberPointerToBoolean:
    case CK_BooleanToSignedIntegral: return convert(value(operand), type);
    default: return value(operand);
  }
}

NodeId FunctionLowering::memberPointerCast(const CastExpr* cast) {
  const bool isToDerived = cast->getCastKind() == CK_BaseToDerivedMemberPointer;
  const QualType type = cast->getType();
  const CXXRecordDecl* derived = (isToDerived ? type : cast->getSubExpr()->getType())
                                     ->castAs<MemberPointerType>()
                                     ->getMostRecentCXXRecordDecl();
  int64_t bytes = 0;
  for (const CXXBaseSpecifier* step : cast->path()) {
    bytes += builder_.offsetOfBase(derived, *step);
    derived = step->getType()->getAsCXXRecordDecl();
  }
  if (bytes == 0) return value(cast->getSubExpr());
  if (!type->isMemberDataPointerType()) return unsupported(cast);
  Nodes steps;
  const NodeId member = remember(value(cast->getSubExpr()), type, steps);
  const NodeId moved =
      binary(ir::Operator::Add, member, integer(isToDerived ? bytes : -bytes, type), type);
  steps.push_back(emit({.kind = Kind::Select, .type = builder_.type(type)},
                       {convert(member, context_.BoolTy), moved, member}));
  return sequence(steps);
}

/// A bit-field is cut to its width, and given its sign, when it is read.
NodeId FunctionLowering::bitField(NodeId stored, const FieldDecl* member) {
  const QualType wide = member->getType()->isSignedIntegerOrEnumerationType()
                            ? context_.LongTy
                            : context_.UnsignedLongTy;
  const NodeId spare =
      integer(64 - std::clamp<int64_t>(member->getBitWidthValue(), 1, 64), context_.IntTy);
  const NodeId high = binary(ir::Operator::ShiftLeft, convert(stored, wide), spare, wide);
  return convert(binary(ir::Operator::ShiftRight, high, spare, wide), member->getType());
}

NodeId FunctionLowering::conditional(const AbstractConditionalOperator* choice,
                                     llvm::function_ref<NodeId(const Expr*)> branch) {
  Nodes steps;
  if (const auto* shorthand = dyn_cast<BinaryConditionalOperator>(choice)) {
    const Expr* common = shorthand->getCommon();
    const bool address = common->isGLValue() || isAggregateValue(common->getType());
    const NodeId read =
        remember(value(common), address ? context_.VoidPtrTy : common->getType(), steps);
    replaced_[shorthand->getOpaqueValue()] = read;
  }
  steps.push_back(emit({.kind = Kind::Select, .type = builder_.type(choice->getType())},
                       {condition(choice->getCond()), branch(choice->getTrueExpr()),
                        branch(choice->getFalseExpr())}));
  return sequence(steps);
}

}  // namespace vramscope
