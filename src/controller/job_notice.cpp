#include "controller/job_notice.h"

#include "model/host_list.h"
#include "model/job_ending.h"
#include "model/text.h"
#include "model/time_text.h"

namespace rota::controller {
namespace {

constexpr std::size_t kNameInLine = 40;
constexpr std::size_t kDetailInLine = 160;
constexpr std::size_t kLongestFact = std::size_t{32} << 10U;  // Well within what exec takes.

std::string shortened(std::string_view text, std::size_t bytes) {
  std::string result = printable(text.substr(0, bytes + 4));
  if (result.size() <= bytes) return result;
  while ((static_cast<unsigned char>(result[bytes]) & 0xc0U) == 0x80) --bytes;
  return result.substr(0, bytes) + "...";
}

std::string_view occasion_word(Occasion occasion) {
  switch (occasion) {
    case Occasion::Start: return "start";
    case Occasion::End: return "end";
    case Occasion::Failed: return "fail";
    case Occasion::Requeue: return "requeue";
    case Occasion::Promise: return "promise";
    case Occasion::Quota: return "quota";
  }
  return "unknown";
}

std::string_view cause_in_words(PromiseCause cause) {
  switch (cause) {
    case PromiseCause::NodeFailed: return "a node failed";
    case PromiseCause::CleanupOverran: return "an earlier job did not end in time";
    case PromiseCause::ControllerOutage: return "the controller was away";
    case PromiseCause::OwnerChange: return "you changed the job";
    case PromiseCause::AdminChange: return "an admin made a change";
    case PromiseCause::NodeDrained: return "a node was drained";
    case PromiseCause::HookFailed: return "a hook failed on a node";
    case PromiseCause::SlowToPowerOn: return "a node was slow to power on";
  }
  return "the cause is unknown";
}

class JobNotice {
 public:
  JobNotice(const core::Cluster& cluster, const core::NotifyOwner& news)
      : cluster_(cluster), news_(news), job_(*news.job) {}

  // "Job 812 (relax) has started"
  std::string headline() const {
    return compose("{} {} ({}) {}", job_.array ? "Array" : "Job", job_label(job_),
                   shortened(job_.spec->name, kNameInLine), verb());
  }
  std::string line() const { return compose("{}{}.", headline(), detail()); }

  std::string nodes() const {
    std::vector<std::string> names;
    names.reserve(job_.nodes.size());
    for (const NodeShare& share : job_.nodes)
      names.push_back(cluster_.node(share.node).record.name);
    return format_host_list(names);
  }

  std::string reason() const {
    if (!news_.note.empty()) return news_.note;
    return is_end() || news_.occasion == Occasion::Requeue ? last_note(job_) : "";
  }

  // Null on any other occasion.
  const WithdrawnPromise* old_promise() const {
    if (news_.occasion != Occasion::Promise || job_.withdrawn_promises.empty()) return nullptr;
    return &job_.withdrawn_promises.back();
  }

  std::optional<ExitStatus> exit() const { return is_end() ? job_.exit : std::nullopt; }
  std::optional<Time> promise() const {
    return job_.state == JobState::Pending ? job_.promised : std::nullopt;
  }

  // "2027-01-03 09:00:00 +01:00", in the cluster's zone.
  std::string full_time(Time time) const {
    const auto east =
        std::chrono::floor<std::chrono::minutes>(cluster_.settings.zone->face(time) - time).count();
    return compose("{} {}{:02}:{:02}", clock_face(time), east < 0 ? '-' : '+', std::abs(east) / 60,
                   std::abs(east) % 60);
  }

 private:
  bool is_end() const {
    return news_.occasion == Occasion::End || news_.occasion == Occasion::Failed;
  }

  std::string clock_face(Time time) const {
    const std::string text = format_rfc3339(cluster_.settings.zone->face(time));
    return compose("{} {}", text.substr(0, 10), text.substr(11, 8));
  }

  // Without the date, if that is today's.
  std::string short_time(Time time) const {
    const std::string text = clock_face(time);
    return text.starts_with(clock_face(cluster_.now).substr(0, 10)) ? text.substr(11) : text;
  }

  std::string_view verb() const {
    switch (news_.occasion) {
      case Occasion::Start: return "has started";
      case Occasion::Requeue: return "was requeued";
      case Occasion::Promise: return job_.promised ? "has a new promise" : "has lost its promise";
      case Occasion::Quota: return "has met a quota";
      default: return fate_verb(job_.state);
    }
  }

