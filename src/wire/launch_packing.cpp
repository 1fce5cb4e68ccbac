#include "wire/launch_packing.h"

#include "model/codec.h"
#include "model/host_list.h"

namespace rota::wire {
namespace {

struct PackedNames {
  std::string host_list;
  std::vector<std::string>
      plain;  // For those that no host list gives back, such as IPv6 addresses.
  ROTA_FIELDS(host_list, plain)
};

struct LikeShares {
  std::uint32_t count = 0;
  NodeShare share;
  ROTA_FIELDS(count, share)
};

struct PackedNodes {
  PackedNames nodes;
  PackedNames on_network;
  std::vector<LikeShares> shares;
  ROTA_FIELDS(nodes, on_network, shares)
};

PackedNames pack_names(std::vector<std::string> names) {
  if (names.empty()) return {};
  std::string host_list = format_host_list(names);
  if (parse_host_list(host_list) == names) return {.host_list = std::move(host_list)};
  return {.plain = std::move(names)};
}

Result<void> unpack_names(PackedNames packed, std::vector<std::string>& names) {
  names = std::move(packed.plain);
  if (packed.host_list.empty()) return {};
  return parse_host_list(packed.host_list).map([&names](std::vector<std::string> parsed) {
    names = std::move(parsed);
  });
}

}  // namespace

void pack_nodes(Launch& launch) {
  PackedNodes packed{pack_names(std::exchange(launch.node_names, {})),
                     pack_names(std::exchange(launch.network_names, {}))};
  std::string previous;
  for (NodeShare& share : std::exchange(launch.job.nodes, {})) {
    share.node = {};
    share.lane = kWholeNodes;
    std::string form = codec::encode(share);
    if (form != previous) packed.shares.push_back({0, std::move(share)});
    ++packed.shares.back().count;
    previous = std::move(form);
  }
  launch.job.unreported.clear();
  launch.packed_nodes = codec::encode(packed);
}

Result<void> unpack_nodes(Launch& launch) {
  if (launch.packed_nodes.empty()) return {};
  Result<PackedNodes> packed = codec::decode<PackedNodes>(std::exchange(launch.packed_nodes, {}));
  if (!packed) return pass_on(packed);
  Result<void> named = unpack_names(std::move(packed->nodes), launch.node_names).and_then([&] {
    return unpack_names(std::move(packed->on_network), launch.network_names);
  });
  if (!named) return named;
  std::vector<NodeShare>& shares = launch.job.nodes;
  shares.clear();
  for (const auto& [count, share] : packed->shares) {
    if (shares.size() + count > launch.node_names.size()) {
      return fail("the launch has more shares than nodes");
    }
    shares.insert(shares.end(), count, share);
  }
  return {};
}

}  // namespace rota::wire
