#include "controller/failover/pulse.h"

#include "controller/failover/duty.h"
#include "wire/node_messages.h"

namespace rota::controller::failover {

Pulse::Pulse(wire::EventLoop& loop, State& state, wire::Task wake)
    : loop_(loop), state_(state), wake_(std::move(wake)) {
  if (state_.duty != nullptr) beat();
}

void Pulse::beat() {
  timer_ = loop_.after(wire::Heartbeat::kInterval, [this] { beat(); });
  if (!state_.duty->confirm()) return;
  std::vector<std::string> addresses;
  for (const wire::HeadStatus& head : state_.duty->status().heads) {
    addresses.push_back(head.address);
  }
  if (addresses != state_.controllers) {
    state_.controllers = std::move(addresses);
    state_.configuration_changed = true;
    wake_();
  }
  const std::string frame = wire::encode(wire::ToAgent{wire::Heartbeat{}});
  for (const auto& [name, reference] : state_.hosts) {
    if (const std::shared_ptr<Session> session = reference.lock()) session->channel->send(frame);
  }
}

}  // namespace rota::controller::failover
