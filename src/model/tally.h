// Tally: adds up runs, each cut at the edges of a range, into the rows of a report.
//
// A charge that is split among nodes, days or months is split without remainder, so the charges of
// a report's rows add up to its total to the millisecond.
#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "model/ledger.h"

namespace rota {

// Whose runs a caller may tell apart.
struct Sight {
  bool everything = true;
  UserId user{};
  std::set<std::string> projects;

  bool covers(const RunRecord& run) const {
    return everything || run.user == user || projects.contains(run.project);
  }
};

// A run that took no time has a part in the range that it began in.
inline bool has_part_in(Interval held, Interval range) {
  return held.begin < range.end && (held.end > range.begin || held.begin >= range.begin);
}

// The filter's states are compared with how the run ended.
bool matches_run(const JobFilter& filter, const LedgerEntry& entry, UserId caller);

class Tally {
 public:
  // A range that begins at `kAllTime.begin` is reported from the start of its first run.
  Tally(Interval range, Grouping by, std::shared_ptr<const Zone> zone,
        std::vector<NodeCapacity> nodes);

  // The runs of one job must come together. One that goes on has the fate Running. One that is not
  // `named` goes to the others, where the rows are projects or users.
  void add(const RunRecord& run, bool named = true);
  UsageReport finish() const;

 private:
  struct Bucket {
    Figures figures;
    JobId last_job{};
  };
  // What one bucket gets of a run.
  struct Part {
    Duration charge{};
    bool starts = false;
  };

  static void count(Bucket& bucket, const RunRecord& run, Duration whole, Part part);
  void add_by_node(const RunRecord& run, Duration whole, bool starts);
  void add_by_period(const RunRecord& run, Duration whole);
  Interval period_of(Time time) const;
  std::int64_t cpus_of(std::size_t node) const;
  std::vector<ReportRow> rows_by_name(Duration capacity) const;
  std::vector<ReportRow> rows_by_node(Duration length) const;
  std::vector<ReportRow> rows_by_period(Interval range, std::int64_t cpus) const;

  Interval range_;
  Grouping by_;
  std::shared_ptr<const Zone> zone_;
  std::vector<NodeCapacity> nodes_;
  std::vector<bool> nodes_used_;
  Time first_start_ = kNever;
  Bucket total_;
  Bucket others_;
  std::unordered_map<std::string, Bucket> names_;
  std::vector<Bucket> by_node_;
  std::map<Time, Bucket> periods_;  // By their beginnings.
  Interval period_;                 // The last one that a run lay in.
};

// "2027-01-03": the day that `time` falls on in `zone`.
std::string day_text(const Zone& zone, Time time);

}  // namespace rota
