#include "node/agent/agent.h"

#include <sys/stat.h>
#include <unistd.h>

#include <csignal>

#include "launch/program/site_libraries.h"
#include "model/overloaded.h"
#include "model/version.h"
#include "node/agent/admin_commands.h"
#include "node/agent/certificate_renewer.h"
#include "node/agent/cpu_choice.h"
#include "node/agent/gateway.h"
#include "node/agent/health.h"
#include "node/agent/log.h"
#include "node/agent/operations.h"
#include "node/agent/outbox.h"
#include "node/agent/site_files.h"
#include "node/agent/teller.h"
#include "node/agent/tunnels.h"
#include "os/files.h"
#include "os/load.h"
#include "os/machine.h"
#include "os/processes.h"
#include "wire/launch_packing.h"

namespace rota::node {
namespace {

// Like nodes differ by what their firmware and file systems keep, and the planner is quickest when
// it can treat them as one kind.
Resources offered_resources(const AgentOptions& options, Mebibytes scratch, std::int32_t devices) {
  constexpr Mebibytes kMemoryStep = 64;
  constexpr Mebibytes kScratchStep = 1024;
  const Resources detected = os::detect_resources();
  return {.cpus = options.cpus.value_or(detected.cpus),
          .gpus = devices,
          .memory = options.memory.value_or(detected.memory / kMemoryStep * kMemoryStep),
          .scratch = scratch / kScratchStep * kScratchStep};
}

class Agent {
 public:
  Agent(const AgentOptions& options, const Spool& spool, const wire::Credentials& credentials,
        const std::string& supervisor_program)
      : options_(options),
        spool_(spool),
        credentials_(credentials),
        name_(credentials.identity().name),
        compute_(credentials.identity().compute),
        controller_(loop_, credentials, options.controller, link_handlers()),
        devices_(loop_, {options.directory, name_, options.gpus.has_value(),
                         [this] { health_.on_devices_changed(); }, options.gpu_names}),
        fences_(spool, name_, devices_, options.allocation.has_value()),
        runs_(loop_, spool, fences_, run_setup(supervisor_program)),
        health_(loop_, health_setup()),
        operations_(loop_, name_, devices_,
                    [this](const wire::OperationDone& done) { controller_.send(done); }),
        commands_(loop_, name_,
                  [this](wire::CommandNews news) { controller_.send(std::move(news)); }),
        renewer_(loop_, credentials,
                 [this](const wire::RenewalRequest& request) { controller_.send(request); }),
        peers_(loop_, credentials, controller_, revocations_),
        outbox_(loop_, {.spool = spool.path(),
                        .open_stream =
                            [this](const std::string& host) { return peers_.open_stream(host); },
                        .in_spool = [this](RunKey run) { return runs_.contains(run); },
                        .controller_present = [this] { return controller_.welcomed(); }}),
        inbox_(loop_, {spool.path(), name_,
                       [this](const wire::ChannelPtr& channel, const wire::LocalPeer& peer) {
                         gateway_.accept(channel, peer);
                       }}),
        tunnels_(loop_, name_, runs_, peers_, revocations_, inbox_),
        gateway_(loop_, controller_, options.only_user,
                 [this](const wire::ChannelPtr& client, UserId user, const wire::TunnelCall& call) {
                   tunnels_.open(client, user, call);
                 }),
        teller_(loop_, options.directory + "/admins", options.only_user) {}

