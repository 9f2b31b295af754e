#pragma once

// Messages and progress on standard error.

#include <functional>
#include <string_view>

#include "analyzer/map.h"

namespace vramscope {

/// Whether a stream takes colours: it is a terminal and NO_COLOR is unset, or CLICOLOR_FORCE is
/// set.
bool usesColor(int descriptor);

/// Whether standard output and standard error go to one terminal, pipe or file.
bool streamsAreJoined();

/// Each starts with the place, or with the program's name when `at` has no file.
void printError(std::string_view message, const Location& at = {});
void printWarning(std::string_view message, const Location& at = {});
void printNote(std::string_view message, const Location& at = {});

/// Shows its text in one line that is rewritten in place, and only on a terminal. The line is
/// cleared when the function's last copy is gone.
std::function<void(std::string_view)> progressLine();

}  // namespace vramscope
