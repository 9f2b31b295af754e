#include "rust/call_graph.h"

#include <llvm/ADT/StringSwitch.h>
#include <llvm/Support/MathExtras.h>
#include <llvm/Support/SaveAndRestore.h>

#include "rust/guards.h"
#include "support/resources.h"

namespace vramscope::rust {
namespace {

/// A function that is passed to another, and so runs under the locks which that one takes.
struct Passing {
  size_t call;  ///< The call of the passed function, where it is passed.
  Targets receivers;
};

struct Building {
  CallGraph graph;
  std::vector<Passing> passings;
  /// What each function holds where it calls one of its parameters.
  std::map<FunctionIndex, std::vector<Call>> callsOfParameters;
  /// The closures that are kept for later, and the calls of what is kept, with their arity.
  std::vector<std::pair<FunctionIndex, size_t>> stored;
  std::vector<std::pair<size_t, size_t>> callsOfStored;
};

bool isItem(StringRef kind) {
  return kind.ends_with("_item") || kind == "macro_definition" || kind == "use_declaration";
}

uint64_t turnsOf(Node loop) {
  const Nodes range = loop["value"].tokens();
  uint64_t low = 0;
  uint64_t high = 0;
  if (!loop["value"].is("range_expression") || range.size() != 3 ||
      range[0].text().getAsInteger(0, low) || range[2].text().getAsInteger(0, high) || high < low)
    return kManyTurns;
  return std::min(high - low + (range[1].is("..=") ? 1 : 0), kManyTurns);
}

/// The method of `std::ops` that an operator calls; empty for none.
StringRef methodOf(StringRef op) {
  return llvm::StringSwitch<StringRef>(op)
      .Case("+", "add")
      .Case("-", "sub")
      .Case("*", "mul")
      .Case("/", "div")
      .Case("%", "rem")
      .Case("&", "bitand")
      .Case("|", "bitor")
      .Case("^", "bitxor")
      .Case("<<", "shl")
      .Case(">>", "shr")
      .Default("");
}

/// Walks one function in the order of evaluation.
class Walker {
 public:
  Walker(const Items& items, FunctionIndex index, llvm::function_ref<bool(StringRef)> isCuda,
         Building& out)
      : items_(items),
        function_(items.functions()[index]),
        isCuda_(isCuda),
        out_(out),
        resolver_(items, function_),
        index_(index),
        current_(index) {}

  void run() {
    for (const Node parameter : parametersOf(function_.node))
      for (const StringRef name : namesBoundBy(parameter["pattern"])) {
        resolver_.declare(name, resolver_.namesIn(parameter["type"]));
        parameters_.push_back(name);
      }
    if (!function_.body.is("macro_definition")) return walk(function_.body);
    for (const Node rule : function_.body.children()) walk(rule["right"]);
  }

 private:
  struct Guard {
    LockState lock;
    Node takenBy;
    StringRef variable;  ///< Empty for a temporary.
    size_t loops = 0;    ///< How many were open when it was taken.
    unsigned block = 0;  ///< The depth of the block whose end releases it.
    unsigned droppedIn = 0;
  };

  void walk(Node node) {
    const llvm::SaveAndRestore depth(depth_, depth_ + 1);
    const StringRef kind = node.kind();
    if (!node || isItem(kind)) return;
    if (depth_ > kMaxDepth || kind == "ERROR") return scanTokens(node);
    if (kind == "token_tree")
      return node.expansion() ? walkBlock(node.expansion()) : scanTokens(node);
    if (kind == "block") return walkBlock(node);
    if (kind == "let_declaration" || kind == "let_condition") return walkLet(node);
    if (kind == "call_expression") return walkCall(node);
    if (kind == "closure_expression") return static_cast<void>(record(node, {walkStored(node)}));
    if (kind == "match_expression") return walkMatch(node);
    if (kind == "binary_expression" || kind == "compound_assignment_expr" ||
        kind == "unary_expression" || kind == "index_expression")
      return walkOperator(node);
    if (kind == "identifier" || kind == "scoped_identifier") return noteName(node);
    if (kind == "macro_invocation") callMacro(node, lastName(node["macro"]));
    if (kind == "assignment_expression") return walkAssignment(node);
    if (kind == "if_expression" || kind == "while_expression" || kind == "for_expression" ||
        kind == "loop_expression")
      return walkControl(node);
    for (const Node child : node.children())
      if (child != node["macro"]) walk(child);
  }

