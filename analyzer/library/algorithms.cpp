// Algorithms that only rearrange a range: afterwards its elements are unknown.

#include "analyzer/library/models.h"

namespace vramscope {
namespace {

Value rearrange(Machine& machine, const Call& call) {
  const bool isPointer =
      machine.program().type(machine.parameterType(call, 0)).kind == ir::TypeKind::Pointer;
  if (!isPointer &&
      familyOf(machine.program().text(referredType(machine, call, 0).family)) != Family::Iterator)
    return nullptr;
  const Value first =
      isPointer ? call.arguments[0] : machine.loadPointer(call.arguments[0], 0, "", false);
  for (const Case& target : machine.targets(first))
    machine.when(target.when, [&] {
      machine.forget(call.node, machine.terms().address(target.value->object, target.value->value),
                     kWholeObject);
    });
  return machine.nothing();
}

}  // namespace

void addAlgorithmModels(ModelTable& table) {
  addModels(table, "std::",
            {"sort", "stable_sort", "partial_sort", "nth_element", "shuffle", "random_shuffle",
             "inplace_merge", "make_heap", "push_heap", "pop_heap", "sort_heap"},
            rearrange);
}

}  // namespace vramscope
