#include "project/discovery/project.h"

#include <llvm/ADT/StringExtras.h>

#include <cstdlib>

#include "analyzer/json/map_json.h"
#include "project/discovery/compiler_flags.h"
#include "project/discovery/database.h"
#include "tests/workspace/workspace.h"

namespace vramscope::test {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

class Discovery : public testing::Test {
 protected:
  void SetUp() override { setenv("CARGO_HOME", (work_ / "cargo").c_str(), /*overwrite=*/1); }
  void TearDown() override { unsetenv("CARGO_HOME"); }

  Project discover(const std::string& path, const std::string& config = "") const {
    const Config parsed = parseConfig(config, "config", work_.root());
    return discoverProject({resolvePath(work_.root(), path), parsed.build, parsed.scope});
  }

  /// The flags on one line, with the workspace as `$`.
  std::string show(const std::vector<std::string>& flags) const {
    std::string text = llvm::join(flags, " ");
    const std::string& root = work_.root().native();
    for (size_t at = 0; (at = text.find(root)) != std::string::npos;)
      text.replace(at, root.size(), "$");
    return text;
  }

  std::string flagsOf(const std::string& command) const {
    return show(translateCommand(splitCommand(command), work_.root()).flags);
  }

  std::vector<std::string> unitsOf(const Project& project) const {
    std::vector<std::string> names;
    for (const UnitRequest& unit : project.units)
      names.push_back(relativeName(unit.file, work_.root()));
    return names;
  }

  Workspace work_;
};

TEST_F(Discovery, TranslatesNvccAsCMakeCallsIt) {
  work_.write("includes.rsp", "-I\"my include\" -isystem=third\r\n");
  EXPECT_EQ(flagsOf("ccache /opt/bin/nvcc -forward-unknown-to-host-compiler -ccbin /usr/bin/g++ "
                    "-DA=1,B --options-file includes.rsp -gencode arch=compute_90,code=sm_90 "
                    "\"--generate-code=arch=compute_80,code=[sm_80]\" -Xptxas -DNOT -O3 -std=c++17 "
                    "-Xcompiler=-fPIC,-DHOST -Xcompiler -include,config.h -rdc=true "
                    "--default-stream per-thread -MD -MT a.o -x cu -c a.cpp -o a.o"),
            "-DA=1 -DB -I $/my include -isystem $/third -std=c++17 -DHOST -include config.h "
            "-D__CUDACC_RDC__ -DCUDA_API_PER_THREAD_DEFAULT_STREAM=1");
}

TEST_F(Discovery, TranslatesClangAndGcc) {
  work_.write("more", "-UOLD @rest");
  work_.write("rest", "-mavx2 -fconcepts-diagnostics-depth=2");
  work_.write("pch.h", "");
  EXPECT_EQ(
      flagsOf("clang++ --cuda-gpu-arch=sm_80 -DPAIR=1,2 '-DTEXT=\"a b\"' -I ../work/inc @more "
              "-Xclang -include-pch -Xclang x.pch -Xclang -include -Xclang pch.h -Werror a.cu"),
      "-DPAIR=1,2 -DTEXT=\"a b\" -I $/inc -UOLD -mavx2 -include $/pch.h -D__clang__");
}

TEST_F(Discovery, LeavesTheToolkitsFoldersToTheFrontEnd) {
  work_.write("cuda/include/crt/host_config.h", "");
  const CompileCommand command = translateCommand(
      splitCommand("g++ -isystem cuda/include -isystem cuda/include/cccl"), work_.root());
  EXPECT_THAT(command.flags, IsEmpty());
  EXPECT_EQ(command.toolkitInclude, work_ / "cuda/include");
}

TEST_F(Discovery, ResponseFilesMustExistAndEnd) {
  work_.write("loop", "@loop");
  EXPECT_THAT(errorOf([&] { flagsOf("nvcc @absent"); }), HasSubstr("absent is missing"));
  EXPECT_THAT(errorOf([&] { flagsOf("nvcc @loop"); }), HasSubstr("circle"));
}

TEST_F(Discovery, ReadsADatabaseInABuildFolder) {
  work_.must("mkdir -p 'my app'; cd 'my app'; touch a.cu b.cpp c.c d.cpp start.S unlisted.cu");
  work_.write("my app/build/compile_commands.json",
              "\xEF\xBB\xBF"
              R"([
    {"directory": ".", "file": "../a.cu", "command": "nvcc -DONE -o CMakeFiles/one.dir/a.cu.o"},
    {"directory": ".", "file": "../a.cu", "command": "nvcc -DONE -g -o CMakeFiles/one.dir/Debug/a.o"},
    {"directory": ".", "file": "../b.cpp", "arguments": ["nvcc", "-x", "cu"], "output": "two.p/b.o"},
    {"directory": "..", "file": "c.c", "arguments": ["cc", "-std=c11"]},
    {"directory": "..", "file": "d.cpp", "arguments": ["c++"]},
    {"directory": "..", "file": "gone.cu", "arguments": ["nvcc"]},
    {"directory": "..", "file": "start.S", "arguments": ["cc"]}])");
  const Project project = discover("my app", "flags = ['-std=c++20']");
  ASSERT_THAT(unitsOf(project),
              ElementsAre("my app/a.cu", "my app/b.cpp", "my app/c.c", "my app/d.cpp"));
  EXPECT_EQ(project.units[0].target, "one");
  EXPECT_EQ(show(project.units[0].flags), "-DONE -std=c++20");
  EXPECT_EQ(project.units[1].target, "two");
  EXPECT_EQ(project.units[1].language, Language::Cuda);
  EXPECT_EQ(project.units[2].language, Language::C);
  EXPECT_EQ(show(project.units[2].flags), "-std=c11");
  EXPECT_EQ(project.units[3].language, Language::Cxx);
  EXPECT_THAT(project.warnings, ElementsAre(HasSubstr("gone.cu, which does not exist")));
  EXPECT_EQ(show(discover("my app/a.cu").units.at(0).flags), "-DONE");
}

