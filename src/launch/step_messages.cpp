#include "launch/step_messages.h"

#include <algorithm>
#include <numeric>

#include "wire/versioned.h"

namespace rota::launch {

std::uint32_t StepLayout::first_rank(std::size_t node_index) const {
  std::uint32_t rank = 0;
  for (std::size_t i = 0; i < node_index; ++i) rank += tasks[i];
  return rank;
}

bool StepLayout::is_consistent() const {
  if (listed_nodes.empty()) return true;
  std::vector<std::uint32_t> counts(tasks.size());
  for (const std::uint32_t node : listed_nodes) {
    if (node >= counts.size()) return false;
    ++counts[node];
  }
  return counts == tasks;
}

std::vector<std::uint32_t> StepLayout::rank_nodes() const {
  if (!listed_nodes.empty()) return listed_nodes;
  std::vector<std::uint32_t> left = tasks;
  std::vector<std::uint32_t> open(tasks.size());
  std::iota(open.begin(), open.end(), 0U);
  std::vector<std::uint32_t> nodes;
  while (!open.empty()) {
    for (const std::uint32_t node : open) {
      const std::uint32_t taken = plane == 0 ? left[node] : std::min(plane, left[node]);
      nodes.insert(nodes.end(), taken, node);
      left[node] -= taken;
    }
    std::erase_if(open, [&left](std::uint32_t node) { return left[node] == 0; });
  }
  return nodes;
}

std::vector<std::uint32_t> StepLayout::ranks_on(std::size_t node_index) const {
  std::vector<std::uint32_t> ranks(tasks[node_index]);
  if (plane == 0 && listed_nodes.empty()) {
    std::iota(ranks.begin(), ranks.end(), first_rank(node_index));
    return ranks;
  }
  const std::vector<std::uint32_t> nodes = rank_nodes();
  auto next = ranks.begin();
  for (std::uint32_t rank = 0; rank < nodes.size(); ++rank) {
    if (nodes[rank] == node_index) *next++ = rank;
  }
  return ranks;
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
