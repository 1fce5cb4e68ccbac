// What `rota usage` and `rota history` share: their ranges and formats, and the table of figures.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "client/connection.h"
#include "client/option_parser.h"
#include "model/ledger.h"

namespace rota::cli {

enum class ReportFormat : std::uint8_t { AsTable, AsCsv, AsJson, AsSwf };

// `own`, followed by --json, --csv and --swf, of which one may be given.
std::vector<client::Option> with_format_options(std::vector<client::Option> own,
                                                ReportFormat& format);

// Unlike --begin, these times look back: 2h is two hours ago, and 09:00 is the last such time.
Result<Time> parse_past_time(std::string_view text);
Result<Grouping> parse_grouping(std::string_view text);

double in_hours(Duration time);
// "807.33".
std::string hours_cell(Duration time);
// "87.5%", or "-".
std::string percent_cell(std::optional<double> share);
// Empty if `whole` is nothing.
std::optional<double> share_in(Duration part, Duration whole);

// In any format but SWF.
void print_usage_report(const UsageReport& usage, Grouping by, ReportFormat format);
// Asks the cluster, prints, and returns the status to exit with.
int show_usage_report(client::Connection& cluster, const wire::ReportRequest& request,
                      ReportFormat format);

}  // namespace rota::cli
