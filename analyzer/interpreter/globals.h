#pragma once

#include "analyzer/interpreter/part.h"

namespace vramscope {

/// Variables with static storage. Each is made and initialised when it is first needed.
class Globals : Part {
 public:
  using Part::Part;

  /// Other entries decide the values of these.
  void setForeign(llvm::DenseSet<ir::StringId> links) { foreign_ = std::move(links); }
  Value address(ir::StringId link);
  /// Null for one that has not been needed yet.
  Value find(ir::StringId link) const { return globals_.lookup(link); }
  /// Makes unknown the numbers in those that some function writes.
  void havocWritten();

 private:
  llvm::DenseMap<ir::StringId, Value> globals_;
  llvm::DenseMap<std::pair<ir::StringId, ThreadId>, Value> threadLocals_;  ///< Of started threads.
  llvm::DenseSet<ir::StringId> foreign_;
};

}  // namespace vramscope
