#include "cli/personal/daemon.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>

#include "model/text.h"
#include "os/files.h"
#include "os/spawn.h"
#include "wire/private_file.h"

namespace rota::cli::personal {
namespace {

constexpr Duration kQuickDeath = std::chrono::seconds{2};
constexpr off_t kLargeLogBytes = off_t{16} << 20U;
constexpr off_t kTailBytes = 8192;

}  // namespace

Duration restart_delay(int quick_deaths) {
  constexpr Duration kFirst{50};
  constexpr Duration kLongest = std::chrono::seconds{5};
  if (quick_deaths < 2) return Duration::zero();
  Duration delay = kFirst;
  for (int death = 2; death < quick_deaths && delay < kLongest; ++death) delay *= 2;
  return std::min(delay, kLongest);
}

Result<os::Descriptor> open_log(const std::string& path) {
  struct stat status {};
  if (::stat(path.c_str(), &status) == 0 && status.st_size > kLargeLogBytes) {
    (void)std::rename(path.c_str(), (path + ".old").c_str());
  }
  return os::open_file(path, O_WRONLY | O_CREAT | O_APPEND, S_IRUSR | S_IWUSR);
}

void Daemon::set_option(std::string_view option, std::string value) {
  const auto found = std::ranges::find(plan_.arguments, option);
  ROTA_ASSERT(found != plan_.arguments.end());
  *std::next(found) = std::move(value);
}

Result<void> Daemon::start() {
  started_ = os::Clock::now();
  ++quick_deaths_;  // Until it has lived for a while.
  plan_restart();

  const Result<std::string> program = os::program_beside_this(plan_.program);
  if (!program) return pass_on(program);
  const Result<os::Descriptor> log = open_log(folder_.log_file(identity().name));
  if (!log) return pass_on(log);
  os::Command command{.program = *program, .arguments = plan_.arguments};
  command.arguments.insert(command.arguments.begin(), *program);
  command.descriptors = {-1, log->get(), log->get()};
  const Result<pid_t> child = os::spawn(command);
  if (!child) return pass_on(child);

  process_ = *child;
  restart_at_.reset();
  return wire::write_private_file(folder_.pid_file(identity().name), compose("{}\n", process_));
}

std::string Daemon::ended(ExitStatus status) {
  process_ = 0;
  // SIGKILL comes from outside, and says nothing about whether the next start will last.
  if (status.signal == SIGKILL || os::Clock::now() - started_ > kQuickDeath) quick_deaths_ = 0;
  plan_restart();

  const std::string log = folder_.log_file(identity().name);
  if (status.signal != 0) return compose("it was killed by signal {}; see {}", status.signal, log);
  const std::string words = status.code != 0 ? last_words() : "";
  return words.empty() ? compose("it exited with status {}; see {}", status.code, log) : words;
}

void Daemon::plan_restart() { restart_at_ = os::Clock::now() + restart_delay(quick_deaths_); }

// The last line, when it fails, is "rotad: CAUSE" or "rota: CAUSE".
std::string Daemon::last_words() const {
  const Result<os::Descriptor> log = os::open_file(folder_.log_file(identity().name), O_RDONLY);
  if (!log) return "";
  ::lseek(log->get(), -kTailBytes, SEEK_END);  // A shorter log is read from its start.
  const std::string tail = os::read_all(log->get()).value_or("");
  const std::string_view line = split(trim(tail), '\n').back();
  const bool is_cause = line.starts_with("rotad: ") || line.starts_with("rota: ");
  return is_cause ? std::string{line.substr(line.find(' ') + 1)} : "";
}

}  // namespace rota::cli::personal
