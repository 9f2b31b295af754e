// The user's functions that a template of the standard library may call, when its body is not read.
// They follow from its template arguments.

#include <clang/Sema/Sema.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/SmallPtrSet.h>

#include "matchers/lower/unit_builder.h"

namespace vramscope {
namespace {

using namespace clang;

/// What library code does with objects of a class. Each includes those before it.
enum class Use : uint8_t {
  Calls,   ///< Calls, compares and allocates with them.
  Keeps,   ///< Copies, moves and destroys them.
  Builds,  ///< Passes arguments on to any constructor.
};

bool isComparison(OverloadedOperatorKind kind) {
  return kind == OO_Less || kind == OO_Greater || kind == OO_EqualEqual || kind == OO_Spaceship;
}

bool isNeededFor(Use use, const CXXMethodDecl* method) {
  if (method->isTrivial() || method->isDeleted()) return false;
  if (const auto* constructor = dyn_cast<CXXConstructorDecl>(method))
    return use >= (constructor->isCopyOrMoveConstructor() || constructor->isDefaultConstructor()
                       ? Use::Keeps
                       : Use::Builds);
  if (method->getOverloadedOperator() == OO_Equal) return use >= Use::Keeps;
  return method->getOverloadedOperator() == OO_Call ||
         isComparison(method->getOverloadedOperator()) ||
         (method->getIdentifier() != nullptr &&
          llvm::is_contained({"allocate", "deallocate"}, method->getName()));
}

class HiddenCalls {
 public:
  HiddenCalls(UnitBuilder& builder, bool onlyDestroys)
      : builder_(builder), onlyDestroys_(onlyDestroys) {}

  void addArguments(llvm::ArrayRef<TemplateArgument> arguments, Use use, bool throughPointers) {
    for (const TemplateArgument& argument : arguments) {
      if (argument.getKind() == TemplateArgument::Pack)
        addArguments(argument.getPackAsArray(), use, throughPointers);
      if (argument.getKind() != TemplateArgument::Type) continue;
      const QualType type = argument.getAsType().getNonReferenceType();
      addClass(throughPointers && type->isPointerType() ? type->getPointeeType() : type, use);
    }
  }

  void addClass(QualType type, Use use) {
    const CXXRecordDecl* record = type->getBaseElementTypeUnsafe()->getAsCXXRecordDecl();
    if (record == nullptr || !seen_.insert(record).second) return;
    const bool isOwn = builder_.index().fileAt(record->getLocation()).origin == ir::Origin::User;
    if (const auto* instance = dyn_cast<ClassTemplateSpecializationDecl>(record);
        instance && !isOwn)
      addArguments(instance->getTemplateArgs().asArray(), use, false);
    record = record->getDefinition();
    if (record == nullptr || record->isInvalidDecl()) return;
    if (use >= Use::Keeps) add(builder_.destructorOf(type));
    if (!isOwn) return;
    for (const CXXBaseSpecifier& base : record->bases()) addClass(base.getType(), Use::Calls);
    for (const Decl* member : record->decls()) {
      const auto* method = dyn_cast_or_null<CXXMethodDecl>(member->getAsFunction());
      if (method == nullptr || !isNeededFor(use, method) ||
          (onlyDestroys_ && method->getNameAsString() != "deallocate"))
        continue;
      if (isa<FunctionTemplateDecl>(member))
        addNamedIn(method->getBody());
      else
        add(method);
    }
    // An implicit copy is declared only once it is used; it copies each member.
    if (use >= Use::Keeps)
      for (const FieldDecl* field : record->fields()) addClass(field->getType(), Use::Keeps);
    if (!onlyDestroys_) addFreeComparisons(record);
  }

  std::vector<ir::StringId> take() { return links_.takeVector(); }

 private:
  void add(const FunctionDecl* function) {
    if (function != nullptr && !function->isTemplated() && !isDeviceOnly(function))
      links_.insert(builder_.function(function));
  }

  /// A template that only the unread code would instantiate calls at least what it names.
  void addNamedIn(const Stmt* code) {
    if (code == nullptr) return;
    if (const auto* name = dyn_cast<DeclRefExpr>(code)) add(name->getDecl()->getAsFunction());
    if (const auto* name = dyn_cast<MemberExpr>(code)) add(name->getMemberDecl()->getAsFunction());
    if (const auto* names = dyn_cast<OverloadExpr>(code)) {
      for (const NamedDecl* candidate : names->decls()) {
        const FunctionDecl* function = candidate->getUnderlyingDecl()->getAsFunction();
        add(function);
        if (function != nullptr && function->isTemplated() && seen_.insert(function).second &&
            builder_.index().fileAt(function->getLocation()).origin == ir::Origin::User)
          addNamedIn(function->getBody());
      }
    }
    if (const auto* declared = dyn_cast<DeclStmt>(code))
      for (const Decl* one : declared->decls())
        if (const auto* variable = dyn_cast<VarDecl>(one))
          if (!variable->getType()->isDependentType()) addClass(variable->getType(), Use::Builds);
    for (const Stmt* child : code->children()) addNamedIn(child);
  }

  void addFreeComparisons(const CXXRecordDecl* record) {
    for (const OverloadedOperatorKind kind : {OO_Less, OO_Greater, OO_EqualEqual, OO_Spaceship})
      for (const NamedDecl* found : record->getEnclosingNamespaceContext()->lookup(
               builder_.context().DeclarationNames.getCXXOperatorName(kind)))
        if (const auto* function = dyn_cast<FunctionDecl>(found);
            function != nullptr && function->getNumParams() == 2 &&
            function->getParamDecl(0)->getType().getNonReferenceType()->getAsCXXRecordDecl() ==
                record)
          add(function);
  }

  UnitBuilder& builder_;
  bool onlyDestroys_;
  llvm::SmallPtrSet<const Decl*, 8> seen_;
  llvm::SetVector<ir::StringId, std::vector<ir::StringId>> links_;
};

}  // namespace

std::vector<ir::StringId> UnitBuilder::hiddenCalls(const FunctionDecl* function) {
  HiddenCalls calls(*this, isa<CXXDestructorDecl>(function));
  const auto* method = dyn_cast<CXXMethodDecl>(function);
  if (models_.isModelled(function)) return {};
  // These only point to their objects.
  if (function->isOverloadedOperator() && method == nullptr && function->getNumParams() > 0 &&
      familyOf(function->getParamDecl(0)->getType()) > Family::Table)
    return {};

  const TemplateArgumentList* own = function->getTemplateSpecializationArgs();
  const bool forwards = own != nullptr && llvm::any_of(own->asArray(), [](const auto& argument) {
                          return argument.getKind() == TemplateArgument::Pack;
                        });
  const bool onlyReads =
      method != nullptr ? method->isConst() && own == nullptr : function->isOverloadedOperator();
  const Use use = forwards ? Use::Builds : onlyReads ? Use::Calls : Use::Keeps;
  if (own != nullptr) calls.addArguments(own->asArray(), use, true);
  const auto* owner =
      method != nullptr ? dyn_cast<ClassTemplateSpecializationDecl>(method->getParent()) : nullptr;
  if (owner != nullptr && !owner->isEmpty() && !(onlyReads && method->getNumParams() == 0))
    calls.addArguments(owner->getTemplateArgs().asArray(), use, false);
  return calls.take();
}

}  // namespace vramscope
