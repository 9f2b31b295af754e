#pragma once

// The exceptions that the standard library throws from code that is not run.

#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringMap.h>

#include "analyzer/ir/unit.h"
#include "analyzer/program/families.h"

namespace vramscope {

struct Throws {
  enum class When : uint8_t {
    Perhaps,
    Always,
    /// It says that the host has too little memory, which is taken not to happen unless it must.
    OutOfMemory,
  };
  llvm::SmallVector<ir::TypeId, 1> types;
  When when = When::Perhaps;
};

/// Whether a function of the system passes control on in a way that is not followed, as longjmp
/// does.
inline bool leavesByJump(llvm::StringRef name) {
  return name.ends_with("longjmp") || name.ends_with("setjmp") || name == "swapcontext" ||
         name == "setcontext" || name == "pthread_exit" || name == "std::throw_with_nested";
}

class LibraryExceptions {
 public:
  /// Adds their classes to the program's types.
  explicit LibraryExceptions(ir::Unit& code);

  /// Of one of the library's functions that has no body.
  Throws of(const ir::Function& function, Family family) const;
  ir::TypeId named(llvm::StringRef name) const { return types_.lookup(name); }

 private:
  const ir::Unit& code_;
  llvm::StringMap<ir::TypeId> types_;
  bool streamsThrow_ = false;  ///< The program asks some stream to.
};

}  // namespace vramscope
