// qstat's two tables of jobs: the plain one, and that of -a with its nodes and comments.
#pragma once

#include <string>
#include <vector>

#include "compat/pbs_status/cells.h"
#include "model/cluster_view.h"
#include "model/views.h"

namespace rota::compat::pbs_status {

struct TableStyle {
  bool alternate = false;
  bool nodes = false;
  bool comments = false;
  bool one_line = false;  // The nodes and the comment follow on the job's own line.
  bool wide = false;
  bool percent = false;    // How much is done, in place of the CPU time.
  bool estimates = false;  // The expected start in place of the time run, and rows in that order.
  SizeUnit unit = SizeUnit::Fitting;
};

// A table without rows has no heading.
class JobTable {
 public:
  JobTable(const ClusterView& cluster, const TableStyle& style)
      : cluster_(cluster), style_(style), pro_(cluster.pbs == Dialect::PbsPro) {}

  void add(const JobView& view);
  void finish();

 private:
  void print_row(std::string_view row);
  std::string plain_heading() const;
  std::string plain_row(const JobView& view) const;
  std::string alternate_heading() const;
  std::string torque_alternate_row(const JobView& view) const;
  std::string pro_alternate_row(const JobView& view) const;
  std::string continuation(const JobView& view) const;

  const ClusterView& cluster_;
  TableStyle style_;
  bool pro_;
  Time now_ = wall_clock();
  bool has_heading_ = false;
  std::vector<std::pair<Time, std::string>> unsorted_;
};

}  // namespace rota::compat::pbs_status
