// Signatures and bodies, with what constructors and destructors do besides their statements.

#include "matchers/lower/function_lowering.h"

namespace vramscope {

using namespace clang;
using ir::NodeId;

bool needsGuardedInitializer(const VarDecl* variable) {
  return variable->isStaticLocal() && variable->getASTContext().getLangOpts().CPlusPlus &&
         !variable->hasConstantInitialization();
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
    places_[parameter] = type->isReferenceType() ? load(slot, type) : slot;
  }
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

void FunctionLowering::addMemberInitializers(const CXXConstructorDecl* constructor, Nodes& steps) {
  const CXXRecordDecl* owner = constructor->getParent();
  bool tagged = !owner->isPolymorphic() || constructor->isDelegatingConstructor();
  auto tag = [&] {
    if (!std::exchange(tagged, true)) addClassTags(owner, owner, 0, steps);
  };
  for (const CXXCtorInitializer* initializer : constructor->inits()) {
    const At at(*this, initializer->isWritten() ? initializer->getSourceRange() : SourceRange());
    NodeId place = self();
    QualType type = context_.getCanonicalTagType(owner);
    if (initializer->isBaseInitializer()) {
      type = QualType(initializer->getBaseClass(), 0);
      for (const auto& bases : {owner->bases(), owner->vbases()})
        for (const CXXBaseSpecifier& base : bases)
          if (context_.hasSameUnqualifiedType(base.getType(), type))
            place = offset(self(), builder_.offsetOfBase(owner, base));
    } else if (initializer->isAnyMemberInitializer()) {
      tag();
      type = initializer->getAnyMember()->getType();
      if (initializer->isMemberInitializer())
        place = field(place, initializer->getMember());
      else
        for (const NamedDecl* link : initializer->getIndirectMember()->chain())
          place = field(place, cast<FieldDecl>(link));
    }
    steps.push_back(fullExpression(initialize(place, type, initializer->getInit())));
    steps.push_back(cleanup(place, type, ir::kOnThrow));
  }
  tag();
}

void FunctionLowering::addMemberDestructors(const CXXDestructorDecl* destructor, Nodes& steps) {
  const CXXRecordDecl* owner = destructor->getParent();
  if (owner->isUnion()) return;
  if (owner->isPolymorphic()) addClassTags(owner, owner, 0, steps);
  for (const CXXBaseSpecifier& base : owner->bases())
    steps.push_back(cleanup(offset(self(), builder_.offsetOfBase(owner, base)), base.getType(), 0));
  for (const FieldDecl* member : owner->fields())
    if (!member->isAnonymousStructOrUnion())
      steps.push_back(cleanup(field(self(), member), member->getType(), 0));
}

void FunctionLowering::addClassTags(const CXXRecordDecl* whole, const CXXRecordDecl* part,
                                    int64_t at, Nodes& steps) {
  steps.push_back(emit({.kind = Kind::SetClass,
                        .type = builder_.type(context_.getCanonicalTagType(whole)),
                        .value = at},
                       {offset(self(), at)}));
  for (const CXXMethodDecl* method : part->methods())
    if (method->isVirtual() && !method->isDeleted()) builder_.function(method);
  for (const CXXBaseSpecifier& base : part->bases())
    if (const CXXRecordDecl* inner = base.getType()->getAsCXXRecordDecl();
        inner && inner->isPolymorphic())
      addClassTags(whole, inner, at + builder_.offsetOfBase(part, base), steps);
}

/// A call of `target` on `object` with this function's own parameters.
NodeId FunctionLowering::forwardTo(const FunctionDecl* target, NodeId object) {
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
      {.kind = Kind::Call, .type = function_.result, .name = builder_.function(target)}, arguments);
  return isa<CXXConstructorDecl>(target) ? result : emit({.kind = Kind::Return}, {result});
}

}  // namespace vramscope
