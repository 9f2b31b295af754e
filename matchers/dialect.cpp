#include "matchers/dialect.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Regex.h>

#include <algorithm>

namespace vramscope {
namespace {

/// Whether `rest` begins with a name such as `T::` or `T<U>::`.
bool startsQualifiedName(llvm::StringRef rest) {
  const llvm::StringRef after =
      rest.drop_while([](char c) { return llvm::isAlnum(c) || c == '_'; });
  if (after.size() == rest.size()) return false;
  if (after.starts_with("<")) return after.take_front(after.find_first_of(";{\n")).contains(">::");
  return after.starts_with("::");
}

/// nvcc takes `= class T::alias` for `= typename T::alias`.
std::string acceptElaboratedAliases(std::string_view source) {
  const llvm::StringRef text(source);
  const llvm::StringRef keyword = "class ";
  std::string result;
  size_t copied = 0;
  for (size_t at = text.find(keyword); at != llvm::StringRef::npos;
       at = text.find(keyword, at + 1)) {
    if (!text.take_front(at).rtrim().ends_with("=")) continue;
    if (!startsQualifiedName(text.drop_front(at + keyword.size()).ltrim())) continue;
    result.append(text.slice(copied, at)).append("typename ");
    copied = at + keyword.size();
  }
  return result.append(text.drop_front(copied));
}

/// nvcc reads `template <class U> friend void f<U>(int);` as befriending the template. This blanks
/// the arguments after the name.
std::string acceptPartialFriends(std::string source) {
  const llvm::StringRef text(source);
  const llvm::StringRef keyword = "friend ";
  for (size_t at = text.find(keyword); at != llvm::StringRef::npos;
       at = text.find(keyword, at + 1)) {
    const llvm::StringRef before = text.take_front(at).rtrim();
    const size_t end = text.find_first_of("(;{", at);
    const llvm::StringRef head = text.slice(at, end).rtrim();
    if (!before.ends_with(">") || end == llvm::StringRef::npos || text[end] != '(' ||
        !head.ends_with(">") || head.contains("operator") ||
        !before.substr(before.find_last_of(";{}") + 1).contains("template"))
      continue;
    size_t open = head.size();
    for (int depth = 0; open > 0 && (open == head.size() || depth > 0); --open)
      depth += static_cast<int>(head[open - 1] == '>') - static_cast<int>(head[open - 1] == '<');
    // `std::function<void(int)> f` has a parenthesis before its name.
    if (open == 0 || head.count('<') != head.count('>')) continue;
    for (size_t i = at + open; i < at + head.size(); ++i)
      if (source[i] != '\n') source[i] = ' ';
  }
  return source;
}

/// Visual Studio's formatter writes a launch as `kernel << <1, 2 >> > (x)`, which nvcc takes.
std::string acceptSpacedChevrons(std::string source) {
  const llvm::StringRef text(source);
  const auto close = [&](size_t from, size_t to, char chevron) {
    std::stable_partition(source.begin() + static_cast<ptrdiff_t>(from),
                          source.begin() + static_cast<ptrdiff_t>(to),
                          [&](char c) { return c == chevron; });
  };
  for (size_t at = text.find("<<"); at != llvm::StringRef::npos; at = text.find("<<", at + 2)) {
    const size_t third = text.find_first_not_of(" \t", at + 2);
    if (third == llvm::StringRef::npos || text[third] != '<' ||
        text.take_front(at).rtrim().ends_with("operator"))
      continue;
    static const llvm::Regex kEnd(">[ \t]*>[ \t]*>[[:space:]\\]*\\(");
    llvm::SmallVector<llvm::StringRef, 1> end;
    if (!kEnd.match(text.slice(third, text.find(';', third)), &end)) continue;
    const size_t first = end.front().data() - text.data();
    close(at, third + 1, '<');
    close(first, first + end.front().rfind('>') + 1, '>');
  }
  return source;
}

/// CUDA 13 has dropped members that programs for earlier toolkits print.
std::string acceptOlderProperties(std::string source) {
  const size_t begin = source.find("struct __device_builtin__ cudaDeviceProp");
  const size_t end = source.find("};", begin);
  if (end != std::string::npos &&
      !llvm::StringRef(source).slice(begin, end).contains(" clockRate;"))
    source.insert(end,
                  "int clockRate, memoryClockRate, computeMode, deviceOverlap, "
                  "kernelExecTimeoutEnabled, maxTexture1DLinear, singleToDoublePrecisionPerfRatio, "
                  "cooperativeMultiDeviceLaunch;");
  return source;
}

}  // namespace

std::string inClangsDialect(llvm::StringRef source) {
  return acceptOlderProperties(
      acceptSpacedChevrons(acceptPartialFriends(acceptElaboratedAliases(source))));
}

}  // namespace vramscope
