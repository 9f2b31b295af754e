#pragma once

#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StableHashing.h>

#include <functional>
#include <vector>

#include "analyzer/ir/unit.h"

namespace vramscope::ir {

using Hash = llvm::stable_hash;

/// Hashes of code that are equal, in any two units, when the code is. Lines do not count.
class Hashes {
 public:
  /// Whether two closures' classes differ by where they stand. Virtual calls tell them apart so.
  enum class Places : uint8_t { Ignored, Counted };

  /// `ofLink` gives the hash of what a link name stands for. It may call back.
  Hashes(const Unit& unit, std::function<Hash(StringId)> ofLink, Places places = Places::Ignored);

  Hash ofText(StringId id);
  Hash ofType(TypeId id);
  Hash ofFunction(const Function& function);

 private:
  Hash ofNode(NodeId id);
  Hash ofLink(StringId link) { return link != 0 ? ofLink_(link) : 0; }
  /// The rest of what a pointer leads to counts where it is used.
  Hash briefly(TypeId id);

  const Unit& unit_;
  Places places_;
  std::function<Hash(StringId)> ofLink_;
  // 0 until they are known:
  std::vector<Hash> texts_;
  std::vector<Hash> types_;
  std::vector<Hash> nodes_;
};

/// Adds the numbers, flags and hashes to `parts`, for llvm::stable_hash_combine.
template <class... Values>
void addParts(llvm::SmallVectorImpl<Hash>& parts, Values... values) {
  (parts.push_back(static_cast<Hash>(values)), ...);
}

}  // namespace vramscope::ir