TEST_F(Discovery, ADatabaseMayHaveEscapesAndKeysOfItsOwn) {
  work_.write("\xF0\x9F\x9A\x80.cu", "");
  work_.write("compile_commands.json", R"([{"directory": ".", "file": "\ud83d\ude80.cu",
    "command": "nvcc -DTEXT=\\\"a\\\" -I'my inc'", "output": null, "tool": {"index": [1]}}])");
  const Project project = discover(".");
  ASSERT_THAT(unitsOf(project), ElementsAre("\xF0\x9F\x9A\x80.cu"));
  EXPECT_EQ(show(project.units[0].flags), "-DTEXT=\"a\" -I $/my inc");
}

TEST_F(Discovery, ExtensionsCountInAnyCase) {
  work_.must("touch a.CU b.CPP c.C d.c e.CUH");
  const Project project = discover(".");
  ASSERT_THAT(unitsOf(project), ElementsAre("a.CU", "b.CPP", "c.C", "d.c"));
  EXPECT_EQ(project.units[0].language, Language::Cuda);
  EXPECT_EQ(project.units[2].language, Language::Cxx);
  EXPECT_EQ(project.units[3].language, Language::C);
  EXPECT_THAT(project.files, Contains(work_ / "e.CUH"));
}

TEST_F(Discovery, SwitchesDefineTheirMacros) {
  work_.write("a.cu", R"(#include <thrust/device_ptr.h>
#if !defined(__CUDACC_EXTENDED_LAMBDA__) || !defined(__CUDACC_RELAXED_CONSTEXPR__) || \
    !defined(__CUDACC_DEBUG__) || !defined(_OPENMP) || \
    (defined(__x86_64__) && (!defined(__AVX2__) || !defined(__AVX512BW__) || defined(__BMI2__)))
#error a macro is wrong
#endif
void work(void** p) { cudaMalloc(p, 1); })");
  work_.write("b.cpp", "#if defined(__CUDACC_DEBUG__) || !defined(_OPENMP)\n#error wrong\n#endif");
  EXPECT_THAT(work_.run("map . -- --extended-lambda -expt-relaxed-constexpr -G -m64 -Xcompiler "
                        "-fopenmp,-march=haswell,-mavx512bw,-mno-bmi2,-march=unheard-of"),
              Exits(0, "work"));
  EXPECT_THAT(work_.run("map ."), Exits(2, "a macro is wrong"));
}

