// Slurm's accounting records, as `sacct -P` prints them.
#include <algorithm>
#include <cmath>
#include <unordered_set>

#include "model/limits.h"
#include "model/text.h"
#include "sim/trace_formats.h"

namespace rota::sim {
namespace {

bool is_one_of(std::string_view text, std::initializer_list<std::string_view> words) {
  return std::find(words.begin(), words.end(), lower_case(text)) != words.end();
}

bool is_unset(std::string_view time) { return is_one_of(time, {"", "unknown", "none"}); }

std::optional<Column> in_minutes(std::optional<Column> column) {
  if (column) column->style.unit = std::chrono::minutes{1};
  return column;
}

struct SacctColumns {
  explicit SacctColumns(const Header& header)
      : id(header.find({"jobid", "jobidraw"})),
        user(header.find({"user", "uid"})),
        submit(header.find({"submit"})),
        start(header.find({"start"})),
        end(header.find({"end"})),
        elapsed(header.find({"elapsedraw", "elapsed"})),
        // sacct writes a bare number only for TimelimitRaw.
        limit(in_minutes(header.find({"timelimit", "timelimitraw"}))),
        nodes(header.find({"nnodes", "allocnodes", "reqnodes"})),
        cpus(header.find({"ncpus", "alloccpus", "reqcpus"})),
        state(header.find({"state"})),
        name(header.find({"jobname"})),
        queue(header.find({"partition"})),
        project(header.find({"account"})),
        group(header.find({"group"})) {}

  std::optional<Column> id;
  std::optional<Column> user;
  std::optional<Column> submit;
  std::optional<Column> start;
  std::optional<Column> end;
  std::optional<Column> elapsed;
  std::optional<Column> limit;
  std::optional<Column> nodes;
  std::optional<Column> cpus;
  std::optional<Column> state;
  std::optional<Column> name;
  std::optional<Column> queue;
  std::optional<Column> project;
  std::optional<Column> group;
};

// A date, or seconds since 1970 as SLURM_TIME_FORMAT=%s gives.
Result<Moment> read_date(std::string_view text, NumberStyle style) {
  // Anything earlier is a time of day, or a spreadsheet's count of days.
  constexpr Time kEarliest{std::chrono::years{10}};
  Result<Moment> moment = read_moment(text, style);
  if (moment && (moment->is_date || moment->time > kEarliest)) return moment;
  return fail(
      "{} is not a date as YYYY-MM-DDTHH:MM:SS; give sacct's output as it is, with "
      "SLURM_TIME_FORMAT unset",
      in_quotes(text));
}

// Without --noconvert, sacct writes 2048 as 2K.
Result<std::int64_t> read_size(std::string_view text, NumberStyle style) {
  constexpr double kKilo = 1024;
  const std::optional<double> kilos =
      text.ends_with('K') ? parse_plain_number(text.substr(0, text.size() - 1)) : std::nullopt;
  if (kilos && *kilos >= 0 && *kilos * kKilo <= kMaxCount) return std::llround(*kilos * kKilo);
  return read_count(text, style);
}

class SacctReader {
 public:
  SacctReader(TableReader& table, TraceBuilder& trace)
      : table_(table), trace_(trace), columns_(table.header()) {}

  Result<void> check_header();
  Result<void> read_row();
  void finish();

 private:
  std::optional<SkipReason> reason_to_skip() const;
  Result<Interval> read_run() const;
  Result<Duration> read_limit(Duration runtime);

