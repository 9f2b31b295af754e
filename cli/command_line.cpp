#include "cli/command_line.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Config/llvm-config.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <csignal>
#include <sstream>

#include "cli/command_table.h"
#include "cli/output.h"
#include "cli/terminal.h"
#include "support/error.h"
#include "support/fault.h"
#include "support/resources.h"
#include "support/suggest.h"
#include "support/text.h"

namespace vramscope {
namespace {

constexpr const char* kFooter = R"(Examples:
  vramscope map .                        what is allocated, how large, and inside which lock
  vramscope lint .                       leaks and lifetime bugs
  vramscope check . --base origin/main   stop new allocations inside a lock
  vramscope COMMAND --help               a command's options

Exit status: 0 done and passed; 1 the gate, lint, budget or confirmation failed;
2 the job could not be done.)";

/// Its value may be empty, or look like options.
constexpr llvm::StringLiteral kVerbatimOption = "--args";

/// Spells that option's value in hex, so that no part of the parser takes it for anything else.
void protectVerbatim(std::vector<std::string>& arguments) {
  for (size_t i = 0; i < arguments.size() && arguments[i] != "--"; ++i) {
    const auto [name, value] = llvm::StringRef(arguments[i]).split('=');
    if (name != kVerbatimOption) continue;
    if (name.size() < arguments[i].size()) {
      arguments[i] = name.str() + "=x" + llvm::toHex(value);
    } else if (++i < arguments.size()) {
      arguments[i] = "x" + llvm::toHex(arguments[i]);
    }
  }
}

std::string usageOf(const CommandSpec& command) {
  std::string usage = "vramscope " + std::string(command.name);
  for (const OperandSpec& operand : command.operands) {
    const std::string name(operand.name);
    usage += operand.byDefault.empty() ? " " + name : " [" + name + "]";
  }
  if (!command.options.empty()) usage += " [OPTIONS]";
  if (!command.rest.empty()) usage += " [-- " + std::string(command.rest) + "]";
  return usage;
}

class HelpFormatter : public CLI::Formatter {
 public:
  HelpFormatter() { column_width(32); }

  std::string make_usage(const CLI::App* app, std::string /*name*/) const override {
    for (const CommandSpec& command : commandTable())
      if (command.name == app->get_name()) return "Usage: " + usageOf(command) + "\n";
    return "Usage: vramscope COMMAND [OPTIONS]\n";
  }

