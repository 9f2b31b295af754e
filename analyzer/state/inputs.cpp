#include "analyzer/state/inputs.h"

#include <llvm/ADT/StringSwitch.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/SaveAndRestore.h>
#include <llvm/Support/xxhash.h>

namespace vramscope {
namespace {

/// Whether a function of the system tells the time, or draws from its entropy.
bool isNeverAlike(const Program& program, const ir::Function& function) {
  return function.origin == ir::Origin::System &&
         (program.text(program.type(function.owner).family) == "std::random_device" ||
          llvm::is_contained({"now", "time", "clock", "clock_gettime", "gettimeofday",
                              "timespec_get", "getrandom", "getentropy"},
                             llvm::StringRef(program.text(function.member))));
}

}  // namespace

Inputs::Inputs(const Surroundings& around)
    : program_(around.workspace.program),
      terms_(around.run.terms),
      memory_(around.run.memory),
      workspace_(around.workspace),
      catalog_(around.catalog),
      stack_(around.stack) {}

void Inputs::beginCall(Draw draw) {
  draw_ = draw;
  ordinals_.clear();
  made_.clear();
  fed_.clear();
}

void Inputs::refresh(ObjectId id) {
  const Value initial = terms_.marker(Form::Havoc);
  if (memory_[id].fill != initial || !memory_[id].ranges.empty()) return;
  for (Cell& cell : memory_.edit(id).cells) {
    if (cell.written || cell.writes.size() != 1 || cell.writes.front().value->points) continue;
    cell.writes.front().value = initial;
    materialized_.erase({initial, terms_.address(id, cell.offset, cell.index)});
  }
}

std::vector<SymbolId> Inputs::processWide() const {
  std::vector<SymbolId> ids;
  for (const auto* inputs : {&deviceInputs_, &environment_})
    for (const auto& input : *inputs)
      if (input.second->is(Form::Symbol)) ids.push_back(input.second->bare->value);
  return ids;
}

Wanted Inputs::wantedFor(ir::TypeId id, llvm::function_ref<std::string()> name) const {
  const ir::Type& type = program_.type(id);
  return {.type = Scalar::of(type),
          .isPointer = !type.isNumber(),
          .nullable = type.kind == ir::TypeKind::Pointer,
          .stride = type.kind == ir::TypeKind::Pointer
                        ? static_cast<int64_t>(program_.type(type.element).size)
                        : 0,
          .name = name};
}

Value Inputs::unknown(const ir::Node& node, ir::TypeId type, Source source, AliasSetId aliasSet) {
  if (program_.type(type).kind == ir::TypeKind::Void) return terms_.nothing();
  auto name = [&] { return program_.text(node.text); };
  const ir::Type& pointee = program_.type(program_.type(type).element);
  return mint({.name = name(),
               .source = source,
               .origin = originAt(node, source),
               .at = node.at,
               .cause = currentCause()},
              wantedFor(type, name), {},
              {.aliasSet = aliasSet,
               .typeKey = pointee.name != 0 ? llvm::xxh3_64bits(program_.text(pointee.name)) : 0});
}

Value Inputs::number(const ir::Node& node, Scalar type, const std::string& name) {
  const uint64_t origin = mix(stack_.keyOf(node), llvm::xxh3_64bits(name));
  return mint({.name = name, .origin = origin, .at = node.at, .cause = currentCause()},
              {.type = type}, {}, {});
}

Value Inputs::within(Value unknown, Wide low, Wide high) {
  if (!unknown->is(Form::Symbol) || terms_.symbolOf(unknown).isRanged) return unknown;
  return terms_.symbol(Symbol(terms_.symbolOf(unknown)), unknown->type, low, high);
}

Value Inputs::deviceInput(const std::string& name, Scalar type, std::optional<Wide> usual) {
  if (const Value known = deviceInputs_.lookup(name)) return terms_.cast(known, type);
  const uint64_t origin = mix(llvm::xxh3_64bits(name), 0);
  catalog_.aliases[origin].add({name, "", 0}, true, {});
  Value value = mintNumber(
      {.name = name, .source = Source::Device, .origin = origin, .shape = origin}, type, {});
  if (usual && !value->isKnown()) value = defaulted(value, *usual);
  return deviceInputs_[name] = value;
}

Value Inputs::environment(const std::string& name, Scalar type) {
  Value& known = environment_[name + ' ' + type.name()];
  if (known != nullptr) return known;
  const uint64_t origin = mix(llvm::xxh3_64bits(name), 1);
  catalog_.aliases[origin].add({name, "", 0}, true, {});
  return known = mintNumber(
             {.name = name, .source = Source::Parsed, .origin = origin, .shape = origin}, type, {});
}

Value Inputs::parameter(FunctionId entry, uint32_t index) {
  const ir::Function& function = program_.function(entry);
  const ir::Slot& slot = function.slots[index];
  auto name = [&] {
    return slot.name != 0 ? program_.text(slot.name) : "argument " + std::to_string(index);
  };
  const ir::StringId pointee = program_.type(program_.type(slot.type).element).name;
  // The entries of a library share the caller's object, so it has one origin in all.
  const ir::StringId shared = objectClassOf(program_, function, index);
  const Symbol symbol{.name = name(),
                      .source = Source::Parameter,
                      .origin = shared != 0 ? mix(kNoFunction, shared) : mix(entry, index),
                      .shape = index + 1,
                      .at = slot.at};
  catalog_.aliases[symbol.origin].add({symbol.name, program_.text(function.name), 0}, true,
                                      slot.at);
  return mint(symbol, wantedFor(slot.type, name), {},
              {.typeKey = pointee != 0 ? llvm::xxh3_64bits(program_.text(pointee)) : 0});
}

Value Inputs::property(ObjectId object, const std::string& name, llvm::StringRef function, Wide low,
                       Wide high) {
  const uint64_t key = llvm::xxh3_64bits(function);
  const Symbol symbol{.name = name,
                      .source = Source::Parameter,
                      .origin = mix(memory_[object].origin, key),
                      .shape = mix(memory_[object].shape, key),
                      .object = object};
  catalog_.aliases[symbol.origin].add({name, "", 0}, true, {});
  return within(mintNumber(symbol, kLong, {}), low, high);
}

Value Inputs::functionOf(const std::string& function, Value argument, Wide low, Wide high) {
  const Value plain = withoutWidening(argument->bare);
  Value& known = results_[terms_.apply(function, plain, kLong)];
  if (known != nullptr) return known;
  const llvm::StringRef owner =
      plain->is(Form::Symbol) ? llvm::StringRef(terms_.symbolOf(plain).name) : "";
  const std::string name =
      owner.contains('.') ? (owner.rsplit('.').first + "." + function + "()").str() : function;
  return known = terms_.symbol({.name = name, .source = Source::Derived, .from = {plain}}, kLong,
                               low, high);
}

Value Inputs::turnSymbol(Symbol symbol, Wide low, Wide high) {
  const Value witness = symbol.witness;
  if (draw_ == Draw::Fresh) return terms_.symbol(std::move(symbol), witness->type, low, high);
  Value& known =
      minted_[{mix(symbol.origin, witness->bare->id), static_cast<uint32_t>(mix(low, high))}];
  if (known == nullptr || draw_ != Draw::Repeated || terms_.symbolOf(known).step != symbol.step)
    known = terms_.symbol(std::move(symbol), witness->type, low, high);
  return known;
}

Value Inputs::materialize(Value marker, Value address, const Wanted& wanted) {
  const auto [site, source, stamp, aliasSet, cause, givenThen] = causeOf(marker);
  const llvm::SaveAndRestore<std::optional<uint64_t>> then(givenThen_, givenThen);
  Symbol symbol{
      .name = wanted.name ? wanted.name() : "", .source = source, .origin = site, .cause = cause};
  if (address == nullptr) {
    symbol.origin = mix(symbol.origin, llvm::xxh3_64bits(symbol.name));
    return mint(std::move(symbol), wanted, {}, {.aliasSet = aliasSet});
  }
  // A rollback may bring the marker back; it then stands for the same unknown.
  if (const Value known = materialized_.lookup({marker, address})) return known;
  const auto firstNew = static_cast<ObjectId>(memory_.size());
  const Value value = materializeCell(std::move(symbol), marker, address, wanted);
  if (memory_.size() > firstNew)
    memory_.backdate(firstNew, std::max(memory_[address->object].born, stamp));
  return materialized_[{marker, address}] = value;
}

Value Inputs::materializeCell(Symbol symbol, Value marker, Value address, const Wanted& wanted) {
  const Object& object = memory_[address->object];
  const bool strided = object.stride > 0 && object.storage == Storage::External;
  const int64_t offset =
      strided ? (address->value % object.stride + object.stride) % object.stride : address->value;
  if (symbol.name.empty()) symbol.name = object.name;
  if (strided && !wanted.isPointer && symbol.name == object.name) symbol.name.insert(0, "*");
  symbol.origin = mix(mix(symbol.origin, object.origin), offset);
  if (marker->value == 0 && object.storage != Storage::Block) {
    symbol.source =
        object.shape != 0 || object.storage == Storage::Global ? Source::Parameter : Source::Unseen;
    symbol.shape = object.shape != 0 ? mix(object.shape, offset) : 0;
    symbol.object = address->object;
  } else {
    symbol.origin = mix(symbol.origin, llvm::xxh3_64bits(object.name));
  }
  const auto element = strided && address->a == nullptr
                           ? std::optional(address->value / object.stride)
                           : std::nullopt;
  return mint(std::move(symbol), wanted, element,
              {.aliasSet = causeOf(marker).aliasSet,
               .typeKey = object.typeKey != 0 ? mix(object.typeKey, offset) : 0,
               .parent = address->object});
}

Value Inputs::mint(Symbol symbol, const Wanted& wanted, std::optional<int64_t> element,
                   Object pointee) {
  touchData();
  // A repeated call has the same inputs, so its nth unknown of some origin is the first call's.
  // What the caller owns lives on in memory instead, and is not made twice.
  const uint64_t identity = mix(symbol.origin, wanted.type.bits + (wanted.isPointer ? 1 : 0));
  const std::pair key{mix(identity, given()), ordinals_[identity]++};
  made_.push_back(identity);
  const bool repeatable = symbol.source != Source::Parameter && !element &&
                          (!wanted.isPointer || pointee.aliasSet == 0);
  if (repeatable && draw_ == Draw::Repeated)
    if (const Value known = minted_.lookup(key)) return known;
  nameForUsers(symbol);

  Value value = nullptr;
  if (wanted.isPointer) {
    pointee.storage = Storage::External;
    pointee.space =
        pointee.typeKey != 0 ? workspace_.handedOut.lookup(pointee.typeKey) : Space::None;
    pointee.isArray = true;
    pointee.fill = symbol.source == Source::Lost
                       ? havocMarker(program_.node(0), Source::Lost, pointee.aliasSet)
                   : pointee.aliasSet != 0
                       ? havocMarker(program_.node(0), Source::Unseen, pointee.aliasSet)
                       : terms_.marker(Form::Havoc);
    pointee.origin = symbol.origin;
    pointee.shape = symbol.source == Source::Parameter ? symbol.shape + 1 : 0;
    pointee.stride = wanted.stride;
    pointee.name = symbol.name;
    value = memory_.create(std::move(pointee), terms_);
    if (wanted.nullable) {
      symbol.isPointer = true;

      const Cond present = terms_.truth(mintNumber(std::move(symbol), kBool, element));
      memory_.edit(value->object).absent = ~present;
      value = terms_.choice(present, value, terms_.size(0));
    }
  } else {
    const bool derived = symbol.source == Source::Derived && wanted.within != nullptr;
    value = derived ? terms_.symbol(std::move(symbol), wanted.type, wanted.within->low,
                                    wanted.within->high)
                    : mintNumber(std::move(symbol), wanted.type, element);
  }
  if (repeatable && draw_ == Draw::Remembered) minted_[key] = value;
  return value;
}

void Inputs::nameForUsers(Symbol& symbol) const {
  const llvm::StringRef name = symbol.name;
  if (const size_t inner = name.find("_M_"); inner != llvm::StringRef::npos) {
    const llvm::StringRef object = name.take_front(inner).rtrim(".->");
    const llvm::StringRef member = name.drop_front(name.rfind("_M_"));
    const std::string part =
        llvm::StringSwitch<std::string>(member)
            .Case("_M_engaged", ".has_value()")
            .Case("_M_index", ".index()")
            .Cases({"_M_len", "_M_string_length", "_M_extent_value"}, ".size()")
            .Cases({"_M_ptr", "_M_str", "_M_p"}, ".data()")
            .Case("_M_head_impl", "")
            .StartsWith("_M_elems", "[i]")
            .Default(".value()");
    symbol.name = object.empty() ? "" : object.str() + part;
  }
  const bool isDeclared = symbol.source == Source::Parameter || isFromLoop(symbol.source);
  if (isDeclared ? !symbol.name.empty() && !symbol.name.starts_with("__")
                 : !isNondescript(symbol.name))
    return;

  // What the source has no word for is known by its place.
  for (PathId path = stack_.top().path; symbol.at.file == 0 && path != 0;
       path = stack_.paths()[path].parent)
    symbol.at = program_.node(stack_.paths()[path].node).at;
  symbol.name = ("value@" + llvm::sys::path::filename(program_.text(symbol.at.file)) + ":" +
                 llvm::Twine(symbol.at.line))
                    .str();
}

Value Inputs::havocMarker(const ir::Node& cause, Source source, AliasSetId aliasSet) {
  touchData();
  const uint64_t hash = given();
  havocs_.push_back(
      {originAt(cause, source), source, memory_.stamp(), aliasSet, currentCause(), hash});
  if (hash != 0 && !givenThen_) {
    const std::array hidden = {skipped_->place, skipped_->self};
    for (const Value operand : llvm::concat<const Value>(hidden, skipped_->arguments))
      if (operand != nullptr && operand->form == Form::Address) fed_[operand->object] = hash;
  }
  return terms_.marker(Form::Havoc, static_cast<int64_t>(havocs_.size()) - 1);
}

Value Inputs::fileMarker(const ir::Node& cause) {
  const llvm::SaveAndRestore all(dataTouches_);
  const llvm::SaveAndRestore own(ownTouches_);
  return havocMarker(cause, Source::System);
}

uint64_t Inputs::given() {
  if (givenThen_) return *givenThen_;
  if (skipped_ == nullptr || draw_ == Draw::Fresh) return 0;
  if (isNeverAlike(program_, skipped_->callee)) return havocs_.size() + terms_.symbolCount();
  uint64_t hash = 1;
  // A container's model knows its entries itself.
  const Family family = program_.facts(skipped_->id).family;
  if (skipped_->self != nullptr && family != Family::Table && family != Family::Sequence)
    hash = mix(hash, hashOf(skipped_->self, 0));
  for (const Value argument : skipped_->arguments) hash = mix(hash, hashOf(argument, 0));
  return hash;
}

uint64_t Inputs::hashOf(Value value, unsigned depth) {
  constexpr unsigned kMaxDepth = 2;
  constexpr size_t kMaxCells = 32;
  value = terms_.resolve(value, terms_.logic().fault(0))->bare;
  if (value->form == Form::Havoc) return causeOf(value).given;
  if (value->form == Form::Choice && value->points)
    return depth < kMaxDepth ? mix(hashOf(value->a, depth + 1), hashOf(value->b, depth + 1)) : 0;
  if (value->form != Form::Address) return value->id;
  const Object& object = memory_[value->object];
  if (object.storage == Storage::Block || object.storage == Storage::Handle) return 0;
  if (object.storage == Storage::Literal) return mix(llvm::xxh3_64bits(object.name), value->value);
  if (object.storage != Storage::Local && object.storage != Storage::Heap) return value->id;
  // Each call has such objects of its own, so they count by what they hold.
  uint64_t hash = fed_.lookup(value->object);
  for (const Cell& cell : memory_.cellsIn(value->object, value->value, kWholeObject)
                              .take_front(depth < kMaxDepth ? kMaxCells : 0))
    if (const Value held = cell.writes.back().value; held->form != Form::Undefined)
      hash = mix(hash, hashOf(held, depth + 1));
  return hash;
}

void Inputs::forEachRead(llvm::ArrayRef<Value> markers,
                         llvm::function_ref<void(Value, Value)> visit) const {
  for (const auto& [read, unknown] : materialized_)
    if (llvm::is_contained(markers, read.first)) visit(read.second, unknown);
}

void Inputs::touchData() {
  ++dataTouches_;
  const ir::Function* function = stack_.top().function;
  if (function == nullptr || function->origin == ir::Origin::User) ++ownTouches_;
}

void Inputs::restore(size_t checkpoint) {
  for (; made_.size() > checkpoint; made_.pop_back()) --ordinals_[made_.back()];
}

}  // namespace vramscope
