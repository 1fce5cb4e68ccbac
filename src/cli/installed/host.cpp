#include "cli/installed/host.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "cli/output.h"
#include "client/clusters.h"
#include "model/text.h"
#include "os/files.h"
#include "os/spawn.h"
#include "wire/frame_socket.h"
#include "wire/local_messages.h"
#include "wire/net/roster.h"
#include "wire/net/tcp_socket.h"

namespace rota::cli::installed {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr Duration kPatience = 1min;
constexpr Duration kPause = 10ms;

client::Installation& cluster_in_hand() {
  static client::Installation installation;
  return installation;
}

// The later clusters share a template.
std::string unit_file_of(std::string_view daemon) {
  return compose("rota-{}{}.service", daemon, here().instance.empty() ? "" : "@");
}

Result<void> install_unit(const std::string& file, const std::string& programs) {
  for (const char* root : {"/etc", "/usr/local/lib", "/usr/lib", "/lib"}) {
    if (exists(compose("{}/systemd/system/{}", root, file))) return {};
  }
  if (programs.find_first_of(" \t\n%$\"'\\") != std::string::npos) {
    return fail("a systemd unit cannot name {} as it is; move Rota's programs to a plainer path",
                in_quotes(programs));
  }
  constexpr std::string_view kPackagedFolder = "/usr/local/bin";
  const std::string prefix = os::parent_path(programs);
  Result<std::string> packaged = os::read_file(compose("{}/share/rota/systemd/{}", prefix, file));
  if (!packaged) {
    return fail(ErrorKind::System, "{}; install share/ beside bin/", packaged.error().message);
  }
  std::string& text = *packaged;
  for (std::size_t at = text.find(kPackagedFolder); at != std::string::npos;
       at = text.find(kPackagedFolder, at + programs.size())) {
    text.replace(at, kPackagedFolder.size(), programs);
  }
  return os::replace_file("/etc/systemd/system/" + file, text, 0644);
}

Result<void> start_unit(std::string_view daemon, const std::string& programs) {
  // The agent's unit starts the one that holds the jobs.
  const Result<void> needed =
      daemon == kAgent ? install_unit("rota-jobs.service", programs) : Result<void>{};
  return needed.and_then([&] { return install_unit(unit_file_of(daemon), programs); })
      .and_then([] {
        return run_program({"systemctl", "daemon-reload"});
      })
      .and_then([daemon] {
        return run_program({"systemctl", "enable", "--now", unit_of(daemon)});
      });
}

}  // namespace

bool exists(const std::string& path) { return ::access(path.c_str(), F_OK) == 0; }

// The test that sd_booted(3) makes.
bool systemd_runs() { return exists("/run/systemd/system"); }

Result<void> run_program(const std::vector<std::string>& words) {
  const Result<os::Descriptor> output = os::memory_file("output");
  if (!output) return pass_on(output);
  const Result<pid_t> child = os::spawn({.program = words.front(),
                                         .arguments = words,
                                         .descriptors = {-1, output->get(), output->get()}});
  if (!child) return pass_on(child);
  const std::optional<ExitStatus> status = os::wait_for(*child, 5min);
  if (status && status->code == 0 && status->signal == 0) return {};
  ::lseek(output->get(), 0, SEEK_SET);
  return fail(ErrorKind::System, "`{}` failed: {}", rota::join(words, " "),
              status ? trim(os::read_all(output->get()).value_or("")) : "it did not end");
}

// The kernel names the lock's holder, so a stale file never gets another process signalled.
pid_t running_process(std::string_view daemon) {
  const Result<os::Descriptor> file = os::open_file(here().pid_file(daemon), O_RDONLY);
  struct flock lock = {.l_type = F_RDLCK, .l_whence = SEEK_SET};
  if (!file || ::fcntl(file->get(), F_GETLK, &lock) != 0 || lock.l_type == F_UNLCK) return 0;
  return std::max(lock.l_pid, 0);
}

const client::Installation& here() { return cluster_in_hand(); }

void work_on(client::Installation installation) { cluster_in_hand() = std::move(installation); }

Result<void> work_on_chosen() { return client::chosen_installation().map(work_on); }

bool is_head(const client::Installation& installation) {
  const std::string directory = installation.controller_directory();
  return exists(directory + wire::kAuthorityFolder) || exists(directory + "/rota.db");
}

bool has_joined(const client::Installation& installation) {
  return exists(installation.agent_directory() + "/tls/certificate.pem");
}

std::string unit_of(std::string_view daemon) {
  return compose("rota-{}{}{}.service", daemon, here().instance.empty() ? "" : "@",
                 here().instance);
}

