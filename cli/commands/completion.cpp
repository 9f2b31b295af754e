#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include "cli/commands/commands.h"
#include "cli/output.h"
#include "project/config/scenario.h"
#include "support/error.h"

namespace vramscope {
namespace {

/// The words that an option takes; none when it takes a path or free text.
std::string choices(const CommandSpec& command, const OptionSpec& option) {
  if (option.value == "FORMAT")
    return llvm::join(llvm::map_range(command.formats, formatName), " ");
  if (option.value == "CARD") return llvm::join(deviceNames(), " ");
  if (option.value == "LIMIT") return llvm::join(gate::kLimitNames, " ");
  return "";
}

std::string bashCases(const CommandSpec& command) {
  const std::string name(command.name);
  std::string cases;
  std::string options = "--help";
  for (const OptionSpec& option : command.options) {
    options += " " + std::string(option.name);
    if (const std::string words = choices(command, option); !words.empty())
      cases += "    " + name + ":" + std::string(option.name) + ":*) words='" + words + "' ;;\n";
  }
  return cases + "    " + name + ":*:-*) words='" + options + "' ;;\n";
}

std::string bashScript() {
  std::string script = R"(_vramscope() {
  local current=${COMP_WORDS[COMP_CWORD]} words=
  case ${COMP_WORDS[1]}:${COMP_WORDS[COMP_CWORD - 1]}:$current in
    completion:*) words='bash zsh fish' ;;
)";
  std::string commands = "--help --version";
  for (const CommandSpec& command : commandTable()) {
    commands += " " + std::string(command.name);
    if (!command.options.empty()) script += bashCases(command);
  }
  return script + "  esac\n  [ \"$COMP_CWORD\" = 1 ] && words='" + commands + R"sh('
  # shellcheck disable=SC2207  # The words have no spaces, and zsh has no mapfile.
  COMPREPLY=($(compgen -W "$words" -- "$current"))
}
complete -o default -F _vramscope vramscope
)sh";
}

std::string fishScript() {
  std::string script;
  for (const CommandSpec& command : commandTable()) {
    const std::string name(command.name);
    script += "complete -c vramscope -n __fish_use_subcommand -f -a " + name + " -d " +
              shellQuote(command.summary) + "\n";
    for (const OptionSpec& option : command.options) {
      script += "complete -c vramscope -n '__fish_seen_subcommand_from " + name + "' -l " +
                std::string(option.name.substr(2));
      if (const std::string words = choices(command, option); !words.empty())
        script += " -x -a " + shellQuote(words);
      else if (!option.value.empty())
        script += " -r";
      script += " -d " + shellQuote(option.help) + "\n";
    }
  }
  return script;
}

std::string scriptFor(const std::string& shell) {
  if (shell == "bash") return bashScript();
  if (shell == "zsh") return "autoload -U +X bashcompinit && bashcompinit\n" + bashScript();
  if (shell == "fish") return fishScript();
  throw UserError("there is no completion for `" + shell + "`; choose from: bash, zsh, fish");
}

}  // namespace

int runCompletion(const CommandSpec& /*command*/, const Invocation& invocation) {
  writeOutput(std::nullopt, scriptFor(invocation.operands.front()));
  return kPassed;
}

}  // namespace vramscope
