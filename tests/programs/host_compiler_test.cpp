// What the language leaves to the compiler. The sizes are those of native runs with GCC and Clang.

#include "tests/programs/program.h"

namespace vramscope::test {
namespace {

class HostCompiler : public Program {
 protected:
  void write(const std::string& size) {
    work_.write("main.cu", R"(#include <cuda_runtime.h>
#include <cstdarg>
#include <utility>
#include <vector>
int counter = 0;
int next() { return ++counter; }
int digits(int tens, int ones) { return 10 * tens + ones; }
int listed(int count, ...) {
  va_list rest;
  va_start(rest, count);
  const int tens = va_arg(rest, int);
  return digits(tens, va_arg(rest, int));
}
struct Number {
  int value;
  Number(int tens, int ones) : value(digits(tens, ones)) {}
  int with(int tens, int ones) const { return 100 * value + digits(tens, ones); }
  int operator+(int ones) const { return digits(value, ones); }
  int operator<<(int ones) const { return digits(value, ones); }
  int operator=(int ones) { return digits(value, ones); }
};
int emplaced() { std::vector<Number> all; all.emplace_back(next(), next()); return all[0].value; }
int main() { void* p; cudaMalloc(&p, )" +
                               size + "); }");
  }
};

TEST_F(HostCompiler, DecidesTheOrderOfArguments) {
  for (const auto& [size, gcc, clang] : std::vector<std::tuple<std::string, int, int>>{
           {"digits(next(), next())", 21, 12},
           {"digits(counter, next())", 11, 1},
           {"(&digits)(next(), next())", 21, 12},
           {"listed(2, next(), next())", 21, 12},
           {"emplaced()", 21, 12},
           {"Number(next(), next()).value", 21, 12},
           {"(Number{next(), next()}.value)", 12, 12},
           {"Number(0, next()).with(next(), next())", 132, 123},
           {"Number(0, next()) + next()", 21, 12},
           {"Number(0, next()) << next()", 12, 12},
           {"Number(0, next()) = next()", 21, 21}}) {
    write(size);
    EXPECT_EQ(peak("--args ''"), gcc) << size;
    EXPECT_EQ(peak("--args '' -- -D__clang__"), clang) << size;
  }
}

TEST_F(HostCompiler, WorksOutAConstantBeforeTheRun) {
  write(R"([] {
    constexpr auto size = [] { return __builtin_is_constant_evaluated() ? 100 : 7; };
    const int early = size();
    int late = size();
    return early + late;
  }())");
  EXPECT_EQ(peak("--args ''"), 107);
}

TEST_F(HostCompiler, MayReadAVariableBeforeOrAfterTheOtherOperand) {
  write("counter + next()");
  const nlohmann::json device = json("map", "--args ''")["peak"]["device"];
  EXPECT_EQ(device["at_least"], 1);
  EXPECT_EQ(device["at_most"], 2);
}

constexpr const char* kAsksForClang = R"(#include <cuda_runtime.h>
#if defined(__clang__) || defined(__CUDA__)
#define BYTES 1
#else
#define BYTES FOR_GCC
#endif
int main() { void* p; cudaMalloc(&p, BYTES); })";

TEST_F(HostCompiler, IsGccUnlessTheBuildSaysOtherwise) {
  work_.write("main.cu", kAsksForClang);
  EXPECT_EQ(peak("-- -DFOR_GCC=2"), 2);
  for (const std::string compiler : {"clang++", "nvcc -ccbin /usr/bin/clang++"}) {
    work_.write("compile_commands.json", R"([{"directory": ".", "file": "main.cu", "command": ")" +
                                             compiler + R"( -DFOR_GCC=2 -c main.cu"}])");
    EXPECT_EQ(peak(""), 1) << compiler;
  }
}

TEST_F(HostCompiler, CodeThatOnlyGccAcceptsGivesWayWithAWarning) {
  work_.write("main.cu", kAsksForClang);
  const nlohmann::json map = json("map", "-- '-DFOR_GCC=__builtin_va_arg_pack_len()'");
  EXPECT_EQ(map["peak"]["device"]["bytes"], 1);
  EXPECT_THAT(map["warnings"].dump(), testing::HasSubstr("__clang__"));
}

TEST_F(HostCompiler, WorksOutAConstexprObject) {
  work_.write("main.cu", R"(#include <cuda_runtime.h>
struct Size { int bytes; constexpr Size() : bytes(__builtin_is_constant_evaluated() ? 8 : 4) {} };
struct Tag { int id = 1; };
struct Tagged : Tag, Size {};
int main() { constexpr Tagged size; const Size* held = &size; void* p; cudaMalloc(&p, held->bytes); })");
  EXPECT_EQ(peak(""), 8);
}

}  // namespace
}  // namespace vramscope::test
