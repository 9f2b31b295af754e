#include "project/cache/map_bytes.h"

#include <llvm/ADT/StringRef.h>
#include <llvm/Support/xxhash.h>

#include <cstring>
#include <type_traits>

#include "analyzer/json/fields.h"

namespace vramscope {
namespace {

/// An archive for json::fields that passes every field, in order, to `Stream::bytes`.
template <class Stream>
struct Archive : Stream {
  template <class T>
  using Ref = typename Stream::template Ref<T>;

  void required(const char* /*key*/, auto& value) { transfer(value); }
  void always(const char* /*key*/, auto& value) { transfer(value); }
  void ifSet(const char* /*key*/, auto& value) { transfer(value); }

  template <class T>
  void transfer(T& value) {
    if constexpr (std::is_trivially_copyable_v<T>) {
      this->bytes(&value, sizeof value);
    } else if constexpr (requires { value.data(); }) {
      uint64_t size = value.size();
      transfer(size);
      if constexpr (!std::is_const_v<T>) value.resize(size);
      if constexpr (std::is_same_v<typename T::value_type, char>) {
        this->bytes(value.data(), size);
      } else {
        for (auto& element : value) transfer(element);
      }
    } else {
      json::fields(*this, value);
    }
  }
};

struct Writer {
  template <class T>
  using Ref = const T&;

  void bytes(const void* from, size_t size) { out.append(static_cast<const char*>(from), size); }

  std::string out;
};

struct Reader {
  template <class T>
  using Ref = T&;

  void bytes(void* to, size_t size) {
    std::memcpy(to, in.data(), size);
    in.remove_prefix(size);
  }

  std::string_view in;
};

uint64_t checksum(llvm::StringRef bytes) { return llvm::xxh3_64bits(bytes); }

}  // namespace

std::string mapToBytes(const Map& map) {
  Archive<Writer> writer;
  writer.transfer(map);
  const uint64_t sum = checksum(writer.out);
  writer.transfer(sum);
  return std::move(writer.out);
}

std::optional<Map> mapFromBytes(std::string_view bytes) {
  uint64_t sum = 0;
  if (bytes.size() <= sizeof sum) return std::nullopt;
  const size_t size = bytes.size() - sizeof sum;
  Archive<Reader>{{bytes.substr(size)}}.transfer(sum);
  if (sum != checksum(bytes.substr(0, size))) return std::nullopt;
  Map map;
  Archive<Reader>{{bytes}}.transfer(map);
  return map;
}

}  // namespace vramscope
