// Calls: of code that is gone through, and of code whose summary stands in for it.

#include <llvm/Support/SaveAndRestore.h>

#include "analyzer/summaries/ranges.h"

namespace vramscope {
namespace {

using ir::Kind;

/// A recursion keeps its levels apart while they differ in a number that has so few values.
constexpr Wide kFewValues = 64;

const ir::Type kPointer{.kind = ir::TypeKind::Pointer, .size = kPointerBytes};

}  // namespace

Possible Ranges::visitCall(const ir::Node& node) {
  std::span<const ir::NodeId> children = program_.children(node);
  const ir::Node& last = program_.node(children.empty() ? 0 : children.back());
  const bool builds = last.kind == Kind::Initializer;
  llvm::SmallVector<Possible> values(children.size() - (builds ? 1 : 0));
  for (size_t turn = 0; turn < children.size(); ++turn)
    if (const size_t index = node.operandAt(turn); index < values.size())
      values[index] = visit(children[index]);
  if (isDead_) return {};

  llvm::SetVector<FunctionId> targets;
  const auto addWithOverriders = [&](FunctionId id) {
    if (program_.function(id).body != 0 || program_.facts(id).overriders.empty())
      targets.insert(id);
    targets.insert_range(program_.facts(id).overriders);
  };
  const FunctionId named =
      node.kind != Kind::CallIndirect ? program_.findFunction(node.name) : kNoFunction;
  llvm::MutableArrayRef<Possible> arguments(values);
  if (node.kind == Kind::CallIndirect) {
    const Possible& callee = arguments.consume_front();
    bool isKnown = !callee.isAnywhere;
    for (const Pointee& place : callee.places) {
      isKnown &= place.kind == Pointee::Kind::Function;
      if (place.kind == Pointee::Kind::Function) addWithOverriders(place.id);
    }
    if (!isKnown) targets.insert_range(summaries_.targets().ofSignature(node.value));
  } else if (named != kNoFunction && node.kind == Kind::CallVirtual) {
    addWithOverriders(named);
  } else if (named != kNoFunction) {
    targets.insert(named);
  }

  Possible result;
  const auto callAll = [&] {
    for (const FunctionId id : targets) {
      llvm::SmallVector<Possible> given(arguments);
      const ir::Function& callee = program_.function(id);
      // A class with several bases may have the one that is named anywhere.
      const size_t self = callee.returnsRecord(program_.code().types) ? 1 : 0;
      const bool isMoved = id != named && callee.hasThis && self < given.size() &&
                           !program_.type(callee.owner).hasOneLineOfBases;
      if (isMoved) given[self] = given[self] + Offsets::any();
      const Possible one = call(node, id, given);
      result.add(isMoved && program_.type(callee.result).isAddress() ? one + Offsets::any() : one);
    }
  };
  // A container may build any number of elements.
  if (builds)
    repeat([&] {
      callAll();
      memory_.store(visitChild(last, 0), kPointerBytes, Possible::at({}));
      visitBody(program_.children(last)[1]);
      return Span::kOpen;
    });
  else
    callAll();
  if (!targets.empty()) return result;
  return {Interval::of(program_.type(node.type)), {}, true};
}

Possible Ranges::call(const ir::Node& node, FunctionId id, llvm::ArrayRef<Possible> arguments) {
  const ir::Function& callee = program_.function(id);
  const std::span<const ir::NodeId> children =
      program_.children(node).subspan(node.kind == Kind::CallIndirect ? 1 : 0);
  const Summary& summary =
      callee.body != 0
          ? summaries_.ofFunction(id)
          : summaries_.ofDeclaration(id, arguments.size(), {children.data(), children.size()});
  const bool isEntered =
      callee.body != 0 && (!summary.sites.empty() || program_.facts(id).weight < kMaxWeight);
  const Context context = isEntered ? contextFor(node, id, arguments) : 0;
  llvm::SmallVector<Callee, 1>& callees = callees_[{context_, program_.idOf(node)}];
  if (!llvm::is_contained(callees, Callee(id, context))) callees.emplace_back(id, context);
  const bool hasPlace = callee.returnsRecord(program_.code().types) && !arguments.empty();
  if (isEntered) {
    Possible result = enter(context, arguments);
    return hasPlace ? arguments.front() : result;
  }

  if (!summary.sites.empty())
    for (const auto [child, value] : llvm::zip(children, arguments)) {
      Interval& range = arguments_[{context_, child}];
      range = range.hull(value.number);
    }
  const cuda::Api* api = callee.hasThis ? nullptr : program_.facts(id).api;
  const bool hasPointer =
      api != nullptr && api->pointer >= 0 && api->pointer < std::ssize(arguments);
  const bool allocates = hasPointer && api->acquires() && api->operation != cuda::Operation::Pin;
  if (hasPointer && api->operation == cuda::Operation::Free)
    noteBlock(node, children[api->pointer]);
  // CUDA keeps no address of a variable.
  if (api == nullptr)
    for (const Possible& argument : arguments) memory_.escape(argument);
  Possible returned = apply(summary, arguments);
  if (allocates) memory_.own(arguments[api->pointer], {context_, program_.idOf(node)});
  const ir::Type& result = program_.type(callee.result);
  if (!hasPlace) return result.isAddress() ? returned : Possible{Interval::of(result)};
  memory_.store(arguments.front(), static_cast<int64_t>(result.size), Possible::anything());
  return arguments.front();
}

Ranges::Context Ranges::newContext(FunctionId id, bool isShared) {
  frames_.push_back({id, context_, isShared, isShared || frames_[context_].isRepeated});
  frames_.back().slots.resize(program_.function(id).slots.size());
  return frames_.size() - 1;
}

Ranges::Context Ranges::contextFor(const ir::Node& node, FunctionId id,
                                   llvm::ArrayRef<Possible> arguments) {
  bool isApart = steps() < exactSteps_;
  Context outer = isApart ? context_ : 0;
  for (; outer != 0 && frames_[outer].id != id; ++visits_) outer = frames_[outer].caller;
  if (outer != 0)
    isApart = !frames_[outer].isShared &&
              llvm::any_of(llvm::zip(arguments, frames_[outer].arguments), [](const auto& both) {
                const auto& [now, before] = both;
                return now.number != before && now.number.high - now.number.low < kFewValues;
              });
  if (!isApart) {
    Context& shared = shared_[id];
    return shared != 0 ? shared : shared = newContext(id, true);
  }
  for (const auto& [callee, known] : calleesOf(context_, program_.idOf(node)))
    if (callee == id && !frames_[known].isShared) return known;
  return newContext(id, false);
}

Possible Ranges::enter(Context context, llvm::ArrayRef<Possible> arguments) {
  const llvm::SaveAndRestore current(context_, context);
  Frame& frame = frames_[context];
  const ir::Function& function = program_.function(frame.id);
  const llvm::SaveAndRestore widening(memory_.isWidening(), memory_.isWidening() || frame.isActive);
  frame.arguments.clear();
  for (size_t index = 0; index < function.parameterCount; ++index) {
    const ir::Type& type = program_.type(function.slots[index].type);
    Possible value = index < arguments.size() ? arguments[index] : Possible::anything();
    value.number = value.number.as(type);
    frame.arguments.push_back(value.number);
    if (frame.isShared || program_.facts(frame.id).slotEscapes[index]) memory_.escape(value);
    memory_.store(slot(index), static_cast<int64_t>(type.size), value, Interval::of(type));
  }
  if (!frame.isShared) {
    visitBody(function.body);
    return frame.result;
  }
  // It is gone through until it holds for all its callers, its own recursion among them. Its result
  // is kept in memory, so that a change to that is seen like any other.
  memory_.noteUnorderedStores();
  const ir::Type& type = program_.type(function.result);
  const auto [object, isNew] = made_.try_emplace({context, 0}, objects_ + 1);
  objects_ += isNew ? 1 : 0;
  const Possible result = Possible::at({Pointee::Kind::Own, object->second, {}, true});
  if (!frame.isActive && frame.version != memory_.version(0)) {
    const llvm::SaveAndRestore active(frame.isActive, true);
    repeat([&] {
      visitBody(function.body);
      memory_.store(result, static_cast<int64_t>(type.size), frame.result, Interval::of(type));
      return Span::kOpen;
    });
    frame.version = memory_.version(0);
  }
  return memory_.load(result, type);
}

Possible Ranges::bind(const Referent& referent, llvm::ArrayRef<Possible> arguments) {
  spend();
  switch (referent.kind) {
    case Referent::Kind::Global: return global_(referent.id);
    case Referent::Kind::Function: return Possible::at({Pointee::Kind::Function, referent.id});
    case Referent::Kind::Null: return {};
    case Referent::Kind::Fresh: return Possible::at({});
    case Referent::Kind::Loaded:
      if (referent.from->kind != Referent::Kind::Slot)
        return memory_.load(bind(*referent.from, arguments) + referent.at, kPointer);
      if (referent.from->id >= arguments.size()) return {};
      return arguments[referent.from->id].asPointer();
    default: return Possible::anything();
  }
}

Possible Ranges::apply(const Summary& summary, llvm::ArrayRef<Possible> arguments) {
  const auto one = [&](const Pointer& pointer) {
    return bind(*pointer.to, arguments) + pointer.at;
  };
  const auto all = [&](const Pointers& pointers) {
    Possible found{Interval::all()};
    for (const Pointer& pointer : pointers) {
      visits_ += found.places.size() / kWorkPerStep;
      found.add(one(pointer));
    }
    return found;
  };
  // Another thread may act wherever a lock is let go.
  memory_.forgetFacts(false);
  if (!summary.unseen.empty() || summary.has(Summary::kStartsThreads) ||
      summary.has(Summary::kIsUnsupported))
    memory_.lose();
  if (!summary.links.empty())
    repeat([&] {
      for (const Link& link : summary.links) memory_.store(one(link.from), 1, all(link.to));
      return Span::kOpen;
    });
  for (const Write& write : summary.writes)
    memory_.store(one(write.to), write.bytes, {Interval::all()});
  return all(summary.uses[Summary::kReturned]);
}

}  // namespace vramscope
