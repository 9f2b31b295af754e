// The program as a user runs it.

#include "tests/workspace/workspace.h"

namespace vramscope::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

constexpr const char* kSource = R"(#include <cuda_runtime.h>
#ifndef WIDTH
#define WIDTH 4
#endif
void work(size_t count) {
  void* buffer;
  cudaMalloc(&buffer, count * WIDTH);
  cudaFree(buffer);
}
)";

class Commands : public testing::Test {
 protected:
  void SetUp() override { work_.write("app/work.cu", kSource); }

  Workspace work_;
};

TEST_F(Commands, HelpAndVersionSucceed) {
  EXPECT_THAT(work_.run("--help"), Exits(0, "Examples:"));
  EXPECT_THAT(work_.run("help check"), Exits(0, "--baseline FILE"));
  EXPECT_THAT(work_.run("--version"), Exits(0, "vramscope 0."));
}

TEST_F(Commands, TheCommandLineComesFromTheOptionTheScenarioOrTheConfig) {
  work_.write("tool/main.cu", R"(int main(int argc, char** argv) {
  void* buffer;
  cudaMalloc(&buffer, 1000 + 100 * argc + (argc > 1 ? strlen(argv[1]) : 0));
})");
  const std::string map = "map tool --no-toolkit --format json ";
  EXPECT_THAT(work_.run(map + "--args ''"), Exits(0, "1100"));
  EXPECT_THAT(work_.run(map + "--args=--help"), Exits(0, "1206"));
  EXPECT_THAT(work_.run(map + "--args -- -- -DUNUSED"), Exits(0, "1202"));
  EXPECT_THAT(work_.run(map + R"(--args '"a b"\ c ""')"), Exits(0, "1305"));
  EXPECT_THAT(work_.run(map + R"(--args '"a')"), Exits(2, "never closed"));
  work_.write("tool/vramscope.toml", "args = 'a b c'\n");
  work_.write("large.toml", "args = 'a b c d'\n");
  EXPECT_THAT(work_.run(map), Exits(0, "1401"));
  EXPECT_THAT(work_.run(map + "--scenario large.toml"), Exits(0, "1501"));
  EXPECT_THAT(work_.run(map + "--scenario large.toml --args abc"), Exits(0, "1203"));
  EXPECT_THAT(work_.run("map app --no-toolkit --args 1"), Exits(0, "no entry is a main"));
}

TEST_F(Commands, AFunctionOfALibraryFromASystemFolderIsAGap) {
  work_.write("sdk/pool.h", "void* pool_take(unsigned long bytes);\n");
  work_.write("user/a.cu", "#include <pool.h>\nvoid f(void* d) { cudaFree(d); pool_take(1); }\n");
  work_.must("git init -q user");
  const std::string map = "map user --no-toolkit --format json ";
  EXPECT_THAT(work_.run(map + "-- -isystem sdk"), Exits(0, "the body of pool_take"));
  EXPECT_THAT(work_.must("vramscope " + map + "--host-only pool.h -- -isystem sdk"),
              Not(HasSubstr("the body of pool_take")));
}

TEST_F(Commands, UsageErrorsExitTwoWithTheFix) {
  const std::vector<std::pair<const char*, const char*>> cases{
      {"", "a command is missing"},
      {"mpa app", "did you mean `map`"},
      {"map", "PATH is missing"},
      {"map app more", "`more` is one argument too many"},
      {"map app --budgte 1", "did you mean `--budget`"},
      {"map app -Iinclude", "after `--`"},
      {"map app --budget", "--budget"},
      {"map app --budget 16G", "16GiB"},
      {"map app --format jsno", "did you mean `json`"},
      {"map app --set count", "NAME=VALUE"},
      {"map app --device h10", "`h100`"},
      {"map app --scenario absent.toml", "`absent.toml` is not a file"},
      {"map app --config absent.toml", "absent.toml: No such file"},
      {"map app --dep lib=absent", "lib is not at"},
      {"map app -p app", "compile_commands.json does not exist"},
      {"map app --cuda-path app", "is no CUDA toolkit"},
      {"map app -o absent/map.md", "absent does not exist"},
      {"map app --entry wrok", "work"},
      {"map absent", "absent: No such file"},
      {"diff a b --format html", "has no format html"},
      {"explain app work.cu", "expected FILE:LINE"},
      {"trace -o run.trace", "COMMAND"},
  };
  for (const auto& [arguments, message] : cases) {
    const Outcome outcome = work_.run(arguments);
    EXPECT_THAT(outcome, Exits(2, message)) << arguments;
    EXPECT_EQ(outcome.out, "") << arguments;
  }
}

TEST_F(Commands, AFolderWithNoCudaIsNoCleanMap) {
  work_.write("plain/main.cpp", "int main() {}");
  EXPECT_THAT(work_.run("map plain"), Exits(2, "no CUDA code in plain"));
  EXPECT_THAT(work_.run("lint plain/main.cpp"), Exits(2, "no CUDA code"));
}

TEST_F(Commands, CodeThatDoesNotParseStillGivesAMapButExitsTwo) {
  work_.write("app/broken.cu", "#include \"absent.h\"\n");
  const Outcome outcome = work_.run("map app --format json");
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("\"buffer\""), HasSubstr("\"complete\": false")));
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("broken.cu:1:"), HasSubstr("-- -Iinclude")));
  EXPECT_EQ(work_.run("lint app").status, 2);
  EXPECT_EQ(work_.run("lint app --exclude broken.cu").status, 0);
}

