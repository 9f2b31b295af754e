#include "support/files.h"

#include <llvm/Support/Error.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/raw_ostream.h>

#include "support/error.h"

namespace vramscope {

std::string readFile(const std::filesystem::path& path) {
  auto buffer = llvm::MemoryBuffer::getFile(path.string(), /*IsText=*/false,
                                            /*RequiresNullTerminator=*/false);
  if (!buffer) throw UserError("cannot read " + path.string() + ": " + buffer.getError().message());
  return (*buffer)->getBuffer().str();
}

void writeFileAtomically(const std::filesystem::path& path, std::string_view content) {
  llvm::Error error = llvm::writeToOutput(path.string(), [&](llvm::raw_ostream& out) {
    out << content;
    return llvm::Error::success();
  });
  if (error)
    throw UserError("cannot write " + path.string() + ": " +
                    llvm::errorToErrorCode(std::move(error)).message());
}

}  // namespace vramscope
