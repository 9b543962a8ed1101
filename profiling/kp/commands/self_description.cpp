// The commands that print declarations: the tools', and kp's own for a shell or for man.
#include <CLI/CLI.hpp>

#include "commands/commands.hpp"
#include "launch/catalogue.hpp"
#include "render/console.hpp"
#include "runtime/base/text.hpp"

namespace kp {
namespace {

constexpr const char* kCompletion =
    R"sh(# Completes kp's commands in bash, and in zsh after compinit.
if [ -n "${ZSH_VERSION:-}" ]; then
  autoload -U +X bashcompinit && bashcompinit
fi

_kp() {
  local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]} choices='' earlier='' at
  COMPREPLY=()
  for ((at = 1; at < COMP_CWORD - 1; ++at)); do
    [[ ${COMP_WORDS[at]} == -- ]] && return 0
  done
  if [[ $before == -- ]]; then
    [[ $word == */* ]] || choices=$(compgen -c -- "$word")
  elif ((COMP_CWORD == 1)); then
    choices='@COMMANDS@'
  else
    case "${COMP_WORDS[1]} $before" in
      *' --tools')
        earlier=${word%"${word##*,}"}
        choices=$("${COMP_WORDS[0]}" list 2>/dev/null | sed -n "s/^\([a-z-]*\) (.*\.so): .*/\1/p")
        ;;
@CASES@    esac
  fi
  # shellcheck disable=SC2207
  COMPREPLY=($(compgen -P "$earlier" -W "$choices" -- "${word#"$earlier"}"))
  return 0
}

complete -o default -F _kp kp
)sh";

/// Its flags, or the name of a positional one.
std::string names_of(const CLI::Option& option, std::string_view separator) {
  return replace_all(option.get_name(false, true), ",", separator);
}

std::string all_flags_of(const CLI::App& command) {
  std::vector<std::string> all;
  for (const CLI::Option* option : command.get_options()) {
    if (option->nonpositional()) all.push_back(names_of(*option, " "));
  }
  return joined(all, " ");
}

/// CLI11 keeps them only in the name of the type, as in `TEXT:{text,json}`.
std::vector<std::string> choices_of(const CLI::Option& option) {
  const std::string type = option.get_type_name();
  const std::size_t start = type.find('{');
  return start == std::string::npos ? std::vector<std::string>() : split(type.substr(start), "{,}");
}

std::string roff(std::string_view text) {
  return "\\&" + replace_all(replace_all(std::string(text), "\\", "\\e"), "-", "\\-");
}

void describe_in_roff(std::string& page, const CLI::App& command) {
  std::string usage = "kp " + command.get_name();
  std::string entries;
  for (const CLI::Option* option : command.get_options()) {
    if (option == command.get_help_ptr()) continue;
    std::string heading = names_of(*option, ", ");
    if (const std::vector<std::string> choices = choices_of(*option); !choices.empty()) {
      heading += ' ' + joined(choices, "|");
    } else if (option->nonpositional() && option->get_expected_min() > 0) {
      heading += " VALUE";
    }
    if (option->get_positional()) usage += ' ' + heading;
    append(entries, ".TP\n.B {}\n{}.\n", roff(heading), roff(option->get_description()));
  }
  append(page, ".SS {}\n{}.\n{}", roff(usage), roff(command.get_description()), entries);
}

}  // namespace

int list_command() {
  std::string text;
  for (const Catalogue::Entry& entry : installed_tools().entries) {
    const ToolSpec& spec = entry.tool->spec;
    text += help_for(formatted("{} ({}.so): {}", spec.name, entry.tool->library, spec.summary),
                     spec.settings);
  }
  print(text.substr(text.empty() ? 0 : 1) + help_for("For every tool:", common_settings()));
  for (const std::string& problem : installed_tools().problems)
    complain("cannot load " + printable(problem));
  return 0;
}

int completion_command(const CLI::App& app) {
  std::string names;
  std::string cases;
  for (const CLI::App* command : app.get_subcommands({})) {
    const std::string& name = command->get_name();
    names += name + ' ';
    for (const CLI::Option* option : command->get_options()) {
      if (const std::vector<std::string> choices = choices_of(*option); !choices.empty())
        append(cases, "      '{} {}') choices='{}' ;;\n", name, option->get_name(),
               joined(choices, " "));
    }
    append(cases, "      '{} '*) [[ $word == -* ]] && choices='{}' ;;\n", name,
           all_flags_of(*command));
  }
  print(replace_all(replace_all(kCompletion, "@COMMANDS@", names + all_flags_of(app)), "@CASES@",
                    cases));
  return 0;
}

int manual_command(const CLI::App& app) {
  std::string page = formatted(
      ".TH KP 1 \"\" \"Kokkos Tools {}\"\n.SH NAME\nkp \\- {}\n"
      ".SH SYNOPSIS\n.B kp\n.I command\n.RI [ options ]\n.SH COMMANDS\n",
      KP_VERSION, roff(app.get_description()));
  for (const CLI::App* command : app.get_subcommands({})) describe_in_roff(page, *command);
  page += ".SH USE\n.nf\n";
  page += replace_all(roff(trimmed(app.get_footer())), "\n", "\n\\&") + '\n';
  page +=
      ".fi\n.SH SEE ALSO\nThe whole manual is in\n.I share/doc/KokkosTools\nof the installed "
      "folder.\n";
  print(page);
  return 0;
}

}  // namespace kp
