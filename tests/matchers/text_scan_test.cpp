#include "matchers/text_scan.h"

#include <gmock/gmock.h>

namespace vramscope::test {
namespace {

using testing::_;
using testing::ElementsAre;
using testing::FieldsAre;

auto mention(const char* name, unsigned line, unsigned column, bool inMacro = false) {
  return FieldsAre(name, _, line, column, inMacro);
}

TEST(TextScan, CommentsAndLiteralsMentionNothing) {
  EXPECT_THAT(scanText("// cudaMalloc \\\ncudaMalloc\n"
                       "/* cudaMalloc */ \"cudaMalloc\" R\"x()\" cudaMalloc)x\" '\"'\n"
                       "#error don't\n"
                       "1'000 cudaFree my_cudaMalloc")
                  .mentions,
              ElementsAre(mention("cudaFree", 5, 7)));
}

TEST(TextScan, AMacroEndsWithItsLastSplicedLine) {
  EXPECT_THAT(scanText("# define GET \\\r\ncudaMalloc /*\n*/ cuda\\\nFree\n/**/ cudaFree").mentions,
              ElementsAre(mention("cudaMalloc", 2, 1, true), mention("cudaFree", 3, 4, true),
                          mention("cudaFree", 5, 6)));
}

TEST(TextScan, LinesEndAsTheyDoForTheCompiler) {
  EXPECT_THAT(scanText("\xEF\xBB\xBF// a\rb\r\nc\n cudaFree").mentions,
              ElementsAre(mention("cudaFree", 4, 2)));
}

TEST(TextScan, AnAllowanceAppliesToItsOwnLineOrTheNextWithCode) {
  EXPECT_THAT(scanText("f(); /* vramscope: allow(a, b): why */\n"
                       "// vramscope: allow(c) because\n\n// more\ng();")
                  .allowances,
              ElementsAre(FieldsAre("a", "why", 1, 1), FieldsAre("b", "why", 1, 1),
                          FieldsAre("c", "because", 2, 5)));
}

}  // namespace
}  // namespace vramscope::test
