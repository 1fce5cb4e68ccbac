#include "cli/tools/simulate_report.h"

#include <algorithm>
#include <functional>

#include "cli/json_text.h"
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

std::string json_label(const std::string& text) {
  return text.empty() ? "null" : json_string(text);
}

std::optional<Time> start_of(const sim::ReplayedJob& job) {
  return job.ran() ? std::optional{job.start} : std::nullopt;
}

void print_row(const std::vector<Trial>& trials, std::string_view label,
               const std::function<std::string(const Trial&)>& cell) {
  print(compose("{:22}", label));
  for (const Trial& trial : trials) print(compose(" {:>12}", cell(trial)));
  print("\n");
}

void print_figures(const std::vector<Trial>& trials) {
  const auto figure = [&trials](std::string_view label, auto text) {
    print_row(trials, label, [text](const Trial& trial) {
      return trial.metrics.jobs > 0 ? text(trial.metrics) : "-";
    });
  };
  const auto promise_figure = [&figure](std::string_view label, auto text) {
    figure(label, [text](const Metrics& of) { return of.mean_promised_wait ? text(of) : "-"; });
  };
  figure("mean wait", [](const Metrics& of) { return rounded(of.mean_wait); });
  figure("longest wait", [](const Metrics& of) { return rounded(of.max_wait); });
  figure("mean bounded slowdown",
         [](const Metrics& of) { return compose("{:.1f}", of.mean_bounded_slowdown); });
  figure("utilization", [](const Metrics& of) { return compose("{:.1f}%", 100 * of.utilization); });
  promise_figure("promised at submission", [](const Metrics& of) {
    // Rounded down, so that 100% means all.
    const std::size_t per_mille = 1000 * of.promised_at_submit / of.jobs;
    return compose("{}.{}%", per_mille / 10, per_mille % 10);
  });
  promise_figure("mean promised wait", [](const Metrics& of) {
    return rounded(of.mean_promised_wait.value_or(sim::Seconds{}));
  });
  promise_figure("broken promises",
                 [](const Metrics& of) { return std::to_string(of.broken_promises); });
}

std::string skipped_text(const sim::Trace& trace) {
  return trace.skipped == 0 ? "" : compose(" ({} skipped)", trace.skipped);
}

// Who gains and who loses: the waits of the commonest users, queues or projects, over the jobs that
// ran in every trial.
void print_waits_by(const sim::Trace& trace, const std::vector<Trial>& trials,
                    std::string_view kind, std::uint32_t sim::TraceJob::*key,
                    const std::vector<std::string>& names) {
  constexpr std::size_t kMostRows = 10;
  using Places = std::vector<std::size_t>;
  std::map<std::uint32_t, Places> by_key;
  for (std::size_t place = 0; place < trace.jobs.size(); ++place) {
    const auto ran = [place](const Trial& trial) { return trial.replayed.jobs[place].ran(); };
    const std::uint32_t value = trace.jobs[place].*key;
    if (!names[value].empty() && std::ranges::all_of(trials, ran)) by_key[value].push_back(place);
  }
  if (by_key.size() < 2) return;
  std::vector<const Places*> rows;
  rows.reserve(by_key.size());
  for (const auto& entry : by_key) rows.push_back(&entry.second);
  std::ranges::stable_sort(rows, std::greater{}, [](const Places* row) { return row->size(); });
  rows.resize(std::min(rows.size(), kMostRows));
  print_line(compose("\nmean wait by {}{}", kind,
                     rows.size() < by_key.size()
                         ? compose(" (the {} with most jobs, of {})", rows.size(), by_key.size())
                         : ""));
  for (const Places* row : rows) {
    print_row(trials, "  " + printable(names[trace.jobs[row->front()].*key]),
              [&](const Trial& trial) {
                sim::Seconds sum{};
                for (const std::size_t place : *row)
                  sum += trial.replayed.jobs[place].start - trace.jobs[place].submit;
                return rounded(sum / static_cast<double>(row->size()));
              });
  }
}

void print_refusals(const sim::Trace& trace, const Trial& trial, std::string_view heading) {
  if (!trial.replayed.refusals.empty()) print_line(compose("\n{}", heading));
  for (const sim::RefusalCount& count : sim::count_refusals(trial.replayed)) {
    print_line(compose("  {}{} job {}: {}", counted(static_cast<std::int64_t>(count.jobs), "job"),
                       count.jobs == 1 ? "," : ", such as", printable(trace.jobs[count.first].id),
                       printable(trial.replayed.refusals.at(count.first))));
  }
}

std::string summary_members(const sim::Trace& trace, const Metrics& metrics) {
  return compose(
      R"("jobs": {}, "skipped": {}, "mean_wait": {}, "max_wait": {}, )"
      R"("mean_bounded_slowdown": {}, "utilization": {}, "promised_at_submit": {}, )"
      R"("mean_promised_wait": {}, "broken_promises": {})",
      metrics.jobs, trace.skipped, metrics.mean_wait.count(), metrics.max_wait.count(),
      metrics.mean_bounded_slowdown, metrics.utilization, metrics.promised_at_submit,
      metrics.mean_promised_wait ? compose("{}", metrics.mean_promised_wait->count()) : "null",
      metrics.broken_promises);
}

