// Sizes, conditions and loop counts in words.

#include <llvm/ADT/StringExtras.h>

#include "analyzer/mapping/entry_runs.h"
#include "analyzer/symbolic/printer.h"
#include "support/text.h"

namespace vramscope {
namespace {

constexpr size_t kMaxListedCases = 4;
constexpr size_t kMaxConditionLength = 240;

Printer printerFor(EntryRuns& runs, const Run& run, Cond care = Cond::of(true)) {
  return {run.terms, [&runs](const Symbol& symbol) { return runs.nameOf(symbol); }, care};
}

/// The narrowest of the usual assumptions that leaves an occurrence possible.
Cond contextOf(EntryRuns& runs, const Occurrence& occurrence) {
  for (const Cond care : {runs.usual, runs.survey.history.mainPath})
    if (!occurrence.when.excludes(care)) return occurrence.when & care;
  return occurrence.when;
}

/// The occurrence whose size speaks for all: one from a summarised turn if the size depends on the
/// turn, else the first on the main path.
const Occurrence& representative(EntryRuns& runs, const Group& group) {
  const Occurrence* best = nullptr;
  for (const Occurrence* one : group.survey) {
    if (one->when.excludes(runs.survey.history.mainPath)) continue;
    if (best == nullptr) best = one;
    const Turn& turn = runs.survey.history.turns[one->turn];
    const Turn& first = runs.survey.history.turns[best->turn];
    if (turn.summary && turn.parent == first.parent && one->round == best->round &&
        one->size->bare != best->size->bare && one->size->varies && !best->size->varies &&
        (best->size->isConstant() || one->size->bare->weight <= 2 * best->size->bare->weight + 8))
      return *one;
  }
  return best != nullptr ? *best : group.first();
}

std::string casesOf(EntryRuns& runs, const Occurrence& occurrence) {
  const Run& count = runs.count;
  const Cond care = occurrence.when & count.history.mainPath;
  if (care.isFalse()) return "";
  auto options = count.terms.cases(count.terms.simplify(occurrence.size, care), Cond::of(true));
  if (options.size() < 2 || options.size() > kMaxListedCases ||
      llvm::any_of(options, [](const Case& option) { return !option.value->isConstant(); }))
    return "";
  llvm::sort(options,
             [](const Case& a, const Case& b) { return a.value->number() > b.value->number(); });
  Printer printer = printerFor(runs, count);
  std::string text;
  Cond left = Cond::of(true);
  for (const Case& option : options) {
    const std::string bytes = formatBytes(static_cast<uint64_t>(option.value->number()));
    text += &option == &options.back()
                ? "else " + bytes
                : bytes + " if " + printer.condition(option.when.given(left)) + ", ";
    left &= ~option.when;
  }
  return text;
}

}  // namespace

void describeSize(EntryRuns& runs, const Group& group, Event& event) {
  if (group.first().size == nullptr) return;
  const bool surveyed = !group.survey.empty();
  const Run& run = surveyed ? runs.survey : runs.count;
  const Occurrence& chosen = representative(runs, group);
  const Cond care = surveyed ? contextOf(runs, chosen) : chosen.when;
  const Value size = run.terms.simplify(chosen.size, care);

  Printer printer = printerFor(runs, run, care);
  event.size.expr = printer.formula(size);
  for (const Printer::Defined& defined : printer.definitions()) {
    Definition& definition = event.size.where.emplace_back(
        Definition{defined.name, defined.expr, runs.program.location(defined.source->at)});
    if (const Value value = runs.catalog.values.lookup(defined.source->site))
      definition.value = value->isConstant() ? toString(value->number()) : toString(value->real());
  }
  event.size.shape = llvm::utohexstr(shapeOf(run.terms, size), true, 16);
  Terms::SymbolSet symbols;
  run.terms.collectSymbols(size, symbols);
  event.size.inputs = runs.noteInputs(run, symbols);
  if (size->isConstant() && llvm::all_of(group.survey, [&](const Occurrence* one) {
        return one->size->bare == chosen.size->bare;
      }))
    event.size.bytes = static_cast<uint64_t>(size->number());
  if (!group.count.empty()) event.size.cases = casesOf(runs, *group.count.front());

  event.hoistable = event.op == Op::Alloc && llvm::all_of(symbols, [&](SymbolId id) {
                      const Source source = run.terms.symbolAt(id).source;
                      // Outside a summarised turn, a turn's variable is what an earlier loop left.
                      return source != Source::Unseen && source != Source::Lost &&
                             source != Source::System &&
                             (source != Source::Turn || !run.history.inSummary(chosen));
                    });
}

std::string Conditions::conditionOf(const Occurrence& occurrence) {
  if (const auto known = conditions_.find(occurrence.branch); known != conditions_.end())
    return known->second;
  const History& history = runs_.survey.history;
  llvm::SmallVector<const Branch*> chain;
  for (BranchId id = occurrence.branch; id != 0; id = runs_.survey.branches[id].parent)
    chain.push_back(&runs_.survey.branches[id]);
  Cond known = occurrence.when.excludes(runs_.usual) ? history.mainPath : runs_.usual;
  Printer printer = printerFor(runs_, runs_.survey);
  std::vector<std::string> parts;
  for (const Branch* branch : llvm::reverse(chain)) {
    if (!branch->isLoop && !known.implies(branch->taken)) {
      const bool labelled =
          runs_.survey.terms.labelOf(branch->taken) || runs_.survey.terms.labelOf(~branch->taken);
      const std::string part =
          printer.condition(labelled ? branch->taken : branch->taken.given(known));
      parts.push_back(chain.size() > 1 && llvm::StringRef(part).contains("||") ? "(" + part + ")"
                                                                               : part);
    }
    known &= branch->taken;
  }
  std::string text = llvm::join(parts, " && ");
  if (text.size() > kMaxConditionLength)
    text = text.substr(0, text.rfind(' ', kMaxConditionLength)) + " ...";
  return conditions_[occurrence.branch] = text;
}

std::string Conditions::turnsOf(const Occurrence& occurrence) {
  const History& history = runs_.survey.history;
  const TurnId outer = occurrence.once != 0 ? occurrence.onceTurn : 0;
  std::vector<std::string> factors;
  for (TurnId id = occurrence.turn; id != outer && id != 0; id = history.turns[id].parent) {
    const Turn& turn = history.turns[id];
    const auto [entry, isNew] = trips_.try_emplace(turn.trips);
    if (isNew && turn.trips != nullptr) {
      Printer printer = printerFor(runs_, runs_.survey);
      entry->second =
          printer.operand(runs_.survey.terms.simplify(turn.trips, contextOf(runs_, occurrence)));
    }
    factors.insert(factors.begin(), turn.trips != nullptr ? entry->second : "turns");
  }
  return llvm::join(factors, " * ");
}

}  // namespace vramscope
