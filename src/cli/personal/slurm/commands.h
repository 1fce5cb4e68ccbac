// Slurm's own commands: finding them past Rota's links of the same names, and running them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "cli/personal/slurm/reports.h"

namespace rota::cli::personal::slurm {

using Words = std::vector<std::string>;

// The first on PATH that is not Rota's. NotFound if there is none.
Result<std::string> find_command(std::string_view name);

// This process's, without the variables that would change what the commands do or print.
Words command_environment();

// Runs `words` without a shell, for a minute at most, and gives its output and errors together. If
// it fails, the error holds its own words.
Result<std::string> ask(Words words, std::string_view input = {});

Result<JobReport> describe_job(const std::string& id);
// The caller's jobs that `selector`, such as --name=X, picks, with those that ended a moment ago.
Result<std::vector<QueueEntry>> list_jobs(const std::string& selector);
// Returns the job's id.
Result<std::string> submit(const Words& options, std::string_view script);
// Cancels the caller's jobs of that name, and waits until they have gone.
Result<void> cancel_all(const std::string& name, Duration patience);

}  // namespace rota::cli::personal::slurm
