#pragma once

// What a pointer may point to, said without knowing the caller: a variable, or the object that some
// chain of loads led to when the code began. Each use of a summary binds these to its own memory.

#include <llvm/ADT/SmallVector.h>

#include <map>

#include "analyzer/summaries/offsets.h"

namespace vramscope {

struct Referent {
  enum class Kind : uint8_t {
    Slot,       ///< Variable number `id` of the function.
    Global,     ///< The variable whose link name is `id`.
    Function,   ///< Function number `id`.
    Null,       ///< No object.
    Fresh,      ///< Memory that the code makes at node `id`; in a summary, all such memory.
    Unseen,     ///< Whatever code that is not in sight can point to.
    Handled,    ///< The exception whose handler the code runs in.
    Loaded,     ///< What the pointer at `at` in `from` pointed to when the code began.
    Reachable,  ///< All that `from` led to then, through one pointer or more.
  };

  Kind kind = Kind::Null;
  uint32_t id = 0;
  const Referent* from = nullptr;
  Offsets at;

  /// The number of loads that lead to it.
  unsigned depth() const { return from != nullptr ? from->depth() + 1 : 0; }
  const Referent* root() const { return from != nullptr ? from->root() : this; }
  /// Whether it stands for all that `other` does, by being all that some object leads to.
  bool covers(const Referent* other) const;
};

/// Interns referents, so that equal ones have one address.
class Referents {
 public:
  const Referent* of(Referent::Kind kind, uint32_t id = 0) { return intern({kind, id}); }
  const Referent* loaded(const Referent* from, Offsets at) {
    return intern({Referent::Kind::Loaded, 0, from, at});
  }
  const Referent* reachable(const Referent* from) {
    return from->kind == Referent::Kind::Reachable ? from
                                                   : intern({Referent::Kind::Reachable, 0, from});
  }

 private:
  const Referent* intern(const Referent& referent);

  std::map<std::tuple<const Referent*, Referent::Kind, uint32_t, Offsets>, Referent> all_;
};

struct Pointer {
  const Referent* to = nullptr;
  Offsets at;
  bool operator==(const Pointer&) const = default;
};

/// A set of pointers. Many offsets into one referent are joined, so it cannot grow for ever.
class Pointers {
 public:
  Pointers() = default;
  Pointers(const Referent* to, Offsets at = {}) { add(Pointer{to, at}); }

  /// These return whether the set has grown.
  bool add(Pointer pointer);
  bool add(const Pointers& more);
  Pointers operator+(Offsets by) const;

  bool empty() const { return all_.empty(); }
  size_t size() const { return all_.size(); }
  const Pointer* begin() const { return all_.begin(); }
  const Pointer* end() const { return all_.end(); }

 private:
  llvm::SmallVector<Pointer, 2> all_;
};

}  // namespace vramscope
