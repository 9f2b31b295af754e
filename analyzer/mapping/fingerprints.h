#pragma once

// Hashes of how the survey's unknowns came about: of the code that was not run, and of all that it
// was given. The gate takes two unknowns for one only if these agree.

#include "analyzer/state/run.h"
#include "analyzer/summaries/slices.h"

namespace vramscope {

class Fingerprints {
 public:
  /// Unless it `followsOrigins`, all unknowns of one source are alike to it. `ofData` hashes the
  /// content of arrays, and what a variable held before; null stands for this one.
  Fingerprints(const Program& program, Slices& slices, const Run& run, bool followsOrigins,
               Fingerprints* ofData = nullptr)
      : program_(program),
        run_(run),
        terms_(run.terms),
        derivations_(run.derivations),
        slices_(slices),
        followsOrigins_(followsOrigins),
        data_(ofData != nullptr ? *ofData : *this) {}

  /// Of a symbol or an Apply. Empty if none of the program's code and values went into it.
  Fingerprint originOf(Value unknown);

 private:
  Fingerprint of(Value term);
  Fingerprint translate(Value term);
  Fingerprint ofSymbol(Value term);
  Fingerprint of(Cond condition);
  /// As a Reading has them.
  Fingerprint of(llvm::ArrayRef<Case> writes, Cond care);
  /// Of its writes alone.
  Fingerprint ofPast(const Reading& reading);
  Fingerprint of(const Reading& reading);
  /// Of those that may have changed its bytes, from one of them back.
  Fingerprint ofOverwrites(OverwriteId latest, const Reading& reading);
  /// Of what it leaves in some bytes; for no object, of its result.
  Fingerprint of(DerivationId id, const Reading& target);
  Place placeOf(const Derivation& derivation, const Reading& reading) const;
  Fingerprint ofCode(const Derivation& derivation, ObjectId object, Place place);

  const Program& program_;
  const Run& run_;
  Terms& terms_;
  const Derivations& derivations_;
  Slices& slices_;
  bool followsOrigins_;
  Fingerprints& data_;
  // A loop's turn computes a value from itself. That finds an empty entry here.
  llvm::DenseMap<Value, Fingerprint> values_;
  llvm::DenseMap<uint32_t, Fingerprint> conditions_;
  llvm::DenseMap<std::pair<OverwriteId, uint64_t>, Fingerprint> overwritten_;
  llvm::DenseMap<std::tuple<DerivationId, ObjectId, uint32_t>, Fingerprint> derived_;
};

/// Gives the unknowns of a survey their FormulaNode::shape.
class Origins {
 public:
  Origins(const Program& program, Summaries& summaries, const Run& run)
      : slices_(program, summaries),
        flat_(program, slices_, run, false),
        near_(program, slices_, run, true, &flat_),
        whole_(program, slices_, run, true) {}

  std::string shapeOf(Value unknown);

 private:
  Slices slices_;
  Fingerprints flat_;
  Fingerprints near_;  ///< It takes for data what other code has left in memory.
  Fingerprints whole_;
};

}  // namespace vramscope
