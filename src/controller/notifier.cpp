#include "controller/notifier.h"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "controller/job_notice.h"
#include "controller/state.h"
#include "model/mail_address.h"
#include "model/text.h"

namespace rota::controller {
namespace {

constexpr std::size_t kMemoryForMail = std::size_t{8} << 20U;
constexpr std::size_t kMemoryForScript = std::size_t{64} << 20U;

bool wishes_for(const NoticeWishes& wishes, Occasion occasion) {
  return std::ranges::any_of(wishes.occasions, [occasion](Occasion wish) {
    return wish == occasion || (wish == Occasion::End && occasion == Occasion::Failed);
  });
}

std::string mail_address_of(const NoticeSettings& settings, const Job& job) {
  const std::string& given = job.spec->notices.address;
  if (!given.empty()) return given;
  const std::string& name = job.owner.name;
  const bool is_whole = settings.mail_domain.empty() || name.find('@') != std::string::npos;
  return is_whole ? name : compose("{}@{}", name, settings.mail_domain);
}

void enqueue_for(const Job& job, Program program, ProgramQueue& queue) {
  program.owner = job.owner.uid;
  program.job = job.id;
  queue.add(std::move(program));
}

}  // namespace

Notifier::Notifier(wire::EventLoop& loop)
    : about_nodes_(loop, "notices about nodes", kMemoryForMail),
      job_mail_(loop, "mail about jobs", kMemoryForMail),
      job_script_(loop, "the script for notices", kMemoryForScript) {}

void Notifier::tell(const Settings& settings, const core::NotifyAdmins& news) {
  const std::string reason = printable(news.reason);
  spdlog::warn("{} is {}: {}", news.node, news.state, reason);
  const HealthSettings& health = settings.site.health;
  if (!about_nodes_.admits({})) return;
  if (!health.notify_script.empty()) {
    Program script{.arguments = {health.notify_script, news.node, news.state, reason}};
    script.set_variable("ROTA_CLUSTER_NAME", settings.cluster_name);
    script.set_variable("ROTA_NODE", news.node);
    script.set_variable("ROTA_STATE", news.state);
    script.set_variable("ROTA_REASON", reason);
    about_nodes_.add(std::move(script));
  }
  if (health.notify_mail.empty()) return;
  const std::string headline = compose("{} is {}", news.node, news.state);
  about_nodes_.add(sendmail({.to = health.notify_mail,
                             .subject = compose("[{}] {}", settings.cluster_name, headline),
                             .lines = {compose("{}: {}", headline, reason)}}));
}

void Notifier::tell(const State& state, const core::NotifyOwner& news) {
  const Job& job = *news.job;
  const NoticeSettings& settings = state.cluster.settings.notices;
  if (!settings.script.empty() && job_script_.admits(job.owner.uid)) {
    enqueue_for(job, notice_script(state.cluster, news), job_script_);
  }
  if (!is_wanted(news)) return;
  if (settings.mail && job.spec->notices.mail) mail_owner(state, news);
  if (settings.terminal && job.spec->notices.terminal) {
    terminals_.tell(job.submit_node, state.session_of(job.submit_node).get(), job.owner.uid,
                    notice_line(state.cluster, news));
  }
}

bool Notifier::is_wanted(const core::NotifyOwner& news) {
  const Job& job = *news.job;
  const NoticeWishes& wishes = job.spec->notices;
  if (!wishes_for(wishes, news.occasion)) return false;
  if (!job.array && !job.task) return true;
  switch (news.occasion) {
    case Occasion::Start:
    case Occasion::End:
    case Occasion::Failed: return job.task.has_value() == wishes.each_task;
    // One failed node or spent quota strikes many tasks at once.
    default: return array_notices_.count({job.payload_id(), news.occasion}) == 1;
  }
}

void Notifier::mail_owner(const State& state, const core::NotifyOwner& news) {
  const Job& job = *news.job;
  std::string address = mail_address_of(state.cluster.settings.notices, job);
  if (!check_mail_address(address)) {
    return job_mail_.complain(
        compose("a job of {} has no valid address", in_quotes(job.owner.name)));
  }
  if (!job_mail_.admits(job.owner.uid)) return;
  enqueue_for(job, sendmail(notice_mail(state.cluster, news, std::move(address))), job_mail_);
}

}  // namespace rota::controller
