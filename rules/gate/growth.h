#pragma once

// The gate's one question: can one call now do more of something than it did?

#include "rules/gate/solver.h"

namespace vramscope::gate {

/// One call path that counts, such as that of an allocation inside a lock.
struct Item {
  Times times;
  /// What stands in for `times` unless every item has them: texts, and a number under the scenario.
  std::string condition;
  std::string turns;
  Amount count;
  /// One of a lower rank may take the place of one of a higher rank, and not the other way round.
  unsigned slowness = 0;
  unsigned recurrence = 0;
  std::optional<size_t> twin;  ///< Of one of the head: the item of the base that it was.
  bool isAsBefore = false;     ///< Its formulas are those of its twin. The prover sets this.
};

/// Why an item of the head is not shown to be harmless.
struct Growth {
  std::optional<Witness> witness;
  std::string obstacle;   ///< As in Answer.
  bool isSlower = false;  ///< There are no more in all, but more of its rank.
};

class Prover {
 public:
  Prover(const Map& base, const Map& head);

  /// Whether both maps give their inputs the same values, so that their numbers can be compared.
  bool sameValues() const { return sameValues_; }
  /// The formulas that follow are those of these entries. Either may be null.
  void setEntries(const Entry* before, const Entry* after);

  /// For each item of the head, nothing if it is shown to add nothing.
  std::vector<std::optional<Growth>> findGrowth(BySide<std::vector<Item>> items);
  /// Whether a size can be larger than it was in a first call that asks for it.
  Answer compareSizes(const Event& before, const Event& after);

 private:
  using Indexes = BySide<std::vector<size_t>>;

  void useText(BySide<std::vector<Item>>& items);
  bool isSame(const Item& before, const Item& after);
  Answer compare(const BySide<std::vector<FormulaId>>& terms, Occasion occasion,
                 llvm::ArrayRef<FormulaId> context = {}, bool seeksExample = true);
  /// Blames items of the head until the rest of `chosen` are no more than those of the base.
  void blame(const BySide<std::vector<Item>>& items, Indexes chosen, Occasion occasion,
             bool isSlower, std::vector<std::optional<Growth>>& found);
  /// What the numbers of the scenario say, if all that changed are known.
  std::optional<Witness> countUnderScenario(const BySide<std::vector<Item>>& items) const;

  const Map& head_;
  Revision before_;
  Revision after_;
  bool sameValues_;
  bool haveFormulas_;
  bool hasValues_;
  Solver solver_;
  std::map<std::tuple<FormulaId, FormulaId, Occasion>, bool> provenPairs_;
};

/// "with `n` = 3, 2 before and 3 now"
std::string describe(const Witness& witness);

}  // namespace vramscope::gate