Result<os::Descriptor> begin_setup(std::string_view command) {
  if (::geteuid() != 0) {
    return fail(ErrorKind::Denied,
                "`{}` needs root; run it with sudo, or use `rota up` for a cluster of your own",
                command);
  }
  ::umask(022);
  (void)std::signal(SIGCHLD, SIG_DFL);
  (void)std::signal(SIGPIPE, SIG_IGN);
  const std::string folder = client::Installation{}.run_directory();
  if (const Result<void> made = os::make_directories(folder); !made) return pass_on(made);
  Result<os::Descriptor> lock = os::lock_file(folder + "/setup.lock");
  if (lock || lock.error().kind != ErrorKind::WrongState) return lock;
  return fail(ErrorKind::WrongState, "another command is setting this host up; wait for it");
}

Result<void> check_port_is_free(std::uint16_t port) {
  const Result<wire::TcpListener> listener = wire::listen_tcp({"::", port});
  if (listener) return {};
  return fail(ErrorKind::System, "{}; `ss -ltnp` names the program that has the port",
              listener.error().message);
}

Result<std::string> parse_head_host(std::string_view text) {
  if (text.starts_with('[') && text.ends_with(']')) text = text.substr(1, text.size() - 2);
  std::string host{text};
  in6_addr numeric{};
  if (::inet_pton(AF_INET6, host.c_str(), &numeric) != 1 && !wire::check_host_name(host)) {
    return fail("{} is not a host; give a name or an address, without a port", in_quotes(text));
  }
  if (host == "::" || host == "0.0.0.0") {
    return fail("other hosts cannot dial {}; give this host's name or address", host);
  }
  return host;
}

Result<void> dial_head_at(const std::string& host) {
  const bool is_own = wire::listen_tcp({host, 0}).has_value();
  if (!is_own) {
    remark(compose("rota: warning: {} is not an address of this host; check that it leads here",
                   host));
  }
  const wire::Address address{is_own ? host : "127.0.0.1", here().port(kController)};
  return os::replace_file(here().address_file(), wire::format_address(address) + '\n');
}

Result<void> start_daemon(std::string_view daemon) {
  const Result<std::string> rotad = os::program_beside_this("rotad");
  if (!rotad) return pass_on(rotad);
  if (systemd_runs()) return start_unit(daemon, os::parent_path(*rotad));
  std::vector<std::string> words = {*rotad, std::string{daemon}, "--daemon"};
  if (daemon == kBoot) words = {os::parent_path(*rotad) + "/rota", "boot", "serve", "--daemon"};
  if (!here().instance.empty()) words.push_back("--cluster=" + here().instance);
  return run_program(words);
}

Result<void> stop_daemon(std::string_view daemon) {
  // It fails for a unit that is not installed.
  if (systemd_runs()) (void)run_program({"systemctl", "stop", unit_of(daemon)});
  const pid_t process = running_process(daemon);
  if (process == 0) return {};
  ::kill(process, SIGTERM);
  for (const auto end = Clock::now() + kPatience; Clock::now() < end;) {
    if (running_process(daemon) != process) return {};
    std::this_thread::sleep_for(kPause);
  }
  return fail(ErrorKind::System, "the {} does not stop; end process {} and try again", daemon,
              process);
}

Result<void> disable_daemon(std::string_view daemon) {
  if (systemd_runs()) (void)run_program({"systemctl", "disable", unit_of(daemon)});
  return stop_daemon(daemon);
}

Result<void> disable_head() {
  for (const std::string_view daemon : {kBoot, kAgent, kController}) {
    if (Result<void> stopped = disable_daemon(daemon); !stopped) return stopped;
  }
  return {};
}

Result<wire::Response> call_controller(const std::string& socket, const wire::Request& request) {
  Result<wire::FrameSocket> agent = wire::FrameSocket::connect(socket);
  if (!agent) return fail(ErrorKind::Unavailable, "{}", agent.error().message);
  Result<wire::Response> response =
      agent->send(wire::encode(wire::ControllerCall{wire::encode(request)}))
          .and_then([&agent] { return agent->receive(10s); })
          .and_then(wire::decode_response);
  if (!response) return fail(ErrorKind::Unavailable, "{}", response.error().message);
  if (const auto* error = std::get_if<Error>(&*response)) return Failure{*error};
  return response;
}

Result<void> ask_controller(const std::string& socket, const wire::Request& request) {
  return call_controller(socket, request).map([](const wire::Response& /*answer*/) {});
}

Result<void> await_service() {
  const auto end = Clock::now() + kPatience;
  while (true) {
    const Result<void> asked = ask_controller(here().socket(), wire::NodesRequest{});
    // A refusal is an answer too: a compute node speaks only for the owners of its jobs.
    if (asked || asked.error().kind != ErrorKind::Unavailable) return {};
    if (Clock::now() > end) {
      return fail(ErrorKind::Unavailable, "{}; see {}", asked.error().message,
                  systemd_runs() ? "`journalctl -u 'rota-*'`" : here().log_directory());
    }
    std::this_thread::sleep_for(kPause);
  }
}

Result<void> start_head() {
  return start_daemon(kController)
      .and_then([] { return start_daemon(kAgent); })
      .and_then(await_service);
}

}  // namespace rota::cli::installed
