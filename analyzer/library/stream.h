#pragma once

// C++ streams on strings, and on files that are read. Members are called on several of a stream's
// bases, so each of its words points to one box that holds its state. That has the layout of a
// file's; a string stream has its string in place of the file, and in the spare field where it
// writes. Whatever is not modelled makes the box unknown for good.

#include "analyzer/library/reading.h"

namespace vramscope {

inline constexpr llvm::StringLiteral kStringBox = "string stream";
inline constexpr llvm::StringLiteral kFileBox = "file stream";

/// The stream that a call is on.
class Stream {
 public:
  Stream(ModelContext& context, const Call& call)
      : Stream(context, call.self != nullptr ? call.self : call.arguments[0]) {}
  Stream(ModelContext& context, Value self);

  Value self() const { return self_; }
  /// Null unless it is the same on all the current paths, and of that kind.
  Value box(llvm::StringRef kind) const;
  void forget(const ir::Node& cause) const;

  /// As `readFile`, for either kind.
  template <typename Read, typename Finish>
  Value read(const Read& read, const Finish& finish, llvm::function_ref<Value()> unknown) const {
    const Value own = box(kStringBox);
    if (own == nullptr) return readFile(context_, box(kFileBox), read, finish, unknown);
    const Text text = textOfString(context_, own);
    std::optional<Cursor> cursor = text ? context_.files.cursorOn(own, *text) : std::nullopt;
    if (!cursor) return nullptr;
    const auto found = read(*cursor);
    if (!found) return nullptr;
    context_.files.setCursor(own, *cursor);
    return finish(*found);
  }

 private:
  ModelContext& context_;
  Value self_;
  llvm::SmallVector<Case, 1> boxes_;
};

/// The name of a manipulator such as `endl`; empty for any other operand.
llvm::StringRef manipulatorOf(const ModelContext& context, Value operand);

/// Makes a Model of a function that declines with null. The stream is then unknown.
template <Value (*kMember)(ModelContext&, const Call&, const Stream&)>
Value streamModel(ModelContext& context, const Call& call) {
  const Stream stream(context, call);
  const Value result = kMember(context, call, stream);
  if (result == nullptr) stream.forget(call.node);
  return result;
}

void addStreamInputModels(ModelTable& table);

}  // namespace vramscope
