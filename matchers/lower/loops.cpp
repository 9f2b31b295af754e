// Loops, and the recognition of those whose turns can be counted without running them.

#include <llvm/Support/SaveAndRestore.h>

#include "matchers/lower/function_lowering.h"
#include "matchers/lower/spelling.h"

namespace vramscope {

using namespace clang;
using ir::NodeId;

namespace {

const ValueDecl* variableIn(const Expr* expression) {
  const auto* reference = dyn_cast<DeclRefExpr>(expression->IgnoreParenImpCasts());
  return reference != nullptr ? reference->getDecl() : nullptr;
}

/// Whether `code` uses `variable` other than by reading its value.
bool mayChange(const Stmt* code, const ValueDecl* variable) {
  if (code == nullptr) return false;
  if (const auto* cast = dyn_cast<ImplicitCastExpr>(code)) {
    const bool read = cast->getCastKind() == CK_LValueToRValue ||
                      (cast->getCastKind() == CK_NoOp && cast->getType().isConstQualified());
    if (read && variableIn(cast) == variable) return false;
  }
  if (const auto* lambda = dyn_cast<LambdaExpr>(code))
    return mayChange(lambda->getBody(), variable);
  if (const auto* reference = dyn_cast<DeclRefExpr>(code)) return reference->getDecl() == variable;
  return llvm::any_of(code->children(),
                      [&](const Stmt* child) { return mayChange(child, variable); });
}

bool mayLeaveEarly(const Stmt* body) {
  if (body == nullptr || isa<LambdaExpr>(body)) return false;
  return isa<BreakStmt, ReturnStmt, GotoStmt>(body) ||
         llvm::any_of(body->children(), mayLeaveEarly);
}

const Expr* dereferenceIn(const Stmt* code) {
  if (const auto* call = dyn_cast_or_null<CXXOperatorCallExpr>(code))
    if (call->getOperator() == OO_Star) return call;
  if (code != nullptr)
    for (const Stmt* child : code->children())
      if (const Expr* found = dereferenceIn(child)) return found;
  return nullptr;
}

std::optional<ir::Operator> comparison(BinaryOperatorKind kind) {
  switch (kind) {
    case BO_LT: return ir::Operator::Less;
    case BO_LE: return ir::Operator::LessEqual;
    case BO_GT: return ir::Operator::Greater;
    case BO_GE: return ir::Operator::GreaterEqual;
    case BO_NE: return ir::Operator::NotEqual;
    default: return std::nullopt;
  }
}

}  // namespace

NodeId FunctionLowering::loop(const Stmt* header, const Expr* test, const Stmt* body,
                              const Expr* step, uint16_t flags) {
  const NodeId declared = statement(header);
  const NodeId holds =
      test != nullptr ? fullExpression(condition(test)) : integer(1, context_.BoolTy);
  ir::Node node{.kind = Kind::Loop, .flags = flags};
  Nodes children = {sequence({declared, holds}), scoped(body), statement(step)};
  if (test != nullptr && step != nullptr) addCounter(test, body, step, node, children);
  return emit(node, children);
}

/// Recognises `i < bound; i += stride` and its kin, where only the step changes `i`.
void FunctionLowering::addCounter(const Expr* test, const Stmt* body, const Expr* step,
                                  ir::Node& node, Nodes& children) {
  const auto* compare = dyn_cast<BinaryOperator>(test->IgnoreImplicit()->IgnoreParens());
  if (compare == nullptr || !compare->getLHS()->getType()->isIntegerType()) return;
  const std::optional<ir::Operator> op = comparison(compare->getOpcode());
  const ValueDecl* counter = variableIn(compare->getLHS());
  if (!op || counter == nullptr || mayChange(body, counter)) return;
  if (compare->getRHS()->HasSideEffects(context_, /*IncludePossibleEffects=*/false)) return;

  const QualType wide = context_.LongLongTy;
  NodeId stride = 0;
  llvm::SmallVector<const Expr*> parts = {step};
  while (!parts.empty()) {
    const Expr* part = parts.pop_back_val()->IgnoreParens();
    const auto* once = dyn_cast<UnaryOperator>(part);
    const auto* by = dyn_cast<BinaryOperator>(part);
    if (by != nullptr && by->isCommaOp()) {
      parts.append({by->getLHS(), by->getRHS()});
    } else if (stride == 0 && once && once->isIncrementDecrementOp() &&
               variableIn(once->getSubExpr()) == counter) {
      stride = integer(once->isIncrementOp() ? 1 : -1, wide);
    } else if (stride == 0 && by && variableIn(by->getLHS()) == counter &&
               (by->getOpcode() == BO_AddAssign || by->getOpcode() == BO_SubAssign) &&
               !by->getRHS()->HasSideEffects(context_)) {
      stride = convert(value(by->getRHS()), wide);
      if (by->getOpcode() == BO_SubAssign)
        stride = binary(ir::Operator::Subtract, integer(0, wide), stride, wide);
    } else if (mayChange(part, counter)) {
      return;
    }
  }
  if (stride == 0) return;
  node.op = *op;
  children.append({value(compare->getLHS()), fullExpression(value(compare->getRHS())), stride});
}

NodeId FunctionLowering::loopStart(const Stmt* start, const Stmt* body) {
  const size_t first = builder_.unit().nodes.size();
  const NodeId lowered = statement(start);
  auto calls = llvm::make_filter_range(llvm::drop_begin(builder_.unit().nodes, first),
                                       [](const ir::Node& one) { return one.kind == Kind::Call; });
  if (!calls.empty() && !mayLeaveEarly(body))
    for (ir::Node& call : calls) call.flags |= ir::kWalksAll;
  return lowered;
}

NodeId FunctionLowering::rangeLoop(const CXXForRangeStmt* range) {
  if (range->getBeginStmt() == nullptr || range->getCond() == nullptr) return unsupported(range);
  const llvm::SaveAndRestore end(scopeEnd_, range->getEndLoc());
  Nodes steps = {statement(range->getInit()), statement(range->getRangeStmt())};
  auto turn = [&] {
    return emit({.kind = Kind::Scope},
                {statement(range->getLoopVarStmt()), statement(range->getBody())});
  };

  // A modelled container is walked by index, which gives the loop a count.
  const auto* container = cast<VarDecl>(range->getRangeStmt()->getSingleDecl());
  const Family family = builder_.familyOf(container->getType());
  const Expr* item = dereferenceIn(range->getLoopVariable()->getInit());
  if (family == Family::Sequence && item && item->isGLValue()) {
    const QualType size = context_.getSizeType();
    const QualType reference = context_.getLValueReferenceType(item->getType());
    const NodeId object = places_[container];
    const NodeId count =
        emit({.kind = Kind::Call,
              .type = builder_.type(size),
              .name = builder_.intrinsic("sequence::size", size, {container->getType()})},
             {object});
    const std::string name = spell(range->getRangeInit());
    steps.push_back(
        countedLoop(withText(count, name.empty() ? "" : name + ".size()"), [&](NodeId index) {
          replaced_[item] = emit(
              {.kind = Kind::Call,
               .type = builder_.type(reference),
               .name = builder_.intrinsic("sequence::at", reference, {container->getType(), size})},
              {object, index});
          return turn();
        }));
  } else {
    steps.append(
        {loopStart(range->getBeginStmt(), range->getBody()), statement(range->getEndStmt())});
    Nodes parts = {fullExpression(condition(range->getCond())), turn(), statement(range->getInc())};
    const auto* begin = cast<VarDecl>(range->getBeginStmt()->getSingleDecl());
    const auto* last = cast<VarDecl>(range->getEndStmt()->getSingleDecl());
    if (const QualType pointer = begin->getType();
        pointer->isPointerType() && last->getType()->isPointerType()) {
      const QualType count = context_.LongTy;
      const ir::Node apart{.kind = Kind::Distance,
                           .type = builder_.type(count),
                           .value = builder_.sizeOf(pointer->getPointeeType())};
      parts.append({integer(0, count),
                    emit(apart, {load(places_[last], pointer), load(places_[begin], pointer)}),
                    integer(1, count)});
    }
    steps.push_back(emit({.kind = Kind::Loop, .op = ir::Operator::Less}, parts));
  }
  return emit({.kind = Kind::Scope}, steps);
}

}  // namespace vramscope
