// The command line of `rota run`: the job options, and those that only a step has.
#pragma once

#include <functional>
#include <optional>

#include "cli/inspect/inspect_options.h"
#include "cli/session/session_options.h"
#include "client/job_defaults.h"
#include "launch/step_messages.h"

namespace rota::cli {

enum class MpiChoice : std::uint8_t { Automatic, None, Pmi, Pmix, List };

struct StepWork;

struct RunOptions {
  client::JobRequest job;
  bool label = false;
  bool unbuffered = false;
  bool quiet = false;
  std::optional<bool> kill_on_failure;  // Otherwise only for an MPI program.
  bool exact = false;
  bool overlap = false;
  std::optional<Duration> immediate;  // How long to wait for an allocation.
  std::optional<JobRef> target;       // --jobid.
  MpiChoice mpi = MpiChoice::Automatic;
  std::string library;      // -NNAME.
  std::uint32_t plane = 0;  // As StepLayout's.
  launch::Filling filling = launch::Filling::InOrder;
  bool overcommit = false;
  bool counts_memory = false;  // In a job, the step's own --mem or --mem-per-cpu counts.
  std::optional<std::uint32_t> first_node;  // As StepRequest's.
  std::optional<Duration> straggler_time;  // From the first task's end until the others are killed.
  bool quit_on_interrupt = false;
  std::vector<int> ignored_signals;
  bool job_outlives = false;  // Once it has started, the job does not end with this command.
  // Another scheduler's last word on a step that has its nodes. A failure ends the step unstarted.
  std::function<Result<void>(StepWork&)> on_granted;
  launch::CpuBinding binding;
  InspectOptions inspect;
  SessionOptions session;
  // What was read, to be read again on top of the user's defaults. Null if there was no line.
  const client::Command* table = nullptr;
  std::vector<client::Setting> settings;

  void remember(const client::Command& command, const client::Arguments& line) {
    table = &command;
    settings.insert(settings.end(), line.settings.begin(), line.settings.end());
  }
};

// Its table writes to `options`.
client::Command run_command(std::string_view name, RunOptions& options, client::ClusterUse use);
// How long --immediate waits.
Result<Duration> parse_patience(std::string_view text);
// Applies the table. It also takes mpirun's `-np COUNT`.
Result<client::Arguments> apply_run_line(const client::Command& command,
                                         std::vector<std::string> words, RunOptions& options);
// The same, after what the environment says.
Result<client::Arguments> read_run_line(const client::Command& command,
                                        std::vector<std::string> words, RunOptions& options);

}  // namespace rota::cli
