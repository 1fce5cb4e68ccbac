// HistoryRows: prints jobs as `rota history` lists them, from a cluster or from an archive.
#pragma once

#include <optional>
#include <string>

#include "cli/json_list.h"
#include "cli/reports.h"
#include "cli/table.h"

namespace rota::cli {

// CPU time used over that charged, in the job's last run.
std::optional<double> efficiency_of(const JobView& view);

// Like a Table, it prints a short listing whole or not at all.
class HistoryRows {
 public:
  // `format` is not SWF. A `wide` table has what was asked and what was charged too.
  HistoryRows(ReportFormat format, bool wide, JobFilter filter);
  void add(JobView& view);
  void finish();

 private:
  void add_to_table(const JobView& view);
  void add_to_wide_table(const JobView& view);
  void add_to_csv(const JobView& view);

  ReportFormat format_;
  bool wide_;
  JobFilter filter_;
  Time now_ = wall_clock();
  Table table_;
  JsonList objects_;
  std::string csv_;
  std::size_t csv_rows_ = 0;
};

}  // namespace rota::cli
