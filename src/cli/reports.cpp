#include "cli/reports.h"

#include <algorithm>
#include <array>

#include "cli/csv.h"
#include "cli/job_text.h"
#include "cli/json_values.h"
#include "cli/output.h"
#include "cli/swf.h"
#include "cli/table.h"
#include "model/text.h"

namespace rota::cli {
namespace {

constexpr std::array<std::string_view, 6> kGroupingNames{"project", "user", "queue",
                                                         "node",    "day",  "month"};

std::string_view grouping_name(Grouping by) { return kGroupingNames.at(number(by)); }

// The figures that are quotients. Each is empty where its divisor is nothing.
struct Means {
  explicit Means(const Figures& figures)
      : utilisation(share_in(figures.charged, figures.capacity)),
        efficiency(share_in(figures.used, figures.measured)) {
    if (figures.starts > 0) wait = figures.waited / static_cast<std::int64_t>(figures.starts);
    if (figures.runs == 0) return;
    const auto runs = static_cast<double>(figures.runs);
    cpus = static_cast<double>(figures.millicpus) / 1000 / runs;
    nodes = static_cast<double>(figures.nodes) / runs;
  }

  std::optional<double> utilisation;
  std::optional<double> efficiency;
  std::optional<Duration> wait;
  std::optional<double> cpus;
  std::optional<double> nodes;
};

Json figures_json(const Figures& figures, Json json = Json::object()) {
  const Means means{figures};
  json["jobs"] = figures.jobs;
  json["runs"] = figures.runs;
  json["starts"] = figures.starts;
  json["cpu_hours"] = in_hours(figures.charged);
  json["charged_cpu_seconds"] = seconds(figures.charged);
  json["used_cpu_seconds"] = seconds(figures.used);
  json["capacity_cpu_seconds"] = seconds(figures.capacity);
  json["utilisation"] = number_or_null(means.utilisation);
  json["mean_wait_seconds"] = means.wait ? Json(seconds(*means.wait)) : Json();
  json["mean_cpus"] = number_or_null(means.cpus);
  json["mean_nodes"] = number_or_null(means.nodes);
  json["efficiency"] = number_or_null(means.efficiency);
  return json;
}

std::string usage_report_json(const UsageReport& usage, Grouping by) {
  Json json;
  json["since"] = time_or_null(usage.range.begin);
  json["until"] = time_or_null(usage.range.end);
  json["by"] = grouping_name(by);
  json["rows"] = Json::array();
  for (const ReportRow& row : usage.rows) {
    Json named;
    named["name"] = text_or_null(row.name);
    json["rows"].push_back(figures_json(row.figures, std::move(named)));
  }
  json["others"] = usage.others ? figures_json(*usage.others) : Json();
  json["total"] = figures_json(usage.total);
  json["withheld"] = usage.withheld;
  return text_of(json);
}

// It has no row for the total, so that a sum over a column is right.
void print_figures_csv(const UsageReport& usage, Grouping by) {
  print_line(
      compose("{},jobs,runs,starts,cpu_hours,charged_cpu_seconds,used_cpu_seconds,"
              "capacity_cpu_seconds,utilisation,mean_wait_seconds,mean_cpus,mean_nodes,"
              "efficiency",
              grouping_name(by)));
  const auto print_row = [](std::string_view name, const Figures& figures) {
    const Means means{figures};
    CsvRow row;
    row.text(name).integer(figures.jobs).integer(figures.runs).integer(figures.starts);
    row.decimal(in_hours(figures.charged), 4).seconds(figures.charged).seconds(figures.used);
    row.seconds(figures.capacity).decimal(means.utilisation, 4).seconds(means.wait);
    print_line(
        row.decimal(means.cpus, 2).decimal(means.nodes, 2).decimal(means.efficiency, 4).line());
  };
  for (const ReportRow& row : usage.rows) print_row(row.name, row.figures);
  if (usage.others) print_row("(others)", *usage.others);
}

void print_figures_table(const UsageReport& usage, Grouping by) {
  const std::string heading = upper_case(grouping_name(by));
  Table table{{{heading},
               {"JOBS", Table::kRight},
               {"CPU-HOURS", Table::kRight},
               {"UTILISATION", Table::kRight},
               {"MEAN WAIT", Table::kRight},
               {"MEAN CPUS", Table::kRight},
               {"MEAN NODES", Table::kRight},
               {"EFFICIENCY", Table::kRight}}};
  const auto size = [](std::optional<double> mean) {
    return mean ? compose("{:.1f}", *mean) : "-";
  };
  const auto add = [&](std::string_view name, const Figures& figures) {
    const Means means{figures};
    table.add_row({name, std::to_string(figures.jobs), hours_cell(figures.charged),
                   percent_cell(means.utilisation), means.wait ? duration_cell(*means.wait) : "-",
                   size(means.cpus), size(means.nodes), percent_cell(means.efficiency)});
  };
  for (const ReportRow& row : usage.rows) add(row.name.empty() ? "(none)" : row.name, row.figures);
  if (usage.others) add("(others)", *usage.others);
  add("(total)", usage.total);
  table.print();
  remark(compose("From {} to {}.", local_timestamp(usage.range.begin, ' '),
                 local_timestamp(usage.range.end, ' ')));
}

}  // namespace

std::vector<client::Option> with_format_options(std::vector<client::Option> own,
                                                ReportFormat& format) {
  const auto choose = [&format](ReportFormat chosen) -> client::OptionAction {
    return [&format, chosen](std::string_view /*value*/) -> Result<void> {
      if (format != ReportFormat::AsTable && format != chosen) {
        return fail("give only one of --json, --csv and --swf");
      }
      format = chosen;
      return {};
    };
  };
  own.insert(own.end(), {{"json", 0, "", "print JSON", choose(ReportFormat::AsJson)},
                         {"csv", 0, "", "print CSV", choose(ReportFormat::AsCsv)},
                         {"swf", 0, "", "print a line for each ended run, for `rota simulate`",
                          choose(ReportFormat::AsSwf)}});
  return own;
}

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

Result<Grouping> parse_grouping(std::string_view text) {
  const auto* found = std::ranges::find(kGroupingNames, text);
  if (found != kGroupingNames.end()) return static_cast<Grouping>(found - kGroupingNames.begin());
  return fail("there is no report by {}{}", in_quotes(text),
              suggestion(text, {kGroupingNames.begin(), kGroupingNames.end()}));
}

double in_hours(Duration time) { return seconds(time) / 3600; }

std::string hours_cell(Duration time) {
  constexpr Duration kHundredth = std::chrono::seconds{36};
  const std::int64_t hundredths = (time + kHundredth / 2) / kHundredth;
  return compose("{}.{:02}", hundredths / 100, hundredths % 100);
}

std::string percent_cell(std::optional<double> share) {
  return share ? compose("{:.1f}%", *share * 100) : "-";
}

std::optional<double> share_in(Duration part, Duration whole) {
  if (whole <= Duration::zero()) return std::nullopt;
  return seconds(part) / seconds(whole);
}

void print_usage_report(const UsageReport& usage, Grouping by, ReportFormat format) {
  if (format == ReportFormat::AsJson) {
    print_line(usage_report_json(usage, by));
  } else if (format == ReportFormat::AsCsv) {
    print_figures_csv(usage, by);
  } else {
    print_figures_table(usage, by);
  }
}

int show_usage_report(client::Connection& cluster, const wire::ReportRequest& request,
                      ReportFormat format) {
  bool withheld = false;
  if (format == ReportFormat::AsSwf) {
    SwfLog log;
    wire::RunsRequest runs{request.filter, request.since, request.until};
    do {
      Result<wire::RunPage> page = cluster.call<wire::RunPage>(runs);
      if (!page) return report(page.error());
      if (runs.part.empty()) log.set_machine(page->nodes);
      for (const LedgerEntry& entry : page->runs) log.add(entry);
      withheld = page->withheld;
      runs.part = std::move(page->next);
    } while (!runs.part.empty());
    log.print();
  } else {
    const Result<wire::Report> answer = cluster.call<wire::Report>(request);
    if (!answer) return report(answer.error());
    print_usage_report(answer->usage, request.by, format);
    withheld = answer->usage.withheld;
  }
  if (withheld) remark("This has only your own jobs and your projects'; an admin sees the rest.");
  return 0;
}

}  // namespace rota::cli
