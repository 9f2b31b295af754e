#include "analyzer/symbolic/printer.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/SaveAndRestore.h>
#include <llvm/Support/xxhash.h>

#include <array>

namespace vramscope {
namespace {

using ir::Operator;

enum Precedence : uint8_t { kChoice, kOr, kAnd, kCompare, kBits, kSum, kProduct, kUnary, kPrimary };

/// Operators in one formula, and definitions for one, beyond which nobody reads on.
constexpr int kMaxOperators = 120;
constexpr size_t kMaxDefinitions = 40;

const char* spelling(Operator op) {
  static constexpr std::array kSpellings = {"+", "-", "*", "/", "%", "<<", ">>", "&",
                                            "|", "^", "<", ">", "<=", ">=", "==", "!="};
  return kSpellings[static_cast<size_t>(op)];
}

Operator negated(Operator op) {
  static constexpr std::array kOpposites = {Operator::GreaterEqual, Operator::LessEqual,
                                            Operator::Greater,      Operator::Less,
                                            Operator::NotEqual,     Operator::Equal};
  return kOpposites[static_cast<size_t>(op) - static_cast<size_t>(Operator::Less)];
}

/// Whether a conversion can change the value in a way that a reader must be told of.
bool isVisible(Value cast) {
  const Scalar from = cast->a->type;
  if (from.kind == Scalar::Float) return cast->type.kind != Scalar::Float;
  if (cast->type.kind == Scalar::Float) return true;
  if (cast->type == kBool) return true;
  return cast->type.bits < from.bits &&
         (cast->a->low < cast->type.min() || cast->a->high > cast->type.max());
}

Value skipHidden(Value term) {
  while (term->form == Form::Cast && !isVisible(term)) term = term->a;
  return term;
}

}  // namespace

std::string Printer::formula(Value term) {
  budget_ = kMaxOperators;
  for (term = skipHidden(term); term->form == Form::Named;) term = skipHidden(term->a);
  return print(term).text;
}

std::string Printer::operand(Value term) {
  budget_ = kMaxOperators;
  const Text text = print(term);
  return text.precedence < kUnary ? "(" + text.text + ")" : text.text;
}

std::string Printer::condition(Cond when) {
  budget_ = kMaxOperators;
  return print(when).text;
}

Printer::Text Printer::infix(const Text& left, const char* op, int precedence, const Text& right) {
  // Shifts and bit operators get parentheses on both sides, as most people write them.
  auto side = [&](const Text& part, bool onRight) {
    const bool loose = precedence == kBits ? part.precedence < kUnary
                                           : part.precedence < precedence ||
                                                 (onRight && part.precedence == precedence && precedence > kAnd);
    return loose || (part.precedence == kBits && precedence <= kCompare) ? "(" + part.text + ")" : part.text;
  };
  return {side(left, false) + " " + op + " " + side(right, true), precedence};
}

Printer::Text Printer::print(Value term) {
  term = skipHidden(term);
  if (term->isConstant()) return {toString(term->number()), kPrimary};
  if (term->is(Form::Real)) return {toString(term->real()), kPrimary};
  if (term->form == Form::Symbol) return {namer_(terms_.symbolOf(term)), kPrimary};
  if (term->form == Form::Named) return named(term);
  if (--budget_ < 0) return {"...", kPrimary};
  switch (term->form) {
    case Form::Binary: return binary(term);
    case Form::Choice: return choice(term);
    case Form::Cast: return {term->type.name() + "(" + print(term->a).text + ")", kPrimary};
    case Form::Apply: {
      std::vector<std::string> arguments;
      for (Value list = term->a; list != nullptr; list = list->b) arguments.push_back(print(list->a).text);
      return {terms_.nameOf(term).text + "(" + llvm::join(arguments, ", ") + ")", kPrimary};
    }
    default: return {term->points ? "pointer" : "undefined", kPrimary};
  }
}

Printer::Text Printer::named(Value term) {
  // A name for a name adds nothing, and a value has one name however it is reached.
  const Value inner = skipHidden(term->a);
  if (inner->form == Form::Named || inner->form == Form::Symbol) return print(inner);
  if (const auto known = names_.find(term->bare); known != names_.end()) return {known->second, kPrimary};
  if (definitions_.size() + open_.size() >= kMaxDefinitions) return {terms_.nameOf(term).text, kPrimary};

  const llvm::SaveAndRestore budget(budget_, kMaxOperators);
  const bool fresh = open_.insert(term).second;
  const std::string expr = fresh ? print(inner).text : "...";
  open_.erase(term);
  const Name& source = terms_.nameOf(term);
  std::string name = source.text;
  for (const Defined& earlier : definitions_)
    if (earlier.source->text == name && earlier.expr == expr) return {earlier.name, kPrimary};
  if (const int use = ++uses_[name]; use > 1) name += "#" + std::to_string(use);
  definitions_.push_back({name, expr, &source});
  return {names_[term->bare] = name, kPrimary};
}

Printer::Text Printer::binary(Value term) {
  const Operator op = term->op;
  const Text left = print(term->a);
  const bool mask = op == Operator::BitAnd && term->b->isConstant() &&
                    (term->b->number() < 0 || term->b->number() > term->b->type.max() / 2);
  if (mask) {
    const Wide cleared = Scalar{Scalar::Unsigned, term->b->type.bits}.wrap(~term->b->number());
    const Value sum = skipHidden(term->a);
    if ((cleared & (cleared + 1)) == 0 && sum->form == Form::Binary && sum->op == Operator::Add &&
        sum->b->isConstant() && sum->b->number() == cleared)
      return {"round_up(" + print(sum->a).text + ", " + toString(cleared + 1) + ")", kPrimary};
    return infix(left, "&", kBits, {"~" + toString(cleared), kUnary});
  }
  const int precedence = op >= Operator::Less        ? kCompare
                         : op >= Operator::ShiftLeft ? kBits
                         : op >= Operator::Multiply  ? kProduct
                                                     : kSum;
  return infix(left, spelling(op), precedence, print(term->b));
}

Printer::Text Printer::choice(Value term) {
  if (term->type == kBool) return print(terms_.truth(term));
  Value a = term->a;
  Value b = term->b;
  Cond when = term->when;
  for (const auto& [x, y] : {std::pair{a, b}, std::pair{b, a}}) {
    if (!x->is(Form::Choice) && !y->is(Form::Choice) && terms_.labelOf(when) == nullptr &&
        terms_.labelOf(~when) == nullptr)
      break;
    const Cond smaller = terms_.less(x, y);
    if (when == smaller || when == ~smaller) {
      const bool picksSmaller = (when == smaller) == (x == a);
      const Text first = print(a->isKnown() ? b : a);
      return {(picksSmaller ? "min(" : "max(") + first.text + ", " + print(a->isKnown() ? a : b).text + ")",
              kPrimary};
    }
  }
  if (terms_.labelOf(when) == nullptr && terms_.labelOf(~when) != nullptr) {
    when = ~when;
    std::swap(a, b);
  }
  auto operand = [](const Text& part) { return part.precedence == kChoice ? "(" + part.text + ")" : part.text; };
  const std::string test = operand(print(when));
  const std::string first = operand(print(a));
  return {test + " ? " + first + " : " + print(b).text, kChoice};
}

Printer::Text Printer::print(Cond when) {
  when = when.withoutFault();
  if (when.isConstant()) return {when.isTrue() ? "true" : "false", kPrimary};
  if (--budget_ < 0) return {"...", kPrimary};
  if (std::optional<Text> text = labelled(when)) return *text;
  const AtomId newest = terms_.logic().atomsOf(when).back();
  const Cond tested = terms_.logic().atom(newest);
  if (when == tested || when == ~tested) return atom(newest, when == tested);
  for (const bool conjunction : {true, false})
    if (std::optional<Text> text = factored(when, conjunction)) return *text;
  const Text first = infix(print(tested), "&&", kAnd, print(when.given(tested)));
  return infix(first, "||", kOr, infix(print(~tested), "&&", kAnd, print(when.given(~tested))));
}

std::optional<Printer::Text> Printer::labelled(Cond when) {
  auto usable = [&](Value label) { return label != nullptr && !open_.contains(label); };
  const Value plain = terms_.labelOf(when);
  const Value opposite = terms_.labelOf(~when);
  const bool flag = usable(opposite) && opposite->form == Form::Named && opposite->type == kBool;
  if (usable(plain) && (!flag || plain->form == Form::Named))
    return plain->type == kBool ? print(plain) : infix(print(plain), "!=", kCompare, {"0", kPrimary});
  if (!usable(opposite)) return std::nullopt;
  if (opposite->form == Form::Binary)
    return infix(print(opposite->a), spelling(negated(opposite->op)), kCompare, print(opposite->b));
  const Text inner = print(opposite);
  if (opposite->type != kBool) return infix(inner, "==", kCompare, {"0", kPrimary});
  return Text{inner.precedence < kUnary ? "!(" + inner.text + ")" : "!" + inner.text, kUnary};
}

/// Splits off a part that the source wrote as one test, or else a single atom.
std::optional<Printer::Text> Printer::factored(Cond when, bool conjunction) {
  const Cond whole = conjunction ? when : ~when;
  const llvm::SmallVector<AtomId> atoms = terms_.logic().atomsOf(when);
  llvm::SmallVector<Cond> candidates;
  for (const AtomId id : atoms) llvm::append_range(candidates, terms_.labelledWith(id));
  for (const AtomId id : atoms) candidates.push_back(terms_.logic().atom(id));
  for (const Cond candidate : candidates) {
    for (const Cond part : {candidate, ~candidate}) {
      if (part == whole || !whole.implies(part)) continue;
      const Cond rest = whole.given(part);
      if (terms_.logic().atomsOf(rest).size() >= atoms.size()) continue;
      const Text first = print(conjunction ? part : ~part);
      return conjunction ? infix(first, "&&", kAnd, print(rest)) : infix(first, "||", kOr, print(~rest));
    }
  }
  return std::nullopt;
}

Printer::Text Printer::atom(AtomId id, bool holds) {
  const Atom test = terms_.atomAt(id);
  const Text left = print(test.left);
  if (test.left->type == kBool && test.right->isConstant())
    return holds ? Text{"!" + left.text, kUnary} : left;
  return infix(left, spelling(holds ? test.op : negated(test.op)), kCompare, print(test.right));
}

uint64_t shapeOf(Terms& terms, Value term) {
  llvm::DenseMap<Value, uint64_t> done;
  auto mix = [](std::array<uint64_t, 4> parts) {
    return llvm::xxh3_64bits({reinterpret_cast<const uint8_t*>(parts.data()), sizeof parts});
  };
  const std::function<uint64_t(Value)> hash = [&](Value part) -> uint64_t {
    if (part == nullptr) return 0;
    part = withoutWidening(part);
    if (const uint64_t known = done.lookup(part)) return known;
    uint64_t a = hash(part->a);
    uint64_t b = hash(part->b);
    uint64_t own = part->isKnown() ? static_cast<uint64_t>(part->value) : static_cast<uint64_t>(part->op);
    const bool unordered = part->form == Form::Choice || part->op == Operator::Add || part->op == Operator::Multiply;
    if (unordered && a > b) std::swap(a, b);
    if (part->form == Form::Symbol) own = terms.symbolOf(part).shape;
    return done[part] = mix({static_cast<uint64_t>(part->form), own, a, b});
  };
  return hash(term);
}

}  // namespace vramscope
