#include "cli/promise_text.h"

#include "client/option_values.h"
#include "model/host_list.h"
#include "model/text.h"
#include "model/time_text.h"

namespace rota::cli {
namespace {

// `time`, without the day if that is the same as in `said`.
std::string beside(Time time, std::string_view said, Time now) {
  std::string text = format_local(time, now);
  for (const std::string_view day : {" today", " tomorrow"}) {
    if (text.ends_with(day) && said.ends_with(day)) text.resize(text.size() - day.size());
  }
  return text;
}

// "by 16:40 today (expected 14:05)".
std::string by_when(Time promised, std::optional<Time> expected, Time now) {
  const std::string latest = format_local(promised, now);
  if (!expected) return compose("by {}", latest);
  if (*expected <= now) return compose("by {} (expected now)", latest);
  return compose("by {} (expected {})", latest, beside(*expected, latest, now));
}

// Completes "It waits ..." where the controller gave no explanation.
std::string_view usual_explanation(WaitReason reason) {
  switch (reason) {
    case WaitReason::None: return "for its turn";
    case WaitReason::Resources: return "for resources";
    case WaitReason::Licenses: return "for licences";
    case WaitReason::ArrayLimit: return "for other tasks of its array to end";
    case WaitReason::BeginTime: return "for its begin time";
    case WaitReason::Dependency: return "for its dependency";
    case WaitReason::HeldByOwner: return "for its owner to release it";
    case WaitReason::HeldByAdmin: return "for an admin to release it";
    case WaitReason::Budget: return "for room in its owner's budget of promises";
    case WaitReason::QueueOrder: return "for the jobs ahead of it to start";
    case WaitReason::Allocation: return "for an allocation from Slurm";
    case WaitReason::NodesDown: return "for nodes that are down or drained";
    case WaitReason::QueueLimit: return "for its queue's limit on running jobs";
    case WaitReason::DeviceLimit: return "for a limit on devices";
    case WaitReason::Hours: return "for the hours in which it may run";
    case WaitReason::Reservation: return "for its reservation";
    case WaitReason::UserLimit: return "for its owner's limit on running jobs";
    case WaitReason::Gaps: return "for a gap between other jobs";
    case WaitReason::Quota: return "for its project's next period";
  }
  return "for its turn";
}

std::string_view explanation(const JobView& view) {
  return view.explanation.empty() ? usual_explanation(view.reason) : view.explanation;
}

std::string advice(const std::vector<Alternative>& alternatives, Time now) {
  std::string text;
  for (const Alternative& other : alternatives) {
    text += other.starts_now ? compose(" With {} it would start now.", other.options)
                             : compose(" With {} it would start at about {}.", other.options,
                                       format_local(other.expected, now));
  }
  return text;
}

std::string subject(const Job& job) {
  if (!job.array || !job.spec->array) return compose("Job {}", job_label(job));
  const auto tasks = static_cast<std::int64_t>(job.spec->array->indices.size());
  return compose("Job {}, an array of {},", job_label(job), counted(tasks, "task"));
}

std::string ended_sentence(const Job& job, Time now) {
  const std::string note = job.state == JobState::Timeout ? "" : last_note(job);
  const Time end = std::chrono::floor<std::chrono::seconds>(job.end.value_or(now));
  const std::string at = format_local(end, now);
  if (note.starts_with("cancelled by ")) return compose("{} was {} at {}.", subject(job), note, at);
  const std::string text = compose("{} {} at {}", subject(job), fate_verb(job.state), at);
  // A node's note may open with the same words: "job 7 ran out of memory on n1: its peak was ...".
  const std::string repeated = compose("{} on ", fate_verb(job.state));
  if (const std::size_t found = note.find(repeated); found != std::string::npos) {
    return compose("{} on {}.", text, note.substr(found + repeated.size()));
  }
  if (!note.empty()) return compose("{}: {}.", text, note);
  if (job.state != JobState::Failed || !job.exit) return text + '.';
  if (job.exit->signal == 0) return compose("{} with exit status {}.", text, job.exit->code);
  return compose("{}, killed by signal {}.", text, client::signal_name(job.exit->signal));
}

std::string forecast_sentence(const JobView& view, Time expected, Time now) {
  return compose("{} is expected to start at about {}, without a promise: it waits {}.",
                 subject(view.job), format_local(expected, now), explanation(view));
}

std::string array_outlook(const JobView& view, Time now) {
  if (!view.job.array || !view.last_promised || view.last_promised == view.job.promised) return {};
  return compose(" Its last task will start by {}.", format_local(*view.last_promised, now));
}

std::string on_nodes(const JobView& view) {
  return view.node_names.empty() ? "" : compose(" on {}", format_host_list(view.node_names));
}

std::string outlook(const JobView& view, Time now) {
  const Job& job = view.job;
  const std::string who = subject(job);
  if (job.state != JobState::Pending || (job.array && job.start)) {
    return compose("{} has started{}.{}", who, on_nodes(view), array_outlook(view, now));
  }
  if (job.hold != Hold::None) {
    return compose("{} is held. It gets its promise after `rota release {}`.", who, job_label(job));
  }
  if (job.promised) {
    const bool at_once = view.expected && *view.expected <= now;
    return at_once ? compose("{} will start now.{}", who, array_outlook(view, now))
                   : compose("{} will start {}.{}", who, by_when(*job.promised, view.expected, now),
                             array_outlook(view, now));
  }
  if (view.expected) return forecast_sentence(view, *view.expected, now);
  return compose("{} waits {}, and has no promise until then.", who, explanation(view));
}

std::string waiting_sentence(const JobView& view, Time now) {
  const Job& job = view.job;
  const std::string waits = compose("{} waits {}", subject(job), explanation(view));
  if (job.promised) {
    return compose("{}, and will start {}.{}", waits, by_when(*job.promised, view.expected, now),
                   array_outlook(view, now));
  }
  return view.expected ? forecast_sentence(view, *view.expected, now) : waits + '.';
}

std::string running_array_sentence(const JobView& view, Time now) {
  const std::string running = compose("{} has {} running", subject(view.job), view.running_tasks);
  if (view.waiting_tasks.empty()) return running + '.';
  return compose("{}, and {} waiting {}.{}", running, view.waiting_tasks.size(), explanation(view),
                 array_outlook(view, now));
}

// What follows a run that does not end the job.
std::string after_run(const Job& job) {
  if (job.cut)
    return job.cut->note.empty() ? " It is being stopped."
                                 : printable(compose(" It is being stopped: {}.", job.cut->note));
  if (!job.spec->quantum) return {};
  const Duration left = job.spec->limit.value_or(Duration{}) - job.spent - run_limit(job);
  return left > Duration::zero()
             ? compose(" It has {} more in later quanta.", format_duration(left))
             : "";
}

}  // namespace

std::string priority_sum(const JobView& view) {
  std::int64_t sum = 0;
  std::vector<std::string> terms;
  for (const PriorityTerm& term : view.priority) {
    sum += term.points;
    terms.push_back(compose("{:+} {}{}{}", term.points, term.name, term.source.empty() ? "" : " ",
                            printable(term.source)));
  }
  return compose("{}: {}", sum, join(terms, ", "));
}

std::string promise_sentence(const JobView& view, const std::vector<Alternative>& alternatives,
                             Time now) {
  if (has_ended(view.job.state)) return printable(ended_sentence(view.job, now));
  return printable(outlook(view, now) + advice(alternatives, now));
}

std::string quote_sentence(const Quote& quote, Time now) {
  if (quote.starts_now) return "It would start now.";
  std::string text =
      compose("It would wait {}, and have no promise until then.", usual_explanation(quote.reason));
  if (quote.promised) {
    text = compose("It would start {}.", by_when(*quote.promised, quote.expected, now));
  } else if (quote.expected) {
    text = compose("It would start at about {}, without a promise: it would wait {}.",
                   format_local(*quote.expected, now), usual_explanation(quote.reason));
  }
  return text + advice(quote.alternatives, now);
}

std::string status_sentence(const JobView& view, Time now) {
  const Job& job = view.job;
  if (has_ended(job.state)) return printable(ended_sentence(job, now));
  if (job.array && job.start) return printable(running_array_sentence(view, now));
  if (job.state == JobState::Pending) return printable(waiting_sentence(view, now));
  if (job.state == JobState::Completing) {
    return compose("{} is ending: it waits for its processes{} to be gone.", subject(job),
                   on_nodes(view));
  }
  const Time start = std::chrono::floor<std::chrono::seconds>(job.start.value_or(now));
  const std::string since = format_local(start, now);
  if (!job.spec->limit)
    return compose("{} has been running{} since {}.", subject(job), on_nodes(view), since);
  return compose("{} has been running{} since {}, and may run until {}.", subject(job),
                 on_nodes(view), since,
                 beside(start + (run_deadline(job) - job.start.value_or(now)), since, now)) +
         after_run(job);
}

std::string_view reason_name(WaitReason reason) {
  switch (reason) {
    case WaitReason::None: return "";
    case WaitReason::Resources: return "resources";
    case WaitReason::Licenses: return "licenses";
    case WaitReason::ArrayLimit: return "array_limit";
    case WaitReason::BeginTime: return "begin_time";
    case WaitReason::Dependency: return "dependency";
    case WaitReason::HeldByOwner: return "held_by_owner";
    case WaitReason::HeldByAdmin: return "held_by_admin";
    case WaitReason::Budget: return "budget";
    case WaitReason::QueueOrder: return "queue_order";
    case WaitReason::Allocation: return "allocation";
    case WaitReason::NodesDown: return "nodes_down";
    case WaitReason::QueueLimit: return "queue_limit";
    case WaitReason::DeviceLimit: return "device_limit";
    case WaitReason::Hours: return "hours";
    case WaitReason::Reservation: return "reservation";
    case WaitReason::UserLimit: return "user_limit";
    case WaitReason::Gaps: return "gaps";
    case WaitReason::Quota: return "quota";
  }
  return "";
}

}  // namespace rota::cli
