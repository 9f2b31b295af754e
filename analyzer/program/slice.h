#pragma once

// The slice of a program: the code that can reach a size, a count, a pointer, a stream, a card or a
// lock. A run spends its precision there.
//
// What lies outside is either idle, and left out, or works on data, and its loops are counted with
// no care for the values that they write. Idle code writes only variables that nothing points to
// and that no other code reads, so leaving it out changes nothing. Data is told by a guess about
// aliases; as that code still runs and havocs what it writes, a wrong guess widens a bound and
// breaks none.

#include <vector>

#include "analyzer/program/program.h"

namespace vramscope {

class Slice {
 public:
  /// Has all of any program inside.
  Slice() = default;
  explicit Slice(const Program& program);

  /// Whether a statement can be left out.
  bool isIdle(ir::NodeId id) const { return id < parts_.size() && parts_[id] == Part::Idle; }
  /// Whether nothing in the slice depends on what a loop writes.
  bool isOutside(ir::NodeId id) const { return id < parts_.size() && parts_[id] != Part::Inside; }

 private:
  enum class Part : uint8_t { Idle, Data, Inside };

  std::vector<Part> parts_;  ///< By node.
};

}  // namespace vramscope
