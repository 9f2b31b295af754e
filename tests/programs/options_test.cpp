// Sizes that pass through a parser of options.

#include "tests/programs/program.h"

namespace vramscope::test {
namespace {

using Options = Program;

TEST_F(Options, BoostsParserIsRun) {
  work_.write("main.cu", R"(#include <cuda_runtime.h>
#include <boost/program_options.hpp>
namespace po = boost::program_options;
int main(int argc, char** argv) {
  size_t rows = 0;
  bool twice = false;
  std::vector<int> widths;
  po::options_description options("Options");
  options.add_options()("help,h", "help")("rows,r", po::value(&rows)->default_value(10), "rows")(
      "twice,t", po::bool_switch(&twice), "twice")("widths", po::value(&widths)->multitoken(), "")(
      "pad", po::value<int>()->implicit_value(3), "pad");
  po::variables_map given;
  po::store(po::parse_command_line(argc, argv, options), given);
  po::notify(given);
  size_t width = given.count("pad") ? given["pad"].as<int>() : 1;
  for (int one : widths) width += one;
  void* p;
  cudaMalloc(&p, rows * width * (twice ? 2 : 1));
  cudaFree(p);
})");
  EXPECT_EQ(peak("--args ''"), 10);
  EXPECT_EQ(peak("--args '-tr7'"), 14);
  EXPECT_EQ(peak("--args '--wid 4 5 --rows=100 --pad'"), 1200);
}

TEST_F(Options, BoostKeepsTheFirstValueAndTellsInTheOrderOfNames) {
  work_.write("main.cu", R"(#include <cuda_runtime.h>
#include <boost/program_options.hpp>
namespace po = boost::program_options;
int main(int argc, char** argv) {
  size_t bytes = 1;
  po::options_description options;
  options.add_options()("times", po::value<int>()->notifier([&](int by) { bytes *= by; }))(
      "plus", po::value<int>()->notifier([&](int more) { bytes += more; }))(",k", "a thousand");
  const char* usual[] = {"", "--times=7", "--plus=2"};
  po::variables_map given;
  po::store(po::parse_command_line(argc, argv, options), given);
  po::store(po::parse_command_line(3, usual, options), given);
  po::notify(given);
  void* p;
  cudaMalloc(&p, bytes + 1000 * given.count("-k"));
  cudaFree(p);
})");
  EXPECT_EQ(peak("--args '-k --times 10'"), 1030);
}

TEST_F(Options, ACostlyOptionOfTheEnvironmentLeavesTheOthersKnown) {
  work_.write("main.cu", R"(#include <cuda_runtime.h>
#include <cstdlib>
struct Settings { int side; };
static int depth;
static void translate(const char* text, int level) {
  for (int i = 0; i < 6 && level < 12; ++i)
    if (text[i + level] == '(') translate(text + i, level + 1), ++depth;
}
static void setUp(Settings* settings) {
  for (int i = 0; i < 4; ++i) settings->side += 25;
  if (const char* language = getenv("LANGUAGE")) translate(language, 0);
}
int main() {
  Settings settings{0};
  setUp(&settings);
  void* p;
  cudaMalloc(&p, settings.side);
  cudaFree(p);
})");
  EXPECT_EQ(peak("--args '' --limit host_steps=40"), 100);
}

}  // namespace
}  // namespace vramscope::test
