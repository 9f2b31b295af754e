// Signatures and bodies, with what constructors and destructors do besides their statements.

#include "matchers/lower/function_lowering.h"

namespace vramscope {

using namespace clang;
using ir::NodeId;

bool needsGuardedInitializer(const VarDecl* variable) {
  return variable->isStaticLocal() && variable->getASTContext().getLangOpts().CPlusPlus &&
         !variable->hasConstantInitialization();
}

bool takesPackedExtras(SourceIndex& index, const FunctionDecl* function) {
  return function->isVariadic() && function->getBuiltinID() == 0 &&
         index.fileAt(function->getCanonicalDecl()->getLocation()).origin == ir::Origin::User;
}

void FunctionLowering::lowerSignature(const FunctionDecl* declaration) {
  declaration_ = declaration;
  const At at(*this, declaration->getLocation());
  const QualType result = declaration->getReturnType();
  function_.result = builder_.type(result);
  if (isAggregateValue(result)) addSlot("", context_.getLValueReferenceType(result));
  const auto* method = dyn_cast<CXXMethodDecl>(declaration);
  if (method != nullptr)
    function_.owner = builder_.type(context_.getCanonicalTagType(method->getParent()));
  if (method != nullptr && method->isImplicitObjectMemberFunction()) {
    function_.hasThis = true;
    const QualType type = context_.getLValueReferenceType(method->getFunctionObjectParameterType());
    thisValue_ = load(local(addSlot("this", type)), type);
  }
  for (const ParmVarDecl* parameter : declaration->parameters()) {
    const At where(*this, parameter->getLocation());
    QualType type = parameter->getType();
    if (isAggregateValue(type)) type = context_.getLValueReferenceType(type);
    const NodeId slot = local(addSlot(parameter->getName(), type));
    if (isAggregateValue(parameter->getType()))
      function_.slots.back().byValue = builder_.type(parameter->getType());
    function_.slots.back().isRvalue = type->isRValueReferenceType() ? 1 : 0;
    places_[parameter] = type->isReferenceType() ? load(slot, type) : slot;
  }
  if (takesPackedExtras(builder_.index(), declaration))
    extras_ = load(local(addSlot("", context_.VoidPtrTy)), context_.VoidPtrTy);
  function_.parameterCount = function_.slots.size();
}

void FunctionLowering::lowerBody(const FunctionDecl* declaration) {
  const At at(*this, declaration->getLocation());
  const auto* method = dyn_cast<CXXMethodDecl>(declaration);
  const auto* destructor = dyn_cast<CXXDestructorDecl>(declaration);
  if (method != nullptr && method->isLambdaStaticInvoker()) {
    function_.body =
        forwardTo(method->getParent()->getLambdaCallOperator(), integer(0, context_.VoidPtrTy));
    return;
  }
  const Stmt* body = declaration->getBody();
  if (body == nullptr && (destructor == nullptr || !destructor->isDefaulted())) return;
  if (const auto* compound = dyn_cast_or_null<CompoundStmt>(body);
      compound && !compound->body_empty())
    lastReturn_ = dyn_cast<ReturnStmt>(compound->body_back());
  scopeEnd_ = body != nullptr ? body->getEndLoc() : declaration->getLocation();

  Nodes steps;
  if (method != nullptr && method->getParent()->isLambda() && function_.hasThis &&
      method->getOverloadedOperator() == OO_Call)
    addCaptures(method->getParent());
  if (const auto* constructor = dyn_cast<CXXConstructorDecl>(declaration))
    addMemberInitializers(constructor, steps);
  if (destructor != nullptr) addMemberDestructors(destructor, steps);
  steps.push_back(statement(body));
  function_.body = emit({.kind = Kind::Scope}, steps);
}

void FunctionLowering::lowerLostBody(llvm::ArrayRef<const ValueDecl*> named) {
  const At at(*this, declaration_->getDefinition()->getLocation());
  Nodes arguments;
  llvm::SmallVector<QualType> types;
  if (function_.hasThis) {
    arguments.push_back(self());
    types.push_back(cast<CXXMethodDecl>(declaration_)->getThisType());
  }
  for (const ValueDecl* value : llvm::concat<const ValueDecl* const>(
           llvm::to_vector_of<const ValueDecl*>(declaration_->parameters()), named)) {
    arguments.push_back(declared(value));
    types.push_back(context_.getPointerType(value->getType().getNonReferenceType()));
  }
  const NodeId call =
      emit({.kind = Kind::Call,
            .type = function_.result,
            .name = builder_.intrinsic(ir::kUnreadCode, declaration_->getReturnType(), types)},
           arguments);
  function_.body = emit({.kind = Kind::Scope}, {emit({.kind = Kind::Return}, {call})});
}

void FunctionLowering::lowerInitializer(const VarDecl* variable) {
  const At at(*this, variable->getLocation());
  scopeEnd_ = variable->getLocation();
  const NodeId place = emit({.kind = Kind::Global,
                             .name = builder_.global(variable),
                             .text = builder_.string(variable->getName())});
  function_.body =
      emit({.kind = Kind::Scope}, {initialize(place, variable->getType(), variable->getInit())});
}

NodeId FunctionLowering::self() {
  if (thisValue_ != 0) return thisValue_;
  return emit({.kind = Kind::Opaque, .type = builder_.type(context_.VoidPtrTy)});
}

NodeId FunctionLowering::resultPlace() { return load(local(0), context_.VoidPtrTy); }

void FunctionLowering::addCaptures(const CXXRecordDecl* closure) {
  llvm::DenseMap<const ValueDecl*, FieldDecl*> captures;
  FieldDecl* capturedThis = nullptr;
  closure->getCaptureFields(captures, capturedThis);
  const NodeId object = thisValue_;
  auto captured = [&](const FieldDecl* member, llvm::StringRef name, bool indirect) {
    const NodeId place = withText(field(object, member), name);
    return indirect ? load(place, member->getType()) : place;
  };
  for (const LambdaCapture& capture : closure->captures()) {
    if (!capture.capturesVariable()) continue;
    const ValueDecl* variable = capture.getCapturedVar();
    if (const FieldDecl* member = captures.lookup(variable))
      places_[variable] =
          captured(member, variable->getName(), member->getType()->isReferenceType());
  }
  if (capturedThis != nullptr)
    thisValue_ = captured(capturedThis, "this", capturedThis->getType()->isPointerType());
}

/// A call of `target` on `object` with this function's own parameters.
NodeId FunctionLowering::forwardTo(const FunctionDecl* target, NodeId object, bool forBase) {
  Nodes arguments;
  const bool inPlace = isAggregateValue(declaration_->getReturnType());
  if (inPlace) arguments.push_back(resultPlace());
  arguments.push_back(object);
  for (const ParmVarDecl* parameter : declaration_->parameters()) {
    const QualType type = parameter->getType();
    const bool byAddress = type->isReferenceType() || isAggregateValue(type);
    arguments.push_back(byAddress ? places_[parameter] : load(places_[parameter], type));
  }
  const NodeId result = emit(
      {.kind = Kind::Call, .type = function_.result, .name = builder_.function(target, forBase)},
      arguments);
  return isa<CXXConstructorDecl>(target) ? result : emit({.kind = Kind::Return}, {result});
}

}  // namespace vramscope