  Result<void> run() {
    const wire::Subscription signals =
        loop_.on_signals({SIGTERM, SIGINT}, [this](int) { loop_.stop(); });
    const std::optional<wire::Configure> stored = read_site_files(options_.directory);
    if (stored) apply(*stored);
    const Result<wire::SecureListener> for_peers = wire::listen_secure(
        loop_, credentials_, options_.listen,
        [this](const wire::SecureChannel& connection) { tunnels_.accept_peer(connection); });
    if (!for_peers) return pass_on(for_peers);
    listening_at_ = for_peers->address;
    const Result<wire::Subscription> for_clients =
        wire::listen_local(loop_, options_.socket,
                           [this](const wire::ChannelPtr& channel, const wire::LocalPeer& peer) {
                             gateway_.accept(channel, peer);
                           });
    if (!for_clients) return pass_on(for_clients);

    if (!compute_) {
      log_info(compose("{} runs no jobs, and listens at {}", name_, listening_at_));
      controller_.connect();
    } else if (Result<void> started = start_node(stored ? stored->site : SiteSettings{});
               !started) {
      return started;
    }
    lose_patience();
    loop_.run();
    return {};
  }

 private:
  ControllerLink::Handlers link_handlers() {
    return {.make_hello = [this](const std::string& local_host) { return hello(local_host); },
            .on_message = [this](wire::ToAgent& message) { obey(message); },
            .on_loss =
                [this] {
                  gateway_.on_controller_lost();
                  health_.on_controller_lost();
                  commands_.on_controller_lost();
                  lose_patience();
                }};
  }

  // Each loss of the controller starts the count anew.
  void lose_patience() {
    if (!options_.patience) return;
    patience_timer_ = loop_.after(*options_.patience, [this] {
      if (controller_.welcomed()) return;
      log_warning("the controller stays away, so this agent leaves");
      loop_.stop();
    });
  }

  RunTable::Setup run_setup(const std::string& supervisor_program) {
    return {.supervisor_program = supervisor_program,
            .agent_socket = options_.socket,
            .on_end = [this](const RunReport& report) { controller_.send(report); },
            .hold_end =
                [this](RunKey run, const Outbox::Release& release) {
                  outbox_.hold_end(run, [this, release](const std::string& note) {
                    health_.after_job([release, note] { release(note); });
                  });
                }};
  }

  Health::Setup health_setup() {
    return {
        .directory = options_.directory,
        .node_name = name_,
        .watch_size = !options_.only_user,
        .detect =
            [this] { return offered_resources(options_, fences_.scratch_size(), count_devices()); },
        .leftovers = [this] { return fences_.leftovers(); },
        .devices = [this] { return devices_.findings(); },
        .count_devices = [this] { return count_devices(); },
        .ask_clock =
            [this] {
              if (controller_.welcomed()) controller_.send(wire::ClockQuery{os::measure_load()});
              return controller_.welcomed();
            },
        .on_change = [this](const NodeFindings& findings) { controller_.send(findings); }};
  }

  std::int32_t count_devices() const {
    const auto known = static_cast<std::int32_t>(devices_.findings().size());
    return known > 0 ? known : options_.gpus.value_or(0);
  }

  // The node is looked at before it offers itself.
  Result<void> start_node(const SiteSettings& site) {
    const auto on_ready = [this, looks = std::make_shared<int>(2)] {
      if (--*looks == 0) loop_.post([this] { controller_.connect(); });
    };
    threads_per_core_ = threads_per_core(detect_cpus());
    health_.start(site, on_ready);
    devices_.start(site, on_ready);
    outbox_.recover();
    if (Result<void> recovered = runs_.recover(); !recovered) return recovered;
    const Resources& offered = health_.findings().detected;
    log_info(compose("{} offers {} CPUs, {} GPUs and {} of memory, and listens at {}", name_,
                     offered.cpus, offered.gpus, format_memory(offered.memory), listening_at_));
    return {};
  }

  wire::Hello hello(const std::string& local_host) const {
    const NodeFindings& findings = health_.findings();
    wire::Hello message{.release = std::string{version()},
                        .detected = findings.detected,
                        .incarnation = spool_.incarnation(),
                        .address = wire::reachable_address(listening_at_, local_host),
                        .networks = findings.networks,
                        .failures = findings.failures,
                        .devices = findings.devices};
    message.allocation = options_.allocation;
    message.threads_per_core = threads_per_core_;
    runs_.describe(message);
    return message;
  }

