#pragma once

#include "analyzer/state/history.h"
#include "analyzer/state/ledger.h"
#include "analyzer/state/memory.h"

namespace vramscope {

/// What interpreting an entry leaves behind. Mapping and rules get it const.
struct Run {
  /// Asking about a term or a condition may intern new ones, which changes none that exists.
  mutable Terms terms;
  Memory memory;
  History history;
  Ledger ledger;
  llvm::SmallVector<Value> arguments;  ///< Of the entry's latest call.
};

}  // namespace vramscope
