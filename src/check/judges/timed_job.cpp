#include "check/judges/timed_job.h"

#include <sys/socket.h>

#include "check/measure/lines.h"
#include "check/probe/host.h"
#include "os/spawn.h"
#include "os/unix_socket.h"

namespace rota::check {

Result<TimedJob> TimedJob::start(const Survey& survey, const std::string& name, const Words& nodes,
                                 const Words& words) {
  // A socket, because writing to one that is closed need raise no signal.
  auto input = os::make_socket_pair();
  if (!input) return pass_on(input);
  TimedJob job;
  job.input_ = std::move(input->first);
  Result<os::Pipe> output = os::make_pipe();
  if (!output) return pass_on(output);

  Words command{"rota",
                "run",
                "--no-defaults",
                "--job-name=check-" + name,
                "--exclusive",
                "--chdir=/",
                "--time=" + survey.time_limit,
                "--nodelist=" + named(nodes),
                compose("--nodes={}", nodes.size())};
  if (!survey.queue.empty()) command.push_back("--partition=" + survey.queue);
  command.insert(command.end(), words.begin(), words.end());
  Words environment{"ROTA_SOCKET=" + survey.socket,
                    compose("PATH={}:{}", survey.programs, kUsualPath), "OMP_NUM_THREADS=1",
                    "OPENBLAS_NUM_THREADS=1"};
  for (const std::string& variable : os::own_environment()) {
    // Those of a job around the caller would make this a step of it.
    if (!probe::matches_any(variable, {"ROTA_*", "SLURM*", "PATH=*", "OMP_NUM_THREADS=*",
                                       "OPENBLAS_NUM_THREADS=*"})) {
      environment.push_back(variable);
    }
  }
  const Result<pid_t> runner =
      os::spawn({.program = survey.programs + "/rota",
                 .arguments = command,
                 .environment = environment,
                 .descriptors = {input->second.get(), output->write_end.get(), STDERR_FILENO}});
  if (!runner) return pass_on(runner);
  job.runner_ = *runner;
  job.output_ = std::move(output->read_end);
  return job;
}

void TimedJob::tell(const std::string& line) const {
  const std::string text = line + "\n";
  ::send(input_.get(), text.data(), text.size(), MSG_NOSIGNAL);
}

std::optional<std::string> TimedJob::hear() const { return measure::read_line(output_.get()); }

Words TimedJob::finish(Verdict& verdict) {
  input_.reset();
  Words lines;
  while (std::optional<std::string> line = hear()) lines.push_back(std::move(*line));
  const std::optional<ExitStatus> exit = os::wait_for(runner_, std::chrono::minutes{5});
  if (const int status = exit ? exit->shell_status() : 1; status != 0) {
    verdict.add({}, compose("the job ended with status {}; its remarks are on stderr", status));
  }
  return lines;
}

}  // namespace rota::check
