#include "matchers/batches.h"

#include <clang/Lex/Lexer.h>
#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Path.h>

#include <algorithm>
#include <map>

#include "matchers/text_scan.h"

namespace vramscope {
namespace {

/// What a file begins with, comments aside.
struct Beginning {
  bool isGuarded = false;
  std::string include;  ///< The file of an `#include "name"` that follows.
};

Beginning readBeginning(llvm::StringRef text) {
  clang::Lexer lexer({}, scanLanguage(), text.begin(), text.begin(), text.end());
  auto next = [&] {
    clang::Token token{};
    lexer.LexFromRawLexer(token);
    return llvm::StringRef(lexer.getBufferLocation() - token.getLength(), token.getLength());
  };
  Beginning found;
  for (;;) {
    const llvm::StringRef directive = next() == "#" ? next() : "";
    llvm::StringRef operand = next();
    if (directive == "include" && operand.consume_front("\"") && operand.consume_back("\""))
      return {found.isGuarded, operand.str()};
    const bool guards = directive == "pragma" ? operand == "once"
                                              : directive == "ifndef" && next() == "#" &&
                                                    next() == "define" && next() == operand;
    if (!guards || std::exchange(found.isGuarded, true)) break;
  }
  return found;
}

/// Follows leading includes, as far as each is found beside the file that has it.
class LeadIns {
 public:
  std::vector<std::string> of(const std::string& unit) {
    std::vector<std::string> files;
    for (std::string file = unit; !file.empty() && !llvm::is_contained(files, file);
         file = beginningOf(file).include)
      files.push_back(file);
    return files;
  }

  const Beginning& beginningOf(const std::string& file) {
    const auto [entry, isNew] = known_.try_emplace(file);
    Beginning& found = entry->second;
    if (!isNew) return found;
    if (const auto buffer = llvm::MemoryBuffer::getFile(file))
      found = readBeginning((*buffer)->getBuffer());
    llvm::SmallString<256> spelled(llvm::sys::path::parent_path(file));
    llvm::sys::path::append(spelled, found.include);
    llvm::SmallString<256> path = spelled;
    llvm::sys::path::remove_dots(path, /*remove_dot_dot=*/true);
    const bool exists =
        llvm::sys::fs::is_regular_file(path) && llvm::sys::fs::equivalent(path, spelled);
    found.include = exists ? path.str().str() : "";
    return found;
  }

 private:
  llvm::StringMap<Beginning> known_;
};

std::string settingsOf(const UnitRequest& request) {
  std::vector<std::string> parts = request.flags;
  llvm::append_values(parts, request.directory, std::to_string(static_cast<int>(request.language)));
  for (const SourceRoot& root : request.roots)
    llvm::append_values(parts, root.name, root.directory);
  for (const auto& [path, text] : request.standIns) llvm::append_values(parts, path, text);
  return llvm::join(parts, "\n");
}

}  // namespace

std::vector<Batch> findBatches(std::span<const UnitRequest> requests) {
  using Key = std::pair<std::string, std::string>;
  LeadIns leadIns;
  std::map<Key, size_t> users;
  for (const UnitRequest& request : requests)
    for (const std::string& file : leadIns.of(request.file))
      if (leadIns.beginningOf(file).isGuarded) ++users[{settingsOf(request), file}];

  llvm::MapVector<Key, Batch, std::map<Key, unsigned>> batches;
  for (const auto [index, request] : llvm::enumerate(requests)) {
    const std::string settings = settingsOf(request);
    std::vector<std::string> files = leadIns.of(request.file);
    auto count = [&](const std::string& file) { return users[{settings, file}]; };
    const auto common = std::ranges::max_element(files.begin() + 1, files.end(), {}, count);
    const std::string header = common != files.end() && count(*common) > 1 ? *common : "";
    if (header.empty() && request.language != Language::Cuda) continue;
    files.erase(header.empty() ? files.begin() + 1 : common, files.end());
    Batch& batch = batches[{settings, header}];
    batch.header = header;
    batch.members.push_back({index, std::move(files)});
  }
  const auto found = llvm::make_second_range(batches);
  return {found.begin(), found.end()};
}

}  // namespace vramscope
