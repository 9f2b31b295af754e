#pragma once

// What the environment chooses for a run.

#include <cstdint>
#include <string>

namespace vramscope::test {

/// The number in an environment variable, or `fallback` if that is not set.
uint64_t numberSetting(const char* name, uint64_t fallback);

/// The program under test, as a word of a shell script.
std::string programUnderTest();

/// Writes a file that outlives the test, below the build folder, and returns its path.
std::string keepFailure(const std::string& name, const std::string& content);

}  // namespace vramscope::test
