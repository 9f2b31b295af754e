#include "tests/differential/program.h"

#include <algorithm>

namespace vramscope::test {
namespace {

constexpr const char* kPrelude = R"(#include <cuda_runtime_api.h>
#include <pthread.h>

static void take(size_t bytes) { void* data; cudaMalloc(&data, bytes); cudaFree(data); }
struct Buffer {
  Buffer() = default;
  explicit Buffer(size_t bytes) { cudaMalloc(&data, bytes); }
  Buffer(Buffer&& other) noexcept : data(other.data) { other.data = nullptr; }
  Buffer& operator=(Buffer&& other) noexcept { void* old = data; data = other.data; other.data = old; return *this; }
  ~Buffer() { cudaFree(data); }
  void* data = nullptr;
};
struct Guard {
  explicit Guard(pthread_mutex_t& mutex) : mutex(&mutex) { pthread_mutex_lock(&mutex); }
  ~Guard() { pthread_mutex_unlock(mutex); }
  pthread_mutex_t* mutex;
};
)";

std::string mainFunction(std::span<const Program> programs) {
  std::string text = "int main(int, char** words) {\n  const size_t tries[][5] = {";
  for (const OpenInputs& open : kTries)
    text += fill("{$0, $1, 0, $2, $3}, ", {std::to_string(kFew), std::to_string(kMany),
                                           std::to_string(open.n), std::to_string(open.m)});
  text += "};\n  const int which = atoi(words[1]);\n";
  for (size_t i = 0; i < programs.size(); ++i)
    text += fill("  $0stub::measure($1, $2, $3, tries[which]);\n",
                 {programs[i].readsOpenInputs ? "" : "if (which == 0) ", std::to_string(i),
                  Unit::entryName(i), std::to_string(programs[i].lines.size())});
  // The books are per program, so the destructors of statics must not run.
  return text + "  fflush(stdout);\n  _Exit(0);\n}\n";
}

}  // namespace

bool Program::has(size_t statement) const {
  return statement == 0 || (!omitted.contains(statement) && has(parents[statement]));
}

Program Program::without(size_t statement) const {
  Program rest = *this;
  rest.omitted.insert(statement);
  return rest;
}

Unit::Unit(std::span<const Program> programs) {
  std::set<std::string> headers;
  for (const Program& program : programs)
    headers.insert(program.headers.begin(), program.headers.end());
  for (const std::string& header : headers) shown += "#include <" + header + ">\n";
  native = shown += kPrelude;
  size_t number = std::ranges::count(shown, '\n');
  const auto add = [&](const std::string& forAnalyzer, const std::string& forCompiler) {
    shown += forAnalyzer + "\n";
    native += forCompiler + "\n";
    return ++number;
  };
  for (const Program& program : programs) {
    const std::string opening = "namespace p" + std::to_string(lineNumbers.size()) + " {";
    add(opening, opening);
    std::vector<size_t>& numbers = lineNumbers.emplace_back(program.lines.size());
    size_t depth = 0;
    for (size_t i = 0; i < program.lines.size(); ++i) {
      const auto& [text, kind, statement] = program.lines[i];
      if (!program.has(statement)) continue;
      if (text.starts_with('}')) --depth;
      const std::string indent(2 * depth, ' ');
      const std::string mark = kind == Line::Site ? "stub::site = " + std::to_string(i) + "; " : "";
      numbers[i] = add(indent + (kind == Line::Hidden ? "// unseen: " : "") + text,
                       kind == Line::Shown ? "" : mark + text);
      if (text.ends_with('{')) ++depth;
    }
    add("}", "}");
  }
  native += mainFunction(programs);
}

std::string Unit::entryName(size_t position) { return "p" + std::to_string(position) + "::run"; }

std::string fill(const std::string& pattern, const std::vector<std::string>& arguments) {
  std::string text;
  for (size_t i = 0; i < pattern.size(); ++i) {
    if (pattern[i] == '$')
      text += arguments.at(pattern[++i] - '0');
    else
      text += pattern[i];
  }
  return text;
}

}  // namespace vramscope::test
