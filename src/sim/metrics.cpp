#include "sim/metrics.h"

#include <algorithm>

#include "model/text.h"

namespace rota::sim {
namespace {

// Without a bound, the shortest jobs would decide the mean slowdown.
constexpr Seconds kSlowdownBound{10};

// What is the same in all refusals by one rule: the line that they cite, or else their words.
std::string rule_of(std::string message) {
  const std::size_t citation = message.find("(line ");
  if (citation != std::string::npos)
    return message.substr(citation, message.find(')', citation) - citation);
  message.resize(std::min(message.size(), message.find(';')));
  std::erase_if(message, is_digit);
  return message;
}

}  // namespace

std::vector<RefusalCount> count_refusals(const Replayed& replayed) {
  std::vector<RefusalCount> counts;
  std::map<std::string, std::size_t> by_rule;
  for (const auto& [place, message] : replayed.refusals) {
    const auto [rule, is_new] = by_rule.try_emplace(rule_of(message), counts.size());
    if (is_new) counts.push_back({.first = place});
    ++counts[rule->second].jobs;
  }
  std::ranges::stable_sort(counts, std::greater{}, &RefusalCount::jobs);
  return counts;
}

Metrics measure(const std::vector<TraceJob>& jobs, const std::vector<ReplayedJob>& replayed,
                std::int64_t capacity) {
  ROTA_ASSERT(!jobs.empty() && jobs.size() == replayed.size());
  Metrics metrics;
  Seconds waits{};
  Seconds promised_waits{};
  Seconds work{};
  double slowdowns = 0;
  double promises = 0;
  Time last_end = jobs.front().submit;
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    const TraceJob& job = jobs[i];
    const ReplayedJob& outcome = replayed[i];
    if (!outcome.ran()) continue;
    ++metrics.jobs;
    if (outcome.cut > Duration::zero()) ++metrics.cut_short;
    const Seconds wait = outcome.start - job.submit;
    const Seconds runtime = job.runtime - outcome.cut;
    waits += wait;
    metrics.max_wait = std::max(metrics.max_wait, wait);
    slowdowns += std::max(1.0, (wait + runtime) / std::max(runtime, kSlowdownBound));
    work += runtime * job.nodes;
    last_end = std::max(last_end, outcome.start + job.runtime - outcome.cut);
    if (!outcome.promised) continue;
    ++promises;
    promised_waits += *outcome.promised - job.submit;
    if (outcome.promised_at == job.submit) ++metrics.promised_at_submit;
    if (outcome.start > *outcome.promised) ++metrics.broken_promises;
  }
  if (metrics.jobs == 0) return metrics;
  const auto count = static_cast<double>(metrics.jobs);
  metrics.mean_wait = waits / count;
  metrics.mean_bounded_slowdown = slowdowns / count;
  const Seconds offered = Seconds{last_end - jobs.front().submit} * capacity;
  if (offered > Seconds::zero()) metrics.utilization = work / offered;
  if (promises > 0) metrics.mean_promised_wait = promised_waits / promises;
  return metrics;
}

}  // namespace rota::sim
