#include "cli/daemon/process.h"

#include <fcntl.h>
#include <poll.h>
#include <spdlog/sinks/rotating_file_sink.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <thread>

#include "os/files.h"
#include "os/processes.h"

namespace rota::cli {
namespace {

constexpr std::size_t kLogFileBytes = std::size_t{16} << 20U;
constexpr std::size_t kOldLogFiles = 5;
constexpr const char* kLogPattern = "%Y-%m-%dT%H:%M:%S.%eZ %l: %v";
constexpr int kPauseMilliseconds = 5;

// The journal takes a line's priority from a leading <N>, and adds the time itself.
class JournalFormatter final : public spdlog::formatter {
 public:
  void format(const spdlog::details::log_msg& message, spdlog::memory_buf_t& line) override {
    const bool error = message.level >= spdlog::level::err;
    const std::string_view lesser = message.level == spdlog::level::warn ? "<4>" : "<6>";
    line.append(error ? std::string_view{"<3>"} : lesser);
    line.append(message.payload);
    line.push_back('\n');
  }
  std::unique_ptr<formatter> clone() const override { return std::make_unique<JournalFormatter>(); }
};

std::string_view title_of(const Daemon& daemon) {
  return daemon.name == "boot" ? "boot server" : daemon.name;
}

// The variable is inherited, so it counts only if it names this very stream.
bool stderr_is_journal() {
  const char* stream = std::getenv("JOURNAL_STREAM");
  struct stat status {};
  return stream != nullptr && ::fstat(STDERR_FILENO, &status) == 0 &&
         stream == compose("{}:{}", status.st_dev, status.st_ino);
}

void log_to_stderr() {
  spdlog::set_default_logger(spdlog::stderr_logger_mt("rotad"));
  spdlog::set_pattern(kLogPattern, spdlog::pattern_time_type::utc);
  if (stderr_is_journal()) spdlog::set_formatter(std::make_unique<JournalFormatter>());
}

// What bypasses the log, such as a failed assertion, goes to NAME.stderr.
Result<void> log_to_files(const Daemon& daemon) {
  const std::string folder = daemon.installation.log_directory();
  const std::string stem = compose("{}/{}", folder, daemon.name);
  const Result<os::Descriptor> errors =
      os::make_directories(os::parent_path(client::Installation{}.log_directory()))
          .and_then([&] { return os::make_directories(folder, 0750); })
          .and_then([&] { return os::open_file(stem + ".stderr", O_WRONLY | O_CREAT | O_APPEND); });
  if (!errors) return pass_on(errors);
  ::dup2(errors->get(), STDERR_FILENO);
  spdlog::file_event_handlers events;
  events.after_open = [](const std::string& /*path*/, std::FILE* file) {
    ::fcntl(::fileno(file), F_SETFD, FD_CLOEXEC);
  };
  try {
    spdlog::set_default_logger(spdlog::rotating_logger_mt("rotad", stem + ".log", kLogFileBytes,
                                                          kOldLogFiles, false, events));
  } catch (const spdlog::spdlog_ex& error) {
    return fail(ErrorKind::System, "cannot write the log: {}", error.what());
  }
  spdlog::set_pattern(kLogPattern, spdlog::pattern_time_type::utc);
  spdlog::flush_on(spdlog::level::info);
  // On a full disk the default would complain to the same disk.
  spdlog::set_error_handler([](const std::string& /*reason*/) {});
  return {};
}

// A daemon that was killed a moment ago may not have let go yet.
Result<os::Descriptor> take_pid_file(const Daemon& daemon) {
  constexpr int kTries = 400;
  const std::string path = daemon.installation.pid_file(daemon.name);
  Result<os::Descriptor> file = os::make_directories(os::parent_path(path)).and_then([&path] {
    return os::open_file(path, O_RDWR | O_CREAT, 0640);  // A reader could take a lock on it.
  });
  if (!file) return file;
  struct flock lock = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
  for (int tries = 0; ::fcntl(file->get(), F_SETLK, &lock) != 0; ++tries) {
    if (tries == kTries) {
      return fail(ErrorKind::WrongState, "the {} is already running; {} names its process",
                  title_of(daemon), path);
    }
    std::this_thread::sleep_for(Duration{kPauseMilliseconds});
  }
  if (::ftruncate(file->get(), 0) != 0 ||
      !os::write_all(file->get(), compose("{}\n", ::getpid()))) {
    return fail_errno("cannot write " + path);
  }
  return file;
}

Result<void> live(const Daemon& daemon, const std::function<Result<void>()>& before_serving) {
  const Result<os::Descriptor> pid_file =
      daemon.installed ? take_pid_file(daemon) : os::Descriptor{};
  if (!pid_file) return pass_on(pid_file);
  Result<void> served = daemon.prepare().and_then(before_serving).and_then(daemon.serve);
  // Emptied and not removed, or a daemon that waits for the lock would hold a file with no name.
  if (*pid_file && ::ftruncate(pid_file->get(), 0) != 0) spdlog::warn("cannot empty the pid file");
  return served;
}

// The daemon writes a zero byte to `news` once it is prepared, and the cause if it fails.
[[noreturn]] void become_daemon(const Daemon& daemon, int news) {
  constexpr int kNews = 3;
  ::setsid();
  ::dup2(news, kNews);
  ::fcntl(kNews, F_SETFD, FD_CLOEXEC);
  os::close_from(kNews + 1);
  for (int standard = 0; standard < kNews; ++standard) ::close(standard);
  os::fill_standard_descriptors();
  const Result<void> served = live(daemon, [&daemon]() -> Result<void> {
    if (::chdir("/") != 0) return fail_errno("cannot enter /");
    return log_to_files(daemon).and_then([] { return os::write_all(kNews, std::string(1, '\0')); });
  });
  if (!served) {
    spdlog::error("{}", served.error().message);
    (void)os::write_all(kNews, served.error().message);
  }
  ::_exit(served ? 0 : 1);
}

Result<void> await_daemon(const Daemon& daemon, int news) {
  os::set_nonblocking(news);
  std::string heard;
  while (true) {
    pollfd watched{.fd = news, .events = POLLIN};
    ::poll(&watched, 1, kPauseMilliseconds);
    heard += os::read_all(news).value_or("");
    const bool prepared = heard.starts_with('\0');
    if ((watched.revents & POLLHUP) != 0) {
      const std::string cause = heard.substr(prepared ? 1 : 0);
      if (!cause.empty()) return fail(ErrorKind::System, "{}", cause);
      return fail(ErrorKind::System, "the {} ended at once; see {}", title_of(daemon),
                  daemon.installation.log_directory());
    }
    if (prepared && daemon.is_serving()) return {};
  }
}

}  // namespace

Result<void> run_daemon(const Daemon& daemon) {
  os::fill_standard_descriptors();
  os::raise_open_file_limit();
  // Not SIG_IGN, which children would inherit. The failing write reports both as errors.
  for (const int signal : {SIGPIPE, SIGXFSZ}) (void)std::signal(signal, [](int /*signal*/) {});
  if (daemon.installed) ::umask(022);
  if (!daemon.detach) {
    log_to_stderr();
    return live(daemon, [] { return Result<void>{}; });
  }
  Result<os::Pipe> news = os::make_pipe();
  if (!news) return pass_on(news);
  const pid_t child = ::fork();
  if (child < 0) return fail_errno("cannot detach");
  if (child == 0) become_daemon(daemon, news->write_end.get());
  news->write_end.reset();
  return await_daemon(daemon, news->read_end.get());
}

}  // namespace rota::cli
