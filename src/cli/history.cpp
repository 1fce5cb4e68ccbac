#include <unistd.h>

#include <algorithm>
#include <deque>

#include "cli/archive.h"
#include "cli/archive_file.h"
#include "cli/commands.h"
#include "cli/history_rows.h"
#include "cli/job_text.h"
#include "cli/json.h"
#include "cli/output.h"
#include "cli/selection.h"
#include "cli/swf.h"
#include "model/history_filter.h"
#include "model/tally.h"
#include "model/text.h"
#include "model/timetable.h"

namespace rota::cli {
namespace {

struct HistoryOptions {
  JobQuery query{.live = false, .ended = true};
  ReportFormat format = ReportFormat::AsTable;
  bool everyone = false;
  bool wide = false;
  bool summary = false;
  bool admin = false;
  std::optional<std::string> archive;
  std::optional<std::string> from;

  bool is_about_runs() const { return summary || format == ReportFormat::AsSwf; }
};

client::Command history_command(HistoryOptions& options) {
  JobQuery& query = options.query;
  const auto count = [](std::string_view text) { return client::parse_count(text); };
  std::vector<client::Option> own{
      {"since", 'S', "WHEN", "ended since: 2h (ago), 09:00, today, 2027-01-03",
       client::set_parsed(query.ended_since, parse_past_time)},
      {"until", 'E', "WHEN", "submitted until",
       client::set_parsed(query.submitted_until, parse_past_time)},
      {"limit", 0, "COUNT", "only the newest jobs", client::set_parsed(query.newest, count)},
      {"all", 'a', "", "the jobs of all users", client::set_flag(options.everyone)},
      {"long", 'l', "", "add the project, wait, request, charge and efficiency",
       client::set_flag(options.wide)},
      {"summary", 0, "", "totals by user, for the time from --since to --until",
       client::set_flag(options.summary)},
      {"admin", 0, "", "what admins did, and when, in place of jobs",
       client::set_flag(options.admin)},
      {"archive", 0, "FILE", "for admins: move what ended before --until to a new file",
       client::set_text(options.archive)},
      {"from", 0, "FILE", "read such a file in place of the cluster",
       client::set_text(options.from)}};
  return {.name = "rota history",
          .usage = "[OPTIONS] [JOB...]",
          .summary =
              "Lists your jobs that have ended: the promise beside the actual start, the exit "
              "status, the\nCPU time and the peak memory.",
          .options = with_filter_options(with_format_options(std::move(own), options.format),
                                         query.filter)};
}

Result<void> check_history_options(const HistoryOptions& options) {
  const JobQuery& query = options.query;
  const bool selects = !query.filter.refs.empty() || selects_by_attribute(query.filter) ||
                       query.ended_since || options.from || options.wide || options.summary ||
                       options.format == ReportFormat::AsCsv ||
                       options.format == ReportFormat::AsSwf;
  if (options.admin && (selects || query.submitted_until || options.archive)) {
    return fail("--admin lists actions, not jobs; it takes only --limit and --json");
  }
  if (options.archive && (selects || query.newest != 0)) {
    return fail("--archive moves every job that is old enough; it takes only --until and --json");
  }
  if (options.archive && (!query.submitted_until || options.archive->empty())) {
    return fail("--archive needs a file and a time, as in --archive 2026.rota --until 2027-01-01");
  }
  if (options.summary && options.format == ReportFormat::AsSwf) {
    return fail("SWF has a line for each run, and no totals; leave out --summary or --swf");
  }
  if (options.is_about_runs() && query.newest != 0) {
    return fail("--summary and --swf cover a time, not a number of jobs; use --since for --limit");
  }
  if (options.is_about_runs() && query.submitted_until.value_or(kNever) < query.ended_since) {
    return fail("--since is after --until; swap them");
  }
  return {};
}

int print_admin_log(const JobQuery& query, bool json) {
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

// A host that may not speak for this user is refused the answer, and the listing goes without it.
void remark_on_archives(client::Connection& cluster, const JobQuery& query) {
  const Result<wire::ArchiveReport> answer =
      cluster.call<wire::ArchiveReport>(wire::ArchiveRequest{wire::ArchiveRequest::Step::Ask});
  if (!answer || !answer->archived_until || query.ended_since >= answer->archived_until) return;
  remark(
      compose("Jobs that ended before {} have been archived; `rota history --from FILE` lists "
              "them.",
              local_timestamp(*answer->archived_until, ' ')));
}

int list_from_cluster(const HistoryOptions& options) {
  const JobQuery& query = options.query;
  Result<client::Connection> cluster = client::Connection::open();
  if (!cluster) return report(cluster.error());
  if (options.is_about_runs()) {
    return show_usage_report(
        *cluster, {query.filter, query.ended_since, query.submitted_until, Grouping::User},
        options.format);
  }
  HistoryRows rows{options.format, options.wide, query.filter};
  const Result<void> scanned = cluster->scan(query, [&rows](JobView& view) { rows.add(view); });
  if (!scanned) return report(scanned.error());
  rows.finish();
  const bool known = report_unknown(*cluster, query.filter.refs);
  if (!known || query.filter.refs.empty()) remark_on_archives(*cluster, query);
  return known ? 0 : kFailure;
}

Result<void> list_jobs_in(const std::string& path, const HistoryOptions& options) {
  const JobQuery& query = options.query;
  const UserId caller{::getuid()};
  HistoryRows rows{options.format, options.wide, query.filter};
  std::deque<JobView> newest;
  const auto on_part = [&](ArchivePart& part) {
    for (JobView& view : part.jobs) {
      if (!matches_ended(query, view.job, caller)) continue;
      query.newest == 0 ? rows.add(view) : newest.push_back(std::move(view));
      if (newest.size() > query.newest) newest.pop_front();
    }
  };
  const auto on_head = [](const ArchiveHead& /*head*/) { return Result<void>{}; };
  return read_archive(path, on_head, on_part).map([&] {
    for (JobView& view : newest) rows.add(view);
    rows.finish();
  });
}

Result<void> report_runs_in(const std::string& path, const HistoryOptions& options) {
  const JobQuery& query = options.query;
  const UserId caller{::getuid()};
  Interval range;
  std::optional<Tally> tally;
  SwfLog log;
  const auto on_head = [&](const ArchiveHead& head) -> Result<void> {
    range = {query.ended_since.value_or(kAllTime.begin),
             std::min(query.submitted_until.value_or(kNever), head.until)};
    if (range.begin > range.end) {
      return fail("{} ends at {}; give an earlier --since", in_quotes(path),
                  local_timestamp(head.until, ' '));
    }
    if (options.summary) tally.emplace(range, Grouping::User, nullptr, head.nodes);
    log.set_machine(head.nodes);
    return {};
  };
  const auto on_part = [&](const ArchivePart& part) {
    for (const LedgerEntry& entry : part.runs) {
      if (!has_part_in(entry.record.held, range) || !matches_run(query.filter, entry, caller)) {
        continue;
      }
      tally ? tally->add(entry.record) : log.add(entry);
    }
  };
  return read_archive(path, on_head, on_part).map([&] {
    if (!tally) return log.print();
    print_usage_report(tally->finish(), Grouping::User, options.format);
    remark("This covers only the jobs in the file; `rota usage` covers all, archived or not.");
  });
}

}  // namespace

int history(const std::vector<std::string>& arguments) {
  HistoryOptions options;
  JobQuery& query = options.query;
  JobFilter& filter = query.filter;
  const client::Command command = history_command(options);
  const auto line = read_command_line(command, arguments);
  if (!line) return line.error();
  Result<std::vector<JobRef>> refs = parse_job_refs(line->operands);
  if (!refs) return report(refs.error(), kBadUsage);
  filter.refs = std::move(*refs);
  if (const Result<void> valid = check_history_options(options); !valid) {
    return report(valid.error(), kBadUsage);
  }
  const bool json = options.format == ReportFormat::AsJson;
  if (options.admin) return print_admin_log(query, json);
  if (options.archive && query.submitted_until) {
    return archive_history(*options.archive, *query.submitted_until, json);
  }
  if (options.from) {
    const Result<void> read = options.is_about_runs() ? report_runs_in(*options.from, options)
                                                      : list_jobs_in(*options.from, options);
    return read ? 0 : report(read.error());
  }
  if (!options.everyone && filter.users.empty() && filter.refs.empty() && filter.projects.empty()) {
    filter.mine = true;
  }
  query.live = !std::all_of(filter.states.begin(), filter.states.end(), has_ended);
  return list_from_cluster(options);
}

}  // namespace rota::cli
