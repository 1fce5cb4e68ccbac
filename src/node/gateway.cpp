#include "node/gateway.h"

#include "model/limits.h"
#include "os/users.h"
#include "wire/requests.h"

namespace rota::node {
namespace {

constexpr Duration kHoldTime = std::chrono::seconds{1};
constexpr std::chrono::minutes kNameLifetime{5};
// A frame that is too long would cost every client the connection to the controller.
constexpr std::size_t kLongestRequest = kMaxMessageBytes - 4096;

void answer(wire::Channel& channel, Error error) {
  channel.send(wire::encode(wire::Response{std::move(error)}));
}

}  // namespace

const std::string& Gateway::user_name(UserId uid) {
  const auto now = std::chrono::steady_clock::now();
  CachedName& cached = names_[uid];
  if (cached.name.empty() || cached.expires <= now) {
    const std::optional<os::Account> account = os::find_account(uid);
    cached = {account ? account->name : std::to_string(number(uid)), now + kNameLifetime};
  }
  return cached.name;
}

void Gateway::accept(wire::ChannelPtr channel, const wire::LocalPeer& peer) {
  const UserId uid{peer.uid};
  const auto client =
      std::make_shared<Client>(Client{std::move(channel), {uid, peer.gid, user_name(uid)}});
  client->channel->start(
      {.on_frame = [this, client](std::string_view frame) { on_frame(client, frame); },
       .on_close = [this, client](const std::string&) { hang_up(*client); }});
}

void Gateway::on_frame(const ClientPtr& client, std::string_view frame) {
  Result<wire::LocalCall> call = wire::decode_local_call(frame);
  if (only_user_ && client->user.uid != *only_user_) {
    call = fail(ErrorKind::Denied,
                "this is the personal cluster of {}, and you are {}; start your own with `rota up`",
                user_name(*only_user_), client->user.name);
  } else if (client->call) {
    call = fail("a call was made before the last one was answered");
  }
  if (!call) {
    hang_up(*client);
    answer(*client->channel, call.error());
    client->channel->close();
  } else if (const auto* tunnel = std::get_if<wire::TunnelCall>(&*call)) {
    open_tunnel_(client->channel, client->user.uid, *tunnel);
  } else {
    forward(client, std::move(std::get<wire::ControllerCall>(*call).request));
  }
}

void Gateway::forward(const ClientPtr& client, std::string request) {
  if (request.size() > kLongestRequest) {
    return answer(*client->channel, {compose("the request is {} bytes long, and the limit is {}",
                                             request.size(), kLongestRequest)});
  }
  const CallId id = ++last_call_;
  client->call = id;
  PendingCall& pending = calls_[id];
  pending.client = client;
  wire::Call call{id, client->user, std::move(request)};
  if (controller_.welcomed()) return controller_.send(std::move(call));
  pending.held = std::move(call);
  pending.timer = loop_.after(kHoldTime, [this, id] { fail_call(id); });
}

void Gateway::hang_up(Client& client) {
  const std::optional<CallId> id = std::exchange(client.call, std::nullopt);
  if (!id) return;
  if (!calls_.at(*id).held) controller_.send(wire::Hangup{*id});
  calls_.erase(*id);
}

void Gateway::on_reply(const wire::Reply& reply) {
  const auto found = calls_.find(reply.call);
  if (found == calls_.end()) return;
  Client& client = *found->second.client;
  client.channel->send(reply.response);
  if (reply.more) return;
  client.call.reset();
  calls_.erase(found);
}

void Gateway::fail_call(CallId id) {
  on_reply({.call = id, .response = wire::encode(wire::Response{controller_.absence()})});
}

void Gateway::on_controller_back() {
  for (auto& [id, pending] : calls_) {
    pending.timer.reset();
    if (auto call = std::exchange(pending.held, std::nullopt)) controller_.send(std::move(*call));
  }
}

void Gateway::on_controller_lost() {
  while (!calls_.empty()) fail_call(calls_.begin()->first);
}

}  // namespace rota::node
