#include "rust/call_graph.h"

#include <llvm/Support/MathExtras.h>
#include <llvm/Support/SaveAndRestore.h>

#include "rust/guards.h"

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
};

bool isItem(StringRef kind) {
  return kind.ends_with("_item") || kind == "macro_definition" || kind == "use_declaration";
}

llvm::SmallVector<StringRef> namesBoundBy(Node pattern) {
  llvm::SmallVector<StringRef> names;
  for (Nodes open = {pattern}; !open.empty();) {
    const Node node = open.pop_back_val();
    if (node.is("identifier") && !llvm::isUpper(node.text().front())) names.push_back(node.text());
    llvm::append_range(open, node.children());
  }
  return names;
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
    if (kind == "closure_expression") return static_cast<void>(record(node, {walkClosure(node)}));
    if (kind == "identifier" || kind == "scoped_identifier") return noteName(node);
    if (kind == "macro_invocation") callMacro(node, lastName(node["macro"]));
    if (kind == "assignment_expression") return walkAssignment(node);
    if (kind == "if_expression" || kind == "while_expression" || kind == "for_expression" ||
        kind == "loop_expression")
      return walkControl(node);
    for (const Node child : node.children())
      if (child != node["macro"]) walk(child);
  }

  void dropTemporaries(size_t from) {
    from = std::min(from, guards_.size());
    guards_.erase(std::remove_if(guards_.begin() + static_cast<ptrdiff_t>(from), guards_.end(),
                                 [](const Guard& guard) { return guard.variable.empty(); }),
                  guards_.end());
  }

  void walkBlock(Node block) {
    const llvm::SaveAndRestore depth(block_, block_ + 1);
    const size_t outer = guards_.size();
    const Nodes statements = block.children();
    for (const Node statement : statements) {
      const size_t before = guards_.size();
      walk(statement);
      if (statement != statements.back() || statement.text().ends_with(";"))
        dropTemporaries(before);
    }
    // The block's value may be a guard, which lives on as a temporary.
    const auto yielded = sourcesOf(block);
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
         guards_.empty() ? llvm::SmallVector<GuardSource>() : sourcesOf(value))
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
      const FunctionIndex closure = walkClosure(value);
      closures_[names.front()] = closure;
      return;
    }
    walk(value);
    walk(let["alternative"]);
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
    const size_t before = guards_.size();
    const Node condition = node["condition"];
    walk(node["value"]);
    for (const StringRef name : namesBoundBy(node["pattern"])) resolver_.declare(name, {});
    const bool repeats = !node.is("if_expression");
    if (repeats) loops_.push_back(turnsOf(node));
    walk(condition);
    // The temporaries of `if let` live through its body; those of a plain condition do not.
    if (condition && !condition.kind().starts_with("let_")) dropTemporaries(before);
    const size_t tested = guards_.size();
    walk(node[repeats ? "body" : "consequence"]);
    if (repeats) loops_.pop_back();
    if (before < tested && tested <= guards_.size())
      guards_.erase(guards_.begin() + static_cast<ptrdiff_t>(before),
                    guards_.begin() + static_cast<ptrdiff_t>(tested));
    walk(node["alternative"]);
  }

  /// A closure or an async block is a function of its own.
  FunctionIndex walkClosure(Node closure) {
    const FunctionIndex index = out_.graph.names.size();
    out_.graph.names.push_back(function_.qualifiedName());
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
    Call call{.caller = current_, .at = node.location(), .turns = turnsFrom(0)};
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
  Targets functionsPassed(Node argument, bool spawned) {
    if (argument.is("reference_expression")) argument = argument["value"];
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
    const Targets passed = functionsPassed(argument, spawned);
    if (passed.empty()) return walk(argument);
    const bool repeats = receivers.empty() && callee.is("field_expression") &&
                         (name.contains("for_each") || name.contains("fold") ||
                          (name.ends_with("map") &&
                           (callee.text().contains("iter") || callee.text().contains(".."))));
    if (repeats) loops_.push_back(kManyTurns);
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
    callNamed(isMethod ? callee["field"] : node, name, isMethod, targets, [&] {
      std::vector<std::string> spelled;
      for (const Node argument : arguments) spelled.push_back(argument.spelling());
      return spelled;
    });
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
  unsigned block_ = 0;
  unsigned depth_ = 0;
};

}  // namespace

CallGraph buildCallGraph(const Items& items, llvm::function_ref<bool(StringRef)> isCuda) {
  Building out;
  for (const Function& function : items.functions())
    out.graph.names.push_back(function.qualifiedName());
  for (FunctionIndex index = 0; index < items.functions().size(); ++index)
    Walker(items, index, isCuda, out).run();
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
