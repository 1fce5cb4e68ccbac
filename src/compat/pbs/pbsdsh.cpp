// pbsdsh: a step with a task for each of the chosen slots, which are the lines of PBS_NODEFILE.
#include <algorithm>
#include <cstdlib>

#include "cli/output.h"
#include "cli/run.h"
#include "compat/pbs/pbs_commands.h"
#include "compat/pbs/pbs_words.h"
#include "model/text.h"

namespace rota::compat {
namespace {

struct DshWishes {
  std::optional<std::uint32_t> copies;
  std::optional<std::uint32_t> slot;
  std::optional<std::string> host;
  bool once_per_node = false;
  bool in_turn = false;
  bool verbose = false;
};

struct DshSlot {
  std::uint32_t number = 0;
  std::string_view node;
};

// As in PBS, a task's own failure is told, but is not pbsdsh's.
class DshWording final : public cli::RunWording {
 public:
  std::string_view command() const override { return "pbsdsh"; }
  std::string note(std::string_view text) const override { return compose("pbsdsh: {}", text); }
  std::string error(std::string_view text) const override {
    troubled_ = true;
    return note(text);
  }
  std::vector<std::string> failed(const cli::TaskFailure& failure) const override {
    if (failure.start_failure)
      return {error(compose("{}: {}", failure.node, failure.start_failure->message))};
    // 126 and 127 are how env(1), which starts a single task, tells that it could not.
    if (failure.exit.shell_status() >= 126) troubled_ = true;
    task_failed_ = true;
    std::vector<std::string> lines;
    failure.ranks.for_each([&](std::uint32_t rank) {
      lines.push_back(
          note(compose("task {} exit status {}", first_task_ + rank, failure.exit.shell_status())));
    });
    return lines;
  }

  explicit DshWording(std::uint32_t first_task) : first_task_(first_task) {}
  bool only_tasks_failed() const { return task_failed_ && !troubled_; }

