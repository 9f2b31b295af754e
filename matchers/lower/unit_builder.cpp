#include "matchers/lower/unit_builder.h"

#include <clang/Sema/Sema.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/xxhash.h>

#include "analyzer/program/tensors.h"
#include "matchers/lower/function_lowering.h"

namespace vramscope {
namespace {

std::string ownName(const clang::NamedDecl* declaration) {
  if (const auto* record = dyn_cast<clang::CXXRecordDecl>(declaration))
    if (record->isLambda()) return "lambda";
  if (const auto* tag = dyn_cast<clang::TagDecl>(declaration); tag && !tag->getIdentifier())
    return tag->getTypedefNameForAnonDecl() ? tag->getTypedefNameForAnonDecl()->getName().str()
                                            : "unnamed";
  if (const auto* method = dyn_cast<clang::CXXMethodDecl>(declaration)) {
    if (isa<clang::CXXConstructorDecl>(method)) return ownName(method->getParent());
    if (isa<clang::CXXDestructorDecl>(method)) return "~" + ownName(method->getParent());
    if (isa<clang::CXXConversionDecl>(method)) return "operator cast";
  }
  return declaration->getNameAsString();
}

bool isOnDevice(const clang::VarDecl* variable) {
  const auto* constant = variable->getAttr<clang::CUDAConstantAttr>();
  return variable->hasAttr<clang::CUDADeviceAttr>() || (constant && !constant->isImplicit());
}

/// In C every function has C's linkage, so that says nothing there.
bool isExported(const clang::FunctionDecl* function) {
  const auto* visibility = function->getAttr<clang::VisibilityAttr>();
  if (function->hasAttr<clang::DestructorAttr>()) return true;
  if (!function->isExternallyVisible() || function->isInlined()) return false;
  if (visibility != nullptr) return visibility->getVisibility() != clang::VisibilityAttr::Hidden;
  return function->getASTContext().getLangOpts().CPlusPlus && function->isExternC();
}

}  // namespace

std::string memberName(const clang::FunctionDecl* function) {
  if (isa<clang::CXXConstructorDecl>(function)) return "new";
  if (isa<clang::CXXDestructorDecl>(function)) return "delete";
  return ownName(function);
}

std::string plainName(const clang::NamedDecl* declaration) {
  const auto* method = dyn_cast<clang::CXXMethodDecl>(declaration);
  if (method != nullptr && method->getParent()->isLambda()) return plainName(method->getParent());
  for (const clang::DeclContext* scope = declaration->getDeclContext(); scope != nullptr;
       scope = scope->getParent()) {
    const auto* space = dyn_cast<clang::NamespaceDecl>(scope);
    if (space != nullptr && (space->isInline() || space->isAnonymousNamespace())) continue;
    if (const auto* named = dyn_cast<clang::NamedDecl>(scope))
      return plainName(named) + "::" + ownName(declaration);
  }
  return ownName(declaration);
}

UnitBuilder::UnitBuilder(clang::Sema& sema, SourceIndex& index, ModelChoice& models, ir::Unit& unit)
    : sema_(sema),
      context_(sema.getASTContext()),
      index_(index),
      models_(models),
      unit_(unit),
      mangler_(context_) {
  strings_[""] = 0;
}

void UnitBuilder::lowerTranslationUnit(LostBodies lost) {
  lost_ = std::move(lost);
  addRoots(context_.getTranslationUnitDecl());
  for (; !queue_.empty(); queue_.pop_front()) queue_.front()();
}

void UnitBuilder::lowerKernels(const UnitBuilder& host,
                               std::function<bool(const clang::FunctionDecl*)> isBroken) {
  isBrokenOnDevice_ = std::move(isBroken);
  namesakes_ = host.namesakes_;
  for (const auto [kernel, link] : host.kernels_)
    if (link != 0) {
      const ir::StringId own = links_[kernel] = string(host.unit_.strings[link]);
      queue_.emplace_back([this, kernel, own] { lowerFunction(kernel, own, false); });
    }
  for (const auto [kernel, link] : host.kernels_) function(kernel);
  for (; !queue_.empty(); queue_.pop_front()) queue_.front()();
}

void UnitBuilder::addRoots(const clang::DeclContext* scope) {
  // Lowering may add declarations, but only runs once this walk is over.
  for (const clang::Decl* declaration : scope->decls()) {
    if (declaration->isImplicit() || declaration->isInvalidDecl()) continue;
    if (index_.fileAt(declaration->getLocation()).origin != ir::Origin::User) continue;
    if (const auto* pattern = dyn_cast<clang::FunctionTemplateDecl>(declaration)) {
      for (const clang::FunctionDecl* instance : pattern->specializations())
        if (instance->getTemplateSpecializationKind() == clang::TSK_ExplicitInstantiationDefinition)
          function(instance);
    } else if (declaration->isTemplated()) {
      continue;
    } else if (const auto* defined = dyn_cast<clang::FunctionDecl>(declaration)) {
      if (!defined->doesThisDeclarationHaveABody()) continue;
      if (defined->hasAttr<clang::CUDAGlobalAttr>() && defined->isExternallyVisible())
        kernels_.emplace_back(defined, 0);
      if (isDeviceOnly(defined)) continue;
      const ir::StringId link = function(defined);
      // The loader calls it as it would a global's initialiser.
      if (defined->hasAttr<clang::ConstructorAttr>())
        unit_.globals.push_back({.link = string(unit_.strings[link] + ".loaded"),
                                 .name = string(plainName(defined)),
                                 .initializer = link,
                                 .defined = true});
    } else if (const auto* variable = dyn_cast<clang::VarDecl>(declaration)) {
      if (variable->isThisDeclarationADefinition() != clang::VarDecl::DeclarationOnly &&
          (isOnDevice(variable) || !variable->isUsableInConstantExpressions(context_)))
        global(variable);
    } else if (isa<clang::NamespaceDecl, clang::LinkageSpecDecl, clang::RecordDecl>(declaration)) {
      addRoots(cast<clang::DeclContext>(declaration));
    }
  }
}

ir::StringId UnitBuilder::string(llvm::StringRef text) {
  const auto [entry, isNew] = strings_.try_emplace(text, unit_.strings.size());
  if (isNew) unit_.strings.push_back(text.str());
  return entry->second;
}

ir::Position UnitBuilder::position(clang::SourceLocation location) {
  if (location.isInvalid()) return {};
  const clang::SourceManager& sources = index_.sources();
  const auto [id, offset] = sources.getDecomposedLoc(sources.getFileLoc(location));
  const SourceIndex::File& file = index_.file(id);
  if (file.origin != ir::Origin::User) return {};
  return {string(file.name), sources.getLineNumber(id, offset),
          sources.getColumnNumber(id, offset)};
}

ir::NodeId UnitBuilder::node(ir::Node node, llvm::ArrayRef<ir::NodeId> children) {
  node.firstChild = unit_.children.size();
  node.childCount = children.size();
  for (const ir::NodeId child : children) {
    unit_.children.push_back(child);
    node.flags |= unit_.nodes[child].flags & ir::kHasLabel;
  }
  unit_.nodes.push_back(node);
  return unit_.nodes.size() - 1;
}

ir::StringId UnitBuilder::linkName(const clang::NamedDecl* declaration) {
  const auto* callable = dyn_cast<clang::FunctionDecl>(declaration);
  const bool shared = declaration->isExternallyVisible() && !declaration->isInvalidDecl() &&
                      (callable == nullptr || !callable->isMain());
  const std::string name = shared ? mangler_.getName(declaration) : "";
  // A local one is numbered among its namesakes, so that an edit leaves the others' names alone.
  const auto localName = [&] {
    const std::string plain = plainName(declaration);
    return unit_.file + '#' + plain + '#' + std::to_string(namesakes_[plain]++);
  };
  const std::string unique = name.empty() ? localName() : name;
  return string(std::string(name.empty() ? ir::kLocalLinkPrefix : "@") +
                llvm::utohexstr(llvm::xxh3_64bits(unique)));
}

ir::StringId UnitBuilder::function(const clang::FunctionDecl* declaration, bool forBase) {
  declaration = declaration->getCanonicalDecl();
  if (forBase && cast<clang::CXXMethodDecl>(declaration)->getParent()->getNumVBases() != 0) {
    const ir::StringId whole = function(declaration);
    const ir::StringId link = string(unit_.strings[whole] + ".base");
    if (formsForBases_.insert(link).second)
      queue_.emplace_back([this, declaration, link] { lowerFunction(declaration, link, true); });
    return link;
  }
  if (const ir::StringId known = links_.lookup(declaration)) return known;
  const ir::StringId link = linkName(declaration);
  links_[declaration] = link;
  if (declaration->hasAttr<clang::CUDAGlobalAttr>()) kernels_.emplace_back(declaration, link);
  models_.noteCall(declaration);
  queue_.emplace_back([this, declaration, link] { lowerFunction(declaration, link, false); });
  return link;
}

ir::StringId UnitBuilder::global(const clang::VarDecl* declaration) {
  declaration = declaration->getCanonicalDecl();
  if (const ir::StringId known = links_.lookup(declaration)) return known;
  const ir::StringId link = linkName(declaration);
  links_[declaration] = link;
  queue_.emplace_back([this, declaration, link] { lowerGlobal(declaration, link); });
  return link;
}

ir::StringId UnitBuilder::intrinsic(llvm::StringRef name, clang::QualType result,
                                    llvm::ArrayRef<clang::QualType> parameters) {
  ir::Function declared{
      .name = string(name),
      .origin = name == llvm::StringRef(ir::kUnreadCode) ? ir::Origin::User : ir::Origin::System,
      .result = type(result)};
  std::string link = std::string(ir::kLocalLinkPrefix) + name.str() + unit_.file +
                     result.getCanonicalType().getAsString();
  for (const clang::QualType parameter : parameters) {
    declared.slots.push_back({.type = type(parameter)});
    link += "," + parameter.getCanonicalType().getAsString();
  }
  declared.parameterCount = declared.slots.size();
  declared.link = string(link);
  if (intrinsics_.insert(declared.link).second) unit_.functions.push_back(declared);
  return declared.link;
}

void UnitBuilder::lowerFunction(const clang::FunctionDecl* declaration, ir::StringId link,
                                bool forBase) {
  const auto* method = dyn_cast<clang::CXXMethodDecl>(declaration);
  const bool modelled = models_.isModelled(declaration);
  const clang::FunctionDecl* pattern = declaration->getTemplateInstantiationPattern();
  const clang::FunctionDecl* written = pattern != nullptr ? pattern : declaration;
  if (written->getDefinition() != nullptr) written = written->getDefinition();
  const SourceIndex::File& file = index_.fileAt(written->getLocation());
  const bool wanted = file.readBodies && !modelled && (isForDevice() || !isDeviceOnly(declaration));
  if (wanted) requireDefinition(declaration);
  if (declaration->getDefinition() != nullptr) declaration = declaration->getDefinition();

  ir::Function lowered{
      .link = link,
      .name = string(plainName(declaration)),
      .member = string(memberName(declaration)),
      .at = position(written->getLocation()),
      .endLine = position(written->getEndLoc()).line,
      .origin = declaration->getBuiltinID() != 0 ? ir::Origin::System : file.origin};
  lowered.noReturn = declaration->isNoReturn();
  lowered.isInline = declaration->isInlined() || pattern != nullptr;
  lowered.isVisible = declaration->isExternallyVisible() &&
                      !declaration->hasAttr<clang::FinalAttr>() &&
                      (method == nullptr || !method->getParent()->isEffectivelyFinal());
  lowered.isWeak = declaration->isWeak();
  lowered.isKernel = declaration->hasAttr<clang::CUDAGlobalAttr>();
  lowered.isBroken =
      wanted && (isForDevice() ? declaration->isInvalidDecl() || isBrokenOnDevice_(written)
                               : hasErrorWithin(lowered));
  lowered.isRoot = !forBase && file.origin == ir::Origin::User && !file.isThirdParty &&
                   !declaration->hasAttr<clang::ConstructorAttr>() && !declaration->isImplicit() &&
                   (method == nullptr ||
                    (!method->getParent()->isLambda() && method->getAccess() == clang::AS_public));
  lowered.isExported = isExported(declaration);
  // Those who call a program's own heap are in sight, or have it among their hidden calls.
  if (declaration->isReplaceableGlobalAllocationFunction())
    lowered.isRoot = lowered.isExported = false;
  lowered.signature = signatureOf(declaration->getType());
  if (const clang::TemplateArgumentList* arguments = declaration->getTemplateSpecializationArgs();
      arguments != nullptr &&
      declaration->getTemplateSpecializationKind() == clang::TSK_ExplicitInstantiationDefinition) {
    std::string text;
    llvm::raw_string_ostream out(text);
    clang::printTemplateArgumentList(out, arguments->asArray(), context_.getPrintingPolicy());
    lowered.instance = string(text);
  }
  lowered.isExternC = declaration->isExternC();
  lowered.perThreadStream =
      context_.Idents.get("CUDA_API_PER_THREAD_DEFAULT_STREAM").hasMacroDefinition();
  if (const auto* prototype = declaration->getType()->getAs<clang::FunctionProtoType>())
    lowered.noThrow = clang::isUnresolvedExceptionSpec(prototype->getExceptionSpecType())
                          ? isa<clang::CXXDestructorDecl>(declaration)
                          : prototype->isNothrow();
  if (method != nullptr && !forBase)
    for (const clang::CXXMethodDecl* overridden : method->overridden_methods())
      lowered.overrides.push_back(function(overridden));

  if (method != nullptr && file.origin != ir::Origin::User) exposeToContainer(method);
  if (!wanted && file.origin == ir::Origin::System) lowered.hiddenCalls = hiddenCalls(declaration);
  if (!wanted && models_.hasOwnHeap() && method != nullptr && !method->isConst() &&
      !method->isTrivial() && !isa<clang::CXXDestructorDecl>(method) &&
      llvm::is_contained(
          {Family::String, Family::Stream, Family::Thread, Family::Future, Family::Function},
          models_.familyOf(method->getParent())))
    lowered.hiddenCalls.push_back(function(globalHeapFunction(clang::OO_New)));

  FunctionLowering lowering(*this, lowered, forBase);
  lowering.lowerSignature(declaration);
  if (const auto lost = lost_.find(declaration); lost != lost_.end())
    lowering.lowerLostBody(lost->second);
  else if (wanted)
    lowering.lowerBody(declaration);
  if (wanted && file.origin == ir::Origin::User) exposeTensors(declaration);
  if (file.isThirdParty && lowered.body == 0 && declaration->getBuiltinID() == 0 &&
      !declaration->isTrivial() && !isDeviceOnly(declaration)) {
    lowered.isThirdParty = true;
    lowered.origin = ir::Origin::User;
    lowered.at.file = string(file.name);
  }
  unit_.functions.push_back(std::move(lowered));
}

/// An entry's caller copies and destroys the tensors that are passed and returned by value.
void UnitBuilder::exposeTensors(const clang::FunctionDecl* declaration) {
  llvm::SmallVector<clang::QualType> types = {declaration->getReturnType()};
  for (const clang::ParmVarDecl* parameter : declaration->parameters())
    types.push_back(parameter->getType());
  for (const clang::QualType passed : types) {
    if (!passed->isRecordType()) continue;
    if (const ir::TypeId id = type(passed); !torch::holdsTensors(unit_, unit_.types[id])) continue;
    exposeToLibrary(passed);
    exposeConstructor(passed, false);
  }
}

void UnitBuilder::lowerGlobal(const clang::VarDecl* declaration, ir::StringId link) {
  if (declaration->getDefinition() == nullptr &&
      clang::isTemplateInstantiation(declaration->getTemplateSpecializationKind()))
    sema_.InstantiateVariableDefinition(declaration->getLocation(),
                                        const_cast<clang::VarDecl*>(declaration));
  const clang::VarDecl* definition = declaration->getDefinition();
  if (definition == nullptr) definition = declaration->getActingDefinition();
  const clang::VarDecl* initialized = nullptr;
  const clang::Expr* value = declaration->getAnyInitializer(initialized);
  if (definition != nullptr) declaration = definition;
  ir::Global lowered{
      .link = link,
      .name = string(declaration->getName()),
      .type = type(declaration->getType()),
      .at = position(declaration->getLocation()),
      .defined = definition != nullptr || value != nullptr,
      .isConst = !declaration->getType()->isReferenceType() &&
                 declaration->getType().isConstantStorage(context_, true, true),
      .onDevice = isOnDevice(declaration),
      .perThread = declaration->getTLSKind() != clang::VarDecl::TLS_None,
      .isLocal = declaration->isStaticLocal(),
      .isVisible = declaration->isExternallyVisible() && !declaration->isStaticLocal() &&
                   index_.fileAt(declaration->getLocation()).origin == ir::Origin::User};
  if (value != nullptr && !lowered.onDevice && !value->isValueDependent() &&
      !needsGuardedInitializer(initialized)) {
    lowered.initializer = string(unit_.strings[link] + ".init");
    ir::Function initializer{.link = lowered.initializer,
                             .name = string("initialiser of " + declaration->getName().str()),
                             .at = lowered.at,
                             .isInline = true};
    FunctionLowering(*this, initializer).lowerInitializer(initialized);
    unit_.functions.push_back(std::move(initializer));
  }
  if (lowered.defined && lowered.at.file != 0 && !lowered.onDevice &&
      declaration->needsDestruction(context_) == clang::QualType::DK_cxx_destructor)
    exposeToLibrary(declaration->getType());
  unit_.globals.push_back(lowered);
}

bool UnitBuilder::hasErrorWithin(const ir::Function& function) const {
  return llvm::any_of(unit_.errors, [&](const ir::Diagnostic& error) {
    return function.at.line <= error.line && error.line <= function.endLine &&
           error.file == unit_.strings[function.at.file];
  });
}

}  // namespace vramscope
