#include "rust/guards.h"

namespace vramscope::rust {
namespace {

/// `self.locks[i]` is `locks`, and `GPU.get_or_init(...)` is `GPU`.
std::string mutexName(Node receiver) {
  for (;;) {
    const StringRef kind = receiver.kind();
    if (kind == "reference_expression")
      receiver = receiver["value"];
    else if (kind == "call_expression" && calleeOf(receiver).is("field_expression") &&
             !calleeOf(receiver)["value"].is("self"))
      receiver = calleeOf(receiver)["value"];
    else if (kind == "call_expression")
      receiver = calleeOf(receiver);
    else if (kind == "field_expression" && receiver["field"].is("integer_literal"))
      return receiver.spelling();
    else if (kind.ends_with("_expression") && kind != "field_expression")
      receiver = receiver.first();
    else
      return lastName(receiver).str();
  }
}

std::optional<std::string> lockedDirectly(Node call) {
  const Node callee = calleeOf(call);
  StringRef name = lastName(callee);
  if (!name.consume_front("try_")) name.consume_front("blocking_");
  const bool isTimed = name.consume_back("_for") || name.consume_back("_until");
  for (const char* suffix : {"_owned", "_recursive", "_arc"}) name.consume_back(suffix);
  if (!llvm::is_contained({"lock", "read", "write", "lock_exclusive", "upgradable_read"}, name))
    return std::nullopt;
  const Nodes arguments = argumentsOf(call);
  if (callee.is("field_expression") && arguments.size() == (isTimed ? 1 : 0)) {
    std::string mutex = mutexName(callee["value"]);
    if (llvm::is_contained({"stdout", "stderr", "stdin"}, mutex)) return std::nullopt;
    return mutex;
  }
  if (arguments.size() == 1 && llvm::is_contained({"Mutex", "RwLock"}, lastName(callee["path"])))
    return mutexName(arguments.front());
  return std::nullopt;
}

/// Whether a type is a guard, or a struct with one.
bool isGuard(const TypeNames& type, const Items& items, const File& file) {
  return llvm::any_of(type, [&](StringRef name) {
    const Item* item = items.findType(name, file);
    return item != nullptr ? item->node["body"].text().contains("Guard<") : name.ends_with("Guard");
  });
}

std::optional<std::string> lockedBy(Node call, const Items& items, const Resolver& resolver,
                                    unsigned depth) {
  constexpr unsigned kMaxWrappers = 3;
  for (const FunctionIndex index : depth < kMaxWrappers ? resolver.call(call) : Targets()) {
    const Function& function = items.functions()[index];
    const Resolver inner(items, function);
    if (!isGuard(inner.namesIn(function.node["return_type"]), items, function.node.file()))
      continue;
    for (Nodes open = {function.body}; !open.empty();) {
      const Node node = open.pop_back_val();
      llvm::append_range(open, node.children());
      std::optional<std::string> mutex =
          node.is("call_expression") ? lockedBy(node, items, inner, depth + 1) : std::nullopt;
      if (!mutex) continue;
      // A helper that locks what it is given.
      for (const auto [parameter, argument] :
           llvm::zip(parametersOf(function.node), argumentsOf(call)))
        if (parameter["pattern"].text() == *mutex) return mutexName(argument);
      return mutex;
    }
  }
  return lockedDirectly(call);
}

}  // namespace

std::optional<std::string> mutexLockedBy(Node call, const Items& items, const Resolver& resolver) {
  return lockedBy(call, items, resolver, 0);
}

llvm::SmallVector<GuardSource> sourcesOf(Node expression, const Resolver& resolver) {
  llvm::SmallVector<GuardSource> sources;
  for (llvm::SmallVector<GuardSource> open = {{expression}}; !open.empty();) {
    const GuardSource source = open.pop_back_val();
    const Node node = source.node;
    const StringRef kind = node.kind();
    const auto follow = [&](Node part, Held held) { open.push_back({part, held}); };
    if (kind == "identifier") {
      sources.push_back(source);
    } else if (kind == "call_expression") {
      sources.push_back(source);
      const Node callee = calleeOf(node);
      if (callee.is("field_expression") && handsOn(lastName(callee)))
        follow(callee["value"], source.held);
      else if (llvm::is_contained({"Some", "Ok", "Box::new"}, callee.text()))
        follow(node["arguments"].first(), source.held);
      else if (callee.is("field_expression") &&
               llvm::is_contained({"then", "map"}, lastName(callee)))
        follow(node["arguments"].first()["body"], Held::Sometimes);
      else if (resolver.mayKeepArguments(node))
        for (const Node argument : argumentsOf(node))
          if (!argument.is("reference_expression")) follow(argument, source.held);
    } else if (kind == "block" && !node.children().empty()) {
      follow(node.children().back(), source.held);
    } else if (kind == "if_expression") {
      follow(node["consequence"], Held::Sometimes);
      follow(node["alternative"], Held::Sometimes);
    } else if (kind == "match_expression") {
      for (const Node arm : node["body"].children()) {
        // `Ok(guard) => guard`
        const Node value = arm["value"];
        if (value.is("identifier") && arm["pattern"].text().contains(value.text()))
          follow(node["value"], source.held);
        else
          follow(value, Held::Sometimes);
      }
    } else if (kind == "reference_expression") {
      open.push_back({node["value"], source.held, true});
    } else if (source.isBorrowed &&
               llvm::is_contained({"unary_expression", "field_expression", "index_expression",
                                   "parenthesized_expression"},
                                  kind)) {
      open.push_back({node.first(), source.held, true});
    } else if (kind == "field_initializer") {
      follow(node["value"], source.held);
    } else if (kind == "struct_expression") {
      follow(node["body"], source.held);
    } else if (llvm::is_contained(
                   {"try_expression", "await_expression", "parenthesized_expression", "else_clause",
                    "tuple_expression", "array_expression", "unsafe_block",
                    "field_initializer_list", "shorthand_field_initializer"},
                   kind) ||
               (kind == "expression_statement" && !node.text().ends_with(";"))) {
      for (const Node part : node.children()) follow(part, source.held);
    }
  }
  return sources;
}

}  // namespace vramscope::rust
