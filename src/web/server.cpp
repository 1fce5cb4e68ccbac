#include "web/server.h"

#include <malloc.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <set>

#include "os/files.h"
#include "web/access/origins.h"
#include "web/access/places.h"
#include "web/access/sign_in.h"
#include "web/gate.h"
#include "web/log.h"
#include "web/net/connections.h"
#include "web/site.h"

namespace rota::web {
namespace {

// Gives how many connections it can afford. Each may have a child, with four descriptors.
std::size_t prepare_process() {
  constexpr rlim_t kMostConnections = 2048;
  constexpr rlim_t kDescriptorsEach = 6;
  os::fill_standard_descriptors();
  static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
  static_cast<void>(std::signal(SIGCHLD, SIG_DFL));
  // Otherwise each thread's arena would keep the memory of the largest answer that it has built.
  ::mallopt(M_ARENA_MAX, 2);
  ::mallopt(M_MMAP_THRESHOLD, 256 << 10);
  rlimit files{};
  ::getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = std::clamp(kMostConnections * kDescriptorsEach, files.rlim_cur, files.rlim_max);
  ::setrlimit(RLIMIT_NOFILE, &files);
  return std::min(kMostConnections, files.rlim_cur / kDescriptorsEach);
}

Result<wire::TcpListener> open_port(const wire::Address& address) {
  Result<wire::TcpListener> listener = wire::listen_tcp(address);
  if (listener) return listener;
  return fail(ErrorKind::System, "{}; choose another address or port with --listen, as in {}",
              listener.error().message, wire::format_address({"127.0.0.1", 0}));
}

bool is_wildcard(const std::string& host) { return host == "0.0.0.0" || host == "::"; }

SiteSettings site_settings(const client::KnownCluster& cluster, const ServerOptions& options,
                           const wire::TcpListener& listener) {
  // By the address that it got, since a name may stand for any.
  const bool loopback = is_loopback(wire::local_host(listener.socket.get()));
  SiteSettings settings{.cluster = cluster.name,
                        .socket = cluster.socket,
                        .personal = cluster.personal,
                        .url = options.url,
                        .listen_host = listener.address.host,
                        .port = listener.address.port,
                        .tls = !loopback || !options.tls.certificate.empty(),
                        .proxied = loopback && !options.url.empty(),
                        .is_public = options.is_public,
                        .max_upload_bytes = options.max_upload_bytes};
  if (settings.url.empty()) {
    const std::string host =
        is_wildcard(settings.listen_host) ? wire::guess_public_host() : settings.listen_host;
    settings.url = compose("{}://{}", settings.tls ? "https" : "http",
                           wire::format_address({host, settings.port}));
  }
  return settings;
}

Result<TlsFiles> certificate_files(const ServerOptions& options, const SiteSettings& settings,
                                   const std::string& folder) {
  if (!options.tls.certificate.empty()) return options.tls;
  std::set<std::string> hosts = {host_of(settings.url), wire::guess_public_host(), "localhost",
                                 "127.0.0.1"};
  for (const std::string& host : wire::dialable_hosts()) hosts.insert(host);
  return keep_self_signed(folder, {hosts.begin(), hosts.end()});
}

class WebServer {
 public:
  WebServer(SiteSettings settings, Tokens& tokens, const ServerPlace& place,
            std::size_t most_connections)
      : site_(std::move(settings), tokens),
        desk_(site_, place.sign_in_socket),
        connections_([this](const Request& request) { return gate_.answer(request); },
                     most_connections) {}

  Result<void> open(TlsFiles files, TlsContext tls) {
    files_ = std::move(files);
    connections_.use_tls(std::move(tls));
    return desk_.open();
  }

  std::string own_link() {
    const Result<SignInAnswer> answer = answer_sign_in(site_, ::geteuid(), {SignInAction::Link});
    return answer ? answer->secret : "";
  }

  void run(wire::Descriptor listener, os::SignalReader& signals) {
    os::Instant next_round = os::Clock::now();
    while (running_) {
      os::PollSet polls;
      polls.watch(listener.get(), POLLIN, [&] { connections_.accept_from(listener.get()); });
      polls.watch(signals.descriptor(), POLLIN, [&] { hear(signals); });
      polls.at(next_round, [&] {
        next_round = os::Clock::now() + std::chrono::seconds{1};
        keep_house();
      });
      polls.wait();
    }
    listener = wire::Descriptor{};
    wind_down();
  }

