#pragma once

// From the command lines of nvcc, clang and gcc to the few flags that decide how a file parses.

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "matchers/frontend.h"
#include "project/paths.h"

namespace vramscope {

struct CompileCommand {
  /// Macros, include folders, forced includes and dialect options. A flag with a path is two
  /// words, and the path is absolute.
  std::vector<std::string> flags;
  std::optional<Language> language;  ///< From `-x`.
  bool isNvcc = false;
  bool isHipcc = false;      ///< Or another compiler, with `-x hip`.
  bool isCxxDriver = false;  ///< Compiles .c files as C++.
  std::string output;
  Path toolkitInclude;  ///< The CUDA headers that the command uses, when it tells.
};

/// Splits a command as a POSIX shell would.
std::vector<std::string> splitCommand(std::string_view command);

/// Reads a whole command, compiler first, that runs in `directory`. Launchers such as ccache are
/// skipped and response files are read. Throws UserError when one is missing, or the command is.
CompileCommand translateCommand(std::span<const std::string> words, const Path& directory);

/// Reads the flags that a user gives after `--` or in the config, in nvcc's or Clang's spelling.
/// Throws UserError, starting with `where`, for a word that is no flag.
std::vector<std::string> translateUserFlags(std::span<const std::string> words,
                                            const Path& directory, const std::string& where);

/// Whether a translated flag is the macro of a switch of nvcc, which only CUDA files get.
bool isCudaSwitchMacro(std::string_view flag);

/// The folders that translated `flags` search for headers, in order.
std::vector<Path> includeFolders(const std::vector<std::string>& flags);

/// Translated `flags` with each path moved to a revision's copy, where that has it.
std::vector<std::string> relocateFlags(std::vector<std::string> flags, const Relocation& move);

/// Has a unit read as hipcc reads it for AMD's cards.
void compileWithHipcc(UnitRequest& unit);

}  // namespace vramscope
