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
  static constexpr std::array kSpellings = {"+", "-", "*", "/", "%",  "<<", ">>", "&",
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
  llvm::DenseSet<Value> seen;
  survey(term, seen);
  for (term = skipHidden(term); term->form == Form::Named && !terms_.nameOf(term).isOpaque;
       term = skipHidden(term->a))
    defining_ = terms_.nameOf(term).text;
  return print(term).text;
}

void Printer::survey(Value term, llvm::DenseSet<Value>& seen) {
  constexpr size_t kMaxSurveyed = 2000;
  if (term == nullptr || seen.size() > kMaxSurveyed) return;
  if (term->form == Form::Symbol) uses_[namer_(terms_.symbolOf(term))] = 1;
  if (term->form == Form::Named) ++references_[term->bare];
  if (term->form == Form::Named && terms_.nameOf(term).site != 0)
    sited_.try_emplace(term->bare, &terms_.nameOf(term));
  if ((term->form == Form::Named || term->form == Form::Choice) && !seen.insert(term).second)
    return;
  if (term->form == Form::Named && terms_.nameOf(term).isOpaque) return;
  if (term->form == Form::Choice)
    for (const Cond when : {term->when, ~term->when}) survey(labelOf(when), seen);
  if (term->weight > 4 * kMaxSurveyed) seen.insert(term);
  survey(term->a, seen);
  survey(term->b, seen);
}

Value Printer::labelOf(Cond when) {
  const Value label = terms_.labelOf(when);
  // `x = p ? 32 : 0` and a later test `16 < x` share a condition, which must not define x by x.
  if (label != nullptr && label->form == Form::Binary && llvm::any_of(open_, [&](Value defined) {
        return skipHidden(label->a)->bare == defined->bare ||
               skipHidden(label->b)->bare == defined->bare;
      }))
    return nullptr;
  if (label == nullptr || care_.isTrue()) return label;
  if (const Value known = labels_.lookup(label)) return known;
  const Value simpler = terms_.simplify(label, care_);
  return labels_[label] = simpler->form == label->form ? simpler : label;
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
    const bool loose = precedence == kBits
                           ? part.precedence < kUnary
                           : part.precedence < precedence ||
                                 (onRight && part.precedence == precedence && precedence > kAnd);
    return loose || (part.precedence == kBits && precedence <= kCompare) ? "(" + part.text + ")"
                                                                         : part.text;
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
    case Form::Choice: return choice(term, Cond::of(true), 0);
    case Form::Cast: return {term->type.name() + "(" + print(term->a).text + ")", kPrimary};
    case Form::Apply: {
      std::vector<std::string> arguments;
      for (Value list = term->a; list != nullptr; list = list->b)
        arguments.push_back(print(list->a).text);
      return {terms_.nameOf(term).text + "(" + llvm::join(arguments, ", ") + ")", kPrimary};
    }
    default: return {term->points ? "pointer" : "undefined", kPrimary};
  }
}

Printer::Text Printer::named(Value term) {
  // A name for a name adds nothing, and a value has one name however it is reached.
  const Value inner = skipHidden(term->a);
  const Name& source = terms_.nameOf(term).site == 0 && sited_.contains(term->bare)
                           ? *sited_[term->bare]
                           : terms_.nameOf(term);
  if (source.isOpaque) return {source.text, kPrimary};
  // A wrapper's parameter, or a step of `n = f(n)`, reads best in the one place that uses it.
  if (references_.lookup(term->bare) <= 1 && (source.isParameter || source.text == defining_))
    return print(inner);
  if (inner->form == Form::Named || inner->form == Form::Symbol) return print(inner);
  if (const auto known = names_.find(term->bare); known != names_.end())
    return {known->second, kPrimary};
  if (definitions_.size() + open_.size() >= kMaxDefinitions)
    return {terms_.nameOf(term).text, kPrimary};

  const llvm::SaveAndRestore budget(budget_, kMaxOperators);
  const llvm::SaveAndRestore defining(defining_, llvm::StringRef(source.text));
  const bool fresh = open_.insert(term).second;
  const std::string expr = fresh ? print(inner).text : "...";
  open_.erase(term);
  std::string name = source.text;
  for (const Defined& earlier : definitions_)
    if (earlier.source->text == name && (earlier.expr == expr || references_.empty()))
      return {earlier.name, kPrimary};
  if (++uses_[name] > 1 && !references_.empty()) {
    name += "_at_" + std::to_string(source.at.line);
    if (const int use = ++uses_[name]; use > 1) name += "_" + std::to_string(use);
  }
  definitions_.push_back({name, expr, &source});
  return {names_[term->bare] = name, kPrimary};
}

Printer::Text Printer::binary(Value term) {
  const Operator op = term->op;
  const Wide bits = op == Operator::BitAnd && term->b->isConstant() ? term->b->number() : 0;
  const bool narrow = term->b->type.bits > 32 && bits >> 16 == 0xFFFF;  // A 32-bit mask on 64 bits.
  if (narrow || bits < 0 || bits > term->b->type.max() / 2) {
    const Wide cleared =
        Scalar{Scalar::Unsigned, narrow ? kInt.bits : term->b->type.bits}.wrap(~bits);
    auto cut = [&](const Text& text) {
      return narrow ? Text{"uint32(" + text.text + ")", kPrimary} : text;
    };
    const Value sum = skipHidden(term->a);
    if ((cleared & (cleared + 1)) == 0 && sum->form == Form::Binary && sum->op == Operator::Add &&
        sum->b->isConstant() && sum->b->number() == cleared)
      return cut({"round_up(" + print(sum->a).text + ", " + toString(cleared + 1) + ")", kPrimary});
    return cut(infix(print(term->a), "&", kBits, {"~" + toString(cleared), kUnary}));
  }
  const int precedence = op >= Operator::Less        ? kCompare
                         : op >= Operator::ShiftLeft ? kBits
                         : op >= Operator::Multiply  ? kProduct
                                                     : kSum;
  const Text left = print(term->a);
  return infix(left, spelling(op), precedence, print(term->b));
}

