// Making and opening streams, their state, and output into strings.

#include <llvm/Support/Format.h>
#include <llvm/Support/raw_ostream.h>

#include <ios>

#include "analyzer/library/stream.h"

namespace vramscope {

Stream::Stream(ModelContext& context, Value self) : context_(context), self_(self) {
  Store& store = context.store;
  for (const Case& target : store.targets(self))
    if (const Value held = store.peek(store.memory().cell(target.value), target.when); held->points)
      for (const Case& box : store.targets(held))
        if (llvm::is_contained({kStringBox, kFileBox}, store.memory()[box.value->object].name))
          boxes_.push_back(box);
}

Value Stream::box(llvm::StringRef kind) const {
  const bool isSure = boxes_.size() == 1 && context_.flow.path().implies(boxes_[0].when) &&
                      context_.store.memory()[boxes_[0].value->object].name == kind;
  return isSure ? boxes_[0].value : nullptr;
}

void Stream::forget(const ir::Node& cause) const {
  for (const Case& box : boxes_) context_.store.havoc(cause, box.value, OpenFiles::kBoxBytes);
}

llvm::StringRef manipulatorOf(const ModelContext& context, Value operand) {
  if (operand->form != Form::Function) return "";
  const ir::Function& function = context.program.function(operand->value);
  return function.origin == ir::Origin::System ? context.program.text(function.member)
                                               : llvm::StringRef();
}

namespace {

using std::ios_base;

llvm::StringRef classOf(const ModelContext& context, const Call& call) {
  return context.program.text(context.program.type(call.callee.owner).family);
}

/// With what the class itself adds to it. Nothing if it is not known.
std::optional<Wide> modeOf(ModelContext& context, const Call& call) {
  const llvm::StringRef name = classOf(context, call);
  const Wide own = name.starts_with("std::basic_i")   ? Wide{ios_base::in}
                   : name.starts_with("std::basic_o") ? Wide{ios_base::out}
                                                      : 0;
  const size_t last = call.arguments.size() - 1;
  if (call.arguments.empty() || !context.program.type(call.parameterType(last)).isNumber())
    return own != 0 ? own : Wide{ios_base::in | ios_base::out};
  const std::optional<Wide> given = integerArgument(context, call, last);
  return given ? std::optional((*given | own) & ~Wide{ios_base::binary}) : std::nullopt;
}

Value newBox(ModelContext& context, const Call& call, llvm::StringRef kind) {
  const Value box = context.store.create(
      {.storage = Storage::Heap, .fill = context.terms.size(0), .name = kind.str()});
  context.store.fill(call.self, static_cast<int64_t>(context.program.type(call.callee.owner).size),
                     box);
  return box;
}

Value openFile(ModelContext& context, const Call& call, const Stream& stream) {
  const std::optional<Wide> mode = modeOf(context, call);
  if (!context.files.areKnown() || !mode) return nullptr;
  const Text name = textOfArgument(context, call, 0);
  const bool writes = (*mode & ~Wide{ios_base::in | ios_base::ate}) != 0;
  if (writes) context.files.noteChange(name);
  const Value box = stream.box(kFileBox);
  const OpenFiles::File* file = name && !writes ? context.files.find(*name) : nullptr;
  if (box == nullptr || !context.files.isClosed(box) || file == nullptr ||
      file->kind == OpenFiles::File::Kind::Folder) {
    stream.forget(call.node);
    context.engine.mayThrow(call);
    return stream.self();
  }
  const bool isMissing = file->kind == OpenFiles::File::Kind::Missing;
  context.files.open(box, isMissing ? nullptr : file);
  context.files.setCursor(box, {.position = (*mode & ios_base::ate) != 0 ? file->bytes().size() : 0,
                                .hasFailed = isMissing});
  return stream.self();
}

Value construct(ModelContext& context, const Call& call) {
  const llvm::StringRef name = classOf(context, call);
  const std::optional<Wide> mode = modeOf(context, call);
  if (!mode || context.program.type(context.program.type(call.callee.owner).element).size != 1 ||
      isSibling(context, call, 0))
    return nullptr;
  if (name.ends_with("fstream") && context.files.areKnown()) {
    context.files.open(newBox(context, call, kFileBox), nullptr);
    return call.arguments.empty() ? call.self : openFile(context, call, Stream(context, call));
  }
  const bool isEmpty =
      call.arguments.empty() || context.program.type(call.parameterType(0)).isNumber();
  const Text text = isEmpty ? Text("") : textOfArgument(context, call, 0);
  // Other modes start elsewhere, or forbid what the class allows.
  const Wide usual = name == "std::basic_istringstream"   ? Wide{ios_base::in}
                     : name == "std::basic_ostringstream" ? Wide{ios_base::out}
                                                          : Wide{ios_base::in | ios_base::out};
  if (!text || !name.ends_with("stringstream") || mode != usual) return nullptr;
  setString(context, call.node, newBox(context, call, kStringBox), *text);
  return call.self;
}

Value closeFile(ModelContext& context, const Call&, const Stream& stream) {
  const Value box = stream.box(kFileBox);
  std::optional<Cursor> cursor = box != nullptr ? context.files.cursorOf(box) : std::nullopt;
  if (!cursor) return nullptr;
  cursor->hasFailed |= context.files.isClosed(box);
  context.files.open(box, nullptr);
  context.files.setCursor(box, {.sawEnd = cursor->sawEnd, .hasFailed = cursor->hasFailed});
  return stream.self();
}

Value isOpen(ModelContext& context, const Call&, const Stream& stream) {
  const Value box = stream.box(kFileBox);
  const bool isKnown =
      box != nullptr && (context.files.isClosed(box) || context.files.fileOf(box) != nullptr);
  return isKnown ? context.terms.boolean(Cond::of(!context.files.isClosed(box))) : nullptr;
}

Value status(ModelContext& context, const Call& call, const Stream& stream) {
  const llvm::StringRef name = memberName(context, call);
  const auto answer = [&](const Cursor& cursor) {
    if (name == "rdstate")
      return returnNumber(context, call,
                          (cursor.sawEnd ? Wide{ios_base::eofbit} : 0) |
                              (cursor.hasFailed ? Wide{ios_base::failbit} : 0));
    return context.terms.boolean(Cond::of(name == "good"  ? !cursor.sawEnd && !cursor.hasFailed
                                          : name == "eof" ? cursor.sawEnd
                                          : name == "bad"
                                              ? false
                                              : cursor.hasFailed != (name == "operator cast")));
  };
  return stream.read(look, answer, [&] {
    return llvm::is_contained({"good", "eof", "rdstate"}, name)
               ? context.inputs.unknown(call.node, call.callee.result)
               : answer({});
  });
}

Value setStatus(ModelContext& context, const Call& call, const Stream& stream) {
  const std::optional<Wide> bits = integerArgument(context, call, 0);
  if (!bits || (*bits & ios_base::badbit) != 0) return nullptr;
  const auto self = [&] { return stream.self(); };
  return stream.read(
      [bits = *bits, adds = memberName(context, call) == "setstate"](Cursor& cursor) {
        cursor.sawEnd = (adds && cursor.sawEnd) || (bits & ios_base::eofbit) != 0;
        cursor.hasFailed = (adds && cursor.hasFailed) || (bits & ios_base::failbit) != 0;
        return std::optional(true);
      },
      [&](bool) { return self(); }, self);
}

/// A stream stands for its own buffer.
Value buffer(ModelContext&, const Call& call, const Stream& stream) {
  const bool isKnown = stream.box(kFileBox) != nullptr || stream.box(kStringBox) != nullptr;
  return isKnown && call.arguments.empty() ? stream.self() : nullptr;
}

/// A file reads the same through any buffer.
Value setBuffer(ModelContext& context, const Call& call, const Stream& stream) {
  if (stream.box(kFileBox) == nullptr) return nullptr;
  context.store.havoc(call.node, call.arguments[0], kWholeObject);
  return stream.self();
}

Value insert(ModelContext& context, const Call& call, const Stream& stream) {
  const size_t operand = call.self != nullptr ? 0 : 1;
  const Value value = call.arguments[operand];
  const bool isNumber = context.program.type(call.parameterType(operand)).isNumber();
  const bool isBuffer =
      context.program.familyOf(referredType(context, call, operand)) == Family::Stream;
  const Value box = stream.box(kStringBox);
  Text text = isBuffer         ? drainStream(context, value)
              : box != nullptr ? textOfArgument(context, call, operand)
                               : Text();
  if (isBuffer && !text) Stream(context, value).forget(call.node);
  if (box == nullptr || (isBuffer && text == "")) return nullptr;
  if (manipulatorOf(context, value) == "endl") text = "\n";
  if (!text && isNumber && value->isConstant()) text = toString(value->number());
  if (!text && isNumber && value->isKnown())
    llvm::raw_string_ostream(text.emplace()) << llvm::format("%g", value->real());

  const Text before = textOfString(context, box);
  const Value end = context.terms.advance(box, OpenFiles::kSpare);
  const std::optional<Cursor> cursor = context.files.cursorOn(box, "");
  if (!text || !before || !cursor || cursor->sawEnd || cursor->hasFailed ||
      before->size() > kLongestBuiltText ||
      context.store.loadNumber(end, kSize, "")->bare != context.terms.size(before->size()))
    return nullptr;
  setString(context, call.node, box, *before + *text);
  context.store.store(end, context.terms.size(before->size() + text->size()));
  return stream.self();
}

Value content(ModelContext& context, const Call& call, const Stream& stream) {
  const Value box = stream.box(kStringBox);
  std::optional<Cursor> cursor = box != nullptr ? context.files.cursorOn(box, "") : std::nullopt;
  if (!cursor) return nullptr;
  const Text text =
      call.place != nullptr ? textOfString(context, box) : textOfArgument(context, call, 0);
  if (!text) return nullptr;
  setString(context, call.node, call.place != nullptr ? call.place : box, *text);
  if (call.place != nullptr) return call.place;
  cursor->position = 0;
  context.files.setCursor(box, *cursor);
  context.store.store(context.terms.advance(box, OpenFiles::kSpare), context.terms.size(0));
  return stream.self();
}

/// The operators on a stream's flags and modes, which are enums.
template <ir::Operator kOperator>
Value combineFlags(ModelContext& context, const Call& call) {
  const ir::Type& type = context.program.type(call.callee.result);
  if (!type.isNumber() || call.arguments.size() != 2 ||
      !llvm::all_of(call.arguments, std::mem_fn(&Term::isConstant)))
    return nullptr;
  return context.terms.binary(kOperator, call.arguments[0], call.arguments[1], Scalar::of(type));
}

Value decline(ModelContext&, const Call&, const Stream&) { return nullptr; }

}  // namespace

Text drainStream(ModelContext& context, Value stream) {
  Text text;
  Stream(context, stream)
      .read([](Cursor& cursor) { return std::optional(cursor.take(cursor.rest().size())); },
            [&](llvm::StringRef rest) {
              if (rest.size() < kLongestText) text = rest.str();
              return stream;
            },
            [&] { return stream; });
  return text;
}

void addStreamModels(ModelTable& table) {
  table["stream::new"] = construct;
  table["stream::open"] = streamModel<openFile>;
  table["stream::close"] = streamModel<closeFile>;
  table["stream::is_open"] = streamModel<isOpen>;
  table["stream::rdbuf"] = streamModel<buffer>;
  table["stream::pubsetbuf"] = streamModel<setBuffer>;
  table["stream::str"] = streamModel<content>;
  addModels(table,
            "stream::", {"good", "eof", "fail", "bad", "operator!", "operator cast", "rdstate"},
            streamModel<status>);
  addModels(table, "stream::", {"clear", "setstate"}, streamModel<setStatus>);
  // Output changes nothing but the stream.
  table["stream::operator<<"] = [](ModelContext& context, const Call& call) {
    if (streamModel<insert>(context, call) == nullptr) context.engine.mayThrow(call);
    return call.self != nullptr ? call.self : call.arguments[0];
  };
  table["std::operator&"] = combineFlags<ir::Operator::BitAnd>;
  table["std::operator|"] = combineFlags<ir::Operator::BitOr>;
  table["stream::*"] = [](ModelContext& context, const Call& call) {
    const bool hasStream = call.self != nullptr || !call.arguments.empty();
    return hasStream ? streamModel<decline>(context, call) : nullptr;
  };
  addStreamInputModels(table);
}

}  // namespace vramscope
