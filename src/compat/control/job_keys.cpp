#include "compat/control/job_keys.h"

#include <algorithm>
#include <array>

#include "cli/job_edit.h"
#include "client/job_options.h"
#include "client/option_values.h"
#include "compat/slurm_words.h"
#include "model/limits.h"
#include "model/text.h"
#include "model/time_text.h"

namespace rota::compat::control {
namespace {

// One job's edit in progress.
class JobEdit {
 public:
  explicit JobEdit(const Job& job)
      : job_(job),
        request_(cli::begin_edit(*job.spec)),
        options_{.options = client::with_job_options({}, request_)} {}
  JobEdit(const JobEdit&) = delete;
  JobEdit& operator=(const JobEdit&) = delete;

  const Job& job() const { return job_; }
  JobSpec& spec() { return request_.spec; }
  Result<void> apply(std::string_view option, std::string_view value) {
    request_.begin_source();
    return client::find_option(options_, option)->apply(value);
  }
  Result<JobSpec> finish() const { return cli::finish_edit(request_, "scontrol"); }

 private:
  const Job& job_;
  client::JobRequest request_;
  client::Command options_;  // They write to `request_`.
};

Result<void> edit_limit(JobEdit& edit, const Assignment& given) {
  std::string_view text = given.value;
  char sign = given.sign;
  if (sign == 0 && (text.starts_with('+') || text.starts_with('-'))) {
    sign = text.front();
    text.remove_prefix(1);
  }
  if (sign == 0) return edit.apply("time", text);
  const Result<Duration> change = parse_duration(text, BareNumber::Minutes);
  if (!change) return pass_on(change);
  const Duration limit = edit.spec().limit.value_or(Duration{});
  if (sign == '-' && *change >= limit)
    return fail("the limit is only {}; take less from it", format_duration(limit));
  edit.spec().limit =
      std::min<Duration>(sign == '+' ? limit + *change : limit - *change, kMaxDuration);
  return {};
}

Result<void> edit_end(JobEdit& edit, const Assignment& given) {
  const Job& job = edit.job();
  if (job.state != JobState::Running || job.array || !job.start)
    return fail("only a running job has an end; use TimeLimit");
  const Time now = wall_clock();
  const Result<Time> end = parse_time(given.value, now);
  if (!end) return pass_on(end);
  if (*end < now) return fail("that time has passed; give a later one, or use scancel");
  edit.spec().limit = job.spent + std::chrono::ceil<std::chrono::seconds>(*end - *job.start);
  return {};
}

// A number near those that are shown means the same as there. A small one is Rota's own.
Result<void> edit_priority(JobEdit& edit, const Assignment& given) {
  const std::optional<std::uint64_t> wanted = parse_unsigned(given.value);
  if (!wanted || *wanted <= client::kMaxPriority) return edit.apply("priority", given.value);
  const auto shown = static_cast<std::int64_t>(std::min<std::uint64_t>(*wanted, UINT32_MAX));
  const std::int64_t usual = slurm_priority(Job{.spec = std::make_shared<const JobSpec>()});
  return edit.apply("priority", std::to_string(shown - usual));
}

Result<void> edit_cpus(JobEdit& edit, const Assignment& given) {
  const Result<std::uint32_t> cpus = client::parse_count(given.value);
  if (!cpus) return pass_on(cpus);
  Shape& shape = edit.spec().shape;
  const std::uint64_t tasks = shape.tasks.value_or(std::uint64_t{shape.min_nodes.value_or(1)} *
                                                   shape.tasks_per_node.value_or(1));
  if (tasks == 0 || *cpus % tasks != 0)
    return fail("the job's {} tasks cannot share them evenly; use NumTasks and CPUsPerTask", tasks);
  shape.cpus_per_task = static_cast<std::uint32_t>(*cpus / tasks);
  return {};
}

Result<bool> read_yes_or_no(std::string_view text) {
  if (text == "1" || Keyword{"yes", 1}.matches(text)) return true;
  if (text == "0" || Keyword{"no", 1}.matches(text)) return false;
  return fail("write 1 or YES, or else 0 or NO");
}

Result<void> edit_requeue(JobEdit& edit, const Assignment& given) {
  return read_yes_or_no(given.value).and_then([&edit](bool yes) {
    return edit.apply(yes ? "requeue" : "no-requeue", "");
  });
}

Result<void> edit_sharing(JobEdit& edit, const Assignment& given) {
  return read_yes_or_no(given.value).and_then([&edit](bool yes) {
    return edit.apply(yes ? "oversubscribe" : "exclusive", "");
  });
}

Result<void> edit_dependency(JobEdit& edit, const Assignment& given) {
  return edit.apply("dependency", given.value == "0" ? "" : given.value);
}

Result<void> edit_devices(JobEdit& edit, const Assignment& given) {
  std::string_view text = given.value;
  if (text.starts_with("gres:") || text.starts_with("gres/")) text.remove_prefix(5);
  return edit.apply("gres", text.empty() ? "none" : text);
}

struct JobKey {
  Keyword word;
  std::string_view option;  // Which takes the value as it is.
  Result<void> (*edit)(JobEdit&, const Assignment&) = nullptr;
};

constexpr std::string_view kByFeatures = "select nodes with Features or ReqNodeList";
constexpr std::string_view kByCounts = "use NumTasks, TasksPerNode and CPUsPerTask";
constexpr std::string_view kByGres = "give the devices on each node with Gres";
constexpr std::string_view kSubmitThere = "cancel the job, and submit it with -M";

// JobId and UserId only select jobs, and so does JobName without JobId.
constexpr auto kJobKeys = std::to_array<JobKey>({
    {{"JobId", 3}},
    {{"UserId", 3}},
    {{"Account", 1}, "account"},
    {{"Comment", 3}, "comment"},
    {{"CPUsPerTask", 6}, "cpus-per-task"},
    {{"Dependency", 1}, "", edit_dependency},
    {{"EligibleTime", 2}, "begin"},
    {{"EndTime", 2}, "", edit_end},
    {{"ExcNodeList", 3}, "exclude"},
    {{"Features", 1}, "constraint"},
    {{"Gres", 2}, "", edit_devices},
    {{"JobName", 4}, "job-name"},
    {{"Licenses", 1}, "licenses"},
    {{"MailType", 5}, "mail-type"},
    {{"MailUser", 5}, "mail-user"},
    {{"MinMemoryCPU", 10}, "mem-per-cpu"},
    {{"MinMemoryNode", 10}, "mem"},
    {{"MinTmpDiskNode", 5}, "tmp"},
    {{"Name", 2}, "job-name"},
    {{"Nice", 2}, "nice"},
    {{"NodeList", 8}, "nodelist"},
    {{"NumCPUs", 6}, "", edit_cpus},
    {{"NumNodes", 8}, "nodes"},
    {{"NumTasks", 8}, "ntasks"},
    {{"OverSubscribe", 2}, "", edit_sharing},
    {{"Partition", 2}, "partition"},
    {{"Priority", 2}, "", edit_priority},
    {{"Prefer", 3, kByFeatures}},
    {{"QOS", 2}, "qos"},
    {{"ReqNodes", 8}, "nodes"},
    {{"ReqNodeList", 8}, "nodelist"},
    {{"ReqProcs", 8}, "ntasks"},
    {{"Requeue", 4}, "", edit_requeue},
    {{"ReservationName", 3}, "reservation"},
    {{"Shared", 2}, "", edit_sharing},
    {{"StartTime", 3}, "begin"},
    {{"StdErr", 6}, "error"},
    {{"StdIn", 5}, "input"},
    {{"StdOut", 6}, "output"},
    {{"TasksPerNode", 2}, "ntasks-per-node"},
    {{"TimeLimit", 5}, "", edit_limit},
    {{"TimeMin", 5}, "time-min"},
    {{"TresPerNode", 8}, "", edit_devices},
    {{"WCKey", 1}, "wckey"},
    {{"WorkDir", 2}, "chdir"},
    {{"AdminComment", 3, "use Comment"}},
    {{"ArrayTaskThrottle", 10, "the % limit is fixed; hold tasks, or submit them again"}},
    {{"ClusterFeatures", 8, kSubmitThere}},
    {{"Clusters", 8, kSubmitThere}},
    {{"Contiguous", 3, kByFeatures}},
    {{"CoreSpec", 4, kByCounts}},
    {{"CpusPerTres", 9, kByCounts}},
    {{"Deadline", 3, "`rota why JOB` tells by when the job will start"}},
    {{"DelayBoot", 5, "nodes are not rebooted for jobs"}},
    {{"MemPerTres", 5, "use MinMemoryNode or MinMemoryCPU"}},
    {{"MinCPUsNode", 4, kByCounts}},
    {{"Reboot", 3, "nodes are not rebooted for jobs"}},
    {{"ReqCores", 4, kByFeatures}},
    {{"ReqSockets", 4, kByFeatures}},
    {{"ReqThreads", 4, kByFeatures}},
    {{"ResetAccrueTime", 4, "hold the job and release it"}},
    {{"SiteFactor", 5, "use Priority or Nice"}},
    {{"Switches", 5, kByFeatures}},
    {{"ThreadSpec", 4, kByCounts}},
    {{"TresBind", 5, kByGres}},
    {{"TresFreq", 5, kByGres}},
    {{"TresPerJob", 8, kByGres}},
    {{"TresPerSocket", 8, kByGres}},
    {{"TresPerTask", 8, kByGres}},
    {{"wait-for-switch", 5, kByFeatures}},
});

// With the key's whole name.
Result<Assignment> checked_assignment(Assignment given) {
  const JobKey* key = find_row(kJobKeys, given.key);
  if (key == nullptr) {
    return fail("Update of this parameter is not supported: {}{}", in_quotes(given.key),
                nearest_keyword(given.key, job_keywords()));
  }
  if (!key->word.cure.empty()) return key->word.refusal();
  given.key = key->word.name;
  if (key->edit == edit_limit) return given;
  return check_plain(given).map([&given] { return given; });
}

}  // namespace

std::vector<Keyword> job_keywords() { return keywords_of(kJobKeys); }

Result<JobChanges> read_job_changes(const std::vector<Assignment>& assignments) {
  JobChanges changes;
  for (const Assignment& typed : assignments) {
    Result<Assignment> given = checked_assignment(typed);
    if (!given) return pass_on(given);
    if (given->key == "JobId") {
      Result<std::vector<JobRef>> refs = read_job_list(given->value);
      if (!refs) return fail("Invalid job id specified: {}", refs.error().message);
      changes.filter.refs = std::move(*refs);
    } else if (given->key == "UserId") {
      changes.filter.users = {given->value};
    } else if (given->key == "Priority" && given->value == "0") {
      changes.hold = true;
    } else {
      changes.assignments.push_back(std::move(*given));
    }
  }
  if (changes.filter.refs.empty()) {
    const auto name = std::ranges::find(changes.assignments, "JobName", &Assignment::key);
    if (name == changes.assignments.end()) return fail("name the job, with JobId= or JobName=");
    changes.filter.names = {name->value};
    changes.assignments.erase(name);
  }
  if (changes.assignments.empty() && !changes.hold)
    return fail("No changes specified; add one, such as TimeLimit=30");
  // The CPUs are shared among the tasks, whose number may change too.
  std::ranges::stable_partition(changes.assignments,
                                [](const Assignment& given) { return given.key != "NumCPUs"; });
  return changes;
}

Result<JobSpec> changed_spec(const Job& job, const std::vector<Assignment>& assignments) {
  JobEdit edit{job};
  for (const Assignment& given : assignments) {
    const JobKey& key = *find_row(kJobKeys, given.key);
    const Result<void> applied =
        key.edit != nullptr ? key.edit(edit, given) : edit.apply(key.option, given.value);
    if (!applied) return bad_value(given, applied.error());
  }
  return edit.finish();
}

}  // namespace rota::compat::control
