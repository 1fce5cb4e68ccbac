#include "cli/personal/slurm/commands.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <thread>

#include "client/foreign_job.h"
#include "model/text.h"
#include "model/time_text.h"
#include "os/files.h"
#include "os/poll_set.h"
#include "os/spawn.h"

namespace rota::cli::personal::slurm {
namespace {

constexpr Duration kCommandPatience = std::chrono::minutes{1};

// SBATCH_ACCOUNT and its like are the user's wishes, and stay.
constexpr std::array<std::string_view, 9> kSteeringVariables = {
    "SLURM_",          "SRUN_",
    "SQUEUE_",         "SCANCEL_",
    "SCONTROL_",       "SBATCH_ARRAY_INX=",
    "SBATCH_WAIT=",    "SBATCH_CLUSTERS=",
    "SBATCH_JOB_NAME="};

bool steers_commands(std::string_view entry) {
  return !client::locates_slurm(entry.substr(0, entry.find('='))) &&
         std::ranges::any_of(kSteeringVariables,
                             [entry](std::string_view start) { return entry.starts_with(start); });
}

std::string on_one_line(std::string_view output) {
  Words lines;
  for (const std::string_view line : split(output, '\n')) {
    if (!trim(line).empty()) lines.push_back(printable(trim(line)));
  }
  return join(lines, "; ");
}

Result<os::Descriptor> file_holding(std::string_view bytes) {
  Result<os::Descriptor> file = os::memory_file("slurm");
  if (!file) return file;
  if (const auto written = os::write_all(file->get(), bytes); !written) return pass_on(written);
  ::lseek(file->get(), 0, SEEK_SET);
  return file;
}

std::string own_jobs() { return compose("--user={}", ::geteuid()); }

}  // namespace

Result<std::string> find_command(std::string_view name) {
  const char* path = std::getenv("PATH");
  for (const std::string_view folder : split(path != nullptr ? path : "/usr/bin:/bin", ':')) {
    std::string candidate = compose("{}/{}", folder, name);
    if (!folder.starts_with('/') || ::access(candidate.c_str(), X_OK) != 0) continue;
    std::error_code ignored;
    if (std::filesystem::canonical(candidate, ignored).filename() != "rota") return candidate;
  }
  return fail(ErrorKind::NotFound, "Slurm's own {} is not on PATH; add the folder that holds it",
              name);
}

Words command_environment() {
  Words environment = os::own_environment();
  std::erase_if(environment, steers_commands);
  return environment;
}

Result<std::string> ask(Words words, std::string_view input) {
  const std::string name = words.front();
  const Result<std::string> program = find_command(name);
  if (!program) return pass_on(program);
  const Result<os::Descriptor> in = file_holding(input);
  const Result<os::Descriptor> out = file_holding({});
  if (!in || !out) return pass_on(in ? out : in);
  Words environment = command_environment();
  // sbatch would hand the variable on to the job.
  if (name != "sbatch") environment.emplace_back("SLURM_TIME_FORMAT=%s");
  const Result<pid_t> child = os::spawn({.program = *program,
                                         .arguments = std::move(words),
                                         .environment = std::move(environment),
                                         .descriptors = {in->get(), out->get(), out->get()}});
  if (!child) return pass_on(child);
  const std::optional<ExitStatus> status = os::wait_for(*child, kCommandPatience);
  if (!status) {
    ::kill(*child, SIGKILL);
    os::wait_for(*child, kCommandPatience);
    return fail(ErrorKind::Unavailable, "{} gave no answer in {}", name,
                format_duration(kCommandPatience));
  }
  ::lseek(out->get(), 0, SEEK_SET);
  Result<std::string> output = os::read_all(out->get());
  if (!output || *status == ExitStatus{}) return output;
  if (trim(*output).empty()) return fail("{} ended with status {}", name, status->shell_status());
  return fail("{}", on_one_line(*output));
}

Result<JobReport> describe_job(const std::string& id) {
  return ask({"scontrol", "--details", "show", "job", id}).and_then(parse_job_report);
}

Result<std::vector<QueueEntry>> list_jobs(const std::string& selector) {
  return ask({"squeue", "--noheader", "--all", "--states=all", own_jobs(), selector,
              compose("--format={}", kQueueFormat)})
      .map(parse_queue);
}

Result<std::string> submit(const Words& options, std::string_view script) {
  Words words = {"sbatch", "--parsable"};
  words.insert(words.end(), options.begin(), options.end());
  const Result<std::string> output = ask(std::move(words), script);
  if (!output) return pass_on(output);
  // A site's submit plugin may print lines of its own.
  for (const std::string_view line : split(*output, '\n')) {
    const std::string_view id = split(trim(line), ';').front();
    if (parse_unsigned(id)) return std::string{id};
  }
  return fail(ErrorKind::System, "sbatch names no job: {}", on_one_line(*output));
}

Result<void> cancel_all(const std::string& name, Duration patience) {
  constexpr Duration kLongestPause = std::chrono::seconds{5};
  const std::string selector = "--name=" + name;
  if (const auto sent = ask({"scancel", own_jobs(), selector}); !sent) return pass_on(sent);
  const os::Instant deadline = os::Clock::now() + patience;
  for (Duration pause{100};; pause = std::min(pause * 2, kLongestPause)) {
    const Result<std::vector<QueueEntry>> jobs = list_jobs(selector);
    if (!jobs) return pass_on(jobs);
    const auto all_are = [&jobs](Phase least) {
      return std::ranges::all_of(*jobs, [least](const auto& job) { return job.phase >= least; });
    };
    if (all_are(Phase::Ended)) return {};
    if (os::Clock::now() > deadline) {
      // How long a job takes to complete is up to the site's epilog.
      return all_are(Phase::Closing) ? Result<void>{} : fail("scancel had no effect");
    }
    std::this_thread::sleep_for(pause);
  }
}

}  // namespace rota::cli::personal::slurm
