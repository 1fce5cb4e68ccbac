// The surveys of real hosts.
#include <algorithm>
#include <set>

#include "check/survey.h"
#include "client/fleet/fleet.h"
#include "client/locate.h"
#include "config/config.h"
#include "model/codec.h"
#include "model/text.h"
#include "os/machine.h"

namespace rota::check {
namespace {

// Beyond the question's own time, in which the probe ends its scripts and says so.
constexpr Duration kProbeGrace = std::chrono::seconds{15};

Result<Facts> read_outcome(const client::HostOutcome& outcome) {
  if (outcome.error) return Failure{*outcome.error};
  if (outcome.exit.shell_status() == 0) return decode_answer(outcome.out);
  return fail("{} ended with status {}: {}", kProbeProgram, outcome.exit.shell_status(),
              trim(outcome.err.substr(0, 400)));
}

Asker fleet_asker(client::Connection& cluster) {
  return [&cluster](const Words& hosts, const Question& question) {
    // Targets are tried sixteen at a time.
    const auto turns = question.topic == Topic::Script ? question.more.size() / 16 + 1 : 1;
    const auto outcomes = client::run_on_hosts(
        cluster, {.hosts = hosts,
                  .words = {std::string{kProbeProgram}, "facts"},
                  .input = codec::encode(question),
                  .timeout = question.timeout * static_cast<int>(turns) + kProbeGrace});
    std::vector<Result<Facts>> answers;
    answers.reserve(hosts.size());
    for (std::size_t i = 0; i < hosts.size(); ++i) {
      answers.push_back(outcomes ? read_outcome((*outcomes)[i]) : pass_on(outcomes));
    }
    return answers;
  };
}

template <typename Record>
std::map<std::string, Record> by_name(const std::vector<Record>& records) {
  std::map<std::string, Record> found;
  for (const Record& record : records) found[record.name] = record;
  return found;
}

// Only a personal cluster has no head.
bool is_one_machine(const Survey& survey) {
  std::set<std::string> views;
  for (const std::string& name : survey.reachable(survey.in_role("all"))) {
    views.insert(fact(survey.host(name).system, "view"));
  }
  return survey.in_role("head").empty() && views.size() == 1 && !views.contains("");
}

}  // namespace

Result<Survey> survey_cluster(client::Connection& cluster, const Profile& profile) {
  auto list = cluster.call<wire::MachineList>(wire::MachinesRequest{});
  if (!list) return pass_on(list);
  const Result<Settings> settings = config::parse_settings(list->configuration, "rota.toml");
  if (!settings) return pass_on(settings);
  const auto fleet = client::fleet_hosts(cluster);
  if (!fleet) return pass_on(fleet);
  auto views = cluster.nodes();
  if (!views) return pass_on(views);
  const Result<std::string> programs = client::program_directory();
  if (!programs) return pass_on(programs);

  Survey survey{.networks = settings->site.networks,
                .asker = fleet_asker(cluster),
                .shell = profile.shell,
                .programs = *programs,
                .socket = cluster.socket_path()};
  const auto nodes = by_name(*views);
  const auto machines = by_name(list->machines);
  for (const client::FleetHost& joined : *fleet) {
    Host& host = survey.hosts.emplace_back(Host{.name = joined.name,
                                                .compute = joined.compute,
                                                .login = joined.login,
                                                .head = joined.head,
                                                .address = joined.address});
    if (nodes.contains(host.name)) host.node = nodes.at(host.name);
    if (machines.contains(host.name)) host.machine = machines.at(host.name);
    if (host.machine && !host.machine->node_class.empty()) {
      host.subcluster = host.machine->node_class;
    }
    if (profile.subclusters.contains(host.name))
      host.subcluster = profile.subclusters.at(host.name);
  }
  survey.greet();
  survey.is_one_machine = is_one_machine(survey);
  return survey;
}

Survey survey_this_host(const Profile& profile) {
  Survey survey{.hosts = {{.name = os::host_name(), .compute = true, .head = true}},
                .asker = [](const Words& /*hosts*/,
                            const Question& question) { return std::vector{answer(question)}; },
                .shell = profile.shell};
  survey.greet();
  return survey;
}

}  // namespace rota::check
