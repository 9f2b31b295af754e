#pragma once

// What the Rust files declare, by name. Code that is only for tests is left out.

#include <llvm/ADT/StringMap.h>

#include <deque>
#include <span>

#include "rust/syntax.h"

namespace vramscope::rust {

using FunctionIndex = uint32_t;

struct Item {
  Node node;
  std::string attributes;  ///< Their text, without blanks.
};

/// Code with a name: a function, a macro, or the initialiser of a static.
struct Function {
  Node node;
  Node body;
  std::string name;
  StringRef owner;   ///< The type or trait whose block holds it.
  StringRef trait;   ///< The trait that it declares or implements.
  StringRef module;  ///< The innermost one.
  bool isMethod = false;
  size_t arity = 0;  ///< Without `self`.

  std::string qualifiedName() const { return owner.empty() ? name : owner.str() + "::" + name; }
};

/// A function of an `extern` block.
struct Import : Item {
  std::string symbol;  ///< Empty when a macro computes it.
};

class Items {
 public:
  explicit Items(std::span<const RustFile> sources);

  const std::deque<File>& files() const { return files_; }
  const std::vector<Function>& functions() const { return functions_; }
  llvm::ArrayRef<FunctionIndex> functionsNamed(StringRef name) const;
  const std::deque<Import>& imports() const { return imports_; }
  /// The declaration that `name` means in `file`, or null.
  const Import* findImport(StringRef name, const File& file) const;
  const llvm::StringMap<std::vector<Item>>& types() const { return types_; }
  /// The struct, enum, union or alias that `name` means in `file`; null if that is not certain.
  const Item* findType(StringRef name, const File& file) const;
  /// Likewise, a constant or a static.
  const Item* findValue(StringRef name, const File& file) const;
  /// The name that `use ... as name` stands for in `file`, else `name`.
  StringRef original(StringRef name, const File& file) const;
  /// Whether a file has `name` from `crate` by a `use`; with no name, whether it names that crate.
  bool imports(const File& file, StringRef crate, StringRef name) const;
  /// The `use` and `extern crate` declarations.
  const std::vector<Node>& uses() const { return uses_; }

 private:
  struct Scope {
    StringRef owner, trait, module;
    bool foreign = false;
    unsigned depth = 0;
  };
  void collect(Node parent, Scope scope);
  void add(const Item& item, Scope scope);
  void addFunction(Node node, Node body, std::string name, const Scope& scope);

  std::deque<File> files_;
  std::vector<Function> functions_;
  llvm::StringMap<std::vector<FunctionIndex>> functionsByName_;
  std::deque<Import> imports_;
  llvm::StringMap<std::vector<const Import*>> importsByName_;
  llvm::StringMap<std::vector<Item>> types_;
  llvm::StringMap<std::vector<Item>> values_;
  std::map<std::pair<const File*, StringRef>, StringRef> renamed_;
  std::vector<Node> uses_;
  /// The text of a file's `use` of a crate; empty if it does not name the crate at all.
  mutable std::map<std::pair<const File*, StringRef>, std::string> usesOfCrate_;
};

/// The parameters of a function, without `self` and attributes.
Nodes parametersOf(Node function);

}  // namespace vramscope::rust
