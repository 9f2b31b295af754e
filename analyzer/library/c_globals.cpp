#include "analyzer/library/c_globals.h"

#include <clocale>
#include <cstddef>

namespace vramscope {
namespace {

/// Only one run of a `main` follows `errno`: between the calls of a library, anything may set it.
Value errnoOf(ModelContext& context) {
  return context.recorder.keepsEvidence() || context.inputs.commandLine() == nullptr
             ? nullptr
             : context.engine.libraryVariable("errno");
}

/// The models of numbers in text take the locale to be "C", too.
Value conventions(ModelContext& context, const Call& call) {
  const Value table = context.engine.libraryVariable("localeconv");
  context.store.havoc(call.node, table, sizeof(std::lconv));
  context.store.store(context.terms.advance(table, offsetof(std::lconv, decimal_point)),
                      context.store.literal(".", 2));
  return table;
}

}  // namespace

bool keepsErrno(const Program& program, FunctionId id) {
  const ir::Function& function = program.function(id);
  const llvm::StringRef name = program.text(function.name);
  const Family family = program.facts(id).family;
  return function.body != 0 || (family != Family::None && family != Family::Stream) ||
         name == "__errno_location" || name.starts_with("strto");
}

void forgetErrno(ModelContext& context, const ir::Node& cause) {
  const Value variable = errnoOf(context);
  if (variable == nullptr) return;
  const Case& last = context.store.memory().cell(variable).writes.back();
  if (last.value->form != Form::Havoc || !context.flow.path().implies(last.when))
    context.store.havoc(cause, variable, sizeof(int), Source::System);
}

void addCGlobalModels(ModelTable& table) {
  table["__errno_location"] = [](ModelContext& context, const Call&) { return errnoOf(context); };
  table["localeconv"] = conventions;
}

}  // namespace vramscope
