#include "rules/gate/solver.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/StringExtras.h>

#include "rules/solver/translation.h"

namespace vramscope::gate {

struct Solver::Context {
  z3::context z3;
  uint64_t spent = 0;  ///< Of Z3's units of work.
};

namespace {

/// Z3's work is limited and not its time, so that a busy machine gives the same verdict. These are
/// for one question with linear arithmetic, for one with any, and for all of them together.
constexpr unsigned kLinearWork = 20'000'000;
constexpr unsigned kWork = 1'600'000;
constexpr uint64_t kAllWork = 80'000'000;
/// It does about 4,000 a millisecond, but does not count all of its arithmetic.
constexpr unsigned kLeastWorkPerMillisecond = 500;
/// The ranges in which an example's numbers are sought, the easiest to read first.
constexpr auto kRanges = std::to_array<std::pair<int, int>>({{1, 8}, {0, 8}, {0, 1 << 20}});

/// What the solver's context has done so far.
uint64_t workOf(const z3::solver& solver) {
  const z3::stats stats = solver.statistics();
  for (unsigned i = 0; i < stats.size(); ++i)
    if (stats.key(i) == "rlimit count" && stats.is_uint(i)) return stats.uint_value(i);
  return 0;
}

/// One question. It looks at no more of the formulas than their difference needs.
class Question {
 public:
  Question(z3::context& z3, uint64_t& spent, Alignment& aligned,
           const BySide<std::vector<FormulaId>>& terms, FormulaId more)
      : z3_(z3),
        spent_(spent),
        aligned_(aligned),
        terms_(terms),
        more_(more),
        linear_(z3, aligned.nodes, Translation::Precision::Linear),
        rough_(z3, aligned.nodes, Translation::Precision::OneTurn),
        exact_(z3, aligned.nodes, Translation::Precision::Exact),
        deciding_(unknownsOf(more)) {}

  Answer ask(llvm::ArrayRef<FormulaId> success, bool seeksExample) {
    assume(idleAmong(deciding_));
    std::optional<z3::model> model;
    if (solve(linear_, more_, {}, model) == z3::unsat ||
        (assume(success) && solve(linear_, more_, {}, model) == z3::unsat))
      return {.isProven = true};
    Answer answer;
    if (model) answer.values = valuesIn(*model, linear_);
    if (!seeksExample) return answer;
    if (std::optional<z3::model> other;
        !linear_.axioms().empty() && solve(rough_, more_, {}, other) == z3::unsat)
      return {.isProven = true};
    for (size_t range = 0; model && !answer.witness && range <= kRanges.size(); ++range)
      if (std::optional<z3::model> example;
          solve(exact_, more_, within(deciding_, range), example) == z3::sat && isSure(*example)) {
        answer.values = valuesIn(*example, exact_);
        answer.witness = witnessOf(*example);
      }
    if (!answer.witness) answer.obstacle = model ? describeUnshared() : "";
    return answer;
  }

 private:
  using Unknowns = llvm::SetVector<FormulaId>;
  using Constraints = std::vector<z3::expr>;

  Unknowns unknownsOf(llvm::ArrayRef<FormulaId> roots) const {
    Unknowns unknowns;
    for (const FormulaId id : partsOf(aligned_.nodes, roots, false))
      if (aligned_.nodes[id].isUnknown()) unknowns.insert(id);
    return unknowns;
  }

  /// That there is work to do, as far as these unknowns bear on it.
  std::vector<FormulaId> idleAmong(const Unknowns& unknowns) {
    std::vector<FormulaId> works;
    for (const FormulaId idle : Unknowns(llvm::from_range, aligned_.idle))
      if (llvm::any_of(unknownsOf(idle), [&](FormulaId id) { return unknowns.contains(id); }))
        works.push_back(aligned_.formulas.negation(idle));
    return works;
  }

  /// Assumptions that leave no run would prove anything, so they are not made.
  bool assume(llvm::ArrayRef<FormulaId> more) {
    const size_t before = assumed_.size();
    llvm::copy_if(more, std::back_inserter(assumed_), [](FormulaId id) { return id != 1; });
    if (std::optional<z3::model> model;
        assumed_.size() != before && solve(linear_, 1, {}, model) != z3::sat)
      assumed_.resize(before);
    return assumed_.size() != before;
  }

