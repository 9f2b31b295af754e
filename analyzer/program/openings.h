#pragma once

// The types of `std::function` that code out of sight can hand to some entries: by their
// parameters, by globals, or by functions without a body. Any other holds only the program's own
// closures, wherever it is found.

#include "analyzer/program/program.h"

namespace vramscope {

class Openings {
 public:
  Openings(const Program& program, llvm::ArrayRef<FunctionId> entries);

  bool admits(ir::TypeId type) const {
    return isUnread_ || classes_.contains(program_.type(type).name);
  }

 private:
  void indexClasses();
  void addSignatureOf(const ir::Function& function);
  /// Adds a type, and all that an object of it may lead to.
  void add(ir::TypeId id);
  /// Adds the types that are made from a pointer to a function, or from an admitted one.
  void addWrappers();

  const Program& program_;
  bool isUnread_ = false;  ///< Some code could not be read, so anything may come in.
  /// Of each family of classes, the members that the code uses.
  llvm::StringMap<llvm::SmallSetVector<ir::TypeId, 2>> members_;
  /// By a class's name: its own types, and those of the classes that derive from it.
  llvm::DenseMap<ir::StringId, llvm::SmallVector<ir::TypeId, 1>> kin_;
  llvm::DenseSet<ir::TypeId> seen_;
  llvm::DenseSet<ir::StringId> classes_;
};

}  // namespace vramscope
