#include "compat/steps/srun_options.h"

#include <algorithm>

#include "client/option_values.h"
#include "client/site_options.h"
#include "compat/slurm_line.h"
#include "compat/steps/rank_hosts.h"
#include "launch/cpu_binding.h"
#include "model/distribution.h"
#include "model/text.h"
#include "os/environment.h"

namespace rota::compat {
namespace {

constexpr std::string_view kNoComponents =
    "make one job that is large enough, and start a step for each part, or use --multi-prog";

Result<void> set_distribution(SrunOptions& options, std::string_view text) {
  const std::string lowered = lower_case(text);
  const std::string nodes = lowered.substr(0, lowered.find_first_of(":,"));
  const bool only_packing = nodes == "pack" || nodes == "nopack";
  const std::string sized =
      nodes == "plane" ? "plane=" + os::own_variable("SLURM_DIST_PLANESIZE") : nodes;
  const Result<std::uint32_t> plane =
      nodes == "arbitrary" || only_packing ? 0 : parse_distribution(sized);
  if (!plane) return pass_on(plane);
  const bool packed = lowered == "pack" || lowered.ends_with(",pack");
  options.run.plane = *plane;
  options.run.filling = packed ? launch::Filling::Packed : launch::Filling::Even;
  options.distribution = only_packing ? "" : nodes;
  return {};
}

Result<void> set_binding(SrunOptions& options, std::string_view text) {
  Result<launch::CpuBinding> binding = launch::parse_cpu_binding(text);
  if (!binding) return pass_on(binding);
  options.run.binding = std::move(*binding);
  options.binding = text;
  return {};
}

Result<std::vector<std::string>> parse_nodes_or_file(std::string_view text) {
  const bool is_file = text.find('/') != std::string_view::npos;
  return is_file ? read_rank_hosts(std::string{text}) : parse_rank_hosts(text);
}

Result<std::optional<Duration>> parse_straggler_time(std::string_view text) {
  return client::parse_count(text, 0).map([](std::uint32_t seconds) -> std::optional<Duration> {
    if (seconds == 0) return std::nullopt;
    return std::chrono::seconds{seconds};
  });
}

Result<std::vector<int>> parse_signals(std::string_view list) {
  std::vector<int> signals;
  for (const std::string_view name : split(list, ',')) {
    const Result<std::int32_t> signal = client::parse_signal(name);
    if (!signal) return pass_on(signal);
    signals.push_back(*signal);
  }
  return signals;
}

Result<std::string> parse_script(std::string_view text) {
  return std::string{lower_case(text) == "none" ? "" : text};
}

std::vector<client::Option> working_options(SrunOptions& options) {
  using client::set_flag;
  using client::set_parsed;
  cli::RunOptions& run = options.run;
  const auto binding = [&options](std::string_view text) { return set_binding(options, text); };
  const auto apart = [&run](bool login) {
    return [&run, login](std::string_view) -> Result<void> {
      run.overlap = true;
      run.mpi = cli::MpiChoice::None;
      run.session.login = login;
      return {};
    };
  };
  return {
      {"multi-prog", 0, "", "COMMAND is a file that names each rank's program",
       set_flag(options.multi_prog)},
      {"overcommit", 'O', "", "allow more tasks than CPUs", set_flag(run.overcommit)},
      {"relative", 'r', "INDEX", "in a job, take its nodes from this one on; the first is 0",
       set_parsed(run.first_node,
                  [](std::string_view text) { return client::parse_count(text, 0); })},
      {"nodelist", 'w', "HOSTS", "nodes to run on: n[1-4], or a file's path with a /",
       set_parsed(options.hosts, parse_nodes_or_file)},
      {"nodefile", 'F', "FILE", "",
       set_parsed(options.hosts,
                  [](std::string_view path) { return read_rank_hosts(std::string{path}); })},
      {"distribution", 'm', "ORDER", "block, cyclic, plane=SIZE or arbitrary; may end in ,Pack",
       [&options](std::string_view text) { return set_distribution(options, text); }},
      {"cpu-bind", 0, "UNIT", "keep each task to its own threads, cores, sockets or ldoms",
       binding},
      {"cpu_bind", 0, "UNIT", "", binding},
      {"wait", 'W', "SECONDS", "kill the other tasks so long after the first has ended",
       set_parsed(run.straggler_time, parse_straggler_time)},
      {"preserve-env", 'E', "", "pass on SLURM_NTASKS and SLURM_NNODES as they are",
       set_flag(options.preserve_environment)},
      {"preserve-slurm-env", 0, "", "", set_flag(options.preserve_environment)},
      {"prolog", 0, "PROGRAM", "run it here before the step",
       set_parsed(options.prolog, parse_script)},
      {"epilog", 0, "PROGRAM", "run it here after the step",
       set_parsed(options.epilog, parse_script)},
      {"task-prolog", 0, "PROGRAM", "run it before each task, and obey its export, unset and print",
       set_parsed(options.task.prolog, parse_script)},
      {"task-epilog", 0, "PROGRAM", "run it after each task",
       set_parsed(options.task.epilog, parse_script)},
      {"quit-on-interrupt", 0, "", "kill the tasks at the first Ctrl-C",
       set_flag(run.quit_on_interrupt)},
      {"ignore-signals", 0, "SIGNALS", "do not pass these on to the tasks",
       set_parsed(run.ignored_signals, parse_signals)},
      {"test-only", 0, "", "say when the job would start; run nothing",
       set_flag(options.test_only)},
      {"whole", 0, "", "", set_flag(options.whole)},
      {"external-launcher", 0, "", "", apart(false)},
      {"interactive", 0, "", "", apart(true)},
  };
}

void add_other_options(std::vector<client::Option>& table) {
  using client::ignored_option;
  using client::refused_option;
  table.insert(
      table.end(),
      {ignored_option("verbose", 'v'), ignored_option("disable-status", 'X'),
       ignored_option("threads", 'T', "COUNT"), ignored_option("msg-timeout", 0, "SECONDS"),
       ignored_option("slurmd-debug", 0, "LEVEL"), ignored_option("resv-ports", 0, "[=COUNT]"),
       // These three only qualify --bcast.
       ignored_option("compress", 0, "[=TYPE]"), ignored_option("send-libs", 0, "[=yes]"),
       ignored_option("bcast-exclude", 0, "PATHS"),
       refused_option("bcast", 0, "[=PATH]", "put the program where the nodes can see it"),
       refused_option("accel-bind", 0, "OPTIONS", "give each task its GPUs with --gpus-per-task"),
       refused_option("async", 0, "", "end the command with &, and use the shell's wait"),
       refused_option("het-group", 0, "GROUPS", kNoComponents),
       refused_option("pack-group", 0, "GROUPS", kNoComponents),
       refused_option("mpi-combine", 0, "yes|no", kNoComponents),
       refused_option("no-allocate", 'Z', "", "every step runs in a job, so remove it"),
       refused_option("wait-for-children", 0, "", "have the task wait for its children")});
}

// The job options have no way to tell that truncating was asked for.
void notice_open_mode(std::vector<client::Option>& table, bool& given) {
  const auto option = std::ranges::find(table, "open-mode", &client::Option::name);
  if (option == table.end()) return;
  option->apply = [&given, set_mode = std::move(option->apply)](std::string_view text) {
    given = true;
    return set_mode(text);
  };
}

}  // namespace

client::Command srun_command(SrunOptions& options) {
  options.run.filling = launch::Filling::Even;
  options.run.counts_memory = true;
  client::Command command = cli::run_command("srun", options.run, client::ClusterUse::Slurm);
  std::vector<client::Option> own = with_common_options(working_options(options));
  add_other_options(own);
  command.options.insert(command.options.begin(), std::make_move_iterator(own.begin()),
                         std::make_move_iterator(own.end()));
  drop_batch_options(command.options);
  notice_open_mode(command.options, options.has_open_mode);
  command.foreign = true;
  return command;
}

void drop_batch_options(std::vector<client::Option>& table) {
  std::erase_if(table, [](const client::Option& option) {
    const auto* action = option.apply.target<decltype(&client::refuse_batch_option)>();
    return action != nullptr && *action == client::refuse_batch_option;
  });
}

std::optional<std::uint32_t> shrink_for_overcommit(Shape& shape) {
  const std::optional<std::uint32_t> per_node = std::exchange(shape.tasks_per_node, std::nullopt);
  const std::optional<std::uint32_t> tasks = std::exchange(shape.tasks, std::nullopt);
  const auto named = static_cast<std::uint32_t>(std::max<std::size_t>(shape.named_nodes.size(), 1));
  std::uint32_t nodes = shape.min_nodes.value_or(named);
  if (tasks && per_node && !shape.min_nodes) nodes = std::max(nodes, (*tasks - 1) / *per_node + 1);
  nodes = std::min(nodes, tasks.value_or(nodes));
  shape.min_nodes = shape.max_nodes = nodes;
  if (tasks || !per_node) return tasks;
  return static_cast<std::uint32_t>(
      std::min<std::uint64_t>(std::uint64_t{nodes} * *per_node, UINT32_MAX));
}

Result<void> refuse_heterogeneous(const std::vector<std::string>& operands) {
  if (std::ranges::count(operands, ":") == 0) return {};
  return fail("Rota does not support heterogeneous jobs, which a lone ':' asks for; {}",
              kNoComponents);
}

}  // namespace rota::compat
