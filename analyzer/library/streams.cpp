// String streams. Members are called on several of a stream's bases, so each of its words points to
// one box that holds its state. Whatever is not modelled makes the box unknown for good.

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Format.h>
#include <llvm/Support/raw_ostream.h>

#include "analyzer/library/text.h"

namespace vramscope {
namespace {

/// Offsets in the box, which starts with a string.
enum Field : uint8_t { kRead = 8, kWritten = 16, kState = 24, kBoxBytes = 32 };
enum State : uint8_t { kEnd = 2, kFailed = 4 };
constexpr int kDecimal = 10;

class Stream {
 public:
  Stream(ModelContext& context, const Call& call)
      : context_(context),
        call_(call),
        self_(call.self != nullptr ? call.self : call.arguments[0]),
        operand_(call.self != nullptr ? 0 : 1) {
    for (const Case& target : context.store.targets(self_))
      if (const Value held =
              context.store.peek(context.store.memory().cell(target.value), target.when);
          held->points)
        for (const Case& box : context.store.targets(held))
          if (context.store.memory()[box.value->object].name == kBoxName) boxes_.push_back(box);
  }

  static Value construct(ModelContext& context, const Call& call) {
    const ir::Type& type = context.program.type(call.callee.owner);
    const bool empty =
        call.arguments.empty() || context.program.type(call.parameterType(0)).isNumber();
    const Text text = empty ? Text("") : textOfArgument(context, call, 0);
    if (!text || !llvm::StringRef(context.program.text(type.family)).ends_with("stringstream") ||
        context.program.type(type.element).size != 1)
      return nullptr;
    // Other modes start elsewhere, or forbid what the class allows.
    constexpr Wide kIn = 8, kOut = 16, kBinary = 4;
    if (!call.arguments.empty() &&
        context.program.type(call.parameterType(call.arguments.size() - 1)).isNumber()) {
      const std::optional<Wide> mode = integerArgument(context, call, call.arguments.size() - 1);
      const llvm::StringRef family = context.program.text(type.family);
      const Wide own = family.ends_with("_istringstream")   ? kIn
                       : family.ends_with("_ostringstream") ? kOut
                                                            : 0;
      if (!mode || ((*mode | own) & ~kBinary) != (own != 0 ? own : kIn | kOut)) return nullptr;
    }
    const Value box = context.store.create(
        {.storage = Storage::Heap, .fill = context.terms.size(0), .name = kBoxName.str()});
    setString(context, call.node, box, *text);
    context.store.fill(call.self, static_cast<int64_t>(type.size), box);
    return call.self;
  }

  /// Runs a member on a known stream. If either is not, the stream becomes unknown.
  Value apply(Value (Stream::*member)()) {
    const Value result = member != nullptr && load() ? (this->*member)() : nullptr;
    if (result == nullptr) {
      for (const Case& box : boxes_) context_.store.havoc(call_.node, box.value, kBoxBytes);
      return nullptr;
    }
    setString(context_, call_.node, boxes_[0].value, text_);
    for (const auto& [field, number] : fields())
      context_.store.store(context_.terms.advance(boxes_[0].value, field),
                           context_.terms.size(*number));
    return result;
  }

  Value self() const { return self_; }

  Value extract() {
    const ir::Type& type = referredType(context_, call_, operand_);
    if (context_.program.type(call_.parameterType(operand_)).kind != ir::TypeKind::Reference ||
        (!type.isNumber() && !isString(context_, type)) || type.kind == ir::TypeKind::Bool)
      return nullptr;
    if (state_ == 0) advance(rest().size() - rest().ltrim().size());
    if (state_ != 0) return fail();
    const Value into = call_.arguments[operand_];
    if (!type.isNumber()) {
      const llvm::StringRef word = rest().take_until(llvm::isSpace);
      setString(context_, call_.node, into, word);
      return advance(word.size());
    }
    const Scalar scalar = Scalar::of(type);
    if (type.size == 1) {
      context_.store.store(into, context_.terms.constant(scalar.wrap(text_[read_++]), scalar));
      return self_;
    }
    const bool real = type.kind == ir::TypeKind::Float;
    const size_t sign = rest().starts_with("-") || rest().starts_with("+") ? 1 : 0;
    const llvm::StringRef digits =
        rest().take_front(rest().find_first_not_of(real ? "0123456789.eE+-" : "0123456789", sign));
    const Parsed parsed = parseNumber(context_.terms, digits.str(), scalar, kDecimal);
    if (parsed.value == nullptr || (parsed.length != digits.size() && digits.size() > sign))
      return nullptr;
    context_.store.store(into, parsed.value);
    advance(digits.size());
    return parsed.length == 0 ? fail() : self_;
  }

