// Input from C++ streams.

#include "analyzer/library/stream.h"

namespace vramscope {
namespace {

constexpr int kDecimal = 10;
constexpr size_t kLongestNumber = 400;
constexpr Scalar kChar{Scalar::Signed, CHAR_BIT};

/// As a stream's sentry does, this fails unless the stream is good.
bool begin(Cursor& cursor, bool skipsSpace) {
  if (skipsSpace && !cursor.sawEnd && !cursor.hasFailed) cursor.skipSpace();
  cursor.hasFailed |= cursor.sawEnd;
  return !cursor.hasFailed;
}

/// What a read has found. It is not there if the read did not begin, and changes nothing then.
template <typename T>
using Found = std::optional<std::optional<T>>;

template <typename T>
Found<T> nothingRead() {
  return Found<T>(std::in_place);
}

Found<Parsed> takeNumber(Cursor& cursor, Scalar type) {
  if (!begin(cursor, true)) return nothingRead<Parsed>();
  if (type.bits == CHAR_BIT) return Parsed{type, true, type.wrap(cursor.take(1).front())};
  const llvm::StringRef rest = cursor.rest().take_front(kLongestNumber);
  const size_t sign = rest.starts_with("-") || rest.starts_with("+") ? 1 : 0;
  const llvm::StringRef digits = rest.take_front(
      rest.find_first_not_of(type.kind == Scalar::Float ? "0123456789.eE+-" : "0123456789", sign));
  const Parsed parsed = parseNumber(digits.str(), type, kDecimal);
  if (!parsed.fits || digits.size() == kLongestNumber ||
      (parsed.length != digits.size() && digits.size() > sign))
    return std::nullopt;
  cursor.takeAndLook(digits.size());
  cursor.hasFailed = parsed.length == 0;
  return parsed;
}

Found<llvm::StringRef> takeWord(Cursor& cursor) {
  if (!begin(cursor, true)) return nothingRead<llvm::StringRef>();
  return cursor.takeAndLook(cursor.rest().take_until(llvm::isSpace).size());
}

/// Declines a line that is longer than `most`.
auto takeLine(char separator, size_t most) {
  return [=](Cursor& cursor) -> Found<llvm::StringRef> {
    if (!begin(cursor, false)) return nothingRead<llvm::StringRef>();
    llvm::StringRef line = cursor.takeLine(separator);
    cursor.hasFailed = line.empty();
    line.consume_back({&separator, 1});
    return line.size() <= most ? Found<llvm::StringRef>(line) : std::nullopt;
  };
}

template <typename Read>
Value intoString(ModelContext& context, const Call& call, const Stream& stream, Value string,
                 Read read) {
  const auto set = [&](std::optional<llvm::StringRef> text) {
    setString(context, call.node, string, text);
    return stream.self();
  };
  return stream.read(
      read, [&](std::optional<llvm::StringRef> text) { return text ? set(text) : stream.self(); },
      [&] { return set(std::nullopt); });
}

Value skipSpace(const Stream& stream) {
  const auto self = [&] { return stream.self(); };
  return stream.read(
      [](Cursor& cursor) {
        if (begin(cursor, false)) cursor.skipSpace();
        return std::optional(true);
      },
      [&](bool) { return self(); }, self);
}

Value extract(ModelContext& context, const Call& call, const Stream& stream) {
  const size_t operand = call.self != nullptr ? 0 : 1;
  const ir::Type& type = referredType(context, call, operand);
  const Value into = call.arguments[operand];
  if (manipulatorOf(context, into) == "ws") return skipSpace(stream);
  if (context.program.type(call.parameterType(operand)).kind != ir::TypeKind::Reference)
    return nullptr;
  if (isString(context, type)) return intoString(context, call, stream, into, takeWord);
  if (!type.isNumber() || type.kind == ir::TypeKind::Bool || type.size > sizeof(double))
    return nullptr;
  const auto set = [&](const std::optional<Parsed>& number) {
    if (number) storeParsed(context, call, into, *number);
    return stream.self();
  };
  return stream.read(
      [scalar = Scalar::of(type)](Cursor& cursor) { return takeNumber(cursor, scalar); }, set,
      [&] { return set(Parsed{Scalar::of(type)}); });
}

Text separatorOf(ModelContext& context, const Call& call) {
  return call.arguments.size() > 2 ? textOfArgument(context, call, 2) : "\n";
}

Value lineIntoString(ModelContext& context, const Call& call, const Stream& stream) {
  const Text separator = separatorOf(context, call);
  if (!separator) return nullptr;
  return intoString(context, call, stream, call.arguments[1],
                    takeLine(separator->front(), SIZE_MAX));
}

/// What `gcount` tells is kept for files alone.
Value withCount(ModelContext& context, const Call& call, const Stream& stream,
                std::optional<size_t> count) {
  if (const Value box = stream.box(kFileBox)) {
    const Value field = context.terms.advance(box, OpenFiles::kSpare);
    context.store.store(field,
                        count ? context.terms.size(*count) : context.inputs.fileMarker(call.node));
  }
  return stream.self();
}

Value lastCount(ModelContext& context, const Call& call, const Stream& stream) {
  const Value box = stream.box(kFileBox);
  if (box == nullptr) return context.inputs.unknown(call.node, call.callee.result, Source::System);
  return context.terms.cast(
      context.store.loadNumber(context.terms.advance(box, OpenFiles::kSpare), kSize, "gcount()"),
      kLong);
}

Value lineIntoArray(ModelContext& context, const Call& call, const Stream& stream) {
  const Text separator = separatorOf(context, call);
  const std::optional<Wide> room = integerArgument(context, call, 1);
  if (!separator || !room || *room < 1) return nullptr;
  return stream.read(
      takeLine(separator->front(), std::min<Wide>(*room - 1, kLongestText)),
      [&](std::optional<llvm::StringRef> line) {
        writeText(context, call.arguments[0], line.value_or(""));
        return withCount(context, call, stream, std::nullopt);
      },
      [&] {
        context.store.havoc(call.node, call.arguments[0], static_cast<int64_t>(*room));
        return withCount(context, call, stream, std::nullopt);
      });
}

auto takeIfGood(size_t count) {
  return [count](Cursor& cursor) {
    return begin(cursor, false) ? takeBytes(count)(cursor) : llvm::StringRef();
  };
}

Value readBytes(ModelContext& context, const Call& call, const Stream& stream) {
  const std::optional<Wide> count = integerArgument(context, call, 1);
  if (!count || *count < 0 || stream.box(kFileBox) == nullptr) return nullptr;
  return stream.read(
      takeIfGood(*count),
      [&](llvm::StringRef found) {
        context.store.fillFromFile(call.node, call.arguments[0], found);
        return withCount(context, call, stream, found.size());
      },
      [&] {
        context.store.havoc(call.node, call.arguments[0], static_cast<int64_t>(*count));
        return withCount(context, call, stream, *count);
      });
}

Value codeOf(ModelContext& context, const Call& call, llvm::StringRef found) {
  return returnNumber(context, call, found.empty() ? EOF : found.bytes_begin()[0]);
}

Value getCharacter(ModelContext& context, const Call& call, const Stream& stream) {
  if (call.arguments.size() > 1 || isSibling(context, call, 0)) return nullptr;
  return stream.read(
      takeIfGood(1),
      [&](llvm::StringRef found) {
        const Value self = withCount(context, call, stream, found.size());
        if (call.arguments.empty()) return codeOf(context, call, found);
        if (!found.empty())
          storeParsed(context, call, call.arguments[0], {kChar, true, kChar.wrap(found.front())});
        return self;
      },
      [&] {
        const Value self = withCount(context, call, stream, 1);
        if (call.arguments.empty()) return context.inputs.unknown(call.node, call.callee.result);
        storeParsed(context, call, call.arguments[0], {kChar});
        return self;
      });
}

/// `peek`, and the members of a stream's buffer, which leave the stream's state alone.
Value nextCharacter(ModelContext& context, const Call& call, const Stream& stream) {
  const llvm::StringRef name = memberName(context, call);
  const bool peeks = name == "peek";
  const bool movesBefore = name == "snextc";
  const bool movesAfter = name == "sbumpc";
  return stream.read(
      [=](Cursor& cursor) {
        if (peeks && !begin(cursor, false)) return std::optional(llvm::StringRef());
        if (movesBefore && !cursor.rest().empty()) cursor.take(1);
        const llvm::StringRef next = cursor.rest().take_front();
        if (movesAfter) cursor.take(next.size());
        cursor.sawEnd |= peeks && next.empty();
        return std::optional(next);
      },
      [&](llvm::StringRef found) {
        if (peeks) withCount(context, call, stream, 0);
        return codeOf(context, call, found);
      },
      [&] { return context.inputs.unknown(call.node, call.callee.result); });
}

Value ignore(ModelContext& context, const Call& call, const Stream& stream) {
  const std::optional<Wide> most = call.arguments.empty() ? 1 : integerArgument(context, call, 0);
  const std::optional<Wide> separator =
      call.arguments.size() > 1 ? integerArgument(context, call, 1) : EOF;
  if (!most || !separator || *most < 1) return nullptr;
  const auto done = [&] { return withCount(context, call, stream, std::nullopt); };
  return stream.read(
      [most = static_cast<size_t>(*most), end = static_cast<int>(*separator)](Cursor& cursor) {
        if (!begin(cursor, false)) return std::optional(true);
        const size_t count =
            (end == EOF ? cursor.take(most) : cursor.takeLine(static_cast<char>(end), most)).size();
        // Releases of the library differ in whether they look past the last byte that is asked for.
        return count == most && cursor.rest().empty() ? std::nullopt : std::optional(true);
      },
      [&](bool) { return done(); }, done);
}

Value seek(ModelContext& context, const Call& call, const Stream& stream) {
  const bool isAbsolute = call.arguments.size() == 1;
  const Value offset = isAbsolute ? context.store.loadNumber(call.arguments[0], kLong, "")
                                  : context.terms.resolve(call.arguments[0], context.flow.path());
  const std::optional<Wide> origin = isAbsolute ? SEEK_SET : integerArgument(context, call, 1);
  const Value box = stream.box(kFileBox);
  if (!offset->isConstant() || !origin || box == nullptr) return nullptr;
  const auto self = [&] { return stream.self(); };
  return stream.read(
      [by = static_cast<int64_t>(offset->number()), from = static_cast<int64_t>(*origin),
       isClosed = context.files.isClosed(box)](Cursor& cursor) {
        cursor.sawEnd = false;
        cursor.hasFailed = cursor.hasFailed || isClosed || !cursor.seek(by, from);
        return std::optional(true);
      },
      [&](bool) { return self(); }, self);
}

Value tell(ModelContext& context, const Call& call, const Stream& stream) {
  const Value box = stream.box(kFileBox);
  const auto set = [&](const Parsed& position) {
    context.store.fill(call.place,
                       static_cast<int64_t>(context.program.type(call.callee.result).size),
                       context.terms.size(0));
    storeParsed(context, call, call.place, position);
    return call.place;
  };
  return stream.read(
      [isClosed = box != nullptr && context.files.isClosed(box)](Cursor& cursor) {
        return std::optional(
            Parsed{kLong, true, begin(cursor, false) && !isClosed ? Wide{cursor.position} : -1});
      },
      set, [&] { return set({kLong}); });
}

}  // namespace

void addStreamInputModels(ModelTable& table) {
  table["stream::operator>>"] = streamModel<extract>;
  table["std::getline"] = streamModel<lineIntoString>;
  table["stream::getline"] = streamModel<lineIntoArray>;
  table["stream::read"] = streamModel<readBytes>;
  table["stream::gcount"] = streamModel<lastCount>;
  table["stream::get"] = streamModel<getCharacter>;
  addModels(table, "stream::", {"peek", "sgetc", "sbumpc", "snextc"}, streamModel<nextCharacter>);
  table["stream::ignore"] = streamModel<ignore>;
  table["stream::seekg"] = streamModel<seek>;
  table["stream::tellg"] = streamModel<tell>;
}

}  // namespace vramscope
