#include "cli/session/local_display.h"

#include <sys/socket.h>
#include <sys/un.h>

#include <cstdlib>
#include <cstring>

#include "cli/session/host_addresses.h"
#include "model/text.h"
#include "os/files.h"
#include "os/machine.h"

namespace rota::cli {
namespace {

os::Descriptor connect_stream(int family, const void* address, std::size_t size) {
  os::Descriptor socket{::socket(family, SOCK_STREAM | SOCK_CLOEXEC, 0)};
  const auto* place = static_cast<const sockaddr*>(address);
  if (socket && ::connect(socket.get(), place, static_cast<socklen_t>(size)) == 0) return socket;
  return {};
}

// The abstract name reaches the server also from a job's own /tmp.
os::Descriptor connect_to_own_server(std::uint32_t number) {
  const std::string path = compose("/tmp/.X11-unix/X{}", number);
  for (const std::string& name : {path, '\0' + path}) {
    sockaddr_un address{.sun_family = AF_UNIX};
    std::memcpy(&address.sun_path, name.data(), name.size());
    if (auto socket =
            connect_stream(AF_UNIX, &address, offsetof(sockaddr_un, sun_path) + name.size()))
      return socket;
  }
  return {};
}

struct ServerLink {
  os::Descriptor socket;
  std::string host;  // As authority files have it.
};

Result<ServerLink> connect_to_server(const launch::DisplayName& name) {
  if (name.host.empty()) {
    if (auto socket = connect_to_own_server(name.number))
      return ServerLink{std::move(socket), os::host_name()};
  }
  const auto port = static_cast<std::uint16_t>(launch::kFirstX11Port + name.number);
  for (const HostAddress& address : addresses_of(name.host, port)) {
    if (auto socket = connect_stream(address.storage.ss_family, &address.storage, address.size))
      return ServerLink{std::move(socket),
                        address.is_loopback() ? os::host_name() : address.bytes()};
  }
  return fail(ErrorKind::Unavailable,
              "no X server answers at {}:{}; check DISPLAY, or log in with `ssh -X`",
              printable(name.host), name.number);
}

std::string own_authority_file() {
  const char* named = std::getenv("XAUTHORITY");
  const char* home = std::getenv("HOME");
  const std::string path =
      named != nullptr ? named : compose("{}/.Xauthority", home != nullptr ? home : "");
  return os::read_file(path).value_or("");
}

}  // namespace

Result<LocalDisplay> LocalDisplay::open() {
  const char* text = std::getenv("DISPLAY");
  if (text == nullptr || *text == '\0')
    return fail("there is no display to forward, since DISPLAY is not set; log in with `ssh -X`");
  LocalDisplay display;
  const Result<launch::DisplayName> name = launch::parse_display(text);
  const Result<ServerLink> link = name.and_then(connect_to_server);
  if (!link) return pass_on(link);
  display.name_ = *name;
  display.real_ = launch::find_cookie(own_authority_file(), link->host, name->number);
  constexpr std::size_t kCookieBytes = 16;
  while (display.offered_.size() < kCookieBytes)
    display.offered_ += static_cast<char>(os::random_number());
  return display;
}

Result<void> LocalDisplay::admit(Node& node, const launch::Forwarded& part) {
  std::string& bytes = node.unproven[part.connection];
  bytes += part.bytes;
  Result<std::optional<std::string>> first = launch::exchange_cookie(bytes, offered_, real_);
  if (first && !*first && !part.bytes.empty()) return {};
  node.unproven.erase(part.connection);
  node.decided.insert(part.connection);
  if (!first) return pass_on(first);
  if (!*first) return {};
  Result<ServerLink> link = connect_to_server(name_);
  if (!link) return pass_on(link);
  node.relay.add(part.connection, std::move(link->socket));
  node.relay.take({part.connection, std::move(**first)});
  return {};
}

Result<void> LocalDisplay::take(std::size_t node, const launch::Forwarded& part, const Send& send) {
  auto found = nodes_.find(node);
  if (found == nodes_.end()) {
    launch::X11Relay relay{[send, node](launch::Forwarded reply) { send(node, std::move(reply)); }};
    found = nodes_.emplace(node, Node{std::move(relay)}).first;
  }
  if (found->second.decided.contains(part.connection)) {
    found->second.relay.take(part);
    return {};
  }
  Result<void> admitted = admit(found->second, part);
  if (!admitted) send(node, {part.connection, ""});
  return admitted;
}

void LocalDisplay::watch(os::PollSet& events, bool congested) {
  for (auto& [index, node] : nodes_) node.relay.watch(events, congested);
}

}  // namespace rota::cli
