// Calls of functions without a body. Unless more is known of one, it may write whatever its
// parameters allow, call whatever it is given, and return any pointer that it has seen.

#include <llvm/ADT/ScopeExit.h>
#include <llvm/ADT/StringSwitch.h>

#include "analyzer/program/call_sites.h"
#include "analyzer/summaries/summarizer.h"

namespace vramscope {
namespace {

using To = Referent::Kind;

/// How deeply library classes are taken to nest, as in a vector of vectors of shared pointers.
constexpr unsigned kMaxNesting = 4;

llvm::StringRef plainName(const Program& program, FunctionId id) {
  llvm::StringRef name = program.text(program.function(id).name);
  name.consume_front("__builtin_");
  name.consume_front("std::");
  return name;
}

/// The arguments whose product is the number of bytes that a function writes to a buffer.
llvm::SmallVector<size_t, 2> lengthArguments(llvm::StringRef name) {
  return llvm::StringSwitch<llvm::SmallVector<size_t, 2>>(name)
      .Cases({"memcpy", "memmove", "memset", "strncpy", "read", "pread", "recv"}, {2})
      .Cases({"cudaMemcpy", "cudaMemcpyAsync", "basic_istream::read"}, {2})
      .Cases({"snprintf", "vsnprintf", "fgets", "bzero"}, {1})
      .Case("fread", {1, 2})
      .Default({});
}

/// The arguments that a function keeps, to write through them or hand them back in a later call.
llvm::SmallVector<size_t, 2> keptArguments(llvm::StringRef name) {
  return llvm::StringSwitch<llvm::SmallVector<size_t, 2>>(name)
      .Cases({"fmemopen", "fopencookie", "aio_read", "tsearch", "pthread_exit"}, {0})
      .Cases(
          {"pthread_setspecific", "setvbuf", "setbuf", "initstate", "basic_streambuf::pubsetbuf"},
          {1})
      .Case("open_memstream", {0, 1})
      .Case("epoll_ctl", {3})
      .Default({});
}

}  // namespace

Pointers Summarizer::callDeclaration(const Site& site, FunctionId id) {
  // Library code that calls itself through the user's types does nothing new the second time.
  if (!declarations_.insert(id)) return {};
  const llvm::scope_exit done([&] { declarations_.pop_back(); });
  const ir::Function& callee = program_.function(id);
  const Program::Facts& facts = program_.facts(id);
  if (facts.throws.when != Throws::When::OutOfMemory)
    found_.throws.insert_range(facts.throws.types);
  if (callee.isKernel || facts.throws.when != Throws::When::Perhaps) return {};
  if (callee.origin == ir::Origin::System && leavesByJump(program_.text(callee.name)))
    found_.actions |= Summary::kIsUnsupported;
  if ((facts.effects & kCuda) != 0 && (facts.api || facts.owner || facts.handle))
    found_.actions |= Summary::kCallsCuda;
  found_.fileUses |= fileUsesOf(site, id);
  if (isAllocator(program_, id)) found_.sites.insert(site.node);
  if (facts.owner != nullptr) found_.actions |= Summary::kFreesAny;
  if (facts.api != nullptr) {
    callCuda(site, id, *facts.api);
    return fresh(site.node);
  }
  if (callee.origin == ir::Origin::User && facts.owner == nullptr) return callUnseen(site, id);
  if (startsThread(program_, id)) {
    found_.actions |= Summary::kStartsThreads;
    for (const ir::Global* local : targets_.threadLocals())
      callOn(site.node, program_.findFunction(program_.type(local->type).destructor),
             {{referents_.of(To::Global, local->link), local->type}});
  }
  if (facts.family != Family::None && callee.hasThis) return callMember(site, id, facts.family);
  if (std::optional<Pointers> known = callByName(site, id)) return std::move(*known);
  return callLibrary(site, id);
}

std::optional<Write> Summarizer::outputOf(const Site& site, FunctionId id, size_t index) const {
  const ir::Function& callee = program_.function(id);
  const llvm::StringRef name = plainName(program_, id);
  const ir::Node& node = program_.node(index < site.nodes.size() ? site.nodes[index] : 0);
  const bool isDeclared = index < callee.parameterCount;
  const ir::Type& type = program_.type(isDeclared ? callee.slots[index].type : 0);
  if (isDeclared ? type.readOnly || type.handle || !type.isAddress() : name.contains("printf"))
    return std::nullopt;
  const ir::Type& pointee = program_.type(type.element);
  if (pointee.kind == ir::TypeKind::Record && pointee.dataSize == 0) return std::nullopt;

  // CUDA only reads a pointer that it is given behind `void*`, as a kernel's argument.
  const cuda::Api* api = program_.facts(id).api;
  const bool movesPointers =
      pointee.kind == ir::TypeKind::Record
          ? pointee.holdsPointers
          : pointee.isAddress() || (api != nullptr && api->acquires()) ||
                (pointee.kind == ir::TypeKind::Void &&
                 (callee.origin != ir::Origin::Toolkit ||
                  (api != nullptr && api->operation == cuda::Operation::Copy)));
  Write write{.bytes = static_cast<int64_t>(std::max<uint64_t>(pointee.size, 1)),
              .content = movesPointers ? Content::Anything : Content::Numbers};
  const bool isBytes = pointee.size <= 1 && pointee.kind != ir::TypeKind::Bool;
  if (const llvm::SmallVector<size_t, 2> lengths = lengthArguments(name); isBytes) {
    std::optional<int64_t> bytes = lengths.empty() ? std::nullopt : std::optional(1);
    for (const size_t at : lengths) {
      const std::optional<int64_t> factor =
          at < site.nodes.size() ? constantOf(site.nodes[at]) : std::nullopt;
      bytes = bytes && factor >= 0 ? std::optional(*bytes * *factor) : std::nullopt;
    }
    if (bytes) return Write{.bytes = *bytes, .content = write.content};
  }
  const ir::Type& member = program_.type(node.kind == ir::Kind::Field ? node.type : 0);
  const bool isArray = member.kind == ir::TypeKind::Record && member.name == 0;
  if (member.size != 0 && (isArray || !isBytes || !isDeclared))
    return Write{.bytes = static_cast<int64_t>(member.size), .content = write.content};
  if (type.kind == ir::TypeKind::Reference || (api != nullptr && api->acquires()) ||
      (callee.hasThis &&
       program_.text(callee.slots[std::min<size_t>(index, callee.parameterCount - 1)].name) ==
           "this"))
    return write;
  write.to.at = Offsets::every(write.bytes);
  write.isOutput = !isBytes;
  return write;
}

void Summarizer::writeOutputs(const Site& site, FunctionId id, const Pointers& values) {
  for (const auto [index, argument] : llvm::enumerate(site.arguments)) {
    graph_.read(argument + Offsets::any(), 1);
    // A stream's state lies behind a pointer, which only a few members change.
    if (const ir::TypeId pointee = pointeeOf(id, index); familyOf(pointee) == Family::Stream) {
      graph_.write(graph_.load(argument) + Offsets::any(), {.bytes = 1});
      const ir::Function& callee = program_.function(id);
      const llvm::StringRef member = program_.text(callee.member);
      if (callee.origin == ir::Origin::System &&
          !llvm::is_contained({"new", "operator=", "swap", "rdbuf"}, member))
        continue;
    }
    const std::optional<Write> output = argument.empty() ? std::nullopt : outputOf(site, id, index);
    if (!output) continue;
    const Pointers place = argument + output->to.at;
    graph_.write(place, *output);
    const int64_t words = std::max<int64_t>(output->bytes / kPointerBytes, 1);
    if (output->content >= Content::Pointer)
      graph_.store(place + Offsets::every(kPointerBytes, words), values);
  }
}

Pointers Summarizer::callUnseen(const Site& site, FunctionId id) {
  if (program_.function(id).noReturn) return {};
  found_.unseen.insert(id);
  const Pointers unseen = referents_.of(To::Unseen);
  writeOutputs(site, id, unseen);
  for (const auto [index, argument] : llvm::enumerate(site.arguments)) {
    const ir::Type& pointee = program_.type(pointeeOf(id, index));
    const bool isData =
        pointee.isNumber() || (pointee.size != 0 && !pointee.holdsPointers &&
                               pointee.kind == ir::TypeKind::Record && pointee.leaves.empty());
    const std::optional<Write> output = outputOf(site, id, index);
    const bool isBytesToRead = !output && pointee.kind == ir::TypeKind::Void &&
                               index < program_.function(id).parameterCount &&
                               !program_.type(program_.function(id).slots[index].type).handle;
    // A pointer to a class may be cast to one that is derived from it.
    if (output) graph_.expose(argument + (isData ? output->to.at : Offsets::any()), *output);
    if (isData || isBytesToRead) continue;

    graph_.expose(graph_.reach(argument), {.bytes = 1, .content = Content::Numbers});
  }
  callBack(site, id, {{unseen}});
  return unseen;
}

void Summarizer::launchOn(const Pointers& arguments) {
  found_.actions |= Summary::kLaunches;
  Pointers all = arguments;
  all.add(graph_.reach(arguments));
  use(Summary::kLaunchedOn, all);
}

void Summarizer::callCuda(const Site& site, FunctionId id, const cuda::Api& api) {
  using enum cuda::Operation;
  const ir::Function& callee = program_.function(id);
  const size_t hidden =
      (callee.returnsRecord(program_.code().types) ? 1 : 0) + (callee.hasThis ? 1 : 0);
  Pointers given;
  for (const Pointers& argument : site.arguments) given.add(argument);
  switch (api.operation) {
    case Free:
    case Unpin: {
      const size_t at = hidden + api.pointer;
      // The nodes of a call that is summarised by itself are of another function.
      const Pointers freed =
          site.node != 0 && at < site.nodes.size() ? visit(site.nodes[at], true) : given;
      use(Summary::kFreed, freed);
      if (api.declared) use(Summary::kFreed, graph_.load(freed));
      if (freed.empty()) found_.actions |= Summary::kFreesAny;
      return;
    }
    case Pin: return;
    case Copy:
      // A later kernel may write through the pointers that are copied.
      if (const size_t at = hidden + api.from;
          api.from != cuda::kAbsent && at < site.arguments.size())
        if (const Pointers held = graph_.load(site.arguments[at] + Offsets::every(kPointerBytes));
            !held.empty())
          launchOn(held);
      break;
    case Launch:
    case AddKernelNode: return launchOn(given);
    case LaunchGraph:
      found_.actions |= Summary::kFreesAny;
      launchOn(referents_.of(To::Unseen));
      return;
    case Reset:
    case Unmap: found_.actions |= Summary::kFreesAny; break;
    case SetDevice:
    case CreateContext:
    case SetContext:
    case PushContext:
    case PopContext: found_.actions |= Summary::kChoosesCard; break;
    case Library:
    case Unmodelled:
      if (api.use == cuda::LibraryUse::Frees) found_.actions |= Summary::kFreesAny;
      launchOn(given);
      callLibrary(site, id);
      return;
    default: break;
  }
  Pointers values = fresh(site.node);
  if (api.operation == Alias) values.add(given);
  writeOutputs(site, id, values);
}

std::optional<Pointers> Summarizer::callByName(const Site& site, FunctionId id) {
  const llvm::StringRef name = plainName(program_, id);
  const auto isOneOf = [&](std::initializer_list<llvm::StringRef> names) {
    return llvm::is_contained(names, name);
  };
  const auto moveBytes = [&](const Pointers& to, const Pointers& from) {
    graph_.store(to + Offsets::every(1), graph_.load(from + Offsets::every(1)));
  };
  if (name.starts_with("omp ") && site.initializer != nullptr) construct(site, {});
  if (name.starts_with("omp ") ||
      isOneOf({"free", "munmap", "operator delete", "operator_delete", "operator delete[]",
               "heap::length", "sequence::size", "fprintf", "fputs", "fputc", "fflush", "fwrite"}))
    return Pointers();
  if (isOneOf({"malloc", "calloc", "valloc", "alloca", "aligned_alloc", "memalign", "strdup"}) ||
      ((name.starts_with("operator new") || name == "operator_new") &&
       (site.arguments.size() == 1 || site.arguments[1].empty())))
    return fresh(site.node);
  if (site.arguments.empty()) return std::nullopt;
  const Pointers& first = site.arguments.front();
  if (name == "sequence::at") return elementsOf({first, pointeeOf(id, 0)}).at;
  if (name == "vramscope::torch::implAt") return graph_.load(first);
  if (name == "vramscope::torch::unfollowed") found_.actions |= Summary::kIsUnsupported;
  if (name == "realloc") {
    moveBytes(fresh(site.node), first);
    return fresh(site.node);
  }
  if (isOneOf({"memcpy", "memmove", "memset"})) {
    writeOutputs(site, id, {});
    moveBytes(first, site.arguments[1]);
    return first;
  }
  if (isOneOf({"exit", "_exit", "_Exit", "quick_exit"})) {
    if (site.nodes.empty() || constantOf(site.nodes[0]).value_or(0) == 0)
      found_.actions |= Summary::kExits;
    return Pointers();
  }
  if (name.starts_with("pthread_") && name.ends_with("lock")) {
    use(name.ends_with("unlock") ? Summary::kUnlocked : Summary::kLocked, first);
    return Pointers();
  }
  if (name.starts_with("v") && name.ends_with("scanf")) {
    const Pointers extras = graph_.load(site.arguments.back() + Offsets{kPointerBytes});
    graph_.write(graph_.load(extras + Offsets::every(kPointerBytes)) + Offsets::every(1),
                 {.bytes = 1, .content = Content::Numbers});
    return Pointers();
  }
  if (name == "rethrow_exception") {
    found_.throws.insert(0);
    use(Summary::kThrown, graph_.reach(first));
  }
  if (name == "current_exception") graph_.store(fresh(site.node) + Offsets::any(), handled());
  if (name == "pthread_join" && site.nodes.size() == 2)
    graph_.store(site.arguments[1],
                 graph_.load(site.node != 0 ? visit(site.nodes[0], true) : first));
  for (const size_t index : keptArguments(name))
    if (index < site.arguments.size()) use(Summary::kKept, site.arguments[index]);
  if (name == "strtok") {
    const Pointers position = referents_.of(To::Global, program_.function(id).name);
    graph_.write(position, {.bytes = kPointerBytes, .content = Content::Pointer});
    graph_.store(position, first);
    Pointers text = graph_.load(position) + Offsets::every(1);
    graph_.store(position, text);
    graph_.write(text, {.bytes = 1, .content = Content::Numbers});
    return text;
  }
  if (name == "make_shared") return callOwner(site, id);
  if (isOneOf({"call_once", "pthread_once"})) use(Summary::kInitialized, first);
  if (releasesException(program_, id))
    for (const FunctionId end : targets_.destructorsOfThrown())
      callOn(site.node, end, {{graph_.reach(first)}});
  return std::nullopt;
}

void Summarizer::writeBuffersOf(const Objects& records, unsigned depth) {
  const ir::Type& record = program_.type(records.type);
  if (depth == 0 || program_.text(record.family) == "_IO_FILE" ||
      llvm::StringRef(program_.text(record.family)).contains("va_list"))
    return;
  const Pointers each =
      records.at + Offsets::every(static_cast<int64_t>(std::max<uint64_t>(record.size, 1)));
  for (const ir::Leaf& leaf : record.leaves) {
    const ir::Type& member = program_.type(leaf.type);
    if (member.kind != ir::TypeKind::Pointer || member.readOnly || member.handle ||
        member.element == records.type)
      continue;
    const Pointers buffer = graph_.load(each + Offsets{leaf.offset});
    const auto bytes =
        static_cast<int64_t>(std::max<uint64_t>(program_.type(member.element).size, 1));
    graph_.write(buffer + Offsets::every(bytes),
                 {.bytes = bytes, .content = Content::Numbers, .isOutput = bytes > 1});
    writeBuffersOf({buffer, member.element}, depth - 1);
  }
}

Pointers Summarizer::callLibrary(const Site& site, FunctionId id) {
  const ir::Function& callee = program_.function(id);
  const ir::Type& result = program_.type(callee.result);
  Pointers seen = fresh(site.node);
  llvm::SmallVector<Objects> written;
  for (const auto [index, argument] : llvm::enumerate(site.arguments)) {
    Objects objects{argument, pointeeOf(id, index)};
    const ir::Type& pointee = program_.type(objects.type);
    const bool isSelf =
        callee.hasThis && index == (callee.returnsRecord(program_.code().types) ? 1 : 0);
    const bool isWritable = outputOf(site, id, index).has_value();
    if (index >= callee.parameterCount || !pointee.holdsPointers) {
      if (pointee.kind != ir::TypeKind::Record)
        seen.add(argument + Offsets::every(std::max<int64_t>(pointee.size, 1)));
      continue;
    }
    if (callee.isExternC && callee.origin == ir::Origin::System)
      writeBuffersOf(objects, kMaxNesting);
    const int64_t words = std::max<int64_t>(pointee.size / kPointerBytes, 1);
    seen.add(graph_.load(argument + Offsets::every(kPointerBytes, words)));
    // What an iterator or a container leads to is as writable as it is itself.
    for (unsigned depth = 0; depth < kMaxNesting && familyOf(objects.type) != Family::Shared;
         ++depth) {
      objects = elementsOf(objects);
      if (objects.at.empty()) break;
      seen.add(objects.at);
      if (isWritable && !callee.isExternC && !isSelf) written.push_back(objects);
    }
  }
  seen.add(callBack(site, id));
  const bool destroys = program_.text(callee.member) == "delete";
  if (!destroys || callee.origin != ir::Origin::System) writeOutputs(site, id, seen);
  // The operators of an iterator only move it.
  const bool isAlgorithm = program_.facts(id).family == Family::None;
  for (const Objects& objects : isAlgorithm ? written : llvm::SmallVector<Objects>()) {
    overwrite(objects.at, objects.type);
    if (!program_.type(objects.type).holdsPointers) continue;
    const Pointers words = objects.at + Offsets::every(kPointerBytes);
    graph_.store(words, graph_.load(seen + Offsets::every(kPointerBytes)));
  }
  if (!result.isAddress()) return {};
  // `a += b` and the like return their first operand.
  if (result.kind == ir::TypeKind::Reference && !site.arguments.empty() &&
      program_.type(result.element).name != 0 &&
      program_.type(result.element).name == program_.type(pointeeOf(id, 0)).name)
    return site.arguments.front();
  if (callee.hasThis || result.kind == ir::TypeKind::Reference)
    for (const Pointers& argument : site.arguments) seen.add(argument + Offsets::any());
  return seen;
}

Pointers Summarizer::callBack(const Site& site, FunctionId id, llvm::ArrayRef<Objects> more) {
  llvm::SetVector<FunctionId> callees;
  if (program_.function(id).body != 0) return {};
  for (const FunctionId callee : program_.facts(id).callees) {
    callees.insert(callee);
    callees.insert_range(program_.facts(callee).overriders);
  }
  const ir::Function& function = program_.function(id);
  for (const auto [index, argument] : llvm::enumerate(site.arguments)) {
    const uint64_t signature =
        index < function.parameterCount ? targets_.signatureIn(function.slots[index].type) : 0;
    if (signature == 0) continue;
    const ir::Node& node = program_.node(index < site.nodes.size() ? site.nodes[index] : 0);
    if (node.kind == ir::Kind::Function)
      callees.insert(program_.findFunction(node.name));
    else
      callees.insert_range(targets_.ofSignature(signature));
  }
  if (callees.empty()) return {};

  llvm::SmallVector<Objects> objects(more);
  for (const auto [index, argument] : llvm::enumerate(site.arguments)) {
    Objects next{argument, pointeeOf(id, index)};
    if (index < function.parameterCount &&
        program_.type(function.slots[index].type).kind == ir::TypeKind::Pointer &&
        !function.hasThis && next.type != 0)
      next.at = next.at + Offsets::every(static_cast<int64_t>(program_.type(next.type).size));
    for (unsigned depth = 0; depth < kMaxNesting && !next.at.empty(); ++depth) {
      objects.push_back(next);
      const ir::Type& type = program_.type(next.type);
      next = type.isAddress() ? Objects{graph_.load(next.at), type.element} : elementsOf(next);
    }
  }
  Pointers results;
  for (const FunctionId callee : callees) results.add(callOn(site.node, callee, objects));
  return results;
}

Pointers Summarizer::callOn(ir::NodeId node, FunctionId id, llvm::ArrayRef<Objects> objects) {
  const ir::Function& callee = program_.function(id);
  Site site{node};
  for (size_t index = 0; index < callee.parameterCount; ++index) {
    Pointers& argument = site.arguments.emplace_back();
    if (!program_.type(callee.slots[index].type).isAddress()) continue;
    argument = fresh(node);
    if (index == 0 && callee.returnsRecord(program_.code().types)) continue;
    const ir::Type& wanted = program_.type(pointeeOf(id, index));
    const auto fits = [&](const Objects& some) {
      const ir::Type& type = program_.type(some.type);
      return some.type == 0 ||
             (type.kind == wanted.kind && (type.name == wanted.name || wanted.offsetOf(type.name)));
    };
    // Otherwise it is a member or a base of one of them, or what `void*` stands for.
    const bool anyFits = llvm::any_of(objects, fits);
    for (const Objects& some : objects)
      if (!anyFits || fits(some))
        argument.add(anyFits && some.type != 0 ? some.at : some.at + Offsets::any());
  }
  return call(site, id);
}

}  // namespace vramscope
