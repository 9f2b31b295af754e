#pragma once

#include "analyzer/library/text.h"

namespace vramscope {

/// One call on the file of a box. `read` moves a cursor and returns what it found, or nothing to
/// decline; it may be kept and run later. `finish` makes the call's result of that. While the file
/// is skimmed, `unknown` makes the result of a read that succeeds instead.
template <typename Read, typename Finish>
Value readFile(ModelContext& context, Value box, const Read& read, const Finish& finish,
               llvm::function_ref<Value()> unknown) {
  if (box == nullptr) return nullptr;
  if (std::optional<Cursor> cursor = context.files.cursorOf(box)) {
    const auto found = read(*cursor);
    if (!found) return nullptr;
    context.files.move(box, *cursor);
    return finish(*found);  // NOLINT(bugprone-optional-value-conversion): some take any text
  }
  const bool isDeferred =
      context.files.defer(box, [read](Cursor& cursor) { return read(cursor).has_value(); });
  return isDeferred ? unknown() : nullptr;
}

/// A read of so many bytes, which fails if there are fewer.
inline auto takeBytes(size_t count) {
  return [count](Cursor& cursor) {
    const llvm::StringRef bytes = cursor.take(count);
    cursor.hasFailed |= bytes.size() < count;
    return std::optional(bytes);
  };
}

/// A read that only looks at the cursor.
inline std::optional<Cursor> look(Cursor& cursor) { return cursor; }

}  // namespace vramscope
