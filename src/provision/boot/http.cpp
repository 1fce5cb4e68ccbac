#include "provision/boot/http.h"

#include <fcntl.h>
#include <httplib.h>
#include <spdlog/spdlog.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <thread>

#include "client/fleet/fleet.h"
#include "model/text.h"
#include "os/files.h"
#include "provision/boot/downloads.h"
#include "provision/boot/ipxe.h"
#include "provision/boot/network.h"
#include "wire/net/joining.h"

namespace rota::provision {
namespace {

using httplib::Request;
using httplib::Response;

constexpr std::size_t kShortRequests = 32;  // At once, beside the downloads.
constexpr std::size_t kLongestShortPart = std::size_t{1} << 20U;
constexpr std::size_t kChunkBytes = std::size_t{256} << 10U;
constexpr std::size_t kLongestReport = 2048;
constexpr int kFirstUserPort = 1024;

// `rota init` was told the address by which other hosts reach the head, which this network may
// not have. The result is "HEAD TOKEN".
Result<std::string> join_words(std::string line, const std::string& head) {
  std::erase(line, '\'');
  const std::vector<std::string_view> words = split(line, ' ');
  if (words.size() < 4) return fail("the controller gave no token");
  Result<wire::Invitation> invitation =
      wire::parse_invitation(std::string{words[2]}, std::string{words[3]});
  if (!invitation) return pass_on(invitation);
  if (!invitation->standbys.empty()) return compose("{} {}", words[2], words[3]);
  invitation->head.host = head;
  return compose("{} {}", wire::format_address(invitation->head), words[3]);
}

Result<void> send_stored(const StoredFile& file, Response& response,
                         std::function<void(bool)> when_sent) {
  Result<os::Descriptor> opened = os::open_file(file.path, O_RDONLY);
  if (!opened) return pass_on(opened);
  const auto source = std::make_shared<os::Descriptor>(std::move(*opened));
  response.set_content_provider(
      file.size, "application/octet-stream",
      [source](std::size_t offset, std::size_t length, httplib::DataSink& sink) {
        std::vector<char> chunk(std::min(length, kChunkBytes));
        const ssize_t got =
            ::pread(source->get(), chunk.data(), chunk.size(), static_cast<off_t>(offset));
        return got > 0 && sink.write(chunk.data(), static_cast<std::size_t>(got));
      },
      std::move(when_sent));
  return {};
}

// iPXE then asks again by itself.
void put_off(Response& response) {
  response.status = 503;
  response.set_header("Retry-After", "5");
}

// A user's request looks like iPXE's, but iPXE never runs beside the machine's agent. After a reset
// the agent's connection lasts until it is found dead, and the boot waits for that.
Result<void> check_may_have_payload(client::Connection& cluster, const Machine& machine) {
  if (machine.payload.empty()) return {};
  const Result<std::vector<client::FleetHost>> hosts = client::fleet_hosts(cluster);
  if (!hosts) return pass_on(hosts);
  const auto host = std::ranges::find(*hosts, machine.name, &client::FleetHost::name);
  if (host == hosts->end() || !host->connected) return {};
  return fail(ErrorKind::WrongState,
              "{0} asked for its payload while its agent was connected; it gets it after `rota "
              "power reset {0}`, or another reboot",
              machine.name);
}

class HttpBootServer final : public BootServer {
 public:
  HttpBootServer(std::string address, const std::string& socket, Boots& boots)
      : address_(std::move(address)), socket_(socket), status_(socket), boots_(boots) {
    route();
  }
  HttpBootServer(const HttpBootServer&) = delete;
  HttpBootServer& operator=(const HttpBootServer&) = delete;

  ~HttpBootServer() override {
    if (!thread_.joinable()) return;
    // stop() does nothing to a server that has yet to begin.
    while (!server_.is_running() && !has_ended_) std::this_thread::yield();
    server_.stop();
    thread_.join();
  }