  void enter(Context::Kind kind, Node node, Node value = {}) {
    context_ = &out_.graph.contexts.emplace_back(context_, kind, node, value);
  }

  void walkOperator(Node node) {
    const Nodes operands = node.children();
    const StringRef op = node["operator"] ? node["operator"].text() : node.text().take_front();
    {
      const llvm::SaveAndRestore context(context_);
      for (const Node operand : operands) {
        walk(operand);
        if (op == "&&" || op == "||")
          enter(op == "&&" ? Context::Kind::Holds : Context::Kind::Fails, operand);
      }
    }
    const std::string method = node.is("index_expression")   ? "index"
                               : node.is("unary_expression") ? (op == "-"   ? "neg"
                                                                : op == "!" ? "not"
                                                                            : "deref")
                               : node.is("binary_expression")
                                   ? methodOf(op).str()
                                   : methodOf(op.drop_back()).str() + "_assign";
    if (operands.empty() || items_.functionsNamed(method).empty()) return;
    if (Targets targets = resolver_.operation(operands, method); !targets.empty())
      record(node, std::move(targets));
  }

  void walkMatch(Node match) {
    walk(match["value"]);
    for (const Node arm : match["body"].children()) {
      const llvm::SaveAndRestore context(context_);
      enter(Context::Kind::Arm, arm, match);
      enter(Context::Kind::Let, arm["pattern"].first(), match["value"]);
      walk(arm["pattern"]["condition"]);
      walkStatements(arm["value"],
                     arm["value"].is("block") ? arm["value"].children() : Nodes{arm["value"]});
    }
  }

  void dropTemporaries(size_t from) {
    from = std::min(from, guards_.size());
    guards_.erase(std::remove_if(guards_.begin() + static_cast<ptrdiff_t>(from), guards_.end(),
                                 [](const Guard& guard) { return guard.variable.empty(); }),
                  guards_.end());
  }

  void walkBlock(Node block) { walkStatements(block, block.children()); }

  void walkStatements(Node block, const Nodes& statements) {
    const llvm::SaveAndRestore context(context_);
    const llvm::SaveAndRestore depth(block_, block_ + 1);
    const size_t outer = guards_.size();
    for (const Node statement : statements) {
      const size_t before = guards_.size();
      walk(statement);
      if (statement != statements.back() &&
          llvm::any_of(std::array{"return", "break", "continue"},
                       [&](StringRef word) { return statement.text().contains(word); }))
        enter(Context::Kind::After, statement);
      if (statement != statements.back() || statement.text().ends_with(";"))
        dropTemporaries(before);
    }
    // The block's value may be a guard, which lives on as a temporary.
    const auto yielded =
        guards_.empty() ? llvm::SmallVector<GuardSource>() : sourcesOf(block, resolver_);
    const StringRef last = statements.empty() ? "" : statements.back().text();
    const bool leaves =
        last.starts_with("return") || last.starts_with("continue") || last.starts_with("panic!");
    for (size_t i = guards_.size(); i-- > 0;) {
      Guard& guard = guards_[i];
      if (guard.droppedIn == block_ && guard.block < block_) {
        guard.droppedIn = 0;
        if (!leaves) guard.lock.held = Held::Sometimes;
      }
      if (i < outer || guard.block < block_) continue;
      const auto* source =
          llvm::find_if(yielded, [&](const GuardSource& one) { return yields(one, guard); });
      if (source == yielded.end() || guard.droppedIn != 0) {
        guards_.erase(guards_.begin() + static_cast<ptrdiff_t>(i));
        continue;
      }
      guard.takenBy = source->node;
      guard.variable = "";
      guard.block = block_ - 1;
    }
  }

  static bool yields(const GuardSource& source, const Guard& guard) {
    return source.node == guard.takenBy ||
           (source.node.is("identifier") && source.node.text() == guard.variable);
  }