  void apply(const wire::Configure& configuration) {
    revocations_.set(configuration.revoked);
    const Result<void> published =
        launch::publish_site_libraries(options_.socket, configuration.site.libraries);
    if (!published) log_warning(published.error().message);
    if (!compute_) return;
    std::vector<std::string> shortfalls =
        fences_.configure(configuration.site, configuration.personal);
    if (shortfalls == shortfalls_) return;
    shortfalls_ = std::move(shortfalls);
    for (const std::string& line : shortfalls_) log_warning(line);
  }

  void on_configure(const wire::Configure& configuration) {
    const Result<void> kept = write_site_files(options_.directory, configuration);
    if (!kept) log_warning(kept.error().message);
    apply(configuration);
    renewer_.configure(configuration);
    if (compute_) health_.configure(configuration.site);
    if (compute_) devices_.configure(configuration.site);
  }

  void on_launch(wire::Launch& launch) {
    const RunKey run = launch.job.run();
    if (!compute_) return;
    // One that stays packed has no nodes, and is reported as a run that cannot start.
    if (const Result<void> unpacked = wire::unpack_nodes(launch); !unpacked) {
      log_warning(unpacked.error().message);
    }
    outbox_.on_launch(launch);
    runs_.launch(std::move(launch));
    tunnels_.on_launch(run);
  }

  void obey(wire::ToAgent& message) {
    std::visit(
        Overloaded{[this](wire::Welcome&) { gateway_.on_controller_back(); }, [](wire::Refusal&) {},
                   [](wire::Heartbeat&) {},
                   [this](wire::TellUser& line) { teller_.tell(std::move(line)); },
                   [this](wire::Launch& launch) { on_launch(launch); },
                   [this](wire::Stop& stop) { runs_.stop(stop.run); },
                   [this](wire::Signal& signal) { runs_.tell(signal.run, signal); },
                   [this](wire::SetLimit& limit) { runs_.tell(limit.run, limit); },
                   [this](wire::ReportStored& stored) { runs_.forget(stored.run); },
                   [this](wire::Reply& reply) { gateway_.on_reply(reply); },
                   [this](wire::Located& located) { peers_.on_located(located); },
                   [this](wire::Configure& configuration) { on_configure(configuration); },
                   [this](wire::RunOperation& order) { operations_.run(order); },
                   [this](wire::CommandOrder& order) { commands_.obey(std::move(order)); },
                   [this](wire::ClockReading& reading) { health_.on_clock_reading(reading.now); },
                   [this](wire::Renewal& renewal) { renewer_.on_renewal(renewal); }},
        message);
  }

  const AgentOptions& options_;
  const Spool& spool_;
  const wire::Credentials& credentials_;
  std::string name_;
  bool compute_;
  std::string listening_at_;
  std::uint32_t threads_per_core_ = 1;
  std::vector<std::string> shortfalls_;  // Of containment, as last logged.
  wire::EventLoop loop_;
  wire::Subscription patience_timer_;
  ControllerLink controller_;
  NodeDevices devices_;
  NodeFences fences_;
  RunTable runs_;
  Health health_;
  Operations operations_;
  AdminCommands commands_;
  CertificateRenewer renewer_;
  Revocations revocations_;
  Peers peers_;
  Outbox outbox_;
  Inbox inbox_;
  Tunnels tunnels_;
  Gateway gateway_;
  Teller teller_;
};

// Whatever the umask, every user must reach the socket.
Result<void> make_socket_folder(const std::string& socket) {
  const mode_t mask = ::umask(022);
  Result<void> made = os::make_directories(os::parent_path(socket), 0755);
  ::umask(mask);
  return made;
}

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
  if (Result<void> made = make_socket_folder(*socket); !made) return made;
  AgentOptions resolved = options;
  resolved.socket = *socket;
  return Agent{resolved, *spool, *credentials, *supervisor}.run();
}

}  // namespace rota::node
