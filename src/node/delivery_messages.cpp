#include "node/delivery_messages.h"

#include "wire/versioned.h"

namespace rota::node {
namespace {

constexpr std::string_view kServicePrefix{"\0delivery", 9};  // No protocol has version 0.

}  // namespace

bool is_consignment(std::string_view frame) { return frame.starts_with(kServicePrefix); }

std::string encode_consignment(const Consignment& consignment) {
  return std::string{kServicePrefix} + wire::encode_versioned(consignment);
}

std::string encode_step(const DeliveryStep& step) { return wire::encode_versioned(step); }

std::string encode_answer(const Answer& answer) { return wire::encode_versioned(answer); }

Result<Consignment> decode_consignment(std::string_view frame) {
  if (!is_consignment(frame)) return fail("a delivery must begin with a consignment");
  return wire::decode_versioned<Consignment>(frame.substr(kServicePrefix.size()));
}

Result<DeliveryStep> decode_step(std::string_view frame) {
  return wire::decode_versioned<DeliveryStep>(frame);
}

Result<Extent> decode_answer(std::string_view frame) {
  Result<Answer> answer = wire::decode_versioned<Answer>(frame);
  if (!answer) return pass_on(answer);
  if (std::optional<Error>& error = answer->error) return Failure{std::move(*error)};
  return std::move(answer->extent);
}

}  // namespace rota::node
