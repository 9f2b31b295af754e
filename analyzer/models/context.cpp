#include "analyzer/models/context.h"

namespace vramscope {

llvm::SmallVector<Typed> ModelContext::typedArguments(const Call& call, size_t first) {
  llvm::SmallVector<Typed> typed;
  for (size_t i = first; i < call.arguments.size(); ++i) {
    const ir::TypeId id = call.parameterType(i);
    if (program.type(id).kind == ir::TypeKind::Reference) {
      typed.push_back({call.arguments[i], program.type(id).element});
    } else {
      typed.push_back({store.create({}), id});
      store.store(typed.back().address, call.arguments[i]);
    }
  }
  return typed;
}

}  // namespace vramscope
