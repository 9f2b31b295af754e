#include "rust/resolver.h"

#include <llvm/ADT/StringExtras.h>

namespace vramscope::rust {
namespace {

constexpr unsigned kMaxChain = 12;

/// On a receiver of unknown type, these are the standard library's far more often than not.
bool isCommonMethod(StringRef name) {
  static constexpr auto kNames = std::to_array<StringRef>(
      {"add",  "as_mut", "as_ptr", "as_ref", "clear", "clone", "cmp",    "deref", "drop",
       "eq",   "extend", "flush",  "fmt",    "get",   "hash",  "insert", "into",  "is_empty",
       "iter", "join",   "len",    "load",   "lock",  "map",   "next",   "pop",   "push",
       "read", "recv",   "remove", "send",   "store", "take",  "write"});
  return llvm::is_contained(kNames, name);
}

/// `a::B::<T>::f` as {a, B, f}; `<T as Trait>::f` as {Trait, f}.
llvm::SmallVector<StringRef> segmentsOf(StringRef path) {
  llvm::SmallVector<StringRef> segments;
  if (path.starts_with("<") && path.contains(" as ")) path = path.split(" as ").second;
  int nesting = 0;
  while (!path.empty()) {
    const StringRef word = path.take_while([](char c) { return llvm::isAlnum(c) || c == '_'; });
    if (!word.empty() && nesting == 0) segments.push_back(word);
    if (path.front() == '<') ++nesting;
    if (path.front() == '>' && nesting > 0) --nesting;
    path = path.drop_front(std::max<size_t>(word.size(), 1));
  }
  return segments;
}

}  // namespace

Nodes argumentsOf(Node call) {
  Nodes arguments = call["arguments"].children();
  llvm::erase_if(arguments, [](const Node& one) { return one.is("attribute_item"); });
  return arguments;
}

Node calleeOf(Node call) {
  const Node callee = call["function"];
  return callee.is("generic_function") ? callee["function"] : callee;
}

bool handsOn(StringRef method) {
  return method.starts_with("unwrap") ||
         llvm::is_contained({"expect", "map_err", "ok", "ok_or", "ok_or_else", "or_else", "context",
                             "with_context", "into_inner"},
                            method);
}

Targets Resolver::select(StringRef name, llvm::function_ref<bool(const Function&)> wanted) const {
  Targets targets;
  for (const FunctionIndex index : items_.functionsNamed(name))
    if (wanted(items_.functions()[index])) targets.push_back(index);
  return targets;
}

bool Resolver::isGeneric(StringRef name) const {
  return name.size() <= 2 ||
         llvm::any_of(within_.node["type_parameters"].children(),
                      [&](const Node& parameter) { return parameter["name"].text() == name; });
}

Targets Resolver::function(StringRef path) const {
  const llvm::SmallVector<StringRef> segments = segmentsOf(path);
  if (segments.empty() || llvm::is_contained({"std", "core", "alloc"}, segments.front())) return {};
  const File& file = within_.node.file();
  const bool plain = segments.size() == 1;
  const StringRef name = plain ? items_.original(segments.back(), file) : segments.back();
  const StringRef scope = plain ? "" : items_.original(segments.end()[-2], file);
  if (!plain && llvm::isUpper(scope.front())) {
    TypeNames types = {scope == "Self" ? within_.owner : scope};
    if (const Item* alias = items_.findType(scope, file); alias && alias->node.is("type_item"))
      types.push_back(lastName(alias->node["type"]));
    Targets own = select(name, [&](const Function& one) {
      return !one.owner.empty() && (llvm::is_contained(types, one.owner) || one.trait == scope);
    });
    if (!own.empty() || isCommonMethod(name) ||
        (!isGeneric(scope) && !items_.types().contains(scope)))
      return own;
    return select(name, [&](const Function& one) {
      return !one.trait.empty() && (isGeneric(scope) || one.owner == one.trait);
    });
  }
  // The nearest of the free functions with that name.
  const auto rank = [&](FunctionIndex index) {
    const Function& one = items_.functions()[index];
    const std::string& crate = one.node.file().source().crate;
    return std::tuple(
        plain && &one.node.file() == &file, !plain && crate == segments.front(),
        one.module == (plain ? within_.module : scope) && (!plain || &one.node.file() == &file),
        &one != &within_, crate == file.source().crate);
  };
  Targets targets = select(name, [](const Function& one) { return one.owner.empty(); });
  if (targets.empty()) return targets;
  const auto best = rank(*std::ranges::max_element(targets, {}, rank));
  llvm::erase_if(targets, [&](FunctionIndex index) { return rank(index) != best; });
  return targets;
}

Targets Resolver::method(const TypeNames& receiver, StringRef name, size_t arity) const {
  const auto fits = [&](const Function& one) { return one.isMethod && one.arity == arity; };
  Targets own = select(name, [&](const Function& one) {
    return fits(one) &&
           (llvm::is_contained(receiver, one.owner) || llvm::is_contained(receiver, one.trait));
  });
  if (llvm::is_contained({"clone", "cloned", "to_vec", "to_owned"}, name) && arity == 0 &&
      (name == "clone" || own.empty()))
    return clonesOf(receiver);
  if (!own.empty() || isCommonMethod(name)) return own;
  const bool open =
      receiver.empty() || llvm::any_of(receiver, [&](StringRef type) { return isGeneric(type); });
  return select(name, [&](const Function& one) {
    return fits(one) && (open || one.owner == one.trait || isGeneric(one.owner));
  });
}

Targets Resolver::clonesOf(TypeNames types) const {
  Targets targets;
  // `Arc<T>::clone` does not clone the T.
  const auto isShared = [](const TypeNames& names) {
    return llvm::is_contained(names, "Arc") || llvm::is_contained(names, "Rc");
  };
  if (isShared(types)) return targets;
  for (size_t i = 0; i < types.size(); ++i) {  // NOLINT(modernize-loop-convert): it grows
    const Targets own = select("clone", [&](const Function& one) { return one.owner == types[i]; });
    llvm::append_range(targets, own);
    const Item* item = own.empty() ? items_.findType(types[i], within_.node.file()) : nullptr;
    for (const Node field : item != nullptr ? item->node["body"].children() : Nodes())
      if (const TypeNames held = namesIn(field); !isShared(held))
        llvm::copy_if(held, std::back_inserter(types),
                      [&](StringRef one) { return !llvm::is_contained(types, one); });
  }
  return targets;
}

Targets Resolver::operation(llvm::ArrayRef<Node> operands, StringRef name) const {
  const TypeNames left = typeOf(operands.front());
  const TypeNames right =
      operands.size() > 1 && left.empty() ? typeOf(operands.back()) : TypeNames();
  return select(name, [&](const Function& one) {
    const Nodes parameters = parametersOf(one.node);
    return !one.trait.empty() &&
           (llvm::is_contained(left, one.owner) ||
            (!parameters.empty() && name != "index" && llvm::any_of(right, [&](StringRef type) {
              return llvm::is_contained(Resolver(items_, one).namesIn(parameters.front()["type"]),
                                        type);
            })));
  });
}

bool Resolver::mayKeepArguments(Node node) const {
  const Targets targets = call(node);
  const Node callee = calleeOf(node);
  if (targets.empty())
    return !callee.is("field_expression") &&
           (llvm::isUpper(lastName(callee).front()) ||
            llvm::any_of(segmentsOf(callee.text()),
                         [](StringRef one) { return llvm::isUpper(one.front()); }));
  // What holds a guard has a lifetime, a type of the user's or a type argument.
  return llvm::any_of(targets, [&](FunctionIndex index) {
    const Function& one = items_.functions()[index];
    const Node result = one.node["return_type"];
    return result.text().contains('\'') ||
           llvm::any_of(Resolver(items_, one).namesIn(result), [&](StringRef type) {
             const Item* item = items_.findType(type, one.node.file());
             return item != nullptr
                        ? item->node["type_parameters"] || item->node.text().contains("Guard")
                        : type.ends_with("Guard") || Resolver(items_, one).isGeneric(type);
           });
  });
}

StringRef Resolver::gpuCrateOf(Node node, llvm::ArrayRef<StringRef> crates) const {
  const Node callee = calleeOf(node);
  const File& file = node.file();
  const auto crateOf = [&](StringRef name) -> StringRef {
    for (const StringRef crate : crates)
      if (name == crate || items_.imports(file, crate, name)) return crate;
    return "";
  };
  if (!callee.is("field_expression")) {
    const llvm::SmallVector<StringRef> path = segmentsOf(callee.text());
    return path.empty() ? "" : crateOf(path.front());
  }
  const StringRef name = lastName(callee);
  if (handsOn(name) || (isCommonMethod(name) && name != "clone")) return "";
  const TypeNames receiver = typeOf(callee["value"]);
  for (const StringRef type : receiver)
    if (const StringRef crate = crateOf(type);
        !crate.empty() && (name != "clone" || !llvm::is_contained(receiver, "Arc")))
      return crate;
  // On a receiver of unknown type, only the name can tell.
  const bool allocates = llvm::any_of(std::array{"alloc", "htod", "stod", "buffer"},
                                      [&](StringRef word) { return name.contains(word); });
  for (const StringRef crate : crates)
    if (allocates && items_.imports(file, crate, "")) return crate;
  return "";
}

Targets Resolver::call(Node call, unsigned depth) const {
  const Node callee = calleeOf(call);
  if (callee.is("field_expression"))
    return method(typeOf(callee["value"], depth), lastName(callee), argumentsOf(call).size());
  if (callee.is("scoped_identifier") || (callee.is("identifier") && !isVariable(callee.text())))
    return function(callee.text());
  return {};
}

TypeNames Resolver::namesIn(Node type) const {
  TypeNames names;
  Nodes open = {type};
  while (!open.empty()) {
    const Node node = open.pop_back_val();
    if (!node.is("type_identifier")) {
      llvm::append_range(open, node.children());
      continue;
    }
    const StringRef name = node.text() == "Self" ? within_.owner : node.text();
    if (name.empty() || llvm::is_contained(names, name)) continue;
    names.push_back(name);
    if (const Item* item = items_.findType(name, node.file()); item && item->node.is("type_item"))
      open.push_back(item->node["type"]);
  }
  return names;
}

TypeNames Resolver::typeOf(Node expression, unsigned depth) const {
  const StringRef kind = expression.kind();
  if (++depth > kMaxChain) return {};
  if (kind == "self" && !within_.owner.empty()) return {within_.owner};
  if (kind == "identifier" && isVariable(expression.text()))
    return variables_.lookup(expression.text());
  if (kind == "identifier" || kind == "scoped_identifier") {
    const Item* value = items_.findValue(lastName(expression), expression.file());
    return value != nullptr ? namesIn(value->node["type"]) : TypeNames();
  }
  if (kind == "struct_expression") return namesIn(expression["name"]);
  if (kind == "reference_expression") return typeOf(expression["value"], depth);
  if (kind == "field_expression") return typeOfField(expression, depth);
  if (kind == "call_expression") return typeOfCall(expression, depth);
  if (llvm::is_contained({"try_expression", "await_expression", "unary_expression",
                          "parenthesized_expression", "index_expression", "binary_expression"},
                         kind))
    return typeOf(expression.first(), depth);
  return {};
}

TypeNames Resolver::typeOfField(Node access, unsigned depth) const {
  for (const StringRef owner : typeOf(access["value"], depth))
    if (const Item* item = items_.findType(owner, access.file()))
      for (const Node field : item->node["body"].children())
        if (field["name"].text() == access["field"].text()) return namesIn(field["type"]);
  return {};
}

TypeNames Resolver::typeOfCall(Node node, unsigned depth) const {
  const Node callee = calleeOf(node);
  const StringRef name = lastName(callee);
  if (callee.is("field_expression") &&
      (handsOn(name) || llvm::is_contained({"clone", "lock", "as_ref", "as_mut"}, name)))
    return typeOf(callee["value"], depth);
  if (const Targets targets = call(node, depth); targets.size() == 1) {
    const Function& target = items_.functions()[targets.front()];
    return Resolver(items_, target).namesIn(target.node["return_type"]);
  }
  // `Arc::new(pool)`
  const Nodes arguments = argumentsOf(node);
  const StringRef holder = lastName(callee["path"]);
  if (arguments.size() != 1 || !llvm::is_contained({"Arc", "Rc", "Box", "Mutex", "RwLock"}, holder))
    return {};
  TypeNames names = typeOf(arguments.front(), depth);
  if (!names.empty()) names.push_back(holder);
  return names;
}

}  // namespace vramscope::rust
