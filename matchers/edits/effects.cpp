#include "matchers/edits/effects.h"

#include <llvm/ADT/SmallPtrSet.h>

namespace vramscope::edits {
namespace {

using namespace clang;

/// The user's functions are followed this many calls deep.
constexpr int kMostDepth = 3;
constexpr Place kAnywhere;

void walkFrom(const Stmt* statement, llvm::SmallVectorImpl<const Stmt*>& way,
              llvm::function_ref<void(Ancestry)> visit) {
  if (statement == nullptr) return;
  way.push_back(statement);
  visit(way);
  if (const auto* given = dyn_cast<CXXDefaultArgExpr>(statement))
    walkFrom(given->getExpr(), way, visit);
  for (const Stmt* child : statement->children()) walkFrom(child, way, visit);
  way.pop_back();
}

bool isNamed(QualType type, std::initializer_list<StringRef> names) {
  const RecordDecl* record = type->getAsRecordDecl();
  return record != nullptr && record->getIdentifier() != nullptr &&
         (record->isInStdNamespace() || record->getName().starts_with("_")) &&
         llvm::is_contained(names, record->getName());
}

/// Its elements count as a part of it.
bool isContainer(QualType type) { return isNamed(type, {"vector", "array", "basic_string"}); }

/// Whether a library that is given a value can come from it to other memory of the program's.
bool leadsOn(QualType type) {
  if (const ArrayType* array = type->getAsArrayTypeUnsafe())
    return leadsOn(array->getElementType());
  if (isNamed(type,
              {"_IO_FILE", "basic_ostream", "basic_ostringstream", "ios_base", "runtime_error"}))
    return false;
  const RecordDecl* record = type->getAsRecordDecl();
  if (record == nullptr) return type->isPointerType() || type->isReferenceType();
  if (const auto* instance = dyn_cast<ClassTemplateSpecializationDecl>(record);
      instance != nullptr && isContainer(type))
    return leadsOn(instance->getTemplateArgs()[0].getAsType());
  if (record = record->getDefinition(); record == nullptr) return false;
  const auto* withBases = dyn_cast<CXXRecordDecl>(record);
  return llvm::any_of(record->fields(),
                      [](const FieldDecl* one) { return leadsOn(one->getType()); }) ||
         (withBases != nullptr && (withBases->isDynamicClass() || withBases->isLambda() ||
                                   llvm::any_of(withBases->bases(), [](const auto& base) {
                                     return leadsOn(base.getType());
                                   })));
}

/// The container whose size or elements a call gives; null for any other expression.
const Expr* accessedContainer(const Expr* expression) {
  const Expr* object = nullptr;
  if (const auto* index = dyn_cast<CXXOperatorCallExpr>(expression))
    object = index->getOperator() == OO_Subscript ? index->getArg(0) : nullptr;
  else if (const auto* call = dyn_cast<CXXMemberCallExpr>(expression);
           call != nullptr && llvm::is_contained({"data", "size", "at", "c_str"}, calleeName(call)))
    object = call->getImplicitObjectArgument();
  return object != nullptr && isContainer(object->getType()) ? object : nullptr;
}

/// Whether a call of CUDA's can write only memory that the card reaches.
bool writesOnlyOnCard(const CallExpr& call) {
  const StringRef name = calleeName(&call);
  if (isa<CUDAKernelCallExpr>(call) || name == "cudaFree" || name.starts_with("cudaMemset") ||
      name.starts_with("cudaMemcpyToSymbol"))
    return true;
  const auto* kind =
      name == "cudaMemcpy" ? dyn_cast<DeclRefExpr>(call.getArg(3)->IgnoreParenImpCasts()) : nullptr;
  return kind != nullptr && isa<EnumConstantDecl>(kind->getDecl()) &&
         kind->getDecl()->getName().ends_with("ToDevice");
}

}  // namespace

void walk(const Stmt* statement, llvm::function_ref<void(Ancestry)> visit) {
  llvm::SmallVector<const Stmt*, 16> way;
  walkFrom(statement, way, visit);
}

bool isLoad(const Stmt* statement) {
  const auto* cast = dyn_cast<CastExpr>(statement);
  return cast != nullptr && cast->getCastKind() == CK_LValueToRValue;
}

StringRef calleeName(const Stmt* statement) {
  const auto* call = dyn_cast<CallExpr>(statement);
  const FunctionDecl* callee = call != nullptr ? call->getDirectCallee() : nullptr;
  return callee != nullptr && callee->getIdentifier() != nullptr ? callee->getName() : "";
}

const VarDecl* variableOf(const Expr* expression) {
  const auto* name = dyn_cast<DeclRefExpr>(expression->IgnoreParenCasts());
  return name != nullptr ? dyn_cast<VarDecl>(name->getDecl()) : nullptr;
}

Ancestry userOf(Ancestry way) {
  const auto isTransparent = [](const Stmt* one) {
    const auto* cast = dyn_cast<CastExpr>(one);
    return isa<ParenExpr>(one) ||
           (cast != nullptr && llvm::is_contained({CK_NoOp, CK_BitCast}, cast->getCastKind()));
  };
  for (way = way.drop_back(); way.size() > 1 && isTransparent(way.back());) way = way.drop_back();
  return way;
}

bool EffectFinder::isLibrary(const Decl* declaration) const {
  const SourceIndex::File& file = index_.fileAt(declaration->getLocation());
  return declaration->isImplicit() || (file.origin != ir::Origin::User && !file.isThirdParty);
}

std::optional<Place> EffectFinder::placeOf(const Expr* lvalue) const {
  lvalue = lvalue->IgnoreParenNoopCasts(function_.getASTContext());
  if (isa<StringLiteral, PredefinedExpr, MaterializeTemporaryExpr>(lvalue)) return std::nullopt;
  if (const auto* name = dyn_cast<DeclRefExpr>(lvalue)) {
    const auto* variable = dyn_cast<VarDecl>(name->getDecl());
    return Place{variable, variable != nullptr && variable->getType()->isReferenceType()};
  }
  if (const auto* member = dyn_cast<MemberExpr>(lvalue)) {
    if (!isa<FieldDecl>(member->getMemberDecl()) ||
        member->getMemberDecl()->getType()->isReferenceType())
      return kAnywhere;
    return member->isArrow() ? pointeeOf(member->getBase()) : placeOf(member->getBase());
  }
  if (const auto* element = dyn_cast<ArraySubscriptExpr>(lvalue))
    return pointeeOf(element->getBase());
  if (const auto* unary = dyn_cast<UnaryOperator>(lvalue);
      unary != nullptr && unary->getOpcode() == UO_Deref)
    return pointeeOf(unary->getSubExpr());
  const Expr* container = accessedContainer(lvalue);
  return container != nullptr ? placeOf(container) : kAnywhere;
}

std::optional<Place> EffectFinder::pointeeOf(const Expr* pointer) const {
  pointer = pointer->IgnoreParens();
  if (const auto* given = dyn_cast<CXXDefaultArgExpr>(pointer)) return pointeeOf(given->getExpr());
  if (const auto* cast = dyn_cast<CastExpr>(pointer)) {
    if (cast->getCastKind() == CK_NullToPointer) return std::nullopt;
    if (cast->getCastKind() == CK_ArrayToPointerDecay) return placeOf(cast->getSubExpr());
    if (!isLoad(cast))
      return cast->getSubExpr()->getType()->isPointerType() ? pointeeOf(cast->getSubExpr())
                                                            : kAnywhere;
    const VarDecl* variable = variableOf(cast->getSubExpr());
    return variable != nullptr && variable->getType()->isPointerType() ? Place{variable, true}
                                                                       : kAnywhere;
  }
  if (const auto* unary = dyn_cast<UnaryOperator>(pointer);
      unary != nullptr && unary->getOpcode() == UO_AddrOf)
    return placeOf(unary->getSubExpr());
  if (const auto* sum = dyn_cast<BinaryOperator>(pointer);
      sum != nullptr && sum->isAdditiveOp() && sum->getLHS()->getType()->isPointerType())
    return pointeeOf(sum->getLHS());
  const Expr* container = accessedContainer(pointer);
  return container != nullptr ? placeOf(container) : kAnywhere;
}

void EffectFinder::addLibraryCall(const FunctionDecl& callee, ArrayRef<const Expr*> arguments,
                                  Effects& effects) const {
  const StringRef name = callee.getIdentifier() != nullptr ? callee.getName() : "";
  // These write through a pointer that an earlier call was given.
  if (name.contains("strtok") || name == "wcstok") effects.writes.push_back(kAnywhere);
  for (const auto [i, argument] : llvm::enumerate(arguments)) {
    const bool isListed = i < callee.getNumParams();
    if (!isListed && name.ends_with("printf")) break;
    const QualType type = isListed ? callee.getParamDecl(i)->getType() : argument->getType();
    const QualType pointee = type->getPointeeType();
    if (pointee.isNull()) {
      if (leadsOn(type)) effects.writes.push_back(kAnywhere);
    } else if (pointee->isFunctionType()) {
      const auto* function = dyn_cast<DeclRefExpr>(argument->IgnoreParenImpCasts());
      if (function == nullptr || !isLibrary(function->getDecl()))
        effects.writes.push_back(kAnywhere);
    } else if (leadsOn(pointee) && !name.starts_with("cuda")) {
      effects.writes.push_back(kAnywhere);
    } else if (!pointee.isConstQualified() && !isNamed(pointee, {"_IO_FILE", "basic_ostream"}) &&
               !(pointee->isRecordType() && pointee->isIncompleteType())) {
      if (const auto place = type->isReferenceType() ? placeOf(argument) : pointeeOf(argument))
        effects.writes.push_back(*place);
    }
  }
}

void EffectFinder::addCall(const CallExpr& call, Effects& effects, int depth) const {
  if (accessedContainer(&call) != nullptr) return;
  const FunctionDecl* callee = call.getDirectCallee();
  // Any call of a library of the card's may set off work that writes there.
  effects.writesOnCard |= isa<CUDAKernelCallExpr>(call) || calleeName(&call).starts_with("cu");
  if (writesOnlyOnCard(call)) return;
  if (callee == nullptr || calleeName(&call).ends_with("GraphLaunch"))
    return effects.writes.push_back(kAnywhere);
  ArrayRef<const Expr*> arguments(call.getArgs(), call.getNumArgs());
  const auto* method = dyn_cast<CXXMethodDecl>(callee);
  if (method != nullptr && method->isInstance()) {
    const auto* named = dyn_cast<CXXMemberCallExpr>(&call);
    const Expr* object =
        named != nullptr ? named->getImplicitObjectArgument() : arguments.consume_front();
    const QualType type = method->getFunctionObjectParameterType();
    if (leadsOn(type) || !(isLibrary(callee) || callee->isTrivial()))
      return effects.writes.push_back(kAnywhere);
    if (!method->isConst() && !isNamed(type, {"basic_ostream"}))
      if (const auto place =
              object->getType()->isPointerType() ? pointeeOf(object) : placeOf(object))
        effects.writes.push_back(*place);
  }
  if (isLibrary(callee) || callee->isTrivial()) return addLibraryCall(*callee, arguments, effects);
  const Stmt* body = callee->getBody(callee);
  if (body == nullptr || depth == kMostDepth) return effects.writes.push_back(kAnywhere);
  const EffectFinder inner(*callee, index_);
  const Effects own = inner.effectsOf(body, depth + 1);
  effects.writesOnCard |= own.writesOnCard;
  for (const Place place : own.writes) {
    const auto* parameter = dyn_cast_or_null<ParmVarDecl>(place.variable);
    std::optional<Place> outer = place;
    if (parameter != nullptr && !place.isBehind) continue;
    if (parameter != nullptr && parameter->getDeclContext() != callee)
      outer = kAnywhere;
    else if (parameter != nullptr && parameter->getType()->isReferenceType())
      outer = placeOf(arguments[parameter->getFunctionScopeIndex()]);
    else if (parameter != nullptr)
      outer = inner.mayChange(own, {parameter})
                  ? kAnywhere
                  : pointeeOf(arguments[parameter->getFunctionScopeIndex()]);
    if (outer) effects.writes.push_back(*outer);
  }
}

Effects EffectFinder::effectsOf(const Stmt* statement, int depth) const {
  Effects effects;
  llvm::SmallPtrSet<const Decl*, 8> own;
  const auto add = [&](std::optional<Place> place) {
    if (place) effects.writes.push_back(*place);
  };
  walk(statement, [&](Ancestry way) {
    const Stmt* one = way.back();
    if (const auto* declarations = dyn_cast<DeclStmt>(one)) {
      for (const Decl* declaration : declarations->decls())
        if (const auto* variable = dyn_cast<VarDecl>(declaration);
            variable != nullptr && variable->hasLocalStorage())
          own.insert(variable);
    } else if (const auto* binary = dyn_cast<BinaryOperator>(one)) {
      if (binary->isAssignmentOp()) add(placeOf(binary->getLHS()));
    } else if (const auto* unary = dyn_cast<UnaryOperator>(one)) {
      if (unary->isIncrementDecrementOp()) add(placeOf(unary->getSubExpr()));
    } else if (const auto* call = dyn_cast<CallExpr>(one)) {
      addCall(*call, effects, depth);
    } else if (const auto* made = dyn_cast<CXXConstructExpr>(one)) {
      // This stands for its destructor too.
      const CXXConstructorDecl& constructor = *made->getConstructor();
      const bool isPlain = constructor.isTrivial() && !made->getType().isDestructedType();
      if (!isPlain && (!isLibrary(constructor.getParent()) || leadsOn(made->getType())))
        add(kAnywhere);
      if (!isPlain) addLibraryCall(constructor, {made->getArgs(), made->getNumArgs()}, effects);
    } else if (const auto* deleted = dyn_cast<CXXDeleteExpr>(one)) {
      add(deleted->getDestroyedType().isDestructedType() ? kAnywhere
                                                         : pointeeOf(deleted->getArgument()));
    } else if (const auto* created = dyn_cast<CXXNewExpr>(one)) {
      if (created->getNumPlacementArgs() != 0) add(kAnywhere);
    } else if (isa<AsmStmt, AtomicExpr, RecoveryExpr>(one) ||
               (isa<InitListExpr>(one) && cast<Expr>(one)->getType().isDestructedType())) {
      add(kAnywhere);
    }
  });
  llvm::erase_if(effects.writes,
                 [&](Place one) { return own.contains(one.variable) && isWhole(one); });
  for (Place& place : effects.writes)
    if (own.contains(place.variable)) place = kAnywhere;
  return effects;
}

std::optional<llvm::SmallVector<Place>> EffectFinder::inputsOf(const Expr* expression) const {
  llvm::SmallVector<Place> inputs;
  bool isPure = effectsOf(expression).writes.empty();
  walk(expression, [&](Ancestry way) {
    const auto* one = dyn_cast<Expr>(way.back());
    if (one == nullptr || llvm::any_of(way, llvm::IsaPred<UnaryExprOrTypeTraitExpr>)) return;
    const Expr* read = isLoad(one) ? cast<CastExpr>(one)->getSubExpr() : accessedContainer(one);
    if (read == nullptr) {
      isPure &= !isa<CallExpr, CXXConstructExpr, CXXNewExpr, StmtExpr>(one);
      return;
    }
    isPure &= !read->getType().isVolatileQualified();
    const std::optional<Place> place = placeOf(read);
    if (place && (place->variable == nullptr || place->isBehind ||
                  !place->variable->getType().isConstQualified()))
      inputs.push_back(*place);
  });
  return isPure ? std::optional(inputs) : std::nullopt;
}

bool EffectFinder::isPrivate(const VarDecl* variable) const {
  bool isKept = variable->hasLocalStorage() && !variable->getType()->isReferenceType();
  walk(function_.getBody(), [&](Ancestry way) {
    const auto* name = dyn_cast<DeclRefExpr>(way.back());
    if (name == nullptr || name->getDecl() != variable) return;
    for (way = userOf(way); isa<MemberExpr>(way.back());) way = userOf(way);
    const auto* unary = dyn_cast<UnaryOperator>(way.back());
    const auto* binary = dyn_cast<BinaryOperator>(way.back());
    if (unary != nullptr && unary->getOpcode() == UO_AddrOf) {
      const StringRef callee = calleeName(userOf(way).back());
      isKept &= callee.starts_with("cudaMalloc") || callee == "cudaHostAlloc" ||
                callee == "cudaMemcpy" || callee.ends_with("scanf");
    } else if (unary != nullptr || binary != nullptr) {
      // The result of an assignment is the variable again.
      const Stmt* next = userOf(way).back();
      isKept &= !isa<Expr, DeclStmt>(next) || isLoad(next) || isa<BinaryOperator>(next) ||
                !cast<Expr>(way.back())->isGLValue();
    } else {
      isKept &= isLoad(way.back()) || isa<UnaryExprOrTypeTraitExpr>(way.back());
    }
  });
  return isKept;
}

bool EffectFinder::isWhole(Place place) const {
  if (place.variable == nullptr || !place.isBehind) return place.variable != nullptr;
  const auto isFresh = [](const Expr* value) {
    value = value->IgnoreParenCasts();
    const auto* created = dyn_cast<CXXNewExpr>(value);
    return (created != nullptr && created->getNumPlacementArgs() == 0) ||
           isa<GNUNullExpr, CXXNullPtrLiteralExpr, IntegerLiteral>(value) ||
           llvm::is_contained({"malloc", "calloc", "aligned_alloc"}, calleeName(value));
  };
  bool isOwn = !isa<ParmVarDecl>(place.variable) && isPrivate(place.variable) &&
               (!place.variable->hasInit() || isFresh(place.variable->getInit()));
  walk(function_.getBody(), [&](Ancestry way) {
    if (const auto* binary = dyn_cast<BinaryOperator>(way.back());
        binary != nullptr && binary->getOpcode() == BO_Assign &&
        variableOf(binary->getLHS()) == place.variable)
      isOwn &= isFresh(binary->getRHS());
    if (const auto* unary = dyn_cast<UnaryOperator>(way.back());
        unary != nullptr && unary->getOpcode() == UO_AddrOf &&
        variableOf(unary->getSubExpr()) == place.variable)
      isOwn = false;
  });
  return isOwn;
}

bool EffectFinder::mayChange(const Effects& effects, Place place, bool isPageable) const {
  const auto isSealed = [&](Place one) {
    return one.variable != nullptr && !one.isBehind && isPrivate(one.variable);
  };
  if (llvm::is_contained(effects.writes, place)) return true;
  if (isSealed(place)) return false;
  if (effects.writesOnCard && !isPageable &&
      (!isWhole(place) || place.variable->hasAttr<CUDADeviceAttr>()))
    return true;
  return llvm::any_of(effects.writes, [&](Place written) {
    return !isSealed(written) && !(isWhole(written) && isWhole(place));
  });
}

}  // namespace vramscope::edits
