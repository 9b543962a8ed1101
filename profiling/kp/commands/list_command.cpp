#include "commands/commands.hpp"
#include "launch/catalogue.hpp"
#include "render/console.hpp"

namespace kp {

int list_command() {
  const Catalogue catalogue;
  std::string text;
  for (const Catalogue::Entry& entry : catalogue.entries()) {
    const ToolSpec& spec = entry.tool->spec;
    text += help_for(formatted("{} ({}.so): {}", spec.name, entry.tool->library, spec.summary),
                     spec.settings);
  }
  print(text.substr(text.empty() ? 0 : 1) + help_for("For every tool:", common_settings()));
  for (const std::string& problem : catalogue.problems())
    complain("cannot load " + printable(problem));
  return 0;
}

}  // namespace kp
