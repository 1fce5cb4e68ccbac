#include "provision/power/sequence.h"

#include <algorithm>
#include <set>

#include "client/fleet/fleet.h"
#include "model/host_list.h"
#include "model/text.h"
#include "model/time_text.h"
#include "os/poll_set.h"
#include "provision/power/brief_run.h"
#include "provision/power/sensors.h"
#include "provision/power/whole_cluster.h"

namespace rota::provision {
namespace {

// By it, a start knows which drains are its to lift.
constexpr std::string_view kStoppedReason = "the cluster is stopped";
constexpr Duration kSequencePoll{500};

// False if the run must end here.
bool settle_stage(SequenceRun& run, const PowerStage& stage, const Result<void>& result) {
  if (result) return true;
  run.errors.push_back({compose("stage {}: {}", stage.name, result.error().message)});
  return run.force;
}

Result<void> run_stage_command(const SequenceRun& run, const std::vector<std::string>& words,
                               Duration limit) {
  if (words.empty()) return {};
  return run_site_script(words, std::max(limit, power_settings(run.settings).timeout), {})
      .map([](const std::string& /*printed*/) {});
}

Result<void> record_outcomes(SequenceRun& run, const std::vector<PowerOutcome>& outcomes) {
  std::vector<std::string> failed;
  for (const PowerOutcome& outcome : outcomes) {
    run.outcomes.push_back(outcome);
    if (!outcome.state) failed.push_back(outcome.name);
  }
  if (failed.empty()) return {};
  return fail("{} could not be switched; mend that and try again, or use --force",
              format_host_list(failed));
}

std::vector<PowerOutcome> switch_on_in_batches(SequenceRun& run,
                                               const std::vector<Machine>& machines) {
  const PowerSettings& power = power_settings(run.settings);
  std::vector<PowerOutcome> all;
  bool drew_current = false;
  for (auto first = machines.begin(); first != machines.end();) {
    if (drew_current) sleep_for({}, power.stagger);
    const auto last = std::ranges::next(first, power.batch, machines.end());
    const std::vector<PowerOutcome> outcomes =
        set_power(run.cluster, {first, last}, run.settings, PowerAction::On);
    drew_current = std::ranges::any_of(outcomes, &PowerOutcome::changed);
    all.insert(all.end(), outcomes.begin(), outcomes.end());
    first = last;
  }
  return all;
}

Result<void> are_connected(client::Connection& cluster, std::vector<std::string> names) {
  const Result<std::vector<client::FleetHost>> hosts = client::fleet_hosts(cluster);
  if (!hosts) return pass_on(hosts);
  std::set<std::string> connected;
  for (const client::FleetHost& host : *hosts) {
    if (host.connected) connected.insert(host.name);
  }
  std::erase_if(names, [&](const std::string& name) { return connected.contains(name); });
  if (names.empty()) return {};
  return fail("{} did not connect", format_host_list(names));
}

// A stage with a `ready` command may be of hosts that run no agent.
Result<void> await_stage(SequenceRun& run, const PowerStage& stage,
                         const std::vector<PowerOutcome>& outcomes) {
  std::vector<std::string> names;
  for (const PowerOutcome& outcome : outcomes) {
    if (outcome.state) names.push_back(outcome.name);
  }
  const Duration patience = power_settings(run.settings).stage_time;
  const os::Instant deadline = os::Clock::now() + patience;
  while (true) {
    const Result<void> ready = stage.ready.empty() ? are_connected(run.cluster, names)
                                                   : run_stage_command(run, stage.ready, {});
    if (ready) return {};
    if (os::Clock::now() >= deadline) {
      return fail("it is not ready after {}, since {}; mend that and try again, or use --force",
                  format_duration(patience), ready.error().message);
    }
    sleep_for({}, kSequencePoll);
  }
}

Result<void> lift_stop(client::Connection& cluster) {
  const Result<std::vector<NodeView>> nodes = cluster.nodes();
  if (!nodes) return pass_on(nodes);
  wire::NodeRequest request{.action = wire::NodeAction::Resume};
  for (const NodeView& node : *nodes) {
    // A resume would also lift the mark of a failed hook, which nobody has looked at.
    if (node.drain && node.drain->reason == kStoppedReason && !node.fault) {
      request.names.push_back(node.name);
    }
  }
  if (request.names.empty()) return {};
  return cluster.change_nodes(request).map([](const auto& /*results*/) {});
}

Result<void> drain_and_wait(SequenceRun& run, std::optional<Duration> job_time) {
  const auto drained = all_node_names(run.cluster).and_then([&](const auto& names) {
    return drain_undrained(run.cluster, names, std::string{kStoppedReason});
  });
  if (!drained) return pass_on(drained);
  const os::Instant began = os::Clock::now();
  std::size_t told = 0;
  while (true) {
    const Result<std::vector<NodeView>> nodes = run.cluster.nodes();
    if (!nodes) return pass_on(nodes);
    std::set<std::string> jobs;
    for (const NodeView& node : *nodes) jobs.insert(node.jobs.begin(), node.jobs.end());
    if (jobs.empty() || (job_time && os::Clock::now() >= began + *job_time)) return {};
    if (std::exchange(told, jobs.size()) != jobs.size()) {
      run.tell(compose("Waiting for {} to end.", counted(std::ssize(jobs), "job")));
    }
    sleep_for({}, kSequencePoll);
  }
}

std::vector<PowerOutcome> shut_down_stage(SequenceRun& run, const std::vector<Machine>& machines) {
  std::vector<PowerOutcome> outcomes =
      set_power(run.cluster, machines, run.settings, PowerAction::Shutdown);
  if (!run.force) return outcomes;
  std::vector<Machine> stubborn;
  for (std::size_t index = 0; index < machines.size(); ++index) {
    if (!outcomes[index].state) stubborn.push_back(machines[index]);
  }
  for (const PowerOutcome& cut : set_power(run.cluster, stubborn, run.settings, PowerAction::Off)) {
    *std::ranges::find(outcomes, cut.name, &PowerOutcome::name) = cut;
  }
  return outcomes;
}

void tell_of_stage(const SequenceRun& run, const char* verb, const SequenceStage& step) {
  run.tell(compose("{} the stage {}{}{}.", verb, step.stage.name, step.machines.empty() ? "" : ": ",
                   format_host_list(names_of(step.machines))));
}

}  // namespace

Result<std::vector<SequenceStage>> plan_sequence(client::Connection& cluster, const Site& site) {
  Result<std::vector<Machine>> rest = without_heads(cluster, site.machines);
  if (!rest) return pass_on(rest);
  std::set<std::string> known;
  for (const Machine& machine : site.machines) known.insert(machine.name);
  std::vector<SequenceStage> stages;
  for (const PowerStage& stage : power_settings(site.settings).stages) {
    SequenceStage& step = stages.emplace_back(SequenceStage{stage});
    // A stage may name machines that are yet to be added, as [[nodes]] may.
    std::ranges::copy_if(stage.nodes, std::back_inserter(step.unknown),
                         [&known](const std::string& name) { return !known.contains(name); });
    const std::set<std::string> names{stage.nodes.begin(), stage.nodes.end()};
    const auto named = [&names](const Machine& machine) { return names.contains(machine.name); };
    std::ranges::copy_if(*rest, std::back_inserter(step.machines), named);
    std::erase_if(*rest, named);
  }
  std::vector<Machine> others = with_bmcs(std::move(*rest));
  if (!others.empty()) stages.push_back({{stages.empty() ? "all" : "rest"}, std::move(others)});
  if (!stages.empty()) return stages;
  return fail("no machine has a BMC; give each one with `rota node set NAME --bmc URL`");
}

void start_cluster(SequenceRun& run) {
  const Duration limit = power_settings(run.settings).stage_time;
  for (const SequenceStage& step : run.stages) {
    tell_of_stage(run, "Starting", step);
    if (!settle_stage(run, step.stage, run_stage_command(run, step.stage.start, limit))) return;
    const std::vector<PowerOutcome> outcomes = switch_on_in_batches(run, step.machines);
    // Nothing waits for the last stage, so one dead node there keeps no other from working. But
    // jobs must not start while the site's own test says that the cluster is not ready.
    const bool last = &step == &run.stages.back() && step.stage.ready.empty();
    if (!settle_stage(run, step.stage, record_outcomes(run, outcomes)) && !last) return;
    if (!settle_stage(run, step.stage, await_stage(run, step.stage, outcomes)) && !last) return;
  }
  if (const auto lifted = lift_stop(run.cluster); !lifted) run.errors.push_back(lifted.error());
}

void stop_cluster(SequenceRun& run, std::optional<Duration> job_time) {
  if (const auto idle = drain_and_wait(run, job_time); !idle) {
    return run.errors.push_back(idle.error());
  }
  const Duration limit = power_settings(run.settings).stage_time;
  for (auto step = run.stages.rbegin(); step != run.stages.rend(); ++step) {
    tell_of_stage(run, "Stopping", *step);
    const Result<void> off = record_outcomes(run, shut_down_stage(run, step->machines));
    if (!settle_stage(run, step->stage, off)) return;
    if (!settle_stage(run, step->stage, run_stage_command(run, step->stage.stop, limit))) return;
  }
}

}  // namespace rota::provision
