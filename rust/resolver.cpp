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
  // `Arc<T>::clone` does not clone the T.
  if (name == "clone" && receiver.size() > 1) return {};
  if (!own.empty() || isCommonMethod(name)) return own;
  const bool open =
      receiver.empty() || llvm::any_of(receiver, [&](StringRef type) { return isGeneric(type); });
  return select(name, [&](const Function& one) {
    return fits(one) && (open || one.owner == one.trait || isGeneric(one.owner));
  });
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
                          "parenthesized_expression", "index_expression"},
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
