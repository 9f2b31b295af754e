#include <array>

#include "rules/rules.h"

namespace vramscope {

std::span<const RuleInfo> allRules() {
  static constexpr std::array kRules = {
      RuleInfo{"leak", Level::Warning, "GPU or pinned memory is never freed",
               "The last pointer to an allocation is lost or overwritten, no destructor frees "
               "the member that holds it, or its free stands under a condition that is not met.",
               "Free the memory before its last pointer goes away, or give it to an owner whose "
               "destructor does."},
      RuleInfo{"leak-on-error-path", Level::Warning, "An early way out skips a free",
               "The memory is freed on the main path, but a return, a goto or an exception "
               "leaves before that.",
               "Give the memory to an owner whose destructor frees it, or free it on that way "
               "out too."},
      RuleInfo{"double-free", Level::Error, "Memory is freed twice",
               "One allocation reaches two frees on the same path, by hand or through a shallow "
               "copy of its owner.",
               "Free it in one place only; make an owning class move-only."},
      RuleInfo{"use-after-free", Level::Error, "Freed memory is used",
               "A copy, a kernel launch or a library call receives memory that was freed before.",
               "Keep the owner alive, or move the free, until after the last use."},
      RuleInfo{"mismatched-free", Level::Error, "Memory is released by the wrong function",
               "The function does not release this kind of memory, or the pointer is not the "
               "start of an allocation.",
               "Pass the pointer that the allocation returned to the function that matches it."},
      RuleInfo{"missing-unregister", Level::Warning, "Host memory stays registered",
               "A way out of the code leaves cudaHostRegister without its cudaHostUnregister, so "
               "the pages stay locked and the next registration fails.",
               "Unregister on every way out, best from a destructor."},
      RuleInfo{"stale-registration", Level::Error, "A registration outlives its memory",
               "Registered host memory is freed, registered again, or left behind by a vector "
               "that grows.",
               "Unregister first; give a vector its final size before registering it."},
      RuleInfo{"async-lifetime", Level::Error, "Memory is released while a stream may use it",
               "Work that uses the buffer is queued on a stream, and neither a sync nor an event "
               "orders it before the release.",
               "Synchronise that stream first, free on the same stream, or wait on an event."},
      RuleInfo{"stream-race", Level::Error, "Two streams touch the same bytes in no order",
               "Work on two streams touches the same bytes, at least one writes, not both are "
               "atomic, and neither a sync nor an event orders them.",
               "Make the second stream wait for an event after the first work, or use one stream."},
      RuleInfo{"uninitialized-read", Level::Warning, "Device memory is read before it is written",
               "A kernel, a copy or a library call reads device memory that nothing has written. "
               "cudaMalloc does not clear what it returns.",
               "Clear it with cudaMemset, or copy its data to it, first."},
      RuleInfo{
          "kernel-overflow", Level::Error, "A kernel reads or writes outside a buffer",
          "With the launch's shape and arguments, some thread's index lies outside the buffer.",
          "Test the index in the kernel, or make the buffer as large as the grid needs."},
      RuleInfo{"deferred-free", Level::Warning, "A stream-ordered free never takes effect",
               "A per-call cudaFreeAsync goes to a stream that nothing then synchronises, so the "
               "memory is not given back to the device.",
               "Use cudaFree, or free on a stream that is synchronised afterwards."},
      RuleInfo{"size-overflow", Level::Warning, "A size is computed in 32 bits",
               "A product or shift is computed in 32 bits and widened afterwards, so it wraps "
               "before it reaches the 64-bit size.",
               "Cast one operand to size_t before the operation."},
      RuleInfo{"copy-overflow", Level::Error, "A copy runs past the end of a buffer",
               "A copy or memset covers more bytes than its source or destination holds.",
               "Compute the allocation and the copy from the same size in bytes."},
      RuleInfo{"copy-direction", Level::Warning, "A copy's direction contradicts its pointers",
               "The cudaMemcpyKind names a side that the pointer is not on. CUDA documents the "
               "result as undefined.",
               "Correct the kind or the order of the arguments, or pass cudaMemcpyDefault."},
      RuleInfo{"wrong-device", Level::Error, "Work on one card is given something of another",
               "A kernel, a library call or an event record gets memory, a stream or an event of "
               "another card, with no peer access. Each thread has its own current card.",
               "Call cudaSetDevice first, in every thread, or enable peer access."},
      RuleInfo{"pending-copy", Level::Error, "The host touches memory that a copy may still use",
               "The host writes the source, or reads the target, of an asynchronous copy with "
               "pinned memory that may not have finished.",
               "Synchronise the stream, or an event that is recorded after the copy, first."},
      RuleInfo{"host-access", Level::Error, "Host code reads or writes device memory",
               "A pointer from cudaMalloc or its kin is followed on the host, directly or by a "
               "function such as memcpy.",
               "Use cudaMemcpy or a kernel, or allocate managed memory."},
      RuleInfo{"capture-violation", Level::Error, "A call is made that a stream capture forbids",
               "An allocation, a blocking copy, a wait or work on the default stream comes while "
               "a capture is open, which makes the capture fail.",
               "Do it before the capture begins, or queue it on the capturing stream."},
      RuleInfo{"teardown-order", Level::Error, "Something is used after it was destroyed",
               "A stream, event, pool, handle or context is used after its end, or a static's "
               "destructor needs CUDA after it has shut down.",
               "Destroy it after all that uses it: declare it before them."},
      RuleInfo{"handle-leak", Level::Warning, "Handles are made and never destroyed",
               "Each call or turn of a loop makes a stream, event, graph, texture or library "
               "handle, and nothing destroys it.",
               "Make it once and use it again, or give it to an owner that destroys it."},
      RuleInfo{"unbounded-growth", Level::Warning, "A cache or list grows without bound",
               "A container keeps GPU memory or handles for each new key or call, and nothing "
               "evicts them.",
               "Bound the container, and evict its oldest elements."},
      RuleInfo{"unchecked-alloc", Level::Note, "A failed allocation goes unnoticed",
               "The result of an allocation is dropped, or its check does nothing, and the "
               "pointer is used.",
               "Test the result, in release builds too."},
      RuleInfo{"ffi-layout", Level::Error, "Rust and C++ disagree about a function or a struct",
               "An extern \"C\" function or a #[repr(C)] struct differs from its C++ side in the "
               "number, order or width of its parts, or in size.",
               "Make both sides agree, or generate one from the other with bindgen or cbindgen."},
      RuleInfo{"alloc-under-lock", Level::Note, "Memory is allocated or pinned inside a lock",
               "Allocating and pinning can take hundreds of milliseconds, and every other "
               "thread that needs the lock waits meanwhile.",
               "Allocate before taking the lock, or once at start-up."},
      RuleInfo{"sync-under-lock", Level::Note, "The host waits for the GPU inside a lock",
               "The lock stays held while the host waits for queued work to finish.",
               "Order the work with events, and wait after releasing the lock."},
      RuleInfo{"pageable-copy-under-lock", Level::Note, "Pageable memory is copied inside a lock",
               "A copy from or to pageable memory goes through a staging buffer and may block, "
               "even in its Async form.",
               "Pin the host memory before taking the lock."},
      RuleInfo{"alloc-in-loop", Level::Note, "Memory is allocated on every turn of a loop",
               "Each turn pays for an allocation and a free.",
               "Allocate the largest size once, before the loop."},
  };
  return kRules;
}

}  // namespace vramscope
