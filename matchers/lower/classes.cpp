// The bases of objects: their construction and destruction, the tags that tell an object's class,
// and casts between its parts.

#include <clang/AST/CXXInheritance.h>

#include "matchers/lower/function_lowering.h"

namespace vramscope {

using namespace clang;
using ir::NodeId;

namespace {

const CXXRecordDecl* classOf(QualType type) {
  return (type->isPointerType() ? type->getPointeeType() : type)->getAsCXXRecordDecl();
}

}  // namespace

/// The code of a class of the library is not always run, so its objects have no layout tags.
NodeId FunctionLowering::basePart(NodeId object, const CXXRecordDecl* derived,
                                  const CXXBaseSpecifier& base) {
  const int64_t usual = builder_.offsetOfBase(derived, base);
  if (!base.isVirtual() ||
      builder_.index().fileAt(derived->getLocation()).origin != ir::Origin::User)
    return offset(object, usual);
  return emit({.kind = Kind::VirtualBase,
               .type = builder_.type(base.getType()),
               .text = builder_.unit().nodes[object].text,
               .value = usual},
              {object});
}

void FunctionLowering::addClassTags(const CXXRecordDecl* whole, uint16_t flags, Nodes& steps) {
  const ir::TypeId type = builder_.type(context_.getCanonicalTagType(whole));
  const std::function<void(const CXXRecordDecl*, NodeId, int64_t)> tag =
      [&](const CXXRecordDecl* part, NodeId place, int64_t at) {
        if (flags == ir::kLayout ? part->getNumVBases() == 0
                                 : !part->isPolymorphic() && part->getNumVBases() == 0)
          return;
        steps.push_back(
            emit({.kind = Kind::SetClass, .flags = flags, .type = type, .value = at}, {place}));
        for (const CXXMethodDecl* method : part->methods())
          if (method->isVirtual() && !method->isDeleted()) builder_.function(method);
        for (const CXXBaseSpecifier& base : part->bases())
          if (const CXXRecordDecl* inner = base.getType()->getAsCXXRecordDecl())
            tag(inner, basePart(place, part, base),
                base.isVirtual() ? builder_.offsetOfBase(whole, base)
                                 : at + builder_.offsetOfBase(part, base));
      };
  tag(whole, self(), 0);
}

void FunctionLowering::addMemberInitializers(const CXXConstructorDecl* constructor, Nodes& steps) {
  const CXXRecordDecl* owner = constructor->getParent();
  bool tagged = !owner->isPolymorphic() || constructor->isDelegatingConstructor();
  auto tag = [&] {
    if (!std::exchange(tagged, true)) addClassTags(owner, ir::kNoFlags, steps);
  };
  if (!isForBase_) addClassTags(owner, ir::kLayout, steps);
  for (const CXXCtorInitializer* initializer : constructor->inits()) {
    if (isForBase_ && initializer->isBaseInitializer() && initializer->isBaseVirtual()) continue;
    const At at(*this, initializer->isWritten() ? initializer->getSourceRange() : SourceRange());
    NodeId place = self();
    QualType type = context_.getCanonicalTagType(owner);
    if (initializer->isBaseInitializer()) {
      type = QualType(initializer->getBaseClass(), 0);
      for (const CXXBaseSpecifier& base :
           initializer->isBaseVirtual() ? owner->vbases() : owner->bases())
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
    steps.push_back(cleanup(place, type, ir::kOnThrow, initializer->isBaseInitializer()));
  }
  tag();
}

void FunctionLowering::addMemberDestructors(const CXXDestructorDecl* destructor, Nodes& steps) {
  const CXXRecordDecl* owner = destructor->getParent();
  if (owner->isUnion()) return;
  if (owner->isPolymorphic()) addClassTags(owner, ir::kNoFlags, steps);
  const auto addBase = [&](const CXXBaseSpecifier& base) {
    steps.push_back(
        cleanup(offset(self(), builder_.offsetOfBase(owner, base)), base.getType(), 0, true));
  };
  if (!isForBase_) llvm::for_each(owner->vbases(), addBase);
  for (const CXXBaseSpecifier& base : owner->bases())
    if (!base.isVirtual()) addBase(base);
  for (const FieldDecl* member : owner->fields())
    if (!member->isAnonymousStructOrUnion())
      steps.push_back(cleanup(field(self(), member), member->getType(), 0));
}

NodeId FunctionLowering::dynamicCast(const CastExpr* cast) {
  const CXXRecordDecl* wanted = classOf(cast->getType());
  const CXXRecordDecl* given = classOf(cast->getSubExpr()->getType());
  // Where the object's class is not known, the cast is taken to go down the usual way.
  int64_t usual = 0;
  CXXBasePaths paths;
  const bool goesDown =
      wanted != nullptr && wanted->hasDefinition() && wanted->isDerivedFrom(given, paths);
  if (goesDown)
    for (const CXXBasePathElement& step : paths.front())
      usual += builder_.offsetOfBase(step.Class, *step.Base);
  Nodes steps;
  const NodeId part = remember(
      emit({.kind = Kind::DynamicCast,
            .flags = goesDown ? ir::kNoFlags : ir::kAcross,
            .type = wanted != nullptr ? builder_.type(context_.getCanonicalTagType(wanted)) : 0,
            .value = -usual},
           {value(cast->getSubExpr())}),
      context_.VoidPtrTy, steps);
  if (!cast->getType()->isPointerType())
    steps.push_back(
        emit({.kind = Kind::Select},
             {convert(part, context_.BoolTy), 0,
              emit({.kind = Kind::Call,
                    .name = builder_.intrinsic("std::__throw_bad_cast", context_.VoidTy, {})})}));
  steps.push_back(part);
  return sequence(steps);
}

NodeId FunctionLowering::baseCast(const CastExpr* cast) {
  const bool down = cast->getCastKind() == CK_BaseToDerived;
  const CXXRecordDecl* record = classOf(down ? cast->getType() : cast->getSubExpr()->getType());
  NodeId object = value(cast->getSubExpr());
  int64_t bytes = 0;
  for (const CXXBaseSpecifier* base : cast->path()) {
    if (base->isVirtual())
      object = basePart(offset(object, std::exchange(bytes, 0)), record, *base);
    else
      bytes += builder_.offsetOfBase(record, *base);
    record = base->getType()->getAsCXXRecordDecl();
  }
  return offset(object, down ? -bytes : bytes);
}

}  // namespace vramscope
