// The step's task on each node. It does for one agent what the keeper does for a whole cluster.
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <thread>

#include "cli/output.h"
#include "cli/personal/command.h"
#include "cli/personal/daemon.h"
#include "cli/personal/shutdown.h"
#include "cli/personal/slurm/order.h"
#include "model/host_list.h"
#include "model/text.h"
#include "model/time_text.h"
#include "os/environment.h"
#include "os/files.h"
#include "os/spawn.h"
#include "wire/net/authority.h"
#include "wire/private_file.h"

namespace rota::cli::personal::slurm {
namespace {

// The agent's folder has a name that cli/personal/shutdown.h knows, whatever the node is called.
constexpr std::string_view kAgentHome = "n1";
constexpr int kMostQuickDeaths = 5;

// What Slurm tells the task.
struct Post {
  std::string node = os::own_variable("SLURMD_NODENAME");
  std::string cpus = os::own_variable("SLURM_CPUS_ON_NODE");
  std::string gpus = os::own_variable("CUDA_VISIBLE_DEVICES");
};

// An abstract socket is a lock that every job on the host sees, even with a /tmp of its own.
os::Descriptor try_host_lock(const std::string& name) {
  os::Descriptor lock{::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)};
  sockaddr_un address{.sun_family = AF_UNIX};
  name.copy(&address.sun_path[1], sizeof address.sun_path - 1);
  const bool ours = ::bind(lock.get(), reinterpret_cast<sockaddr*>(&address), sizeof address) == 0;
  return ours ? std::move(lock) : os::Descriptor{};
}

// Held until the node's last job is dead, since an agent that takes the name says that they are.
struct NodeName {
  std::string text;
  os::Descriptor turn;
  os::Descriptor plain;
};

// Two allocations may share a node, and only one can have its name. An earlier step of the same
// allocation, whose broker died, is on its way out.
NodeName take_name(const Ticket& ticket, const std::string& node) {
  constexpr Duration kPause{100};
  NodeName name{compose("{}-{}", node, ticket.allocation.id)};
  const os::Instant deadline = os::Clock::now() + ticket.kill_grace + ticket.patience;
  while (!(name.turn = try_host_lock(compose("{}/job/{}", ticket.cluster, name.text))) &&
         os::Clock::now() < deadline) {
    std::this_thread::sleep_for(kPause);
  }
  name.plain = try_host_lock(compose("{}/{}", ticket.cluster, node));
  if (name.plain && node != kGateway) name.text = node;
  return name;
}

Result<void> certify(const Ticket& ticket, const wire::Identity& identity,
                     const std::string& home) {
  const std::string folder = home + "/authority";
  Result<void> done = os::make_directories(folder, S_IRWXU);
  for (const AuthorityFile& file : ticket.authority) {
    if (done) done = wire::write_private_file(compose("{}/{}", folder, file.name), file.content);
  }
  done = done.and_then([&] { return wire::Authority::load(folder); })
             .and_then([&](const auto& signer) { return signer.issue(identity, home + "/tls"); });
  std::error_code ignored;
  std::filesystem::remove_all(folder, ignored);
  return done;
}

Result<void> greet(const wire::Credentials& credentials, const std::string& address) {
  constexpr Duration kAnswerTime = std::chrono::seconds{3};
  wire::EventLoop loop;
  Result<void> result = fail("{} does not answer", address);
  const wire::Subscription timer = loop.after(kAnswerTime, [&loop] { loop.stop(); });
  const wire::Subscription attempt =
      wire::connect_secure(loop, credentials, address, [&](Result<wire::SecureChannel> link) {
        result = link ? Result<void>{} : pass_on(link);
        if (link) link->channel->abort();
        loop.stop();
      });
  loop.run();
  return result;
}

// A login host has several networks, and only a try tells which of them this node is on.
Result<std::string> find_controller(const Ticket& ticket, const std::string& home) {
  constexpr int kRounds = 3;
  const Result<wire::Credentials> credentials = wire::Credentials::load(home + "/tls");
  if (!credentials) return pass_on(credentials);
  Words causes;
  for (int round = 0; round < kRounds; ++round) {
    std::this_thread::sleep_for(std::chrono::seconds{round});
    causes.clear();
    for (const std::string& address : ticket.addresses) {
      const Result<void> reached = greet(*credentials, address);
      if (reached) return address;
      causes.push_back(reached.error().message);
    }
  }
  return fail(ErrorKind::Unavailable,
              "cannot reach the controller ({}); run `rota up` on a host that the nodes can reach",
              join(causes, "; "));
}

Grant grant_of(const Ticket& ticket, const std::string& node) {
  for (const Grant& grant : ticket.grants) {
    const Words names = parse_host_list(grant.nodes).value_or(Words{});
    if (std::ranges::find(names, node) != names.end()) return grant;
  }
  return {};
}

Words agent_arguments(const Ticket& ticket, const Post& post, const std::string& home,
                      const std::string& controller) {
  const Allocation& allocation = ticket.allocation;
  const Grant grant = grant_of(ticket, post.node);
  Words words = {"agent", "--dir", home};
  const auto add = [&words](const char* option, std::string value) {
    words.insert(words.end(), {option, std::move(value)});
  };
  add("--listen", kEveryAddress);
  add("--only-user", std::to_string(::geteuid()));
  add("--controller", controller);
  add("--socket", home + "/socket");
  add("--allocation", compose("{},{},{}", allocation.id, allocation.nodes,
                              allocation.until < kNever ? format_rfc3339(allocation.until) : ""));
  add("--patience", format_duration(ticket.patience));
  add("--gpus", std::to_string(grant.gpus));
  if (grant.gpus > 0 && !post.gpus.empty()) add("--gpu-names", post.gpus);
  if (!post.cpus.empty()) add("--cpus", post.cpus);
  if (grant.memory > 0) add("--memory", format_memory(grant.memory));
  return words;
}

class Tender {
 public:
  Tender(const Folder& folder, DaemonPlan plan, os::SignalReader& signals)
      : agent_(folder, std::move(plan)), signals_(signals) {}

