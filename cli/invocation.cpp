#include "cli/invocation.h"

#include "project/discovery/compiler_flags.h"

namespace vramscope {

Config commandLineConfig(const Invocation& invocation, const Path& path) {
  Config config = invocation.config;
  config.build.flags = translateUserFlags(invocation.rest, resolvePath(".", "."), "after `--`");
  for (std::string& glob : config.scope.exclude) glob = anchorGlob(path, glob);
  return config;
}

}  // namespace vramscope
