// How `check` gets at revisions, baselines and its policy, and the Action around it.

#include <gmock/gmock.h>

#include "project/paths.h"
#include "tests/workspace/workspace.h"

namespace vramscope::test {
namespace {

using testing::AllOf;
using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;

constexpr const char* kSource = R"(#include <pthread.h>
#include <cuda_runtime.h>
#include "extra.h"
pthread_mutex_t gpu_mutex;
void work(size_t n) {
  void* p;
  pthread_mutex_lock(&gpu_mutex);
  cudaMalloc(&p, n);
  cudaFree(p);
  extra(); // INSIDE
  pthread_mutex_unlock(&gpu_mutex);
}
)";
constexpr const char* kQuiet = "inline void extra() {}\n";
constexpr const char* kAllocating =
    "inline void extra() { void* hidden; cudaMalloc(&hidden, 8); cudaFree(hidden); }\n";
constexpr const char* kHarm = "void* late; cudaMalloc(&late, 64); cudaFree(late);";

class Check : public testing::Test {
 protected:
  void SetUp() override {
    work_.write("repo/gpu/work.cu", kSource);
    work_.write("repo/gpu/extra.h", kQuiet);
    work_.commit("repo");
  }

  void harm(const std::string& file = "repo/gpu/work.cu") {
    work_.replace(file, "// INSIDE", kHarm);
  }

