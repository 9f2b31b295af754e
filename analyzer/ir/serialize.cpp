#include "analyzer/ir/serialize.h"

#include <llvm/ADT/StringRef.h>
#include <llvm/Support/xxhash.h>

#include <cstring>
#include <type_traits>

namespace vramscope::ir {
namespace {

/// Visits the fields of a value in a fixed order. `Stream::bytes` writes or reads them.
template <class Stream, class T>
void transfer(Stream& stream, T& value) {
  using Plain = std::remove_const_t<T>;
  auto each = [&](auto&... fields) { (transfer(stream, fields), ...); };
  if constexpr (std::is_trivially_copyable_v<Plain>) {
    stream.bytes(&value, sizeof value);
  } else if constexpr (std::is_same_v<Plain, Type>) {
    each(value.kind, value.size, value.name, value.family, value.element, value.destructor,
         value.callOperator, value.readOnly, value.handle, value.wrapper, value.leaves, value.bases,
         value.dataSize, value.fieldCount, value.copiedBitwise, value.copier, value.allocate,
         value.deallocate, value.holdsPointers, value.hidesPointers, value.hasOneLineOfBases,
         value.signature, value.mover, value.isRun);
  } else if constexpr (std::is_same_v<Plain, Function>) {
    each(value.link, value.name, value.member, value.at, value.endLine, value.origin, value.result,
         value.owner, value.parameterCount, value.slots, value.body, value.noReturn, value.noThrow,
         value.isInline, value.isKernel, value.hasThis, value.isBroken, value.isRoot,
         value.isVisible, value.isThirdParty, value.isExported, value.isExternC, value.overrides,
         value.hiddenCalls, value.perThreadStream, value.instance, value.signature, value.isWeak);
  } else if constexpr (std::is_same_v<Plain, Diagnostic>) {
    each(value.file, value.line, value.column, value.message);
  } else if constexpr (std::is_same_v<Plain, Unit>) {
    each(value.file, value.strings, value.types, value.nodes, value.children, value.functions,
         value.globals, value.enumerators, value.files, value.mentions, value.inactiveCalls,
         value.allowances, value.isHip, value.isForClang, value.needsClang, value.errors,
         value.hasHarmlessErrors, value.ignoredPragmas, value.runClasses, value.modelledClasses,
         value.device);
  } else {
    using Element = typename Plain::value_type;
    uint64_t size = value.size();
    each(size);
    if constexpr (!std::is_const_v<T>) value.resize(size);
    if constexpr (std::is_trivially_copyable_v<Element>) {
      stream.bytes(value.data(), size * sizeof(Element));
    } else {
      for (auto& element : value) each(element);
    }
  }
}

struct Writer {
  std::string out;
  void bytes(const void* from, size_t size) { out.append(static_cast<const char*>(from), size); }
};

struct Reader {
  std::string_view in;
  void bytes(void* to, size_t size) {
    if (size != 0) std::memcpy(to, in.data(), size);
    in.remove_prefix(size);
  }
};

uint64_t checksum(std::string_view bytes) { return llvm::xxh3_64bits(llvm::StringRef(bytes)); }

}  // namespace

std::string serialize(const Unit& unit) {
  Writer writer;
  transfer(writer, unit);
  const uint64_t sum = checksum(writer.out);
  transfer(writer, sum);
  return std::move(writer.out);
}

std::optional<Unit> deserialize(std::string_view bytes) {
  uint64_t sum = 0;
  if (bytes.size() <= sizeof sum) return std::nullopt;
  Reader trailer{bytes.substr(bytes.size() - sizeof sum)};
  transfer(trailer, sum);
  bytes.remove_suffix(sizeof sum);
  if (sum != checksum(bytes)) return std::nullopt;
  Reader reader{bytes};
  Unit unit;
  transfer(reader, unit);
  return unit;
}

}  // namespace vramscope::ir
