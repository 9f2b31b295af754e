// Inputs: their names, and what is assumed of the caller's pointers.

#include <llvm/ADT/StringExtras.h>

#include "analyzer/mapping/entry_runs.h"

namespace vramscope {
namespace {

/// Whether a user can know the value of an unknown, which is what makes it an input.
bool isKnowable(const Symbol& symbol, llvm::StringRef name) {
  if (isFromLoop(symbol.source) || symbol.source == Source::Choice) return false;
  if (isGiven(symbol.source)) return true;
  name.consume_front("std::");
  return !symbol.isPointer &&
         !llvm::is_contained({"rand()", "random()", "lrand48()", "mrand48()", "drand48()"}, name);
}

/// Whether another function has a variable of the same name that is an input too.
bool hasNamesake(const InputCatalog& catalog, const Aliases& input) {
  return input.source != Source::Parameter && input.source != Source::Lost &&
         !input.function.empty() &&
         llvm::all_of(input.best, [](char c) { return llvm::isAlnum(c) || c == '_'; }) &&
         llvm::any_of(llvm::make_second_range(catalog.aliases), [&](const Aliases& other) {
           return other.best == input.best && other.source != Source::Lost &&
                  other.function != input.function;
         });
}

Number numberOf(Wide value) {
  return value < 0 ? Number(static_cast<int64_t>(value)) : Number(static_cast<uint64_t>(value));
}

/// Whether a block was stored in the caller's memory, as a lazily filled member is.
bool staysWithCaller(const Block& block) { return !block.keptByCaller.isFalse(); }

}  // namespace

// A pointer from the caller is taken to be set, as an array that is passed in nearly always is.
// The exception is one whose being null leads to an allocation: if the allocation then stays with
// the caller it fills that pointer on first use, and otherwise the scenario has to say.
Cond assumePointers(const Run& survey, InputCatalog& catalog) {
  Terms& terms = survey.terms;
  const History& history = survey.history;
  std::vector<const Symbol*> pointers;
  for (SymbolId id = 0; id < terms.symbolCount(); ++id)
    if (const Symbol& symbol = terms.symbolAt(id);
        symbol.isPointer && symbol.source == Source::Parameter)
      pointers.push_back(&symbol);

  for (const Block& block : history.blocks) {
    const Occurrence& made = history.occurrences[block.occurrence];
    const Cond when = made.when & history.usualPath;
    if (made.round != Round::First || when.isFalse()) continue;
    for (const Symbol* pointer : pointers) {
      const Cond set = terms.truth(pointer->term);
      if (!when.given(~set).implies(when.given(set)))
        catalog.pointers[pointer->origin] =
            staysWithCaller(block) ? Nullness::Unset : Nullness::Unknown;
    }
  }
  Cond usual = history.usualPath;
  for (const Symbol* pointer : pointers) {
    const Cond set = terms.truth(pointer->term);
    if (usual.excludes(set)) catalog.pointers.try_emplace(pointer->origin, Nullness::Unset);
    if (catalog.pointers.lookup(pointer->origin) == Nullness::Set) usual &= set;
  }
  return usual;
}

std::string EntryRuns::nameOf(const Symbol& symbol) const {
  if (symbol.source == Source::Turn) return symbol.name;
  const auto known = catalog.aliases.find(symbol.origin);
  return known != catalog.aliases.end() && !known->second.best.empty() ? known->second.best
                                                                       : symbol.name;
}

std::vector<std::string> EntryRuns::noteInputs(const Run& run, const Terms::SymbolSet& symbols) {
  std::set<std::string> names;
  for (const SymbolId id : symbols) {
    const Symbol& symbol = run.terms.symbolAt(id);
    Input input{nameOf(symbol), symbol.term->type.name()};
    if (!isKnowable(symbol, input.name)) continue;
    if (symbol.isRanged) {
      input.atLeast = numberOf(symbol.term->low);
      input.atMost = numberOf(symbol.term->high);
      input.source = "scenario";
    }
    const auto aliases = catalog.aliases.find(symbol.origin);
    if (aliases != catalog.aliases.end() && &run == &count && hasNamesake(catalog, aliases->second))
      input.name = aliases->second.function + "::" + input.name;
    input.at = program.location(aliases != catalog.aliases.end() && aliases->second.at.file != 0
                                    ? aliases->second.at
                                    : symbol.at);
    if (const auto bound = catalog.bound.find(symbol.origin);
        bound != catalog.bound.end() && &run == &survey)
      std::tie(input.value, input.source) = bound->second;
    names.insert(input.name);
    // The survey also meets unknowns that the scenario makes irrelevant, or that follow from it.
    if (&run == &count || input.value) inputs.try_emplace(input.name, input);
  }
  return {names.begin(), names.end()};
}

}  // namespace vramscope
