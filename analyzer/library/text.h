#pragma once

// Text that is known character by character: literals, the command line, and what is made of them.
// Each reader yields nothing unless the text is the same on all the current paths.
//
// The first word of a std::string points to a literal, to a buffer of its own once it has handed
// out its characters for writing, or to the unknown text that it came from.

#include <optional>
#include <string>

#include "analyzer/library/models.h"

namespace vramscope {

/// Longer text is unknown.
inline constexpr size_t kLongestText = 1 << 20;
/// So is longer text that is made by appending, since each of its stages is kept.
inline constexpr size_t kLongestBuiltText = 4096;

using Text = std::optional<std::string>;

/// The characters at a pointer: up to a zero, and no more than `most`.
Text textAt(ModelContext& context, Value pointer, size_t most = SIZE_MAX);
/// Exactly `count` bytes.
Text bytesAt(ModelContext& context, Value pointer, size_t count);
Text textOfString(ModelContext& context, Value string);
/// This is known of a buffer whose characters are not.
std::optional<size_t> lengthOfString(ModelContext& context, Value string);
/// Of an argument that is a `char*`, a `char`, a std::string or a std::string_view.
Text textOfArgument(ModelContext& context, const Call& call, size_t argument);

/// Writes the characters and a zero.
void writeText(ModelContext& context, Value pointer, llvm::StringRef text);
/// A copy that the program may change.
Value newText(ModelContext& context, llvm::StringRef text);
/// The same for so many zeros.
Value newZeros(ModelContext& context, size_t length);
/// Makes the string unknown if the text is, or is too long.
void setString(ModelContext& context, const ir::Node& node, Value string,
               std::optional<llvm::StringRef> text);

bool isString(const ModelContext& context, const ir::Type& type);
std::optional<Wide> integerArgument(ModelContext& context, const Call& call, size_t argument);
/// A number of the call's result type.
Value returnNumber(ModelContext& context, const Call& call, Wide number);

/// The number that a text starts with, as strtol or strtod read it.
struct Parsed {
  Scalar type;
  bool fits = false;  ///< The type can hold it.
  Wide integer = 0;
  double real = 0;
  size_t length = 0;  ///< 0 if there is none.

  /// Null unless it fits.
  Value value(Terms& terms) const;
};
Parsed parseNumber(const std::string& text, Scalar type, int base);
/// Stores a number that a call has read, or the setting that takes its place.
void storeParsed(ModelContext& context, const Call& call, Value into, const Parsed& number);

/// All that is left in the C++ stream or stream buffer at a pointer, which is then at its end.
Text drainStream(ModelContext& context, Value stream);

}  // namespace vramscope
