// Reads in a run that widens. A value keeps what it may be, and forgets under which conditions.

#include <llvm/ADT/SetVector.h>

#include "analyzer/state/store.h"

namespace vramscope {
namespace {

constexpr uint32_t kMaxChoiceWeight = 12;
constexpr size_t kMaxChoiceNodes = 10;
constexpr size_t kMaxTargets = 8;

}  // namespace

bool Store::isTooLarge(Value value) const {
  if (!budget_.isWidening() || !value->is(Form::Choice) ||
      widenings_.lookup(value->bare) == value->bare)
    return false;
  llvm::SmallVector<Value> pending = {value->bare};
  for (uint32_t seen = 0; !pending.empty(); ++seen) {
    const Value part = pending.pop_back_val();
    if (part->form != Form::Choice) continue;
    if (seen > kMaxChoiceWeight ||
        terms_.logic().sizeOf(part->when, kMaxChoiceNodes) >= kMaxChoiceNodes)
      return true;
    pending.append({part->a, part->b});
  }
  return false;
}

Value Store::widened(llvm::ArrayRef<Value> values, const Wanted& wanted) {
  const llvm::SmallSetVector<Value, 8> alternatives = alternativesOf(values);
  auto derived = [&] {
    return Symbol{
        .name = nameOf(wanted), .source = Source::Derived, .from = {values.begin(), values.end()}};
  };
  auto fresh = [&] { return inputs_.materialize(inputs_.lostMarker(), nullptr, wanted); };
  if (alternatives.empty()) return fresh();
  if (alternatives.size() == 1) return alternatives.front();

  if (llvm::none_of(alternatives, [](Value one) { return one->points; })) {
    if (wanted.isPointer) return fresh();
    const bool alike =
        llvm::all_of(alternatives, [&](Value one) { return one->type == wanted.type; });
    if (!alike || wanted.type.kind == Scalar::Float) return terms_.symbol(derived(), wanted.type);
    return terms_.symbol(derived(), wanted.type,
                         (*std::ranges::min_element(alternatives, {}, &Term::low))->low,
                         (*std::ranges::max_element(alternatives, {}, &Term::high))->high);
  }

  if (budget_.isLow() && alternatives.size() > kMaxTargets) {
    lose(alternatives.getArrayRef());
    llvm::SmallVector<ObjectId> known;
    for (const Value one : alternatives)
      if (one->form == Form::Address) known.push_back(one->object);
    return inputs_.materialize(
        inputs_.havocMarker(program_.node(0), Source::Lost, makeAliasSet(known)), nullptr, wanted);
  }

  // One number stands for those among the pointers, null apart.
  Value result = nullptr;
  bool hasNumber = false;
  for (const Value one : alternatives) {
    const bool isNumber = !one->points && !(one->isConstant() && one->number() == 0);
    if (isNumber && std::exchange(hasNumber, true)) continue;
    const Value next = isNumber ? terms_.symbol(derived(), kSize) : one;
    result = result == nullptr
                 ? next
                 : terms_.choice(terms_.truth(terms_.symbol(derived(), kBool)), next, result);
  }
  return widenings_[result->bare] = result;
}

}  // namespace vramscope
