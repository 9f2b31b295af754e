#include "reports/size_names.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

namespace vramscope {
namespace {

bool isInName(char c) { return llvm::isAlnum(c) || c == '_' || c == '\'' || !llvm::isASCII(c); }

/// Where `name` next stands as a whole word, and not as a member of something else.
size_t findName(const std::string& text, const std::string& name, size_t from = 0) {
  for (size_t at = text.find(name, from); at != std::string::npos; at = text.find(name, at + 1)) {
    const size_t end = at + name.size();
    if ((at == 0 || (!isInName(text[at - 1]) && text[at - 1] != '.')) &&
        (end == text.size() || !isInName(text[end])))
      return at;
  }
  return std::string::npos;
}

void rename(std::string& text, const std::string& from, const std::string& to) {
  for (size_t at = findName(text, from); at != std::string::npos;
       at = findName(text, from, at + to.size()))
    text.replace(at, from.size(), to);
}

}  // namespace

Size withSourceNames(Size size) {
  for (auto [index, step] : llvm::enumerate(size.where)) {
    const size_t suffix = step.name.rfind("_at_" + std::to_string(step.at.line));
    if (suffix == std::string::npos || suffix == 0) continue;
    std::vector<std::string*> later{&size.expr, &size.cases};
    for (Definition& next : llvm::drop_begin(size.where, index + 1))
      later.insert(later.end(), {&next.name, &next.expr});
    std::string name = step.name.substr(0, suffix);
    const auto needsName = [&](const std::string* text) {
      return findName(*text, name) != std::string::npos;
    };
    while (llvm::any_of(later, needsName)) name += '\'';
    for (std::string* text : later) rename(*text, step.name, name);
    step.name = name;
  }
  return size;
}

}  // namespace vramscope
