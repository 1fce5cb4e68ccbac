// RunWording: all that `rota run` says on stderr, and its statuses where schedulers differ.
// This class has Rota's words; a dialect overrides them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "wire/requests.h"

namespace rota::cli {

// Tasks on one node that failed in the same way.
struct TaskFailure {
  std::string node;
  IndexSet ranks;
  ExitStatus exit;
  std::optional<Error> start_failure;
  std::string missing_library;
};

class RunWording {
 public:
  virtual ~RunWording() = default;

  virtual std::string_view command() const { return "rota run"; }
  virtual int bad_usage_status() const;
  // When there is no job or no step, and when --immediate gives up.
  virtual int failure_status() const;
  virtual int busy_status() const { return failure_status(); }
  virtual int start_failure_code(const Error& failure) const;

  // Each gives whole lines, without line ends.
  virtual std::string note(std::string_view text) const;
  virtual std::string error(std::string_view text) const { return note(text); }
  virtual std::string no_allocation(const Error& cause) const { return error(cause.message); }
  virtual std::string no_step(JobId job, const Error& cause) const;
  virtual std::vector<std::string> waiting(const wire::Accepted& accepted) const;
  virtual std::string started(const JobView& view) const;
  virtual std::vector<std::string> failed(const TaskFailure& failure) const;
  // For a job that something other than its client ended. `detail` may be empty.
  virtual std::string ended_by_force(JobId job, JobState state, std::string_view detail) const;
};

}  // namespace rota::cli
