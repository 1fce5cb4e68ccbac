#include <algorithm>

#include "cli/job_text.h"
#include "cli/output.h"
#include "cli/selection.h"
#include "client/job_defaults.h"
#include "compat/accounting/commands.h"
#include "compat/accounting/entry.h"
#include "compat/each_cluster.h"
#include "compat/slurm_line.h"
#include "compat/slurm_words.h"
#include "model/text.h"

namespace rota::compat::accounting {
namespace {

constexpr int kJobNotFound = 2;

// "1.95 GB".
std::string rounded_size(double kibibytes) {
  if (kibibytes == 0) return "0.00 MB";
  std::string_view units = "KMGTP";
  for (; kibibytes >= 1024 && units.size() > 1; units.remove_prefix(1)) kibibytes /= 1024;
  return compose("{:.2f} {}B", kibibytes, units.front());
}

double percentage(double part, double whole) { return whole > 0 ? 100 * part / whole : 0; }

void print_cpu_efficiency(const Entry& entry) {
  const Job& job = entry.job();
  const Duration used = job.usage.user_cpu + job.usage.system_cpu;
  const std::uint32_t cpus = entry.view->cpu_count;
  // From the exact times, since a short job would seem to use more than it held.
  const Duration held = cli::elapsed(job, entry.circumstances->now) * cpus;
  cli::print(compose(
      "CPU Utilized: {}\nCPU Efficiency: {:.2f}% of {} core-walltime\nJob Wall-clock time: {}\n",
      total_time_text(std::chrono::round<std::chrono::seconds>(used)),
      percentage(static_cast<double>(used.count()), static_cast<double>(held.count())),
      total_time_text(entry.elapsed() * cpus), total_time_text(entry.elapsed())));
}

// Only the peak of the busiest node is kept.
void print_memory_efficiency(const JobView& view) {
  const std::uint32_t nodes = std::max(1U, view.node_count);
  const double used = static_cast<double>(view.job.usage.peak_memory_kib) * nodes;
  const double held = static_cast<double>(tres_of(view).memory) * 1024;
  const bool per_node = view.job.spec->shape.memory_per_node.has_value();
  cli::print(compose("Memory Utilized: {}{}\nMemory Efficiency: {:.2f}% of {} ({}/{})\n",
                     rounded_size(used), nodes > 1 ? " (estimated maximum)" : "",
                     percentage(used, held), rounded_size(held),
                     rounded_size(held / (per_node ? nodes : std::max(1U, view.cpu_count))),
                     per_node ? "node" : "core"));
}

void print_efficiency(const Entry& entry) {
  const JobView& view = *entry.view;
  const Job& job = view.job;
  cli::print_line(compose("Job ID: {}", number(job.id)));
  if (job.task) cli::print_line("Array Job ID: " + entry.label);
  cli::print_line("Cluster: " + entry.circumstances->cluster);
  cli::print_line(
      printable(compose("User/Group: {}/{}", job.owner.name, group_name(job.owner.gid))));
  cli::print_line(
      compose("State: {}{}", upper_case(state_name(entry.state)),
              has_ended(entry.state) ? compose(" (exit code {})", exit_of(entry).code) : ""));
  cli::print_line(view.cpu_count <= 1 ? "Cores: 1"
                                      : compose("Nodes: {}\nCores per node: {}", view.node_count,
                                                view.cpu_count / std::max(1U, view.node_count)));
  if (entry.state == JobState::Pending) {
    return cli::print_line("Efficiency not available for jobs in the PENDING state.");
  }
  print_cpu_efficiency(entry);
  print_memory_efficiency(view);
  if (entry.state == JobState::Running) {
    cli::print_line(compose(
        "WARNING: usage is counted when the job ends; `sstat -a {}` has it now.", entry.label));
  }
}

int report_on(client::Connection& cluster, const std::string& name, const JobRef& ref) {
  const Result<JobView> view = cluster.find(ref);
  if (!view && view.error().kind == ErrorKind::NotFound) {
    cli::remark("Job not found.");
    return kJobNotFound;
  }
  if (!view) return report_as("seff", view.error().message);
  if (const std::optional<ArraySpec>& array = view->job.spec->array; array && view->job.array) {
    return report_as("seff", compose("job {0} is an array; name one of its tasks, such as {0}_{1}",
                                     number(ref.id), array->indices.front()));
  }
  const Circumstances circumstances{name, wall_clock()};
  print_efficiency(job_entry(circumstances, *view, job_label(view->job)));
  return 0;
}

}  // namespace

int seff(const std::vector<std::string>& arguments) {
  const client::Command command{.name = "seff",
                                .usage = "[OPTIONS] JOB",
                                .summary = "Shows how much of its CPUs and memory a job used.",
                                .options = client::with_cluster_options(
                                    {{"version", 'v', "", "print the release", client::no_effect()},
                                     client::ignored_option("", 'd')},
                                    client::ClusterUse::Slurm),
                                .foreign = true};
  const auto line = read_slurm_line(command, arguments, 1);
  if (!line) return line.error();
  const Result<JobRef> ref = cli::required_job(command, line->operands);
  if (!ref) return report_as("seff", ref.error().message);
  return on_each_cluster(
      "seff", [&ref](client::Connection& cluster, const std::string& name, bool /*several*/) {
        return report_on(cluster, name, *ref);
      });
}

}  // namespace rota::compat::accounting