/// Goes into the branches of a choice as far as `known` decides them.
Value Printer::settle(Value term, Cond known) {
  for (term = skipHidden(term); term->form == Form::Choice;) {
    const bool first = !terms_.possible(known & ~term->when.withoutFault());
    if (!first && terms_.possible(known & term->when.withoutFault())) break;
    term = skipHidden(first ? term->a : term->b);
  }
  return term;
}

/// A choice of the smaller or the greater of two values.
std::optional<Printer::Text> Printer::extreme(Cond when, Value a, Value b) {
  for (const bool holds : {true, false}) {
    const Value test = labelOf(holds ? when : ~when);
    if (test == nullptr || test->form != Form::Binary || test->op < Operator::Less ||
        test->op > Operator::GreaterEqual)
      continue;
    auto same = [](Value x, Value y) {
      return x->isConstant() ? y->isConstant() && x->number() == y->number()
                             : withoutWidening(x) == withoutWidening(y);
    };
    const bool inOrder = same(test->a, a) && same(test->b, b);
    if (!inOrder && !(same(test->a, b) && same(test->b, a))) continue;
    const bool less = test->op == Operator::Less || test->op == Operator::LessEqual;
    if (a->isKnown()) std::swap(a, b);
    const Text first = print(a);
    return Text{
        ((less == inOrder) == holds ? "min(" : "max(") + first.text + ", " + print(b).text + ")",
        kPrimary};
  }
  return std::nullopt;
}

Printer::Text Printer::choice(Value term, Cond known, int splits) {
  constexpr int kMaxSplits = 4;
  term = settle(term, known);
  if (term->form != Form::Choice) return print(term);
  if (term->type == kBool) return print(terms_.truth(term));
  auto isLabelled = [&](Cond when) {
    return terms_.labelOf(when) != nullptr || terms_.labelOf(~when) != nullptr;
  };
  Cond when = term->when.withoutFault();
  if (!isLabelled(when)) when = when.given(known & terms_.axioms(when & known));

  // Assignments under nested ifs come out as one test of many parts; the oldest was the outermost.
  llvm::SmallVector<AtomId> atoms = terms_.logic().atomsOf(when);
  if (!isLabelled(when) && atoms.size() > 1 && atoms.size() + splits <= kMaxSplits) {
    const llvm::ArrayRef<Cond> written = terms_.labelledWith(atoms.front());
    const Cond oldest = terms_.logic().atom(atoms.front());
    if (!written.empty()) when = llvm::is_contained(written, ~oldest) ? ~oldest : oldest;
  }
  if (terms_.labelOf(when) == nullptr && terms_.labelOf(~when) != nullptr) when = ~when;
  const Value a = settle(term, known & when);
  const Value b = settle(term, known & ~when);
  if (when.isConstant()) return choice(when.isTrue() ? term->a : term->b, known, splits);
  if (splits > 2 * kMaxSplits) return {"...", kPrimary};
  if (a != term && b != term)
    if (const std::optional<Text> text = extreme(when, a, b)) return *text;
  const auto operand = [](const Text& part) {
    return part.precedence == kChoice ? "(" + part.text + ")" : part.text;
  };
  const std::string test = operand(print(when));
  const std::string first =
      operand(--budget_ < 0 ? Text{"...", kPrimary}
                            : choice(a, known & when, splits + (a == term ? 1 : 0)));
  const Text second =
      budget_ < 0 ? Text{"...", kPrimary} : choice(b, known & ~when, splits + (b == term ? 1 : 0));
  return {test + " ? " + first + " : " + second.text, kChoice};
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
  const Value plain = labelOf(when);
  const Value opposite = labelOf(~when);
  const bool flag = usable(opposite) && opposite->form == Form::Named && opposite->type == kBool;
  if (usable(plain) && (!flag || plain->form == Form::Named))
    return plain->type == kBool ? print(plain)
                                : infix(print(plain), "!=", kCompare, {"0", kPrimary});
  if (!usable(opposite)) return std::nullopt;
  if (opposite->form == Form::Binary && ir::isComparison(opposite->op))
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
      return conjunction ? infix(first, "&&", kAnd, print(rest))
                         : infix(first, "||", kOr, print(~rest));
    }
  }
  return std::nullopt;
}

Printer::Text Printer::atom(AtomId id, bool holds) {
  const Atom test = terms_.atomAt(id);
  const Text left = print(terms_.simplify(test.left, care_));
  if (test.left->type == kBool && test.right->isConstant())
    return holds ? Text{"!" + left.text, kUnary} : left;
  return infix(left, spelling(holds ? test.op : negated(test.op)), kCompare,
               print(terms_.simplify(test.right, care_)));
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
    uint64_t own =
        part->isKnown() ? static_cast<uint64_t>(part->value) : static_cast<uint64_t>(part->op);
    const bool unordered =
        part->form == Form::Choice || part->op == Operator::Add || part->op == Operator::Multiply;
    if (unordered && a > b) std::swap(a, b);
    if (part->form == Form::Symbol) own = terms.symbolOf(part).shape;
    return done[part] = mix({static_cast<uint64_t>(part->form), own, a, b});
  };
  return hash(term);
}

}  // namespace vramscope
