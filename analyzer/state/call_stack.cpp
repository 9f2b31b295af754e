#include "analyzer/state/call_stack.h"
#include <llvm/ADT/StringExtras.h>

namespace vramscope {
namespace {

constexpr int kMaxRewrites = 16;

llvm::StringRef rootOf(llvm::StringRef text) {
  return text.take_while([](char c) { return llvm::isAlnum(c) || c == '_' || !llvm::isASCII(c); });
}

}  // namespace

PathId CallStack::pathTo(const ir::Node& node) const {
  return paths_.extend(top_->path, program_.idOf(node), top_->id);
}

llvm::SmallVector<Spelling, 4> CallStack::spellings(llvm::StringRef original,
                                                    bool throughScalars) const {
  llvm::SmallVector<Spelling, 4> found;
  std::string text = original.str();
  for (const Activation* frame = top_; found.size() < kMaxRewrites;) {
    found.push_back({withoutThis(text).str(), program_.text(frame->function->name), frame->depth});
    const llvm::StringRef root = rootOf(text);
    llvm::StringRef rest = llvm::StringRef(text).drop_front(root.size());
    const std::vector<ir::Slot>& slots = frame->function->slots;
    size_t slot = slots.size();
    for (size_t i = 0; i < slots.size(); ++i)
      if (frame->slots[i] != nullptr && program_.text(slots[i].name) == root) slot = i;
    if (slot == slots.size() || root.empty()) break;
    const ir::Type& type = program_.type(slots[slot].type);
    if (rest.empty() && type.isNumber() && !throughScalars) break;

    std::string outer;
    bool isPointer = true;
    if (slot < frame->argumentNodes.size() && slot < frame->function->parameterCount) {
      const ir::Node& argument = program_.node(frame->argumentNodes[slot]);
      outer = program_.text(argument.text);
      isPointer = program_.type(argument.type).kind == ir::TypeKind::Pointer || outer == "this";
      frame = frame->caller;
    } else if (type.kind == ir::TypeKind::Reference || type.kind == ir::TypeKind::Record) {
      outer = program_.text(slots[slot].alias);
      // `auto x = make()` has no better name than x.
      if (outer.ends_with(")")) break;
    }
    if (outer.empty()) break;
    if (outer == "this" && rest.consume_front("."))
      outer += "->";
    else if (!isPointer && rest.consume_front("->"))
      outer += ".";
    text = outer + rest.str();
  }
  return found;
}

std::string CallStack::outermostSpelling(ir::NodeId id, bool sole) const {
  const ir::Node* node = &program_.node(id);
  llvm::StringRef text = program_.text(node->text);
  while ((node->kind == ir::Kind::Load || node->kind == ir::Kind::Convert) && node->childCount > 0)
    node = &program_.node(program_.children(*node)[0]);
  if (sole && node->has(ir::kSole) && text.starts_with("this->") && text.count("->") == 1 &&
      !text.contains('.'))
    text = "this";
  if (text.empty()) return "";
  const llvm::SmallVector<Spelling, 4> all = spellings(text, true);
  for (const Spelling& spelling : llvm::reverse(all))
    if (spelling.text != "this" && !llvm::StringRef(spelling.text).starts_with("__"))
      return spelling.text;
  return withoutThis(program_.text(program_.node(id).text)).str();
}

std::string CallStack::spellingOf(const Call& call, size_t argument, bool sole) const {
  const size_t index = call.hidden() + argument;
  return index < call.nodes.size() ? outermostSpelling(call.nodes[index], sole) : "";
}

}  // namespace vramscope
