// The tests that run jobs, and judge what those measured.
#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "check/judges/judges.h"
#include "check/judges/speed.h"
#include "check/judges/timed_job.h"
#include "model/natural_order.h"
#include "model/text.h"

namespace rota::check::judge {
namespace {

// Nodes that should be as fast as each other.
struct Team {
  Words nodes;
  int cpus = 0;
  int cores = 0;
  Mebibytes memory = 0;  // The least that one has.
};

std::vector<Team> teams_of(const Survey& survey) {
  std::map<std::pair<std::string, int>, Team> found;
  for (const std::string& name : survey.measured_nodes) {
    const Host& host = survey.host(name);
    const Resources& total = host.node->total;
    Team& team = found[{host.subcluster, total.cpus}];
    team.memory = team.nodes.empty() ? total.memory : std::min(team.memory, total.memory);
    team.nodes.push_back(name);
    team.cpus = total.cpus;
    team.cores =
        std::max(1, total.cpus / std::max(1, static_cast<int>(host.node->threads_per_core)));
  }
  std::vector<Team> teams;
  teams.reserve(found.size());
  for (auto& [key, team] : found) teams.push_back(std::move(team));
  return teams;
}

double decimal(std::string_view text) { return std::strtod(std::string{text}.c_str(), nullptr); }

// "FIRST REST".
std::pair<std::string, std::string> split_first(const std::string& line) {
  const std::size_t space = std::min(line.size(), line.find(' '));
  return {line.substr(0, space), std::string{trim(line.substr(space))}};
}

// What rota-check printed on each node. A node that failed or was silent is a finding.
Facts run_on_each(const Survey& survey, const Team& team, const Words& task, Verdict& verdict) {
  Words words{"--ntasks-per-node=1", compose("--cpus-per-task={}", team.cpus), "--mpi=none",
              std::string{kProbeProgram}};
  words.insert(words.end(), task.begin(), task.end());
  Result<TimedJob> job = TimedJob::start(survey, task.front(), team.nodes, words);
  if (!job) verdict.add({}, job.error().message);
  Facts said;
  for (const std::string& line : job ? job->finish(verdict) : Words{})
    said.insert(split_first(line));
  Facts figures;
  for (const std::string& node : team.nodes) {
    const std::string text = fact(said, node);
    if (text.empty() || text.starts_with("error ")) {
      verdict.add({node}, text.empty() ? "it gave no result" : split_first(text).second);
    } else {
      figures[node] = text;
    }
  }
  return figures;
}

void keep(std::vector<Measurement> measured, const Rule& rule, Verdict& verdict) {
  std::ranges::sort(measured, naturally_before, [](auto& one) { return join(one.hosts, " "); });
  if (!measured.empty() && measured.front().what != "latency") {
    find_inefficient(measured, rule, verdict);
  }
  verdict.measurements.insert(verdict.measurements.end(), measured.begin(), measured.end());
}

double peak_of(const Rule& rule, const Survey& survey, const Team& team, const std::string& node) {
  return rule.figure("peak", peak_gigaflops(survey.host(node).system, team.cores));
}

// So that matrices of that order, `count` to a node, fill at most half of its memory.
double order_that_fits(double order, const Team& team, int count) {
  const double most = std::sqrt(static_cast<double>(team.memory) * (1U << 20U) / 2 / 8 / count);
  return std::max(std::floor(std::min(order, most)), 1.0);
}

class LinkTrial {
 public:
  LinkTrial(const Rule& rule, const Survey& survey, Verdict& verdict)
      : rule_(rule), survey_(survey), verdict_(verdict) {}

