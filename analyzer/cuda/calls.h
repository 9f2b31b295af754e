#pragma once

// What CUDA calls do to the interpreter's state.

#include <optional>

#include "analyzer/models/context.h"

namespace vramscope::cuda {

/// A call of a function in the API table.
Value call(ModelContext& context, const Call& call, const Api& api);

/// A call of a member of a class that is declared to own GPU memory.
Value callOwner(ModelContext& context, const Call& call, const Api& api);

/// An iterator that is one pointer into a run of elements.
struct PlainIterator {
  Value position;
  const ir::Type* element;
  bool onDevice = false;
};
std::optional<PlainIterator> plainIterator(ModelContext& context, const Call& call, size_t index);

/// Notes what a call asks of a pool of the project's own, whose code then runs.
void request(ModelContext& context, const Call& call, const Api& pool);

/// `kernel<<<...>>>(...)`; `values` are those of the node's children.
void launchKernel(ModelContext& context, const ir::Node& node, llvm::ArrayRef<Value> values);

/// cudaLaunchHostFunc and its kin.
Value launchHostFunction(ModelContext& context, const Call& call);

/// Notes that a function whose body is not in sight receives these values.
void useInLibrary(ModelContext& context, const Call& call, llvm::ArrayRef<Value> values);

/// Notes what the host reads and writes in a function of the system, before it is called.
void noteArguments(ModelContext& context, const Call& call);
/// Follows a call that makes, binds or destroys a handle; `result` is its status.
void noteHandle(ModelContext& context, const Call& call, const HandleUse& use, Value result);
/// Ends the life of host memory; `what` is "free", "delete" or the like, and must outlive the run.
void releaseHostMemory(ModelContext& context, const ir::Node& node, Value pointer,
                       llvm::StringRef what);

/// The error code of a call that fails where `fails` holds.
Value status(ModelContext& context, const Call& call, Cond fails);

// For the files of this folder.

/// The argument at an index of the API table; null when it is absent.
Value argument(const Call& call, int index);
/// The stream that an argument names: 0 for the legacy one, which null stands for too, unless the
/// unit has a default stream for each thread.
Value streamOf(ModelContext& context, Value given);
std::string streamName(Value stream, const std::string& spelled);
/// Adds the GPU memory and handles that a value is, or that it leads to through `depth` pointers.
/// `withForeign` adds someone else's memory too, of whatever kind that is.
void addUsed(ModelContext& context, Value value, int depth, int64_t bytes,
             llvm::SmallVectorImpl<Value>& used, bool withForeign = false);
/// Has the host's accesses to memory that queued work uses, and its release, recorded from now on.
void watchHostMemory(ModelContext& context, Value pointer);
/// Starts the record of a call, with its stream.
Occurrence& recordCall(ModelContext& context, const Call& call, const Api& api, Action action);
/// Allocates a block of `size` bytes on the paths where `fails` does not hold. Without a `card`, it
/// is on the one that the thread has chosen.
Value allocate(ModelContext& context, const Call& call, const Api& api, Value size, Cond fails,
               const std::string& name, Value card = nullptr);
void release(ModelContext& context, const Call& call, const Api& api, Value pointer,
             const std::string& name);
/// What is known of a copy; a value that is not is null.
struct CopyShape {
  Value to = nullptr;
  Value from = nullptr;
  Value size = nullptr;
  Direction direction = Direction::Unknown;
};
Direction directionOfKind(Value kind);
CopyShape readCopyDescriptor(ModelContext& context, const Call& call, const Api& api);
/// The address of a member of the struct that an argument points to; null if it has none.
Value memberOf(ModelContext& context, const Call& call, size_t argument, llvm::StringRef name);
/// The bytes of the CUDA array that argument 1 describes, or null.
Value readArrayDescriptor(ModelContext& context, const Call& call);
Value memoryCall(ModelContext& context, const Call& call, const Api& api);
Value libraryCall(ModelContext& context, const Call& call, const Api& api);
Value deviceCall(ModelContext& context, const Call& call, const Api& api);
/// Contexts, resets, virtual memory, pools and limits. False for a call that is none of these.
bool driverCall(ModelContext& context, const Call& call, const Api& api);
/// Says on which card a new stream, pool or context is; kHostLocation stands for the host.
inline constexpr Wide kHostLocation = -1;
void placeHandle(ModelContext& context, Value handle, Value card);
/// Where the memory of a stream or a pool lies. For one that is not known, the thread's card.
Value locationOfHandle(ModelContext& context, Value handle);
/// The card, or the host, that the `location` in a struct of properties names.
Value readLocation(ModelContext& context, const Call& call, size_t argument);
/// Captures, and the making and launching of graphs. False likewise.
bool graphCall(ModelContext& context, const Call& call, const Api& api);
/// Makes the latest occurrence a node of a graph, where its stream is being captured.
void noteCapture(ModelContext& context, Occurrence& occurrence);
/// A number of a library's choosing. It is no input, and the same in a repeated call.
Value chosenBetween(ModelContext& context, const Call& call, Wide low, Wide high,
                    llvm::ArrayRef<Value> from = {});
/// The bytes that an algorithm of Thrust or CUB needs, between bounds; null if there are none.
Value temporaryBytes(ModelContext& context, const Call& call, const Needs& needs);
/// The items that an algorithm of Thrust works on; null if their number is not known.
Value itemCount(ModelContext& context, const Call& call);
/// Calls such an algorithm. Its result is unknown, within what the items allow.
Value runAlgorithm(ModelContext& context, const Call& call, Returns returns);

/// A launch through a function, such as cudaLaunchKernel.
void launchByCall(ModelContext& context, const Call& call, const Api& api);

}  // namespace vramscope::cuda
