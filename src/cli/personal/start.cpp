// The side of cli/personal/keeper.h that runs in `rota up`.
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>

#include "cli/personal/controller_call.h"
#include "cli/personal/keeper.h"
#include "os/poll_set.h"
#include "os/unix_socket.h"

namespace rota::cli::personal {
namespace {

constexpr Duration kStartPatience = std::chrono::minutes{2};

// Keeps none of the caller's descriptors, or `$(rota up)` would wait for the cluster to end.
[[noreturn]] void become_keeper(const Plan& plan, int socket) {
  constexpr int kLifeline = 3;
  ::setsid();
  ::dup2(socket, kLifeline);
  os::close_from(kLifeline + 1);
  for (int standard = 0; standard < kLifeline; ++standard) ::close(standard);
  os::fill_standard_descriptors();
  wire::FrameSocket lifeline{kLifeline};
  if (::chdir("/") == 0) keep(plan, lifeline);
  ::_exit(0);
}

Result<RunningCluster> fork_keeper(const Plan& plan) {
  os::fill_standard_descriptors();
  (void)std::signal(SIGCHLD, SIG_DFL);  // If the caller ignores it, children leave no status.
  auto ends = os::make_socket_pair();
  if (!ends) return pass_on(ends);
  wire::FrameSocket ours{ends->first.release()};
  const pid_t keeper = ::fork();
  if (keeper < 0) return fail_errno("cannot start the keeper");
  if (keeper == 0) become_keeper(plan, ends->second.get());
  return RunningCluster{keeper, std::move(ours), {}};
}

// How many must be up for the cluster to be.
std::size_t nodes_awaited(const Plan& plan) {
  return plan.slurm ? plan.slurm->ticket.allocation.nodes : plan.nodes.size();
}

bool is_awaited(const Plan& plan, const NodeView& node) {
  if (plan.test_mode) return true;  // It has no others.
  if (!plan.slurm) return std::ranges::find(plan.nodes, node.name) != plan.nodes.end();
  return node.allocation && node.allocation->id == plan.slurm->ticket.allocation.id;
}

// The awaited nodes that are up.
Result<std::vector<NodeView>> nodes_up(const Plan& plan) {
  const Duration answer_time{250 + std::ssize(plan.nodes) / 4};
  auto list = ask_controller<wire::NodeList>(plan.folder, wire::NodesRequest{}, answer_time);
  if (!list) return pass_on(list);
  std::erase_if(list->nodes, [&plan](const NodeView& node) {
    return node.state == NodeState::Unresponsive || node.state == NodeState::Down ||
           !is_awaited(plan, node);
  });
  return std::move(list->nodes);
}

// The keeper sends an empty frame once the folder is its own, and the cause if it gives up.
Result<void> hear_from_keeper(const Plan& plan, wire::FrameSocket& lifeline, Duration patience,
                              bool& has_folder) {
  os::PollSet events;
  events.watch(lifeline.descriptor(), POLLIN, [] {});
  events.at(os::Clock::now() + patience, [] {});
  events.wait();
  while (true) {
    const auto frame = lifeline.try_receive();
    if (!frame) {
      return fail(ErrorKind::System, "the cluster was stopped while it started; see {}",
                  plan.folder.logs());
    }
    const std::optional<std::string>& cause = *frame;
    if (!cause) return {};
    if (!cause->empty()) return fail(ErrorKind::System, "{}", *cause);
    has_folder = true;
  }
}

Result<void> await_nodes(const Plan& plan, RunningCluster& cluster) {
  constexpr int kTriesPerDoubling = 16;
  const os::Instant began = os::Clock::now();
  bool has_folder = false;  // Before that, an answer could be another cluster's.
  bool answers = false;
  while (!answers || cluster.nodes.size() < nodes_awaited(plan)) {
    const auto waited = std::chrono::floor<Duration>(os::Clock::now() - began);
    if (waited > kStartPatience) {
      return fail(ErrorKind::Unavailable, "only {} of {} nodes came up; see the logs in {}",
                  cluster.nodes.size(), nodes_awaited(plan), plan.folder.logs());
    }
    const Duration pause = Duration{1} + waited / kTriesPerDoubling;
    if (auto heard = hear_from_keeper(plan, cluster.lifeline, pause, has_folder); !heard) {
      return heard;
    }
    if (!has_folder) continue;
    Result<std::vector<NodeView>> nodes = nodes_up(plan);
    answers = nodes.has_value();
    if (answers) cluster.nodes = std::move(*nodes);
  }
  return cluster.lifeline.send("up");
}

}  // namespace

Result<RunningCluster> start_cluster(const Plan& plan) {
  Result<RunningCluster> cluster = fork_keeper(plan);
  if (!cluster) return cluster;
  const Result<void> up = await_nodes(plan, *cluster);
  if (up) return cluster;
  stop_cluster(std::move(*cluster));
  return pass_on(up);
}

void stop_cluster(RunningCluster cluster) {
  ::shutdown(cluster.lifeline.descriptor(), SHUT_RDWR);
  ::kill(cluster.keeper, SIGCONT);
  while (::waitpid(cluster.keeper, nullptr, 0) < 0 && errno == EINTR) {
  }
}

}  // namespace rota::cli::personal
