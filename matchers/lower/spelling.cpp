#include "matchers/lower/spelling.h"

#include <llvm/ADT/StringExtras.h>

namespace vramscope {
namespace {

using namespace clang;

/// A longer path is no name that a person would use.
constexpr int kMaxDepth = 12;

std::string path(const Expr* expression, int depth);

/// An index or an argument: a path, a literal, or simple arithmetic on them.
std::string operand(const Expr* expression, int depth) {
  expression = expression->IgnoreParenCasts();
  if (const auto* literal = dyn_cast<IntegerLiteral>(expression))
    return llvm::toString(literal->getValue(), 10, false);
  if (const auto* literal = dyn_cast<StringLiteral>(expression))
    return literal->isOrdinary() && literal->getLength() <= 40
               ? '"' + literal->getString().str() + '"'
               : "";
  if (const auto* binary = dyn_cast<BinaryOperator>(expression); binary && depth < kMaxDepth) {
    const std::string left = operand(binary->getLHS(), depth + 1);
    const std::string right = operand(binary->getRHS(), depth + 1);
    return left.empty() || right.empty() ? "" : left + binary->getOpcodeStr().str() + right;
  }
  const std::string text = path(expression, depth + 1);
  return text.starts_with("this->") ? text.substr(6) : text;
}

std::string subscript(const Expr* base, const Expr* index, int depth) {
  const std::string array = path(base, depth + 1);
  const std::string position = operand(index, depth);
  return array.empty() ? "" : array + "[" + (position.empty() ? "i" : position) + "]";
}

/// "range[i]", from the initialiser of a range-for's iterator.
std::string elementOfRange(const Stmt* start, int depth) {
  if (start == nullptr) return "";
  if (const auto* reference = dyn_cast<DeclRefExpr>(start))
    if (const auto* range = dyn_cast<VarDecl>(reference->getDecl())) {
      const std::string name = path(range->getInit(), depth + 1);
      return name.empty() ? "" : name + "[i]";
    }
  for (const Stmt* child : start->children())
    if (std::string name = elementOfRange(child, depth); !name.empty()) return name;
  return "";
}

std::string member(const MemberExpr* access, int depth) {
  std::string base = path(access->getBase(), depth + 1);
  const ValueDecl* declaration = access->getMemberDecl();
  if (base.empty() || declaration->getIdentifier() == nullptr) return base;
  return base + (access->isArrow() || base == "this" ? "->" : ".") + declaration->getName().str();
}

std::string call(const CallExpr* invocation, int depth) {
  const FunctionDecl* callee = invocation->getDirectCallee();
  if (callee == nullptr) return "";
  if (const auto* overloaded = dyn_cast<CXXOperatorCallExpr>(invocation)) {
    const OverloadedOperatorKind kind = overloaded->getOperator();
    if (kind == OO_Subscript && invocation->getNumArgs() == 2)
      return subscript(invocation->getArg(0), invocation->getArg(1), depth);
    const bool transparent = kind == OO_Arrow || (kind == OO_Star && invocation->getNumArgs() == 1);
    return transparent ? path(invocation->getArg(0), depth + 1) : "";
  }
  if (invocation->isCallToStdMove() || callee->getBuiltinID() == Builtin::BIforward)
    return path(invocation->getArg(0), depth + 1);
  std::string name = path(invocation->getCallee(), depth + 1);
  if (name.empty() || isa<CXXConversionDecl>(callee)) return name;
  std::vector<std::string> arguments;
  for (const Expr* argument : invocation->arguments()) {
    if (isa<CXXDefaultArgExpr>(argument)) break;
    arguments.push_back(operand(argument, depth));
    if (arguments.back().empty()) return "";
  }
  return name + "(" + llvm::join(arguments, ", ") + ")";
}

std::string path(const Expr* expression, int depth) {
  if (expression == nullptr || depth > kMaxDepth) return "";
  expression = expression->IgnoreParenCasts();
  if (const auto* bound = dyn_cast<CXXBindTemporaryExpr>(expression))
    return path(bound->getSubExpr(), depth);
  if (isa<CXXThisExpr>(expression)) return "this";
  if (const auto* reference = dyn_cast<DeclRefExpr>(expression)) {
    // The hidden iterator of a range-for stands for an element of its range.
    const auto* hidden = dyn_cast<VarDecl>(reference->getDecl());
    if (hidden != nullptr && hidden->isImplicit() && hidden->getIdentifier() != nullptr &&
        hidden->getName().starts_with("__begin"))
      return elementOfRange(hidden->getInit(), depth);
    return reference->getDecl()->getIdentifier() ? reference->getDecl()->getName().str() : "";
  }
  if (const auto* access = dyn_cast<MemberExpr>(expression)) return member(access, depth);
  if (const auto* element = dyn_cast<ArraySubscriptExpr>(expression))
    return subscript(element->getBase(), element->getIdx(), depth);
  if (const auto* unary = dyn_cast<UnaryOperator>(expression))
    if (unary->getOpcode() == UO_Deref || unary->getOpcode() == UO_AddrOf)
      return path(unary->getSubExpr(), depth + 1);
  if (const auto* invocation = dyn_cast<CallExpr>(expression)) return call(invocation, depth);
  if (const auto* construction = dyn_cast<CXXConstructExpr>(expression))
    if (construction->getNumArgs() == 1 && construction->getArg(0)->getType()->isRecordType())
      return path(construction->getArg(0), depth + 1);
  return "";
}

}  // namespace

std::string spell(const clang::Expr* expression) { return path(expression, 0); }

}  // namespace vramscope
