#include "project/config/config.h"

#include <regex>

#include "project/config/profile.h"
#include "project/config/quantity.h"
#include "project/config/scenario.h"
#include "support/resources.h"
#include "tests/workspace/workspace.h"

namespace vramscope::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

const Path kSamples = resolvePath(VRAMSCOPE_SOURCE_DIR, "tests/project/samples");

Config parse(const std::string& text) { return parseConfig(text, "vramscope.toml", "/project"); }

std::string errorIn(const std::string& text) {
  return errorOf([&] { parse(text); });
}

Config sample() { return parseConfig(readText(kSamples / "config-v1.toml"), "sample", kSamples); }

/// The value that holds for `name`.
std::optional<Number> valueOf(const InputValues& inputs, const std::string& name) {
  std::optional<Number> value;
  for (const Setting& setting : inputs.settings)
    if (setting.name == name) value = setting.value;
  return value;
}

TEST(Quantity, ReadsWhatPeopleType) {
  const std::vector<std::pair<const char*, Number>> cases{
      {"42", int64_t{42}},
      {"010", int64_t{10}},
      {"-1", int64_t{-1}},
      {"0x1B", int64_t{27}},
      {"1_000", int64_t{1000}},
      {"1e6", int64_t{1000000}},
      {"0.5", 0.5},
      {"true", int64_t{1}},
      {"2^27", int64_t{1} << 27},
      {"3 << 20", int64_t{3} << 20},
      {"12GiB", int64_t{12} << 30},
      {" 1.5 gib ", int64_t{3} << 29},
      {"2GB", int64_t{2000000000}},
      {"18446744073709551615", uint64_t{UINT64_MAX}}};
  for (const auto& [text, value] : cases) EXPECT_EQ(parseNumber(text, ""), value) << text;
}

TEST(Quantity, RefusesWhatIsAmbiguousOrTooLarge) {
  const auto refusal = [](const char* text) { return errorOf([&] { parseNumber(text, "n"); }); };
  EXPECT_THAT(refusal("12G"), HasSubstr("12GiB (powers of 1024) or 12GB"));
  EXPECT_THAT(refusal("1,5GiB"), HasSubstr("without commas"));
  for (const char* text : {"", "nan", "2^64", "18446744073709551616", "99999999999TiB", "ten"})
    EXPECT_THAT(refusal(text), HasSubstr("is not a number")) << text;
}

TEST(Config, ReadsTheStoredSampleOfVersion1) {
  const Config config = sample();
  EXPECT_EQ(config.build.compileCommands, kSamples / "build");
  EXPECT_THAT(config.build.flags, ElementsAre("-I", (kSamples / "include").string(), "-DLEVEL=2"));
  EXPECT_EQ(config.build.dependencies.at("mylib"), kSamples.parent_path() / "mylib");
  EXPECT_TRUE(matchesAny(config.build.sources, kSamples / "src/deep/a.cu"));
  EXPECT_TRUE(matchesAny(config.scope.exclude, kSamples / "src/old_a.cu"));
  EXPECT_FALSE(matchesAny(config.scope.exclude, kSamples / "src/a.cu"));
  EXPECT_THAT(config.scope.setupEntries, ElementsAre("start"));
  EXPECT_EQ(config.scope.rules, (RuleLevels{{"leak", Level::Error}, {"alloc-in-loop", {}}}));
  EXPECT_THAT(config.scope.allocators,
              ElementsAre(AllOf(HasSubstr("[[allocator]]"), HasSubstr("pool::take"))));
  EXPECT_EQ(config.sizes.budget, uint64_t{16} << 30);
  EXPECT_EQ(config.sizes.workers, 2U);
  EXPECT_EQ(config.gate.failOn, (std::set{gate::Limit::PeakGrowth, gate::Limit::NewSync}));
  EXPECT_EQ(config.run.format, Format::Json);
  EXPECT_EQ(config.run.toolkit, false);
}

TEST(Config, TheSampleAndTheTemplateFitTheSchema) {
  const Workspace work;
  if (work.shell("/usr/bin/python3 -c 'import jsonschema, tomllib'").status != 0)
    GTEST_SKIP() << "needs python3-jsonschema";
  const std::regex commentedKey(R"(\n# (\[|\S+ = ))");
  const std::string everyKey =
      std::regex_replace(std::string(resource("init.toml")), commentedKey, "\n$1");
  EXPECT_EQ(parse(everyKey).sizes.budget, uint64_t{16} << 30);
  work.write("template.toml", everyKey);
  work.write("typo.toml", "lokcs = []");
  work.write("validate.py", R"(import json, jsonschema, sys, tomllib
jsonschema.validate(tomllib.load(open(sys.argv[2], "rb")), json.load(open(sys.argv[1]))))");
  const std::string validate =
      R"(/usr/bin/python3 validate.py "$SOURCE/schemas/config.schema.json" )";
  EXPECT_THAT(work.shell(validate + "template.toml"), Exits(0, ""));
  EXPECT_THAT(work.shell(validate + R"("$SOURCE/tests/project/samples/config-v1.toml")"),
              Exits(0, ""));
  EXPECT_THAT(work.shell(validate + "typo.toml"), Exits(1, "lokcs"));
}

