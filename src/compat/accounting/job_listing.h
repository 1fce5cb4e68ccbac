// JobListing: the rows of sacct. Nothing is printed until every cluster has answered in full.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "client/connection.h"
#include "compat/accounting/selection.h"

namespace rota::compat::accounting {

struct ListingWishes {
  bool without_steps = false;
  bool earlier_runs = false;
  bool each_task = false;  // Also of those that wait together.
};

class JobListing {
 public:
  JobListing(const Report<Entry>& report, const Selection& selection, ListingWishes wishes)
      : report_(report), selection_(selection), wishes_(wishes) {}

  Result<void> add_cluster(client::Connection& cluster, Circumstances circumstances);
  bool empty() const { return passages_.empty(); }
  void print() const;

 private:
  // The rows of one run.
  struct Passage {
    std::pair<JobId, std::uint32_t> order;  // The job or array, and the task.
    std::size_t offset = 0;
    std::size_t size = 0;
  };

  bool needs_more(const JobView& view) const;
  void add_live_steps(const client::Connection& cluster, JobView& view);
  void add_job(const JobView& view);
  void add_tasks(JobView view, const IndexSet& tasks, JobState state);
  void add_run(const Entry& job, std::uint32_t task);
  void add_row(Entry entry);

  const Report<Entry>& report_;
  const Selection& selection_;
  ListingWishes wishes_;
  Circumstances circumstances_;
  bool node_is_silent_ = false;
  std::vector<Passage> passages_;
  std::string text_;
};

}  // namespace rota::compat::accounting
