// Chart: the plan as a picture, with a row for each node and rectangles for each job.
//
// The planner names nodes only when a job starts. Here its plan is played forward as it would be
// carried out, each job taking the first free nodes of its class, which always works while the
// calendar's counts hold. Within a row, a job takes the first CPUs that are free at its start.
// So no two rectangles overlap, and the same facts always give the same picture.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/plan_facts.h"

namespace rota::cli {

// Past either, the jobs that start last are left out.
inline constexpr std::size_t kMaxChartPlaces = 1'000'000;
inline constexpr std::size_t kMaxCastNodes = 5'000'000;  // The sizes of the planned jobs, added up.

struct RowRange {
  std::uint32_t first = 0;
  std::uint32_t count = 0;
};

// The same band of CPUs in each of some rows. A time-shared job has its share of them.
struct ChartPlace {
  RowRange rows;
  std::int64_t first_millicpu = 0;
  std::int64_t millicpus = 0;
};

struct ChartJob {
  std::optional<JobName>
      name;  // Empty for time that is booked for nobody whom the viewer may know.
  Tenure tenure{};
  JobState state{};
  Interval time;
  std::optional<Time> promised;
  std::vector<ChartPlace> places;
};

struct ChartReservation {
  std::string name;
  std::string kind;
  std::string owner;
  Interval time;  // A standing one is here once for each of its windows.
  std::vector<RowRange> rows;
};

struct Outage {
  NodeState state{};
  std::string reason;
  Interval time;  // As kAllTime where an end is not known.
  std::vector<RowRange> rows;
};

struct Chart {
  std::string cluster;
  std::optional<Time> now;
  Interval range;
  bool truncated = false;
  std::vector<NodeFact> nodes;  // In the order of the rows. Each has a CPU at least.
  std::vector<ChartJob> jobs;   // By their starts.
  std::vector<ChartReservation> reservations;
  std::vector<Outage> outages;
  std::uint64_t unplanned = 0;
  std::uint64_t later = 0;  // Planned jobs that start beyond what is drawn.
};

Chart lay_out(PlanFacts facts, Interval range);

// "pending" for a planned job, and "requeued" for a run that was not its job's last word.
std::string_view chart_state(const ChartJob& job);

}  // namespace rota::cli
