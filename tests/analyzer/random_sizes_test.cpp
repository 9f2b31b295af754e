// Random size computations, compiled and run on the host, agree with the map. The seed is fixed;
// VRAMSCOPE_SEED tries another.

#include <nlohmann/json.hpp>
#include <random>
#include <sstream>

#include "project/paths.h"
#include "tests/workspace/workspace.h"

namespace vramscope::test {
namespace {

constexpr int kPrograms = 60;
constexpr std::array kTypes = {"int8_t",  "uint8_t",  "int16_t", "uint16_t", "int32_t",
                               "int32_t", "uint32_t", "int64_t", "uint64_t", "uint64_t"};

constexpr const char* kPrelude = R"(#include <algorithm>
#include <cstdint>
#include <cstdio>
#ifdef ON_HOST
static void take(uint64_t bytes) { std::printf("%llu\n", (unsigned long long)bytes); }
#else
#include <cuda_runtime.h>
static void take(uint64_t bytes) { void* d; cudaMalloc(&d, bytes); cudaFree(d); }
#endif
)";

/// Writes functions `sizeN(a, b, c)` that each pass one value to take(). Nothing that they do is
/// undefined but signed overflow, which both sides let wrap.
class Generator {
 public:
  explicit Generator(unsigned seed) : random_(seed) {}

  std::string program(int number) {
    const std::string id = std::to_string(number);
    std::ostringstream text;
    names_ = {"x", "y"};
    text << "static " << type() << " helper" << id << "(" << type() << " x, " << type()
         << " y) { if (" << condition(1) << ") return " << expression(2) << "; return "
         << expression(2) << "; }\n";
    text << "namespace { struct Plan" << id << " { " << type() << " first; " << type()
         << " second; Plan" << id << "(" << type() << " x, " << type() << " y) : first("
         << expression(2) << ") { second = first + " << expression(1) << "; } }; }\n";
    names_ = {"a", "b", "c"};
    text << "void size" << id << "(uint64_t a, int32_t b, uint32_t c) {\n  Plan" << id << " plan("
         << expression(1) << ", " << expression(1) << ");\n";
    names_.insert(names_.end(), {"plan.first", "plan.second"});
    for (const char* name : {"u", "v", "w"}) {
      text << "  " << type() << " " << name << " = ";
      if (below(3) == 0)
        text << "helper" << id << "(" << expression(1) << ", " << expression(1) << ");\n";
      else
        text << expression(2) << ";\n";
      names_.emplace_back(name);
      text << "  " << statement(name) << "\n";
    }
    // The fold keeps every bit of the value in a size that a card could be asked for.
    text << "  take((uint64_t(u) * 31 + uint64_t(v) * 7 + uint64_t(w)) % 1099511627689 + 1);\n}\n";
    return text.str();
  }

 private:
  unsigned below(size_t limit) { return random_() % limit; }
  const char* type() { return kTypes[below(kTypes.size())]; }
  const char* oneOf(std::initializer_list<const char*> words) {
    return words.begin()[below(words.size())];
  }

  // Operands go through a stream, which fixes the order in which they draw their numbers.
  std::string condition(int depth) {
    std::ostringstream text;
    text << "(" << expression(depth) << oneOf({" < ", " <= ", " > ", " >= ", " == ", " != "})
         << expression(depth) << ")";
    if (below(4) == 0) text << oneOf({" && ", " || ", " && !"}) << expression(0);
    return text.str();
  }

  std::string expression(int depth) {
    if (depth == 0)
      return below(3) != 0 ? names_[below(names_.size())]
                           : oneOf({"1", "2", "3u", "7", "32", "255u", "4096ul", "65537", "(-5)",
                                    "3000000000u"});
    std::ostringstream text;
    const auto operand = [&] { return expression(depth - 1); };
    text << "(";
    switch (below(10)) {
      case 0: text << type() << "(" << operand() << ")"; break;
      case 1: text << oneOf({"-", "~", "!"}) << operand(); break;
      case 2: text << operand() << oneOf({" << ", " >> "}) << "(" << operand() << " & 31)"; break;
      case 3:
        text << operand() << oneOf({" / ", " % "}) << "((" << operand() << " & 1023) + 1)";
        break;
      case 4:
        text << operand() << oneOf({" / ", " % ", " >> ", " << "}) << oneOf({"2", "3", "8u", "16"});
        break;
      case 5: text << condition(depth - 1) << " ? " << operand() << " : " << operand(); break;
      case 6:
        text << oneOf({"std::min<", "std::max<"}) << type() << ">(" << operand() << ", "
             << operand() << ")";
        break;
      default:
        text << operand() << oneOf({" + ", " - ", " * ", " * ", " & ", " | ", " ^ "}) << operand();
    }
    text << ")";
    return text.str();
  }

  std::string statement(const std::string& name) {
    std::ostringstream text;
    switch (below(5)) {
      case 0:
        text << "if (" << condition(1) << ") " << name << " = " << expression(2) << ";";
        break;
      case 1:
        text << "{ uint64_t left = " << expression(1) << "; while (left >>= 1) ++" << name << "; }";
        break;
      case 2:
        text << "for (int i = " << expression(1) << " & 7; i > 0; --i) " << name
             << oneOf({" += ", " *= ", " ^= "}) << expression(1) << ";";
        break;
      case 3:
        text << "{ uint64_t power = 1; while (power < uint32_t(" << expression(1)
             << ")) power *= 2; " << name << " -= power; }";
        break;
      default: text << name << oneOf({" += ", " -= ", " *= ", " |= "}) << expression(2) << ";";
    }
    return text.str();
  }

  std::mt19937 random_;
  std::vector<std::string> names_;
};

TEST(RandomSizes, AgreeWithTheCompiledProgram) {
  const std::string seed = environment("VRAMSCOPE_SEED");
  Generator generator(seed.empty() ? 1 : std::stoul(seed));
  std::vector<std::string> programs;
  std::string source = kPrelude;
  std::string main = "#ifdef ON_HOST\n#include <cstdlib>\nint main(int, char** v) {\n";
  for (int i = 0; i < kPrograms; ++i) {
    source += programs.emplace_back(generator.program(i));
    main += "  size" + std::to_string(i) + "(atoll(v[1]), atoll(v[2]), atoll(v[3]));\n";
  }
  const Workspace work;
  work.write("sizes.cu", source + main + "}\n#endif\n");
  work.must(shellQuote(VRAMSCOPE_CXX) +
            " -std=c++20 -fwrapv -w -DON_HOST -x c++ sizes.cu -o sizes");

  for (const char* inputs :
       {"a=1000003 b=77 c=4096", "a=8589934601 b=-12345 c=4000000001", "a=0 b=1 c=2"}) {
    const std::string set = std::string(inputs) + "\n";
    std::istringstream measured(work.must(set + "./sizes $a $b $c"));
    const auto map =
        nlohmann::json::parse(work.must(set + "vramscope map sizes.cu --no-toolkit --format json "
                                              "--set a=$a --set b=$b --set c=$c -- -w"));
    std::map<std::string, nlohmann::json> predicted;
    for (const auto& event : map["events"])
      if (event["op"] == "alloc") predicted[event["entry"]] = event["size"]["bytes"];
    for (int i = 0; i < kPrograms; ++i) {
      uint64_t bytes = 0;
      measured >> bytes;
      EXPECT_EQ(predicted["size" + std::to_string(i)].dump(), std::to_string(bytes))
          << set << programs[i];
    }
  }
}

}  // namespace
}  // namespace vramscope::test
