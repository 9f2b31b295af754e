#pragma once

// What the inactive #if branches of a unit call. They are never parsed, so this goes by names.

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/STLFunctionalExtras.h>

#include <map>
#include <set>
#include <string_view>
#include <vector>

#include "analyzer/ir/unit.h"
#include "matchers/text_scan.h"

namespace vramscope {

/// The texts that it reads must outlive it.
class InactiveCalls {
 public:
  /// As ir::InactiveCall.
  struct Call {
    ir::Position at;
    std::string_view name;
    std::string_view leadsTo;
    uint32_t afterLock = 0;
  };

  /// Code under `#if 0` is in no build, and is passed over.
  void read(ir::StringId file, llvm::ArrayRef<TextToken> tokens,
            llvm::function_ref<bool(size_t offset)> isInactive);
  std::vector<Call> finish();

 private:
  class FileReader;

  std::vector<Call> calls_;
  /// For each name, the functions and macros whose text calls it.
  std::map<std::string_view, std::set<std::string_view>> callers_;
};

}  // namespace vramscope
