// Calls whose effect has to be assumed.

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

bool isWritable(const Object& object) {
  return object.storage != Storage::Handle && object.storage != Storage::Literal &&
         object.space != Space::Device;
}

bool holdsBlock(Store& store, const Case& place) {
  if (place.value->a != nullptr || store.memory().find(place.value) == nullptr) return false;
  const Value held = store.peek(store.memory().cell(place.value), place.when);
  return held->points && llvm::any_of(store.targets(held), [&](const Case& target) {
           return store.memory()[target.value->object].storage == Storage::Block;
         });
}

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
  // The table of libraries knows a function wherever it is declared.
  const bool isListed = program_.facts(call.id).api != nullptr;
  if (callee.origin == ir::Origin::User && !isListed) {
    if (!workspace_.isHostOnly(callee))
      recorder_.reportGap(
          call.node, GapKind::UnseenCall, name,
          "the body of " + name +
              " is not in sight; add its source, or list it under host_only if it never uses "
              "the GPU");
    cuda::useInLibrary(parts_.models, call, given);
    for (const Value value : given)
      if (program_.facts(call.id).handle == nullptr) store_.escape(value);
    havocExposed(call.node, given);
    recallCallbacks(call);
  } else if (callee.origin == ir::Origin::Toolkit || isListed) {
    cuda::useInLibrary(parts_.models, call, given);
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
      reportLostOwners(parts_.models, call, program_.type(callee.owner).element);
    for (const Value value : call.arguments) store_.escape(value);
  }
  reportHiddenCalls(call);
  if (callee.origin == ir::Origin::System || workspace_.isHostOnly(callee)) reportHandlers(call);
  invokeCallbacks(call);
  if (program_.facts(call.id).family == Family::None) havocRanges(call);
  const Value result =
      havocOutputs(call, callee.origin == ir::Origin::System ? Source::System : Source::Unseen);
  // The toolkit's functions return a status, and on the main path that is success.
  const bool status = (callee.origin == ir::Origin::Toolkit || isListed) &&
                      program_.type(callee.result).size == 4 &&
                      program_.type(callee.result).kind != ir::TypeKind::Float &&
                      program_.type(callee.result).isNumber() &&
                      !llvm::StringRef(name).contains("::");
  return status ? cuda::status(parts_.models, call, recorder_.fault(call.node, false)) : result;
}

Value CallEngine::unknownCall(const ir::Node& site, const std::string& name,
                              llvm::ArrayRef<Value> values, ir::TypeId result) {
  recorder_.reportGap(
      site, GapKind::IndirectCall, name.empty() ? "function pointer" : name,
      "the target of this call" + (name.empty() ? "" : " through " + name) + " is not known");
  for (const Value argument : values) store_.escape(argument);
  // The target may be one of the project's own functions or closures that was lost sight of.
  const llvm::SmallVector<Value> lost(store_.lost());
  havocExposed(site, lost);
  const Value marker = inputs_.havocMarker(site, Source::Lost);
  for (const ir::StringId global :
       lost.empty() ? llvm::ArrayRef<ir::StringId>() : program_.writtenByCallables())
    store_.havocNumbers(parts_.globals.address(global)->object, marker);
  for (const ObjectId id : store_.objectsAt(lost))
    if (isWritable(memory_[id])) store_.havocNumbers(id, marker);
  return inputs_.unknown(site, result);
}

Value CallEngine::skipCall(const Call& call) {
  const uint16_t effects = program_.facts(call.id).effects;
  const std::string& name = program_.text(call.callee.name);
  if ((effects & (kIndirect | kUnseen)) != 0 && !onlyCallsHostCode(program_, workspace_, call.id))
    recorder_.reportGap(call.node, GapKind::Budget, name,
                        name + " is too intricate to follow, and so is the code that it calls");
  recorder_.approximate(call.node, Shortcut::Skip, Bias::Wider,
                        name + " was not run; what it may write is unknown");
  return havocEffects(call);
}

Value CallEngine::passOver(const Call& call) {
  budget_.liftAllowance();
  ledger_.shared.insert(call.id);
  recorder_.approximate(call.node, Shortcut::Shared, Bias::Under,
                        program_.text(call.callee.name) + " is mapped as an entry of its own");
  for (Block& block : history_.blocks) block.escaped = Cond::of(true);
  store_.havoc(call.node, recorder_.scope().device, kInt.bits / CHAR_BIT);
  return havocEffects(call);
}

