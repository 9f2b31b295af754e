#pragma once

// Writes random host programs. They end, do nothing undefined, and throw nothing out of the entry.

#include <random>
#include <string>
#include <vector>

#include "tests/differential/program.h"

namespace vramscope::test {

Program generateProgram(uint64_t seed);
Program generateThreadedProgram(uint64_t seed);

/// A program whose entry takes `gpu_mutex`, and the statements that edits need.
struct LockedProgram {
  Program program;
  size_t lock = 0;
  size_t earlierLock = 0;  ///< Omitted. It can stand instead of `lock`.
  size_t arithmetic = 0;   ///< Under the lock; it bears on no allocation.
  size_t afterLock = 0;    ///< The statements between `arithmetic` and this are under the lock.
};
LockedProgram generateLockedProgram(uint64_t seed);

/// The methods are grouped by the file that defines them.
class Generator {
 public:
  /// `mostTurns` limits how often one statement may run in a call.
  Generator(uint64_t seed, size_t mostTurns);

  Program plain();
  Program threaded();
  LockedProgram locked();

 private:
  using Words = std::vector<std::string>;
  /// A value from 0 to `most` that generated statements only read.
  struct Counter {
    std::string name;
    size_t most;
  };
  /// A statement on an owner of memory: `$0` is a size, `$1` an index below 4.
  struct Use {
    std::string pattern;
    Line::Kind kind = Line::Plain;
  };
  /// What code at some place may do.
  struct Scope {
    Words sizes;  ///< Variables, never 0.
    Words flags;
    std::vector<Counter> counters;
    std::vector<Use> uses;
    Words exits;          ///< Statements that jump.
    bool caught = false;  ///< A throw would be.
    size_t turns = 1;     ///< How often this may run in one call of the entry.
    int depth = 0;
  };
  /// While one lives, lines belong to a new statement.
  class Statement {
   public:
    explicit Statement(Generator& generator);
    ~Statement() { generator_.statement_ = generator_.program_.parents[generator_.statement_]; }

   private:
    Generator& generator_;
  };

  // generator.cpp
  size_t below(size_t limit) { return random_() % limit; }
  bool oneIn(size_t cases) { return below(cases) == 0; }
  std::string oneOf(const Words& words) { return words[below(words.size())]; }
  std::string fresh(const std::string& stem) { return stem + "_" + std::to_string(++names_); }
  void write(const std::string& pattern, const Words& arguments = {},
             Line::Kind kind = Line::Plain);
  void site(const std::string& pattern, const Words& arguments) {
    write(pattern, arguments, Line::Site);
  }
  /// Writes a line outside all functions, before the current one.
  void declare(const std::string& pattern, const Words& arguments, Line::Kind kind = Line::Plain);
  /// Lines between these two go outside all functions, before the current one.
  void beginDefinition() { open_.emplace_back(); }
  void endDefinition();
  Scope beginEntry();
  Program endEntry(const Scope& scope);
  void statements(Scope scope);
  void statement(const Scope& scope);
  /// `opening`, some statements, and `closing`.
  void block(const std::string& opening, const Scope& scope, const std::string& closing = "}");

  // values.cpp
  std::string constant();
  const Counter& counter(const Scope& scope);
  std::string size(const Scope& scope);
  std::string index(const Scope& scope);
  std::string condition(const Scope& scope);
  void assignment(const Scope& scope);
  void lateChange(const Scope& scope);
  void hostArithmetic(const Scope& scope);
  void sizeArray(const Scope& scope);

  // memory.cpp
  static std::vector<Use> usesOfPointer(const std::string& pointer);
  void allocation(const Scope& scope);
  void use(const Scope& scope);
  void owner(const Scope& scope);
  /// Declares an owner, and writes statements that may use it.
  void withOwner(const std::string& declaration, const std::vector<Use>& uses, Scope scope,
                 const std::string& cleanUp = "");

  // control.cpp
  /// Makes `scope` that of a loop's body, with a new counter. Returns the loop's bound.
  std::string enterLoop(Scope& scope);
  void loop(const Scope& scope);
  void branch(const Scope& scope);
  void selection(const Scope& scope);
  void jump(const Scope& scope);
  void forwardGoto(const Scope& scope);
  void tryBlock(const Scope& scope);

  // calls.cpp
  /// The scope of a function with the parameters `(size_t& size, size_t turn)`.
  Scope calleeScope(const Scope& caller, size_t mostTurn) const;
  /// Defines `int NAME(size_t& size, size_t turn)`, and returns the name.
  std::string function(const Scope& caller, size_t mostTurn);
  /// Writes the statements of a function or lambda that returns an int.
  void body(Scope scope);
  void call(const Scope& scope);
  void recursion(const Scope& scope);
  void indirectCall(const Scope& scope);
  void virtualCall(const Scope& scope);
  void lambda(const Scope& scope);
  void thread(const Scope& scope);
  void destructor(const Scope& scope);

  // unseen.cpp
  void unseenWrite(const Scope& scope);
  void unseenCallback(const Scope& scope);

  // library.cpp
  void container(const Scope& scope);
  void algorithm(const Scope& scope);
  void storedCallable(const Scope& scope);

  std::mt19937_64 random_;
  size_t mostTurns_;
  bool usesLibrary_;
  bool usesUnseen_;
  bool usesThreads_ = false;
  int statementsLeft_;
  Program program_;
  std::vector<std::vector<Line>> open_;  ///< The definitions that are being written.
  Scope globals_;
  size_t statement_ = 0;
  size_t names_ = 0;
};

}  // namespace vramscope::test
