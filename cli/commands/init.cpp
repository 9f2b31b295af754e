#include <llvm/ADT/StringExtras.h>

#include "cli/commands/commands.h"
#include "cli/output.h"
#include "cli/terminal.h"
#include "project/analysis.h"
#include "project/discovery/database.h"
#include "support/error.h"
#include "support/resources.h"

namespace vramscope {
namespace {

/// Puts `value` on the template's commented line for `key`; `active` takes the comment sign away.
void fill(std::string& text, const std::string& key, const std::string& value, bool active) {
  const size_t begin = text.find("\n# " + key + " = ") + 1;
  text.replace(begin, text.find('\n', begin) - begin, (active ? "" : "# ") + key + " = " + value);
}

std::string tomlString(llvm::StringRef text) {
  std::string result = "\"";
  for (const char c : text) {
    if (c == '"' || c == '\\') result += '\\';
    result += c;
  }
  return result + "\"";
}

std::string tomlList(const std::vector<std::string>& items) {
  return "[" + llvm::join(llvm::map_range(items, tomlString), ", ") + "]";
}

std::string configFor(const Path& folder) {
  std::string text(resource("init.toml"));
  if (const Profile* profile = selectProfile(std::nullopt, folder)) {
    fill(text, "profile", tomlString(profile->name), true);
    fill(text, "entries", tomlList(profile->entries), false);
    fill(text, "setup_entries", tomlList(profile->setupEntries), false);
    fill(text, "locks", tomlList(profile->locks), false);
    fill(text, "unit", tomlString(profile->unit), false);
    if (!profile->scenarios.empty())
      fill(text, "scenario", tomlString(profile->scenarios.front().name), false);
  } else if (const std::optional<Path> database = findDatabase(folder)) {
    fill(text, "compile_commands", tomlString(relativeName(*database, folder)), false);
  }
  return text;
}

}  // namespace

int runInit(const CommandSpec& /*command*/, const Invocation& invocation) {
  const Path folder = existingPath(invocation.operands.front());
  if (!isFolder(folder)) throw UserError(folder.string() + " is a file; `init` takes a folder");
  const Path file = invocation.config.run.output.value_or(folder / kConfigName);
  if (isFile(file) && !invocation.force)
    throw UserError(file.string() + " exists already; pass --force to replace it");
  writeOutput(file, configFor(folder));
  if (file != "-")
    printNote("wrote " + file.string() + "; now run `vramscope map " +
              shellQuote(invocation.operands.front()) + "`");
  return kPassed;
}

}  // namespace vramscope
