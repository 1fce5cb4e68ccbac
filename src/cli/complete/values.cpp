#include "cli/complete/values.h"

#include <pwd.h>
#include <unistd.h>

#include <set>

#include "client/clusters.h"
#include "client/connection.h"
#include "model/text.h"

namespace rota::cli::completion {
namespace {

using Candidates = std::vector<Candidate>;

constexpr std::uint32_t kEndedJobsOffered = 20;

// `words` has a space at each end.
bool is_among(std::string_view word, std::string_view words) {
  return words.find(compose(" {} ", word)) != std::string_view::npos;
}

Candidates plain_words(std::string_view words) {
  Candidates found;
  for (const std::string_view word : split(words, ' ')) found.push_back({std::string{word}});
  return found;
}

Candidates job_candidates(client::Connection& cluster, std::string_view subcommand) {
  const JobQuery query{.filter = {.mine = ::geteuid() != 0},
                       .ended = is_among(subcommand, " show logs wait history requeue "),
                       .newest = kEndedJobsOffered};
  Candidates found;
  (void)cluster.scan(query, [&found](const JobView& view) {
    const Job& job = view.job;
    found.push_back({job_label(job), compose("{} ({})", job.spec->name, state_name(job.state))});
  });
  return found;
}

Candidates node_candidates(client::Connection& cluster) {
  Candidates found;
  for (const NodeView& node : cluster.nodes().value_or(std::vector<NodeView>{})) {
    found.push_back({node.name, std::string{node_state_name(node.state)}});
  }
  return found;
}

Candidates feature_candidates(client::Connection& cluster) {
  std::set<std::string> features;
  for (const NodeView& node : cluster.nodes().value_or(std::vector<NodeView>{})) {
    features.insert(node.features.begin(), node.features.end());
  }
  return plain_words(join({features.begin(), features.end()}, " "));
}

Candidates queue_candidates(client::Connection& cluster) {
  const auto view = cluster.call<ClusterView>(wire::ClusterRequest{}).value_or(ClusterView{});
  Candidates found;
  for (const QueueOutline& queue : view.queues) {
    found.push_back({queue.name, queue.name == view.default_queue ? "the default" : ""});
  }
  return found;
}

Candidates project_candidates(client::Connection& cluster) {
  const auto list =
      cluster.call<wire::ProjectList>(wire::ProjectsRequest{}).value_or(wire::ProjectList{});
  Candidates found;
  for (const wire::ProjectView& each : list.projects) {
    found.push_back({each.name, each.description});
  }
  return found;
}

Candidates reservation_candidates(client::Connection& cluster) {
  const auto list = cluster.call<wire::ReservationList>(wire::ReservationsRequest{})
                        .value_or(wire::ReservationList{});
  Candidates found;
  for (const ReservationView& each : list.reservations) found.push_back({each.reservation.name});
  return found;
}

Candidates user_candidates() {
  Candidates found;
  while (const passwd* user = ::getpwent()) found.push_back({user->pw_name});
  ::endpwent();
  return found;
}

Candidates cluster_candidates() {
  Candidates found;
  for (const client::KnownCluster& each : client::known_clusters()) found.push_back({each.name});
  return found;
}

Candidates state_candidates() {
  Candidates found;
  for (int state = 0; state <= static_cast<int>(JobState::OutOfMemory); ++state) {
    found.push_back({std::string{state_name(static_cast<JobState>(state))}});
  }
  return found;
}

}  // namespace

ShellPart shell_part(const Wanted& wanted) {
  if (is_among(wanted.value, " DIR FOLDER ")) return ShellPart::Folders;
  if (is_among(wanted.value, " COMMAND PROGRAM ")) return ShellPart::Commands;
  const bool is_path = is_among(wanted.value,
                                " FILE NAME|FILE PATH PATHS SCRIPT SOURCE SLURM ARGUMENT "
                                "DESTINATION TARGET SRC[:DST][:ro] ");
  return is_path ? ShellPart::Files : ShellPart::Nothing;
}

std::vector<Candidate> candidates_for(const Wanted& wanted) {
  const std::string& value = wanted.value;
  if (wanted.option == "--cluster" || value == "CLUSTER") return cluster_candidates();
  if (is_among(value, " USER USERS PEOPLE ")) return user_candidates();
  if (value == "STATES") return state_candidates();
  if (value == "SIGNAL") return plain_words("HUP INT QUIT KILL USR1 USR2 TERM CONT STOP");

  const Result<std::string> socket = client::chosen_socket();
  if (!socket) return {};
  client::Connection cluster{*socket, Duration::zero()};
  if (value == "JOB") return job_candidates(cluster, wanted.subcommand);
  if (is_among(value, " HOSTS NODE NODES ")) return node_candidates(cluster);
  if (value == "FEATURES") return feature_candidates(cluster);
  if (is_among(value, " QUEUE QUEUES ")) return queue_candidates(cluster);
  if (is_among(value, " PROJECT PROJECTS ") || (wanted.subcommand == "project" && value == "NAME"))
    return project_candidates(cluster);
  if (wanted.option == "--reservation" ||
      (wanted.subcommand == "reserve" && wanted.option == "--cancel"))
    return reservation_candidates(cluster);
  return {};
}

}  // namespace rota::cli::completion
