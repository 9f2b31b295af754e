#include "analyzer/cuda/api_table.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <toml++/toml.h>

#include "support/error.h"
#include "support/resources.h"

namespace vramscope::cuda {
namespace {

using Names = std::initializer_list<llvm::StringRef>;

/// Reads a key whose value is the name of an enumerator; `names` lists them in order.
template <class Enum>
void readEnum(toml::node_view<const toml::node> key, Names names, Enum& into) {
  const std::optional<std::string> text = key.value<std::string>();
  if (!text) return;
  const auto* found = llvm::find(names, *text);
  if (found == names.end() || text->empty())
    throw UserError(
        "allocator: '" + *text + "' is none of " +
        llvm::join(llvm::make_filter_range(names, std::not_fn(&llvm::StringRef::empty)), ", "));
  into = static_cast<Enum>(found - names.begin());
}

Api readApi(const std::string& name, const toml::table& table) {
  const Names kinds = {"linear", "host", "array", "mipmap", "handle"};
  Api api{.name = table["as"].value_or(name)};
  readEnum(table["op"],
           {"alloc",        "free",         "pin",         "unpin",         "copy",
            "fill",         "launch",       "sync-stream", "sync-event",    "sync-device",
            "poll-stream",  "poll-event",   "reset",       "create-stream", "destroy-stream",
            "capture",      "create-event", "record",      "wait",          "last-error",
            "device-count", "get-device",   "set-device",  "properties",    "attribute",
            "memory-info",  "alias",        "unmodelled"},
           api.operation);
  readEnum(table["space"], {"", "device", "pinned", "managed"}, api.space);
  readEnum(table["kind"], kinds, api.kind);
  readEnum(table["frees"], kinds, api.kind);
  readEnum(table["shape"],
           {"", "pitched", "extent", "channels", "channel-extent", "descriptor", "opaque"},
           api.shape);
  readEnum(table["direction"], {"", "host-to-device", "device-to-host", "device-to-device"},
           api.direction);
  if (const toml::array* factors = table["size"].as_array())
    for (const toml::node& factor : *factors) api.size.push_back(factor.value_or(0));
  if (table["size"].is_integer()) api.size.push_back(table["size"].value_or(0));
  api.unit = table["unit"].value_or(1);
  api.pointer = table["pointer"].value_or(kAbsent);
  api.to = table["to"].value_or(kAbsent);
  api.from = table["from"].value_or(kAbsent);
  api.stream = table["stream"].value_or(kAbsent);
  api.event = table["event"].value_or(kAbsent);
  api.directionArgument = table["direction"].value_or(kAbsent);
  api.arguments = table["arguments"].value_or(kAbsent);
  api.blocks = table["blocks"].value_or(false);
  api.elements = table["elements"].value_or(false);
  return api;
}

llvm::ArrayRef<Api> overloadsOf(llvm::StringRef name) {
  static const auto kTable = [] {
    llvm::StringMap<std::vector<Api>> table;
    const toml::table document = toml::parse(resource("cuda-api.toml"));
    for (const auto& [key, entry] : document) {
      const std::string function(key.str());
      if (const toml::array* overloads = entry.as_array())
        for (const toml::node& one : *overloads)
          table[function].push_back(readApi(function, *one.as_table()));
      else
        table[function].push_back(readApi(function, *entry.as_table()));
    }
    return table;
  }();
  while (name.consume_back("_ptsz") || name.consume_back("_ptds") || name.consume_back("_v2") ||
         name.consume_back("_v3")) {
  }
  const auto found = kTable.find(name);
  return found == kTable.end() ? llvm::ArrayRef<Api>() : llvm::ArrayRef(found->second);
}

void addAllocator(const toml::table& table, Allocators& into) {
  for (const auto& [key, value] : table)
    if (!llvm::is_contained(
            Names{"function", "class", "op", "space", "size", "elements", "pointer", "stream"},
            llvm::StringRef(key.str())))
      throw UserError(
          "allocator: unknown key '" + std::string(key.str()) +
          "'; the keys are function, class, op, space, size, elements, pointer, stream");
  const bool owner = table.contains("class");
  const std::string name = table[owner ? "class" : "function"].value_or("");
  if (name.empty()) throw UserError("allocator: a table needs `function` or `class`");
  Api api = readApi(name, table);
  api.declared = true;
  api.kind = BlockKind::Custom;
  if (owner) api.operation = Operation::Alloc;
  if (api.operation != Operation::Alloc && api.operation != Operation::Free)
    throw UserError("allocator " + name + R"(: set op = "alloc" or "free")");
  if (api.operation == Operation::Alloc && api.size.empty())
    throw UserError("allocator " + name + ": set `size` to the index of the size argument");
  if (api.operation == Operation::Free && api.pointer == kAbsent) api.pointer = 0;
  (owner ? into.owners : into.functions)[name] = api;
}

}  // namespace

const Api* findApi(llvm::StringRef name, size_t argumentCount) {
  for (const Api& api : overloadsOf(name))
    if (api.arguments == kAbsent || static_cast<size_t>(api.arguments) == argumentCount)
      return &api;
  return nullptr;
}

bool isMemoryApi(llvm::StringRef name) {
  const Api* api = findApi(name, 0);
  return api != nullptr && (api->operation <= Operation::Copy || isAllocationApi(name));
}

bool isAllocationApi(llvm::StringRef name) {
  const Api* api = findApi(name, 0);
  return api != nullptr && (api->acquires() || name.contains("MemAllocNode"));
}

Allocators loadAllocators(std::span<const std::string> documents) {
  Allocators allocators;
  auto add = [&](std::string_view text) {
    const toml::table document = toml::parse(text);
    if (const toml::array* tables = document["allocator"].as_array())
      for (const toml::node& table : *tables)
        if (table.is_table()) addAllocator(*table.as_table(), allocators);
  };
  add(resource("allocators.toml"));
  for (const std::string& document : documents) add(document);
  return allocators;
}

}  // namespace vramscope::cuda
