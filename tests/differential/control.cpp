// Loops, branches and jumps.

#include <algorithm>

#include "tests/differential/generator.h"

namespace vramscope::test {

std::string Generator::enterLoop(Scope& scope) {
  const size_t room = std::max<size_t>(mostTurns_ / scope.turns, 1);
  Counter bound = counter(scope);
  if (oneIn(2) || bound.most > room) {
    std::vector<size_t> lengths = {1, 2, 3, 7, 12, 40, 150, 1000, 5000, 20'000, 100'000, 2'000'000};
    std::erase_if(lengths, [&](size_t length) { return length > room; });
    bound.most = oneIn(3) ? lengths.back() : lengths[below(lengths.size())];
    bound.name = std::to_string(bound.most);
  }
  scope.turns *= std::max<size_t>(bound.most, 1);
  scope.counters.push_back({fresh("turn"), bound.most});
  return bound.name;
}

void Generator::loop(const Scope& scope) {
  Scope inner = scope;
  const std::string bound = enterLoop(inner);
  const Words parts = {inner.counters.back().name, bound, fresh("again")};
  const size_t form = below(10);
  if (form != 0) inner.exits.insert(inner.exits.end(), {"break;", "continue;"});
  const auto counted = [&](const std::string& opening, const std::string& closing) {
    write("{");
    write("size_t $0 = 0;", parts);
    block(fill(opening, parts), inner, fill(closing, parts));
    write("}");
  };
  switch (form) {
    case 0: counted("$2: {", "} if (++$0 < $1) goto $2;"); break;
    case 1: counted("do {", "} while (++$0 < $1);"); break;
    case 2: counted("while ($0++ < $1) {", "}"); break;
    case 3: counted("for (;;) if (++$0 > $1) break; else {", "}"); break;
    case 4: block(fill("for (size_t $0 = $1; $0 > 0; --$0) {", parts), inner); break;
    case 5:
      block(fill("for (size_t $0 = 1; $0 <= $1; $0 " + oneOf({"+= 3", "*= 2"}) + ") {", parts),
            inner);
      break;
    case 6:
      // A loop that can be left out while its body stays.
      inner.counters.pop_back();
      inner.exits = scope.exits;
      {
        const Statement own(*this);
        write("for (size_t $0 = 0; $0 < $1; ++$0)", parts);
      }
      block("{", inner);
      break;
    default: block(fill("for (size_t $0 = 0; $0 < $1; ++$0) {", parts), inner);
  }
}

void Generator::branch(const Scope& scope) {
  if (oneIn(2)) {
    block(fill("if ($0) {", {condition(scope)}), scope, "} else {");
    statements(scope);
    write("}");
    return;
  }
  {
    const Statement own(*this);
    write("if ($0)", {condition(scope)});
  }
  block("{", scope);
}

void Generator::selection(const Scope& scope) {
  Scope inner = scope;
  inner.exits.emplace_back("break;");
  write("switch ($0) {", {index(scope)});
  for (const char* label : {"case 1: {", "case 2: {", "default: {"})
    block(label, inner, oneIn(3) ? "}" : "} break;");
  write("}");
}

void Generator::jump(const Scope& scope) {
  const size_t count = scope.exits.size();
  const std::string exit =
      scope.exits[count - 1 - below(oneIn(3) ? count : std::min<size_t>(count, 2))];
  if (oneIn(2))
    write("if ($0) $1", {condition(scope), exit});
  else
    site("if ($0) { take($1); $2 }", {condition(scope), size(scope), exit});
}

void Generator::forwardGoto(const Scope& scope) {
  const std::string label = fresh("done");
  Scope inner = scope;
  inner.exits.push_back("goto " + label + ";");
  write("{");
  {
    const Statement own(*this);
    jump(inner);
  }
  statements(inner);
  write("} $0:;", {label});
}

void Generator::tryBlock(const Scope& scope) {
  Scope inner = scope;
  inner.caught = true;
  inner.exits.emplace_back("throw 1;");
  write("try {");
  statements(inner);
  {
    const Statement own(*this);
    write("if ($0) throw 2;", {condition(scope)});
  }
  block(oneOf({"} catch (int) {", "} catch (...) {"}), scope);
}

}  // namespace vramscope::test
