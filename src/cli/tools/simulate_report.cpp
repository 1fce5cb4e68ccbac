#include "cli/tools/simulate_report.h"

#include <functional>

#include "cli/output.h"
#include "model/text.h"
#include "model/time_text.h"

namespace rota::cli {
namespace {

using sim::Metrics;

std::string rounded(sim::Seconds seconds) {
  const Duration duration = std::chrono::round<std::chrono::seconds>(seconds);
  if (duration < std::chrono::days{1}) return format_duration(duration);
  return format_duration(std::chrono::round<std::chrono::minutes>(duration));
}

// Whole seconds have no decimals.
std::string json_time(const std::optional<Time>& time) {
  return time ? compose("{}", sim::Seconds{time->time_since_epoch()}.count()) : "null";
}

std::string json_string(std::string_view text) {
  std::string quoted = "\"";
  for (const char letter : printable(text)) {
    if (letter == '"' || letter == '\\') quoted += '\\';
    quoted += letter;
  }
  return quoted + '"';
}

}  // namespace

void print_comparison(const sim::Trace& trace, const std::vector<PolicyResult>& results) {
  const auto jobs = static_cast<std::int64_t>(trace.jobs.size());
  print_line(compose("{} on {}{}\n", counted(jobs, "job"), counted(trace.nodes, "node"),
                     trace.skipped == 0 ? "" : compose(" ({} skipped)", trace.skipped)));
  const auto row = [&results](std::string_view label,
                              const std::function<std::string(const PolicyResult&)>& cell) {
    print(compose("{:22}", label));
    for (const PolicyResult& result : results) print(compose(" {:>12}", cell(result)));
    print("\n");
  };
  const auto figure = [&row](std::string_view label, auto text) {
    row(label, [text](const PolicyResult& result) { return text(result.metrics); });
  };
  const auto promise_figure = [&figure](std::string_view label, auto text) {
    figure(label, [text](const Metrics& of) { return of.mean_promised_wait ? text(of) : "-"; });
  };

  row("", [](const PolicyResult& result) { return std::string{policy_name(result.policy)}; });
  figure("mean wait", [](const Metrics& of) { return rounded(of.mean_wait); });
  figure("longest wait", [](const Metrics& of) { return rounded(of.max_wait); });
  figure("mean bounded slowdown",
         [](const Metrics& of) { return compose("{:.1f}", of.mean_bounded_slowdown); });
  figure("utilization", [](const Metrics& of) { return compose("{:.1f}%", 100 * of.utilization); });
  promise_figure("promised at submission", [&trace](const Metrics& of) {
    // Rounded down, so that 100% means all.
    const std::size_t per_mille = 1000 * of.promised_at_submit / trace.jobs.size();
    return compose("{}.{}%", per_mille / 10, per_mille % 10);
  });
  promise_figure("mean promised wait", [](const Metrics& of) {
    return rounded(of.mean_promised_wait.value_or(sim::Seconds{}));
  });
  promise_figure("broken promises",
                 [](const Metrics& of) { return std::to_string(of.broken_promises); });
}

void print_replay_json(const sim::Trace& trace, const PolicyResult& result,
                       const std::vector<sim::ReplayedJob>& replayed) {
  const Metrics& metrics = result.metrics;
  print_line(compose(R"({{"policy": "{}",)", policy_name(result.policy)));
  print_line(compose(
      R"( "summary": {{"jobs": {}, "skipped": {}, "mean_wait": {}, "max_wait": {}, )"
      R"("mean_bounded_slowdown": {}, "utilization": {}, "promised_at_submit": {}, )"
      R"("mean_promised_wait": {}, "broken_promises": {}}},)",
      trace.jobs.size(), trace.skipped, metrics.mean_wait.count(), metrics.max_wait.count(),
      metrics.mean_bounded_slowdown, metrics.utilization, metrics.promised_at_submit,
      metrics.mean_promised_wait ? compose("{}", metrics.mean_promised_wait->count()) : "null",
      metrics.broken_promises));
  print_line(R"( "jobs": [)");
  for (std::size_t i = 0; i < trace.jobs.size(); ++i) {
    const sim::TraceJob& job = trace.jobs[i];
    const sim::ReplayedJob& outcome = replayed[i];
    print_line(compose(R"(  {{"id": {}, "submit": {}, "promised": {}, "promised_at": {}, )"
                       R"("start": {}, "end": {}, "nodes": {}}}{})",
                       json_string(job.id), json_time(job.submit), json_time(outcome.promised),
                       json_time(outcome.promised_at), json_time(outcome.start),
                       json_time(outcome.start + job.runtime), job.nodes,
                       i + 1 < trace.jobs.size() ? "," : ""));
  }
  print_line(" ]}");
}

}  // namespace rota::cli