  Value line() {
    const Text separator = call_.arguments.size() > 2 ? textOfArgument(context_, call_, 2) : "\n";
    if (!separator) return nullptr;
    if (state_ != 0) return fail();
    const llvm::StringRef text = rest().take_front(rest().find(*separator));
    setString(context_, call_.node, call_.arguments[1], text);
    if (text.size() < rest().size()) {
      read_ += text.size() + 1;
      return self_;
    }
    advance(text.size());
    return text.empty() ? fail() : self_;
  }

  Value insert() {
    const ir::Type& type = context_.program.type(call_.parameterType(operand_));
    const Value value = call_.arguments[operand_];
    Text text = textOfArgument(context_, call_, operand_);
    if (!text && type.isNumber() && value->isConstant()) text = toString(value->number());
    if (!text && type.isNumber() && value->isKnown())
      llvm::raw_string_ostream(text.emplace()) << llvm::format("%g", value->real());
    if (!text || written_ != text_.size() || state_ != 0) return nullptr;
    text_ += *text;
    written_ = text_.size();
    return self_;
  }

  Value content() {
    if (call_.place != nullptr) {
      setString(context_, call_.node, call_.place, text_);
      return call_.place;
    }
    const Text text = textOfArgument(context_, call_, 0);
    if (!text) return nullptr;
    text_ = *text;
    read_ = written_ = 0;
    return self_;
  }

  Value status() {
    const llvm::StringRef name = memberName(context_, call_);
    if (name == "clear") {
      state_ = 0;
      return integerArgument(context_, call_, 0) == 0 ? self_ : nullptr;
    }
    return context_.terms.boolean(
        Cond::of(name == "good"  ? state_ == 0
                 : name == "eof" ? (state_ & kEnd) != 0
                 : name == "bad" ? false
                                 : ((state_ & kFailed) == 0) == (name == "operator cast")));
  }

 private:
  static constexpr llvm::StringLiteral kBoxName = "string stream";

  std::array<std::pair<Field, size_t*>, 3> fields() {
    return {{{kRead, &read_}, {kWritten, &written_}, {kState, &state_}}};
  }

  bool load() {
    if (boxes_.size() != 1 || !context_.flow.path().implies(boxes_[0].when)) return false;
    for (const auto& [field, number] : fields()) {
      const Value value = context_.store.loadNumber(context_.terms.advance(boxes_[0].value, field),
                                                    kSize, kBoxName.str());
      if (!value->isConstant()) return false;
      *number = value->number();
    }
    const Text text = textOfString(context_, boxes_[0].value);
    text_ = text.value_or("");
    return text && read_ <= text_.size();
  }

  llvm::StringRef rest() const { return llvm::StringRef(text_).drop_front(read_); }
  Value advance(size_t count) {
    read_ += count;
    if (read_ == text_.size()) state_ |= kEnd;
    return self_;
  }
  Value fail() {
    state_ |= kFailed;
    return self_;
  }

  ModelContext& context_;
  const Call& call_;
  Value self_;
  size_t operand_;
  llvm::SmallVector<Case, 1> boxes_;
  std::string text_;
  size_t read_ = 0;
  size_t written_ = 0;
  size_t state_ = 0;
};

template <Value (Stream::*kMember)()>
Value model(ModelContext& context, const Call& call) {
  return Stream(context, call).apply(kMember);
}

}  // namespace

void addStreamModels(ModelTable& table) {
  table["stream::new"] = Stream::construct;
  table["stream::operator>>"] = model<&Stream::extract>;
  table["std::getline"] = model<&Stream::line>;
  table["stream::str"] = model<&Stream::content>;
  addModels(table,
            "stream::", {"good", "eof", "fail", "bad", "operator!", "operator cast", "clear"},
            model<&Stream::status>);
  // Output changes nothing but the stream.
  table["stream::operator<<"] = [](ModelContext& context, const Call& call) {
    Stream stream(context, call);
    stream.apply(&Stream::insert);
    return stream.self();
  };
  table["stream::*"] = model<nullptr>;
}

}  // namespace vramscope
