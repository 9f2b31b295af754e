#include "tests/differential/reduction.h"

namespace vramscope::test {

Program reduce(Program program, const StillFails& stillFails) {
  for (;;) {
    std::vector<size_t> statements;
    std::vector<Program> singles;
    for (size_t statement = 1; statement < program.parents.size(); ++statement)
      if (program.has(statement)) {
        statements.push_back(statement);
        singles.push_back(program.without(statement));
      }
    if (singles.empty()) return program;

    // Statements that can each go alone may not all go together, so ever more of them are tried.
    const std::vector<bool> canGo = stillFails(singles);
    std::vector<Program> steps;
    for (size_t i = 0; i < statements.size(); ++i)
      if (const Program& last = steps.empty() ? program : steps.back();
          canGo[i] && last.has(statements[i]))
        steps.push_back(last.without(statements[i]));
    if (steps.empty()) return program;
    const std::vector<bool> fails = stillFails(steps);
    size_t best = steps.size() - 1;
    while (best > 0 && !fails[best]) --best;
    program = steps[best];
  }
}

}  // namespace vramscope::test
