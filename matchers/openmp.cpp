#include "matchers/openmp.h"

#include <llvm/ADT/StringExtras.h>

namespace vramscope {
namespace {

constexpr llvm::StringLiteral kSeparators = " \t\r\n\\,";

struct Word {
  llvm::StringRef name;
  llvm::StringRef arguments;
};

llvm::SmallVector<Word> wordsOf(llvm::StringRef text) {
  llvm::SmallVector<Word> words;
  for (;;) {
    text = text.ltrim(kSeparators);
    Word word{text.take_while([](char c) { return llvm::isAlnum(c) || c == '_'; })};
    if (word.name.empty()) return words;
    text = text.drop_front(word.name.size()).ltrim();
    size_t end = 0;
    for (int depth = 0; text.starts_with("(") && end < text.size() && (end == 0 || depth > 0);
         ++end)
      depth += static_cast<int>(text[end] == '(') - static_cast<int>(text[end] == ')');
    if (end != 0) word.arguments = text.slice(1, end - 1).trim();
    text = text.drop_front(end);
    words.push_back(word);
  }
}

bool isOneOf(llvm::StringRef name, std::initializer_list<llvm::StringRef> names) {
  return llvm::is_contained(names, name);
}

llvm::StringRef constructOf(llvm::StringRef first, llvm::StringRef second) {
  const auto shares = [](llvm::StringRef word) {
    return isOneOf(word, {"for", "sections", "loop", "taskloop"});
  };
  if (first == "parallel") return shares(second) ? "omp parallel for" : "omp parallel";
  if (shares(first)) return "omp for";
  if (isOneOf(first, {"single", "master", "masked"})) return "omp single";
  if (isOneOf(first, {"task", "target", "teams"})) return "omp task";
  return first == "critical" ? "omp critical" : "";
}

}  // namespace

std::optional<SourceIndex::Region> OpenMpPragmas::read(llvm::StringRef line) {
  const llvm::SmallVector<Word> words = wordsOf(line);
  if (words.size() < 2 || words[0].name != "omp") return std::nullopt;
  hasThreadPrivate_ |= words[1].name == "threadprivate";
  SourceIndex::Region region{constructOf(words[1].name, words.size() > 2 ? words[2].name : "")};
  if (region.construct.empty()) return std::nullopt;
  if (hasThreadPrivate_) region.unsupported = "omp threadprivate";
  for (const auto& [name, arguments] : llvm::drop_begin(words)) {
    if (name == "num_threads") {
      region.threads = arguments.str();
    } else if (name == "if") {
      region.mayBeSerial = true;
    } else if (isOneOf(name, {"private", "firstprivate"})) {
      llvm::SmallVector<llvm::StringRef> variables;
      llvm::SplitString(arguments, variables, kSeparators);
      for (const llvm::StringRef variable : variables)
        region.privates.emplace_back(variable, name != "private");
    } else if (constructOf(name, "").empty() || isOneOf(name, {"target", "teams"})) {
      // One thread that does all the work on the shared variables comes to what these describe.
      if (!isOneOf(name, {"shared", "default", "reduction", "lastprivate", "schedule", "collapse",
                          "ordered", "nowait", "proc_bind", "simd", "simdlen", "safelen", "aligned",
                          "untied", "hint", "depend"}) &&
          region.unsupported.empty())
        region.unsupported = "omp " + name.str();
    }
  }
  return region;
}

}  // namespace vramscope
