#include "cli/tools/simulate.h"

#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <ctime>

#include "cli/output.h"
#include "cli/tools/progress_bar.h"
#include "cli/tools/simulate_page.h"
#include "cli/tools/simulate_report.h"
#include "config/config.h"
#include "config/findings.h"
#include "model/text.h"
#include "model/time_text.h"
#include "os/files.h"
#include "sim/cell_values.h"

namespace rota::cli {
namespace {

constexpr double kMostSlack = 10;

struct Request {
  std::optional<std::uint32_t> nodes;
  std::uint32_t share = 1;
  std::optional<Policy> policy;
  std::optional<double> slack;
  std::optional<std::string> config;
  bool json = false;
  std::optional<std::string> html;
  std::optional<Duration> skip;
};

Result<std::uint32_t> parse_simulated_nodes(std::string_view text) {
  Result<std::uint32_t> nodes = client::parse_count(text);
  if (!nodes || *nodes <= sim::kMaxTraceNodes) return nodes;
  return fail("{} is too many; the most is {}", *nodes, sim::kMaxTraceNodes);
}

Result<double> parse_slack(std::string_view text) {
  const std::optional<double> slack = sim::parse_plain_number(text);
  if (slack && *slack >= 0 && *slack <= kMostSlack) return *slack;
  return fail("{} is not a number from 0 to {}; write a quarter as 0.25", in_quotes(text),
              kMostSlack);
}

client::Command command_for(Request& request) {
  using client::set_parsed;
  const auto parse_share = [](std::string_view text) { return client::parse_count(text); };
  const auto parse_skip = [](std::string_view text) {
    return parse_duration(text, BareNumber::Refused);
  };
  return {
      .name = "rota simulate",
      .usage = "[OPTIONS] FILE",
      .summary =
          "Replay a workload through the planner, and compare the policies on it.\n"
          "FILE is SWF, CSV or the output of sacct -P, gzipped or not; - is standard input.",
      .options = {
          {"nodes", 'N', "N", "the machine's size (default: as the file shows)",
           set_parsed(request.nodes, parse_simulated_nodes)},
          {"share", 0, "K", "how many time-shared jobs a node takes (default: 1)",
           set_parsed(request.share, parse_share)},
          {"policy", 0, "POLICY", "replay only promise, easy, fifo or priority",
           set_parsed(request.policy, parse_policy)},
          {"slack", 0, "SHARE", "the share of the planned wait added to a promise (default: 0.25)",
           set_parsed(request.slack, parse_slack)},
          {"config", 0, "FILE", "replay with the rules of this configuration, and without",
           client::set_text(request.config)},
          {"json", 0, "", "print one policy's summary and every job (default policy: promise)",
           client::set_flag(request.json)},
          client::added_in(2,
                           {"html", 0, "PAGE", "also write a report with the diagram, as one file",
                            client::set_text(request.html)}),
          client::added_in(
              2, {"skip", 0, "TIME", "begin that diagram so long after the first submission: 90d",
                  set_parsed(request.skip, parse_skip)}),
      }};
}

sim::Overrides overrides_of(const Request& request) {
  return {request.nodes.has_value(), static_cast<std::int32_t>(request.share), request.policy,
          request.slack};
}

using OptionalSketch = std::optional<sim::Sketch>;

OptionalSketch sketch_for(const Request& request, const sim::Trace& trace,
                          const sim::Scenario& scenario) {
  if (!request.html) return std::nullopt;
  return sim::Sketch{trace, scenario, request.skip.value_or(Duration{})};
}

Trial try_out(const sim::Trace& trace, const sim::Scenario& scenario, std::string_view title,
              sim::Sketch* sketch = nullptr) {
  ProgressBar bar{title, trace.jobs.size()};
  sim::StartWatcher on_start;
  if (sketch != nullptr) on_start = std::bind_front(&sim::Sketch::on_start, sketch);
  Trial trial{std::string{title}, scenario.settings.planner.policy, scenario.nodes.size(),
              sim::replay(
                  trace, scenario, [&bar](std::size_t done) { bar.show(done); }, on_start)};
  trial.metrics = sim::measure(trace.jobs, trial.replayed.jobs, scenario.capacity());
  return trial;
}

// Before the replay, which may take minutes.
Result<void> check_page_path(const Request& request, const std::string& trace_path) {
  if (!request.html) return {};
  const std::string& page = *request.html;
  if (page.empty() || page == "-") return fail("--html needs a file to write, such as report.html");
  struct stat target {};
  const bool exists = ::stat(page.c_str(), &target) == 0;
  for (const std::string& input : {trace_path, request.config.value_or("")}) {
    struct stat source {};
    if (exists && ::stat(input.c_str(), &source) == 0 && source.st_dev == target.st_dev &&
        source.st_ino == target.st_ino)
      return fail("--html would overwrite the input {}; name another file", in_quotes(input));
  }
  if (exists && S_ISDIR(target.st_mode))
    return fail("--html {} is a folder; name a file in it", in_quotes(page));
  if (::access((exists ? page : os::parent_path(page)).c_str(), W_OK) == 0) return {};
  return fail_errno("cannot write " + in_quotes(page));
}

Result<void> write_page(const Request& request, const std::string& path, const sim::Trace& trace,
                        const std::vector<Trial>& trials, OptionalSketch sketch) {
  if (!sketch) return {};
  return os::write_file(*request.html, report_page(path, trace, trials, std::move(*sketch)));
}

Result<void> compare_policies(const Request& request, const std::string& path) {
  const Result<sim::Trace> trace = sim::read_trace(path, request.nodes);
  if (!trace) return pass_on(trace);
  report_notes({}, trace->remarks);
  sim::Scenario scenario = sim::plain_scenario(*trace, overrides_of(request));
  const Policy chosen = scenario.settings.planner.policy;
  std::vector<Trial> trials;
  if (!request.policy && !request.json) {
    for (const Policy other : {Policy::Fifo, Policy::Easy}) {
      scenario.settings.planner.policy = other;
      trials.push_back(try_out(*trace, scenario, policy_name(other)));
      trials.back().replayed = {};
    }
  }
  scenario.settings.planner.policy = chosen;
  OptionalSketch sketch = sketch_for(request, *trace, scenario);
  trials.push_back(try_out(*trace, scenario, policy_name(chosen), sketch ? &*sketch : nullptr));
  if (request.json) {
    print_replay_json(*trace, trials.back(), nullptr);
  } else {
    print_comparison(*trace, trials);
  }
  return write_page(request, path, *trace, trials, std::move(sketch));
}

Result<void> try_proposal(const Request& request, const std::string& file,
                          const std::string& path) {
  Result<Settings> settings = config::read_settings(file);
  if (!settings) return pass_on(settings);
  for (const config::Finding& finding : config::review(*settings)) {
    if (!finding.is_note) remark("rota: " + config::format_finding(file, finding));
  }
  if (!settings->timezone.empty()) {  // Dates with no zone are the cluster's.
    ::setenv("TZ", settings->timezone.c_str(), 1);
    ::tzset();
  }
  Result<sim::Trace> trace = sim::read_trace(path, request.nodes);
  if (!trace) return pass_on(trace);
  if (!settings->nodes.empty()) std::erase(trace->remarks, trace->guess);
  const sim::Overrides overrides = overrides_of(request);
  const sim::Scenario proposed = sim::proposed_scenario(*trace, std::move(*settings), overrides);
  report_notes({}, trace->remarks);
  report_notes({}, proposed.remarks);
  std::vector<Trial> trials;
  trials.push_back(try_out(*trace, sim::scenario_without(proposed, *trace, overrides), "without"));
  OptionalSketch sketch = sketch_for(request, *trace, proposed);
  trials.push_back(try_out(*trace, proposed, "proposal", sketch ? &*sketch : nullptr));
  if (request.json) {
    print_replay_json(*trace, trials.back(), &trials.front());
  } else {
    print_proposal(*trace, trials);
  }
  return write_page(request, path, *trace, trials, std::move(sketch));
}

}  // namespace

int simulate(const std::vector<std::string>& arguments) {
  Request request;
  const client::Command command = command_for(request);
  const auto line = read_command_line(command, arguments);
  if (!line) return line.error();
  if (line->operands.size() != 1) {
    return report({"name one trace file, or - for standard input, as in: "
                   "rota simulate jobs.csv --nodes 64"},
                  kBadUsage);
  }
  const std::string& path = line->operands.front();
  if (request.skip && !request.html)
    return report({"--skip is for the report's diagram; add --html PAGE"}, kBadUsage);
  if (const Result<void> usable = check_page_path(request, path); !usable)
    return report(usable.error());
  const Result<void> done = request.config ? try_proposal(request, *request.config, path)
                                           : compare_policies(request, path);
  return done ? 0 : report(done.error());
}

}  // namespace rota::cli