  /// Gives the guards that `value` yields to a variable.
  void bind(Node value, StringRef variable, unsigned block, Held held) {
    for (const GuardSource& source :
         guards_.empty() ? llvm::SmallVector<GuardSource>() : sourcesOf(value, resolver_))
      for (Guard& guard : guards_) {
        if (!yields(source, guard) || (value.is("reference_expression") && !guard.variable.empty()))
          continue;
        guard.variable = variable;
        guard.lock.name = variable.str();
        guard.block = block;
        if (source.held == Held::Sometimes || held == Held::Sometimes)
          guard.lock.held = Held::Sometimes;
        for (auto& [lock, holder] : out_.graph.locks)
          if (lock.acquired == guard.lock.acquired) lock.name = variable.str();
      }
  }

  void walkLet(Node let) {
    const Node value = let["value"];
    const llvm::SmallVector<StringRef> names = namesBoundBy(let["pattern"]);
    if (value.is("closure_expression") && names.size() == 1) {
      const FunctionIndex closure = walkStored(value);
      closures_[names.front()] = closure;
      return;
    }
    walk(value);
    if (let["alternative"]) {
      const llvm::SaveAndRestore context(context_);
      enter(Context::Kind::Fails, let);
      walk(let["alternative"]);
    }
    enter(Context::Kind::Let, let["pattern"], value);
    const TypeNames type = let["type"] ? resolver_.namesIn(let["type"]) : resolver_.typeOf(value);
    for (const StringRef name : names) {
      resolver_.declare(name, names.size() == 1 ? type : TypeNames());
      declaredIn_[name] = block_;
    }
    if (!names.empty()) bind(value, names.front(), block_, Held::Always);
  }

  void walkAssignment(Node assignment) {
    walk(assignment["right"]);
    walk(assignment["left"]);
    if (!assignment["left"].is("identifier") && !assignment["left"].is("field_expression")) return;
    const StringRef name = lastName(assignment["left"]);
    const unsigned block = std::max(declaredIn_.lookup(name), 1U);
    bind(assignment["right"], name, block, block == block_ ? Held::Always : Held::Sometimes);
  }

  void walkControl(Node node) {
    llvm::SaveAndRestore context(context_);
    const size_t before = guards_.size();
    const Node condition = node["condition"];
    walk(node["value"]);
    for (const StringRef name : namesBoundBy(node["pattern"])) resolver_.declare(name, {});
    const bool repeats = !node.is("if_expression");
    if (repeats) {
      loops_.push_back(turnsOf(node));
      enter(Context::Kind::Loop, node);
      if (node["pattern"]) enter(Context::Kind::Let, node["pattern"], node["value"]);
    }
    walk(condition);
    // The temporaries of `if let` live through its body; those of a plain condition do not.
    if (condition && !condition.kind().starts_with("let_")) dropTemporaries(before);
    const size_t tested = guards_.size();
    if (!repeats) enter(Context::Kind::Holds, condition);
    walk(node[repeats ? "body" : "consequence"]);
    if (repeats) loops_.pop_back();
    // Before the edition of 2024, they live through its `else` too.
    const auto release = [&](bool temporariesToo) {
      for (size_t i = std::min(tested, guards_.size()); i-- > before;)
        if (temporariesToo || !guards_[i].variable.empty())
          guards_.erase(guards_.begin() + static_cast<ptrdiff_t>(i));
    };
    const size_t all = guards_.size();
    release(node.file().source().edition >= 2024);
    const size_t kept = tested - std::min(tested, all - guards_.size());
    context_ = context.get();
    enter(Context::Kind::Fails, condition);
    walk(node["alternative"]);
    if (before < kept && kept <= guards_.size())
      guards_.erase(guards_.begin() + static_cast<ptrdiff_t>(before),
                    guards_.begin() + static_cast<ptrdiff_t>(kept));
  }

  FunctionIndex walkStored(Node closure) {
    const FunctionIndex index = walkClosure(closure);
    out_.stored.emplace_back(index, closure["parameters"].children().size());
    return index;
  }

  /// A closure or an async block is a function of its own.
  FunctionIndex walkClosure(Node closure) {
    const FunctionIndex index = out_.graph.names.size();
    out_.graph.names.push_back(function_.qualifiedName());
    out_.graph.holders.push_back(index_);
    const llvm::SaveAndRestore context(context_);
    enter(Context::Kind::Closure, closure);
    const llvm::SaveAndRestore current(current_, index);
    const llvm::SaveAndRestore guards(guards_, {});
    const llvm::SaveAndRestore loops(loops_, {});
    for (const Node parameter : closure["parameters"].children())
      for (const StringRef name :
           namesBoundBy(parameter["pattern"] ? parameter["pattern"] : parameter))
        resolver_.declare(name, resolver_.namesIn(parameter["type"]));
    walk(closure["body"] ? closure["body"] : closure.first());
    return index;
  }

