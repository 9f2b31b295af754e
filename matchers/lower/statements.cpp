// Statements other than loops.

#include <llvm/Support/SaveAndRestore.h>

#include "matchers/lower/function_lowering.h"

namespace vramscope {

using namespace clang;
using ir::NodeId;

NodeId FunctionLowering::statement(const Stmt* statement) {
  if (statement == nullptr) return 0;
  const At at(*this, statement->getSourceRange());
  if (const auto kind = builder_.index().regionAt(statement->getBeginLoc());
      kind && statement != region_)
    return parallelRegion(statement, *kind);
  if (const auto* expression = dyn_cast<Expr>(statement))
    return fullExpression(discarded(expression));
  switch (statement->getStmtClass()) {
    case Stmt::NullStmtClass: return 0;
    case Stmt::CompoundStmtClass: return block(cast<CompoundStmt>(statement));
    case Stmt::DeclStmtClass: {
      Nodes steps;
      for (const Decl* declaration : cast<DeclStmt>(statement)->decls())
        if (const auto* declared = dyn_cast<VarDecl>(declaration))
          steps.push_back(variable(declared));
      return sequence(steps);
    }
    case Stmt::IfStmtClass: return ifStatement(cast<IfStmt>(statement));
    case Stmt::SwitchStmtClass: return switchStatement(cast<SwitchStmt>(statement));
    case Stmt::CaseStmtClass:
    case Stmt::DefaultStmtClass:
      return sequence(
          {emit({.kind = Kind::Label, .flags = ir::kHasLabel, .value = labelOf(statement)}),
           this->statement(cast<SwitchCase>(statement)->getSubStmt())});
    case Stmt::LabelStmtClass: {
      const auto* label = cast<LabelStmt>(statement);
      return sequence(
          {emit({.kind = Kind::Label, .flags = ir::kHasLabel, .value = labelOf(label->getDecl())}),
           this->statement(label->getSubStmt())});
    }
    case Stmt::GotoStmtClass:
      return emit({.kind = Kind::Goto, .value = labelOf(cast<GotoStmt>(statement)->getLabel())});
    case Stmt::WhileStmtClass: {
      const auto* repeat = cast<WhileStmt>(statement);
      return loop(repeat->getConditionVariableDeclStmt(), repeat->getCond(), repeat->getBody(),
                  nullptr, 0);
    }
    case Stmt::DoStmtClass: {
      const auto* repeat = cast<DoStmt>(statement);
      return loop(nullptr, repeat->getCond(), repeat->getBody(), nullptr, ir::kBodyFirst);
    }
    case Stmt::ForStmtClass: {
      const auto* repeat = cast<ForStmt>(statement);
      const llvm::SaveAndRestore end(scopeEnd_, statement->getEndLoc());
      return emit({.kind = Kind::Scope},
                  {loopStart(repeat->getInit(), repeat->getBody()),
                   loop(repeat->getConditionVariableDeclStmt(), repeat->getCond(),
                        repeat->getBody(), repeat->getInc(), 0)});
    }
    case Stmt::CXXForRangeStmtClass: return rangeLoop(cast<CXXForRangeStmt>(statement));
    case Stmt::BreakStmtClass: return emit({.kind = Kind::Break});
    case Stmt::ContinueStmtClass: return emit({.kind = Kind::Continue});
    case Stmt::ReturnStmtClass: return returnStatement(cast<ReturnStmt>(statement));
    case Stmt::CXXTryStmtClass: return tryStatement(cast<CXXTryStmt>(statement));
    case Stmt::CoroutineBodyStmtClass: return coroutine(cast<CoroutineBodyStmt>(statement));
    case Stmt::CoreturnStmtClass: return coroutineReturn(cast<CoreturnStmt>(statement));
    case Stmt::AttributedStmtClass:
      return this->statement(cast<AttributedStmt>(statement)->getSubStmt());
    case Stmt::GCCAsmStmtClass: {
      Nodes steps;
      for (const Expr* input : cast<GCCAsmStmt>(statement)->inputs())
        if (builder_.isForDevice()) steps.push_back(emit({.kind = Kind::Opaque}, {value(input)}));
      for (const Expr* output : cast<GCCAsmStmt>(statement)->outputs())
        steps.push_back(store(
            value(output), emit({.kind = Kind::Opaque, .type = builder_.type(output->getType())}),
            output->getType()));
      return sequence(steps);
    }
    default: return unsupported(statement);
  }
}

/// A branch or a loop's body, which is a scope even without braces.
NodeId FunctionLowering::scoped(const Stmt* statement) {
  const NodeId body = this->statement(statement);
  return isa_and_nonnull<DeclStmt>(statement) ? emit({.kind = Kind::Scope}, {body}) : body;
}

NodeId FunctionLowering::fullExpression(NodeId body) {
  if (std::exchange(cleanups_, 0) == 0) return body;
  return emit({.kind = Kind::Scope, .flags = ir::kTemporaries}, {body});
}

NodeId FunctionLowering::block(const CompoundStmt* compound) {
  const llvm::SaveAndRestore end(scopeEnd_, compound->getRBracLoc());
  const llvm::SaveAndRestore outer(cleanups_, 0U);
  Nodes steps;
  for (const Stmt* part : compound->body()) steps.push_back(statement(part));
  return emit({.kind = Kind::Scope}, steps);
}

NodeId FunctionLowering::variable(const VarDecl* declaration) {
  if (!declaration->hasLocalStorage()) return staticVariable(declaration);
  const At at(*this, {declaration->getLocation(), declaration->getEndLoc()});
  const QualType type = declaration->getType();
  const Expr* initializer = declaration->getInit();
  // Compilers build a returned variable in the caller's place, and programs come to rely on it.
  const bool returned = declaration->isNRVOVariable() && declaration_ != nullptr &&
                        isAggregateValue(declaration_->getReturnType());
  Nodes steps;
  NodeId place = 0;
  if (returned) {
    place = withText(resultPlace(), declaration->getName());
  } else {
    const uint32_t slot = addSlot(declaration->getName(), type, initializer);
    place = local(slot);
    steps.push_back(declare(slot));
  }
  places_[declaration] = type->isReferenceType() ? load(place, type) : place;
  // A constant is worked out by the compiler, for which `std::is_constant_evaluated` holds.
  const APValue* known = !type->isReferenceType() && initializer != nullptr &&
                                 declaration->isUsableInConstantExpressions(context_)
                             ? declaration->evaluateValue()
                             : nullptr;
  if (const std::optional<NodeId> worked =
          known &&
                  (type->isRecordType() || (known->isInt() && known->getInt().getBitWidth() <= 64 &&
                                            !constant(initializer)))
              ? constantObject(place, type, *known)
              : std::nullopt)
    steps.push_back(*worked);
  else if (initializer != nullptr)
    steps.push_back(fullExpression(initialize(place, type, initializer)));
  if (const auto* decomposed = dyn_cast<DecompositionDecl>(declaration))
    for (const BindingDecl* binding : decomposed->flat_bindings())
      if (const VarDecl* holder = binding->getHoldingVar()) steps.push_back(variable(holder));
  steps.push_back(cleanup(place, type, returned ? ir::kOnThrow : ir::kNoFlags));
  if (const auto* attribute = declaration->getAttr<CleanupAttr>()) {
    const At end(*this, scopeEnd_);
    const ir::Node call{.kind = Kind::Call,
                        .flags = ir::kScopeEnd | ir::kDiscarded,
                        .name = builder_.function(attribute->getFunctionDecl())};
    steps.push_back(emit({.kind = Kind::Cleanup}, {emit(call, {place})}));
  }
  return sequence(steps);
}

NodeId FunctionLowering::staticVariable(const VarDecl* declaration) {
  const bool isGuarded = declaration->getInit() != nullptr && needsGuardedInitializer(declaration);
  if (!isGuarded && declaration->needsDestruction(context_) == QualType::DK_none) return 0;
  const At at(*this, {declaration->getLocation(), declaration->getEndLoc()});
  const NodeId place = emit({.kind = Kind::Global,
                             .name = builder_.global(declaration),
                             .text = builder_.string(declaration->getName())});
  // To come to it is enough for its destructor to run at the end.
  if (!isGuarded) return place;
  return emit(
      {.kind = Kind::Once, .text = builder_.string(declaration->getName())},
      {place, fullExpression(initialize(place, declaration->getType(), declaration->getInit()))});
}

NodeId FunctionLowering::ifStatement(const IfStmt* branch) {
  const llvm::SaveAndRestore end(scopeEnd_, branch->getEndLoc());
  const NodeId header =
      sequence({statement(branch->getInit()), statement(branch->getConditionVariableDeclStmt())});
  NodeId choice = 0;
  if (branch->isConsteval()) {
    choice = scoped(branch->isNegatedConsteval() ? branch->getThen() : branch->getElse());
  } else {
    const NodeId test = fullExpression(condition(branch->getCond()));
    choice =
        emit({.kind = Kind::Select}, {test, scoped(branch->getThen()), scoped(branch->getElse())});
  }
  return header == 0 ? choice : emit({.kind = Kind::Scope}, {header, choice});
}

NodeId FunctionLowering::switchStatement(const SwitchStmt* choice) {
  const llvm::SaveAndRestore end(scopeEnd_, choice->getEndLoc());
  const NodeId header =
      sequence({statement(choice->getInit()), statement(choice->getConditionVariableDeclStmt())});
  Nodes children = {fullExpression(value(choice->getCond())), scoped(choice->getBody())};
  for (const SwitchCase* label = choice->getSwitchCaseList(); label != nullptr;
       label = label->getNextSwitchCase())
    children.push_back(caseLabel(label));
  std::reverse(children.begin() + 2, children.end());
  return emit({.kind = Kind::Scope}, {header, emit({.kind = Kind::Switch}, children)});
}

NodeId FunctionLowering::caseLabel(const SwitchCase* label) {
  Nodes bounds;
  if (const auto* one = dyn_cast<CaseStmt>(label))
    bounds = {value(one->getLHS()), value(one->getRHS() ? one->getRHS() : one->getLHS())};
  return emit({.kind = Kind::Case, .value = labelOf(static_cast<const Stmt*>(label))}, bounds);
}

NodeId FunctionLowering::returnStatement(const ReturnStmt* exit) {
  const Expr* result = exit->getRetValue();
  NodeId returned = 0;
  if (result != nullptr && declaration_ != nullptr) {
    const QualType type = declaration_->getReturnType();
    const VarDecl* named = exit->getNRVOCandidate();
    if (!isAggregateValue(type))
      returned = value(result);
    else if (named == nullptr || !named->isNRVOVariable())
      returned = initialize(resultPlace(), type, result);
  }
  uint16_t flags = 0;
  if (exit != lastReturn_) flags = ir::kEarly | (looksLikeFailure(result) ? ir::kFailure : 0);
  return emit({.kind = Kind::Return, .flags = flags}, {fullExpression(returned)});
}

/// Whether a returned constant is an error by the usual conventions: false, null, or a code that
/// is not zero, bare or as the first argument of a status class. The function's last return tells
/// what success looks like.
bool FunctionLowering::looksLikeFailure(const Expr* result) const {
  auto code = [&](const Expr* expression) -> std::optional<int64_t> {
    while (expression != nullptr && !expression->isValueDependent()) {
      if (expression->getType()->isPointerType())
        return expression->IgnoreParenImpCasts()->isNullPointerConstant(
                   context_, Expr::NPC_NeverValueDependent) != Expr::NPCK_NotNull
                   ? std::optional<int64_t>(1)
                   : std::nullopt;
      if (const std::optional<int64_t> number = constant(expression))
        return expression->getType()->isBooleanType() ? 1 - *number : *number;
      const Expr* inner = expression->IgnoreParenCasts()->IgnoreImplicit();
      if (const auto* built = dyn_cast<CXXConstructExpr>(inner))
        inner = built->getNumArgs() > 0 ? built->getArg(0) : nullptr;
      else if (const auto* list = dyn_cast<InitListExpr>(inner))
        inner = list->getNumInits() > 0 ? list->getInit(0) : nullptr;
      else if (const auto* member = dyn_cast<CXXMemberCallExpr>(inner))
        inner = isa_and_nonnull<CXXConversionDecl>(member->getMethodDecl())
                    ? member->getImplicitObjectArgument()
                    : nullptr;
      expression = inner == expression ? nullptr : inner;
    }
    return std::nullopt;
  };
  // A size is no error code.
  if (result != nullptr && result->getType()->isUnsignedIntegerType() &&
      !result->getType()->isBooleanType() && !result->getType()->isEnumeralType())
    return false;
  const std::optional<int64_t> returned = code(result);
  if (!returned || *returned == 0) return false;
  return lastReturn_ == nullptr || code(lastReturn_->getRetValue()).value_or(0) == 0;
}

NodeId FunctionLowering::tryStatement(const CXXTryStmt* attempt) {
  Nodes children = {statement(attempt->getTryBlock())};
  for (unsigned i = 0; i < attempt->getNumHandlers(); ++i) {
    const CXXCatchStmt* handler = attempt->getHandler(i);
    const VarDecl* caught = handler->getExceptionDecl();
    const QualType type = caught ? caught->getType().getNonReferenceType() : QualType();
    const uint32_t slot = addSlot(caught ? caught->getName() : "", context_.VoidPtrTy);
    if (caught != nullptr) places_[caught] = load(local(slot), context_.VoidPtrTy);
    // A class that is caught by value is copied.
    Nodes steps;
    if (caught != nullptr && caught->getInit() != nullptr) {
      for (const Stmt* part = caught->getInit(); part != nullptr;
           part = part->children().empty() ? nullptr : *part->child_begin())
        if (const auto* object = dyn_cast<OpaqueValueExpr>(part))
          replaced_[object] = places_[caught];
      steps.push_back(variable(caught));
    }
    steps.push_back(statement(handler->getHandlerBlock()));
    children.push_back(emit({.kind = Kind::Handler, .type = builder_.type(type), .value = slot},
                            {emit({.kind = Kind::Scope}, steps)}));
  }
  return emit({.kind = Kind::Try}, children);
}

int64_t FunctionLowering::labelOf(const void* key) {
  return labels_.try_emplace(key, labels_.size()).first->second;
}

}  // namespace vramscope