  Workspace work_;
};

TEST_F(Check, JudgesTheWorkingTreeOrARevision) {
  harm();
  EXPECT_THAT(work_.run("check repo --base HEAD"), Exits(1, "`gpu/work.cu:10`"));
  EXPECT_THAT(work_.run("check repo --base HEAD --head HEAD"), Exits(0, "passed"));
  work_.commit("repo");
  work_.must("git -C repo checkout -q HEAD~1");
  EXPECT_THAT(work_.run("check repo --base HEAD --head main"), Exits(1, "`late`"));
}

TEST_F(Check, ComparesWithTheMergeBase) {
  work_.must("git -C repo branch topic");
  work_.replace("repo/gpu/work.cu", "cudaMalloc(&p, n);", "p = 0;");
  work_.commit("repo");
  work_.must("git -C repo checkout -q topic");
  EXPECT_THAT(work_.run("check repo --base main"), Exits(0, "unchanged: 1"));
}

TEST_F(Check, LeavesTheRepositoryAsItWas) {
  work_.write("repo/stashed.txt", "1");
  work_.must("cd repo; git stash -qu; echo 2 > staged.txt; git add staged.txt; touch gpu/*");
  harm();
  const std::string fingerprint = "find repo -type f -print0 | sort -z | xargs -0 sha1sum";
  const std::string before = work_.must(fingerprint);
  EXPECT_EQ(work_.run("check repo --base HEAD").status, 1);
  EXPECT_EQ(work_.must(fingerprint), before);
  EXPECT_EQ(work_.must("ls -A $TMPDIR"), "");
}

TEST_F(Check, LeavesNothingBehindWhenKilled) {
  // A scenario that is a pipe holds the program still once it has unpacked the base.
  const std::string left = work_.must(R"sh(mkfifo scenario
vramscope check repo --base HEAD --scenario scenario & program=$!
exec 3> scenario
ls "$TMPDIR"/vramscope-*/base/gpu
kill -KILL $program
for _ in $(seq 300); do [ -z "$(ls -A "$TMPDIR")" ] && break; sleep 0.1; done
ls -A "$TMPDIR"; git -C repo status --porcelain; git -C repo worktree list | wc -l)sh");
  EXPECT_EQ(left, "extra.h\nwork.cu\n1\n");
}

TEST_F(Check, WorksInASubfolderAWorktreeAndABareClone) {
  work_.must("git -C repo worktree add -q ../tree");
  harm("tree/gpu/work.cu");
  EXPECT_THAT(work_.shell("cd tree/gpu; vramscope check . --base main --format github"),
              Exits(1, "::error file=gpu/work.cu,line=10"));
  work_.commit("tree");
  work_.must("git clone -q --bare repo bare");
  EXPECT_THAT(work_.run("check bare --base main --head tree"), Exits(1, "`late`"));
}

TEST_F(Check, FollowsASingleFileThatWasRenamed) {
  work_.must("git -C repo mv gpu/work.cu gpu/job.cu");
  EXPECT_THAT(work_.run("check repo/gpu/job.cu --base HEAD"), Exits(0, "unchanged: 1"));
}

TEST_F(Check, TakesAFolderThatIsNewAsAllAdded) {
  work_.must("cp -r repo/gpu repo/second");
  EXPECT_THAT(work_.run("check repo/second --base HEAD"), Exits(1, "The base has no CUDA code"));
}

TEST_F(Check, GivesTheCommandThatDeepensAShallowClone) {
  work_.must("git -C repo checkout -qb topic");
  harm();
  work_.commit("repo");
  work_.must("git clone -q --depth 1 \"file://$PWD/repo\" clone");
  const std::string fix = "git fetch --unshallow origin main:refs/remotes/origin/main";
  EXPECT_THAT(work_.run("check clone --base origin/main"), Exits(2, fix));
  work_.must("cd clone; " + fix);
  EXPECT_THAT(work_.run("check clone --base origin/main"), Exits(1, "`late`"));
}

TEST_F(Check, NamesWhatIsMissing) {
  EXPECT_THAT(work_.run("check repo --base nowhere"), Exits(2, "`nowhere`"));
  EXPECT_THAT(work_.run("check repo"), Exits(2, "--base REV or --baseline"));
  EXPECT_THAT(work_.run("check repo --base HEAD --lock gpu_mutx"),
              Exits(2, "did you mean `gpu_mutex`"));
  work_.must("cp -r repo/gpu plain");
  EXPECT_THAT(work_.run("check plain --base HEAD"), Exits(2, "needs a git repository"));
}

TEST_F(Check, NeverPassesOnABaseThatDoesNotParse) {
  work_.write("repo/gpu/extra.h", "inline void extra() { int = ; }\n");
  work_.commit("repo");
  work_.write("repo/gpu/extra.h", kQuiet);
  EXPECT_THAT(work_.run("check repo --base HEAD"), Exits(2, "The base does not parse"));
}

TEST_F(Check, ReadsEachSidesOwnSubmodule) {
  work_.write("library/extra.h", kQuiet);
  work_.write("library/kernels.cuh", "");
  work_.commit("library");
  work_.must("cd repo; git rm -q gpu/extra.h; git submodule -q add ../library lib");
  work_.commit("repo");
  EXPECT_THAT(work_.run("check repo --base HEAD --dep lib=repo/lib"), Exits(0, "passed"));
  work_.write("repo/lib/extra.h", kAllocating);
  work_.commit("repo/lib");
  EXPECT_THAT(work_.run("check repo --base HEAD --dep lib=repo/lib"), Exits(1, "`hidden`"));

  work_.must("cd repo/lib; rm .git; git init -q");
  EXPECT_THAT(work_.run("check repo --base HEAD"), Exits(2, "repo/lib fetch origin"));
}

TEST_F(Check, GivesTheBaseGeneratedHeadersAndOddlyNamedIncludes) {
  work_.write("repo/.gitignore", "generated/\n");
  work_.write("repo/generated/version.h", "#define VERSION 1\n");
  work_.write("repo/gpu/table.def", "int table[2];\n");
  work_.write("repo/gpu/extra.h",
              "#include \"version.h\"\n#include \"table.def\"\n" + std::string(kQuiet));
  work_.commit("repo");
  EXPECT_THAT(work_.run("check repo --base HEAD"), Exits(0, "unchanged: 1"));
}

TEST_F(Check, LendsTheCompilationDatabaseToTheBase) {
  work_.write("repo/gpu/extra.h", "#ifdef BUILT\n" + std::string(kQuiet) + "#endif\n");
  work_.commit("repo");
  work_.must("git -C repo mv gpu/work.cu gpu/job.cu");
  work_.write("repo/build/compile_commands.json",
              R"([{"directory": ".", "file": "../gpu/job.cu", "command": "nvcc -DBUILT"}])");
  EXPECT_THAT(work_.run("check repo --base HEAD"), Exits(0, "unchanged: 1"));
  harm("repo/gpu/job.cu");
  EXPECT_THAT(work_.run("check repo --base HEAD"), Exits(1, "1 change fails"));
}

TEST_F(Check, TakesItsLimitsFromTheBasesConfig) {
  work_.write("repo/vramscope.toml", "[gate]\nbase = \"main\"\nfail_on = [\"new-sync\"]\n");
  work_.commit("repo");
  work_.replace("repo/gpu/work.cu", "// INSIDE", "cudaDeviceSynchronize();");
  work_.replace("repo/vramscope.toml", "\"new-sync\"", "");
  EXPECT_THAT(work_.run("check repo"), Exits(1, "cudaDeviceSynchronize"));
  EXPECT_EQ(work_.run("check repo --config repo/vramscope.toml").status, 1);
}

TEST_F(Check, ComparesWithABaselineUntilThatIsUpdated) {
  const std::string store = "vramscope map repo --set n=1024 --format json -o ";
  work_.must(store + "old.json");
  EXPECT_THAT(work_.run("check repo --baseline old.json"), Exits(0, "1 KiB before, 1 KiB after"));
  harm();
  EXPECT_THAT(work_.run("check repo --baseline old.json"), Exits(1, "`late`"));
  work_.must(store + "new.json");
  EXPECT_THAT(work_.run("check repo --baseline new.json"), Exits(0, "passed"));
  EXPECT_THAT(work_.run("diff old.json new.json"), Exits(1, "`late`"));
  EXPECT_THAT(work_.run("diff new.json old.json"), Exits(0, "is gone"));
}

TEST_F(Check, StillComparesWithABaselineOfVersionOne) {
  work_.must(
      R"(cp -r "$SOURCE/fixtures/gate/project" "$SOURCE/tests/gate/samples/baseline-v1.json" .)");
  EXPECT_THAT(work_.run("check project --baseline baseline-v1.json"), Exits(0, "passed"));
  work_.replace("project/src/render.cu", "  measure(frame);", "measure(frame); measure(frame);");
  EXPECT_THAT(work_.run("check project --baseline baseline-v1.json"), Exits(1, "`histogram`"));
}

TEST_F(Check, RefusesABaselineThatIsCutShortOrNewer) {
  work_.must("vramscope map repo --format json -o map.json; head -c 400 map.json > cut.json");
  work_.replace("map.json", "\"version\": 1", "\"version\": 2");
  EXPECT_THAT(work_.run("check repo --baseline cut.json"), Exits(2, "cut.json"));
  EXPECT_THAT(work_.run("check repo --baseline map.json"), Exits(2, "version"));
}

TEST_F(Check, WritesValidSarif) {
  const std::string schema = environment("VRAMSCOPE_SARIF_SCHEMA");
  if (schema.empty()) GTEST_SKIP() << "set VRAMSCOPE_SARIF_SCHEMA to sarif-schema-2.1.0.json";
  work_.replace("repo/gpu/work.cu", "// INSIDE",
                "void *a, *b; cudaMalloc(&a, 1);\n"
                "cudaMalloc(&b, 2); // vramscope: allow(alloc-under-lock) on purpose");
  work_.write("repo/broken.cu", "int = ;");
  for (const char* command :
       {"check repo/gpu --base HEAD", "check repo --base HEAD",
        "check repo/gpu --base HEAD --budget 1", "map repo", "lint repo/gpu"}) {
    EXPECT_THAT(work_.run(std::string(command) + " --format sarif").out, HasSubstr("ruleId"));
    const Outcome validated =
        work_.shell("vramscope " + std::string(command) + " --format sarif -o out.sarif\n" +
                    "/usr/bin/python3 -m jsonschema -i out.sarif " + shellQuote(schema));
    EXPECT_EQ(validated.status, 0) << command << validated;
  }
}

TEST_F(Check, TheActionDeepensItsCloneAndPublishesTheReports) {
  work_.must("git -C repo checkout -qb topic");
  harm();
  work_.commit("repo");
  const Outcome outcome = work_.shell(R"sh(git clone -q --depth 1 "file://$PWD/repo" clone; cd clone
export GITHUB_OUTPUT=../outputs GITHUB_STEP_SUMMARY=../summary RUNNER_TEMP=$TMPDIR
INPUT_PROGRAM=vramscope INPUT_PATH=gpu INPUT_BASE=origin/main \
  INPUT_ARGS='--set "n = 8" --host-only "$(touch ../injected)"' "$SOURCE/scripts/action.sh")sh");
  EXPECT_THAT(outcome, Exits(1, "::error file=gpu/work.cu,line=10"));
  EXPECT_THAT(work_.read("summary"), AllOf(HasSubstr("`late`"), HasSubstr("8 B before")));
  EXPECT_THAT(work_.read("outputs"), AllOf(HasSubstr("exit-code=1\n"), EndsWith("gate.sarif\n")));
  EXPECT_THAT(work_.must("ls"), Not(HasSubstr("injected")));
}

/// A copy of the Action whose build only leaves a mark, and a folder that stands for its release.
constexpr const char* kRelease = R"sh(mkdir action; cp -r "$SOURCE"/{scripts,CMakeLists.txt} action
echo 'echo built >&2; exit 3' > action/scripts/install-packages.sh
name=$(source action/scripts/common.sh; archive_name)
release=releases/v$(source action/scripts/common.sh; project_version)
mkdir -p "$name/bin" "$release"
ln -s "$(command -v vramscope)" "$name/bin"
tar -czf "$release/$name.tar.gz" "$name"
cd "$release"; sha256sum "$name.tar.gz" > "$name.tar.gz.sha256")sh";