  // Until the step is over, or the agent leaves by itself.
  Result<void> run() {
    result_ = agent_.start();
    while (result_ && !leaving_) {
      os::PollSet events;
      events.watch(STDIN_FILENO, POLLIN, [this] { leaving_ = true; });
      events.watch(signals_.descriptor(), POLLIN, [this] { on_signals(); });
      if (const auto when = agent_.restart_at()) {
        events.at(*when, [this] {
          if (!leaving_) result_ = agent_.start();
        });
      }
      events.wait();
    }
    return result_;
  }

 private:
  void on_signals() {
    while (const auto received = signals_.next())
      leaving_ = leaving_ || received->signal != SIGCHLD;
    int raw = 0;
    for (pid_t child = 0; (child = ::waitpid(-1, &raw, WNOHANG)) > 0;) {
      if (child != agent_.process()) continue;
      const ExitStatus status = os::exit_status(raw);
      const std::string cause = agent_.ended(status);
      leaving_ = leaving_ || status == ExitStatus{};
      if (leaving_) return;
      remark(compose("the agent of {} died: {}", agent_.identity().name, cause));
      if (agent_.quick_deaths() >= kMostQuickDeaths) result_ = fail("{}", cause);
    }
  }

  Daemon agent_;
  os::SignalReader& signals_;
  Result<void> result_;
  bool leaving_ = false;
};

Result<void> tend(const Ticket& ticket, const Post& post, const std::string& name,
                  const Folder& folder, os::SignalReader& signals) {
  const wire::Identity identity{.name = name, .compute = true, .login = true, .admin = true};
  const std::string home = folder.home_of(kAgentHome);
  return os::make_directories(folder.logs(), S_IRWXU)
      .and_then([&] { return certify(ticket, identity, home); })
      .and_then([&] { return find_controller(ticket, home); })
      .and_then([&](const std::string& controller) {
        DaemonPlan plan{identity, agent_arguments(ticket, post, home, controller)};
        return Tender{folder, std::move(plan), signals}.run();
      });
}

}  // namespace

Result<void> serve_as_node() {
  const Post post;
  const Result<Ticket> ticket = read_ticket(STDIN_FILENO);
  if (!ticket) return pass_on(ticket);
  const NodeName name = take_name(*ticket, post.node);
  leave_enclosing_job();
  forget_granted_gpus();
  // Not every Slurm tracks the processes that leave a task's session, as supervisors do.
  ::prctl(PR_SET_CHILD_SUBREAPER, 1);
  Result<os::SignalReader> signals = os::SignalReader::open({SIGTERM, SIGINT, SIGHUP, SIGCHLD});
  const Result<Folder> folder =
      signals ? make_temporary_directory().and_then(open_folder) : pass_on(signals);
  const Result<void> served =
      folder ? tend(*ticket, post, name.text, *folder, *signals) : pass_on(folder);
  if (folder) {
    stop_daemons(*folder);
    stop_supervisors(*folder, ticket->kill_grace);
    kill_descendants();
    std::error_code ignored;
    std::filesystem::remove_all(folder->path, ignored);
  }
  return served ? served : fail(served.error().kind, "{}: {}", post.node, served.error().message);
}

}  // namespace rota::cli::personal::slurm
