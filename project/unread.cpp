#include "project/unread.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include <set>

#include "analyzer/program/api_table.h"
#include "analyzer/program/link.h"

namespace vramscope {
namespace {

constexpr size_t kMostNamed = 6;

/// Such a unit may run, or hand out its functions, although no `main` names it.
bool hasInitialiser(const ir::Unit& unit) {
  return llvm::any_of(unit.globals, [&](const ir::Global& global) {
    return global.initializer != 0 && !global.isLocal && unit.strings[global.at.file] == unit.file;
  });
}

/// In its own file.
bool allocates(const ir::Unit& unit) {
  return llvm::any_of(unit.mentions, [&](const ir::Mention& mention) {
    return mention.context != ir::Context::Inactive && unit.strings[mention.at.file] == unit.file &&
           cuda::isAllocationApi(unit.strings[mention.name]);
  });
}

/// For each unit, whether a `main` needs it. One that lacks a header and never comes to CUDA, as
/// another back end does, only counts if there is no other.
std::vector<bool> findNeeded(const std::vector<ir::Unit>& units) {
  std::vector<std::vector<size_t>> programs = unitsOfEachMain(units);
  const auto isForeign = [&](const std::vector<size_t>& program) {
    const std::vector<ir::Diagnostic>& errors = units[program.front()].errors;
    return !errors.empty() && errors.front().lacksHeader() &&
           llvm::all_of(program, [&](size_t index) { return units[index].mentions.empty(); });
  };
  if (!llvm::all_of(programs, isForeign)) std::erase_if(programs, isForeign);
  std::vector<bool> isNeeded(units.size());
  for (const std::vector<size_t>& program : programs)
    for (const size_t index : program) isNeeded[index] = true;
  return isNeeded;
}

std::string listOf(const std::set<std::string>& names) {
  const std::string first =
      llvm::join(llvm::ArrayRef(llvm::to_vector(names)).take_front(kMostNamed), ", ");
  return names.size() <= kMostNamed
             ? first
             : first + " and " + std::to_string(names.size() - kMostNamed) + " more";
}

}  // namespace

std::vector<std::string> passOverHarmlessErrors(std::vector<ir::Unit>& units, bool isOneRun) {
  if (llvm::all_of(units, [](const ir::Unit& unit) { return unit.errors.empty(); })) return {};
  const std::vector<bool> isNeeded = findNeeded(units);
  const bool hasMain = llvm::is_contained(isNeeded, true);
  std::set<std::string> leftOut;
  std::set<std::string> headers;
  std::vector<ir::Unit> kept;
  for (auto [index, unit] : llvm::enumerate(units)) {
    if (unit.hasHarmlessErrors) {
      for (const ir::Diagnostic& error : std::exchange(unit.errors, {}))
        if (error.lacksHeader())
          headers.insert(llvm::StringRef(error.message).split('\'').second.split('\'').first.str());
    }
    // Without a command line, a unit that allocates may be a library of its own.
    if (!unit.errors.empty() && hasMain && !isNeeded[index] &&
        (isOneRun ? !allocates(unit) || !hasInitialiser(unit)
                  : !allocates(unit) && unit.errors.front().lacksHeader()))
      leftOut.insert(unit.file);
    else
      kept.push_back(std::move(unit));
  }
  units = std::move(kept);
  std::vector<std::string> warnings;
  if (!leftOut.empty())
    warnings.push_back("left out, since they do not compile and no `main` needs them: " +
                       listOf(leftOut));
  if (!headers.empty())
    warnings.push_back("not found: " + listOf(headers) +
                       "; the functions that need them were taken to leave the GPU alone");
  return warnings;
}

}  // namespace vramscope
