#pragma once

#include "rules/lint/inquiry.h"

namespace vramscope::lint {

/// Follows one piece of queued work forward through the history, and tells which streams, and
/// whether the host, have come to wait for it.
class StreamOrder {
 public:
  StreamOrder(const Inquiry& inquiry, const Occurrence& work);

  /// Takes the next occurrence into account.
  void see(const Occurrence& next);
  /// The paths on which the host knows that the work is done.
  Cond awaited() const { return host_; }
  /// The paths on which anything that is now queued on a stream runs after the work.
  Cond before(Value stream) const;

  /// The one stream or event that a handle is on the main path.
  static Value identity(const Inquiry& inquiry, Value handle);

 private:
  bool waitsForDefault(Value stream) const;
  bool blocksHost(const Occurrence& copy) const;

  const Inquiry& inquiry_;
  llvm::DenseMap<Value, Cond> after_;  ///< By stream or event.
  Cond blocking_;  ///< Some stream that the default stream waits for is after it.
  Cond host_;
};

}  // namespace vramscope::lint
