#include "compat/pbs_status/job_words.h"

#include <csignal>

#include "cli/job_text.h"
#include "cli/promise_text.h"
#include "compat/job_facts.h"
#include "model/file_pattern.h"
#include "model/text.h"

namespace rota::compat::pbs_status {
namespace {

bool waits_for_other_jobs(const JobView& view) {
  return view.reason == WaitReason::Dependency || !view.job.unmet.empty();
}

}  // namespace

bool has_left_queue(const Job& job, const ClusterView& cluster, Time now) {
  if (!has_ended(job.state)) return false;
  return cluster.pbs == Dialect::PbsPro || job.end.value_or(now) < now - kEndedJobsShown;
}

char waiting_letter(const JobView& view) {
  if (view.job.hold != Hold::None || waits_for_other_jobs(view)) return 'H';
  return view.reason == WaitReason::BeginTime ? 'W' : 'Q';
}

char state_letter(const JobView& view, const ClusterView& cluster) {
  const Job& job = view.job;
  const bool pro = cluster.pbs == Dialect::PbsPro;
  if (has_ended(job.state)) {
    if (!pro) return 'C';
    return job.task ? 'X' : 'F';
  }
  if (job.state == JobState::Pending) return waiting_letter(view);
  if (job.array) {
    if (pro) return 'B';
    return view.running_tasks > 0 ? 'R' : waiting_letter(view);
  }
  // Programs take E for the end, which a job on its way back to the queue has not reached.
  return job.state == JobState::Completing && job.fate != JobState::Pending ? 'E' : 'R';
}

std::string hold_types(const JobView& view) {
  if (has_ended(view.job.state)) return "n";
  std::string types;
  if (view.job.hold == Hold::Owner) types += 'u';
  if (view.job.hold == Hold::Admin) types += 'o';
  if (waits_for_other_jobs(view)) types += 's';
  return types.empty() ? "n" : types;
}

Result<std::string> parse_hold_types(std::string_view text) {
  if (text == "n") return "n";
  if (text.empty() || text.find_first_not_of("uos") != std::string_view::npos)
    return fail("{} is not a list of holds; write n, or some of u, o and s", in_quotes(text));
  std::string types = "uos";
  std::erase_if(types, [text](char type) { return text.find(type) == std::string_view::npos; });
  return types;
}

std::string shown_name(const Job& job, const ClusterView& cluster) {
  if (!job.task || cluster.pbs == Dialect::PbsPro) return job.spec->name;
  return compose("{}-{}", job.spec->name, job.task->index);
}

std::string shown_path(const JobView& view, cli::Stream stream, const ClusterView& cluster) {
  const JobSpec& spec = *view.job.spec;
  if (!view.job.array || spec.dialect == Dialect::Slurm) return cli::stream_path(view, stream);
  const bool pro = cluster.pbs == Dialect::PbsPro;
  std::string_view rest =
      stream == cli::Stream::Error && !spec.error.empty() ? spec.error : spec.output;
  if (rest.empty()) return {};
  if (!pro && rest.ends_with("-%a")) rest.remove_suffix(3);
  std::string pattern;
  while (!rest.empty()) {
    const std::string_view piece = rest.substr(0, rest[0] == '%' ? 2 : 1);
    const std::string_view index = pro ? "^array_index^" : "${PBS_ARRAYID}";
    pattern += piece == "%a" ? index : piece;
    rest.remove_prefix(piece.size());
  }
  return expand_file_pattern(pattern, view.job, {.node = "%N"});
}

std::string exec_host(const JobView& view, const ClusterView& cluster) {
  std::string hosts;
  for (std::size_t index = 0; index < view.node_names.size(); ++index) {
    const std::int32_t cpus = view.job.nodes.at(index).resources.cpus;
    hosts += compose("{}{}/0", index == 0 ? "" : "+", view.node_names[index]);
    if (cpus <= 1) continue;
    hosts += cluster.pbs == Dialect::PbsPro ? compose("*{}", cpus) : compose("-{}", cpus - 1);
  }
  return hosts;
}

Mebibytes requested_memory(const JobView& view) {
  const Shape& shape = view.job.spec->shape;
  if (shape.memory_per_node) return *shape.memory_per_node * view.node_count;
  return shape.memory_per_cpu.value_or(0) * view.cpu_count;
}

std::optional<Duration> cpu_time(const JobView& view) {
  const Job& job = view.job;
  const bool measured = has_ended(job.state) || job.usage.peak_memory_kib > 0;
  if (view.redacted || !job.start || job.state == JobState::Pending || !measured)
    return std::nullopt;
  return job.usage.user_cpu + job.usage.system_cpu;
}

std::optional<Duration> wall_time(const Job& job, Time now) {
  if (!job.start || job.state == JobState::Pending || job.array) return std::nullopt;
  return cli::elapsed(job, now);
}

std::optional<int> exit_status(const Job& job, const ClusterView& cluster) {
  constexpr int kBySignal = 256;
  const bool pro = cluster.pbs == Dialect::PbsPro;
  if (!has_ended(job.state)) return std::nullopt;
  // The negative numbers are the originals' JOB_EXEC_ codes.
  if (job.state == JobState::Timeout) return pro ? -29 : -11;
  if (job.state == JobState::OutOfMemory) return pro ? -27 : -10;
  if (job.state == JobState::NodeFail) return -4;
  const ExitStatus exit = job.exit.value_or(ExitStatus{});
  if (exit.signal != 0) return kBySignal + exit.signal;
  if (exit.code != 0 || job.state == JobState::Completed) return exit.code;
  if (job.state != JobState::Cancelled) return -1;
  if (pro && !job.start) return std::nullopt;
  return kBySignal + SIGTERM;
}

std::string comment_on(const JobView& view, const ClusterView& cluster, Time now) {
  const bool says_so = cluster.pbs == Dialect::PbsPro && view.job.state == JobState::Pending;
  return (says_so ? "Not Running: " : "") + cli::status_sentence(view, now);
}

}  // namespace rota::compat::pbs_status
