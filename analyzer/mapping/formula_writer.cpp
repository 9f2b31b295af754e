#include "analyzer/mapping/formula_writer.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/bit.h>
#include <llvm/Support/xxhash.h>

#include "analyzer/program/call_sites.h"

namespace vramscope {
namespace {

using ir::Operator;

/// A floating-point number stands as a whole number that has its place in the order.
std::pair<Wide, Wide> rangeOf(Value term) {
  return term->type.kind == Scalar::Float ? std::pair(kLong.min(), kLong.max())
                                          : std::pair(term->low, term->high);
}

/// Whether an unsigned number may be a negative one in disguise. No other is near to wrapping.
bool mayHaveWrapped(Value term) {
  constexpr uint32_t kHeaviest = 256;
  if (term == nullptr || (term->low >= 0 && term->high <= kLong.max())) return false;
  if (term->low < 0 || term->isConstant() || term->weight > kHeaviest) return true;
  return (term->form == Form::Binary && term->op != Operator::Add &&
          term->op != Operator::Multiply && term->op != Operator::Divide &&
          term->op != Operator::Remainder) ||
         mayHaveWrapped(term->a) || mayHaveWrapped(term->b);
}

bool isPowerOfTwo(Wide value) { return value > 0 && (value & (value - 1)) == 0; }

}  // namespace

FormulaWriter::FormulaWriter(const Program& program, const Run& run, Namer nameOf,
                             Formulas& formulas, SymbolId firstSymbol, size_t mostNodes,
                             Origins* origins)
    : program_(program),
      run_(run),
      nameOf_(std::move(nameOf)),
      terms_(run.terms),
      formulas_(formulas),
      origins_(origins),
      firstSymbol_(firstSymbol),
      lastNode_(llvm::SaturatingAdd(formulas.size(), mostNodes)) {}

std::optional<Source> FormulaWriter::sourceOf(FormulaId unknown) const {
  const Value symbol = symbolOf(unknown);
  return symbol != nullptr ? std::optional(terms_.symbolOf(symbol).source) : std::nullopt;
}

void FormulaWriter::bind(Value symbol, FormulaId formula) {
  for (auto& known : values_) known[symbol->bare] = formula;
}

FormulaId FormulaWriter::of(Cond condition) {
  condition = condition.withoutFault();
  if (condition.isConstant()) return condition.isTrue() ? 1 : 0;
  if (const auto known = conditions_.find(condition.id()); known != conditions_.end())
    return known->second;
  if (formulas_.size() > lastNode_) throw BudgetExceeded("its formulas are large");
  const auto [id, otherwise, then] = terms_.logic().split(condition);
  const FormulaId test = ofAtom(terms_.atomAt(id));
  const FormulaId holds = of(then);
  const FormulaId formula = formulas_.choose(test, holds, of(otherwise));
  return conditions_[condition.id()] = formula;
}

std::optional<std::pair<FormulaId, FormulaId>> FormulaWriter::offsetsOf(Value here, Value end,
                                                                        Arithmetic arithmetic) {
  const auto isSum = [](Value term) {
    return term->form == Form::Binary && term->op == Operator::Add &&
           term->type.kind != Scalar::Float;
  };
  here = here->bare;
  end = end->bare;
  if (!isSum(end) ||
      (end->type.kind != Scalar::Signed && (end->type != kSize || mayHaveWrapped(end))))
    return std::nullopt;
  for (const auto [first, count] : {std::pair(end->a, end->b), std::pair(end->b, end->a)}) {
    if (count->isConstant()) continue;
    if (here == first->bare) return std::pair(FormulaId{0}, of(count, arithmetic));
    if (isSum(here) && here->a->bare == first->bare && here->b->isConstant() &&
        here->b->number() < kMostTurns)
      return std::pair(of(here->b), of(count, arithmetic));
  }
  return std::nullopt;
}

FormulaId FormulaWriter::ofAtom(const Atom& atom) {
  if (const auto offsets = atom.op == Operator::Less
                               ? offsetsOf(atom.left, atom.right, Arithmetic::Wraps)
                               : std::nullopt)
    return formulas_.less(offsets->first, offsets->second);
  const FormulaId left = of(atom.left);
  return formulas_.make(atom.op == Operator::Less ? FormulaOp::Less : FormulaOp::Equal, left,
                        of(atom.right));
}

FormulaId FormulaWriter::of(Value term, Arithmetic arithmetic) {
  if (term == nullptr) return 0;
  term = term->bare;
  auto& done = values_[static_cast<size_t>(arithmetic)];
  if (const auto known = done.find(term); known != done.end()) return known->second;
  const FormulaId formula = translate(term, arithmetic);
  return done[term] = formula;
}

FormulaId FormulaWriter::translate(Value term, Arithmetic arithmetic) {
  if (term->form == Form::Constant) return formulas_.number(term->number());
  if (term->form == Form::Real) {
    const auto magnitude = llvm::bit_cast<int64_t>(std::abs(term->real()));
    return formulas_.number(term->real() < 0 ? -magnitude : magnitude);
  }
  if (term->form == Form::Symbol) {
    const FormulaId unknown = ofSymbol(term);
    symbols_[unknown] = term;
    return unknown;
  }
  if (term->form == Form::Binary) return ofBinary(term, arithmetic);
  const FormulaId a = of(term->a, arithmetic);
  const FormulaId b = of(term->b, arithmetic);
  switch (term->form) {
    case Form::Choice: return formulas_.choose(of(term->when), a, b);
    case Form::Arguments: return formulas_.make(FormulaOp::List, a, b);
    case Form::Apply: {
      FormulaNode node = formulas_[opaque(terms_.nameOf(term).text, term, a)];
      if (origins_ != nullptr) node.shape = origins_->shapeOf(term);
      return formulas_.make(std::move(node));
    }
    case Form::Cast:
      if (term->type == kBool) return formulas_.choose(a, 1, 0);
      if (term->type.kind == Scalar::Float || term->a->type.kind == Scalar::Float)
        return opaque(term->type.name(), term, a);
      return arithmetic == Arithmetic::Ideal ||
                     (term->type.min() <= term->a->low && term->a->high <= term->type.max())
                 ? a
                 : wrapped(a, term->type);
    default: return formulas_.function("an address", a, 0, kSize.max());
  }
}

FormulaId FormulaWriter::ofSymbol(Value term) {
  const Symbol symbol = terms_.symbolOf(term);
  const auto id = static_cast<SymbolId>(term->value);
  const auto [low, high] = rangeOf(term);
  const bool isInput =
      symbol.source == Source::Parameter || (isGiven(symbol.source) && symbol.shape != 0);
  FormulaNode node{.op = isInput ? FormulaOp::Input : FormulaOp::Data,
                   .low = toNumber(low),
                   .high = toNumber(high),
                   .name = nameOf_(symbol),
                   .ordinal = id >= firstSymbol_
                                  ? id - firstSymbol_
                                  : id + static_cast<SymbolId>(terms_.symbolCount())};
  // A name that is made of a place would change with every line that moves.
  if (llvm::StringRef(node.name).starts_with("value@")) node.name = "value";
  if (symbol.source == Source::Device && symbol.name == "deviceCount") node.low = toNumber(1);
  if (isInput) {
    if (symbol.shape != 0)
      node.shape = llvm::utohexstr(mix(symbol.shape, run_.memory[symbol.object].stride));
    node.initial = initialOf(symbol);
    return formulas_.make(std::move(node));
  }
  llvm::SmallVector<FormulaId> sources;
  for (const Value source : symbol.from) sources.push_back(of(source));
  if (symbol.witness != nullptr) sources.push_back(of(symbol.witness));
  node.a = symbol.cause != nullptr ? of(symbol.cause) : formulas_.list(sources);
  if (origins_ != nullptr) node.shape = origins_->shapeOf(term);
  return formulas_.make(std::move(node));
}

std::optional<Number> FormulaWriter::initialOf(const Symbol& symbol) const {
  const Program& program = program_;
  const Object& object = run_.memory[symbol.object];
  if (object.storage != Storage::Global) return std::nullopt;
  const auto global = llvm::find_if(program.code().globals, [&](const ir::Global& one) {
    return llvm::xxh3_64bits(program.text(one.link)) == object.typeKey;
  });
  if (global == program.code().globals.end() || !global->defined) return std::nullopt;
  const FunctionId initializer = program.findFunction(global->initializer);
  if (initializer == kNoFunction) return toNumber(0);
  // Any initialiser has a number that stands for it: a hash, unless it stores one constant.
  uint64_t hash = 0;
  llvm::SmallVector<int64_t> constants;
  for (const FunctionId id : program.reachableFrom(initializer))
    if (program.function(id).origin == ir::Origin::User)
      forEachNode(program, program.function(id).body, [&](const ir::Node& node) {
        if (node.kind != ir::Kind::Integer) return;
        constants.push_back(node.value);
        hash = mix(hash, node.value);
      });
  if (constants.size() == 1 && program.type(global->type).isNumber())
    return toNumber(symbol.term->type.wrap(constants.front()));
  return static_cast<double>(hash);
}

FormulaId FormulaWriter::ofBinary(Value term, Arithmetic arithmetic) {
  const FormulaId a = of(term->a, arithmetic);
  FormulaId b = of(term->b, arithmetic);
  const std::string name = "operator " + std::to_string(static_cast<int>(term->op));
  if (term->type.kind == Scalar::Float) return opaque(name, term, {a, b});
  const bool isUnsigned = term->type.kind == Scalar::Unsigned;
  // Signed numbers do not overflow in a correct program.
  const bool mayWrap = isUnsigned && term->low == 0 && term->high == term->type.max();
  FormulaId value = 0;
  switch (term->op) {
    case Operator::Add:
      // To add a huge number is to subtract a small one.
      if (isUnsigned && term->b->isConstant() && term->b->number() > term->type.max() / 2)
        b = formulas_.number(term->b->number() - term->type.max() - 1);
      value = formulas_.add(a, b);
      break;
    case Operator::Subtract: {
      // The turns of a signed counter are worked out without a sign.
      const auto uncast = [&](Value side) {
        return mayWrap && side->bare->form == Form::Cast &&
                       side->bare->a->type.kind == Scalar::Signed
                   ? side->bare->a
                   : side;
      };
      const auto [done, count] =
          offsetsOf(uncast(term->b), uncast(term->a), arithmetic).value_or(std::pair(b, a));
      value = formulas_.subtract(count, done);
      break;
    }
    case Operator::Multiply: value = formulas_.times(a, b); break;
    case Operator::Divide: return formulas_.make(FormulaOp::Divide, a, b);
    case Operator::Remainder: return formulas_.make(FormulaOp::Remainder, a, b);
    default:
      const std::optional<FormulaId> plain = ofBits(term, a, b);
      if (!plain) return opaque(name, term, {a, b});
      value = *plain;
  }
  return mayWrap && arithmetic == Arithmetic::Wraps ? wrapped(value, term->type) : value;
}

std::optional<FormulaId> FormulaWriter::ofBits(Value term, FormulaId a, FormulaId b) {
  const std::optional<Wide> constant = formulas_.valueOf(b);
  if (term->op == Operator::ShiftLeft || (term->op == Operator::ShiftRight && term->a->low >= 0)) {
    FormulaId power = 1;
    for (int bits = 1; bits < term->type.bits; ++bits)
      if (term->b->low <= bits && bits <= term->b->high)
        power = formulas_.choose(formulas_.make(FormulaOp::Equal, b, formulas_.number(bits)),
                                 formulas_.number(Wide{1} << bits), power);
    return formulas_.make(term->op == Operator::ShiftLeft ? FormulaOp::Multiply : FormulaOp::Divide,
                          a, power);
  }
  if (term->op != Operator::BitAnd || !constant) return std::nullopt;
  const Scalar bits{Scalar::Unsigned, term->type.bits};
  const Wide mask = bits.wrap(*constant);
  // One run of ones keeps what lies between two powers of two.
  const Wide lowest = mask & -mask;
  if (!isPowerOfTwo(mask + lowest)) return std::nullopt;
  const auto below = [&](Wide power) {
    return power > bits.max()
               ? a
               : formulas_.make({.op = FormulaOp::Wrap, .a = a, .high = toNumber(power - 1)});
  };
  return formulas_.subtract(below(mask + lowest), lowest == 1 ? 0 : below(lowest));
}

FormulaId FormulaWriter::opaque(std::string name, Value term, llvm::ArrayRef<FormulaId> values) {
  const auto [low, high] = rangeOf(term);
  return formulas_.function(std::move(name), values, low, high);
}

FormulaId FormulaWriter::wrapped(FormulaId value, Scalar type) {
  return formulas_.make({.op = FormulaOp::Wrap,
                         .a = value,
                         .low = toNumber(type.min()),
                         .high = toNumber(type.max())});
}

}  // namespace vramscope
