#pragma once

// What a piece of queued work does to the buffers that it is given.

#include "analyzer/mapping/formula_writer.h"

namespace vramscope::kernels {

struct Access {
  ObjectId buffer = 0;
  Value given = nullptr;  ///< The address that the host passed.
  bool reads = false;
  bool writes = false;
  bool isAtomic = false;
  /// It is made: by some thread, where `when` holds. Otherwise it is only not ruled out, at any
  /// byte.
  bool isMade = false;
  FormulaId when = 1;
  FormulaId offset = 0;
  FormulaId bytes = 0;
  Location at;  ///< In a kernel.
};

struct Work {
  std::vector<Access> accesses;  ///< In the order of the code.
  /// The unknowns that pick a thread, x, y and z of its block first, and then those that pick a
  /// turn.
  std::vector<FormulaId> indexes;
  FormulaId exists = 1;   ///< There is such a thread.
  FormulaId happens = 1;  ///< The host comes to it.
};

/// Reads each piece of work of a survey when it is first asked for.
class Accesses {
 public:
  explicit Accesses(const Evidence& evidence);

  const Work& of(const Occurrence& work);
  /// What a launch does to some buffers in any of the turns that it stands for, on the paths
  /// `when`. Each loop adds an index. Call it only if `inputsOfShape` gives something.
  Work ofAnyTurn(const Occurrence& launch, Cond when, llvm::ArrayRef<ObjectId> buffers);
  /// As `inputsOf`, for the grid, the block and the number of those turns.
  std::optional<std::vector<FormulaId>> inputsOfShape(const Occurrence& launch, Cond when);
  /// Whether the code of a launch's kernel is at hand.
  bool isRead(const Occurrence& launch) const;
  Formulas& formulas() { return formulas_; }
  const std::vector<FormulaNode>& nodes() const { return nodes_; }
  FormulaId ofHost(Value number);
  FormulaId ofHost(Cond condition);
  /// The offset of an address in its object.
  FormulaId offsetOf(Value address);
  /// The unknowns of formulas that the user, a file or the card decides. Nothing, if they have any
  /// other that is no index of `work`.
  std::optional<std::vector<FormulaId>> inputsOf(llvm::ArrayRef<FormulaId> roots, const Work& work);
  bool isOfCard(FormulaId input) const { return writer_.sourceOf(input) == Source::Device; }
  DeviceCode::Kernel kernelOf(const Occurrence& launch) const;
  const Evidence& evidence() const { return evidence_; }

 private:
  llvm::SmallVector<const Turn*> summariesAround(const Occurrence& launch) const;
  void addMayTouch(const Occurrence& occurrence, Work& work) const;

  const Evidence& evidence_;
  std::vector<FormulaNode> nodes_;
  Formulas formulas_{nodes_};
  FormulaWriter writer_;
  std::map<const Occurrence*, Work> known_;
};

/// Runs a kernel's code for one thread that stands for all. False if it could not be read.
bool readKernel(Accesses& accesses, const Occurrence& launch, Work& work);

}  // namespace vramscope::kernels
