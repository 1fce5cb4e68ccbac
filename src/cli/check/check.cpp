#include <pwd.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "check/probe/host.h"
#include "cli/admin_commands.h"
#include "cli/check/report.h"
#include "cli/output.h"
#include "cli/selection.h"
#include "client/locate.h"
#include "model/host_list.h"
#include "model/text.h"
#include "model/time_text.h"
#include "os/files.h"

namespace rota::cli {
namespace {

using check::Subject;
using Rules = std::vector<const check::Rule*>;

struct CheckRequest {
  std::optional<std::string> profile;
  std::optional<std::string> application;
  check::Words rules;
  std::optional<std::string> nodes;
  std::string user;
  std::string queue;
  std::optional<Duration> time_limit;
  bool performance = false;
  bool write_icr = false;
  bool list = false;
  bool json = false;

  Subject subject() const {
    if (performance) return Subject::Performance;
    return application ? Subject::Application : Subject::Cluster;
  }
};

client::Command check_command(CheckRequest& request) {
  const auto minutes = [](std::string_view text) {
    return parse_duration(text, BareNumber::Minutes);
  };
  return {
      .name = "rota check",
      .usage = "[OPTIONS]",
      .summary =
          "Tests the cluster against a profile, and fails if a rule does or a host is out of\n"
          "reach. It is no certification.",
      .options =
          {{"profile", 0, "NAME|FILE", "default, cluster-ready-1.3.1, or a file of yours",
            client::set_text(request.profile)},
           {"rule", 0, "NUMBERS", "only these rules, and those numbered below them",
            client::add_words(request.rules)},
           {"list", 0, "", "list the rules, and test nothing", client::set_flag(request.list)},
           {"user", 0, "NAME", "the ordinary user who runs trial jobs and writes trial files",
            client::set_text(request.user)},
           {"write-icr", 0, "", "write /etc/intel/icr on every host if the profile passes",
            client::set_flag(request.write_icr)},
           {"app", 0, "DIR", "test how the application in DIR is installed",
            client::set_text(request.application)},
           {"performance", 0, "", "measure memory, links and Linpack, in jobs",
            client::set_flag(request.performance)},
           {"nodelist", 'w', "NODES", "the nodes to measure; by default the idle ones",
            client::set_text(request.nodes)},
           {"partition", 'p', "QUEUE", "the queue of those jobs", client::set_text(request.queue)},
           {"time", 't', "TIME", "the limit of each of those jobs; by default 30m",
            client::set_parsed(request.time_limit, minutes)},
           json_option(request.json)},
      .operands = client::Operands::None};
}

Result<void> refuse_mistakes(const CheckRequest& request) {
  if (request.performance && request.application) {
    return fail("--app and --performance are separate checks; run one at a time");
  }
  if (!request.performance && (request.nodes || !request.queue.empty() || request.time_limit)) {
    return fail("-w, -p and -t are for the jobs of --performance; add that, or leave them out");
  }
  if (request.write_icr &&
      (request.subject() != Subject::Cluster || !request.rules.empty() || request.list)) {
    return fail(
        "--write-icr needs the whole profile tested; leave out --rule, --list, --app and "
        "--performance");
  }
  if (request.application) {
    if (const auto listed = os::list_directory(*request.application); !listed) {
      return fail("--app: {}", listed.error().message);
    }
  }
  if (!request.user.empty() && ::getpwnam(request.user.c_str()) == nullptr) {
    return fail("--user: there is no user {}", in_quotes(request.user));
  }
  return {};
}

Result<check::Profile> profile_for(const CheckRequest& request) {
  const Result<std::string> programs = client::program_directory();
  if (!programs) return pass_on(programs);
  std::string usual = request.application ? "cluster-ready-1.3.1" : "default";
  if (request.performance) usual = "performance";
  auto profile = check::load_profile(request.profile.value_or(usual),
                                     os::parent_path(*programs) + "/share/rota/profiles");
  if (profile && request.write_icr && profile->icr_version.empty()) {
    return fail("the profile {} has no icr_version to write; use --profile cluster-ready-1.3.1",
                profile->name);
  }
  return profile;
}

Result<check::Words> nodes_to_measure(const CheckRequest& request, const check::Survey& survey) {
  const check::Words usable = survey.reachable(survey.in_role("compute"));
  if (request.nodes) {
    Result<check::Words> names = parse_host_list(*request.nodes);
    for (const std::string& name : names.value_or(check::Words{})) {
      if (std::ranges::count(usable, name) == 0 || !survey.host(name).node) {
        return fail("{} is not a node in reach; `rota nodes` lists them", in_quotes(name));
      }
    }
    return names;
  }
  check::Words idle;
  check::Words busy;
  for (const std::string& name : usable) {
    const std::optional<NodeView>& node = survey.host(name).node;
    const bool is_free = node && node->state == NodeState::Idle && node->reservations.empty();
    (is_free ? idle : busy).push_back(name);
  }
  if (idle.empty()) return fail("no node is idle; name some with -w, and the jobs wait for them");
  if (!busy.empty()) remark(compose("Leaving out {}: not idle.", check::named(busy)));
  return idle;
}

// A profile may serve several clusters, so a name that fits no host is no error.
void remark_on_strangers(const check::Profile& profile, const check::Survey& survey) {
  auto unseen = profile.subclusters;
  for (const check::Host& host : survey.hosts) unseen.erase(host.name);
  check::Words names;
  for (const auto& [name, subcluster] : unseen) names.push_back(name);
  if (names.empty()) return;
  remark(compose("The profile's [subclusters] has {}, but the cluster does not.",
                 check::named(names)));
}

// An application can be tested where it is built, with no cluster.
Result<check::Survey> open_survey(const CheckRequest& request, const check::Profile& profile,
                                  Result<client::Connection>& cluster) {
  Result<check::Survey> survey = cluster.and_then([&profile](client::Connection& connection) {
    return check::survey_cluster(connection, profile);
  });
  if (!survey && request.application) {
    remark(compose("Testing on this host alone: {}", survey.error().message));
    survey = check::survey_this_host(profile);
  }
  if (!survey) return survey;
  if (request.application) {
    survey->application =
        check::probe::real_path(os::absolute_path(*request.application).value_or(""));
  }
  remark_on_strangers(profile, *survey);
  survey->user = request.user;
  survey->queue = request.queue;
  survey->time_limit = format_duration(request.time_limit.value_or(std::chrono::minutes{30}));
  if (request.performance) {
    Result<check::Words> nodes = nodes_to_measure(request, *survey);
    if (!nodes) return pass_on(nodes);
    survey->measured_nodes = std::move(*nodes);
  }
  return survey;
}

int inspect_cluster(const CheckRequest& request, const check::Profile& profile,
                    const Rules& rules) {
  Result<client::Connection> cluster = client::Connection::open();
  const Result<check::Survey> survey = open_survey(request, profile, cluster);
  if (!survey) return report(survey.error());
  check::Inspection inspection{profile, *survey};
  const Result<void> written = request.write_icr ? inspection.write_icr(rules) : Result<void>{};
  CheckReport found{profile, *survey, {}, request.write_icr && written};
  std::size_t width = 0;
  for (const check::Rule* rule : rules) width = std::max(width, rule->number.size());
  // A rule that reads whole trees takes minutes.
  const bool is_watched = !request.performance && ::isatty(STDERR_FILENO) != 0;
  for (const check::Rule* rule : rules) {
    if (is_watched) (void)std::fputs(compose("Testing {} ...\r", rule->number).c_str(), stderr);
    found.outcomes.push_back(&inspection.outcome_of(*rule));
    if (is_watched) (void)std::fputs("\033[K", stderr);
    if (request.json) continue;
    print_outcome(*found.outcomes.back(), width);
    if (!flush_output()) return kFailure;
  }
  request.json ? print_check_json(found) : print_check_summary(found);
  if (!written) return report(written.error());
  return found.passed() ? 0 : kFailure;
}

}  // namespace

int admin::check(const std::vector<std::string>& arguments) {
  CheckRequest request;
  const auto line = read_command_line(check_command(request), arguments);
  if (!line) return line.error();
  if (const auto sound = refuse_mistakes(request); !sound) return report(sound.error(), kBadUsage);
  const Result<rota::check::Profile> profile = profile_for(request);
  if (!profile) return report(profile.error(), kBadUsage);
  const Result<Rules> rules = choose_rules(*profile, request.subject(), request.rules);
  if (!rules) return report(rules.error(), kBadUsage);
  if (!request.list) return inspect_cluster(request, *profile, *rules);
  print_rule_list(*rules, request.json);
  return 0;
}

}  // namespace rota::cli