  std::string promise_detail(const WithdrawnPromise& old) const {
    const std::string_view cause = cause_in_words(old.cause);
    if (!job_.promised) return compose(" to start by {}, as {}", short_time(old.promised), cause);
    return compose(": it will start by {} instead of {}, as {}", short_time(*job_.promised),
                   short_time(old.promised), cause);
  }

  std::string detail() const {
    if (const WithdrawnPromise* old = old_promise()) return promise_detail(*old);
    if (news_.occasion == Occasion::Start && !job_.nodes.empty()) {
      return " on " + shortened(nodes(), kDetailInLine);
    }
    if (const std::string why = reason(); !why.empty()) return ": " + shortened(why, kDetailInLine);
    if (!job_.exit || job_.state != JobState::Failed) return {};
    if (job_.exit->signal != 0) return compose(", killed by signal {}", job_.exit->signal);
    return compose(" with exit status {}", job_.exit->code);
  }

  const core::Cluster& cluster_;
  const core::NotifyOwner& news_;
  const Job& job_;
};

}  // namespace

std::string notice_line(const core::Cluster& cluster, const core::NotifyOwner& news) {
  return JobNotice{cluster, news}.line();
}

Mail notice_mail(const core::Cluster& cluster, const core::NotifyOwner& news, std::string address) {
  const Job& job = *news.job;
  const JobNotice notice{cluster, news};
  Mail mail{.to = {std::move(address)},
            .subject = compose("[{}] {}", cluster.settings.cluster_name, notice.headline()),
            .lines = {notice.line(), ""}};
  const auto add = [&mail](std::string_view label, std::string_view value) {
    if (value.empty()) return;
    mail.lines.push_back(compose("{:<13}{}", label, shortened(value, kLongestFact)));
  };
  const auto add_time = [&](std::string_view label, std::optional<Time> time) {
    if (time) add(label, notice.full_time(*time));
  };
  add("Name:", job.spec->name);
  add("Owner:", job.owner.name);
  add("Queue:", job.spec->queue);
  add("Project:", job.spec->project);
  add("Nodes:", notice.nodes());
  add("Folder:", job.spec->directory);
  add_time("Submitted:", job.submitted);
  if (const WithdrawnPromise* old = notice.old_promise()) add_time("Old promise:", old->promised);
  add_time("Promise:", notice.promise());
  add_time("Started:", job.start);
  add_time("Ended:", job.end);
  if (const auto exit = notice.exit()) add("Exit status:", std::to_string(exit->shell_status()));
  add("Reason:", notice.reason());
  mail.lines.emplace_back();
  mail.lines.push_back(compose("`rota show {}` tells more.", job_label(job)));
  return mail;
}

Program notice_script(const core::Cluster& cluster, const core::NotifyOwner& news) {
  const Job& job = *news.job;
  const JobNotice notice{cluster, news};
  Program program{.arguments = {cluster.settings.notices.script}};
  const auto set = [&program](std::string_view name, std::string_view value) {
    if (!value.empty()) program.set_variable(name, shortened(value, kLongestFact));
  };
  const auto set_time = [&set](std::string_view name, std::optional<Time> time) {
    if (time) set(name, format_rfc3339(*time));
  };
  set("ROTA_NOTICE", occasion_word(news.occasion));
  set("ROTA_NOTICE_TEXT", notice.line());
  set("ROTA_CLUSTER_NAME", cluster.settings.cluster_name);
  set("ROTA_JOB_ID", std::to_string(number(job.id)));
  set("ROTA_JOB_NAME", job.spec->name);
  set("ROTA_JOB_USER", job.owner.name);
  set("ROTA_JOB_UID", std::to_string(number(job.owner.uid)));
  set("ROTA_JOB_QUEUE", job.spec->queue);
  set("ROTA_JOB_PROJECT", job.spec->project);
  set("ROTA_JOB_STATE", state_name(job.state));
  set("ROTA_NODELIST", notice.nodes());
  set("ROTA_REASON", notice.reason());
  set_time("ROTA_JOB_START", job.start);
  set_time("ROTA_JOB_END", job.end);
  set_time("ROTA_PROMISE", notice.promise());
  if (const auto exit = notice.exit()) set("ROTA_EXIT_CODE", std::to_string(exit->shell_status()));
  if (const WithdrawnPromise* old = notice.old_promise()) {
    set_time("ROTA_OLD_PROMISE", old->promised);
    set("ROTA_PROMISE_CAUSE", cause_name(old->cause));
  }
  if (job.array || job.task) set("ROTA_ARRAY_JOB_ID", std::to_string(number(job.payload_id())));
  if (job.task) set("ROTA_ARRAY_TASK_ID", std::to_string(job.task->index));
  return program;
}

}  // namespace rota::controller
