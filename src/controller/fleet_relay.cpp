#include "controller/fleet_relay.h"

#include <algorithm>

#include "controller/failover/duty.h"
#include "controller/replies.h"
#include "model/host_list.h"
#include "model/limits.h"
#include "model/natural_order.h"
#include "model/text.h"
#include "wire/command_size.h"
#include "wire/net/tcp_socket.h"

namespace rota::controller {
namespace {

// Beyond the wait that the turn allows.
constexpr Duration kNewsPatience = std::chrono::seconds{10};

wire::FleetNews agent_is_away(std::string_view how) {
  return {.error = Error{compose("its agent {}", how), ErrorKind::Unavailable}};
}

std::string without_port(const std::string& address) {
  return wire::parse_address(address).value_or(wire::Address{}).host;
}

Result<void> check_turn(const wire::FleetTurn& turn) {
  const wire::FleetOrder& order = turn.order;
  const std::size_t hosts = turn.targets.size();
  const std::size_t command = wire::command_bytes(order.words);
  if (hosts == 0 || hosts > wire::kMostHostsInTurn || order.step > wire::FleetStep::Close ||
      order.key.size() > kMaxNameBytes || command > wire::kMostCommandBytes ||
      (order.input.size() + command) * hosts > wire::kMostTurnBytes ||
      order.wait < Duration::zero() || order.wait > wire::kLongestTurnWait ||
      order.timeout < Duration::zero() || order.timeout > kMaxDuration) {
    return fail("the request is out of range; use `rota` and `rotad` of the same release");
  }
  return {};
}

std::string audit_line(const wire::FleetTurn& turn) {
  std::vector<std::string> hosts;
  hosts.reserve(turn.targets.size());
  for (const wire::FleetTarget& target : turn.targets) hosts.push_back(target.host);
  const std::string command = join(turn.order.words, " ");
  return printable(compose("exec on {}: {}{}", format_host_list(hosts),
                           command.substr(0, kMaxPathBytes),
                           command.size() > kMaxPathBytes ? " ..." : ""));
}

}  // namespace

Answer FleetRelay::list_hosts(const Origin& origin) const {
  const Result<void> allowed = policy::require_admin(origin.caller, "run commands on hosts");
  if (!allowed) return pass_on(allowed);
  std::map<std::string, wire::FleetHost> hosts;
  if (state_.enrolment != nullptr) {
    for (const wire::Identity& member : state_.enrolment->members()) {
      wire::FleetHost& host = hosts[member.name];
      host = {.compute = member.compute, .login = member.login, .head = member.controller};
      const auto last = last_addresses_.find(member.name);
      if (last != last_addresses_.end()) host.address = without_port(last->second);
    }
  }
  for (const core::NodeStatus& node : state_.cluster.nodes) {
    if (node.record.removed) continue;
    wire::FleetHost& host = hosts[node.record.name];
    host.compute = true;
    host.address = without_port(node.record.address);
  }
  for (const auto& [name, reference] : state_.hosts) {
    const std::shared_ptr<Session> session = reference.lock();
    // A personal cluster's gateway is the same machine as its nodes.
    if (!session || (state_.only_user && !session->identity.compute)) continue;
    wire::FleetHost& host = hosts[name];
    host.compute = session->identity.compute;
    host.login = session->identity.login;
    host.connected = true;
    host.connected_since = session->since;
    host.address = without_port(session->address);
  }
  if (state_.duty != nullptr) {
    for (const wire::HeadStatus& head : state_.duty->status().heads) {
      if (hosts.contains(head.name)) hosts[head.name].head = true;
    }
  }
  wire::FleetHostList list;
  for (auto& [name, host] : hosts) list.hosts.emplace_back(std::move(host)).name = name;
  std::ranges::sort(list.hosts, naturally_before, &wire::FleetHost::name);
  return list;
}

Answer FleetRelay::take_turn(const Origin& origin, wire::FleetTurn turn) {
  const Result<void> allowed =
      policy::require_admin(origin.caller, "run commands on hosts").and_then([&] {
        return check_turn(turn);
      });
  if (!allowed) return pass_on(allowed);
  if (turn.order.step != wire::FleetStep::Open) {
    send(origin.address, turn);
    return std::nullopt;
  }
  state_.cluster.advance(state_.now());
  state_.cluster.audit(origin.caller, audit_line(turn));
  state_.journal.add_caller(origin.address);
  state_.journal.after_storing(
      [this, address = origin.address, turn = std::move(turn)] { send(address, turn); });
  return std::nullopt;
}

void FleetRelay::send(const ReturnAddress& address, const wire::FleetTurn& turn) {
  const std::uint64_t id = ++last_turn_;
  const Turns::iterator entry = turns_.try_emplace(id).first;
  Pending& pending = entry->second;
  pending.address = address;
  pending.most_output = wire::kMostTurnBytes / turn.targets.size();
  pending.report.personal = state_.only_user.has_value();
  wire::ToAgent message{wire::CommandOrder{id, turn.order, 0, pending.most_output}};
  for (const wire::FleetTarget& target : turn.targets) {
    const std::shared_ptr<Session> session = state_.session_of(target.host);
    pending.report.news.push_back(agent_is_away(session ? "does not answer" : "is not connected"));
    if (!session) continue;
    std::get<wire::CommandOrder>(message).output_at = target.output_at;
    session->channel->send(wire::encode(message));
    if (turn.order.step != wire::FleetStep::Close)
      pending.awaited[target.host] = pending.report.news.size() - 1;
  }
  if (pending.awaited.empty()) return answer(entry);
  pending.timer = loop_.after(turn.order.wait + kNewsPatience, [this, entry] { answer(entry); });
}

void FleetRelay::on_news(const Session& session, wire::CommandNews news) {
  const auto turn = turns_.find(news.turn);
  if (turn == turns_.end()) return;
  // One host must not make the report too large to send.
  wire::FleetNews& told = news.news;
  const auto too_long = [](const std::optional<Error>& error) {
    return error && error->message.size() > kMaxPathBytes;
  };
  if (told.output.size() > turn->second.most_output || too_long(told.error) ||
      (told.end && too_long(told.end->error))) {
    told = {.error = Error{"its agent's answer is out of range", ErrorKind::System}};
  }
  take_news(turn, session.identity.name, std::move(told));
}

void FleetRelay::on_host_lost(const Session& session) {
  if (!session.node) last_addresses_[session.identity.name] = session.address;
  for (auto turn = turns_.begin(); turn != turns_.end();)
    take_news(turn++, session.identity.name, agent_is_away("went away"));
}

void FleetRelay::take_news(Turns::iterator turn, const std::string& host, wire::FleetNews news) {
  Pending& pending = turn->second;
  const auto place = pending.awaited.extract(host);
  if (place.empty()) return;
  pending.report.news[place.mapped()] = std::move(news);
  if (pending.awaited.empty()) answer(turn);
}

void FleetRelay::answer(Turns::iterator turn) {
  reply_now(turn->second.address, std::move(turn->second.report));
  turns_.erase(turn);
}

}  // namespace rota::controller
