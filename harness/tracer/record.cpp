#include "record.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>

namespace vramscope::tracer {
namespace {

std::string quoted(std::string_view text) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string out = "\"";
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    if (byte < ' ' || c == '"' || c == '\\')
      out.append("\\u00").append({kDigits[byte / 16], kDigits[byte % 16]});
    else
      out += c;
  }
  return out + '"';
}

}  // namespace

Record::Record() : line_("{\"pid\":" + std::to_string(getpid())) {}

Record& Record::number(const char* key, uint64_t value) { return json(key, std::to_string(value)); }

Record& Record::numberIfSet(const char* key, uint64_t value) {
  return value != 0 ? number(key, value) : *this;
}

Record& Record::text(const char* key, const char* value) {
  return value != nullptr ? json(key, quoted(value)) : *this;
}

Record& Record::json(const char* key, std::string_view value) {
  line_.append(",\"").append(key).append("\":").append(value);
  return *this;
}

TraceFile::TraceFile(const char* path)
    : descriptor_(open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666)) {}

void TraceFile::write(const Record& record) const {
  const std::string line = record.finish();
  for (std::string_view rest = line; !rest.empty();) {
    const ssize_t written = ::write(descriptor_, rest.data(), rest.size());
    if (written < 0 && errno != EINTR) return;
    if (written > 0) rest.remove_prefix(static_cast<size_t>(written));
  }
}

}  // namespace vramscope::tracer
