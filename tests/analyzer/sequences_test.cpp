// What holds over many calls: first uses, traffic and time.

#include <nlohmann/json.hpp>

#include "tests/workspace/workspace.h"

namespace vramscope::test {
namespace {

using Json = nlohmann::json;
using testing::HasSubstr;

class Calls : public testing::Test {
 protected:
  Json run(const std::string& command, const std::string& code, const std::string& options = "") {
    work.write("t.cu", "#include <cuda_runtime.h>\n" + code);
    return Json::parse(work.run(command + " t.cu --no-toolkit --format json " + options).out);
  }
  Json first(const char* op, const std::string& code, const std::string& options = "") {
    const Json map = run("map", code, options);
    for (const Json& event : map["events"])
      if (event["op"] == op) return event;
    return {};
  }
  std::string onceFor(const std::string& code) { return first("alloc", code)["once_for"].dump(); }

  Workspace work;
};

TEST_F(Calls, AFirstUseSaysWhatItIsOnceFor) {
  EXPECT_EQ(onceFor("void f(int n) { static void* p; if (!p) cudaMalloc(&p, n); }"),
            R"(["process"])");
  EXPECT_EQ(onceFor("void f() { thread_local void* p; if (!p) cudaMalloc(&p, 8); }"),
            R"(["thread"])");
  EXPECT_EQ(onceFor("struct S { void* p; void f(); }; void S::f() { if (!p) cudaMalloc(&p, 8); }"),
            R"(["object"])");
  EXPECT_EQ(onceFor(R"(void f() {
    static void* p[8]; int card; cudaGetDevice(&card);
    if (!p[card]) cudaMalloc(&p[card], 8); })"),
            R"(["card"])");
  EXPECT_EQ(onceFor(R"(void f(int card) {
    static void* p[8]; cudaSetDevice(card);
    if (!p[card]) cudaMalloc(&p[card], 8); })"),
            R"(["card"])");
  EXPECT_EQ(onceFor(R"(void f(size_t n) {
    static void* p; static size_t has;
    if (has != n) { cudaFree(p); cudaMalloc(&p, has = n); } })"),
            R"(["key"])");
}

TEST_F(Calls, AKeyThatIsMadeOfSomethingNewNeverHits) {
  const auto phaseFor = [&](const std::string& key) {
    return first("alloc", R"(#include <ctime>
      #include <map>
      #include <string>
      static std::map<std::string, void*> cache; static int serial;
      void f(int n) { void*& p = cache[std::to_string(n) + )" +
                              key + "]; if (!p) cudaMalloc(&p, 8); }")["phase"];
  };
  EXPECT_EQ(phaseFor("std::to_string(serial)"), "first-use");
  EXPECT_EQ(phaseFor("std::to_string(serial++)"), "per-call");
  EXPECT_EQ(phaseFor("std::to_string(time(nullptr))"), "per-call");
}

TEST_F(Calls, AFirstUseSaysWhatEmptiesIt) {
  const Json event = first("alloc", R"(static void* p; static int calls;
    void f() { if (!p) cudaMalloc(&p, 8); }
    void count() { calls += p != nullptr; }
    void trim() { cudaFree(p); p = nullptr; })");
  ASSERT_EQ(event["emptied_by"].size(), 1);
  EXPECT_EQ(event["emptied_by"][0]["function"], "trim");
}

TEST_F(Calls, BytesAreNullUnlessTheBoundsMeet) {
  const Json peak = run("map", R"(void unseen();
    void f() { void* p; cudaMalloc(&p, 8); unseen(); cudaFree(p); })")["peak"]["device"];
  EXPECT_EQ(peak["at_least"], 8);
  EXPECT_EQ(peak["at_most"], nullptr);
  EXPECT_EQ(peak["bytes"], nullptr);
}

TEST_F(Calls, CodeThatDoesNotParseHasNoFootprint) {
  const Json map =
      run("map", "void f() { void* p; cudaMalloc(&p, 8); cudaFree(p); } void g() { x; }");
  EXPECT_EQ(map["peak"]["footprint"]["bytes"], nullptr);
}

constexpr const char* kUpload = R"(void f(const char* data) {
  void* p; cudaMalloc(&p, 1 << 30); cudaMemcpy(p, data, 1 << 30, cudaMemcpyHostToDevice); cudaFree(p); })";

TEST_F(Calls, TheCallersMemoryCanBeDeclaredPinned) {
  EXPECT_EQ(first("copy", kUpload)["host_memory"], "unknown");
  EXPECT_EQ(first("copy", kUpload, "--pinned data")["host_memory"], "pinned");
  EXPECT_LT(run("plan", kUpload, "--pinned data")["per_call_seconds"],
            run("plan", kUpload)["per_call_seconds"]);
}

TEST_F(Calls, AMisspeltNameOfAPinnedInputOrASharedLockIsAWarning) {
  EXPECT_THAT(run("map", kUpload, "--pinned date --shared-lock gpu")["warnings"].dump(),
              testing::AllOf(HasSubstr("input date"), HasSubstr("shared lock gpu")));
}

TEST_F(Calls, ACopyFromDeviceMemoryIsNoBusTraffic) {
  work.write("t.cu", R"(void f() {
    void *a, *b; cudaMalloc(&a, 64); cudaMalloc(&b, 64);
    cudaMemcpy(a, b, 64, cudaMemcpyHostToDevice); cudaFree(a); cudaFree(b); })");
  const std::string report = work.run("map t.cu --no-toolkit").out;
  EXPECT_THAT(report, HasSubstr("| device-to-device |"));
  EXPECT_THAT(report, testing::Not(HasSubstr("| host-to-device |")));
}

TEST_F(Calls, CardsThatWorkSideBySideDoNotAddTheirTimes) {
  const auto seconds = [&](const std::string& calls) -> double {
    return run("plan",
               R"(#include <thread>
      static void work(int card, const char* data) {
        cudaSetDevice(card); void* p; cudaMalloc(&p, 1 << 30);
        cudaMemcpy(p, data, 1 << 30, cudaMemcpyHostToDevice); cudaFree(p); }
      void f(const char* data) { )" +
                   calls + " }",
               "--set deviceCount=2")["per_call_seconds"];
  };
  const double one = seconds("work(0, data);");
  EXPECT_NEAR(seconds("std::thread a(work, 0, data), b(work, 1, data); a.join(); b.join();"), one,
              one / 100);
  EXPECT_NEAR(seconds("std::thread(work, 0, data).join(); std::thread(work, 1, data).join();"),
              2 * one, one / 100);
}

}  // namespace
}  // namespace vramscope::test
