#include "model/tally.h"

#include <algorithm>
#include <cmath>

#include "model/timetable.h"
#include "model/wanted.h"

namespace rota {
namespace {

bool names_run(const JobRef& ref, const RunRecord& run) {
  if (run.task && run.task->array == ref.id) {
    return !ref.tasks || ref.tasks->contains(run.task->index);
  }
  return run.run.job == ref.id && !ref.tasks;
}

Duration share_of(Duration amount, Duration part, Duration whole) {
  if (part == whole) return amount;
  const double share = static_cast<double>(part.count()) / static_cast<double>(whole.count());
  return Duration{std::llround(static_cast<double>(amount.count()) * share)};
}

}  // namespace

bool matches_run(const JobFilter& filter, const LedgerEntry& entry, UserId caller) {
  const RunRecord& run = entry.record;
  const auto names_it = [&run](const JobRef& ref) { return names_run(ref, run); };
  return (!filter.mine || run.user == caller) && admits(filter.projects, run.project) &&
         admits(filter.queues, run.queue) && admits(filter.names, entry.name) &&
         admits(filter.states, run.fate) &&
         (admits(filter.users, run.user_name) ||
          admits(filter.users, std::to_string(number(run.user)))) &&
         (filter.refs.empty() || std::ranges::any_of(filter.refs, names_it));
}

std::string day_text(const Zone& zone, Time time) {
  const std::chrono::year_month_day date{std::chrono::floor<std::chrono::days>(zone.face(time))};
  return compose("{:04}-{:02}-{:02}", int{date.year()}, unsigned{date.month()},
                 unsigned{date.day()});
}

Tally::Tally(Interval range, Grouping by, std::shared_ptr<const Zone> zone,
             std::vector<NodeCapacity> nodes)
    : range_(range),
      by_(by),
      zone_(std::move(zone)),
      nodes_(std::move(nodes)),
      nodes_used_(nodes_.size()),
      by_node_(by == Grouping::Node ? nodes_.size() : 0) {}

void Tally::count(Bucket& bucket, const RunRecord& run, Duration whole, Part part) {
  Figures& figures = bucket.figures;
  if (std::exchange(bucket.last_job, run.run.job) != run.run.job) ++figures.jobs;
  ++figures.runs;
  figures.millicpus += millicpus_of(run.nodes);
  figures.nodes += run.nodes.size();
  figures.charged += part.charge;
  if (part.starts) {
    ++figures.starts;
    figures.waited += std::max(run.held.begin - run.eligible, Duration::zero());
  }
  if (run.fate == JobState::Running || whole == Duration::zero()) return;
  figures.measured += part.charge;
  figures.used += share_of(run.usage.user_cpu + run.usage.system_cpu, part.charge, whole);
}

void Tally::add(const RunRecord& run, bool named) {
  if (!has_part_in(run.held, range_)) return;
  const std::int64_t millicpus = millicpus_of(run.nodes);
  const Duration whole = charge_for(millicpus, run.held, run.held);
  const Part part{charge_for(millicpus, run.held, range_), run.held.begin >= range_.begin};
  first_start_ = std::min(first_start_, run.held.begin);
  for (const NodeCharge& node : run.nodes) {
    if (number(node.node) < nodes_used_.size()) nodes_used_[number(node.node)] = true;
  }
  count(total_, run, whole, part);
  switch (by_) {
    case Grouping::Project: return count(named ? names_[run.project] : others_, run, whole, part);
    case Grouping::User: return count(named ? names_[run.user_name] : others_, run, whole, part);
    case Grouping::Queue: return count(names_[run.queue], run, whole, part);
    case Grouping::Node: return add_by_node(run, whole, part.starts);
    case Grouping::Day:
    case Grouping::Month: return add_by_period(run, whole);
  }
}

void Tally::add_by_node(const RunRecord& run, Duration whole, bool starts) {
  std::int64_t millicpus = 0;
  Duration given{};
  for (const NodeCharge& node : run.nodes) {
    millicpus += node.millicpus;
    const Duration so_far = charge_for(millicpus, run.held, range_);
    const std::size_t index = number(node.node);
    count(index < by_node_.size() ? by_node_[index] : others_, run, whole,
          {so_far - std::exchange(given, so_far), starts});
  }
}

void Tally::add_by_period(const RunRecord& run, Duration whole) {
  const std::int64_t millicpus = millicpus_of(run.nodes);
  const Time end = std::min(run.held.end, range_.end);
  Time at = std::max(run.held.begin, range_.begin);
  Duration given{};
  while (true) {
    if (at < period_.begin || at >= period_.end) period_ = period_of(at);
    const Duration so_far =
        charge_for(millicpus, run.held, {range_.begin, std::min(period_.end, end)});
    count(periods_[period_.begin], run, whole,
          {so_far - std::exchange(given, so_far), at == run.held.begin});
    at = period_.end;
    if (at >= end) return;
  }
}

Interval Tally::period_of(Time time) const {
  return period_around(by_ == Grouping::Day ? GrantPeriod::Day : GrantPeriod::Month, *zone_, time);
}

std::int64_t Tally::cpus_of(std::size_t node) const {
  return nodes_[node].removed && !nodes_used_[node] ? 0 : nodes_[node].cpus;
}

std::vector<ReportRow> Tally::rows_by_name(Duration capacity) const {
  std::vector<ReportRow> rows;
  for (const auto& [name, bucket] : names_) {
    rows.emplace_back(ReportRow{name, bucket.figures}).figures.capacity = capacity;
  }
  std::ranges::sort(rows, {}, &ReportRow::name);
  return rows;
}

std::vector<ReportRow> Tally::rows_by_node(Duration length) const {
  std::vector<ReportRow> rows;
  for (std::size_t node = 0; node < nodes_.size(); ++node) {
    if (nodes_[node].removed && !nodes_used_[node]) continue;
    rows.emplace_back(ReportRow{nodes_[node].name, by_node_[node].figures}).figures.capacity =
        length * cpus_of(node);
  }
  // So that n2 comes before n10.
  std::ranges::sort(rows, {}, [](const ReportRow& row) {
    const std::string_view name = row.name;
    const std::size_t digits = name.find_last_not_of("0123456789") + 1;
    return std::tuple{name.substr(0, digits), name.size(), name};
  });
  return rows;
}

std::vector<ReportRow> Tally::rows_by_period(Interval range, std::int64_t cpus) const {
  constexpr std::size_t kMonthLetters = 7;
  std::vector<ReportRow> rows;
  for (Time at = range.begin; at < range.end;) {
    const Interval period = period_of(at);
    ReportRow& row = rows.emplace_back(ReportRow{day_text(*zone_, period.begin)});
    if (by_ == Grouping::Month) row.name.resize(kMonthLetters);
    if (const auto found = periods_.find(period.begin); found != periods_.end()) {
      row.figures = found->second.figures;
    }
    row.figures.capacity = (std::min(period.end, range.end) - at) * cpus;
    at = period.end;
  }
  return rows;
}

UsageReport Tally::finish() const {
  UsageReport report{.range = range_, .total = total_.figures};
  if (range_.begin == kAllTime.begin) report.range.begin = std::min(first_start_, range_.end);
  const Duration length = report.range.end - report.range.begin;
  std::int64_t cpus = 0;
  for (std::size_t node = 0; node < nodes_.size(); ++node) cpus += cpus_of(node);
  report.total.capacity = length * cpus;
  if (others_.figures.runs > 0) {
    report.others.emplace(others_.figures).capacity = report.total.capacity;
  }
  if (by_ == Grouping::Node) {
    report.rows = rows_by_node(length);
  } else if (by_ == Grouping::Day || by_ == Grouping::Month) {
    report.rows = rows_by_period(report.range, cpus);
  } else {
    report.rows = rows_by_name(report.total.capacity);
  }
  return report;
}

}  // namespace rota