  Call here(Node node) const {
    Call call{.caller = current_,
              .at = node.location(),
              .node = node,
              .context = context_,
              .turns = turnsFrom(0)};
    for (const Guard& guard : guards_)
      if (guard.droppedIn == 0) call.held.push_back({guard.lock, turnsFrom(guard.loops)});
    return call;
  }

  uint64_t turnsFrom(size_t loop) const {
    uint64_t turns = 1;
    for (; loop < loops_.size(); ++loop) turns = llvm::SaturatingMultiply(turns, loops_[loop]);
    return turns;
  }

  Call& record(Node node, Targets targets) {
    Call& call = out_.graph.calls.emplace_back(here(node));
    call.targets = std::move(targets);
    return call;
  }

  /// The symbol of a function outside Rust that `path` names, if it does.
  std::optional<std::string> symbolOf(StringRef name, const File& file, const Targets& own) const {
    name = items_.original(name, file);
    const Import* import = items_.findImport(name, file);
    // A wrapper with the same name, as in `fn prove() { ffi::prove() }`, is called by the others.
    const bool shadowed = llvm::any_of(own, [&](FunctionIndex one) { return one != index_; });
    if (import != nullptr && !shadowed)
      return import->symbol.empty() ? name.str() + "!" : import->symbol;
    if (own.empty() && isCuda_(name)) return name.str();
    return std::nullopt;
  }

  void callNamed(Node at, StringRef name, bool isMethod, Targets targets,
                 llvm::function_ref<std::vector<std::string>()> arguments) {
    if (!isMethod && closures_.contains(name)) targets = {closures_.lookup(name)};
    if (!isMethod && llvm::is_contained(parameters_, name))
      out_.callsOfParameters[index_].push_back(here(at));
    const std::optional<std::string> symbol =
        !isMethod || isCuda_(name) ? symbolOf(name, at.file(), targets) : std::nullopt;
    if (symbol) {
      Call& call = record(at, {});
      call.symbol = *symbol;
      call.arguments = arguments();
    } else if (!targets.empty()) {
      record(at, std::move(targets));
    }
  }

  void callMacro(Node at, StringRef name) {
    const llvm::ArrayRef<FunctionIndex> macros = items_.functionsNamed(name.str() + "!");
    if (!macros.empty()) record(at, Targets(macros));
  }

  void noteName(Node name) {
    if (resolver_.isVariable(name.text())) return;
    const Targets targets =
        closures_.contains(name.text()) ? Targets{closures_.lookup(name.text())} : Targets();
    if (const auto symbol =
            symbolOf(lastName(name), name.file(), resolver_.function(name.text()))) {
      Call& call = record(name, {});
      call.symbol = *symbol;
      call.onlyNamed = true;
    } else if (!targets.empty()) {
      record(name, targets);
    }
  }

  /// The functions that an argument is, if it is one.
  Targets functionsPassed(Node argument, bool spawned, bool isKept) {
    if (argument.is("reference_expression")) argument = argument["value"];
    if (argument.is("closure_expression") && isKept) return {walkStored(argument)};
    if (argument.is("closure_expression") || (spawned && argument.is("async_block")))
      return {walkClosure(argument)};
    const StringRef name = argument.text();
    if (argument.is("identifier") && closures_.contains(name)) return {closures_.lookup(name)};
    if ((argument.is("identifier") && !resolver_.isVariable(name)) ||
        argument.is("scoped_identifier"))
      return resolver_.function(name);
    return {};
  }

