#include "node/as_owner.h"

#include <poll.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>
#include <csignal>

#include "model/codec.h"
#include "os/descriptor.h"
#include "os/spawn.h"
#include "os/users.h"

namespace rota::node {
namespace {

[[noreturn]] void run_child(const User& owner, const std::function<Result<void>()>& work,
                            const std::function<Result<void>()>& before, int complaint) {
  Result<void> result = before ? before() : Result<void>{};
  if (result) result = os::become(owner);
  if (result) result = work();
  if (result) ::_exit(0);
  // Nobody reads the pipe before this process ends, so the complaint must fit in it.
  Error& error = result.error();
  error.message.resize(std::min<std::size_t>(error.message.size(), PIPE_BUF / 2));
  (void)os::write_all(complaint, codec::encode(error));
  ::_exit(1);
}

void await_either_end(int complaint, int socket) {
  std::array<pollfd, 2> watched = {
      {{.fd = complaint, .events = POLLIN}, {.fd = socket, .events = POLLRDHUP}}};
  while (::poll(watched.data(), watched.size(), -1) < 0 && errno == EINTR) {
  }
}

}  // namespace

Result<void> as_owner(const User& owner, const std::function<Result<void>()>& work,
                      Duration patience, int socket, const std::function<Result<void>()>& before) {
  Result<os::Pipe> complaint = os::make_pipe();
  if (!complaint) return pass_on(complaint);
  const pid_t child = ::fork();
  if (child < 0) return fail_errno("cannot start a process for the job's files");
  if (child == 0) run_child(owner, work, before, complaint->write_end.get());
  complaint->write_end.reset();
  if (socket >= 0) await_either_end(complaint->read_end.get(), socket);

  const std::optional<ExitStatus> exit = os::wait_for(child, patience);
  if (!exit) {
    ::kill(child, SIGKILL);
    os::wait_for(child, std::chrono::seconds{1});
    return fail(ErrorKind::Unavailable, "copying the job's files took too long");
  }
  if (*exit == ExitStatus{}) return {};
  os::set_nonblocking(complaint->read_end.get());
  const Error cut_short{"copying the job's files was cut short", ErrorKind::Unavailable};
  return Failure{codec::decode<Error>(os::read_all(complaint->read_end.get()).value_or(""))
                     .value_or(cut_short)};
}

}  // namespace rota::node
