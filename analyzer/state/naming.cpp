#include "analyzer/state/naming.h"

#include <llvm/ADT/StringExtras.h>

#include "analyzer/program/tensors.h"

namespace vramscope {
namespace {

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
bool saysOnlyMemory(llvm::StringRef name) {
  for (const llvm::StringRef prefix : {"m_", "d_", "h_", "dev_", "device_"})
    name.consume_front(prefix);
  return name.trim('_').size() <= 1 ||
         llvm::is_contained(
             {"ptr", "pointer", "data", "buf", "buffer", "mem", "memory", "raw", "base", "impl",
              "storage", "block", "handle", "owner", "bytes", "result", "ret", "out", "tmp"},
             name.trim('_'));
}

}  // namespace

Naming::Naming(const Inputs::Surroundings& around, const PathState& flow, Inputs& inputs,
               Store& store, Recorder& recorder, const Concurrency& threads)
    : program_(around.workspace.program),
      terms_(around.run.terms),
      memory_(around.run.memory),
      history_(around.run.history),
      stack_(around.stack),
      flow_(flow),
      inputs_(inputs),
      store_(store),
      recorder_(recorder),
      threads_(threads) {}

Value Naming::withName(const ir::Node& node, ir::StringId text, Value value) {
  if (text == 0 || node.at.file == 0 || value->points || value->isMarker()) return value;
  if (value->isKnown()) {
    inputs_.observeName(node, value);
    return value;
  }
  if (value->form == Form::Named &&
      (terms_.nameOf(value).site == 0 ||
       (terms_.nameOf(value).isOpaque && node.kind == ir::Kind::Call && node.childCount == 0)))
    value = value->a;
  if (value->form == Form::Named || withoutWidening(value)->form == Form::Symbol) return value;
  // Nobody reads the formulas of loops over data.
  if (store_.loops().inHostLoop && value->fromData) return value;
  const uint64_t site = stack_.keyOf(node);
  if (const Value known = named_.lookup({site, value})) return known;
  const llvm::StringRef spelled = withoutThis(program_.text(text));
  if (spelled.ends_with(")") && !spelled.ends_with("()")) return value;
  const ir::Node& place =
      program_.node(node.kind == ir::Kind::Load ? program_.children(node)[0] : 0);
  const bool isParameter =
      place.kind == ir::Kind::Local && place.value < stack_.top().function->parameterCount;
  const bool isOpaque = !isParameter && showsTurn(value) && !store_.variesNow(value->bare);
  return named_[{site, value}] =
             terms_.named({spelled.str(), node.at, site, isParameter, isOpaque}, value);
}

Value Naming::withoutParsing(const ir::Node& call, Value result, size_t firstSymbol) {
  if (!result->fromData || result->points || result->type == kBool || result->is(Form::Symbol) ||
      result->is(Form::Choice) || call.at.file == 0)
    return result;
  Terms::SymbolSet symbols;
  terms_.collectSymbols(result, symbols);
  const bool parsed =
      symbols.size() > 1 && llvm::all_of(symbols, [&](SymbolId id) {
        return id >= firstSymbol && llvm::StringRef(terms_.symbolAt(id).name).ends_with("]");
      });
  return parsed ? inputs_.unknown(call, call.type) : result;
}

void Naming::nameStored(Mark since, const ir::Node& store, Value value) {
  if (history_.blocks.size() == since.blocks || !value->points) return;
  const ir::Node& target = program_.node(program_.children(store)[0]);
  nameBlock(since, store, program_.text(target.text), value, true);
  // `buffer = new Wrapper(n)`
  if (program_.type(program_.type(store.type).element).wrapper)
    nameBlock(since, store, program_.text(target.text), value, false);
}

void Naming::nameAcquired(Mark since, const ir::Node& call, FunctionId id,
                          llvm::ArrayRef<Value> values) {
  if (call.at.file == 0) return;
  const ir::Function& callee = program_.function(id);
  if (!threads_.openHolds().empty() && callee.origin == ir::Origin::System)
    nameAdopted(call, callee, values);
  if (history_.blocks.size() == since.blocks && history_.holds.size() == since.holds) return;
  const std::span<const ir::NodeId> nodes = program_.children(call);
  const bool inPlace = callee.returnsRecord(program_.code().types);
  const bool builds = inPlace || program_.text(callee.member) == "new";
  const llvm::StringRef holder =
      inPlace || callee.hasThis ? llvm::StringRef(program_.text(program_.node(nodes[0]).text)) : "";

  if (const ir::Type& type = program_.type(inPlace ? callee.result : callee.owner);
      !holder.empty() && holder != "this" &&
      (type.wrapper || program_.text(type.name) == "at::Tensor"))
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
    const Hold& hold = history_.holds[index];
    if (hold.thread != recorder_.scope().thread || hold.open.excludes(flow_.path())) continue;
    const bool namesGuard = holder != "this" && (builds || callee.origin != ir::Origin::User);
    llvm::StringRef mutex;
    for (size_t i = 1; builds && i < std::min(nodes.size(), values.size()); ++i)
      if (values[i]->bare == hold.mutex && program_.node(nodes[i]).text != 0)
        mutex = withoutThis(program_.text(program_.node(nodes[i]).text));
    recorder_.nameHold(index, stack_.pathTo(call), namesGuard ? withoutThis(holder) : "", mutex);
  }
}

