#include "harness/formula.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/CheckedArithmetic.h>
#include <llvm/Support/MathExtras.h>

#include <algorithm>
#include <array>
#include <vector>

namespace vramscope::harness {
namespace {

using Value = std::optional<int64_t>;

struct Operator {
  llvm::StringLiteral spelling;
  int precedence;
  Value (*apply)(int64_t, int64_t);
};

Value shiftLeft(int64_t a, int64_t b) {
  return b >= 0 && b < 63 ? llvm::checkedMul(a, int64_t{1} << b) : Value();
}

/// Longer spellings come first.
constexpr auto kOperators = std::to_array<Operator>({
    {"||", 1, [](int64_t a, int64_t b) -> Value { return a != 0 || b != 0; }},
    {"&&", 2, [](int64_t a, int64_t b) -> Value { return a != 0 && b != 0; }},
    {"==", 6, [](int64_t a, int64_t b) -> Value { return a == b; }},
    {"!=", 6, [](int64_t a, int64_t b) -> Value { return a != b; }},
    {"<=", 7, [](int64_t a, int64_t b) -> Value { return a <= b; }},
    {">=", 7, [](int64_t a, int64_t b) -> Value { return a >= b; }},
    {"<<", 8, shiftLeft},
    {">>", 8, [](int64_t a, int64_t b) { return b >= 0 && b < 64 ? a >> b : Value(); }},
    {"|", 3, [](int64_t a, int64_t b) -> Value { return a | b; }},
    {"^", 4, [](int64_t a, int64_t b) -> Value { return a ^ b; }},
    {"&", 5, [](int64_t a, int64_t b) -> Value { return a & b; }},
    {"<", 7, [](int64_t a, int64_t b) -> Value { return a < b; }},
    {">", 7, [](int64_t a, int64_t b) -> Value { return a > b; }},
    {"+", 9, llvm::checkedAdd<int64_t>},
    {"-", 9, [](int64_t a, int64_t b) { return a >= b ? llvm::checkedSub(a, b) : Value(); }},
    {"*", 10, llvm::checkedMul<int64_t>},
    {"/", 10, [](int64_t a, int64_t b) { return b > 0 ? a / b : Value(); }},
    {"%", 10, [](int64_t a, int64_t b) { return b > 0 ? a % b : Value(); }},
});

Value applyFunction(llvm::StringRef name, const std::vector<int64_t>& arguments) {
  const int64_t a = arguments.front();
  const int64_t b = arguments.back();
  if (arguments.size() == 2) {
    if (name == "min") return std::min(a, b);
    if (name == "max") return std::max(a, b);
    if (name == "round_up" && a >= 0 && b > 0)
      return llvm::checkedMul(llvm::divideCeilSigned(a, b), b);
  }
  if (arguments.size() != 1) return std::nullopt;
  if (name == "bool") return a != 0;
  const bool isUnsigned = name.consume_front("u");
  unsigned bits = 0;
  if (!name.consume_front("int") || name.getAsInteger(10, bits) || bits == 0 || bits >= 64)
    return std::nullopt;
  return isUnsigned ? a & llvm::maskTrailingOnes<uint64_t>(bits) : llvm::SignExtend64(a, bits);
}

bool continuesName(char c) {
  return llvm::isAlnum(c) || c == '_' || c == '#' || c == '.' || c == '[' || c == '(';
}

class Parser {
 public:
  Parser(llvm::StringRef text, const Bindings& names) : rest_(text), names_(names) {}

  Value whole() {
    const Value value = choice();
    return wellFormed_ && rest_.trim().empty() ? value : Value();
  }

 private:
  bool take(llvm::StringRef token) {
    rest_ = rest_.ltrim();
    return rest_.consume_front(token);
  }
  void expect(llvm::StringRef token) { wellFormed_ = take(token) && wellFormed_; }

  Value choice() {
    const Value test = binary(1);
    if (!take("?")) return test;
    const Value first = choice();
    expect(":");
    const Value second = choice();
    if (!test) return std::nullopt;
    return *test != 0 ? first : second;
  }

  Value binary(int lowest) {
    Value left = operand();
    while (wellFormed_) {
      const auto* next = std::ranges::find_if(
          kOperators, [&](const Operator& op) { return rest_.ltrim().starts_with(op.spelling); });
      if (next == kOperators.end() || next->precedence < lowest) break;
      take(next->spelling);
      const Value right = binary(next->precedence + 1);
      left = left && right ? next->apply(*left, *right) : Value();
    }
    return left;
  }

  Value operand() {
    constexpr unsigned kMostOperands = 1000;  // Bounds the recursion on a formula made by hand.
    wellFormed_ = wellFormed_ && ++operands_ < kMostOperands;
    if (!wellFormed_) return std::nullopt;
    if (take("(")) {
      const Value inner = choice();
      expect(")");
      return inner;
    }
    if (take("!"))
      return llvm::transformOptional(operand(), [](int64_t a) -> int64_t { return a == 0; });
    if (take("~")) return llvm::transformOptional(operand(), [](int64_t a) { return ~a; });
    if (int64_t number = 0; !rest_.consumeInteger(10, number)) return number;
    // A name is an expression of the source, such as `points.size()`; the longest one holds.
    for (const auto& [name, value] : llvm::reverse(names_))
      if (rest_.starts_with(name) &&
          (rest_.size() == name.size() || !continuesName(rest_[name.size()])) && take(name))
        return value;
    return call();
  }

  Value call() {
    const llvm::StringRef name =
        rest_.take_while([](char c) { return llvm::isAlnum(c) || c == '_'; });
    take(name);
    if (name == "true" || name == "false") return name == "true";
    expect("(");
    std::vector<int64_t> arguments;
    bool known = true;
    do {
      const Value argument = choice();
      known = known && argument;
      arguments.push_back(argument.value_or(0));
    } while (wellFormed_ && take(","));
    expect(")");
    return known ? applyFunction(name, arguments) : Value();
  }

  llvm::StringRef rest_;
  const Bindings& names_;
  bool wellFormed_ = true;
  unsigned operands_ = 0;
};

}  // namespace

std::optional<int64_t> evaluateFormula(std::string_view formula, const Bindings& names) {
  return Parser(formula, names).whole();
}

}  // namespace vramscope::harness
