// Stream capture and graphs. A graph's nodes are the occurrences that name it; its handle, and that
// of each executable graph, says where in the history they are.

#include "analyzer/cuda/calls.h"

namespace vramscope::cuda {
namespace {

using ThreadCell = Recorder::ThreadCell;

constexpr Wide kRelaxedCapture = 2;
/// From a node's parameters to its list of arguments, and on to a variable and what that holds.
constexpr int kNodeArgumentDepth = 3;

// The cells of a graph:
constexpr int64_t kFirstAt = 0;    ///< The length of the history when it was made,
constexpr int64_t kTurnAt = 8;     ///< and the turn.
constexpr int64_t kStreamAt = 16;  ///< The stream whose capture made it.
// The cells of an executable graph:
constexpr int64_t kGraphAt = 0;
constexpr int64_t kEndAt = 8;     ///< The length of the history when it was given its graph.
constexpr int64_t kFreesAt = 16;  ///< Whether a launch first frees what the last one left.

class Graphs {
 public:
  explicit Graphs(ModelContext& context)
      : context_(context), terms_(context.terms), history_(context.recorder.history()) {}

  Value create() {
    const Value graph = context_.store.create({.storage = Storage::Handle});
    put(graph, kFirstAt, terms_.size(history_.occurrences.size()));
    put(graph, kTurnAt, terms_.size(context_.recorder.scope().turn));
    return graph;
  }

  void beginCapture(Value stream, Value mode, Value into) {
    const Value graph = into != nullptr && !made(into).empty() ? into : create();
    put(graph, kStreamAt, stream);
    context_.recorder.noteCapture();
    const bool relaxed = mode != nullptr && mode->isConstant() && mode->number() == kRelaxedCapture;
    setCapture(graph, !relaxed);
  }

  Value endCapture() {
    const Value graph = openCapture();
    setCapture(terms_.size(0), false);
    return graph;
  }

  void noteCapture(Occurrence& work) {
    for (const Case& graph : made(openCapture())) {
      const Cond captured = graph.when & isCaptured(graph.value, work);
      if (captured.isFalse()) continue;
      work.captured |= captured;
      work.graph = graph.value;
    }
  }

  /// The nodes that a stream's next work would follow are known by that stream.
  void describeCapture(const Call& call, const Api& api) {
    Occurrence work{{.when = context_.flow.path()}, Action::Use};
    work.stream = streamOf(context_, argument(call, api.stream));
    Cond captured;
    for (const Case& graph : made(openCapture()))
      captured |= graph.when & isCaptured(graph.value, work);
    // The caller, or another thread, may be capturing a stream.
    const bool isOurs = history_.threads.size() == 1 && !made(work.stream).empty();
    context_.engine.unseenCall(call);
    const Value status = argument(call, api.pointer);
    if (isOurs) put(status, 0, terms_.constant(0, kInt));
    context_.flow.when(captured, [&] {
      put(status, 0, terms_.constant(1, kInt));
      if (const Value out = argument(call, api.to)) put(out, 0, openCapture());
      if (const Value out = argument(call, api.from)) put(out, 0, work.stream);
    });
  }

  /// Gives the thread the mode at `mode`, and leaves its former one there.
  void exchangeMode(Value mode) {
    const Value cell = context_.recorder.threadCell(ThreadCell::RelaxedMode);
    const Value former = context_.store.loadNumber(cell, kInt, "capture mode");
    put(cell, 0, context_.store.loadNumber(mode, kInt, "capture mode"));
    put(mode, 0, former);
  }

  void assign(Value executable, Value graph) {
    for (const Case& target : made(executable)) {
      context_.flow.when(target.when, [&] {
        put(target.value, kGraphAt, graph);
        put(target.value, kEndAt, terms_.size(history_.occurrences.size()));
      });
    }
  }

  /// The flags are a number, or a member of a struct; the oldest form has neither.
  void readFlags(const Call& call, const Api& api, Value executable) {
    Value flags = argument(call, api.to);
    if (flags != nullptr && !context_.program.type(call.parameterType(api.to)).isNumber()) {
      const Value member = memberOf(context_, call, api.to, "flags");
      flags = member != nullptr ? numberAt(member, 0) : nullptr;
    }
    put(executable, kFreesAt,
        flags != nullptr
            ? terms_.binary(ir::Operator::BitAnd, terms_.cast(flags, kSize), terms_.size(1), kSize)
            : terms_.size(0));
  }

