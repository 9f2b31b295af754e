#include "cli/output.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <unistd.h>

#include "cli/terminal.h"
#include "support/error.h"
#include "support/files.h"

namespace vramscope {
namespace {

bool isStandardOutput(const std::optional<Path>& file) {
  return !file || *file == "-" || *file == "/dev/stdout";
}

void checkFormat(const CommandSpec& command, Format format) {
  if (!llvm::is_contained(command.formats, format))
    throw UserError("`" + std::string(command.name) + "` has no format " + formatName(format) +
                    "; choose from: " + formatList(command));
}

void checkFile(const std::optional<Path>& file) {
  if (!file || isStandardOutput(file)) return;
  if (isFolder(*file)) throw UserError("cannot write " + file->string() + ": it is a folder");
  if (file->has_parent_path() && !isFolder(file->parent_path()))
    throw UserError("cannot write " + file->string() + ": the folder " +
                    file->parent_path().string() + " does not exist");
}

}  // namespace

std::string formatList(const CommandSpec& command) {
  return llvm::join(llvm::map_range(command.formats, formatName), ", ");
}

void checkOutputs(const CommandSpec& command, const Invocation& invocation) {
  const RunConfig& run = invocation.config.run;
  if (run.format) checkFormat(command, *run.format);
  checkFile(run.output);
  for (const auto& [format, file] : invocation.extraOutputs) {
    checkFormat(command, format);
    checkFile(file);
  }
}

void writeOutput(const std::optional<Path>& file, std::string_view content) {
  if (file && !isStandardOutput(file)) return writeFileAtomically(*file, content);
  if (const std::error_code error = writeToDescriptor(STDOUT_FILENO, content))
    throw UserError("cannot write to standard output: " + error.message());
}

void writeReports(const CommandSpec& command, const Invocation& invocation, const RunConfig& run,
                  const Renderer& render) {
  const auto write = [&](Format format, const std::optional<Path>& file) {
    writeOutput(file, render(format, isStandardOutput(file) && usesColor(STDOUT_FILENO)));
  };
  for (const auto& [format, file] : invocation.extraOutputs) write(format, file);
  const bool chosen = run.format && llvm::is_contained(command.formats, *run.format);
  write(chosen ? *run.format : command.formats.front(), run.output);
}

}  // namespace vramscope
