#include "tests/differential/truth.h"

#include <sstream>

#include "tests/workspace/workspace.h"

namespace vramscope::test {

std::vector<Truth> runNatively(std::span<const Program> programs, const std::string& flags) {
  const Workspace work;
  work.write("native.cpp", Unit(programs).native);
  std::string script = "'" VRAMSCOPE_CXX "' -std=c++20 -O0 -w -pthread " + flags +
                       R"( -I"$SOURCE"/tests/differential/stub native.cpp -o native)";
  for (size_t i = 0; i < kTries.size(); ++i) script += "\n./native " + std::to_string(i);

  std::vector<Truth> truths(programs.size());
  std::istringstream output(work.must(script));
  size_t call = 0;
  for (std::string line; std::getline(output, line); call = 1 - call) {
    std::istringstream numbers(line);
    size_t program = 0;
    numbers >> program;
    if (call == 0) truths.at(program).emplace_back();
    CallTruth& truth = truths.at(program).back()[call];
    numbers >> truth.peak >> truth.changesState;
    for (size_t at = 0; numbers >> at;)
      numbers >> truth.sites[at].count >> truth.sites[at].bytes >> truth.sites[at].locked;
  }
  return truths;
}

}  // namespace vramscope::test
