#include "compat/accounting/selection.h"

#include <grp.h>
#include <pwd.h>
#include <unistd.h>

#include <algorithm>

#include "compat/accounting/past_time.h"
#include "compat/job_facts.h"
#include "model/host_list.h"
#include "model/job_filter.h"
#include "model/limits.h"
#include "model/text.h"
#include "model/time_text.h"
#include "model/wanted.h"

namespace rota::compat::accounting {
namespace {

constexpr Duration kSecond = std::chrono::seconds{1};

bool is_within(const std::optional<client::NodeRange>& range, std::uint32_t count) {
  return !range || (range->least <= count && count <= range->most);
}

bool asks_for_feature(const Shape& shape, const std::string& feature) {
  return std::ranges::any_of(shape.features, [&feature](const std::vector<std::string>& choices) {
    return std::ranges::find(choices, feature) != choices.end();
  });
}

}  // namespace

std::vector<client::Option> Selection::with_options(std::vector<client::Option> own, Time now) {
  using client::add_words;
  using client::set_parsed;
  const auto time = [now](std::string_view text) { return parse_window_time(text, now); };
  const auto jobs = [this](std::string_view list) { return add_step_refs(list, refs_); };
  const auto states = [this](std::string_view list) { return add_states(list); };
  const auto groups = [this](std::string_view list) { return add_groups(list); };
  own.insert(
      own.end(),
      {{"jobs", 'j', "JOBS", "these jobs or steps, such as 7,8_3,9.batch", jobs},
       {"name", 0, "NAMES", "the jobs with these names", add_words(filter_.names)},
       {"state", 's', "STATES", "the jobs that were in these states within the window", states},
       {"starttime", 'S', "TIME", "the start of the window; by default, midnight",
        set_parsed(since_, time)},
       {"endtime", 'E', "TIME", "its end; by default, now", set_parsed(until_, time)},
       {"truncate", 'T', "", "cut times to the window", client::set_flag(truncates_)},
       {"user", 'u', "USERS", "the jobs of these users", add_words(filter_.users)},
       {"uid", 0, "USERS", "", add_words(filter_.users)},
       {"allusers", 'a', "", "the jobs of all users", client::set_flag(all_users_)},
       {"accounts", 'A', "PROJECTS", "the jobs of these projects", add_words(filter_.projects)},
       {"partition", 'r', "QUEUES", "the jobs in these queues", add_words(filter_.queues)},
       {"nodelist", 'N', "NODES", "the jobs that ran on any of these nodes",
        set_parsed(nodes_, parse_host_list)},
       {"group", 'g', "GROUPS", "", groups},
       {"gid", 0, "GROUPS", "", groups},
       {"constraints", 'C', "FEATURES", "", add_words(features_)},
       {"nnodes", 'i', "MIN[-MAX]", "", set_parsed(node_count_, client::parse_node_range)},
       {"ncpus", 'I', "MIN[-MAX]", "", set_parsed(cpu_count_, client::parse_node_range)},
       {"qos", 'q', "NAMES", "", add_words(qualities_)},
       {"reason", 'R', "REASONS", "", add_words(reasons_)},
       {"timelimit-min", 'k', "TIME", "", set_parsed(least_limit_, client::parse_time_limit)},
       {"timelimit-max", 'K', "TIME", "", set_parsed(most_limit_, client::parse_time_limit)},
       {"wckeys", 'W', "KEYS", "", add_words(wckeys_)}});
  return own;
}

Result<void> Selection::add_states(std::string_view list) {
  by_state_ = true;
  for (const std::string& word : words_of(list)) {
    const std::string name = upper_case(word);
    requeued_ = requeued_ || name == "RQ" || name == "REQUEUED" || name == "ALL";
    if (Result<void> added = add_slurm_states(word, states_); !added) return added;
  }
  return {};
}

Result<void> Selection::add_groups(std::string_view list) {
  for (const std::string& word : words_of(list)) {
    if (const std::optional<std::uint64_t> gid = parse_unsigned(word); gid && *gid <= UINT32_MAX) {
      groups_.push_back(static_cast<std::uint32_t>(*gid));
    } else if (const group* entry = ::getgrnam(word.c_str())) {
      groups_.push_back(entry->gr_gid);
    } else {
      return fail("this host has no group {}; give its name or its number", in_quotes(word));
    }
  }
  return {};
}

Result<void> Selection::settle(Time now) {
  for (const JobOrStep& ref : refs_) {
    filter_.refs.push_back(ref.job);
    names_steps_ = names_steps_ || ref.step.has_value();
  }
  std::ranges::sort(nodes_);
  if (all_users_ || filter_.users == std::vector<std::string>{"-1"}) {
    filter_.users.clear();
  } else {
    filter_.mine = filter_.users.empty() && refs_.empty() && ::getuid() != 0;
  }

  if (since_) {
    window_.begin = *since_;
  } else if (refs_.empty()) {
    window_.begin = by_state_ ? now : parse_time("today", now).value_or(now);
  }
  const Time end = until_.value_or(by_state_ && since_ ? *since_ : now);
  if (end < window_.begin) {
    return fail("Start time ({}) requested is after end time ({}); give an earlier --starttime",
                slurm_time(window_.begin), slurm_time(end));
  }
  // An end covers its whole second. "Now" covers any job, even if the controller's clock is ahead.
  window_.end = end == now ? kNever : std::chrono::floor<std::chrono::seconds>(end) + kSecond;
  return {};
}

std::optional<std::string> Selection::unknown_user() const {
  for (const std::string& user : filter_.users) {
    if (!parse_unsigned(user) && ::getpwnam(user.c_str()) == nullptr) return user;
  }
  return std::nullopt;
}

JobQuery Selection::query() const {
  JobQuery query{.filter = filter_, .ended = true};
  if (window_.begin > Time{}) query.ended_since = window_.begin;
  if (window_.end < kNever) query.submitted_until = window_.end;
  return query;
}

bool Selection::is_in_window(const Entry& job) const {
  const auto touches = [this](Time from, std::optional<Time> to) {
    return from < window_.end && to.value_or(kNever) >= window_.begin;
  };
  const Time submitted = job.job().submitted;
  if (!by_state_) return touches(submitted, job.end);
  const auto wants = [this](JobState state) { return std::ranges::count(states_, state) > 0; };
  if (wants(JobState::Pending) && touches(submitted, job.start ? job.start : job.end)) return true;
  if (wants(JobState::Running) && job.start && touches(*job.start, job.end)) return true;
  return job.end && (job.requeued ? requeued_ : wants(job.state)) && touches(*job.end, job.end);
}

bool Selection::has_size(const JobView& view) const {
  const Duration limit = view.job.spec->limit.value_or(kMaxDuration);
  if (least_limit_ && (limit < *least_limit_ || limit > most_limit_.value_or(*least_limit_))) {
    return false;
  }
  return is_within(node_count_, view.node_count) && is_within(cpu_count_, view.cpu_count);
}

bool Selection::has_attributes(const JobView& view) const {
  const JobSpec& spec = *view.job.spec;
  const auto is_named = [this](const std::string& node) {
    return std::ranges::binary_search(nodes_, node);
  };
  const auto is_asked = [&spec](const std::string& feature) {
    return asks_for_feature(spec.shape, feature);
  };
  return admits(groups_, view.job.owner.gid) && admits(qualities_, qos_of(spec)) &&
         admits(wckeys_, annotation_of(spec, "wckey")) &&
         admits(reasons_, std::string{wait_reason(view)}) &&
         std::ranges::all_of(features_, is_asked) &&
         (nodes_.empty() || std::ranges::any_of(view.node_names, is_named));
}

bool Selection::takes(const Entry& job) const {
  const Job& record = job.job();
  // Tasks that are named have views of their own.
  if (record.array && !refs_.empty() && std::ranges::count(filter_.refs, JobRef{record.id}) == 0) {
    return false;
  }
  return is_in_window(job) && has_size(*job.view) && has_attributes(*job.view);
}

bool Selection::shows(const Job& job, std::optional<std::uint32_t> step) const {
  return !names_steps_ || std::ranges::any_of(refs_, [&](const JobOrStep& ref) {
    return (!ref.step || ref.step == step) && covers(ref.job, job);
  });
}

void Selection::truncate(Entry& entry) const {
  if (!truncates_ || !entry.start) return;
  const Time last = std::max(window_.begin, window_.end - kSecond);
  if (entry.end || last < entry.circumstances->now) {
    entry.end = std::clamp(entry.end.value_or(last), window_.begin, last);
  }
  entry.start = std::clamp(*entry.start, window_.begin, last);
}

}  // namespace rota::compat::accounting