constexpr const char* kAction = R"sh(export VRAMSCOPE_RELEASES=file://${PWD// /%20}/releases
export GITHUB_OUTPUT=outputs GITHUB_STEP_SUMMARY=summary RUNNER_TEMP=$TMPDIR
GIT_TEST_ASSUME_DIFFERENT_OWNER=1 INPUT_PATH=repo/gpu INPUT_BASE=HEAD action/scripts/action.sh)sh";

TEST_F(Check, TheActionRunsTheReleaseOnAnotherOwnersCheckoutInASubfolder) {
  work_.must(kRelease);
  harm();
  EXPECT_THAT(work_.shell(kAction), Exits(1, "::error file=gpu/work.cu,line=10"));
  work_.must("rm -r releases");
  EXPECT_THAT(work_.shell(kAction), Exits(1, "::error file=gpu/work.cu,line=10"));
}

TEST_F(Check, TheActionRefusesADamagedRelease) {
  work_.must(kRelease);
  work_.must("echo more | tee -a releases/*/*.tar.gz");
  EXPECT_THAT(work_.shell(kAction), Exits(2, "does not match its checksum"));
}

TEST_F(Check, TheActionBuildsWhenThereIsNoRelease) {
  work_.must(kRelease);
  work_.must("rm -r releases/*");
  EXPECT_THAT(work_.shell(kAction), Exits(3, "built"));
}

