// C's streams, on files that are opened to be read. A FILE is the box of its file.

#include "analyzer/library/reading.h"
#include "analyzer/library/scanning.h"

namespace vramscope {
namespace {

constexpr llvm::StringLiteral kBoxName = "FILE";

/// The box of the stream that an argument is; null unless `openStream` made it.
Value boxAt(ModelContext& context, const Call& call, size_t argument) {
  if (!context.files.areKnown() || argument >= call.arguments.size()) return nullptr;
  const Value box = context.terms.resolve(call.arguments[argument], context.flow.path())->bare;
  if (box->form != Form::Address) return nullptr;
  const Object& object = context.store.memory()[box->object];
  return object.storage == Storage::Heap && object.name == kBoxName ? box : nullptr;
}

Value openStream(ModelContext& context, const Call& call) {
  if (!context.files.areKnown()) return nullptr;
  const Text name = textAt(context, call.arguments[0]);
  const Text mode = textAt(context, call.arguments[1]);
  if (!mode) return nullptr;
  const bool writes = mode->find_first_of("wa+") != std::string::npos;
  if (writes) context.files.noteChange(name);
  const OpenFiles::File* file = name && !writes ? context.files.find(*name) : nullptr;
  if (file == nullptr || file->kind == OpenFiles::File::Kind::Folder)
    return context.inputs.unknown(call.node, call.callee.result, Source::System);
  if (file->kind == OpenFiles::File::Kind::Missing) return context.terms.size(0);
  const Value box = context.store.create({.storage = Storage::Heap,
                                          .fill = context.inputs.fileMarker(call.node),
                                          .name = kBoxName.str()});
  context.files.open(box, file);
  return box;
}

Value unknownResult(ModelContext& context, const Call& call) {
  return context.inputs.unknown(call.node, call.callee.result);
}

Value readItems(ModelContext& context, const Call& call) {
  const std::optional<Wide> size = integerArgument(context, call, 1);
  const std::optional<Wide> count = integerArgument(context, call, 2);
  if (!size || !count || *size > kAddressSpace || *size * *count > kAddressSpace) return nullptr;
  const auto bytes = static_cast<int64_t>(*size * *count);
  const auto items = [&](Wide got) {
    return returnNumber(context, call, got / std::max<Wide>(*size, 1));
  };
  return readFile(
      context, boxAt(context, call, 3), takeBytes(bytes),
      [&](llvm::StringRef found) {
        context.store.fillFromFile(call.node, call.arguments[0], found);
        return items(found.size());
      },
      [&] {
        context.store.havoc(call.node, call.arguments[0], bytes);
        return items(bytes);
      });
}

auto takeLine(char separator, size_t most) {
  return [=](Cursor& cursor) {
    const llvm::StringRef line = cursor.takeLine(separator, most);
    cursor.hasFailed |= line.empty();
    return line.size() < kLongestText ? std::optional(line) : std::nullopt;
  };
}

Value readLine(ModelContext& context, const Call& call) {
  const std::optional<Wide> room = integerArgument(context, call, 1);
  if (!room || *room < 2) return nullptr;
  return readFile(
      context, boxAt(context, call, 2), takeLine('\n', *room - 1),
      [&](llvm::StringRef line) {
        if (line.empty()) return context.terms.size(0);
        writeText(context, call.arguments[0], line);
        return call.arguments[0];
      },
      [&] {
        context.store.havoc(call.node, call.arguments[0], static_cast<int64_t>(*room));
        return call.arguments[0];
      });
}

/// POSIX's getline, which may move the buffer.
Value readGrowingLine(ModelContext& context, const Call& call) {
  const auto finish = [&](std::optional<llvm::StringRef> line) {
    const Value buffer = context.store.create({.storage = Storage::Heap, .isArray = true});
    context.store.havoc(call.node, call.arguments[1], sizeof(size_t), Source::Lost);
    if (line && line->empty()) return returnNumber(context, call, -1);
    context.store.store(call.arguments[0], buffer);
    if (line) writeText(context, buffer, *line);
    if (!line) context.store.havoc(call.node, buffer, kWholeObject);
    return line ? returnNumber(context, call, line->size()) : unknownResult(context, call);
  };
  return readFile(context, boxAt(context, call, 2), takeLine('\n', SIZE_MAX), finish,
                  [&] { return finish(std::nullopt); });
}

Value readCharacter(ModelContext& context, const Call& call) {
  const Value known = readFile(
      context, boxAt(context, call, 0), takeBytes(1),
      [&](llvm::StringRef found) {
        return returnNumber(context, call, found.empty() ? EOF : found.bytes_begin()[0]);
      },
      [&] {
        return context.terms.cast(
            context.inputs.number(call.node, {Scalar::Unsigned, CHAR_BIT}, "character"), kInt);
      });
  return known != nullptr ? known : resultWithin(context, call, EOF, UINT8_MAX);
}

/// Only the byte that was read last can be put back.
Value unreadCharacter(ModelContext& context, const Call& call) {
  const std::optional<Wide> character = integerArgument(context, call, 0);
  if (!character) return nullptr;
  const auto result = [&] { return call.arguments[0]; };
  return readFile(
      context, boxAt(context, call, 1),
      [wanted = *character](Cursor& cursor) {
        const bool isDone = wanted == EOF || (cursor.seek(-1, SEEK_CUR) &&
                                              cursor.rest().starts_with(static_cast<char>(wanted)));
        return isDone ? std::optional(true) : std::nullopt;
      },
      [&](bool) { return result(); }, result);
}

Value readFormatted(ModelContext& context, const Call& call) {
  const Value box = boxAt(context, call, 0);
  const Text format = box != nullptr ? textAt(context, call.arguments[1]) : Text();
  if (!format) return nullptr;
  return readFile(
      context, box, [format = *format](Cursor& cursor) { return scan(cursor, format); },
      [&](const Scanned& scanned) { return assignScanned(context, call, scanned); },
      [&] { return assignUnknown(context, call, *format); });
}

Value seek(ModelContext& context, const Call& call) {
  const bool rewinds = call.arguments.size() == 1;
  const std::optional<Wide> offset = rewinds ? 0 : integerArgument(context, call, 1);
  const std::optional<Wide> origin = rewinds ? SEEK_SET : integerArgument(context, call, 2);
  if (!offset || !origin) return nullptr;
  const auto done = [&] { return context.terms.constant(0, kInt); };
  return readFile(
      context, boxAt(context, call, 0),
      [by = static_cast<int64_t>(*offset), from = static_cast<int64_t>(*origin)](Cursor& cursor) {
        cursor.hasFailed = false;
        return cursor.seek(by, from) ? std::optional(true) : std::nullopt;
      },
      [&](bool) { return done(); }, done);
}

Value status(ModelContext& context, const Call& call) {
  const llvm::StringRef name = memberName(context, call);
  const bool isZero = name == "ferror" || name == "fclose" || name == "setvbuf";
  return readFile(
      context, boxAt(context, call, 0), look,
      [&](const Cursor& cursor) {
        return returnNumber(context, call,
                            isZero           ? 0
                            : name == "feof" ? Wide{cursor.sawEnd}
                                             : cursor.position);
      },
      [&] { return isZero ? returnNumber(context, call, 0) : unknownResult(context, call); });
}

/// The descriptor tells which file it is. Its place is the library's own affair.
Value descriptorOf(ModelContext& context, const Call& call) {
  const Value box = boxAt(context, call, 0);
  const OpenFiles::File* file = box != nullptr ? context.files.fileOf(box) : nullptr;
  if (file == nullptr) return nullptr;
  context.files.exposeAsDescriptor(box);
  const Value descriptor = context.files.newDescriptor(call.node, *file);
  context.store.havoc(
      call.node, context.terms.advance(context.files.boxOf(descriptor), OpenFiles::kPosition), 1);
  return descriptor;
}

}  // namespace

void addCFileModels(ModelTable& table) {
  addModels(table, "", {"fopen", "fopen64"}, openStream);
  addModels(table, "", {"fread", "fread_unlocked"}, readItems);
  addModels(table, "", {"fgets", "fgets_unlocked"}, readLine);
  table["getline"] = readGrowingLine;
  addModels(table, "", {"getc", "fgetc", "getc_unlocked"}, readCharacter);
  table["ungetc"] = unreadCharacter;
  table["fscanf"] = readFormatted;
  addModels(table, "", {"fseek", "fseeko", "fseeko64", "rewind"}, seek);
  addModels(table, "", {"feof", "ferror", "fclose", "setvbuf", "ftell", "ftello", "ftello64"},
            status);
  table["fileno"] = descriptorOf;
}

}  // namespace vramscope
