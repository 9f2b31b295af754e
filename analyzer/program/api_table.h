#pragma once

// The table of CUDA functions (data/cuda-api.toml) and of declared allocators.

#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/ADT/StringRef.h>

#include <optional>
#include <span>
#include <string>

#include "analyzer/map.h"

namespace vramscope::cuda {

enum class Operation : uint8_t {
  Alloc,
  Free,
  Pin,
  Unpin,
  Copy,
  Fill,
  Launch,
  SyncStream,
  SyncEvent,
  SyncDevice,
  PollStream,
  PollEvent,
  Reset,
  CreateStream,
  DestroyStream,
  Capture,
  EndCapture,
  CaptureInfo,  ///< Tells whether a stream is being captured.
  CaptureMode,  ///< Changes what a capture forbids the thread.
  AddKernelNode,
  CreateGraph,
  Instantiate,
  UpdateGraph,
  LaunchGraph,
  CreateContext,
  GetContext,
  SetContext,
  PushContext,
  PopContext,
  SameNumber,  ///< Stores the number that it is given.
  ReserveAddresses,
  Map,
  Unmap,
  CreatePool,
  PoolAttribute,
  TrimPool,
  SetLimit,
  CreateEvent,
  Record,
  Wait,
  LastError,
  DeviceCount,
  GetDevice,
  SetDevice,
  Properties,
  Attribute,
  MemoryInfo,
  Bounded,  ///< Tells numbers that depend on compiled kernels.
  Alias,
  Library,  ///< A function of data/libraries.toml.
  Unmodelled,
};

/// What a library's function does to memory; data/libraries.toml describes each.
enum class LibraryUse : uint8_t {
  Requests,
  Keeps,
  Frees,
  Copies,
  Temporary,
  Describes,
  Sizes,
  Works,
  Scratch
};

/// What an algorithm's result is known to be.
enum class Returns : uint8_t {
  Anything,
  Count,      ///< Of some of the items.
  Product,    ///< An inner product, which is a count if it adds up comparisons.
  InputEnd,   ///< A place among the items; a second is among those of the last iterator.
  OutputEnd,  ///< The end of what it wrote through its last iterator, or its last two.
};

/// The memory that a library's function needs; data/libraries.toml describes each member.
struct Needs {
  uint64_t likely = 0;
  uint64_t most = 0;
  uint64_t mostCode = 0;
  int arrays = 0;
  bool perItem = false;
  Returns returns = Returns::Anything;
  llvm::SmallVector<int, 3> sides;
  int rank = -1;
  int batch = -1;
  int precision = -1;
  int count = -1;
  double factor = 0;
  int margin = 0;
};

/// What releases a block.
enum class BlockKind : uint8_t { Linear, Host, Array, Mipmap, Handle, Custom };

enum class Shape : uint8_t {
  Product,
  Pitched,        ///< Width and height; argument 1 receives the pitch.
  Extent,         ///< A cudaExtent in bytes; the result is a cudaPitchedPtr.
  Channels,       ///< Width and height in elements that argument 1 describes.
  ChannelExtent,  ///< A cudaExtent in elements that argument 1 describes.
  Descriptor,     ///< Members of a struct that the call is given.
  Physical,       ///< A product, in the place that argument 2 describes.
  Node,           ///< The parameters of a graph's node give the size and receive the pointer.
  Opaque,         ///< Not known.
};

inline constexpr int kAbsent = -1;

struct Api {
  std::string name;
  Operation operation = Operation::Unmodelled;
  LibraryUse use = LibraryUse::Requests;
  Space space = Space::Device;
  BlockKind kind = BlockKind::Linear;  ///< Of what it allocates or frees.
  Shape shape = Shape::Product;
  llvm::SmallVector<int, 2> size;
  llvm::SmallVector<int, 2> most;
  int unit = 1;  ///< The bytes that `size` counts in.
  int pointer = kAbsent;
  int to = kAbsent;
  int from = kAbsent;
  int stream = kAbsent;
  int event = kAbsent;
  int graph = kAbsent;
  int pool = kAbsent;
  std::optional<Needs> needs;
  int directionArgument = kAbsent;
  Direction direction = Direction::Unknown;
  int arguments = kAbsent;
  bool blocks = false;
  bool elements = false;  ///< Declared allocators: the size counts elements.
  bool declared = false;  ///< Not CUDA's own: it returns no error code.

  bool acquires() const { return operation == Operation::Alloc || operation == Operation::Pin; }
  bool releases() const { return operation == Operation::Free || operation == Operation::Unpin; }
  /// Whether a call is an event, a memset or a gap.
  bool isNoted() const;
  /// Whether it allocates or pins, or does something unknown that may.
  bool mayTakeMemory() const;
};

/// The entry for a CUDA function, or null.
const Api* findApi(llvm::StringRef name, size_t argumentCount);

/// Whether `name` allocates, frees, pins or copies.
bool isMemoryApi(llvm::StringRef name);
bool isAllocationApi(llvm::StringRef name);
/// Whether `name` queues a function of the host's on a stream, with argument 2 for it.
inline bool isHostFunction(llvm::StringRef name) {
  return name.starts_with("cu") &&
         (name.contains("LaunchHostFunc") || name.contains("StreamAddCallback"));
}

/// Allocators whose source is not in sight, by qualified name.
struct Allocators {
  llvm::StringMap<Api> functions;
  llvm::StringMap<Api> streamFirst;  ///< Their overloads that take a stream before the rest.
  llvm::StringMap<Api> owners;
  llvm::StringMap<Api> pools;  ///< Their code is followed all the same.
};

/// The built-in allocators and those of `documents`. Throws UserError for a malformed table.
Allocators loadAllocators(std::span<const std::string> documents);

}  // namespace vramscope::cuda
