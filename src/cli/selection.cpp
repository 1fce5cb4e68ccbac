#include "cli/selection.h"

#include <algorithm>
#include <set>

#include "cli/output.h"
#include "model/job_filter.h"
#include "model/text.h"

namespace rota::cli {
namespace {

std::vector<std::string_view> split_outside_brackets(std::string_view text) {
  std::vector<std::string_view> pieces;
  std::size_t begin = 0;
  bool inside = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '[' || text[at] == ']') inside = text[at] == '[';
    if (text[at] != ',' || inside) continue;
    if (at > begin) pieces.push_back(text.substr(begin, at - begin));
    begin = at + 1;
  }
  if (begin < text.size() || pieces.empty()) pieces.push_back(text.substr(begin));
  return pieces;
}

// A listing's 7_[3-9%2] can be pasted back.
std::string without_throttle(std::string_view text) {
  const std::size_t percent = text.find('%');
  if (percent == std::string_view::npos || !text.ends_with(']')) return std::string{text};
  return compose("{}]", text.substr(0, percent));
}

Result<void> add_states(JobFilter& filter, std::string_view text) {
  for (const std::string_view word : split(text, ',')) {
    const Result<JobState> state = parse_state(word);
    if (!state) return pass_on(state);
    filter.states.push_back(*state);
  }
  return {};
}

}  // namespace

Result<std::vector<JobRef>> parse_job_refs(const std::vector<std::string>& words) {
  std::vector<JobRef> refs;
  for (const std::string& word : words) {
    for (const std::string_view piece : split_outside_brackets(word)) {
      Result<JobRef> ref = parse_job_ref(without_throttle(piece));
      if (!ref) return pass_on(ref);
      refs.push_back(std::move(*ref));
    }
  }
  return refs;
}

Result<std::vector<JobRef>> required_jobs(const client::Command& command,
                                          const std::vector<std::string>& words) {
  if (words.empty())
    return fail("name a job, as in `{} 812`; `rota queue` lists them", command.name);
  return parse_job_refs(words);
}

Result<JobRef> required_job(const client::Command& command, const std::vector<std::string>& words) {
  Result<std::vector<JobRef>> refs = required_jobs(command, words);
  if (!refs) return pass_on(refs);
  if (refs->size() > 1) return fail("`{}` takes one job at a time", command.name);
  return std::move(refs->front());
}

JobRef task_ref(JobId array, std::uint32_t index) {
  IndexSet task;
  task.insert(index);
  return {array, std::move(task)};
}

std::vector<JobRef> one_by_one(const std::vector<JobRef>& refs) {
  std::vector<JobRef> single;
  for (const JobRef& ref : refs) {
    if (ref.tasks) {
      ref.tasks->for_each([&](std::uint32_t index) { single.push_back(task_ref(ref.id, index)); });
    } else {
      single.push_back(ref);
    }
  }
  return single;
}

client::Option json_option(bool& json) {
  return {"json", 0, "", "print JSON", client::set_flag(json)};
}

std::vector<client::Option> with_filter_options(std::vector<client::Option> own,
                                                JobFilter& filter) {
  const auto states = [&filter](std::string_view text) { return add_states(filter, text); };
  own.insert(
      own.end(),
      {
          {"user", 'u', "USERS", "the jobs of these users", client::add_words(filter.users)},
          {"me", 0, "", "your own jobs", client::set_flag(filter.mine)},
          {"name", 'n', "NAMES", "the jobs with these names", client::add_words(filter.names)},
          {"partition", 'p', "QUEUES", "the jobs in these queues",
           client::add_words(filter.queues)},
          {"queue", 0, "QUEUES", "", client::add_words(filter.queues)},
          {"project", 'A', "PROJECTS", "the jobs of these projects",
           client::add_words(filter.projects)},
          {"account", 0, "PROJECTS", "", client::add_words(filter.projects)},
          {"state", 't', "STATES", "the jobs in these states, such as pending,running", states},
      });
  return own;
}

bool selects_by_attribute(const JobFilter& filter) {
  return filter.mine || !filter.users.empty() || !filter.names.empty() || !filter.queues.empty() ||
         !filter.states.empty() || !filter.projects.empty();
}

JobState row_state(const JobView& view) {
  if (view.job.array && has_ended(view.job.state) && !view.job.array->dropped.empty()) {
    return JobState::Cancelled;
  }
  return view.job.array && !view.waiting_tasks.empty() ? JobState::Pending : view.job.state;
}

bool is_queue_row(const JobView& view, const JobFilter& filter) {
  const Job& job = view.job;
  if (!matches_state(filter, row_state(view))) return false;
  if (!job.array) return true;
  // Tasks that were cancelled before they became jobs have no row but their array's.
  const bool has_own_tasks =
      !view.waiting_tasks.empty() || (has_ended(job.state) && !job.array->dropped.empty());
  const auto names_array = [&job](const JobRef& ref) { return ref.id == job.id && !ref.tasks; };
  return has_own_tasks &&
         (filter.refs.empty() || std::any_of(filter.refs.begin(), filter.refs.end(), names_array));
}

Result<std::vector<JobView>> find_jobs(const std::vector<JobRef>& refs) {
  Result<client::Connection> cluster = client::Connection::open();
  if (!cluster) return pass_on(cluster);
  std::vector<JobView> views;
  for (const JobRef& ref : one_by_one(refs)) {
    Result<JobView> view = cluster->find(ref, true);
    if (!view) return pass_on(view);
    views.push_back(std::move(*view));
  }
  return views;
}

Error belongs_to_another(const JobView& view, std::string_view action) {
  return {compose("job {} belongs to {}; only its owner or an admin can {}", job_label(view.job),
                  view.job.owner.name, action),
          ErrorKind::Denied};
}

bool report_unknown(client::Connection& cluster, const std::vector<JobRef>& refs) {
  if (refs.empty()) return true;
  std::set<JobId> jobs;
  std::set<JobId> arrays;  // Those of which a named task was found.
  const auto note = [&](const JobView& view) {
    jobs.insert(view.job.id);
    if (view.job.task) arrays.insert(view.job.task->array);
  };
  const JobQuery query{.filter = {.refs = refs}, .ended = true, .without_tasks = true};
  if (const Result<void> scanned = cluster.scan(query, note); !scanned) {
    report(scanned.error());
    return false;
  }
  bool known = true;
  for (const JobRef& ref : refs) {
    if ((ref.tasks ? arrays : jobs).contains(ref.id)) continue;
    report(client::no_such_job(ref).value());
    known = false;
  }
  return known;
}

}  // namespace rota::cli
