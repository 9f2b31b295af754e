#include "analyzer/program/link.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/StringSet.h>
#include <llvm/Support/MathExtras.h>

#include <algorithm>

namespace vramscope {
namespace {

struct Symbols {
  llvm::StringSet<> defined;  ///< Those that no other unit of a program may define.
  llvm::StringSet<> needed;
  bool hasMain = false;
};

Symbols symbolsOf(const ir::Unit& unit) {
  Symbols symbols;
  for (const ir::Function& function : unit.functions) {
    if (function.origin != ir::Origin::User) continue;
    const std::string& link = unit.strings[function.link];
    if (function.body == 0) symbols.needed.insert(link);
    if (function.body != 0 && (!function.isInline || function.isRoot)) symbols.defined.insert(link);
    symbols.hasMain |= function.body != 0 && unit.strings[function.name] == "main";
  }
  for (const ir::Global& global : unit.globals)
    (global.defined ? symbols.defined : symbols.needed).insert(unit.strings[global.link]);
  return symbols;
}

/// How likely `other` is to be linked with `unit`: by target, then by the folders they share.
std::pair<bool, size_t> closeness(const ir::Unit& unit, const ir::Unit& other) {
  const auto end = std::ranges::mismatch(unit.file, other.file).in1;
  return {!unit.target.empty() && unit.target == other.target,
          static_cast<size_t>(std::count(unit.file.begin(), end, '/'))};
}

using Members = std::vector<const ir::Unit*>;

/// Whether two units are one file, built in different ways.
bool areVariants(const ir::Unit& a, const ir::Unit& b) { return &a != &b && a.file == b.file; }

/// Adds a program for each way to choose one variant of every file. Where those are too many, the
/// first variants go together, then the second, and so on.
void addEachVariant(const Members& members, std::vector<Members>& programs) {
  constexpr size_t kMaxCombinations = 8;
  llvm::MapVector<llvm::StringRef, Members> byFile;
  for (const ir::Unit* unit : members) byFile[unit->file].push_back(unit);
  size_t combinations = 1;
  size_t most = 1;
  for (const auto& [file, variants] : byFile) {
    combinations = llvm::SaturatingMultiply(combinations, variants.size());
    most = std::max(most, variants.size());
  }
  const bool all = combinations <= kMaxCombinations;
  for (size_t choice = 0; choice < (all ? combinations : most); ++choice) {
    Members& program = programs.emplace_back();
    size_t rest = choice;
    for (const auto& [file, variants] : byFile) {
      program.push_back(variants[rest % variants.size()]);
      if (all) rest /= variants.size();
    }
  }
}

}  // namespace

std::vector<std::vector<const ir::Unit*>> splitIntoPrograms(const ir::Units& units) {
  std::vector<Symbols> symbols;
  llvm::StringMap<std::vector<size_t>> definers;
  for (const ir::Unit& unit : units) {
    symbols.push_back(symbolsOf(unit));
    if (symbols.back().hasMain) continue;
    for (const auto& name : symbols.back().defined)
      definers[name.getKey()].push_back(symbols.size() - 1);
  }
  const auto mains = std::ranges::count_if(symbols, &Symbols::hasMain);

  std::vector<std::vector<const ir::Unit*>> programs;
  std::vector<bool> used(units.size());
  for (size_t first = 0; first < units.size(); ++first) {
    if (!symbols[first].hasMain) continue;
    llvm::SetVector<size_t> members;
    members.insert(first);
    for (size_t other = 0; other < units.size(); ++other) {
      const bool unassigned = mains == 1 && units[other].target.empty();
      if (!symbols[other].hasMain && (unassigned || closeness(units[first], units[other]).first))
        members.insert(other);
    }
    for (size_t i = 0; i < members.size(); ++i) {
      std::vector<llvm::StringRef> needed(symbols[members[i]].needed.keys().begin(),
                                          symbols[members[i]].needed.keys().end());
      llvm::sort(needed);
      for (const llvm::StringRef name : needed) {
        const auto found = definers.find(name);
        if (found == definers.end() || llvm::any_of(members, [&](size_t member) {
              return symbols[member].defined.contains(name);
            }))
          continue;
        const size_t nearest = *std::ranges::max_element(
            found->second, {}, [&](size_t other) { return closeness(units[first], units[other]); });
        members.insert(nearest);
        for (const size_t other : found->second)
          if (areVariants(units[nearest], units[other])) members.insert(other);
      }
    }
    Members linked;
    for (const size_t member : members) {
      linked.push_back(&units[member]);
      used[member] = true;
    }
    addEachVariant(linked, programs);
  }

  std::vector<const ir::Unit*> library;
  for (size_t i = 0; i < units.size(); ++i)
    if (!used[i]) library.push_back(&units[i]);
  if (!library.empty()) addEachVariant(library, programs);
  return programs;
}

std::vector<std::vector<size_t>> unitsOfEachMain(const ir::Units& units) {
  std::vector<Symbols> symbols;
  llvm::StringMap<std::vector<size_t>> definers;
  for (const ir::Unit& unit : units)
    if (!symbols.emplace_back(symbolsOf(unit)).hasMain)
      for (const llvm::StringRef name : symbols.back().defined.keys())
        definers[name].push_back(symbols.size() - 1);
  const auto hasErrors = [&](size_t index) { return !units[index].errors.empty(); };
  for (auto& entry : definers)
    if (!llvm::all_of(entry.second, hasErrors)) std::erase_if(entry.second, hasErrors);

  std::vector<std::vector<size_t>> programs;
  for (size_t first = 0; first < units.size(); ++first) {
    if (!symbols[first].hasMain) continue;
    llvm::SetVector<size_t> members;
    members.insert(first);
    for (size_t i = 0; i < members.size(); ++i)
      for (const llvm::StringRef name : symbols[members[i]].needed.keys())
        members.insert_range(definers.lookup(name));
    programs.emplace_back(members.begin(), members.end());
  }
  return programs;
}

void linkInPlace(std::vector<ir::Unit>& units) {
  const auto programs = splitIntoPrograms(units);
  if (programs.size() != 1 || units.size() == 1) return;
  ir::Unit& first = units[programs[0][0] - units.data()];
  ir::Unit code = Linker(programs[0]).code;
  for (ir::Unit& unit : units) {
    unit.target = first.target;
    unit.types = {ir::Type{}};
    unit.nodes = std::vector<ir::Node>(1);
    unit.children = std::vector<ir::NodeId>();
    unit.functions = std::vector<ir::Function>();
    unit.globals.clear();
    unit.inactiveCalls.clear();
  }
  first.strings = std::move(code.strings);
  first.types = std::move(code.types);
  first.nodes = std::move(code.nodes);
  first.children = std::move(code.children);
  first.functions = std::move(code.functions);
  first.globals = std::move(code.globals);
  first.inactiveCalls = std::move(code.inactiveCalls);
}

Linker::Linker(std::span<const ir::Unit* const> units) {
  if (units.empty()) {
    functionOf.push_back(kNoFunction);
    return;
  }
  code.file = units.front()->file;
  code.strings = units.front()->strings;
  for (const auto [id, text] : llvm::enumerate(code.strings)) strings_.try_emplace(text, id);
  // Pages that stay untouched cost nothing, while a table that grows is held twice.
  size_t nodes = 1;
  for (const ir::Unit* unit : units) nodes += unit->nodes.size();
  code.nodes.reserve(nodes);
  for (const ir::Unit* unit : units) append(*unit);
}

void Linker::append(const ir::Unit& unit) {
  std::vector<ir::StringId> stringIds;
  stringIds.reserve(unit.strings.size());
  for (const std::string& text : unit.strings) {
    const auto [entry, isNew] = strings_.try_emplace(text, code.strings.size());
    if (isNew) code.strings.push_back(text);
    stringIds.push_back(entry->second);
  }
  functionOf.resize(code.strings.size(), kNoFunction);
  const uint32_t typeBase = code.types.size() - 1;

  // Most of a unit's code is inline functions that an earlier unit has brought.
  auto isKept = [&](const ir::Function& function) {
    const FunctionId id = functionOf[stringIds[function.link]];
    return id == kNoFunction || (function.body != 0 && (code.functions[id].body == 0 ||
                                                        (!function.isInline && !function.isWeak)));
  };
  std::vector<ir::NodeId> nodeIds(unit.nodes.size());
  for (const ir::Function& function : unit.functions)
    nodeIds[function.body] |= isKept(function) ? 1 : 0;
  for (size_t id = unit.nodes.size() - 1; id > 0; --id)
    if (nodeIds[id] != 0)
      for (const ir::NodeId child : unit.childrenOf(unit.nodes[id])) nodeIds[child] = 1;
  nodeIds[0] = 0;
  llvm::DenseSet<ir::StringId> usedByDropped;
  for (const auto [id, node] : llvm::enumerate(unit.nodes))
    if (nodeIds[id] == 0 && (node.kind == ir::Kind::Call || node.kind == ir::Kind::Function))
      usedByDropped.insert(node.name);

  auto moveStrings = [&](auto&... ids) { ((ids = stringIds[ids]), ...); };
  auto moveTypes = [&](auto&... ids) { ((ids += ids != 0 ? typeBase : 0), ...); };

  for (ir::Type type : llvm::drop_begin(unit.types)) {
    moveStrings(type.name, type.family, type.destructor, type.callOperator, type.copier, type.mover,
                type.allocate, type.deallocate);
    moveTypes(type.element);
    for (ir::Base& base : type.bases) moveStrings(base.name);
    for (ir::Leaf& leaf : type.leaves) {
      moveStrings(leaf.name);
      moveTypes(leaf.type);
    }
    code.types.push_back(std::move(type));
  }
  for (size_t id = 1; id < unit.nodes.size(); ++id) {
    if (nodeIds[id] == 0) continue;
    nodeIds[id] = code.nodes.size();
    ir::Node& node = code.nodes.emplace_back(unit.nodes[id]);
    moveStrings(node.name, node.text, node.at.file);
    moveTypes(node.type);
    node.firstChild = code.children.size();
    for (const ir::NodeId child : unit.childrenOf(unit.nodes[id]))
      code.children.push_back(nodeIds[child]);
  }

  for (const ir::Function& own : unit.functions) {
    if (!isKept(own)) continue;
    ir::Function function = own;
    // The copy of its caller that is kept calls another unit's copy of it.
    if (!function.isVisible && usedByDropped.contains(function.link)) function.isRoot = false;
    moveStrings(function.link, function.name, function.member, function.at.file);
    moveTypes(function.result, function.owner);
    moveStrings(function.instance);
    function.body = nodeIds[function.body];
    for (ir::StringId& overridden : function.overrides) moveStrings(overridden);
    for (ir::StringId& hidden : function.hiddenCalls) moveStrings(hidden);
    for (ir::Slot& slot : function.slots) {
      moveStrings(slot.name, slot.alias, slot.at.file);
      moveTypes(slot.type, slot.byValue);
    }
    FunctionId& id = functionOf[function.link];
    if (id != kNoFunction && (code.functions[id].body == 0 || code.functions[id].isWeak) &&
        function.body != 0) {
      code.functions[id] = std::move(function);
    } else {
      // A second definition belongs to another library. Calls reach the first; both are entries.
      if (id == kNoFunction) id = code.functions.size();
      code.functions.push_back(std::move(function));
    }
  }
  for (ir::InactiveCall call : unit.inactiveCalls) {
    moveStrings(call.at.file, call.name, call.leadsTo);
    code.inactiveCalls.push_back(call);
  }
  for (ir::Global global : unit.globals) {
    moveStrings(global.link, global.name, global.initializer, global.at.file);
    moveTypes(global.type);
    const auto [entry, isNew] = globalOf.try_emplace(global.link, code.globals.size());
    if (isNew) code.globals.push_back(global);
    ir::Global& known = code.globals[entry->second];
    if (global.defined && (!known.defined || known.initializer == 0)) known = global;
  }
}

}  // namespace vramscope
