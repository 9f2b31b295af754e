#include "matchers/edits/statements.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/SmallPtrSet.h>

namespace vramscope::edits {
namespace {

using namespace clang;

/// A pointer is followed into the user's functions this many calls deep.
constexpr int kMostDepth = 4;

/// Whether all that is said of the parameter holds that gets an expression as its argument.
bool holdsForParameter(Ancestry argument, int depth, bool (*holds)(Ancestry, int)) {
  const Ancestry user = userOf(argument);
  const auto* call = dyn_cast<CallExpr>(user.back());
  const FunctionDecl* callee = call != nullptr ? call->getDirectCallee() : nullptr;
  const auto* method = dyn_cast_or_null<CXXMethodDecl>(callee);
  if (callee == nullptr || isa<CXXOperatorCallExpr>(call) ||
      (method != nullptr && method->isVirtual()))
    return false;
  const size_t index = llvm::find(call->arguments(), argument[user.size()]) - call->arg_begin();
  const Stmt* body = callee->getBody(callee);
  bool all = body != nullptr && depth < kMostDepth && index < callee->getNumParams();
  if (all)
    forEachMention(body, callee->getParamDecl(index),
                   [&](Ancestry inner) { all = all && holds(inner, depth + 1); });
  return all;
}

bool isStatus(QualType type) {
  const EnumDecl* declaration = type->getAsEnumDecl();
  return declaration != nullptr && declaration->getName() == "cudaError";
}

/// The variable that a statement assigns to, or declares alone with a value; else null.
const VarDecl* variableSetBy(const Stmt* statement) {
  if (const auto* declaration = dyn_cast<DeclStmt>(statement)) {
    const auto* variable =
        declaration->isSingleDecl() ? dyn_cast<VarDecl>(declaration->getSingleDecl()) : nullptr;
    return variable != nullptr && variable->hasInit() ? variable : nullptr;
  }
  const auto* assignment = dyn_cast<BinaryOperator>(statement);
  return assignment != nullptr && assignment->getOpcode() == BO_Assign
             ? variableOf(assignment->getLHS())
             : nullptr;
}

/// Whether a mention of a variable reads what the statement before its own has set.
bool checksStatementBefore(Ancestry way, const VarDecl* variable) {
  if (!isLoad(userOf(way).back())) return false;
  for (const auto [outer, inner] : llvm::zip(way, way.drop_front())) {
    const auto* block = dyn_cast<CompoundStmt>(outer);
    if (block == nullptr || inner == block->body_front() || isa<DeclStmt, SwitchCase>(inner) ||
        variableSetBy(*std::prev(llvm::find(block->body(), inner))) != variable)
      continue;
    bool onlyReads = true;
    forEachMention(inner, variable, [&](Ancestry one) { onlyReads &= isLoad(userOf(one).back()); });
    if (onlyReads) return true;
  }
  return false;
}

/// Whether a call looks at the status of a call of CUDA's, and is not there to print it.
bool isCheck(const CallExpr& call) {
  const StringRef name = calleeName(&call);
  if (name.starts_with("cuda") && (name.ends_with("LastError") || name.starts_with("cudaGetError")))
    return true;
  return name == "__builtin_expect" ||
         (!isa<CXXOperatorCallExpr>(call) && !name.ends_with("printf") &&
          llvm::any_of(call.arguments(), [](const Expr* argument) {
            return isStatus(argument->IgnoreParenCasts()->getType());
          }));
}

bool isMemoryCall(const Stmt* statement) {
  return isa<CUDAKernelCallExpr>(statement) ||
         llvm::is_contained({"cudaMalloc", "cudaFree", "cudaMemcpy", "cudaMemset"},
                            calleeName(statement));
}

/// Only `if (pointer)` may stand between a statement and its call.
bool runsAlways(Ancestry way, const VarDecl* pointer) {
  for (const auto [outer, inner] : llvm::zip(way, way.drop_front())) {
    if (const auto* test = dyn_cast<IfStmt>(outer)) {
      const bool isGuard = inner == test->getThen() && test->getElse() == nullptr &&
                           variableOf(test->getCond()) == pointer;
      if (inner != test->getCond() && !isGuard) return false;
    } else if (const auto* once = dyn_cast<DoStmt>(outer)) {
      bool repeats = true;
      if (!once->getCond()->EvaluateAsBooleanCondition(repeats, pointer->getASTContext()) ||
          repeats)
        return false;
    } else if (const auto* binary = dyn_cast<BinaryOperator>(outer)) {
      if (binary->isLogicalOp()) return false;
    } else if (!isa<Expr, CompoundStmt, DeclStmt>(outer) ||
               isa<AbstractConditionalOperator, LambdaExpr>(outer)) {
      return false;
    }
  }
  return true;
}

}  // namespace

void forEachMention(const Stmt* code, const VarDecl* variable,
                    llvm::function_ref<void(Ancestry)> visit) {
  walk(code, [&](Ancestry way) {
    if (const auto* name = dyn_cast<DeclRefExpr>(way.back());
        name != nullptr && name->getDecl() == variable)
      visit(way);
  });
}

bool mentions(const Stmt* code, const VarDecl* variable) {
  bool found = false;
  forEachMention(code, variable, [&](Ancestry) { found = true; });
  return found;
}

bool isOnlyRead(Ancestry way, int depth) {
  const Stmt* user = userOf(way).back();
  if (isLoad(user) || isa<UnaryExprOrTypeTraitExpr>(user)) return true;
  if (calleeName(user) == "forward" && cast<CallExpr>(user)->getDirectCallee()->isInStdNamespace())
    return isOnlyRead(userOf(way), depth);
  return holdsForParameter(way, depth, isOnlyRead);
}

bool isOnlyLent(Ancestry way, int depth) {
  if (llvm::any_of(way, llvm::IsaPred<UnaryExprOrTypeTraitExpr>)) return true;
  if (llvm::any_of(way, llvm::IsaPred<LambdaExpr>) || !isLoad(userOf(way).back())) return false;
  for (way = userOf(way);; way = userOf(way)) {
    const Stmt* user = userOf(way).back();
    const auto* binary = dyn_cast<BinaryOperator>(user);
    const auto* unary = dyn_cast<UnaryOperator>(user);
    const auto* cast = dyn_cast<CastExpr>(user);
    if ((binary != nullptr && binary->isComparisonOp()) || isa<CUDAKernelCallExpr>(user) ||
        (cast != nullptr && cast->getCastKind() == CK_PointerToBoolean))
      return true;
    if ((binary != nullptr && binary->isAdditiveOp()) || isa<ArraySubscriptExpr>(user) ||
        (unary != nullptr && unary->getOpcode() == UO_AddrOf))
      continue;
    const StringRef name = calleeName(user);
    return name == "cudaFree" || name.starts_with("cudaMemcpy") || name.starts_with("cudaMemset") ||
           holdsForParameter(way, depth, isOnlyLent);
  }
}

llvm::SmallVector<const VarDecl*> copiesOf(const Stmt* code, const VarDecl* pointer) {
  llvm::SmallSetVector<const VarDecl*, 4> all;
  all.insert(pointer);
  const auto isCopy = [](const Expr* value, const VarDecl* source) {
    return !value->getType()->isArithmeticType() && mentions(value, source);
  };
  for (size_t i = 0; i < all.size(); ++i)
    walk(code, [&, source = all[i]](Ancestry way) {
      if (const auto* declarations = dyn_cast<DeclStmt>(way.back()))
        for (const Decl* one : declarations->decls())
          if (const auto* variable = dyn_cast<VarDecl>(one);
              variable != nullptr && variable->hasInit() && isCopy(variable->getInit(), source))
            all.insert(variable);
      if (const auto* assignment = dyn_cast<BinaryOperator>(way.back());
          assignment != nullptr && assignment->isAssignmentOp() &&
          isCopy(assignment->getRHS(), source))
        walk(assignment->getLHS(), [&](Ancestry inner) {
          const auto* name = dyn_cast<DeclRefExpr>(inner.back());
          const auto* variable = name != nullptr ? dyn_cast<VarDecl>(name->getDecl()) : nullptr;
          if (variable != nullptr && !variable->getType()->isArithmeticType()) all.insert(variable);
        });
    });
  return {std::next(all.begin()), all.end()};
}

Jumps jumpsOutOf(const Stmt* statement) {
  Jumps jumps;
  walk(statement, [&](Ancestry way) {
    if (llvm::any_of(way, llvm::IsaPred<LambdaExpr>)) return;
    const bool isInLoop =
        llvm::any_of(way, llvm::IsaPred<ForStmt, WhileStmt, DoStmt, CXXForRangeStmt>);
    jumps.returns |= isa<ReturnStmt, CXXThrowExpr>(way.back());
    jumps.breaks |= !isInLoop &&
                    (isa<ContinueStmt>(way.back()) ||
                     (isa<BreakStmt>(way.back()) && llvm::none_of(way, llvm::IsaPred<SwitchStmt>)));
  });
  return jumps;
}

bool hasSideEntry(const FunctionDecl& function, const CompoundStmt& block) {
  bool found = false;
  walk(function.getBody(), [&](Ancestry way) {
    found |= isa<LabelStmt>(way.back()) || calleeName(way.back()).ends_with("setjmp");
  });
  walk(&block, [&](Ancestry way) {
    found |= isa<SwitchCase>(way.back()) && llvm::none_of(way, llvm::IsaPred<SwitchStmt>);
  });
  return found;
}

bool dependsOnOrder(const Stmt* statement) {
  bool found = false;
  llvm::SmallSetVector<const Stmt*, 8> bodies;
  bodies.insert(statement);
  const auto follow = [&](const FunctionDecl* function) {
    if (function == nullptr || function->isInStdNamespace() || !function->hasBody()) return;
    bodies.insert(function->getBody());
  };
  for (size_t next = 0; next < bodies.size();)
    walk(bodies[next++], [&](Ancestry way) {
      if (const auto* made = dyn_cast<CXXConstructExpr>(way.back())) {
        follow(made->getConstructor());
        follow(made->getConstructor()->getParent()->getDestructor());
      } else if (const auto* call = dyn_cast<CallExpr>(way.back());
                 call != nullptr && !isa<CUDAKernelCallExpr>(call)) {
        const StringRef name = calleeName(call);
        found |= name.starts_with("cuCtx") || name.contains("MemGetInfo") ||
                 llvm::is_contained({"cudaSetDevice", "cudaDeviceReset", "cudaThreadExit"}, name);
        follow(call->getDirectCallee());
      }
    });
  return found;
}

const VarDecl* statusSetBy(const Stmt* statement) {
  if (const auto* block = dyn_cast<CompoundStmt>(statement))
    return block->body_empty() ? nullptr : statusSetBy(block->body_front());
  const VarDecl* variable = variableSetBy(statement);
  if (variable == nullptr || !variable->hasLocalStorage() || !isStatus(variable->getType()) ||
      variable->getType()->isReferenceType())
    return nullptr;
  bool isOnlyChecked = true;
  forEachMention(Decl::castFromDeclContext(variable->getDeclContext())->getBody(), variable,
                 [&](Ancestry way) {
                   const Ancestry user = userOf(way);
                   const bool isSet = variableSetBy(user.back()) == variable && user.size() > 1 &&
                                      !isa<Expr, DeclStmt>(user[user.size() - 2]);
                   isOnlyChecked &= llvm::none_of(way, llvm::IsaPred<LambdaExpr>) &&
                                    (isSet || checksStatementBefore(way, variable));
                 });
  return isOnlyChecked ? variable : nullptr;
}

const CallExpr* soleCall(const Stmt* statement, const VarDecl* pointer,
                         const EffectFinder& finder) {
  llvm::SmallVector<const CallExpr*, 1> calls;
  bool isPlain = !isa<DeclStmt>(statement) && !jumpsOutOf(statement).breaks;
  llvm::SmallPtrSet<const Decl*, 4> own;
  const VarDecl* status = statusSetBy(statement);
  if (status != nullptr) own.insert(status);
  walk(statement, [&](Ancestry way) {
    if (const auto* declarations = dyn_cast<DeclStmt>(way.back()))
      own.insert_range(declarations->decls());
    if (!isMemoryCall(way.back())) {
      isPlain &= !isa<CallExpr>(way.back()) || llvm::any_of(way, isMemoryCall) ||
                 !runsAlways(way, pointer) || isCheck(*cast<CallExpr>(way.back()));
      const auto* name = dyn_cast<DeclRefExpr>(way.back());
      const auto* variable = name != nullptr ? dyn_cast<VarDecl>(name->getDecl()) : nullptr;
      isPlain &= variable == nullptr || variable == pointer || own.contains(variable) ||
                 !variable->hasLocalStorage() || llvm::any_of(way, isMemoryCall);
    } else if (runsAlways(way, pointer)) {
      calls.push_back(cast<CallExpr>(way.back()));
    } else {
      isPlain = false;
    }
  });
  isPlain &= llvm::all_of(finder.effectsOf(statement).writes, [&](Place one) {
    return one == Place{pointer} || (status != nullptr && one == Place{status});
  });
  return isPlain && calls.size() == 1 ? calls.front() : nullptr;
}

}  // namespace vramscope::edits
