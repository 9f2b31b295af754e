#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/STLFunctionalExtras.h>

#include <optional>

#include "matchers/lower/unit_builder.h"

namespace vramscope {

/// Whether a variable is a function's static that is initialised when control first passes it.
bool needsGuardedInitializer(const clang::VarDecl* variable);

/// Skips the nodes that only record how an expression was written.
const clang::Expr* essence(const clang::Expr* expression);

/// Lowers one function. A `place` is a node that yields an address and may be evaluated again
/// without effect. The methods are grouped by the file that defines them.
class FunctionLowering {
 public:
  /// `forBase` is as for UnitBuilder::function.
  FunctionLowering(UnitBuilder& builder, ir::Function& function, bool forBase = false)
      : builder_(builder), context_(builder.context()), function_(function), isForBase_(forBase) {}

  void lowerSignature(const clang::FunctionDecl* declaration);
  void lowerBody(const clang::FunctionDecl* declaration);
  /// In place of the body, unknown code gets the parameters and all that the text names.
  void lowerLostBody(llvm::ArrayRef<const clang::ValueDecl*> named);
  void lowerInitializer(const clang::VarDecl* variable);

 private:
  using NodeId = ir::NodeId;
  using Nodes = llvm::SmallVector<NodeId, 8>;
  using Kind = ir::Kind;
  using Expr = clang::Expr;
  using QualType = clang::QualType;

  // nodes.cpp: the vocabulary of the other files.
  NodeId emit(ir::Node node, llvm::ArrayRef<NodeId> children = {});
  NodeId integer(int64_t value, QualType type);
  NodeId load(NodeId address, QualType type);
  NodeId store(NodeId address, NodeId value, QualType type);
  NodeId convert(NodeId value, QualType type);
  NodeId binary(ir::Operator op, NodeId left, NodeId right, QualType type);
  NodeId offset(NodeId address, int64_t bytes);
  NodeId element(NodeId address, NodeId index, QualType type);
  NodeId field(NodeId address, const clang::FieldDecl* declaration);
  NodeId sequence(llvm::ArrayRef<NodeId> parts);
  NodeId zero(NodeId place, QualType type);
  NodeId withText(NodeId id, llvm::StringRef text);
  uint32_t addSlot(llvm::StringRef name, QualType type, const Expr* initializer = nullptr);
  NodeId local(uint32_t slot);
  NodeId declare(uint32_t slot);
  /// Adds the evaluation of `value` to `steps`, and returns a node that reads the result.
  NodeId remember(NodeId value, QualType type, Nodes& steps);
  NodeId countedLoop(NodeId count, llvm::function_ref<NodeId(NodeId index)> body);
  NodeId unsupported(const clang::Stmt* statement);
  std::optional<int64_t> constant(const Expr* expression) const;

  /// Gives its position to the nodes that are made while it lives.
  class At {
   public:
    At(FunctionLowering& lowering, clang::SourceRange range);
    ~At() { lowering_.here_ = outer_; }
    At(const At&) = delete;
    At& operator=(const At&) = delete;

   private:
    FunctionLowering& lowering_;
    ir::Node outer_;
  };

  // functions.cpp
  NodeId self();
  NodeId resultPlace();
  void addCaptures(const clang::CXXRecordDecl* closure);
  NodeId forwardTo(const clang::FunctionDecl* target, NodeId object, bool forBase = false);

  // classes.cpp
  void addMemberInitializers(const clang::CXXConstructorDecl* constructor, Nodes& steps);
  void addMemberDestructors(const clang::CXXDestructorDecl* destructor, Nodes& steps);
  /// Tags each part of `this` that needs it as one of a `whole`.
  void addClassTags(const clang::CXXRecordDecl* whole, uint16_t flags, Nodes& steps);
  NodeId basePart(NodeId object, const clang::CXXRecordDecl* derived,
                  const clang::CXXBaseSpecifier& base);
  NodeId baseCast(const clang::CastExpr* cast);
  NodeId dynamicCast(const clang::CastExpr* cast);

  // statements.cpp
  NodeId statement(const clang::Stmt* statement);
  NodeId scoped(const clang::Stmt* statement);
  NodeId fullExpression(NodeId body);
  NodeId block(const clang::CompoundStmt* compound);
  NodeId variable(const clang::VarDecl* declaration);
  NodeId staticVariable(const clang::VarDecl* declaration);
  NodeId ifStatement(const clang::IfStmt* branch);
  NodeId switchStatement(const clang::SwitchStmt* choice);
  NodeId caseLabel(const clang::SwitchCase* label);
  NodeId returnStatement(const clang::ReturnStmt* exit);
  NodeId tryStatement(const clang::CXXTryStmt* attempt);
  bool looksLikeFailure(const Expr* result) const;
  int64_t labelOf(const void* key);

  // regions.cpp
  NodeId teamSize(const std::string& text);
  NodeId parallelRegion(const clang::Stmt* code, const SourceIndex::Region& region);
  NodeId coroutine(const clang::CoroutineBodyStmt* whole);
  NodeId coroutineReturn(const clang::CoreturnStmt* exit);

  // loops.cpp
  NodeId loop(const clang::Stmt* header, const Expr* test, const clang::Stmt* body,
              const Expr* step, uint16_t flags);
  /// The statement that comes before the first turn of a loop with that body.
  NodeId loopStart(const clang::Stmt* start, const clang::Stmt* body);
  NodeId rangeLoop(const clang::CXXForRangeStmt* range);
  void addCounter(const Expr* test, const clang::Stmt* body, const Expr* step, ir::Node& node,
                  Nodes& children);

