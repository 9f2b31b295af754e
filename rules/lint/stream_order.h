#pragma once

#include "rules/lint/inquiry.h"

namespace vramscope::lint {

/// Follows one piece of queued work forward through the history, and tells which streams, and
/// whether the host, have come to wait for it.
class StreamOrder {
 public:
  /// Given `paths`, it looks at those alone, and takes a turn that stands for many for the first.
  StreamOrder(const Inquiry& inquiry, const Occurrence& work, std::optional<Cond> paths = {});

  /// Takes the next occurrence into account.
  void see(const Occurrence& next);
  /// The paths on which the host knows that the work is done.
  Cond awaited() const { return host_; }
  /// The paths on which a call that is now queued runs after the work.
  Cond before(const Occurrence& call) const;

  /// The one stream or event that a handle is on the main path.
  static Value identity(const Inquiry& inquiry, Value handle);

  /// The stream of a call in the first of the turns that it stands for; null if it is not known. Of
  /// several, such as one for each card, it takes one, and narrows `paths` to those with it.
  static Value firstStreamOf(const Inquiry& inquiry, const Occurrence& call, Cond& paths);
  /// Whether, in those turns and on the paths `both`, something may order two pieces of work.
  static bool mayOrderFirstInstances(const Inquiry& inquiry, const Occurrence& work,
                                     const Occurrence& later, Cond both);

 private:
  Value handleOf(Value handle) const;
  Value streamOf(const Occurrence& call) const;
  bool waitsForDefault(Value stream) const;
  bool blocksHost(const Occurrence& copy) const;

  const Inquiry& inquiry_;
  std::optional<Cond> paths_;
  llvm::DenseMap<Value, Cond> after_;  ///< By stream or event.
  Cond blocking_;  ///< Some stream that the default stream waits for is after it.
  Cond host_;
};

/// cudaFree waits for the device, unless the memory is stream-ordered.
bool waitsForDevice(const Inquiry& inquiry, const Occurrence& free);
/// Whether a call only queues its work, and returns.
bool isQueued(const Occurrence& call);
/// Whether queued work may be known to be over when `later` happens, or runs if that is queued too.
bool mayBeOrdered(const Inquiry& inquiry, const Touch& work, const Touch& later);
/// The paths on which host memory is pinned when a call touches it. A caller's is taken not to be.
Cond pinnedAt(const Inquiry& inquiry, ObjectId id, const Moment& moment);

}  // namespace vramscope::lint