Value CallEngine::havocEffects(const Call& call) {
  const uint16_t effects = program_.facts(call.id).effects;
  llvm::SmallVector<Value> given(call.arguments);
  if (call.self != nullptr) given.push_back(call.self);
  if ((effects & kEvents) != 0)
    for (const Value value : given) store_.escape(value);
  if ((effects & kDeepWrites) != 0) havocBehind(call.node, given, false);
  havocGlobalsOf(call.node, call.id);
  return havocOutputs(call);
}

bool CallEngine::havocWritesOf(const ir::Node& code) {
  llvm::SetVector<Value> written;
  llvm::SetVector<Value> mentioned;
  llvm::SmallVector<FunctionId> callees;
  const Activation& frame = stack_.top();
  bool leaves = false;
  for (llvm::SmallVector<std::pair<const ir::Node*, bool>> pending = {{&code, false}};
       !pending.empty();) {
    const auto [node, isRead] = pending.pop_back_val();
    const bool part = node->kind == ir::Kind::Field || node->kind == ir::Kind::Index;
    for (const ir::NodeId child : program_.children(*node))
      pending.emplace_back(&program_.node(child), node->kind == ir::Kind::Load || (part && isRead));
    leaves |= node->kind == ir::Kind::Return || node->kind == ir::Kind::Goto;
    if (node->kind == ir::Kind::Call || node->kind == ir::Kind::CallVirtual)
      callees.push_back(program_.findFunction(node->name));
    const Value variable = node->kind == ir::Kind::Local    ? frame.slots[node->value]
                           : node->kind == ir::Kind::Global ? parts_.globals.address(node->name)
                                                            : nullptr;
    if (variable != nullptr) (isRead ? mentioned : written).insert(variable);
  }
  mentioned.insert_range(written);
  havocBehind(code, mentioned.getArrayRef(), false);
  havocGlobalsOf(code, callees);
  for (const Value variable : written) store_.havoc(code, variable, kWholeObject, Source::Lost);
  return leaves;
}

void CallEngine::skipCode(const ir::Node& code) {
  recorder_.approximate(code, Shortcut::Skip, Bias::Wider,
                        "this code was not run; what it may write is unknown");
  const Activation& frame = stack_.top();
  const bool leaves = havocWritesOf(code);
  if (leaves && (program_.facts(frame.id).effects & kEvents) != 0)
    recorder_.reportGap(code, GapKind::Budget, "loop",
                        "this loop is too intricate to follow, and so are the ways out of it");
  if (!leaves || program_.type(frame.function->result).kind == ir::TypeKind::Void) return;
  flow_.when(terms_.truth(inputs_.number(code, kBool, "the loop returns")), [&] {
    stack_.top().results.push_back({flow_.path(), inputs_.unknown(code, frame.function->result)});
    stack_.top().returned |= flow_.suspend();
  });
}

void CallEngine::havocGlobalsOf(const ir::Node& site, llvm::ArrayRef<FunctionId> roots) {
  llvm::SetVector<ir::StringId> written;
  for (const FunctionId root : roots) {
    if ((program_.facts(root).effects & kGlobals) == 0) continue;
    const auto [entry, isNew] = globalsWritten_.try_emplace(root);
    if (isNew) {
      llvm::SetVector<ir::StringId> all;
      for (const FunctionId id : program_.reachableFrom(root))
        all.insert_range(program_.facts(id).globalsWritten);
      entry->second.assign(all.begin(), all.end());
    }
    written.insert_range(entry->second);
  }
  for (const ir::StringId global : written) {
    if (passesOver_ && parts_.globals.forgetIfUnused(global)) continue;
    const Value address = parts_.globals.address(global);
    havocBehind(site, address, false);
    store_.havoc(site, address, kWholeObject, Source::Lost);
  }
}