 private:
  std::uint32_t first_task_;
  mutable bool task_failed_ = false;
  mutable bool troubled_ = false;
};

Result<std::vector<DshSlot>> choose_slots(const JobView& view, const DshWishes& wishes) {
  std::vector<DshSlot> slots;
  std::uint32_t number = 0;
  for (std::size_t index = 0; index < view.job.nodes.size(); ++index) {
    const std::string& node = view.node_names[index];
    const std::uint32_t tasks = view.job.nodes[index].tasks;
    const bool single = wishes.once_per_node || wishes.host;
    for (std::uint32_t task = 0; task < (single ? 1 : tasks); ++task) {
      if (wishes.host.value_or(node) == node) slots.push_back({number + task, node});
    }
    number += tasks;
  }
  if (slots.empty()) {
    return fail("{} is not one of the job's nodes; $PBS_NODEFILE lists them",
                in_quotes(wishes.host.value_or("")));
  }
  if (wishes.slot >= slots.size() || wishes.copies > slots.size()) {
    return fail("the job has only {}, numbered from 0",
                counted(std::ssize(slots), wishes.once_per_node ? "node" : "slot"));
  }
  if (wishes.slot) return std::vector<DshSlot>{slots[*wishes.slot]};
  slots.resize(wishes.copies.value_or(slots.size()));
  return slots;
}

// A step's tasks take each node's first slots, so only a single task must be told of its own.
int run_on_slots(const std::vector<DshSlot>& slots, const JobSpec& job,
                 std::vector<std::string> command, std::uint32_t first_task) {
  cli::RunOptions options;
  options.mpi = cli::MpiChoice::None;
  options.kill_on_failure = false;
  options.overlap = true;
  JobSpec& spec = options.job.spec;
  if (!job.no_shared_files) spec.directory = job.directory;
  spec.input = "none";
  spec.name = "pbsdsh";
  spec.shape.tasks = static_cast<std::uint32_t>(slots.size());
  std::vector<std::string>& nodes = spec.shape.named_nodes;
  for (const DshSlot& slot : slots) {
    if (nodes.empty() || nodes.back() != slot.node) nodes.emplace_back(slot.node);
  }
  if (slots.size() == 1) {
    command.insert(command.begin(),
                   {"/usr/bin/env", compose("PBS_VNODENUM={}", slots.front().number),
                    compose("PBS_TASKNUM={}", slots.front().number + 2)});
  }
  const DshWording wording{first_task};
  const int status = cli::run_command_with(wording, options, command);
  return wording.only_tasks_failed() ? 0 : status;
}

client::Command pbsdsh_command(DshWishes& wishes) {
  using client::set_flag;
  using client::set_parsed;
  return {
      .name = "pbsdsh",
      .usage = "[OPTIONS] [--] PROGRAM [ARGUMENT...]",
      .summary =
          "Inside a job, runs PROGRAM once for each line of $PBS_NODEFILE, in the folder\n"
          "that the job started in. PBS_VNODENUM is the line's number, from 0.",
      .options = {{"", 'c', "COUNT", "only for the first lines",
                   set_parsed(wishes.copies,
                              [](std::string_view text) { return client::parse_count(text); })},
                  {"", 'n', "NUMBER", "only for this line",
                   set_parsed(wishes.slot,
                              [](std::string_view text) { return client::parse_count(text, 0); })},
                  {"", 'h', "HOST", "once, on this node", client::set_text(wishes.host)},
                  {"", 'u', "", "once on each node", set_flag(wishes.once_per_node)},
                  {"", 's', "", "one after the other", set_flag(wishes.in_turn)},
                  {"", 'v', "", "say where the tasks start", set_flag(wishes.verbose)},
                  client::ignored_option("", 'o'),
                  client::ignored_option("", 'E'),
                  client::refused_option("", 'e', "VARIABLES",
                                         "the tasks get all of this environment")},
      .operands = client::Operands::EndOptions};
}

Result<JobView> find_enclosing_job() {
  const char* id = std::getenv("ROTA_JOB_ID");
  if (id == nullptr) return fail("this is not inside a job; run it in a script of qsub's");
  const Result<JobRef> ref = parse_job_ref(id);
  if (!ref) return pass_on(ref);
  Result<client::Connection> connection = client::Connection::open();
  if (!connection) return pass_on(connection);
  Result<JobView> view = connection->find(*ref);
  if (view && view->node_names.size() != view->job.nodes.size())
    return fail("job {} is not running", id);
  return view;
}

}  // namespace

int pbsdsh(const std::vector<std::string>& arguments) {
  DshWishes wishes;
  client::Command command = pbsdsh_command(wishes);
  const auto line = read_pbs_line(command, arguments);
  if (!line) return line.error();
  if (line->operands.empty())
    return report_pbs("pbsdsh", "name a program, as in `pbsdsh hostname`", kPbsBadUsage);
  if (wishes.copies && wishes.slot)
    return report_pbs("pbsdsh", "-c contradicts -n; keep one of the two", kPbsBadUsage);
  const Result<JobView> view = find_enclosing_job();
  if (!view) return report_pbs("pbsdsh", view.error().message);
  const Result<std::vector<DshSlot>> slots = choose_slots(*view, wishes);
  if (!slots) return report_pbs("pbsdsh", slots.error().message);
  for (std::size_t task = 0; wishes.verbose && task < slots->size(); ++task) {
    cli::remark(compose("pbsdsh: task {} starts on {}", task, (*slots)[task].node));
  }
  const JobSpec& job = *view->job.spec;
  if (!wishes.in_turn) return run_on_slots(*slots, job, line->operands, 0);
  for (std::uint32_t task = 0; task < slots->size(); ++task) {
    if (const int status = run_on_slots({(*slots)[task]}, job, line->operands, task); status != 0)
      return status;
  }
  return 0;
}

}  // namespace rota::compat
