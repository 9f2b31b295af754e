#pragma once

// What can carry state from one call of a library to another, and which functions use it.

#include <map>

#include "analyzer/program/callers.h"

namespace vramscope {

/// A global, or the caller's object of some class. The caller is taken to have one of each class.
struct Carrier {
  ir::StringId name = 0;  ///< The link name of the global, or the name of the class.
  bool isObject = false;

  auto operator<=>(const Carrier&) const = default;
};

/// The class of the caller's object that a parameter stands for, or 0. Of several parameters that
/// point to one class, only the first does.
ir::StringId objectClassOf(const Program& program, const ir::Function& function,
                           uint32_t parameter);

class Carriers {
 public:
  explicit Carriers(const Program& program);

  /// The functions that use it, or that may change it, themselves or through their callees.
  std::vector<FunctionId> usersOf(Carrier carrier) const { return reaching(users_, carrier); }
  std::vector<FunctionId> writersOf(Carrier carrier) const { return reaching(writers_, carrier); }
  /// Those whose own code may change it.
  llvm::ArrayRef<FunctionId> directWritersOf(Carrier carrier) const;
  /// Whether it is there for other programs to call.
  bool isOffered(FunctionId id) const;

 private:
  using Index = std::map<Carrier, std::vector<FunctionId>>;

  std::vector<FunctionId> reaching(const Index& index, Carrier carrier) const;

  const Program& program_;
  Callers callers_;
  Index users_;
  Index writers_;
};

/// Whether calls of `roots` may allocate or pin host memory (`pinned`), or else allocate on a card.
bool mayAcquire(const Program& program, llvm::ArrayRef<FunctionId> roots, bool pinned);

}  // namespace vramscope