  void pass(Node argument, Node callee, const Targets& receivers) {
    const StringRef name = lastName(callee);
    // A scope's threads end with it, and `spawn_blocking` is awaited as a rule.
    const bool spawned = name == "spawn" || name == "spawn_local";
    const bool scoped = callee["value"].is("identifier") &&
                        llvm::is_contained({"s", "scope"}, callee["value"].text());
    const Targets passed = functionsPassed(
        argument, spawned, llvm::is_contained({"new", "Some", "push", "insert", "set"}, name));
    if (passed.empty()) return walk(argument);
    const bool repeats = receivers.empty() && callee.is("field_expression") &&
                         (name.contains("for_each") || name.contains("fold") ||
                          (name.ends_with("map") &&
                           (callee.text().contains("iter") || callee.text().contains(".."))));
    const llvm::SaveAndRestore context(context_);
    if (repeats) {
      loops_.push_back(kManyTurns);
      enter(Context::Kind::Loop, callee);
    } else if (receivers.empty() && callee.is("field_expression") && !spawned &&
               !llvm::is_contained({"install", "scope", "with", "block_on"}, name)) {
      enter(name == "then" ? Context::Kind::Holds : Context::Kind::Passed,
            name == "then" ? callee["value"] : callee);
    }
    out_.passings.push_back({out_.graph.calls.size(), receivers});
    Call& call = record(argument, passed);
    call.detached = spawned && !scoped;
    call.once =
        name.starts_with("get_or_") ? name.ends_with("init") : name.starts_with("call_once");
    if (repeats) loops_.pop_back();
  }

  void walkCall(Node node) {
    const Node callee = calleeOf(node);
    const bool isMethod = callee.is("field_expression");
    if (!callee.kind().ends_with("identifier")) walk(isMethod ? callee["value"] : callee);
    const Nodes arguments = argumentsOf(node);
    const Targets targets = resolver_.call(node);
    const StringRef name = lastName(callee);
    for (const Node argument : arguments) pass(argument, callee, targets);
    if (!targets.empty()) out_.graph.targetsOf[node.id()] = targets;
    const size_t firstCall = out_.graph.calls.size();
    if (callee.is("identifier") ? resolver_.isVariable(name) && !closures_.contains(name) &&
                                      !llvm::is_contained(parameters_, name)
                                : !isMethod && !callee.is("scoped_identifier")) {
      out_.callsOfStored.emplace_back(firstCall, arguments.size());
      record(node, {});
    }
    callNamed(isMethod ? callee["field"] : node, name, isMethod, targets, [&] {
      std::vector<std::string> spelled;
      for (const Node argument : arguments) spelled.push_back(argument.spelling());
      return spelled;
    });
    for (Call& call : llvm::drop_begin(out_.graph.calls, firstCall)) call.node = node;
    if (const StringRef crate = targets.empty() && firstCall == out_.graph.calls.size()
                                    ? resolver_.gpuCrateOf(node, gpuCrates())
                                    : "";
        !crate.empty()) {
      Call& call = record(node, {});
      call.symbol = name.str();
      call.crate = crate;
    }
    // A container keeps the guard that it is given.
    if (isMethod && !arguments.empty() && (name.starts_with("push") || name == "insert")) {
      const StringRef container = lastName(callee["value"]);
      bind(arguments.back(), container, std::max(declaredIn_.lookup(container), 1U),
           Held::Sometimes);
    }
    if (name == "drop" && arguments.size() == 1)
      for (Guard& guard : guards_)
        if (guard.variable == arguments.front().text() && guard.droppedIn == 0)
          guard.droppedIn = block_;
    if (const std::optional<std::string> mutex = mutexLockedBy(node, items_, resolver_))
      take(node, *mutex, Held::Always);
  }

  void take(Node at, const std::string& mutex, Held held) {
    guards_.push_back({{mutex, mutex, held, at.location()}, at, "", loops_.size(), block_});
    out_.graph.locks.emplace_back(guards_.back().lock, current_);
  }

