// Algorithms that only rearrange a range: afterwards its elements are unknown, and what they
// call is assumed as for any unseen code.

#include "analyzer/library/models.h"

namespace vramscope {
namespace {

Value rearrange(ModelContext& context, const Call& call) {
  const bool isPointer = context.program.type(call.parameterType(0)).kind == ir::TypeKind::Pointer;
  if (!isPointer &&
      familyOf(context.program.text(referredType(context, call, 0).family)) != Family::Iterator)
    return nullptr;
  const Value first =
      isPointer ? call.arguments[0] : context.store.loadPointer(call.arguments[0], 0, "", false);
  for (const Case& target : context.store.targets(first))
    context.flow.when(target.when, [&] {
      context.store.havoc(call.node,
                          context.terms.address(target.value->object, target.value->value),
                          kWholeObject);
    });
  return context.engine.unseenCall(call);
}

}  // namespace

void addAlgorithmModels(ModelTable& table) {
  addModels(table, "std::",
            {"sort", "stable_sort", "partial_sort", "nth_element", "shuffle", "random_shuffle",
             "inplace_merge", "make_heap", "push_heap", "pop_heap", "sort_heap"},
            rearrange);
}

}  // namespace vramscope
