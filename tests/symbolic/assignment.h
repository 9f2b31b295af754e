#pragma once

#include <llvm/ADT/DenseMap.h>

#include "analyzer/symbolic/terms.h"
#include "tests/symbolic/native.h"

namespace vramscope::test {

/// Values for the symbols, and what integer terms and conditions come to under them. It walks a
/// term as it stands and computes natively, so it shares no arithmetic with Terms.
class Assignment {
 public:
  explicit Assignment(Terms& terms) : terms_(&terms) {}

  void set(Value symbol, Wide value) { known_[symbol] = value; }
  Native valueOf(Value term);
  /// An atom whose operand is undefined counts as false.
  bool holds(Cond condition);

 private:
  Native compute(Value term);

  Terms* terms_;
  llvm::DenseMap<Value, Native> known_;
};

}  // namespace vramscope::test
