// The jobs that PBS would list, in its order: an array is one job, or is followed by its tasks.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "compat/pbs/pbs_words.h"

namespace rota::compat::pbs_status {

struct ListingScope {
  bool tasks = false;    // Torque lists them in place of their array, and PBS Pro after it.
  bool history = false;  // Also the jobs that have left the queue.
  bool explain = false;
};

using JobVisitor = std::function<void(const JobView&)>;

// `visit` must make no call. A failure can follow some jobs.
Result<void> list_jobs(PbsServer& server, const JobFilter& filter, const ListingScope& scope,
                       const JobVisitor& visit);

// Asks for any number of jobs at once, so that they can then be listed in the order typed.
class NamedJobs {
 public:
  NamedJobs(PbsServer& server, const ListingScope& scope) : server_(server), scope_(scope) {}

  Result<void> fetch(const std::vector<JobRef>& refs);
  // Asks a running job's nodes what it has used so far; the controller learns that at its end.
  // Nothing changes if they do not tell, as they do not to other users.
  void measure(const JobRef& ref);
  // NotFound, or WrongState for a job that PBS Pro lists only with its history.
  Result<void> list(const JobRef& ref, const JobVisitor& visit);

 private:
  const JobView* find(JobId id, std::int64_t index) const;

  PbsServer& server_;
  ListingScope scope_;
  std::map<std::pair<JobId, std::int64_t>, JobView> views_;
};

// USER[@HOST],... of -u. A host may begin with a `*`.
class Owners {
 public:
  Result<void> add(std::string_view list);
  std::vector<std::string> names() const;
  bool allow(const Job& job) const;

 private:
  std::vector<std::pair<std::string, std::string>> entries_;
};

// The queue in QUEUE, QUEUE@SERVER or @SERVER; empty for the last. The error is the status to exit
// with, and has been reported.
tl::expected<std::string, int> read_destination(std::string_view program, std::string_view text,
                                                const ClusterView& cluster);

}  // namespace rota::compat::pbs_status
