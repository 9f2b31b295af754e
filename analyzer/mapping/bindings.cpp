#include "analyzer/mapping/bindings.h"

namespace vramscope {

Bindings::Bindings(const Program& program) {
  const auto binds = [&](FunctionId id) {
    return program.text(program.function(id).name).starts_with("vramscope::torch::Bindings::");
  };
  const auto count = static_cast<FunctionId>(program.code().functions.size());
  for (bool hasGrown = true; std::exchange(hasGrown, false);)
    for (FunctionId id = 0; id < count; ++id)
      if (llvm::any_of(program.facts(id).callees, [&](FunctionId callee) {
            return binds(callee) || binders.contains(callee);
          }))
        hasGrown |= binders.insert(id).second;
  for (const FunctionId binder : binders)
    for (const FunctionId callee : program.facts(binder).callees) {
      // A closure is among the callees of the library function that it is given to.
      if (binds(callee))
        registered.insert_range(program.facts(callee).callees);
      else if (!binders.contains(callee))
        registered.insert(callee);
    }
}

}  // namespace vramscope
