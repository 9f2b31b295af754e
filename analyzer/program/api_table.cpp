#include "analyzer/program/api_table.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <toml++/toml.h>

#include "analyzer/program/hip_names.h"
#include "support/error.h"
#include "support/resources.h"

namespace vramscope::cuda {
namespace {

using Names = std::initializer_list<llvm::StringRef>;

template <class Enum>
using Spellings = std::initializer_list<std::pair<llvm::StringRef, Enum>>;

/// Reads a key whose value is the name of an enumerator.
template <class Enum>
void readEnum(toml::node_view<const toml::node> key, Spellings<Enum> names, Enum& into) {
  const std::optional<std::string> text = key.value<std::string>();
  if (!text) return;
  const auto* found = llvm::find_if(names, [&](const auto& one) { return one.first == *text; });
  if (found == names.end())
    throw UserError("allocator: '" + *text + "' is none of " +
                    llvm::join(llvm::make_first_range(names), ", "));
  into = found->second;
}

Api readApi(const std::string& name, const toml::table& table) {
  const Spellings<BlockKind> kinds = {{"linear", BlockKind::Linear},
                                      {"host", BlockKind::Host},
                                      {"array", BlockKind::Array},
                                      {"mipmap", BlockKind::Mipmap},
                                      {"handle", BlockKind::Handle}};
  Api api{.name = table["as"].value_or(name)};
  readEnum(table["op"],
           {{"alloc", Operation::Alloc},
            {"free", Operation::Free},
            {"pin", Operation::Pin},
            {"unpin", Operation::Unpin},
            {"copy", Operation::Copy},
            {"fill", Operation::Fill},
            {"launch", Operation::Launch},
            {"sync-stream", Operation::SyncStream},
            {"sync-event", Operation::SyncEvent},
            {"sync-device", Operation::SyncDevice},
            {"poll-stream", Operation::PollStream},
            {"poll-event", Operation::PollEvent},
            {"reset", Operation::Reset},
            {"create-stream", Operation::CreateStream},
            {"destroy-stream", Operation::DestroyStream},
            {"capture", Operation::Capture},
            {"end-capture", Operation::EndCapture},
            {"capture-info", Operation::CaptureInfo},
            {"capture-mode", Operation::CaptureMode},
            {"add-kernel-node", Operation::AddKernelNode},
            {"create-graph", Operation::CreateGraph},
            {"instantiate", Operation::Instantiate},
            {"update-graph", Operation::UpdateGraph},
            {"launch-graph", Operation::LaunchGraph},
            {"create-context", Operation::CreateContext},
            {"get-context", Operation::GetContext},
            {"set-context", Operation::SetContext},
            {"push-context", Operation::PushContext},
            {"pop-context", Operation::PopContext},
            {"same-number", Operation::SameNumber},
            {"reserve-addresses", Operation::ReserveAddresses},
            {"map", Operation::Map},
            {"unmap", Operation::Unmap},
            {"create-pool", Operation::CreatePool},
            {"pool-attribute", Operation::PoolAttribute},
            {"trim-pool", Operation::TrimPool},
            {"set-limit", Operation::SetLimit},
            {"create-event", Operation::CreateEvent},
            {"record", Operation::Record},
            {"wait", Operation::Wait},
            {"last-error", Operation::LastError},
            {"device-count", Operation::DeviceCount},
            {"get-device", Operation::GetDevice},
            {"set-device", Operation::SetDevice},
            {"properties", Operation::Properties},
            {"attribute", Operation::Attribute},
            {"memory-info", Operation::MemoryInfo},
            {"bounded", Operation::Bounded},
            {"alias", Operation::Alias},
            {"unmodelled", Operation::Unmodelled}},
           api.operation);
  readEnum(table["space"],
           {{"device", Space::Device}, {"pinned", Space::Pinned}, {"managed", Space::Managed}},
           api.space);
  readEnum(table["kind"], kinds, api.kind);
  readEnum(table["frees"], kinds, api.kind);
  readEnum(table["shape"],
           {{"pitched", Shape::Pitched},
            {"extent", Shape::Extent},
            {"channels", Shape::Channels},
            {"channel-extent", Shape::ChannelExtent},
            {"descriptor", Shape::Descriptor},
            {"physical", Shape::Physical},
            {"node", Shape::Node},
            {"opaque", Shape::Opaque}},
           api.shape);
  readEnum(table["direction"],
           {{"host-to-device", Direction::HostToDevice},
            {"device-to-host", Direction::DeviceToHost},
            {"device-to-device", Direction::DeviceToDevice}},
           api.direction);
  if (const toml::array* factors = table["size"].as_array())
    for (const toml::node& factor : *factors) api.size.push_back(factor.value_or(0));
  if (table["size"].is_integer()) api.size.push_back(table["size"].value_or(0));
  if (const toml::array* limits = table["most"].as_array())
    for (const toml::node& limit : *limits) api.most.push_back(limit.value_or(0));
  api.unit = table["unit"].value_or(1);
  api.pointer = table["pointer"].value_or(kAbsent);
  api.to = table["to"].value_or(kAbsent);
  api.from = table["from"].value_or(kAbsent);
  api.stream = table["stream"].value_or(kAbsent);
  api.event = table["event"].value_or(kAbsent);
  api.graph = table["graph"].value_or(kAbsent);
  api.pool = table["pool"].value_or(kAbsent);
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
         name.consume_back("_v3") || name.consume_back("_v4")) {
  }
  const auto found = kTable.find(name);
  return found == kTable.end() ? llvm::ArrayRef<Api>() : llvm::ArrayRef(found->second);
}

void addAllocator(const toml::table& table, Allocators& into) {
  for (const auto& [key, value] : table)
    if (!llvm::is_contained(Names{"function", "class", "op", "space", "size", "elements", "pointer",
                                  "stream", "suballocates"},
                            llvm::StringRef(key.str())))
      throw UserError("allocator: unknown key '" + std::string(key.str()) +
                      "'; the keys are function, class, op, space, size, elements, pointer, "
                      "stream, suballocates");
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
  const bool isPool = table["suballocates"].value_or(false);
  if (isPool && (owner || api.operation != Operation::Alloc))
    throw UserError("allocator " + name +
                    R"(: `suballocates` is for a function with op = "alloc")");
  (isPool ? into.pools : owner ? into.owners : into.functions)[name] = api;
  if (isPool || owner || (api.pointer != 0 && !llvm::is_contained(api.size, 0))) return;
  for (int& index : api.size) ++index;
  if (api.pointer != kAbsent) ++api.pointer;
  api.stream = kAbsent;
  into.streamFirst[name] = api;
}

}  // namespace

