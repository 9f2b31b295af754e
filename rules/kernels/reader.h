#pragma once

// Runs device code for one thread whose indexes are unknowns, on all its paths at once. It keeps
// the thread's own variables. What it reads from other memory is unknown, and every access there is
// noted.

#include "analyzer/program/device_code.h"
#include "rules/kernels/accesses.h"

namespace vramscope::kernels {

class Reader {
 public:
  Reader(Accesses& host, const Occurrence& launch, DeviceCode::Kernel kernel, Work& work);

  /// Throws BudgetExceeded for code that it cannot follow.
  void run();

 private:
  /// A number, or an offset into something.
  struct Datum {
    enum class In : uint8_t { Nothing, Variable, Buffer, Either, Elsewhere };
    FormulaId number = 0;
    In in = In::Nothing;
    unsigned index = 0;  ///< Of the variable, or among `buffers_` or `choices_`.
    bool operator==(const Datum&) const = default;
  };
  using In = Datum::In;
  using Cells = std::map<std::pair<unsigned, int64_t>, Datum>;
  /// What a pointer leads to that has one of two targets.
  struct Choice {
    FormulaId test = 0;
    Datum then;
    Datum otherwise;
  };
  struct Frame {
    std::vector<unsigned> slots;
    FormulaId returned = 0;
    std::optional<Datum> result;
    FormulaId broken = 0;
    FormulaId continued = 0;
    std::map<int64_t, FormulaId> cases;  ///< The paths that a `switch` sends to each label.
    std::vector<ir::NodeId> cleanups;
  };
  enum Use : uint8_t { kReads = 1, kWrites = 2, kAtomic = 4 };

  // reader.cpp
  Datum evaluate(ir::NodeId id);
  Datum evaluateControl(const ir::Node& node);
  Datum select(const ir::Node& node);
  void branchOnCases(const ir::Node& node);
  Datum call(const ir::Node& node);
  Datum enter(const ir::Function& function, llvm::ArrayRef<Datum> arguments);
  Datum callUnread(const ir::Node& node, const ir::Function* callee,
                   llvm::ArrayRef<Datum> arguments);
  Datum update(const ir::Node& node);

  // loops.cpp
  void loop(const ir::Node& node);

  // thread_memory.cpp
  /// Calls `use` with each target of a pointer that has two, on the paths that have it.
  void withEach(Datum pointer, llvm::function_ref<void(Datum)> use);
  Datum fromHost(Value value, const ir::Type& type);
  Datum place(const KernelCall::Bytes& bytes);
  void shapeThreads();
  Datum global(const ir::Node& node);
  Datum load(const ir::Node& node, Datum address, const ir::Type& type);
  void store(const ir::Node& node, Datum address, uint64_t bytes, Datum value);
  void copy(const ir::Node& node, Datum to, Datum from, uint64_t bytes);
  void note(const ir::Node& node, Datum address, uint64_t bytes, unsigned use);
  /// Anything may be done through a pointer from now on, or only reads.
  void lose(Datum pointer, bool onlyReads = false);
  void forget(unsigned variable, int64_t begin = 0, int64_t end = INT64_MAX);
  Datum merge(FormulaId test, Datum then, Datum otherwise);
  Datum unknown(const ir::Type& type);
  Datum binary(ir::Operator op, Datum a, Datum b, const ir::Type& type);
  Datum convert(Datum value, const ir::Type& from, const ir::Type& to);

  const ir::Type& typeOf(ir::NodeId id) const { return code_.types[code_.nodes[id].type]; }
  FormulaId truth(Datum value);
  Datum moved(Datum address, FormulaId bytes);

  Accesses& host_;
  Formulas& formulas_;
  const Occurrence& launch_;
  DeviceCode::Kernel kernel_;
  const ir::Unit& code_;
  Work& work_;
  std::vector<Value> buffers_;  ///< The addresses that the host has passed.
  std::vector<Choice> choices_;
  Cells cells_;
  unsigned variables_ = 0;
  llvm::StringMap<Datum> builtIns_;
  std::deque<Frame> frames_;
  FormulaId outer_ = 1;  ///< The paths that began this turn of the innermost loop,
  FormulaId path_ = 1;   ///< and those of them that are here.
  unsigned steps_ = 0;
};

}  // namespace vramscope::kernels