TEST_F(Discovery, EveryCommandOfAFileIsRead) {
  work_.write("a.cu", "int main() { void* p; cudaMalloc(&p, BYTES); cudaFree(p); }");
  work_.write("compile_commands.json", R"([
    {"directory": ".", "file": "a.cu", "command": "nvcc -DBYTES=16 -o small.o"},
    {"directory": ".", "file": "a.cu", "command": "nvcc -DBYTES=4096 -o large.o"},
    {"directory": ".", "file": "a.cu", "command": "nvcc -DBYTES=16 -O2 -o same.o"},
    {"directory": ".", "file": "a.cu", "command": "nvcc -DBYTES=16 -DUNUSED -o alike.o"}])");
  EXPECT_EQ(discover(".").units.size(), 3U);
  const Map map = mapFromJson(work_.must("vramscope map . --no-toolkit --format json"), "map");
  EXPECT_EQ(map.entries.size(), 2U);
  EXPECT_EQ(map.peak.device.bytes, 4096U);

  work_.write("a.cu", R"(static size_t size() { return BYTES; }
    void api() { void* p; cudaMalloc(&p, size()); cudaFree(p); })");
  EXPECT_THAT(work_.run("map . --no-toolkit --budget 4095"), Exits(1, "4 KiB"));
}

TEST_F(Discovery, ABadDatabaseIsAnErrorThatNamesIt) {
  const auto errorFor = [&](const std::string& text) {
    work_.write("db/compile_commands.json", text);
    return errorOf([&] { discover(".", "compile_commands = 'db'"); });
  };
  EXPECT_THAT(errorFor("[{\"directory\": "), HasSubstr("compile_commands.json: not valid JSON"));
  EXPECT_THAT(errorFor("{}"), HasSubstr("expected a list"));
  EXPECT_THAT(errorFor(R"([{"directory": "."}])"), HasSubstr("Missing key: \"file\""));
  EXPECT_THAT(errorFor(R"([{"directory": "..", "file": "a.cu", "command": "nvcc"},)"),
              HasSubstr("not valid JSON"));
  const std::string deep = std::string(50000, '[') + std::string(50000, ']');
  EXPECT_THAT(errorFor(deep), HasSubstr("an entry is not an object"));
  EXPECT_THAT(errorFor("[{\"arguments\": " + deep + "}]"), HasSubstr("nested too deeply"));
  const std::string entry = R"([{"directory": "..", "file": "a.cu", "command": ")";
  EXPECT_THAT(errorFor(entry + "\"}]"), HasSubstr("entry 1: the command is empty"));
  for (const char* command : {"nvcc\\u00a0-DA=1", "nvcc -DA\\u00a0-DB"})
    EXPECT_THAT(errorFor(entry + command + "\"}]"), HasSubstr("no-break space"));
  EXPECT_THAT(errorFor("[]"), HasSubstr("compiles nothing"));
}

