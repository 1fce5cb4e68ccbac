#include "compat/steps/task_wrapper.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>

#include "client/locate.h"
#include "client/paths.h"
#include "compat/slurm_line.h"
#include "compat/steps/local_programs.h"
#include "compat/steps/multi_prog.h"
#include "launch/wrapping/packed_text.h"
#include "launch/wrapping/wrapper.h"
#include "model/file_pattern.h"
#include "model/text.h"
#include "os/environment.h"
#include "os/files.h"

namespace rota::compat {
namespace {

constexpr std::string_view kWrapperMark = "--as-wrapped-task";
constexpr std::size_t kWrapperWords = 3;  // The mark, the wishes, and the text of --multi-prog.

int report_from_task(const Error& error, int status = 1) {
  return report_as("srun", compose("{}: {}", os::own_variable("ROTA_NODE"), error.message), status);
}

std::uint32_t number_in(const char* variable) {
  return static_cast<std::uint32_t>(parse_unsigned(os::own_variable(variable)).value_or(0));
}

// The job as far as name patterns see it.
Job job_from_variables() {
  Job job{.id = static_cast<JobId>(parse_unsigned(os::own_variable("ROTA_JOB_ID")).value_or(0)),
          .owner = {.name = os::own_variable("ROTA_JOB_USER")},
          .spec = std::make_shared<const JobSpec>(
              JobSpec{.name = os::own_variable("ROTA_JOB_NAME"), .directory = std::string{"."}})};
  if (const auto array = parse_unsigned(os::own_variable("ROTA_ARRAY_JOB_ID")))
    job.task = ArrayTask{static_cast<JobId>(*array), number_in("ROTA_ARRAY_TASK_ID")};
  return job;
}

Result<void> open_own_input(const std::string& pattern) {
  const PatternPlace place{os::own_variable("ROTA_NODE"), number_in("ROTA_NODE_INDEX"),
                           number_in("ROTA_RANK"), number_in("ROTA_STEP_ID")};
  const Result<os::Descriptor> file =
      os::open_file(expand_file_pattern(pattern, job_from_variables(), place), O_RDONLY);
  if (!file) return pass_on(file);
  ::dup2(file->get(), STDIN_FILENO);
  return {};
}

// Returns its output.
Result<std::string> run_task_script(std::string_view option, const std::string& program) {
  Result<os::Pipe> pipe = os::make_pipe();
  if (!pipe) return pass_on(pipe);
  const Result<pid_t> child = fork_to([&] {
    ::dup2(pipe->write_end.get(), STDOUT_FILENO);
    if (const auto nothing = os::open_file("/dev/null", O_RDONLY))
      ::dup2(nothing->get(), STDIN_FILENO);
    return report_from_task(replace_process({program}));
  });
  if (!child) return pass_on(child);
  pipe->write_end.reset();
  Result<std::string> output = os::read_all(pipe->read_end.get());
  const int status = await_child(*child).shell_status();
  if (status != 0) return fail("{} failed status={}", option, status);
  return output;
}

Result<void> obey_prolog(const std::string& program) {
  const Result<std::string> output = run_task_script("--task-prolog", program);
  if (!output) return pass_on(output);
  for (std::string_view line : split(*output, '\n')) {
    take_while(line, " \t");
    const std::string_view verb = line.substr(0, line.find(' '));
    line.remove_prefix(verb.size());
    take_while(line, " \t");
    if (verb == "export") os::set_variables({std::string{line}});
    if (verb == "unset") ::unsetenv(std::string{trim(line)}.c_str());
    if (verb == "print") (void)os::write_all(STDOUT_FILENO, compose("{}\n", line));
  }
  return {};
}

Result<std::vector<std::string>> command_of_task(const std::vector<std::string>& arguments) {
  const auto program = arguments.begin() + kWrapperWords;
  const std::string& multi_prog = *(program - 1);
  if (multi_prog.empty()) return std::vector<std::string>{program, arguments.end()};
  const Result<MultiProg> file = MultiProg::parse(multi_prog);
  if (!file) return pass_on(file);
  std::vector<std::string> command = file->command_of(number_in("ROTA_RANK"));
  if (command.empty()) return fail("{} has no line for this task", *program);
  command.insert(command.end(), program + 1, arguments.end());
  return command;
}

// Slurm's task exits with the errno of its exec.
int become_task_program(const std::vector<std::string>& command) {
  os::set_variables({compose("SLURM_TASK_PID={}", ::getpid())});
  const Error failure = replace_process(command);
  return report_from_task(failure, errno);
}

}  // namespace

Result<std::vector<std::string>> task_wrapper(const TaskWishes& wishes,
                                              const std::string& multi_prog) {
  const Result<std::string> folder = client::compat_directory();
  if (!folder) return pass_on(folder);
  return std::vector<std::string>{*folder + "/srun", std::string{kWrapperMark},
                                  launch::pack_as_text(wishes), multi_prog};
}

bool is_wrapped_task(const std::vector<std::string>& arguments) {
  return arguments.size() > kWrapperWords && arguments.front() == kWrapperMark;
}

int run_wrapped_task(const std::vector<std::string>& arguments) {
  const Result<TaskWishes> wishes = launch::unpack_text<TaskWishes>(arguments[1]);
  if (!wishes) return report_from_task(wishes.error());
  const Result<std::vector<std::string>> command = command_of_task(arguments);
  if (!command) return report_from_task(command.error());
  Result<void> ready = wishes->input.empty() ? Result<void>{} : open_own_input(wishes->input);
  if (ready && !wishes->prolog.empty()) ready = obey_prolog(wishes->prolog);
  if (!ready) return report_from_task(ready.error());
  if (wishes->epilog.empty()) return become_task_program(*command);

  launch::block_all_signals();
  const Result<pid_t> task = fork_to([&command] { return become_task_program(*command); });
  if (!task) return report_from_task(task.error());
  const ExitStatus exit = await_child(*task);
  os::set_variables({compose("SLURM_TASK_PID={}", *task)});
  if (const auto ran = run_task_script("--task-epilog", wishes->epilog); !ran)
    report_from_task(ran.error());
  launch::exit_as(exit);
}

}  // namespace rota::compat
