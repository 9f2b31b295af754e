#pragma once

// Memory of cuMemCreate stays until it is both released and unmapped.

#include <map>
#include <vector>

#include "analyzer/mapping/holdings.h"

namespace vramscope {

class MappedMemory {
 public:
  explicit MappedMemory(const Run& count) : count_(count) {}

  void map(const Occurrence& call);
  /// A handle is released on the paths `when`. Returns those on which its memory stays.
  Cond release(ObjectId handle, Cond when);
  /// Frees what was only waiting for this. Returns true if there was any.
  bool unmap(const Occurrence& call, Holdings& holdings);

 private:
  struct Mapping {
    Value address;
    Cond when;
  };
  struct Handle {
    std::vector<Mapping> mappings;
    Cond released;

    Cond mapped() const;
  };
  Chance covers(const Occurrence& unmap, Value address) const;

  const Run& count_;
  std::map<ObjectId, Handle> handles_;
};

}  // namespace vramscope