/// A guard that is built with std::adopt_lock gives its name to the locks that it takes over.
void Naming::nameAdopted(const ir::Node& call, const ir::Function& callee,
                         llvm::ArrayRef<Value> values) {
  if (program_.text(callee.member) != "new" ||
      llvm::none_of(callee.slots, [&](const ir::Slot& slot) {
        return program_.text(program_.type(program_.type(slot.type).element).family) ==
               "std::adopt_lock_t";
      }))
    return;
  const llvm::StringRef guard =
      withoutThis(program_.text(program_.node(program_.children(call)[0]).text));
  for (const uint32_t index : threads_.openHolds())
    if (llvm::is_contained(values, history_.holds[index].mutex))
      recorder_.nameHold(index, 0, guard);
}

/// Names the new blocks that `holder` points to: at their start if `direct`, else through a
/// wrapper.
void Naming::nameBlock(Mark since, const ir::Node& site, llvm::StringRef name, Value holder,
                       bool direct, bool byOwner) {
  if (name.empty() || site.at.file == 0 || !holder->points) return;
  constexpr size_t kMaxWideningCells = 48;
  auto isWrapper = [&](const Object& object, int depth) {
    return (depth == 0 || object.size == nullptr || object.size->low <= kMaxControlBlock ||
            object.size->low == torch::kImplBytes) &&
           (!terms_.logic().isWidening() || object.cells.size() <= kMaxWideningCells);
  };
  llvm::SmallSetVector<BlockId, 2> found;
  llvm::SmallVector<Case, 2> level = terms_.cases(holder, flow_.path());
  for (int depth = 0; depth <= (direct ? 0 : kMaxIndirections) && found.empty(); ++depth) {
    llvm::SmallVector<Case, 2> next;
    for (const Case& target : level) {
      if (target.value->form != Form::Address) continue;
      const Object& object = memory_[target.value->object];
      if (object.storage == Storage::Block) {
        if (object.number >= since.blocks && target.value == terms_.address(target.value->object))
          found.insert(object.number);
      } else if (!direct && isWrapper(object, depth)) {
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
    const Block& block = history_.blocks[id];
    if (!direct && block.namedByOwner && !saysOnlyMemory(block.variable)) continue;
    recorder_.nameBlock(
        id, withoutThis(name).split("._M_").first.str(),
        stack_.paths().prefix(made(id).path, stack_.paths()[stack_.top().path].depth + 1), byOwner);
  }
}

}  // namespace vramscope
