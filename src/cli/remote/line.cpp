#include "cli/remote/line.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <thread>

#include "web/commands/channel.h"
#include "web/remote/api_calls.h"

namespace rota::cli::remote {
namespace {

using namespace std::chrono_literals;

constexpr Duration kRequestTime = 30s;  // The server answers within twenty seconds.

// False leaves the cause in errno.
bool print_all(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(descriptor, bytes.data(), bytes.size());
    if (count >= 0) bytes.remove_prefix(static_cast<std::size_t>(count));
    if (count >= 0 || errno == EINTR) continue;
    if (errno != EAGAIN) return false;
    pollfd room{.fd = descriptor, .events = POLLOUT};
    ::poll(&room, 1, -1);
  }
  return true;
}

Failure lost_track(const Error& cause) {
  return fail(cause.kind,
              "{}\nrota: the command may have taken effect; look with `rota queue` before you "
              "repeat it",
              cause.message);
}

}  // namespace

Line::Line(const web::Endpoint& endpoint, Duration patience)
    : server_(endpoint, kRequestTime),
      patience_(std::clamp<Duration>(patience, 5s, 1h)),
      news_(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {}

template <typename Request>
auto Line::insist(const Request& request) -> decltype(request()) {
  auto answer = request();
  const auto until = std::chrono::steady_clock::now() + patience_;
  for (Duration pause = 50ms; !answer && answer.error().kind == ErrorKind::Unavailable &&
                              std::chrono::steady_clock::now() < until;
       pause = std::min<Duration>(2 * pause, 1s)) {
    cut_off_ = true;
    std::this_thread::sleep_for(pause);
    answer = request();
  }
  cut_off_ = false;
  return answer;
}

Result<void> Line::open() {
  const auto ask = [this] { return web::open_command(server_, patience_); };
  Result<std::string> id = ask();
  // A busy server is waited for, but a wrong address is not.
  if (!id && id.error().kind == ErrorKind::Unavailable && server_.was_answered()) id = insist(ask);
  return id.map([this](const std::string& opened) { id_ = opened; });
}

Result<void> Line::send_bytes(web::HttpClient& server, std::string_view bytes) {
  do {
    const std::string piece{bytes.substr(0, web::kMostChannelBytes / 4)};
    sending_ = true;
    auto sent = insist([&] { return web::send_to_command(server, id_, sent_, piece); });
    sending_ = false;
    if (!sent) return sent;
    sent_ += piece.size();
    bytes.remove_prefix(piece.size());
  } while (!bytes.empty());
  return {};
}

void Line::begin(const Begin& begin) {
  std::thread{[this, first = framed(begin)] {
    if (const Result<void> sent = send_bytes(server_, first); !sent)
      return conclude(lost_track(sent.error()));
    std::thread{[this] { keep_sending(); }}.detach();
    Result<ExitStatus> outcome = keep_receiving();
    ended_ = true;
    if (server_.was_answered()) web::close_command(server_, id_);
    conclude(std::move(outcome));
  }}.detach();
}

void Line::send(const ToKeeper& message) {
  const std::scoped_lock lock{mutex_};
  queue_ += framed(message);
  queued_.notify_one();
}

// With nothing to say it sends nothing, which renews the lease while the output is held up.
void Line::keep_sending() {
  std::optional<web::HttpClient> server;
  while (true) {
    std::unique_lock lock{mutex_};
    queued_.wait_for(lock, patience_ / 4, [this] { return !queue_.empty(); });
    const std::string bytes = std::exchange(queue_, {});
    lock.unlock();
    if (bytes.empty() && !printing_) continue;
    if (!server) server.emplace(server_.endpoint(), kRequestTime);
    const Result<void> sent = send_bytes(*server, bytes);
    if (ended_) return;
    if (!sent) return conclude(lost_track(sent.error()));
  }
}

std::optional<Result<ExitStatus>> Line::take(const FromKeeper& message) {
  if (const auto* ended = std::get_if<Ended>(&message)) return ended->exit;
  if (const auto* taken = std::get_if<Taken>(&message)) {
    taken_ = taken->bytes;
    ::eventfd_write(news_.get(), 1);
    return std::nullopt;
  }
  const auto& printed = std::get<Printed>(message);
  const bool is_output = printed.outlet == Outlet::Output;
  printing_ = true;
  const bool whole = print_all(is_output ? STDOUT_FILENO : STDERR_FILENO, printed.bytes);
  printing_ = false;
  if (whole || !is_output) return std::nullopt;
  if (errno == EPIPE) return ExitStatus{.signal = SIGPIPE};
  return fail_errno("the output is incomplete");
}

Result<ExitStatus> Line::keep_receiving() {
  std::string stream;
  for (std::uint64_t offset = 0;;) {
    const auto bytes = insist([&] { return web::receive_from_command(server_, id_, offset); });
    if (!bytes) return lost_track(bytes.error());
    if (!*bytes) return lost_track({"the command was stopped on the cluster"});
    offset += (*bytes)->size();
    stream += **bytes;
    while (true) {
      const Result<std::optional<FromKeeper>> message = take_message<FromKeeper>(stream);
      if (!message) return lost_track({"the server's answer makes no sense"});
      if (!*message) break;
      if (auto outcome = take(**message)) return std::move(*outcome);
    }
  }
}

void Line::conclude(Result<ExitStatus> outcome) {
  const std::scoped_lock lock{mutex_};
  if (!outcome_) outcome_ = std::move(outcome);
  ::eventfd_write(news_.get(), 1);
}

std::optional<Result<ExitStatus>> Line::outcome() {
  const std::scoped_lock lock{mutex_};
  return outcome_;
}

void Line::hang_up() const {
  web::HttpClient server{server_.endpoint(), 2s};
  web::close_command(server, id_);
}

}  // namespace rota::cli::remote
