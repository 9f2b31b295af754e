#include "tests/differential/libraries.h"

#include <llvm/ADT/StringExtras.h>

#include <random>
#include <sstream>

#include "tests/differential/program.h"
#include "tests/workspace/workspace.h"

namespace vramscope::test {
namespace {

/// Some state, and statements on it. `$0` is its name, `$1` and `$2` are sizes, `$3` is a count.
struct Piece {
  const char* state;
  std::vector<const char*> uses;  ///< The first is always there.
};

const std::vector<Piece> kPieces = {
    {"static void* $0;", {"if (!$0) cudaMalloc(&$0, $1);", "cudaFree($0); $0 = nullptr;"}},
    {"static void* $0; static size_t $0_has;",
     {"if (size_t n = big ? $1 + $2 : $1; $0_has < n) { cudaFree($0); cudaMalloc(&$0, $0_has = n); "
      "}",
      "if ($0_has != $2) { cudaFree($0); cudaMalloc(&$0, $0_has = $2); }",
      "cudaFree($0); $0 = nullptr; $0_has = 0;"}},
    {"static void* $0[$3]; static int $0_at;",
     {"if (!$0[$0_at]) cudaMalloc(&$0[$0_at], $1); $0_at = ($0_at + 1) % $3;",
      "for (void*& slot : $0) { cudaFree(slot); slot = nullptr; }", "$0_at = 0;"}},
    {"static void* $0[$3]; static int $0_top;",
     {"if ($0_top < $3) cudaMalloc(&$0[$0_top++], $1);",
      "if ($0_top > 0) cudaFree($0[--$0_top]);"}},
    {"static unsigned $0;",
     {"if (++$0 % $3 == 0) { void* t; cudaMalloc(&t, $1); cudaFree(t); }", "$0 = 0;"}},
    {"static int $0; static void* $0_late;",
     {"if ($0 < $3) ++$0; else if (!$0_late) cudaMalloc(&$0_late, $1);", "$0 = 0;"}},
    {"static bool $0;",
     {"{ void* t; cudaMalloc(&t, $0 ? $1 + $2 : $1); cudaFree(t); }", "$0 = true;", "$0 = !$0;"}},
    {"static void* $0;",
     {"{ void* t; cudaMalloc(&t, $1); cudaFree($0); $0 = t; }",
      "{ void* t; cudaMalloc(&t, $2); cudaFree($0); $0 = t; }", "cudaFree($0); $0 = nullptr;"}},
    // Only two entries together lose a block.
    {"static void* $0;",
     {"cudaFree($0); cudaMalloc(&$0, $1);", "cudaFree($0); $0 = nullptr;", "$0 = nullptr;"}},
    {"", {"{ void* t; cudaMalloc(&t, $1); cudaFree(t); }"}}};

std::string nativeSource(std::span<const Library> libraries) {
  std::string text = "#include <sequences.h>\n";
  std::string calls;
  for (const auto [index, library] : llvm::enumerate(libraries)) {
    const std::string name = "p" + std::to_string(index);
    text += "namespace " + name + " {\n#line 2\n" + llvm::join(library.lines, "\n") + "\n}\n";
    calls += "  stub::explore({";
    for (size_t i = 0; i < library.entries; ++i) calls += name + "::e" + std::to_string(i) + ", ";
    calls += "});\n";
  }
  return text + "int main() {\n" + calls + "}\n";
}

}  // namespace

std::string Library::source() const {
  return "#include <cuda_runtime_api.h>\n" + llvm::join(lines, "\n") + "\n";
}

Library generateLibrary(uint64_t seed) {
  std::mt19937_64 random(seed);
  const auto below = [&](size_t limit) { return random() % limit; };
  Library library{.seed = seed, .entries = 2 + below(3)};
  std::vector<std::vector<std::string>> bodies(library.entries);
  for (size_t i = 0, pieces = 2 + below(3); i < pieces; ++i) {
    const Piece& piece = kPieces[below(kPieces.size())];
    const std::vector<std::string> words = {"s" + std::to_string(i), std::to_string(1 + below(999)),
                                            std::to_string(1 + below(999)),
                                            std::to_string(2 + below(7))};
    library.lines.push_back(fill(piece.state, words));
    for (const auto [index, use] : llvm::enumerate(piece.uses)) {
      if (index != 0 && below(2) == 0) continue;
      const std::string statement = fill(use, words);
      std::vector<std::string>& body = bodies[below(bodies.size())];
      const auto place = body.begin() + static_cast<ptrdiff_t>(below(body.size() + 1));
      body.insert(place, below(5) == 0 ? "if (big) { " + statement + " }" : statement);
    }
  }
  for (const auto [index, body] : llvm::enumerate(bodies)) {
    library.lines.push_back("void e" + std::to_string(index) + "(bool big) {");
    for (const std::string& statement : body) library.lines.push_back("  " + statement);
    library.lines.emplace_back("}");
  }
  return library;
}

std::vector<LibraryTruth> callInRandomOrders(std::span<const Library> libraries) {
  const Workspace work;
  work.write("native.cpp", nativeSource(libraries));
  std::istringstream output(work.must(
      "'" VRAMSCOPE_CXX
      R"(' -std=c++20 -O0 -w -I"$SOURCE"/tests/differential/stub native.cpp -o native && ./native)"));
  std::vector<LibraryTruth> truths;
  for (std::string line; std::getline(output, line);) {
    std::istringstream numbers(line);
    LibraryTruth& truth = truths.emplace_back();
    numbers >> truth.peak;
    for (size_t at = 0; numbers >> at;) truth.recurring.insert(at);
  }
  return truths;
}

}  // namespace vramscope::test
