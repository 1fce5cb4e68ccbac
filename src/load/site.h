// The simulated site: its nodes, and the jobs that its users submit. docs/scale.md has the mix.
#pragma once

#include <random>
#include <string>

#include "wire/requests.h"

namespace rota::load {

inline constexpr std::int32_t kCpusPerNode = 16;

// `index` counts from 0.
std::string node_name(std::uint32_t index);
Resources node_resources(std::uint32_t index, std::uint32_t nodes);
// The controller's TOML file.
std::string site_configuration(std::uint32_t nodes);

struct Order {
  User user;
  wire::SubmitRequest request;
  std::int64_t cpus = 0;  // What it takes while it runs.
};

// The same seed gives the same jobs.
class Workload {
 public:
  Workload(std::uint32_t nodes, std::uint32_t users, std::uint32_t seed)
      : nodes_(nodes), users_(users), random_(seed) {}

  Order next();
  Order on_every_node();
  Order array(const IndexSet& tasks);

 private:
  std::uint32_t below(std::uint32_t bound) { return static_cast<std::uint32_t>(random_() % bound); }
  // From `least` to `most`, each doubling as likely as another.
  std::uint32_t spread(std::uint32_t least, std::uint32_t most);
  Shape next_shape();
  Order order_for(Shape shape);

  std::uint32_t nodes_;
  std::uint32_t users_;
  std::mt19937_64 random_;
  std::uint64_t made_ = 0;
};

}  // namespace rota::load
