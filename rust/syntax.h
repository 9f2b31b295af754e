#pragma once

// Rust's syntax trees, by tree-sitter.

#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringRef.h>

#include <array>
#include <map>
#include <memory>

#include "analyzer/options.h"

struct TSNode;
struct TSTree;

namespace vramscope::rust {

using llvm::StringRef;

class File;
class Node;
using Nodes = llvm::SmallVector<Node, 4>;

/// A node of a tree, or none. None has no kind, no text and no children.
class Node {
 public:
  Node() = default;
  Node(const File& file, const TSNode& node);

  explicit operator bool() const { return id_ != nullptr; }
  bool operator==(const Node& other) const { return id_ == other.id_; }
  const void* id() const { return id_; }

  const File& file() const { return *file_; }
  StringRef kind() const;
  bool is(StringRef wanted) const { return kind() == wanted; }
  StringRef text() const;
  /// The text on one line.
  std::string spelling() const;
  Location location() const;

  Node operator[](StringRef field) const;
  /// The children that have a name in the grammar, without comments.
  Nodes children() const;
  /// The same with punctuation and keywords.
  Nodes tokens() const;
  Node first() const;
  /// The first place that does not parse, or none.
  Node firstError() const;
  /// What the braces of a macro hold, parsed as Rust; none if it is no Rust.
  Node expansion() const;

 private:
  TSNode raw() const;
  Nodes collect(bool named) const;

  const File* file_ = nullptr;
  std::array<uint32_t, 4> context_{};
  const void* id_ = nullptr;
  const TSTree* tree_ = nullptr;
};

class File {
 public:
  explicit File(const RustFile& source);
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File();

  const RustFile& source() const { return source_; }
  /// The name of the module that the file is.
  StringRef module() const;
  Node root() const;

 private:
  friend class Node;

  const RustFile& source_;
  std::string parsed_;  ///< The text, with blanks for keywords that the grammar lacks.
  TSTree* tree_ = nullptr;
  mutable std::map<const void*, TSTree*> expansions_;
};

/// The last name of a path or a type, without its arguments: `Mutex` for `&std::sync::Mutex<T>`.
StringRef lastName(Node node);

/// Trees that are deeper are not followed.
inline constexpr unsigned kMaxDepth = 400;

}  // namespace vramscope::rust
