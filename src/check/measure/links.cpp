// The task that times TCP between pairs of nodes.
#include <netinet/in.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <thread>

#include "check/measure/lines.h"
#include "check/measure/tasks.h"
#include "check/probe/sockets.h"
#include "model/text.h"

namespace rota::check::measure {
namespace {

constexpr Duration kLinkPatience = std::chrono::seconds{20};
constexpr std::size_t kRoundTrips = 101;

enum class Way : std::uint8_t { Out, In };

bool transfer(int socket, Way way, std::uint64_t bytes) {
  thread_local std::array<char, std::size_t{1} << 18U> block{};
  while (bytes > 0) {
    const std::size_t size = std::min<std::uint64_t>(bytes, block.size());
    const ssize_t moved = way == Way::Out ? ::send(socket, block.data(), size, MSG_NOSIGNAL)
                                          : ::recv(socket, block.data(), size, 0);
    if (moved <= 0) return false;
    bytes -= static_cast<std::uint64_t>(moved);
  }
  return true;
}

// The seconds from sending so much until so much has come back. Negative if the link broke.
double exchange(int socket, std::uint64_t out, std::uint64_t in) {
  const auto start = std::chrono::steady_clock::now();
  if (!transfer(socket, Way::Out, out) || !transfer(socket, Way::In, in)) return -1;
  return std::chrono::duration<double>{std::chrono::steady_clock::now() - start}.count();
}

// The bytes out and in of each exchange, as the caller sees them.
std::vector<std::pair<std::uint64_t, std::uint64_t>> exchanges(std::uint64_t bytes) {
  std::vector<std::pair<std::uint64_t, std::uint64_t>> all(kRoundTrips, {1, 1});
  all.insert(all.end(), {{bytes, 1}, {1, bytes}});
  return all;
}

void serve_callers(int listener, const std::string& key, std::uint64_t bytes) {
  while (true) {
    const os::Descriptor caller{::accept4(listener, nullptr, nullptr, SOCK_CLOEXEC)};
    if (!caller && errno == ECONNABORTED) continue;
    if (!caller) return;
    probe::limit_waits(caller.get(), kLinkPatience);
    std::string offered(key.size(), '\0');
    ::recv(caller.get(), offered.data(), offered.size(), MSG_WAITALL);
    if (offered != key) continue;
    for (const auto& [in, out] : exchanges(bytes)) {
      if (!transfer(caller.get(), Way::In, in) || !transfer(caller.get(), Way::Out, out)) break;
    }
  }
}

Result<std::string> time_link(const std::string& address, const std::string& port,
                              const std::string& key, std::uint64_t bytes) {
  const Result<os::Descriptor> link = probe::connect_to(address, port, kLinkPatience);
  if (!link) return pass_on(link);
  ::send(link->get(), key.data(), key.size(), MSG_NOSIGNAL);
  std::vector<double> times;
  for (const auto& [out, in] : exchanges(bytes)) {
    times.push_back(exchange(link->get(), out, in));
    if (times.back() < 0) return fail("the connection to {} stalled or broke", address);
  }
  const double slower = std::max(times[kRoundTrips], times[kRoundTrips + 1]);
  times.resize(kRoundTrips);
  std::ranges::sort(times);
  return compose("{} {}", static_cast<double>(bytes) / slower, times[kRoundTrips / 2] / 2);
}

// Listening on a socket that is not bound takes a free port, on every address.
Result<os::Descriptor> listen_anywhere() {
  os::Descriptor listener{::socket(AF_INET6, SOCK_STREAM | SOCK_CLOEXEC, 0)};
  const int off = 0;
  if (listener) ::setsockopt(listener.get(), IPPROTO_IPV6, IPV6_V6ONLY, &off, sizeof off);
  if (!listener) listener.reset(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (!listener || ::listen(listener.get(), 8) != 0) return fail_errno("cannot listen");
  return listener;
}

}  // namespace

Result<void> measure_links(const std::string& node, std::uint64_t bytes) {
  const std::string key = read_line(STDIN_FILENO).value_or("");
  if (key.empty()) return fail("it was given no key");
  const Result<os::Descriptor> listener = listen_anywhere();
  if (!listener) return pass_on(listener);
  sockaddr_in6 own{};  // IPv4's form has its port in the same place.
  socklen_t size = sizeof own;
  ::getsockname(listener->get(), reinterpret_cast<sockaddr*>(&own), &size);
  const std::jthread server{serve_callers, listener->get(), key, bytes};
  say(node, compose("port {}", ntohs(own.sin6_port)));
  while (const std::optional<std::string> line = read_line(STDIN_FILENO)) {
    const std::vector<std::string_view> words = split(*line, ' ');
    if (words.size() != 4 || words[0] != node) continue;
    const auto timed = time_link(std::string{words[2]}, std::string{words[3]}, key, bytes);
    say(node, compose("{} {}", words[1], timed ? *timed : "error " + timed.error().message));
  }
  ::shutdown(listener->get(), SHUT_RDWR);  // Ends the server's wait.
  return {};
}

}  // namespace rota::check::measure
