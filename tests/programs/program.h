#pragma once

#include <nlohmann/json.hpp>

#include "tests/workspace/workspace.h"

namespace vramscope::test {

/// A project in a folder of its own, and what vramscope makes of it.
class Program : public testing::Test {
 protected:
  nlohmann::json json(const std::string& command, const std::string& options) const {
    const Outcome outcome = work_.run(command + " . --no-toolkit --format json " + options);
    EXPECT_EQ(outcome.status, 0) << outcome;
    return nlohmann::json::parse(outcome.out);
  }
  /// Null unless it is exact.
  nlohmann::json peak(const std::string& options) const {
    return json("map", options)["peak"]["device"]["bytes"];
  }

  Workspace work_;
};

}  // namespace vramscope::test
