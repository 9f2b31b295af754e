// The C library's memory, exit and output functions. Host allocations are taken to succeed.

#include "analyzer/cuda/calls.h"
#include "analyzer/library/models.h"

namespace vramscope {
namespace {

Value heap(ModelContext& context, Value size, bool zeroed) {
  return context.store.create({.storage = Storage::Heap,
                               .isArray = true,
                               .size = context.terms.cast(size, kSize),
                               .fill = zeroed ? context.terms.size(0) : nullptr});
}

int64_t bytesAtMost(Value size) {
  return static_cast<int64_t>(std::min<Wide>(size->high, kWholeObject));
}

Value reallocate(ModelContext& context, const Call& call) {
  const Value moved = heap(context, call.arguments[1], false);
  if (call.arguments[0]->points) context.store.copyBytes(moved, call.arguments[0], kWholeObject);
  cuda::releaseHostMemory(context, call.node, call.arguments[0], "realloc");
  return moved;
}

Value copyMemory(ModelContext& context, const Call& call) {
  const Value size = call.arguments[2];
  if (size->isConstant()) {
    context.store.copyBytes(call.arguments[0], call.arguments[1], bytesAtMost(size));
  } else {
    for (const Case& source : context.store.targets(call.arguments[1]))
      if (context.store.memory()[source.value->object].storage != Storage::Block)
        context.store.escape(source.value);
    context.store.havoc(call.node, call.arguments[0], bytesAtMost(size));
  }
  return call.arguments[0];
}

Value setMemory(ModelContext& context, const Call& call) {
  const Value size = call.arguments[2]->bare;
  const bool exact =
      size->isConstant() ||
      llvm::all_of(context.store.targets(call.arguments[0]), [&](const Case& target) {
        const Value whole = context.store.memory()[target.value->object].size;
        return whole != nullptr && whole->bare == size;
      });
  // A read of any width cuts its own bytes from a word of them.
  constexpr Wide kEveryByte = 0x0101010101010101;
  if (exact && call.arguments[1]->isConstant())
    context.store.fill(call.arguments[0], bytesAtMost(call.arguments[2]),
                       context.terms.size((call.arguments[1]->number() & UINT8_MAX) * kEveryByte));
  else
    context.store.havoc(call.node, call.arguments[0], bytesAtMost(call.arguments[2]));
  return call.arguments[0];
}

Value exitProcess(ModelContext& context, const Call& call) {
  context.flow.when(~context.terms.truth(call.arguments[0]),
                    [&] { context.recorder.halt(call.node, false); });
  context.recorder.halt(call.node, true);
  return context.terms.nothing();
}

template <int64_t kLow, int64_t kHigh>
Value inRange(ModelContext& context, const Call& call) {
  return resultWithin(context, call, kLow, kHigh);
}

/// The length of an array that `delete[]` destroys.
Value arrayLength(ModelContext& context, const Call& call) {
  Terms& terms = context.terms;
  const Value stride = terms.size(std::max<uint64_t>(referredType(context, call, 0).size, 1));
  Value length = context.terms.nothing();
  for (const Case& target : context.store.targets(call.arguments[0])) {
    Value size = context.store.memory()[target.value->object].size;
    if (size == nullptr) return context.inputs.number(call.node, kSize, "array length");
    size = size->bare;
    const bool scaled =
        size->form == Form::Binary && size->op == ir::Operator::Multiply && size->b == stride;
    length = terms.choice(
        target.when.given(context.flow.path()),
        scaled ? size->a : terms.binary(ir::Operator::Divide, size, stride, kSize), length);
  }
  return length == context.terms.nothing() ? terms.size(0) : length;
}

}  // namespace

void addCModels(ModelTable& table) {
  addModels(
      table, "", {"malloc", "valloc", "alloca", "operator new", "operator new[]", "operator_new"},
      [](ModelContext& context, const Call& call) {
        checkHostSize(context, call.node, call.arguments[0], 1);
        return call.arguments.size() > 1 && call.arguments[1]->points &&
                       memberName(context, call).starts_with("operator") &&
                       context.program.type(call.parameterType(1)).kind == ir::TypeKind::Pointer
                   ? call.arguments[1]
                   : heap(context, call.arguments[0], false);
      });
  addModels(table, "", {"aligned_alloc", "memalign"}, [](ModelContext& context, const Call& call) {
    const Value memory = heap(context, call.arguments[1], false);
    context.store.havoc(call.node, memory, kWholeObject);
    return memory;
  });
  table["calloc"] = [](ModelContext& context, const Call& call) {
    return heap(context, context.terms.multiply(call.arguments[0], call.arguments[1]), true);
  };
  table["posix_memalign"] = [](ModelContext& context, const Call& call) {
    context.store.store(call.arguments[0], heap(context, call.arguments[2], false));
    return context.terms.constant(0, kInt);
  };
  addModels(table, "", {"rand", "rand_r", "random", "lrand48"}, inRange<0, INT32_MAX>);
  table["getchar"] = inRange<-1, UINT8_MAX>;
  table["thread::hardware_concurrency"] = inRange<1, INT32_MAX>;
  table["pthread_self"] = inRange<1, INT64_MAX>;
  table["realloc"] = reallocate;
  addModels(table, "",
            {"free", "munmap", "operator delete", "operator delete[]", "operator_delete"},
            [](ModelContext& context, const Call& call) {
              cuda::releaseHostMemory(context, call.node, call.arguments[0],
                                      memberName(context, call).starts_with("__builtin")
                                          ? "delete"
                                          : memberName(context, call));
              return context.terms.constant(0, kInt);
            });
  table["heap::length"] = arrayLength;
  addModels(table, "", {"memcpy", "memmove"}, copyMemory);
  table["memset"] = setMemory;
  addModels(table, "", {"exit", "_exit", "_Exit", "quick_exit"}, exitProcess);
  table["atexit"] = [](ModelContext& context, const Call& call) {
    context.engine.atExit(call.arguments[0]);
    return context.terms.constant(0, kInt);
  };
  addModels(table, "",
            {"printf", "fprintf", "puts", "fputs", "perror", "fflush", "fwrite", "putchar"},
            [](ModelContext& context, const Call& call) {
              return call.node.has(ir::kDiscarded)
                         ? context.terms.nothing()
                         : context.inputs.unknown(call.node, call.callee.result);
            });
  // Not toolkit code that is worth reading, but sizes of arrays depend on it.
  table["cudaCreateChannelDesc"] = [](ModelContext& context, const Call& call) -> Value {
    constexpr size_t kMembers = 5;
    if (call.arguments.size() != kMembers) return nullptr;
    for (const auto [index, value] : llvm::enumerate(call.arguments))
      context.store.store(context.terms.advance(call.place, 4 * static_cast<int64_t>(index)),
                          value);
    return call.place;
  };
  addModels(table, "thrust::", {"device_ptr::device_ptr", "device_pointer_cast"},
            [](ModelContext& context, const Call& call) {
              const Value into = call.place != nullptr ? call.place : call.self;
              const bool wrapped =
                  context.program.type(call.parameterType(0)).kind == ir::TypeKind::Reference;
              context.store.store(into, call.arguments.empty() ? context.terms.size(0)
                                        : wrapped
                                            ? context.store.loadPointer(call.arguments[0], 0, "")
                                            : call.arguments[0]);
              return into;
            });
  addModels(table, "thrust::", {"raw_pointer_cast", "pointer::get", "device_ptr::get"},
            [](ModelContext& context, const Call& call) {
              const bool wrapped =
                  call.self != nullptr ||
                  context.program.type(call.parameterType(0)).kind != ir::TypeKind::Pointer;
              return wrapped ? context.store.loadPointer(
                                   call.self != nullptr ? call.self : call.arguments[0], 0, "")
                             : call.arguments[0];
            });
}

}  // namespace vramscope
