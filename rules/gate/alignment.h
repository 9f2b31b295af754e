#pragma once

// Which unknown of the head is which unknown of the base. One that has no partner may have any
// value on its side, so a partner that is missed costs a proof and never makes one.

#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/StringSet.h>

#include <array>

#include "analyzer/map.h"

namespace vramscope::gate {

enum Side : uint8_t { kBase, kHead };
template <class T>
using BySide = std::array<T, 2>;

/// The formulas of one revision, and the names that it has.
struct Revision {
  explicit Revision(const Map& map);
  Revision(const Revision&) = delete;
  Revision& operator=(const Revision&) = delete;

  /// Whether the entry's caller or a global gives an input of that name.
  bool declares(llvm::StringRef name) const;

  std::vector<FormulaNode> nodes;
  Formulas formulas{nodes};
  llvm::StringSet<> globals;
  llvm::StringSet<> data;        ///< The names of all its Data.
  const Entry* entry = nullptr;  ///< The one that is being compared.
};

/// Formulas of both revisions over one set of unknowns.
class Alignment {
 public:
  /// The unknowns of `counts` find their partners first, and then those of `others`.
  Alignment(BySide<const Revision*> revisions, const BySide<std::vector<FormulaId>>& counts,
            const BySide<std::vector<FormulaId>>& others = {});

  /// One of those formulas, without its Such and Unless.
  FormulaId operator()(Side side, FormulaId id) const { return merged_[side].lookup(id); }
  /// Whether an example may give an unknown a value: it is the user's, or both sides have it.
  bool isFree(FormulaId unknown) const;

  std::vector<FormulaNode> nodes;
  Formulas formulas{nodes};
  std::multimap<FormulaId, FormulaId> facts;  ///< What holds of each node.
  std::vector<FormulaId> idle;                ///< Where the base has no work to do.

 private:
  using Alike = llvm::function_ref<bool(const FormulaNode&, const FormulaNode&)>;

  void findPartners(const BySide<std::vector<FormulaId>>& roots);
  void pairOff(BySide<std::vector<FormulaId>>& unknowns, FormulaOp op, Alike alike);
  void merge(Side side, llvm::ArrayRef<FormulaId> roots);
  FormulaId mergeUnknown(Side side, FormulaId id, FormulaNode node);
  /// Unknowns that are made from other formulas on each side are equal where those are.
  void addCongruences();
  FormulaId equality(FormulaId a, FormulaId b);

  BySide<const Revision*> revisions_;
  BySide<llvm::DenseMap<FormulaId, FormulaId>> partners_;
  BySide<llvm::DenseMap<FormulaId, FormulaId>> merged_;
  std::vector<FormulaNode> functions_;         ///< One use of each that has a body.
  llvm::DenseMap<FormulaId, unsigned> sides_;  ///< That have each unknown, a bit each.
};

}  // namespace vramscope::gate
