// OpenMP. Each thread of a region that reaches CUDA is run as a thread. Work that a team shares is
// run once, by one thread that stands for the team.

#include "analyzer/library/models.h"

namespace vramscope {
namespace {

using ThreadCell = Recorder::ThreadCell;

Value read(ModelContext& context, ThreadCell cell, const std::string& name) {
  return context.store.loadNumber(context.recorder.threadCell(cell), kInt, name);
}

Value orElse(Terms& terms, Value count, llvm::function_ref<Value()> otherwise) {
  const Cond given = terms.truth(count);
  return given == Cond::of(true) ? count : terms.choice(given, count, otherwise());
}

Value maxThreads(ModelContext& context, const Call& /*call*/) {
  return orElse(context.terms, read(context, ThreadCell::NextTeamSize, "omp_get_max_threads()"),
                [&] { return context.inputs.environment("OMP_NUM_THREADS", kInt); });
}

Value teamSize(ModelContext& context, const Call& /*call*/) {
  return orElse(context.terms, read(context, ThreadCell::TeamSize, "omp_get_num_threads()"),
                [&] { return context.terms.constant(1, kInt); });
}

Value teamIndex(ModelContext& context, const Call& /*call*/) {
  return read(context, ThreadCell::TeamIndex, "omp_get_thread_num()");
}

Value requestedThreads(ModelContext& context, const Call& call) {
  Terms& terms = context.terms;
  // A region within a team gets no threads of its own, unless the environment or the program asks.
  const Value one = terms.constant(1, kInt);
  const Cond isNested =
      terms.less(one, read(context, ThreadCell::TeamSize, "omp_get_num_threads()"));
  const Cond isSerial =
      isNested.isFalse() ? isNested
                         : isNested & ~terms.truth(context.inputs.environment("OMP_NESTED", kBool));
  return terms.choice(isSerial, one,
                      orElse(terms, call.arguments[0], [&] { return maxThreads(context, call); }));
}

bool hasEvents(ModelContext& context, const Call& call) {
  return (context.program.effectsOf(context.program.idOf(call.node)) & kEvents) != 0;
}

Value runHere(ModelContext& context, const Call& call) {
  context.engine.construct(call, context.terms.size(0));
  return context.terms.nothing();
}

/// Runs the region as one member of a team, on the current thread.
void runAs(ModelContext& context, const Call& call, Value index, Value size) {
  const Value outerIndex = teamIndex(context, call);
  const Value outerSize = read(context, ThreadCell::TeamSize, "omp_get_num_threads()");
  auto become = [&](Value member, Value of) {
    context.store.store(context.recorder.threadCell(ThreadCell::TeamIndex), member);
    context.store.store(context.recorder.threadCell(ThreadCell::TeamSize), of);
  };
  become(context.terms.cast(index, kInt), size);
  runHere(context, call);
  become(outerIndex, outerSize);
}

/// The first member is the thread that came to the region, and has its card.
Value spawnMember(ModelContext& context, const Call& call, Value index, Value size) {
  Terms& terms = context.terms;
  const Value card = context.threads.device();
  return context.threads.spawn(call.node, false, [&] {
    if (!card->isConstant() || card->number() != 0)
      context.threads.setDevice(terms.choice(terms.truth(index), terms.constant(0, kInt), card));
    runAs(context, call, index, size);
  });
}

Value parallel(ModelContext& context, const Call& call) {
  const Value size = requestedThreads(context, call);
  const size_t first = context.recorder.history().threads.size();
  const bool spawns = hasEvents(context, call);
  context.engine.repeat(call.node, context.terms.cast(size, kSize), [&](Value index) {
    if (spawns)
      spawnMember(context, call, index, size);
    else
      runAs(context, call, index, size);
  });
  if (spawns) context.threads.joinTeam(call.node, first);
  return context.terms.nothing();
}

Value share(ModelContext& context, const Call& call, Value size) {
  // Which member gets which turn is up to the schedule.
  const Value index = context.inputs.number(call.node, kInt, "omp_get_thread_num()");
  if (!hasEvents(context, call)) {
    runAs(context, call, index, size);
    return context.terms.nothing();
  }
  const size_t id = context.recorder.history().threads.size();
  spawnMember(context, call, index, size);
  context.recorder.noteTeam(id, size);
  context.threads.joinTeam(call.node, id);
  return context.terms.nothing();
}

Value byFirstMember(ModelContext& context, const Call& call, llvm::function_ref<void()> work) {
  context.flow.when(~context.terms.truth(teamIndex(context, call)), work);
  return context.terms.nothing();
}

Value critical(ModelContext& context, const Call& call) {
  if (!hasEvents(context, call)) return runHere(context, call);
  // Sections of different names do not exclude each other, so each place has a mutex of its own.
  const Value mutex =
      context.store.literal("omp critical " + std::to_string(context.program.idOf(call.node)), 0);
  context.threads.lock(call.node, mutex, "omp critical");
  runHere(context, call);
  context.threads.unlock(call.node, mutex);
  return context.terms.nothing();
}

}  // namespace

void addOpenMpModels(ModelTable& table) {
  table["omp parallel"] = parallel;
  table["omp parallel for"] = [](ModelContext& context, const Call& call) {
    return share(context, call, requestedThreads(context, call));
  };
  table["omp for"] = [](ModelContext& context, const Call& call) {
    return byFirstMember(context, call, [&] { share(context, call, teamSize(context, call)); });
  };
  table["omp single"] = [](ModelContext& context, const Call& call) {
    return byFirstMember(context, call, [&] { runHere(context, call); });
  };
  table["omp task"] = [](ModelContext& context, const Call& call) {
    if (hasEvents(context, call))
      context.recorder.reportGap(call.node, GapKind::Unsupported, "omp task",
                                 "this OpenMP task was read as a call; it may run beside others");
    return runHere(context, call);
  };
  table["omp critical"] = critical;
  table["omp_get_thread_num"] = teamIndex;
  table["omp_get_num_threads"] = teamSize;
  table["omp_get_max_threads"] = maxThreads;
  table["omp_set_num_threads"] = [](ModelContext& context, const Call& call) {
    context.store.store(context.recorder.threadCell(ThreadCell::NextTeamSize), call.arguments[0]);
    return context.terms.nothing();
  };
}

}  // namespace vramscope
