// PyTorch extensions, with the headers that scripts/install-packages.sh fetches.

#include <llvm/ADT/StringRef.h>

#include "project/paths.h"
#include "support/files.h"
#include "tests/programs/program.h"

namespace vramscope::test {
namespace {

const Path kCases = VRAMSCOPE_SOURCE_DIR "/fixtures/torch";
const Path kTorch = VRAMSCOPE_SOURCE_DIR "/build/torch";

class Torch : public Program {
 protected:
  void SetUp() override {
    if (!isFolder(kTorch / "include")) GTEST_SKIP() << kTorch << " has no headers";
    work_.write("vramscope.toml", "deps.torch = '" + kTorch.string() + "'\n");
  }
  void copy(const Path& file) const { work_.write("extension.cu", readFile(kCases / file)); }
  void write(const std::string& body) const {
    work_.write("extension.cu",
                "#include <torch/extension.h>\nat::Tensor forward(at::Tensor x) {" + body + R"(}
TORCH_LIBRARY(own, library) { library.def("forward", &forward); })");
  }
};

TEST_F(Torch, PeaksAreThoseThatPyTorchMeasured) {
  for (const char* name : {"grown-by-callback.cu", "normalise.cu", "temporaries.cu"}) {
    copy(name);
    const std::string text = work_.read("extension.cu");
    const auto after = [&](const char* marker) {
      return llvm::StringRef(text).split(marker).second.split('\n').first.str();
    };
    EXPECT_EQ(peak(after("// RUN ")), std::stoull(after("// WANT exact "))) << name;
  }
}

TEST_F(Torch, ALaunchThatIgnoresTheCurrentStreamIsARace) {
  const Path folder = "stream-race--torch-op-ignores-current-stream";
  copy(folder / "bad.cu");
  EXPECT_THAT(work_.run("lint . --no-toolkit"), Exits(1, "stream-race"));
  copy(folder / "good.cu");
  EXPECT_THAT(work_.run("lint . --no-toolkit"), Exits(0, ""));
}

TEST_F(Torch, ViewsTakeNothingAndFitVariesASize) {
  write("return x.view({-1, 4}).t().contiguous();");
  EXPECT_EQ(peak("--set 'x=float32[16,8]'"), 16 * 8 * 4);
  EXPECT_EQ(json("fit", "--set 'x=float32[16,8]' --vary 'x.size(0)' --budget 1MiB")["largest"],
            (1 << 20) / 32);
}

TEST_F(Torch, AnOperatorThatIsNotKnownTakesTheUpperBoundAway) {
  write("return at::cumsum(x.clone(), 0);");
  const nlohmann::json map = json("map", "--set 'x=float32[16]'");
  EXPECT_EQ(map["peak"]["device"]["at_most"], nullptr);
  EXPECT_THAT(map["coverage"]["gaps"].dump(), testing::HasSubstr("cumsum"));
}

TEST_F(Torch, TheGateSeesANewTemporary) {
  write("return at::empty_like(x);");
  work_.commit();
  write("return at::empty_like(x.clone());");
  EXPECT_THAT(work_.run("check . --base HEAD --no-toolkit --fail-on new-per-call"),
              Exits(1, "extension.cu"));
}

TEST(WithoutTorch, TheErrorGivesTheOption) {
  const Workspace work;
  work.write("extension.cu", "#include <torch/extension.h>\n");
  EXPECT_THAT(work.shell("env -u VIRTUAL_ENV -u CONDA_PREFIX vramscope map ."),
              Exits(2, "--dep torch="));
}

}  // namespace
}  // namespace vramscope::test
