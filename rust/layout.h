#pragma once

// How Rust lays out the types that it shares with C, on 64-bit Linux.

#include "rust/items.h"

namespace vramscope::rust {

struct Layout {
  enum class Kind : uint8_t { Unknown, Void, Integer, Float, Pointer, Struct, Bytes };

  /// A member outside any struct of its own. An array or a union is one, of kind Bytes.
  struct Leaf {
    std::string name;  ///< "shape.rows"
    Kind kind = Kind::Unknown;
    uint64_t offset = 0;
    uint64_t size = 0;
    Node node;  ///< The outermost field that holds it.
  };

  Kind kind = Kind::Unknown;
  uint64_t size = 0;
  uint64_t alignment = 1;
  Node pointee;
  // Of a struct:
  Node declaration;
  std::vector<Leaf> leaves;  ///< Up to the first field whose layout is not known;
  bool complete = true;      ///< then this is false, and `size` means nothing.
  size_t fieldCount = 0;     ///< Without those of no size; 0 if `cfg` decides.
};

Layout layoutOf(Node type, const Items& items);
/// Of a declared type.
Layout layoutOf(const Item& item, const Items& items);

}  // namespace vramscope::rust
