// How a Connection carries one call through outages. The calls are in connection_calls.cpp.
#include "client/connection.h"

#include <poll.h>
#include <sys/random.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdio>
#include <cstdlib>

#include "client/clusters.h"
#include "model/limits.h"
#include "model/time_text.h"
#include "wire/local_messages.h"

namespace rota::client {
namespace {

using namespace std::chrono_literals;

constexpr Duration kDefaultPatience = 60s;
// Even an impatient caller lets a busy controller finish a commit.
constexpr Duration kLeastAnswerTime = 3s;
constexpr Duration kQuietOutage = 2s;
// Room for what the agent adds when it passes a request on.
constexpr std::size_t kEnvelopeBytes = 4096;

std::string frame_for(const wire::Request& request) {
  return wire::encode(wire::LocalCall{wire::ControllerCall{wire::encode(request)}});
}

// The cheapest question that only a working controller can answer.
std::string probe_frame() { return frame_for(wire::ListRequest{{.filter = {.refs = {JobRef{}}}}}); }

Duration retry_delay(std::uint32_t attempts) {
  return Duration{5} * (1U << std::min(attempts, 6U));
}

bool is_open_ended(const wire::Request& request) {
  if (const auto* operation = std::get_if<wire::OperationRequest>(&request)) {
    return !operation->name.empty();
  }
  return std::holds_alternative<wire::AwaitRequest>(request);
}

// That is all that a released controller says of a request which came after its time. The text is
// a copy on purpose: it must stay as released, whatever model/codec.h comes to say.
Failure refusal_in_words(const Error& error) {
  if (error.message != "the data does not have the expected form") return Failure{error};
  return fail(ErrorKind::WrongState,
              "the cluster's controller is older than this command, and does not know the request; "
              "ask an admin to upgrade the head");
}

Failure no_cluster_at(const std::string& socket) {
  const std::vector<Installation> installed = installations();
  const auto own = std::ranges::find(installed, socket, &Installation::socket);
  if (own != installed.end()) {
    return fail(ErrorKind::Unavailable,
                "this host's agent for the cluster {} is not running; ask an admin to start it",
                own->name());
  }
  std::string_view otherwise = ::geteuid() == 0 ? ", or set one up with `rota init`" : "";
  if (!installed.empty()) otherwise = ", or give --cluster one that `rota clusters` lists";
  return fail(ErrorKind::Unavailable, "no cluster is running; start one with `rota up`{}",
              otherwise);
}

}  // namespace

std::string random_key() {
  std::array<std::uint64_t, 2> bits{};
  if (::getrandom(bits.data(), sizeof bits, 0) != sizeof bits) {
    const auto now = std::chrono::system_clock::now().time_since_epoch();
    bits = {static_cast<std::uint64_t>(now.count()), static_cast<std::uint64_t>(::getpid())};
  }
  return compose("{:016x}{:016x}", bits[0], bits[1]);
}

Result<Connection> Connection::open() {
  Duration patience = kDefaultPatience;
  if (const char* text = std::getenv("ROTA_TIMEOUT"); text != nullptr && *text != '\0') {
    const Result<Duration> parsed = parse_duration(text, BareNumber::Seconds);
    if (!parsed) return fail("ROTA_TIMEOUT: {}", parsed.error().message);
    patience = *parsed;
  }
  Result<std::string> socket = chosen_socket();
  if (!socket) return pass_on(socket);
  return Connection{std::move(*socket), patience};
}

Connection::Connection(std::string socket_path, Duration patience)
    : socket_path_(std::move(socket_path)), patience_(patience) {}

void Connection::begin(const wire::Request& request) {
  // The answer to an abandoned call must not be taken for this one's.
  if (call_.sent) socket_.reset();
  call_ = Call{.frame = frame_for(request), .open_ended = is_open_ended(request)};
}

Result<void> Connection::send_attempt() {
  if (call_.frame.size() + kEnvelopeBytes > kMaxMessageBytes) {
    return fail("the request is past the limit of {} MiB for one message; split it",
                kMaxMessageBytes >> 20U);
  }
  if (!socket_) {
    Result<wire::FrameSocket> socket = wire::FrameSocket::connect(socket_path_);
    if (!socket && socket.error().kind == ErrorKind::NotFound) {
      if (found_socket_) return fail(ErrorKind::Unavailable, "{} is gone", socket_path_);
      return no_cluster_at(socket_path_);
    }
    found_socket_ = true;
    if (!socket) return pass_on(socket);
    socket_ = std::move(*socket);
  }
  call_.sent = true;
  ++call_.attempts;
  call_.answer_by.reset();
  if (!call_.open_ended || call_.probing) {
    const Clock::time_point now = Clock::now();
    call_.answer_by =
        std::max(call_.outage_since.value_or(now) + patience_, now + kLeastAnswerTime);
  }
  // Queued, because a blocking send to a stopped agent would outlast any time-out.
  socket_->queue(call_.probing ? probe_frame() : call_.frame);
  return {};
}

Result<std::optional<wire::Response>> Connection::take_response(wire::FrameSocket& socket) {
  if (auto flushed = socket.flush(); !flushed) return pass_on(flushed);
  const Result<std::optional<std::string>> frame = socket.try_receive();
  if (!frame) return pass_on(frame);
  if (!*frame) {
    if (!call_.answer_by || Clock::now() < *call_.answer_by) return std::nullopt;
    call_.outage_since = Clock::now() - patience_;
    return fail(ErrorKind::Unavailable, "no answer came");
  }
  Result<wire::Response> response = wire::decode_response(**frame);
  if (!response) return pass_on(response);
  const auto* page = std::get_if<wire::JobPage>(&*response);
  call_.sent = page != nullptr && page->more;
  call_.answer_by = Clock::now() + std::max(patience_, kLeastAnswerTime);
  if (const Error* error = std::get_if<Error>(&*response)) return refusal_in_words(*error);
  return std::move(*response);
}

Result<void> Connection::retry_later(const Error& cause) {
  socket_.reset();
  call_.sent = false;
  if (cause.kind != ErrorKind::Unavailable || !found_socket_) return Failure{cause};
  const Clock::time_point now = Clock::now();
  const Clock::time_point since = call_.outage_since.value_or(now);
  if (now - since >= patience_) {
    return fail(ErrorKind::Unavailable,
                "the cluster has not answered for {} ({}); check that it is running, or raise "
                "ROTA_TIMEOUT",
                format_duration(patience_), cause.message);
  }
  if (now - since >= kQuietOutage && !call_.announced && ::isatty(STDERR_FILENO) == 1) {
    call_.announced = true;
    static_cast<void>(std::fputs("rota: the cluster is not answering; still trying\n", stderr));
  }
  call_.outage_since = since;
  call_.probing = call_.open_ended;
  call_.retry_at = now + retry_delay(call_.failures++);
  return {};
}

// Gives a response if one has arrived, and a failure only if it is final.
Result<std::optional<wire::Response>> Connection::advance() {
  if (!call_.sent) {
    if (Clock::now() < call_.retry_at) return std::nullopt;
    if (const Result<void> sent = send_attempt(); !sent) {
      if (auto retry = retry_later(sent.error()); !retry) return pass_on(retry);
    }
  }
  if (!socket_) return std::nullopt;
  Result<std::optional<wire::Response>> response = take_response(*socket_);
  if (!response) {
    if (auto retry = retry_later(response.error()); !retry) return pass_on(retry);
    return std::nullopt;
  }
  if (!*response || !call_.probing) return response;
  call_.probing = false;
  call_.outage_since.reset();
  return std::nullopt;
}

int Connection::descriptor() const { return socket_ && call_.sent ? socket_->descriptor() : -1; }

int Connection::poll_timeout() const {
  const std::optional<Clock::time_point> wake = call_.sent ? call_.answer_by : call_.retry_at;
  if (!wake) return -1;
  const Duration left = std::chrono::ceil<Duration>(*wake - Clock::now());
  return static_cast<int>(std::clamp<std::int64_t>(left.count(), 0, INT_MAX));
}

Result<wire::Response> Connection::next_response() {
  while (true) {
    Result<std::optional<wire::Response>> response = advance();
    if (!response) return pass_on(response);
    if (std::optional<wire::Response>& arrived = *response) return std::move(*arrived);
    pollfd watched{.fd = descriptor(), .events = POLLIN};
    if (socket_ && socket_->unsent_bytes() > 0) watched.events |= POLLOUT;
    ::poll(&watched, 1, poll_timeout());
  }
}

Failure Connection::unexpected_answer() {
  return fail(ErrorKind::System,
              "the cluster gave an answer of the wrong kind; check that `rota` and `rotad` are "
              "of the same release");
}

void Connection::begin_await(const wire::AwaitRequest& request) { begin(request); }

Result<std::optional<JobView>> Connection::continue_await() {
  Result<std::optional<wire::Response>> response = advance();
  if (!response) return pass_on(response);
  std::optional<wire::Response>& arrived = *response;
  if (!arrived) return std::nullopt;
  if (auto* view = std::get_if<JobView>(&*arrived)) return std::move(*view);
  return unexpected_answer();
}

}  // namespace rota::client
