// Host code reads or writes device memory.

#include "rules/lint/checks.h"

namespace vramscope::lint {
namespace {

/// Whether the way to an access asked code that was not read, which may know where the memory is.
bool restsOnUnseen(const Inquiry& inquiry, const Occurrence& access, const Occurrence& made) {
  Terms::SymbolSet symbols;
  inquiry.terms().collectSymbols(
      access.succeeded.given(made.succeeded & inquiry.history().mainPath), symbols);
  return llvm::any_of(symbols, [&](SymbolId id) {
    return llvm::is_contained({Source::Unseen, Source::Lost}, inquiry.terms().symbolAt(id).source);
  });
}

/// The toolkit's own classes reach the device by ways of their own.
bool isInToolkit(const Evidence& evidence, const Occurrence& access) {
  const FunctionId holder = evidence.paths[access.path].holder;
  return holder != kNoFunction && evidence.program.function(holder).origin == ir::Origin::Toolkit;
}

}  // namespace

void checkHostAccess(Inquiry& inquiry) {
  llvm::DenseSet<PathId> reported;
  for (const Occurrence* access : inquiry.all()) {
    if (!isAccess(access->action) || !inFirstCall(*access) || reported.contains(access->path))
      continue;
    const ObjectId id = access->pointer->object;
    const Occurrence* made = inquiry.allocationOf(id);
    if (made == nullptr || inquiry.object(id).space != Space::Device ||
        isInToolkit(inquiry.evidence(), *access) || !inquiry.isSure({access, access->succeeded}) ||
        restsOnUnseen(inquiry, *access, *made))
      continue;
    reported.insert(access->path);

    const std::string name = inquiry.nameOf(id, *access);
    const std::string verb = access->action == Action::Write ? "writes " : "reads ";
    Report report{"host-access", access, "host code " + verb + name + ", which is device memory"};
    inquiry.narrateAllocation(report.steps, id);
    inquiry.narrate(report.steps, *access, "the host " + verb + "it, and crashes");
    report.fix = "Use cudaMemcpy or a kernel, or allocate " + name + " as managed memory.";
    report.cause = "device memory is used as host memory in " + inquiry.functionAt(*access);
    inquiry.report(std::move(report));
  }
}

}  // namespace vramscope::lint
