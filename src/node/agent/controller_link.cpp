#include "node/agent/controller_link.h"

#include <algorithm>

#include "model/text.h"
#include "node/agent/log.h"
#include "os/files.h"
#include "os/machine.h"

namespace rota::node {
namespace {

constexpr Duration kFirstPause{8};
constexpr Duration kLongestPause{750};
constexpr Duration kPauseAfterRefusal = std::chrono::seconds{10};
constexpr Duration kPauseAmongSeveral{400};
constexpr Duration kLongestSilence = wire::Heartbeat::kInterval * 5 / 2;

Duration random_below(Duration limit) {
  return Duration{os::random_number() % static_cast<std::uint64_t>(limit.count())};
}

std::vector<std::string> addresses_in(std::string_view text) {
  std::vector<std::string> addresses;
  for (const std::string_view line : split(trim(text), '\n')) addresses.emplace_back(trim(line));
  return addresses;
}

}  // namespace

ControllerLink::ControllerLink(wire::EventLoop& loop, const wire::Credentials& credentials,
                               std::string address, Handlers handlers)
    : loop_(loop),
      credentials_(credentials),
      source_(std::move(address)),
      handlers_(std::move(handlers)),
      pause_(kFirstPause) {}

void ControllerLink::connect() {
  const Result<std::string> text = source_.starts_with('/') ? os::read_file(source_) : source_;
  if (!text) return retry(text.error().message);
  addresses_ = addresses_in(*text);
  dial_all();
}

// Where packets vanish, TCP tries ever more seldom. So a fresh attempt runs beside the first, which
// is left to go on in case the controller is only slow.
void ControllerLink::dial_all() {
  for (const std::string& address : addresses_) {
    if (channel_ && address == current_) continue;
    const std::size_t slot = attempts_[address][0] ? 1 : 0;
    attempts_[address].at(slot) = wire::connect_secure(
        loop_, credentials_, address,
        [this, address, slot](Result<wire::SecureChannel> connection) {
          const wire::Subscription own = std::exchange(attempts_[address].at(slot), nullptr);
          on_connected(address, std::move(connection));
        });
  }
  const Duration pause = addresses_.size() > 1 ? kPauseAmongSeveral : kLongestPause;
  dial_timer_ =
      loop_.after(std::max(pause, return_spread_), [this] { channel_ ? dial_all() : connect(); });
}

void ControllerLink::stop_dialling() {
  attempts_.clear();
  dial_timer_ = nullptr;
}

void ControllerLink::on_connected(const std::string& address,
                                  Result<wire::SecureChannel> connection) {
  if (connection && !connection->peer.controller) {
    connection->channel->abort();
    connection = fail("{} answered, and it is not a controller", connection->peer.name);
  }
  if (!connection && addresses_.size() == 1) return retry(connection.error().message);
  if (!connection) {
    reason_ = "none of its heads is active; " + connection.error().message;
    return;
  }
  leave();
  current_ = address;
  channel_ = connection->channel;
  channel_->start({.on_frame = [this](std::string_view frame) { on_frame(frame); },
                   .on_close = [this](const std::string& reason) { retry(reason); }});
  send(handlers_.make_hello(connection->local_host));
  last_heard_ = std::chrono::steady_clock::now();
  watch_silence();
}

void ControllerLink::on_frame(std::string_view frame) {
  last_heard_ = std::chrono::steady_clock::now();
  if (dial_timer_) stop_dialling();
  Result<wire::ToAgent> message = wire::decode_to_agent(frame);
  if (!message) return retry(message.error().message);
  if (const auto* refusal = std::get_if<wire::Refusal>(&*message)) {
    pause_ = kPauseAfterRefusal;
    return retry("it refuses this host: " + refusal->reason);
  }
  if (const auto* welcome = std::get_if<wire::Welcome>(&*message)) on_welcome(*welcome);
  if (!welcomed_) return;
  if (const auto* news = std::get_if<wire::Configure>(&*message)) learn(news->controllers);
  const auto* launch = std::get_if<wire::Launch>(&*message);
  if (launch == nullptr || launch->epoch >= epoch_) handlers_.on_message(*message);
}

void ControllerLink::on_welcome(const wire::Welcome& welcome) {
  if (welcome.epoch < epoch_) {
    return retry(compose("it is of epoch {}, and this node has seen epoch {}",
                         number(welcome.epoch), number(epoch_)));
  }
  const wire::Identity& host = credentials_.identity();
  const bool may_linger = !host.login && !host.admin && welcome.return_spread > kLongestPause;
  return_spread_ = may_linger ? welcome.return_spread : Duration::zero();
  epoch_ = welcome.epoch;
  welcomed_ = true;
  pause_ = kFirstPause;
  reason_.clear();
  log_info(compose("connected to the controller at {}, epoch {}", current_, number(epoch_)));
}

// The first address stays, because this host may reach that head by another name than the rest do.
void ControllerLink::learn(const std::vector<std::string>& controllers) {
  std::vector<std::string> addresses{controllers.empty() ? current_ : addresses_.front()};
  for (const std::string& address : controllers) {
    if (address != addresses.front()) addresses.push_back(address);
  }
  if (addresses == addresses_) return;
  addresses_ = std::move(addresses);
  watch_silence();
  if (!source_.starts_with('/')) return;
  const Result<void> kept = os::replace_file(source_, join(addresses_, "\n") + '\n');
  if (!kept) log_warning(kept.error().message);
}

void ControllerLink::watch_silence() {
  if (addresses_.size() == 1 || !channel_) return;
  silence_timer_ = loop_.after(kLongestSilence / 5, [this] {
    if (!dial_timer_ && std::chrono::steady_clock::now() - last_heard_ > kLongestSilence) {
      log_warning(compose("the controller at {} is silent; looking for another", current_));
      dial_all();
    }
    watch_silence();
  });
}

void ControllerLink::leave() {
  stop_dialling();
  silence_timer_ = nullptr;
  if (const wire::ChannelPtr lost = std::exchange(channel_, nullptr)) lost->abort();
  if (std::exchange(welcomed_, false)) handlers_.on_loss();
}

void ControllerLink::retry(const std::string& reason) {
  if (std::exchange(reason_, reason) != reason) log_warning(absence().message);
  leave();
  // The spread keeps a large cluster's agents from all coming back in the same instant.
  const Duration spread = random_below(std::max(pause_ / 4, return_spread_));
  dial_timer_ = loop_.after(pause_ + spread, [this] { connect(); });
  pause_ = std::min(pause_ + pause_ / 4, kLongestPause);
}

void ControllerLink::send(const wire::FromAgent& message) {
  if (channel_) channel_->send(wire::encode(message));
}

Error ControllerLink::absence() const {
  return {
      compose("cannot reach the controller: {}", reason_.empty() ? "it has not answered" : reason_),
      ErrorKind::Unavailable};
}

}  // namespace rota::node
