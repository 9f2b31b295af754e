#include "project/discovery/database.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/JSON.h>

#include <algorithm>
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

std::string requiredString(const llvm::json::Object& entry, llvm::StringRef key) {
  const std::optional<llvm::StringRef> value = entry.getString(key);
  if (!value) throw UserError("it needs the text `" + key.str() + "`");
  return value->str();
}

std::vector<std::string> commandWords(const llvm::json::Object& entry) {
  const llvm::json::Array* arguments = entry.getArray("arguments");
  if (arguments == nullptr) {
    const std::optional<llvm::StringRef> command = entry.getString("command");
    if (!command) throw UserError("it needs a list `arguments` or the text `command`");
    return splitCommand(*command);
  }
  std::vector<std::string> words;
  for (const llvm::json::Value& argument : *arguments) {
    const std::optional<llvm::StringRef> word = argument.getAsString();
    if (!word) throw UserError("its `arguments` must all be text");
    words.push_back(word->str());
  }
  return words;
}

std::optional<Language> languageOf(const Path& file, const CompileCommand& command) {
  if (command.language) return command.language;
  if (!isUnitFile(file)) return std::nullopt;
  if (isCudaFile(file)) return Language::Cuda;
  return file.extension() == ".c" && !command.isCxxDriver ? Language::C : Language::Cxx;
}

void addEntry(const llvm::json::Value& value, const Path& folder, const Path& scope,
              Database& database) {
  const llvm::json::Object* entry = value.getAsObject();
  if (entry == nullptr) throw UserError("it is not an object");
  const Path directory = resolvePath(folder, requiredString(*entry, "directory"));
  const Path file = resolvePath(directory, requiredString(*entry, "file"));
  if (!isWithin(file, scope)) return;

  CompileCommand command = translateCommand(commandWords(*entry), directory);
  const std::optional<Language> language = languageOf(file, command);
  if (!language) return;
  // nvcc hands other files to the host compiler, with this macro alone of its own.
  if (command.isNvcc && language != Language::Cuda) command.flags.emplace_back("-D__NVCC__");
  if (database.toolkitInclude.empty()) database.toolkitInclude = command.toolkitInclude;
  const std::string output = entry->getString("output").value_or(command.output).str();
  database.units.push_back({.file = file,
                            .directory = directory,
                            .language = *language,
                            .flags = std::move(command.flags),
                            .target = targetOfObject(output)});
}

/// A file is read once for each target, however many configurations build it.
void sortAndMerge(std::vector<UnitRequest>& units) {
  const auto key = [](const UnitRequest& unit) { return std::tie(unit.file, unit.target); };
  std::ranges::stable_sort(units, {}, key);
  const auto repeats = std::ranges::unique(units, {}, key);
  units.erase(repeats.begin(), repeats.end());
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
  llvm::Expected<llvm::json::Value> document = llvm::json::parse(readText(file));
  if (!document)
    throw invalid("not valid JSON: " + llvm::toString(document.takeError()) +
                  "; have the build write it again");
  const llvm::json::Array* entries = document->getAsArray();
  if (entries == nullptr) throw invalid("expected a list of compile commands");

  Database database;
  for (const auto& [index, entry] : llvm::enumerate(*entries)) {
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
