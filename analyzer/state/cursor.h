#pragma once

#include <llvm/ADT/StringExtras.h>

namespace vramscope {

/// A place in a file or a text, as a stream has it.
struct Cursor {
  llvm::StringRef bytes;
  size_t position = 0;
  bool sawEnd = false;     ///< A read has looked for a byte after the last.
  bool hasFailed = false;  ///< A read has not found what it wanted.

  llvm::StringRef rest() const { return bytes.substr(position); }

  /// So many bytes, or as many as there are.
  llvm::StringRef take(size_t count) {
    const llvm::StringRef taken = rest().take_front(count);
    position += taken.size();
    sawEnd |= taken.size() < count;
    return taken;
  }
  /// The same for bytes whose end is found by a look at the next one.
  llvm::StringRef takeAndLook(size_t count) {
    const llvm::StringRef taken = take(count);
    sawEnd |= rest().empty();
    return taken;
  }
  void skipSpace() { takeAndLook(rest().take_while(llvm::isSpace).size()); }
  /// Up to a separator and with it, but no more than `most` bytes.
  llvm::StringRef takeLine(char separator, size_t most = SIZE_MAX) {
    const size_t end = rest().take_front(most).find(separator);
    return take(end != llvm::StringRef::npos ? end + 1 : most);
  }
  /// `origin` is as for fseek. False if there is no such place.
  bool seek(int64_t offset, int64_t origin) {
    const auto base = static_cast<int64_t>(origin == SEEK_SET   ? 0
                                           : origin == SEEK_CUR ? position
                                                                : bytes.size());
    if (origin < SEEK_SET || origin > SEEK_END || offset < -base || offset > INT64_MAX - base)
      return false;
    position = base + offset;
    sawEnd = false;
    return true;
  }
};

}  // namespace vramscope
