// Calls of code that is not in sight: the gaps that they leave, and the callbacks that they may
// make.

#include <llvm/ADT/Sequence.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/SaveAndRestore.h>

#include <climits>

#include "analyzer/cuda/calls.h"
#include "analyzer/interpreter/interpreter.h"
#include "analyzer/library/models.h"
#include "analyzer/program/call_sites.h"

namespace vramscope {
namespace {

/// Whether all the code that a function can reach is in sight, or is declared to leave the GPU
/// alone.
bool onlyCallsHostCode(const Program& program, const Workspace& workspace, FunctionId id) {
  return (program.facts(id).effects & kIndirect) == 0 &&
         llvm::all_of(program.reachableFrom(id), [&](FunctionId callee) {
           const ir::Function& reached = program.function(callee);
           return reached.body != 0 || reached.origin != ir::Origin::User ||
                  workspace.isHostOnly(reached);
         });
}

/// An operator of PyTorch that returns tensors by value changes none of those that it is given.
bool makesNewTensors(const Program& program, const ir::Function& function) {
  return program.text(function.name).starts_with("at::_ops::") &&
         program.type(function.result).kind == ir::TypeKind::Record &&
         llvm::all_of(llvm::drop_begin(function.slots), [&](const ir::Slot& slot) {
           const ir::Type& type = program.type(slot.type);
           return !type.isAddress() || type.readOnly || slot.byValue != 0;
         });
}

std::string whyUnseen(llvm::StringRef name) {
  if (name.consume_front("at::_ops::") && name.consume_back("::call"))
    return "what PyTorch's operator " + name.str() + " allocates is not known";
  return "the body of " + name.str() +
         " is not in sight; add its source, or list it under host_only if it never uses the GPU";
}

}  // namespace

Value CallEngine::unseenCall(const Call& call) {
  const ir::Function& callee = call.callee;
  const std::string& name = program_.text(callee.name);
  if (const Throws::When when = program_.facts(call.id).throws.when;
      when != Throws::When::Perhaps) {
    if (when == Throws::When::Always || flow_.path() == stack_.top().entered)
      throwIf(call, Cond::of(true));
    return terms_.nothing();
  }
  const bool jumps = callee.origin == ir::Origin::System && leavesByJump(name);
  if (jumps)
    recorder_.reportGap(call.node, GapKind::Unsupported, name,
                        "where " + name + " passes control to is not followed");
  if (callee.noReturn) {
    recorder_.halt(call.node, !jumps);
    return terms_.nothing();
  }
  llvm::SmallVector<Value> given(call.arguments);
  if (call.self != nullptr) given.push_back(call.self);
  // The table of libraries knows a function wherever it is declared.
  const bool isListed = program_.facts(call.id).api != nullptr;
  if (callee.origin == ir::Origin::User && !isListed) {
    if (!workspace_.isHostOnly(callee))
      recorder_.reportGap(call.node, GapKind::UnseenCall, name, whyUnseen(name));
    if (makesNewTensors(program_, callee)) {
      store_.havoc(call.node, call.place, static_cast<int64_t>(program_.type(callee.result).size));
      return call.place;
    }
    cuda::useInLibrary(models_, call, given);
    for (const Value value : given)
      if (program_.facts(call.id).handle == nullptr) store_.escape(value);
    recallCallbacks(call.node, workspace_.isHostOnly(callee));
  } else if (callee.origin == ir::Origin::Toolkit || isListed) {
    cuda::useInLibrary(models_, call, given);
    // What comes with a callback is for that callback.
    if (program_.type(callee.result).kind == ir::TypeKind::Record || call.self != nullptr ||
        llvm::any_of(call.arguments, [&](Value one) {
          return one->form == Form::Function && !program_.function(one->value).isKernel;
        }))
      for (const Value value : call.arguments) store_.escape(value);
  } else if (call.self != nullptr || call.place != nullptr) {
    // A container that has no model may keep what it is given, and destroy what it holds.
    const Family family = program_.facts(call.id).family;
    const bool edits = (family == Family::Sequence || family == Family::Table) &&
                       call.self != nullptr &&
                       !program_.type(callee.slots[call.hidden() - 1].type).readOnly;
    if (edits ||
        (program_.text(callee.member) == "delete" && program_.type(callee.owner).dataSize != 0))
      reportLostOwners(models_, call, program_.type(callee.owner).element);
    for (const Value value : call.arguments) store_.escape(value);
  }
  reportHiddenCalls(call);
  if (callee.origin == ir::Origin::System || workspace_.isHostOnly(callee)) reportHandlers(call);
  invokeCallbacks(call);
  const Value result = summaries_.applyToDeclaration(
      call, callee.origin == ir::Origin::System ? Source::System : Source::Unseen);
  mayThrow(call);
  // The toolkit's functions return a status, and on the main path that is success.
  const bool status = (callee.origin == ir::Origin::Toolkit || isListed) &&
                      program_.type(callee.result).size == 4 &&
                      program_.type(callee.result).kind != ir::TypeKind::Float &&
                      program_.type(callee.result).isNumber() &&
                      !llvm::StringRef(name).contains("::");
  return status ? cuda::status(models_, call, recorder_.fault(call.node, false)) : result;
}

Value CallEngine::unknownCall(const ir::Node& site, const std::string& name,
                              llvm::ArrayRef<Value> values, ir::TypeId result) {
  if (const Value value = summaries_.applyToAnyTarget(site, values, result)) return value;
  recorder_.reportGap(
      site, GapKind::IndirectCall, name.empty() ? "function pointer" : name,
      "the target of this call" + (name.empty() ? "" : " through " + name) + " is not known");
  for (const Value argument : values) store_.escape(argument);
  // The target may be one of the project's own functions or closures that was lost sight of.
  store_.exposeAll(store_.newlyLost());
  store_.exposeAll(values);
  runUnseenCode(site);
  const Value marker = inputs_.havocMarker(site, Source::Lost);
  for (const ir::StringId global :
       store_.hasLost() ? program_.writtenByCallables() : llvm::ArrayRef<ir::StringId>())
    store_.havocNumbers(globals_.address(global)->object, marker);
  return inputs_.unknown(site, result);
}

void CallEngine::runUnseenCode(const ir::Node& site) {
  summaries_.applyUnseenCode(site);
  recallCallbacks(site, true);
}

void CallEngine::recallCallbacks(const ir::Node& site, bool isHostOnly) {
  const PathId here = stack_.pathTo(site);
  for (const auto& [id, given] : enrolled_) {
    const bool hasEvents = (program_.facts(id).effects & kEvents) != 0;
    if (given == here || (hasEvents && isHostOnly)) continue;
    summaries_.applyToCallback(site, id);
    if (hasEvents && policy_.countsTurns)
      recorder_.approximate(given, Shortcut::Assumption, Bias::Under,
                            "unseen code may call " + program_.text(program_.function(id).name) +
                                " again at any later call");
  }
}

/// A gap, if library code that is not run may call code of the user's that can reach CUDA.
void CallEngine::reportHiddenCalls(const Call& call) {
  auto report = [&](FunctionId id) {
    const uint16_t effects = program_.facts(id).effects;
    // The models of containers and of std::function make their indirect calls themselves.
    const uint16_t hidden =
        program_.facts(id).family != Family::None ? kUnseen : kUnseen | kIndirect;
    if ((effects & kEvents) == 0 &&
        ((effects & hidden) == 0 || onlyCallsHostCode(program_, workspace_, id)))
      return;
    const std::string& name = program_.text(call.callee.name);
    recorder_.reportGap(call.node, GapKind::Unsupported, name,
                        name + " is not followed, and may run " +
                            program_.text(program_.function(id).name) + ", which can reach CUDA");
  };
  for (const ir::StringId link : call.callee.hiddenCalls) {
    const FunctionId id = program_.findFunction(link);
    // One that is passed and has events is run.
    const bool isRun =
        program_.facts(call.id).family == Family::None && id != kNoFunction &&
        (program_.facts(id).effects & kEvents) != 0 &&
        llvm::any_of(llvm::seq(call.arguments.size()), [&](size_t i) {
          return program_.type(program_.type(call.parameterType(i)).element).callOperator == link;
        });
    if (id != kNoFunction && !isRun) report(id);
  }
}

/// A gap, if a function with CUDA calls is left with code that is otherwise trusted, to be called
/// at any time: in a structure, or as the handler of a signal.
void CallEngine::reportHandlers(const Call& call) {
  const std::string& name = program_.text(call.callee.name);
  llvm::SmallVector<Value> handlers;
  if (llvm::is_contained({"signal", "on_exit", "at_quick_exit", "pthread_atfork",
                          "pthread_key_create", "std::set_terminate", "std::set_new_handler"},
                         llvm::StringRef(name)))
    llvm::append_range(handlers, call.arguments);
  for (const Value argument : call.arguments)
    for (const Value address : terms_.addressesIn(argument))
      if (const Object& object = memory_[address->object];
          !object.isArray && call.self == nullptr &&
          (call.callee.isExternC || call.callee.origin == ir::Origin::User))
        for (const Cell& cell : object.cells) handlers.push_back(cell.writes.back().value);
  for (const Value handler : handlers)
    if (handler->form == Form::Function && (program_.facts(handler->value).effects & kEvents) != 0)
      recorder_.reportGap(call.node, GapKind::Unsupported, name,
                          name + " may have " +
                              program_.text(program_.function(handler->value).name) +
                              " called at any time, which can reach CUDA");
}

/// Code that is given a callable with CUDA in it will call it some number of times.
void CallEngine::invokeCallbacks(const Call& call) {
  const bool isUsers = call.callee.origin == ir::Origin::User;
  for (size_t i = 0; i < call.arguments.size(); ++i) {
    const ir::Type& type = program_.type(call.parameterType(i));
    const ir::Type& held = program_.type(type.element);
    const Value value = call.arguments[i];
    const FunctionId id = value->form == Form::Function ? static_cast<FunctionId>(value->value)
                                                        : program_.findFunction(held.callOperator);
    if (id == kNoFunction || program_.function(id).isKernel) continue;
    if (isUsers) enrolled_.insert({id, stack_.pathTo(call.node)});
    // What is registered at start-up is called later, as an entry of its own.
    if (recorder_.scope().round == Round::StaticInit && isUsers) continue;

    const bool stored = program_.familyOf(held) == Family::Function;
    if (!stored && (program_.facts(id).effects & kEvents) == 0) continue;
    // The call is a gap, so no bound is lost, and the function is mapped as an entry of its own.
    if (budget_.isWidening() && value->form == Form::Function && isUsers &&
        !workspace_.isHostOnly(call.callee)) {
      recorder_.approximate(call.node, Shortcut::Assumption, Bias::Under,
                            "the callback is not followed here; what it may write is unknown");
      continue;
    }
    const Typed callable{value, value->form == Form::Function ? 0 : type.element};
    loops_.repeat(call.node,
                  inputs_.number(call.node, kSize, "calls by " + program_.text(call.callee.member)),
                  [&](Value) {
                    const llvm::SaveAndRestore assumed(recorder_.scope().callback, memory_.stamp());
                    invokeCallable(call.node, callable, {});
                  });
  }
}

}  // namespace vramscope
