#pragma once

// The files that this process has read, so that none of its outputs replaces one.

#include <filesystem>

namespace vramscope {

/// Any thread may call these. A file is known by what it is, whatever name or link leads to it.
void noteRead(const std::filesystem::path& file);
bool wasRead(const std::filesystem::path& file);

}  // namespace vramscope
