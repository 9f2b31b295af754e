#pragma once

// vector, deque, list, queue and stack: a pointer to the elements, a size and a capacity.
//
// With the standard allocator the elements never move; growth only matters to memory that is
// registered, and is reported there. A vector with an allocator of its own calls it as libstdc++
// would, and keeps it behind those three words.

#include "analyzer/library/models.h"

namespace vramscope {

class Sequence {
 public:
  /// The sequence at `object`; by default the call's own.
  Sequence(ModelContext& context, const Call& call, Value object = nullptr);

  /// Elements of an incomplete class have no size.
  bool isModelled() const { return stride_ > 0; }
  /// Whether it is a queue of callables that feeds a pool of threads, so that a task runs where it
  /// is queued. It is if a started thread has found it empty, or if it is the caller's.
  bool isWorkQueue();

  Value size();
  /// Growth by an unknown amount leaves this as it was.
  Value capacity();
  /// What the member `capacity` gives.
  Value toldCapacity();
  Value data() { return context_.store.loadPointer(self_, stride_, "", false); }
  /// What the member `data` gives: null until there is room for an element.
  Value begin();
  Value at(Value index) { return terms_.advance(data(), index, stride_); }
  Value last() { return at(terms_.subtract(size(), terms_.size(1))); }

  void reset();
  void setSize(Value count);
  /// Takes the allocator from a constructor's arguments.
  void adoptAllocator();
  void reserve(Value wanted, bool doubles);
  void shrinkToFit();
  Value push(bool inFront);
  void pop(bool inFront);
  void resize(Value count);
  void clear();
  void release();
  void takeFrom(Value other);
  /// Fills an empty sequence from a constructor's, or an assignment's, arguments.
  void fillFromArguments();
  /// These follow the call's arguments, and return the position that it yields.
  Value insert();
  Value erase();
  /// For a change that is not modelled: the size and the elements become unknown.
  Value scramble();

 private:
  llvm::StringRef family() const { return context_.program.text(type_.family); }
  bool hasAllocator() const { return type_.allocate != 0 && family() == "std::vector"; }
  std::string name();
  Value number(int64_t offset, const char* accessor);
  void giveStorage();
  /// The bytes of `count` elements, at most.
  int64_t bytesOf(Value count) const;
  Value position(size_t argument);
  /// The index that an iterator argument stands for; null when it is not known.
  Value indexOf(size_t argument);
  /// The start and length of the elements that the arguments from `first` on give.
  std::pair<Value, Value> source(size_t first);

  void reallocate(Value capacity);
  void deallocate();
  /// Moves the elements from `index` on by `by` places. False when they are not known one by one.
  bool shift(Value index, Value by);
  void copyTo(Value to, Value from, Value count);
  /// Whether a member function of the elements has to be run for so many of them.
  bool matters(ir::StringId function, Value count) const;
  void destroy(Value from, Value count);
  void build(Value first, Value count);

  ModelContext& context_;
  Terms& terms_;
  const Call& call_;
  const ir::Type& type_;
  const ir::Type& element_;
  int64_t stride_;
  Value self_;
};

}  // namespace vramscope
