#include "matchers/file_names.h"

#include <algorithm>
#include <filesystem>

namespace vramscope {
namespace {

std::string placeholder(const SourceRoot& root) { return "\x01" + root.name + "\x01"; }

/// Replaces `from` wherever it is a whole folder name.
void replaceFolder(std::string& text, const std::string& from, const std::string& to) {
  for (size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + 1)) {
    const size_t end = at + from.size();
    if (end < text.size() && text[end] != '/') continue;
    text.replace(at, from.size(), to);
    at += to.size() - 1;
  }
}

}  // namespace

FileNames::FileNames(const UnitRequest& request)
    : directory_(request.directory), roots_(request.roots) {
  for (SourceRoot& root : roots_) root.directory = absolute(root.directory);
  std::ranges::sort(roots_, std::greater{}, [](const SourceRoot& root) {
    return std::pair(root.directory.size(), root.name);
  });
}

std::string FileNames::absolute(std::string_view path) const {
  std::string result = (std::filesystem::path(directory_) / path).lexically_normal().string();
  if (result.size() > 1 && result.back() == '/') result.pop_back();
  return result;
}

const SourceRoot* FileNames::rootOf(std::string_view absolutePath) const {
  for (const SourceRoot& root : roots_)
    if (absolutePath.starts_with(root.directory + "/")) return &root;
  return nullptr;
}

std::string FileNames::display(std::string_view path) const {
  const std::string full = absolute(path);
  if (const SourceRoot* root = rootOf(full)) {
    const std::string relative = full.substr(root->directory.size() + 1);
    return root->name.empty() ? relative : root->name + "/" + relative;
  }
  for (const SourceRoot& root : roots_)
    if (root.name.empty()) return std::filesystem::path(full).lexically_relative(root.directory);
  return std::filesystem::path(full).filename();
}

std::string FileNames::portable(std::string_view text) const {
  std::string result(text);
  for (const SourceRoot& root : roots_) replaceFolder(result, root.directory, placeholder(root));
  return result;
}

std::string FileNames::local(std::string_view text) const {
  std::string result(text);
  for (const SourceRoot& root : roots_) replaceFolder(result, placeholder(root), root.directory);
  return result;
}

}  // namespace vramscope
