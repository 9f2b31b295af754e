#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace vramscope {

/// A file's bytes. Throws UserError with the system's reason.
std::string readFile(const std::filesystem::path& path);

/// Replaces a file in one step, so that a reader sees the old content or the new, never a part.
/// Throws UserError with the system's reason.
void writeFileAtomically(const std::filesystem::path& path, std::string_view content);

}  // namespace vramscope