void CallEngine::havocBehind(const ir::Node& site, llvm::ArrayRef<Value> values, bool exposes) {
  llvm::SetVector<ObjectId> reached = store_.objectsAt(values);
  const size_t direct = reached.size();
  store_.closeOver(reached);
  budget_.spend(values.size() + reached.size());
  const Value marker = inputs_.havocMarker(site, Source::Lost);
  for (const auto [index, id] : llvm::enumerate(reached)) {
    if (!isWritable(memory_[id])) continue;
    if (index >= direct) store_.havocNumbers(id, marker);
    if (!exposes || memory_[id].exposed) continue;
    memory_.edit(id).exposed = true;
    exposed_.push_back(id);
  }
}

void CallEngine::havocExposed(const ir::Node& site, llvm::ArrayRef<Value> given) {
  const Value marker = inputs_.havocMarker(site, Source::Lost);
  budget_.spend(exposed_.size());
  for (const ObjectId id : exposed_)
    if (memory_[id].exposed && memory_[id].dead.isFalse()) store_.havocNumbers(id, marker);
  havocBehind(site, given, true);
  for (const ir::StringId link : parts_.globals.open())
    store_.havocNumbers(parts_.globals.address(link)->object, marker);
}

Value CallEngine::havocOutputs(const Call& call, Source source) {
  if (call.place != nullptr)
    store_.havoc(call.node, call.place,
                 static_cast<int64_t>(program_.type(call.callee.result).size), source);
  const size_t first = call.place != nullptr ? 1 : 0;
  const bool destructs = program_.text(call.callee.member) == "delete";
  if (call.self != nullptr && !(destructs && call.callee.origin == ir::Origin::System))
    havocArgument(call, first, call.self, source);
  for (const auto [index, value] : llvm::enumerate(call.arguments))
    havocArgument(call, call.hidden() + index, value, source);

  if (call.place != nullptr) return call.place;
  // `a += b` and the like return their object.
  const ir::Type& result = program_.type(call.callee.result);
  if (call.self != nullptr && result.kind == ir::TypeKind::Reference &&
      result.element == call.callee.owner)
    return call.self;
  return inputs_.unknown(call.node, call.callee.result, source);
}

void CallEngine::havocArgument(const Call& call, size_t index, Value value, Source source) {
  if (!value->points) return;
  const bool declared = index < call.callee.parameterCount;
  const ir::Type& type = program_.type(declared ? call.callee.slots[index].type : 0);
  havocCaptures(call, value, program_.type(type.element));
  if (type.readOnly || type.handle || (declared && !type.isAddress())) return;
  const ir::Type& pointee = program_.type(type.element);
  // What an algorithm leaves in an array is data, and no answer of the system that could be a
  // failure.
  if (source == Source::System && !call.callee.isExternC && call.self == nullptr &&
      type.kind == ir::TypeKind::Pointer)
    source = Source::Unseen;
  const ir::Node& node = program_.node(index < call.nodes.size() ? call.nodes[index] : 0);
  for (const Case& target : store_.targets(value)) {
    const Object& object = memory_[target.value->object];
    if (!isWritable(object)) continue;
    if (isOutOfFocus(call) && history_.outlivesCall(target.value->object, object)) continue;
    // CUDA reads a pointer to its own memory that it is given by address, as a kernel's argument.
    if (call.callee.origin == ir::Origin::Toolkit && pointee.kind == ir::TypeKind::Void &&
        holdsBlock(store_, target))
      continue;
    // A pointer to a number may be the start of an array; one to a class is taken to be one object.
    int64_t bytes =
        pointee.size > 1 || pointee.isNumber() ? static_cast<int64_t>(pointee.size) : kWholeObject;
    // One to bytes may stand for an object of any type.
    if (type.kind != ir::TypeKind::Reference && pointee.kind != ir::TypeKind::Record &&
        (object.isArray || pointee.size == 1))
      bytes = kWholeObject;
    if (node.kind == ir::Kind::Field && node.type != 0)
      bytes = static_cast<int64_t>(program_.type(node.type).size);
    if (pointee.kind == ir::TypeKind::Record && pointee.size <= 1) continue;
    flow_.when(target.when, [&] { store_.havoc(call.node, target.value, bytes, source); });
  }
}

