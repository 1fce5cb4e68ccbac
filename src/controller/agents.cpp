#include "controller/agents.h"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "controller/dispatch.h"
#include "core/marks.h"
#include "core/nodes.h"
#include "model/limits.h"
#include "model/overloaded.h"
#include "model/text.h"

namespace rota::controller {
namespace {

bool is_plausible(const NodeFindings& findings) {
  constexpr std::size_t kMaxItems = 1000;
  const auto most = static_cast<std::int32_t>(kMaxCount);
  const auto is_short = [](const NetworkAddress& link) {
    return link.network.size() + link.address.size() <= kMaxNameBytes;
  };
  return Resources{}.fits_in(findings.detected) &&
         findings.detected.fits_in({most, most, kMaxMemoryMib, kMaxMemoryMib}) &&
         findings.networks.size() + findings.failures.size() + findings.devices.size() <=
             kMaxItems &&
         std::ranges::all_of(findings.networks, is_short);
}

void take_load(core::NodeStatus& node, std::optional<NodeLoad> load) {
  if (load) {
    load->free_memory = std::clamp<Mebibytes>(load->free_memory, 0, kMaxMemoryMib);
    load->at = wall_clock();
  }
  node.load = load;
}

// For messages that tell of no change, and so need not wait for the store.
void send_now(const Session& session, const wire::ToAgent& message) {
  session.channel->send(wire::encode(message));
}

}  // namespace

Agents::Agents(State& state, Calls& calls, Operations& operations, FleetRelay& fleet,
               wire::Task on_event)
    : state_(state),
      calls_(calls),
      operations_(operations),
      fleet_(fleet),
      on_event_(std::move(on_event)) {
  state_.drop_session = [this](const SessionPtr& session, const std::string& reason) {
    drop(session, reason);
  };
}

Agents::~Agents() {
  for (const SessionPtr& session : sessions_) session->channel->close();
}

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
  if (!message) {
    const std::string& reason = message.error().message;
    if (!session->greeted && session->identity.compute)
      state_.refusals[session->identity.name] = reason;
    return refuse(session, reason);
  }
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
  const Overloaded handle{
      [&](wire::Hello& hello) { on_hello(session, std::move(hello)); },
      [&](const RunReport& report) {
        if (session->node)
          core::on_node_report(state_.cluster, *session->node, report, state_.now());
      },
      [&](const wire::Call& call) { calls_.on_call(session, call); },
      [&](const wire::Hangup& hangup) { calls_.on_hangup(session, hangup.call); },
      [&](const wire::Locate& locate) { on_locate(*session, locate); },
      [&](NodeFindings& findings) { on_findings(session, std::move(findings)); },
      [&](wire::OperationDone& done) { operations_.on_done(*session, std::move(done)); },
      [&](wire::CommandNews& news) { fleet_.on_news(*session, std::move(news)); },
      [&](const wire::ClockQuery& query) {
        send_now(*session, wire::ClockReading{wall_clock()});
        if (session->node) take_load(state_.cluster.node(*session->node), query.load);
      },
      [&](const wire::RenewalRequest& request) { on_renewal(*session, request); }};
  std::visit(handle, message);
  dispatch_effects(state_);
}

void Agents::on_hello(const SessionPtr& session, wire::Hello hello) {
  if (const Result<void> member = admit(*session); !member)
    return refuse(session, member.error().message);
  if (!is_plausible({hello.detected, hello.networks, hello.failures, hello.devices}) ||
      hello.address.size() + hello.incarnation.size() > kMaxNameBytes) {
    return refuse(session, "the node's description is out of range");
  }
  const std::string& name = session->identity.name;
  if (const SessionPtr old = state_.session_of(name)) drop(old, "it connected again");
  renew_return_spread();
  session->greeted = true;
  session->since = wall_clock();
  session->address = hello.address;
  state_.hosts[name] = session;
  state_.refusals.erase(name);
  send_now(*session, wire::Welcome{state_.epoch, return_spread_});
  send_now(*session, configuration());
  state_.notifier.on_host_connected(*session);
  spdlog::info("{} connected (release {})", name, printable(hello.release));
  if (state_.cluster.settings.test_mode) return;  // Its nodes are made up.
  if (!session->identity.compute) {
    // It may have been a node before it joined again in another role.
    const std::optional<NodeId> former = core::find_node(state_.cluster, name);
    if (former) core::on_node_removed(state_.cluster, *former, EndCause::Lost, state_.now());
    return;
  }

  session->node = core::on_node_connected(
      state_.cluster,
      {name, hello.detected, std::move(hello.incarnation), std::move(hello.address),
       std::move(hello.running), std::move(hello.ended), std::move(hello.networks),
       std::move(hello.failures), std::move(hello.devices), std::move(hello.allocation),
       hello.threads_per_core},
      state_.now());
  state_.node_sessions.resize(state_.cluster.nodes.size());
  state_.node_sessions[number(*session->node)] = session;
}

