// Calls whose target is a value: virtual functions, function pointers, closures, and the
// constructors and destructors that library code runs.

#include "analyzer/interpreter/machine.h"
#include "analyzer/library/models.h"

namespace vramscope {
namespace {

/// The class that an object's tag names, or 0 if it is not known.
ir::TypeId classOf(const Program& program, Value tag) {
  const Wide type = tag->isConstant() ? tag->number() >> 32 : 0;
  return type < static_cast<Wide>(program.code().types.size()) ? static_cast<ir::TypeId>(type) : 0;
}

}  // namespace

bool Machine::derives(ir::TypeId type, ir::TypeId base) const {
  return program_.type(type).name == program_.type(base).name ||
         llvm::is_contained(program_.type(type).bases, program_.type(base).name);
}

Value Machine::evaluateIsA(const ir::Node& node) {
  const Value object = evaluateChild(node, 0);
  Cond matches;
  when(terms_.truth(object), [&] {
    for (const Case& tag : terms_.cases(loadNumber(object, kSize, "class"), path_)) {
      const ir::TypeId type = classOf(program_, tag.value);
      if (type == 0)
        matches |=
            tag.when & terms_.truth(unknownNumber(
                           node, kBool, "is " + program_.text(program_.type(node.type).family)));
      else if (derives(type, node.type))
        matches |= tag.when;
    }
  });
  return terms_.boolean(matches.given(path_));
}

Value Machine::invokeByAddress(const ir::Node& site, FunctionId id, llvm::ArrayRef<Value> values) {
  const size_t self = program_.function(id).returnsRecord(program_.code().types) ? 1 : 0;
  if (program_.facts(id).overriders.empty() || values.size() <= self)
    return invoke(site, id, values);
  llvm::SmallVector<Value> passed(values);
  return dispatchVirtual(site, id, passed, self, {});
}

Value Machine::dispatchVirtual(const ir::Node& node, FunctionId target,
                               llvm::MutableArrayRef<Value> values, size_t self,
                               llvm::ArrayRef<ir::NodeId> nodes) {
  const Value object = values[self];
  llvm::SmallVector<FunctionId> candidates = {target};
  llvm::append_range(candidates, program_.facts(target).overriders);
  auto callOn = [&](FunctionId chosen, int64_t offset) {
    values[self] = terms_.advance(object, chosen == target ? 0 : -offset);
    return invoke(node, chosen, values, nodes);
  };
  // An object of unknown class may be of any that implements the function.
  const std::function<Value(llvm::ArrayRef<FunctionId>)> any =
      [&](llvm::ArrayRef<FunctionId> left) {
        if (left.size() == 1) return callOn(left[0], 0);
        const std::string name =
            "is " + program_.text(program_.type(program_.function(left[0]).owner).family);
        return branch(
            terms_.truth(unknownNumber(node, kBool, name)), [&] { return callOn(left[0], 0); },
            [&] { return any(left.drop_front()); });
      };
  const std::function<Value(llvm::ArrayRef<Case>)> dispatch = [&](llvm::ArrayRef<Case> tags) {
    auto one = [&] {
      const Value tag = tags[0].value;
      const ir::TypeId type = classOf(program_, tag);
      if (type == 0) {
        llvm::SmallVector<FunctionId> defined;
        llvm::copy_if(candidates, std::back_inserter(defined),
                      [&](FunctionId id) { return program_.function(id).body != 0; });
        return defined.empty() ? callOn(target, 0) : any(defined);
      }
      FunctionId best = target;
      for (const FunctionId candidate : candidates)
        if (const ir::TypeId owner = program_.function(candidate).owner;
            derives(type, owner) && derives(owner, program_.function(best).owner))
          best = candidate;
      return callOn(best, static_cast<int64_t>(tag->number() & 0xFFFFFFFF));
    };
    if (tags.size() == 1) return one();
    return branch(tags[0].when.given(path_), one, [&] { return dispatch(tags.drop_front()); });
  };
  return dispatch(terms_.cases(loadNumber(object, kSize, "class"), path_));
}

Value Machine::invokePointer(const ir::Node& site, Value callee, llvm::ArrayRef<Value> values,
                             ir::TypeId result) {
  Value merged = nothing_;
  const Cond whole = path_;
  for (const Case& option : terms_.cases(callee, path_)) {
    when(option.when, [&] {
      Value value = nothing_;
      if (option.value->form == Form::Function) {
        value = invokeByAddress(site, option.value->value, values);
      } else if (option.value->isConstant()) {
        history_.crashes |= path_;
      } else {
        const std::string name =
            site.childCount > 0 ? outermostSpelling(program_.children(site)[0], false) : "";
        reportGap(
            site, GapKind::IndirectCall, name.empty() ? "function pointer" : name,
            "the target of this call" + (name.empty() ? "" : " through " + name) + " is not known");
        for (const Value argument : values) escape(argument);
        value = unknown(site, result);
      }
      merged = terms_.choice(option.when.given(whole), value, merged);
    });
  }
  return merged;
}

Value Machine::invokeCallable(const ir::Node& site, Typed callable, llvm::ArrayRef<Typed> arguments,
                              Value place) {
  const ir::Type& type = program_.type(callable.type);
  if (program_.text(type.family) == "std::reference_wrapper")
    return invokeCallable(site, {loadPointer(callable.address, 0, "", false), type.element},
                          arguments, place);
  if (familyOf(program_.text(type.family)) == Family::Function)
    return callStoredFunction(*this, site, callable.address, arguments, place);
  if (const FunctionId id = program_.findFunction(type.callOperator); id != kNoFunction)
    return callAdapted(site, id, callable.address, arguments, place);

  // A reference to a function is its address; anything else is a variable that holds one.
  const Value callee = type.kind == ir::TypeKind::Void ? callable.address
                       : type.isAddress()              ? load(callable.address, callable.type)
                                                       : terms_.marker(Form::Undefined);
  Value merged = nothing_;
  const Cond whole = path_;
  for (const Case& option : terms_.cases(callee, path_)) {
    when(option.when, [&] {
      const Value value = option.value->form == Form::Function
                              ? callAdapted(site, option.value->value, nullptr, arguments, place)
                              : invokePointer(site, option.value, {}, site.type);
      merged = terms_.choice(option.when.given(whole), value, merged);
    });
  }
  return merged;
}

/// Passes objects to a function in whatever way its parameters take them.
Value Machine::callAdapted(const ir::Node& site, FunctionId id, Value self,
                           llvm::ArrayRef<Typed> arguments, Value place) {
  const ir::Function& callee = program_.function(id);
  llvm::SmallVector<Value> values;
  if (callee.returnsRecord(program_.code().types))
    values.push_back(place != nullptr ? place : create({}));
  if (callee.hasThis && self != nullptr) values.push_back(self);
  while (values.size() < callee.parameterCount) {
    const ir::TypeId wanted = callee.slots[values.size()].type;
    if (arguments.empty()) {
      values.push_back(unknown(site, wanted));
      continue;
    }
    Typed given = arguments.consume_front();
    const ir::Type& parameter = program_.type(wanted);
    const bool isThis = callee.hasThis && program_.text(callee.slots[values.size()].name) == "this";
    const Family family = familyOf(program_.text(program_.type(given.type).family));
    if (program_.text(program_.type(given.type).family) == "std::reference_wrapper" ||
        (isThis && (program_.type(given.type).isAddress() || family == Family::Shared)))
      given = {loadPointer(given.address, 0, "", false), program_.type(given.type).element};
    const ir::TypeKind kind = program_.type(given.type).kind;
    if (parameter.kind == ir::TypeKind::Reference || kind == ir::TypeKind::Record ||
        kind == ir::TypeKind::Void)
      values.push_back(given.address);
    else
      values.push_back(terms_.cast(load(given.address, given.type), Scalar::of(parameter)));
  }
  return invokeByAddress(site, id, values);
}

void Machine::destroy(const ir::Node& site, Value object, ir::TypeId type) {
  // The class may be a base of the object's own.
  if (const FunctionId id = program_.findFunction(program_.type(type).destructor);
      id != kNoFunction)
    invokeByAddress(site, id, {object});
}

void Machine::copyConstruct(const ir::Node& site, Value place, Value from, ir::TypeId type) {
  if (const FunctionId id = program_.findFunction(program_.type(type).copier); id != kNoFunction)
    invoke(site, id, {place, from});
  else
    copy(place, from, type);
}

void Machine::construct(const Call& call, Value place) {
  if (call.initializer == nullptr || path_.isFalse()) return;
  const std::span<const ir::NodeId> parts = program_.children(*call.initializer);
  declare(program_.node(parts[0]).value);
  store(evaluate(parts[0]), place);
  if (parts[1] == 0 && program_.type(call.initializer->type).kind != ir::TypeKind::Record)
    forget(call.node, place, static_cast<int64_t>(program_.type(call.initializer->type).size));
  const size_t cleanups = cleanups_.size();
  evaluate(parts[1]);
  if (cleanups_.size() > cleanups) runCleanups(cleanups, false);
}

ir::TypeId Machine::parameterType(const Call& call, size_t argument) const {
  const size_t index = call.hidden() + argument;
  return index < call.callee.parameterCount ? call.callee.slots[index].type : 0;
}

llvm::SmallVector<Typed> Machine::typedArguments(const Call& call, size_t first) {
  llvm::SmallVector<Typed> typed;
  for (size_t i = first; i < call.arguments.size(); ++i) {
    const ir::TypeId id = parameterType(call, i);
    if (program_.type(id).kind == ir::TypeKind::Reference) {
      typed.push_back({call.arguments[i], program_.type(id).element});
    } else {
      typed.push_back({create({}), id});
      store(typed.back().address, call.arguments[i]);
    }
  }
  return typed;
}

}  // namespace vramscope
