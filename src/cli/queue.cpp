#include <algorithm>

#include "cli/commands.h"
#include "cli/job_text.h"
#include "cli/json.h"
#include "cli/json_list.h"
#include "cli/output.h"
#include "cli/promise_text.h"
#include "cli/selection.h"
#include "cli/table.h"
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

}  // namespace

int queue(const std::vector<std::string>& arguments) {
  JobQuery query;
  JobFilter& filter = query.filter;
  bool json = false;
  const client::Command command{
      .name = "rota queue",
      .usage = "[OPTIONS] [JOB...]",
      .summary =
          "Lists the jobs that wait or run, with the promised and the expected start of each.\n"
          "An array's waiting tasks share one row.",
      .options = with_filter_options({json_option(json)}, filter)};
  const auto line = read_command_line(command, arguments);
  if (!line) return line.error();
  Result<std::vector<JobRef>> refs = parse_job_refs(line->operands);
  if (!refs) return report(refs.error(), kBadUsage);
  filter.refs = std::move(*refs);
  query.ended = std::any_of(filter.states.begin(), filter.states.end(), has_ended);

  Result<client::Connection> cluster = client::Connection::open();
  if (!cluster) return report(cluster.error());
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
  JsonList objects;
  const Time now = wall_clock();
  const auto visit = [&](const JobView& view) {
    if (!is_queue_row(view, filter)) return;
    json ? objects.add(job_json(view)) : add_queue_row(table, view, now);
    table.print_if_long();
  };
  if (auto scanned = cluster->scan(query, visit); !scanned) return report(scanned.error());
  json ? objects.finish() : table.print();
  return report_unknown(*cluster, filter.refs) ? 0 : kFailure;
}

}  // namespace rota::cli
