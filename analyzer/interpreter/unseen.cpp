// Calls whose effect has to be assumed.

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/SaveAndRestore.h>

#include "analyzer/cuda/calls.h"
#include "analyzer/interpreter/interpreter.h"
#include "analyzer/library/models.h"

namespace vramscope {
namespace {

/// The libraries of the toolkit that may allocate GPU memory of their own.
bool isClosedLibraryCall(llvm::StringRef name) {
  for (const llvm::StringRef prefix : {"cublas", "cufft", "curand", "cusolver", "cusparse", "cudnn",
                                       "nccl", "npp", "nvjpeg", "cutensor"})
    if (name.starts_with(prefix))
      return !name.contains("Destroy") && !name.contains("Get") && !name.contains("Set");
  const bool algorithm = name.starts_with("thrust::") && name.count("::") == 1 &&
                         !name.contains("operator") && !name.contains("make_") &&
                         !name.contains("cast");
  return algorithm || name.starts_with("cub::Device");
}

}  // namespace

Value CallEngine::unseenCall(const Call& call) {
  const ir::Function& callee = call.callee;
  const std::string& name = program_.text(callee.name);
  if (callee.noReturn) {
    recorder_.halt(call.node, true);
    return terms_.nothing();
  }
  llvm::SmallVector<Value> given(call.arguments);
  if (call.self != nullptr) given.push_back(call.self);
  if (callee.origin == ir::Origin::User) {
    if (!workspace_.isHostOnly(callee))
      recorder_.reportGap(
          call.node, GapKind::UnseenCall, name,
          "the body of " + name +
              " is not in sight; add its source, or list it under host_only if it never uses "
              "the GPU");
    cuda::useInLibrary(parts_.models, call, given);
    for (const Value value : given) store_.escape(value);
  } else if (callee.origin == ir::Origin::Toolkit) {
    if (isClosedLibraryCall(name))
      recorder_.reportGap(call.node, GapKind::UnseenCall, name,
                          name + " is library code, which may allocate GPU memory of its own");
    cuda::useInLibrary(parts_.models, call, given);
    // What comes with a callback is for that callback.
    if (program_.type(callee.result).kind == ir::TypeKind::Record || call.self != nullptr ||
        llvm::any_of(call.arguments, [&](Value one) {
          return one->form == Form::Function && !program_.function(one->value).isKernel;
        }))
      for (const Value value : call.arguments) store_.escape(value);
  } else if (call.self != nullptr || call.place != nullptr) {
    // A container that has no model may keep what it is given, and destroy what it holds.
    if (program_.text(callee.member) == "delete" && program_.type(callee.owner).dataSize != 0)
      reportLostOwners(parts_.models, call, program_.type(callee.owner).element);
    for (const Value value : call.arguments) store_.escape(value);
  }
  invokeCallbacks(call);
  const Value result = skipCall(call);
  // The toolkit's functions return a status, and on the main path that is success.
  const bool status =
      callee.origin == ir::Origin::Toolkit && program_.type(callee.result).size == 4 &&
      program_.type(callee.result).kind != ir::TypeKind::Float &&
      program_.type(callee.result).isNumber() && !llvm::StringRef(name).contains("::");
  return status ? cuda::status(parts_.models, call, recorder_.fault(call.node, false)) : result;
}

Value CallEngine::skipCall(const Call& call) {
  if (call.place != nullptr)
    store_.havoc(call.node, call.place,
                 static_cast<int64_t>(program_.type(call.callee.result).size));
  const size_t first = call.place != nullptr ? 1 : 0;
  const bool destructs = program_.text(call.callee.member) == "delete";
  if (call.self != nullptr && !(destructs && call.callee.origin == ir::Origin::System))
    havocArgument(call, first, call.self);
  for (const auto [index, value] : llvm::enumerate(call.arguments))
    havocArgument(call, call.hidden() + index, value);
  if (call.callee.body != 0 && (program_.facts(call.id).effects & kGlobals) != 0)
    for (const FunctionId id : program_.reachableFrom(call.id))
      for (const ir::StringId global : program_.facts(id).globalsWritten)
        store_.havoc(call.node, parts_.globals.address(global), kWholeObject);
  if (call.place != nullptr) return call.place;
  // `a += b` and the like return their object.
  const ir::Type& result = program_.type(call.callee.result);
  if (call.self != nullptr && result.kind == ir::TypeKind::Reference &&
      result.element == call.callee.owner)
    return call.self;
  return inputs_.unknown(call.node, call.callee.result);
}

void CallEngine::havocArgument(const Call& call, size_t index, Value value) {
  if (!value->points) return;
  const bool declared = index < call.callee.parameterCount;
  const ir::Type& type = program_.type(declared ? call.callee.slots[index].type : 0);
  havocCaptures(call, value, program_.type(type.element));
  if (type.readOnly || type.handle || (declared && !type.isAddress())) return;
  const ir::Type& pointee = program_.type(type.element);
  const ir::Node& node = program_.node(index < call.nodes.size() ? call.nodes[index] : 0);
  for (const Case& target : store_.targets(value)) {
    const Object& object = memory_[target.value->object];
    if (object.storage == Storage::Handle || object.storage == Storage::Literal ||
        object.space == Space::Device)
      continue;
    // A pointer to a number may be the start of an array; one to a class is taken to be one object.
    int64_t bytes =
        pointee.size > 1 || pointee.isNumber() ? static_cast<int64_t>(pointee.size) : kWholeObject;
    if (type.kind != ir::TypeKind::Reference && pointee.kind != ir::TypeKind::Record &&
        object.isArray)
      bytes = kWholeObject;
    if (node.kind == ir::Kind::Field && node.type != 0)
      bytes = static_cast<int64_t>(program_.type(node.type).size);
    if (pointee.kind == ir::TypeKind::Record && pointee.size <= 1) continue;
    flow_.when(target.when, [&] { store_.havoc(call.node, target.value, bytes); });
  }
}

/// Code that is given a closure may have it write to the variables that it refers to.
void CallEngine::havocCaptures(const Call& call, Value closure, const ir::Type& type) {
  const FunctionId id = program_.findFunction(type.callOperator);
  if (id == kNoFunction || (program_.facts(id).effects & kEvents) != 0 ||
      !llvm::StringRef(program_.text(type.family)).ends_with("lambda"))
    return;
  for (llvm::SmallVector<ir::NodeId> pending = {program_.function(id).body}; !pending.empty();) {
    const ir::Node& node = program_.node(pending.pop_back_val());
    llvm::append_range(pending, program_.children(node));
    if (node.kind != ir::Kind::Store && node.kind != ir::Kind::Update) continue;
    // A captured variable is a load of a member of the closure.
    const ir::Node& target = program_.node(program_.children(node)[0]);
    const ir::Node& member =
        program_.node(target.kind == ir::Kind::Load ? program_.children(target)[0] : 0);
    if (member.kind == ir::Kind::Field &&
        program_.type(member.type).kind == ir::TypeKind::Reference)
      store_.havoc(call.node,
                   store_.loadPointer(terms_.advance(closure, member.value), 0, "", false), 1);
  }
}

/// Code that is given a callable with CUDA in it will call it some number of times.
void CallEngine::invokeCallbacks(const Call& call) {
  for (size_t i = 0; i < call.arguments.size(); ++i) {
    const ir::Type& type = program_.type(call.parameterType(i));
    const ir::Type& held = program_.type(type.element);
    const Value value = call.arguments[i];
    const FunctionId id = value->form == Form::Function ? static_cast<FunctionId>(value->value)
                                                        : program_.findFunction(held.callOperator);
    if (id == kNoFunction || program_.function(id).isKernel) continue;
    const bool stored = familyOf(program_.text(held.family)) == Family::Function;
    if (!stored && (program_.facts(id).effects & kEvents) == 0) continue;
    const Typed callable{value, value->form == Form::Function ? 0 : type.element};
    parts_.loops.repeat(
        call.node,
        inputs_.number(call.node, kSize, "calls by " + program_.text(call.callee.member)),
        [&](Value) {
          const llvm::SaveAndRestore assumed(recorder_.scope().callback, memory_.stamp());
          invokeCallable(call.node, callable, {});
        });
  }
}

Value CallEngine::skipAbandoned(const Call& call) {
  if ((program_.facts(call.id).effects & kIndirect) != 0) {
    const std::string& name = program_.text(call.callee.name);
    recorder_.reportGap(
        call.node, GapKind::Budget, name,
        name + " is too intricate to follow, and so are its calls through pointers");
  }
  return skipCall(call);
}

}  // namespace vramscope
