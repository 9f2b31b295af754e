#pragma once

// The ranges of a function's integer expressions, for any call whose arguments lie in given ranges.
// Only variables that are assigned once, and the counters of loops, are followed.

#include "analyzer/program/program.h"
#include "analyzer/span.h"

namespace vramscope {

class Ranges {
 public:
  /// Of a value that may be negative, or is no integer.
  static constexpr Span kAny{0, Span::kOpen};

  Ranges(const Program& program, FunctionId id, llvm::ArrayRef<Span> arguments);

  Span of(ir::NodeId id);
  /// The most turns of a loop.
  uint64_t turnsOf(const ir::Node& loop);
  /// How often the function uses a variable's address other than to load or store.
  unsigned escapesOf(int64_t slot) const { return variables_[slot].escapes; }
  bool isAssigned(int64_t slot) const { return variables_[slot].writes != 0; }

 private:
  struct Variable {
    unsigned writes = 0;
    unsigned escapes = 0;
    ir::NodeId value = 0;            ///< Of a plain store to it.
    const ir::Node* loop = nullptr;  ///< That counts up in it.
    std::optional<Span> range;
  };

  void scan(ir::NodeId id, const ir::Node* access);
  /// The variable that a node loads, through conversions; else null.
  Variable* loadedBy(ir::NodeId id);
  Span ofVariable(Variable& variable, bool isParameter);
  Span ofBinary(const ir::Node& node);

  const Program& program_;
  const ir::Function& function_;
  std::vector<Variable> variables_;
};

}  // namespace vramscope
