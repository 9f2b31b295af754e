#include "cli/terminal.h"

#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Process.h>
#include <llvm/Support/raw_ostream.h>
#include <unistd.h>

#include <cstdio>
#include <memory>

#include "project/paths.h"
#include "reports/terminal.h"

namespace vramscope {
namespace {

using Color = llvm::raw_ostream::Colors;

constexpr std::string_view kClearLine = "\r\033[K";
/// A line that wraps cannot be rewritten.
constexpr size_t kProgressWidth = 72;

bool isTerminal(int descriptor) {
  return llvm::sys::Process::FileDescriptorIsDisplayed(descriptor) && environment("TERM") != "dumb";
}

void print(std::string_view label, Color color, std::string_view message, const Location& at) {
  std::string line;
  llvm::raw_string_ostream out(line);
  out.enable_colors(usesColor(STDERR_FILENO));
  out << (at.file.empty() ? "vramscope" : terminal::printable(at.file));
  if (at.line != 0) out << ':' << at.line << ':' << at.column;
  (out << ": ").changeColor(color, /*Bold=*/true) << label << ": ";
  out.resetColor() << message << '\n';
  // A message that cannot be written does not change the exit status.
  static_cast<void>(std::fputs(line.c_str(), stderr));
}

struct ProgressLine {
  ~ProgressLine() { show(""); }

  /// One write of the C library, because the two sides of `check` are analysed by two threads.
  void show(std::string_view text) const {
    const std::string line = std::string(kClearLine).append(text.substr(0, kProgressWidth));
    static_cast<void>(std::fputs(line.c_str(), stderr));
  }
};

}  // namespace

bool usesColor(int descriptor) {
  if (!environment("NO_COLOR").empty()) return false;
  const std::string forced = environment("CLICOLOR_FORCE");
  return (!forced.empty() && forced != "0") || isTerminal(descriptor);
}

bool streamsAreJoined() {
  llvm::sys::fs::file_status out;
  llvm::sys::fs::file_status errors;
  return !llvm::sys::fs::status(STDOUT_FILENO, out) &&
         !llvm::sys::fs::status(STDERR_FILENO, errors) && llvm::sys::fs::equivalent(out, errors);
}

void printError(std::string_view message, const Location& at) {
  // Only an error that has no place may run over several lines.
  print("error", Color::RED, at.file.empty() ? std::string(message) : terminal::printable(message),
        at);
}

void printWarning(std::string_view message, const Location& at) {
  print("warning", Color::MAGENTA, terminal::printable(message), at);
}

void printNote(std::string_view message, const Location& at) {
  print("note", Color::CYAN, terminal::printable(message), at);
}

std::function<void(std::string_view)> progressLine() {
  if (!isTerminal(STDERR_FILENO)) return [](std::string_view /*text*/) {};
  return [line = std::make_shared<ProgressLine>()](std::string_view text) { line->show(text); };
}

}  // namespace vramscope
