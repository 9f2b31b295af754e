// Expressions, and statements that change variables. A size is never 0, and grows at most by a
// small step each turn, so that no total overflows.

#include <algorithm>

#include "tests/differential/generator.h"

namespace vramscope::test {

std::string Generator::constant() {
  if (oneIn(2)) return std::to_string(1 + below(5000));
  return oneOf({"1", "16", "256", "4096", "65536", "1000003", "1073741824", "8589934592"});
}

const Generator::Counter& Generator::counter(const Scope& scope) {
  return oneIn(2) ? scope.counters.back() : scope.counters[below(scope.counters.size())];
}

std::string Generator::size(const Scope& scope) {
  std::string variable = oneOf(scope.sizes);
  const std::string step = oneOf({"3", "8", "100", "1024"});
  switch (below(12)) {
    case 0:
    case 1: return constant();
    case 2:
    case 3: return fill("($0 + 1) * $1", {counter(scope).name, step});
    case 4: return fill("($0 % 7 + 1) * $1", {oneIn(2) ? variable : counter(scope).name, step});
    case 5: return variable + " + " + step;
    case 6: return fill("($0 ? $1 : $2)", {condition(scope), variable, constant()});
    case 7: return fill(oneOf({"($0 + 255) / 256 * 256", "$0 / 2 + 1"}), {variable});
    default: return variable;
  }
}

std::string Generator::index(const Scope& scope) {
  if (oneIn(4)) return std::to_string(below(4));
  return (oneIn(4) ? oneOf(scope.sizes) : counter(scope).name) + " % 4";
}

std::string Generator::condition(const Scope& scope) {
  const Counter& subject = counter(scope);
  const std::array marks = {std::min<size_t>(subject.most, 5), subject.most / 2,
                            subject.most * 9 / 10, std::max<size_t>(subject.most, 1) - 1};
  const std::string mark = std::to_string(marks[below(marks.size())]);
  switch (below(10)) {
    case 0:
    case 1: return oneOf(scope.flags);
    case 2: return "!" + oneOf(scope.flags);
    case 3: return fill("$0 $1 $2", {oneOf(scope.sizes), oneOf({"<", ">"}), constant()});
    case 4: return fill("$0 % $1", {subject.name, oneOf({"2 == 0", "3 == 1", "100 == 99"})});
    case 5: return fill("($0 $1 $2)", {condition(scope), oneOf({"&&", "||"}), condition(scope)});
    default: return fill("$0 $1 $2", {subject.name, oneOf({"==", "==", ">", ">=", "<"}), mark});
  }
}

void Generator::assignment(const Scope& scope) {
  const std::string target = oneOf(scope.sizes);
  switch (below(9)) {
    case 0:
      write("$0 += $1;", {target, oneOf({"1", "16", counter(scope).name + " % 1024"})});
      break;
    case 1: write("$0 = $0 * 3 % 10007 + 1;", {target}); break;
    case 2: write("if ($0 > 64) $0 -= 64;", {target}); break;
    case 3: write("if ($1 > $0) $0 = $1;", {target, size(scope)}); break;
    case 4: write("$0 = $1; $1 = $2;", {target, oneOf(scope.sizes), size(scope)}); break;
    case 5: write("$0 = !$0;", {oneOf(scope.flags)}); break;
    case 6: write("$0 = $1;", {oneOf(scope.flags), condition(scope)}); break;
    default: write("$0 = $1;", {target, size(scope)});
  }
}

/// An allocation, and after it a change that only a later turn or call shows.
void Generator::lateChange(const Scope& scope) {
  const Counter& turn = scope.counters.back();
  const std::string late = std::to_string(oneIn(3) ? 5 : turn.most * 9 / 10);
  if (oneIn(2)) {
    const std::string flag = oneOf(scope.flags);
    site("if ($0) take($1);", {flag, size(scope)});
    write("if ($0 == $1) $2 = true;", {turn.name, late, flag});
  } else {
    const std::string variable = oneOf(scope.sizes);
    site("take($0);", {variable});
    write("if ($0 == $1) $2 = $3;", {turn.name, late, variable, constant()});
  }
}

void Generator::hostArithmetic(const Scope& scope) {
  write("{ size_t spare = $0 * 31 + 7; spare ^= spare >> 3; }", {oneOf(scope.sizes)});
}

void Generator::sizeArray(const Scope& scope) {
  Scope filling = scope;
  const std::string bound = enterLoop(filling);
  const std::string turn = filling.counters.back().name;
  const std::string array = fresh("size");
  const size_t length = oneIn(2) ? 4 : 300;
  const std::string element = fill("$0[$1 % $2]", {array, turn, std::to_string(length)});
  write("{");
  write("size_t $0[$1];", {array, std::to_string(length)});
  write("for (size_t& element : $0) element = $1;", {array, constant()});
  write("for (size_t $0 = 0; $0 < $1; ++$0) $2 = $3;", {turn, bound, element, size(filling)});
  Scope inner = scope;
  for (const std::string& place : {std::to_string(length - 1), index(scope)})
    inner.sizes.push_back(fill("$0[$1]", {array, place}));
  site("take($0);", {inner.sizes.back()});
  statements(inner);
  write("}");
}

}  // namespace vramscope::test
