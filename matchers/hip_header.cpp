#include "matchers/hip_header.h"

#include <llvm/ADT/StringExtras.h>

#include <set>

#include "analyzer/program/hip_names.h"
#include "support/resources.h"

namespace vramscope {

const std::string& hipNamesHeader() {
  static const std::string kHeader = [] {
    const auto isNamePart = [](char c) { return llvm::isAlnum(c) || c == '_'; };
    std::set<llvm::StringRef> names;
    for (const Resource& file : resources()) {
      llvm::StringRef text = file.content;
      if (!file.name.starts_with("cuda/") && !file.name.starts_with("prelude/")) continue;
      while (!(text = text.drop_until(isNamePart)).empty()) {
        const llvm::StringRef name = text.take_while(isNamePart);
        if (name.starts_with_insensitive("cu") || name.starts_with("__nv_")) names.insert(name);
        text = text.drop_front(name.size());
      }
    }
    std::string header = "#pragma once\n";
    for (const llvm::StringRef name : names)
      if (const std::string own = hip::nameFor(name); !own.empty())
        header += "#define " + own + " " + name.str() + "\n";
    return header;
  }();
  return kHeader;
}

}  // namespace vramscope
