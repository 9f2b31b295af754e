// Functions whose body the analyzer is not shown. They do only what another unit could, and
// allocate nothing themselves.

#include "tests/differential/generator.h"

namespace vramscope::test {

void Generator::unseenWrite(const Scope& scope) {
  struct Form {
    const char* declaration;
    const char* definition;
    const char* call;
  };
  // `$0` is the function, `$1` a constant, `$2` a size and `$3` a flag.
  static constexpr auto kForms = std::to_array<Form>({
      {"void $0();", "void $0() { limit = $1; }", "$0();"},
      {"void $0(size_t* out);", "void $0(size_t* out) { *out = $1; }", "$0(&$2);"},
      {"void $0(bool& out);", "void $0(bool& out) { out = !out; }", "$0($3);"},
      {"size_t $0();", "size_t $0() { return $1; }", "$2 = $0();"},
      {"struct $0_job { size_t* out; }; void $0(const $0_job& job);",
       "void $0(const $0_job& job) { *job.out = $1; }", "$0({&$2});"},
      {"void $0_keep(size_t* out); void $0();",
       "static size_t* $0_kept; void $0_keep(size_t* out) { $0_kept = out; } "
       "void $0() { *$0_kept = $1; }",
       "{ size_t kept = 1; $0_keep(&kept); kept = 16; $0(); $2 = kept; }"},
      {"extern void (*$0)(size_t*);", "void (*$0)(size_t*) = [](size_t* out) { *out = $1; };",
       "$0(&$2);"},
      {"struct $0_base { virtual void tune(size_t& out) { out = 8; } }; $0_base& $0();",
       "$0_base& $0() { static struct : $0_base { void tune(size_t& out) { out = $1; } } own; "
       "return own; }",
       "$0().tune($2);"},
  });
  const Form& form = kForms[below(kForms.size())];
  const Words parts = {fresh("unseen"), constant(), oneOf(scope.sizes), oneOf(scope.flags)};
  declare(form.declaration, parts);
  declare(form.definition, parts, Line::Hidden);
  write(form.call, parts);
}

void Generator::unseenCallback(const Scope& scope) {
  Scope repeated = scope;
  repeated.turns *= 3;
  const Words parts = {fresh("unseen"), function(repeated, 3), oneOf(scope.sizes),
                       std::to_string(below(4))};
  if (oneIn(2)) {
    declare("void $0(int (*callback)(size_t&, size_t), size_t& size);", parts);
    declare(
        "void $0(int (*callback)(size_t&, size_t), size_t& size) { "
        "for (size_t i = 0; i < $3; ++i) callback(size, i); }",
        parts, Line::Hidden);
    write("$0($1, $2);", parts);
    return;
  }
  declare("void $0_enrol(int (*callback)(size_t&, size_t)); void $0();", parts);
  declare(
      "static int (*$0_kept)(size_t&, size_t); "
      "void $0_enrol(int (*callback)(size_t&, size_t)) { $0_kept = callback; } "
      "void $0() { size_t size = 640; $0_kept(size, $3); }",
      parts, Line::Hidden);
  write("$0_enrol($1);", parts);
  statements(scope);
  write("$0();", parts);
}

}  // namespace vramscope::test
