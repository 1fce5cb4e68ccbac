#include "launch/daemons/keeper.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <list>
#include <map>

#include "launch/daemons/leader.h"
#include "launch/daemons/tools.h"
#include "launch/wrapping/wrapper.h"
#include "model/codec.h"
#include "model/overloaded.h"
#include "os/environment.h"
#include "os/files.h"
#include "os/folder_tree.h"
#include "os/poll_set.h"
#include "os/processes.h"
#include "os/unix_socket.h"

namespace rota::launch::daemons {
namespace {

constexpr int kFirstTaskLine = 3;

std::string keeper_socket(const std::string& folder) { return folder + "/keeper"; }

class Keeper {
 public:
  Keeper(const DaemonPlan& plan, std::uint32_t rank, os::Descriptor listener, pid_t leader)
      : listener_(std::move(listener)), leader_(leader) {
    for (std::size_t other = 0; other < plan.rank_nodes.size(); ++other) {
      if (plan.host_of(other) == plan.host_of(rank)) ++awaited_;
    }
    peers_.push_back({wire::FrameSocket{kFirstTaskLine}, Role::Task, rank});
  }

  // Until the last task has gone.
  void serve(os::SignalReader& children) {
    os::PollSet events;
    reap();
    while (std::ranges::find(peers_, Role::Task, &Peer::role) != peers_.end()) {
      if (released_ && awaited_ == 0 && !std::exchange(told_release_, true)) release_tasks();
      for (Peer& peer : peers_) {
        events.watch(peer.socket.descriptor(), POLLIN, [this, &peer] { receive(peer); });
      }
      events.watch(listener_.get(), POLLIN, [this] {
        os::Descriptor socket = os::accept_from(listener_.get());
        if (socket) peers_.push_back({wire::FrameSocket{socket.release()}});
      });
      events.watch(children.descriptor(), POLLIN, [this, &children] {
        while (children.next()) reap();
      });
      events.wait();
      peers_.remove_if([](const Peer& peer) { return peer.role == Role::Gone; });
    }
  }

 private:
  enum class Role : std::uint8_t { Other, Task, StandIn, Gone };
  struct Peer {
    wire::FrameSocket socket;
    Role role = Role::Other;
    std::uint32_t rank = 0;
  };

  // Null if it is not there.
  Peer* pass(Role role, std::uint32_t rank, const KeeperMessage& message) {
    for (Peer& peer : peers_) {
      if (peer.role != role || peer.rank != rank) continue;
      (void)tell(peer.socket, message);
      return &peer;
    }
    return nullptr;
  }

  void release_tasks() {
    for (Peer& peer : peers_) {
      if (peer.role == Role::Task) (void)tell(peer.socket, Release{});
    }
  }

  void reap() {
    for (pid_t child = 0; (child = ::waitpid(-1, nullptr, WNOHANG)) > 0;) {
      if (child == leader_) released_ = true;
    }
  }

  void receive(Peer& peer) {
    while (true) {
      const Result<std::optional<std::string>> bytes = peer.socket.try_receive();
      if (bytes && !*bytes) return;
      const auto message = bytes ? codec::decode<KeeperMessage>(**bytes) : pass_on(bytes);
      if (!message) break;
      handle(peer, *message);
    }
    if (peer.role == Role::StandIn) pass(Role::Task, peer.rank, Abandon{});
    peer.role = Role::Gone;
  }

  void join(Peer& peer, std::uint32_t rank) {
    peer.role = Role::Task;
    peer.rank = rank;
    --awaited_;
    if (const auto early = early_.extract(rank)) (void)tell(peer.socket, early.mapped());
  }

  void handle(Peer& peer, const KeeperMessage& message) {
    std::visit(Overloaded{[&](const Joined& joined) { join(peer, joined.rank); },
                          [&](const Begin& begin) {
                            peer.role = Role::StandIn;
                            peer.rank = begin.rank;
                            if (pass(Role::Task, begin.rank, begin) == nullptr)
                              early_[begin.rank] = begin;
                          },
                          [&](const Finished& finished) {
                            Peer* stand_in = pass(Role::StandIn, peer.rank, finished);
                            if (stand_in != nullptr) stand_in->role = Role::Other;
                          },
                          [&](const RunHere& order) {
                            (void)tell(peer.socket, run_briefly({"/bin/sh", "-c", order.line}));
                          },
                          [&](const auto& /*release*/) { released_ = true; }},
               message);
  }

