#include "stacks.h"

#include <elf.h>
#include <execinfo.h>
#include <link.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <string_view>

namespace vramscope::tracer {
namespace {

constexpr int kDeepestStack = 128;

struct Module {
  std::string path;
  std::string buildId;
  uintptr_t base = 0;
};

std::string hex(const unsigned char* bytes, size_t count) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string out;
  for (size_t i = 0; i < count; ++i) out.append({kDigits[bytes[i] / 16], kDigits[bytes[i] % 16]});
  return out;
}

std::string buildIdOf(const dl_phdr_info& module) {
  for (int i = 0; i < module.dlpi_phnum; ++i) {
    const ElfW(Phdr) & segment = module.dlpi_phdr[i];
    if (segment.p_type != PT_NOTE) continue;
    const size_t alignment = std::max<size_t>(segment.p_align, 4);
    const auto aligned = [&](size_t size) {
      return (size + alignment - 1) / alignment * alignment;
    };
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as integers.
    const auto* notes = reinterpret_cast<const unsigned char*>(module.dlpi_addr + segment.p_vaddr);
    for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= segment.p_memsz;) {
      const auto* note = reinterpret_cast<const ElfW(Nhdr)*>(notes + at);
      const size_t content = aligned(at + sizeof(*note) + note->n_namesz);
      if (note->n_type == NT_GNU_BUILD_ID) return hex(notes + content, note->n_descsz);
      at = aligned(content + note->n_descsz);
    }
  }
  return "";
}

std::string absolutePath(const char* path) {
  std::array<char, PATH_MAX> resolved{};
  return realpath(path, resolved.data()) != nullptr ? resolved.data() : path;
}

/// The module that holds an address; its path is empty when there is none.
Module moduleAt(uintptr_t address) {
  struct Search {
    uintptr_t address;
    Module found;
  } search{address, {}};
  const auto visit = [](dl_phdr_info* module, size_t /*size*/, void* data) {
    auto& state = *static_cast<Search*>(data);
    for (int i = 0; i < module->dlpi_phnum; ++i) {
      const ElfW(Phdr) & segment = module->dlpi_phdr[i];
      const uintptr_t offset = state.address - module->dlpi_addr - segment.p_vaddr;
      if (segment.p_type != PT_LOAD || offset >= segment.p_memsz) continue;
      state.found = {*module->dlpi_name != '\0' ? absolutePath(module->dlpi_name) : programPath(),
                     buildIdOf(*module), module->dlpi_addr};
      return 1;
    }
    return 0;
  };
  dl_iterate_phdr(visit, &search);
  return search.found;
}

/// The tracer itself, and the libraries between it and the program.
bool isPlumbing(const Module& module) {
  if (module.base == moduleAt(reinterpret_cast<uintptr_t>(&moduleAt)).base) return true;
  const std::string name = module.path.substr(module.path.rfind('/') + 1);
  const auto names = {"libcupti.so", "libcuda.so", "libcudart.so"};
  return std::any_of(names.begin(), names.end(),
                     [&](const char* start) { return name.rfind(start, 0) == 0; });
}

}  // namespace

std::string programPath() { return absolutePath("/proc/self/exe"); }

size_t Stacks::capture() {
  std::vector<void*> addresses(kDeepestStack);
  addresses.resize(backtrace(addresses.data(), kDeepestStack));
  const std::scoped_lock lock(mutex_);
  const auto [stack, isNew] = stacks_.try_emplace(addresses, stacks_.size());
  if (isNew)
    file_.write(Record().number("stack", stack->second).json("frames", describe(addresses)));
  return stack->second;
}

std::string Stacks::describe(const std::vector<void*>& addresses) {
  std::string frames;
  for (void* returnAddress : addresses) {
    // The return address may belong to the next line; the byte before it is part of the call.
    const uintptr_t address = reinterpret_cast<uintptr_t>(returnAddress) - 1;
    const Module module = moduleAt(address);
    if (module.path.empty() || isPlumbing(module)) continue;
    const auto [known, isNew] = modules_.try_emplace(module.path, modules_.size());
    if (isNew)
      file_.write(Record()
                      .number("module", known->second)
                      .text("path", module.path.c_str())
                      .text("build_id", module.buildId.c_str()));
    frames += (frames.empty() ? "[" : ",[") + std::to_string(known->second) + "," +
              std::to_string(address - module.base) + "]";
  }
  return "[" + frames + "]";
}

}  // namespace vramscope::tracer
