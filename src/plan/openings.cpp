#include "plan/openings.h"

#include <algorithm>
#include <bit>
#include <limits>

#include "plan/vacancy.h"

namespace rota::plan {
namespace {

constexpr std::uint32_t kNoSecond = std::numeric_limits<std::uint32_t>::max();
constexpr std::size_t kRowsInRun = 64;
// How many wrong times one query corrects before it makes do with what it has.
constexpr std::size_t kMostCorrections = 24;
// How many rows it makes anew, for lanes that have changed and again for new columns.
constexpr std::size_t kMostRows = 48;
// A time can also be too late, when nodes have come free. So every so often a row is made anew.
constexpr std::uint64_t kQueriesPerRenewal = 16;

template <typename Number>
Number round_down(Number amount) {
  return static_cast<Number>(std::bit_floor(static_cast<std::uint64_t>(amount)));
}

Time whole_second(Time time) { return std::chrono::floor<std::chrono::seconds>(time); }

// When the lane first has room from `from` on, or kNever.
Time first_start(const NodeClass& node_class, const Lane& lane, Time from, const Load& room,
                 Duration length) {
  Time start = kNever;
  Vacancy vacancy;
  for_stretches(node_class, lane, from, room, [&](const Stretch& stretch) {
    vacancy.extend(stretch);
    if (vacancy.holds(length)) start = vacancy.start_for(length);
    return start == kNever;
  });
  return start;
}

}  // namespace

Time Openings::Column::get(Row row) const {
  if (row >= seconds_.size() || seconds_[row] == kNoSecond) return kNever;
  return Time{std::chrono::seconds{seconds_[row]}};
}

void Openings::Column::set(Row row, Time time) {
  const std::size_t run = row / kRowsInRun;
  if (run >= least_.size()) {
    least_.resize(run + 1, kNoSecond);
    seconds_.resize(least_.size() * kRowsInRun, kNoSecond);
  }
  const auto second = static_cast<std::uint32_t>(std::clamp<std::int64_t>(
      std::chrono::floor<std::chrono::seconds>(time.time_since_epoch()).count(), 0, kNoSecond));
  seconds_[row] = second;
  least_[run] = std::min(least_[run], second);
}

Openings::Row Openings::Column::earliest() {
  while (!least_.empty()) {
    const auto run = std::ranges::min_element(least_);
    if (*run == kNoSecond) break;
    const auto first = seconds_.begin() + (run - least_.begin()) * std::ptrdiff_t{kRowsInRun};
    const auto least = std::min_element(first, first + kRowsInRun);
    if (std::exchange(*run, *least) == *least) return static_cast<Row>(least - seconds_.begin());
  }
  return static_cast<Row>(seconds_.size());
}

void Openings::note_change(LaneId id) {
  if (!columns_.empty()) changed_.insert(id);
}

// Its times stay in the columns until a query meets them.
void Openings::note_removal(LaneId id, const Lane& lane) {
  changed_.erase(id);
  if (!lane.row) return;
  lanes_[*lane.row] = kWholeNodes;
  spare_rows_.push_back(*lane.row);
}

Openings::Size Openings::size_of(const NodeClass& node_class, const Query& query) {
  const Resources& has = node_class.sample.resources;
  const Resources needs = query.demand.on_node(query.tasks);
  if (query.demand.sharing == Sharing::TimeShared) return {.time_shared = true};
  if (needs.gpus > 0) return {.cpus = 1, .gpus = round_down(needs.gpus)};
  // Memory counts if the job takes twice as large a share of it as of the CPUs.
  if (needs.memory / needs.cpus >= 2 * (has.memory / has.cpus) && needs.memory > 0) {
    return {.cpus = 1, .memory = round_down(needs.memory)};
  }
  return {.cpus = round_down(needs.cpus)};
}

Openings::Column& Openings::column_for(const NodeClass& node_class, const Query& query) {
  const Duration length{round_down(std::max<std::int64_t>(1, query.demand.length.count()))};
  Columns& columns = columns_[size_of(node_class, query)];
  const auto column = std::ranges::lower_bound(columns, length, {}, &Column::length);
  if (column != columns.end() && column->length == length) return *column;
  renewals_due_ = node_class.lanes.size();
  return *columns.emplace(column, length);
}

void Openings::catch_up(const NodeClass& node_class, Time now) {
  if (columns_.empty() || node_class.lanes.empty()) return;
  for (std::size_t rows = 0; rows < kMostRows && !changed_.empty();) {
    const LaneId id = changed_.extract(changed_.begin()).value();
    const Lane& lane = node_class.lanes.at(id);
    if (lane.row && lane.listed_sum == lane.sum) continue;
    fill_row(node_class, id, lane, now);
    ++rows;
  }
  if (++queries_ % kQueriesPerRenewal == 0 && renewals_due_ == 0) renewals_due_ = 1;
  auto next = node_class.lanes.upper_bound(last_renewed_);
  for (std::size_t i = 0; i < kMostRows && renewals_due_ > 0; ++i, ++next, --renewals_due_) {
    if (next == node_class.lanes.end()) next = node_class.lanes.begin();
    last_renewed_ = next->first;
    fill_row(node_class, next->first, next->second, now);
  }
}

void Openings::fill_row(const NodeClass& node_class, LaneId id, const Lane& lane, Time now) {
  if (!lane.row && spare_rows_.empty()) {
    lane.row = static_cast<Row>(lanes_.size());
    lanes_.emplace_back();
  } else if (!lane.row) {
    lane.row = spare_rows_.back();
    spare_rows_.pop_back();
  }
  lanes_[*lane.row] = id;
  lane.listed_sum = lane.sum;
  const Load capacity = node_class.capacity(lane.time_shared);
  std::vector<Stretch> stretches;
  stretches.reserve(lane.used.step_count() + 1);
  for_stretches(node_class, lane, now, capacity + -Load{{.cpus = lane.time_shared ? 0 : 1}, 1},
                [&](const Stretch& stretch) {
                  stretches.push_back(stretch);
                  return true;
                });
  for (auto& [size, columns] : columns_) {
    const Load room = capacity + -Load{{size.cpus, size.gpus, size.memory}, 1};
    // The columns are in the order of length, and a vacancy serves all up to its own.
    auto column = columns.begin();
    Vacancy vacancy;
    for (const Stretch& stretch : stretches) {
      if (column == columns.end() || size.time_shared != lane.time_shared) break;
      if (!stretch.use.fits_in(room)) continue;
      vacancy.extend(stretch);
      for (; column != columns.end() && vacancy.holds(column->length); ++column) {
        column->set(*lane.row, vacancy.start_for(column->length));
      }
    }
    for (; column != columns.end(); ++column) column->set(*lane.row, kNever);
  }
}

std::vector<Opening> Openings::find(const NodeClass& node_class, const Query& query) {
  Column& column = column_for(node_class, query);
  // A wide job does work in proportion to its width.
  for (std::size_t rows = 0; rows < query.wanted && !query.job_is_lifted; rows += kMostRows) {
    catch_up(node_class, query.now);
  }
  const Load room = node_class.room_beside(query.demand, query.tasks);
  const bool time_shared = query.demand.sharing == Sharing::TimeShared;
  std::vector<Opening> found;
  std::vector<std::pair<Row, Time>> taken;  // Out of the column while the query lasts.
  for (std::size_t misses = 0; found.size() < query.wanted && misses < kMostCorrections;) {
    const Row row = column.earliest();
    const Time listed = column.get(row);
    if (listed >= query.starts.end || listed == kNever) break;
    column.set(row, kNever);
    if (lanes_[row] == kWholeNodes) continue;
    const Lane& lane = node_class.lanes.at(lanes_[row]);
    if (lane.time_shared != time_shared) continue;
    const Time start = first_start(node_class, lane, query.starts.begin, room, query.demand.length);
    // What a job finds that must wait for other reasons says nothing about the time before.
    const bool tells = query.starts.begin == query.now;
    if (start < query.starts.end && whole_second(start) <= std::max(listed, query.starts.begin)) {
      found.push_back({lanes_[row], &lane, start});
      taken.emplace_back(row, listed);
      continue;
    }
    ++misses;
    if (tells && whole_second(start) > listed) {
      column.set(row, start);
    } else {
      taken.emplace_back(row, listed);
    }
  }
  for (const auto& [row, time] : taken) column.set(row, time);
  return found;
}

}  // namespace rota::plan
