#include "analyzer/program/libraries.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringSwitch.h>
#include <llvm/Support/GlobPattern.h>
#include <toml++/toml.h>

#include <deque>
#include <optional>

#include "support/resources.h"

namespace vramscope::cuda {
namespace {

constexpr size_t kMaxAlternatives = 256;

struct Library {
  struct Rule {
    std::string glob;  ///< The pattern refers to it.
    std::optional<llvm::GlobPattern> pattern;
    const Api* api;  ///< Null for a helper on the host.
  };
  std::string prefix;
  bool inToolkit = false;
  std::deque<Api> apis;  ///< The first is for unknown names.
  std::deque<Rule> rules;
};

/// In the order in which they are tried. A helper on the host has no use.
constexpr auto kUses = std::to_array<std::pair<const char*, std::optional<LibraryUse>>>({
    {"requests", LibraryUse::Requests},
    {"frees", LibraryUse::Frees},
    {"copies", LibraryUse::Copies},
    {"temporary", LibraryUse::Temporary},
    {"describes", LibraryUse::Describes},
    {"sizes", LibraryUse::Sizes},
    {"host", std::nullopt},
    {"works", LibraryUse::Works},
    {"scratch", LibraryUse::Scratch},
    {"keeps", LibraryUse::Keeps},
});

Needs readNeeds(const toml::table& table, const toml::table& library) {
  auto bytes = [](toml::node_view<const toml::node> mebibytes) {
    return mebibytes.value_or(uint64_t{0}) << 20U;
  };
  Needs needs{.likely = bytes(table["likely"]),
              .most = bytes(table["most"]),
              .mostCode = bytes(library["most_code"]),
              .arrays = table["arrays"].value_or(0),
              .perItem = table["per_item"].value_or(false),
              .returns = llvm::StringSwitch<Returns>(table["returns"].value_or(""))
                             .Case("count", Returns::Count)
                             .Case("product", Returns::Product)
                             .Case("input-end", Returns::InputEnd)
                             .Case("output-end", Returns::OutputEnd)
                             .Default(Returns::Anything),
              .rank = table["rank"].value_or(kAbsent),
              .batch = table["batch"].value_or(kAbsent),
              .precision = table["precision"].value_or(kAbsent),
              .count = table["count"].value_or(kAbsent),
              .factor = table["factor"].value_or(0.0),
              .margin = table["margin"].value_or(0)};
  if (const toml::array* sides = table["sides"].as_array())
    for (const toml::node& side : *sides) needs.sides.push_back(side.value_or(0));
  return needs;
}

const std::deque<Library>& libraries() {
  static const std::deque<Library> kLibraries = [] {
    std::deque<Library> all;
    const toml::table document = toml::parse(resource("libraries.toml"));
    for (const toml::node& node : *document["library"].as_array()) {
      const toml::table& table = *node.as_table();
      Library& library = all.emplace_back();
      library.prefix = table["prefix"].value_or("");
      library.inToolkit = table["in_toolkit"].value_or(false);
      auto addRules = [&](const toml::array* globs, const Api* api) {
        if (globs == nullptr) return;
        for (const toml::node& glob : *globs) {
          Library::Rule& rule =
              library.rules.emplace_back(Library::Rule{glob.value_or(""), {}, api});
          rule.pattern = llvm::cantFail(llvm::GlobPattern::create(rule.glob, kMaxAlternatives));
        }
      };
      const auto add = [&](LibraryUse use) {
        return &library.apis.emplace_back(
            Api{.name = table["name"].value_or(""), .operation = Operation::Library, .use = use});
      };
      add(LibraryUse::Requests);
      for (const auto& [key, use] : kUses)
        if (const toml::array* measured = table["measured"][key].as_array();
            measured != nullptr && use)
          for (const toml::node& one : *measured) {
            Api* api = add(*use);
            api->needs = readNeeds(*one.as_table(), table);
            addRules((*one.as_table())["names"].as_array(), api);
          }
      for (const auto& [key, use] : kUses)
        addRules(table[key].as_array(), use ? add(*use) : nullptr);
    }
    return all;
  }();
  return kLibraries;
}

/// The parameters as they are written, without the place for a result and `this`.
llvm::ArrayRef<ir::Slot> parametersOf(const ir::Unit& code, const ir::Function& function) {
  return llvm::ArrayRef(function.slots)
      .take_front(function.parameterCount)
      .drop_front((function.returnsRecord(code.types) ? 1 : 0) + (function.hasThis ? 1 : 0));
}

llvm::StringRef classOf(const ir::Unit& code, const ir::Slot& parameter) {
  return code.strings[code.types[code.types[parameter.type].element].name];
}

bool takesScratch(const ir::Unit& code, llvm::ArrayRef<ir::Slot> parameters) {
  return parameters.size() >= 2 && code.types[parameters[0].type].kind == ir::TypeKind::Pointer &&
         code.types[parameters[0].type].element == 0 &&
         code.types[parameters[1].type].kind == ir::TypeKind::Reference &&
         code.types[code.types[parameters[1].type].element].kind == ir::TypeKind::Unsigned;
}

/// Thrust picks the host by a policy, or else when the iterators are the host's.
bool runsOnHost(const ir::Unit& code, llvm::ArrayRef<ir::Slot> parameters) {
  if (parameters.size() < 2) return false;
  const llvm::StringRef first = classOf(code, parameters[0]);
  if (first.contains("cpp::detail::par_t") || first.contains("detail::seq_t")) return true;
  const bool plain = code.types[parameters[0].type].kind == ir::TypeKind::Pointer ||
                     first.contains("normal_iterator<");
  return plain && llvm::none_of(parameters, [&](const ir::Slot& parameter) {
           const llvm::StringRef name = classOf(code, parameter);
           return name.contains("device_") || name.contains("cuda_cub::");
         });
}

const Api* findInLibraries(const ir::Unit& code, const ir::Function& function) {
  const llvm::StringRef name = code.strings[function.name];
  const llvm::ArrayRef<ir::Slot> parameters = parametersOf(code, function);
  for (const Library& library : libraries()) {
    if (!name.starts_with(library.prefix) ||
        (library.inToolkit && (function.origin != ir::Origin::Toolkit || function.owner != 0)))
      continue;
    if (library.prefix.empty() && (!function.isExternC || function.isInline ||
                                   code.types[function.result].kind == ir::TypeKind::Float))
      return nullptr;
    if (library.prefix == "thrust::" && function.owner == 0 && !name.contains("device_") &&
        runsOnHost(code, parameters))
      return nullptr;
    for (const Library::Rule& rule : library.rules) {
      const bool needsScratch = rule.api != nullptr && rule.api->use == LibraryUse::Scratch;
      if (rule.pattern->match(name) && (!needsScratch || takesScratch(code, parameters)))
        return rule.api;
    }
    return &library.apis.front();
  }
  return nullptr;
}

/// The memory that one of Thrust's allocators gives, by the name of its class. A pool keeps more.
std::optional<Space> spaceOfAllocator(llvm::StringRef name) {
  if (name.contains("pool")) return std::nullopt;
  if (name.contains("cudaMallocManaged") || name.contains("thrust::universal_allocator<"))
    return Space::Managed;
  if (name.contains("cudaMallocHost")) return Space::Pinned;
  if (name.contains("cudaMalloc") || name.contains("thrust::device_allocator<") ||
      name.contains("thrust::device_malloc_allocator<"))
    return Space::Device;
  return std::nullopt;
}

const Api* findInAllocators(const ir::Unit& code, const ir::Function& function) {
  static const auto kApis = [] {
    std::deque<Api> apis;
    for (const Space space : {Space::Device, Space::Managed, Space::Pinned}) {
      Api api{.name = "thrust::allocator::allocate",
              .operation = Operation::Alloc,
              .space = space,
              .kind = BlockKind::Custom,
              .size = {0},
              .elements = true,
              .declared = true};
      apis.push_back(api);
      api.name = "thrust::allocator::deallocate";
      api.operation = Operation::Free;
      api.pointer = 0;
      apis.push_back(api);
    }
    return apis;
  }();
  const llvm::StringRef member = code.strings[function.member];
  if ((member != "allocate" && member != "deallocate") ||
      !llvm::StringRef(code.strings[code.types[function.owner].family]).ends_with("allocator"))
    return nullptr;
  const std::optional<Space> space =
      spaceOfAllocator(code.strings[code.types[function.owner].name]);
  for (const Api& api : kApis)
    if (api.space == space && api.acquires() == (member == "allocate")) return &api;
  return nullptr;
}

Role roleInVector(const ir::Unit& code, const ir::Function& function) {
  static const Api kDevice{.name = "thrust::device_vector",
                           .operation = Operation::Alloc,
                           .kind = BlockKind::Custom,
                           .size = {0},
                           .elements = true,
                           .declared = true};
  static const Api kHost{
      .name = "thrust::host_vector", .space = Space::None, .size = {0}, .elements = true};
  if (code.types[function.owner].allocate != 0) return {.owner = &kDevice, .isNoted = true};
  return {.owner = &kHost,
          .isNoted = llvm::any_of(parametersOf(code, function), [&](const ir::Slot& parameter) {
            return classOf(code, parameter).contains("device_");
          })};
}

/// As a handle, or in a class such as rmm::cuda_stream_view.
bool takesStreamFirst(const ir::Unit& code, const ir::Function& function) {
  const size_t first = (function.hasThis ? 1 : 0) + (function.returnsRecord(code.types) ? 1 : 0);
  if (first >= function.parameterCount) return false;
  const ir::Type& passed = code.types[code.types[function.slots[first].type].element];
  return llvm::StringRef(code.strings[passed.name]).contains_insensitive("stream");
}

}  // namespace

std::vector<Listing> listingsOf(llvm::StringRef name) {
  std::vector<Listing> found;
  const auto library =
      llvm::find_if(libraries(), [&](const Library& one) { return name.starts_with(one.prefix); });
  for (const Library::Rule& rule : library->rules)
    if (rule.pattern->match(name)) found.push_back({rule.glob, rule.api});
  return found;
}

std::vector<std::string> hostLibraries() {
  const toml::table document = toml::parse(resource("host-libraries.toml"));
  std::vector<std::string> globs;
  for (const toml::node& glob : *document["host_only"].as_array())
    globs.push_back(glob.as_string()->get());
  return globs;
}

bool isThrustVector(const ir::Unit& code, const ir::Type& type) {
  const llvm::StringRef family = code.strings[type.family];
  return family.starts_with("thrust::") &&
         (family.ends_with("vector") || family.ends_with("vector_base"));
}

bool isOnDevice(const ir::Unit& code, const ir::Type& vector) {
  const llvm::StringRef name = code.strings[vector.name];
  return code.strings[vector.family] == "thrust::device_vector" ||
         (isThrustVector(code, vector) && spaceOfAllocator(name) == Space::Device);
}

Role roleOf(const ir::Unit& code, const ir::Function& function, const Allocators& allocators) {
  const llvm::StringRef name = code.strings[function.name];
  const ir::Type& owner = code.types[function.owner];
  const bool isOwn = function.origin == ir::Origin::User;
  const Api* api = nullptr;
  const llvm::StringMap<Api>& declared =
      allocators.streamFirst.contains(name) && takesStreamFirst(code, function)
          ? allocators.streamFirst
          : allocators.functions;
  if (const auto found = declared.find(name); found != declared.end())
    api = &found->second;
  else if (function.body == 0 || !isOwn)
    api = findApi(name, function.parameterCount);
  if (api != nullptr) return {.api = api, .isNoted = api->isNoted()};

  if (const auto found = allocators.owners.find(code.strings[owner.family]);
      found != allocators.owners.end())
    return {.owner = &found->second, .isNoted = true};
  if (isThrustVector(code, owner)) return roleInVector(code, function);

  if (name.starts_with("thrust::")) api = findInAllocators(code, function);
  if (api == nullptr && function.body == 0 && (!isOwn || function.isThirdParty))
    api = findInLibraries(code, function);
  return {.api = api, .isNoted = api != nullptr && api->isNoted()};
}

}  // namespace vramscope::cuda
