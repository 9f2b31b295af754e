// Changes to the inputs for which an allocation inside a lock happens.

#include "tests/workspace/workspace.h"

namespace vramscope::test {
namespace {

class Conditions : public testing::Test {
 protected:
  /// The status of the gate on a change to the locked part of one function.
  int check(const std::string& before, const std::string& after) const {
    const Workspace work;
    auto write = [&](const std::string& locked) {
      work.write("a.cu", R"(#include <cuda_runtime.h>
#include <mutex>
static std::mutex gpu;
void serve(size_t n, size_t m, bool roomy, bool eager) {
  std::lock_guard<std::mutex> guard(gpu);
  void* staged = nullptr;
  void* plain = nullptr;
)" + locked + "\n  cudaFree(staged);\n  cudaFree(plain);\n}\n");
    };
    write(before);
    work.commit();
    write(after);
    return work.run("check a.cu --no-toolkit --base HEAD").status;
  }
};

TEST_F(Conditions, ATestThatOnlySparesAnEmptyAllocationMayGo) {
  const std::string allocation = "cudaMalloc(&plain, ((n + 31) & ~size_t{31}) * 4);";
  EXPECT_EQ(check("if (n != 0) " + allocation, allocation), 0);
  EXPECT_EQ(check("if (m != 0) " + allocation, allocation), 1);
}

TEST_F(Conditions, AFallbackMayTakeOverButGoNoFurther) {
  const std::string staged = "if (roomy) cudaMalloc(&staged, 8 * m);\n";
  const std::string plain = "cudaMalloc(&plain, n);";
  EXPECT_EQ(check(staged + "else " + plain, plain), 0);
  EXPECT_EQ(check(staged + "else if (eager) " + plain, plain), 1);
}

}  // namespace
}  // namespace vramscope::test
