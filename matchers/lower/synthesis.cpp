// Asks Clang's Sema for code that the skipped bodies of the standard library would have made it
// write: the construction of a vector's element, say, or the destructor that the vector calls.

#include <clang/Sema/Initialization.h>
#include <clang/Sema/Sema.h>

#include "matchers/lower/unit_builder.h"

namespace vramscope {

const clang::CXXDestructorDecl* UnitBuilder::destructorOf(clang::QualType type) {
  clang::CXXRecordDecl* record = type->getAsCXXRecordDecl();
  if (record == nullptr || !record->hasDefinition() || record->isInvalidDecl() ||
      record->isDependentType() || record->hasTrivialDestructor())
    return nullptr;
  return sema_.LookupDestructor(record->getDefinition());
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