// If all nodes came back at once, handshakes would take all of the controller's time, and time out.
// As a cluster grows, those that joined early are welcomed again, with the longer time.
void Agents::renew_return_spread() {
  constexpr Duration kHandshakeTime{1};
  constexpr Duration kUnnoticed{750};  // Agents spread their attempts so widely in any case.
  const core::Cluster& cluster = state_.cluster;
  const Duration wanted =
      std::min(kHandshakeTime * std::ssize(cluster.nodes), cluster.settings.node_timeout / 3);
  if (wanted <= kUnnoticed || std::chrono::abs(wanted - return_spread_) < return_spread_ / 10)
    return;
  return_spread_ = wanted;
  const std::string frame = wire::encode(wire::ToAgent{wire::Welcome{state_.epoch, wanted}});
  for (const SessionPtr& session : sessions_) {
    if (session->node) session->channel->send(frame);
  }
}

void Agents::on_findings(const SessionPtr& session, NodeFindings findings) {
  if (!is_plausible(findings)) return refuse(session, "the node's description is out of range");
  if (session->node)
    core::on_findings(state_.cluster, *session->node, std::move(findings), state_.now());
}

void Agents::on_renewal(const Session& session, const wire::RenewalRequest& request) const {
  Result<std::string> certificate = fail("a personal cluster's certificates are not renewed");
  if (state_.enrolment != nullptr) {
    certificate = state_.enrolment->renew(session.identity, request.signing_request);
  }
  send_now(session, certificate ? wire::Renewal{.certificate = *certificate}
                                : wire::Renewal{.error = certificate.error()});
}

void Agents::on_locate(const Session& session, const wire::Locate& locate) const {
  wire::Located answer{.node = locate.node};
  if (const SessionPtr host = state_.session_of(locate.node)) {
    answer.address = host->address;
  } else if (const std::optional<NodeId> node = core::find_node(state_.cluster, locate.node)) {
    answer.address = state_.cluster.node(*node).record.address;
  }
  send_now(session, std::move(answer));
}

Result<void> Agents::admit(const Session& session) const {
  return state_.enrolment == nullptr ? Result<void>{} : state_.enrolment->admit(session.identity);
}

wire::Configure Agents::configuration() const {
  wire::Configure message{.site = state_.cluster.settings.site,
                          .personal = state_.only_user.has_value(),
                          .controllers = state_.controllers};
  if (state_.enrolment != nullptr) message.revoked = state_.enrolment->revoked();
  return message;
}

void Agents::spread_configuration() {
  const std::string frame = wire::encode(wire::ToAgent{configuration()});
  for (const SessionPtr& session : std::set{sessions_}) {
    if (const Result<void> member = admit(*session); !member) {
      refuse(session, member.error().message);
    } else if (session->greeted) {
      session->channel->send(frame);
    }
  }
}

void Agents::refuse(const SessionPtr& session, const std::string& reason) {
  spdlog::warn("{} is refused: {}", session->identity.name, reason);
  send_now(*session, wire::Refusal{reason});
  drop(session, reason);
}

void Agents::drop(const SessionPtr& session, const std::string& reason) {
  spdlog::info("{} disconnected: {}", session->identity.name, reason);
  session->channel->close();
  calls_.on_session_closed(session);
  if (session->greeted) {
    state_.hosts.erase(session->identity.name);
    operations_.on_host_lost(session->identity.name);
    fleet_.on_host_lost(*session);
  }
  if (session->node) {
    state_.node_sessions[number(*session->node)].reset();
    core::on_node_disconnected(state_.cluster, *session->node, state_.now());
  }
  sessions_.erase(session);
}

}  // namespace rota::controller
