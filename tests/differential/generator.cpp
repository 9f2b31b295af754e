// The frame of a program, and the choice of its statements.

#include "tests/differential/generator.h"

#include <utility>

namespace vramscope::test {
namespace {

constexpr int kMaxDepth = 4;
/// Throws and the C++ library are too slow for code that runs more often.
constexpr size_t kMaxSlowTurns = 10'000;

}  // namespace

Program generateProgram(uint64_t seed) {
  // Long loops are costly on both sides, so few programs have them.
  const size_t mostTurns = seed % 64 == 0   ? 3'000'000
                           : seed % 16 == 0 ? 200'000
                           : seed % 8 == 1  ? 20'000
                                            : 200;
  return Generator(seed, mostTurns).plain();
}

Program generateThreadedProgram(uint64_t seed) { return Generator(seed, 200).threaded(); }

LockedProgram generateLockedProgram(uint64_t seed) {
  return Generator(seed, seed % 3 == 0 ? 20'000 : 200).locked();
}

Generator::Statement::Statement(Generator& generator) : generator_(generator) {
  std::vector<size_t>& parents = generator.program_.parents;
  parents.push_back(std::exchange(generator.statement_, parents.size()));
}

Generator::Generator(uint64_t seed, size_t mostTurns)
    : random_(seed),
      mostTurns_(mostTurns),
      usesLibrary_(oneIn(4)),
      usesUnseen_(oneIn(5)),
      statementsLeft_(4 + static_cast<int>(below(16))),
      program_{.seed = seed, .readsOpenInputs = oneIn(3), .hasUnseenCode = usesUnseen_} {}

Program Generator::plain() {
  const Scope scope = beginEntry();
  while (statementsLeft_ > 0) statement(scope);
  return endEntry(scope);
}

Program Generator::threaded() {
  usesThreads_ = true;
  return plain();
}

LockedProgram Generator::locked() {
  LockedProgram result;
  if (usesLibrary_) program_.headers.insert("mutex");
  declare(usesLibrary_ ? "static std::mutex gpu_mutex;"
                       : "static pthread_mutex_t gpu_mutex = PTHREAD_MUTEX_INITIALIZER;",
          {});
  const auto lock = [&] {
    const Statement own(*this);
    write("$0 gpu_lock(gpu_mutex);", {usesLibrary_ ? "std::lock_guard<std::mutex>" : "Guard"});
    write("stub::Held held;", {}, Line::Hidden);
    return statement_;
  };
  const Scope scope = beginEntry();
  Scope beforeLock = scope;
  beforeLock.exits.clear();
  write("{");
  result.earlierLock = lock();
  program_.omitted.insert(result.earlierLock);
  statement(beforeLock);
  result.lock = lock();
  site("take(24);", {});
  {
    const Statement own(*this);
    result.arithmetic = statement_;
    hostArithmetic(scope);
  }
  statementsLeft_ = 10 + static_cast<int>(below(10));
  while (statementsLeft_ > 0) statement(scope);
  write("}");
  result.afterLock = program_.parents.size();
  result.program = endEntry(scope);
  return result;
}

Generator::Scope Generator::beginEntry() {
  globals_ = {.sizes = {"limit"}, .flags = {"warm"}, .uses = usesOfPointer("cache")};
  declare("size_t limit = $0;", {constant()});
  declare("static bool warm = false;", {});
  declare("static void* cache = nullptr;", {});
  Scope scope = globals_;
  scope.sizes.insert(scope.sizes.end(), {"size_a", "size_b"});
  scope.flags.emplace_back("flag");
  scope.counters = {{"off", 1}, {"few", kFew}, {"many", kMany}};
  if (program_.readsOpenInputs)
    scope.counters.insert(scope.counters.end(), {{"m", kFew}, {"n", kMany}});
  scope.exits = {"return 0;", "return 1;", "return -1;"};
  beginDefinition();
  write("int run(size_t few, size_t many, size_t off, size_t n, size_t m) {");
  write("size_t size_a = $0, size_b = $1;", {constant(), constant()});
  write("bool flag = false;");
  return scope;
}

Program Generator::endEntry(const Scope& scope) {
  // What the variables came to shows in the totals of these sites.
  for (const std::string& variable : scope.sizes) {
    const Statement own(*this);
    site(oneIn(4) ? "if (flag) take($0);" : "take($0);", {variable});
  }
  write("return 0;");
  write("}");
  endDefinition();
  return std::move(program_);
}

void Generator::write(const std::string& pattern, const Words& arguments, Line::Kind kind) {
  open_.back().push_back({fill(pattern, arguments), kind, statement_});
}

void Generator::declare(const std::string& pattern, const Words& arguments, Line::Kind kind) {
  program_.lines.push_back({fill(pattern, arguments), kind, statement_});
}

void Generator::endDefinition() {
  program_.lines.insert(program_.lines.end(), open_.back().begin(), open_.back().end());
  open_.pop_back();
}

void Generator::statements(Scope scope) {
  ++scope.depth;
  for (size_t count = 1 + below(3); count > 0; --count) statement(scope);
}

void Generator::block(const std::string& opening, const Scope& scope, const std::string& closing) {
  write(opening);
  statements(scope);
  write(closing);
}

void Generator::statement(const Scope& scope) {
  const bool nests = --statementsLeft_ > 0 && scope.depth < kMaxDepth;
  const bool slow = nests && scope.turns <= kMaxSlowTurns;
  struct Kind {
    void (Generator::*write)(const Scope&);
    size_t weight;
    bool allowed = true;
  };
  const std::vector<Kind> kinds = {
      {&Generator::allocation, 14},
      {&Generator::use, 2 + scope.uses.size()},
      {&Generator::assignment, 10},
      {&Generator::lateChange, scope.turns > 1 ? 10U : 2U},
      {&Generator::hostArithmetic, 1},
      {&Generator::jump, 4, !scope.exits.empty()},
      {&Generator::loop, 16, nests},
      {&Generator::branch, 6, nests},
      {&Generator::selection, 2, nests},
      {&Generator::forwardGoto, 1, nests},
      {&Generator::tryBlock, 3, slow},
      {&Generator::owner, 5, nests},
      {&Generator::sizeArray, 3, nests},
      {&Generator::call, 4, nests},
      {&Generator::recursion, 2, slow},
      {&Generator::indirectCall, 3, nests},
      {&Generator::virtualCall, 2, nests},
      {&Generator::lambda, 1, nests},
      {&Generator::destructor, 1, nests},
      {&Generator::unseenWrite, 10, usesUnseen_},
      {&Generator::unseenCallback, 6, nests && usesUnseen_},
      {&Generator::container, 14, slow && usesLibrary_},
      {&Generator::algorithm, 8, slow && usesLibrary_},
      {&Generator::storedCallable, 6, slow && usesLibrary_},
      {&Generator::thread, 10, nests && usesThreads_},
  };
  std::vector<const Kind*> lots;
  for (const Kind& kind : kinds) lots.insert(lots.end(), kind.allowed ? kind.weight : 0, &kind);
  const Statement own(*this);
  (this->*lots[below(lots.size())]->write)(scope);
}

}  // namespace vramscope::test