 private:
  void hear(os::SignalReader& signals) {
    while (const auto received = signals.next()) {
      // A terminal that closes sends HUP too, and then the server goes with it.
      if (received->signal != SIGHUP || had_terminal_) {
        running_ = false;
      } else if (site_.settings.tls) {
        reload_certificate();
      }
    }
  }

  void reload_certificate() {
    const Result<TlsContext> tls = load_tls(files_);
    if (tls) connections_.use_tls(*tls);
    log_line(tls ? "the certificate has been read again"
                 : "the old certificate stays: " + tls.error().message);
  }

  void keep_house() {
    connections_.tidy();
    if (site_.settings.personal && ::access(site_.settings.socket.c_str(), F_OK) != 0) {
      log_line("the cluster has stopped, and so does its web server");
      running_ = false;
    }
  }

  void wind_down() {
    constexpr std::chrono::seconds kStep{3};
    connections_.stop();
    for (const int signal : {SIGTERM, SIGKILL}) {
      if (connections_.wait_for_all(kStep)) return;
      connections_.cut_all();
      site_.children.signal_all(signal);
    }
    if (connections_.wait_for_all(kStep)) return;
    log_line("some requests hang, and are left behind");
    std::_Exit(1);
  }

  Site site_;
  Gate gate_{site_, api_routes()};
  SignInDesk desk_;
  Connections connections_;
  TlsFiles files_;
  bool had_terminal_ = ::isatty(STDERR_FILENO) == 1;
  bool running_ = true;
};

}  // namespace

Result<void> serve(const client::KnownCluster& cluster, const ServerOptions& options,
                   const std::function<void(const ServerStart&)>& announce) {
  // An installed cluster's agent may be about to start.
  const std::string sign = cluster.personal ? cluster.socket : os::parent_path(cluster.socket);
  if (::access(sign.c_str(), F_OK) != 0) {
    return fail(ErrorKind::Unavailable,
                "no cluster runs here, since there is no {}; start one with `rota up`",
                cluster.socket);
  }
  const std::size_t most_connections = prepare_process();
  Result<os::SignalReader> signals = os::SignalReader::open({SIGTERM, SIGINT, SIGHUP});
  if (!signals) return pass_on(signals);
  const Result<ServerPlace> place = make_server_place(cluster);
  if (!place) return pass_on(place);
  const Result<os::Descriptor> lock = os::lock_file(place->folder + "/lock");
  if (!lock && lock.error().kind == ErrorKind::WrongState) {
    return fail(ErrorKind::WrongState,
                "a web server for {} already runs; `rota web login` prints a link to it",
                cluster.name);
  }
  if (!lock) return pass_on(lock);
  Tokens tokens{place->folder + "/tokens", options.longest_token_life};
  if (Result<void> loaded = tokens.load(); !loaded) return loaded;
  Result<wire::TcpListener> listener = open_port(options.listen);
  if (!listener) return pass_on(listener);

  SiteSettings settings = site_settings(cluster, options, *listener);
  if (settings.tls && !settings.url.starts_with("https:"))
    return fail("--url says http, but this server speaks TLS; write https");
  const Result<TlsFiles> files =
      settings.tls ? certificate_files(options, settings, place->folder) : TlsFiles{};
  const Result<TlsContext> tls = settings.tls ? files.and_then(load_tls) : TlsContext{};
  if (!tls) return pass_on(tls);
  if (settings.tls && options.tls.certificate.empty()) settings.pin = certificate_pin(*tls);

  WebServer server{settings, tokens, *place, most_connections};
  if (Result<void> opened = server.open(*files, *tls); !opened) return opened;
  announce(
      {compose("{}://{}", settings.tls ? "https" : "http", wire::format_address(listener->address)),
       settings.url, settings.pin, options.make_first_link ? server.own_link() : ""});
  server.run(std::move(listener->socket), *signals);
  return {};
}

}  // namespace rota::web