  std::string make_option_opts(const CLI::Option* option) const override {
    return option->get_positional() || option->get_type_name().empty()
               ? ""
               : " " + option->get_type_name();
  }
};

void addOption(CLI::App& parser, const CommandSpec& command, const OptionSpec& spec) {
  std::string names(spec.name);
  if (!spec.shortName.empty()) names = std::string(spec.shortName) + "," + names;
  std::string help(spec.help);
  if (spec.name == "--format")
    help = formatList(command) + "; default: " + formatName(command.formats.front());
  CLI::Option* option = spec.value.empty() ? parser.add_flag(names) : parser.add_option(names);
  option->description(help)->take_all();
  if (!spec.value.empty()) option->type_name(std::string(spec.value));
}

void addCommand(CLI::App& app, const CommandSpec& command) {
  CLI::App& parser = *app.add_subcommand(std::string(command.name), std::string(command.summary));
  parser.group("Commands")->footer("Examples:\n" + std::string(command.examples))->allow_extras();
  for (const OptionSpec& option : command.options) addOption(parser, command, option);
}

[[noreturn]] void failUsage(const CommandSpec& command, const std::string& problem) {
  throw UserError(problem + "\n  Usage: " + usageOf(command) + "\n  See `vramscope " +
                  std::string(command.name) + " --help`.");
}

[[noreturn]] void failUnknownOption(const CommandSpec& command, llvm::StringRef word) {
  const std::string name = word.split('=').first.str();
  std::vector<std::string> known;
  known.reserve(command.options.size());
  for (const OptionSpec& option : command.options) known.emplace_back(option.name);
  std::string problem = "`" + std::string(command.name) + "` has no option " + name;
  const bool isCompilerFlag = !command.rest.empty() && !word.starts_with("--");
  if (!isCompilerFlag && !nearMatches(name, known).empty())
    problem += "; " + suggest(name, known);
  else if (!command.rest.empty())
    problem += "; put " + llvm::StringRef(command.rest).lower() + " after `--`";
  failUsage(command, problem);
}

std::vector<std::string> readOperands(const CommandSpec& command, std::vector<std::string> words) {
  for (const std::string& word : words)
    if (word.starts_with('-') && word != "-") failUnknownOption(command, word);
  if (words.size() > command.operands.size())
    failUsage(command, "`" + words[command.operands.size()] + "` is one argument too many");
  for (const OperandSpec& operand : llvm::drop_begin(command.operands, words.size())) {
    if (operand.byDefault.empty())
      failUsage(command, std::string(operand.name) +
                             " is missing: " + llvm::StringRef(operand.help).lower());
    words.emplace_back(operand.byDefault);
  }
  return words;
}

Invocation readInvocation(const CommandSpec& command, const CLI::App& parser,
                          std::vector<std::string> rest) {
  Invocation invocation{.operands = readOperands(command, parser.remaining()),
                        .rest = std::move(rest)};
  if (command.rest.empty() && !invocation.rest.empty())
    failUsage(command, "`" + std::string(command.name) + "` takes nothing after `--`");
  for (const OptionSpec& option : command.options) {
    const std::string name(option.name);
    for (const std::string& value : parser.get_option(name)->results()) {
      if (name == kVerbatimOption) {
        option.apply(invocation, llvm::fromHex(llvm::StringRef(value).drop_front()));
        continue;
      }
      if (value.empty() || (!option.value.empty() && value.starts_with("--")))
        failUsage(command, name + " needs a value: " + std::string(option.value));
      option.apply(invocation, value);
    }
  }
  checkOutputs(command, invocation);
  return invocation;
}

void checkCommandName(const std::vector<std::string>& arguments) {
  if (arguments.empty() || arguments.front().starts_with('-')) return;
  std::vector<std::string> names;
  for (const CommandSpec& command : commandTable()) names.emplace_back(command.name);
  if (!llvm::is_contained(names, arguments.front()))
    throw UserError("there is no command `" + arguments.front() + "`; " +
                    suggest(arguments.front(), names));
}

int parseAndRun(std::vector<std::string> arguments) {
  protectVerbatim(arguments);
  const auto separator = std::ranges::find(arguments, "--");
  const std::vector<std::string> rest(separator == arguments.end() ? separator : separator + 1,
                                      arguments.end());
  arguments.erase(separator, arguments.end());
  if (!arguments.empty() && arguments.front() == "help") {
    arguments.erase(arguments.begin());
    arguments.emplace_back("--help");
  }
  checkCommandName(arguments);

  CLI::App app("vramscope: a GPU memory profile that needs no GPU", "vramscope");
  app.formatter(std::make_shared<HelpFormatter>())->footer(kFooter)->require_subcommand(0, 1);
  app.set_version_flag(
      "--version", "vramscope " + std::string(toolVersion()) + " (Clang " LLVM_VERSION_STRING ")");
  for (const CommandSpec& command : commandTable()) addCommand(app, command);
  try {
    // CLI11 takes the arguments in reverse.
    std::ranges::reverse(arguments);
    app.parse(arguments);
  } catch (const CLI::Success& done) {
    std::ostringstream text;
    app.exit(done, text);
    writeOutput(std::nullopt, text.str());
    return kPassed;
  } catch (const CLI::ParseError& error) {
    throw UserError(std::string(error.what()) + "; see `vramscope --help`");
  }
  for (const CommandSpec& command : commandTable())
    if (const CLI::App& parser = *app.get_subcommand(std::string(command.name)); parser.parsed())
      return command.run(command, readInvocation(command, parser, rest));
  throw UserError("a command is missing\n\n" + app.help());
}

}  // namespace

int runCommandLine(std::vector<std::string> arguments) {
  reportFaults();
  // A write past `ulimit -f` then fails as on a full disk. Unlike SIG_IGN, this is not inherited.
  static_cast<void>(std::signal(SIGXFSZ, [](int /*number*/) {}));
  try {
    return parseAndRun(std::move(arguments));
  } catch (const UserError& error) {
    printError(error.what());
  } catch (const std::filesystem::filesystem_error& error) {
    printError(error.path1().string() + ": " + error.code().message());
  } catch (const std::exception& error) {
    printError(describeFault(error));
  }
  return kCannotRun;
}

}  // namespace vramscope
