// Code that does not run where it stands: OpenMP's parallel regions, and the bodies of coroutines.

#include <clang/Analysis/Analyses/ExprMutationAnalyzer.h>
#include <llvm/ADT/MapVector.h>
#include <llvm/Support/SaveAndRestore.h>

#include "matchers/lower/function_lowering.h"

namespace vramscope {

using namespace clang;
using ir::NodeId;

namespace {

/// The variables of which each thread has its own, and whether that begins as a copy.
llvm::MapVector<const VarDecl*, bool> privatesOf(const Stmt* code,
                                                 const SourceIndex::Region& region) {
  llvm::MapVector<const VarDecl*, bool> found;
  const auto variableIn = [](const Stmt* part) {
    const auto* name = dyn_cast_or_null<DeclRefExpr>(part);
    return name != nullptr ? dyn_cast<VarDecl>(name->getDecl()) : nullptr;
  };
  // A shared loop's counter is private without a word.
  if (const auto* loop = dyn_cast<ForStmt>(code);
      loop != nullptr && region.construct.ends_with("for"))
    if (const auto* start = dyn_cast_or_null<BinaryOperator>(loop->getInit()))
      if (const VarDecl* counter = variableIn(start->getLHS())) found[counter] = false;
  llvm::DenseSet<const Decl*> own;
  for (llvm::SmallVector<const Stmt*> pending = {code};
       !pending.empty() && !region.privates.empty();) {
    const Stmt* part = pending.pop_back_val();
    if (part == nullptr) continue;
    llvm::append_range(pending, part->children());
    if (const auto* declarations = dyn_cast<DeclStmt>(part))
      own.insert_range(declarations->decls());
    if (const VarDecl* variable = variableIn(part))
      for (const auto& [name, isCopy] : region.privates)
        if (variable->getName() == name) found[variable] = isCopy;
  }
  found.remove_if([&](const auto& one) { return own.contains(one.first); });
  return found;
}

/// Whether code changes a variable of the function around it.
bool changesOuterLocal(const Stmt* code, ASTContext& context) {
  ExprMutationAnalyzer changes(*code, context);
  llvm::DenseSet<const Decl*> own;
  for (std::deque<const Stmt*> pending = {code}; !pending.empty(); pending.pop_front()) {
    const Stmt* part = pending.front();
    if (part == nullptr) continue;
    llvm::append_range(pending, part->children());
    if (const auto* declarations = dyn_cast<DeclStmt>(part))
      own.insert_range(declarations->decls());
    const auto* name = dyn_cast<DeclRefExpr>(part);
    const auto* variable = name != nullptr ? dyn_cast<VarDecl>(name->getDecl()) : nullptr;
    if (variable != nullptr && variable->hasLocalStorage() && !own.contains(variable) &&
        changes.isMutated(name))
      return true;
  }
  return false;
}

}  // namespace

/// What `num_threads` says: 0 for nothing, a number, a variable of the function, or an unknown.
NodeId FunctionLowering::teamSize(const std::string& text) {
  const ir::TypeId type = builder_.type(context_.IntTy);
  int64_t number = 0;
  if (text.empty() || !llvm::StringRef(text).getAsInteger(0, number))
    return emit({.kind = Kind::Integer, .type = type, .value = number});
  const ir::StringId name = builder_.string(text);
  const std::vector<ir::Slot>& slots = function_.slots;
  if (const auto slot = std::ranges::find(slots, name, &ir::Slot::name);
      std::ranges::count(slots, name, &ir::Slot::name) == 1 && slot->type == type)
    return emit({.kind = Kind::Load, .type = type, .text = name}, {local(slot - slots.begin())});
  return emit({.kind = Kind::Opaque, .type = type, .text = name});
}

/// A call for the interpreter to model, which is given the region's code.
NodeId FunctionLowering::parallelRegion(const Stmt* code, const SourceIndex::Region& region) {
  const llvm::SaveAndRestore inside(region_, code);
  NodeId threads = teamSize(region.threads);
  if (region.mayBeSerial)
    threads = emit({.kind = Kind::Select, .type = builder_.type(context_.IntTy)},
                   {emit({.kind = Kind::Opaque,
                          .type = builder_.type(context_.BoolTy),
                          .text = builder_.string("the region runs in parallel")}),
                    threads, integer(1, context_.IntTy)});
  Nodes steps;
  if (!region.unsupported.empty())
    steps.push_back(emit({.kind = Kind::Unsupported, .name = builder_.string(region.unsupported)}));
  // Whether a task has its own copy follows from all the regions around it.
  if (region.construct == "omp task" && changesOuterLocal(code, context_))
    steps.push_back(emit({.kind = Kind::Unsupported, .name = builder_.string("omp task")}));
  const llvm::SaveAndRestore shared(places_);
  for (const auto& [variable, isCopy] : privatesOf(code, region)) {
    const QualType type = variable->getType().getNonReferenceType();
    // What a copy carries from one turn to the next depends on who gets which turn.
    if (!type.isTriviallyCopyableType(context_) ||
        (isCopy && region.construct.ends_with("for") &&
         ExprMutationAnalyzer(*code, context_).isMutated(variable))) {
      steps.push_back(emit({.kind = Kind::Unsupported, .name = builder_.string("omp private")}));
      continue;
    }
    const NodeId outer = declared(variable);
    const uint32_t slot = addSlot(variable->getName(), type);
    places_[variable] = local(slot);
    steps.push_back(declare(slot));
    if (isCopy)
      steps.push_back(
          isAggregateValue(type)
              ? emit({.kind = Kind::Copy, .type = builder_.type(type)}, {local(slot), outer})
              : store(local(slot), load(outer, type), type));
  }
  steps.push_back(statement(code));
  const NodeId body =
      emit({.kind = Kind::Initializer}, {local(addSlot("", context_.VoidPtrTy)), sequence(steps)});
  return emit({.kind = Kind::Call,
               .name = builder_.intrinsic(region.construct, context_.VoidTy, {context_.IntTy})},
              {threads, body});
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
