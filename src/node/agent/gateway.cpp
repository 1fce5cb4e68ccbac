#include "node/agent/gateway.h"

#include "model/codec_census.h"
#include "model/limits.h"
#include "wire/requests.h"

namespace rota::node {
namespace {

constexpr Duration kHoldTime = std::chrono::seconds{1};
// The controller may be at work on a call whose client has left, so it keeps its turn this long.
constexpr Duration kAbandonedTime{250};
constexpr std::size_t kMostTurns = 32;
// A frame that is too long would cost every client the connection to the controller.
constexpr std::size_t kLongestRequest = kMaxMessageBytes - 4096;
// Uids without an account pay together: with a user namespace, one person has thousands of them.
constexpr UserId kStrangers{UINT32_MAX};

Result<void> check_density(std::string_view message) {
  return codec::check_density(message.substr(message.empty() ? 0 : 1));
}

std::size_t size_of(const wire::Call& call) {
  std::size_t bytes = call.request.size() + call.caller.name.size();
  for (const std::string& group : call.groups) bytes += group.size() + 5;
  return bytes;
}

// A request starts with the version, an array's mark, and its kind.
bool is_wait_for_job(std::string_view request) {
  static const std::string kStart = wire::encode(wire::Request{wire::AwaitRequest{}}).substr(0, 3);
  return request.size() < kMaxNameBytes && request.starts_with(kStart);
}

}  // namespace

void Gateway::accept(const wire::ChannelPtr& connection, const wire::LocalPeer& peer) {
  const UserId uid{peer.uid};
  const Caller& caller = callers_.find(uid);
  const UserId payer = caller.has_account || uid == only_user_ ? uid : kStrangers;
  ClientChannelPtr channel = limits_.admit(connection, payer);
  if (!channel) return;
  const auto client =
      std::make_shared<Client>(Client{std::move(channel), {uid, peer.gid, caller.name}, payer});
  client->channel->start(
      {.on_frame = [this, client](std::string_view frame) { on_frame(client, frame); },
       .on_close = [this, client](const std::string&) { hang_up(*client); }});
}

Result<wire::LocalCall> Gateway::read_call(const Client& client, std::string_view frame) {
  if (only_user_ && client.user.uid != *only_user_) {
    return fail(ErrorKind::Denied,
                "this is the personal cluster of {}, and you are {}; start your own with `rota up`",
                callers_.find(*only_user_).name, client.user.name);
  }
  if (client.call) return fail("a call was made before the last one was answered");
  if (const Result<void> sparse = check_density(frame); !sparse) return pass_on(sparse);
  return wire::decode_local_call(frame);
}

void Gateway::on_frame(const ClientPtr& client, std::string_view frame) {
  Result<wire::LocalCall> call = read_call(*client, frame);
  if (!call) {
    client->channel->cut(call.error());
  } else if (const auto* tunnel = std::get_if<wire::TunnelCall>(&*call)) {
    client->channel->become_tunnel();
    open_tunnel_(client->channel, client->user.uid, *tunnel);
  } else {
    forward(client, std::move(std::get<wire::ControllerCall>(*call).request));
  }
}

void Gateway::forward(const ClientPtr& client, std::string request) {
  ClientChannel& channel = *client->channel;
  const CallId id = ++last_call_;
  wire::Call call{id, client->user, std::move(request), callers_.find(client->user.uid).groups};
  const std::size_t bytes = size_of(call);
  if (bytes > kLongestRequest) {
    return channel.cut(
        {compose("the request is {} bytes long, and the limit is {}", bytes, kLongestRequest)});
  }
  if (const Result<void> sparse = check_density(call.request); !sparse) {
    return channel.cut(sparse.error());
  }
  // Fewer than the connections, so that a user with too many waits can still cancel the jobs.
  const std::size_t most = limits_.most_connections() / 4 * 3;
  const bool waits = is_wait_for_job(call.request);
  Line& line = lines_[client->payer];
  if (line.calls >= (waits ? most : limits_.most_connections())) {
    return channel.cut({compose("you have {} calls under way on this host, which is the limit; "
                                "one `rota wait` can wait for many jobs",
                                line.calls),
                        ErrorKind::Unavailable});
  }
  if (!channel.charge_request(bytes)) return;

  client->call = id;
  PendingCall& pending = calls_[id] = {client, std::move(call), waits ? 0 : bytes};
  if (!controller_.welcomed())
    pending.timer = loop_.after(kHoldTime, [this, id] { fail_call(id); });
  ++line.calls;
  line.held.insert(id);
  send_held(line);
}

void Gateway::send_held(Line& line) {
  while (controller_.welcomed() && !line.held.empty()) {
    PendingCall& pending = calls_.at(*line.held.begin());
    if (pending.bytes > 0) {
      if (line.turns == kMostTurns || line.bytes + pending.bytes > kMaxMessageBytes) return;
      ++line.turns;
      line.bytes += pending.bytes;
    }
    line.held.erase(line.held.begin());
    pending.timer.reset();
    if (auto call = std::exchange(pending.held, std::nullopt)) controller_.send(std::move(*call));
  }
}

void Gateway::hang_up(Client& client) {
  const std::optional<CallId> id = std::exchange(client.call, std::nullopt);
  if (!id) return;
  PendingCall& pending = calls_.at(*id);
  if (!pending.held) controller_.send(wire::Hangup{*id});
  if (pending.held || pending.bytes == 0) return finish(*id);
  pending.timer = loop_.after(kAbandonedTime, [this, call = *id] { finish(call); });
}

void Gateway::finish(CallId id) {
  const PendingCall pending = std::move(calls_.at(id));
  calls_.erase(id);
  pending.client->call.reset();
  pending.client->channel->charge_request(0);
  Line& line = lines_.at(pending.client->payer);
  --line.calls;
  if (line.held.erase(id) == 0 && pending.bytes > 0) {
    --line.turns;
    line.bytes -= pending.bytes;
  }
  send_held(line);
}

void Gateway::on_reply(const wire::Reply& reply) {
  const auto found = calls_.find(reply.call);
  if (found == calls_.end()) return;
  found->second.client->channel->send(reply.response);
  if (!reply.more) finish(reply.call);
}

void Gateway::fail_call(CallId id) {
  on_reply({.call = id, .response = wire::encode(wire::Response{controller_.absence()})});
}

void Gateway::on_controller_back() {
  for (auto& [id, pending] : calls_) pending.timer.reset();
  for (auto& [payer, line] : lines_) send_held(line);
}

void Gateway::on_controller_lost() {
  while (!calls_.empty()) fail_call(calls_.begin()->first);
}

}  // namespace rota::node
