#include "analyzer/program/sharing.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/Support/MathExtras.h>

#include "analyzer/limits.h"
#include "analyzer/program/call_sites.h"

namespace vramscope {
namespace {

/// The paths to CUDA calls that sharing one function must save.
constexpr uint64_t kWorthSharing = 2'000;
/// The paths that are left to one entry, as far as its callees have enough to be entries
/// themselves.
constexpr uint64_t kPathsOfPart = 300;
constexpr uint64_t kFewestPathsOfPart = 8;
/// A function with fewer paths and nodes is a wrapper: its callers name and size its buffers.
constexpr uint64_t kPathsOfWrapper = 30;
constexpr uint64_t kNodesOfWrapper = 250;
constexpr uint64_t kPathsOfSmallEntry = 16;

/// The functions that lead to CUDA calls, callees first, with the number of calls between them.
class PathGraph {
 public:
  struct Vertex {
    uint64_t own = 0;  ///< Its own CUDA calls.
    llvm::SmallMapVector<FunctionId, uint64_t, 4> calls;
    uint64_t paths = 0;
    uint64_t contexts = 0;
    uint64_t nodes = 0;

    bool isWrapper() const { return paths < kPathsOfWrapper && nodes < kNodesOfWrapper; }
  };

  explicit PathGraph(const Program& program) : program_(program) {}

  /// Returns the paths from a function to CUDA calls. A recursion counts once.
  uint64_t add(FunctionId id) {
    if (!seen_.insert(id).second) return vertices.lookup(id).paths;
    Vertex vertex;
    auto call = [&](FunctionId callee) {
      if (callee == kNoFunction || (program_.facts(callee).effects & kEvents) == 0) return;
      vertex.paths = llvm::SaturatingAdd(vertex.paths, add(callee));
      if (vertices.contains(callee)) ++vertex.calls[callee];
    };
    const Program::Facts& facts = program_.facts(id);
    if (facts.api != nullptr || facts.owner != nullptr) vertex.own = 1;
    if (program_.function(id).body == 0) llvm::for_each(facts.callees, call);
    forEachNode(program_, program_.function(id).body, [&](const ir::Node& node) {
      ++vertex.nodes;
      if (node.kind == ir::Kind::Launch) ++vertex.own;
      if (node.kind != ir::Kind::Call && node.kind != ir::Kind::CallVirtual) return;
      const FunctionId callee = program_.findFunction(node.name);
      call(callee);
      if (node.kind == ir::Kind::CallVirtual)
        llvm::for_each(program_.facts(callee).overriders, call);
    });
    vertex.paths = llvm::SaturatingAdd(vertex.paths, vertex.own);
    return (vertices[id] = std::move(vertex)).paths;
  }

  llvm::MapVector<FunctionId, Vertex> vertices;

 private:
  const Program& program_;
  llvm::DenseSet<FunctionId> seen_;
};

}  // namespace

bool canBeEntry(const Program& program, FunctionId id) {
  const ir::Function& function = program.function(id);
  return function.body != 0 && function.origin == ir::Origin::User &&
         !llvm::is_contained({"", "new", "delete", "operator()"},
                             llvm::StringRef(program.text(function.member)));
}

Sharing::Sharing(const Program& program, llvm::ArrayRef<FunctionId> entries, uint64_t mostPaths) {
  PathGraph graph(program);
  auto pathsOf = [&](FunctionId entry) { return entry != kNoFunction ? graph.add(entry) : 0; };
  if (llvm::none_of(entries, [&](FunctionId id) { return pathsOf(id) > mostPaths; })) return;
  // Once there are shared functions, all but the smallest entries use them.
  for (const FunctionId entry : entries) {
    if (pathsOf(entry) <= kPathsOfSmallEntry) continue;
    large_.insert(entry);
    graph.vertices[entry].contexts = 1;
  }

  // Callers first: a function is shared if it would be followed in too many contexts.
  for (auto& [id, vertex] : llvm::reverse(graph.vertices)) {
    if (vertex.contexts == 0) continue;
    if (llvm::SaturatingMultiply(vertex.contexts - 1, vertex.paths) > kWorthSharing &&
        !vertex.isWrapper() && canBeEntry(program, id))
      shared_.insert(id);
    for (const auto [callee, times] : vertex.calls) {
      uint64_t& contexts = graph.vertices[callee].contexts;
      contexts = llvm::SaturatingMultiplyAdd(isShared(id) ? 1 : vertex.contexts, times, contexts);
    }
  }

  // Callees first: one that is still too large gives up its largest callees.
  for (auto& [id, vertex] : graph.vertices) {
    if (vertex.contexts == 0) continue;
    auto pathsBy = [&](const std::pair<FunctionId, uint64_t>& call) -> uint64_t {
      return isShared(call.first)
                 ? 0
                 : llvm::SaturatingMultiply(graph.vertices[call.first].paths, call.second);
    };
    auto calls = llvm::to_vector(vertex.calls);
    std::ranges::stable_sort(calls, {}, pathsBy);
    vertex.paths = vertex.own;
    for (const auto& call : calls) {
      if (llvm::SaturatingAdd(vertex.paths, pathsBy(call)) > kPathsOfPart &&
          pathsBy(call) >= kFewestPathsOfPart && !graph.vertices[call.first].isWrapper() &&
          canBeEntry(program, call.first))
        shared_.insert(call.first);
      vertex.paths = llvm::SaturatingAdd(vertex.paths, pathsBy(call));
    }
  }
}

}  // namespace vramscope
