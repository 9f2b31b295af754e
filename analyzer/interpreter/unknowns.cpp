// Unknown values: their birth, their names, and their values under a scenario.

#include <llvm/Support/xxhash.h>

#include "analyzer/interpreter/machine.h"

namespace vramscope {

Machine::Wanted Machine::wantedFor(ir::TypeId id, llvm::function_ref<std::string()> name) const {
  const ir::Type& type = program_.type(id);
  return {.type = Scalar::of(type),
          .isPointer = !type.isNumber(),
          .nullable = type.kind == ir::TypeKind::Pointer,
          .stride = type.kind == ir::TypeKind::Pointer
                        ? static_cast<int64_t>(program_.type(type.element).size)
                        : 0,
          .name = name};
}

Value Machine::unknown(const ir::Node& node, ir::TypeId type, Source source) {
  if (program_.type(type).kind == ir::TypeKind::Void) return nothing_;
  auto name = [&] { return program_.text(node.text); };
  const ir::Type& pointee = program_.type(program_.type(type).element);
  return mint({.name = name(),
               .source = source,
               .origin = mix(frame_->path, program_.idOf(node)),
               .at = node.at},
              wantedFor(type, name), {},
              {.typeKey = pointee.name != 0 ? llvm::xxh3_64bits(program_.text(pointee.name)) : 0});
}

Value Machine::unknownNumber(const ir::Node& node, Scalar type, const std::string& name) {
  const uint64_t origin = mix(mix(frame_->path, program_.idOf(node)), llvm::xxh3_64bits(name));
  return mint({.name = name, .origin = origin, .at = node.at}, {.type = type}, {}, {});
}

Value Machine::deviceInput(const std::string& name, Scalar type, std::optional<Wide> usual) {
  if (const Value known = deviceInputs_.lookup(name)) return terms_.cast(known, type);
  const uint64_t origin = mix(llvm::xxh3_64bits(name), 0);
  notebook_.aliases[origin].add({name, "", 0}, true, {});
  Value value = mintNumber(
      {.name = name, .source = Source::Device, .origin = origin, .shape = origin}, type, {});
  if (usual && mode_ == Mode::Count && !value->isKnown()) {
    value = terms_.constant(*usual, type);
    notebook_.bound[origin] = {static_cast<int64_t>(*usual), "default"};
  }
  return deviceInputs_[name] = value;
}

Value Machine::materialize(Value marker, Value address, const Wanted& wanted) {
  Symbol symbol{.name = wanted.name ? wanted.name() : "", .origin = forgettings_[marker->value]};
  if (address == nullptr) {
    symbol.origin = mix(symbol.origin, llvm::xxh3_64bits(symbol.name));
    return mint(std::move(symbol), wanted, {}, {});
  }
  const Object& object = memory_[address->object];
  const bool strided = object.stride > 0 && object.storage == Storage::External;
  const int64_t offset =
      strided ? (address->value % object.stride + object.stride) % object.stride : address->value;
  if (symbol.name.empty()) symbol.name = object.name;
  symbol.origin = mix(mix(symbol.origin, object.origin), offset);
  if (marker->value == 0 && object.storage != Storage::Block) {
    symbol.source =
        object.shape != 0 || object.storage == Storage::Global ? Source::Parameter : Source::Unseen;
    symbol.shape = object.shape != 0 ? mix(object.shape, offset) : 0;
  } else {
    symbol.origin = mix(symbol.origin, llvm::xxh3_64bits(object.name));
  }
  const auto element = strided && address->a == nullptr
                           ? std::optional(address->value / object.stride)
                           : std::nullopt;
  return mint(std::move(symbol), wanted, element,
              {.typeKey = object.typeKey != 0 ? mix(object.typeKey, offset) : 0,
               .parent = address->object});
}

Value Machine::mint(Symbol symbol, const Wanted& wanted, std::optional<int64_t> element,
                    Object pointee) {
  ++dataTouches_;
  // A repeated call has the same inputs, so its nth unknown of some origin is the first call's.
  // What the caller owns lives on in memory instead, and is not made twice.
  const uint64_t identity = mix(symbol.origin, wanted.type.bits + (wanted.isPointer ? 1 : 0));
  const std::pair key{identity, ordinals_[identity]++};
  const bool repeatable = symbol.source != Source::Parameter && !element;
  if (repeatable && round_ == Round::Repeat)
    if (const Value known = minted_.lookup(key)) return known;
  if (symbol.name.empty()) symbol.name = "unknown";

  Value value = nullptr;
  if (wanted.isPointer) {
    pointee.storage = Storage::External;
    pointee.space =
        pointee.typeKey != 0 ? workspace_.handedOut.lookup(pointee.typeKey) : Space::None;
    pointee.isArray = true;
    pointee.fill = terms_.marker(Form::Forgotten);
    pointee.origin = symbol.origin;
    pointee.shape = symbol.source == Source::Parameter ? symbol.shape + 1 : 0;
    pointee.stride = wanted.stride;
    pointee.name = symbol.name;
    value = create(std::move(pointee));
    if (wanted.nullable) {
      symbol.isPointer = true;
      if (mode_ == Mode::Survey)
        notebook_.aliases[symbol.origin].add({symbol.name, "", 0}, true, symbol.at);
      const Cond present = terms_.truth(mintNumber(std::move(symbol), kBool, element));
      memory_[value->object].absent = ~present;
      value = terms_.choice(present, value, terms_.size(0));
    }
  } else {
    value = mintNumber(std::move(symbol), wanted.type, element);
  }
  if (repeatable && round_ == Round::First) minted_[key] = value;
  return value;
}

Value Machine::mintNumber(Symbol symbol, Scalar type, std::optional<int64_t> element) {
  if (mode_ == Mode::Survey) return terms_.symbol(std::move(symbol), type);
  // What only library code reads has no spelling but the name that it was made under.
  if (symbol.source == Source::Parameter && !symbol.isPointer &&
      workspace_.scenario.mayName(symbol.name) && !notebook_.aliases.contains(symbol.origin))
    notebook_.aliases[symbol.origin].add({symbol.name, "", 0}, true, symbol.at);
  if (const auto known = notebook_.aliases.find(symbol.origin); known != notebook_.aliases.end()) {
    notebook_.types[symbol.origin] = type;
    const Setting* setting = nullptr;
    for (const auto& [text, function] : known->second.all) {
      const Setting* found = workspace_.scenario.find({text, function}, element);
      // Of two names for one value, the later setting holds; one that names its function beats
      // both.
      auto rank = [](const Setting* one) {
        return std::pair(one->name.find("::") != std::string::npos, one);
      };
      if (found != nullptr && (setting == nullptr || rank(found) > rank(setting))) setting = found;
    }
    if (setting != nullptr) {
      notebook_.bound[symbol.origin] = {setting->value, setting->source};
      return workspace_.scenario.use(*setting, type, terms_);
    }
  }
  const Nullness nullness = notebook_.pointers.lookup(symbol.origin);
  if (symbol.isPointer && symbol.source == Source::Parameter && nullness != Nullness::Unknown)
    return terms_.constant(nullness == Nullness::Set ? 1 : 0, kBool);
  return terms_.symbol(std::move(symbol), type);
}

Value Machine::observe(const ir::Node& node, Value value) {
  if (node.text == 0 || value->points || value == nothing_) return value;
  if (mode_ == Mode::Count) return bindByName(node, value);
  Value core = value->bare;
  while (core->form == Form::Cast && core->type != kBool) core = core->a;
  if (core->form != Form::Symbol || node.at.file == 0 ||
      !observed_.insert({core->value, program_.idOf(node)}).second)
    return value;
  const Symbol& symbol = terms_.symbolOf(core);
  if (symbol.source == Source::Turn || symbol.source == Source::Device) return value;
  const llvm::StringRef text = program_.text(node.text);
  // A local copy is one more alias of an input, but a poor name for it. So is a private member.
  const bool plainVariable = text.find_first_of(".>[(") == llvm::StringRef::npos;
  const ir::Node& place =
      program_.node(node.kind == ir::Kind::Load ? program_.children(node)[0] : 0);
  const bool parameter =
      place.kind == ir::Kind::Local && place.value < frame_->function->parameterCount;
  const bool poor =
      (plainVariable && symbol.source == Source::Parameter && symbol.shape != 0) || parameter ||

      (text.starts_with("this->") && node.kind == ir::Kind::Load && frame_->depth > 1);
  Aliases& aliases = notebook_.aliases[symbol.origin];
  for (const Spelling& spelling : spellings(text, false)) aliases.add(spelling, !poor, node.at);
  return value;
}

void Machine::nameResult(const ir::Node& store, ir::StringId text, Value value) {
  Symbol& symbol = terms_.symbolOf(value);
  const llvm::StringRef name = symbol.name;
  if ((symbol.source != Source::Unseen && symbol.source != Source::Parsed) ||
      !name.ends_with(")") || name.ends_with("()"))
    return;
  const Spelling target = spellings(program_.text(text), false).front();
  Aliases& aliases = notebook_.aliases[symbol.origin];
  aliases.add(target, false, store.at);
  aliases.best = symbol.name = target.text;
  aliases.rank = {-1, 0};
  aliases.at = store.at;
}

Value Machine::bindByName(const ir::Node& node, Value value) {
  const auto [nameable, isNew] = nameable_.try_emplace(program_.idOf(node));
  if (isNew)
    nameable->second = node.at.file != 0 && workspace_.scenario.mayName(program_.text(node.text));
  if (!nameable->second) return value;
  const auto [entry, first] = settingAt_.try_emplace(pathTo(node));
  if (first)
    for (const Spelling& spelling : spellings(program_.text(node.text), false))
      if (const Setting* found = workspace_.scenario.find(spelling)) entry->second = found;
  const Setting* setting = entry->second;
  if (setting == nullptr || value->varies) return value;
  if (value->isKnown()) {
    if (value->real() !=
        std::visit([](auto number) { return static_cast<double>(number); }, setting->value))
      workspace_.scenario.overruled(*setting);
    return value;
  }
  notebook_.boundByName[setting->name] = {setting->name, value->type.name(),
                                          program_.location(node.at), setting->value,
                                          setting->source};
  return workspace_.scenario.use(*setting, value->type, terms_);
}

}  // namespace vramscope
