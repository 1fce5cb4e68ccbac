#include "controller/operations.h"

#include <algorithm>

#include "controller/replies.h"
#include "core/marks.h"
#include "core/nodes.h"
#include "model/host_list.h"
#include "model/job_filter.h"
#include "model/limits.h"
#include "model/natural_order.h"
#include "model/text.h"

namespace rota::controller {
namespace {

// Beyond the operation's own time-out, which the agent enforces.
constexpr Duration kPatience = std::chrono::seconds{10};

wire::OperationList list(const std::vector<Operation>& operations) {
  wire::OperationList summaries;
  for (const Operation& operation : operations) {
    summaries.operations.push_back({operation.name, operation.description});
  }
  return summaries;
}

Failure no_such_operation(const std::vector<Operation>& operations, const std::string& name) {
  std::vector<std::string> names;
  names.reserve(operations.size());
  for (const Operation& operation : operations) names.push_back(operation.name);
  return fail(ErrorKind::NotFound, "there is no operation {}{}", in_quotes(name),
              names.empty() ? "; this cluster defines none" : suggestion(name, names));
}

}  // namespace

Result<Operations::Targets> Operations::find_targets(const policy::Caller& caller,
                                                     const wire::OperationRequest& request) const {
  const core::Cluster& cluster = state_.cluster;
  Targets held;
  for (const core::NodeStatus& node : cluster.nodes) {
    for (const JobId id : node.jobs) {
      const Job& job = cluster.jobs.at(id);
      const bool selected = request.job
                                ? covers(*request.job, job) && policy::may_control(caller, job)
                                : policy::acts_as_owner(caller, job);
      const bool open = caller.admin || !job.spec->sealed;
      if (selected && open && job.state == JobState::Running)
        held[node.record.name].push_back(job.run());
    }
  }
  if (request.nodes.empty()) {
    if (!held.empty()) return held;
    return fail(ErrorKind::Denied, "an operation runs on nodes that you hold, and {}",
                request.job ? compose("job {} is not a running job of yours, or is sealed",
                                      format_job_ref(*request.job))
                            : "you have no running job outside sealed queues");
  }
  Targets named;
  for (const std::string& name : request.nodes) {
    if (!core::find_node(cluster, name)) return core::no_such_node(name);
    if (!caller.admin && !held.contains(name)) {
      return fail(ErrorKind::Denied, "you hold no job on {}; `rota queue` shows your nodes", name);
    }
    named[name] = held[name];
  }
  return named;
}

Answer Operations::start(const Origin& origin, const wire::OperationRequest& request) {
  const std::vector<Operation>& operations = state_.cluster.settings.site.operations;
  if (request.key.size() > kMaxNameBytes) return fail("the request's key is too long");
  if (request.devices) return start_device_order(origin, request);
  if (request.name.empty()) return list(operations);
  const auto operation = std::ranges::find(operations, request.name, &Operation::name);
  if (operation == operations.end()) return no_such_operation(operations, request.name);
  const policy::Caller& caller = origin.caller;
  const Result<Targets> targets = find_targets(caller, request);
  if (!targets) return pass_on(targets);

  // The uid keeps one user from fetching another's result by its key.
  const std::string key = compose("{} {} {}", number(caller.user.uid), request.name, request.key);
  std::vector<std::string> names;
  std::map<std::string, wire::RunOperation> orders;
  for (const auto& [node, runs] : *targets) {
    names.push_back(node);
    orders[node] = {key, *operation, caller.user, runs};
  }
  if (caller.admin) {
    std::ranges::sort(names, naturally_before);
    state_.cluster.advance(state_.now());
    state_.cluster.audit(caller, compose("op {} on {}", request.name, format_host_list(names)));
  }
  send(origin, orders);
  return std::nullopt;
}

Answer Operations::start_device_order(const Origin& origin, const wire::OperationRequest& request) {
  const policy::Caller& caller = origin.caller;
  Result<DeviceOrders> accepted = accept_device_order(state_, caller, request);
  if (!accepted) return pass_on(accepted);
  if (accepted->empty()) return wire::OperationReport{};
  // No operation has this name, and the host may be one that is believed only about itself.
  const std::string key = compose("{} %{} {}", number(caller.user.uid), caller.host, request.key);
  std::map<std::string, wire::RunOperation> orders;
  for (auto& [node, order] : *accepted) {
    orders[node] = {
        key, {.name = "device", .timeout = kDeviceOrderTime}, caller.user, {}, std::move(order)};
  }
  send(origin, orders);
  return std::nullopt;
}

void Operations::send(const Origin& origin,
                      const std::map<std::string, wire::RunOperation>& orders) {
  const wire::RunOperation& any = orders.begin()->second;
  Pending& pending = pending_[any.key] = {.address = origin.address};
  pending.timer = loop_.after(any.operation.timeout + kPatience, [this, key = any.key] {
    for (const std::string& node : std::set{pending_.at(key).awaited})
      give_up(key, node, "did not answer in time");
  });
  for (const auto& [node, order] : orders) {
    pending.awaited.insert(node);
    if (order.devices) pending.orders[node] = *order.devices;
  }
  for (const auto& [node, order] : orders) {
    if (const std::shared_ptr<Session> session = state_.session_of(node)) {
      // Behind any launch that is still waiting for the store.
      state_.journal.send(session, wire::encode(wire::ToAgent{order}));
    } else {
      give_up(order.key, node, "is not connected");
    }
  }
}

void Operations::on_done(const Session& session, wire::OperationDone done) {
  done.result.node = session.identity.name;
  take_result(done.key, std::move(done.result));
}

void Operations::on_host_lost(const std::string& host) {
  std::vector<std::string> keys;
  keys.reserve(pending_.size());
  for (const auto& entry : pending_) keys.push_back(entry.first);
  for (const std::string& key : keys) give_up(key, host, "went away; the operation may have run");
}

void Operations::give_up(const std::string& key, const std::string& node, std::string_view why) {
  take_result(key, {.node = node, .error = Error{compose("its agent {}", why), ErrorKind::System}});
}

void Operations::take_result(const std::string& key, wire::OperationResult result) {
  const auto found = pending_.find(key);
  if (found == pending_.end() || found->second.awaited.erase(result.node) == 0) return;
  Pending& pending = found->second;
  if (const auto order = pending.orders.find(result.node); order != pending.orders.end()) {
    conclude_device_order(state_, order->second, result);
  }
  pending.report.results.push_back(std::move(result));
  if (!pending.awaited.empty()) return;
  std::ranges::sort(pending.report.results, naturally_before, &wire::OperationResult::node);
  reply_when_stored(state_.journal, pending.address, std::move(pending.report));
  pending_.erase(found);
}

}  // namespace rota::controller
