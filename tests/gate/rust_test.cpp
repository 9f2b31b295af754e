// The Rust side: its calls and locks in the map, the gate on them, and ffi-layout.

#include <gmock/gmock.h>

#include "analyzer/json/map_json.h"
#include "tests/workspace/workspace.h"

namespace vramscope::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

constexpr const char* kCuda = R"(#include <cuda_runtime.h>
struct Job { const float* data; size_t count; int card; bool fast; };
extern "C" int run_job(const Job* job, size_t rows, size_t columns) {
  void* scratch;
  if (job->fast) return 0;
  cudaMalloc(&scratch, rows * columns);
  cudaFree(scratch);
  return 0;
}
extern "C" int version() { return 3; }
)";

constexpr const char* kBindings = R"(
#[repr(C)]
pub struct Job { data: *const f32, count: usize, card: i32, fast: bool }
unsafe extern "C" {
    fn run_job(job: *const Job, rows: usize, columns: usize) -> i32;
    pub safe fn version() -> i32;
    fn cudaHostAlloc(p: *mut *mut c_void, size: usize, flags: u32) -> i32;
}
pub fn run(job: &Job) { unsafe { run_job(job, 1, 2) }; }
pub fn pin(n: usize) { check!(cudaHostAlloc(&mut null_mut(), n * 32, 0)); }
#[cfg(test)]
mod tests { fn sample() { unsafe { run_job(null(), 0, 0) }; } }
)";

constexpr const char* kServer = R"(
static GPU: Mutex<()> = Mutex::new(());
fn acquire() -> MutexGuard<'static, ()> { GPU.lock().unwrap() }
fn with_gpu(work: impl FnOnce()) { let _held = acquire(); work() }
pub fn serve(job: &Job) {
    // BEFORE
    let guard = GPU.lock().unwrap();
    gpu_sys::run(job);
    // INSIDE
    drop(guard);
    // AFTER
}
)";

class Rust : public testing::Test {
 protected:
  void SetUp() override {
    work_.write("repo/sys/Cargo.toml", "[package]\nname = \"gpu-sys\"\n");
    work_.write("repo/sys/cuda/job.cu", kCuda);
    work_.write("repo/sys/src/lib.rs", kBindings);
    work_.write("repo/server/Cargo.toml",
                "[package]\nname = \"server\"\n[dependencies]\ngpu-sys = { path = \"../sys\" }\n");
    work_.write("repo/server/src/main.rs", kServer);
    work_.commit("repo");
  }

  Map map(const std::string& path = "repo") const {
    return mapFromJson(work_.must("vramscope map --format json " + path), "map");
  }

  /// The outcome of a command with one text of a file replaced.
  Outcome after(const std::string& file, const std::string& from, const std::string& to,
                const std::string& command) const {
    work_.must("git -C repo checkout -q .");
    work_.replace("repo/" + file, from, to);
    return work_.run(command);
  }

  Outcome check(const std::string& marker, const std::string& code) const {
    return after("server/src/main.rs", "// " + marker, code, "check repo --base HEAD --lock GPU");
  }

  Outcome lint(const std::string& from, const std::string& to) const {
    return after("sys/src/lib.rs", from, to, "lint repo");
  }

  Workspace work_;
};

TEST_F(Rust, AProjectsOwnFunctionIsNoCallOfCuda) {
  work_.replace("repo/sys/src/lib.rs", "pub fn pin(",
                "extern \"C\" { fn cuda_available() -> bool; }\n"
                "pub fn ready() -> bool { unsafe { cuda_available() } }\npub fn pin(");
  EXPECT_EQ(map().foreign.size(), 2U);
}

TEST_F(Rust, ASignatureInAMacroDeclaresAFunctionOfC) {
  const size_t calls = map().foreign.size();
  work_.replace("repo/sys/src/lib.rs", "unsafe extern \"C\" {", "declare_with_stubs! {");
  EXPECT_EQ(map().foreign.size(), calls);
  EXPECT_THAT(check("INSIDE", "gpu_sys::run(job);"), Exits(1, "run_job"));
}

