#include "compat/steps/srun_step.h"

#include <algorithm>
#include <cstdlib>
#include <map>

#include "cli/run_streams.h"
#include "client/script.h"
#include "compat/batch/sbatch_habits.h"
#include "compat/slurm_line.h"
#include "compat/steps/local_programs.h"
#include "compat/steps/rank_hosts.h"
#include "compat/steps/step_environment.h"
#include "model/limits.h"
#include "model/text.h"
#include "os/environment.h"

namespace rota::compat {
namespace {

std::uint32_t most_repeats(const std::vector<std::string>& hosts) {
  std::map<std::string_view, std::uint32_t> counts;
  std::uint32_t most = 0;
  for (const std::string& host : hosts) most = std::max(most, ++counts[host]);
  return most;
}

// A job's first node places its steps, and knows no features. Only the controller does.
Result<void> exclude_by_features(Shape& shape) {
  if (shape.features.empty()) return {};
  Result<client::Connection> connection = client::Connection::open();
  const Result<std::vector<NodeView>> nodes =
      connection ? connection->nodes() : pass_on(connection);
  if (!nodes) return pass_on(nodes);
  for (const NodeView& node : *nodes) {
    const auto has_one = [&node](const std::vector<std::string>& group) {
      return std::ranges::find_first_of(group, node.features) != group.end();
    };
    if (!std::ranges::all_of(shape.features, has_one)) shape.excluded_nodes.push_back(node.name);
  }
  return {};
}

Result<void> check_room(const launch::Granted& granted) {
  const launch::StepLayout& layout = granted.layout;
  for (std::size_t node = 0; node < layout.tasks.size(); ++node) {
    const NodeShare& share = granted.job.nodes[node];
    const auto cpus = static_cast<std::uint32_t>(share.resources.cpus);
    const std::uint32_t room = std::max({share.tasks, cpus / layout.cpus_per_task.value_or(1),
                                         layout.overcommit ? launch::kMaxTasksOnNode : 0});
    if (layout.tasks[node] <= room) continue;
    return fail("the step has {} on {}, where there is room for {}; ask for fewer",
                counted(layout.tasks[node], "task"), granted.node_names[node], room);
  }
  return {};
}

// With --export=ALL,NAME=VALUE, srun's own value wins. A job hands that option on to its steps, and
// its script may have changed the variable since.
void prefer_own_values(const std::string& exports, Payload& context) {
  const std::string upper = upper_case(exports);
  if (std::ranges::count(split(upper, ','), "ALL") == 0) return;
  for (std::string& entry : context.environment) {
    const std::string name = entry.substr(0, entry.find('='));
    if (const char* own = std::getenv(name.c_str())) entry = compose("{}={}", name, own);
  }
}

}  // namespace

Failure SrunStep::bad_multi_prog(const Error& cause) const {
  return fail("Configuration file {} invalid, {}", printable(command_.front()), cause.message);
}

Result<void> SrunStep::read_multi_prog() {
  Result<std::string> text = client::read_option_file(command_.front());
  if (!text) return fail("--multi-prog: {}", text.error().message);
  Result<MultiProg> file = MultiProg::parse(*text);
  if (!file) return bad_multi_prog(file.error());
  multi_prog_text_ = std::move(*text);
  multi_prog_ = std::move(*file);
  const bool job_has_tasks = inside_ && !os::own_variable("SLURM_NTASKS").empty();
  if (!shape_.tasks && !shape_.tasks_per_node && !job_has_tasks && multi_prog_.task_count() > 0)
    shape_.tasks = multi_prog_.task_count();
  // Where the count is known, no job is made for a file that cannot serve it.
  const Result<void> fits = shape_.tasks ? multi_prog_.check(*shape_.tasks) : Result<void>{};
  return fits ? fits : bad_multi_prog(fits.error());
}

Result<void> SrunStep::settle_hosts() {
  std::vector<std::string>& hosts = options_.hosts;
  if (const std::string path = os::own_variable("SLURM_HOSTFILE"); hosts.empty() && !path.empty()) {
    Result<std::vector<std::string>> listed = read_rank_hosts(path);
    if (!listed) return fail("the variable SLURM_HOSTFILE: {}", listed.error().message);
    hosts = std::move(*listed);
    options_.distribution = "arbitrary";
  }
  if (options_.distribution != "arbitrary") {
    shape_.named_nodes = distinct_hosts(hosts);
    return {};
  }
  if (hosts.size() < shape_.tasks.value_or(1)) {
    return fail(
        "--distribution=arbitrary needs a node for each of {}, and has {}; name them with "
        "-w or in SLURM_HOSTFILE",
        counted(shape_.tasks.value_or(1), "task"), hosts.size());
  }
  rank_hosts_ = hosts;
  rank_hosts_.resize(shape_.tasks.value_or(hosts.size()));
  shape_.named_nodes = distinct_hosts(rank_hosts_);
  shape_.min_nodes = shape_.max_nodes = static_cast<std::uint32_t>(shape_.named_nodes.size());
  shape_.tasks.reset();
  shape_.tasks_per_node = inside_ ? 1 : most_repeats(rank_hosts_);
  return {};
}

// For a new job, a total of GPUs would choose the number of nodes.
void SrunStep::set_gpus_aside() {
  client::JobRequest& job = options_.run.job;
  if (std::exchange(job.memory_per_gpu, std::nullopt))
    job.spec.warnings.emplace_back("--mem-per-gpu has no effect on a step; write --mem");
  if (!job.gpus || job.task_for_each_gpu) return;
  gpus_ = std::exchange(job.gpus, std::nullopt);
  if (const std::optional<std::uint64_t> each = std::exchange(job.cpus_per_gpu, std::nullopt)) {
    shape_.cpus_per_task = static_cast<std::uint32_t>(
        std::clamp<std::uint64_t>(*each * *gpus_ / shape_.tasks.value_or(1), 1, kMaxCount));
  }
}

// As in Slurm, -c implies --exact, and such a step's tasks are as large as the job's.
void SrunStep::settle_cpus() {
  cli::RunOptions& run = options_.run;
  if (run.overcommit) {
    run.overlap = true;
    return;
  }
  if (shape_.cpus_per_task && !options_.whole) run.exact = true;
  const bool exact = run.exact || shape_.sharing == Sharing::Exclusive;
  if (!exact || run.overlap || run.target || shape_.cpus_per_task) return;
  if (const auto cpus = client::parse_count(os::own_variable("SLURM_CPUS_PER_TASK")))
    shape_.cpus_per_task = *cpus;
}

Result<void> SrunStep::settle_request(bool inside) {
  cli::RunOptions& run = options_.run;
  inside_ = inside;
  job_name_ = run.job.spec.name;
  if (run.first_node && (!inside || !options_.hosts.empty() || !shape_.excluded_nodes.empty()))
    return fail("--relative counts the nodes of a job; use it in one, and without -w and -x");
  if (auto read = options_.multi_prog ? read_multi_prog() : Result<void>{}; !read) return read;
  if (auto settled = settle_hosts(); !settled) return settled;
  if (inside) {
    set_gpus_aside();
    settle_cpus();
    return exclude_by_features(shape_);
  }
  if (run.overcommit) overcommitted_ = shrink_for_overcommit(shape_);
  warn_of_node_range(run.job.spec);
  return {};
}

Result<void> SrunStep::lay_out_as_listed(launch::Granted& granted) const {
  std::map<std::string_view, std::uint32_t> places;
  for (std::uint32_t node = 0; node < granted.node_names.size(); ++node)
    places[granted.node_names[node]] = node;
  launch::StepLayout& layout = granted.layout;
  layout.tasks.assign(granted.node_names.size(), 0);
  for (const std::string& host : rank_hosts_) {
    const auto place = places.find(host);
    if (place == places.end()) return fail("{} is not one of the job's nodes", host);
    layout.listed_nodes.push_back(place->second);
    ++layout.tasks[place->second];
  }
  return check_room(granted);
}

Result<void> SrunStep::lay_out(launch::Granted& granted) const {
  launch::StepLayout& layout = granted.layout;
  layout.overcommit = options_.run.overcommit;
  if (options_.run.session.login) return {};
  if (!rank_hosts_.empty()) return lay_out_as_listed(granted);
  if (!overcommitted_) return {};
  const auto nodes = static_cast<std::uint32_t>(layout.tasks.size());
  for (std::uint32_t node = 0; node < nodes; ++node)
    layout.tasks[node] = *overcommitted_ / nodes + (node < *overcommitted_ % nodes ? 1 : 0);
  return check_room(granted);
}

Result<void> SrunStep::settle_gpus(cli::StepWork& work) const {
  const std::vector<std::uint32_t>& tasks = work.granted.layout.tasks;
  const auto nodes = static_cast<std::uint32_t>(std::ssize(tasks) - std::ranges::count(tasks, 0U));
  const std::uint32_t wanted = gpus_ ? (*gpus_ + nodes - 1) / nodes : work.spec.shape.gpus_per_node;
  if (!inside_ || wanted == 0 || work.spec.shape.gpus_per_task != 0) return {};
  for (std::size_t node = 0; node < tasks.size(); ++node) {
    const std::size_t given = work.granted.job.nodes[node].gpu_indices.size();
    if (tasks[node] == 0 || wanted <= given) continue;
    return fail(
        "Invalid generic resource (gres) specification: the step asks for {} on {}, where "
        "the job has {}; ask for them when you submit the job",
        wanted, work.granted.node_names[node], given);
  }
  work.gpus_per_node = wanted;
  return {};
}

Result<void> SrunStep::wrap_tasks(cli::StepWork& work) {
  TaskWishes& wishes = options_.task;
  if (options_.multi_prog) {
    const Result<void> fits = multi_prog_.check(work.granted.layout.task_count());
    if (!fits) return bad_multi_prog(fits.error());
  }
  if (!work.spec.input.empty() && cli::input_differs_by_task(work))
    wishes.input = std::exchange(work.spec.input, "none");
  if (!options_.multi_prog && (wishes.prolog + wishes.epilog + wishes.input).empty()) return {};
  Result<std::vector<std::string>> words = task_wrapper(wishes, multi_prog_text_);
  if (!words) return pass_on(words);
  work.wrapper = std::move(*words);
  return {};
}

// It gets the step's command as its arguments.
Result<void> SrunStep::run_script(std::string_view option, const std::string& program) const {
  if (program.empty()) return {};
  std::vector<std::string> words = command_;
  words.insert(words.begin(), program);
  const Result<pid_t> child = fork_to([&] {
    os::set_variables(script_variables_);
    return report_as("srun", compose("{}: {}", option, replace_process(words).message));
  });
  if (!child) return pass_on(child);
  const int status = await_child(*child).shell_status();
  return status == 0 ? Result<void>{} : fail("{} failed status={}", option, status);
}

Result<void> SrunStep::settle_step(cli::StepWork& work) {
  Result<void> settled = lay_out(work.granted);
  if (settled) settled = settle_gpus(work);
  if (settled) settled = wrap_tasks(work);
  if (!settled) return settled;
  if (!options_.has_open_mode) work.spec.append = work.granted.job.spec->append;
  prefer_own_values(options_.run.job.exports.value_or(""), work.context);
  add_srun_variables(options_, job_name_, work);
  if (options_.prolog.empty() && options_.epilog.empty()) return {};
  script_variables_ =
      allocation_variables(work.granted.job, work.granted.node_names, work.agent_socket, "");
  script_variables_.push_back(compose("SLURM_STEP_ID={}", work.granted.layout.id));
  return run_script("--prolog", options_.prolog);
}

void SrunStep::run_epilog() const {
  if (script_variables_.empty()) return;
  if (const Result<void> ran = run_script("--epilog", options_.epilog); !ran)
    report_as("srun", ran.error().message);
}

}  // namespace rota::compat
