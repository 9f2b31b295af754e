#include "rules/lint/checks.h"

namespace vramscope::lint {
namespace {

/// Whether a factor comes from outside, and the code has not compared it with any limit.
bool isUnbounded(Terms& terms, Value factor) {
  constexpr Wide kSmall = 1 << 15;
  Terms::SymbolSet symbols;
  terms.collectSymbols(factor, symbols);
  return factor->high > kSmall && !symbols.empty() && llvm::all_of(symbols, [&](SymbolId id) {
           const Symbol& symbol = terms.symbolAt(id);
           return (symbol.source == Source::Parameter || symbol.source == Source::Parsed) &&
                  !terms.isBounded(symbol.term);
         });
}

/// Whether the way to a call passes a test that involves both factors, as a check for overflow
/// does.
bool isChecked(Terms& terms, const Narrowing& narrowing, Cond when) {
  return llvm::any_of(terms.logic().atomsOf(when), [&](AtomId id) {
    const Atom atom = terms.atomAt(id);
    if (std::max(atom.left->weight, atom.right->weight) < 3) return false;
    Terms::SymbolSet tested;
    terms.collectSymbols(terms.logic().atom(id), tested);
    return llvm::all_of(std::array{narrowing.left, narrowing.right}, [&](Value factor) {
      if (factor == nullptr) return true;
      Terms::SymbolSet own;
      terms.collectSymbols(factor, own);
      return llvm::any_of(own, [&](SymbolId symbol) { return tested.contains(symbol); });
    });
  });
}

/// `n / b * b` is no more than `n`.
bool undoesDivision(const Narrowing& product) {
  const auto undoes = [](Value quotient, Value factor) {
    return quotient->is(Form::Binary) && quotient->bare->op == ir::Operator::Divide &&
           quotient->bare->b->bare == factor->bare;
  };
  return product.right != nullptr &&
         (undoes(product.left, product.right) || undoes(product.right, product.left));
}

void checkSize(Inquiry& inquiry, const Run& run, const Occurrence& call) {
  const Narrowing& narrowing = run.history.narrowings[call.size->narrowing];
  if (!run.terms.possible(narrowing.when & call.when)) return;
  if (!narrowing.exact &&
      (&run != &inquiry.evidence().survey || !isUnbounded(run.terms, narrowing.left) ||
       (narrowing.right != nullptr && !isUnbounded(run.terms, narrowing.right)) ||
       undoesDivision(narrowing) || isChecked(run.terms, narrowing, call.when)))
    return;
  const std::string what =
      narrowing.exact ? "loses its high bits: " + toString(*narrowing.exact) + " does not fit"
                      : "wraps for large inputs before it is widened";
  Report report{"size-overflow", &call,
                "the size for " + call.name().str() +
                    (narrowing.right != nullptr ? " is computed in 32 bits and "
                                                : " is cut to 32 bits and ") +
                    what};
  inquiry.narrate(
      report.steps, {.path = narrowing.path},
      narrowing.right != nullptr ? "this is computed in 32 bits" : "this is cut to 32 bits");
  inquiry.narrate(report.steps, call, call.name().str() + " takes the result as a 64-bit size");
  report.fix = narrowing.right != nullptr ? "Cast the first operand to size_t."
                                          : "Keep the value in a size_t.";
  report.at = inquiry.site({.path = narrowing.path});
  // The callers of one module's wrappers share its habit of counting in 32 bits.
  const std::string module = inquiry.site(call).file;
  report.cause = module != report.at->file && !narrowing.exact
                     ? "32-bit counts that reach " + module
                     : "32-bit sizes in " + inquiry.functionAt({.path = narrowing.path});
  inquiry.report(std::move(report));
}

}  // namespace

void checkSizeOverflow(Inquiry& inquiry) {
  // The scenario's numbers may show a wrap that the source alone does not.
  for (const Run* run : {&inquiry.evidence().count, &inquiry.evidence().survey}) {
    llvm::DenseSet<std::pair<PathId, PathId>> seen;
    for (const Occurrence& call : run->history.occurrences)
      if (call.size != nullptr && call.size->narrowing != 0 &&
          seen.insert({call.path, run->history.narrowings[call.size->narrowing].path}).second)
        checkSize(inquiry, *run, call);
  }
}

}  // namespace vramscope::lint