  TableReader& table_;
  TraceBuilder& trace_;
  SacctColumns columns_;
  std::unordered_set<std::string> seen_;                    // Exports of adjoining periods overlap.
  std::vector<std::pair<Time, std::int64_t>> usage_steps_;  // Nodes taken, or given back.
  std::int64_t unlimited_ = 0;
};

Result<void> SacctReader::check_header() {
  std::vector<std::string> missing;
  if (!columns_.id) missing.emplace_back("JobID");
  if (!columns_.submit) missing.emplace_back("Submit");
  if (!columns_.elapsed && !(columns_.start && columns_.end)) missing.emplace_back("Elapsed");
  if (!columns_.limit) missing.emplace_back("Timelimit");
  if (!columns_.nodes && !columns_.cpus) missing.emplace_back("NNodes");
  if (!missing.empty()) {
    return table_.fail_here(compose("this output of sacct has no column {}; make it with: {}",
                                    join(missing, ", "), kSacctCommand));
  }
  if (columns_.name && !table_.header().allows_quotes()) table_.allow_separators_in(*columns_.name);
  if (!columns_.user) trace_.remark("there is no User column, so each job has a user of its own");
  if (!columns_.nodes) trace_.remark("there is no NNodes column, so each CPU counts as a node");
  if (!columns_.nodes) trace_.count_cpus();
  trace_.start_clock_at_first_job();
  return {};
}

std::optional<SkipReason> SacctReader::reason_to_skip() const {
  const std::string_view state = table_.cell(columns_.state);
  if (is_one_of(state, {"pending", "pd"})) return SkipReason::NeverRan;
  if (columns_.start && is_unset(table_.cell(columns_.start))) return SkipReason::NeverRan;
  if (is_one_of(state, {"running", "r", "suspended", "s"})) return SkipReason::StillRunning;
  if (columns_.end && is_unset(table_.cell(columns_.end))) return SkipReason::StillRunning;
  return std::nullopt;
}

// Without a Start column only its length means anything.
Result<Interval> SacctReader::read_run() const {
  const Result<Moment> start = columns_.start ? table_.read(*columns_.start, read_date) : Moment{};
  if (!start) return pass_on(start);
  // Elapsed is right whatever the zone, and leaves out the time that a job was suspended.
  if (columns_.elapsed) {
    const Result<Duration> elapsed = table_.read(*columns_.elapsed, read_duration);
    if (!elapsed) return pass_on(elapsed);
    return Interval{start->time, start->time + *elapsed};
  }
  const Result<Moment> end = table_.read(*columns_.end, read_date);
  if (!end) return pass_on(end);
  const Interval run{start->time, end->time < start->time ? end->if_repeated : end->time};
  if (run.end >= run.begin && run.end - run.begin <= kMaxDuration) return run;
  return table_.fail_in(*columns_.end,
                        compose("{} does not fit the start; correct it, or add the column Elapsed",
                                in_quotes(table_.cell(columns_.end))));
}

Result<Duration> SacctReader::read_limit(Duration runtime) {
  if (!is_one_of(table_.cell(columns_.limit), {"", "unlimited", "partition_limit", "invalid"})) {
    return table_.read(*columns_.limit, read_duration);
  }
  ++unlimited_;
  return runtime;
}

Result<void> SacctReader::read_row() {
  const std::string_view id = table_.cell(columns_.id);
  if (id.find('.') != std::string_view::npos) return {};  // A step.
  if (const std::optional<SkipReason> reason = reason_to_skip()) {
    trace_.skip(*reason, table_.line_number());
    return {};
  }
  const Result<Moment> submit = table_.read(*columns_.submit, read_date);
  if (!submit) return pass_on(submit);
  const Result<Interval> run = read_run();
  if (!run) return pass_on(run);
  const Duration runtime = run->end - run->begin;
  if (!seen_.insert(compose("{} {}", id, table_.cell(columns_.submit))).second) {
    trace_.skip(SkipReason::Repeated, table_.line_number());
    return {};
  }
  if (runtime == Duration::zero()) {  // Its size may still be a range.
    trace_.skip(SkipReason::NoRuntime, table_.line_number());
    return {};
  }
  const Result<Duration> limit = read_limit(runtime);
  if (!limit) return pass_on(limit);
  const auto nodes = table_.read(columns_.nodes ? *columns_.nodes : *columns_.cpus, read_size);
  if (!nodes) return pass_on(nodes);
  if (columns_.start && !trace_.knows_machine()) {
    usage_steps_.insert(usage_steps_.end(), {{run->begin, *nodes}, {run->end, -*nodes}});
  }
  return trace_.add({.line = table_.line_number(),
                     .id = id,
                     .user = table_.cell(columns_.user),
                     .submit = submit->time,
                     .runtime = runtime,
                     .limit = *limit,
                     .nodes = *nodes,
                     .queue = table_.cell(columns_.queue),
                     .project = table_.cell(columns_.project),
                     .application = table_.cell(columns_.name),
                     .group = table_.cell(columns_.group)});
}

void SacctReader::finish() {
  if (unlimited_ > 0) {
    trace_.remark(compose("taking the run time as the limit for {} with no limit",
                          counted(unlimited_, "job")));
  }
  std::sort(usage_steps_.begin(), usage_steps_.end());
  std::int64_t in_use = 0;
  std::int64_t peak = 0;
  for (const auto& [time, step] : usage_steps_) {
    in_use += step;
    peak = std::clamp<std::int64_t>(in_use, peak, kMaxTraceNodes);
  }
  if (peak > 0) trace_.guess_machine(static_cast<std::uint32_t>(peak), "the most in use at once");
}

}  // namespace

std::size_t count_sacct_columns(const Header& header) {
  if (header.find_time({"runtime"})) return 0;  // sacct has no such field.
  const SacctColumns found{header};
  std::size_t count = 0;
  for (const std::optional<Column>& column :
       {found.id, found.user, found.submit, found.start, found.end, found.elapsed, found.limit,
        found.nodes, found.cpus, found.state, found.name}) {
    if (column) ++count;
  }
  return count;
}

Result<void> read_sacct(TableReader& table, TraceBuilder& trace) {
  SacctReader reader{table, trace};
  if (Result<void> checked = reader.check_header(); !checked) return checked;
  return table.for_each_row([&reader] { return reader.read_row(); }).map([&reader] {
    reader.finish();
  });
}

}  // namespace rota::sim
