// The C library's memory, exit and output functions. Host allocations are taken to succeed.

#include "analyzer/cuda/calls.h"
#include "analyzer/library/models.h"

namespace vramscope {
namespace {

Value heap(Machine& machine, Value size, bool zeroed) {
  return machine.create({.storage = Storage::Heap,
                         .isArray = true,
                         .size = machine.terms().cast(size, kSize),
                         .fill = zeroed ? machine.terms().size(0) : nullptr});
}

int64_t bytesAtMost(Value size) {
  return static_cast<int64_t>(std::min<Wide>(size->high, kWholeObject));
}

Value reallocate(Machine& machine, const Call& call) {
  const Value moved = heap(machine, call.arguments[1], false);
  if (call.arguments[0]->points) machine.copyBytes(moved, call.arguments[0], kWholeObject);
  cuda::releaseHostMemory(machine, call.node, call.arguments[0], "realloc");
  return moved;
}

Value copyMemory(Machine& machine, const Call& call) {
  const Value size = call.arguments[2];
  for (const Value pointer : call.arguments.take_front(2))
    machine.noteHostAccess(call.node, pointer);
  if (size->isConstant()) {
    machine.copyBytes(call.arguments[0], call.arguments[1], bytesAtMost(size));
  } else {
    for (const Case& source : machine.targets(call.arguments[1]))
      if (machine.memory()[source.value->object].storage != Storage::Block)
        machine.escape(source.value);
    machine.forget(call.node, call.arguments[0], bytesAtMost(size));
  }
  return call.arguments[0];
}

Value setMemory(Machine& machine, const Call& call) {
  if (call.arguments[1]->isConstant() && call.arguments[1]->number() == 0)
    machine.fill(call.arguments[0], bytesAtMost(call.arguments[2]), machine.terms().size(0));
  else
    machine.forget(call.node, call.arguments[0], bytesAtMost(call.arguments[2]));
  return call.arguments[0];
}

Value exitProcess(Machine& machine, const Call& call) {
  machine.when(~machine.terms().truth(call.arguments[0]), [&] { machine.halt(call.node, false); });
  machine.halt(call.node, true);
  return machine.nothing();
}

/// The length of an array that `delete[]` destroys.
Value arrayLength(Machine& machine, const Call& call) {
  Terms& terms = machine.terms();
  const Value stride = terms.size(std::max<uint64_t>(referredType(machine, call, 0).size, 1));
  Value length = machine.nothing();
  for (const Case& target : machine.targets(call.arguments[0])) {
    Value size = machine.memory()[target.value->object].size;
    if (size == nullptr) return machine.unknownNumber(call.node, kSize, "array length");
    size = size->bare;
    const bool scaled =
        size->form == Form::Binary && size->op == ir::Operator::Multiply && size->b == stride;
    length = terms.choice(
        target.when.given(machine.path()),
        scaled ? size->a : terms.binary(ir::Operator::Divide, size, stride, kSize), length);
  }
  return length == machine.nothing() ? terms.size(0) : length;
}

}  // namespace

void addCModels(ModelTable& table) {
  addModels(table, "", {"malloc", "valloc", "alloca", "operator new", "operator new[]"},
            [](Machine& machine, const Call& call) {
              return call.arguments.size() > 1 && call.arguments[1]->points &&
                             memberName(machine, call).starts_with("operator") &&
                             machine.program().type(machine.parameterType(call, 1)).kind ==
                                 ir::TypeKind::Pointer
                         ? call.arguments[1]
                         : heap(machine, call.arguments[0], false);
            });
  addModels(table, "", {"aligned_alloc", "memalign", "mmap"},
            [](Machine& machine, const Call& call) {
              const Value memory = heap(machine, call.arguments[1], false);
              machine.forget(call.node, memory, kWholeObject);
              return memory;
            });
  table["calloc"] = [](Machine& machine, const Call& call) {
    return heap(machine, machine.terms().multiply(call.arguments[0], call.arguments[1]), true);
  };
  table["posix_memalign"] = [](Machine& machine, const Call& call) {
    machine.store(call.arguments[0], heap(machine, call.arguments[2], false));
    return machine.terms().constant(0, kInt);
  };
  table["realloc"] = reallocate;
  addModels(table, "", {"free", "munmap", "operator delete", "operator delete[]"},
            [](Machine& machine, const Call& call) {
              cuda::releaseHostMemory(machine, call.node, call.arguments[0],
                                      memberName(machine, call));
              return machine.terms().constant(0, kInt);
            });
  table["heap::length"] = arrayLength;
  addModels(table, "", {"memcpy", "memmove"}, copyMemory);
  table["memset"] = setMemory;
  addModels(table, "", {"exit", "_exit", "_Exit", "quick_exit"}, exitProcess);
  table["atexit"] = [](Machine& machine, const Call& call) {
    machine.atExit(call.arguments[0]);
    return machine.terms().constant(0, kInt);
  };
  addModels(table, "",
            {"printf", "fprintf", "puts", "fputs", "perror", "fflush", "fwrite", "putchar"},
            [](Machine& machine, const Call& call) {
              return call.node.has(ir::kDiscarded) ? machine.nothing()
                                                   : machine.unknown(call.node, call.callee.result);
            });
  addModels(table, "", {"std::operator<<", "string::operator<<"}, [](Machine&, const Call& call) {
    return call.self != nullptr ? call.self : call.arguments[0];
  });
  addModels(table, "",
            {"atoi", "atol", "atoll", "strtol", "strtoul", "strtoll", "strtoull", "stoi", "stol",
             "stoul", "stoll", "stoull"},
            [](Machine& machine, const Call& call) {
              return machine.unknown(call.node, call.callee.result, Source::Parsed);
            });
  // Not toolkit code that is worth reading, but sizes of arrays depend on it.
  table["cudaCreateChannelDesc"] = [](Machine& machine, const Call& call) -> Value {
    constexpr size_t kMembers = 5;
    if (call.arguments.size() != kMembers) return nullptr;
    for (const auto [index, value] : llvm::enumerate(call.arguments))
      machine.store(machine.terms().advance(call.place, 4 * static_cast<int64_t>(index)), value);
    return call.place;
  };
  addModels(table, "thrust::", {"raw_pointer_cast", "pointer::get", "device_ptr::get"},
            [](Machine& machine, const Call& call) {
              const bool wrapped = call.self != nullptr ||
                                   machine.program().type(machine.parameterType(call, 0)).kind !=
                                       ir::TypeKind::Pointer;
              return wrapped ? machine.loadPointer(
                                   call.self != nullptr ? call.self : call.arguments[0], 0, "")
                             : call.arguments[0];
            });
}

}  // namespace vramscope
