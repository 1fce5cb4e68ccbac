#include "controller/agents.h"

#include <spdlog/spdlog.h>

#include "controller/dispatch.h"
#include "core/nodes.h"
#include "model/limits.h"
#include "model/overloaded.h"

namespace rota::controller {
namespace {

bool is_plausible(const Resources& resources) {
  const auto most = static_cast<std::int32_t>(kMaxCount);
  return Resources{}.fits_in(resources) &&
         resources.fits_in({most, most, kMaxMemoryMib, kMaxMemoryMib});
}

}  // namespace

void Agents::accept(wire::SecureChannel connection) {
  const auto session =
      std::make_shared<Session>(Session{std::move(connection.channel), std::move(connection.peer)});
  sessions_.insert(session);
  const SessionRef reference = session;
  session->channel->start({.on_frame =
                               [this, reference](std::string_view frame) {
                                 if (const SessionPtr alive = reference.lock())
                                   on_frame(alive, frame);
                                 on_event_();
                               },
                           .on_close =
                               [this, reference](const std::string& reason) {
                                 if (const SessionPtr alive = reference.lock()) drop(alive, reason);
                                 on_event_();
                               }});
}

void Agents::on_frame(const SessionPtr& session, std::string_view frame) {
  Result<wire::FromAgent> message = wire::decode_from_agent(frame);
  if (!message) return refuse(session, message.error().message);
  if (std::holds_alternative<wire::Hello>(*message) == session->greeted) {
    return refuse(session, "a connection must start with a greeting, and have only one");
  }
  const bool from_client = std::holds_alternative<wire::Call>(*message) ||
                           std::holds_alternative<wire::Hangup>(*message);
  if (from_client && (state_.cluster.recovering_until || !deferred_.empty())) {
    deferred_.emplace_back(session, std::move(*message));
    return;
  }
  on_message(session, std::move(*message));
}

void Agents::resume_calls() {
  if (state_.cluster.recovering_until) return;
  for (auto& [reference, message] : std::exchange(deferred_, {})) {
    if (const SessionPtr session = reference.lock()) on_message(session, std::move(message));
  }
}

void Agents::on_message(const SessionPtr& session, wire::FromAgent message) {
  std::visit(
      Overloaded{[&](wire::Hello& hello) { on_hello(session, std::move(hello)); },
                 [&](const RunReport& report) {
                   if (!session->node) return;
                   core::on_node_report(state_.cluster, *session->node, report, wall_clock());
                 },
                 [&](const wire::Call& call) { calls_.on_call(session, call); },
                 [&](const wire::Hangup& hangup) { calls_.on_hangup(session, hangup.call); },
                 [&](const wire::Locate& locate) { on_locate(*session, locate); }, [](auto&) {}},
      message);
  dispatch_effects(state_);
}

void Agents::on_hello(const SessionPtr& session, wire::Hello hello) {
  if (!is_plausible(hello.detected))
    return refuse(session, "the node's resources are out of range");
  const std::string& name = session->identity.name;
  session->greeted = true;
  session->channel->send(wire::encode(wire::ToAgent{wire::Welcome{state_.epoch}}));
  spdlog::info("{} connected (release {})", name, hello.release);
  if (!session->identity.compute) return;

  core::Cluster& cluster = state_.cluster;
  if (const auto known = cluster.node_ids.find(name); known != cluster.node_ids.end()) {
    const std::size_t index = number(known->second);
    const SessionPtr old = index < state_.sessions.size() ? state_.sessions[index].lock() : nullptr;
    if (old) drop(old, "it connected again");
  }
  session->node = core::on_node_connected(
      cluster,
      {name, hello.detected, std::move(hello.incarnation), std::move(hello.address),
       std::move(hello.running), std::move(hello.ended)},
      wall_clock());
  state_.sessions.resize(cluster.nodes.size());
  state_.sessions[number(*session->node)] = session;
}

void Agents::on_locate(const Session& session, const wire::Locate& locate) const {
  wire::Located answer{.node = locate.node};
  const auto known = state_.cluster.node_ids.find(locate.node);
  if (known != state_.cluster.node_ids.end()) {
    answer.address = state_.cluster.node(known->second).record.address;
  }
  session.channel->send(wire::encode(wire::ToAgent{std::move(answer)}));
}

void Agents::refuse(const SessionPtr& session, const std::string& reason) {
  session->channel->send(wire::encode(wire::ToAgent{wire::Refusal{reason}}));
  drop(session, reason);
}

void Agents::drop(const SessionPtr& session, const std::string& reason) {
  spdlog::info("{} disconnected: {}", session->identity.name, reason);
  session->channel->close();
  calls_.on_session_closed(session);
  if (session->node) {
    state_.sessions[number(*session->node)].reset();
    core::on_node_disconnected(state_.cluster, *session->node, wall_clock());
  }
  sessions_.erase(session);
}

}  // namespace rota::controller
