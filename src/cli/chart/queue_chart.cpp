#include "cli/chart/queue_chart.h"

#include "cli/chart/chart_json.h"
#include "cli/chart/chart_text.h"
#include "cli/output.h"
#include "cli/selection.h"
#include "client/plan_reader.h"
#include "model/job_filter.h"
#include "model/limits.h"
#include "model/text.h"
#include "model/time_text.h"

namespace rota::cli {
namespace {

// Not counted from now, as "tomorrow" and "now+1h" are.
bool is_by_clock(const std::string& time) { return !time.empty() && is_digit(time.front()); }

Result<client::PlanQuery> plan_query(const ChartOptions& options) {
  const Time now = wall_clock();
  client::PlanQuery query{.anonymous = options.anonymous};
  if (options.from) {
    // 09:00 is the nearest one, since a chart may begin in the past or in the future.
    const Result<Time> from =
        parse_time(*options.from, is_by_clock(*options.from) ? now - std::chrono::hours{12} : now);
    if (!from) return fail("--from: {}", from.error().message);
    query.from = *from;
  }
  if (options.until) {
    // 18:00 is the first after the beginning.
    const Result<Time> until =
        parse_time(*options.until, is_by_clock(*options.until) ? query.from.value_or(now) : now);
    if (!until) return fail("--until: {}", until.error().message);
    query.until = *until;
  }
  for (const std::optional<Time>& time : {query.from, query.until}) {
    if (time && std::chrono::abs(*time - now) > kMaxDuration)
      return fail("a chart reaches at most {} days from now; name a nearer time",
                  kMaxDuration.count());
  }
  if (query.from && query.until && *query.from >= *query.until)
    return fail("the chart would end before it begins; give a later --until");
  return query;
}

bool is_selected(const ChartJob& drawn, const JobFilter& filter) {
  if (!drawn.name || (filter.mine && !drawn.name->mine)) return false;
  const JobName& name = *drawn.name;
  const Job job{.id = name.id,
                .owner = {.uid = name.uid, .name = name.user},
                .spec = std::make_shared<const JobSpec>(
                    JobSpec{.name = name.name, .queue = name.queue, .project = name.project}),
                .state = drawn.state,
                .task = name.task};
  return matches(filter, job, name.uid);
}

}  // namespace

std::vector<client::Option> ChartOptions::options() {
  return {client::added_in(2, {"chart", 0, "", "draw the plan: nodes down, time across",
                               client::set_flag(chart)}),
          client::added_in(2, {"from", 0, "WHEN", "where the chart begins: now-2h, 09:00",
                               client::set_text(from)}),
          client::added_in(
              2, {"until", 0, "WHEN", "where it ends: now+1d, 18:00", client::set_text(until)}),
          client::added_in(2, {"anonymous", 0, "", "chart only what is booked, and not for whom",
                               client::set_flag(anonymous)})};
}

int print_queue_chart(const ChartOptions& options, const JobFilter& filter, bool json) {
  Result<client::PlanQuery> query = plan_query(options);
  if (!query) return report(query.error(), kBadUsage);
  query->compact = !json;
  Result<client::Connection> cluster = client::Connection::open();
  if (!cluster) return report(cluster.error());
  Result<client::Plan> plan = client::read_plan(*cluster, *query);
  if (!plan) return report(plan.error());
  Chart chart = lay_out(std::move(plan->facts), plan->range);

  const bool selects = selects_by_attribute(filter) || !filter.refs.empty();
  if (json) {
    if (selects)
      std::erase_if(chart.jobs,
                    [&filter](const ChartJob& job) { return !is_selected(job, filter); });
    print_line(chart_json(chart, ChartForm::Full));
  } else {
    std::vector<bool> selected(selects ? chart.jobs.size() : 0);
    for (std::size_t job = 0; job < selected.size(); ++job)
      selected[job] = is_selected(chart.jobs[job], filter);
    print(chart_text(chart, selected, style_of_output()));
  }
  return report_unknown(*cluster, filter.refs) ? 0 : kFailure;
}

}  // namespace rota::cli
