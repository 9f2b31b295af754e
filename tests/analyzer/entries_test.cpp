// Which functions are entries, and which units are one program.

#include <nlohmann/json.hpp>

#include "tests/workspace/workspace.h"

namespace vramscope::test {
namespace {

using Json = nlohmann::json;
using testing::ElementsAre;

constexpr const char* kPrelude = R"(#include <cuda_runtime.h>
static inline void take(size_t n) {
  void* p;
  cudaMalloc(&p, n);
  cudaFree(p);
}
)";

class Entries : public testing::Test {
 protected:
  void write(const std::string& name, const std::string& code) const {
    work_.write(name, kPrelude + code);
  }

  /// Maps the folder, and returns "NAME KIND" for each function that is an entry.
  std::vector<std::string> map(const std::string& options = "") {
    map_ = Json::parse(work_.must("vramscope map . --no-toolkit --format json " + options));
    std::vector<std::string> entries;
    for (const Json& entry : map_["entries"])
      if (entry["kind"] != "static-init")
        entries.push_back(entry["name"].get<std::string>() + " " +
                          entry["kind"].get<std::string>());
    return entries;
  }

  const Json& peak() const { return map_["peak"]["device"]; }

  Workspace work_;
  Json map_;
};

TEST_F(Entries, AMainKeepsItsPeakBesideUnusedHelpers) {
  write("a.cpp", R"(void unused() { take(4096); }
static void small() { take(16); }
static void large() { take(8192); }
static void (*const kSteps[])() = {small, large};
int main() { kSteps[0](); }
)");
  EXPECT_THAT(map(), ElementsAre("main main"));
  EXPECT_EQ(peak()["at_most"], 16);
  EXPECT_EQ(map_["coverage"]["complete"], true);
}

TEST_F(Entries, ExportsAndOtherFoldersAreHotBesideAMain) {
  write("tool/main.cpp", "extern \"C\" void exported() { take(64); }\nint main() { take(16); }");
  write("lib/api.cpp", "void api() { take(128); }");
  EXPECT_THAT(map(), ElementsAre("main main", "api hot", "exported hot"));
  EXPECT_EQ(peak()["bytes"], 128);
}

TEST_F(Entries, WhatIsRegisteredAtStartUpIsHot) {
  write("a.cpp", R"(bool enrol(void (*)(size_t));
static void op(size_t n) { take(n); }
static bool enrolled = enrol(op);
int main() {}
)");
  EXPECT_THAT(map(), testing::Contains("op hot"));
  for (const Json& event : map_["events"]) EXPECT_EQ(event["phase"], "per-call");
}

TEST_F(Entries, ALibrarysTableIsHotUnlessOnlyItCallsThrough) {
  write("a.cpp", R"(struct Table { void (*compute)(size_t); };
static void offered(size_t n) { take(n); }
static void own(size_t n) { take(n); }
static const Table kOffered = {offered}, kOwn = {own};
const Table* table() { return &kOffered; }
void test() { table()->compute(1); kOwn.compute(2); }
)");
  EXPECT_THAT(map(), ElementsAre("test hot", "offered hot"));
  EXPECT_THAT(map("--entry test"), ElementsAre("test hot"));
}

TEST_F(Entries, AnAllocationThatNothingReachesIsAGap) {
  work_.write("a.cpp", R"(#include <cuda_runtime.h>
template <class T> void grow(T** p) { cudaMalloc(p, 64); }
void idle() { void* p; if (false) cudaMalloc(&p, 1); cudaDeviceSynchronize(); }
)");
  map();
  ASSERT_EQ(map_["coverage"]["gaps"].size(), 1U);
  EXPECT_EQ(map_["coverage"]["gaps"][0]["kind"], "unreached");
  EXPECT_EQ(map_["coverage"]["complete"], false);
  EXPECT_TRUE(peak()["at_most"].is_null());
  EXPECT_THAT(work_.run("map . --no-toolkit --entry idle"), Exits(0, "2 allocation calls lie"));
}

TEST_F(Entries, ACallReachesEachVariantOfAFile) {
  work_.write("m.cpp", "void api();\nint main() { api(); }");
  write("a.cpp", "void api() { take(B); }");
  Json database = Json::array();
  for (const auto& [file, flag] :
       {std::pair("m.cpp", ""), {"a.cpp", "-DB=16"}, {"a.cpp", "-DB=4096"}})
    database.push_back({{"directory", work_.root().string()},
                        {"file", file},
                        {"command", std::string("c++ -c ") + flag + " " + file}});
  work_.write("compile_commands.json", database.dump());
  map();
  EXPECT_EQ(peak()["bytes"], 4096);
  work_.write("m.cpp", "void api();\nvoid serve() { api(); api(); }");
  EXPECT_THAT(map("--entry serve"), ElementsAre("serve hot", "serve hot"));
  EXPECT_EQ(peak()["bytes"], 4096);
}

}  // namespace
}  // namespace vramscope::test