TEST_F(Rust, ListsCallsWithTheirSizesCallersAndLocks) {
  const Map made = map();
  ASSERT_EQ(made.foreign.size(), 2U);
  const ForeignCall& entry = made.foreign[0];
  EXPECT_EQ(entry.kind, ForeignKind::EntryCall);
  EXPECT_EQ(entry.at, (Location{"sys/src/lib.rs", 9, 34}));
  ASSERT_EQ(entry.callers.size(), 1U);
  EXPECT_EQ(entry.callers[0].function, "serve");
  ASSERT_EQ(entry.locks.size(), 1U);
  EXPECT_EQ(entry.locks[0].mutex, "GPU");
  EXPECT_EQ(made.foreign[1].size, "n * 32");
  EXPECT_THAT(made.foreign[1].locks, IsEmpty());
  EXPECT_THAT(made.events[0].locks, ElementsAre(testing::Field(&LockState::name, "guard")));
  EXPECT_FALSE(made.peak.pinned.atMost);
  EXPECT_TRUE(made.coverage.complete);
  EXPECT_THAT(work_.must("vramscope map repo"),
              AllOf(HasSubstr("Calls from Rust"), HasSubstr("leave out its 1 allocation")));
}

TEST_F(Rust, FindsTheCratesAroundTheFolderGiven) {
  work_.write("repo/sys/src/lib.rs", std::string("\xEF\xBB\xBF") + kBindings);
  work_.must("sed -i 's/$/\\r/' repo/sys/src/lib.rs");
  const Map made = map("repo/sys/cuda");
  ASSERT_EQ(made.foreign.size(), 2U);
  EXPECT_EQ(made.foreign[0].at.line, 9U);
  EXPECT_EQ(made.foreign[0].callers.at(0).at.file, "../../server/src/main.rs");
}

TEST_F(Rust, GateFailsOnWhatAllocatesUnderALock) {
  EXPECT_THAT(check("INSIDE", "gpu_sys::pin(4);"), Exits(1, "`cudaHostAlloc` of `n * 32`"));
  EXPECT_THAT(check("INSIDE", "gpu_sys::run(job);"), Exits(1, "`run_job`, which allocates"));
  EXPECT_THAT(check("AFTER", "with_gpu(|| gpu_sys::pin(4));"), Exits(1, "inside `GPU`"));
  EXPECT_THAT(check("AFTER", "if let Ok(g) = GPU.lock() { pin(4) }"), Exits(1, "inside `GPU`"));
  EXPECT_THAT(check("INSIDE", "if job.fast { drop(guard); return; } pin(4);"), Exits(1, "GPU"));
  EXPECT_THAT(after("server/src/main.rs", "gpu_sys::run(job);", "for _ in 0..2 { run(job) }",
                    "check repo --base HEAD"),
              Exits(1, "more often"));
  EXPECT_THAT(after("sys/cuda/job.cu", "if (job->fast) return 0;", "", "check repo --base HEAD"),
              Exits(1, "`scratch`"));
  EXPECT_THAT(check("INSIDE", "let f = cudaHostAlloc;"), Exits(2, "address of `cudaHostAlloc`"));
  EXPECT_THAT(check("INSIDE", "let = ;"), Exits(2, "does not parse"));
}

TEST_F(Rust, GatePassesWhatIsOutsideTheLock) {
  EXPECT_THAT(check("AFTER", "gpu_sys::pin(4);"), Exits(0, "passed"));
  EXPECT_THAT(check("INSIDE", "gpu_sys::version();"), Exits(0, "passed"));
  EXPECT_THAT(check("BEFORE", "let _ = GPU.lock(); let n = GPU.lock().unwrap().len(); pin(n);"),
              Exits(0, "passed"));
  EXPECT_THAT(check("INSIDE", "pin(4); // vramscope: allow(alloc-under-lock) tiny"),
              Exits(0, "tiny"));
}

TEST_F(Rust, ComparesSignaturesAndStructs) {
  EXPECT_THAT(work_.run("lint repo").out, Not(HasSubstr("ffi-layout")));
  EXPECT_THAT(work_.run("map repo").out, HasSubstr("`ffi-layout` compared `Job`"));
  EXPECT_THAT(lint("count: usize, ", ""), Exits(1, "16 bytes in Rust, and 24 in C++"));
  EXPECT_THAT(lint(", fast: bool", ""), Exits(1, "Rust lacks `fast`"));
  EXPECT_THAT(lint("card: i32", "card: f32"), Exits(1, "`card` is a float"));
  EXPECT_THAT(lint("data: *const f32, count: usize", "count: usize, data: *const f32"),
              Exits(1, "`data` is at byte 8 in Rust"));
  EXPECT_THAT(lint("rows: usize", "rows: u32"), Exits(1, "`rows` of `run_job` is an integer of 4"));
  EXPECT_THAT(lint(", columns: usize", ""), Exits(1, "2 parameters in Rust, and 3"));
  EXPECT_THAT(lint("rows: usize, columns", "columns: usize, rows"), Exits(1, "number 2 in Rust"));
}

}  // namespace
}  // namespace vramscope::test
