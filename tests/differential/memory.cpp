// Statements that allocate and free.

#include "tests/differential/generator.h"

namespace vramscope::test {

std::vector<Generator::Use> Generator::usesOfPointer(const std::string& pointer) {
  return {{"if (!" + pointer + ") cudaMalloc(&" + pointer + ", $0);", Line::Site},
          {"cudaFree(" + pointer + "); cudaMalloc(&" + pointer + ", $0);", Line::Site},
          {"cudaFree(" + pointer + "); " + pointer + " = nullptr;"}};
}

void Generator::allocation(const Scope& scope) {
  switch (below(12)) {
    case 0: site("{ void* lost; cudaMalloc(&lost, $0); }", {size(scope)}); break;
    case 1: site("{ static Buffer once($0); }", {size(scope)}); break;
    case 2:
    case 3: site("if ($0) take($1);", {condition(scope), size(scope)}); break;
    case 4: site("cudaDeviceSynchronize(); take($0);", {size(scope)}); break;
    default: site("take($0);", {size(scope)});
  }
}

void Generator::use(const Scope& scope) {
  // Mostly one of the innermost owner.
  const size_t back = below(oneIn(3) ? scope.uses.size() : 3);
  const Use& chosen = scope.uses[scope.uses.size() - 1 - back];
  write(chosen.pattern, {size(scope), index(scope)}, chosen.kind);
}

void Generator::withOwner(const std::string& declaration, const std::vector<Use>& uses, Scope scope,
                          const std::string& cleanUp) {
  const std::string name = fresh("owner");
  const auto named = [&](const std::string& text) { return fill(text, {"$0", "$1", name}); };
  for (const Use& one : uses) scope.uses.push_back({named(one.pattern), one.kind});
  write("{");
  write(named(declaration));
  {
    const Statement own(*this);
    write(named(uses.front().pattern), {size(scope), index(scope)}, uses.front().kind);
  }
  statements(scope);
  if (!cleanUp.empty()) write(named(cleanUp));
  write("}");
}

// In the patterns of an owner, `$2` is its name.
void Generator::owner(const Scope& scope) {
  switch (below(6)) {
    case 0: withOwner("void* $2 = nullptr;", usesOfPointer("$2"), scope, "cudaFree($2);"); break;
    case 1:
      withOwner("void* $2[4] = {};", usesOfPointer("$2[$1]"), scope,
                "for (void* block : $2) cudaFree(block);");
      break;
    case 2:
      withOwner(oneOf({"Buffer $2[4];", "static Buffer $2[4];"}),
                {{"$2[$1] = Buffer($0);", Line::Site}, {"$2[$1] = Buffer();"}}, scope);
      break;
    case 3:
      withOwner("static Buffer $2; static size_t $2_room = 0;",
                {{"if ($0 > $2_room) { $2_room = $0; $2 = Buffer($2_room); }", Line::Site}}, scope);
      break;
    case 4:
      withOwner("struct $2_link { Buffer buffer; $2_link* next; }* $2 = nullptr;",
                {{"$2 = new $2_link{Buffer($0), $2};", Line::Site},
                 {"if (auto* first = $2) { $2 = first->next; delete first; }"}},
                scope, "while (auto* first = $2) { $2 = first->next; delete first; }");
      break;
    default: withOwner("Buffer $2;", {{"$2 = Buffer($0);", Line::Site}}, scope);
  }
}

}  // namespace vramscope::test
