#include "matchers/lower/model_choice.h"

#include <clang/Sema/Sema.h>

#include "matchers/lower/unit_builder.h"

namespace vramscope {
namespace {

using namespace clang;
using Instance = ClassTemplateSpecializationDecl;

bool isOneOf(llvm::StringRef name, std::initializer_list<llvm::StringRef> names) {
  return llvm::is_contained(names, name);
}

std::string classOf(QualType type) {
  const RecordDecl* record = type.getNonReferenceType()->getAsRecordDecl();
  return record != nullptr ? plainName(record) : "";
}

QualType argumentOf(const Instance* record, unsigned index) {
  return record->getTemplateArgs()[index].getAsType();
}

QualType firstArgumentOf(QualType type) {
  return argumentOf(cast<Instance>(type.getNonReferenceType()->getAsRecordDecl()), 0);
}

std::string keyOf(const Instance* record, llvm::StringRef name, Family family) {
  const auto spelled = [&](unsigned index) {
    return argumentOf(record, index).getCanonicalType().getAsString();
  };
  if (family == Family::Shared) return "shared_ptr";
  if (name == "std::function") return "function " + spelled(0);
  if (name == "std::vector") return "vector " + spelled(0) + ", " + spelled(1);
  if (isOneOf(name, {"std::deque", "std::queue", "std::stack", "std::_Deque_iterator"}))
    return "deque " + spelled(0);
  if (name.contains_insensitive("list")) return "list " + spelled(0);
  if (family != Family::Table && !name.contains("_Rb_tree") && !name.contains("_Node_")) return "";
  // The iterators of a table know only its entries.
  const std::string table =
      name.contains("unordered") || name.contains("_Node_") ? "hash " : "tree ";
  const auto* pair = dyn_cast_or_null<Instance>(argumentOf(record, 0)->getAsRecordDecl());
  const bool isEntry = !name.ends_with("map") && pair != nullptr && plainName(pair) == "std::pair";
  if (!isEntry && !name.ends_with("map")) return table + spelled(0);
  const Instance* parts = isEntry ? pair : record;
  return table + argumentOf(parts, 0).getCanonicalType().getUnqualifiedType().getAsString() + ", " +
         argumentOf(parts, 1).getCanonicalType().getAsString();
}

/// Whether two keys are the same just if their numbers and texts are.
bool isPlainKey(QualType key) {
  if (key->isIntegralOrEnumerationType() || key->isPointerType()) return true;
  const auto* record = dyn_cast_or_null<Instance>(key->getAsRecordDecl());
  const std::string name = classOf(key);
  if (name == "std::basic_string") return argumentOf(record, 0)->isCharType();
  if (name == "std::pair")
    return isPlainKey(argumentOf(record, 0)) && isPlainKey(argumentOf(record, 1));
  return name == "std::tuple" &&
         llvm::all_of(record->getTemplateArgs()[0].getPackAsArray(),
                      [](const TemplateArgument& part) { return isPlainKey(part.getAsType()); });
}

/// Whether an allocator does nothing but hand out plain pointers.
bool onlyAllocates(const CXXRecordDecl* allocator) {
  if (plainName(allocator) == "std::allocator") return true;
  if (!allocator->hasDefinition() ||
      (!allocator->isEmpty() &&
       (allocator->hasNonTrivialDefaultConstructor() || !allocator->isTriviallyCopyable())))
    return false;
  for (const Decl* member : allocator->getDefinition()->decls()) {
    const auto* named = dyn_cast<NamedDecl>(member);
    const llvm::StringRef name = named != nullptr && named->getIdentifier() ? named->getName() : "";
    if (isOneOf(name, {"construct", "destroy", "select_on_container_copy_construction"}) ||
        name.starts_with("propagate_on"))
      return false;
    if (const auto* alias = dyn_cast<TypedefNameDecl>(member);
        alias != nullptr && name == "pointer" && !alias->getUnderlyingType()->isPointerType())
      return false;
  }
  return llvm::all_of(allocator->bases(), [](const CXXBaseSpecifier& base) {
    return onlyAllocates(base.getType()->getAsCXXRecordDecl());
  });
}

/// Whether code may do something that shows outside the objects that it is given.
bool reachesOut(const Stmt* code, llvm::SmallPtrSetImpl<const FunctionDecl*>& seen) {
  if (code == nullptr) return false;
  const auto* use = dyn_cast<DeclRefExpr>(code);
  const auto* variable = use != nullptr ? dyn_cast<VarDecl>(use->getDecl()) : nullptr;
  if (variable && variable->hasGlobalStorage() && !variable->getType().isConstQualified())
    return true;
  if (const auto* callee = use != nullptr ? dyn_cast<FunctionDecl>(use->getDecl())
                           : isa<MemberExpr>(code)
                               ? dyn_cast<FunctionDecl>(cast<MemberExpr>(code)->getMemberDecl())
                               : nullptr;
      callee != nullptr && callee->getBuiltinID() == 0 && seen.insert(callee).second) {
    const FunctionDecl* pattern = callee->getTemplateInstantiationPattern();
    const Stmt* body = (pattern ? pattern : callee)->getBody();
    if (body == nullptr ? !callee->isTrivial() : reachesOut(body, seen)) return true;
  }
  return llvm::any_of(code->children(), [&](const Stmt* part) { return reachesOut(part, seen); });
}

bool sequenceModels(const CXXMethodDecl* method, const Instance* owner, llvm::StringRef member) {
  if (isOneOf(member, {"insert", "erase", "emplace"}) && plainName(owner) == "std::list")
    return false;
  if (member == "shrink_to_fit")
    return argumentOf(owner, 0).isTriviallyCopyableType(owner->getASTContext());
  // A range must be a plain run of elements.
  if (isOneOf(member, {"new", "assign", "insert"}) && method->getPrimaryTemplate() != nullptr) {
    QualType range = method->getTemplateSpecializationArgs()->get(0).getAsType();
    if (classOf(range) == "__gnu_cxx::__normal_iterator") range = firstArgumentOf(range);
    const QualType element = argumentOf(owner, 0);
    return method->getNumParams() == 0 ||
           (range->isPointerType() &&
            (classOf(element) == "std::basic_string" ||
             owner->getASTContext().hasSameUnqualifiedType(range->getPointeeType(), element)));
  }
  return isOneOf(member,
                 {"new",           "delete",  "operator=", "assign",     "size",   "empty",
                  "operator[]",    "at",      "front",     "back",       "top",    "data",
                  "begin",         "cbegin",  "end",       "cend",       "rbegin", "crbegin",
                  "rend",          "crend",   "push_back", "push_front", "push",   "emplace_back",
                  "emplace_front", "emplace", "pop_back",  "pop_front",  "pop",    "resize",
                  "reserve",       "clear",   "swap",      "capacity",   "insert", "erase"});
}

bool tableModels(const CXXMethodDecl* method, const Instance* owner, llvm::StringRef member) {
  const QualType key = argumentOf(owner, 0);
  const unsigned count = method->getNumParams();
  const QualType first = count != 0 ? method->getParamDecl(0)->getType() : QualType();
  const std::string given = count != 0 ? classOf(first) : "";
  if (isOneOf(member, {"new", "operator="}))
    return count == 0 || given == "std::initializer_list" ||
           (count == 1 && given == plainName(owner));
  // Addresses are in no order that a program can count on.
  if (isOneOf(member, {"begin", "cbegin"}))
    return count == 0 &&
           (key->isPointerType() || (!llvm::StringRef(plainName(owner)).contains("unordered") &&
                                     classOf(key) != "std::tuple"));
  if (isOneOf(member, {"lower_bound", "upper_bound"}))
    return key->isIntegralOrEnumerationType() && method->getPrimaryTemplate() == nullptr;
  if (member == "insert")
    return count == 1 && !isOneOf(given, {"std::initializer_list", "std::_Node_handle"});
  if (isOneOf(member, {"try_emplace", "insert_or_assign"}))
    return familyOf(given) != Family::Iterator;
  if (isOneOf(member, {"erase", "find", "count", "contains"}))
    return count == 1 && method->getPrimaryTemplate() == nullptr;
  return isOneOf(member,
                 {"delete", "clear", "operator[]", "at", "emplace", "size", "empty", "reserve"}) ||
         (isOneOf(member, {"end", "cend"}) && count == 0);
}

bool hasOwnDelete(const CXXRecordDecl* record) {
  const DeclarationName name =
      record->getASTContext().DeclarationNames.getCXXOperatorName(OO_Delete);
  const auto lacks = [&](const CXXRecordDecl* part) { return part->lookup(name).empty(); };
  return !lacks(record) || !record->forallBases(lacks);
}

bool sharedModels(const CXXMethodDecl* method, const Instance* owner, llvm::StringRef member) {
  if (!isOneOf(member, {"new", "operator=", "reset"}))
    return isOneOf(member, {"delete", "swap", "operator cast", "use_count", "expired", "lock",
                            "get", "operator*", "operator->"});
  if (method->getNumParams() == 0) return true;
  const QualType first = method->getParamDecl(0)->getType();
  const QualType last = method->parameters().back()->getType();
  // A base of the class that is given may not stand at its start.
  const bool isOwner =
      familyOf(classOf(first)) == Family::Shared || classOf(first) == "std::unique_ptr";
  const QualType held = isOwner ? firstArgumentOf(first) : first->getPointeeType();
  const CXXRecordDecl* record = held.isNull() ? nullptr : held->getAsCXXRecordDecl();
  if (record != nullptr && record->hasDefinition() && !hasOneLineOfBases(record) &&
      !owner->getASTContext().hasSameUnqualifiedType(held, argumentOf(owner, 0)))
    return false;
  if (record != nullptr && record->hasDefinition() && hasOwnDelete(record->getDefinition()))
    return false;
  if (classOf(first) == "std::weak_ptr") return plainName(owner) == "std::weak_ptr";
  return method->getNumParams() == 1 ||
         (method->getNumParams() == 2 && !first->isNullPtrType() &&
          (isOwner ? !first->isRValueReferenceType()
                   : last.isTriviallyCopyableType(owner->getASTContext())));
}

bool modelsMember(const CXXMethodDecl* method, const Instance* owner, Family family) {
  const std::string member = memberName(method);
  switch (family) {
    case Family::Sequence: return sequenceModels(method, owner, member);
    case Family::Table: return tableModels(method, owner, member);
    case Family::Shared: return sharedModels(method, owner, member);
    case Family::Function:
      return !isOneOf(member, {"target", "target_type"}) &&
             llvm::none_of(method->parameters(), [](const ParmVarDecl* parameter) {
               return parameter->getType().getNonReferenceType()->isMemberDataPointerType();
             });
    default: {
      // Only the iterators of sequences go backwards.
      const std::string name = plainName(owner);
      return member != "operator--" || !llvm::StringRef(name).contains("_Rb_tree");
    }
  }
}

}  // namespace

const ModelChoice::Choice& ModelChoice::choiceFor(const RecordDecl* record) {
  const auto [entry, isNew] = choices_.try_emplace(record->getCanonicalDecl());
  Choice& choice = entry->second;
  if (!isNew) return choice;
  const std::string name = plainName(record);
  choice.family = vramscope::familyOf(name);
  const auto* instance = dyn_cast<Instance>(record);
  if (instance == nullptr || choice.family == Family::None) return choice;
  choice.key = keyOf(instance, name, choice.family);
  // Its model has the layout of its code, so each type of it may choose for itself.
  const bool isFancy =
      name == "__gnu_cxx::__normal_iterator" && !argumentOf(instance, 0)->isPointerType();
  if (isFancy || (!choice.key.empty() && (hasOwnHeap() || run_.contains(choice.key))))
    choice.family = Family::None;
  return choice;
}

Family ModelChoice::familyOf(const RecordDecl* record) {
  return record != nullptr ? choiceFor(record).family : Family::None;
}

bool ModelChoice::isModelled(const FunctionDecl* function) {
  if (const auto* method = dyn_cast<CXXMethodDecl>(function))
    return familyOf(method->getParent()) != Family::None;
  if (!function->isInStdNamespace() && !function->isOverloadedOperator()) return false;
  const std::string name = memberName(function);
  if (isOneOf(name, {"async", "call_once"})) return true;
  if (name == "lock")
    return llvm::all_of(function->parameters(), [&](const ParmVarDecl* parameter) {
      const QualType given = parameter->getType();
      return familyOf(classOf(given) == "std::unique_lock" ? firstArgumentOf(given) : given) ==
             Family::Mutex;
    });
  if (name == "make_shared") return familyOf(function->getReturnType()) != Family::None;
  if (function->getNumParams() == 0 || !function->isOverloadedOperator()) return false;
  const Family family = familyOf(function->getParamDecl(0)->getType());
  return family == Family::Iterator && name != "operator<=>" &&
         (name != "operator-" || function->getNumParams() == 2);
}

bool ModelChoice::isCopiedOnGrowth(QualType element) {
  CXXRecordDecl* record = element->getAsCXXRecordDecl();
  const Sema::TentativeAnalysisScope quiet(sema_);
  if (record == nullptr || !sema_.isCompleteType(record->getLocation(), element) ||
      record->isInvalidDecl())
    return false;
  const CXXConstructorDecl* copy =
      sema_.LookupCopyingConstructor(record->getDefinition(), Qualifiers::Const);
  const CXXConstructorDecl* move = sema_.LookupMovingConstructor(record->getDefinition(), 0);
  if (copy == nullptr || copy->isDeleted() || copy->isTrivial() || move == nullptr) return false;
  const FunctionDecl* pattern = copy->getTemplateInstantiationPattern();
  if (llvm::SmallPtrSet<const FunctionDecl*, 4> seen;
      record->hasTrivialDestructor() && !reachesOut((pattern ? pattern : copy)->getBody(), seen))
    return false;
  const FunctionProtoType* type =
      sema_.ResolveExceptionSpec(move->getLocation(), move->getType()->castAs<FunctionProtoType>());
  // A copy that the compiler writes only copies members, which a move keeps just as well.
  return copy->isUserProvided() && (move == copy || type == nullptr || !type->isNothrow());
}

bool ModelChoice::suits(const Instance* record, Family family) {
  const std::string name = plainName(record);
  const QualType first = argumentOf(record, 0);
  const llvm::ArrayRef<TemplateArgument> arguments = record->getTemplateArgs().asArray();
  if (family == Family::Shared) return !first->isArrayType();
  if (family == Family::Table)
    return !llvm::StringRef(name).contains("multi") && isPlainKey(first) &&
           llvm::all_of(arguments.drop_front(name.ends_with("map") ? 2 : 1),
                        [](const TemplateArgument& policy) {
                          return isOneOf(
                              classOf(policy.getAsType()),
                              {"std::less", "std::hash", "std::equal_to", "std::allocator"});
                        });
  if (family != Family::Sequence) return true;
  const QualType second = argumentOf(record, 1);
  if (name == "std::vector")
    return !first->isBooleanType() && onlyAllocates(second->getAsCXXRecordDecl()) &&
           !isCopiedOnGrowth(first);
  if (classOf(second) == "std::deque")
    return suits(cast<Instance>(second->getAsRecordDecl()), family);
  return classOf(second) == "std::allocator";
}

void ModelChoice::decline(const RecordDecl* record) {
  if (const Choice& choice = choiceFor(record);
      choice.family != Family::None && !choice.key.empty())
    declined_.insert(choice.key);
}

void ModelChoice::noteCall(const FunctionDecl* function) {
  if (function->isReplaceableGlobalAllocationFunction() && function->isDefined() && !hasOwnHeap() &&
      !sema_.getSourceManager().isInSystemHeader(function->getDefinition()->getLocation()))
    declined_.insert(kOwnHeap);
  const auto* method = dyn_cast<CXXMethodDecl>(function);
  const auto* owner = method != nullptr ? dyn_cast<Instance>(method->getParent()) : nullptr;
  if (owner == nullptr) return;
  if (plainName(owner) == "std::enable_shared_from_this" && !hasOwnHeap() &&
      !run_.contains("shared_ptr"))
    declined_.insert("shared_ptr");
  const Choice& choice = choiceFor(owner);
  if (choice.family != Family::None && !choice.key.empty() &&
      (!suits(owner, choice.family) || !modelsMember(method, owner, choice.family)))
    decline(owner);
}

std::set<std::string> ModelChoice::run() const {
  std::set<std::string> all = run_;
  all.insert(declined_.begin(), declined_.end());
  return all;
}

std::set<std::string> ModelChoice::modelled() const {
  std::set<std::string> keys;
  if (!hasOwnHeap()) keys.insert(kOwnHeap);
  for (const auto& [record, choice] : choices_)
    if (choice.family != Family::None && !choice.key.empty()) keys.insert(choice.key);
  return keys;
}

}  // namespace vramscope