bool Api::isNoted() const {
  if (operation == Operation::Library)
    return llvm::is_contained(
        {LibraryUse::Requests, LibraryUse::Keeps, LibraryUse::Copies, LibraryUse::Temporary}, use);
  return acquires() || releases() ||
         llvm::is_contained({Operation::Copy, Operation::Fill, Operation::Launch,
                             Operation::LaunchGraph, Operation::SyncStream, Operation::SyncEvent,
                             Operation::SyncDevice, Operation::Unmodelled},
                            operation);
}

bool Api::mayTakeMemory() const {
  return acquires() || operation == Operation::LaunchGraph || operation == Operation::Unmodelled ||
         (operation == Operation::Library && isNoted());
}

const Api* findApi(llvm::StringRef name, size_t argumentCount) {
  for (const Api& api : overloadsOf(name))
    if (api.arguments == kAbsent || static_cast<size_t>(api.arguments) == argumentCount)
      return &api;
  return nullptr;
}

bool isMemoryApi(llvm::StringRef name) {
  const Api* api = findApi(hip::cudaNameOf(name), 0);
  return api != nullptr &&
         (api->releases() || api->operation == Operation::Copy || isAllocationApi(name));
}

bool isAllocationApi(llvm::StringRef name) {
  const Api* api = findApi(hip::cudaNameOf(name), 0);
  return api != nullptr && api->acquires();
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
