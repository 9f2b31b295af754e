#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/StringMap.h>

#include <deque>
#include <functional>

#include "analyzer/ir/unit.h"
#include "matchers/lower/model_choice.h"
#include "matchers/missing_headers.h"
#include "matchers/source_index.h"

namespace vramscope {

/// A qualified name without template arguments and inline namespaces.
std::string plainName(const clang::NamedDecl* declaration);

/// The last part of a function's name; "new" for a constructor, and "delete" for a destructor.
std::string memberName(const clang::FunctionDecl* function);

/// Whether a pointer to any base of a class is one to the whole object.
bool hasOneLineOfBases(const clang::CXXRecordDecl* record);

/// Builds the tables of one unit. Referring to a function or a global queues it for lowering, so
/// only what the user's code can reach is lowered.
class UnitBuilder {
 public:
  UnitBuilder(clang::Sema& sema, SourceIndex& index, ModelChoice& models, ir::Unit& unit);

  void lowerTranslationUnit(LostBodies lost);
  /// Lowers the kernels that `host` has met, and what they call. Those that `isBroken` accepts have
  /// code that is not the card's.
  void lowerKernels(const UnitBuilder& host,
                    std::function<bool(const clang::FunctionDecl*)> isBroken);
  bool isForDevice() const { return isBrokenOnDevice_ != nullptr; }

  ir::Unit& unit() { return unit_; }
  SourceIndex& index() { return index_; }
  ModelChoice& models() { return models_; }
  Family familyOf(clang::QualType type) const { return models_.familyOf(type); }
  clang::Sema& sema() { return sema_; }
  clang::ASTContext& context() { return context_; }

  ir::StringId string(llvm::StringRef text);
  ir::Position position(clang::SourceLocation location);
  ir::NodeId node(ir::Node node, llvm::ArrayRef<ir::NodeId> children = {});

  /// The link names of a function and of a variable with static storage.
  /// `forBase` asks for the form of a constructor or destructor that leaves virtual bases alone.
  ir::StringId function(const clang::FunctionDecl* declaration, bool forBase = false);
  ir::StringId global(const clang::VarDecl* declaration);
  /// A bodiless function that exists only for the interpreter to model.
  ir::StringId intrinsic(llvm::StringRef name, clang::QualType result,
                         llvm::ArrayRef<clang::QualType> parameters);

  // types.cpp
  ir::TypeId type(clang::QualType type);
  int64_t sizeOf(clang::QualType type) const;
  int64_t offsetOf(const clang::FieldDecl* field) const;
  int64_t offsetOfBase(const clang::CXXRecordDecl* derived,
                       const clang::CXXBaseSpecifier& base) const;
  /// As in ir::Type, for a function or a pointer to one; else 0.
  uint64_t signatureOf(clang::QualType type) const;
  /// Whether `field` is its class's only data pointer, or its only handle.
  bool isSolePointer(const clang::FieldDecl* field);
  /// What a modelled container, iterator or smart pointer holds; null for other types.
  clang::QualType elementOf(clang::QualType type) const;
  /// Lowers what library code may call on a value of `type`: its destructor and its operator().
  void exposeToLibrary(clang::QualType type);

  // synthesis.cpp
  const clang::CXXDestructorDecl* destructorOf(clang::QualType type);
  /// Lowers what the model of a container's member calls besides: its allocator's members, and the
  /// copy constructor of what it copies.
  void exposeToContainer(const clang::CXXMethodDecl* member);
  /// Lowers the constructor that copies or moves a value of `type`, for a model to call.
  void exposeConstructor(clang::QualType type, bool moves);
  /// The plain form of a global `operator new` or `operator delete`.
  const clang::FunctionDecl* globalHeapFunction(clang::OverloadedOperatorKind kind,
                                                bool isAligned = false);
  /// The function that a form of those comes to: the library's forms call the plainer ones.
  const clang::FunctionDecl* heapFunctionBehind(const clang::FunctionDecl* form);
  /// The expression `type(arguments...)`, or null when it is ill-formed.
  const clang::Expr* construction(clang::QualType type,
                                  llvm::MutableArrayRef<clang::Expr*> arguments,
                                  clang::SourceLocation location);
  void instantiate(clang::QualType type);
  /// Has Clang write the body of an implicit or templated function that no parsed code used.
  void requireDefinition(const clang::FunctionDecl* declaration);

  // hidden_calls.cpp
  /// The link names of the user's functions that a library function may call out of sight.
  std::vector<ir::StringId> hiddenCalls(const clang::FunctionDecl* function);

 private:
  void addRoots(const clang::DeclContext* scope);
  ir::StringId linkName(const clang::NamedDecl* declaration);
  void lowerFunction(const clang::FunctionDecl* declaration, ir::StringId link, bool forBase);
  void exposeTensors(const clang::FunctionDecl* declaration);
  void lowerGlobal(const clang::VarDecl* declaration, ir::StringId link);
  bool hasErrorWithin(const ir::Function& function) const;
  ir::Type describe(clang::QualType type);
  ir::StringId recordName(clang::QualType type);
  void describeRecord(const clang::RecordDecl* record, ir::Type& into);
  void addLeaves(const clang::RecordDecl* record, int64_t offset, const std::string& prefix,
                 std::vector<ir::Leaf>& leaves);

  clang::Sema& sema_;
  clang::ASTContext& context_;
  SourceIndex& index_;
  ModelChoice& models_;
  ir::Unit& unit_;
  clang::ASTNameGenerator mangler_;
  llvm::StringMap<ir::StringId> strings_;
  llvm::DenseMap<const clang::Type*, ir::TypeId> types_;
  llvm::DenseMap<const clang::Decl*, ir::StringId> links_;
  llvm::StringMap<unsigned> namesakes_;
  LostBodies lost_;
  llvm::DenseSet<ir::StringId> intrinsics_;
  llvm::DenseSet<ir::StringId> formsForBases_;
  llvm::DenseSet<ir::TypeId> exposed_;
  std::deque<std::function<void()>> queue_;
  /// With their link names, unless no host code names them.
  std::vector<std::pair<const clang::FunctionDecl*, ir::StringId>> kernels_;
  std::function<bool(const clang::FunctionDecl*)> isBrokenOnDevice_;
};

}  // namespace vramscope