// The members "policy" and "summary", and for a proposal or its counterpart "nodes" and "refused".
std::string trial_json(const sim::Trace& trace, const Trial& trial, bool with_rules) {
  const Metrics& metrics = trial.metrics;
  const std::string text = compose("\"policy\": \"{}\",\n \"summary\": {{{}",
                                   policy_name(trial.policy), summary_members(trace, metrics));
  if (!with_rules) return text + "}";
  std::vector<std::string> reasons;
  for (const sim::RefusalCount& count : sim::count_refusals(trial.replayed)) {
    reasons.push_back(compose(R"({{"jobs": {}, "first": {}, "reason": {}}})", count.jobs,
                              json_string(trace.jobs[count.first].id),
                              json_string(trial.replayed.refusals.at(count.first))));
  }
  return compose(R"({}, "refused": {}, "cut_short": {}}},)"
                 "\n"
                 R"( "nodes": {}, "refused": [{}])",
                 text, trial.replayed.refusals.size(), metrics.cut_short, trial.nodes,
                 join(reasons, ", "));
}

std::string rules_json(const sim::Trace& trace, std::size_t place, const Trial& trial,
                       const Trial& without) {
  const sim::TraceJob& job = trace.jobs[place];
  const auto refusal = trial.replayed.refusals.find(place);
  return compose(R"(, "user": {}, "queue": {}, "project": {}, "refused": {}, "start_without": {})",
                 json_label(trace.users[job.user]), json_label(trace.labels[job.queue]),
                 json_label(trace.labels[job.project]),
                 refusal == trial.replayed.refusals.end() ? "null" : json_string(refusal->second),
                 json_time(start_of(without.replayed.jobs[place])));
}

}  // namespace

void print_comparison(const sim::Trace& trace, const std::vector<Trial>& trials) {
  print_line(compose("{} on {}{}\n", counted(std::ssize(trace.jobs), "job"),
                     counted(trace.nodes, "node"), skipped_text(trace)));
  print_row(trials, "", &Trial::title);
  print_figures(trials);
}

void print_proposal(const sim::Trace& trace, const std::vector<Trial>& trials) {
  print_line(compose("{}{}\n", counted(std::ssize(trace.jobs), "job"), skipped_text(trace)));
  const auto count = [&trials](std::string_view label, auto number) {
    print_row(trials, label,
              [number](const Trial& trial) { return std::to_string(number(trial)); });
  };
  print_row(trials, "", &Trial::title);
  print_row(trials, "policy",
            [](const Trial& trial) { return std::string{policy_name(trial.policy)}; });
  count("nodes", [](const Trial& trial) { return trial.nodes; });
  count("jobs run", [](const Trial& trial) { return trial.metrics.jobs; });
  count("jobs refused", [](const Trial& trial) { return trial.replayed.refusals.size(); });
  if (trials.back().metrics.cut_short > 0) {
    count("ended by a quota", [](const Trial& trial) { return trial.metrics.cut_short; });
  }
  print_figures(trials);
  print_waits_by(trace, trials, "queue", &sim::TraceJob::queue, trace.labels);
  print_waits_by(trace, trials, "project", &sim::TraceJob::project, trace.labels);
  print_waits_by(trace, trials, "user", &sim::TraceJob::user, trace.users);
  print_refusals(trace, trials.back(), "The proposal refuses");
  print_refusals(trace, trials.front(), "Even without its rules, its nodes cannot run");
}

std::string summary_json(const sim::Trace& trace, const Trial& trial) {
  return compose(R"({{{}, "refused": {}, "cut_short": {}}})", summary_members(trace, trial.metrics),
                 trial.replayed.refusals.size(), trial.metrics.cut_short);
}

void print_replay_json(const sim::Trace& trace, const Trial& trial, const Trial* without) {
  print_line(compose("{{{},", trial_json(trace, trial, without != nullptr)));
  if (without != nullptr)
    print_line(compose(R"( "without": {{{}}},)", trial_json(trace, *without, true)));
  print_line(R"( "jobs": [)");
  for (std::size_t i = 0; i < trace.jobs.size(); ++i) {
    const sim::TraceJob& job = trace.jobs[i];
    const sim::ReplayedJob& outcome = trial.replayed.jobs[i];
    print_line(
        compose(R"(  {{"id": {}, "submit": {}, "promised": {}, "promised_at": {}, )"
                R"("start": {}, "end": {}, "nodes": {}{}}}{})",
                json_string(job.id), json_time(job.submit), json_time(outcome.promised),
                json_time(outcome.promised_at), json_time(start_of(outcome)),
                outcome.ran() ? json_time(outcome.start + job.runtime - outcome.cut) : "null",
                job.nodes, without != nullptr ? rules_json(trace, i, trial, *without) : "",
                i + 1 < trace.jobs.size() ? "," : ""));
  }
  print_line(" ]}");
}

}  // namespace rota::cli
