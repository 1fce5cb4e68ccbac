// `rota node`: what admins do to nodes and machines.
#include <algorithm>
#include <array>

#include "cli/commands.h"
#include "cli/dispatch.h"
#include "cli/machines/actions.h"
#include "cli/output.h"
#include "model/text.h"

namespace rota::cli {
namespace {

struct Verb {
  std::string_view word;
  int (*run)(const std::vector<std::string>&);
  std::string_view brief;  // Empty leaves it out of --help and of suggestions.
};

int start_import(const std::vector<std::string>& arguments) {
  std::vector<std::string> words = arguments;
  words.insert(words.begin(), "node");
  return start_satellite("rota-tools", std::move(words));
}

constexpr auto kVerbs = std::to_array<Verb>({
    {"add", node_actions::add, "let hosts join the cluster, by hand or as they boot"},
    {"remove", node_actions::remove, "take hosts out of the cluster"},
    {"drain", node_actions::drain, "start no more jobs on nodes"},
    {"resume", node_actions::resume, "undo a drain"},
    {"list", node_actions::list, "list the machines, and unknown ones that asked to boot"},
    {"set", node_actions::set, "change machines' addresses, images or disks"},
    {"adopt", node_actions::adopt, "give a name to an unknown machine"},
    {"arm", node_actions::arm, "let a machine that is switched on by hand join once"},
    {"import", start_import, "add or change machines from a spreadsheet"},
    {"apply", node_actions::apply, ""},
});

void print_node_actions() {
  print(
      "Usage: rota node ACTION [OPTIONS] HOSTS...\n\n"
      "Changes the cluster's hosts while it runs. For admins; `rota nodes` lists the nodes.\n\n"
      "Actions:\n");
  for (const Verb& verb : kVerbs) {
    if (!verb.brief.empty()) print(compose("  {:<8}{}\n", verb.word, verb.brief));
  }
  print("\n`rota node ACTION --help` lists an action's options, such as --json.\n");
}

}  // namespace

int node(const std::vector<std::string>& arguments) {
  std::vector<std::string> words;
  for (const Verb& verb : kVerbs) {
    if (!verb.brief.empty()) words.emplace_back(verb.word);
  }
  std::vector<std::string> rest = arguments;
  auto word = rest.begin();
  while (word != rest.end() && word->starts_with('-')) {
    const bool has_value = *word == "-M" || *word == "--cluster";
    std::ranges::advance(word, has_value ? 2 : 1, rest.end());
  }
  if (word == rest.end()) {
    if (std::ranges::count(rest, "--help") + std::ranges::count(rest, "-h") == 0) {
      return report(
          {compose("name an action: {}; `rota nodes` lists the nodes", join(words, ", "))},
          kBadUsage);
    }
    print_node_actions();
    return 0;
  }
  for (const Verb& verb : kVerbs) {
    if (verb.word != *word) continue;
    rest.erase(word);
    return verb.run(rest);
  }
  return report(
      {compose("{} is not an action on nodes{}", in_quotes(*word), suggestion(*word, words))},
      kBadUsage);
}

}  // namespace rota::cli