  void run(Words nodes) {
    std::erase_if(nodes, [this](const std::string& node) {
      if (address_of(node).empty()) verdict_.add({node}, "it has no address on the network");
      return address_of(node).empty();
    });
    if (nodes.size() < 2) return;
    Result<TimedJob> job =
        TimedJob::start(survey_, "links", nodes,
                        {"--ntasks-per-node=1", "--mpi=none", "--kill-on-bad-exit",
                         std::string{kProbeProgram}, "links", rule_.text("size", "256")});
    if (!job) return verdict_.add({}, job.error().message);
    job->tell(client::random_key());
    if (hear_ports(*job, nodes)) {
      const auto most_rounds = static_cast<std::size_t>(std::max(rule_.figure("rounds", 8), 1.0));
      for (const Round& round : plan_rounds(nodes.size(), most_rounds)) play(*job, nodes, round);
    }
    job->finish(verdict_);
    for (const std::vector<Measurement>* measured : {&bandwidths_, &latencies_}) {
      find_slow_links(*measured, rule_, verdict_);
      keep(*measured, rule_, verdict_);
    }
  }

 private:
  std::string address_of(const std::string& node) const {
    const Host& host = survey_.host(node);
    const std::string network = rule_.text("network", "message");
    if (!host.address.empty() || survey_.find_network(network) != nullptr) {
      return survey_.address_on(host, network);
    }
    return "localhost";  // A personal cluster's.
  }

  // Of the slower port, in MB/s.
  double line_speed(const Words& pair) const {
    std::vector<double> speeds;
    for (const std::string& node : pair) {
      speeds.push_back(decimal(fact(survey_.host(node).system, "megabits " + address_of(node))));
    }
    return std::max(std::ranges::min(speeds), 0.0) / 8;
  }

  bool hear_ports(const TimedJob& job, const Words& nodes) {
    while (ports_.size() < nodes.size()) {
      const std::optional<std::string> line = job.hear();
      if (!line) return false;
      const auto [node, said] = split_first(*line);
      if (!said.starts_with("port ")) {
        verdict_.add({node}, split_first(said).second);
        return false;
      }
      ports_[node] = split_first(said).second;
    }
    return true;
  }

  void play(const TimedJob& job, const Words& nodes, const Round& round) {
    for (const auto& [from, to] : round) {
      job.tell(join({nodes[from], nodes[to], address_of(nodes[to]), ports_[nodes[to]]}, " "));
    }
    for (std::size_t heard = 0; heard < round.size(); ++heard) {
      const auto [from, rest] = split_first(job.hear().value_or(""));
      const auto [to, said] = split_first(rest);
      if (!ports_.contains(from) || !ports_.contains(to)) return;
      const auto [speed, delay] = split_first(said);
      Words pair{from, to};
      std::ranges::sort(pair, naturally_before);
      if (speed == "error") {
        verdict_.add(pair, compose("{} cannot reach {}: {}", from, to, delay));
        continue;
      }
      bandwidths_.push_back({"bandwidth", pair, decimal(speed) / 1e6, "MB/s",
                             rule_.figure("peak", line_speed(pair))});
      latencies_.push_back({"latency", pair, decimal(delay) * 1e6, "us"});
    }
  }

  const Rule& rule_;
  const Survey& survey_;
  Verdict& verdict_;
  Facts ports_;
  std::vector<Measurement> bandwidths_;
  std::vector<Measurement> latencies_;
};

// Every rank has the input in a folder of its own, so none needs shared files.
constexpr const char* kHplScript = R"(folder=$(mktemp -d) && cd "$folder" || exit
printf %s "$2" >HPL.dat; cp HPL.dat hpccinf.txt
"$1" </dev/null; status=$?
[ ! -f hpccoutf.txt ] || cat hpccoutf.txt
cd /; rm -rf "$folder"; exit $status)";

// The first that every node has. Empty if there is none.
std::string common_program(const Survey& survey, const Words& nodes, const Words& programs,
                           Verdict& verdict) {
  const auto replies = survey.ask(nodes, {.topic = Topic::Commands, .words = programs}, verdict);
  for (const std::string& program : programs) {
    if (std::ranges::all_of(replies, [&](auto& reply) { return reply.facts.contains(program); })) {
      return program;
    }
  }
  return "";
}

}  // namespace

