// What the analysis does not know is the same in two revisions only if it came about in the same
// way.

#include <regex>

#include "tests/workspace/workspace.h"

namespace vramscope::test {
namespace {

constexpr const char* kPrelude = R"(#include <cuda_runtime_api.h>
#include <pthread.h>
#include <stdio.h>
static pthread_mutex_t gpu;
struct Guard {
  Guard() { pthread_mutex_lock(&gpu); }
  ~Guard() { pthread_mutex_unlock(&gpu); }
};
inline void take() { void* p; cudaMalloc(&p, 8); cudaFree(p); }
inline void times(int count) { Guard lock; for (int k = 0; k < count; ++k) take(); }
inline void beyond(int count) { Guard lock; if (count > 50) take(); }
#define EACH for (int i = 0; i < n; ++i)
#define RUN void run(int* v, int* w, int n)
)";

/// `@a@b@` in the code is `a` in the base and `b` in the head.
struct Edit {
  const char* name;
  const char* code;
};

Outcome check(const Edit& edit) {
  const std::regex both("@([^@]*)@([^@]*)@");
  const Workspace work;
  work.write("a.cpp", kPrelude + std::regex_replace(edit.code, both, "$1") + "\n");
  work.commit();
  work.write("a.cpp", kPrelude + std::regex_replace(edit.code, both, "$2") + "\n");
  return work.run("check . --no-toolkit --base HEAD");
}

TEST(Origins, AnotherComputationIsAnotherUnknown) {
  for (
      const Edit& edit : std::initializer_list<Edit>{
          {"step", "RUN { int c = 0; EACH if (i > 9 && v[i]) c += @1@2@; beyond(c); }"},
          {"start", "RUN { int c = @0@10@; EACH if (v[i]) ++c; times(c); }"},
          {"variable", "RUN { int cut = @5@1@, c = 0; EACH if (v[i] > cut) ++c; times(c); }"},
          {"array", "RUN { int* p = @v@w@; int c = 0; EACH if (p[i]) ++c; times(c); }"},
          {"way out",
           "RUN { int c = 0; EACH { @if (i > 9 && v[i] < 0) break;@@ if (v[i]) ++c; } times(c); }"},
          {"callee",
           "static bool big(int x) { return x > @5@1@; }\n"
           "RUN { int c = 0; EACH if (big(v[i])) ++c; times(c); }"},
          {"member",
           "struct Cuts { int a, b; };\n"
           "RUN { Cuts q{@5@1@, 7}, *p = &q; int c = 0; EACH if (v[i] > p->a) ++c; times(c); }"},
          {"earlier loop",
           "RUN { int c = 0; EACH if (i > 9 && v[i]) c += @1@2@; EACH if (w[i]) ++c; beyond(c); }"},
          {"content", "RUN { EACH v[i] += @1@9@; int c = 0; EACH if (v[i] > 20) ++c; times(c); }"},
          {"recurrence",
           "RUN { Guard lock; unsigned s = 1; EACH { if (s > 99999) take(); if (i > 5) s *= @2@3@; "
           "} }"},
          {"formula",
           "static int lg(int n) { int r = 0; for (; n > 1; n /= @4@2@) ++r; return r; }\n"
           "RUN { times(lg(n)); }"},
          {"kept by unseen code",
           "int most; void other(); RUN { most = @1@9@; other(); times(most); }"},
          {"given to unseen code",
           "int other(const int*); RUN { int x = @1@9@; times(other(&x)); }"},
          {"keys",
           "#include <set>\n"
           "RUN { std::set<int> s; EACH s.insert(@v[i] / 4@v[i]@); Guard lock; for (int k : s) "
           "take(); }"},
          {"callback",
           "static void* cache; void other(void (*)());\n"
           "static void fill() { if (!cache) cudaMalloc(&cache, 8); }\n"
           "RUN { Guard lock; cudaFree(cache); cudaMalloc(&cache, 8);\n"
           "@@cudaFree(cache); cache = nullptr;@ other(fill); }"}}) {
    const Outcome outcome = check(edit);
    EXPECT_NE(outcome.status, 0) << edit.name;
    EXPECT_NE(outcome.out.find("inside `lock`"), std::string::npos) << edit.name << outcome.out;
  }
}

TEST(Origins, WhatOneCallLeavesToTheNextIsCompared) {
  const std::string state = "static void *p, *spare; static int room, calls; RUN { Guard lock; ";
  const std::string grows = "if (n > room) { cudaFree(p); cudaMalloc(&p, room = ";
  for (const auto& [code, status] : std::vector<std::pair<std::string, int>>{
           {grows + "@2 * n@n@); } }", 1},
           {grows + "@n@2 * n@); } }", 0},
           {grows + "n); } if (++calls % @1000@2@ == 0) room = 0; }", 1},
           {"if (!p) cudaMalloc(&p, 8); @@void* used = p; p = spare; spare = used;@ }", 1}})
    EXPECT_EQ(check({"", (state + code).c_str()}).status, status) << code;
}

TEST(Origins, WhatDoesNotBearOnAnUnknownMayChange) {
  for (const Edit& edit : std::initializer_list<Edit>{
           {"names", "RUN { int @c@found@ = 0; EACH if (v[i]) ++@c@found@; times(@c@found@); }"},
           {"spelling",
            "RUN { int c = 0; @EACH { if (v[i]) c++; }@int i = 0; while (i < n) { if (v[i]) c += "
            "1; "
            "i++; }@ times(c); }"},
           {"another sum",
            "RUN { int c = 0, s = 0; EACH { if (v[i]) ++c; @@s += v[i];@ } *w = s; times(c); }"},
           {"check", "RUN { @@if (!v) return;@ int c = 0; EACH if (v[i]) ++c; times(c); }"},
           {"another member",
            "struct Tally { int big = 0; long all = 0; };\n"
            "RUN { Tally t, *p = &t; EACH { @@p->all += v[i];@ if (v[i]) ++p->big; } times(t.big); "
            "}"},
           {"unseen call",
            "int most; void other(); RUN { most = 3; other(); @@other();@ times(most); }"},
           {"log", "RUN { int c = 0; EACH { if (v[i]) ++c; @@printf(\"%d\", i);@ } times(c); }"},
           {"moved",
            "static int count(int* v, int n) { int c = 0; EACH if (v[i]) ++c; return c; }\n"
            "RUN { @int c = 0; EACH if (v[i]) ++c;@int c = count(v, n);@ times(c); }"},
           {"layout",
            "struct Cuts { @@long z = 3;@ int a = 5; };\n"
            "RUN { Cuts q, *p = &q; int c = 0; EACH if (v[i] > p->a) ++c; times(c); }"},
           {"formula",
            "static int @lg@bits@(int n) { int r = 0; for (; n > 1; n /= 2) ++r; return r; }\n"
            "RUN { times(@lg@bits@(n)); }"}})
    EXPECT_EQ(check(edit).status, 0) << edit.name;
}

}  // namespace
}  // namespace vramscope::test
