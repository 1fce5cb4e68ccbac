#include "cli/tools/simulate.h"

#include "cli/output.h"
#include "cli/tools/progress_bar.h"
#include "cli/tools/simulate_report.h"
#include "config/config.h"
#include "model/text.h"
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
          {"policy", 0, "POLICY", "replay only promise, easy or fifo",
           set_parsed(request.policy, parse_policy)},
          {"slack", 0, "SHARE", "the share of the planned wait added to a promise (default: 0.25)",
           set_parsed(request.slack, parse_slack)},
          {"config", 0, "FILE", "take the [planner] table of this configuration file",
           client::set_text(request.config)},
          {"json", 0, "", "print one policy's summary and every job (default policy: promise)",
           client::set_flag(request.json)},
      }};
}

Result<PlannerSettings> planner_settings(const Request& request) {
  const Result<Settings> settings =
      request.config ? config::read_settings(*request.config) : Settings{};
  if (!settings) return pass_on(settings);
  PlannerSettings planner = settings->planner;
  planner.policy = request.policy.value_or(planner.policy);
  planner.slack = request.slack.value_or(planner.slack);
  return planner;
}

std::vector<sim::ReplayedJob> replay_with_progress(const sim::Trace& trace,
                                                   const sim::Machine& machine,
                                                   const PlannerSettings& planner) {
  ProgressBar bar{policy_name(planner.policy), trace.jobs.size()};
  return sim::replay(trace.jobs, machine, planner, [&bar](std::size_t done) { bar.show(done); });
}

Result<void> run_simulation(const Request& request, const std::string& path) {
  Result<PlannerSettings> planner = planner_settings(request);
  if (!planner) return pass_on(planner);
  const Result<sim::Trace> trace = sim::read_trace(path, request.nodes);
  if (!trace) return pass_on(trace);
  for (const std::string& text : trace->remarks) remark("rota: " + text);
  const sim::Machine machine{.nodes = trace->nodes,
                             .share = static_cast<std::int32_t>(request.share)};

  if (request.json) {
    const std::vector<sim::ReplayedJob> replayed = replay_with_progress(*trace, machine, *planner);
    print_replay_json(*trace, {planner->policy, sim::measure(trace->jobs, replayed, machine)},
                      replayed);
    return {};
  }
  std::vector<PolicyResult> results;
  for (const Policy policy : {Policy::Fifo, Policy::Easy, Policy::Promise}) {
    if (request.policy.value_or(policy) != policy) continue;
    planner->policy = policy;
    results.push_back(
        {policy,
         sim::measure(trace->jobs, replay_with_progress(*trace, machine, *planner), machine)});
  }
  print_comparison(*trace, results);
  return {};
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
  const Result<void> done = run_simulation(request, line->operands.front());
  return done ? 0 : report(done.error());
}

}  // namespace rota::cli
