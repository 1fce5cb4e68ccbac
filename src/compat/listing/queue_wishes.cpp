#include "compat/listing/queue_wishes.h"

#include <unistd.h>

#include <algorithm>
#include <utility>

#include "cli/job_text.h"
#include "cli/selection.h"
#include "compat/job_facts.h"
#include "compat/slurm_line.h"
#include "compat/slurm_words.h"
#include "model/text.h"
#include "model/time_text.h"

namespace rota::compat::listing {
namespace {

// What still has to be turned into a JobFilter.
struct TypedSelection {
  std::vector<std::string> jobs;
  std::vector<std::string> steps;
  Wanted users;
  Wanted names;
  Wanted queues;
  Wanted accounts;
  std::optional<std::vector<JobState>> states;
  bool mine = false;
};

Result<std::vector<JobState>> parse_job_states(std::string_view list) {
  std::vector<JobState> states;
  for (const std::string_view word : split(list, ',')) {
    if (word.empty()) continue;
    if (const Result<void> added = add_slurm_states(word, states); !added) return pass_on(added);
  }
  return states;
}

std::vector<client::Option> squeue_options(QueueWishes& wishes, TypedSelection& typed) {
  using client::set_flag;
  const auto jobs = [&typed](std::string_view list) {
    if (!list.empty()) typed.jobs.emplace_back(list);
    return Result<void>{};
  };
  const auto steps = [&](std::string_view list) {
    wishes.steps = true;
    if (!list.empty()) typed.steps.emplace_back(list);
    return Result<void>{};
  };
  const auto users = [&typed](std::string_view list) {
    typed.mine = false;
    return set_words(typed.users)(list);
  };
  const auto mine = [&typed](std::string_view none) {
    typed.users.reset();
    return set_flag(typed.mine)(none);
  };
  const auto length = [](std::string_view text) {
    return parse_duration(text, BareNumber::Minutes);
  };
  return with_display_options(
      {{"jobs", 'j', "[=JOBS]", "these jobs", jobs},
       {"job", 0, "[=JOBS]", "", jobs},
       {"user", 'u', "USERS", "the jobs of these users", users},
       {"users", 0, "USERS", "", users},
       {"me", 0, "", "your own jobs", mine},
       {"notme", 0, "", "the jobs of others", set_flag(wishes.not_mine)},
       {"name", 'n', "NAMES", "the jobs with these names", set_words(typed.names)},
       {"partition", 'p', "QUEUES", "the jobs in these queues", set_words(typed.queues)},
       {"partitions", 0, "QUEUES", "", set_words(typed.queues)},
       {"account", 'A', "PROJECTS", "the jobs of these projects", set_words(typed.accounts)},
       {"accounts", 0, "PROJECTS", "", set_words(typed.accounts)},
       {"states", 't', "STATES", "the jobs in these states, or all",
        client::set_parsed(typed.states, parse_job_states)},
       {"nodelist", 'w', "NODES", "the jobs on these nodes", set_hosts(wishes.nodes)},
       {"nodes", 0, "NODES", "", set_hosts(wishes.nodes)},
       {"node", 0, "NODES", "", set_hosts(wishes.nodes)},
       {"licenses", 'L', "NAMES", "the jobs that ask for these", set_words(wishes.licenses)},
       {"reservation", 'R', "NAMES", "the jobs in these", set_words(wishes.reservations)},
       {"qos", 'q', "NAMES", "", set_words(wishes.qos)},
       {"running-over", 0, "TIME", "the jobs that have run for longer",
        client::set_parsed(wishes.running_over, length)},
       {"running-under", 0, "TIME", "those that have run for less",
        client::set_parsed(wishes.running_under, length)},
       {"start", 0, "", "list waiting jobs by their expected start", set_flag(wishes.start)},
       {"array", 'r', "", "print a row for each task of an array", set_flag(wishes.each_task)},
       {"steps", 's', "[=STEPS]", "list running steps, or these: 812.0", steps},
       {"step", 0, "[=STEPS]", "", steps},
       {"only-job-state", 0, "", "", set_flag(wishes.only_state)},
       {"expand-patterns", 0, "", "", set_flag(wishes.expand_patterns)},
       client::ignored_option("all", 'a'),
       client::ignored_option("hide", 0),
       client::ignored_option("array-unique", 0),
       client::ignored_option("priority", 'P'),
       client::ignored_option("sibling", 0)},
      wishes.display, "`rota queue --json` prints the jobs as JSON");
}

// A step stands for its job.
Result<void> add_jobs(std::string_view list, QueueWishes& wishes) {
  std::vector<JobOrStep> refs;
  if (!add_step_refs(list, refs)) return fail("Invalid job id: {}", list);
  for (JobOrStep& ref : refs) wishes.filter.refs.push_back(std::move(ref.job));
  return {};
}

Result<void> add_steps(std::string_view list, QueueWishes& wishes) {
  const auto is_step = [](const JobOrStep& ref) { return ref.step.has_value(); };
  if (add_step_refs(list, wishes.named_steps) && std::ranges::all_of(wishes.named_steps, is_step)) {
    return {};
  }
  return fail("Invalid job_step id: {} (write JOB.STEP, or -s -j JOB for all of a job's)", list);
}

// The values of -j and -s are optional, so after a blank they arrive as operands.
Result<void> add_ids(TypedSelection& typed, const client::Arguments& line, QueueWishes& wishes) {
  for (const std::string& word : line.operands) {
    const bool is_step = wishes.steps && word.find('.') != std::string::npos;
    (is_step ? typed.steps : typed.jobs).push_back(word);
  }
  for (const std::string& list : typed.jobs) {
    if (Result<void> added = add_jobs(list, wishes); !added) return added;
  }
  if (!typed.jobs.empty() && wishes.filter.refs.empty()) wishes.selects_nothing = true;
  for (const std::string& list : typed.steps) {
    if (Result<void> added = add_steps(list, wishes); !added) return added;
  }
  if (!typed.jobs.empty()) return {};
  for (const JobOrStep& ref : wishes.named_steps) wishes.filter.refs.push_back(ref.job);
  return {};
}

void fill_filter(TypedSelection& typed, QueueWishes& wishes) {
  const auto take = [&wishes](auto& from, auto& into) {
    if (!from) return;
    if (from->empty()) wishes.selects_nothing = true;
    into = std::move(*from);
  };
  JobFilter& filter = wishes.filter;
  if (wishes.start && !typed.states) typed.states = {JobState::Pending};
  if (wishes.steps) typed.states = {JobState::Running, JobState::Completing};
  take(typed.users, filter.users);
  take(typed.names, filter.names);
  take(typed.queues, filter.queues);
  take(typed.accounts, filter.projects);
  take(typed.states, filter.states);
  filter.mine = typed.mine;
}

bool has_wanted_age(const QueueWishes& wishes, const Job& job, Time now) {
  if (!wishes.running_over && !wishes.running_under) return true;
  const Duration age = cli::elapsed(job, now);
  return job.state == JobState::Running && !job.array &&
         age >= wishes.running_over.value_or(Duration{}) &&
         age < wishes.running_under.value_or(Duration::max());
}

}  // namespace

tl::expected<QueueWishes, int> read_queue_wishes(const std::vector<std::string>& arguments) {
  QueueWishes wishes;
  TypedSelection typed;
  const client::Command command{.name = "squeue",
                                .usage = "[OPTIONS]",
                                .summary = "Lists Rota's jobs in Slurm's layout.",
                                .options = squeue_options(wishes, typed),
                                .foreign = true};
  const auto line = read_line_over_variables(command, arguments,
                                             {{"SQUEUE_ACCOUNT", "account"},
                                              {"SQUEUE_ARRAY", "array"},
                                              {"SQUEUE_LICENSES", "licenses"},
                                              {"SQUEUE_NAMES", "name"},
                                              {"SQUEUE_PARTITION", "partition"},
                                              {"SQUEUE_QOS", "qos"},
                                              {"SQUEUE_SORT", "sort"},
                                              {"SQUEUE_STATES", "states"},
                                              {"SQUEUE_USERS", "user"},
                                              {"SLURM_CLUSTERS", "clusters"}});
  if (!line) return tl::unexpected{line.error()};
  // --jobs=$UNSET names no job, where --jobs alone names all.
  for (const std::string& word : arguments) {
    if (word == "--jobs=" || word == "--job=") typed.jobs.emplace_back();
  }
  if (const Result<void> added = add_ids(typed, *line, wishes); !added) {
    return tl::unexpected{report_as("squeue", added.error().message)};
  }
  fill_filter(typed, wishes);
  if (wishes.nodes) std::ranges::sort(*wishes.nodes);
  return wishes;
}

bool selects(const QueueWishes& wishes, const JobView& view, Time now) {
  const JobSpec& spec = *view.job.spec;
  const auto is_named = [&wishes](const std::string& node) {
    return std::ranges::binary_search(*wishes.nodes, node);
  };
  const auto is_wanted = [&wishes](const Counted& licence) {
    return admits(wishes.licenses, licence.name);
  };
  return !wishes.selects_nothing && cli::is_queue_row(view, wishes.filter) &&
         (!wishes.nodes || std::ranges::any_of(view.node_names, is_named)) &&
         (!wishes.licenses || std::ranges::any_of(spec.shape.licenses, is_wanted)) &&
         (!wishes.qos || (!view.redacted && admits(wishes.qos, qos_of(spec)))) &&
         (!wishes.not_mine || view.job.owner.uid != UserId{::getuid()}) &&
         admits(wishes.reservations, spec.reservation) && has_wanted_age(wishes, view.job, now);
}

}  // namespace rota::compat::listing
