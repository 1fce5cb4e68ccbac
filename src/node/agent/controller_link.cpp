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

}  // namespace

ControllerLink::ControllerLink(wire::EventLoop& loop, const wire::Credentials& credentials,
                               std::string address, Handlers handlers)
    : loop_(loop),
      credentials_(credentials),
      address_(std::move(address)),
      handlers_(std::move(handlers)),
      pause_(kFirstPause) {}

void ControllerLink::connect() {
  const Result<std::string> address =
      address_.starts_with('/') ? os::read_file(address_) : address_;
  if (!address) return retry(address.error().message);
  pending_ = dial(std::string{trim(*address)});
  redial_soon(std::string{trim(*address)});
}

wire::Subscription ControllerLink::dial(const std::string& address) {
  return wire::connect_secure(
      loop_, credentials_, address,
      [this](Result<wire::SecureChannel> connection) { on_connected(std::move(connection)); });
}

// Where packets vanish, TCP tries ever more seldom. So a fresh attempt runs beside the first, which
// is left to go on in case the controller is only slow.
void ControllerLink::redial_soon(const std::string& address) {
  redial_timer_ = loop_.after(kLongestPause, [this, address] {
    second_attempt_ = dial(address);
    redial_soon(address);
  });
}

void ControllerLink::on_connected(Result<wire::SecureChannel> connection) {
  pending_ = second_attempt_ = redial_timer_ = nullptr;
  if (!connection) return retry(connection.error().message);
  channel_ = connection->channel;
  if (!connection->peer.controller) {
    return retry(compose("{} answered, and it is not a controller", connection->peer.name));
  }
  channel_->start({.on_frame = [this](std::string_view frame) { on_frame(frame); },
                   .on_close = [this](const std::string& reason) { retry(reason); }});
  send(handlers_.make_hello(connection->local_host));
}

void ControllerLink::on_frame(std::string_view frame) {
  Result<wire::ToAgent> message = wire::decode_to_agent(frame);
  if (!message) return retry(message.error().message);
  if (const auto* refusal = std::get_if<wire::Refusal>(&*message)) {
    pause_ = kPauseAfterRefusal;
    return retry("it refuses this host: " + refusal->reason);
  }
  if (const auto* welcome = std::get_if<wire::Welcome>(&*message)) {
    if (welcome->epoch < epoch_) {
      return retry(compose("it is of epoch {}, and this node has seen epoch {}",
                           number(welcome->epoch), number(epoch_)));
    }
    epoch_ = welcome->epoch;
    welcomed_ = true;
    pause_ = kFirstPause;
    reason_.clear();
    log_info(compose("connected to the controller, epoch {}", number(epoch_)));
  }
  const auto* launch = std::get_if<wire::Launch>(&*message);
  if (welcomed_ && (launch == nullptr || launch->epoch >= epoch_)) handlers_.on_message(*message);
}

void ControllerLink::retry(const std::string& reason) {
  if (std::exchange(reason_, reason) != reason) log_warning(absence().message);
  if (const wire::ChannelPtr lost = std::exchange(channel_, nullptr)) lost->abort();
  if (std::exchange(welcomed_, false)) handlers_.on_loss();
  // The spread keeps a large cluster's agents from all coming back in the same instant.
  const Duration spread{os::random_number() % static_cast<std::uint64_t>(pause_.count() / 4)};
  pending_ = loop_.after(pause_ + spread, [this] { connect(); });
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