  void launch(Value executable, Occurrence& launch) {
    for (const Case& target : made(executable))
      for (const Case& graph : terms_.cases(pointerAt(target.value, kGraphAt), target.when))
        for (const Case& end : terms_.cases(numberAt(target.value, kEndAt), graph.when))
          if (isMade(graph.value) && end.value->isConstant())
            replay(graph.value, static_cast<size_t>(end.value->number()), end.when,
                   terms_.truth(numberAt(target.value, kFreesAt)), launch);
    // Its nodes may write any memory that the card shares with the host.
    llvm::SmallVector<Value> shared;
    for (const Block& block : history_.blocks)
      if (context_.store.memory()[block.object].space != Space::Device)
        shared.push_back(terms_.address(block.object));
    context_.store.havocShared(context_.program.node(context_.stack.paths()[launch.path].node),
                               shared);
  }

 private:
  bool isMade(Value handle) const {
    return handle->form == Form::Address &&
           context_.store.memory()[handle->object].storage == Storage::Handle;
  }
  /// The handles that a value can be, of those that were seen to be made.
  llvm::SmallVector<Case, 2> made(Value handle) {
    llvm::SmallVector<Case, 2> targets = context_.store.targets(handle);
    llvm::erase_if(targets, [&](const Case& target) { return !isMade(target.value); });
    return targets;
  }
  void put(Value handle, int64_t at, Value value) {
    context_.store.store(terms_.advance(handle, at), value);
  }
  Value pointerAt(Value handle, int64_t at) {
    return context_.store.loadPointer(terms_.advance(handle, at), 0, "");
  }
  Value numberAt(Value handle, int64_t at) {
    return context_.store.loadNumber(terms_.advance(handle, at), kSize, "graph");
  }
  /// Of a cell that is written once, when the handle is made.
  size_t fixedAt(Value handle, int64_t at) {
    const Cell* cell = context_.store.memory().find(terms_.advance(handle, at));
    const Value value = cell != nullptr ? cell->writes.back().value : nullptr;
    return value != nullptr && value->isConstant() ? static_cast<size_t>(value->number()) : 0;
  }
  Value openCapture() { return pointerAt(context_.recorder.threadCell(ThreadCell::Capture), 0); }
  void setCapture(Value graph, bool strict) {
    put(context_.recorder.threadCell(ThreadCell::Capture), 0, graph);
    put(context_.recorder.threadCell(ThreadCell::StrictCapture), 0,
        terms_.constant(strict ? 1 : 0, kInt));
  }

  /// A stream joins a capture by waiting for an event that was recorded in it.
  Cond isCaptured(Value graph, const Occurrence& work) {
    Cond captured = terms_.equal(work.stream, pointerAt(graph, kStreamAt));
    for (size_t i = fixedAt(graph, kFirstAt);
         i < history_.occurrences.size() && !work.when.implies(captured); ++i) {
      const Occurrence& earlier = history_.occurrences[i];
      if (earlier.graph != graph) continue;
      if (earlier.action == Action::Wait)
        captured |= earlier.captured & terms_.equal(work.stream, earlier.stream);
      if (earlier.action == Action::Record && work.action == Action::Wait)
        captured |= earlier.captured & terms_.equal(work.event, earlier.event);
    }
    return captured;
  }

  /// The turn for a node in this launch: the summaries of its capture, within the current turn.
  TurnId turnFor(TurnId node, TurnId begun, llvm::DenseMap<TurnId, TurnId>& copies) {
    if (node == 0 || history_.isWithin({.turn = begun}, node))
      return context_.recorder.scope().turn;
    if (const TurnId known = copies.lookup(node)) return known;
    Turn turn = history_.turns[node];
    turn.parent = turnFor(turn.parent, begun, copies);
    if (!turn.summary) return turn.parent;
    turn.when &= context_.flow.path();
    return copies[node] = context_.recorder.beginTurn(turn);
  }

  /// A launch uses the memory that its nodes were given, unless the graph allocates that itself.
  void addUses(const Occurrence& node, Cond when, Occurrence& launch) {
    if (changesMemory(node.action)) return;
    llvm::SmallVector<Value> pointers(node.used.begin(), node.used.end());
    pointers.append({node.pointer, node.from});
    for (const Value pointer : pointers) {
      if (pointer == nullptr) continue;
      for (const Case& target : terms_.cases(pointer, node.captured & when)) {
        if (target.value->form != Form::Address || isMade(target.value)) continue;
        const Object& object = context_.store.memory()[target.value->object];
        if (object.storage == Storage::Block &&
            history_.occurrences[history_.blocks[object.number].occurrence].graph != nullptr)
          continue;
        const Value used =
            terms_.choice(target.when.given(launch.when), target.value, terms_.size(0));
        if (!llvm::is_contained(launch.used, used)) launch.used.push_back(used);
      }
    }
  }

