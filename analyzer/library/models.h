#pragma once

// Models of the standard library. A model keeps its state in cells of the object itself, so
// branches, copies and objects from the caller need no special care.

#include <llvm/ADT/StringMap.h>

#include "analyzer/models/context.h"

namespace vramscope {

/// The model of a library function, or null. A model may itself answer null, to decline a call.
Model findModel(const Program& program, FunctionId id);

/// Calls what the std::function at `function` holds.
Value callStoredFunction(ModelContext& context, const ir::Node& site, Value function,
                         llvm::ArrayRef<Typed> arguments, Value place);

/// For a call that is not followed: a gap, if it may move or destroy owners of GPU memory.
void reportLostOwners(ModelContext& context, const Call& call, ir::TypeId owner);

/// Memory of the host is taken to be there. A request that no host can meet throws, and is a gap.
void checkHostSize(ModelContext& context, const ir::Node& site, Value count, uint64_t stride);

/// `argc` and `argv` for these arguments. The C library's option scanner starts on them.
std::pair<Value, Value> commandLine(ModelContext& context, std::span<const std::string> words);

// For the files of this folder. A member's model is listed as "family::member", and one for
// all the rest as "family::*".
using ModelTable = llvm::StringMap<Model>;
void addModels(ModelTable& table, llvm::StringRef prefix,
               std::initializer_list<llvm::StringRef> names, Model model);
void addSequenceModels(ModelTable& table);
void addTableModels(ModelTable& table);
void addIteratorModels(ModelTable& table);
void addOwnershipModels(ModelTable& table);
void addThreadModels(ModelTable& table);
void addFutureModels(ModelTable& table);
void addOpenMpModels(ModelTable& table);
void addAtomicModels(ModelTable& table);
void addStringModels(ModelTable& table);
void addStreamModels(ModelTable& table);
void addCStringModels(ModelTable& table);
void addParsingModels(ModelTable& table);
void addFormatModels(ModelTable& table);
void addCFileModels(ModelTable& table);
void addSystemFileModels(ModelTable& table);
void addTensorModels(ModelTable& table);
void addOptionModels(ModelTable& table);
void addCModels(ModelTable& table);
void addMathModels(ModelTable& table);
void addExceptionModels(ModelTable& table);

/// What the class of a call's object holds.
ir::TypeId elementType(const ModelContext& context, const Call& call);
/// Whether an argument is another object of the call's own family.
bool isSibling(const ModelContext& context, const Call& call, size_t argument);
/// Whether that argument may be moved from.
bool isMovable(const ModelContext& context, const Call& call, size_t argument);
llvm::StringRef memberName(const ModelContext& context, const Call& call);
/// Calls a function of the system whose result is known to lie in a range.
Value resultWithin(ModelContext& context, const Call& call, int64_t low, int64_t high);
/// Returns a pointer from a model: inside the result object if there is one.
Value returnPointer(ModelContext& context, const Call& call, Value pointer);
/// Of a `system_error` or a `future_error`, in which it comes after the class and the message.
void setErrorCode(ModelContext& context, Value error, Value code, llvm::StringRef category);
/// Starts a thread that runs `body` on copies of the call's arguments from `first` on. Returns its
/// handle. With a shared `state`, the callable ends with that.
Value startThread(ModelContext& context, const Call& call, size_t first, Value state,
                  llvm::function_ref<void(llvm::ArrayRef<Typed>)> body);
/// The state that futures share. Its result is unknown until it is set.
Value newResultBox(ModelContext& context, ir::TypeId result);
/// Has a new state destroy a callable when its last holder goes. False if that frees nothing.
bool giveCallable(ModelContext& context, Value box, Typed callable);
/// Adds to the holders of a state. False if it has no such callable.
bool holdState(ModelContext& context, const Call& call, Value box, int change);
/// Throws `future_error` where there is no such state.
void requireState(ModelContext& context, const Call& call, Value box);
/// Gives such a state the result of `work`, or its exception. `runTask` is for one that may be set
/// already.
void fulfil(ModelContext& context, Value box, llvm::function_ref<Value()> work);
void runTask(ModelContext& context, const Call& call, Value box, llvm::function_ref<Value()> work);
/// Leaves an error in such a state, unless it has a result.
void abandon(ModelContext& context, Value box);
/// Makes the call's result the one future of such a state.
Value futureOf(ModelContext& context, const Call& call, Value box);
/// The table entry that follows `entry`, or null.
Value nextEntry(ModelContext& context, const ir::Node& node, Value entry);

}  // namespace vramscope