Verdict memory_speed(const Rule& rule, const Survey& survey) {
  Verdict verdict;
  for (const Team& team : teams_of(survey)) {
    const auto size = std::min(static_cast<Mebibytes>(rule.figure("size", 4096)), team.memory / 4);
    std::vector<Measurement> speeds;
    for (const auto& [node, said] :
         run_on_each(survey, team, {"memory", std::to_string(size)}, verdict)) {
      speeds.push_back({"memory", {node}, decimal(said) / 1e9, "GB/s", rule.figure("peak")});
    }
    find_slow_nodes(speeds, rule, verdict);
    keep(speeds, rule, verdict);
  }
  return verdict;
}

Verdict link_speed(const Rule& rule, const Survey& survey) {
  Verdict verdict;
  for (const auto& [subcluster, nodes] : survey.by_subcluster(survey.measured_nodes)) {
    LinkTrial{rule, survey, verdict}.run(nodes);
  }
  if (verdict.measurements.empty() && verdict.findings().empty()) {
    verdict.leave_open("it takes two nodes of one sub-cluster");
  }
  return verdict;
}

Verdict linpack(const Rule& rule, const Survey& survey) {
  Verdict verdict;
  for (const Team& team : teams_of(survey)) {
    const double order = order_that_fits(rule.figure("order", 4000), team, team.cores);
    Words task = rule.has("lapack") ? rule.texts("lapack") : Words{"liblapack.so.3"};
    task.insert(task.begin(), {"linpack", compose("{:.0f}", order), std::to_string(team.cores)});
    std::vector<Measurement> speeds;
    for (const auto& [node, said] : run_on_each(survey, team, task, verdict)) {
      const auto [rate, rest] = split_first(said);
      const auto [residual, library] = split_first(rest);
      if (!accept_residual(decimal(residual), {node}, verdict)) continue;
      verdict.note = compose("a system of order {:.0f} on each core, by {}", order, library);
      speeds.push_back(
          {"linpack", {node}, decimal(rate), "Gflop/s", peak_of(rule, survey, team, node)});
    }
    find_slow_nodes(speeds, rule, verdict);
    keep(speeds, rule, verdict);
  }
  return verdict;
}

Verdict hpl(const Rule& rule, const Survey& survey) {
  Verdict verdict;
  const Words programs = rule.has("programs") ? rule.texts("programs") : Words{"xhpl", "hpcc"};
  for (const Team& team : teams_of(survey)) {
    const std::string program = common_program(survey, team.nodes, programs, verdict);
    if (program.empty()) {
      verdict.leave_open(
          compose("not all of {} have {}", named(team.nodes), join(programs, " or ")));
      continue;
    }
    const auto order = static_cast<std::size_t>(
        order_that_fits(rule.figure("order", 10000), team, 1) * std::sqrt(team.nodes.size()));
    const std::size_t ranks = team.nodes.size() * static_cast<std::size_t>(team.cores);
    Result<TimedJob> job =
        TimedJob::start(survey, "hpl", team.nodes,
                        {compose("--ntasks-per-node={}", team.cores),
                         compose("--cpus-per-task={}", team.cpus / team.cores), "/bin/sh", "-c",
                         kHplScript, "sh", program, hpl_input(order, ranks)});
    const auto result = job ? read_hpl_output(job->finish(verdict)) : std::nullopt;
    if (!result) verdict.add(team.nodes, job ? program + " gave no result" : job.error().message);
    if (!result || !accept_residual(result->residual, team.nodes, verdict)) continue;
    double peak = 0;
    for (const std::string& node : team.nodes) peak += peak_of(rule, survey, team, node);
    if (!verdict.open) {
      verdict.note = compose("order {} on {} ranks, by {}; scaled residual {:.3g}", order, ranks,
                             program, result->residual);
    }
    keep({{"hpl", team.nodes, result->gigaflops, "Gflop/s", peak}}, rule, verdict);
  }
  return verdict;
}

}  // namespace rota::check::judge