TEST_F(Discovery, ABareFolderYieldsTheFilesThatNoOtherIncludes) {
  work_.write("p/gpu/a.cu", "#include \"part.cu\"\n// #include \"b.cu\"\n#include <lib/api.h>\n");
  work_.write("p/gpu/part.cu", "");
  work_.write("p/gpu/b.cu", "");
  work_.write("p/headers/lib/api.h", "");
  work_.write("p/host/caller.cpp", "#include \"lib/api.h\"\n");
  work_.write("p/runtime/copy.c", "void f() { cudaFree(0); }");
  work_.write("p/tools/unrelated.cpp", "// cudaMalloc\n");
  work_.write("p/old/c.cu", "");
  work_.write("p/build/CMakeFiles/probe.cu", "");
  const Project project = discover("p", "exclude = ['p/old']");
  ASSERT_THAT(unitsOf(project),
              ElementsAre("p/gpu/a.cu", "p/gpu/b.cu", "p/host/caller.cpp", "p/runtime/copy.c"));
  EXPECT_EQ(show(project.units[0].flags), "-I $/p/headers");
  EXPECT_THAT(project.units[1].flags, IsEmpty());
  EXPECT_TRUE(project.mentionsCuda);
  EXPECT_FALSE(discover("p/tools").mentionsCuda);
}

TEST_F(Discovery, HeadersBesideTheFolderAreFoundAndNamedRelatively) {
  work_.write("Samples/intro/add/add.cu", "#include <helper.h>\n#include <time.h>\n");
  work_.write("Samples/intro/add/compat/time.h", "");
  work_.write("Common/helper.h", "// helper");
  const Project project = discover("Samples/intro/add");
  EXPECT_EQ(show(project.units.at(0).flags), "-I $/Common");
  EXPECT_EQ(project.readSource("../../../Common/helper.h"), "// helper");
}

/// A tree in curio's layout, with none of its code.
class ProfileDiscovery : public Discovery {
 protected:
  void SetUp() override {
    Discovery::SetUp();
    work_.must("mkdir -p curio/.git");
    for (const std::string crate : {"supraseal-c2", "supraseal/c2"}) {
      work_.write("curio/extern/" + crate + "/cuda/prover.cu",
                  "#include \"part.cu\"\nvoid generate_groth16_proofs_c();");
      work_.write("curio/extern/" + crate + "/cuda/part.cu", "");
      work_.write("curio/extern/" + crate + "/Cargo.toml", "");
    }
    pin("cuzk", "0.1.14");
    pin("supraseal-c2", "0.1.13");
    work_.write("cargo/registry/src/index/blst-0.3.16/blst/src/blst_t.hpp", "");
  }

  void pin(const std::string& folder, const std::string& version,
           const std::string& source = "source = 'registry+index'") {
    work_.write("curio/extern/" + folder + "/Cargo.lock",
                "[[package]]\nname = 'blst'\nversion = '0.3.16'\nsource = 'registry+index'\n"
                "[[package]]\nname = 'sppark'\nversion = '" +
                    version + "'\n" + source);
  }

  void publish(const std::string& crate, const std::string& version) {
    work_.write(crate + "/sppark/util/gpu_t.cuh", "// " + version);
    work_.write(crate + "/Cargo.toml", "[package]\nname = 'sppark'\nversion = '" + version + "'");
  }

  void publishBoth() {
    for (const std::string version : {"0.1.13", "0.1.14"})
      publish("cargo/registry/src/index/sppark-" + version, version);
  }
};

TEST_F(ProfileDiscovery, ACheckoutIsBuiltWithTheWorkspacesVersions) {
  publishBoth();
  const Project project = discover("curio");
  ASSERT_THAT(unitsOf(project),
              ElementsAre("curio/extern/supraseal-c2/cuda/prover.cu",
                          "cargo/registry/src/index/sppark-0.1.14/sppark/util/all_gpus.cpp"));
  EXPECT_THAT(project.units[0].flags, Contains("-DFEATURE_BLS12_381"));
  EXPECT_EQ(project.dependencies[0].origin, "Cargo's registry, as extern/cuzk/Cargo.lock pins it");
  EXPECT_THAT(project.warnings, ElementsAre(HasSubstr("copies of sppark differ")));
  EXPECT_EQ(project.readSource("sppark/util/gpu_t.cuh"), "// 0.1.14");
}

