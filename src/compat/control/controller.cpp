// What scontrol says of the controller: ping, reconfigure, and its configuration and licences.
#include <algorithm>
#include <cstdlib>
#include <map>

#include "cli/output.h"
#include "client/clusters.h"
#include "client/connection.h"
#include "client/option_values.h"
#include "compat/control/commands.h"
#include "compat/control/record.h"
#include "compat/job_facts.h"
#include "compat/slurm_line.h"
#include "compat/slurm_words.h"
#include "model/limits.h"
#include "model/text.h"

namespace rota::compat::control {
namespace {

Result<ClusterView> ask_outline(Result<client::Connection>& cluster) {
  return cluster ? cluster->call<ClusterView>(wire::ClusterRequest{}) : pass_on(cluster);
}

// A client knows its controller only by the cluster's name.
void print_health(std::string_view cluster, bool up) {
  cli::print_line(compose("Slurmctld(primary) at {} is {}", cluster, up ? "UP" : "DOWN"));
}

std::string seconds_text(Duration duration) {
  return compose("{} sec", std::chrono::ceil<std::chrono::seconds>(duration).count());
}

// Where the site sets none, it is the least that any node has for each CPU.
Result<Mebibytes> usual_memory_per_cpu(client::Connection& cluster, const ClusterView& outline) {
  if (outline.default_memory_per_cpu) return *outline.default_memory_per_cpu;
  const Result<std::vector<NodeView>> nodes = cluster.nodes();
  if (!nodes) return pass_on(nodes);
  std::optional<Mebibytes> least;
  for (const NodeView& node : *nodes) {
    if (node.total.cpus == 0) continue;
    least = std::min(least.value_or(kMaxMemoryMib), node.total.memory / node.total.cpus);
  }
  return least.value_or(0);
}

// The settings that scripts ask for, with the values that tell how Rota behaves.
std::vector<std::pair<std::string_view, std::string>> settings_of(const ClusterView& cluster,
                                                                  Mebibytes memory_per_cpu) {
  const std::string version = version_text();
  return {
      {"AccountingStorageType", "accounting_storage/slurmdbd"},  // sacct works.
      {"ClusterName", cluster.name},
      {"DefMemPerCPU", std::to_string(memory_per_cpu)},
      {"EnforcePartLimits", "ALL"},
      {"JobFileAppend", "0"},
      {"JobRequeue", "1"},
      {"KillWait", seconds_text(cluster.kill_grace)},
      {"Licenses", or_null(client::format_licenses(cluster.licenses))},
      {"MaxArraySize", std::to_string(kMaxArrayTasks)},
      {"MinJobAge", seconds_text(kEndedJobsShown)},
      {"NEXT_JOB_ID", std::to_string(number(cluster.last_job) + 1)},
      {"OverTimeLimit", "0 min"},
      {"PropagateResourceLimits", "ALL"},
      {"ROTA_POLICY", cluster.policy},
      {"ROTA_VERSION", cluster.release},
      {"SchedulerType", cluster.policy == "fifo" ? "sched/builtin" : "sched/backfill"},
      {"SelectType", "select/cons_tres"},
      {"SelectTypeParameters", "CR_CPU_MEMORY"},
      {"SlurmdTimeout", seconds_text(cluster.node_timeout)},
      {"SLURM_VERSION", std::string{split(split(version, '\n').front(), ' ').back()}},
  };
}

}  // namespace

int ping(const Manner& manner, Words /*words*/) {
  constexpr std::chrono::seconds kPatience{10};
  const Result<std::vector<client::KnownCluster>> chosen = client::chosen_clusters();
  if (!chosen) return report_call(manner, "slurm_ping", chosen.error());
  int status = 0;
  for (const client::KnownCluster& known : *chosen) {
    client::settle_on(known);
    Result<client::Connection> cluster = client::Connection::open();
    if (cluster && std::getenv("ROTA_TIMEOUT") == nullptr) cluster.emplace(known.socket, kPatience);
    const Result<ClusterView> outline = ask_outline(cluster);
    print_health(outline ? outline->name : known.name, outline.has_value());
    if (!outline) status = report_call(manner, "slurm_ping", outline.error());
  }
  return status;
}

int reconfigure(const Manner& manner, Words /*words*/) {
  Result<client::Connection> cluster = client::Connection::open();
  const Result<void> done = cluster ? cluster->reload() : pass_on(cluster);
  return done ? 0 : report_call(manner, "slurm_reconfigure", done.error());
}

int show_config(const Manner& manner, const std::string& /*name*/) {
  Result<client::Connection> cluster = client::Connection::open();
  const Result<ClusterView> outline = ask_outline(cluster);
  const Result<Mebibytes> memory =
      outline ? usual_memory_per_cpu(*cluster, *outline) : pass_on(outline);
  if (!memory) return report_call(manner, "slurm_load_ctl_conf", memory.error());
  cli::print_line("Configuration data as of " + slurm_time(wall_clock()));
  for (const auto& [key, value] : settings_of(*outline, *memory))
    cli::print_line(compose("{:<23} = {}", key, value));
  cli::print_line("");
  print_health(outline->name, true);
  return 0;
}

int show_licenses(const Manner& manner, const std::string& name) {
  Result<client::Connection> cluster = client::Connection::open();
  const Result<ClusterView> outline = ask_outline(cluster);
  if (!outline) return report_call(manner, "slurm_load_licenses", outline.error());
  if (outline->licenses.empty()) {
    cli::print_line("No licenses configured in Slurm.");
    return 0;
  }
  std::map<std::string, std::int64_t> used;
  bool partial = false;
  const Result<void> scanned = cluster->scan(
      {.filter = {.states = {JobState::Running, JobState::Completing}}}, [&](const JobView& view) {
        partial = partial || view.redacted;
        if (view.job.array) return;
        for (const Counted& held : view.job.spec->shape.licenses) used[held.name] += held.count;
      });
  if (!scanned) return report_call(manner, "slurm_load_licenses", scanned.error());
  for (const Counted& license : outline->licenses) {
    if (!name.empty() && license.name != name) continue;
    const std::int64_t taken = used[license.name];
    cli::print_line(compose("LicenseName={}{}Total={} Used={} Free={} Reserved=0 Remote=no",
                            license.name, manner.one_line ? " " : "\n    ", license.count, taken,
                            license.count - taken));
  }
  if (partial && !manner.quiet) {
    cli::remark("scontrol: warning: other users' requests are private, so Used counts only yours");
  }
  return 0;
}

}  // namespace rota::compat::control
