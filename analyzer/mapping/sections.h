#pragma once

#include <map>

#include "analyzer/state/workspace.h"

namespace vramscope {

/// Finds what may allocate under a lock and is not among the events: in code that no run came to,
/// behind a limit, and in inactive #if branches.
class SectionBuilder {
 public:
  /// Call it when the program's entries have run. A limit ended the `unfinished` ones.
  void addProgram(const Workspace& workspace, llvm::ArrayRef<FunctionId> unfinished);
  /// Those that have a suspect or host work, in the order of places.
  std::vector<CriticalSection> finish() const;

 private:
  /// Of several programs with one section, the one that is last in this order speaks for it.
  enum class Visit : uint8_t { None, Run, CutOff };
  struct Known {
    CriticalSection section;
    Visit visit = Visit::None;
  };

  std::map<Location, Known> sections_;
};

}  // namespace vramscope
