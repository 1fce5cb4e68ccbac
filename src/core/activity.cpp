#include "core/activity.h"

#include <algorithm>

#include "core/node_views.h"
#include "model/overloaded.h"

namespace rota::core {
namespace {

void add_news(Activity& activity, std::variant<JobNews, NodeNews> news) {
  if (activity.news.size() == kNewsKept) activity.news.pop_front();
  activity.news.push_back(std::move(news));
  ++activity.news_count;
}

void add_job_news(Activity& activity, const Job& job) {
  if (activity.watched)
    add_news(activity, JobNews{job.id, job_label(job), job.state, job.owner.uid});
}

// A node's state follows from many things, so it is compared here and not followed as they change.
void add_node_news(Cluster& cluster) {
  Activity& activity = *cluster.activity;
  const std::vector<Resources> used = use_of_nodes(cluster);
  const std::size_t known = activity.node_states.size();
  activity.node_states.resize(cluster.nodes.size());
  for (std::size_t id = 0; id < cluster.nodes.size(); ++id) {
    const NodeStatus& node = cluster.nodes[id];
    const NodeState state = state_of_node(node, used[id].cpus);
    if (std::exchange(activity.node_states[id], state) == state && id < known) continue;
    ++activity.revision;
    if (activity.watched && !node.record.removed)
      add_news(activity, NodeNews{node.record.name, state});
  }
}

void add_to(ResourceSum& sum, const Resources& resources) {
  sum.cpus += resources.cpus;
  sum.gpus += resources.gpus;
  sum.memory += resources.memory;
}

std::vector<JobCount> count_live_jobs(const Cluster& cluster) {
  std::map<std::pair<std::string, JobState>, std::uint64_t> counts;
  // A count of none is told too, so that a series of them has no holes.
  for (const QueueSettings& queue : cluster.settings.queues) {
    for (const JobState state : {JobState::Pending, JobState::Running, JobState::Completing})
      counts[{queue.name, state}] = 0;
  }
  for (const auto& [queue, count] : waiting_jobs(cluster))
    counts[{queue, JobState::Pending}] = count;
  for (const auto& entry : cluster.run_clocks) {
    const Job& job = cluster.jobs.at(entry.first);
    ++counts[{job.spec->queue, job.state}];
  }
  std::vector<JobCount> all;
  all.reserve(counts.size());
  for (const auto& [key, count] : counts) all.push_back({key.first, key.second, count});
  return all;
}

}  // namespace

void note_submission(Cluster& cluster, const Job& job) {
  cluster.activity->counters.submitted += job.array ? job.spec->array->indices.size() : 1;
  add_job_news(*cluster.activity, job);
}

void note_state(Cluster& cluster, const Job& job) {
  add_job_news(*cluster.activity, job);
  if (job.array) return;
  if (has_ended(job.state)) return count_ended(cluster, job.state, 1);
  if (job.state != JobState::Running) return;
  ClusterCounters& counters = cluster.activity->counters;
  ++counters.started;
  counters.waited += cluster.now - std::min(cluster.now, job.eligible.value_or(cluster.now));
}

void count_ended(Cluster& cluster, JobState state, std::uint64_t jobs) {
  std::vector<JobCount>& ended = cluster.activity->counters.ended;
  const auto found = std::ranges::find(ended, state, &JobCount::state);
  (found != ended.end() ? *found : ended.emplace_back(JobCount{.state = state})).count += jobs;
}

void note_changes(Cluster& cluster, const Records& changes) {
  if (!changes.messages.empty()) ++cluster.activity->message_revision;
  if (!changes.jobs.empty() || !changes.bookings.empty() || !changes.nodes.empty() ||
      !changes.reservations.empty())
    ++cluster.activity->revision;
}

std::map<std::string, std::uint64_t> waiting_jobs(const Cluster& cluster) {
  std::map<std::string, std::uint64_t> counts;
  for (const auto& [queue, users] : cluster.waiting_counts) {
    for (const auto& entry : users) counts[queue] += static_cast<std::uint64_t>(entry.second);
  }
  for (const auto& entry : cluster.arrays) {
    const Job& array = cluster.jobs.at(entry.first);
    counts[array.spec->queue] += array.array->unborn.size();
  }
  return counts;
}

ClusterNews tell_news(Cluster& cluster, Epoch epoch, std::optional<std::uint64_t> since) {
  Activity& activity = *cluster.activity;
  add_node_news(cluster);
  activity.watched = true;
  const std::uint64_t base = number(epoch) << 40U;
  ClusterNews news{.revision = base + activity.revision,
                   .message_revision = base + activity.message_revision,
                   .cursor = base + activity.news_count};
  if (!since) return news;
  const std::uint64_t unheard = news.cursor - *since;  // Huge for one from a later epoch, too.
  news.incomplete = unheard > activity.news.size();
  const Overloaded add{[&news](const JobNews& job) { news.jobs.push_back(job); },
                       [&news](const NodeNews& node) { news.nodes.push_back(node); }};
  for (std::size_t place = news.incomplete ? 0 : activity.news.size() - unheard;
       place < activity.news.size(); ++place)
    std::visit(add, activity.news[place]);
  return news;
}

ClusterFigures figures_of(const Cluster& cluster) {
  ClusterFigures figures{.cluster = cluster.settings.cluster_name,
                         .jobs = count_live_jobs(cluster),
                         .reservations = cluster.reservations.all().size(),
                         .counters = cluster.activity->counters};
  std::map<NodeState, std::uint64_t> states;
  const std::vector<Resources> used = use_of_nodes(cluster);
  for (const NodeStatus& node : cluster.nodes) {
    if (node.record.removed) continue;
    const Resources& in_use = used[number(node.record.id)];
    ++states[state_of_node(node, in_use.cpus)];
    add_to(figures.total, node.planned.resources);
    add_to(figures.used, in_use);
  }
  for (const NodeView& node : unseen_nodes(cluster)) ++states[node.state];
  for (const auto& [state, count] : states) figures.nodes.push_back({state, count});
  return figures;
}

}  // namespace rota::core
