#include "project/discovery/database.h"

#include <clang/Tooling/JSONCompilationDatabase.h>
#include <llvm/ADT/STLExtras.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>
#include <tuple>

#include "project/discovery/compiler_flags.h"
#include "project/discovery/sources.h"
#include "support/error.h"

namespace vramscope {
namespace {

bool isBuildFolder(const Path& folder) {
  const std::string name = folder.filename();
  return name.starts_with("build") || name.starts_with("cmake-build") || name == "_build" ||
         name == "out";
}

/// Clang reads a database as YAML, so it takes the start of a truncated one for the whole, and it
/// refuses keys that it does not know. This gives it valid JSON with its own keys alone.
std::string strictJson(const std::string& text) {
  using Json = nlohmann::json;
  Json entries;
  try {
    entries = Json::parse(text);
  } catch (const Json::exception& error) {
    throw UserError("not valid JSON: " + llvm::StringRef(error.what()).split("] ").second.str());
  }
  if (!entries.is_array()) throw UserError("expected a list of compile commands");
  for (Json& entry : entries) {
    if (!entry.is_object()) throw UserError("an entry is not an object");
    Json known = Json::object();
    for (const char* key : {"directory", "file", "command", "arguments", "output"})
      if (entry.contains(key) && !entry[key].is_null()) known[key] = std::move(entry[key]);
    for (const Json& member : known)
      if (llvm::any_of(member, [](const Json& item) { return item.is_structured(); }))
        throw UserError("an entry is nested too deeply to be a compile command");
    entry = std::move(known);
  }
  return entries.dump(1);
}

std::vector<clang::tooling::CompileCommand> parseCommands(const std::string& text) {
  std::string problem;
  const auto database = clang::tooling::JSONCompilationDatabase::loadFromBuffer(
      strictJson(text), problem, clang::tooling::JSONCommandLineSyntax::Gnu);
  if (!database)
    throw UserError("an entry is not valid: " + llvm::StringRef(problem).rtrim('.').str());
  return database->getAllCompileCommands();
}

std::optional<Language> languageOf(const Path& file, const CompileCommand& command) {
  if (command.language) return command.language;
  if (!isUnitFile(file)) return std::nullopt;
  if (isCudaFile(file)) return Language::Cuda;
  return file.extension() == ".c" && !command.isCxxDriver ? Language::C : Language::Cxx;
}

void addEntry(const clang::tooling::CompileCommand& entry, const Path& folder, const Path& scope,
              Database& database) {
  const Path directory = resolvePath(folder, entry.Directory);
  const Path file = resolvePath(directory, entry.Filename);
  if (!isWithin(file, scope)) return;

  CompileCommand command = translateCommand(entry.CommandLine, directory);
  const std::optional<Language> language = languageOf(file, command);
  if (!language) return;
  // nvcc hands other files to the host compiler, with this macro alone of its own.
  if (command.isNvcc && language != Language::Cuda) command.flags.emplace_back("-D__NVCC__");
  if (database.toolkitInclude.empty()) database.toolkitInclude = command.toolkitInclude;
  const std::string& output = entry.Output.empty() ? command.output : entry.Output;
  database.units.push_back({.file = file,
                            .directory = directory,
                            .language = *language,
                            .flags = std::move(command.flags),
                            .target = targetOfObject(output)});
  if (file.extension() == ".hip" || (command.isHipcc && file.extension() != ".c"))
    compileWithHipcc(database.units.back());
}

/// Commands that differ in nothing that bears on the parse are one.
void sortAndMerge(std::vector<UnitRequest>& units) {
  std::set<std::tuple<std::string, std::string, Language, std::vector<std::string>>> seen;
  std::erase_if(units, [&](const UnitRequest& unit) {
    return !seen.emplace(unit.file, unit.target, unit.language, unit.flags).second;
  });
  std::ranges::stable_sort(
      units, {}, [](const UnitRequest& unit) { return std::tie(unit.file, unit.target); });
}

}  // namespace

std::optional<Path> findDatabase(const Path& root) {
  for (const Path& folder : enclosingFolders(root)) {
    if (isFile(folder / kDatabaseName)) return folder / kDatabaseName;
    for (const Path& entry : listFolder(folder))
      if (isBuildFolder(entry) && isFile(entry / kDatabaseName)) return entry / kDatabaseName;
  }
  return std::nullopt;
}

Database readDatabase(const Path& file, const Path& scope) {
  const auto invalid = [&](const std::string& cause) {
    return UserError(file.string() + ": " + cause);
  };
  const std::string text = readText(file);
  std::vector<clang::tooling::CompileCommand> entries;
  try {
    entries = parseCommands(text);
  } catch (const UserError& error) {
    throw invalid(std::string(error.what()) + "; have the build write it again");
  }

  Database database;
  for (const auto& [index, entry] : llvm::enumerate(entries)) {
    try {
      addEntry(entry, file.parent_path(), scope, database);
    } catch (const UserError& error) {
      throw invalid("entry " + std::to_string(index + 1) + ": " + error.what());
    }
  }
  sortAndMerge(database.units);
  return database;
}

std::string targetOfObject(const Path& object) {
  for (const Path& part : object.parent_path())
    if (part.extension() == ".dir" || part.extension() == ".p") return part.stem();
  return "";
}

}  // namespace vramscope
