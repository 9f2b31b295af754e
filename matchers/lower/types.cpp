// Types and their layout.

#include <llvm/Support/xxhash.h>
#include "matchers/lower/unit_builder.h"

namespace vramscope {
namespace {

/// Enough for the device properties; the rest of a larger record is copied only where written.
constexpr size_t kMaxLeaves = 128;

const clang::RecordDecl* completeRecord(clang::QualType type) {
  const clang::RecordDecl* record = type->getAsRecordDecl();
  record = record != nullptr ? record->getDefinition() : nullptr;
  return record != nullptr && record->isCompleteDefinition() && !record->isInvalidDecl() &&
                 !record->isDependentType()
             ? record
             : nullptr;
}

/// The pointers in an object of a type, and those of them that lie in arrays and unions.
struct PointerCensus {
  bool any = false;
  bool hidden = false;
};

PointerCensus pointersIn(ModelChoice& models, clang::QualType type) {
  if (const auto* atomic = type->getAs<clang::AtomicType>()) type = atomic->getValueType();
  if (type->isArrayType()) {
    const bool any = pointersIn(models, clang::QualType(type->getBaseElementTypeUnsafe(), 0)).any;
    return {any, any};
  }
  if (!type->isRecordType())
    return {type->isPointerType() || type->isReferenceType() ||
            type->isMemberFunctionPointerType()};
  const clang::RecordDecl* record = completeRecord(type);
  if (record == nullptr || models.familyOf(type) != Family::None) return {true};
  PointerCensus census;
  const auto add = [&](clang::QualType part) {
    const PointerCensus inner = pointersIn(models, part);
    census.any |= inner.any;
    census.hidden |= inner.hidden || (inner.any && record->isUnion());
  };
  if (const auto* derived = dyn_cast<clang::CXXRecordDecl>(record)) {
    census.any = derived->isDynamicClass();
    for (const clang::CXXBaseSpecifier& base : derived->bases()) add(base.getType());
  }
  for (const clang::FieldDecl* field : record->fields()) add(field->getType());
  return census;
}

const clang::CXXMethodDecl* callOperatorOf(const clang::CXXRecordDecl* record) {
  auto& names = record->getASTContext().DeclarationNames;
  for (const clang::NamedDecl* found : record->lookup(names.getCXXOperatorName(clang::OO_Call))) {
    if (const auto* method = dyn_cast<clang::CXXMethodDecl>(found)) return method;
    if (const auto* pattern = dyn_cast<clang::FunctionTemplateDecl>(found))
      for (const clang::FunctionDecl* instance : pattern->specializations())
        return dyn_cast<clang::CXXMethodDecl>(instance);
  }
  return nullptr;
}

}  // namespace

bool hasOneLineOfBases(const clang::CXXRecordDecl* record) {
  if (record == nullptr || record->getNumBases() == 0) return true;
  const auto* base =
      dyn_cast_or_null<clang::CXXRecordDecl>(completeRecord(record->bases_begin()->getType()));
  return record->getNumBases() == 1 && record->getNumVBases() == 0 && base != nullptr &&
         (base->isDynamicClass() || base->isEmpty() || !record->isDynamicClass()) &&
         hasOneLineOfBases(base);
}

int64_t UnitBuilder::sizeOf(clang::QualType type) const {
  if (type->isReferenceType()) return sizeOf(context_.VoidPtrTy);
  if (type->isVoidType() || type->isFunctionType()) return 1;
  if (type->isIncompleteType() || type->isDependentType() || type->isPlaceholderType() ||
      type->isUndeducedType() || !type->isConstantSizeType())
    return 0;
  const clang::QualType base = context_.getBaseElementType(type);
  if (base->isRecordType() && completeRecord(base) == nullptr) return 0;
  return context_.getTypeSizeInChars(type).getQuantity();
}

int64_t UnitBuilder::offsetOf(const clang::FieldDecl* field) const {
  // A class with an error has no layout, but its members are still different objects.
  constexpr int64_t kRoomForAny = int64_t{1} << 24;
  if (field->getParent()->isInvalidDecl() || field->isInvalidDecl())
    return (field->getFieldIndex() + 1) * kRoomForAny;
  return static_cast<int64_t>(context_.getFieldOffset(field) / context_.getCharWidth());
}

int64_t UnitBuilder::offsetOfBase(const clang::CXXRecordDecl* derived,
                                  const clang::CXXBaseSpecifier& base) const {
  const clang::CXXRecordDecl* part = base.getType()->getAsCXXRecordDecl();
  if (derived == nullptr || part == nullptr || derived->isInvalidDecl()) return 0;
  const clang::ASTRecordLayout& layout = context_.getASTRecordLayout(derived);
  return (base.isVirtual() ? layout.getVBaseClassOffset(part) : layout.getBaseClassOffset(part))
      .getQuantity();
}

ir::TypeId UnitBuilder::type(clang::QualType type) {
  if (type.isNull() || type->isVoidType()) return 0;
  const clang::Type* key = type.getCanonicalType().getTypePtr();
  ir::TypeId id = types_.lookup(key);
  // A class may have been instantiated since it was first met.
  if (id != 0 && (unit_.types[id].kind != ir::TypeKind::Record || unit_.types[id].size != 0 ||
                  sizeOf(type) == 0))
    return id;
  if (id == 0) {
    id = types_[key] = unit_.types.size();
    unit_.types.emplace_back();
  }
  unit_.types[id] = {};
  ir::Type described = describe(clang::QualType(key, 0));
  unit_.types[id] = std::move(described);
  return id;
}

uint64_t UnitBuilder::signatureOf(clang::QualType type) const {
  if (type->isPointerType() || type->isReferenceType() || type->isMemberPointerType())
    type = type->getPointeeType();
  const auto* function = type->getAs<clang::FunctionProtoType>();
  if (function == nullptr) return 0;
  // C code casts a callback to one that takes `void*`.
  const auto spelled = [](clang::QualType part) {
    return part->isPointerType() ? "*" : part.getCanonicalType().getUnqualifiedType().getAsString();
  };
  std::string text = spelled(function->getReturnType());
  for (const clang::QualType parameter : function->getParamTypes())
    text += "," + spelled(parameter);
  return (llvm::xxh3_64bits(text) >> 2U) | 1U;
}

ir::Type UnitBuilder::describe(clang::QualType type) {
  using ir::TypeKind;
  if (const auto* atomic = type->getAs<clang::AtomicType>()) type = atomic->getValueType();
  // No code that was parsed may have needed a table's pair of key and value as a whole.
  if (const clang::RecordDecl* pair = type->getAsRecordDecl();
      pair != nullptr && plainName(pair) == "std::pair")
    instantiate(type);
  ir::Type result{.size = static_cast<uint64_t>(sizeOf(type))};
  const PointerCensus pointers = pointersIn(models_, type);
  result.holdsPointers = pointers.any;
  result.hidesPointers = pointers.hidden;
  result.signature = signatureOf(type);
  if (type->isBooleanType()) {
    result.kind = TypeKind::Bool;
  } else if (type->isIntegralOrEnumerationType()) {
    result.kind = type->isSignedIntegerOrEnumerationType() ? TypeKind::Signed : TypeKind::Unsigned;
    if (const clang::EnumDecl* choices = type->getAsEnumDecl())
      for (const clang::EnumConstantDecl* one : choices->enumerators())
        unit_.enumerators.push_back({one->getInitVal().extOrTrunc(64).getExtValue(),
                                     string(one->getName()), string(plainName(choices))});
  } else if (type->isMemberDataPointerType()) {
    result.kind = TypeKind::Signed;
  } else if (type->isRealFloatingType()) {
    result.kind = TypeKind::Float;
  } else if (type->isPointerType() || type->isReferenceType()) {
    const clang::QualType pointee = type->getPointeeType();
    result.kind = type->isPointerType() ? TypeKind::Pointer : TypeKind::Reference;
    result.readOnly = context_.getBaseElementType(pointee).isConstQualified();
    result.handle =
        pointee->isFunctionType() || (pointee->isRecordType() && pointee->isIncompleteType());
    result.element = this->type(pointee);
  } else if (type->isNullPtrType() || type->isMemberFunctionPointerType()) {
    result.kind = TypeKind::Pointer;
    result.handle = true;
  } else if (!type->isFunctionType() && !type->isPlaceholderType() && !type->isDependentType()) {
    result.kind = TypeKind::Record;
    result.dataSize = result.size;
    if (const clang::ArrayType* array = context_.getAsArrayType(type))
      result.element = this->type(array->getElementType());
    if (const clang::RecordDecl* named = type->getAsRecordDecl()) {
      result.name = recordName(type);
      result.family = string(plainName(named));
      result.isRun = familyOf(type) != vramscope::familyOf(plainName(named));
      // Only the code of a container that is not run would have needed its elements whole.
      const clang::QualType element = elementOf(type);
      if (!element.isNull() && element->isRecordType() && familyOf(type) != Family::None)
        instantiate(element);
      result.element = this->type(element);
    }
    if (const clang::RecordDecl* record = completeRecord(type)) {
      const auto* declared = dyn_cast<clang::CXXRecordDecl>(record);
      result.dataSize = declared != nullptr && declared->isEmpty()
                            ? 0
                            : context_.getTypeInfoDataSizeInChars(type).Width.getQuantity();
      result.copiedBitwise = declared != nullptr && declared->hasSimpleCopyConstructor() &&
                             declared->hasTrivialCopyConstructor() &&
                             !declared->hasUserDeclaredMoveConstructor();
      describeRecord(record, result);
      result.hidesPointers |= result.holdsPointers && result.leaves.size() >= kMaxLeaves;
      result.hasOneLineOfBases = hasOneLineOfBases(declared);
    }
  }
  return result;
}

/// Virtual calls go by this name, which a class that only its unit or its function knows may share.
ir::StringId UnitBuilder::recordName(clang::QualType type) {
  std::string name = type.getAsString(context_.getPrintingPolicy());
  const clang::CXXRecordDecl* record = type->getAsCXXRecordDecl();
  if (record != nullptr && record->hasDefinition() && record->isPolymorphic() &&
      !record->isExternallyVisible()) {
    const auto [entry, isNew] = links_.try_emplace(record->getCanonicalDecl());
    if (isNew) entry->second = linkName(record);
    name += unit_.strings[entry->second];
  }
  return string(name);
}

void UnitBuilder::describeRecord(const clang::RecordDecl* record, ir::Type& into) {
  addLeaves(record, 0, "", into.leaves);
  const auto* withBases = dyn_cast<clang::CXXRecordDecl>(record);
  if (!record->isUnion() && (withBases == nullptr || withBases->bases().empty()) &&
      llvm::none_of(record->fields(), [](const auto* field) { return field->isBitField(); }))
    into.fieldCount = std::distance(record->field_begin(), record->field_end());
  const Family family = models_.familyOf(record);
  if (family != Family::None) {
    into.wrapper = family == Family::Shared || family == Family::Sequence;
    return;
  }
  // A pointer's own entry may still be under construction here, so ask Clang what the fields are.
  int pointers = 0;
  const std::function<void(const clang::RecordDecl*)> count = [&](const clang::RecordDecl* part) {
    if (const auto* derived = dyn_cast<clang::CXXRecordDecl>(part))
      for (const clang::CXXBaseSpecifier& base : derived->bases())
        if (const clang::RecordDecl* inner = completeRecord(base.getType())) count(inner);
    for (const clang::FieldDecl* field : part->fields()) {
      const clang::QualType held = field->getType();
      if (const clang::RecordDecl* inner = completeRecord(held))
        familyOf(held) == Family::Shared ? static_cast<void>(++pointers) : count(inner);
      else if (held->isPointerType() && !describe(held).handle)
        ++pointers;
    }
  };
  count(record);
  into.wrapper = pointers == 1;
  const std::function<void(const clang::CXXRecordDecl*, int64_t, bool)> addBases =
      [&](const clang::CXXRecordDecl* part, int64_t at, bool isHidden) {
        for (const clang::CXXBaseSpecifier& base : part->bases()) {
          const auto* inner =
              dyn_cast_or_null<clang::CXXRecordDecl>(completeRecord(base.getType()));
          if (inner == nullptr) continue;
          const int64_t offset =
              base.isVirtual() ? offsetOfBase(withBases, base) : at + offsetOfBase(part, base);
          const ir::Base found{recordName(context_.getCanonicalTagType(inner)),
                               static_cast<uint32_t>(offset),
                               isHidden || base.getAccessSpecifier() != clang::AS_public ? 1U : 0U};
          if (llvm::is_contained(into.bases, found)) continue;
          into.bases.push_back(found);
          addBases(inner, offset, found.isHidden != 0);
        }
      };
  if (withBases != nullptr) addBases(withBases, 0, false);
}

void UnitBuilder::addLeaves(const clang::RecordDecl* record, int64_t offset,
                            const std::string& prefix, std::vector<ir::Leaf>& leaves) {
  if (const auto* derived = dyn_cast<clang::CXXRecordDecl>(record))
    for (const clang::CXXBaseSpecifier& base : derived->bases())
      if (const clang::RecordDecl* part = completeRecord(base.getType()))
        addLeaves(part, offset + offsetOfBase(derived, base), prefix, leaves);
  if (record->isUnion()) return;
  for (const clang::FieldDecl* field : record->fields()) {
    if (leaves.size() >= kMaxLeaves) return;
    const std::string name = prefix + field->getName().str();
    const clang::QualType held = field->getType();
    if (const clang::RecordDecl* inner = completeRecord(held))
      addLeaves(inner, offset + offsetOf(field), name == prefix ? name : name + ".", leaves);
    else if (const auto* number = held->getAs<clang::ComplexType>())
      for (const int64_t part : {0, 1})
        leaves.push_back({static_cast<uint32_t>(offset + offsetOf(field) +
                                                (part * sizeOf(number->getElementType()))),
                          type(number->getElementType()),
                          string(name + (part == 0 ? ".real" : ".imag"))});
    else if (!field->isBitField() && (held->isScalarType() || held->isReferenceType()))
      leaves.push_back({static_cast<uint32_t>(offset + offsetOf(field)), type(held), string(name)});
  }
}

bool UnitBuilder::isSolePointer(const clang::FieldDecl* field) {
  if (!field->getType()->isPointerType()) return false;
  auto isHandle = [&](const clang::FieldDecl* one) {
    const ir::TypeId id = type(one->getType());
    return unit_.types[id].handle;
  };
  return llvm::none_of(field->getParent()->fields(), [&](const clang::FieldDecl* other) {
    return other != field && other->getType()->isPointerType() &&
           isHandle(other) == isHandle(field);
  });
}

clang::QualType UnitBuilder::elementOf(clang::QualType type) const {
  const auto* record = dyn_cast_or_null<clang::ClassTemplateSpecializationDecl>(
      type.getNonReferenceType()->getAsRecordDecl());
  if (record == nullptr) return {};
  const Family family = vramscope::familyOf(plainName(record));
  if (family == Family::None && index_.fileAt(record->getLocation()).origin == ir::Origin::System &&
      !record->isInStdNamespace())
    return {};
  if (family == Family::Table || family == Family::Iterator)
    for (const clang::NamedDecl* found : record->lookup(&context_.Idents.get("value_type")))
      if (const auto* alias = dyn_cast<clang::TypedefNameDecl>(found))
        return alias->getUnderlyingType();
  const clang::TemplateArgumentList& arguments = record->getTemplateArgs();
  if (arguments.size() == 0 || arguments[0].getKind() != clang::TemplateArgument::Type) return {};
  const clang::QualType first = arguments[0].getAsType();
  if (const auto* signature = first->getAs<clang::FunctionType>();
      signature != nullptr && plainName(record) == "std::packaged_task")
    return signature->getReturnType();
  return family == Family::Shared ? context_.getBaseElementType(first) : first;
}

void UnitBuilder::exposeToLibrary(clang::QualType type) {
  if (type.isNull()) return;
  type = type.getNonReferenceType();
  const auto* record = dyn_cast_or_null<clang::CXXRecordDecl>(completeRecord(type));
  const ir::TypeId id = this->type(type);
  if (record == nullptr || !exposed_.insert(id).second) return;
  if (const clang::CXXDestructorDecl* destructor = destructorOf(type)) {
    const ir::StringId link = function(destructor);
    unit_.types[id].destructor = link;
  }
  if (const clang::CXXMethodDecl* call = callOperatorOf(record)) {
    const ir::StringId link = function(call);
    unit_.types[id].callOperator = link;
  }
  if (familyOf(type) != Family::None || record->isInStdNamespace())
    exposeToLibrary(elementOf(type));
}

}  // namespace vramscope
