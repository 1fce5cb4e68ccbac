#include "provision/power/brief_run.h"

#include <poll.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "model/text.h"
#include "model/time_text.h"
#include "os/descriptor.h"
#include "os/poll_set.h"

namespace rota::provision {
namespace {

constexpr std::size_t kMostPrintedBriefly = std::size_t{1} << 20U;

// Takes what is there, and closes the pipe at its end.
void take_printed(os::Descriptor& pipe, std::string& text) {
  std::array<char, 16384> block{};
  while (pipe && text.size() <= kMostPrintedBriefly) {
    const ssize_t size = ::read(pipe.get(), block.data(), block.size());
    if (size < 0) return;
    if (size == 0) pipe.reset();
    text.append(block.data(), static_cast<std::size_t>(size));
  }
}

}  // namespace

Result<BriefRun> run_briefly(os::Command command, Duration limit, const std::stop_token& stop) {
  constexpr Duration kTurn{50};
  Result<os::Pipe> out = os::make_pipe();
  Result<os::Pipe> err = os::make_pipe();
  if (!out || !err) return pass_on(out ? err : out);
  command.descriptors[0] = -1;
  command.descriptors[1] = out->write_end.get();
  command.descriptors[2] = err->write_end.get();
  command.new_session = true;
  const Result<pid_t> child = os::spawn(command);
  if (!child) return pass_on(child);
  for (os::Pipe* pipe : {&*out, &*err}) {
    pipe->write_end.reset();
    os::set_nonblocking(pipe->read_end.get());
  }

  BriefRun run;
  const auto is_wordy = [&run] { return run.out.size() + run.err.size() > kMostPrintedBriefly; };
  const os::Instant deadline = os::Clock::now() + limit;
  // The end is the process's, not the pipes': a script may leave a daemon that holds them.
  while (os::Clock::now() < deadline && !stop.stop_requested() && !is_wordy()) {
    const bool open = out->read_end || err->read_end;
    std::array<pollfd, 2> ends{{{out->read_end.get(), POLLIN}, {err->read_end.get(), POLLIN}}};
    if (open) ::poll(ends.data(), ends.size(), kTurn.count());
    const std::optional<ExitStatus> exit = os::wait_for(*child, open ? Duration{} : kTurn);
    take_printed(out->read_end, run.out);
    take_printed(err->read_end, run.err);
    if (!exit) continue;
    run.succeeded = exit->code == 0 && exit->signal == 0;
    return run;
  }
  ::kill(-*child, SIGKILL);
  os::wait_for(*child, std::chrono::seconds{5});
  if (is_wordy()) return fail("{} printed over 1 MiB", command.program);
  if (stop.stop_requested()) return fail(ErrorKind::Unavailable, "Rota is stopping");
  return fail(ErrorKind::Unavailable, "{} did not end within {}", command.program,
              format_duration(limit));
}

Result<std::string> run_site_script(const std::vector<std::string>& words, Duration limit,
                                    const std::stop_token& stop) {
  Result<BriefRun> run = run_briefly({.program = words.front(), .arguments = words}, limit, stop);
  if (!run) return pass_on(run);
  if (run->succeeded) return std::move(run->out);
  const std::string complaint = last_complaint(run->err);
  return fail("{} failed{}{}", words.front(), complaint.empty() ? "" : ": ", complaint);
}

std::string last_complaint(std::string_view text) {
  return printable(trim(split(trim(text), '\n').back()).substr(0, 200));
}

}  // namespace rota::provision
