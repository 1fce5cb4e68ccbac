// Which jobs and steps sacct lists: its options for that, and Slurm's default time windows.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "client/option_values.h"
#include "compat/accounting/entry.h"
#include "compat/step_refs.h"

namespace rota::compat::accounting {

class Selection {
 public:
  // `own`, followed by those that write to this.
  std::vector<client::Option> with_options(std::vector<client::Option> own, Time now);
  // Once the options are applied: fills in the defaults.
  Result<void> settle(Time now);

  // One that was named, and has no account on this host.
  std::optional<std::string> unknown_user() const;
  // For the controller. It gives every job that may be selected.
  JobQuery query() const;
  bool takes(const Entry& job) const;
  // The job's own row if `step` is empty.
  bool shows(const Job& job, std::optional<std::uint32_t> step) const;
  // With --truncate, brings its times within the window.
  void truncate(Entry& entry) const;

 private:
  Result<void> add_states(std::string_view list);
  Result<void> add_groups(std::string_view list);
  bool is_in_window(const Entry& job) const;
  bool has_size(const JobView& view) const;
  bool has_attributes(const JobView& view) const;

  JobFilter filter_;  // Without the states, which here are those at any time in the window.
  std::vector<JobOrStep> refs_;
  bool names_steps_ = false;
  bool all_users_ = false;
  bool by_state_ = false;
  bool requeued_ = false;
  std::vector<JobState> states_;
  std::optional<Time> since_;
  std::optional<Time> until_;
  Interval window_;
  bool truncates_ = false;
  std::vector<std::uint32_t> groups_;
  std::vector<std::string> features_;
  std::vector<std::string> nodes_;  // Sorted.
  std::vector<std::string> qualities_;
  std::vector<std::string> reasons_;
  std::vector<std::string> wckeys_;
  std::optional<client::NodeRange> node_count_;
  std::optional<client::NodeRange> cpu_count_;
  std::optional<Duration> least_limit_;
  std::optional<Duration> most_limit_;
};

}  // namespace rota::compat::accounting
