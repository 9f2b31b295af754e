#include "analyzer/interpreter/entry_caller.h"

#include "analyzer/interpreter/survivors.h"
#include "analyzer/library/models.h"
#include "analyzer/program/tensors.h"

namespace vramscope {
namespace {

/// A number that calls leave behind is followed value by value while it has no more than these.
constexpr size_t kMaxValues = 32;

}  // namespace

bool EntryCaller::isMain(FunctionId entry) const {
  const Program& program = state_.workspace.program;
  return program.text(program.function(entry).name) == "main";
}

Cond EntryCaller::goesOn() const {
  const History& history = state_.run.history;
  return ~(state_.flow.halted() | history.halted | history.errors).withoutFault();
}

void EntryCaller::call(FunctionId entry, Round round, Arguments arguments, Cond when) {
  const History& history = state_.run.history;
  PathState& flow = state_.flow;
  const Policy& policy = state_.policy;
  state_.recorder.beginCall(round);
  state_.inputs->beginCall(arguments == Arguments::Same ? Inputs::Draw::Repeated
                           : round == Round::First && policy.repeatsInputs && !isMain(entry)
                               ? Inputs::Draw::Remembered
                               : Inputs::Draw::Fresh);
  if (goesOn().isFalse()) return;
  // A call may choose between such a number and its successor before it uses it.
  if (policy.countsTurns && !isMain(entry)) state_.run.terms.foldUpTo(4 * kMaxValues);
  // The survey makes later calls after one that did not go well too, which keeps conditions small.
  if (isLater(round) && policy.exploresFailures) {
    flow.revive(Cond::of(true));
    flow.resume(state_.run.terms.logic().fault(0));
  } else {
    flow.resume(when & ~flow.halted() & (isLater(round) ? ~history.errors : Cond::of(true)));
  }
  const Value untouched = state_.run.terms.marker(Form::Havoc);
  const Value between = round == Round::Other ? parts_.globals.havocWritten() : untouched;
  chooseArguments(entry, arguments);

  const Iteration whole(state_.run, state_.recorder);
  // The body stands in for the call site, which gives each entry paths of its own.
  const ir::Node& body =
      state_.workspace.program.node(state_.workspace.program.function(entry).body);
  const llvm::SmallVector<Value> values = withOwnTensors(entry, body);
  const Value result = parts_.calls.invoke(body, entry, values);
  markFailedEnds(entry, result);
  if (isMain(entry)) {
    flow.terminateOnThrow(0);
    parts_.calls.runExitHandlers(body);
    parts_.globals.destroyIfAllocating(body);
  }
  flow.thrown().clear();
  dropTensors(entry, body, values);
  state_.threads.endCall();
  state_.recorder.endCall();
  if (policy.countsTurns && isLater(round)) flattenChoices();
  if (policy.keepsEvidence && round != Round::Repeat && !isMain(entry))
    noteHandedOn({untouched, between});
  if (!policy.keepsEvidence || round == Round::Other) return;
  noteSurvivors(state_.run, state_.recorder, result, parts_.calls.mainSlots());
  if (!isMain(entry) && !state_.budget.isLow()) whole.noteRetentions(0, flow.path());
}

void EntryCaller::noteHandedOn(llvm::ArrayRef<Value> markers) {
  Run& run = state_.run;
  run.handedOn.clear();
  const Cond succeeded = run.terms.logic().fault(0);
  state_.inputs->forEachRead(markers, [&](Value address, Value found) {
    const Object& object = run.memory[address->object];
    const Cell* cell = run.memory.find(address);
    if (cell == nullptr || !cell->written || !found->is(Form::Symbol) ||
        found->bare->value < run.history.calls.back().firstSymbol ||
        (object.storage != Storage::Global && object.typeKey == 0))
      return;
    if (const Value left = state_.store.peek(*cell, succeeded);
        !left->isMarker() && !left->points && left->bare != found->bare)
      run.handedOn[found->bare->value] = left;
  });
}

/// The class of a result or of an argument by value, if it holds tensors; else 0.
ir::TypeId EntryCaller::tensorsAt(FunctionId entry, size_t parameter) const {
  const Program& program = state_.workspace.program;
  const ir::Function& function = program.function(entry);
  const ir::TypeId type = parameter == 0 && function.returnsRecord(program.code().types)
                              ? function.result
                              : function.slots[parameter].byValue;
  return torch::holdsTensors(program.code(), program.type(type)) ? type : 0;
}

/// Each call has its own copy of the tensors that it takes by value, and its own result.
llvm::SmallVector<Value> EntryCaller::withOwnTensors(FunctionId entry, const ir::Node& site) {
  const Program& program = state_.workspace.program;
  llvm::SmallVector<Value> values = state_.run.arguments;
  for (const auto [index, value] : llvm::enumerate(values)) {
    const ir::TypeId type = tensorsAt(entry, index);
    if (type == 0) continue;
    const Value given = std::exchange(value, state_.store.create({.type = type}));
    if (program.function(entry).slots[index].byValue != 0)
      parts_.calls.copyConstruct(site, value, given, type);
  }
  return values;
}

/// Python is taken to let go of them after the call.
void EntryCaller::dropTensors(FunctionId entry, const ir::Node& site,
                              llvm::ArrayRef<Value> values) {
  for (const auto [index, value] : llvm::enumerate(values))
    if (const ir::TypeId type = tensorsAt(entry, index)) parts_.calls.destroy(site, value, type);
}

/// An index that some calls advance nests deeper with each of them, though it has few values.
void EntryCaller::flattenChoices() {
  Memory& memory = state_.run.memory;
  Terms& terms = state_.run.terms;
  for (const ObjectId id : lasting()) {
    if (memory[id].changedBy != Changer::Call) continue;
    for (Cell& cell : memory.edit(id).cells) {
      if (cell.writes.size() == 1 && !cell.writes.front().value->is(Form::Choice)) continue;
      if (llvm::any_of(cell.writes, [](const Case& write) { return write.value->points; }))
        continue;
      llvm::SmallMapVector<Value, Cond, 4> values;
      Cond left = Cond::of(true);
      for (const Case& write : llvm::reverse(cell.writes)) {
        for (const Case& one : terms.cases(write.value, left & write.when))
          if (!one.when.isFalse()) values[one.value] |= one.when;
        left &= ~write.when;
      }
      if (values.size() > kMaxValues ||
          !llvm::all_of(values, [](const auto& one) { return one.first->isConstant(); }))
        continue;
      cell.writes.clear();
      for (const auto& [value, when] : values)
        cell.writes.push_back({cell.writes.empty() ? Cond::of(true) : when, value});
    }
  }
}

/// A call has failed if an exception leaves it, and so has a `main` that does not return 0.
void EntryCaller::markFailedEnds(FunctionId entry, Value result) {
  PathState& flow = state_.flow;
  const Cond returned = flow.path();
  for (const PathState::Thrown& thrown : flow.thrown()) {
    flow.resume(thrown.when & ~flow.halted());
    state_.recorder.markFailure(*thrown.node, "throws");
  }
  if (isMain(entry) && !result->isMarker() && !result->is(Form::Symbol)) {
    for (const Case& status : state_.run.terms.cases(result, returned)) {
      flow.resume(status.when);
      if (status.value->isConstant() && status.value->number() != 0)
        state_.recorder.markFailure(state_.workspace.program.node(0), "returns an error");
    }
  }
  flow.resume(returned);
}

bool EntryCaller::holdsPointer(Value argument) const {
  return llvm::any_of(state_.run.terms.addressesIn(argument), [&](Value address) {
    return llvm::any_of(state_.run.memory[address->object].cells, [](const Cell& cell) {
      return cell.written && cell.writes.back().value->points;
    });
  });
}

void EntryCaller::chooseArguments(FunctionId entry, Arguments arguments) {
  if (arguments == Arguments::Same) return;
  const Program& program = state_.workspace.program;
  const ir::Function& function = program.function(entry);
  if (arguments == Arguments::New) objects_.clear();
  if (arguments == Arguments::NewValues)
    for (const ObjectId id : lasting()) state_.inputs->refresh(id);
  llvm::SmallVector<Value>& values = state_.run.arguments;
  values.clear();
  for (uint32_t i = 0; i < function.parameterCount; ++i) {
    if (!program.type(function.slots[i].type).isAddress()) {
      values.push_back(state_.inputs->parameter(entry, i));
      continue;
    }
    const ir::StringId shared = objectClassOf(program, function, i);
    Value& object = objects_[shared != 0 ? ObjectKey{shared, 0} : ObjectKey{entry, i + 1}];
    // Any other pointer may lead to a new buffer, unless a call has left a pointer behind it.
    if (object == nullptr || (shared == 0 && !holdsPointer(object)))
      object = state_.inputs->parameter(entry, i);
    values.push_back(object);
  }
  if (const auto* words = state_.inputs->commandLine(); words && isMain(entry) && values.size() > 1)
    std::tie(values[0], values[1]) = commandLine(parts_.models, *words);
}

std::vector<ObjectId> EntryCaller::roots() const {
  std::vector<ObjectId> all;
  for (const auto& [link, address] : parts_.globals.all()) all.push_back(address->object);
  for (const auto& [key, object] : objects_)
    if (key.second == 0 || holdsPointer(object))
      for (const Value address : state_.run.terms.addressesIn(object))
        all.push_back(address->object);
  return all;
}

llvm::SetVector<ObjectId> EntryCaller::lasting() const {
  llvm::SetVector<ObjectId> reached;
  reached.insert_range(roots());
  state_.run.memory.closeOver(reached, state_.run.terms);
  return reached;
}

Snapshot EntryCaller::snapshot(const llvm::DenseSet<Value>& intervals) const {
  std::vector<ObjectId> all = roots();
  all.push_back(state_.recorder.scope().device->object);
  Snapshot state = Snapshot::take(state_.run.memory, state_.run.terms, all, goesOn(), intervals);
  Terms::SymbolSet given;
  for (const auto& [key, object] : objects_)
    if (key.second == 0) state_.run.terms.collectSymbols(object, given);
  state.held.insert_range(given);
  state_.budget.spend(state.locations.size());
  return state;
}

llvm::SetVector<ObjectId> EntryCaller::reachedFrom(Value root) const {
  llvm::SetVector<ObjectId> reached;
  for (const Value address : state_.run.terms.addressesIn(root)) reached.insert(address->object);
  state_.run.memory.closeOver(reached, state_.run.terms);
  return reached;
}

std::set<Carrier> EntryCaller::changedCarriers() const {
  const Memory& memory = state_.run.memory;
  const History& history = state_.run.history;
  const auto isAcquired = [&](ObjectId id) {
    return memory[id].registered ||
           (memory[id].storage == Storage::Block && memory[id].number < history.blocks.size() &&
            history.occurrences[history.blocks[memory[id].number].occurrence].call != 0);
  };
  std::set<Carrier> carriers;
  for (const auto& [link, address] : parts_.globals.all()) {
    // Whichever entry runs a static's one initialiser, it leaves the same.
    const bool hasOneWriter = state_.workspace.carriers == nullptr ||
                              state_.workspace.carriers->directWritersOf({link}).size() <= 1;
    if (llvm::any_of(reachedFrom(address), [&](ObjectId id) {
          return isAcquired(id) || memory[id].changedBy == Changer::Call ||
                 (memory[id].changedBy == Changer::Once && !hasOneWriter);
        }))
      carriers.insert({link});
  }
  // The numbers in the caller's object are inputs of each entry, whoever has written them.
  for (const auto& [key, object] : objects_)
    if (key.second == 0 && llvm::any_of(reachedFrom(object), isAcquired))
      carriers.insert({key.first, true});
  return carriers;
}

bool EntryCaller::leadsToOtherState(ir::StringId global) const {
  return llvm::any_of(
      llvm::drop_begin(reachedFrom(parts_.globals.all().lookup(global))),
      [&](ObjectId id) { return state_.run.memory[id].changedBy != Changer::None; });
}

}  // namespace vramscope
