#include "cli/parse_errors.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>

#include "cli/terminal.h"

namespace vramscope {
namespace {

/// Later errors mostly follow from the first few, and the map lists them all.
constexpr size_t kErrorsShown = 10;

bool isMissingHeader(const Gap& gap) {
  return gap.kind == GapKind::Parse && llvm::StringRef(gap.message).contains("file not found");
}

}  // namespace

bool printParseErrors(const Map& map, const Project& project, bool errorsShown) {
  size_t errors = 0;
  for (const Gap& gap : map.coverage.gaps)
    if (gap.kind == GapKind::Parse && ++errors <= kErrorsShown && !errorsShown)
      printError(gap.message, gap.at);
  if (errors > kErrorsShown && !errorsShown)
    printNote(std::to_string(errors - kErrorsShown) + " more errors");
  const auto missing = llvm::find_if(map.coverage.gaps, isMissingHeader);
  if (missing != map.coverage.gaps.end())
    printNote(
        "name a missing header's folder after `--`, as in `-- -Iinclude`, or with --dep "
        "NAME=DIR; or give the build's compile_commands.json with -p DIR; or leave the unit "
        "out, as in `--exclude " +
        shellQuote(missing->subject) + "`. The units were found by " + project.foundBy + ".");
  return errors != 0;
}

}  // namespace vramscope
