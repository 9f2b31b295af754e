// Code that does not run where it stands: OpenMP's parallel regions, and the bodies of coroutines.

#include <llvm/Support/SaveAndRestore.h>

#include "matchers/lower/function_lowering.h"

namespace vramscope {

using namespace clang;
using ir::NodeId;

/// A call for the interpreter to model, which is given the region's code.
NodeId FunctionLowering::parallelRegion(const Stmt* region, SourceIndex::Region kind) {
  const llvm::SaveAndRestore inside(region_, region);
  const NodeId code = emit({.kind = Kind::Initializer},
                           {local(addSlot("", context_.VoidPtrTy)), statement(region)});
  const char* name = kind == SourceIndex::Region::Shared ? "omp parallel for" : "omp parallel";
  return emit({.kind = Kind::Call, .name = builder_.intrinsic(name, context_.VoidTy, {})}, {code});
}

/// Who resumes a coroutine, and when, is not followed: it is a gap, and its body may run at once.
NodeId FunctionLowering::coroutine(const CoroutineBodyStmt* whole) {
  Nodes named;
  if (const CXXRecordDecl* promise = whole->getPromiseDecl()->getType()->getAsCXXRecordDecl())
    for (const CXXMethodDecl* method : promise->methods())
      if (method->isUserProvided())
        named.push_back(emit({.kind = Kind::Function, .name = builder_.function(method)}));
  const NodeId gap = emit({.kind = Kind::Unsupported, .name = builder_.string("coroutine")}, named);
  const QualType type = declaration_->getReturnType();
  const bool inPlace = isAggregateValue(type);
  const NodeId unknown =
      emit({.kind = Kind::Opaque,
            .type = builder_.type(inPlace ? context_.getLValueReferenceType(type) : type)});
  const NodeId result =
      inPlace ? emit({.kind = Kind::Copy, .type = builder_.type(type)}, {resultPlace(), unknown})
              : unknown;
  const NodeId runs = emit({.kind = Kind::Opaque,
                            .type = builder_.type(context_.BoolTy),
                            .text = builder_.string("the coroutine is resumed")});
  const NodeId end = emit(
      {.kind = Kind::Label, .flags = ir::kHasLabel, .value = labelOf(declaration_->getBody())});
  return sequence({gap, emit({.kind = Kind::Select}, {runs, statement(whole->getBody()), 0}), end,
                   emit({.kind = Kind::Return}, {result})});
}

NodeId FunctionLowering::coroutineReturn(const CoreturnStmt* exit) {
  return sequence({statement(exit->getOperand()),
                   emit({.kind = Kind::Goto, .value = labelOf(declaration_->getBody())})});
}

}  // namespace vramscope
