#include "analyzer/program/dependences.h"

#include <llvm/ADT/Sequence.h>

#include "analyzer/ir/statements.h"

namespace vramscope {
namespace {

using ir::Kind;

/// The first halves of the keys of places.
enum Sort : uint8_t { kMember, kGlobal, kElements, kContainer };

uint64_t keyOf(Sort sort, uint32_t which) { return uint64_t{sort} << 32U | which; }

bool isAccess(Kind kind) {
  return kind == Kind::Load || kind == Kind::Store || kind == Kind::Update;
}

/// Whether a library function only leads to the elements of its object, or counts them.
bool isAccessor(llvm::StringRef member) {
  return llvm::is_contained({"operator[]", "at", "data", "begin", "end", "front", "back", "size",
                             "operator*", "operator->"},
                            member);
}

/// Whether a type holds only numbers.
bool isData(const Program& program, ir::TypeId id) {
  const ir::Type& type = program.type(id);
  if (type.kind != ir::TypeKind::Record) return type.isNumber();
  return type.destructor == 0 && familyOf(program.text(type.family)) == Family::None &&
         !program.type(type.element).isAddress() &&
         llvm::all_of(type.leaves,
                      [&](const ir::Leaf& leaf) { return program.type(leaf.type).isNumber(); });
}

}  // namespace

Dependences::Dependences(const Program& program) : program_(program) {
  const std::vector<ir::Function>& functions = program.code().functions;
  for (const ir::Function& function : functions) {
    firstPlace_.push_back(placeCount_);
    placeCount_ += 1 + function.slots.size();
  }
  for (const auto [id, function] : llvm::enumerate(functions))
    if (function.body != 0)
      add(function.body, {.function = static_cast<FunctionId>(id), .isStatement = true});
  for (const auto [vertex, own] : accesses_) {
    const PlaceId place = exposed_.contains(own) ? elementsOf(node(vertex).type) : own;
    if (node(vertex).kind != Kind::Store) addRead(vertex, place);
    if (node(vertex).kind != Kind::Load) writers[place].push_back(vertex);
  }
  findOpenFunctions();
}

FunctionId Dependences::calleeOf(const ir::Node& call) const {
  const FunctionId id = call.kind == Kind::Call ? program_.findFunction(call.name) : kNoFunction;
  if (id == kNoFunction) return id;
  const Program::Facts& facts = program_.facts(id);
  const bool runs = program_.function(id).body != 0 && facts.family == Family::None &&
                    facts.pool == nullptr && facts.handle == nullptr;
  return runs ? id : kNoFunction;
}

std::pair<FunctionId, size_t> Dependences::parameterAt(PlaceId place) const {
  const auto id =
      static_cast<FunctionId>(llvm::upper_bound(firstPlace_, place) - firstPlace_.begin() - 1);
  const size_t slot = place - firstPlace_[id] - 1;
  return {
      place != firstPlace_[id] && slot < program_.function(id).parameterCount ? id : kNoFunction,
      slot};
}

void Dependences::findOpenFunctions() {
  std::vector<bool> isOpen(firstPlace_.size());
  const auto note = [&](ir::StringId link) {
    if (const FunctionId id = program_.findFunction(link); id != kNoFunction) isOpen[id] = true;
  };
  for (const ir::Node& one : program_.code().nodes)
    if (one.kind == Kind::Function) note(one.name);
  for (const ir::Type& type : program_.code().types)
    for (const ir::StringId link : {type.callOperator, type.allocate}) note(link);
  for (const auto [id, function] : llvm::enumerate(program_.code().functions))
    if (isOpen[id] || !callers.contains(id) || !function.overrides.empty() ||
        !program_.facts(id).overriders.empty())
      open.push_back(id);
}

void Dependences::add(ir::NodeId id, Vertex vertex) {
  const auto own = static_cast<VertexId>(vertices_.size());
  vertex.node = id;
  vertices_.push_back(vertex);
  const ir::Node& current = program_.node(id);
  for (const auto [index, child] : llvm::enumerate(program_.children(current)))
    add(child, {.parent = own,
                .function = vertex.function,
                .isStatement = ir::isStatement(current, vertex.isStatement, index)});
  vertices_[own].end = vertices_.size();
  describe(own);
}

void Dependences::describe(VertexId id) {
  const ir::Node& current = node(id);
  Vertex& vertex = vertices_[id];
  switch (current.kind) {
    case Kind::Local:
    case Kind::Global:
    case Kind::Field: {
      // The address of an element is that of its array.
      VertexId user = id;
      while (user == vertices_[user].parent + 1 && node(user - 1).kind == Kind::Index) --user;
      const bool isFirst = user == vertices_[user].parent + 1;
      if (current.kind == Kind::Field && current.name == 0) break;
      const PlaceId place =
          current.kind == Kind::Local
              ? variable(vertex.function, current.value)
              : named(keyOf(current.kind == Kind::Field ? kMember : kGlobal, current.name));
      if (isFirst && isAccess(node(user - 1).kind))
        accesses_.push_back({user - 1, place});
      else
        exposed_.insert(place);
      break;
    }
    case Kind::Load:
    case Kind::Store:
    case Kind::Update: describeAccess(id); break;
    case Kind::Call:
      if (const FunctionId callee = calleeOf(current); callee != kNoFunction) {
        callers[callee].push_back(id);
        addRead(id, result(callee));
        if (program_.function(callee).noReturn) vertex.role = Role::Effect;
      } else {
        describeLibraryCall(id, program_.findFunction(current.name));
      }
      break;
    case Kind::Return: writers[result(vertex.function)].push_back(id); [[fallthrough]];
    case Kind::Goto:
    case Kind::Label:
    case Kind::Break:
    case Kind::Continue: addJump(id); break;
    case Kind::Loop:
      // One that never ends keeps the rest from running.
      if (!current.has(ir::kBodyFirst) && !jumps.contains(id) &&
          llvm::none_of(llvm::seq(id + 1, vertices_[id + 1].end), [&](VertexId test) {
            return isAccess(node(test).kind) || node(test).kind == Kind::Call;
          }))
        vertex.role = Role::Effect;
      break;
    case Kind::Declare:
      if (program_.facts(vertex.function).slotEscapes[current.value]) vertex.role = Role::Output;
      break;
    case Kind::Cleanup:
    case Kind::Handler: vertex.role = Role::Output; break;
    case Kind::Copy:
      vertex.role = isData(program_, current.type) ? Role::Output : Role::Effect;
      writers[placeOf(current.type)].push_back(id);
      break;
    case Kind::Assert:
    case Kind::Unsupported:
    case Kind::Zero:
    case Kind::CallIndirect:
    case Kind::CallVirtual:
    case Kind::SetClass:
    case Kind::Launch:
    case Kind::Initializer:
    case Kind::New:
    case Kind::Delete:
    case Kind::Once:
    case Kind::Throw: vertex.role = Role::Effect; break;
    default: break;
  }
}

void Dependences::describeAccess(VertexId id) {
  const ir::Node& access = node(id);
  Vertex& vertex = vertices_[id];
  // A member is written along with any record around it.
  for (VertexId part = id + 1; access.kind != Kind::Store &&
                               (node(part).kind == Kind::Field || node(part).kind == Kind::Index);
       ++part)
    if (node(part).name != 0) addRead(id, holderOf(node(part).name));
  VertexId base = id + 1;
  while (node(base).kind == Kind::Index) ++base;
  const ir::Node& target = node(base);
  const bool isPrivate = base == id + 1 && target.kind == Kind::Local &&
                         !program_.facts(vertex.function).slotEscapes[target.value];
  // A stored pointer may keep a block alive, even where nothing reads it.
  const bool movesPointer = !program_.type(access.type).isNumber();
  if (access.kind == Kind::Load)
    vertex.role = movesPointer ? Role::Evidence : Role::None;
  else if (!isPrivate || movesPointer)
    vertex.role = movesPointer && !isPrivate ? Role::Effect : Role::Output;
  if (const ir::Global* global =
          target.kind == Kind::Global ? program_.findGlobal(target.name) : nullptr;
      global != nullptr && global->onDevice)
    vertex.role = std::max(vertex.role, Role::Evidence);
  if (target.kind == Kind::Local || target.kind == Kind::Global ||
      (target.kind == Kind::Field && target.name != 0))
    return;
  vertex.role = std::max(vertex.role, Role::Evidence);
  if (access.kind != Kind::Store) addRead(id, elementsOf(access.type));
  if (access.kind != Kind::Load) writers[elementsOf(access.type)].push_back(id);
}

/// Whether a call only prints, or only works out its result.
bool Dependences::onlyReports(const ir::Node& call, const ir::Function& callee) const {
  const llvm::StringRef name = program_.text(callee.member);
  if (name == "operator<<") {
    const ir::Node* stream = &call;
    while (stream->kind != Kind::Global && stream->childCount > 0)
      stream = &program_.node(program_.children(*stream)[0]);
    const ir::Global* global =
        stream->kind == Kind::Global ? program_.findGlobal(stream->name) : nullptr;
    return global != nullptr && global->at.file == 0 &&
           llvm::is_contained({"cout", "cerr", "clog"},
                              llvm::StringRef(program_.text(global->name)));
  }
  if (callee.hasThis) return false;
  if (llvm::is_contained(
          {"printf", "fprintf", "puts", "fputs", "putchar", "fflush", "perror", "abs", "labs"},
          name))
    return true;
  return program_.type(callee.result).kind == ir::TypeKind::Float && !callee.slots.empty() &&
         llvm::all_of(callee.slots,
                      [&](const ir::Slot& slot) { return program_.type(slot.type).isNumber(); });
}

/// Library code works on what it is given. That has no other effect if it is all numbers and text.
void Dependences::describeLibraryCall(VertexId id, FunctionId callee) {
  const ir::Node& call = node(id);
  const ir::Function& function = program_.function(callee);
  const Program::Facts& facts = program_.facts(callee);
  const llvm::StringRef name = program_.text(function.member);
  bool isPlain = function.origin == ir::Origin::System && facts.effects == 0 &&
                 !function.noReturn && facts.callees.empty();
  if (isPlain && onlyReports(call, function)) return;
  const bool accesses = facts.family != Family::None && isAccessor(name);
  isPlain &= accesses || !program_.type(function.result).isAddress() || function.hasThis;
  isPlain &= function.parameterCount != 0 ||
             llvm::is_contained({"rand", "random", "drand48", "lrand48"}, name);
  bool touchesMemory = function.parameterCount == 0;
  for (const auto [index, argument] : llvm::enumerate(program_.children(call))) {
    const ir::TypeId declared =
        index < function.parameterCount ? function.slots[index].type : program_.node(argument).type;
    const bool writes = !accesses && !program_.type(declared).readOnly;
    if (program_.type(declared).isNumber()) continue;
    touchesMemory = true;
    // A container leads on to its elements.
    for (ir::TypeId held = program_.type(declared).element;; held = program_.type(held).element) {
      const ir::Type& type = program_.type(held);
      const Family family = familyOf(program_.text(type.family));
      const bool isText = family == Family::String || family == Family::Stream;
      const bool contains = family == Family::Sequence || family == Family::Iterator;
      isPlain &= isData(program_, held) || isText || contains;
      if (held == 0) break;
      const PlaceId place = isText     ? named(keyOf(kElements, 1))
                            : contains ? named(keyOf(kContainer, type.name))
                                       : placeOf(held);
      if (function.origin == ir::Origin::System && (contains || !accesses)) addRead(id, place);
      if (writes) writers[place].push_back(id);
      if (!contains) break;
    }
  }
  vertices_[id].role = isPlain && touchesMemory ? Role::Output : Role::Effect;
}

void Dependences::addRead(VertexId id, PlaceId place) {
  reads.push_back({place, vertices_[id].lastRead});
  vertices_[id].lastRead = reads.size() - 1;
}

void Dependences::addJump(VertexId id) {
  const Kind kind = node(id).kind;
  const auto isTarget = [&](VertexId around) {
    return (node(around).kind == Kind::Loop && (kind == Kind::Break || kind == Kind::Continue)) ||
           (node(around).kind == Kind::Switch && kind == Kind::Break);
  };
  VertexId target = id;
  while (vertices_[target].parent != kNone && !isTarget(target)) {
    target = vertices_[target].parent;
    // A loop that this leaves may end.
    if (node(target).kind == Kind::Loop) jumps[target];
  }
  jumps[target].push_back(id);
}

Dependences::PlaceId Dependences::named(uint64_t key) {
  const auto [entry, isNew] = named_.try_emplace(key, placeCount_);
  if (isNew) ++placeCount_;
  return entry->second;
}

Dependences::PlaceId Dependences::record(llvm::StringRef family) {
  const auto [entry, isNew] = records_.try_emplace(family, placeCount_);
  if (isNew) ++placeCount_;
  return entry->second;
}

Dependences::PlaceId Dependences::holderOf(ir::StringId member) {
  return record(llvm::StringRef(program_.text(member)).rsplit('#').first);
}

Dependences::PlaceId Dependences::placeOf(ir::TypeId id) {
  const ir::Type& type = program_.type(id);
  return type.kind == ir::TypeKind::Record ? record(program_.text(type.family)) : elementsOf(id);
}

/// Integers of one size are one place, and so are characters and the text in strings.
Dependences::PlaceId Dependences::elementsOf(ir::TypeId id) {
  constexpr uint32_t kFloats = 1U << 16U;
  const ir::Type& type = program_.type(id);
  const auto size = static_cast<uint32_t>(type.isNumber() ? type.size : sizeof(void*));
  return named(keyOf(kElements, size | (type.kind == ir::TypeKind::Float ? kFloats : 0)));
}

}  // namespace vramscope
