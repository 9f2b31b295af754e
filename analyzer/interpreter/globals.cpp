#include <llvm/Support/SaveAndRestore.h>
#include <llvm/Support/xxhash.h>

#include "analyzer/interpreter/interpreter.h"

namespace vramscope {

void Globals::prepare(llvm::ArrayRef<FunctionId> entries, llvm::DenseSet<ir::StringId> foreign) {
  foreign_ = std::move(foreign);
  for (const FunctionId id : program_.reachableFrom(entries))
    open_.insert_range(program_.facts(id).openGlobals);
}

void Globals::initializeAll() {
  const auto effectsOf = [&](const ir::Global& global) {
    const FunctionId initializer = program_.findFunction(global.initializer);
    return initializer != kNoFunction ? program_.facts(initializer).effects : 0;
  };
  for (const ir::Global& global : program_.code().globals)
    if (!global.perThread && (effectsOf(global) & (kCuda | kGlobals)) != 0) address(global.link);
  // Other entries have run since.
  for (const ir::Global& global : program_.code().globals) {
    const Value known = foreign_.contains(global.link) ? globals_.lookup(global.link) : nullptr;
    if (known == nullptr || (effectsOf(global) & kCuda) != 0 || threads_.isOnceFlag(known))
      continue;
    const Object& object = memory_[known->object];
    llvm::SetVector<ObjectId> held;
    held.insert(known->object);
    memory_.closeOver(held, terms_);
    if (llvm::any_of(object.cells, [](const Cell& cell) { return cell.written; }) &&
        llvm::none_of(held, [&](ObjectId id) { return memory_[id].storage == Storage::Block; }))
      store_.fill(known, kWholeObject, terms_.marker(Form::Havoc));
  }
}

Value Globals::havocWritten() {
  const Value unknown = inputs_.lostMarker();
  llvm::DenseSet<ir::StringId> written;
  for (FunctionId id = 0; id < program_.code().functions.size(); ++id)
    if (program_.function(id).member != 0) written.insert_range(program_.facts(id).globalsWritten);
  for (const ir::Global& global : program_.code().globals) {
    const Value address = globals_.lookup(global.link);
    if (address == nullptr || !written.contains(global.link) || threads_.isOnceFlag(address))
      continue;
    // Pointers keep their blocks, so that a cache can be seen to free the old one.
    for (Cell& cell : memory_.edit(address->object).cells)
      if (llvm::none_of(cell.writes, [](const Case& write) { return write.value->points; }) &&
          (cell.written || memory_[address->object].cells.size() == 1 ||
           !memory_[address->object].isArray))
        Memory::write(cell, {Cond::of(true), unknown});
  }
  return unknown;
}

void Globals::noteConstructed(ir::StringId link) {
  if (const ir::Global* global = program_.findGlobal(link);
      global != nullptr && global->perThread && threads_.onSpawnedThread() &&
      threadLocals_.contains({link, recorder_.scope().thread}))
    return;
  const Constructed made{{}, !history_.usesCuda, calls_.exitHandlerCount()};
  locals_.try_emplace(link, made).first->second.when |= flow_.path();
}

Value Globals::ofLibrary(llvm::StringRef name) {
  Value& known = ofLibrary_[name];
  if (known != nullptr) return known;
  for (const ir::Global& global : program_.code().globals)
    if (!global.defined && program_.text(global.name) == name) return known = address(global.link);
  // Summaries know the hidden state of a function by its name.
  for (const ir::Function& function : program_.code().functions)
    if (function.body == 0 && program_.text(function.name) == name)
      return known = address(function.name);
  known = store_.create(
      {.storage = Storage::Global, .fill = terms_.marker(Form::Havoc), .name = name.str()});
  memory_.edit(known->object).born = 0;
  return known;
}

Value Globals::address(ir::StringId link) {
  static const ir::Global kMissing;
  const ir::Global* declared = program_.findGlobal(link);
  const ir::Global& global = declared != nullptr ? *declared : kMissing;
  // The thread that runs a queued task is older than the task.
  const ThreadId thread = recorder_.scope().thread;
  const bool own = global.perThread && thread != 0 && !history_.threads[thread].isJob;
  if (const Value known = own ? threadLocals_.lookup({link, thread}) : globals_.lookup(link))
    return known;
  const FunctionId initializer = program_.findFunction(global.initializer);
  const bool acts =
      initializer != kNoFunction && (program_.facts(initializer).effects & (kCuda | kGlobals)) != 0;
  // A thread's first use of one of a file's thread-locals constructs them all, in their order.
  if (global.perThread && !global.isLocal && acts && !isStartingThread_) {
    const llvm::SaveAndRestore starting(isStartingThread_, true);
    for (const ir::Global& other : program_.code().globals)
      if (other.perThread && !other.isLocal && other.at.file == global.at.file) address(other.link);
    return address(link);
  }
  const bool unknown =
      !global.defined || global.onDevice || (foreign_.contains(link) && !acts && !own);
  const ir::Type& type = program_.type(global.type);
  const uint64_t key = llvm::xxh3_64bits(program_.text(link));
  const Value made = store_.create({.storage = Storage::Global,
                                    .space = global.onDevice ? Space::Device : Space::None,
                                    .isArray = type.kind == ir::TypeKind::Record && type.name == 0,
                                    .perThread = global.perThread,
                                    .type = global.type,
                                    .size = type.size != 0 ? terms_.size(type.size) : nullptr,
                                    .fill = unknown ? terms_.marker(Form::Havoc) : terms_.size(0),
                                    .origin = mix(key, 0),
                                    .typeKey = key,
                                    .name = program_.text(global.name)});

  (own ? threadLocals_[{link, thread}] : globals_[link]) = made;

  // Whenever it is first needed, a global was initialised before anything else ran.
  if (initializer != kNoFunction && !unknown) calls_.initialize(initializer);
  if (global.isLocal && initializer != kNoFunction) noteConstructed(link);
  for (ObjectId id = made->object; id < memory_.size(); ++id)
    if (!memory_[id].isScalarSlot) memory_.backdate(id, 0);
  return made;
}

}  // namespace vramscope