  /// In a macro's arguments, which need not be Rust, a name before a parenthesis is a call.
  void scanTokens(Node tree) {
    const size_t before = guards_.size();
    const Nodes tokens = tree.tokens();
    const auto at = [&](size_t i) { return i < tokens.size() ? tokens[i] : Node(); };
    for (size_t i = 0; i < tokens.size(); ++i) {
      const Node token = tokens[i];
      if (!token.is("identifier")) {
        if (depth_ < 2 * kMaxDepth) walk(token);
        continue;
      }
      const bool isMethod = at(i - 1).text().ends_with(".");
      if (at(i + 1).text() == "!") callMacro(token, token.text());
      if (!at(i + 1).text().starts_with("(")) {
        if (!isMethod) noteName(token);
        continue;
      }
      if (at(i - 1).text() == "fn") continue;
      std::vector<std::string> arguments = splitArguments(at(i + 1));
      const std::string path =
          (at(i - 1).text() == "::" ? at(i - 2).text().str() + "::" : "") + token.text().str();
      callNamed(token, token.text(), isMethod,
                isMethod ? resolver_.method(
                               resolver_.typeOf(at(i - 3).text() == "." ? Node() : at(i - 2)),
                               token.text(), arguments.size())
                         : resolver_.function(path),
                [&] { return arguments; });
      if (isMethod && token.text() == "lock" && arguments.empty())
        take(token, at(i - 2).text().str(), Held::Sometimes);
    }
    dropTemporaries(before);
  }

  static std::vector<std::string> splitArguments(Node tree) {
    std::vector<std::string> arguments;
    const char* start = nullptr;
    const Nodes tokens = tree.tokens();
    for (const Node token : llvm::drop_begin(tokens, tokens.empty() ? 0 : 1)) {
      const bool ends = token.text() == "," || token == tokens.back();
      if (ends && start != nullptr)
        arguments.push_back(StringRef(start, token.text().data() - start).trim().str());
      if (ends || start == nullptr) start = ends ? nullptr : token.text().data();
    }
    return arguments;
  }

  const Items& items_;
  const Function& function_;
  llvm::function_ref<bool(StringRef)> isCuda_;
  Building& out_;
  Resolver resolver_;
  FunctionIndex index_;
  FunctionIndex current_;  ///< The function, or the closure within it.
  llvm::SmallVector<StringRef> parameters_;
  llvm::StringMap<FunctionIndex> closures_;
  llvm::StringMap<unsigned> declaredIn_;
  std::vector<Guard> guards_;
  std::vector<uint64_t> loops_;
  const Context* context_ = nullptr;
  unsigned block_ = 0;
  unsigned depth_ = 0;
};

}  // namespace

llvm::SmallVector<StringRef> namesBoundBy(Node pattern) {
  llvm::SmallVector<StringRef> names;
  for (Nodes open = {pattern}; !open.empty();) {
    const Node node = open.pop_back_val();
    if (node.is("identifier") && !llvm::isUpper(node.text().front())) names.push_back(node.text());
    llvm::append_range(open, node.children());
  }
  return names;
}

llvm::ArrayRef<StringRef> gpuCrates() {
  static const llvm::SmallVector<StringRef> kCrates = [] {
    llvm::SmallVector<StringRef> lines;
    StringRef(resource("rust-gpu-crates.txt")).split(lines, '\n', -1, false);
    llvm::erase_if(lines, [](StringRef line) { return line.starts_with("#"); });
    return lines;
  }();
  return kCrates;
}

CallGraph buildCallGraph(const Items& items, llvm::function_ref<bool(StringRef)> isCuda) {
  Building out;
  for (const auto [index, function] : llvm::enumerate(items.functions())) {
    out.graph.names.push_back(function.qualifiedName());
    out.graph.holders.push_back(index);
  }
  for (FunctionIndex index = 0; index < items.functions().size(); ++index)
    Walker(items, index, isCuda, out).run();
  for (const auto [call, arity] : out.callsOfStored)
    for (const auto [closure, takes] : out.stored)
      if (const auto crateOf = [&](FunctionIndex one) -> const std::string& {
            return items.functions()[out.graph.holders[one]].node.file().source().crate;
          };
          takes == arity && (!out.graph.calls[call].held.empty() ||
                             crateOf(closure) == crateOf(out.graph.calls[call].caller)))
        out.graph.calls[call].targets.push_back(closure);
  for (const Passing& passing : out.passings) {
    std::vector<Holding>& held = out.graph.calls[passing.call].held;
    for (const FunctionIndex receiver : passing.receivers)
      for (const Call& call : out.callsOfParameters[receiver])
        for (const Holding& holding : call.held)
          if (llvm::none_of(
                  held, [&](const Holding& one) { return one.lock.mutex == holding.lock.mutex; }))
            held.push_back(holding);
  }
  return std::move(out.graph);
}

}  // namespace vramscope::rust
