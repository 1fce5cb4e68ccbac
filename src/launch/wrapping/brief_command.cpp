#include "launch/wrapping/brief_command.h"

#include <unistd.h>

#include <csignal>

#include "launch/program/program.h"
#include "os/files.h"
#include "os/spawn.h"

namespace rota::launch {
namespace {

std::string written_to(const os::Descriptor& file) {
  return os::read_file(compose("/proc/self/fd/{}", file.get())).value_or("");
}

}  // namespace

Ran run_briefly(const std::vector<std::string>& command, std::string_view input,
                Duration patience) {
  const auto failed = [](const Error& error) { return Ran{127, "", error.message + '\n'}; };
  std::vector<os::Descriptor> files;
  for (const char* name : {"input", "output", "errors"}) {
    Result<os::Descriptor> file = os::memory_file(name);
    if (!file) return failed(file.error());
    files.push_back(std::move(*file));
  }
  (void)os::write_all(files[0].get(), input);
  ::lseek(files[0].get(), 0, SEEK_SET);
  const Result<pid_t> child =
      os::spawn({.program = command.front(),
                 .arguments = command,
                 .descriptors = {files[0].get(), files[1].get(), files[2].get()}});
  if (!child) return failed(child.error());
  if (const std::optional<ExitStatus> exit = os::wait_for(*child, patience)) {
    return {exit->shell_status(), written_to(files[1]), written_to(files[2])};
  }
  ::kill(*child, SIGKILL);
  return {1, written_to(files[1]),
          written_to(files[2]) + command.front() + " did not end in time\n"};
}

std::string find_tool(const std::string& name) {
  return find_executable(name, {os::absolute_path(".").value_or("."), os::own_environment()});
}

}  // namespace rota::launch
