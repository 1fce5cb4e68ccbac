#include "core/breaches.h"

#include "model/text.h"
#include "model/time_text.h"

namespace rota::core {
namespace {

constexpr std::size_t kBreachesListed = 200;

}  // namespace

std::vector<std::string> describe_breaches(const Cluster& cluster,
                                           const std::vector<plan::Breach>& breaches) {
  std::vector<std::string> lines;
  for (const plan::Breach& breach : breaches) {
    if (lines.size() == kBreachesListed) {
      lines.push_back(compose("and {} more", breaches.size() - kBreachesListed));
      break;
    }
    const Job& job = cluster.jobs.at(breach.job);
    lines.push_back(compose("job {} of {}, promised for {}, {}", job_label(job),
                            printable(job.owner.name), cluster_time(cluster, breach.promised),
                            breach.instead ? "moves to " + cluster_time(cluster, *breach.instead)
                                           : "is left with no promise"));
  }
  return lines;
}

Failure refuse_breaches(const Cluster& cluster, std::string_view what,
                        const std::vector<plan::Breach>& breaches) {
  return fail(ErrorKind::WrongState,
              "{} would break {}:\n  {}\nnothing was changed; add --force to break them", what,
              counted(std::ssize(breaches), "promise"),
              join(describe_breaches(cluster, breaches), "\n  "));
}

std::string cluster_time(const Cluster& cluster, Time time) {
  time = std::chrono::ceil<std::chrono::seconds>(time);
  const Duration offset = cluster.settings.zone->face(time) - time;
  std::string text = format_rfc3339(time + offset);
  text.resize(text.size() - (text.ends_with(":00Z") ? 4 : 1));
  // With the offset, so that it means the same on a host in another zone.
  if (offset == Duration::zero()) return text + 'Z';
  const std::int64_t minutes =
      std::chrono::floor<std::chrono::minutes>(std::chrono::abs(offset)).count();
  return compose("{}{}{:02}:{:02}", text, offset < Duration::zero() ? '-' : '+', minutes / 60,
                 minutes % 60);
}

}  // namespace rota::core
