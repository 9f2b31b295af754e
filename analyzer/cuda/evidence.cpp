// What only rules read: handles, the work of libraries, and what the system's functions touch.

#include <llvm/ADT/Sequence.h>
#include <llvm/ADT/StringMap.h>

#include "analyzer/cuda/calls.h"

namespace vramscope::cuda {
namespace {

/// The pointer arguments that a function reads and writes on the host, as sets of bits.
struct Touches {
  uint8_t reads = 0;
  uint8_t writes = 0;
  int size = kAbsent;
};

const Touches* touchesOf(llvm::StringRef name) {
  static const llvm::StringMap<Touches> kTable = [] {
    llvm::StringMap<Touches> table;
    auto add = [&](Touches touches, std::initializer_list<llvm::StringRef> names) {
      for (const llvm::StringRef one : names) table[one] = touches;
    };
    add({0b010, 0b001, 2}, {"memcpy", "memmove", "strncpy"});
    add({0b010, 0b001}, {"strcpy"});
    add({0, 0b001, 2}, {"memset"});
    add({0b011, 0, 2}, {"memcmp"});
    add({0, 0b010}, {"read", "pread", "recv"});
    add({0b010, 0}, {"write", "pwrite", "send"});
    add({0b001, 0}, {"fwrite", "strlen", "accumulate", "reduce", "count", "count_if", "find",
                     "find_if", "all_of", "any_of", "none_of", "min_element", "max_element",
                     "minmax_element", "basic_ostream::write"});
    add({0b101, 0}, {"equal", "inner_product", "mismatch"});
    add({0b001, 0b100}, {"copy", "copy_n", "copy_if", "partial_sum"});
    add({0b001, 0b100}, {"transform"});
    add({0, 0b001}, {"fread", "fgets", "bzero", "qsort", "fill", "fill_n", "generate", "generate_n",
                     "iota", "sort", "stable_sort", "reverse", "shuffle", "basic_istream::read"});
    return table;
  }();
  name.consume_front("std::");
  name.consume_front("__builtin_");
  const auto found = kTable.find(name);
  return found == kTable.end() ? nullptr : &found->second;
}

void noteTouches(ModelContext& context, const Call& call, const Touches& touches) {
  const Value size = argument(call, touches.size);
  if (size != nullptr && size->isConstant() && size->number() == 0) return;
  for (size_t i = 0; i < std::min<size_t>(call.arguments.size(), 3); ++i) {
    if (((touches.reads | touches.writes) >> i & 1U) == 0 || !call.arguments[i]->points) continue;
    // With two inputs, the third argument is the second of them.
    const bool writes = (touches.writes >> i & 1U) != 0 && call.arguments.size() < 5;
    if (const auto iterator = plainIterator(context, call, i); iterator && !iterator->onDevice)
      context.recorder.noteHostAccess(call.node, iterator->position,
                                      writes ? Action::Write : Action::Read);
  }
}

bool takesStream(const Program& program, const Call& call, size_t index) {
  const ir::Type& type = program.type(call.parameterType(index));
  return type.handle && program.text(program.type(type.element).name) == "CUstream_st";
}

/// The stream that a library's handle has been given; null when that is not known.
Value boundStream(ModelContext& context, Value handle) {
  const History& history = context.recorder.history();
  const Memory& memory = context.store.memory();
  const llvm::SmallVector<Case, 2> targets = context.store.targets(handle);
  const bool known = !targets.empty() && llvm::all_of(targets, [&](const Case& target) {
    const uint32_t index = memory[target.value->object].handle;
    const Cell* cell = memory.find(target.value);
    return (index >= history.handles.size() || history.handles[index].kind->hasStream) &&
           memory[target.value->object].storage != Storage::Block && cell != nullptr &&
           cell->written;
  });
  return known ? context.store.loadPointer(handle, 0, "") : nullptr;
}

/// A library that writes a result to the host's own memory waits for it.
bool returnsToHost(ModelContext& context, const Call& call) {
  return llvm::any_of(llvm::seq(call.arguments.size()), [&](size_t i) {
    const ir::Type& type = context.program.type(call.parameterType(i));
    return type.kind == ir::TypeKind::Pointer && !type.readOnly && !type.handle &&
           llvm::any_of(context.store.targets(call.arguments[i]), [&](const Case& target) {
             const Object& object = context.store.memory()[target.value->object];
             return object.storage != Storage::External && object.space != Space::Device;
           });
  });
}

void create(ModelContext& context, const Call& call, const HandleKind& kind, Value result) {
  const Value out = argument(call, kind.out);
  if (out == nullptr || !out->points) return;
  Store& store = context.store;
  // Streams, events and graphs have models, which have made the object.
  const Api* api = context.program.facts(call.id).api;
  const bool isModelled = api != nullptr && api->operation != Operation::Library;
  if (!isModelled) {
    const Value made = store.create({.storage = Storage::Handle});
    if (kind.hasStream) store.store(made, context.terms.size(0));
    store.store(out, made);
  }
  if (!context.recorder.keepsEvidence()) return;
  for (const Case& target : store.targets(store.loadPointer(out, 0, ""))) {
    Object& object = store.memory().edit(target.value->object);
    if (object.storage != Storage::Handle || object.handle != kNoBlock) continue;
    object.handle = context.recorder.history().handles.size();
    Occurrence& made = context.recorder.record(call.node, Action::Create);
    made.what = context.program.text(call.callee.name);
    made.pointer = target.value;
    made.succeeded = target.when & (result->isMarker() ? made.when : ~context.terms.truth(result));
    context.recorder.noteMade(context.stack.spellingOf(call, kind.out), &kind);
  }
}

bool mayFollowSync(ModelContext& context) {
  constexpr size_t kMaxSkipped = 16;
  size_t skipped = 0;
  for (const Occurrence& one : llvm::reverse(context.recorder.history().occurrences)) {
    if (one.action == Action::Sync || ++skipped > kMaxSkipped) return true;
    if (one.action != Action::Leave && context.flow.path().implies(one.when)) return false;
  }
  return false;
}

}  // namespace

void watchHostMemory(ModelContext& context, Value pointer) {
  if (pointer == nullptr || !context.recorder.keepsEvidence()) return;
  Memory& memory = context.store.memory();
  for (const Case& target : context.store.targets(pointer)) {
    const Object& object = memory[target.value->object];
    if (object.queued || object.space == Space::Device || object.storage == Storage::Literal)
      continue;
    memory.edit(target.value->object).queued = true;
    // A later turn of a loop may take the next buffer of a ring.
    if (object.space == Space::Pinned && context.recorder.scope().turn != 0)
      for (const Block& block : context.recorder.history().blocks)
        if (memory[block.object].space == Space::Pinned && !memory[block.object].queued)
          memory.edit(block.object).queued = true;
  }
}

void noteArguments(ModelContext& context, const Call& call) {
  const History& history = context.recorder.history();
  const Program::Facts& facts = context.program.facts(call.id);
  const llvm::StringRef name = context.program.text(call.callee.name);
  if (call.callee.origin != ir::Origin::System) {
    if (call.callee.body == 0 && (facts.api != nullptr || name.starts_with("cu")))
      context.recorder.noteCudaStart();
  } else if (context.recorder.keepsEvidence() && history.usesCuda && call.callee.body == 0) {
    static constexpr Touches kRange{.reads = 1};
    const bool takesRange =
        facts.family == Family::Sequence && call.arguments.size() >= 2 &&
        call.parameterType(0) == call.parameterType(1) && call.initializer == nullptr &&
        llvm::is_contained({"new", "assign"},
                           llvm::StringRef(context.program.text(call.callee.member)));
    if (const Touches* touches = takesRange ? &kRange : touchesOf(name))
      noteTouches(context, call, *touches);
  }
}

void noteHandle(ModelContext& context, const Call& call, const HandleUse& use, Value result) {
  if (use.verb == HandleUse::Create) return create(context, call, *use.kind, result);
  if (!context.recorder.keepsEvidence() || call.arguments.empty() || !call.arguments[0]->points)
    return;
  if (use.verb == HandleUse::SetStream) {
    if (const Value stream = argument(call, 1)) context.store.store(call.arguments[0], stream);
    return;
  }
  Occurrence& end = context.recorder.record(call.node, Action::Destroy);
  end.what = context.program.text(call.callee.name);
  end.pointer = call.arguments[0];
  end.variable = context.stack.spellingOf(call, 0);
}

void useInLibrary(ModelContext& context, const Call& call, llvm::ArrayRef<Value> values) {
  constexpr int kDescriptorDepth = 4;
  const Program& program = context.program;
  const Program::Facts& facts = program.facts(call.id);
  if (!context.recorder.keepsEvidence() ||
      (facts.handle != nullptr && facts.handle->verb == HandleUse::Destroy))
    return;
  const llvm::StringRef name = program.text(call.callee.name);
  const bool callsHost = isHostFunction(name);
  llvm::SmallVector<Value, 2> used;
  llvm::SmallVector<Value, 0> carried;  // As in a descriptor, an iterator or a functor.
  for (const Value value : values) {
    addUsed(context, value, 0, 0, used);
    addUsed(context, value, kDescriptorDepth, kWholeObject, carried);
  }
  if (callsHost && call.arguments.size() > 2) {
    watchHostMemory(context, call.arguments[2]);
    used.push_back(call.arguments[2]);
  }

  Value stream = nullptr;
  std::string spelled;
  const bool works = facts.api != nullptr && facts.api->operation == Operation::Library &&
                     facts.handle == nullptr && !name.starts_with("thrust::");
  for (size_t i = 0; i < call.arguments.size() && (works || callsHost); ++i) {
    if (!takesStream(program, call, i)) continue;
    stream = streamOf(context, call.arguments[i]);
    spelled = streamName(stream, context.stack.spellingOf(call, static_cast<int>(i)));
  }
  const bool takesHandle = stream == nullptr && works && !name.contains("::") &&
                           !call.arguments.empty() && call.arguments[0]->points;
  if (const Value bound = takesHandle ? boundStream(context, call.arguments[0]) : nullptr) {
    stream = bound->isConstant() && bound->number() <= 1 ? context.terms.size(0) : bound;
    if (stream->points) used.push_back(stream);
  }
  if (used.empty() && carried.empty()) {
    // It may queue work on memory out of sight, so a sync after it has something to wait for.
    if (mayFollowSync(context)) context.recorder.record(call.node, Action::Use).what = name;
    return;
  }
  const bool waits = works && returnsToHost(context, call);
  Occurrence& use = context.recorder.record(call.node, Action::Use);
  use.what = name;
  use.used = std::move(used);
  use.carried = std::move(carried);
  for (const auto [index, value] : llvm::enumerate(call.arguments))
    if (program.type(call.parameterType(index)).readOnly && value->points && !name.contains("::"))
      use.readOnly.push_back(value);
  if (callsHost) use.from = argument(call, 1);
  use.stream = stream;
  use.streamName = std::move(spelled);
  if (waits) use.direction = Direction::DeviceToHost;
  noteCapture(context, use);
}

}  // namespace vramscope::cuda
