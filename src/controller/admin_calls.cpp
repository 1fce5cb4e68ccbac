#include "controller/admin_calls.h"

#include <algorithm>

#include "controller/failover/duty.h"
#include "controller/replies.h"
#include "core/marks.h"
#include "core/nodes.h"
#include "core/reconfigure.h"
#include "model/host_list.h"
#include "model/limits.h"
#include "model/machine_text.h"
#include "model/text.h"
#include "wire/node_messages.h"

namespace rota::controller {
namespace {

constexpr std::uint32_t kMostAuditEntries = 10'000;

Failure needs_installation() {
  return fail(ErrorKind::WrongState,
              "a personal cluster's nodes are fixed; use `rota down`, then `rota up --nodes N`");
}

Result<wire::NodeReport> add(State& state, const policy::Caller& admin,
                             const wire::NodeRequest& request) {
  if (state.enrolment == nullptr) return needs_installation();
  std::vector<wire::Identity> hosts;
  hosts.reserve(request.names.size());
  for (const std::string& name : request.names) {
    hosts.push_back(
        {.name = name, .compute = request.compute, .login = request.login, .admin = request.admin});
  }
  const Result<std::vector<std::string>> lines =
      state.enrolment->invite(hosts, request.token_lifetime);
  if (!lines) return pass_on(lines);
  state.cluster.audit(
      admin, compose("add {}{}{}", format_host_list(request.names), request.login ? " --login" : "",
                     request.admin ? " --admin" : ""));
  wire::NodeReport report;
  for (std::size_t i = 0; i < hosts.size(); ++i)
    report.results.push_back({.name = hosts[i].name, .join_line = lines->at(i)});
  return report;
}

// A personal cluster can lose only the record of a machine that is none of its nodes.
Result<void> remove_record(State& state, const policy::Caller& admin, const std::string& name) {
  const Result<Inventory*> inventory = state.inventory();
  if (!inventory) return pass_on(inventory);
  if (core::find_node(state.cluster, name)) return needs_installation();
  if (!(*inventory)->forget(name)) return no_such_machine(name);
  state.cluster.audit(admin, "remove " + name);
  return {};
}

Result<void> remove(State& state, const policy::Caller& admin, const std::string& name,
                    bool force) {
  if (state.enrolment == nullptr) return remove_record(state, admin, name);
  if (name == admin.host)
    return fail("{} is the host that you are on; remove it from another", name);
  core::Cluster& cluster = state.cluster;
  const std::optional<NodeId> node = core::find_node(cluster, name);
  const bool has_jobs = node && !cluster.node(*node).jobs.empty();
  if (has_jobs && !force) {
    return fail(ErrorKind::WrongState,
                "{0} has {1}; drain it and wait, or if it is off for good use --force, which gives "
                "them up as lost",
                name, counted(std::ssize(cluster.node(*node).jobs), "running job"));
  }
  const Result<Inventory*> inventory = state.inventory();
  if (!inventory) return pass_on(inventory);
  Result<void> revoked = state.enrolment->revoke(name);
  if (!revoked && revoked.error().kind != ErrorKind::NotFound) return revoked;
  const bool was_machine = (*inventory)->forget(name);
  // A node that is known but gone was removed before, perhaps by this very request.
  if (!revoked && !node && !was_machine)
    return cluster.node_ids.contains(name) ? Result<void>{} : core::no_such_node(name);

  state.configuration_changed = true;
  cluster.audit(admin, compose("remove {}{}", name, has_jobs ? " --force" : ""));
  if (!node) return {};
  // The agent still hears this, and nothing after it.
  if (const std::shared_ptr<Session> session = state.session_of(name)) {
    for (const JobId job : cluster.node(*node).jobs) {
      session->channel->send(wire::encode(wire::ToAgent{wire::Stop{cluster.jobs.at(job).run()}}));
    }
    if (session->node) state.node_sessions[number(*session->node)].reset();
    session->node.reset();
  }
  core::on_node_removed(cluster, *node, EndCause::Lost, cluster.now);
  return {};
}

Result<void> change(State& state, const policy::Caller& admin, const wire::NodeRequest& request,
                    const std::string& name) {
  core::Cluster& cluster = state.cluster;
  switch (request.action) {
    case wire::NodeAction::Remove: return remove(state, admin, name, request.force);
    case wire::NodeAction::Drain:
      return core::on_drain(cluster, admin, name, request.reason, cluster.now);
    case wire::NodeAction::Resume: return core::on_resume(cluster, admin, name, cluster.now);
    default: return fail("this controller does not know that action");
  }
}

}  // namespace

Answer handle_call(State& state, const Origin& origin, const wire::NodeRequest& request) {
  const Result<void> allowed = policy::require_admin(origin.caller, "change nodes");
  if (!allowed) return pass_on(allowed);
  state.cluster.advance(state.now());
  if (request.action == wire::NodeAction::Add) return add(state, origin.caller, request);
  wire::NodeReport report;
  for (const std::string& name : request.names) {
    const Result<void> result = change(state, origin.caller, request, name);
    report.results.push_back({name, result ? std::nullopt : std::optional{result.error()}});
  }
  return report;
}

Answer handle_call(State& state, const Origin& origin, const wire::ReloadRequest& /*request*/) {
  return policy::require_admin(origin.caller, "reload the configuration")
      .and_then([&] { return reload_settings(state); })
      .and_then([&](Settings settings) {
        const auto apply = [&] {
          return core::on_reconfigure(state.cluster, std::move(settings), state.now());
        };
        if (state.duty == nullptr) return apply();
        return state.duty->share_configuration(origin.caller.host, apply);
      })
      .map([&] {
        state.cluster.audit(origin.caller, "reload the configuration");
        state.configuration_changed = true;
        return wire::Done{};
      });
}

Answer handle_call(State& state, const Origin& origin, const wire::AuditRequest& request) {
  const Result<void> allowed = policy::require_admin(origin.caller, "read the audit log");
  if (!allowed) return pass_on(allowed);
  const std::uint32_t count =
      request.newest == 0 ? kMostAuditEntries : std::min(request.newest, kMostAuditEntries);
  const auto found = std::make_shared<Result<std::vector<AuditEntry>>>();
  state.journal.add_caller(origin.address);
  state.journal.add_reading(
      {.read = [found, count](store::Store& store) { *found = store.find_audit(count); },
       .then =
           [found, address = origin.address] {
             if (!*found) return reply_now(address, found->error());
             reply_now(address, wire::AuditList{std::move(**found)});
           }});
  return std::nullopt;
}

Answer handle_call(State& state, const Origin& origin, const wire::AuditNote& request) {
  return policy::require_admin(origin.caller, "write to the audit log").map([&] {
    state.cluster.advance(state.now());
    state.cluster.audit(origin.caller, request.action.substr(0, kMaxNameBytes));
    return wire::Done{};
  });
}

Answer handle_call(State& state, const Origin& origin, const wire::FailoverRequest& /*request*/) {
  return policy::require_admin(origin.caller, "list the heads").map([&] {
    return state.duty != nullptr ? state.duty->status() : wire::FailoverStatus{};
  });
}

}  // namespace rota::controller
