#include "controller/made_up_nodes.h"

#include <spdlog/spdlog.h>
#include <unistd.h>

#include <algorithm>

#include "core/control.h"
#include "core/nodes.h"
#include "core/runs.h"
#include "model/text.h"

namespace rota::controller {
namespace {

constexpr std::string_view kMadeUpIncarnation = "made up";
constexpr Mebibytes kMadeUpScratch = Mebibytes{1} << 20U;

// A restore from a backup clears every incarnation. A real node has an address even then.
bool is_made_up(const core::NodeStatus& node) {
  const Node& record = node.record;
  return !record.removed && (record.incarnation == kMadeUpIncarnation ||
                             (record.incarnation.empty() && record.address.empty()));
}

Resources size_of_this_host() {
  return {.cpus = static_cast<std::int32_t>(std::max(1L, ::sysconf(_SC_NPROCESSORS_ONLN))),
          .memory = ::sysconf(_SC_PHYS_PAGES) * ::sysconf(_SC_PAGESIZE) / (1 << 20),
          .scratch = kMadeUpScratch};
}

void take_size(Resources& size, const NodeSettings& given) {
  size = {given.cpus.value_or(size.cpus), given.gpus.value_or(size.gpus),
          given.memory.value_or(size.memory), given.scratch.value_or(size.scratch)};
}

// In the order in which they are named.
std::vector<std::pair<std::string, Resources>> wanted_nodes(const Settings& settings,
                                                            const Options& options) {
  std::vector<std::pair<std::string, Resources>> nodes;
  std::unordered_map<std::string, std::size_t> places;
  const Resources usual = size_of_this_host();
  const auto add = [&](const std::string& name) {
    if (places.try_emplace(name, nodes.size()).second) nodes.emplace_back(name, usual);
  };
  std::ranges::for_each(options.only_nodes, add);
  for (const NodeSettings& entry : settings.nodes) {
    // The cluster keeps them sorted as text, which puts n10 before n2.
    std::vector<std::string> names = entry.names;
    std::ranges::stable_sort(names, {}, &std::string::size);
    if (options.only_nodes.empty()) std::ranges::for_each(names, add);
    for (const std::string& name : names) {
      if (places.contains(name)) take_size(nodes[places.at(name)].second, entry);
    }
  }
  for (const DeclaredDevices& devices : settings.site.devices) {
    for (const std::string& name : devices.nodes) {
      if (!places.contains(name)) continue;
      nodes[places.at(name)].second.gpus = static_cast<std::int32_t>(devices.files.size());
    }
  }
  for (auto& [name, size] : nodes) take_size(size, options.test_size);
  return nodes;
}

RunOutcome made_up_outcome(const Job& job, Time at) {
  if (job.state == JobState::Completing) return {.cause = EndCause::Stopped, .at = at};
  if (job.cut && job.cut->at <= at) {
    return {.cause = EndCause::TimeLimit, .at = at, .checkpointed = job.cut->checkpoint};
  }
  if (job.spec->quantum && job.spent + run_limit(job) < job.spec->limit) {
    return {.cause = EndCause::TimeLimit, .at = at, .checkpointed = true};
  }
  return {.exit = ExitStatus{}, .at = at, .message = "in test mode, so it ran nothing"};
}

}  // namespace

Result<void> MadeUpNodes::start(Time now) {
  const bool was_test = std::ranges::any_of(cluster_.nodes, is_made_up);
  const bool is_test = cluster_.settings.test_mode;
  const std::vector<JobId> jobs = cluster_.jobs.ids();
  if (is_test && !was_test && !jobs.empty()) {
    return fail(ErrorKind::WrongState,
                "test mode would only pretend to run the {} in this store; cancel them first, or "
                "test in another folder with `rota up --test --dir DIR`",
                counted(std::ssize(jobs), "real job"));
  }
  if (was_test && !is_test) {
    spdlog::warn("test mode is over, so its {} are cancelled", counted(std::ssize(jobs), "job"));
    const policy::Caller caller{.user = {.name = "the end of test mode"}, .admin = true};
    for (const JobId id : jobs) {
      const Control control{
          .key = "end of test mode", .action = Action::Cancel, .filter = {.refs = {{id}}}};
      const auto cancelled = core::on_control(cluster_, caller, control, now);
      if (!cancelled) return pass_on(cancelled);
    }
    for (const auto& [name, id] : cluster_.node_ids) {
      if (is_made_up(cluster_.node(id)))
        core::on_node_removed(cluster_, id, EndCause::Stopped, now);
    }
  }
  if (!is_test) return {};
  spdlog::warn("the cluster is in test mode: its nodes are made up, and jobs run nothing");
  cluster_.jobs.scan([this](const Job& job) {
    follow(job);
    return true;
  });
  return {};
}

void MadeUpNodes::follow_configuration(Time now) {
  if (!cluster_.settings.test_mode) return;
  std::vector<NetworkAddress> networks;
  networks.reserve(cluster_.settings.site.networks.size());
  for (const Network& network : cluster_.settings.site.networks) networks.push_back({network.name});
  std::set<NodeId> kept;
  for (const auto& [name, size] : wanted_nodes(cluster_.settings, options_)) {
    core::Arrival arrival{.name = name,
                          .detected = size,
                          .incarnation = std::string{kMadeUpIncarnation},
                          .networks = networks};
    if (const std::optional<NodeId> known = core::find_node(cluster_, name)) {
      const core::NodeStatus& node = cluster_.node(*known);
      kept.insert(*known);
      if (node.connected && node.record.detected == size && node.record.networks == networks) {
        continue;
      }
      for (const JobId job : node.jobs) arrival.running.push_back(cluster_.jobs.at(job).run());
    }
    kept.insert(core::on_node_connected(cluster_, arrival, now));
  }
  for (const auto& [name, id] : cluster_.node_ids) {
    if (!kept.contains(id)) core::on_node_removed(cluster_, id, EndCause::Lost, now);
  }
}

void MadeUpNodes::follow(const Records& changes) {
  if (!cluster_.settings.test_mode) return;
  for (const Job& job : changes.jobs) follow(job);
}

void MadeUpNodes::follow(const Job& job) {
  if (const auto known = end_of_.find(job.id); known != end_of_.end()) {
    ends_.erase({known->second, job.id});
    end_of_.erase(known);
  }
  if (job.array || job.unreported.empty()) return;
  const Time end = job.state == JobState::Completing ? cluster_.now : run_deadline(job);
  ends_.emplace(end, job.id);
  end_of_.emplace(job.id, end);
}

void MadeUpNodes::end_runs(Time now) {
  while (next_end() <= now) {
    const JobId id = ends_.begin()->second;
    ends_.erase(ends_.begin());
    end_of_.erase(id);
    // The record may have changed since the last commit, and the next one then tells of it.
    const Job* job = cluster_.jobs.find(id);
    if (job == nullptr || job->unreported.empty()) continue;
    if (job->state != JobState::Completing && run_deadline(*job) > now) continue;
    const std::vector<NodeId> nodes = job->unreported;
    const RunReport report{job->run(), made_up_outcome(*job, std::min(now, run_deadline(*job)))};
    core::on_run_ended(cluster_, nodes, report, now);
  }
}

}  // namespace rota::controller
