#include <algorithm>

#include "cli/chart/queue_chart.h"
#include "cli/cluster_text.h"
#include "cli/commands.h"
#include "cli/job_text.h"
#include "cli/json.h"
#include "cli/json_list.h"
#include "cli/output.h"
#include "cli/promise_text.h"
#include "cli/selection.h"
#include "cli/table.h"
#include "client/job_defaults.h"
#include "model/host_list.h"
#include "model/time_text.h"

namespace rota::cli {
namespace {

void add_queue_row(Table& table, const JobView& view, Time now) {
  const Job& job = view.job;
  const bool waits = row_state(view) == JobState::Pending;
  // Once some of an array has started, the promise that is still open is its last task's.
  const std::optional<Time> promised =
      waits && job.array && job.start ? view.last_promised : job.promised;
  table.add_row(
      {row_label(view), job.spec->name, job.owner.name, job.spec->queue,
       state_name(row_state(view)), count_cell(view, view.node_count),
       count_cell(view, view.cpu_count),
       waits ? "-" : format_duration(std::chrono::floor<std::chrono::seconds>(elapsed(job, now))),
       job.spec->limit ? format_duration(*job.spec->limit) : "-", time_cell(promised, now),
       time_cell(waits ? whole_second_up(view.expected) : job.start, now),
       waits ? compose("({})",
                       view.reason == WaitReason::None ? "starting" : reason_name(view.reason))
             : format_host_list(view.node_names)});
}

// As a table, unless there are `objects` to add to.
Result<void> list_queue(client::Connection& connection, const client::KnownCluster& cluster,
                        const JobQuery& query, JsonList* objects) {
  Table table{{{"JOB"},
               {"NAME"},
               {"USER"},
               {"QUEUE"},
               {"STATE"},
               {"NODES", Table::kRight},
               {"CPUS", Table::kRight},
               {"TIME", Table::kRight},
               {"LIMIT", Table::kRight},
               {"PROMISED"},
               {"EXPECTED"},
               {"WHERE (WHY NOT)"}}};
  const Time now = wall_clock();
  const auto visit = [&](const JobView& view) {
    if (!is_queue_row(view, query.filter)) return;
    if (objects != nullptr) return objects->add(with_cluster(job_json(view), cluster));
    add_queue_row(table, view, now);
    table.print_if_long();
  };
  if (auto scanned = connection.scan(query, visit); !scanned) return scanned;
  if (objects == nullptr) table.print();
  return {};
}

// It fails if a cluster is missing from the listing.
int list_queues(std::vector<client::KnownCluster> clusters, const JobQuery& query, bool json) {
  const std::vector<std::string> missing = client::drop_unreachable(clusters);
  JsonList objects;
  for (const client::KnownCluster& cluster : clusters) {
    if (!json) print_line(compose("{}{}:", &cluster == clusters.data() ? "" : "\n", cluster.name));
    client::Connection connection{cluster.socket, client::kBiddingTime};
    const Result<void> listed = list_queue(connection, cluster, query, json ? &objects : nullptr);
    if (!listed) return report({compose("{}: {}", cluster.name, listed.error().message)});
  }
  if (json) objects.finish();
  report_notes({}, missing);
  return missing.empty() ? 0 : kFailure;
}

}  // namespace

int queue(const std::vector<std::string>& arguments) {
  JobQuery query;
  JobFilter& filter = query.filter;
  bool json = false;
  ChartOptions chart;
  std::vector<client::Option> options = chart.options();
  options.push_back(json_option(json));
  const client::Command command{
      .name = "rota queue",
      .usage = "[OPTIONS] [JOB...]",
      .summary =
          "Lists the jobs that wait or run, with the promised and the expected start of each.\n"
          "An array's waiting tasks share one row.",
      .options = with_filter_options(
          client::with_cluster_options(std::move(options), client::ClusterUse::Each), filter)};
  const auto line = read_command_line(command, arguments);
  if (!line) return line.error();
  Result<std::vector<JobRef>> refs = parse_job_refs(line->operands);
  if (!refs) return report(refs.error(), kBadUsage);
  filter.refs = std::move(*refs);
  query.ended = std::any_of(filter.states.begin(), filter.states.end(), has_ended);
  if (chart.needs_chart() && !chart.chart)
    return report({"--from, --until and --anonymous are for the chart; add --chart"}, kBadUsage);

  Result<std::vector<client::KnownCluster>> chosen = client::chosen_clusters();
  if (!chosen) return report(chosen.error());
  if (chosen->size() > 1 && chart.chart)
    return report({"a chart shows one cluster; name it with --cluster"}, kBadUsage);
  if (chosen->size() > 1) return list_queues(std::move(*chosen), query, json);
  client::settle_on(chosen->front());
  if (chart.chart) return print_queue_chart(chart, filter, json);
  Result<client::Connection> cluster = client::Connection::open();
  if (!cluster) return report(cluster.error());
  JsonList objects;
  const Result<void> listed =
      list_queue(*cluster, chosen->front(), query, json ? &objects : nullptr);
  if (!listed) return report(listed.error());
  if (json) objects.finish();
  return report_unknown(*cluster, filter.refs) ? 0 : kFailure;
}

}  // namespace rota::cli
