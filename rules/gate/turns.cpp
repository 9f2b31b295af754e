#include "rules/gate/turns.h"

#include <llvm/ADT/StringRef.h>
#include <llvm/Support/MathExtras.h>

namespace vramscope::gate {
namespace {

/// The length of the first factor of a product.
size_t factorLength(llvm::StringRef product) {
  int depth = 0;
  for (size_t i = 0; i < product.size(); ++i) {
    if (product[i] == '(' || product[i] == '[') ++depth;
    if (product[i] == ')' || product[i] == ']') --depth;
    if (depth == 0 && product.substr(i).starts_with(" * ")) return i;
  }
  return product.size();
}

}  // namespace

Turns turnsOf(const Event& event) {
  if (event.countExpr.empty()) return {.openFactors = event.inLoop ? 1U : 0U};
  return turnsOf(event.countExpr);
}

Turns turnsOf(const std::string& countExpr) {
  Turns turns;
  for (llvm::StringRef rest = countExpr; !rest.empty(); rest.consume_front(" * ")) {
    const llvm::StringRef factor = rest.take_front(factorLength(rest));
    rest = rest.drop_front(factor.size());
    uint64_t number = 0;
    if (factor.getAsInteger(10, number))
      ++turns.openFactors;
    else
      turns.constant = llvm::SaturatingMultiply(turns.constant, number);
  }
  return turns;
}

}  // namespace vramscope::gate
