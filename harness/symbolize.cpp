#include "harness/symbolize.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/DebugInfo/Symbolize/Symbolize.h>
#include <llvm/Object/BuildID.h>
#include <llvm/Object/ObjectFile.h>

#include <algorithm>
#include <map>
#include <set>

#include "harness/libraries.h"
#include "support/error.h"

namespace vramscope::harness {
namespace {

namespace fs = std::filesystem;

/// Nothing for a file that is not an object file.
std::optional<std::string> buildIdOf(const fs::path& path) {
  auto object = llvm::object::ObjectFile::createObjectFile(path.string());
  if (!object) {
    llvm::consumeError(object.takeError());
    return std::nullopt;
  }
  return llvm::toHex(llvm::object::getBuildID(object->getBinary()), /*LowerCase=*/true);
}

llvm::symbolize::LLVMSymbolizer::Options symbolizerOptions() {
  llvm::symbolize::LLVMSymbolizer::Options options;
  options.PrintFunctions = llvm::DINameKind::ShortName;
  return options;
}

/// Where `module` would be in a file or folder that the user names.
fs::path candidateIn(const fs::path& given, const Module& module) {
  return fs::is_directory(given) ? given / fs::path(module.path).filename() : given;
}

/// Without a build id, only its name tells a binary.
bool isCopy(const fs::path& file, const Module& module) {
  return buildIdOf(file) == module.buildId &&
         (!module.buildId.empty() || file.filename() == fs::path(module.path).filename());
}

/// Throws UserError unless `given` is or holds a traced binary, and no other build of one.
void checkGiven(const fs::path& given, const Trace& trace) {
  const std::string option = "--binary " + given.string();
  if (std::error_code error; !fs::exists(given, error))
    throw UserError(option + ": there is no such file or folder");
  std::set<fs::path> copies;
  for (const Module& module : trace.modules)
    if (const fs::path file = candidateIn(given, module); isCopy(file, module)) copies.insert(file);
  for (const Module& module : trace.modules) {
    const fs::path file = candidateIn(given, module);
    if (file.filename() == fs::path(module.path).filename() && !copies.contains(file) &&
        !isClosedModule(module) && buildIdOf(file))
      throw UserError(option + ": " + file.filename().string() +
                      " is another build than the traced one, whose build id is " +
                      (module.buildId.empty() ? "empty" : module.buildId) +
                      "; give that copy, or record the trace again");
  }
  // A folder is only a place to look, and a trace with lines needs nothing from it.
  const bool hasLines =
      std::ranges::any_of(trace.stacks, [](const Stack& stack) { return !stack.frames.empty(); });
  if (copies.empty() && !(hasLines && fs::is_directory(given)))
    throw UserError(
        option + (fs::is_directory(given) ? " holds" : " is") +
        " none of the traced binaries; give a copy of the program that ran, or its folder");
}

class Resolver {
 public:
  Resolver(std::span<const fs::path> binaries, std::vector<std::string>& problems)
      : binaries_(binaries), problems_(problems), symbolizer_(symbolizerOptions()) {}

  void append(const Module& module, uint64_t offset, std::vector<SourceFrame>& frames) {
    const auto [binary, isNew] = located_.try_emplace({module.path, module.buildId});
    if (isNew && !isClosedModule(module)) binary->second = locate(module);
    if (binary->second.empty()) return;
    auto info = symbolizer_.symbolizeInlinedCode(
        binary->second, {offset, llvm::object::SectionedAddress::UndefSection});
    if (!info) return llvm::consumeError(info.takeError());
    for (uint32_t i = 0; i < info->getNumberOfFrames(); ++i) {
      const llvm::DILineInfo& frame = info->getFrame(i);
      const bool named = frame.FunctionName != llvm::DILineInfo::BadString;
      if (frame.Line != 0 || named)
        frames.push_back(
            {frame.Line != 0 ? frame.FileName : "", frame.Line, named ? frame.FunctionName : ""});
    }
  }

 private:
  std::string locate(const Module& module) {
    const fs::path name = fs::path(module.path).filename();
    std::vector<fs::path> candidates;
    for (const fs::path& given : binaries_) candidates.push_back(candidateIn(given, module));
    candidates.emplace_back(module.path);

    bool rebuilt = false;
    for (const fs::path& candidate : candidates) {
      if (isCopy(candidate, module)) return candidate.string();
      rebuilt = rebuilt || (candidate.filename() == name && buildIdOf(candidate));
    }
    problems_.push_back(
        "`" + name.string() +
        (rebuilt ? "` was rebuilt after the trace was recorded" : "` is not where it ran") +
        "; name the traced copy with `--binary`.");
    return "";
  }

  std::span<const fs::path> binaries_;
  std::vector<std::string>& problems_;
  llvm::symbolize::LLVMSymbolizer symbolizer_;
  std::map<std::pair<std::string, std::string>, std::string> located_;
};

}  // namespace

Symbolized symbolize(Trace& trace, std::span<const fs::path> binaries) {
  for (const fs::path& given : binaries) checkGiven(given, trace);
  Symbolized result;
  Resolver resolver(binaries, result.problems);
  for (size_t index = 0; index < trace.stacks.size(); ++index) {
    Stack& stack = trace.stacks[index];
    if (!stack.frames.empty()) continue;
    for (const Address& address : stack.addresses)
      resolver.append(trace.modules[address.module], address.offset, stack.frames);
    if (std::ranges::any_of(stack.frames, [](const SourceFrame& frame) { return frame.line != 0; }))
      result.stacks.push_back(index);
  }
  return result;
}

}  // namespace vramscope::harness
