#include "reports/map_view.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Path.h>

#include <algorithm>
#include <tuple>

#include "analyzer/json/names.h"
#include "reports/wording.h"
#include "support/text.h"

namespace vramscope {
namespace {

using doc::code;
using doc::Text;

/// The shortest tail of `file`, in whole folders, that ends none of its namesakes.
std::string distinctTail(llvm::StringRef file, const std::set<std::string>& namesakes) {
  for (size_t slash = file.rfind('/'); slash != llvm::StringRef::npos;
       slash = file.rfind('/', slash)) {
    const llvm::StringRef tail = file.substr(slash);
    const auto endsAlike = [&](llvm::StringRef other) {
      return other != file && (other.ends_with(tail) || other == tail.drop_front());
    };
    if (llvm::none_of(namesakes, endsAlike)) return tail.drop_front().str();
  }
  return file.str();
}

/// Notes, for events that share their first `depth` frames, each depth at which their paths part.
void markForks(const Events& events, size_t depth,
               std::map<const Event*, std::set<size_t>>& forks) {
  if (events.size() < 2) return;
  std::map<Location, Events> branches;
  for (const Event* event : events)
    if (depth < event->path.size()) branches[event->path[depth].at].push_back(event);
  for (const auto& [site, branch] : branches) {
    if (branches.size() > 1)
      for (const Event* event : branch) forks[event].insert(depth);
    markForks(branch, depth + 1, forks);
  }
}

}  // namespace

Text sizeText(const Event& event) {
  const Size& size = event.size;
  if (size.bytes || !size.minBytes || !size.maxBytes) return bytesText(size.bytes);
  const std::string low = formatBytes(*size.minBytes);
  const std::string high = formatBytes(*size.maxBytes);
  constexpr uint64_t kCloseParts = 100;
  const bool close = *size.maxBytes - *size.minBytes <= *size.maxBytes / kCloseParts;
  return doc::sortedBy(size.maxBytes, close ? "about " + high : low + " to " + high);
}

Text countText(const Event& event) {
  if (event.count) return doc::sortedBy(event.count, withCommas(*event.count));
  if (!event.inLoop) return "0 or 1";
  // A cache is filled on some turns of the loops around it, most often only the first.
  if (event.phase == Phase::FirstUse && event.once.empty()) return "until cached";
  const std::string turns = turnsFormula(event);
  return turns.empty() ? Text("unknown") : code(turns);
}

std::string turnsFormula(const Event& event) {
  // The map has the factor `turns` for a loop whose length it does not know.
  return llvm::is_contained(llvm::split(event.countExpr, " * "), "turns") ? "" : event.countExpr;
}

Text callText(const Event& event) {
  // A constructor reads better as its class.
  const auto [owner, member] = llvm::StringRef(event.wrapper).rsplit("::");
  const bool constructs =
      !member.empty() && (owner == member || owner.ends_with("::" + member.str()));
  return doc::join({code(constructs ? owner.str() : event.wrapper), code(event.api)}, " → ");
}

Text locksText(const std::vector<LockState>& locks) {
  std::vector<Text> names;
  names.reserve(locks.size());
  std::set<std::pair<std::string, Held>> seen;
  for (const LockState& lock : locks)
    if (seen.emplace(lock.name, lock.held).second)
      names.push_back(code(lock.name) + (lock.held == Held::Sometimes ? " (sometimes)" : ""));
  return doc::join(names, ", ");
}

Text entryName(const std::string& entry, const std::string& program) {
  return doc::join({code(entry), code(program)}, " in ");
}

MapView::MapView(const Map& map) : map_(map) {
  for (const Event& event : map.events) byId_.emplace(event.id, &event);
  for (const Entry& entry : map.entries) entries_.try_emplace({entry.name, entry.program}, &entry);
  for (const Input& input : map.inputs)
    if (input.at.file.empty()) cardInputs_.insert(input.name);
  nameFiles();
  findForks();
  nameFindings();
}

void MapView::nameFindings() {
  std::map<std::string, unsigned> uses;
  for (const auto* findings : {&map_.findings, &map_.accepted})
    for (const Finding& finding : *findings) {
      std::string anchor = finding.rule + "-" + place(finding.at);
      for (char& c : anchor)
        if (!llvm::isAlnum(c) && c != '_' && c != '.' && c != ':') c = '-';
      const unsigned use = ++uses[anchor];
      anchors_[&finding] = use == 1 ? anchor : anchor + "~" + std::to_string(use);
    }
}

std::string stepAnchor(const std::string& findingAnchor, size_t index) {
  return findingAnchor + "/" + std::to_string(index + 1);
}

const Entry* MapView::entryOf(const Event& event) const {
  const auto found = entries_.find({event.entry, event.program});
  return found != entries_.end() ? found->second : nullptr;
}

bool MapView::isInDependency(const Location& at) const {
  return llvm::any_of(map_.dependencies,
                      [&](const Dependency& one) { return at.file.starts_with(one.name + "/"); });
}

void MapView::nameFiles() {
  std::set<std::string> files;
  for (const FileCoverage& file : map_.coverage.files) files.insert(file.path);
  for (const Event& event : map_.events)
    for (const Frame& frame : event.path) files.insert(frame.at.file);
  for (const ForeignCall& call : map_.foreign) {
    files.insert(call.at.file);
    for (const Frame& frame : call.callers) files.insert(frame.at.file);
  }
  std::map<llvm::StringRef, std::set<std::string>> namesakes;
  for (const std::string& file : files) namesakes[llvm::sys::path::filename(file)].insert(file);
  for (const auto& [name, group] : namesakes)
    for (const std::string& file : group) shortNames_[file] = distinctTail(file, group);
}

void MapView::findForks() {
  std::map<std::tuple<std::string, std::string, Op>, Events> kinds;
  for (const Event& event : map_.events)
    kinds[{event.entry, event.program, takesMemory(event) ? Op::Alloc : event.op}].push_back(
        &event);
  for (const auto& [kind, events] : kinds) markForks(events, 0, forks_);
}

const Event* MapView::find(const std::string& id) const {
  const auto found = byId_.find(id);
  return found != byId_.end() ? found->second : nullptr;
}

Events MapView::select(const std::function<bool(const Event&)>& wanted) const {
  Events selected;
  for (const Event& event : map_.events)
    if (happens(event) && wanted(event)) selected.push_back(&event);
  return selected;
}

std::string MapView::place(const Location& at) const {
  const auto known = shortNames_.find(at.file);
  const std::string& file = known != shortNames_.end() ? known->second : at.file;
  return at.line == 0 ? file : file + ":" + std::to_string(at.line);
}

Text MapView::shortPath(const Event& event) const {
  constexpr size_t kMostSites = 5;
  std::set<size_t> shown = {event.userFrame};
  if (const auto forks = forks_.find(&event); forks != forks_.end())
    for (const size_t depth : llvm::reverse(forks->second))
      if (shown.size() < kMostSites) shown.insert(depth);

  std::vector<Location> places;
  for (const size_t depth : shown) places.push_back(event.path[depth].at);
  return chain(places);
}

Text MapView::chain(const std::vector<Location>& places, const char* separator) const {
  std::string text;
  const Location* previous = nullptr;
  for (const Location& at : places) {
    if (previous != nullptr) text += separator;
    text += previous != nullptr && previous->file == at.file ? ":" + std::to_string(at.line)
                                                             : place(at);
    previous = &at;
  }
  return code(text);
}

std::string MapView::phaseName(Phase phase) const {
  return phase == Phase::PerCall ? "per-" + map_.unit : std::string(nameOf(phase));
}

Text MapView::releaseText(const Event& event) const {
  std::vector<Text> sites;
  std::set<std::string> seen;
  bool freedSometimes = false;
  for (const std::string& id : event.freedBy) {
    const Event* release = find(id);
    if (release == nullptr || release->errorPath) continue;
    freedSometimes = true;
    if (!happens(*release) && happens(event)) continue;
    const std::string site = place(release->userLine().at);
    if (seen.insert(site).second)
      sites.push_back(code(site) + (release->scopeEnd ? " (scope end)" : ""));
  }
  if (event.keptBy == "global") return "kept in a global";
  if (!event.keptBy.empty() && sites.empty())
    return "kept by " + std::string(event.keptBy == "caller" ? "the caller" : event.keptBy);
  if (sites.empty()) return freedSometimes ? "not with these inputs" : "never";
  return doc::series(sites, 2);
}

Text entryText(const Event& event, const Events& among) {
  // Events come entry by entry, so the two ends tell whether there are several.
  const bool alone = among.empty() || (among.front()->entry == among.back()->entry &&
                                       among.front()->program == among.back()->program);
  return alone ? Text() : entryName(event.entry, event.program);
}

}  // namespace vramscope
