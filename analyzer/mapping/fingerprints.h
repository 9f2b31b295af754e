#pragma once

// Hashes of how the survey's unknowns came about: of the code that was not run, and of all that it
// was given. The gate takes two unknowns for one only if these agree.

#include "analyzer/state/run.h"
#include "analyzer/summaries/slices.h"

namespace vramscope {

class Fingerprints {
 public:
  Fingerprints(const Program& program, Summaries& summaries, const Run& run)
      : program_(program),
        run_(run),
        terms_(run.terms),
        derivations_(run.derivations),
        slices_(program, summaries) {}

  /// Of a symbol or an Apply, as FormulaNode::shape has it. Empty if none of the program's code and
  /// values went into it.
  std::string shapeOf(Value unknown);

 private:
  Fingerprint originOf(Value unknown);
  Fingerprint of(Value term);
  Fingerprint translate(Value term);
  Fingerprint ofSymbol(Value term);
  Fingerprint of(Cond condition);
  /// As a Reading has them.
  Fingerprint of(llvm::ArrayRef<Case> writes, Cond care);
  Fingerprint of(const Reading& reading);
  /// Of what it leaves in an object; for 0, of its result.
  Fingerprint of(DerivationId id, ObjectId object);
  Fingerprint ofCode(const Derivation& derivation, std::optional<uint32_t> slot);

  const Program& program_;
  const Run& run_;
  Terms& terms_;
  const Derivations& derivations_;
  Slices slices_;
  // A loop's turn computes a value from itself. That finds an empty entry here.
  llvm::DenseMap<Value, Fingerprint> values_;
  llvm::DenseMap<uint32_t, Fingerprint> conditions_;
  llvm::DenseMap<std::pair<DerivationId, uint32_t>, Fingerprint> derived_;
};

}  // namespace vramscope