TEST_F(ProfileDiscovery, TheCrateAloneIsBuiltWithItsOwn) {
  publishBoth();
  EXPECT_EQ(discover("curio/extern/supraseal-c2").dependencies.at(0).version, "0.1.13");
}

TEST_F(ProfileDiscovery, AVendorFolderComesFirstAndTheSubmoduleLast) {
  work_.write("curio/extern/supraseal/deps/sppark/util/gpu_t.cuh", "// submodule");
  EXPECT_EQ(discover("curio").readSource("sppark/util/gpu_t.cuh"), "// submodule");
  EXPECT_THAT(discover("curio").warnings, ElementsAre(HasSubstr("pins sppark 0.1.14, but")));
  publishBoth();
  publish("curio/vendor/sppark", "0.1.14");
  EXPECT_THAT(discover("curio").dependencies.at(0).origin, HasSubstr("vendor/sppark"));
}

TEST_F(ProfileDiscovery, ACrateWithNoSourceIsReadFromItsPath) {
  publishBoth();
  pin("cuzk", "0.1.14", "");
  work_.write("curio/fork/util/gpu_t.cuh", "// fork");
  work_.write("curio/fork/rust/Cargo.toml", "[package]\nname = 'sppark'\nversion = '0.1.14'");
  EXPECT_THAT(errorOf([&] { discover("curio"); }), HasSubstr("by a path or a [patch]"));

  work_.write("curio/extern/cuzk/crates/core/Cargo.toml",
              "[target.'cfg(unix)'.build-dependencies]\ngpu = { package = 'sppark', path = "
              "'../../../../fork/rust' }");
  const std::string patch = "[patch.crates-io]\nsppark.path = '../../fork/rust'";
  for (const auto& [file, text] : std::vector<std::pair<std::string, std::string>>{
           {"cuzk/Cargo.toml", patch},
           {"cuzk/.cargo/config.toml", patch},
           {"cuzk/Cargo.toml", "[workspace]\nmembers = ['crates/*']"},
           {"supraseal-c2/Cargo.toml", "[dependencies.sppark]\npath = '../../fork/rust'"}}) {
    work_.write("curio/extern/" + file, text);
    const Project project = discover("curio");
    EXPECT_EQ(project.readSource("sppark/util/gpu_t.cuh"), "// fork") << text;
    EXPECT_THAT(project.dependencies.at(0).origin, HasSubstr("the crate in fork/rust"));
    work_.write("curio/extern/" + file, "");
  }
}

TEST_F(ProfileDiscovery, AMissingDependencyComesWithTheCommandThatGetsIt) {
  publish("cargo/registry/src/index/sppark-0.1.9", "0.1.9");
  EXPECT_THAT(errorOf([&] { discover("curio"); }),
              AllOf(HasSubstr("cargo vendor"), HasSubstr("git clone --branch v0.1.14")));
  work_.must("rm -r cargo/registry/src/index/blst-*");
  EXPECT_THAT(errorOf([&] { discover("curio"); }),
              AllOf(HasSubstr("--dep sppark="), HasSubstr("--dep blst=")));
  EXPECT_THAT(errorOf([&] { discover("curio", "deps.sppark = 'cargo'"); }),
              HasSubstr("no copy of sppark"));
}

TEST_F(ProfileDiscovery, OnlyAPartlyTrackedCrateIsCompletedFromTheOlderProver) {
  publishBoth();
  const std::string older = "-I $/curio/extern/supraseal/c2/cuda";
  EXPECT_THAT(show(discover("curio").units.at(0).flags), Not(HasSubstr(older)));
  work_.must("rm curio/extern/supraseal-c2/Cargo.toml");
  EXPECT_THAT(show(discover("curio").units.at(0).flags), HasSubstr(older));
}

}  // namespace
}  // namespace vramscope::test