  z3::check_result solve(Translation& translation, FormulaId goal, const Constraints& constraints,
                         std::optional<z3::model>& model, llvm::ArrayRef<FormulaId> beside = {}) {
    z3::solver solver(z3_, z3::solver::simple());
    z3::params limits(z3_);
    const unsigned work =
        &translation == &linear_ || linear_.axioms().empty() ? kLinearWork : kWork;
    limits.set("rlimit", work);
    limits.set("timeout", work / kLeastWorkPerMillisecond);
    solver.set(limits);
    Unknowns held(llvm::from_range, assumed_);
    held.insert(goal);
    std::vector<FormulaId> roots(held.begin(), held.end());
    llvm::append_range(roots, beside);
    for (size_t known = 0; std::exchange(known, roots.size()) != roots.size();)
      for (const FormulaId part : partsOf(aligned_.nodes, roots, false))
        for (const auto& [id, fact] : llvm::make_range(aligned_.facts.equal_range(part)))
          if (held.insert(fact)) roots.push_back(fact);
    for (const FormulaId id : held) solver.add(translation.truth(id).simplify());
    for (const FormulaId id : unknownsOf(roots)) {
      const FormulaNode& node = aligned_.nodes[id];
      solver.add(translation.number(id) >= translation.constant(toWide(node.low)));
      solver.add(translation.number(id) <= translation.constant(toWide(node.high)));
    }
    for (const z3::expr& axiom : translation.axioms()) solver.add(axiom);
    for (const z3::expr& constraint : constraints) solver.add(constraint);
    const uint64_t before = workOf(solver);
    const z3::check_result result = solver.check();
    spent_ += result == z3::unknown ? work : workOf(solver) - before;
    if (result == z3::sat) model = solver.get_model();
    return result;
  }

  Constraints within(const Unknowns& unknowns, size_t range) {
    Constraints constraints;
    for (const FormulaId id : unknowns)
      if (const FormulaNode& node = aligned_.nodes[id];
          range < kRanges.size() && node.op < FormulaOp::Function && !node.isFlag() &&
          toWide(node.low) <= kRanges[range].second && toWide(node.high) >= kRanges[range].first)
        constraints.push_back(exact_.number(id) >= kRanges[range].first &&
                              exact_.number(id) <= kRanges[range].second);
    return constraints;
  }

  Constraints asIn(const z3::model& model, llvm::function_ref<bool(FormulaId)> wanted) {
    Constraints constraints;
    for (const FormulaId id : llvm::make_filter_range(deciding_, wanted))
      constraints.push_back(exact_.number(id) == model.eval(exact_.number(id), true));
    return constraints;
  }

  /// Whether the head has more with these inputs, whatever all other unknowns are.
  bool isSure(const z3::model& example) {
    const Unknowns varying = varyingIn(more_);
    // Data that only the head reads is free too, if nothing in the base can be the same in
    // disguise.
    const bool isAllNew = unknownsOf(aligned_.nodes[more_].a).empty();
    const auto isFixed = [&](FormulaId id) {
      return !varying.contains(id) &&
             (aligned_.isFree(id) || (isAllNew && aligned_.nodes[id].op == FormulaOp::Data));
    };
    std::optional<z3::model> other;
    return llvm::all_of(deciding_, isFixed) || solve(exact_, aligned_.formulas.negation(more_),
                                                     asIn(example, isFixed), other) == z3::unsat;
  }

  /// What the program works out inside a sum alone may differ from turn to turn.
  Unknowns varyingIn(FormulaId root) const {
    Unknowns varying = deciding_;
    varying.remove_if([&](FormulaId id) { return aligned_.nodes[id].op == FormulaOp::Input; });
    llvm::SetVector<FormulaId> outside;
    outside.insert(root);
    for (size_t i = 0; i < outside.size(); ++i)  // NOLINT(modernize-loop-convert): it grows
      if (const FormulaNode& node = aligned_.nodes[outside[i]]; node.op == FormulaOp::Sum)
        outside.insert(node.b);
      else if (!node.isUnknown())
        outside.insert_range(std::array{node.a, node.b, node.c});
    varying.set_subtract(outside);
    return varying;
  }

