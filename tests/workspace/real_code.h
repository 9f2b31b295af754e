#pragma once

#include "project/paths.h"
#include "tests/workspace/workspace.h"

namespace vramscope::test {

/// Skips a test unless the environment names clones of curio, sppark and blst.
class OnCurio : public testing::Test {
 protected:
  void SetUp() override {
    for (const char* name : {"VRAMSCOPE_CURIO", "VRAMSCOPE_SPPARK", "VRAMSCOPE_BLST"})
      if (environment(name).empty()) GTEST_SKIP() << name << " is not set";
  }
};

}  // namespace vramscope::test
