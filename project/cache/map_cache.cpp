#include "project/cache/map_cache.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FormatVariadic.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/xxhash.h>

#include <bit>

#include "analyzer/ir/serialize.h"
#include "project/cache/map_bytes.h"
#include "project/cache/trim.h"
#include "support/build_identity.h"
#include "support/error.h"
#include "support/files.h"

namespace vramscope {
namespace {

namespace fs = std::filesystem;

/// A hash of a sequence of parts, in which no two sequences run together.
class Key {
 public:
  void add(uint64_t number) { parts_ += std::to_string(number) + ' '; }
  void add(llvm::StringRef text) { parts_ += hashOf(text); }

  void add(const Setting& setting) {
    const auto& [name, value, source, enumerator, upTo] = setting;
    add(enumerator);
    add(name);
    for (const Number& end : {value, upTo.value_or(value)}) {
      add(end.index());
      add(std::visit([](auto number) { return std::bit_cast<uint64_t>(number); }, end));
    }
    add(source);
  }

  void add(const ProjectFile& file) {
    add(file.name);
    add(file.takesLocks ? 1 : 0);
    add(file.mentions.size());
    for (const auto& [api, line, column] : file.mentions) {
      add(api);
      add(line);
      add(column);
    }
  }

  void add(const RustFile& file) {
    add(file.name);
    add(file.crate);
    add(static_cast<uint64_t>(file.edition));
    add(file.text);
  }

  void add(const ir::Unit& unit) {
    add(unit.target);
    add(ir::serialize(unit));
  }

  void add(const RuleLevels::value_type& rule) {
    add(rule.first);
    add(rule.second ? static_cast<uint64_t>(*rule.second) + 1 : 0);
  }

  template <class... Lists>
  void addLists(const Lists&... lists) {
    const auto addList = [this](const auto& list) {
      this->add(list.size());
      for (const auto& item : list) add(item);
    };
    (addList(lists), ...);
  }

  std::string text() const { return hashOf(parts_); }

 private:
  static std::string hashOf(llvm::StringRef text) {
    const llvm::XXH128_hash_t hash = llvm::xxh3_128bits(llvm::arrayRefFromStringRef(text));
    return llvm::formatv("{0:x-16}{1:x-16}", hash.high64, hash.low64);
  }

  std::string parts_;
};

}  // namespace

MapCache::MapCache(Path folder, const ir::Units& units, const AnalysisOptions& options,
                   const RuleLevels& levels)
    : folder_(std::move(folder)) {
  // Which files a program reads is only known once it has been analysed.
  if (options.folder) folder_.clear();
  if (folder_.empty()) return;
  // This stops compiling when an option is added, so that none is left out of the key.
  const auto& [rust, derivedFromRust, entries, setupEntries, addedEntries, unchanged,
               entriesOptional, locks, sharedLocks, settings, pinned, hostOnly, allocators, files,
               arguments, workingFolder, limits, looksAhead, progress] = options;
  Key key;
  key.add(buildIdentity());
  key.add(entriesOptional ? 1U : 0U);
  for (const NamedLimit& limit : kNamedLimits) key.add(limits.*limit.value);
  key.addLists(units, entries, setupEntries, addedEntries, unchanged, locks, sharedLocks, settings,
               pinned, hostOnly, allocators, files, levels, rust);
  if (arguments) key.addLists(*arguments);
  file_ = folder_ / "maps" / (key.text() + ".map");
}

std::optional<Map> MapCache::find() const {
  if (folder_.empty()) return std::nullopt;
  const auto buffer = llvm::MemoryBuffer::getFile(file_.native(), false, false);
  if (!buffer) return std::nullopt;
  std::error_code ignored;
  fs::last_write_time(file_, fs::file_time_type::clock::now(), ignored);
  return mapFromBytes((*buffer)->getBuffer());
}

void MapCache::store(const Map& map) const {
  if (folder_.empty()) return;
  std::error_code ignored;
  fs::create_directories(file_.parent_path(), ignored);
  try {
    writeFileAtomically(file_, mapToBytes(map));
  } catch (const UserError&) {
    return;
  }
  trimCache(folder_);
}

}  // namespace vramscope
