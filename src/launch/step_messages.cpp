#include "launch/step_messages.h"

#include "wire/versioned.h"

namespace rota::launch {

std::uint32_t StepLayout::first_rank(std::size_t node_index) const {
  std::uint32_t rank = 0;
  for (std::size_t i = 0; i < node_index; ++i) rank += tasks[i];
  return rank;
}

std::string encode_frame(const StepFrame& frame) { return wire::encode_versioned(frame); }
std::string encode_order(const Order& order) { return codec::encode(order); }
std::string encode_news(const News& news) { return codec::encode(news); }

Result<StepFrame> decode_frame(std::string_view bytes) {
  return wire::decode_versioned<StepFrame>(bytes);
}
Result<Order> decode_order(std::string_view bytes) { return codec::decode<Order>(bytes); }
Result<News> decode_news(std::string_view bytes) { return codec::decode<News>(bytes); }

}  // namespace rota::launch
