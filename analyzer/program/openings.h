#pragma once

// The types of callables that code out of sight can hand to a program: those that its interface
// mentions. Any other holds only the program's own functions, wherever it is found.

#include "analyzer/program/program.h"

namespace vramscope {

class Openings {
 public:
  explicit Openings(const Program& program);

  /// These ask of pointers to functions, and of one type of `std::function`.
  bool admitsSignature(uint64_t signature) const {
    return isUnread_ || signature == 0 || signatures_.contains(signature);
  }
  bool admits(ir::TypeId type) const {
    return isUnread_ || classes_.contains(program_.type(type).name);
  }

 private:
  void indexClasses();
  void addInterface();
  /// Adds a type, and all that an object of it may lead to.
  void add(ir::TypeId id);
  /// Adds the types of `std::function` that are made from an admitted callable.
  void addWrappers();

  const Program& program_;
  bool isUnread_ = false;  ///< Some code could not be read, so anything may come in.
  /// Of each family of classes, the members that the code uses.
  llvm::StringMap<llvm::SmallSetVector<ir::TypeId, 2>> members_;
  /// By a class's name: its own types, and those of the classes that derive from it.
  llvm::DenseMap<ir::StringId, llvm::SmallVector<ir::TypeId, 1>> kin_;
  llvm::DenseSet<ir::TypeId> seen_;
  llvm::DenseSet<ir::StringId> classes_;
  llvm::DenseSet<uint64_t> signatures_;
};

}  // namespace vramscope
