#pragma once

// The call graph site by site, for code that no run follows: what may allocate there, and by how
// many routes.

#include <llvm/ADT/MapVector.h>

#include <functional>
#include <optional>
#include <vector>

#include "analyzer/program/program.h"

namespace vramscope {

/// An overrider may return a pointer to a derived class. This is where in that lies the class which
/// the overridden function returns.
int64_t offsetOfResult(const Program& program, FunctionId overrider, FunctionId overridden);

/// The ways that lead to some code. As in Suspect; the numbers saturate.
struct Traffic {
  uint64_t routes = 1;
  uint64_t recurring = 1;  ///< The routes that initialise no static.
  uint64_t repeats = 1;

  Traffic& operator+=(const Traffic& more);
};

class CallSites {
 public:
  struct Site {
    ir::NodeId node = 0;              ///< 0 for what library code does with its arguments.
    FunctionId callee = kNoFunction;  ///< kNoFunction when it is not known.
    unsigned loops = 0;               ///< Around it, within its function.
    bool once = false;                ///< It initialises a static.

    Traffic carry(Traffic in) const;
  };
  using Sites = std::vector<Site>;
  using Reached = llvm::MapVector<FunctionId, Traffic>;

  /// A function whose address is taken, or a closure that is stored.
  struct Callback {
    FunctionId function;
    FunctionId taker;
  };

  /// `isHostOnly` tells the bodiless functions that never touch the GPU.
  explicit CallSites(const Program& program,
                     std::function<bool(const ir::Function&)> isHostOnly = nullptr);

  const Program& program() const { return program_; }
  /// The calls in a subtree, in the order in which they run. To take an address counts as a call.
  Sites sitesIn(ir::NodeId root) const;
  const Sites& sitesOf(FunctionId id) const { return sites_[id]; }
  const std::vector<Callback>& callbacks() const { return callbacks_; }

  /// What is called at a site that may itself allocate; nothing for any other.
  std::optional<std::string> hazardAt(const Site& site) const;
  /// Whether a call of a function can come to such a site.
  bool mayAllocate(FunctionId id) const { return mayAllocate_[id]; }
  /// Whether a function can come to a call that is known to allocate.
  bool allocates(FunctionId id) const { return allocates_[id]; }
  /// Whether a function only reports and ends the program: it does not return, throw or loop, and
  /// has no call that is known to allocate. A call of it is no site.
  bool isFatal(FunctionId id) const { return fatal_[id]; }
  /// Whether a function has no body in sight, and takes something that can hold a callback.
  bool takesCallbacks(FunctionId id) const;
  /// The callbacks that the call at `node` may have as its unknown target.
  Sites targetsOf(ir::NodeId node) const;
  /// The callbacks that code out of sight may have been given.
  Sites registered() const;
  /// What may allocate below those.
  const std::vector<Suspect>& registeredSuspects() const;

  /// The functions that `starts` lead to.
  Reached follow(llvm::ArrayRef<Site> starts, Traffic in) const;
  /// What may allocate at and below `starts`, in the order of places.
  std::vector<Suspect> suspects(llvm::ArrayRef<Site> starts, Traffic in = {}) const;

 private:
  void collect(ir::NodeId id, Site around, Sites& into) const;
  void findCallbacks(FunctionId taker);
  bool isIndirect(const Site& site) const;
  std::vector<bool> reaching(llvm::function_ref<bool(const Site&)> wanted) const;

  const Program& program_;
  std::function<bool(const ir::Function&)> isHostOnly_;
  std::vector<bool> fatal_;
  std::vector<Sites> sites_;
  std::vector<Callback> callbacks_;
  std::vector<bool> mayAllocate_;
  std::vector<bool> allocates_;
  mutable std::optional<std::vector<Suspect>> registeredSuspects_;
};

/// Whether a function without a body is known to allocate, or is a CUDA call that may.
bool isAllocator(const Program& program, FunctionId id);

/// Whether an unqualified name is that of a library function or class that may allocate.
bool namesLibraryAllocator(llvm::StringRef name);

/// The project's own destructor of what a node throws, if there is one.
FunctionId destructorOfThrown(const Program& program, const ir::Node& node);

/// Whether a `goto` in some code comes after its label, and so may make a loop.
bool jumpsBack(const Program& program, ir::NodeId code);

/// Whether a loop is the `do { ... } while (0)` around a macro.
bool runsOnce(const Program& program, const ir::Node& loop);

/// Visits every node of a subtree.
void forEachNode(const Program& program, ir::NodeId root,
                 llvm::function_ref<void(const ir::Node&)> visit);

}  // namespace vramscope
