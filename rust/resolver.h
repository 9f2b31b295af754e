#pragma once

// Which functions a call may mean. There is no type checker: a receiver's type is the set of type
// names that its declaration spells, so `Arc<Mutex<Pool>>` has the methods of `Pool`.

#include <llvm/ADT/SmallVector.h>

#include "rust/items.h"

namespace vramscope::rust {

using Targets = llvm::SmallVector<FunctionIndex, 2>;
/// Empty when the type is not known.
using TypeNames = llvm::SmallVector<StringRef, 4>;

/// Resolves names as one function sees them.
class Resolver {
 public:
  Resolver(const Items& items, const Function& within) : items_(items), within_(within) {}

  /// `path` is spelled with `::`.
  Targets function(StringRef path) const;
  Targets method(const TypeNames& receiver, StringRef name, size_t arity) const;

  /// The method of `std::ops` that an operator calls on these operands, if one of them is the
  /// user's.
  Targets operation(llvm::ArrayRef<Node> operands, StringRef name) const;
  /// Whether the result of a call may hold what is moved into it.
  bool mayKeepArguments(Node call) const;
  /// Which of `crates` has the function that a call names; empty for none.
  StringRef gpuCrateOf(Node call, llvm::ArrayRef<StringRef> crates) const;

  TypeNames namesIn(Node type) const;
  TypeNames typeOf(Node expression, unsigned depth = 0) const;
  void declare(StringRef variable, TypeNames type) { variables_[variable] = std::move(type); }
  bool isVariable(StringRef name) const { return variables_.contains(name); }
  /// The targets of a call expression.
  Targets call(Node call, unsigned depth = 0) const;

 private:
  Targets select(StringRef name, llvm::function_ref<bool(const Function&)> wanted) const;
  Targets clonesOf(TypeNames types) const;
  bool isGeneric(StringRef name) const;
  TypeNames typeOfField(Node access, unsigned depth) const;
  TypeNames typeOfCall(Node node, unsigned depth) const;

  const Items& items_;
  const Function& within_;
  llvm::StringMap<TypeNames> variables_;
};

/// The arguments of a call expression.
Nodes argumentsOf(Node call);
/// What a call expression calls, without type arguments.
Node calleeOf(Node call);

/// Whether a method hands on its receiver, or what that holds: `unwrap`, `clone`, `lock`...
bool handsOn(StringRef method);

}  // namespace vramscope::rust