  BySide<std::vector<Wide>> valuesIn(const z3::model& model, Translation& translation) {
    BySide<std::vector<Wide>> values;
    for (const Side side : {kBase, kHead})
      for (const FormulaId term : terms_[side])
        values[side].push_back(translation.valueIn(model, term));
    return values;
  }

  /// The sums have the terms that did not change too, so their inputs need values as well.
  Witness witnessOf(const z3::model& example) {
    const auto all = llvm::to_vector(llvm::concat<const FormulaId>(terms_[kBase], terms_[kHead]));
    Unknowns rest = unknownsOf(all);
    rest.set_subtract(deciding_);
    std::optional<z3::model> whole = example;
    for (const size_t range : {size_t{0}, kRanges.size()}) {
      Constraints constraints = asIn(example, [](FormulaId) { return true; });
      llvm::append_range(constraints, within(rest, range));
      if (rest.empty() || solve(exact_, more_, constraints, whole, all) == z3::sat) break;
    }
    Witness witness;
    for (const FormulaId id : llvm::concat<const FormulaId>(deciding_, rest)) {
      const FormulaNode& node = aligned_.nodes[id];
      const bool decides = deciding_.contains(id);
      if ((node.op != FormulaOp::Input && (node.op != FormulaOp::Data || !decides)) ||
          llvm::is_contained(llvm::make_first_range(witness.inputs), node.name))
        continue;
      witness.inputs.emplace_back(node.name, toNumber(exact_.valueIn(*whole, id)));
      if (decides) ++witness.deciding;
    }
    const BySide<std::vector<Wide>> values = valuesIn(*whole, exact_);
    for (const auto [side, total] : {std::pair(kBase, &witness.before), {kHead, &witness.after}})
      *total = std::clamp<Wide>(llvm::sum_of(values[side]), 0, UINT64_MAX);
    return witness;
  }

  std::string describeUnshared() const {
    constexpr size_t kMostNames = 3;
    llvm::SetVector<llvm::StringRef> names;
    for (const FormulaId id : deciding_)
      if (!aligned_.isFree(id) && !aligned_.nodes[id].name.empty())
        names.insert(aligned_.nodes[id].name);
    return names.empty()
               ? "what differs from one turn of a loop to the next"
               : "`" + llvm::join(names.getArrayRef().take_front(kMostNames), "`, `") + "`";
  }

  z3::context& z3_;
  uint64_t& spent_;
  Alignment& aligned_;
  const BySide<std::vector<FormulaId>>& terms_;
  FormulaId more_;
  Translation linear_;
  Translation rough_;
  Translation exact_;
  Unknowns deciding_;
  std::vector<FormulaId> assumed_;
};

}  // namespace

Solver::Solver() = default;
Solver::~Solver() = default;

Answer Solver::compare(Alignment& aligned, const BySide<std::vector<FormulaId>>& terms,
                       llvm::ArrayRef<FormulaId> success, bool seeksExample) {
  std::map<FormulaId, int> surplus;
  for (const Side side : {kBase, kHead})
    for (const FormulaId term : terms[side]) surplus[term] += side == kHead ? 1 : -1;
  Formulas& formulas = aligned.formulas;
  BySide<FormulaId> sums{};
  for (const auto [term, times] : surplus) {
    FormulaId& sum = sums[times > 0 ? kHead : kBase];
    sum = formulas.add(sum, formulas.times(formulas.number(std::abs(times)), term));
  }
  if (sums[kHead] == 0) return {.isProven = true};
  if (context_ == nullptr) context_ = std::make_unique<Context>();
  const FormulaId more = formulas.less(sums[kBase], sums[kHead]);
  Answer answer;
  if (context_->spent < kAllWork)
    answer =
        Question(context_->z3, context_->spent, aligned, terms, more).ask(success, seeksExample);
  if (!answer.isProven && !answer.witness && answer.obstacle.empty())
    answer.obstacle = "arithmetic that is too hard for the solver";
  return answer;
}

}  // namespace vramscope::gate