TEST_F(Commands, LintShowsAParseErrorOnceOnOneScreen) {
  work_.write("app/broken.cu", "int broken = undeclared;\n");
  EXPECT_EQ(work_.shell("vramscope lint app 2>&1 | grep -c broken.cu:1").out, "1\n");
  EXPECT_THAT(work_.run("lint app > report.txt"), Exits(2, "broken.cu:1"));
}

TEST_F(Commands, ValuesAndFlagsReachTheAnalysis) {
  EXPECT_THAT(work_.run("map app --format json --set count=1000 -- -DWIDTH=7 -arch sm_90"),
              Exits(0, "\"bytes\": 7000"));
  EXPECT_THAT(work_.run("map app --set cuont=1"), Exits(0, "warning:"));
}

TEST_F(Commands, TheBudgetDecidesTheExitStatus) {
  EXPECT_EQ(work_.run("map app --set count=256 --budget 1KiB").status, 0);
  EXPECT_EQ(work_.run("map app --set count=256 --budget 1KiB --headroom 1").status, 1);
  EXPECT_EQ(work_.run("map app --set count=256 --budget 1KiB --workers 2").status, 1);
  EXPECT_THAT(work_.run("map app --budget 1TiB"), Exits(1, "count"));
}

TEST_F(Commands, LintFailsOnAFindingThatTheConfigLeavesOn) {
  EXPECT_EQ(work_.run("lint app").status, 0);
  work_.replace("app/work.cu", "cudaFree(buffer);", "");
  EXPECT_THAT(work_.run("lint app"), Exits(1, "[leak]"));
  EXPECT_EQ(work_.run("map app").status, 0);
  work_.write("app/vramscope.toml", "[rules]\nleak = \"off\"\n");
  EXPECT_EQ(work_.run("lint app").status, 0);
}

TEST_F(Commands, ExplainTakesAPlaceAsCompilersPrintIt) {
  EXPECT_THAT(work_.run("explain app app/work.cu:7:3: --set count=256"), Exits(0, "1 KiB"));
  EXPECT_EQ(work_.run("explain app work.cu:1").status, 2);
}

TEST_F(Commands, TheMapIsTheSameFromAnyFolderAndWithAnyJobs) {
  work_.write("app/more.cu", "void more() { void* p; cudaMalloc(&p, 1); cudaFree(p); }");
  const std::string first = work_.must("vramscope map app -j1 --format json --no-cache");
  work_.must("cp -r app 'dé jà|vu'; sed -i 's/$/\\r/' dé*/*.cu");
  EXPECT_EQ(work_.must("cd dé*; vramscope map . -j4 --format json"), first);
  EXPECT_THAT(first, Not(HasSubstr(work_.root().native())));
}

