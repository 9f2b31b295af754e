#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>
#include <optional>
#include "matchers/frontend.h"
#include "matchers/source_files.h"

namespace clang {
class ASTContext;
}  // namespace clang

namespace vramscope {

class SourceIndex;

/// Parses and lowers one unit in this process, and notes what it read in `inputs`.
ir::Unit parseUnit(const UnitRequest& request, const FrontendOptions& options, InputFiles& inputs);

using Inspector = llvm::function_ref<void(clang::ASTContext&, SourceIndex&)>;
/// Parses the host's code of one unit in this process, and shows its syntax tree to `inspect`.
void inspectUnit(const UnitRequest& request, const FrontendOptions& options, Inspector inspect);

/// The unit that a shared parse goes on with.
struct Sequel {
  std::string file;
  /// The files through which it comes to the shared header, itself included.
  std::vector<std::string> leadIn;
  std::set<std::string> runClasses;
};

/// Parses nvcc's prelude and `header` with the flags of `like`, and then the unit that `choose`
/// gives; `choose` may fork. Empty if the result could differ from that of `parseUnit`.
std::optional<ir::Unit> parseShared(const UnitRequest& like, const std::string& header,
                                    const FrontendOptions& options, InputFiles& inputs,
                                    llvm::function_ref<Sequel()> choose);

}  // namespace vramscope
