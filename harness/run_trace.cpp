// The `trace` command.

#include <llvm/Support/FileSystem.h>

#include <cstdlib>
#include <fstream>
#include <iostream>

#include "harness/commands.h"
#include "harness/gpu.h"
#include "harness/process.h"
#include "harness/symbolize.h"
#include "reports/wording.h"
#include "support/error.h"
#include "support/files.h"

namespace vramscope {
namespace {

namespace fs = std::filesystem;
using namespace harness;

/// Named by the environment, beside the program in a build folder, or in an installation.
fs::path findTracer() {
  std::error_code error;
  if (const char* named = std::getenv("VRAMSCOPE_TRACER"); named != nullptr && *named != '\0') {
    if (!fs::is_regular_file(named, error))
      throw UserError(std::string("VRAMSCOPE_TRACER names no file: ") + named);
    return fs::absolute(named);
  }
  const fs::path folder =
      fs::path(llvm::sys::fs::getMainExecutable(nullptr, nullptr)).parent_path();
  for (const fs::path& place : {folder, folder / VRAMSCOPE_TRACER_FOLDER})
    if (fs::path tracer = place / "libvramscope-tracer.so"; fs::is_regular_file(tracer, error))
      return tracer;
  throw UserError(
      "this vramscope was built without the CUDA toolkit, so it has no tracer; build one with "
      "`cmake -S harness/tracer -B tracer && cmake --build tracer` and name it in "
      "VRAMSCOPE_TRACER");
}

/// Empties the file, once a byte has shown that the disk has room for another trace.
void startTrace(const fs::path& path) {
  if (std::error_code absent; fs::is_fifo(path, absent))
    throw UserError("cannot trace into the pipe " + path.string() + "; give a file with -o");
  writeFileAtomically(path, "\n");
  if (fs::is_regular_file(path)) fs::resize_file(path, 0);
}

/// Adds source lines while the binaries are at hand, and returns a line on what was recorded.
std::string completeTrace(const fs::path& path) {
  const std::string text = readFile(path);
  Trace trace = parseTrace(text, path.string());
  if (trace.calls.empty()) return "no CUDA call was recorded, so " + path.string() + " is empty";
  const std::string records = sourceRecords(trace, symbolize(trace, {}).stacks);
  // Appending keeps what a process that outlives the command still writes.
  if (!trace.cutShort &&
      !(std::ofstream(path, std::ios::app | std::ios::binary) << records).flush())
    throw UserError("cannot add source lines to " + path.string() + "; is the disk full?");
  return "recorded " + counted(trace.calls.size(), "call") + " of " +
         counted(trace.programs.size(), "process", "processes") + " in " + path.string();
}

}  // namespace

int runTrace(const fs::path& output, const std::vector<std::string>& command) {
  if (command.empty()) throw UserError("there is no command to trace; give it after --");
  if (const std::string reason = whyNoGpu(); !reason.empty())
    throw UserError("there is no GPU to trace on: " + reason +
                    "; record the trace on a GPU host and bring it to `vramscope confirm`");
  const fs::path tracer = findTracer();
  startTrace(output);
  const int status = runCommand(command, {{"CUDA_INJECTION64_PATH", tracer.string()},
                                          {"VRAMSCOPE_TRACE", fs::absolute(output).string()}});
  std::string outcome;
  try {
    outcome = completeTrace(output);
  } catch (const UserError& error) {
    outcome = error.what();  // The command's status is still the one to return.
  }
  std::cerr << "vramscope: " << outcome << "\n";
  return status;
}

}  // namespace vramscope
