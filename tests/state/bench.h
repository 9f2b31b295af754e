#pragma once

#include "analyzer/state/state.h"

namespace vramscope::test {

/// The state of a run over a program with no code in it.
class Bench {
 public:
  Bench()
      : program_(std::array<const ir::Unit*, 1>{&unit_}, allocators_),
        scenario_({}),
        workspace_{program_, scenario_, {}},
        state_(workspace_, {}, catalog_, run_, kSurvey, surveyInputs) {}

  Terms& terms() { return run_.terms; }
  Store& store() { return state_.store; }
  PathState& flow() { return state_.flow; }
  const ir::Node& node() const { return program_.node(0); }

  Value number(Wide value) { return terms().constant(value, kLong); }
  Value input(const std::string& name, Scalar type = kLong) {
    return terms().symbol({.name = name, .source = Source::Parameter}, type);
  }
  Cond flag(const std::string& name) { return terms().truth(input(name, kBool)); }
  Value load(Value pointer) { return store().loadNumber(pointer, kLong, "loaded"); }
  /// What a load gives on the paths `when`.
  Value loadWhen(Cond when, Value pointer) {
    Value value = nullptr;
    flow().when(when, [&] { value = terms().simplify(load(pointer), when); });
    return value->bare;
  }

 private:
  ir::Unit unit_;
  cuda::Allocators allocators_;
  Program program_;
  Scenario scenario_;
  Workspace workspace_;
  InputCatalog catalog_;
  Run run_;
  State state_;
};

}  // namespace vramscope::test
