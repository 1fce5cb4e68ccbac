#include "cli/remote/kept_command.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <termios.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdlib>

#include "cli/output.h"
#include "client/remote/choice.h"
#include "launch/login_environment.h"
#include "model/codec.h"
#include "model/text.h"
#include "os/files.h"
#include "os/spawn.h"

namespace rota::cli::remote {
namespace {

// Its stdin, stdout and stderr, and what it has brought along.
using CommandEnds = std::array<os::Descriptor, 4>;

os::Descriptor copy_of(const os::Descriptor& descriptor) {
  return os::Descriptor{::fcntl(descriptor.get(), F_DUPFD_CLOEXEC, 0)};
}

Result<os::Descriptor> open_terminal(const Begin& begin, KeptCommand& command) {
  command.terminal.reset(::posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC | O_NONBLOCK));
  const int master = command.terminal.get();
  os::Descriptor inner{master < 0 || ::unlockpt(master) != 0
                           ? -1
                           : ::ioctl(master, TIOCGPTPEER, O_RDWR | O_NOCTTY | O_CLOEXEC)};
  termios modes{};
  if (!inner || ::tcgetattr(inner.get(), &modes) != 0) return fail_errno("cannot make a terminal");
  modes.c_oflag = 0;  // The real terminal still turns the line ends.
  if (const auto& keyboard = begin.keyboard) {
    modes.c_iflag = keyboard->input_flags;
    modes.c_oflag = keyboard->output_flags;
    modes.c_lflag = keyboard->local_flags;
    std::ranges::copy(keyboard->characters.substr(0, NCCS), std::begin(modes.c_cc));
  }
  ::tcsetattr(inner.get(), TCSANOW, &modes);
  command.resize(begin.window);
  if (!begin.output_is_terminal) command.terminal_outlet = Outlet::Errors;
  return inner;
}

Result<CommandEnds> open_streams(const Begin& begin, KeptCommand& command) {
  const bool has_terminal = begin.keyboard || begin.output_is_terminal || begin.errors_are_terminal;
  const Result<os::Descriptor> terminal =
      has_terminal ? open_terminal(begin, command) : os::Descriptor{};
  Result<os::Pipe> input = os::make_pipe();
  Result<os::Pipe> output = os::make_pipe();
  Result<os::Pipe> errors = os::make_pipe();
  if (!terminal) return pass_on(terminal);
  if (!input || !output || !errors) return fail_errno("cannot make a pipe");
  CommandEnds ends{std::move(input->read_end), std::move(output->write_end),
                   std::move(errors->write_end)};
  if (begin.reads_input) command.input = std::move(input->write_end);
  command.output = std::move(output->read_end);
  command.errors = std::move(errors->read_end);
  if (begin.keyboard) {
    ends[0] = copy_of(*terminal);
    command.input = copy_of(command.terminal);
  }
  if (begin.output_is_terminal) ends[1] = copy_of(*terminal);
  if (begin.errors_are_terminal) ends[2] = copy_of(*terminal);
  if (begin.one_outlet) ends[2] = copy_of(ends[1]);
  for (const os::Descriptor* end : {&command.input, &command.output, &command.errors})
    os::set_nonblocking(end->get());
  return ends;
}

// As if the user had logged in, and typed the command there.
launch::Environment job_environment(const Begin& begin, KeptCommand& command) {
  launch::Environment environment = os::own_environment();
  const std::string& name = begin.name;
  if (name == "submit" || name == "sbatch" || name == "qsub" || name == "run" || name == "srun" ||
      name == "shell") {
    const char* user = std::getenv("USER");
    const Result<launch::Environment> login =
        launch::login_environment({.uid = UserId{::getuid()}, .name = user != nullptr ? user : ""});
    if (login) {
      const char* socket = std::getenv("ROTA_SOCKET");
      environment = launch::overlay(std::move(environment), *login);
      if (socket != nullptr)
        environment = launch::overlay(std::move(environment), {compose("ROTA_SOCKET={}", socket)});
    } else {
      const std::string& cause = login.error().message;
      command.warning =
          compose("the job lacks your login environment: {}", cause.substr(0, cause.find(';')));
    }
  }
  return launch::overlay(std::move(environment), begin.carried.environment);
}

std::string zone_setting(const Begin& begin) {
  const bool known =
      !begin.zone.empty() && ::access(("/usr/share/zoneinfo/" + begin.zone).c_str(), R_OK) == 0;
  return "TZ=" + (known ? begin.zone : begin.zone_rule);
}

Result<os::Descriptor> carried_file_of(const client::Carried& carried) {
  Result<os::Descriptor> file = os::memory_file("carried");
  if (!file) return file;
  if (const auto written = os::write_all(file->get(), codec::encode(carried)); !written)
    return pass_on(written);
  ::lseek(file->get(), 0, SEEK_SET);
  return file;
}

// posix_spawn() could give it neither its terminal nor a signal at the keeper's death.
[[noreturn]] void become_command(const std::string& program, const std::vector<std::string>& words,
                                 const launch::Environment& environment, const CommandEnds& ends) {
  ::setsid();
  ::prctl(PR_SET_PDEATHSIG, SIGHUP);
  std::array<int, 4> safe{};
  std::ranges::transform(ends, safe.begin(), [](const os::Descriptor& end) {
    return ::fcntl(end.get(), F_DUPFD_CLOEXEC, 4);
  });
  int target = 0;
  for (const int source : safe) ::dup2(source, target++);
  os::close_from(target);
  ::ioctl(STDIN_FILENO, TIOCSCTTY, 0);
  sigset_t none;
  ::sigemptyset(&none);
  ::sigprocmask(SIG_SETMASK, &none, nullptr);
  ::execve(program.c_str(), os::c_strings(words).data(), os::c_strings(environment).data());
  remark("rota: " + fail_errno("cannot start " + program).value().message);
  ::_exit(kFailure);
}

}  // namespace

void KeptCommand::resize(launch::WindowSize window) const {
  const winsize size{.ws_row = window.rows, .ws_col = window.columns};
  ::ioctl(terminal.get(), TIOCSWINSZ, &size);
}

Result<KeptCommand> start_kept_command(Begin begin) {
  if (client::reach_of(begin.name, begin.link) != client::Reach::Remote) {
    return fail("this server does not run {} for other machines; log in to the cluster for it",
                in_quotes(begin.name));
  }
  const Result<std::string> program = os::program_beside_this("rota");
  if (!program) return pass_on(program);
  KeptCommand command;
  begin.carried.environment = job_environment(begin, command);
  Result<os::Descriptor> carried = carried_file_of(begin.carried);
  if (!carried) return pass_on(carried);
  Result<CommandEnds> ends = open_streams(begin, command);
  if (!ends) return pass_on(ends);
  ends->back() = std::move(*carried);

  begin.settings.push_back(zone_setting(begin));
  begin.settings.push_back(compose("{}={}", client::kCarriedVariable, ends->size() - 1));
  const launch::Environment environment =
      launch::overlay(begin.carried.environment, begin.settings);
  begin.arguments.insert(begin.arguments.begin(), begin.name);
  if (!begin.link) begin.arguments.insert(begin.arguments.begin(), "rota");
  command.pid = ::fork();
  if (command.pid < 0) return fail_errno("cannot start the command");
  if (command.pid == 0) become_command(*program, begin.arguments, environment, *ends);
  return command;
}

}  // namespace rota::cli::remote
