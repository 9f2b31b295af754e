#include "analyzer/mapping/evidence.h"

namespace vramscope {

std::vector<Frame> framesOf(const Program& program, const Paths& paths, PathId path) {
  std::vector<Frame> frames;
  bool startsThread = false;
  for (; path != 0; path = paths[path].parent) {
    const Paths::Site& site = paths[path];
    const ir::Node& node = program.node(site.node);
    startsThread |= site.startsThread;
    if (site.holder == kNoFunction || node.at.file == 0) continue;
    frames.push_back({program.location(node.at), program.text(program.function(site.holder).name),
                      node.endLine, node.endColumn, std::exchange(startsThread, false)});
  }
  std::ranges::reverse(frames);
  return frames;
}

Location siteOf(const Program& program, const Paths& paths, PathId path) {
  for (; path != 0; path = paths[path].parent)
    if (const ir::Position at = program.node(paths[path].node).at; at.file != 0)
      return program.location(at);
  return {program.code().file, 1, 1};
}

llvm::SmallVector<Case, 2> targetsOf(const Run& run, Value pointer, Cond when) {
  llvm::SmallVector<Case, 2> targets;
  if (pointer == nullptr) return targets;
  for (const Case& option : run.terms.cases(pointer, when))
    if (option.value->form == Form::Address && !option.when.isFalse()) targets.push_back(option);
  return targets;
}

}  // namespace vramscope
