// What functions without a body do to files. The cursor of a FILE or of a C++ stream lies in
// memory, and is written as other memory is.

#include <fcntl.h>

#include "analyzer/summaries/summarizer.h"

namespace vramscope {

uint8_t Summarizer::fileUsesOf(const Site& site, FunctionId id) const {
  const ir::Function& callee = program_.function(id);
  if (callee.origin != ir::Origin::System)
    return callee.origin == ir::Origin::User ? Summary::kMovesDescriptors : 0;
  llvm::StringRef name = program_.text(callee.name);
  name.consume_back("64");
  const auto isOneOf = [&](std::initializer_list<llvm::StringRef> names) {
    return llvm::is_contained(names, name);
  };
  const auto changesIf = [](bool holds) -> uint8_t { return holds ? Summary::kChangesFiles : 0; };
  const ir::NodeId mode = site.nodes.size() > 1 ? site.nodes[1] : 0;

  if (isOneOf({"read", "readv", "lseek", "sendfile", "splice", "copy_file_range"}))
    return Summary::kMovesDescriptors;
  if (name == "fopen") {
    const ir::Node& text = program_.node(mode);
    return changesIf(text.kind != ir::Kind::String ||
                     program_.text(text.name).find_first_of("wa+") != std::string::npos);
  }
  if (name == "open") {
    const std::optional<int64_t> flags = constantOf(mode);
    return changesIf(!flags || (*flags & (O_ACCMODE | O_CREAT | O_TRUNC)) != 0);
  }
  if (name.consume_front("std::filesystem::"))
    return changesIf(isOneOf({"rename", "resize_file", "current_path"}) ||
                     name.starts_with("remove") || name.starts_with("copy") ||
                     name.starts_with("create_"));
  if (name.starts_with("std::basic_ofstream::") || name.starts_with("std::basic_fstream::") ||
      name.starts_with("std::basic_filebuf::"))
    return changesIf(
        llvm::is_contained({"new", "open"}, llvm::StringRef(program_.text(callee.member))) &&
        site.arguments.size() > 1);
  // A second descriptor of a file shares the first one's cursor.
  return changesIf(
      isOneOf({"system", "popen",   "posix_spawn", "posix_spawnp", "fork",   "chdir",
               "fchdir", "rename",  "renameat",    "remove",       "unlink", "unlinkat",
               "link",   "symlink", "truncate",    "creat",        "openat", "freopen",
               "mkdir",  "rmdir",   "dup",         "dup2",         "dup3",   "fdopen"}));
}

}  // namespace vramscope
