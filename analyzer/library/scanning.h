#pragma once

// The formats of scanf.

#include "analyzer/library/text.h"

namespace vramscope {

/// What one conversion assigns.
struct ScannedField {
  enum class Kind : uint8_t { Number, Word, Characters, Count };
  Kind kind = Kind::Number;
  Parsed number;
  llvm::StringRef text;
};

struct Scanned {
  llvm::SmallVector<ScannedField, 4> fields;
  int result = 0;
};

/// Reads as glibc does. Nothing if the format or the input has something that is not modelled.
std::optional<Scanned> scan(Cursor& input, llvm::StringRef format);
/// Stores the fields through the call's arguments after the first two, and returns its result.
Value assignScanned(ModelContext& context, const Call& call, const Scanned& scanned);
/// The same for input that is unknown, and matches the format.
Value assignUnknown(ModelContext& context, const Call& call, llvm::StringRef format);

}  // namespace vramscope