TEST_F(Check, RunsAsAPreCommitHook) {
  work_.must(R"(hook=repo/.git/hooks/pre-commit; mkdir -p repo/.git/hooks
{ echo '#!/bin/sh'; sed -n "s|^  entry: |'$SOURCE'/|p" "$SOURCE/.pre-commit-hooks.yaml" | head -1; } > $hook
chmod +x $hook)");
  work_.commit("repo");
  harm();
  EXPECT_THAT(work_.shell("git -C repo commit -qam harm"), Exits(1, "gpu/work.cu:10:"));
}

TEST(ProfileEntries, AnExportThatTheProfileDoesNotNameIsGuardedToo) {
  const Workspace work;
  work.write("sppark/util/gpu_t.cuh", "");
  work.write("sppark/util/all_gpus.cpp", "");
  work.write("blst/src/blst_t.hpp", "");
  const std::string prover = R"(#include <mutex>
extern "C" void generate_groth16_proofs_c(std::mutex* card) { std::lock_guard gpu_lock(*card); }
static void fill(std::mutex* card) {
  std::lock_guard gpu_lock(*card);
  // BODY
}
extern "C" void warm_up(std::mutex* card) { [&] { fill(card); }(); }
)";
  work.write("c2/cuda/groth16_cuda.cu", prover);
  work.commit();
  const std::string project = " c2 --dep sppark=sppark --dep blst=blst ";
  work.must("vramscope map" + project + "--format json -o map.json");
  work.replace("c2/cuda/groth16_cuda.cu", "// BODY", "void* d_new; cudaMalloc(&d_new, 8);");
  EXPECT_THAT(work.run("check" + project + "--baseline map.json"), Exits(1, "`d_new`"));
  EXPECT_THAT(work.run("check" + project + "--base HEAD"), Exits(1, "`d_new`"));
}

}  // namespace
}  // namespace vramscope::test
