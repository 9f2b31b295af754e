// Reads in a strained run. A value keeps what it may be, and forgets under which conditions.

#include <llvm/ADT/SetVector.h>

#include "analyzer/state/store.h"

namespace vramscope {
namespace {

constexpr uint32_t kMaxChoiceWeight = 12;
constexpr size_t kMaxChoiceNodes = 10;
constexpr size_t kMaxHurriedTargets = 8;

/// The values at the ends of choices.
llvm::SmallSetVector<Value, 8> alternativesOf(llvm::ArrayRef<Value> values) {
  llvm::SmallSetVector<Value, 8> all;
  for (const Value value : values) all.insert(value->bare);
  for (size_t i = 0; i < all.size(); ++i)
    if (const Value one = all[i]; one->form == Form::Choice)
      all.insert_range(std::array{one->a, one->b});
  all.remove_if([](Value one) { return one->form == Form::Choice || one->isMarker(); });
  return all;
}

}  // namespace

bool Store::isIntricate(Value value) const {
  if (!budget_.isStrained() || !value->is(Form::Choice) ||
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
    const std::string name = wanted.name ? wanted.name() : "";
    return Symbol{.name = name.empty() ? "(an intricate value)" : name,
                  .source = Source::Derived,
                  .from = {values.begin(), values.end()}};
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

  if (budget_.isHurried() && alternatives.size() > kMaxHurriedTargets) {
    lostTargets_ = true;
    lose(alternatives.getArrayRef());
    return fresh();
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
