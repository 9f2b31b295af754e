#include "rules/gate/conditions.h"

#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <set>

#include "analyzer/symbolic/term.h"

namespace vramscope::gate {
namespace {

Edge negated(Edge edge) { return edge ^ 1U; }

int64_t valueOf(const Number& number) {
  return std::visit([](auto value) { return static_cast<int64_t>(value); }, number);
}

bool hasTerm(const Frequency& frequency, const std::string& term) {
  return std::ranges::count(frequency.tests, term, &Criterion::term) != 0;
}

/// The base's name for each term of the head that was renamed.
std::map<std::string, std::string> aliasesOf(const Frequency& before, const Frequency& after) {
  std::map<std::string, std::string> aliases;
  std::set<std::string> taken;
  for (const Criterion& test : after.tests) {
    if (hasTerm(before, test.term)) continue;
    for (const Criterion& former : before.tests)
      if (former.shape == test.shape && !aliases.contains(test.term) &&
          !hasTerm(after, former.term) && taken.insert(former.term).second)
        aliases[test.term] = former.term;
  }
  return aliases;
}

bool keepsTerm(const Frequency& after, const std::map<std::string, std::string>& aliases,
               const std::string& term) {
  return hasTerm(after, term) || llvm::is_contained(llvm::make_second_range(aliases), term);
}

}  // namespace

InputSets::Shift InputSets::compare(const Frequency& before, const Frequency& after, bool resized) {
  if (before.when.empty() || after.when.empty()) return {};
  const Aliases aliases = aliasesOf(before, after);
  const Inputs was = build(before, {});
  const Inputs is = build(after, aliases);
  Edge assumed = kTrueEdge;
  // A loop with a lower bound gets to no turn that it did not get to before.
  const bool shortened = !after.turns.empty() && !turnsMore(before, after);
  for (const Criterion& test : before.tests) {
    const bool ofSize = resized && test.equals && valueOf(*test.equals) == 0;
    const bool ofBound = shortened && test.shape == before.turnsShape;
    if ((ofSize || ofBound) && !keepsTerm(after, aliases, test.term))
      assumed = diagrams_.conjoin(assumed, negated(variableOf(test.term, test)));
  }
  Shift shift;
  for (size_t i = 0; i < kOccasions; ++i) {
    shift.gained[i] = diagrams_.conjoin(assumed, diagrams_.conjoin(is[i], negated(was[i])));
    shift.lost[i] = diagrams_.conjoin(was[i], negated(is[i]));
  }
  // An entry that has no globals is not called with other inputs.
  if (const auto other = static_cast<size_t>(Occasion::OtherCall); was[other] == kFalseEdge)
    shift.gained[other] = kFalseEdge;
  return shift;
}

void InputSets::cancel(Inputs& gained, Inputs& lost) {
  for (size_t i = 0; i < kOccasions; ++i) {
    const Edge rest = diagrams_.conjoin(gained[i], negated(lost[i]));
    lost[i] = diagrams_.conjoin(lost[i], negated(gained[i]));
    gained[i] = rest;
  }
}

bool InputSets::possible(Edge inputs) {
  std::set<std::string> terms;
  for (const uint32_t variable : diagrams_.variablesOf({inputs}, diagrams_.size()))
    terms.insert(termOf_[variable]);
  for (const std::string& term : terms) inputs = diagrams_.conjoin(inputs, axiomsOf(term));
  return inputs != kFalseEdge;
}

InputSets::Inputs InputSets::build(const Frequency& frequency, const Aliases& aliases) {
  std::vector<Edge> tests;
  for (const Criterion& test : frequency.tests) {
    const auto alias = aliases.find(test.term);
    tests.push_back(variableOf(alias == aliases.end() ? test.term : alias->second, test));
  }
  std::vector<Edge> nodes = {kFalseEdge, kTrueEdge};
  for (size_t i = 0; i < frequency.decisions.size(); i += 3) {
    const Edge test = tests[frequency.decisions[i]];
    nodes.push_back(
        diagrams_.disjoin(diagrams_.conjoin(negated(test), nodes[frequency.decisions[i + 1]]),
                          diagrams_.conjoin(test, nodes[frequency.decisions[i + 2]])));
  }
  Inputs inputs{};
  for (const auto [index, node] : llvm::enumerate(frequency.when)) inputs[index] = nodes[node];
  return inputs;
}

Edge InputSets::variableOf(const std::string& term, const Criterion& test) {
  const std::pair key = test.below    ? std::pair(Relation::Below, valueOf(*test.below))
                        : test.equals ? std::pair(Relation::Equals, valueOf(*test.equals))
                                      : std::pair(Relation::Itself, int64_t{0});
  const auto [entry, isNew] = variables_[term].try_emplace(key, termOf_.size());
  if (isNew) termOf_.push_back(term);
  return diagrams_.make(entry->second, kFalseEdge, kTrueEdge);
}

Edge InputSets::axiomsOf(const std::string& term) {
  const auto& tests = variables_[term];
  if (tests.size() < 2) return kTrueEdge;
  // Every value passes the same tests as some value next to a constant.
  Edge any = kFalseEdge;
  for (const auto& near : llvm::make_first_range(tests)) {
    for (const int offset : {-1, 0, 1}) {
      const Wide value = Wide{near.second} + offset;
      Edge all = kTrueEdge;
      for (const auto& [test, variable] : tests) {
        const bool holds =
            test.first == Relation::Below ? value < test.second : value == test.second;
        all = diagrams_.conjoin(all, diagrams_.make(variable, holds ? kFalseEdge : kTrueEdge,
                                                    holds ? kTrueEdge : kFalseEdge));
      }
      any = diagrams_.disjoin(any, all);
    }
  }
  return any;
}

bool losesTest(const Frequency& before, const Frequency& after) {
  if (before.empty() || after.empty() || (!before.when.empty() && !after.when.empty()))
    return false;
  const std::map<std::string, std::string> aliases = aliasesOf(before, after);
  return llvm::any_of(before.tests,
                      [&](const Criterion& test) { return !keepsTerm(after, aliases, test.term); });
}

bool turnsMore(const Frequency& before, const Frequency& after) {
  return before.turnsShape != after.turnsShape &&
         llvm::any_of(llvm::zip(before.turns, after.turns),
                      [](const auto& pair) { return std::get<1>(pair) > std::get<0>(pair); });
}

}  // namespace vramscope::gate
