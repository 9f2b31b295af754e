#pragma once

// What the rules share: an index of one entry's history, tests of how sure a fault is, and the
// making of findings.

#include <llvm/ADT/MapVector.h>

#include "analyzer/mapping/uses.h"
#include "rules/kernels/examples.h"

namespace vramscope::lint {

/// An occurrence, on the paths where it concerns one object.
struct Touch {
  const Occurrence* by = nullptr;
  Cond when;
  Value address = nullptr;
};

/// A finding whose line has not been chosen yet.
struct Report {
  std::string rule;
  const Occurrence* about = nullptr;
  std::string message;
  std::vector<Step> steps;
  std::string fix;
  std::optional<Location> at;   ///< Empty for the line of `about` that is to blame.
  std::string cause;            ///< As in Finding.
  Level atMost = Level::Error;  ///< Lower for what usually goes well.
};

class Inquiry {
 public:
  explicit Inquiry(const Evidence& evidence);

  const Evidence& evidence() const { return evidence_; }
  const History& history() const { return evidence_.survey.history; }
  Cond escaped(const Block& block) const { return evidence_.survey.writes.escaped(block.object); }
  Cond crashes() const { return evidence_.survey.writes.crashes; }
  Terms& terms() const { return evidence_.survey.terms; }
  const Object& object(ObjectId id) const { return evidence_.survey.memory[id]; }
  const Uses& uses() const { return reach_; }
  kernels::Accesses& accesses() { return accesses_; }
  kernels::Examples& examples() { return examples_; }
  /// The allocation that made an object; null for other memory.
  const Occurrence* allocationOf(ObjectId id) const;
  /// The record of an allocation or a handle; null for other objects.
  const Block* blockOf(ObjectId id) const;
  /// The call that made either; null for other objects.
  const Occurrence* makerOf(ObjectId id) const;
  /// The history, and then what the destructors of statics do.
  llvm::ArrayRef<const Occurrence*> all() const { return all_; }
  llvm::ArrayRef<const Occurrence*> after(const Moment& moment) const;

  /// Every free, pinning, unpinning, destruction and release of each object, in order.
  const llvm::MapVector<ObjectId, std::vector<Touch>>& changes() const { return changes_; }
  llvm::ArrayRef<Touch> changesOf(ObjectId id) const;
  /// Every call that is given an object, and every noted access by the host, in order.
  llvm::ArrayRef<Touch> usesOf(ObjectId id) const;
  /// The resets of a card, and ends of a context, that take a block or a handle with them.
  std::vector<Touch> resetsOf(ObjectId id) const;

  /// Whether one of two things leads to the other. That both merely can happen is not enough: the
  /// program may tie their conditions together in ways that were not followed.
  bool coincide(Cond a, Cond b) const;
  /// Whether a condition rests on nothing but failures and the program's real inputs, which no
  /// test in `context` constrains in another form.
  bool restsOnInputs(Cond condition, Cond context = Cond::of(true)) const;
  /// The paths on which all goes well, as seen from a moment. A loop that only the end of its input
  /// stops looks as if it failed, so in its later turns these are all the paths without a fault.
  Cond usualAt(const Moment& moment) const;
  /// Whether a pointer is this object only as one of the many that a summarised loop may leave.
  bool isGuess(const Touch& touch) const;
  /// Whether a pointer is this object for reasons that were followed, and with no call failing.
  bool isSure(const Touch& touch) const;
  /// Whether code that is not in sight runs between two moments.
  bool hasGapBetween(uint32_t from, uint32_t to) const;
  /// Whether the branch of `earlier` goes on to call a function that is not in sight, which may be
  /// a handler that does not return, before it joins the paths of `later`.
  bool mayEndBetween(const Touch& earlier, const Touch& later) const;
  /// Whether `earlier` is over when `later` happens, whichever threads they are on.
  bool precedes(const Moment& earlier, const Moment& later) const;
  /// Whether a block of a summarised turn stands, at that moment, for any of the many it makes.
  bool standsForMany(ObjectId id, const Moment& moment) const;
  /// Whether `undo` is in the summarised turn of a later loop that covers what `done`'s loop did.
  bool sweeps(const Moment& undo, const Moment& done) const;
  /// Whether a graph that is launched between two moments may allocate an object anew.
  bool mayBeRenewed(ObjectId id, const Moment& from, const Moment& to) const;
  /// The return, goto or throw after `since` that takes paths of `lost` past `skipped`, or null.
  const Occurrence* wayOut(const Moment& since, Cond lost, llvm::ArrayRef<Touch> skipped) const;

  /// The name of a buffer, in quotes; a description if it has none.
  std::string nameOf(ObjectId id, const Occurrence& mention) const;
  Location site(const Moment& moment) const;
  /// The innermost function of the user's at a moment.
  std::string functionAt(const Moment& moment) const;
  /// "file.cu:12", of the user's own line.
  std::string place(const Occurrence& occurrence) const;
  /// Adds the calls that lead to a moment, and then `message` at the moment itself.
  void narrate(std::vector<Step>& steps, const Moment& moment, std::string message) const;
  /// Adds the call that has to fail for `condition` to hold, if any.
  void narrateFault(std::vector<Step>& steps, Cond condition) const;
  void narrateAllocation(std::vector<Step>& steps, ObjectId id) const;

  void report(Report report) { reports_.push_back(std::move(report)); }
  /// The level of each is the highest that it deserves.
  std::vector<Finding> findings() const;

 private:
  Location blame(const Report& report) const;

  void index(const Occurrence& one);

  const Evidence& evidence_;
  Uses reach_{evidence_.program, evidence_.paths, evidence_.survey};
  kernels::Accesses accesses_{evidence_};
  kernels::Examples examples_{accesses_};
  std::vector<const Occurrence*> all_;
  std::vector<const Occurrence*> resets_;
  llvm::MapVector<ObjectId, std::vector<Touch>> changes_;
  llvm::DenseMap<ObjectId, std::vector<Touch>> uses_;
  llvm::DenseMap<Value, llvm::SmallVector<Case, 2>> targets_;  ///< Of each pointer, on any path.
  std::vector<const Occurrence*> leaves_;
  std::vector<uint32_t> graphLaunches_;
  std::vector<Report> reports_;
};

/// Whether an occurrence belongs to the entry's first call, or to what comes before it.
inline bool inFirstCall(const Moment& moment) { return !isLater(moment.round); }

/// "the kernel scale", "cudaMemcpy" or "host code".
std::string describeWork(const Occurrence& work);
/// "stream copies", "the default stream" or "its stream".
std::string describeStream(const Occurrence& work);
/// "a return", "a goto" or "an exception".
std::string describeWayOut(const Occurrence& leave);

}  // namespace vramscope::lint
