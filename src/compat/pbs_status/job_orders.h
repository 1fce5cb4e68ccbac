// JobOrders: one action on the jobs that a command line names, with PBS's answers to mistakes.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "compat/pbs/pbs_words.h"

namespace rota::compat::pbs_status {

// Torque's -t, which picks tasks of the arrays that are named.
client::Option tasks_option(std::optional<IndexSet>& tasks);

class JobOrders {
 public:
  struct Target {
    std::string typed;
    JobRef ref;
  };

  // Reports the ids that are malformed or another server's, and leaves them out.
  JobOrders(std::string_view program, PbsServer& server, const std::vector<std::string>& ids,
            const std::optional<IndexSet>& tasks);

  // Leaves out the jobs for which `test` gives false or fails, and reports the failures. Of several
  // tasks, it is shown their array.
  void keep_if(const std::function<Result<bool>(const JobView&)>& test);
  // Returns the status to exit with. A job that has ended is a failure, unless `or_ended`.
  int send(Control control, bool or_ended = false);

 private:
  Result<JobView> look_up(const JobRef& ref);
  void report(const Target& target, const Error& error);

  std::string_view program_;
  PbsServer& server_;
  std::vector<Target> targets_;
  int status_ = 0;
};

}  // namespace rota::compat::pbs_status
