// Statements that go through the C++ library.

#include "tests/differential/generator.h"

namespace vramscope::test {

void Generator::container(const Scope& scope) {
  struct Form {
    const char* header;
    const char* declaration;
    std::vector<Use> uses;
  };
  const std::vector<Use> ofSequence = {{"$2.emplace_back($0);", Line::Site},
                                       {"$2.push_back(Buffer($0));", Line::Site},
                                       {"if (!$2.empty()) $2.pop_back();"},
                                       {"if ($2.size() > 2) $2.clear();"},
                                       {"if ($2.size() > 3) $2.resize(1);"}};
  const std::vector<Use> ofTable = {{"$2.try_emplace($0, $0);", Line::Site},
                                    {"$2[$1] = Buffer($0);", Line::Site},
                                    {"if (!$2.count($1)) $2.emplace($1, Buffer($0));", Line::Site},
                                    {"$2.erase($1);"}};
  const std::vector<Form> forms = {
      {"vector", "std::vector<Buffer> $2;", ofSequence},
      {"vector", "std::vector<Buffer> $2; $2.reserve(4);", ofSequence},
      {"list", "std::list<Buffer> $2;", ofSequence},
      {"map", "std::map<size_t, Buffer> $2;", ofTable},
      {"map", "static std::map<size_t, Buffer> $2;", ofTable},
      {"memory",
       "std::unique_ptr<Buffer> $2;",
       {{"$2 = std::make_unique<Buffer>($0);", Line::Site},
        {"$2.reset(new Buffer($0));", Line::Site},
        {"$2.reset();"}}},
      {"memory",
       "std::shared_ptr<Buffer> $2, $2_copy;",
       {{"$2 = std::make_shared<Buffer>($0);", Line::Site},
        {"$2_copy = $2;"},
        {"$2.reset();"},
        {"$2.swap($2_copy);"}}},
      {"optional", "std::optional<Buffer> $2;", {{"$2.emplace($0);", Line::Site}, {"$2.reset();"}}},
      {"variant",
       "std::variant<int, Buffer> $2;",
       {{"$2.emplace<Buffer>($0);", Line::Site}, {"$2 = 0;"}}},
  };
  const Form& form = forms[below(forms.size())];
  program_.headers.insert(form.header);
  withOwner(form.declaration, form.uses, scope);
}

void Generator::algorithm(const Scope& scope) {
  struct Form {
    const char* opening;
    const char* result;
  };
  // `$0` is an array of five numbers, and `$1` the lambda's parameter.
  static constexpr auto kForms = std::to_array<Form>({
      {"std::for_each($0, $0 + 5, [&](size_t $1) {", "return;"},
      {"std::transform($0, $0 + 5, $0, [&](size_t $1) {", "return $1 + 9;"},
      {"$0[0] = std::count_if($0, $0 + 5, [&](size_t $1) {", "return $1 > 2;"},
      {"$0[0] = std::any_of($0, $0 + 5, [&](size_t $1) {", "return $1 == 4;"},
      {"$0[0] = *std::find_if($0, $0 + 5, [&](size_t $1) {", "return $1 > 3;"},
      {"$0[0] = std::accumulate($0, $0 + 5, size_t{0}, [&](size_t sum, size_t $1) {",
       "return sum + $1;"},
      {"$0[0] = *std::max_element($0, $0 + 5, [&](size_t $1, size_t other) {",
       "return $1 < other;"},
      {"std::sort($0, $0 + 5, [&](size_t $1, size_t other) {", "return $1 > other;"},
  });
  program_.headers.insert({"algorithm", "numeric"});
  const Form& form = kForms[below(kForms.size())];
  const Words parts = {fresh("items"), fresh("turn"), oneOf(scope.sizes)};
  Scope inner = scope;
  inner.exits.clear();
  inner.turns *= 10;
  inner.counters.push_back({parts[1], 5});
  write("{");
  write("size_t $0[] = {3, 1, 4, 0, 5};", parts);
  block(fill(form.opening, parts), inner, fill(form.result, parts));
  write("});");
  write("$2 = ($0[0] + 1) * 512;", parts);
  write("}");
}

void Generator::storedCallable(const Scope& scope) {
  program_.headers.insert({"functional", "vector"});
  const std::string name = fresh("helper");
  const bool several = oneIn(2);
  write("{");
  write(several ? "std::vector<std::function<int()>> $0;" : "std::function<int()> $0;", {name});
  for (int count = 0; count < 2; ++count) {
    const Statement own(*this);
    write(several ? "$1$0.push_back([&] {" : "$1$0 = [&] {",
          {name, oneIn(2) ? "" : "if (" + condition(scope) + ") "});
    body(scope);
    write(several ? "});" : "};");
  }
  write(several ? "for (const auto& task : $0) task();" : "if ($0) $0();", {name});
  write("}");
}

}  // namespace vramscope::test
