// What an algorithm of Thrust returns. The data decides it, but a count of items is no more than
// the items that there are, and programs size their next buffer by it.

#include "analyzer/cuda/calls.h"

namespace vramscope::cuda {
namespace {

constexpr int64_t kIteratorBytes = 8;

llvm::StringRef familyOf(const ModelContext& context, const Call& call, size_t argument) {
  return context.program.text(referredType(context, call, argument).family);
}

/// The first value of a sum that adds up comparisons; null for any other reduction.
Value startOfTally(const ModelContext& context, const Call& call) {
  const size_t count = call.arguments.size();
  const auto isStandard = [&](size_t argument, std::initializer_list<llvm::StringRef> names) {
    const auto [space, name] = familyOf(context, call, argument).rsplit("::");
    return llvm::is_contained({"thrust", "std", "cuda::std"}, space) &&
           llvm::is_contained(names, name);
  };
  return count > 3 && isStandard(count - 2, {"plus"}) &&
                 isStandard(count - 1, {"equal_to", "not_equal_to", "less", "greater", "less_equal",
                                        "greater_equal"}) &&
                 context.program.type(call.parameterType(count - 3)).isNumber()
             ? call.arguments[count - 3]
             : nullptr;
}

/// The iterators that those in the result stem from; none, unless all are plain and on the card.
llvm::SmallVector<PlainIterator, 2> startsOf(ModelContext& context, const Call& call,
                                             Returns returns) {
  llvm::SmallVector<PlainIterator, 2> iterators;
  for (size_t i = 0; i < call.arguments.size(); ++i) {
    const std::optional<PlainIterator> one = plainIterator(context, call, i);
    if (one ? !one->onDevice : familyOf(context, call, i).contains("iterator")) return {};
    if (one) iterators.push_back(*one);
  }
  const size_t ends = context.program.type(call.callee.result).size / kIteratorBytes;
  if (call.place == nullptr || ends == 0 || iterators.size() <= ends) return {};
  auto* const dropped = iterators.begin() + (returns == Returns::InputEnd ? 1 : 0);
  iterators.erase(dropped, dropped + (iterators.size() - ends));
  return iterators;
}

}  // namespace

Value runAlgorithm(ModelContext& context, const Call& call, Returns returns) {
  Terms& terms = context.terms;
  const Value count = returns != Returns::Anything ? itemCount(context, call) : nullptr;
  if (count == nullptr) return context.engine.unseenCall(call);
  const Wide items = std::min(count->high, kLong.max());
  if (returns == Returns::Count || returns == Returns::Product) {
    const Value start = returns == Returns::Count ? terms.size(0) : startOfTally(context, call);
    const Value result = context.engine.unseenCall(call);
    const bool fits = start != nullptr && result->type.kind != Scalar::Float &&
                      start->high + items <= result->type.max();
    return fits ? context.inputs.within(result, start->low, start->high + items) : result;
  }
  const llvm::SmallVector<PlainIterator, 2> starts = startsOf(context, call, returns);
  const Value result = context.engine.unseenCall(call);
  if (starts.empty()) return result;
  const Value kept = context.inputs.within(
      context.inputs.number(call.node, kLong,
                            "items of " + context.program.text(call.callee.member)),
      0, items);
  for (const auto [index, start] : llvm::enumerate(starts))
    context.store.store(
        terms.advance(call.place, static_cast<int64_t>(index) * kIteratorBytes),
        terms.advance(start.position, kept, static_cast<int64_t>(start.element->size)));
  return result;
}

}  // namespace vramscope::cuda