/// Code that is given a closure may have it write to globals, and to what it has captured.
void CallEngine::havocCaptures(const Call& call, Value closure, const ir::Type& type) {
  const FunctionId id = program_.findFunction(type.callOperator);
  if (id == kNoFunction || (program_.facts(id).effects & kEvents) != 0) return;
  if (program_.function(id).origin == ir::Origin::User) havocGlobalsOf(call.node, id);
  if (!llvm::StringRef(program_.text(type.family)).ends_with("lambda")) return;
  // A captured variable is a load of a member of the closure.
  auto havocIfCaptured = [&](ir::NodeId place) {
    const ir::Node* target = &program_.node(place);
    while (target->kind == ir::Kind::Field || target->kind == ir::Kind::Index)
      target = &program_.node(program_.children(*target)[0]);
    const ir::Node& member =
        program_.node(target->kind == ir::Kind::Load ? program_.children(*target)[0] : 0);
    const ir::Type& held = program_.type(member.type);
    if (member.kind != ir::Kind::Field || !held.isAddress() || held.readOnly) return;
    const Value variable = store_.loadPointer(terms_.advance(closure, member.value), 0, "", false);
    store_.havoc(call.node, variable,
                 held.kind == ir::TypeKind::Reference
                     ? static_cast<int64_t>(std::max<uint64_t>(program_.type(held.element).size, 1))
                     : kWholeObject);
  };
  forEachNode(program_, program_.function(id).body, [&](const ir::Node& node) {
    if (node.kind == ir::Kind::Store || node.kind == ir::Kind::Update)
      havocIfCaptured(program_.children(node)[0]);
    if (node.kind == ir::Kind::CallIndirect)
      llvm::for_each(program_.children(node), havocIfCaptured);
    if (node.kind != ir::Kind::Call && node.kind != ir::Kind::CallVirtual) return;
    const ir::Function& callee = program_.function(program_.findFunction(node.name));
    for (const auto [index, child] : llvm::enumerate(program_.children(node)))
      if (callee.origin == ir::Origin::User && index < callee.parameterCount &&
          program_.type(callee.slots[index].type).isAddress() &&
          !program_.type(callee.slots[index].type).readOnly)
        havocIfCaptured(child);
  });
}

/// An algorithm may write to the elements that its iterators lead to.
void CallEngine::havocRanges(const Call& call) {
  for (size_t i = 0; i < call.arguments.size(); ++i) {
    // Algorithms take their iterators by value.
    const ir::Type& type = program_.type(call.parameterType(i));
    if (type.kind != ir::TypeKind::Reference || type.readOnly ||
        program_.type(type.element).kind != ir::TypeKind::Record)
      continue;
    if (const auto iterator = cuda::plainIterator(parts_.models, call, i))
      for (const Case& target : store_.targets(iterator->position))
        if (isWritable(memory_[target.value->object]))
          flow_.when(target.when, [&] { store_.havoc(call.node, target.value, kWholeObject); });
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
                            (id == call.id ? "code" : program_.text(program_.function(id).name)) +
                            (id == call.id ? " that" : ", which") + " can reach CUDA");
  };
  if (call.callee.body != 0) report(call.id);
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
    if (value->form == Form::Function && (program_.facts(id).effects & kEvents) == 0)
      havocGlobalsOf(call.node, id);
    const bool stored = familyOf(program_.text(held.family)) == Family::Function;
    if (!stored && (program_.facts(id).effects & kEvents) == 0) continue;
    // The call is a gap, so no bound is lost, and the function is mapped as an entry of its own.
    if (budget_.isStrained() && value->form == Form::Function && isUsers &&
        !workspace_.isHostOnly(call.callee)) {
      recorder_.approximate(call.node, Shortcut::Skip, Bias::Under,
                            "the callback is not followed here; what it may write is unknown");
      havocGlobalsOf(call.node, id);
      continue;
    }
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

void CallEngine::recallCallbacks(const Call& call) {
  const PathId here = stack_.pathTo(call.node);
  for (const auto& [id, given] : enrolled_) {
    const bool hasEvents = (program_.facts(id).effects & kEvents) != 0;
    if (given == here || (hasEvents && workspace_.isHostOnly(call.callee))) continue;
    havocGlobalsOf(call.node, id);
    if (hasEvents && policy_.countsTurns)
      recorder_.approximate(given, Shortcut::Assumption, Bias::Under,
                            "unseen code may call " + program_.text(program_.function(id).name) +
                                " again at any later call");
  }
}

}  // namespace vramscope
