// Files by their descriptors and by their names: open, read, mmap, stat and std::filesystem.

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "analyzer/library/reading.h"

namespace vramscope {
namespace {

using File = OpenFiles::File;

/// Null if it is not known.
const File* namedBy(ModelContext& context, const Call& call) {
  const Text name = context.files.areKnown() ? textOfArgument(context, call, 0) : Text();
  return name ? context.files.find(*name) : nullptr;
}

const File* openAs(ModelContext& context, Value descriptor) {
  const Value box = context.files.boxOf(descriptor);
  return box != nullptr ? context.files.fileOf(box) : nullptr;
}

Value openFile(ModelContext& context, const Call& call) {
  const std::optional<Wide> flags = integerArgument(context, call, 1);
  if (!context.files.areKnown() || !flags) return nullptr;
  const bool writes = (*flags & (O_ACCMODE | O_CREAT | O_TRUNC)) != 0;
  if (writes) context.files.noteChange(textOfArgument(context, call, 0));
  const File* file = writes ? nullptr : namedBy(context, call);
  if (file == nullptr || file->kind == File::Kind::Folder)
    return context.inputs.unknown(call.node, call.callee.result, Source::System);
  return file->kind == File::Kind::Missing ? returnNumber(context, call, -1)
                                           : context.files.newDescriptor(call.node, *file);
}

Value readBytes(ModelContext& context, const Call& call) {
  // Linux reads no more than this at once.
  constexpr Wide kMostAtOnce = 0x7ffff000;
  const std::optional<Wide> asked = integerArgument(context, call, 2);
  if (!asked) return nullptr;
  const auto count = static_cast<int64_t>(std::min(*asked, kMostAtOnce));
  const auto finish = [&](llvm::StringRef found) {
    context.store.fillFromFile(call.node, call.arguments[1], found);
    return returnNumber(context, call, found.size());
  };
  if (call.arguments.size() > 3) {
    const File* file = openAs(context, call.arguments[0]);
    const std::optional<Wide> offset = integerArgument(context, call, 3);
    return file != nullptr && offset >= 0 ? finish(file->bytes().substr(*offset, count)) : nullptr;
  }
  return readFile(context, context.files.boxOf(call.arguments[0]), takeBytes(count), finish, [&] {
    context.store.havoc(call.node, call.arguments[1], count);
    return returnNumber(context, call, count);
  });
}

Value seek(ModelContext& context, const Call& call) {
  const std::optional<Wide> offset = integerArgument(context, call, 1);
  const std::optional<Wide> origin = integerArgument(context, call, 2);
  if (!offset || !origin) return nullptr;
  return readFile(
      context, context.files.boxOf(call.arguments[0]),
      [by = static_cast<int64_t>(*offset), from = static_cast<int64_t>(*origin)](Cursor& cursor) {
        return cursor.seek(by, from) ? std::optional(cursor.position) : std::nullopt;
      },
      [&](size_t position) { return returnNumber(context, call, position); },
      [&] { return context.inputs.unknown(call.node, call.callee.result); });
}

Value mapMemory(ModelContext& context, const Call& call) {
  const Value memory = context.store.create({.storage = Storage::Heap,
                                             .isArray = true,
                                             .size = context.terms.cast(call.arguments[1], kSize)});
  context.store.havoc(call.node, memory, kWholeObject);
  const File* file = openAs(context, call.arguments[4]);
  const std::optional<Wide> length = integerArgument(context, call, 1);
  const std::optional<Wide> flags = integerArgument(context, call, 3);
  const std::optional<Wide> offset = integerArgument(context, call, 5);
  if (file != nullptr && length && flags && (*flags & MAP_ANONYMOUS) == 0 && offset >= 0)
    context.store.fillFromFile(call.node, memory, file->bytes().substr(*offset, *length));
  return memory;
}

Value describe(ModelContext& context, const Call& call) {
  const File* file = memberName(context, call).starts_with("f") ? openAs(context, call.arguments[0])
                                                                : namedBy(context, call);
  if (file == nullptr) return nullptr;
  if (file->kind == File::Kind::Missing) return returnNumber(context, call, -1);
  Terms& terms = context.terms;
  const ir::Type& status = referredType(context, call, 1);
  const bool isRegular = file->kind == File::Kind::Regular;
  context.store.havoc(call.node, call.arguments[1], static_cast<int64_t>(status.size),
                      Source::System);
  for (const ir::Leaf& leaf : status.leaves) {
    const Value member = terms.advance(call.arguments[1], leaf.offset);
    const Scalar type = Scalar::of(context.program.type(leaf.type));
    // Only the kind is known, and its permissions are taken to be the usual.
    if (context.program.text(leaf.name) == "st_mode")
      storeParsed(context, call, member, {type, true, isRegular ? S_IFREG | 0644 : S_IFDIR | 0755});
    if (context.program.text(leaf.name) == "st_size" && isRegular)
      storeParsed(context, call, member, {type, true, file->bytes().size()});
  }
  return returnNumber(context, call, 0);
}

Value mayAccess(ModelContext& context, const Call& call) {
  const File* file = namedBy(context, call);
  const std::optional<Wide> mode = integerArgument(context, call, 1);
  if (file == nullptr) return nullptr;
  if (file->kind == File::Kind::Missing) return returnNumber(context, call, -1);
  return mode && (*mode & ~R_OK) == 0 ? returnNumber(context, call, 0) : nullptr;
}

/// `exists`, `is_regular_file`, `is_directory` and `file_size`.
Value askOfPath(ModelContext& context, const Call& call) {
  const llvm::StringRef name = memberName(context, call);
  const File* file = call.arguments.size() == 1 ? namedBy(context, call) : nullptr;
  if (file == nullptr) return nullptr;
  const bool isRegular = file->kind == File::Kind::Regular;
  if (name == "file_size")
    return isRegular ? returnNumber(context, call, file->bytes().size()) : nullptr;
  return context.terms.boolean(Cond::of(name == "exists"         ? file->kind != File::Kind::Missing
                                        : name == "is_directory" ? file->kind == File::Kind::Folder
                                                                 : isRegular));
}

/// A path is followed as the string that it starts with.
Value makePath(ModelContext& context, const Call& call) {
  const llvm::StringRef name = memberName(context, call);
  const bool isFree = call.self == nullptr;
  const bool replaces = name == "new" || name == "operator=";
  const Text first = replaces ? ""
                     : isFree ? textOfArgument(context, call, 0)
                              : textOfString(context, call.self);
  const Text second = call.arguments.empty() ? "" : textOfArgument(context, call, isFree ? 1 : 0);
  const bool isRange = !isFree && call.arguments.size() > 1 &&
                       !context.program.type(call.parameterType(1)).isNumber();
  if (!first || !second || isRange) return nullptr;
  const Value path = isFree ? call.place : call.self;
  setString(
      context, call.node, path,
      name.contains('/') ? (std::filesystem::path(*first) / *second).string() : *first + *second);
  return path;
}

Value textOfPath(ModelContext& context, const Call& call) {
  const Text text = textOfString(context, call.self);
  if (!text || !call.arguments.empty()) return nullptr;
  const llvm::StringRef name = memberName(context, call);
  if (name == "native") return call.self;
  if (name == "c_str") return context.store.literal(*text, std::ssize(*text) + 1, call.self->bare);
  const std::filesystem::path path = *text;
  setString(context, call.node, call.place,
            (name == "parent_path" ? path.parent_path()
             : name == "filename"  ? path.filename()
             : name == "stem"      ? path.stem()
             : name == "extension" ? path.extension()
                                   : path)
                .string());
  return call.place;
}

}  // namespace

void addSystemFileModels(ModelTable& table) {
  addModels(table, "", {"open", "open64"}, openFile);
  addModels(table, "", {"read", "pread", "pread64"}, readBytes);
  addModels(table, "", {"lseek", "lseek64"}, seek);
  addModels(table, "", {"mmap", "mmap64"}, mapMemory);
  addModels(table, "", {"stat", "stat64", "fstat", "fstat64"}, describe);
  table["access"] = mayAccess;
  table["close"] = [](ModelContext& context, const Call& call) {
    return context.files.boxOf(call.arguments[0]) != nullptr ? returnNumber(context, call, 0)
                                                             : nullptr;
  };
  addModels(table, "std::filesystem::", {"exists", "is_regular_file", "is_directory", "file_size"},
            askOfPath);
  addModels(table, "std::filesystem::",
            {"operator/", "path::path", "path::operator=", "path::operator/=", "path::operator+="},
            makePath);
  addModels(table, "std::filesystem::path::",
            {"native", "c_str", "string", "operator cast", "parent_path", "filename", "stem",
             "extension"},
            textOfPath);
}

}  // namespace vramscope
