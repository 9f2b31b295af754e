// Functions, and the ways of calling them.

#include "tests/differential/generator.h"

namespace vramscope::test {

Generator::Scope Generator::calleeScope(const Scope& caller, size_t mostTurn) const {
  Scope scope = globals_;
  scope.sizes.insert(scope.sizes.end(), 2, "size");
  scope.counters = {{"turn", mostTurn}};
  scope.caught = caller.caught;
  scope.turns = caller.turns;
  scope.depth = caller.depth;
  return scope;
}

void Generator::body(Scope scope) {
  scope.exits = {"return 0;", "return 1;"};
  if (scope.caught) scope.exits.emplace_back("throw 3;");
  statements(scope);
  write("return $0;", {oneOf({"0", "0", "1"})});
}

std::string Generator::function(const Scope& caller, size_t mostTurn) {
  std::string name = fresh("helper");
  beginDefinition();
  write("static int $0(size_t& size, size_t turn) {", {name});
  body(calleeScope(caller, mostTurn));
  write("}");
  endDefinition();
  return name;
}

void Generator::call(const Scope& scope) {
  const Counter& turn = counter(scope);
  std::string name;
  if (oneIn(2)) {
    name = function(scope, turn.most);
  } else {
    name = fresh("helper");
    Scope inner = calleeScope(scope, turn.most);
    inner.exits = {"return true;", "return false;"};
    beginDefinition();
    write("static bool $0(size_t& size, size_t turn) {", {name});
    statements(inner);
    write("return $0;", {condition(inner)});
    write("}");
    endDefinition();
  }
  for (size_t calls = 1 + below(2); calls > 0; --calls) {
    const Statement own(*this);
    const std::string text = fill("$0($1, $2)", {name, oneOf(scope.sizes), turn.name});
    if (scope.exits.empty() || oneIn(2))
      write(oneIn(2) ? "$0;" : "$1 = $0;", {text, oneOf(scope.flags)});
    else
      write("if ($0$1) $2", {oneOf({"", "!"}), text, oneOf(scope.exits)});
  }
}

void Generator::recursion(const Scope& scope) {
  const std::string name = fresh("helper");
  // Each level is a call path of its own, so the deepest kind allocates only at the bottom.
  const bool deep = scope.turns <= 3 && oneIn(8);
  const size_t levels = deep ? 450 : scope.turns <= 40 && oneIn(3) ? 12 : 3;
  Scope inner = calleeScope(scope, levels);
  inner.turns *= levels + 1;
  inner.depth += 2;
  beginDefinition();
  write("static void $0(size_t& size, size_t turn) {", {name});
  if (deep) {
    site("if (turn == 0) take(size); else size += 8;", {});
  } else {
    site("Buffer level($0);", {size(inner)});
    statements(inner);
  }
  write("if (turn > 0) $0(size, turn - 1);", {name});
  write("}");
  endDefinition();
  const std::string depth =
      oneIn(2) ? std::to_string(levels) : counter(scope).name + " % " + std::to_string(levels + 1);
  write("$0($1, $2);", {name, oneOf(scope.sizes), depth});
}

void Generator::indirectCall(const Scope& scope) {
  const Counter& turn = counter(scope);
  const Words parts = {function(scope, turn.most),
                       function(scope, turn.most),
                       fresh("table"),
                       fill("($0, $1)", {oneOf(scope.sizes), turn.name}),
                       index(scope),
                       condition(scope)};
  switch (below(3)) {
    case 0: write("{ auto* chosen = $0; if ($5) chosen = $1; chosen$3; }", parts); break;
    case 1:
      declare("static int (*const $2[])(size_t&, size_t) = {$0, $1, $1, $0};", parts);
      write("$2[$4]$3;", parts);
      break;
    default:
      declare("static struct { int (*hook)(size_t&, size_t); } $2 = {$0};", parts);
      write("$2.hook$3;", parts);
      write("if ($5) $2.hook = $1;", parts);
  }
}

void Generator::virtualCall(const Scope& scope) {
  const Counter& turn = counter(scope);
  const Words classes = {fresh("Stage"), fresh("Stage")};
  for (const char* opening : {"struct $0 {", "struct $1 : $0 {"}) {
    beginDefinition();
    write(opening, classes);
    write("virtual int apply(size_t& size, size_t turn) {");
    body(calleeScope(scope, turn.most));
    write("}");
    write("};");
    endDefinition();
  }
  write(
      "{ $0 plain; $1 special; $0* stage = &plain; if ($2) stage = &special; stage->apply($3, $4); "
      "}",
      {classes[0], classes[1], condition(scope), oneOf(scope.sizes), turn.name});
}

void Generator::lambda(const Scope& scope) {
  const std::string name = fresh("helper");
  write("{");
  write("const auto $0 = [&] {", {name});
  body(scope);
  write("};");
  for (int calls = 0; calls < 2; ++calls) {
    const Statement own(*this);
    write("$0();", {name});
  }
  write("}");
}

/// The native run is one schedule: all of the thread's body runs at some point before the join.
void Generator::thread(const Scope& scope) {
  const Words names = {fresh("helper"), fresh("worker")};
  Scope inner = scope;
  inner.caught = false;
  inner.exits.clear();
  program_.headers.insert("thread");
  write("{");
  write("const auto $0 = [&] {", names);
  body(inner);
  write("};");
  write("std::thread $1($0);", names, Line::Shown);
  const size_t turn = below(3);
  for (size_t point = 0; point < 3; ++point) {
    if (point == turn) write("$0();", names, Line::Hidden);
    if (point < 2 && !oneIn(3)) statements(inner);
  }
  write("$1.join();", names, Line::Shown);
  write("}");
}

void Generator::destructor(const Scope& scope) {
  const Counter& turn = counter(scope);
  const std::string name = fresh("Finally");
  Scope inner = calleeScope(scope, turn.most);
  inner.caught = false;
  beginDefinition();
  write("struct $0 {", {name});
  write("size_t& size; size_t turn;");
  block("~" + name + "() {", inner);
  write("};");
  endDefinition();
  write("{");
  write("$0 finally{$1, $2};", {name, oneOf(scope.sizes), turn.name});
  statements(scope);
  write("}");
}

}  // namespace vramscope::test
