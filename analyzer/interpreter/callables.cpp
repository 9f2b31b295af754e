// Calls whose target is a value: virtual functions, function pointers, closures, and the
// constructors and destructors that library code runs.

#include <llvm/ADT/ScopeExit.h>

#include "analyzer/interpreter/interpreter.h"
#include "analyzer/library/models.h"
#include "analyzer/program/call_sites.h"

namespace vramscope {
namespace {

/// The class that an object's tag names, or 0 if it is not known.
ir::TypeId classOf(const Program& program, Value tag) {
  const Wide type = tag->isConstant() ? tag->number() >> 32 : 0;
  return type < static_cast<Wide>(program.code().types.size()) ? static_cast<ir::TypeId>(type) : 0;
}

/// Where in its object the part lies that has a tag.
int64_t offsetIn(Value tag) { return static_cast<int64_t>(tag->number() & 0xFFFFFFFF); }

/// Whether code that is not in sight can derive from a function's class and override it.
bool isOpen(const Program& program, FunctionId id) {
  const ir::Function& function = program.function(id);
  return function.origin == ir::Origin::User && function.isVisible;
}

/// The members of a class, other than its destructor, that override one of the standard library's.
llvm::SmallVector<FunctionId, 1> overridersOfLibrary(const Program& program, ir::TypeId id) {
  const ir::Type& type = program.type(id);
  llvm::SmallVector<FunctionId, 1> found;
  if (llvm::none_of(type.bases, [&](const ir::Base& base) {
        return program.text(base.name).starts_with("std::");
      }))
    return found;
  for (const auto [index, function] : llvm::enumerate(program.code().functions))
    if (program.type(function.owner).name == type.name && function.body != 0 &&
        function.origin == ir::Origin::User && program.text(function.member) != "delete" &&
        llvm::any_of(function.overrides, [&](ir::StringId link) {
          const FunctionId base = program.findFunction(link);
          return base != kNoFunction && program.function(base).origin == ir::Origin::System;
        }))
      found.push_back(index);
  return found;
}

/// A closure that a summary has made may have captured any object of its alias set.
void exposeAliases(const Memory& memory, Store& store, Terms& terms, Value callee) {
  if (callee->form != Form::Address) return;
  store.exposeAll(
      llvm::to_vector(llvm::map_range(memory.aliasSet(memory[callee->object].aliasSet).known,
                                      [&](ObjectId id) { return terms.address(id); })));
}

}  // namespace

Value CallEngine::evaluateCast(const ir::Node& node) {
  const Value object = evaluator_.evaluateChild(node, 0);
  const bool isDynamic = node.kind == ir::Kind::DynamicCast;
  Value result = terms_.size(0);
  flow_.when(object->isMarker() ? Cond::of(true) : terms_.truth(object), [&] {
    const Value tag = store_.loadNumber(terms_.advance(object, isDynamic ? 0 : Store::kLayoutTag),
                                        kSize, "class");
    for (const Case& one : terms_.cases(tag, flow_.path())) {
      const ir::TypeId type = classOf(program_, one.value);
      const ir::Type& wanted = program_.type(node.type);
      Cond exists = Cond::of(true);
      int64_t bytes = node.value;
      if (type != 0) {
        const std::optional<int64_t> at =
            node.type != 0 ? program_.type(type).offsetOf(wanted.name) : 0;
        exists = Cond::of(at.has_value());
        bytes = at.value_or(0) - offsetIn(one.value);
      }
      // Whether a private or repeated base is found depends on the part that the cast starts from.
      if (isDynamic && (type == 0 || !program_.type(type).isOpenTo(wanted.name))) {
        exists = terms_.truth(inputs_.number(node, kBool, "is " + program_.text(wanted.family)));
      }
      const Value part =
          type == 0 && node.has(ir::kAcross)
              ? terms_.advance(object, inputs_.number(node, kLong, "offset"), kPointerBytes)
              : terms_.advance(object, bytes);
      result = terms_.choice(one.when & exists, part, result);
    }
  });
  return terms_.resolve(result, flow_.path());
}

void CallEngine::allowForOverriders(const ir::Node& node, Value object) {
  const auto [known, isNew] = overridersOf_.try_emplace(node.type);
  if (isNew) known->second = overridersOfLibrary(program_, node.type);
  for (const FunctionId id : known->second) {
    const ir::Function& function = program_.function(id);
    summaries_.applyAtAnyTime(node, id, terms_.advance(object, -node.value));
    if ((program_.facts(id).effects & kEvents) != 0)
      recorder_.reportGap(program_.node(function.body), GapKind::Unsupported,
                          program_.text(function.name),
                          "the standard library may call " + program_.text(function.name) +
                              " where that is not followed, and it can reach CUDA");
  }
}

Value CallEngine::invokeByAddress(const ir::Node& site, FunctionId id,
                                  llvm::ArrayRef<Value> values) {
  const size_t self = program_.function(id).returnsRecord(program_.code().types) ? 1 : 0;
  if (program_.facts(id).overriders.empty() || values.size() <= self)
    return invoke(site, id, values);
  llvm::SmallVector<Value> passed(values);
  return dispatchVirtual(site, id, passed, self, {});
}

Cond CallEngine::askOfClass(const ir::Node& node, Value tag, const std::string& question) {
  // An answer that many distant branches share makes conditions large, which a large program cannot
  // afford.
  if (!tag->is(Form::Symbol) || budget_.isWidening() || workspace_.sharing.appliesToAny())
    return terms_.truth(inputs_.number(node, kBool, question));
  Value& answer = answers_[terms_.apply(question, tag->bare, kBool)->bare];
  if (answer == nullptr) {
    const auto scope = store_.derivingFrom(store_.derivations().ofSymbol(tag->bare->value));
    answer = inputs_.number(node, kBool, question);
  }
  return terms_.truth(answer);
}

Value CallEngine::dispatchVirtual(const ir::Node& node, FunctionId target,
                                  llvm::MutableArrayRef<Value> values, size_t self,
                                  llvm::ArrayRef<ir::NodeId> nodes) {
  const Value object = values[self];
  llvm::SmallVector<FunctionId> candidates = {target};
  llvm::append_range(candidates, program_.facts(target).overriders);
  auto callOn = [&](FunctionId chosen, int64_t offset) {
    values[self] = terms_.advance(object, chosen == target ? 0 : -offset);
    const Value result = invoke(node, chosen, values, nodes);
    const int64_t toBase = offsetOfResult(program_, chosen, target);
    return toBase != 0 && !result->isMarker() ? terms_.advance(result, toBase) : result;
  };
  const auto classOfMember = [&](FunctionId id) -> const ir::Type& {
    return program_.type(program_.function(id).owner);
  };
  // An object of unknown class may be of any that implements the function.
  const std::function<Value(Value, llvm::ArrayRef<FunctionId>)> any =
      [&](Value tag, llvm::ArrayRef<FunctionId> left) {
        const auto callFirst = [&] {
          return callOn(left[0],
                        classOfMember(left[0]).offsetOf(classOfMember(target).name).value_or(0));
        };
        if (left.size() == 1) return callFirst();
        const std::string name =
            "is " + program_.text(program_.type(program_.function(left[0]).owner).name);
        return flow_.branch(askOfClass(node, tag, name), callFirst,
                            [&] { return any(tag, left.drop_front()); });
      };
  const std::function<Value(llvm::ArrayRef<Case>)> dispatch = [&](llvm::ArrayRef<Case> tags) {
    auto one = [&] {
      const Value tag = tags[0].value;
      const ir::TypeId type = classOf(program_, tag);
      if (type == 0) {
        llvm::SmallVector<FunctionId> defined;
        llvm::copy_if(candidates, std::back_inserter(defined),
                      [&](FunctionId id) { return program_.function(id).body != 0; });
        if (defined.empty()) return callOn(target, 0);
        // An object of a derived class is one of its base too, so that is asked last.
        std::ranges::stable_sort(defined, std::greater(), [&](FunctionId id) {
          return program_.type(program_.function(id).owner).bases.size();
        });
        undecidedCalls_.push_back(target);
        const llvm::scope_exit done([&] { undecidedCalls_.pop_back(); });
        if (workspace_.isSealed || !isOpen(program_, target)) return any(tag, defined);
        return flow_.branch(
            askOfClass(node, tag, "its class is not in sight"),
            [&] {
              return unknownCall(node, program_.text(program_.function(target).name), values,
                                 node.type);
            },
            [&] { return any(tag, defined); });
      }
      FunctionId best = target;
      for (const FunctionId candidate : candidates)
        if (program_.type(type).offsetOf(classOfMember(candidate).name) &&
            classOfMember(candidate).offsetOf(classOfMember(best).name))
          best = candidate;
      return callOn(
          best, offsetIn(tag) - program_.type(type).offsetOf(classOfMember(best).name).value_or(0));
    };
    if (tags.size() == 1) return one();
    return flow_.branch(tags[0].when.given(flow_.path()), one,
                        [&] { return dispatch(tags.drop_front()); });
  };
  return dispatch(terms_.cases(store_.loadNumber(object, kSize, "class"), flow_.path()));
}

Value CallEngine::invokePointer(const ir::Node& site, Value callee, llvm::ArrayRef<Value> values,
                                ir::TypeId result) {
  Value merged = terms_.nothing();
  const Cond whole = flow_.path();
  for (const Case& option : terms_.cases(callee, flow_.path())) {
    flow_.when(option.when, [&] {
      Value value = terms_.nothing();
      if (option.value->form == Form::Function) {
        value = invokeByAddress(site, option.value->value, values);
      } else if (option.value->isConstant()) {
        store_.log().crashes |= flow_.path();
      } else {
        exposeAliases(memory_, store_, terms_, option.value);
        value = unknownCall(
            site,
            site.childCount > 0 ? stack_.outermostSpelling(program_.children(site)[0], false) : "",
            values, result);
      }
      merged = terms_.choice(option.when.given(whole), value, merged);
    });
  }
  return merged;
}

Value CallEngine::invokeCallable(const ir::Node& site, Typed callable,
                                 llvm::ArrayRef<Typed> arguments, Value place) {
  const ir::Type& type = program_.type(callable.type);
  if (program_.text(type.family) == "std::reference_wrapper")
    return invokeCallable(site, {store_.loadPointer(callable.address, 0, "", false), type.element},
                          arguments, place);
  if (program_.familyOf(type) == Family::Function)
    return callStoredFunction(models_, site, callable.address, arguments, place);
  if (const FunctionId id = program_.findFunction(type.callOperator); id != kNoFunction)
    return callAdapted(site, id, callable.address, arguments, place);

  // A reference to a function is its address; anything else is a variable that holds one.
  const Value callee = type.kind == ir::TypeKind::Void ? callable.address
                       : type.isAddress() ? store_.load(callable.address, callable.type)
                                          : terms_.marker(Form::Undefined);
  Value merged = terms_.nothing();
  const Cond whole = flow_.path();
  for (const Case& option : terms_.cases(callee, flow_.path())) {
    flow_.when(option.when, [&] {
      const Value value = option.value->form == Form::Function
                              ? callAdapted(site, option.value->value, nullptr, arguments, place)
                              : invokePointer(site, option.value, {}, site.type);
      merged = terms_.choice(option.when.given(whole), value, merged);
    });
  }
  return merged;
}

/// Passes objects to a function in whatever way its parameters take them.
Value CallEngine::callAdapted(const ir::Node& site, FunctionId id, Value self,
                              llvm::ArrayRef<Typed> arguments, Value place) {
  const ir::Function& callee = program_.function(id);
  llvm::SmallVector<Value> values;
  if (callee.returnsRecord(program_.code().types))
    values.push_back(place != nullptr ? place : store_.create({}));
  if (callee.hasThis && self != nullptr) values.push_back(self);
  while (values.size() < callee.parameterCount) {
    const ir::TypeId wanted = callee.slots[values.size()].type;
    if (arguments.empty()) {
      values.push_back(inputs_.unknown(site, wanted));
      continue;
    }
    Typed given = arguments.consume_front();
    const ir::Type& parameter = program_.type(wanted);
    const bool isThis = callee.hasThis && program_.text(callee.slots[values.size()].name) == "this";
    const Family family = program_.familyOf(program_.type(given.type));
    if (program_.text(program_.type(given.type).family) == "std::reference_wrapper" ||
        (isThis && (program_.type(given.type).isAddress() || family == Family::Shared)))
      given = {store_.loadPointer(given.address, 0, "", false), program_.type(given.type).element};
    const ir::TypeKind kind = program_.type(given.type).kind;
    if (parameter.kind == ir::TypeKind::Reference || kind == ir::TypeKind::Record ||
        kind == ir::TypeKind::Void)
      values.push_back(given.address);
    else
      values.push_back(terms_.cast(store_.load(given.address, given.type), Scalar::of(parameter)));
  }
  return invokeByAddress(site, id, values);
}

void CallEngine::destroy(const ir::Node& site, Value object, ir::TypeId type) {
  // The class may be a base of the object's own.
  if (const FunctionId id = program_.findFunction(program_.type(type).destructor);
      id != kNoFunction)
    invokeByAddress(site, id, {object});
}

void CallEngine::copyConstruct(const ir::Node& site, Value place, Value from, ir::TypeId type,
                               bool moves) {
  if (const FunctionId id =
          program_.findFunction(moves ? program_.type(type).mover : program_.type(type).copier);
      id != kNoFunction)
    invoke(site, id, {place, from});
  else
    store_.copy(place, from, type);
}

void CallEngine::construct(const Call& call, Value place) {
  if (call.initializer == nullptr || flow_.isDead()) return;
  const std::span<const ir::NodeId> parts = program_.children(*call.initializer);
  evaluator_.declare(program_.node(parts[0]).value);
  store_.store(evaluator_.evaluate(parts[0]), place);
  if (parts[1] == 0 && program_.type(call.initializer->type).kind != ir::TypeKind::Record)
    store_.havoc(call.node, place,
                 static_cast<int64_t>(program_.type(call.initializer->type).size));
  const size_t cleanups = flow_.cleanups().size();
  evaluator_.evaluate(parts[1]);
  if (flow_.cleanups().size() > cleanups) evaluator_.runCleanups(cleanups, false);
}

}  // namespace vramscope
