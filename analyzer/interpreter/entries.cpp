// Running an entry: static initialisation, its arguments, its rounds, and what outlives a call.

#include <llvm/Support/SaveAndRestore.h>
#include <llvm/Support/xxhash.h>

#include "analyzer/interpreter/machine.h"

namespace vramscope {

Machine::Machine(Workspace& workspace, Notebook& notebook, Mode mode)
    : workspace_(workspace),
      program_(workspace.program),
      notebook_(notebook),
      mode_(mode),
      nothing_(terms_.marker(Form::Absent)) {
  currentDevice = terms_.constant(0, kInt);
  storesRun_.resize(program_.code().nodes.size());
}

void Machine::runFirstCall(FunctionId entry, llvm::DenseSet<ir::StringId> foreign) {
  foreign_ = std::move(foreign);
  runWithinLimits(entry, [&] {
    for (const ir::Global& global : program_.code().globals) {
      const FunctionId initializer = program_.findFunction(global.initializer);
      if (initializer != kNoFunction && (program_.facts(initializer).effects & kCuda) != 0)
        globalAddress(global.link);
    }
    if (entry != kNoFunction) callEntry(entry, Round::First);
  });
}

void Machine::runLaterCalls(FunctionId entry) {
  if (entry == kNoFunction || !history_.finished ||
      program_.text(program_.function(entry).name) == "main")
    return;
  runWithinLimits(entry, [&] {
    const uint8_t effects = program_.facts(entry).effects;
    if (!history_.occurrences.empty()) callEntry(entry, Round::Repeat);
    if (mode_ == Mode::Survey && (effects & kGlobals) != 0 && (effects & kEvents) != 0)
      callEntry(entry, Round::Other);
  });
}

void Machine::runWithinLimits(FunctionId entry, llvm::function_ref<void()> calls) {
  static const ir::Function kOutside;
  Frame outside{.id = kNoFunction, .function = &kOutside};
  frame_ = &outside;
  try {
    calls();
  } catch (const BudgetExceeded& limit) {
    terms_.logic().allow(0);
    terms_.logic().useReserve();
    history_.finished = false;
    const PathId start =
        workspace_.paths.extend(0, entry == kNoFunction ? 0 : program_.function(entry).body, entry);
    Unread gap{{.path = lastCall_ != 0 ? lastCall_ : start,
                .when = Cond::of(true),
                .time = ++history_.clock},
               GapKind::Budget,
               "analysis",
               std::string("the analysis stopped early because ") + limit.what() +
                   "; map smaller entries with --entry"};
    history_.unread.push_back(std::move(gap));
  }
  frame_ = nullptr;
  const Cond faultless = mode_ == Mode::Survey ? terms_.logic().fault(0) : Cond::of(true);
  if (!history_.finished) return;
  const Cond ends = ~(mode_ == Mode::Survey ? history_.halted : halted_) | history_.completed;
  history_.mainPath = faultless & ~history_.errors;
  if (!history_.mainPath.excludes(ends)) history_.mainPath &= ends;
}

void Machine::callEntry(FunctionId entry, Round round) {
  round_ = round;
  ordinals_.clear();
  // Later calls follow a first one that went well.
  if ((~halted_ & ~history_.errors).withoutFault().isFalse()) return;
  // The survey also runs them after one that did not, which keeps their conditions small.
  if (round != Round::First && mode_ == Mode::Survey) halted_ = {};
  path_ = round == Round::First || mode_ == Mode::Count ? ~halted_ : terms_.logic().fault(0);
  if (round == Round::Other) {
    minted_.clear();
    forgetGlobals();
  }
  if (round != Round::Repeat) arguments_ = makeArguments(entry);
  const Cond errors = history_.errors;

  // The body stands in for the call site, which gives each entry paths of its own.
  const Value result = invoke(program_.node(program_.function(entry).body), entry, arguments_);
  if (program_.text(program_.function(entry).name) == "main") {
    terminateOnThrow(0);
    runExitHandlers(program_.node(program_.function(entry).body));
  }
  thrown_.clear();
  openHolds_.clear();
  pendingJobs_.clear();
  if (round == Round::First) {
    history_.halted = halted_;
    result_ = result;
  } else {
    history_.errors = errors;
  }
  if (mode_ == Mode::Survey && round != Round::Other) noteSurvivors(round, result);
}

llvm::SmallVector<Value> Machine::makeArguments(FunctionId entry) {
  const ir::Function& function = program_.function(entry);
  llvm::SmallVector<Value> values;
  for (uint32_t i = 0; i < function.parameterCount; ++i) {
    const ir::Slot& slot = function.slots[i];
    auto name = [&] {
      return slot.name != 0 ? program_.text(slot.name) : "argument " + std::to_string(i);
    };
    const ir::Type& type = program_.type(slot.type);
    const Symbol symbol{.name = name(),
                        .source = Source::Parameter,
                        .origin = mix(entry, i),
                        .shape = i + 1,
                        .at = slot.at};
    Object pointee{.typeKey = llvm::xxh3_64bits(program_.text(program_.type(type.element).name))};
    if (program_.type(type.element).name == 0) pointee.typeKey = 0;
    notebook_.aliases[symbol.origin].add({symbol.name, program_.text(function.name), 0}, true,
                                         slot.at);
    values.push_back(mint(symbol, wantedFor(slot.type, name), {}, pointee));
  }
  return values;
}

void Machine::runExitHandlers(const ir::Node& site) {
  path_ = (path_ | history_.completed).pruned();
  const llvm::SaveAndRestore halted(halted_, halted_ & ~history_.completed);
  for (const std::vector<Case> handlers = std::exchange(exitHandlers_, {});
       const Case& handler : llvm::reverse(handlers))
    when(handler.when, [&] { invokePointer(site, handler.value, {}, 0); });
}

void Machine::forgetGlobals() {
  llvm::DenseSet<ir::StringId> written;
  for (FunctionId id = 0; id < program_.code().functions.size(); ++id)
    if (program_.function(id).member != 0) written.insert_range(program_.facts(id).globalsWritten);
  for (const ir::Global& global : program_.code().globals) {
    const Value address = globals_.lookup(global.link);
    if (address == nullptr || !written.contains(global.link) || onceDone_.contains(address))
      continue;
    // Pointers keep their blocks, so that a cache can be seen to free the old one.
    const Value unknown = forgotten(program_.node(0));
    for (Cell& cell : memory_[address->object].cells)
      if (llvm::none_of(cell.writes, [](const Case& write) { return write.value->points; }) &&
          (cell.written || memory_[address->object].cells.size() == 1 ||
           !memory_[address->object].isArray))
        Memory::write(cell, {Cond::of(true), unknown});
  }
}

void Machine::noteSurvivors(Round round, Value result) {
  if (history_.blocks.empty()) return;
  const Cond always = Cond::of(true);
  std::vector<Case> globals;
  std::vector<Case> callers = {{always, result}};
  for (const Value argument : arguments_) callers.push_back({always, argument});
  for (ObjectId id = 1; id < memory_.size(); ++id) {
    if (memory_[id].cells.empty()) continue;
    if (memory_[id].storage == Storage::Global) globals.push_back({always, terms_.address(id)});
    if (memory_[id].storage == Storage::External) callers.push_back({always, terms_.address(id)});
  }
  for (const Value slot : entrySlots_) globals.push_back({always, slot});
  const auto byGlobal = memory_.reachable(globals, terms_);
  const auto byCaller = memory_.reachable(callers, terms_);
  for (Block& block : history_.blocks) {
    const Round made = history_.occurrences[block.occurrence].round;
    block.keptLater = byGlobal.lookup(block.object) | byCaller.lookup(block.object);
    if (round == Round::Repeat && made != Round::Repeat) continue;
    block.keptByGlobal = byGlobal.lookup(block.object);
    block.keptByCaller = byCaller.lookup(block.object);
  }
}

void Machine::publishResults() {
  llvm::DenseSet<ObjectId> seen;
  const std::function<void(ObjectId, uint64_t)> walk = [&](ObjectId id, uint64_t key) {
    memory_.forEachPointer(id, terms_, history_.mainPath,
                           [&](const Case& target, const Cell& cell) {
                             const Object& pointee = memory_[target.value->object];
                             const uint64_t next = mix(key, cell.offset);
                             if (pointee.storage == Storage::Block)
                               workspace_.handedOut[next] = pointee.space;
                             else if (seen.insert(target.value->object).second)
                               walk(target.value->object, next);
                           });
  };
  auto from = [&](Value pointer, uint64_t key) {
    for (const Case& target : terms_.cases(pointer, history_.mainPath))
      if (target.value->form == Form::Address)
        walk(target.value->object, key != 0 ? key : memory_[target.value->object].typeKey);
  };
  for (const Value argument : arguments_) from(argument, 0);
  for (const ir::Global& global : program_.code().globals)
    if (const Value address = globals_.lookup(global.link)) from(address, 0);
  // An object that the entry made and handed back, by its result or through a pointer.
  for (ObjectId id = 1; id < memory_.size(); ++id)
    if (memory_[id].storage == Storage::Heap && memory_[id].typeKey != 0)
      walk(id, memory_[id].typeKey);
}

Value Machine::globalAddress(ir::StringId link) {
  static const ir::Global kMissing;
  const ir::Global* declared = program_.findGlobal(link);
  const ir::Global& global = declared != nullptr ? *declared : kMissing;
  // The thread that runs a queued task is older than the task.
  const bool own = global.perThread && thread_ != 0 && !history_.threads[thread_].isJob;
  if (const Value known = own ? threadLocals_.lookup({link, thread_}) : globals_.lookup(link))
    return known;
  const FunctionId initializer = program_.findFunction(global.initializer);
  const bool acquires =
      initializer != kNoFunction && (program_.facts(initializer).effects & kCuda) != 0;
  const bool unknown =
      !global.defined || global.onDevice || (foreign_.contains(link) && !acquires && !own);
  const ir::Type& type = program_.type(global.type);
  const uint64_t key = llvm::xxh3_64bits(program_.text(link));
  const Value address = create({.storage = Storage::Global,
                                .space = global.onDevice ? Space::Device : Space::None,
                                .isArray = type.kind == ir::TypeKind::Record && type.name == 0,
                                .size = type.size != 0 ? terms_.size(type.size) : nullptr,
                                .fill = unknown ? terms_.marker(Form::Forgotten) : terms_.size(0),
                                .origin = mix(key, 0),
                                .typeKey = key,
                                .name = program_.text(global.name)});
  memory_[address->object].born = 0;
  (own ? threadLocals_[{link, thread_}] : globals_[link]) = address;
  if (initializer == kNoFunction || unknown) return address;

  // Whenever it is first needed, a global was initialised before anything else ran.
  static const ir::Function kOutside;
  Frame outside{.id = kNoFunction, .function = &kOutside};
  const llvm::SaveAndRestore frame(frame_, &outside);
  const llvm::SaveAndRestore path(path_, ~halted_);
  const llvm::SaveAndRestore deadline(hostDeadline_, uint64_t{0});
  const llvm::SaveAndRestore host(inHostLoop_, false);
  const llvm::SaveAndRestore turn(turn_, TurnId{0});
  const size_t journaled = journal_.size();
  const size_t thrown = thrown_.size();
  const size_t cleanups = cleanups_.size();
  invoke(program_.node(program_.function(initializer).body), initializer, {});
  terminateOnThrow(thrown);
  journal_.resize(std::min(journaled, journal_.size()));
  cleanups_.resize(cleanups);
  return address;
}

}  // namespace vramscope
