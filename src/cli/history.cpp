#include <algorithm>

#include "cli/commands.h"
#include "cli/job_text.h"
#include "cli/json.h"
#include "cli/json_list.h"
#include "cli/output.h"
#include "cli/selection.h"
#include "cli/table.h"
#include "model/host_list.h"
#include "model/text.h"
#include "model/time_text.h"

namespace rota::cli {
namespace {

// Unlike --begin, these options look back: 2h is two hours ago, and 09:00 is the last such time.
Result<Time> parse_past_time(std::string_view text) {
  using std::chrono::hours;
  const Time now = wall_clock();
  if (lower_case(text) == "yesterday") {
    Result<Time> midnight = parse_time("today", now);
    return midnight ? parse_time("today", *midnight - hours{1}) : midnight;
  }
  if (text.find(':') != std::string_view::npos &&
      text.find_first_of("-+") == std::string_view::npos) {
    return parse_time(text, now - hours{24});
  }
  const std::string_view span = text.starts_with("now-") ? text.substr(4) : text;
  if (!span.empty() && is_letter(span.back())) {
    if (const Result<Duration> ago = parse_duration(span, BareNumber::Refused)) return now - *ago;
  }
  return parse_time(text, now);
}

std::string peak_cell(const Job& job) {
  const std::string peak = size_cell(job.usage.peak_memory_kib);
  return job.state == JobState::OutOfMemory ? compose("{}/{}", peak, memory_cell(memory_limit(job)))
                                            : peak;
}

// An ended array's row stands for its dropped tasks, which never ran.
void keep_only_dropped(JobView& view) {
  Job& job = view.job;
  job.state = row_state(view);
  job.promised = job.promised_at = job.start = std::nullopt;
  job.exit.reset();
  job.usage = {};
}

void add_history_row(Table& table, const JobView& view, Time now) {
  const Job& job = view.job;
  const bool ran = job.start.has_value();
  const bool measured = ran && !view.redacted;
  table.add_row({row_label(view), job.spec->name, job.owner.name, state_name(job.state),
                 exit_cell(job), time_cell(job.promised, now), time_cell(job.start, now),
                 ran ? duration_cell(elapsed(job, now)) : "-",
                 measured ? duration_cell(job.usage.user_cpu + job.usage.system_cpu) : "-",
                 measured ? peak_cell(job) : "-", format_host_list(view.node_names)});
}

int print_admin_log(const JobQuery& query, bool json) {
  const JobFilter& filter = query.filter;
  if (!filter.refs.empty() || selects_by_attribute(filter) || query.ended_since ||
      query.submitted_until) {
    return report({"--admin lists actions, not jobs; it takes only --limit and --json"}, kBadUsage);
  }
  Result<client::Connection> cluster = client::Connection::open();
  if (!cluster) return report(cluster.error());
  wire::AuditRequest request;
  if (query.newest != 0) request.newest = query.newest;
  const Result<std::vector<AuditEntry>> entries = cluster->admin_log(request);
  if (!entries) return report(entries.error());
  Table table{{{"TIME"}, {"USER"}, {"HOST"}, {"ACTION"}}};
  std::vector<std::string> objects;
  for (const AuditEntry& entry : *entries) {
    json ? objects.push_back(audit_json(entry))
         : table.add_row({local_timestamp(entry.at, ' '), entry.user, entry.host, entry.action});
  }
  json ? print_json_list(objects) : table.print();
  if (query.newest == 0 && entries->size() == request.newest) {
    remark(compose("These are the newest {}; --limit asks for more.", request.newest));
  }
  return 0;
}

}  // namespace

int history(const std::vector<std::string>& arguments) {
  JobQuery query{.live = false, .ended = true};
  JobFilter& filter = query.filter;
  bool json = false;
  bool everyone = false;
  bool admin = false;
  const auto count = [](std::string_view text) { return client::parse_count(text); };
  const client::Command command{
      .name = "rota history",
      .usage = "[OPTIONS] [JOB...]",
      .summary =
          "Lists your jobs that have ended: the promise beside the actual start, the exit status, "
          "the\n"
          "CPU time and the peak memory.",
      .options = with_filter_options(
          {json_option(json),
           {"since", 'S', "WHEN", "ended since: 2h (ago), 09:00, today, 2027-01-03",
            client::set_parsed(query.ended_since, parse_past_time)},
           {"until", 'E', "WHEN", "submitted until",
            client::set_parsed(query.submitted_until, parse_past_time)},
           {"limit", 0, "COUNT", "only the newest jobs", client::set_parsed(query.newest, count)},
           {"all", 'a', "", "the jobs of all users", client::set_flag(everyone)},
           {"admin", 0, "", "what admins did, and when, in place of jobs",
            client::set_flag(admin)}},
          filter)};
  const auto line = read_command_line(command, arguments);
  if (!line) return line.error();
  Result<std::vector<JobRef>> refs = parse_job_refs(line->operands);
  if (!refs) return report(refs.error(), kBadUsage);
  filter.refs = std::move(*refs);
  if (admin) return print_admin_log(query, json);
  if (!everyone && filter.users.empty() && filter.refs.empty()) filter.mine = true;
  query.live = !std::all_of(filter.states.begin(), filter.states.end(), has_ended);

  Result<client::Connection> cluster = client::Connection::open();
  if (!cluster) return report(cluster.error());
  Table table{{{"JOB"},
               {"NAME"},
               {"USER"},
               {"STATE"},
               {"EXIT", Table::kRight},
               {"PROMISED"},
               {"STARTED"},
               {"ELAPSED", Table::kRight},
               {"CPU TIME", Table::kRight},
               {"PEAK MEMORY", Table::kRight},
               {"NODES"}}};
  JsonList objects;
  const Time now = wall_clock();
  const auto visit = [&](JobView& view) {
    // An array's tasks have rows of their own, so a sum over the rows counts each job once.
    if (view.job.array && !is_queue_row(view, filter)) return;
    if (view.job.array && has_ended(view.job.state)) keep_only_dropped(view);
    json ? objects.add(job_json(view)) : add_history_row(table, view, now);
    table.print_if_long();
  };
  if (auto scanned = cluster->scan(query, visit); !scanned) return report(scanned.error());
  json ? objects.finish() : table.print();
  return report_unknown(*cluster, filter.refs) ? 0 : kFailure;
}

}  // namespace rota::cli
