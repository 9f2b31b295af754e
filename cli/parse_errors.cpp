#include "cli/parse_errors.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include <set>

#include "cli/terminal.h"

namespace vramscope {
namespace {

/// Later errors mostly follow from the first few, and the map lists them all.
constexpr size_t kErrorsShown = 10;

bool isMissingHeader(const Gap& gap) {
  return gap.kind == GapKind::Parse && llvm::StringRef(gap.message).contains("file not found");
}

/// The command with which the project's own build tells its flags.
std::string howToGetFlags(const Project& project) {
  if (llvm::StringRef(project.foundBy).ends_with(".json")) return "";
  for (const Path& folder : enclosingFolders(project.root))
    for (const auto& [file, command] :
         {std::pair("CMakeLists.txt", "cmake -B build -DCMAKE_EXPORT_COMPILE_COMMANDS=ON"),
          std::pair("meson.build", "meson setup build"), std::pair("Makefile", "bear -- make"),
          std::pair("makefile", "bear -- make"), std::pair("setup.py", "bear -- pip install .")})
      if (isFile(folder / file))
        return ". To use the build's own flags, run `" + std::string(command) + "` in " +
               folder.string() + ", and then this command again";
  return ". Give the build's flags after `--`, or its compile_commands.json with -p DIR";
}

}  // namespace

bool printParseErrors(const Map& map, const Project& project, bool errorsShown) {
  size_t errors = 0;
  for (const Gap& gap : map.coverage.gaps)
    if (gap.kind == GapKind::Parse && ++errors <= kErrorsShown && !errorsShown)
      printError(gap.message, gap.at);
  if (errors > kErrorsShown && !errorsShown)
    printNote(std::to_string(errors - kErrorsShown) + " more errors");
  std::set<std::string> headers;
  for (const Gap& gap : map.coverage.gaps)
    if (isMissingHeader(gap)) headers.insert(llvm::StringRef(gap.message).split(' ').first.str());
  if (!headers.empty())
    printNote(
        "missing: " + llvm::join(headers, ", ") +
        ". Install them, or name their folder after `--`, as in `-- -Iinclude`, or with --dep "
        "NAME=DIR; or leave the unit out, as in `--exclude " +
        shellQuote(llvm::find_if(map.coverage.gaps, isMissingHeader)->subject) + "`");
  if (errors != 0) printNote("the units were found by " + project.foundBy + howToGetFlags(project));
  return errors != 0;
}

}  // namespace vramscope
