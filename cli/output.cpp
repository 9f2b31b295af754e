#include "cli/output.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <unistd.h>

#include <set>

#include "cli/terminal.h"
#include "project/discovery/sources.h"
#include "support/error.h"
#include "support/files.h"
#include "support/read_log.h"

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

/// Why `file` must not be written; empty when it may be.
std::string objection(const Path& file) {
  if (isFolder(file)) return "it is a folder";
  if (file.has_parent_path() && !isFolder(file.parent_path()))
    return "the folder " + file.parent_path().string() + " does not exist";
  if (wasRead(file)) return "this command reads it; name another file";
  if (isFile(file) && isSourceFile(resolvePath(".", file)))
    return "it is a source file; name another file";
  return "";
}

/// Checks all the files of a run at once, so that none is written when one must not be.
void checkFiles(const Invocation& invocation, const RunConfig& run) {
  std::vector<std::optional<Path>> files{run.output, run.patch};
  llvm::append_range(files, llvm::make_second_range(invocation.extraOutputs));
  if (!invocation.saveTrace.empty()) files.emplace_back(invocation.saveTrace);
  std::set<Path> taken;
  for (const std::optional<Path>& file : files) {
    if (!file || isStandardOutput(file)) continue;
    std::string reason = objection(*file);
    if (reason.empty())
      if (const std::optional<Path> replaced = replacedFile(*file);
          replaced && !taken.insert(*replaced).second)
        reason = "it is named for two outputs; give each a file of its own";
    if (!reason.empty()) throw UserError("cannot write " + file->string() + ": " + reason);
  }
}

/// The files that the command line names for reading.
void noteInputs(const Invocation& invocation) {
  const Config& config = invocation.config;
  llvm::for_each(llvm::concat<const std::string>(invocation.operands, invocation.rest), noteRead);
  llvm::for_each(invocation.binaries, noteRead);
  for (const std::optional<Path>& file :
       {invocation.configFile, config.gate.baseline, config.build.compileCommands})
    if (file) noteRead(*file);
}

}  // namespace

std::string formatList(const CommandSpec& command) {
  return llvm::join(llvm::map_range(command.formats, formatName), ", ");
}

void checkOutputs(const CommandSpec& command, const Invocation& invocation) {
  const RunConfig& run = invocation.config.run;
  if (run.format) checkFormat(command, *run.format);
  for (const auto& [format, file] : invocation.extraOutputs) checkFormat(command, format);
  noteInputs(invocation);
  checkFiles(invocation, run);
}

void writeOutput(const std::optional<Path>& file, std::string_view content) {
  if (file && !isStandardOutput(file)) return writeFileAtomically(*file, content);
  if (const std::error_code error = writeToDescriptor(STDOUT_FILENO, content))
    throw UserError("cannot write to standard output: " + error.message());
}

void writeReports(const CommandSpec& command, const Invocation& invocation, const RunConfig& run,
                  const Renderer& render) {
  checkFiles(invocation, run);
  const auto write = [&](Format format, const std::optional<Path>& file) {
    writeOutput(file, render(format, isStandardOutput(file) && usesColor(STDOUT_FILENO)));
  };
  for (const auto& [format, file] : invocation.extraOutputs) write(format, file);
  const bool chosen = run.format && llvm::is_contained(command.formats, *run.format);
  write(chosen ? *run.format : command.formats.front(), run.output);
}

}  // namespace vramscope
