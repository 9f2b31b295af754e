// Walks over whole terms.

#include "analyzer/symbolic/terms.h"

namespace vramscope {
namespace {

/// A value with more alternatives than this is followed through the first ones only.
constexpr size_t kMaxCases = 256;

}  // namespace

llvm::SmallVector<Case, 2> Terms::cases(Value term, Cond care) {
  if (!term->is(Form::Choice)) return {{care, term->bare}};
  llvm::SmallVector<Case, 2> found;
  // A choice is newer than its parts, so a part that many share is come to once, by all its ways.
  llvm::SmallVector<Case, 4> pending = {{care, term->bare}};
  auto reach = [&](Value part, Cond when) {
    if (when.isFalse()) return;
    auto* place =
        llvm::partition_point(pending, [&](const Case& one) { return one.value->id < part->id; });
    if (place != pending.end() && place->value == part)
      place->when |= when;
    else
      pending.insert(place, {when, part});
  };
  while (!pending.empty() && !care.isFalse() && found.size() < kMaxCases) {
    const Case next = pending.pop_back_val();
    if (next.value->form != Form::Choice) {
      found.push_back(next);
      continue;
    }
    reach(next.value->a, next.when & next.value->when);
    reach(next.value->b, next.when & ~next.value->when);
  }
  if (found.size() == kMaxCases && onLostCases_) onLostCases_();
  std::ranges::reverse(found);
  return found;
}

llvm::ArrayRef<Value> Terms::addressesIn(Value term) {
  if (!term->points) return {};
  const auto [known, isNew] = addresses_.try_emplace(term->bare);
  if (!isNew) return known->second;
  llvm::SmallSetVector<Value, 8> parts;
  parts.insert(term->bare);
  for (size_t i = 0; i < parts.size(); ++i)
    if (const Value part = parts[i]; part->form == Form::Choice && part->points)
      parts.insert_range(std::array{part->a, part->b});
  parts.remove_if([](Value part) { return part->form != Form::Address; });
  return known->second = parts.getArrayRef().copy(arena_);
}

llvm::SmallSetVector<Value, 8> alternativesOf(llvm::ArrayRef<Value> values) {
  llvm::SmallSetVector<Value, 8> all;
  for (const Value value : values) all.insert(value->bare);
  for (size_t i = 0; i < all.size(); ++i)
    if (const Value one = all[i]; one->form == Form::Choice)
      all.insert_range(std::array{one->a, one->b});
  all.remove_if([](Value one) { return one->form == Form::Choice || one->isMarker(); });
  return all;
}

Value Terms::resolve(Value term, Cond care) {
  if (!term->is(Form::Choice) || care.isConstant()) return term;
  Value bare = term->bare;
  while (bare->form == Form::Choice && (care.implies(bare->when) || care.excludes(bare->when)))
    bare = care.implies(bare->when) ? bare->a : bare->b;
  if (bare == term->bare) return term;
  if (bare->isKnown() || bare->points) return withNarrowing(bare, term->narrowing);
  Value shown = term;
  while (shown->form == Form::Named) shown = shown->a;
  if (shown->form != Form::Choice) return term;
  if (care.implies(shown->when)) return resolve(shown->a, care);
  return care.excludes(shown->when) ? resolve(shown->b, care) : term;
}

/// Rebuilds a term from its rewritten parts. `replace` is asked first, and answers null to go on.
Value Terms::rewrite(Value term, Rewritten& done, llvm::function_ref<Value(Value)> replace) {
  if (const Value known = done.lookup(term)) return known;
  auto part = [&](Value operand) { return rewrite(operand, done, replace); };
  Value result = replace(term);
  if (result != nullptr) return done[term] = result;
  switch (term->form) {
    case Form::Binary:
      result = isComparison(term->op) ? comparison(term->op, part(term->a), part(term->b))
                                      : binary(term->op, part(term->a), part(term->b), term->type);
      break;
    case Form::Cast: result = cast(part(term->a), term->type); break;
    case Form::Choice: result = choice(term->when, part(term->a), part(term->b)); break;
    case Form::Named:
      result = part(term->a);
      if (!result->isKnown()) result = named(nameOf(term), result);
      break;
    case Form::Apply: {
      llvm::SmallVector<Value> arguments;
      for (Value list = term->a; list != nullptr; list = list->b)
        arguments.push_back(part(list->a));
      result = applyNamed(term->value, arguments, term->type);
      break;
    }
    default: result = term;
  }
  return done[term] = result;
}

Value Terms::simplify(Value term, Cond care) {
  if (term->isKnown()) return term;
  Rewritten done;
  const std::function<Value(Value)> decide = [&](Value part) -> Value {
    if (part->type == kBool && part->is(Form::Choice)) {
      const Cond holds = truth(part);
      if (care.implies(holds) || care.excludes(holds))
        return boolean(Cond::of(care.implies(holds)));
    }
    if (part->form != Form::Choice) return nullptr;
    if (care.implies(part->when)) return rewrite(part->a, done, decide);
    if (care.excludes(part->when)) return rewrite(part->b, done, decide);
    const Cond when =
        labelOf(part->when) || labelOf(~part->when) ? part->when : part->when.given(care);
    return choice(when, rewrite(part->a, done, decide), rewrite(part->b, done, decide));
  };
  return rewrite(term, done, decide);
}

Value Terms::representative(Value term) {
  return rewrite(term->bare, representatives_, [&](Value part) -> Value {
    if (!part->varies) return part;
    return part->form == Form::Symbol ? representative(symbolOf(part).witness) : nullptr;
  });
}

void Terms::collectSymbols(Value term, SymbolSet& into) {
  Gathered found;
  gatherSymbols(term, found);
  into.insert_range(found.operands);
  for (const SymbolId id : found.tested) into.insert(id);
}

void Terms::collectSymbols(Cond condition, SymbolSet& into) {
  collectSymbols(boolean(condition), into);
}

bool Terms::dependsOn(AtomId atom, llvm::function_ref<bool(SymbolId)> test) {
  for (const SymbolId id :
       symbolsOf(atom))  // NOLINT(readability-use-anyofallof): no standard iterator
    if (test(id)) return true;
  return false;
}

const Terms::Symbols& Terms::symbolsOf(AtomId atom) {
  if (const auto known = atomSymbols_.find(atom); known != atomSymbols_.end()) return known->second;
  Gathered found;
  for (const Value side : {atoms_[atom].left, atoms_[atom].right}) gatherSymbols(side, found);
  for (const SymbolId id : found.operands) found.tested.set(id);
  return atomSymbols_[atom] = std::move(found.tested);
}

void Terms::gatherSymbols(Value term, Gathered& found) {
  if (term == nullptr || !found.terms.insert(term->bare).second) return;
  term = term->bare;
  if (term->form == Form::Symbol) {
    found.operands.push_back(term->value);
    for (const Value source : symbolOf(term).from) gatherSymbols(source, found);
  }
  if (term->form == Form::Choice)
    for (const AtomId id : logic_.atomsOf(term->when, found.nodes)) found.tested |= symbolsOf(id);
  gatherSymbols(term->a, found);
  gatherSymbols(term->b, found);
}

}  // namespace vramscope