  Result<void> listen(std::uint16_t port) {
    int listener = -1;
    server_.set_socket_options([&listener](int socket) {
      const int yes = 1;  // The library's SO_REUSEPORT would share the port with another server.
      ::setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
      listener = socket;
    });
    if (!server_.bind_to_port(address_, port)) {
      return fail(ErrorKind::System,
                  "cannot listen on {}:{}; give the interface that address, and check with `ss "
                  "-ltnp` that the port is free",
                  address_, port);
    }
    ::listen(listener, SOMAXCONN);  // The library's queue holds five, and a rack boots at once.
    thread_ = std::thread{[this] {
      server_.listen_after_bind();
      has_ended_ = true;
    }};
    return {};
  }

  void know(const std::vector<Machine>& machines) override {
    const std::scoped_lock lock{mutex_};
    callers_.clear();
    for (const Machine& machine : machines)
      callers_[machine.address] = {machine.name, machine.armed_until};
  }

 private:
  struct Caller {
    std::string name;
    std::optional<Time> armed_until;
  };
  using Step = Result<void> (HttpBootServer::*)(const Boot&, const Request&, Response&);

  void route() {
    server_.new_task_queue = [] {
      return new httplib::ThreadPool(Downloads::kMost + kShortRequests);
    };
    server_.set_payload_max_length(kLongestReport);
    server_.set_keep_alive_max_count(1);
    server_.set_write_timeout(60);  // A node may be slow to take what it asked for.
    server_.Get("/time", [](const Request& /*request*/, Response& response) {
      response.set_content(std::to_string(std::time(nullptr)), "text/plain");
    });
    server_.Get("/why", [this](const Request& request, Response& response) {
      const std::string name = caller_of(request).name;
      response.set_content(name.empty() ? stranger(request).value().message : status_.failure(name),
                           "text/plain");
    });
    server_.Get("/armed", [this](const Request& request, Response& response) {
      const bool armed = caller_of(request).armed_until.value_or(Time{}) > wall_clock();
      response.set_content(armed ? "yes" : "no", "text/plain");
    });
    server_.Get("/boot.ipxe", [this](const Request& request, Response& response) {
      // A failure is a script too: iPXE would show only a number.
      const Result<std::string> script = begin_boot(request);
      if (!script) note_failure(request, script.error().message);
      if (!script && script.error().kind == ErrorKind::WrongState) put_off(response);
      response.set_content(script ? *script : failure_script(script.error().message), "text/plain");
    });
    const std::string boot = "/boots/([0-9a-f]{32})/";
    server_.Get(boot + "([a-z0-9]{1,16})", step(&HttpBootServer::send_part));
    server_.Post(boot + "claim", step(&HttpBootServer::send_secrets));
    server_.Post(boot + "started", step(&HttpBootServer::hear_start));
    server_.Post(boot + "failed", step(&HttpBootServer::hear_failure));
  }

  httplib::Server::Handler step(Step serve) {
    return [this, serve](const Request& request, Response& response) {
      const Result<void> served = find_boot(request).and_then(
          [&](const auto& boot) { return (this->*serve)(*boot, request, response); });
      if (served) return;
      const ErrorKind kind = served.error().kind;
      response.status = kind == ErrorKind::Denied ? 403 : 500;
      if (kind == ErrorKind::NotFound) response.status = 404;
      response.set_content(served.error().message, "text/plain");
      note_failure(request, served.error().message);
    };
  }

  static Failure stranger(const Request& request) {
    return fail(ErrorKind::Denied, "no machine has the address {}; add it with `rota node add`",
                request.remote_addr);
  }

  // With no name if it is a stranger.
  Caller caller_of(const Request& request) {
    const std::scoped_lock lock{mutex_};
    const auto found = callers_.find(request.remote_addr);
    return found == callers_.end() ? Caller{} : found->second;
  }

  void note_failure(const Request& request, const std::string& cause) {
    if (const std::string name = caller_of(request).name; !name.empty())
      status_.set_failure(name, cause);
  }

  client::Connection controller() const { return {socket_, kBootPatience}; }

