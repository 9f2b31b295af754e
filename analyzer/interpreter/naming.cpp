// Gives values, allocations and locks the names that the user's code has for them.
//
// A wrapper knows its memory only as `d_ptr`. So names are given on the way out: each statement
// that receives what was acquired while it ran renames it, and the outermost one has the last word.

#include <llvm/ADT/StringExtras.h>

#include "analyzer/interpreter/machine.h"

namespace vramscope {
namespace {

constexpr int kMaxRewrites = 16;
/// A wrapper may hold its pointer through a shared control block, or inside a vector's element.
constexpr int kMaxIndirections = 3;

constexpr Wide kMaxControlBlock = 64;

/// Whether a formula would show the variable of a summarised turn.
bool showsTurn(Value value) {
  if (value == nullptr || !value->varies || value->form == Form::Named) return false;
  return value->form == Form::Symbol || value->weight > 4096 || showsTurn(value->a) ||
         showsTurn(value->b);
}

/// Whether a name says no more than "the memory", as those inside wrappers do.
bool isNondescript(llvm::StringRef name) {
  for (const llvm::StringRef prefix : {"m_", "d_", "h_", "dev_", "device_"})
    name.consume_front(prefix);
  return name.trim('_').size() <= 1 ||
         llvm::is_contained(
             {"ptr", "pointer", "data", "buf", "buffer", "mem", "memory", "raw", "base", "impl",
              "storage", "block", "handle", "owner", "bytes", "result", "ret", "out", "tmp"},
             name.trim('_'));
}

llvm::StringRef withoutThis(llvm::StringRef text) {
  text.consume_front("this->");
  return text;
}

llvm::StringRef rootOf(llvm::StringRef text) {
  return text.take_while([](char c) { return llvm::isAlnum(c) || c == '_' || !llvm::isASCII(c); });
}

}  // namespace

/// The spellings of an access path, from the current function's outwards through references and
/// parameters: `input.n`, then `provers[c].n`.
llvm::SmallVector<Spelling, 4> Machine::spellings(llvm::StringRef original, bool throughScalars) {
  llvm::SmallVector<Spelling, 4> found;
  std::string text = original.str();
  for (const Frame* frame = frame_; found.size() < kMaxRewrites;) {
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

std::string Machine::outermostSpelling(ir::NodeId id, bool sole) {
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

std::string Machine::spellingOf(const Call& call, size_t argument, bool sole) {
  const size_t index = call.hidden() + argument;
  return index < call.nodes.size() ? outermostSpelling(call.nodes[index], sole) : "";
}

Value Machine::withName(const ir::Node& node, ir::StringId text, Value value) {
  if (text == 0 || node.at.file == 0 || value->points || value->form >= Form::Undefined)
    return value;
  const ir::NodeId id = program_.idOf(node);
  if (value->isKnown()) {
    if (mode_ == Mode::Count && notebook_.namingNodes.contains(id))
      notebook_.values.try_emplace(mix(frame_->path, id), value->isConstant()
                                                              ? toString(value->number())
                                                              : toString(value->real()));
    return value;
  }
  if (value->form == Form::Named &&
      (terms_.nameOf(value).site == 0 ||
       (terms_.nameOf(value).isOpaque && node.kind == ir::Kind::Call && node.childCount == 0)))
    value = value->a;
  if (value->form == Form::Named || withoutWidening(value)->form == Form::Symbol) return value;
  // Nobody reads the formulas of loops over data.
  if (inHostLoop_ && value->fromData) return value;
  const uint64_t site = mix(frame_->path, id);
  if (const Value known = named_.lookup({site, value})) return known;
  const llvm::StringRef spelled = withoutThis(program_.text(text));
  if (spelled.ends_with(")") && !spelled.ends_with("()")) return value;
  if (mode_ == Mode::Survey) notebook_.namingNodes.insert(id);
  const ir::Node& place =
      program_.node(node.kind == ir::Kind::Load ? program_.children(node)[0] : 0);
  const bool isParameter =
      place.kind == ir::Kind::Local && place.value < frame_->function->parameterCount;
  const bool isOpaque = !isParameter && showsTurn(value) && !variesNow(value->bare);
  return named_[{site, value}] =
             terms_.named({spelled.str(), node.at, site, isParameter, isOpaque}, value);
}

Value Machine::withoutParsing(const ir::Node& call, Value result, size_t firstSymbol) {
  if (!result->fromData || result->points || result->type == kBool || result->is(Form::Symbol) ||
      result->is(Form::Choice) || call.at.file == 0)
    return result;
  Terms::SymbolSet symbols;
  terms_.collectSymbols(result, symbols);
  const bool parsed =
      symbols.size() > 1 && llvm::all_of(symbols, [&](SymbolId id) {
        return id >= firstSymbol && llvm::StringRef(terms_.symbolAt(id).name).ends_with("]");
      });
  return parsed ? unknown(call, call.type) : result;
}

void Machine::nameStored(Mark since, const ir::Node& store, Value value) {
  if (history_.blocks.size() == since.blocks || !value->points) return;
  const ir::Node& target = program_.node(program_.children(store)[0]);
  nameBlock(since, store, program_.text(target.text), value, true);
}

void Machine::nameAcquired(Mark since, const ir::Node& call, FunctionId id,
                           llvm::ArrayRef<Value> values) {
  if (call.at.file == 0) return;
  const ir::Function& callee = program_.function(id);
  if (!openHolds_.empty() && callee.origin == ir::Origin::System) nameAdopted(call, callee, values);
  if (history_.blocks.size() == since.blocks && history_.holds.size() == since.holds) return;
  const std::span<const ir::NodeId> nodes = program_.children(call);
  const bool inPlace = callee.returnsRecord(program_.code().types);
  const bool builds = inPlace || program_.text(callee.member) == "new";
  const llvm::StringRef holder =
      inPlace || callee.hasThis ? llvm::StringRef(program_.text(program_.node(nodes[0]).text)) : "";

  if (!holder.empty() && holder != "this" &&
      program_.type(inPlace ? callee.result : callee.owner).wrapper)
    nameBlock(since, call, holder, values[0], false, callee.origin == ir::Origin::User);
  // `allocate(&p)`: the caller's name for an out-parameter.
  for (size_t i = callee.hasThis ? 1 : 0;
       !inPlace && callee.body != 0 && i < std::min<size_t>(callee.parameterCount, values.size());
       ++i) {
    const ir::Type& pointee = program_.type(program_.type(callee.slots[i].type).element);
    if (history_.blocks.size() > since.blocks && values[i]->form == Form::Address &&
        (pointee.kind == ir::TypeKind::Pointer ||
         (pointee.kind == ir::TypeKind::Unsigned && pointee.size == 8)))
      for (const Case& write : llvm::to_vector(memory_.cell(values[i]).writes))
        nameBlock(since, call, program_.text(program_.node(nodes[i]).text), write.value, true);
  }

  for (size_t index = since.holds; index < history_.holds.size(); ++index) {
    Hold& hold = history_.holds[index];
    if (hold.thread != thread_ || hold.open.excludes(path_)) continue;
    hold.site = pathTo(call);
    if (!holder.empty() && holder != "this" && (builds || callee.origin != ir::Origin::User))
      hold.name = withoutThis(holder).str();
    for (size_t i = 1; builds && i < std::min(nodes.size(), values.size()); ++i)
      if (values[i]->bare == hold.mutex && program_.node(nodes[i]).text != 0)
        hold.mutexName = withoutThis(program_.text(program_.node(nodes[i]).text)).str();
  }
}

/// A guard that is built with std::adopt_lock gives its name to the locks that it takes over.
void Machine::nameAdopted(const ir::Node& call, const ir::Function& callee,
                          llvm::ArrayRef<Value> values) {
  if (program_.text(callee.member) != "new" ||
      llvm::none_of(callee.slots, [&](const ir::Slot& slot) {
        return program_.text(program_.type(program_.type(slot.type).element).family) ==
               "std::adopt_lock_t";
      }))
    return;
  const llvm::StringRef guard =
      withoutThis(program_.text(program_.node(program_.children(call)[0]).text));
  for (const uint32_t index : openHolds_)
    if (Hold& hold = history_.holds[index];
        !guard.empty() && llvm::is_contained(values, hold.mutex))
      hold.name = guard.str();
}

/// Names the new blocks that `holder` points to: at their start if `direct`, else through a
/// wrapper.
void Machine::nameBlock(Mark since, const ir::Node& site, llvm::StringRef name, Value holder,
                        bool direct, bool byOwner) {
  if (name.empty() || site.at.file == 0 || !holder->points) return;
  llvm::SmallSetVector<BlockId, 2> found;
  llvm::SmallVector<Case, 2> level = terms_.cases(holder, path_);
  for (int depth = 0; depth <= (direct ? 0 : kMaxIndirections) && found.empty(); ++depth) {
    llvm::SmallVector<Case, 2> next;
    for (const Case& target : level) {
      if (target.value->form != Form::Address) continue;
      const Object& object = memory_[target.value->object];
      if (object.storage == Storage::Block) {
        if (object.number >= since.blocks && target.value == terms_.address(target.value->object))
          found.insert(object.number);
      } else if (!direct &&
                 (depth == 0 || object.size == nullptr || object.size->low <= kMaxControlBlock)) {
        memory_.forEachPointer(target.value->object, terms_, target.when,
                               [&](const Case& inner, const Cell&) { next.push_back(inner); });
      }
    }
    level = std::move(next);
  }
  // Alternatives share the name; several blocks that one object holds at once keep their own.
  auto made = [&](BlockId id) -> const Occurrence& {
    return history_.occurrences[history_.blocks[id].occurrence];
  };
  for (const BlockId id : found)
    if (made(id).path != made(found.front()).path &&
        !made(id).when.excludes(made(found.front()).when))
      return;
  for (const BlockId id : found) {
    Block& block = history_.blocks[id];
    if (!direct && block.namedByOwner && !isNondescript(block.variable)) continue;
    block.namedByOwner = byOwner;
    block.variable = withoutThis(name).split("._M_").first.str();
    block.userSite =
        workspace_.paths.prefix(made(id).path, workspace_.paths[frame_->path].depth + 1);
  }
}

}  // namespace vramscope
