#include "analyzer/library/models.h"

#include "analyzer/library/c_globals.h"

namespace vramscope {

Model findModel(const Program& program, FunctionId id) {
  static const ModelTable kModels = [] {
    ModelTable table;
    for (const auto add :
         {addSequenceModels,   addTableModels,  addIteratorModels, addOwnershipModels,
          addThreadModels,     addFutureModels, addOpenMpModels,   addAtomicModels,
          addStringModels,     addStreamModels, addCStringModels,  addParsingModels,
          addOptionModels,     addCModels,      addFormatModels,   addCFileModels,
          addSystemFileModels, addTensorModels, addMathModels,     addExceptionModels,
          addCGlobalModels})
      add(table);
    return table;
  }();
  const ir::Function& function = program.function(id);
  if (const Family family = program.facts(id).family; family != Family::None) {
    if (family == Family::Stream && function.body != 0) return nullptr;
    const std::string prefix = familyPrefix(family).str() + "::";
    const Model own = kModels.lookup(prefix + program.text(function.member));
    return own != nullptr ? own : kModels.lookup(prefix + "*");
  }
  llvm::StringRef name = program.text(function.name);
  if (const Model exact = kModels.lookup(name)) return exact;
  if (function.body != 0) return nullptr;
  name.consume_front("__builtin_");
  name.consume_front("std::");
  return kModels.lookup(name);
}

void reportLostOwners(ModelContext& context, const Call& call, ir::TypeId owner) {
  const Program& program = context.program;
  const FunctionId destructor = program.findFunction(program.type(owner).destructor);
  if (destructor == kNoFunction || (program.facts(destructor).effects & kEvents) == 0) return;
  const std::string& name = program.text(call.callee.name);
  context.recorder.reportGap(
      call.node, GapKind::Unsupported, name,
      "what " + name + " does with the owners of GPU memory is not followed");
}

void checkHostSize(ModelContext& context, const ir::Node& site, Value count, uint64_t stride) {
  constexpr Wide kAddressable = Wide{1} << 47;
  if (count->isMarker() || count->low <= kAddressable / std::max<uint64_t>(stride, 1)) return;
  context.recorder.reportGap(
      site, GapKind::Unsupported, "host allocation",
      "this asks for more memory than a host has, and what it throws is not followed");
  // What follows is not sure to run.
  context.flow.when(context.terms.truth(context.terms.symbol(
                        {.name = "the request throws", .source = Source::Derived}, kBool)),
                    [&] { context.recorder.halt(site, false); });
}

void addModels(ModelTable& table, llvm::StringRef prefix,
               std::initializer_list<llvm::StringRef> names, Model model) {
  for (const llvm::StringRef name : names) table[(prefix + name).str()] = model;
}

ir::TypeId elementType(const ModelContext& context, const Call& call) {
  const Program& program = context.program;
  return call.self != nullptr ? program.type(call.callee.owner).element
                              : referredType(context, call, 0).element;
}

bool isSibling(const ModelContext& context, const Call& call, size_t argument) {
  return argument < call.arguments.size() &&
         context.program.type(call.parameterType(argument)).kind == ir::TypeKind::Reference &&
         context.program.familyOf(referredType(context, call, argument)) ==
             context.program.facts(call.id).family;
}

bool isMovable(const ModelContext& context, const Call& call, size_t argument) {
  const ir::Slot& slot = call.callee.slots[call.hidden() + argument];
  return !context.program.type(slot.type).readOnly && (slot.isRvalue != 0 || slot.byValue != 0);
}

llvm::StringRef memberName(const ModelContext& context, const Call& call) {
  return context.program.text(call.callee.member);
}

Value resultWithin(ModelContext& context, const Call& call, int64_t low, int64_t high) {
  return context.inputs.within(context.engine.unseenCall(call), low, high);
}

Value returnPointer(ModelContext& context, const Call& call, Value pointer) {
  if (call.place == nullptr) return pointer;
  context.store.store(call.place, pointer);
  return call.place;
}

}  // namespace vramscope
