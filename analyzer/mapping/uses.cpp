#include "analyzer/mapping/uses.h"

#include <set>

#include "analyzer/mapping/entry_runs.h"
#include "analyzer/mapping/kernel_traits.h"

namespace vramscope {
namespace {

/// A library may keep what it is given, as a descriptor or a texture does. So may a kernel whose
/// code was not read, if it has a place for pointers.
bool mayKeepPointers(const Program& program, const Occurrence& work, bool cardHoldsPointers) {
  if (work.action == Action::Use)
    return work.stream == nullptr && !work.name().starts_with("thrust::");
  if (work.kernel == nullptr || cardHoldsPointers) return true;
  return llvm::any_of(program.function(work.kernel->kernel).slots, [&](const ir::Slot& slot) {
    const ir::Type& type = program.type(slot.type);
    return type.kind == ir::TypeKind::Pointer && !type.readOnly &&
           program.type(type.element).holdsPointers;
  });
}

}  // namespace

Uses::Uses(const Program& program, const Paths& paths, const Run& run) : run_(run) {
  const auto objectsOf = [&](Value pointer) {
    llvm::SmallVector<ObjectId, 2> objects;
    for (const Value address :
         pointer != nullptr ? run.terms.addressesIn(pointer) : llvm::ArrayRef<Value>())
      objects.push_back(address->object);
    return objects;
  };
  llvm::SmallSetVector<ObjectId, 4> variables;  // Those on the card, which any kernel can read.
  for (ObjectId id = 1; id < run.memory.size(); ++id)
    if (const Object& object = run.memory[id];
        object.storage == Storage::Block || object.space == Space::Device) {
      if (object.storage == Storage::Global) variables.insert(id);
      for (const Cell& cell : object.cells)
        for (const Case& write : cell.writes) held_[id].insert_range(objectsOf(write.value));
    }
  const bool cardHoldsPointers = llvm::any_of(program.code().globals, [&](const ir::Global& one) {
    return one.onDevice && !one.isConst && program.type(one.type).holdsPointers;
  });
  for (const Occurrence& one : run.history.epilogue)
    if (!releases(one.action))
      for (const Value pointer :
           llvm::concat<const Value>(std::array{one.pointer, one.from}, one.used))
        usedAtExit_.insert_range(objectsOf(pointer));
  KernelScanner kernels(program);
  for (const Occurrence& one : run.history.occurrences) {
    if (one.name().ends_with("GraphLaunch") ||
        (one.action == Action::Launch && one.kernel == nullptr && one.used.empty()))
      unseen_.push_back(one.time);
    if (one.action != Action::Copy && one.action != Action::Fill && one.action != Action::Launch &&
        one.action != Action::Use && !isAccess(one.action))
      continue;
    llvm::SmallSetVector<ObjectId, 8> touched;
    for (const Value pointer :
         llvm::concat<const Value>(std::array{one.pointer, one.from}, one.used))
      touched.insert_range(objectsOf(pointer));
    const size_t direct = touched.size();
    if (one.action == Action::Copy) {
      llvm::SmallSetVector<ObjectId, 8> carried;
      for (const Value pointer : one.carried) carried.insert_range(objectsOf(pointer));
      for (const ObjectId source : objectsOf(one.from)) addHeld(source, carried);
      if (objectsOf(one.pointer).empty()) lost_.insert_range(carried);
      for (const ObjectId target : objectsOf(one.pointer)) {
        held_[target].insert_range(carried);
        if (run.memory[target].storage == Storage::External) lost_.insert_range(carried);
      }
    } else if (one.action == Action::Launch || one.action == Action::Use) {
      for (const Value pointer : one.carried) touched.insert_range(objectsOf(pointer));
      for (size_t i = 0; i < touched.size(); ++i) addHeld(touched[i], touched);
      const bool isGivenPointers = touched.size() > direct;
      for (const ObjectId variable : variables) addHeld(variable, touched);
      // A kernel that follows none of the pointers in its memory may copy them as bytes.
      const std::optional<KernelTraits> traits = kernels.traitsOf(one);
      if (traits ? traits->keepsPointers || (isGivenPointers && !traits->followsPointers)
                 : mayKeepPointers(program, one, cardHoldsPointers))
        lost_.insert_range(touched);
    }
    for (const auto [index, id] : llvm::enumerate(touched))
      uses_[id].push_back({&one, index < direct});
  }
  for (const Unread& gap : run.ledger.unread)
    if (gap.mayRequest) unseen_.push_back(gap.time);
  for (const Approximated& shortcut : run.ledger.shortcuts)
    if (const ir::NodeId node = paths[shortcut.path].node;
        shortcut.kind == Shortcut::Aliasing ||
        (shortcut.kind != Shortcut::Summary && node != 0 &&
         (program.effectsOf(node) & (kCuda | kIndirect)) != 0))
      unseen_.push_back(shortcut.time);
}

void Uses::addHeld(ObjectId holder, llvm::SmallSetVector<ObjectId, 8>& into) const {
  if (const auto held = held_.find(holder); held != held_.end())
    for (const ObjectId id : held->second)
      if (into.insert(id)) addHeld(id, into);
}

llvm::ArrayRef<Uses::Use> Uses::of(ObjectId block) const {
  const auto found = uses_.find(block);
  return found != uses_.end() ? llvm::ArrayRef(found->second) : llvm::ArrayRef<Use>();
}

llvm::StringRef Uses::doubtAbout(ObjectId block) const {
  const History& history = run_.history;
  const Block& made = history.blocks[run_.memory[block].number];
  const uint32_t born = history.occurrences[made.occurrence].time;
  if (lost_.contains(block)) return "a kernel or a library may keep its address";
  if (usedAtExit_.contains(block)) return "the destructor of a static object uses it";
  if (run_.memory[block].exposed || !run_.writes.escaped(block).isFalse())
    return "its address goes out of sight";
  if (!history.finished || llvm::any_of(unseen_, [&](uint32_t time) { return time >= born; }))
    return "code that was not followed may use it";
  return "";
}

Location partingOf(const std::vector<Frame>& call, const Event& allocation) {
  const auto parting = std::ranges::mismatch(call, allocation.path, {}, &Frame::at, &Frame::at).in1;
  return parting != call.end() ? parting->at : allocation.userLine().at;
}

void addUses(const EntryRuns& runs, Map& map) {
  const Uses uses(runs.program, runs.workspace.paths, runs.survey);
  llvm::DenseMap<ObjectId, llvm::SmallSetVector<PathId, 2>> frees;
  for (const Occurrence& one : runs.survey.history.occurrences)
    if (one.action == Action::Free && one.pointer != nullptr)
      for (const Case& target : targetsOf(runs.survey, one.pointer, one.when))
        frees[target.value->object].insert(one.path);
  for (const Group& group : runs.groups) {
    llvm::SmallSetVector<PathId, 8> paths;
    const Occurrence* first = nullptr;
    const Occurrence* last = nullptr;
    bool areKnown = !group.survey.empty();
    for (const Occurrence* made : group.survey) {
      if (made->action != Action::Alloc || made->call != group.survey.front()->call) break;
      const Block& block = runs.survey.history.blocks[made->block];
      areKnown &= uses.areKnown(block.object) && (runs.kind == EntryKind::Main || !block.isKept());
      paths.insert_range(frees.lookup(block.object));
      for (const auto [use, isDirect] : uses.of(block.object)) {
        if (use->call != made->call) break;
        paths.insert(use->path);
        if (first == nullptr || use->time < first->time) first = use;
        if (last == nullptr || use->time > last->time) last = use;
      }
    }
    Event& event = map.events[group.event];
    if (event.op != Op::Alloc) continue;
    event.usesKnown = areKnown;
    std::set<Location> places;
    for (const PathId path : areKnown ? paths.getArrayRef() : llvm::ArrayRef<PathId>())
      places.insert(partingOf(framesOf(runs.program, runs.workspace.paths, path), event));
    event.usedAt.assign(places.begin(), places.end());
    if (first == nullptr) continue;
    event.firstUse = framesOf(runs.program, runs.workspace.paths, first->path);
    event.lastUse = framesOf(runs.program, runs.workspace.paths, last->path);
  }
}

}  // namespace vramscope
