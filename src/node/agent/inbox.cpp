#include "node/agent/inbox.h"

#include "node/agent/courier_link.h"
#include "node/delivery_messages.h"

namespace rota::node {
namespace {

constexpr std::size_t kMostCouriers = 64;  // For one sender, which starts fewer itself.

}  // namespace

bool opens_delivery(std::string_view frame) { return is_consignment(frame); }

void Inbox::accept(const wire::ChannelPtr& stream, const wire::Identity& peer,
                   std::string_view frame) {
  if (const Result<void> started = start(stream, peer, frame); !started) {
    stream->send(encode_answer({.error = started.error()}));
    stream->close();
  }
}

Result<void> Inbox::start(const wire::ChannelPtr& stream, const wire::Identity& peer,
                          std::string_view frame) {
  if (!peer.compute) return fail(ErrorKind::Denied, "{} runs no jobs", peer.name);
  if (frame.size() > kChunkBytes) return fail("the consignment is too long");
  const Result<Consignment> claim = decode_consignment(frame);
  if (!claim) return pass_on(claim);
  auto& couriers = couriers_[peer.name];
  const RunKey run = claim->run;
  couriers.erase(run);  // Its sender has given up on it.
  if (couriers.size() >= kMostCouriers) {
    return fail(ErrorKind::Unavailable, "it is taking {} deliveries already", couriers.size());
  }
  auto link = std::make_shared<CourierLink>(loop_);
  Result<wire::ChannelPtr> questions =
      link->spawn({"receive", setup_.spool, setup_.host, peer.name});
  if (!questions) return pass_on(questions);
  setup_.accept_client(std::move(*questions),
                       {.uid = number(claim->owner.uid), .gid = claim->owner.gid});
  link->answer(stream, frame, [&couriers, run] { couriers.erase(run); });
  couriers[run] = std::move(link);
  return {};
}

}  // namespace rota::node
