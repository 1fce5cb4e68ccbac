// `rota node`: what admins do to nodes.
#include <algorithm>
#include <array>

#include "cli/commands.h"
#include "cli/json.h"
#include "cli/output.h"
#include "cli/selection.h"
#include "model/host_list.h"
#include "model/limits.h"
#include "model/text.h"
#include "model/time_text.h"

namespace rota::cli {
namespace {

using wire::NodeAction;

struct Verb {
  std::string_view word;
  std::string_view command;
  NodeAction action;
  std::string_view brief;
  std::string_view summary;
  std::string_view done;  // Comes before the names in the report.
};

constexpr auto kVerbs = std::to_array<Verb>({
    {"add", "rota node add", NodeAction::Add, "let hosts join the cluster",
     "Prints a `rota join` line for each host, to be run there as root. A line works once.\n"
     "A host runs jobs, unless --login or --admin makes it one that people work from.",
     "Added"},
    {"remove", "rota node remove", NodeAction::Remove, "take hosts out of the cluster",
     "Takes hosts out of the cluster and revokes their certificates.", "Removed"},
    {"drain", "rota node drain", NodeAction::Drain, "start no more jobs on nodes",
     "Starts no more jobs on the nodes until `rota node resume`. Running jobs go on.",
     "No more jobs will start on"},
    {"resume", "rota node resume", NodeAction::Resume, "undo a drain",
     "Lifts a drain, and the mark of a failed hook. A failing health check still holds a node "
     "back.",
     "Resumed"},
});

struct Choices {
  wire::NodeRequest request{.compute = false};
  bool json = false;
};

Result<Duration> parse_lifetime(std::string_view text) {
  Result<Duration> lifetime = parse_duration(text, BareNumber::Refused);
  if (lifetime && *lifetime < std::chrono::seconds{1}) return fail("it must be at least 1s");
  return lifetime;
}

std::vector<client::Option> options_for(NodeAction action, Choices& choices) {
  using client::set_flag;
  wire::NodeRequest& request = choices.request;
  std::vector<client::Option> options = {json_option(choices.json)};
  if (action == NodeAction::Add) {
    options.insert(
        options.end(),
        {{"login", 0, "", "users may submit and watch jobs from it", set_flag(request.login)},
         {"admin", 0, "", "the same, and admins may act as such from it", set_flag(request.admin)},
         {"compute", 0, "", "with either of those, it runs jobs too", set_flag(request.compute)},
         {"expires", 0, "TIME", "how long the line is good: 30m, 2d; a day by default",
          client::set_parsed(request.token_lifetime, parse_lifetime)}});
  } else if (action == NodeAction::Remove) {
    options.push_back(
        {"force", 'f', "", "even with jobs on them, which are lost", set_flag(request.force)});
  } else if (action == NodeAction::Drain) {
    options.push_back(
        {"reason", 'r', "TEXT", "why, for everyone to see", client::set_text(request.reason)});
  }
  return options;
}

Result<void> finish_request(const Verb& verb, const std::vector<std::string>& lists,
                            wire::NodeRequest& request) {
  request.action = verb.action;
  request.login = request.login || request.admin;
  request.compute = request.compute || !request.login;
  if (!lists.empty()) {
    Result<std::vector<std::string>> names = parse_host_list(join(lists, ","));
    if (!names) return pass_on(names);
    request.names = std::move(*names);
  }
  if (request.names.empty()) return fail("name the hosts, as in `{} n[1-4]`", verb.command);
  if (verb.action == NodeAction::Drain && trim(request.reason).empty()) {
    return fail("say why, as in `rota node drain {} --reason 'bad disk'`", request.names.front());
  }
  if (request.reason.size() > kMaxNameBytes) {
    return fail("the reason has {} bytes; shorten it to the limit of {}", request.reason.size(),
                kMaxNameBytes);
  }
  return {};
}

int report_results(const Verb& verb, const std::vector<wire::NodeResult>& results, bool json) {
  int status = 0;
  std::vector<std::string> done;
  std::vector<std::string> objects;
  for (const wire::NodeResult& result : results) {
    if (json) objects.push_back(node_result_json(result));
    if (result.error) {
      status = report(*result.error);
    } else if (result.join_line.empty()) {
      done.push_back(result.name);
    } else if (!json) {
      remark(compose("On {}, run as root:", result.name));
      print_line(result.join_line);
    }
  }
  if (json) {
    print_json_list(objects);
  } else if (!done.empty()) {
    print_line(compose("{} {}.", verb.done, format_host_list(done)));
  }
  return status;
}

int run_verb(const Verb& verb, const std::vector<std::string>& arguments) {
  Choices choices;
  const client::Command command{.name = verb.command,
                                .usage = "[OPTIONS] HOSTS...",
                                .summary = verb.summary,
                                .options = options_for(verb.action, choices)};
  const auto line = read_command_line(command, arguments);
  if (!line) return line.error();
  if (auto finished = finish_request(verb, line->operands, choices.request); !finished) {
    return report(finished.error(), kBadUsage);
  }
  Result<client::Connection> cluster = client::Connection::open();
  if (!cluster) return report(cluster.error());
  const Result<std::vector<wire::NodeResult>> results = cluster->change_nodes(choices.request);
  return results ? report_results(verb, *results, choices.json) : report(results.error());
}

void print_node_actions() {
  print(
      "Usage: rota node ACTION [OPTIONS] HOSTS...\n\n"
      "Changes the cluster's hosts while it runs. For admins; `rota nodes` lists the nodes.\n\n"
      "Actions:\n");
  for (const Verb& verb : kVerbs) print(compose("  {:<8}{}\n", verb.word, verb.brief));
  print("\n`rota node ACTION --help` lists an action's options, such as --json.\n");
}

}  // namespace

int node(const std::vector<std::string>& arguments) {
  std::vector<std::string> rest = arguments;
  auto word = rest.begin();
  while (word != rest.end() && word->starts_with('-')) {
    const bool has_value = *word == "-M" || *word == "--cluster";
    std::ranges::advance(word, has_value ? 2 : 1, rest.end());
  }
  if (word == rest.end()) {
    if (std::ranges::count(rest, "--help") + std::ranges::count(rest, "-h") == 0) {
      return report({"name an action: add, remove, drain or resume; `rota nodes` lists the nodes"},
                    kBadUsage);
    }
    print_node_actions();
    return 0;
  }
  std::vector<std::string> words;
  for (const Verb& verb : kVerbs) {
    words.emplace_back(verb.word);
    if (verb.word != *word) continue;
    rest.erase(word);
    return run_verb(verb, rest);
  }
  return report(
      {compose("{} is not an action on nodes{}", in_quotes(*word), suggestion(*word, words))},
      kBadUsage);
}

}  // namespace rota::cli
