#include "rust/frequency.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSwitch.h>
#include <llvm/Support/SaveAndRestore.h>
#include <llvm/Support/xxhash.h>

namespace vramscope::rust {
namespace {

using Kind = Context::Kind;

/// A hash of code that comments and blanks do not change.
uint64_t hashOf(llvm::ArrayRef<Node> code) {
  std::string text;
  for (Nodes open(code); !open.empty();) {
    const Node node = open.pop_back_val();
    const Nodes tokens = node.tokens();
    if (tokens.empty() || node.kind().ends_with("literal"))
      text += node.text();
    else
      llvm::append_range(open, tokens);
  }
  return llvm::xxh3_64bits(text);
}

/// The statements of a function that assign to a variable, with the control around them.
Nodes assignmentsTo(StringRef variable, Node body) {
  const auto assigns = [&](Node statement) {
    for (Nodes open = {statement}; !open.empty();) {
      const Node node = open.pop_back_val();
      if (node.kind().contains("assignment") && node["left"].text() == variable) return true;
      llvm::append_range(open, node.children());
    }
    return false;
  };
  Nodes statements = body.children();
  llvm::erase_if(statements, std::not_fn(assigns));
  return statements;
}

}  // namespace

Times Frequency::of(const Call& call, const std::string& mutex) {
  const FormulaId later = routesTo(call, mutex, false);
  return {routesTo(call, mutex, true), later, later};
}

FormulaId Frequency::routesTo(const Call& call, const std::string& mutex, bool isFirst) {
  if (call.once && !isFirst) return 0;
  FormulaId entries = 1;
  if (llvm::none_of(call.held, [&](const Holding& one) { return one.lock.mutex == mutex; })) {
    // A recursion adds no route of its own.
    const auto [known, isNew] = entered_.try_emplace({call.caller, mutex, isFirst}, 0);
    FormulaId sum = 0;
    for (const Call* caller :
         isNew ? routes_.callersOf(call.caller) : llvm::ArrayRef<const Call*>())
      if (routes_.around(*caller).contains(mutex))
        sum = formulas_.add(sum, routesTo(*caller, mutex, isFirst));
    entries = isNew ? known->second = sum : known->second;
  }
  const FormulaId times = formulas_.times(entries, timesAt({call.caller, call.context}));
  return call.once ? formulas_.choose(times, 1, 0) : times;
}

FormulaId Frequency::timesAt(Where where) {
  llvm::SmallVector<const Context*> chain;
  const Context* outermost = where.context;
  for (; outermost != nullptr && outermost->kind != Kind::Closure && !times_.contains(outermost);
       outermost = outermost->outer)
    chain.push_back(outermost);
  FormulaId times = times_.lookup_or(outermost, 1);
  for (const Context* step : llvm::reverse(chain)) {
    const Where outside{where.function, step->outer};
    if (step->kind == Kind::Holds)
      times = formulas_.choose(valueOf(step->node, outside), times, 0);
    else if (step->kind == Kind::Fails)
      times = formulas_.choose(valueOf(step->node, outside), 0, times);
    else if (step->kind == Kind::Arm)
      times = formulas_.choose(takes(step->node, step->value, outside), times, 0);
    else if (step->kind == Kind::After)
      times = formulas_.choose(leaves(step->node, outside), 0, times);
    else if (step->kind == Kind::Passed)
      times = formulas_.both(formulas_.function(lastName(step->node).str(),
                                                valueOf(step->node["value"], outside), 0, 1),
                             times);
    else if (step->kind == Kind::Loop)
      times = formulas_.times(turnsOf(step->node, outside), times);
    times_[step] = times;
  }
  return times;
}

FormulaId Frequency::turnsOf(Node loop, Where where) {
  const Node items =
      loop["value"].is("parenthesized_expression") ? loop["value"].first() : loop["value"];
  const Nodes range = items.tokens();
  if (!items.is("range_expression") || range.size() != 3) {
    const FormulaId over =
        valueOf(loop.is("while_expression") ? loop["condition"] : loop["value"], where);
    return formulas_.turns({over, leaves(loop["body"], where)});
  }
  const FormulaId last = formulas_.add(valueOf(range[2], where), range[1].is("..=") ? 1 : 0);
  const FormulaId span = formulas_.subtract(last, valueOf(range[0], where));
  const FormulaId isEmpty = formulas_.less(span, 1);
  return formulas_.make(FormulaOp::Unless, formulas_.choose(isEmpty, 0, span),
                        formulas_.valueOf(isEmpty) ? 0 : isEmpty);
}

FormulaId Frequency::takes(Node arm, Node match, Where where) {
  const FormulaId value = valueOf(match["value"], where);
  FormulaId open = 1;
  for (const Node other : match["body"].children()) {
    const FormulaId fits = matches(other["pattern"], value, where);
    if (other == arm) return formulas_.both(open, fits);
    open = formulas_.choose(fits, 0, open);
  }
  return open;
}

FormulaId Frequency::matches(Node pattern, FormulaId value, Where where) {
  if (pattern.is("match_pattern")) {
    const Node guard = pattern["condition"];
    return formulas_.both(matches(pattern.tokens().front(), value, where),
                          guard ? valueOf(guard, where) : 1);
  }
  if (pattern.is("_") || (pattern.is("identifier") && !namesBoundBy(pattern).empty())) return 1;
  if (pattern.is("integer_literal") || pattern.is("boolean_literal"))
    return formulas_.make(FormulaOp::Equal, value, valueOf(pattern, where));
  if (pattern.is("or_pattern")) {
    FormulaId any = 0;
    for (const Node one : pattern.children())
      any = formulas_.either(matches(one, value, where), any);
    return any;
  }
  const bool onlyBinds = pattern.is("tuple_struct_pattern") &&
                         namesBoundBy(pattern).size() + 1 == pattern.children().size();
  const std::string name = onlyBinds ? lastName(pattern["type"]).str() : pattern.spelling();
  const bool isOther = name == "None" || name == "Err";
  const FormulaId fits = formulas_.function("a match of " + (name == "None"  ? "Some"
                                                             : name == "Err" ? "Ok"
                                                                             : name),
                                            value, 0, 1);
  return isOther ? formulas_.negation(fits) : fits;
}

FormulaId Frequency::leaves(Node statement, Where where, bool isInLoop) {
  const llvm::SaveAndRestore depth(depth_, depth_ + 1);
  const StringRef kind = statement.kind();
  if (!statement || depth_ > kMaxDepth || kind == "closure_expression" || kind.ends_with("_item"))
    return 0;
  if (kind == "return_expression") return statement.first().text().starts_with("Err(") ? 0 : 1;
  if (kind == "break_expression" || kind == "continue_expression") return isInLoop ? 0 : 1;
  if (kind == "if_expression" || (kind == "let_declaration" && statement["alternative"])) {
    const FormulaId then = leaves(statement["consequence"], where, isInLoop);
    const FormulaId otherwise = leaves(statement["alternative"], where, isInLoop);
    if (then == otherwise) return then;
    return formulas_.choose(
        valueOf(kind == "if_expression" ? statement["condition"] : statement, where), then,
        otherwise);
  }
  const bool isMatch = kind == "match_expression";
  isInLoop |= kind == "for_expression" || kind == "while_expression" || kind == "loop_expression";
  FormulaId any = 0;
  for (const Node part : (isMatch ? statement["body"] : statement).children())
    if (const FormulaId left = leaves(part, where, isInLoop); left != 0)
      any = formulas_.either(isMatch ? formulas_.both(takes(part, statement, where), left) : left,
                             any);
  return any;
}

FormulaId Frequency::valueOf(Node expression, Where where) {
  const llvm::SaveAndRestore depth(depth_, depth_ + 1);
  if (!expression) return 0;
  if (const auto known = values_.find(expression.id()); known != values_.end())
    return known->second;
  // A constant or a parameter may lead back to itself.
  values_[expression.id()] = 0;
  const FormulaId value = depth_ > kMaxDepth
                              ? unknown("a deep expression", formulas_.number(hashOf(expression)))
                              : valueOfOperation(expression, where);
  return values_[expression.id()] = value;
}

FormulaId Frequency::valueOfOperation(Node operation, Where where) {
  const StringRef kind = operation.kind();
  const StringRef text = operation.text();
  if (kind == "boolean_literal") return text == "true" ? 1 : 0;
  if (kind == "integer_literal") {
    std::string digits = text.take_until([](char c) { return c == 'u' || c == 'i'; }).str();
    std::erase(digits, '_');
    if (uint64_t number = 0; !StringRef(digits).getAsInteger(0, number))
      return formulas_.number(number);
  }
  if (kind == "identifier" || kind == "self") return valueOfVariable(operation, where);
  if (kind == "let_condition" || kind == "let_declaration")
    return matches(operation["pattern"], valueOf(operation["value"], where), where);
  if (kind == "reference_expression" || kind == "type_cast_expression")
    return valueOf(operation["value"], where);
  if (kind == "parenthesized_expression" || (kind == "unary_expression" && text.starts_with("*")))
    return valueOf(operation.first(), where);
  if (kind == "unary_expression" && text.starts_with("!"))
    return formulas_.negation(valueOf(operation.first(), where));
  if (kind == "field_expression")
    if (FormulaNode owner = formulas_[valueOf(operation["value"], where)];
        owner.op == FormulaOp::Input) {
      owner.name += "." + operation["field"].text().str();
      owner.shape += operation["field"].text();
      return formulas_.make(std::move(owner));
    }
  if (kind != "binary_expression") return opaque(operation, where);
  const FormulaId a = valueOf(operation["left"], where);
  const FormulaId b = valueOf(operation["right"], where);
  const StringRef op = operation["operator"].text();
  if (op == "&&") return formulas_.both(a, b);
  if (op == "||") return formulas_.either(a, b);
  const std::optional<FormulaOp> plain = llvm::StringSwitch<std::optional<FormulaOp>>(op)
                                             .Case("+", FormulaOp::Add)
                                             .Case("-", FormulaOp::Subtract)
                                             .Case("*", FormulaOp::Multiply)
                                             .Case("/", FormulaOp::Divide)
                                             .Case("%", FormulaOp::Remainder)
                                             .Cases({"==", "!="}, FormulaOp::Equal)
                                             .Cases({"<", ">", "<=", ">="}, FormulaOp::Less)
                                             .Default(std::nullopt);
  if (!plain) return opaque(operation, where);
  const FormulaId value =
      op == ">" || op == "<=" ? formulas_.make(*plain, b, a) : formulas_.make(*plain, a, b);
  return op == "!=" || op == "<=" || op == ">=" ? formulas_.negation(value) : value;
}

FormulaId Frequency::valueOfVariable(Node name, Where where) {
  const FunctionIndex index = graph_.holders[where.function];
  const Function& function = items_.functions()[index];
  for (const Context* step = where.context; step != nullptr; step = step->outer) {
    const auto bound =
        step->kind == Kind::Let ? namesBoundBy(step->node) : llvm::SmallVector<StringRef>();
    const auto* const found = llvm::find(bound, name.text());
    if (found == bound.end()) continue;
    FormulaId value = valueOf(step->value, {where.function, step->outer});
    if (!step->node.is("identifier"))
      value = unknown("a part of a value", {value, formulas_.number(found - bound.begin())});
    const Nodes changes = assignmentsTo(name.text(), function.body);
    return changes.empty() ? value
                           : unknown(name.text().str(), {value, formulas_.number(hashOf(changes))});
  }
  for (const auto [position, parameter] : llvm::enumerate(parametersOf(function.node)))
    if (llvm::is_contained(namesBoundBy(parameter["pattern"]), name.text()))
      return valueOfParameter(index, position, parameter);
  if (const Item* item = items_.findValue(name.text(), name.file()))
    return item->node.is("const_item")
               ? valueOf(item->node["value"], {index, nullptr})
               : unknown("a static", valueOf(item->node["value"], {index, nullptr}));
  return formulas_.make(
      {.op = FormulaOp::Input, .high = toNumber(kMostTurns), .name = name.text().str()});
}

FormulaId Frequency::valueOfParameter(FunctionIndex function, size_t position, Node parameter) {
  llvm::SmallSetVector<FormulaId, 4> passed;
  for (const Call* call : routes_.callersOf(function))
    if (!routes_.around(*call).empty()) {
      const Nodes arguments = argumentsOf(call->node);
      const size_t arity = items_.functions()[function].arity;
      passed.insert(arguments.size() >= arity
                        ? valueOf(arguments[arguments.size() - arity + position],
                                  {call->caller, call->context})
                        : unknown("an argument", {}));
    }
  if (passed.size() == 1) return passed.front();
  if (!passed.empty()) return unknown("an argument", passed.getArrayRef());
  const StringRef type = parameter["type"].text();
  const bool isSigned = type.starts_with("i") && type.size() <= 5;
  return formulas_.make({.op = FormulaOp::Input,
                         .low = toNumber(isSigned ? -kMostTurns : 0),
                         .high = toNumber(type == "bool" ? 1 : kMostTurns),
                         .name = llvm::join(namesBoundBy(parameter["pattern"]), " "),
                         .shape = std::to_string(position)});
}

FormulaId Frequency::opaque(Node node, Where where) {
  const Nodes tokens = node.tokens();
  if (tokens.empty() || node.kind().ends_with("literal") || node.is("scoped_identifier") ||
      node.is("macro_invocation"))
    return unknown(node.spelling(), {});
  std::string name;
  llvm::SmallVector<FormulaId> values;
  if (node.is("call_expression")) {
    // What the project's own function gives depends on its code.
    Nodes bodies;
    const Node callee = calleeOf(node);
    for (const FunctionIndex index : graph_.targetsOf.lookup(node.id()))
      bodies.push_back(items_.functions()[index].body);
    name = lastName(callee).str() + "()";
    if (!bodies.empty()) values.push_back(formulas_.number(hashOf(bodies)));
    if (callee.is("field_expression")) values.push_back(valueOf(callee["value"], where));
    for (const Node argument : argumentsOf(node)) values.push_back(valueOf(argument, where));
    return unknown(name, values);
  }
  for (const Node token : tokens)
    if (token.is("identifier") || token.is("self") || !token.tokens().empty())
      values.push_back(valueOf(token, where));
    else
      name += token.text();
  return unknown(name, values);
}

FormulaId Frequency::unknown(std::string name, llvm::ArrayRef<FormulaId> values) {
  return formulas_.function(std::move(name), values, -kMostTurns, kMostTurns);
}

}  // namespace vramscope::rust
