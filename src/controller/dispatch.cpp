#include "controller/dispatch.h"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "controller/ccm_launch.h"
#include "core/runs.h"
#include "model/overloaded.h"
#include "policy/isolation.h"
#include "store/sqlite.h"
#include "wire/launch_packing.h"

namespace rota::controller {
namespace {

constexpr std::size_t kFewEffects = 16;

void send(State& state, NodeId node, const wire::ToAgent& message) {
  if (number(node) >= state.node_sessions.size()) return;
  const SessionRef& session = state.node_sessions[number(node)];
  if (session.expired()) return;
  const bool is_receipt = std::holds_alternative<wire::ReportStored>(message);
  state.journal.send(session, wire::encode(message),
                     is_receipt ? Journal::Haste::MayWait : Journal::Haste::Now);
}

Result<Payload> load_payload(State& state, JobId id) {
  if (const std::shared_ptr<const Payload> fresh = state.journal.find_payload(id)) return *fresh;
  Result<std::optional<Payload>> stored = state.reader.find_payload(id);
  if (!stored) return pass_on(stored);
  if (!*stored) return fail("its script is no longer in the store; submit it again");
  return std::move(**stored);
}

void fail_launch(State& state, const Job& job, std::optional<NodeId> only_node,
                 const Error& error) {
  spdlog::error("job {} cannot start: {}", job_label(job), error.message);
  const Time now = state.cluster.now;
  const RunOutcome outcome{.cause = EndCause::NoStart, .at = now, .message = error.message};
  const std::vector<NodeId> nodes = only_node ? std::vector{*only_node} : job.unreported;
  core::on_run_ended(state.cluster, nodes, {job.run(), outcome}, now);
}

std::vector<std::string> network_names(const core::Cluster& cluster, const Job& job) {
  const std::vector<Network>& networks = cluster.settings.site.networks;
  const auto network = std::ranges::find(networks, job.spec->shape.network, &Network::name);
  if (network == networks.end()) return {};
  std::vector<std::string> names;
  for (const NodeShare& share : job.nodes) {
    const Node& node = cluster.node(share.node).record;
    const auto link = std::ranges::find(node.networks, network->name, &NetworkAddress::network);
    const bool by_address = network->suffix.empty() && link != node.networks.end();
    names.push_back(by_address ? link->address : node.name + network->suffix);
  }
  return names;
}

Result<void> isolate(const Settings& settings, wire::Launch& launch) {
  Job& job = launch.job;
  launch.root = policy::root_for(settings, *job.spec);
  if (!launch.root) return {};
  launch.setup.containment.private_tmp = true;
  if (job.spec->sealed) {
    if (!job.pseudo_user) return fail("no pseudo-user was free; submit it again");
    launch.sealed_owner = std::exchange(job.owner, policy::pseudo_user(*job.pseudo_user));
  }
  return policy::check_isolation(settings, job);
}

void launch(State& state, const core::LaunchRun& effect) {
  const core::Cluster& cluster = state.cluster;
  const Job& job = cluster.jobs.at(effect.run.job);
  if (job.run() != effect.run || job.nodes.empty()) return;
  wire::ToAgent message = wire::Launch{.epoch = state.epoch,
                                       .job = job,
                                       .time_left = effect.time_left,
                                       .kill_grace = job.kill_grace,
                                       .cluster_name = cluster.settings.cluster_name,
                                       .setup = cluster.settings.site.jobs,
                                       .network_names = network_names(cluster, job)};
  auto& launch = std::get<wire::Launch>(message);
  for (const NodeShare& share : job.nodes) {
    launch.node_names.push_back(cluster.node(share.node).record.name);
  }
  add_ccm(cluster, job, launch);
  Result<Payload> payload = load_payload(state, job.payload_id());
  if (!payload) return fail_launch(state, job, effect.only_node, payload.error());
  if (const Result<void> isolated = isolate(cluster.settings, launch); !isolated) {
    return fail_launch(state, job, effect.only_node, isolated.error());
  }
  launch.payload = std::move(*payload);
  for (const NodeShare& share : job.nodes) {
    if (effect.only_node.value_or(share.node) == share.node) send(state, share.node, message);
    if (++launch.node_index > 1 || job.nodes.size() == 1) continue;
    // The other nodes run no script, and need only the staged files.
    launch.payload = {.files = std::exchange(launch.payload.files, {})};
    wire::pack_nodes(launch);
  }
  if (effect.only_node) return;
  state.journal.after_storing(
      [&state, run = effect.run] { core::on_launch_sent(state.cluster, run, state.now()); });
}

}  // namespace

void dispatch_effects(State& state) {
  const Overloaded carry_out{
      [&](const core::LaunchRun& effect) { launch(state, effect); },
      [&](const core::StopRun& effect) { send(state, effect.node, wire::Stop{effect.run}); },
      [&](const core::SignalRun& effect) {
        send(state, effect.node, wire::Signal{effect.run, effect.signal, effect.scope});
      },
      [&](const core::LimitRun& effect) {
        send(state, effect.node,
             wire::SetLimit{effect.run, effect.time_left, effect.checkpoint, effect.reason});
      },
      [&](const core::ForgetRun& effect) {
        send(state, effect.node, wire::ReportStored{effect.run});
      },
      [&](const core::NotifyOwner& effect) {
        state.journal.after_storing([&state, effect] { state.notifier.tell(state, effect); });
      },
      [&](const core::NotifyAdmins& effect) {
        state.journal.after_storing(
            [&state, effect] { state.notifier.tell(state.cluster.settings, effect); });
      }};
  const auto carry_out_all = [&]() -> Result<void> {
    while (!state.cluster.effects.empty()) {
      for (const core::Effect& effect : state.cluster.take_effects()) std::visit(carry_out, effect);
    }
    return {};
  };
  // The scripts of many launches are read under one lock. If that fails, each read says why.
  if (state.cluster.effects.size() > kFewEffects) (void)state.reader.database().read(carry_out_all);
  (void)carry_out_all();
}

}  // namespace rota::controller