TEST_F(Commands, AFailedRunLeavesTheOldOutput) {
  work_.must("vramscope map app -o map.md --also json=map.json");
  const std::string before = work_.read("map.md");
  EXPECT_EQ(work_.run("map app -o map.md --entry absent").status, 2);
  EXPECT_EQ(work_.read("map.md"), before);
  EXPECT_THAT(work_.read("map.json"), HasSubstr("vramscope-map"));
  EXPECT_THAT(work_.run("map app > /dev/full"), Exits(2, "No space left"));
}

TEST_F(Commands, DeeplyNestedInputIsRefused) {
  constexpr size_t kDepth = 50000;
  const std::string lists = std::string(kDepth, '[') + std::string(kDepth, ']');
  std::string key = "a";
  for (size_t i = 0; i < kDepth; ++i) key += ".a";
  for (const std::string& text : {"a = " + lists, key + " = 1", "[" + key + "]"}) {
    work_.write("deep.toml", text);
    for (const char* arguments : {"map app --config deep.toml", "map app --scenario deep.toml"})
      EXPECT_THAT(work_.run(arguments), AllOf(Exits(2, "deep.toml:1"), Exits(2, "nested")));
  }
  work_.must("vramscope map app --format json -o map.json");
  for (const std::string& text :
       {lists, R"({"format": "vramscope-map", "version": 1, "events": )" + lists + "}",
        "{\"format\": \"vramscope-trace\"}\n{\"error\": " + lists + "}"}) {
    work_.write("deep.json", text);
    for (const char* arguments :
         {"map app -p deep.json", "diff deep.json map.json", "confirm map.json deep.json"})
      EXPECT_THAT(work_.run(arguments), Exits(2, "deep.json"));
  }
}

TEST_F(Commands, ColourIsForTerminalsAndYieldsToNoColor) {
  EXPECT_THAT(work_.run("map absent").err, Not(HasSubstr("\033")));
  EXPECT_THAT(work_.shell("CLICOLOR_FORCE=1 vramscope map absent").err, HasSubstr("\033["));
  EXPECT_THAT(work_.shell("NO_COLOR=1 CLICOLOR_FORCE=1 vramscope map absent").err,
              Not(HasSubstr("\033")));
}

TEST_F(Commands, InitWritesAConfigThatChangesNothingAndIsNotOverwritten) {
  const std::string before = work_.must("vramscope map app");
  work_.must("cd app; vramscope init");
  EXPECT_EQ(work_.must("vramscope map app"), before);
  EXPECT_THAT(work_.run("init app"), Exits(2, "--force"));
  EXPECT_EQ(work_.run("init app --force").status, 0);
}

TEST_F(Commands, BashCompletesCommandsOptionsAndValues) {
  EXPECT_EQ(work_.must(R"(source <(vramscope completion bash)
try() { COMP_WORDS=(vramscope "$@"); COMP_CWORD=$#; _vramscope; echo "${COMPREPLY[*]}"; }
try ch; try check --base; try map --format s; try lint . --device h2)"),
            "check\n--base --baseline\nsarif\nh200\n");
}

TEST_F(Commands, AnInstalledCopyWorksFromAnyFolder) {
  work_.must(R"(cmake --install "$BUILD" --prefix prefix)");
  EXPECT_THAT(work_.shell("cd app; ../prefix/bin/vramscope map . --no-toolkit --no-cache"),
              Exits(0, "`buffer`"));
  EXPECT_THAT(work_.read("prefix/share/vramscope/schemas/config.schema.json"), HasSubstr("locks"));
}

TEST(OtherSystems, AProgramForAnotherSystemCostsOnlyItselfAndCanBeLeftOut) {
  const Workspace work;
  const std::string program = "int main() { void* d_work; cudaMalloc(&d_work, 8); }\n";
  work.write("burn.cu", program);
  work.write("win/burn.cu", "#include <windows.h>\nHANDLE worker;\n" + program);
  const Outcome outcome = work.run("map .");
  EXPECT_THAT(outcome, Exits(2, "`--exclude win/burn.cu`"));
  EXPECT_THAT(outcome.out, HasSubstr("`d_work`"));
  EXPECT_THAT(work.run("map . --exclude win/burn.cu"), Exits(0, "`d_work`"));
  work.write("vramscope.toml", "unit = \"\"\n");
  EXPECT_THAT(work.run("map ."), Exits(2, "`unit` needs a word"));
}

}  // namespace
}  // namespace vramscope::test
