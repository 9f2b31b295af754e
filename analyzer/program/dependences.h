#pragma once

// The dependence graph that a slice is cut from. Each node of each function is a vertex. It depends
// on the branches around it, and on the writes to the *places* that it reads.
//
// A variable that nothing points to is a place of its own, so those dependences are exact. Other
// memory is told apart by member and by type, which a cast can defeat.

#include <llvm/ADT/DenseMap.h>

#include <vector>

#include "analyzer/program/program.h"

namespace vramscope {

class Dependences {
 public:
  using VertexId = uint32_t;
  using PlaceId = uint32_t;
  static constexpr VertexId kNone = ~0U;

  /// What a vertex does by itself, beyond what it is asked for.
  enum class Role : uint8_t {
    None,
    Evidence,  ///< It reads through a pointer, or tests one. Rules look at that.
    Output,    ///< It writes memory.
    Effect,    ///< It reaches CUDA, a thread or a lock, moves a pointer, or may do anything.
  };

  /// The vertices of a subtree are consecutive, its root first.
  struct Vertex {
    ir::NodeId node = 0;
    VertexId parent = kNone;
    VertexId end = 0;
    FunctionId function = 0;
    uint32_t lastRead = 0;  ///< In `reads`.
    Role role = Role::None;
    bool isStatement = false;  ///< Its value is not used.
  };
  using Edges = llvm::DenseMap<uint32_t, llvm::SmallVector<uint32_t, 2>>;

  explicit Dependences(const Program& program);

  const std::vector<Vertex>& vertices() const { return vertices_; }
  const ir::Node& node(VertexId id) const { return program_.node(vertices_[id].node); }
  /// The function whose body a call runs; kNoFunction if that is not one known function.
  FunctionId calleeOf(const ir::Node& call) const;
  /// The place of a function's variable, and of its result.
  PlaceId variable(FunctionId id, size_t slot) const { return firstPlace_[id] + 1 + slot; }
  PlaceId result(FunctionId id) const { return firstPlace_[id]; }
  size_t placeCount() const { return placeCount_; }
  /// The function and the index of a parameter's place; kNoFunction for any other.
  std::pair<FunctionId, size_t> parameterAt(PlaceId place) const;

  /// The places that a vertex reads form a list, which ends at 0.
  struct Read {
    PlaceId place = 0;
    uint32_t previous = 0;
  };
  std::vector<Read> reads{Read{}};
  Edges writers;  ///< Of a place: vertices.
  Edges callers;  ///< Of a function: vertices.
  /// Of a loop, a switch or a function's body: the jumps that leave it or lead back into it.
  Edges jumps;
  /// Those that are called through an address, by library code or from outside.
  std::vector<FunctionId> open;

 private:
  void findOpenFunctions();
  void add(ir::NodeId id, Vertex vertex);
  void describe(VertexId id);
  void describeAccess(VertexId id);
  void describeLibraryCall(VertexId id, FunctionId callee);
  bool onlyReports(const ir::Node& call, const ir::Function& callee) const;
  void addRead(VertexId id, PlaceId place);
  void addJump(VertexId id);
  PlaceId named(uint64_t key);
  /// The place of all the records of a class, where they are written as a whole.
  PlaceId record(llvm::StringRef family);
  PlaceId holderOf(ir::StringId member);
  /// The place of what a pointer to a number leads to.
  PlaceId elementsOf(ir::TypeId type);
  PlaceId placeOf(ir::TypeId type);

  /// A read or a write of a member, a global or a variable whose address is taken.
  struct Access {
    VertexId vertex;
    PlaceId place;
  };

  const Program& program_;
  std::vector<Vertex> vertices_;
  std::vector<PlaceId> firstPlace_;
  PlaceId placeCount_ = 0;
  llvm::DenseMap<uint64_t, PlaceId> named_;
  llvm::StringMap<PlaceId> records_;
  std::vector<Access> accesses_;
  llvm::DenseSet<PlaceId> exposed_;  ///< A pointer to a number may lead to them.
};

}  // namespace vramscope
