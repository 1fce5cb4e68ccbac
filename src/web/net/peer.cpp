#include "web/net/peer.h"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cerrno>

namespace rota::web {
namespace {

constexpr std::chrono::seconds kHeadTime{30};
constexpr std::chrono::seconds kLongestSilence{60};
constexpr std::chrono::seconds kLingerTime{2};
constexpr std::size_t kPeerBlock = 16384;

}  // namespace

void Peer::begin_head() {
  waiting_since_ = Clock::now();
  in_head_ = true;
}

void Peer::end_head() {
  in_head_ = false;
  waiting_since_ = Clock::time_point{};
}

bool Peer::wait(short events, Clock::time_point deadline) const {
  const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now());
  pollfd watched{.fd = socket_.get(), .events = events};
  return left.count() > 0 && ::poll(&watched, 1, static_cast<int>(left.count())) != 0;
}

bool Peer::wait_to_repeat(long result, short events, Clock::time_point deadline) const {
  if (!tls_) return result < 0 && (errno == EAGAIN || errno == EINTR) && wait(events, deadline);
  const int error = SSL_get_error(tls_.get(), static_cast<int>(result));
  ERR_clear_error();
  if (error != SSL_ERROR_WANT_READ && error != SSL_ERROR_WANT_WRITE) return false;
  return wait(error == SSL_ERROR_WANT_READ ? POLLIN : POLLOUT, deadline);
}

bool Peer::shake_hands(const TlsContext& context) {
  const Clock::time_point deadline = Clock::now() + kHeadTime;
  char first = 0;
  if (!wait(POLLIN, deadline) || ::recv(socket_.get(), &first, 1, MSG_PEEK) != 1) return false;
  if (first >= 'A' && first <= 'Z') {
    write(
        "HTTP/1.1 400 Bad Request\r\nContent-Type: text/plain\r\nConnection: close\r\n\r\n"
        "This port speaks TLS; write https:// in place of http://\n");
    return false;
  }
  tls_ = {SSL_new(context.get()), SSL_free};
  if (!tls_ || SSL_set_fd(tls_.get(), socket_.get()) != 1) return false;
  while (true) {
    const int result = SSL_accept(tls_.get());
    if (result == 1) return true;
    if (!wait_to_repeat(result, POLLIN, deadline)) return false;
  }
}

std::string_view Peer::read(std::size_t most) {
  if (taken_ == buffer_.size()) {
    const Clock::time_point deadline =
        in_head_ ? waiting_since_.load() + kHeadTime : Clock::now() + kLongestSilence;
    if (!in_head_) waiting_since_ = Clock::now();
    buffer_.resize(kPeerBlock);
    long count = 0;
    do {
      count = tls_ ? SSL_read(tls_.get(), buffer_.data(), kPeerBlock)
                   : ::recv(socket_.get(), buffer_.data(), kPeerBlock, 0);
    } while (count <= 0 && wait_to_repeat(count, POLLIN, deadline));
    buffer_.resize(static_cast<std::size_t>(std::max(count, 0L)));
    taken_ = 0;
    if (!in_head_) waiting_since_ = Clock::time_point{};
  }
  const std::string_view bytes = std::string_view{buffer_}.substr(taken_, most);
  taken_ += bytes.size();
  return bytes;
}

bool Peer::write(std::string_view bytes) {
  Clock::time_point deadline = Clock::now() + kLongestSilence;
  while (!bytes.empty()) {
    const auto size = static_cast<int>(std::min(bytes.size(), kPeerBlock));
    const long count = tls_ ? SSL_write(tls_.get(), bytes.data(), size)
                            : ::send(socket_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (count > 0) {
      bytes.remove_prefix(static_cast<std::size_t>(count));
      deadline = Clock::now() + kLongestSilence;
      continue;
    }
    if (!waiting_since()) waiting_since_ = Clock::now();
    if (!wait_to_repeat(count, POLLOUT, deadline)) return false;
  }
  if (!in_head_) waiting_since_ = Clock::time_point{};
  return true;
}

bool Peer::has_hung_up() const {
  pollfd watched{.fd = socket_.get(), .events = POLLRDHUP};
  return ::poll(&watched, 1, 0) > 0;
}

void Peer::finish() {
  begin_head();
  if (tls_) SSL_shutdown(tls_.get());
  ERR_clear_error();
  ::shutdown(socket_.get(), SHUT_WR);
  const Clock::time_point deadline = Clock::now() + kLingerTime;
  std::array<char, kPeerBlock> unwanted{};
  while (wait(POLLIN, deadline) && ::recv(socket_.get(), unwanted.data(), kPeerBlock, 0) > 0) {
  }
}

std::optional<Peer::Clock::time_point> Peer::waiting_since() const {
  const Clock::time_point since = waiting_since_;
  return since == Clock::time_point{} ? std::nullopt : std::optional{since};
}

void Peer::cut() { ::shutdown(socket_.get(), SHUT_RDWR); }

void Peer::cut_if_idle() {
  if (in_head_) cut();
}

}  // namespace rota::web