  os::Descriptor listener_;
  pid_t leader_;  // 0 on the other hosts.
  std::list<Peer> peers_;
  std::map<std::uint32_t, Begin> early_;
  std::size_t awaited_ = 0;  // Tasks that have yet to join.
  bool released_ = false;
  bool told_release_ = false;
};

Result<void> furnish_folder(const std::string& folder) {
  const Result<std::string> self = os::program_beside_this("rota-daemons");
  if (!self) return pass_on(self);
  for (const std::string_view name : {kRemoteShellLink, kStandInLink}) {
    const std::string link = compose("{}/{}", folder, name);
    if (::symlink(self->c_str(), link.c_str()) != 0) return fail_errno("cannot make " + link);
  }
  return {};
}

Result<void> keep(const DaemonPlan& plan, std::uint32_t rank, const std::string& program) {
  os::set_variables(daemon_variables(plan, program));
  if (Result<void> furnished = furnish_folder(plan.folder); !furnished) return furnished;
  Result<os::Descriptor> listener = os::listen_privately(keeper_socket(plan.folder));
  if (!listener) return pass_on(listener);
  const pid_t leader = rank == 0 ? ::fork() : 0;
  if (leader < 0) return fail_errno("cannot start a process");
  if (rank == 0 && leader == 0) {
    os::close_from(kFirstTaskLine);
    const Result<void> led = lead(plan);
    ::_exit(led ? 0 : tell_failure(led.error()));
  }
  Result<os::SignalReader> children = os::SignalReader::open({SIGCHLD});
  if (!children) return pass_on(children);
  Keeper{plan, rank, std::move(*listener), leader}.serve(*children);
  return {};
}

void kill_descendants() {
  // Orphans become children of this process, so none is left when it has no child.
  for (pid_t reaped = 0; reaped >= 0; reaped = ::waitpid(-1, nullptr, 0)) {
    for (const pid_t process : os::with_descendants(os::children_of(::getpid()))) {
      ::kill(process, SIGKILL);
    }
  }
}

[[noreturn]] void become_keeper(const DaemonPlan& plan, std::uint32_t rank,
                                const std::string& program, int line) {
  ::setsid();
  ::prctl(PR_SET_CHILD_SUBREAPER, 1);
  ::dup2(line, kFirstTaskLine);
  ::dup2(::open("/dev/null", O_RDONLY), STDIN_FILENO);
  os::close_from(kFirstTaskLine + 1);
  use_all_cpus();
  if (::mkdir(plan.folder.c_str(), 0700) != 0) {
    ::_exit(tell_failure(fail_errno("cannot make " + plan.folder).value()));
  }
  if (const Result<void> kept = keep(plan, rank, program); !kept) tell_failure(kept.error());
  kill_descendants();
  // It removes the System V memory and semaphores of ranks that were killed.
  if (plan.kind == ProgramKind::Lam) run_briefly({"tkill"});
  std::uint64_t freed = 0;
  (void)os::remove_tree(plan.folder, SIZE_MAX, freed);
  ::_exit(0);
}

}  // namespace

Result<void> tell(wire::FrameSocket& socket, const KeeperMessage& message) {
  return socket.send(codec::encode(message));
}

Result<KeeperMessage> hear(wire::FrameSocket& socket, std::optional<Duration> timeout) {
  const Result<std::string> bytes = socket.receive(timeout);
  if (!bytes) return pass_on(bytes);
  return codec::decode<KeeperMessage>(*bytes);
}

Result<wire::FrameSocket> start_keeper(const DaemonPlan& plan, std::uint32_t rank,
                                       const std::string& program) {
  auto ends = os::make_socket_pair();
  if (!ends) return pass_on(ends);
  wire::FrameSocket ours{ends->first.release()};
  // Through a parent that ends at once, since a step's signals also reach its tasks' descendants.
  const pid_t parent = ::fork();
  if (parent < 0) return fail_errno("cannot start a process");
  if (parent == 0 && ::fork() == 0) become_keeper(plan, rank, program, ends->second.get());
  if (parent == 0) ::_exit(0);
  ::waitpid(parent, nullptr, 0);
  return ours;
}

Result<wire::FrameSocket> reach_keeper(const std::string& folder) {
  const os::Instant deadline = os::Clock::now() + kDaemonPatience;
  while (true) {
    struct stat status {};
    const bool exists = ::lstat(folder.c_str(), &status) == 0;
    if (exists && (!S_ISDIR(status.st_mode) || status.st_uid != ::geteuid())) {
      return fail("{} is not a folder of yours", folder);
    }
    Result<wire::FrameSocket> keeper = exists ? wire::FrameSocket::connect(keeper_socket(folder))
                                              : fail("nothing has made {}", folder);
    if (keeper || os::Clock::now() > deadline) return keeper;
    ::usleep(2000);
  }
}

}  // namespace rota::launch::daemons
