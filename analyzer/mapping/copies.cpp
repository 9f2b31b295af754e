// The direction of a copy, and the kind of memory on its host side.

#include "analyzer/mapping/entry_runs.h"

namespace vramscope {
namespace {

/// Whether an object's pages are registered at the time of an occurrence.
bool isRegistered(const Run& run, ObjectId object, const Occurrence& at, Cond when) {
  if (!run.memory[object].registered) return false;
  Cond pinned;
  for (const Occurrence& earlier : run.history.occurrences) {
    if (earlier.time >= at.time) break;
    if (earlier.action != Action::Pin && earlier.action != Action::Unpin) continue;
    for (const Case& target : targetsOf(run, earlier.pointer, earlier.succeeded))
      if (target.value->object == object)
        pinned = earlier.action == Action::Pin ? pinned | target.when : pinned & ~target.when;
  }
  return when.implies(pinned);
}

enum class Side : uint8_t { Device, Pinned, Pageable, Unknown };

/// Whether the user has said that the caller pins an object, or one that leads to it.
bool isSaidToBePinned(EntryRuns& runs, const Run& run, ObjectId id) {
  for (; id != 0 && runs.pinned != nullptr; id = run.memory[id].parent) {
    const Object& object = run.memory[id];
    if (object.storage != Storage::External) break;
    std::set<std::pair<std::string, std::string>> names = {{object.name, runs.name}};
    if (const auto known = runs.catalog.aliases.find(object.origin);
        known != runs.catalog.aliases.end())
      names.insert(known->second.all.begin(), known->second.all.end());
    for (const auto& [text, function] : names) {
      runs.pinned->noteName(text);
      if (runs.pinned->find({text, function}) != nullptr) return true;
    }
  }
  return false;
}

std::set<Side> sidesOf(EntryRuns& runs, const Run& run, const Occurrence& copy, Value pointer) {
  std::set<Side> sides;
  const Cond main = copy.when & run.history.mainPath;
  for (const Case& target : targetsOf(run, pointer, main.isFalse() ? copy.when : main)) {
    const Object& object = run.memory[target.value->object];
    if (object.space == Space::Device)
      sides.insert(Side::Device);
    else if (object.space != Space::None ||
             isRegistered(run, target.value->object, copy, target.when) ||
             isSaidToBePinned(runs, run, target.value->object))
      sides.insert(Side::Pinned);
    else
      sides.insert(object.storage == Storage::External ? Side::Unknown : Side::Pageable);
  }
  return sides;
}

/// Whether a copy reads only memory that came with the call, and that the call leaves as it is.
bool readsCallersMemory(const Run& run, const Occurrence& copy) {
  const auto sources = targetsOf(run, copy.from, copy.when & run.history.mainPath);
  return !sources.empty() && llvm::all_of(sources, [&](const Case& source) {
    const Object& object = run.memory[source.value->object];
    return object.storage == Storage::External && object.shape != 0 && !object.exposed &&
           object.ranges.empty() &&
           llvm::none_of(object.cells, [](const Cell& cell) { return cell.written; });
  });
}

Amount extentOf(const Run& count, const Group& group, bool down) {
  llvm::DenseMap<Value, uint64_t> pieces;
  for (const Occurrence* copy : group.count) {
    if (copy->call != group.count.front()->call) break;
    const Value host = (down ? copy->pointer : copy->from);
    if (host == nullptr || copy->size == nullptr) return {};
    Span bytes = spanOf(count, copy->size, copy->when);
    if (host->varies) bytes = bytes * timesOf(count, *copy);
    pieces[host->bare] = std::max(pieces.lookup(host->bare), bytes.high);
  }
  Span all;
  for (const auto& [host, bytes] : pieces) all = all + Span::of(bytes);
  return pieces.empty() ? std::nullopt : all.exact();
}

void nameHostEnd(const EntryRuns& runs, const Occurrence& copy, Event& event) {
  const Program& program = runs.program;
  for (PathId path = copy.path; path != 0; path = runs.workspace.paths[path].parent) {
    const ir::Node& call = program.node(runs.workspace.paths[path].node);
    if (call.at.file == 0 || !llvm::is_contained(program.children(call), copy.hostArgument))
      continue;
    llvm::StringRef name = program.text(program.node(copy.hostArgument).text);
    name.consume_front("this->");
    event.hostVariable = name;
    event.hostNamedAt = program.location(call.at);
  }
}

}  // namespace

void describeCopy(EntryRuns& runs, const Group& group, Event& event) {
  // Where the scenario decides which memory is copied, its answer is the sharper one.
  const bool counted = !group.count.empty();
  const Run& run = counted ? runs.count : runs.survey;
  std::set<Side> to;
  std::set<Side> from;
  for (const Occurrence* copy :
       llvm::ArrayRef(counted ? group.count : group.survey).take_front(64)) {
    to.merge(sidesOf(runs, run, *copy, copy->pointer));
    from.merge(sidesOf(runs, run, *copy, copy->from));
  }
  auto only = [](const std::set<Side>& sides) {
    return sides.size() == 1 ? *sides.begin() : Side::Unknown;
  };
  event.direction = (counted ? group.count : group.survey).front()->direction;
  if (event.direction == Direction::Unknown && only(to) != Side::Unknown &&
      only(from) != Side::Unknown) {
    const bool up = only(to) == Side::Device;
    event.direction = only(from) == Side::Device
                          ? (up ? Direction::DeviceToDevice : Direction::DeviceToHost)
                          : (up ? Direction::HostToDevice : Direction::HostToHost);
  }
  if (event.direction == Direction::DeviceToDevice) {
    event.blocking = false;
    return;
  }
  event.onCard = only(to) == Side::Device && only(from) == Side::Device;
  if (event.onCard) return;
  nameHostEnd(runs, *(counted ? group.count : group.survey).front(), event);
  event.extent = extentOf(runs.count, group, event.direction == Direction::DeviceToHost);
  event.ready = event.direction == Direction::HostToDevice &&
                llvm::all_of(llvm::ArrayRef(counted ? group.count : group.survey).take_front(64),
                             [&](const Occurrence* one) { return readsCallersMemory(run, *one); });
  const Side host = only(event.direction == Direction::DeviceToHost ? to : from);
  event.hostMemory = host == Side::Pinned     ? HostMemory::Pinned
                     : host == Side::Pageable ? HostMemory::Pageable
                                              : HostMemory::Unknown;
}

}  // namespace vramscope
