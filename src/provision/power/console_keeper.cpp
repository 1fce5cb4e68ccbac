#include "provision/power/console_keeper.h"

#include <spdlog/spdlog.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <list>

#include "model/time_text.h"
#include "os/poll_set.h"
#include "os/unix_socket.h"
#include "provision/power/serial_session.h"

namespace rota::provision {
namespace {

class ConsoleKeeper {
 public:
  ConsoleKeeper(const KeptConsole& console, std::stop_token stop)
      : console_(console), stop_(std::move(stop)), log_(console.files, console.most_bytes) {
    Result<os::Descriptor> listener = os::listen_privately(console.files.socket());
    if (listener) listener_ = out_of_select_range(std::move(*listener));
    if (!listener) spdlog::error("{}", listener.error().message);
  }
  ConsoleKeeper(const ConsoleKeeper&) = delete;
  ConsoleKeeper& operator=(const ConsoleKeeper&) = delete;
  ~ConsoleKeeper() { ::unlink(console_.files.socket().c_str()); }

  void turn() {
    if (!session_ && os::Clock::now() >= retry_at_) connect();
    os::PollSet events;
    events.watch(listener_.get(), POLLIN, [this] { admit(); });
    for (os::Descriptor& viewer : viewers_) {
      events.watch(viewer.get(), POLLIN, [this, &viewer] { take_keys(viewer); });
    }
    if (session_) events.watch(session_->descriptor(), POLLIN, [this] { take_output(); });
    events.at(os::Clock::now() + Duration{500}, [] {});
    events.wait();
    viewers_.remove_if([](const os::Descriptor& viewer) { return !viewer; });
  }

 private:
  static constexpr Duration kFirstPause = std::chrono::seconds{1};
  static constexpr Duration kLongestPause = std::chrono::minutes{1};

  void connect() {
    auto opened = SerialSession::open(console_.access, true, stop_);
    if (!opened) return lose(opened.error());
    session_ = std::move(*opened);
    opened_at_ = os::Clock::now();
    trouble_.clear();
    publish(note("connected"));
  }

  void lose(const Error& error) {
    if (session_ && os::Clock::now() > opened_at_ + kLongestPause) pause_ = kFirstPause;
    session_.reset();
    // A new password starts a new keeper.
    retry_at_ = os::Clock::now() + (error.kind == ErrorKind::Denied ? kPauseWhenRefused : pause_);
    pause_ = std::min(2 * pause_, kLongestPause);
    if (stop_.stop_requested() || std::exchange(trouble_, error.message) == error.message) return;
    spdlog::warn("no console of {}: {}", console_.files.machine, trouble_);
    publish(note("not connected: " + trouble_));
  }

  static std::string note(const std::string& text) {
    const Time now = std::chrono::floor<std::chrono::seconds>(wall_clock());
    return compose("\r\n[rota {}: {}]\r\n", format_rfc3339(now), text);
  }

  // A viewer that does not keep up is cut off, so that the log loses nothing.
  static void show(os::Descriptor& viewer, std::string_view text) {
    const ssize_t sent = ::send(viewer.get(), text.data(), text.size(), MSG_NOSIGNAL);
    if (sent != std::ssize(text)) viewer.reset();
  }

  void publish(std::string_view text) {
    const Result<void> logged = log_.append(text);
    if (!logged && std::exchange(can_log_, false)) spdlog::error("{}", logged.error().message);
    can_log_ = logged.has_value();
    for (os::Descriptor& viewer : viewers_) show(viewer, text);
  }

  void admit() {
    os::Descriptor viewer = os::accept_from(listener_.get());
    if (!viewer) return;
    viewers_.push_back(std::move(viewer));
    if (session_) return;
    show(viewers_.back(), note("not connected: " + trouble_));
    retry_at_ = os::Clock::now();
  }

  void take_keys(os::Descriptor& viewer) {
    std::array<char, 4096> keys{};
    const ssize_t size = ::read(viewer.get(), keys.data(), keys.size());
    if (size < 0 && errno == EAGAIN) return;
    if (size <= 0) return viewer.reset();
    if (session_) session_->type({keys.data(), static_cast<std::size_t>(size)});
  }

  void take_output() {
    const Result<std::string> text = session_->read();
    if (!text) return lose(text.error());
    if (!text->empty()) publish(*text);
  }

  const KeptConsole& console_;
  std::stop_token stop_;
  ConsoleLog log_;
  bool can_log_ = true;
  os::Descriptor listener_;
  std::list<os::Descriptor> viewers_;
  std::unique_ptr<SerialSession> session_;
  std::string trouble_;  // Why there is no session.
  os::Instant opened_at_;
  os::Instant retry_at_;
  Duration pause_ = kFirstPause;
};

}  // namespace

void keep_console(const std::stop_token& stop, const KeptConsole& console) {
  ConsoleKeeper keeper{console, stop};
  while (!stop.stop_requested()) keeper.turn();
}

}  // namespace rota::provision