  void freeEarlier(Value graph, size_t end, Cond when, const Occurrence& launch) {
    static const Api kFree{.name = "cudaFreeAsync", .operation = Operation::Free};
    for (size_t i = fixedAt(graph, kFirstAt); i < std::min(end, history_.occurrences.size()); ++i) {
      const Occurrence& node = history_.occurrences[i];
      if (node.action != Action::Alloc || node.graph != graph) continue;
      const Value block = node.pointer;
      context_.flow.when(when & node.captured, [&] {
        Occurrence& freed = context_.recorder.record(
            context_.program.node(context_.stack.paths()[launch.path].node), Action::Free);
        freed.api = &kFree;
        freed.pointer = block;
        freed.stream = launch.stream;
      });
    }
  }

  void replay(Value graph, size_t end, Cond when, Cond frees, Occurrence& launch) {
    if (!context_.recorder.keepsEvidence()) freeEarlier(graph, end, when & frees, launch);
    llvm::DenseMap<TurnId, TurnId> turns;
    for (size_t i = fixedAt(graph, kFirstAt); i < std::min(end, history_.occurrences.size()); ++i) {
      const Occurrence& node = history_.occurrences[i];
      if (context_.recorder.keepsEvidence() && node.graph == graph) addUses(node, when, launch);
      // To the rules, a block is allocated and freed once.
      if (node.graph == nullptr ||
          (node.action != Action::Copy &&
           (!changesMemory(node.action) || context_.recorder.keepsEvidence())))
        continue;
      const Cond ours = node.captured & terms_.equal(node.graph, graph);
      if (ours.excludes(when)) continue;
      Occurrence& again = context_.recorder.replay(i, ours, when);
      again.stream = launch.stream;
      again.turn = turnFor(node.turn, static_cast<TurnId>(fixedAt(graph, kTurnAt)), turns);
    }
  }

  ModelContext& context_;
  Terms& terms_;
  const History& history_;
};

}  // namespace

void noteCapture(ModelContext& context, Occurrence& occurrence) {
  if (context.recorder.history().captures && occurrence.stream != nullptr)
    Graphs(context).noteCapture(occurrence);
}

bool graphCall(ModelContext& context, const Call& call, const Api& api) {
  Graphs graphs(context);
  const Value out = argument(call, api.pointer);
  const Value from = argument(call, api.from);
  switch (api.operation) {
    case Operation::Capture: {
      Occurrence& begun = recordCall(context, call, api, Action::Finish);
      begun.from = from;
      context.flow.when(begun.captured | begun.capturing, [&] {
        context.recorder.reportGap(call.node, GapKind::Unsupported, api.name,
                                   "two captures at one time on one thread are not told apart");
      });
      graphs.beginCapture(begun.stream, from, argument(call, api.to));
      break;
    }
    case Operation::EndCapture: {
      if (context.recorder.keepsEvidence()) recordCall(context, call, api, Action::Use);
      const Value graph = graphs.endCapture();
      // A capture that another entry began gives a graph too.
      context.store.store(out, context.flow.branch(
                                   context.terms.truth(graph), [&] { return graph; },
                                   [&] { return graphs.create(); }));
      break;
    }
    case Operation::CaptureInfo: graphs.describeCapture(call, api); break;
    case Operation::CaptureMode: graphs.exchangeMode(out); break;
    case Operation::AddKernelNode: {
      llvm::SmallVector<Value, 2> used;
      addUsed(context, out, kNodeArgumentDepth, kWholeObject, used);
      recordCall(context, call, api, Action::Use).used = used;
      context.store.havoc(call.node, argument(call, 0), 1);
      break;
    }
    case Operation::CreateGraph: context.store.store(out, graphs.create()); break;
    case Operation::Instantiate: {
      const Value executable = context.store.create({.storage = Storage::Handle});
      useInLibrary(context, call, {from});
      graphs.assign(executable, from);
      graphs.readFlags(call, api, executable);
      context.store.store(out, executable);
      break;
    }
    case Operation::UpdateGraph:
      graphs.assign(out, from);
      context.engine.unseenCall(call);
      break;
    case Operation::LaunchGraph: {
      Occurrence& launch = recordCall(context, call, api, Action::Launch);
      launch.variable = context.stack.spellingOf(call, api.from);
      launch.used = {from};
      graphs.launch(from, launch);
      // Which memory the kernels of a graph are given is not followed.
      for (const ObjectId id : context.store.managed())
        context.store.havocNumbers(id, context.inputs.havocMarker(call.node, Source::Unseen));
      break;
    }
    default: return false;
  }
  return true;
}

}  // namespace vramscope::cuda
