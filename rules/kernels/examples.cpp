#include "rules/kernels/examples.h"

#include <llvm/ADT/StringSwitch.h>

#include "rules/solver/translation.h"

namespace vramscope::kernels {
namespace {

/// Z3's work for one question, so that a busy machine finds the same. Those that it answers at all
/// take a few thousand. It does not count all of its arithmetic, so there is a limit on time too.
constexpr unsigned kWork = 40'000;
constexpr unsigned kMilliseconds = 1'000;
/// After so many questions that were too hard, no more are asked of one entry.
constexpr unsigned kMostFailures = 3;
constexpr Wide kSmallInput = 1000;

/// Code may fairly take it that there is some work, and that the card is a real one.
std::pair<Wide, Wide> rangeOf(const FormulaNode& input) {
  if (input.isFlag()) return {0, 1};
  return llvm::StringSwitch<std::pair<Wide, Wide>>(input.name)
      .Case("maxThreadsPerBlock", {1024, 1024})
      .Case("maxThreadsPerMultiProcessor", {1024, 2048})
      .Case("warpSize", {32, 32})
      .Case("deviceCount", {1, 8})
      .Case("argc", {1, 32})
      .Default({8, 1 << 20});
}

}  // namespace

struct Examples::Context {
  z3::context z3;
};

Examples::Examples(Accesses& accesses) : accesses_(accesses) {}
Examples::~Examples() = default;

std::optional<Example> Examples::find(FormulaId goal, llvm::ArrayRef<FormulaId> inputs,
                                      llvm::ArrayRef<FormulaId> shown) {
  if (goal == 0 || failures_ == kMostFailures) return std::nullopt;
  if (goal == 1 && shown.empty()) return Example();
  if (context_ == nullptr) context_ = std::make_unique<Context>();
  z3::context& z3 = context_->z3;
  Translation translation(z3, accesses_.nodes(), Translation::Precision::Exact);
  z3::solver solver(z3, z3::solver::simple());
  z3::params limits(z3);
  limits.set("rlimit", kWork);
  limits.set("timeout", kMilliseconds);
  solver.set(limits);
  solver.add(translation.truth(goal).simplify());
  for (const FormulaId id : partsOf(accesses_.nodes(), goal, false))
    if (const FormulaNode& node = accesses_.nodes()[id]; node.isUnknown()) {
      const auto [low, high] = llvm::is_contained(inputs, id)
                                   ? rangeOf(node)
                                   : std::pair(toWide(node.low), toWide(node.high));
      solver.add(translation.constant(low) <= translation.number(id) &&
                 translation.number(id) <= translation.constant(high));
    }
  const z3::check_result result = solver.check();
  if (result == z3::unknown) ++failures_;
  if (result != z3::sat) return std::nullopt;
  z3::model model = solver.get_model();
  // Small numbers are easier to follow.
  for (const FormulaId id : inputs)
    solver.add(translation.number(id) <=
               translation.constant(std::max(rangeOf(accesses_.nodes()[id]).first, kSmallInput)));
  if (!inputs.empty() && !shown.empty() && solver.check() == z3::sat) model = solver.get_model();
  Example example;
  for (const FormulaId id : llvm::concat<const FormulaId>(inputs, shown))
    example[id] = translation.valueIn(model, id);
  return example;
}

}  // namespace vramscope::kernels
