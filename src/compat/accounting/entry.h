// Entry: one row of sacct or sstat, which is a run of a job, or a step of that run.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "compat/accounting/amounts.h"
#include "compat/accounting/report.h"
#include "model/views.h"

namespace rota::compat::accounting {

// What holds for all rows of one cluster.
struct Circumstances {
  std::string cluster;
  Time now{};
  Units units;
  bool expand_patterns = false;
};

// The task that used most or least of something.
struct Extreme {
  std::uint64_t value = 0;  // KiB or milliseconds.
  std::string node;         // Empty if it is not known. So is `task`.
  std::optional<std::uint32_t> task;
};

// Of a step's tasks. Once a step of several has ended, only some of these are known.
struct Measures {
  std::uint32_t tasks = 0;
  Duration cpu{};
  std::optional<std::uint64_t> memory;  // The sum of their peaks, in KiB.
  std::optional<Extreme> most_memory;
  std::optional<Extreme> least_memory;
  std::optional<Extreme> most_cpu;
  std::optional<Extreme> least_cpu;

  void add_task(const Usage& usage, const std::string& node, std::uint32_t rank);
};

struct Entry {
  const Circumstances* circumstances = nullptr;
  const JobView* view = nullptr;
  std::string label;                 // The job's: "7", "7_3" or "7_[1-5%2]".
  const StepRecord* step = nullptr;  // Null for the job's own row.
  JobState state{};                  // Never Completing.
  bool requeued = false;             // An earlier run, whose `state` is Cancelled.
  std::optional<Time> start;
  std::optional<Time> end;
  std::optional<Measures> measures;
  std::string processes;  // For sstat.

  const Job& job() const { return view->job; }
  const JobSpec& spec() const { return *view->job.spec; }
  const Units& units() const { return circumstances->units; }
  // In whole seconds, so that it is the difference of the printed times.
  Duration elapsed() const;
};

Entry job_entry(const Circumstances& circumstances, const JobView& view, std::string label);
// Empty for a job that has no script or has not started, and for another user's.
std::optional<StepRecord> batch_step(const Entry& job);
// `step` must outlive it.
Entry step_entry(const Entry& job, const StepRecord& step);

// "COMPLETED", "CANCELLED by 1000".
std::string state_text(const Entry& entry);
// The script's, but for a job that was stopped.
ExitStatus exit_of(const Entry& entry);
// Why it waits; "None" once it has started.
std::string_view wait_reason(const JobView& view);

// All of each command's fields, by name.
std::vector<Field<Entry>> sacct_fields();
std::vector<Field<Entry>> sstat_fields();
// Those that show Measures, in no order.
std::vector<Field<Entry>> measure_fields();

}  // namespace rota::compat::accounting
