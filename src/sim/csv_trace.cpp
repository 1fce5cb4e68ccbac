// CSV: a header names submit, runtime and nodes, and perhaps id, user, limit, mode, queue,
// project, application and group.
#include <algorithm>

#include "model/text.h"
#include "sim/trace_formats.h"

namespace rota::sim {
namespace {

constexpr std::chrono::seconds kDayOf1995{34'700};
constexpr std::chrono::seconds kDayOf2050{54'789};

// Tools that hold every number as a float write 12 as 12.0.
std::string_view without_zero_fraction(std::string_view id) {
  const std::string_view whole = id.substr(0, id.find('.'));
  return id.substr(whole.size()) == ".0" && parse_unsigned(whole) ? whole : id;
}

struct Columns {
  explicit Columns(const Header& header)
      : submit(header.find_time({"submit", "submittime", "submitted"})),
        runtime(header.find_time({"runtime"})),
        nodes(header.find({"nodes"})),
        id(header.find({"id", "jobid"})),
        user(header.find({"user", "username", "userid"})),
        limit(header.find_time({"limit", "timelimit"})),
        mode(header.find({"mode"})),
        queue(header.find({"queue", "partition"})),
        project(header.find({"project", "account"})),
        application(header.find({"application", "app"})),
        group(header.find({"group"})) {}

  // Of those that tell this format from others.
  std::vector<std::size_t> positions() const {
    std::vector<std::size_t> found;
    for (const std::optional<Column>& column : {submit, runtime, nodes, id, user, limit, mode}) {
      if (column) found.push_back(column->position);
    }
    return found;
  }

  std::optional<Column> submit;
  std::optional<Column> runtime;
  std::optional<Column> nodes;
  std::optional<Column> id;
  std::optional<Column> user;
  std::optional<Column> limit;
  std::optional<Column> mode;
  std::optional<Column> queue;
  std::optional<Column> project;
  std::optional<Column> application;
  std::optional<Column> group;
};

class CsvReader {
 public:
  CsvReader(TableReader& table, TraceBuilder& trace)
      : table_(table), trace_(trace), columns_(table.header()) {}

  Result<void> check_header();
  Result<void> read_row();
  void finish();

 private:
  Result<Time> read_submit();
  Result<Duration> read_length(Column column);
  Result<bool> read_time_shared() const;

  TableReader& table_;
  TraceBuilder& trace_;
  Columns columns_;
  std::optional<bool> dated_;  // As the first row has it.
  bool explained_colon_ = false;
  // A spreadsheet's dates are days since 1900, with the time as a fraction.
  bool all_could_be_days_ = true;
  bool any_has_fraction_ = false;
};

Result<void> CsvReader::check_header() {
  const std::vector<std::string>& headings = table_.header().headings();
  std::vector<std::size_t> used = columns_.positions();
  for (const std::optional<Column>& label :
       {columns_.queue, columns_.project, columns_.application, columns_.group}) {
    if (label) used.push_back(label->position);
  }
  std::vector<std::string> ignored;
  for (std::size_t position = 0; position < headings.size(); ++position) {
    const std::string& heading = headings[position];
    if (heading.empty() || std::count(used.begin(), used.end(), position) > 0) continue;
    for (const std::size_t other : used) {
      if (lower_case(headings[other]) != lower_case(heading)) continue;
      return table_.fail_here(compose("two columns are named {}; rename one", in_quotes(heading)));
    }
    ignored.push_back(in_quotes(heading));
  }
  std::vector<std::string> missing;
  if (!columns_.submit) missing.emplace_back("submit");
  if (!columns_.runtime) missing.emplace_back("runtime");
  if (!columns_.nodes) missing.emplace_back("nodes");
  constexpr std::size_t kMostListed = 8;
  if (ignored.size() > kMostListed) {
    ignored.resize(kMostListed);
    ignored.back() = "...";
  }
  if (!missing.empty()) {
    return table_.fail_here(compose(
        "the header has no column {}; {}", join(missing, " or "),
        ignored.empty() ? "add it" : compose("add it, or rename one of {}", join(ignored, ", "))));
  }
  if (!ignored.empty()) {
    trace_.remark(
        compose("ignoring {}; the columns that count are submit, runtime, nodes, id, "
                "user, limit, mode, queue, project, application and group",
                join(ignored, ", ")));
  }
  return {};
}

Result<Time> CsvReader::read_submit() {
  const Result<Moment> submit = table_.read(*columns_.submit, read_moment);
  if (!submit) return pass_on(submit);
  if (dated_.value_or(submit->is_date) != submit->is_date) {
    return table_.fail_in(
        *columns_.submit,
        compose("{} is {} date, unlike those above; write all of them one way",
                in_quotes(table_.cell(columns_.submit)), submit->is_date ? "a" : "not a"));
  }
  dated_ = submit->is_date;
  const Duration number = submit->time.time_since_epoch();
  all_could_be_days_ = all_could_be_days_ && number >= kDayOf1995 && number < kDayOf2050;
  any_has_fraction_ = any_has_fraction_ || number.count() % 1000 != 0;
  return submit->time;
}

Result<Duration> CsvReader::read_length(Column column) {
  const std::string_view text = table_.cell(column);
  if (!explained_colon_ && std::count(text.begin(), text.end(), ':') == 1 &&
      text.find('-') == std::string_view::npos) {
    explained_colon_ = true;
    trace_.remark(compose("reading {} on line {} as minutes and seconds; for hours write H:MM:SS",
                          in_quotes(text), table_.line_number()));
  }
  return table_.read(column, read_duration);
}

Result<bool> CsvReader::read_time_shared() const {
  const std::string mode = lower_case(table_.cell(columns_.mode));
  if (mode.empty() || mode == "exclusive" || mode == "shared") return mode == "shared";
  return table_.fail_in(*columns_.mode, compose("{} is unknown; write exclusive or shared",
                                                in_quotes(table_.cell(columns_.mode))));
}

Result<void> CsvReader::read_row() {
  const Result<Time> submit = read_submit();
  if (!submit) return pass_on(submit);
  const Result<Duration> runtime = read_length(*columns_.runtime);
  if (!runtime) return pass_on(runtime);
  const Result<Duration> limit =
      table_.cell(columns_.limit).empty() ? runtime : read_length(*columns_.limit);
  if (!limit) return pass_on(limit);
  const Result<std::int64_t> nodes = table_.read(*columns_.nodes, read_count);
  if (!nodes) return pass_on(nodes);
  const Result<bool> time_shared = read_time_shared();
  if (!time_shared) return pass_on(time_shared);
  return trace_.add({.line = table_.line_number(),
                     .id = without_zero_fraction(table_.cell(columns_.id)),
                     .user = table_.cell(columns_.user),
                     .submit = *submit,
                     .runtime = *runtime,
                     .limit = *limit,
                     .nodes = *nodes,
                     .time_shared = *time_shared,
                     .queue = table_.cell(columns_.queue),
                     .project = table_.cell(columns_.project),
                     .application = table_.cell(columns_.application),
                     .group = table_.cell(columns_.group)});
}

void CsvReader::finish() {
  if (dated_.value_or(false)) trace_.start_clock_at_first_job();
  if (!all_could_be_days_ || !any_has_fraction_) return;
  trace_.remark(
      "the submit times are read as seconds, but look like a spreadsheet's dates; if they are, "
      "name the column 'submit (days)'");
}

}  // namespace

std::size_t count_csv_columns(const Header& header) { return Columns{header}.positions().size(); }

Result<void> read_csv(TableReader& table, TraceBuilder& trace) {
  CsvReader reader{table, trace};
  if (Result<void> checked = reader.check_header(); !checked) return checked;
  return table.for_each_row([&reader] { return reader.read_row(); }).map([&reader] {
    reader.finish();
  });
}

}  // namespace rota::sim
