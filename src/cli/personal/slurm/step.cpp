#include "cli/personal/slurm/step.h"

#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdlib>

#include "model/text.h"
#include "os/files.h"
#include "os/poll_set.h"
#include "os/spawn.h"

namespace rota::cli::personal::slurm {
namespace {

constexpr Duration kCleanupPatience = std::chrono::seconds{20};

// Each task gets all that the job has on its node, beside whatever step this process is in. One
// node's end leaves the others alone.
Words srun_line(const Allocation& allocation, const std::string& program) {
  return {"srun",
          "--jobid=" + allocation.id,
          "--job-name=rota-agents",
          compose("--nodes={}", allocation.nodes),
          compose("--ntasks={}", allocation.nodes),
          "--ntasks-per-node=1",
          "--whole",
          "--overlap",
          "--mem=0",
          "--cpu-bind=none",
          "--mpi=none",
          "--no-kill",
          "--kill-on-bad-exit=0",
          "--wait=0",
          "--input=all",
          "--chdir=/",
          "--quiet",
          program,
          "slurm",
          "node"};
}

}  // namespace

Result<Ticket> ticket_for_job(Ticket ticket, const std::string& id) {
  Result<JobReport> job = describe_job(id);
  if (!job) return pass_on(job);
  if (!job->running) return fail(ErrorKind::WrongState, "it is not running");
  ticket.allocation = {id, job->until, static_cast<std::uint32_t>(job->nodes.size())};
  ticket.grants = std::move(job->grants);
  return ticket;
}

Result<Step> Step::start(const Ticket& ticket) {
  const Result<std::string> srun = find_command("srun");
  const Result<std::string> program = os::program_beside_this("rota-tools");
  if (!srun || !program) return pass_on(srun ? program : srun);
  Result<os::Pipe> input = os::make_pipe();
  Result<os::Pipe> output = os::make_pipe();
  if (!input || !output) return pass_on(input ? output : input);
  // On the SIGTERM that a cancelled job's process group gets, srun would kill the nodes' tasks.
  const int printed = output->write_end.get();
  const Result<pid_t> child = os::spawn({.program = *srun,
                                         .arguments = srun_line(ticket.allocation, *program),
                                         .environment = command_environment(),
                                         .descriptors = {input->read_end.get(), printed, printed},
                                         .new_session = true});
  if (!child) return pass_on(child);
  input->read_end.reset();
  // If srun has ended already, its output says why.
  (void)os::write_all(input->write_end.get(), format_ticket(ticket));
  Step step;
  step.process_ = *child;
  step.input_ = std::move(input->write_end);
  step.output_ = std::move(output->read_end);
  step.kill_grace_ = ticket.kill_grace;
  return step;
}

std::string Step::listen() {
  std::array<char, 4096> piece{};
  const ssize_t size = ::read(output_.get(), piece.data(), piece.size());
  if (size > 0) {
    std::string text{piece.data(), static_cast<std::size_t>(size)};
    for (const char letter : text) {
      if (letter == '\n') hear(std::exchange(unfinished_line_, {}));
      if (letter != '\n') unfinished_line_ += letter;
    }
    return text;
  }
  ended_ = true;
  const ExitStatus status = os::wait_for(process_, kCleanupPatience).value_or(ExitStatus{});
  if (status != ExitStatus{} && !failure_) {
    failure_ =
        Error{first_complaint_.empty() ? compose("srun ended with status {}", status.shell_status())
                                       : first_complaint_,
              ErrorKind::System};
  }
  return {};
}

void Step::hear(std::string_view line) {
  constexpr std::string_view kOurs = "rota: ";
  if (line.starts_with(kOurs) && !failure_) {
    failure_ = Error{printable(line.substr(kOurs.size())), ErrorKind::System};
  }
  if (first_complaint_.empty() && line.find("error") != std::string_view::npos) {
    first_complaint_ = printable(line);
  }
}

void Step::stop() {
  input_.reset();
  const os::Instant deadline = os::Clock::now() + kill_grace_ + kCleanupPatience;
  while (!ended_ && os::Clock::now() < deadline) {
    os::PollSet events;
    events.watch(descriptor(), POLLIN, [this] { listen(); });
    events.at(deadline, [] {});
    events.wait();
  }
  if (ended_) return;
  ::kill(process_, SIGTERM);
  os::wait_for(process_, kCleanupPatience);
}

Result<void> serve_as_batch() {
  const char* id = std::getenv("SLURM_JOB_ID");
  if (id == nullptr) return fail("only a Slurm job of `rota up --slurm` starts this program");
  Result<Step> step =
      read_ticket(STDIN_FILENO)
          .and_then([id](Ticket ticket) { return ticket_for_job(std::move(ticket), id); })
          .and_then(Step::start);
  if (!step) return pass_on(step);
  while (!step->ended() && !step->failure()) (void)os::write_all(STDOUT_FILENO, step->listen());
  step->stop();
  return step->failure() ? Result<void>{Failure{*step->failure()}} : Result<void>{};
}

}  // namespace rota::cli::personal::slurm
