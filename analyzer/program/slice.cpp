#include "analyzer/program/slice.h"

#include "analyzer/program/dependences.h"

namespace vramscope {
namespace {

using ir::Kind;
using Role = Dependences::Role;
using VertexId = Dependences::VertexId;

/// Marks all that the vertices of some roles depend on.
class Closure {
 public:
  /// With the roles below Effect, it is the code that must run. All of a statement that runs is
  /// evaluated, so all that it reads must have been written.
  Closure(const Program& program, const Dependences& graph, Role least)
      : program_(program),
        graph_(graph),
        vertices_(graph.vertices()),
        wholeStatements_(least != Role::Effect),
        marks_(vertices_.size()),
        read_(graph.placeCount()),
        acting_(program.code().functions.size()) {
    for (const FunctionId id : graph.open) read(graph.result(id));
    for (VertexId id = 0; id < vertices_.size(); ++id) {
      const Dependences::Vertex& vertex = vertices_[id];
      // What a function with CUDA calls returns may tell a failure.
      if (vertex.parent == Dependences::kNone &&
          (wholeStatements_ || (program.facts(vertex.function).effects & kCuda) != 0))
        read(graph.result(vertex.function));
      if (vertex.role >= least) push(id, kActs);
    }
    while (!pending_.empty()) {
      const auto [id, mark] = pending_.pop_back_val();
      if ((mark & kRuns) != 0) run(id);
      if ((mark & kDoes) != 0) perform(id);
      if ((mark & kUsed) != 0) readAll(id);
      if ((mark & kSeen) != 0) act(vertices_[id].function);
    }
  }

  bool has(VertexId id) const { return marks_[id] != 0; }

 private:
  enum Mark : uint8_t {
    kRuns = 1U << 0U,  ///< It matters whether control comes to it.
    kDoes = 1U << 1U,  ///< So does what it does, and with which operands.
    kUsed = 1U << 2U,  ///< So does its value.
    kSeen = 1U << 3U,  ///< What it does outlasts its function.
    kWrites = kRuns | kDoes,
    kValue = kWrites | kUsed,
    kActs = kWrites | kSeen,
  };

  void push(VertexId id, unsigned mark) {
    if (wholeStatements_) mark |= vertices_[id].isStatement ? kWrites : kValue;
    mark &= ~marks_[id];
    marks_[id] |= mark;
    if (mark != 0) pending_.emplace_back(id, mark);
  }
  void pushAll(const Dependences::Edges& edges, uint32_t key, unsigned mark) {
    if (const auto found = edges.find(key); found != edges.end())
      for (const VertexId id : found->second) push(id, mark);
  }
  void forEachChild(VertexId id, llvm::function_ref<void(VertexId, size_t)> visit) const {
    size_t index = 0;
    for (VertexId child = id + 1; child < vertices_[id].end; child = vertices_[child].end)
      visit(child, index++);
  }

  void run(VertexId id) {
    const Dependences::Vertex& vertex = vertices_[id];
    if (vertex.parent != Dependences::kNone) push(vertex.parent, kRuns);
    const Kind kind = graph_.node(id).kind;
    if (vertex.parent == Dependences::kNone || kind == Kind::Loop || kind == Kind::Switch)
      pushAll(graph_.jumps, id, kWrites);
    const bool decides = kind == Kind::Select || kind == Kind::Loop || kind == Kind::Switch;
    forEachChild(id, [&](VertexId child, size_t index) {
      // The operands after a loop's step and a switch's body tell where they go.
      if (wholeStatements_
              ? !vertices_[child].isStatement
              : decides && !vertices_[child].isStatement && (index == 0 || kind != Kind::Select))
        push(child, kValue);
    });
  }

  void perform(VertexId id) {
    const ir::Node& node = graph_.node(id);
    const FunctionId callee = graph_.calleeOf(node);
    // CUDA and code that is not in sight make no size of a real number.
    const bool dropsReals = vertices_[id].role == Role::Effect &&
                            (program_.effectsOf(vertices_[id].node) & (kCuda | kUnseen)) != 0 &&
                            (node.kind == Kind::Call || node.kind == Kind::Launch);
    forEachChild(id, [&](VertexId child, size_t index) {
      if (vertices_[child].isStatement) return;
      if (callee != kNoFunction
              ? isRead(callee, index)
              : !dropsReals || program_.type(graph_.node(child).type).kind != ir::TypeKind::Float)
        push(child, kValue);
    });
    if (callee == kNoFunction) readAll(id);
  }

  bool isRead(FunctionId id, size_t index) const {
    return index >= program_.function(id).parameterCount || program_.facts(id).slotEscapes[index] ||
           read_[graph_.variable(id, index)];
  }

  void readAll(VertexId id) {
    for (uint32_t at = vertices_[id].lastRead; at != 0; at = graph_.reads[at].previous)
      read(graph_.reads[at].place);
  }

  void read(Dependences::PlaceId place) {
    if (read_[place]) return;
    read_[place] = true;
    if (const auto found = graph_.writers.find(place); found != graph_.writers.end())
      for (const VertexId id : found->second)
        push(id, vertices_[id].role >= Role::Output ? kActs : kWrites);
    const auto [function, slot] = graph_.parameterAt(place);
    const auto calls =
        function != kNoFunction ? graph_.callers.find(function) : graph_.callers.end();
    if (calls == graph_.callers.end()) return;
    for (const VertexId call : calls->second)
      if ((marks_[call] & kDoes) != 0)
        forEachChild(call, [&, wanted = slot](VertexId argument, size_t index) {
          if (index == wanted) push(argument, kValue);
        });
  }

  void act(FunctionId id) {
    if (acting_[id]) return;
    acting_[id] = true;
    pushAll(graph_.callers, id, kActs);
  }

  const Program& program_;
  const Dependences& graph_;
  const std::vector<Dependences::Vertex>& vertices_;
  bool wholeStatements_;
  std::vector<uint8_t> marks_;
  std::vector<bool> read_;
  std::vector<bool> acting_;
  llvm::SmallVector<std::pair<VertexId, unsigned>> pending_;
};

}  // namespace

Slice::Slice(const Program& program) : parts_(program.code().nodes.size(), Part::Idle) {
  const Dependences graph(program);
  const Closure inside(program, graph, Role::Effect);
  const Closure running(program, graph, Role::Evidence);
  // The instances of a template share some nodes.
  for (const auto [id, vertex] : llvm::enumerate(graph.vertices())) {
    const Part part =
        inside.has(id) ? Part::Inside
        : running.has(id) || !vertex.isStatement || graph.node(id).kind == Kind::Declare
            ? Part::Data
            : Part::Idle;
    parts_[vertex.node] = std::max(parts_[vertex.node], part);
  }
}

}  // namespace vramscope
