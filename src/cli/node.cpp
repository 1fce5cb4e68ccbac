// `rota node`: what admins do to nodes and machines.
#include "cli/commands.h"
#include "cli/dispatch.h"
#include "cli/machines/actions.h"
#include "cli/verbs.h"

namespace rota::cli {
namespace {

int start_import(const std::vector<std::string>& arguments) {
  std::vector<std::string> words = arguments;
  words.insert(words.begin(), "node");
  return start_satellite("rota-tools", std::move(words));
}

}  // namespace

int node(const std::vector<std::string>& arguments) {
  const VerbCommand command{
      .name = "rota node",
      .usage = "[OPTIONS] HOSTS...",
      .summary =
          "Changes the cluster's hosts while it runs. For admins; `rota nodes` lists the nodes.",
      .verbs =
          {
              {"add", "let hosts join the cluster, by hand or as they boot", node_actions::add},
              {"remove", "take hosts out of the cluster", node_actions::remove},
              {"drain", "start no more jobs on nodes", node_actions::drain},
              {"resume", "undo a drain", node_actions::resume},
              {"list", "list the machines, and unknown ones that asked to boot",
               node_actions::list},
              {"set", "change machines' addresses, images or disks", node_actions::set},
              {"adopt", "give a name to an unknown machine", node_actions::adopt},
              {"arm", "let a machine that is switched on by hand join once", node_actions::arm},
              {"import", "add or change machines from a spreadsheet", start_import},
              {"apply", "", node_actions::apply},
          },
      .instead = "`rota nodes` lists the nodes"};
  return run_verb(command, arguments);
}

}  // namespace rota::cli