  // expressions.cpp
  /// A scalar's value, a glvalue's address, or the address of a temporary for a class value.
  NodeId value(const Expr* expression);
  NodeId unnamedValue(const Expr* expression);
  NodeId discarded(const Expr* expression);
  NodeId condition(const Expr* expression);
  NodeId literal(const Expr* expression);
  NodeId declared(const clang::ValueDecl* declaration);
  NodeId memberAccess(const clang::MemberExpr* access);
  NodeId castValue(const clang::CastExpr* cast);
  NodeId memberPointerCast(const clang::CastExpr* cast);
  NodeId bitField(NodeId stored, const clang::FieldDecl* member);
  NodeId conditional(const clang::AbstractConditionalOperator* choice,
                     llvm::function_ref<NodeId(const Expr*)> branch);

  // operators.cpp
  NodeId unary(const clang::UnaryOperator* operation);
  NodeId binaryOperation(const clang::BinaryOperator* operation);
  NodeId arithmetic(const clang::BinaryOperator* operation, ir::Operator op);
  NodeId threeWay(NodeId place, const clang::BinaryOperator* operation);
  NodeId assignment(const clang::BinaryOperator* operation);

  // objects.cpp
  NodeId initialize(NodeId place, QualType type, const Expr* initializer);
  /// Stores what the compiler has worked out; nothing unless that is made of integers alone.
  std::optional<NodeId> constantObject(NodeId place, clang::QualType type,
                                       const clang::APValue& object);
  NodeId buildObject(NodeId place, const Expr* expression);
  NodeId construct(NodeId place, QualType type, const clang::CXXConstructExpr* construction);
  NodeId listInitialize(NodeId place, QualType type, llvm::ArrayRef<const Expr*> items,
                        const Expr* filler, const clang::FieldDecl* unionMember);
  NodeId closure(NodeId place, const clang::LambdaExpr* lambda);
  NodeId temporary(const Expr* expression, clang::StorageDuration duration);
  NodeId destroy(NodeId place, QualType type, uint16_t flags, bool isBase = false);
  NodeId cleanup(NodeId place, QualType type, uint16_t flags, bool isBase = false);
  /// Whether the program's own code provides the memory of a `new` or takes that of a `delete`.
  bool isOwnHeap(const clang::FunctionDecl* function) const;
  /// The bytes in front of an array from such code, where its length is kept.
  int64_t cookieOf(QualType element, bool isSizeWanted);
  NodeId newExpression(const clang::CXXNewExpr* allocation);
  NodeId giveBack(const clang::FunctionDecl* function, clang::QualType type, NodeId memory,
                  NodeId bytes);
  NodeId deleteExpression(const clang::CXXDeleteExpr* release);
  NodeId throwExpression(const clang::CXXThrowExpr* raise);

  // calls.cpp
  struct Manner {
    bool isVirtual = false;
    bool isForBase = false;  ///< Of a constructor or a destructor.
    uint16_t order = ir::kNoFlags;
  };
  /// The flags that tell in which order the host compiler evaluates the operands of a call.
  uint16_t orderOf(const clang::Expr* invocation) const;
  /// `place` receives a result of class type.
  NodeId call(const clang::CallExpr* invocation, NodeId place);
  NodeId indirectCall(const clang::CallExpr* invocation, NodeId place);
  NodeId launch(const clang::CUDAKernelCallExpr* invocation);
  NodeId directCall(const clang::FunctionDecl* callee, Nodes leading,
                    llvm::ArrayRef<const Expr*> arguments, Manner manner);

  // builtins.cpp
  /// 0 for a function that is called like any other.
  NodeId builtinCall(const clang::CallExpr* invocation, unsigned builtin);
  NodeId checked(const clang::CallExpr* invocation, ir::Operator op);
  /// The address of an array with the extra arguments of a variadic call.
  NodeId packed(llvm::ArrayRef<const Expr*> extras, uint16_t order);
  NodeId nextExtra(const clang::VAArgExpr* argument);
  NodeId atomic(const clang::AtomicExpr* operation);

  // library_calls.cpp
  /// The object that a library call builds from some of its arguments.
  struct Element {
    QualType type;
    size_t firstArgument = 0;
    int64_t offset = 0;  ///< Within the container's element.
  };
  std::optional<Element> elementBuiltBy(const clang::FunctionDecl* callee,
                                        llvm::ArrayRef<const Expr*> arguments) const;
  std::optional<Element> tableElement(const clang::FunctionDecl* callee, QualType entry) const;
  NodeId elementInitializer(const Element& built, llvm::ArrayRef<const Expr*> arguments,
                            uint16_t order, Nodes& steps);

  UnitBuilder& builder_;
  clang::ASTContext& context_;
  ir::Function& function_;
  bool isForBase_;
  ir::Node here_;
  const clang::FunctionDecl* declaration_ = nullptr;
  const clang::ReturnStmt* lastReturn_ = nullptr;
  const clang::Stmt* region_ = nullptr;  ///< The innermost parallel region.
  clang::SourceLocation scopeEnd_;
  NodeId thisValue_ = 0;
  NodeId extras_ = 0;  ///< Of a variadic function.
  NodeId arrayIndex_ = 0;
  unsigned cleanups_ = 0;
  llvm::DenseMap<const clang::ValueDecl*, NodeId> places_;
  llvm::DenseMap<const Expr*, NodeId> replaced_;
  /// Of the last binary operator, with where both begin.
  std::pair<const clang::Expr*, clang::SourceLocation> leftOperand_;
  llvm::DenseMap<const void*, int64_t> labels_;
};

/// Whether a variadic function gets its extra arguments in one array.
bool takesPackedExtras(SourceIndex& index, const clang::FunctionDecl* function);

inline bool isAggregateValue(clang::QualType type) {
  return type->isRecordType() || type->isArrayType() || type->isAnyComplexType() ||
         type->isVectorType();
}

}  // namespace vramscope
