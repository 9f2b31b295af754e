#include "rules/gate/growth.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/Sequence.h>
#include <llvm/ADT/StringExtras.h>

#include <set>

#include "analyzer/symbolic/term.h"

namespace vramscope::gate {
namespace {

/// After so many examples for one sum, all that is new or changed in it is blamed.
constexpr unsigned kMostExamples = 6;

bool haveSameValues(const Map& base, const Map& head) {
  return std::ranges::all_of(base.inputs, [&](const Input& before) {
    const auto after = std::ranges::find(head.inputs, before.name, &Input::name);
    return after == head.inputs.end() || after->value == before.value;
  });
}

bool givesValues(const Map& map) {
  return llvm::any_of(map.inputs, [](const Input& one) { return one.value || one.atLeast; });
}

std::vector<FormulaId> termsOf(const std::vector<Item>& items, llvm::ArrayRef<size_t> chosen,
                               Occasion occasion) {
  std::vector<FormulaId> terms;
  for (const size_t index : chosen)
    terms.push_back(items[index].times[static_cast<size_t>(occasion)]);
  return terms;
}

}  // namespace

Prover::Prover(const Map& base, const Map& head)
    : head_(head),
      before_(base),
      after_(head),
      sameValues_(haveSameValues(base, head)),
      haveFormulas_(base.coverage.hasFormulas && head.coverage.hasFormulas),
      hasValues_(givesValues(base) || givesValues(head)) {}

void Prover::setEntries(const Entry* before, const Entry* after) {
  before_.entry = before;
  after_.entry = after;
}

std::vector<std::optional<Growth>> Prover::findGrowth(BySide<std::vector<Item>> items) {
  const auto lacksTimes = [](const Item& item) { return item.times.empty(); };
  if (llvm::any_of(llvm::concat<Item>(items[kBase], items[kHead]), lacksTimes)) useText(items);
  const std::vector<Item>& head = items[kHead];
  std::set<std::pair<unsigned, unsigned>> ranks;
  for (Item& item : items[kHead]) {
    const Item* twin = item.twin ? &items[kBase][*item.twin] : nullptr;
    item.isAsBefore = twin != nullptr && isSame(*twin, item);
    if (item.isAsBefore && twin->slowness >= item.slowness && twin->recurrence >= item.recurrence)
      continue;
    for (const unsigned slowness : {0U, item.slowness})
      for (const unsigned recurrence : {0U, item.recurrence}) ranks.emplace(slowness, recurrence);
  }
  std::vector<std::optional<Growth>> found(head.size());
  for (const auto [slowness, recurrence] : ranks) {
    Indexes chosen;
    for (const Side side : {kBase, kHead})
      for (const auto [index, item] : llvm::enumerate(items[side]))
        if (item.slowness >= slowness && item.recurrence >= recurrence)
          chosen[side].push_back(index);
    for (const unsigned occasion : llvm::seq(kOccasions))
      blame(items, chosen, static_cast<Occasion>(occasion), slowness != 0, found);
  }

  const std::optional<Witness> counted = countUnderScenario(items);
  for (const auto [item, growth] : llvm::zip(head, found)) {
    const Amount was = item.twin ? items[kBase][*item.twin].count : 0;
    if (counted && counted->after > counted->before && item.count > was &&
        !(growth && growth->witness))
      growth = {.witness = counted};
    // What is new does not pass for the reason that no run comes to it.
    if (!growth && !item.twin && llvm::all_of(llvm::seq(kOccasions), [&](unsigned occasion) {
          return compare({{{}, {item.times[occasion]}}}, static_cast<Occasion>(occasion),
                         termsOf(items[kBase],
                                 llvm::to_vector(llvm::index_range(0, items[kBase].size())),
                                 static_cast<Occasion>(occasion)))
              .isProven;
        }))
      growth.emplace();
  }
  return found;
}

void Prover::useText(BySide<std::vector<Item>>& items) {
  // What has become too large for a formula, or has ceased to be, is not as it was.
  for (Item& item : items[kHead])
    if (item.twin && haveFormulas_ && item.times.empty() != items[kBase][*item.twin].times.empty())
      item.turns = "a count that has no formula";
  for (const auto [side, revision] : {std::pair(kBase, &before_), {kHead, &after_}})
    for (Item& item : items[side]) {
      Formulas& formulas = revision->formulas;
      FormulaId times = item.condition.empty() ? 1 : formulas.function(item.condition, {}, 0, 1);
      if (!item.turns.empty())
        times = formulas.times(times, formulas.function(item.turns, {}, 1, kMostTurns));
      if (item.count && sameValues_ && item.condition.empty() &&
          (!hasValues_ || item.turns.empty()))
        times = formulas.number(*item.count);
      item.times.assign(kOccasions, times);
    }
}

bool Prover::isSame(const Item& before, const Item& after) {
  return llvm::all_of(llvm::zip(before.times, after.times), [&](const auto& pair) {
    const auto [was, is] = pair;
    const Alignment aligned({&before_, &after_}, {{{was}, {is}}});
    return aligned(kBase, was) == aligned(kHead, is);
  });
}

Answer Prover::compare(const BySide<std::vector<FormulaId>>& terms, Occasion occasion,
                       llvm::ArrayRef<FormulaId> context, bool seeksExample) {
  BySide<std::vector<FormulaId>> others = {context.vec(), {}};
  BySide<FormulaId> success = {1, 1};
  for (const auto [side, revision] : {std::pair(kBase, &before_), {kHead, &after_}}) {
    if (revision->entry != nullptr && !revision->entry->success.empty())
      success[side] = revision->entry->success[static_cast<size_t>(occasion)];
    others[side].push_back(success[side]);
  }
  Alignment aligned({&before_, &after_}, terms, others);
  BySide<std::vector<FormulaId>> merged;
  for (const Side side : {kBase, kHead}) {
    for (const FormulaId term : terms[side]) merged[side].push_back(aligned(side, term));
    success[side] = aligned(side, success[side]);
  }
  Answer answer = solver_.compare(aligned, merged, success, seeksExample);
  if (answer.witness) answer.witness->occasion = occasion;
  return answer;
}

void Prover::blame(const BySide<std::vector<Item>>& items, Indexes chosen, Occasion occasion,
                   bool isSlower, std::vector<std::optional<Growth>>& found) {
  const std::vector<FormulaId> context = termsOf(items[kBase], chosen[kBase], occasion);
  const auto twinOf = [&](size_t index) {
    const std::optional<size_t> twin = items[kHead][index].twin;
    return twin ? llvm::find(chosen[kBase], *twin) : chosen[kBase].end();
  };
  const auto isAsBefore = [&](size_t index) {
    return items[kHead][index].isAsBefore && twinOf(index) != chosen[kBase].end();
  };
  const auto dropWithTwins = [&](llvm::function_ref<bool(size_t)> drops) {
    std::erase_if(chosen[kHead], [&](size_t index) {
      if (!drops(index)) return false;
      if (const auto twin = twinOf(index); twin != chosen[kBase].end()) chosen[kBase].erase(twin);
      return true;
    });
  };
  const auto ask = [&](const Indexes& of) {
    return compare(
        {termsOf(items[kBase], of[kBase], occasion), termsOf(items[kHead], of[kHead], occasion)},
        occasion, context);
  };
  const Indexes all = chosen;
  dropWithTwins(isAsBefore);
  const Indexes changed = chosen;
  // Most changes are proven harmless one call path at a time, which is far easier than their sum.
  dropWithTwins([&](size_t index) {
    if (twinOf(index) == chosen[kBase].end()) return false;
    const FormulaId was = termsOf(items[kBase], *twinOf(index), occasion).front();
    const FormulaId is = termsOf(items[kHead], index, occasion).front();
    const auto [known, isNew] = provenPairs_.try_emplace({was, is, occasion});
    if (isNew) known->second = compare({{{was}, {is}}}, occasion, context, false).isProven;
    return known->second;
  });
  for (unsigned round = 1;; ++round) {
    dropWithTwins([&](size_t index) { return found[index].has_value(); });
    if (chosen[kHead].empty()) return;
    Answer answer = ask(chosen);
    if (answer.isProven) return;
    // What the other paths have lost may make up for it.
    if (round == 1 && changed != chosen) {
      const Answer wider = ask(changed);
      if (wider.isProven) return;
      if (!wider.witness) answer.obstacle = wider.obstacle;
      answer.witness = wider.witness;
    }
    const auto grows = [&](size_t position) {
      const auto twin = twinOf(chosen[kHead][position]);
      return answer.values[kHead][position] >
             (twin != chosen[kBase].end() ? answer.values[kBase][twin - chosen[kBase].begin()] : 0);
    };
    const auto positions = llvm::seq(chosen[kHead].size());
    const bool blamesAll =
        round == kMostExamples || answer.values[kHead].empty() || llvm::none_of(positions, grows);
    // The numbers of an example are those of the whole call, where they can be had.
    if (answer.witness) answer.witness->isOfChanged = round > 1 || all != changed;
    if (answer.witness && round == 1 && all != changed)
      if (const Answer whole = ask(all); whole.witness) answer.witness = whole.witness;
    for (const size_t position : positions)
      if (blamesAll || grows(position))
        found[chosen[kHead][position]] = {answer.witness, answer.obstacle, isSlower};
  }
}

std::optional<Witness> Prover::countUnderScenario(const BySide<std::vector<Item>>& items) const {
  if (!sameValues_ || !hasValues_) return std::nullopt;
  BySide<std::vector<Amount>> counts;
  for (const Side side : {kBase, kHead})
    for (const Item& item : items[side]) counts[side].push_back(item.count);
  for (const auto [index, item] : llvm::enumerate(items[kHead]))
    if (item.twin && !item.count && !counts[kBase][*item.twin])
      counts[kHead][index] = counts[kBase][*item.twin] = 0;
  Witness witness;
  for (const auto [side, total] : {std::pair(kBase, &witness.before), {kHead, &witness.after}})
    for (const Amount count : counts[side]) {
      if (!count) return std::nullopt;
      *total = llvm::SaturatingAdd(*total, *count);
    }
  for (const Input& input : head_.inputs)
    if (input.value) witness.inputs.emplace_back(input.name, *input.value);
  witness.deciding = witness.inputs.size();
  return witness;
}

Answer Prover::compareSizes(const Event& before, const Event& after) {
  if (before.size.formulas.empty() || before.size.formulas.size() != after.size.formulas.size() ||
      before.times.empty() || after.times.empty())
    return {.obstacle = "sizes whose formulas are not known"};
  const auto asked = [](Revision& revision, const Event& event, FormulaId size) {
    Formulas& formulas = revision.formulas;
    FormulaId senseless = 0;
    for (const FormulaId id : partsOf(revision.nodes, size, false))
      if (formulas[id].isUnknown()) senseless = formulas.either(formulas.less(id, 0), senseless);
    const FormulaId idle = formulas.either(formulas.less(event.times.front(), 1),
                                           formulas.either(formulas.less(size, 1), senseless));
    return formulas.make(FormulaOp::Unless, size, idle);
  };
  for (const auto [was, is] : llvm::zip(before.size.formulas, after.size.formulas))
    if (Answer answer = compare({{{was}, {is}}}, Occasion::FirstCall, asked(before_, before, was));
        !answer.isProven)
      return answer;
  return {.isProven = true};
}

std::string describe(const Witness& witness) {
  constexpr size_t kMostInputs = 5;
  std::vector<std::string> values;
  for (const auto& [name, value] :
       llvm::ArrayRef(witness.inputs).take_front(std::min(witness.deciding, kMostInputs)))
    values.push_back("`" + name + "` = " +
                     (std::holds_alternative<double>(value) ? toString(std::get<double>(value))
                                                            : toString(toWide(value))));
  if (witness.deciding > kMostInputs) values.emplace_back("more");
  std::string text = witness.occasion == Occasion::FirstCall ? "" : "in a later call, ";
  if (!values.empty()) text += "with " + llvm::join(values, ", ") + ", ";
  return text + std::to_string(witness.before) + " before and " + std::to_string(witness.after) +
         " now";
}

}  // namespace vramscope::gate
