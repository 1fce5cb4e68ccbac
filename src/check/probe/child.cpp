#include "check/probe/child.h"

#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "os/files.h"
#include "os/spawn.h"

namespace rota::check::probe {

Result<Child> Child::start(const Words& command, const Words& environment, Duration patience) {
  Result<os::Descriptor> output = os::memory_file("output");
  if (!output) return pass_on(output);
  const Result<pid_t> id = os::spawn({.program = command.front(),
                                      .arguments = command,
                                      .environment = environment,
                                      .descriptors = {-1, output->get(), output->get()},
                                      .new_session = true});
  if (!id) return pass_on(id);
  Child child;
  child.id_ = *id;
  child.output_ = std::move(*output);
  child.deadline_ = std::chrono::steady_clock::now() + patience;
  return child;
}

ChildOutcome Child::finish() {
  const auto left = std::chrono::ceil<Duration>(deadline_ - std::chrono::steady_clock::now());
  const std::optional<ExitStatus> exit = os::wait_for(id_, std::max(left, Duration{1}));
  if (!exit) {
    ::kill(-id_, SIGTERM);
    os::wait_for(id_, std::chrono::seconds{3});
  }
  ::kill(-id_, SIGKILL);
  ::lseek(output_.get(), 0, SEEK_SET);
  std::string output = os::read_all(output_.get()).value_or("");
  if (!exit) return {124, output + "\nit did not end in time"};
  return {exit->shell_status(), std::move(output)};
}

}  // namespace rota::check::probe
