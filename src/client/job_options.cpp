#include "client/job_options.h"

#include <array>

#include "client/core_threads.h"
#include "client/foreign_options.h"
#include "client/gpu_options.h"
#include "client/option_values.h"
#include "client/resource_options.h"
#include "client/site_options.h"
#include "model/bind_text.h"
#include "model/limits.h"
#include "model/slurm_dates.h"
#include "model/text.h"
#include "model/time_text.h"

namespace rota::client {
namespace {

using Text = std::string_view;

template <typename Target, typename Value>
Result<void> assign(Target& target, const Value& value) {
  target = value;
  return {};
}

Result<void> set_begin(JobRequest& request, Text text) {
  const Time now = wall_clock();
  const Result<Time> time = parse_time(text, now);
  const std::optional<std::string> date = with_year_first(text, now, Looking::Ahead);
  const Result<Time> other = time || !date ? time : parse_time(*date, now);
  return store(request.spec.begin, other ? other : time);
}

Result<void> set_open_mode(JobRequest& request, Text text) {
  const std::string mode = lower_case(text);
  request.spec.append = !mode.empty() && Text{"append"}.starts_with(mode);
  if (request.spec.append || (!mode.empty() && Text{"truncate"}.starts_with(mode))) return {};
  return fail("'{}' is not a mode; write append or truncate", text);
}

Result<void> set_user_environment(JobRequest& request, Text text) {
  if (text.find_first_not_of("0123456789LlSs") != Text::npos) {
    return fail("'{}' is not a mode; write --get-user-env", text);
  }
  return assign(request.login_environment, true);
}

Result<void> set_path(JobRequest& request, std::string& path, Text text) {
  if (request.in_script && text.find_first_of("$~") != Text::npos) {
    request.unexpanded_paths.emplace_back(text);
  }
  return assign(path, text);
}

Result<void> set_priority(JobRequest& request, Text text) {
  if (auto chosen = request.choose("priority", "priority"); !chosen) return chosen;
  if (upper_case(text) == "TOP") return assign(request.spec.priority, kMaxPriority);
  return store(request.spec.priority, parse_priority(text));
}

Result<void> set_nice(JobRequest& request, Text text) {
  const Result<std::int32_t> nice = parse_priority(text.empty() ? "100" : text);
  if (!nice) return pass_on(nice);
  request.spec.priority = -*nice;
  return request.choose("priority", "nice");
}

// The option may be repeated. An empty value takes back what it has said so far.
Result<void> add_staged(JobRequest& request, std::vector<std::string>& paths, Text list) {
  if (list.empty()) paths.clear();
  for (const Text path : split(list, ',')) {
    if (path.empty()) continue;
    request.spec.no_shared_files = true;
    paths.emplace_back(path);
  }
  return {};
}

// Likewise. A later mount on the same target replaces the earlier.
Result<void> add_binds(JobRequest& request, Text list) {
  std::vector<BindMount>& binds = request.spec.binds;
  if (list.empty()) binds.clear();
  for (const Text text : split(list, ',')) {
    if (text.empty()) continue;
    Result<BindMount> bind = parse_bind(text);
    if (!bind) return pass_on(bind);
    std::erase_if(binds, [&bind](const BindMount& other) { return other.target == bind->target; });
    binds.push_back(std::move(*bind));
  }
  return {};
}

struct JobOption {
  Text name;
  char letter = 0;
  Text value;
  Text help;
  Result<void> (*apply)(JobRequest&, Text) = nullptr;
  bool batch_only = false;
};

// clang-format off
constexpr auto kJobOptions = std::to_array<JobOption>({
    {"nodes", 'N', "MIN[-MAX]", "how many nodes", set_nodes},
    {"ntasks", 'n', "COUNT", "how many tasks in all",
     [](JobRequest& job, Text text) { return store(job.spec.shape.tasks, parse_count(text)); }},
    {"cpus-per-task", 'c', "COUNT", "CPUs for each task", set_cpus_per_task},
    {"ntasks-per-node", 0, "COUNT", "tasks on each node",
     [](JobRequest& job, Text text) {
       return store(job.spec.shape.tasks_per_node, parse_count(text)); }},
    {"time", 't', "TIME", "time limit: 45m, 2h, 1d, 90 (minutes), 1:30:00", set_time},
    {"mem", 0, "SIZE", "memory on each node: 4G, 500M; 0 is all",
     [](JobRequest& job, Text text) { return set_memory(job, "mem", text); }},
    {"mem-per-cpu", 0, "SIZE", "memory for each CPU",
     [](JobRequest& job, Text text) { return set_memory(job, "mem-per-cpu", text); }},
    {"tmp", 0, "SIZE", "scratch space on each node: 20G",
     [](JobRequest& job, Text text) {
       return store(job.spec.shape.scratch_per_node, parse_memory(text)); }},
    {"gpus", 'G', "COUNT", "GPUs in all, spread evenly over the nodes",
     [](JobRequest& job, Text text) { return set_total_gpus(job, "gpus", text); }},
    {"gpus-per-task", 0, "COUNT", "GPUs for each task",
     [](JobRequest& job, Text text) { return set_total_gpus(job, "gpus-per-task", text); }},
    {"gpus-per-node", 0, "COUNT", "GPUs on each node", set_gpus_per_node},
    {"gres", 0, "KIND:COUNT", "GPUs or other devices on each node: gpu:2, fpga:1", set_gres},
    {"constraint", 'C', "FEATURES", "nodes with these features: a&b, a|b, (a|b)&c",
     [](JobRequest& job, Text text) {
       return store(job.spec.shape.features, parse_constraint(text)); }},
    {"nodelist", 'w', "HOSTS", "nodes that the job must have: n[1-4]",
     [](JobRequest& job, Text text) {
       return set_hosts(job.spec.shape.named_nodes, job.named_nodes_file, text); }},
    {"exclude", 'x', "HOSTS", "nodes that it must not have",
     [](JobRequest& job, Text text) {
       return set_hosts(job.spec.shape.excluded_nodes, job.excluded_nodes_file, text); }},
    {"network", 0, "NAME", "nodes on this network, and a node file for it",
     [](JobRequest& job, Text text) { return assign(job.spec.shape.network, text); }},
    {"licenses", 'L', "NAME[:COUNT],...", "cluster-wide resources to hold",
     [](JobRequest& job, Text text) {
       return store(job.spec.shape.licenses, parse_licenses(text)); }},
    {"exclusive", 0, "[=user]", "take whole nodes", set_exclusive},
    {"shared", 0, "", "time-share whole nodes with other such jobs", set_shared},
    {"oversubscribe", 's', "", "the same as --shared", set_shared},
    {"partition", 'p', "QUEUE", "the queue",
     [](JobRequest& job, Text text) { return assign(job.spec.queue, text); }},
    {"priority", 0, "NUMBER", "higher goes first; only an admin can go above 0", set_priority},
    {"nice", 0, "[=NUMBER]", "a priority of so much below 0; 100 by default", set_nice},
    {"job-name", 'J', "NAME", "the job's name",
     [](JobRequest& job, Text text) { return assign(job.spec.name, text); }},
    {"comment", 0, "TEXT", "a note to keep with the job",
     [](JobRequest& job, Text text) { return assign(job.spec.comment, text); }},
    {"array", 'a', "INDICES[%MAX]", "a task for each index: 0-9, 1,3,5, 0-99:10%4",
     [](JobRequest& job, Text text) { return store(job.spec.array, parse_array(text)); }, true},
    {"dependency", 'd', "CONDITIONS", "wait for other jobs: afterok:12:13, singleton",
     [](JobRequest& job, Text text) { return store(job.spec.dependency, parse_dependency(text)); }},
    {"begin", 'b', "WHEN", "not before: 16:00, now+1h, 2027-01-03T09:00", set_begin},
    {"hold", 'H', "", "wait for `rota release`",
     [](JobRequest& job, Text) { return assign(job.hold, true); }},
    {"chdir", 'D', "FOLDER", "the working folder",
     [](JobRequest& job, Text text) { return set_path(job, job.spec.directory, text); }},
    {"output", 'o', "FILE", "stdout; %j is the id, %a the index, %x the name",
     [](JobRequest& job, Text text) { return set_path(job, job.spec.output, text); }},
    {"error", 'e', "FILE", "stderr, if apart from stdout",
     [](JobRequest& job, Text text) { return set_path(job, job.spec.error, text); }},
    {"input", 'i', "FILE", "stdin",
     [](JobRequest& job, Text text) { return assign(job.spec.input, text); }},
    {"open-mode", 0, "MODE", "append to the output files, or truncate them", set_open_mode},
    {"no-shared-files", 0, "", "run in a scratch folder, and carry the output back here",
     [](JobRequest& job, Text) { return assign(job.spec.no_shared_files, true); }, true},
    {"stage-in", 0, "PATHS", "the same, and copy these small files there first",
     [](JobRequest& job, Text text) { return add_staged(job, job.spec.stage_in, text); }, true},
    {"stage-out", 0, "PATHS", "the same, and copy these back at the end",
     [](JobRequest& job, Text text) { return add_staged(job, job.spec.stage_out, text); }, true},
    {"bind", 0, "SRC[:DST][:ro]", "show the node's folder SRC to the job as DST", add_binds},
    {"root", 0, "NAME", "run in this one of the site's root images",
     [](JobRequest& job, Text text) { return assign(job.spec.root, text); }},
    {"ccm", 0, "", "let ssh, scp and rsh work among the job's nodes",
     [](JobRequest& job, Text) { return assign(job.spec.ccm, true); }},
    {"before-job", 0, "FILE", "a program of yours to run before the job",
     [](JobRequest& job, Text text) { return set_path(job, job.spec.before_hook, text); }},
    {"after-job", 0, "FILE", "one to run after it, however it ends",
     [](JobRequest& job, Text text) { return set_path(job, job.spec.after_hook, text); }},
    {"export", 0, "LIST", "variables to pass on: ALL, NONE, NAME[=VALUE],...",
     [](JobRequest& job, Text text) { return assign(job.exports, text); }},
    {"login", 0, "", "run in a login environment instead of this one",
     [](JobRequest& job, Text) { return assign(job.login_only, true); }, true},
    {"get-user-env", 0, "[=L]", "put a login environment beneath this one", set_user_environment,
     true},
    {"propagate", 0, "[=LIMITS]", "soft limits to pass on: ALL, NONE, STACK,...",
     [](JobRequest& job, Text text) { return assign(job.propagate, text.empty() ? "ALL" : text); }},
    {"signal", 0, "[B:]SIG[@SECS]", "warn the tasks (B: the script) before the limit",
     [](JobRequest& job, Text text) {
       return store(job.spec.warning_signal, parse_warning_signal(text)); }},
    {"requeue", 0, "", "run again if a node fails (the default)",
     [](JobRequest& job, Text) { return assign(job.spec.requeue, true); }, true},
    {"no-requeue", 0, "", "never run again",
     [](JobRequest& job, Text) { return assign(job.spec.requeue, false); }, true},
    {"wrap", 0, "TEXT", "run TEXT with /bin/sh, in place of a script",
     [](JobRequest& job, Text text) { return assign(job.wrap, text); }, true},
    // Without help, so that they take no abbreviation from the options above.
    {"cpus-per-gpu", 0, "COUNT", "", set_cpus_per_gpu},
    {"mem-per-gpu", 0, "SIZE", "", set_memory_per_gpu},
    {"ntasks-per-gpu", 0, "1", "", set_tasks_per_gpu},
    {"ntasks-per-tres", 0, "1", "", set_tasks_per_gpu},
    {"tres-per-task", 0, "LIST", "", set_task_resources},
    {"mincpus", 0, "COUNT", "",
     [](JobRequest& job, Text text) { return store(job.least_cpus, parse_count(text)); }},
    {"nodefile", 'F', "FILE", "",
     [](JobRequest& job, Text text) { return assign(job.named_nodes_file, text); }},
    {"export-file", 0, "FILE", "",
     [](JobRequest& job, Text text) { return assign(job.export_file, text); }, true},
});
// clang-format on

struct Synonym {
  Text name;
  Text meaning;
};

// Old spellings, Rota's own words, and prefixes that are unambiguous in Slurm.
constexpr auto kSynonyms = std::to_array<Synonym>({
    {"workdir", "chdir"},
    {"tasks-per-node", "ntasks-per-node"},
    {"queue", "partition"},
    {"name", "job-name"},
    {"scratch", "tmp"},
    {"be", "begin"},
    {"ch", "chdir"},
});

}  // namespace

Result<void> JobRequest::choose(std::string_view matter, std::string_view option) {
  for (const Choice& choice : choices) {
    if (choice.matter != matter) continue;
    if (choice.option == option) return {};
    return fail("it contradicts --{}; keep one of the two", choice.option);
  }
  choices.push_back({matter, option});
  return {};
}

std::vector<Option> with_job_options(std::vector<Option> own, JobRequest& request, JobKind kind) {
  for (const JobOption& entry : kJobOptions) {
    if (entry.batch_only && kind != JobKind::Batch) {
      own.push_back(
          {entry.name, entry.letter, entry.value, "", refuse_batch_option, Support::Refused});
      continue;
    }
    const auto apply = [&request, &entry](Text text) { return entry.apply(request, text); };
    own.push_back({entry.name, entry.letter, entry.value, entry.help, apply});
    for (const Synonym& synonym : kSynonyms) {
      if (synonym.meaning == entry.name) own.push_back({synonym.name, 0, entry.value, "", apply});
    }
  }
  add_site_options(own, request.spec, kind);
  add_thread_options(own, request.spec);
  add_foreign_options(own, request.spec);
  return own;
}

}  // namespace rota::client
