// Asks Clang's Sema for code that the skipped bodies of the standard library would have made it
// write: the construction of a vector's element, say, or the destructor that the vector calls.

#include <clang/Sema/Initialization.h>
#include <clang/Sema/Sema.h>

#include "matchers/lower/unit_builder.h"

namespace vramscope {
namespace {

bool isThrustVector(const clang::NamedDecl* container) {
  const std::string name = plainName(container);
  return name.starts_with("thrust::") &&
         (name.ends_with("vector") || name.ends_with("vector_base"));
}

/// The allocator of a vector, unless it is one of the standard library's.
const clang::CXXRecordDecl* ownAllocatorOf(
    const clang::ClassTemplateSpecializationDecl* container) {
  const clang::TemplateArgumentList& arguments = container->getTemplateArgs();
  if ((plainName(container) != "std::vector" && !isThrustVector(container)) ||
      arguments.size() != 2)
    return nullptr;
  const clang::CXXRecordDecl* allocator = arguments[1].getAsType()->getAsCXXRecordDecl();
  return allocator != nullptr && !llvm::StringRef(plainName(allocator)).starts_with("std::")
             ? allocator->getDefinition()
             : nullptr;
}

const clang::CXXMethodDecl* findMember(const clang::CXXRecordDecl* record, llvm::StringRef name) {
  if (record == nullptr || llvm::StringRef(plainName(record)).starts_with("std::")) return nullptr;
  for (const clang::CXXMethodDecl* method : record->methods())
    if (method->getIdentifier() != nullptr && method->getName() == name && !method->isStatic())
      return method;
  for (const clang::CXXBaseSpecifier& base : record->bases())
    if (const clang::CXXMethodDecl* found = findMember(base.getType()->getAsCXXRecordDecl(), name))
      return found;
  return nullptr;
}

/// Whether a container's member takes another container, a list in braces, or a range to copy.
bool copiesElements(ModelChoice& models, const clang::CXXMethodDecl* member,
                    clang::QualType container) {
  const clang::ASTContext& context = member->getASTContext();
  return llvm::any_of(member->parameters(), [&](const clang::ParmVarDecl* parameter) {
    const clang::QualType given = parameter->getType();
    const clang::CXXRecordDecl* record = given->getAsCXXRecordDecl();
    return (given->isLValueReferenceType() &&
            context.hasSameType(given->getPointeeType(), container.withConst())) ||
           (record != nullptr && plainName(record) == "std::initializer_list") ||
           (member->isTemplateInstantiation() && member->getPrimaryTemplate() != nullptr &&
            (parameter == member->parameters().back() || isa<clang::CXXConstructorDecl>(member)) &&
            (models.familyOf(given) == Family::Iterator || given->isPointerType()) &&
            !given->isReferenceType());
  });
}

}  // namespace

const clang::CXXDestructorDecl* UnitBuilder::destructorOf(clang::QualType type) {
  clang::CXXRecordDecl* record = type->getAsCXXRecordDecl();
  if (record == nullptr || !record->hasDefinition() || record->isInvalidDecl() ||
      record->isDependentType() || record->hasTrivialDestructor())
    return nullptr;
  return sema_.LookupDestructor(record->getDefinition());
}

void UnitBuilder::exposeToContainer(const clang::CXXMethodDecl* member) {
  const auto* container = dyn_cast<clang::ClassTemplateSpecializationDecl>(member->getParent());
  const clang::QualType whole = context_.getCanonicalTagType(member->getParent());
  const Family family = familyOf(whole);
  const bool isModelled = family == Family::Sequence || family == Family::Table;
  if (container == nullptr || (!isModelled && !isThrustVector(container))) return;
  const ir::TypeId id = type(whole);
  if (const clang::CXXRecordDecl* allocator = ownAllocatorOf(container)) {
    for (const auto& [name, link] : {std::pair{"allocate", &ir::Type::allocate},
                                     std::pair{"deallocate", &ir::Type::deallocate}})
      if (const clang::CXXMethodDecl* found = findMember(allocator, name)) {
        const ir::StringId made = function(found);
        unit_.types[id].*link = made;
      }
  }

  // Asking for a copy that the program never makes could meet an error in a template.
  if (isModelled && copiesElements(models_, member, whole))
    exposeConstructor(elementOf(whole), false);
}

void UnitBuilder::exposeConstructor(clang::QualType value, bool moves) {
  clang::CXXRecordDecl* record = value.isNull() ? nullptr : value->getAsCXXRecordDecl();
  if (record == nullptr || !record->hasDefinition() || record->isInvalidDecl()) return;
  exposeToLibrary(value);
  const clang::CXXConstructorDecl* found =
      moves ? sema_.LookupMovingConstructor(record->getDefinition(), 0)
            : sema_.LookupCopyingConstructor(record->getDefinition(), clang::Qualifiers::Const);
  if (found == nullptr || found->isDeleted() || found->isTrivial() || found->getNumParams() != 1)
    return;
  const ir::StringId made = function(found);
  const ir::TypeId id = type(value);
  (moves ? unit_.types[id].mover : unit_.types[id].copier) = made;
}

const clang::FunctionDecl* UnitBuilder::globalHeapFunction(clang::OverloadedOperatorKind kind,
                                                           bool isAligned) {
  sema_.DeclareGlobalNewDelete();
  const clang::FunctionDecl* plain = nullptr;
  for (const clang::NamedDecl* found : context_.getTranslationUnitDecl()->lookup(
           context_.DeclarationNames.getCXXOperatorName(kind)))
    if (const auto* one = dyn_cast<clang::FunctionDecl>(found);
        one != nullptr && one->getNumParams() == (isAligned ? 2 : 1) && !isDeviceOnly(one) &&
        one->parameters().back()->getType()->isAlignValT() == isAligned)
      plain = one;
  return plain;
}

const clang::FunctionDecl* UnitBuilder::heapFunctionBehind(const clang::FunctionDecl* form) {
  clang::UnsignedOrNone alignment = std::nullopt;
  if (!form->isReplaceableGlobalAllocationFunction(&alignment) || form->isDefined()) return form;
  const clang::OverloadedOperatorKind kind = form->getOverloadedOperator();
  const clang::FunctionDecl* plain = globalHeapFunction(kind, static_cast<bool>(alignment));
  if (plain->isDefined() || kind == clang::OO_New || kind == clang::OO_Delete) return plain;
  return globalHeapFunction(kind == clang::OO_Array_New ? clang::OO_New : clang::OO_Delete,
                            static_cast<bool>(alignment));
}

const clang::Expr* UnitBuilder::construction(clang::QualType type,
                                             llvm::MutableArrayRef<clang::Expr*> arguments,
                                             clang::SourceLocation location) {
  if (type.isNull() || type->isDependentType() || !sema_.isCompleteType(location, type))
    return nullptr;
  const auto entity = clang::InitializedEntity::InitializeNew(location, type.getUnqualifiedType());
  const auto kind = arguments.empty()
                        ? clang::InitializationKind::CreateValue(location, location, location)
                        : clang::InitializationKind::CreateDirect(location, location, location);
  clang::InitializationSequence sequence(sema_, entity, kind, arguments);
  if (sequence.Failed()) return nullptr;
  const clang::ExprResult result = sequence.Perform(sema_, entity, kind, arguments);
  return result.isUsable() ? result.get() : nullptr;
}

void UnitBuilder::instantiate(clang::QualType type) {
  if (type->isDependentType()) return;
  // A pointer to a class may be all that the program has; then its errors are none of the
  // program's.
  const clang::Sema::TentativeAnalysisScope quiet(sema_);
  static_cast<void>(sema_.isCompleteType(type->getAsRecordDecl()->getLocation(), type));
}

void UnitBuilder::requireDefinition(const clang::FunctionDecl* declaration) {
  if (declaration->hasBody() || declaration->isInvalidDecl() || declaration->isDeleted()) return;
  const auto* constructor = dyn_cast<clang::CXXConstructorDecl>(declaration);
  const bool inherited = constructor != nullptr && constructor->isInheritingConstructor();
  if (!declaration->isImplicitlyInstantiable() && !declaration->isDefaulted() && !inherited) return;
  auto* function = const_cast<clang::FunctionDecl*>(declaration);
  sema_.MarkFunctionReferenced(function->getLocation(), function);
  if (function->isImplicitlyInstantiable())
    sema_.InstantiateFunctionDefinition(function->getLocation(), function);
}

}  // namespace vramscope