  Result<std::string> begin_boot(const Request& request) {
    // Afresh, so that a boot never gets what an admin has just replaced.
    client::Connection cluster = controller();
    const Result<Site> site = read_site(cluster);
    if (!site) return pass_on(site);
    know(site->machines);
    const Machine* machine = site->find(request.remote_addr);
    if (machine == nullptr) return stranger(request);
    if (const auto down = check_may_have_payload(cluster, *machine); !down) return pass_on(down);
    const auto boot = check_bootable(*machine, boot_settings(site->settings)).and_then([&] {
      return boots_.begin(*site, *machine);
    });
    if (!boot) return fail("{} cannot boot: {}", machine->name, boot.error().message);
    spdlog::info("{} is given {}", machine->name, (*boot)->given);
    status_.set_failure(machine->name, "");
    return (*boot)->script;
  }

  Result<std::shared_ptr<const Boot>> find_boot(const Request& request) {
    const std::string name = caller_of(request).name;
    if (name.empty()) return stranger(request);
    std::shared_ptr<const Boot> boot = boots_.find(request.matches[1]);
    if (!boot || boot->machine.name != name) {
      return fail(ErrorKind::NotFound, "the head no longer knows this boot; boot {} again", name);
    }
    if (request.method == "POST" && request.remote_port >= kFirstUserPort) {
      return fail(ErrorKind::Denied, "this request must come from a port below {}", kFirstUserPort);
    }
    return boot;
  }

  Result<void> send_part(const Boot& boot, const Request& request, Response& response) {
    const auto part = boot.parts.find(request.matches[2]);
    if (part == boot.parts.end()) {
      return fail(ErrorKind::NotFound, "a boot has no part {}", request.matches[2].str());
    }
    const bool is_long = part->second.size > kLongestShortPart;
    const Downloads::Turn turn = is_long ? downloads_.begin(boot.machine.name) : nullptr;
    if (is_long && !turn) {
      put_off(response);
      return {};
    }
    const bool ends_payload = boot.is_payload && part->first == "program" &&
                              request.method == "GET" && request.ranges.empty();
    return send_stored(part->second, response,
                       [this, turn, ends_payload, kept = boots_.find(boot.id)](bool whole) {
                         if (!whole || !ends_payload || !kept) return;
                         const Result<void> noted = finish(*kept);
                         if (!noted) status_.set_failure(kept->machine.name, noted.error().message);
                       });
  }

  Result<void> send_secrets(const Boot& boot, const Request& /*request*/, Response& response) {
    if (boot.is_payload) return fail(ErrorKind::Denied, "a payload gets no token");
    const Result<std::string> secrets = os::read_file(boot.secrets.path);
    if (!secrets) return pass_on(secrets);
    client::Connection cluster = controller();
    const Result<std::string> words =
        claim(cluster, boot.machine.name).and_then([this](std::string line) {
          return join_words(std::move(line), address_);
        });
    if (!words) return pass_on(words);
    spdlog::info("{} has fetched its token", boot.machine.name);
    response.set_content(compose("{}\n{}\n{}", *words, boot.secrets.sha256, *secrets),
                         "application/octet-stream");
    return {};
  }

  Result<void> hear_start(const Boot& boot, const Request& /*request*/, Response& /*response*/) {
    status_.set_failure(boot.machine.name, "");
    return finish(boot);
  }

  Result<void> hear_failure(const Boot& boot, const Request& request, Response& /*response*/) {
    status_.set_failure(boot.machine.name, printable(request.body));
    return {};
  }

  Result<void> finish(const Boot& boot) {
    client::Connection cluster = controller();
    return note_boot(cluster, boot.machine.name, boot.given).map([&] { boots_.end(boot.id); });
  }

  std::string address_;
  std::string socket_;
  BootStatus status_;
  Boots& boots_;
  std::mutex mutex_;
  std::map<std::string, Caller> callers_;  // By address.
  Downloads downloads_;
  httplib::Server server_;
  std::atomic<bool> has_ended_ = false;
  std::thread thread_;
};

}  // namespace

Result<std::unique_ptr<BootServer>> start_boot_server(const BootSettings& settings,
                                                      const std::string& socket, Boots& boots) {
  auto server = std::make_unique<HttpBootServer>(settings.address, socket, boots);
  if (const Result<void> up = server->listen(settings.port); !up) return pass_on(up);
  return server;
}

}  // namespace rota::provision