TEST(Config, ErrorsNameTheLineAndTheFix) {
  EXPECT_EQ(errorIn("\nbudgte = 1"),
            "vramscope.toml:2: budgte: unknown key; did you mean `budget`?");
  EXPECT_THAT(errorIn("[rules]\nleek = \"off\""), HasSubstr("did you mean `leak`"));
  EXPECT_THAT(errorIn("[rules]\nleak = \"loud\""), HasSubstr("off, note, warning or error"));
  EXPECT_THAT(errorIn("[gate]\nfail_on = [\"new-syncs\"]"), HasSubstr("`new-sync`"));
  EXPECT_THAT(errorIn("budget = 16GiB"), HasSubstr(":1: not valid TOML"));
  EXPECT_THAT(errorIn("budget = -1"), HasSubstr("-1 is negative"));
  EXPECT_THAT(errorIn("locks = [1]"), HasSubstr("expected text"));
  EXPECT_THAT(errorIn("jobs = 0"), HasSubstr("from 1 to"));
  EXPECT_THAT(errorIn("exclude = \"[a\""), HasSubstr(":1: exclude"));
  EXPECT_THAT(errorIn("version = 2\nnew_key = 1"), HasSubstr("install a newer vramscope"));
}

TEST(Config, AKeyMayBeSpelledAsItsOption) {
  EXPECT_THAT(parse("lock = \"a\"").scope.locks, ElementsAre("a"));
  EXPECT_THAT(errorIn("lock = \"a\"\nlocks = [\"b\"]"), HasSubstr("keep one"));
}

TEST(Config, ReadsAnyEncodingThatEditorsSave) {
  const Workspace work;
  using namespace std::string_literals;
  for (const std::string& bytes : {"\xEF\xBB\xBFunit='\xC3\xA9'\r\n"s, "# caf\xE9\nunit='\xE9'"s,
                                   "\xFF\xFEu\0n\0i\0t\0=\0'\0\xE9\0'\0"s}) {
    work.write("config", bytes);
    EXPECT_EQ(parse(readText(work / "config")).scope.unit, "é");
  }
}

TEST(Config, TheNearestIsFoundWithinTheCheckout) {
  const Workspace work;
  work.must("mkdir -p a/b/c clone/.git; touch vramscope.toml a/vramscope.toml a/b/c/x.cu");
  EXPECT_EQ(findConfig(work / "a/b/c/x.cu"), work / "a/vramscope.toml");
  EXPECT_EQ(findConfig(work / "clone"), std::nullopt);
}

TEST(Inputs, TheCardYieldsToTheScenarioAndThatToSingleValues) {
  const InputValues inputs = resolveInputs(sample().sizes, nullptr);
  EXPECT_EQ(inputs.device, "rtx4090");
  EXPECT_EQ(inputs.scenario, "scenario-v1");
  EXPECT_EQ(valueOf(inputs, "multiProcessorCount"), Number(int64_t{128}));
  EXPECT_EQ(valueOf(inputs, "totalGlobalMem"), Number(int64_t{12} << 30));
  EXPECT_EQ(valueOf(inputs, "options.ratio"), Number(0.5));
  EXPECT_EQ(valueOf(inputs, "batch"), Number(int64_t{32}));
  EXPECT_THAT(inputs.warnings, ElementsAre(HasSubstr("`totalGlobalMem` overrides")));
}

TEST(Inputs, AScenarioOnTheCommandLineOutranksTheConfigsValues) {
  Config commandLine;
  commandLine.sizes.scenario = {"scenario-v1.toml", kSamples};
  EXPECT_EQ(valueOf(resolveInputs(overlay(sample(), commandLine).sizes, nullptr), "batch"),
            Number(int64_t{8}));
}

TEST(Inputs, AProfileSuppliesScenariosAndImpliedValues) {
  const Profile* profile = selectProfile("supraseal", "/");
  SizeConfig sizes{.scenario = NameOrFile{"porep-32g", "/"}, .values = {parseSetting("n_gpus=2")}};
  EXPECT_EQ(valueOf(resolveInputs(sizes, profile), "deviceCount"), Number(int64_t{2}));
  EXPECT_EQ(valueOf(resolveInputs(sizes, profile), "multiProcessorCount"), Number(int64_t{132}));
  sizes.values.insert(sizes.values.begin(), parseSetting("deviceCount=4"));
  EXPECT_EQ(valueOf(resolveInputs(sizes, profile), "deviceCount"), Number(int64_t{4}));
  sizes.scenario = {"porep-32", "/"};
  EXPECT_THAT(errorOf([&] { resolveInputs(sizes, profile); }), HasSubstr("`porep-32g`"));
}

TEST(Inputs, EveryCardHasItsMemoryAndProcessors) {
  for (const std::string& name : deviceNames()) {
    const InputValues inputs = resolveInputs({.device = NameOrFile{name, "/"}}, nullptr);
    EXPECT_GE(valueOf(inputs, "totalGlobalMem"), Number(int64_t{8} << 30)) << name;
    EXPECT_GE(valueOf(inputs, "multiProcessorCount"), Number(int64_t{20})) << name;
  }
}

}  // namespace
}  // namespace vramscope::test
