#include "node/agent.h"

#include <unistd.h>

#include <csignal>

#include "model/overloaded.h"
#include "model/version.h"
#include "node/gateway.h"
#include "node/log.h"
#include "node/tunnels.h"
#include "os/files.h"
#include "os/machine.h"
#include "os/processes.h"

namespace rota::node {
namespace {

Resources offered_resources(const AgentOptions& options) {
  const Resources detected = os::detect_resources();
  return {.cpus = options.cpus.value_or(detected.cpus),
          .gpus = options.gpus.value_or(detected.gpus),
          .memory = options.memory.value_or(detected.memory)};
}

// Others cannot dial "any address".
std::string advertised(const std::string& address) {
  if (!address.starts_with("0.0.0.0:") && !address.starts_with("[::]:")) return address;
  return os::host_name() + address.substr(address.rfind(':'));
}

class Agent {
 public:
  Agent(const AgentOptions& options, const Spool& spool, const wire::Credentials& credentials,
        const std::string& supervisor_program)
      : options_(options),
        credentials_(credentials),
        greeting_{.release = std::string{version()},
                  .detected = offered_resources(options),
                  .incarnation = spool.incarnation()},
        controller_(loop_, credentials, options.controller,
                    {.make_hello = [this] { return hello(); },
                     .on_message = [this](wire::ToAgent& message) { obey(message); },
                     .on_loss = [this] { gateway_.on_controller_lost(); }}),
        runs_(loop_, spool,
              {supervisor_program, options.socket,
               [this](const RunReport& report) { controller_.send(report); }}),
        peers_(loop_, credentials, controller_),
        tunnels_(loop_, credentials.identity().name, runs_, peers_),
        gateway_(loop_, controller_, options.only_user,
                 [this](const wire::ChannelPtr& client, UserId user, const wire::TunnelCall& call) {
                   tunnels_.open(client, user, call);
                 }) {}

  Result<void> run() {
    const wire::Subscription signals =
        loop_.on_signals({SIGTERM, SIGINT}, [this](int) { loop_.stop(); });
    if (Result<void> recovered = runs_.recover(); !recovered) return recovered;
    const Result<wire::SecureListener> for_peers = wire::listen_secure(
        loop_, credentials_, options_.listen,
        [this](const wire::SecureChannel& connection) { tunnels_.accept_peer(connection); });
    if (!for_peers) return pass_on(for_peers);
    greeting_.address = advertised(for_peers->address);
    const Result<wire::Subscription> for_clients = wire::listen_local(
        loop_, options_.socket, [this](wire::ChannelPtr channel, const wire::LocalPeer& peer) {
          gateway_.accept(std::move(channel), peer);
        });
    if (!for_clients) return pass_on(for_clients);

    const Resources& offered = greeting_.detected;
    log_info(compose("{} offers {} CPUs, {} GPUs and {} of memory, and listens at {}",
                     credentials_.identity().name, offered.cpus, offered.gpus,
                     format_memory(offered.memory), greeting_.address));
    controller_.connect();
    loop_.run();
    return {};
  }

 private:
  wire::Hello hello() const {
    wire::Hello message = greeting_;
    runs_.describe(message);
    return message;
  }

  void obey(wire::ToAgent& message) {
    std::visit(
        Overloaded{[this](wire::Welcome&) { gateway_.on_controller_back(); }, [](wire::Refusal&) {},
                   [this](wire::Launch& launch) {
                     const RunKey run = launch.job.run();
                     runs_.launch(std::move(launch));
                     tunnels_.on_launch(run);
                   },
                   [this](wire::Stop& stop) { runs_.stop(stop.run); },
                   [this](wire::Signal& signal) { runs_.tell(signal.run, signal); },
                   [this](wire::SetLimit& limit) { runs_.tell(limit.run, limit); },
                   [this](wire::ReportStored& stored) { runs_.forget(stored.run); },
                   [this](wire::Reply& reply) { gateway_.on_reply(reply); },
                   [this](wire::Located& located) { peers_.on_located(located); }, [](auto&) {}},
        message);
  }

  const AgentOptions& options_;
  const wire::Credentials& credentials_;
  wire::Hello greeting_;
  wire::EventLoop loop_;
  ControllerLink controller_;
  RunTable runs_;
  Peers peers_;
  Tunnels tunnels_;
  Gateway gateway_;
};

void prepare_process() {
  os::fill_standard_descriptors();
  os::raise_open_file_limit();
  (void)std::signal(SIGPIPE, SIG_IGN);
  // The kernel then reaps supervisors. Their ends are heard on their sockets, as adopted ones' are.
  (void)std::signal(SIGCHLD, SIG_IGN);
}

}  // namespace

Result<void> run_agent(const AgentOptions& options) {
  prepare_process();
  const Result<std::string> supervisor = os::program_beside_this("rota-supervisor");
  if (!supervisor) return pass_on(supervisor);
  if (::access(supervisor->c_str(), X_OK) != 0) return fail_errno("cannot use " + *supervisor);
  const Result<wire::Credentials> credentials = wire::Credentials::load(options.directory + "/tls");
  if (!credentials) return pass_on(credentials);
  const Result<Spool> spool = Spool::open(options.directory);
  if (!spool) return pass_on(spool);
  // Jobs get the socket's path, and run in other folders.
  const Result<std::string> socket = os::absolute_path(options.socket);
  if (!socket) return pass_on(socket);
  AgentOptions resolved = options;
  resolved.socket = *socket;
  return Agent{resolved, *spool, *credentials, *supervisor}.run();
}

}  // namespace rota::node
