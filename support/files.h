#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>

namespace vramscope {

/// A file's bytes. Throws UserError with the system's reason.
std::string readFile(const std::filesystem::path& path);

/// Writes all of `content`, and leaves the descriptor open.
std::error_code writeToDescriptor(int descriptor, std::string_view content);

/// Replaces a file in one step, so that a reader sees the old content or the new, never a part.
/// The file keeps its mode, and links to it stay links. Pipes, devices and open descriptors are
/// written in place. Throws UserError with the system's reason, and the old file is then intact.
void writeFileAtomically(const std::filesystem::path& path, std::string_view content);

/// The one name of the file that writing to `path` replaces or makes. None when it is written in
/// place.
std::optional<std::filesystem::path> replacedFile(const std::filesystem::path& path);

}  // namespace vramscope
