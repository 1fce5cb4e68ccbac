#include "launch/mpi/exchange.h"

namespace rota::launch::mpi {

World::World(Setup given, const std::vector<std::string>& identities)
    : setup(std::move(given)),
      rank_nodes(setup.layout.rank_nodes()),
      own_ranks(setup.layout.ranks_on(setup.node)),
      node_machines(setup.layout.tasks.size()) {
  std::map<std::string_view, std::uint32_t> numbers;
  auto identity = identities.begin();
  for (std::size_t node = 0; node < node_machines.size() && identity != identities.end(); ++node) {
    if (setup.layout.tasks[node] == 0) continue;
    const auto [entry, is_new] =
        numbers.emplace(*identity++, static_cast<std::uint32_t>(numbers.size()));
    node_machines[node] = entry->second;
    if (!is_new) continue;
    machine_names.push_back(setup.node_names[node]);
    first_nodes.push_back(static_cast<std::uint32_t>(node));
  }
  for (std::uint32_t rank = 0; rank < size(); ++rank) {
    if (machine_of(rank) == own_machine()) machine_ranks.push_back(rank);
  }
}

std::vector<std::uint32_t> World::sibling_nodes() const {
  std::vector<std::uint32_t> nodes;
  for (std::uint32_t node = 0; node < node_machines.size(); ++node) {
    if (setup.layout.tasks[node] > 0 && node_machines[node] == own_machine()) nodes.push_back(node);
  }
  return nodes;
}

void Exchange::tell(const Note& note) {
  const std::string bytes = encode_note(note);
  if (bytes.size() <= kLargestNote) return send_(bytes);
  send_(
      encode_note(Broken{compose("its ranks gave more than {} MiB to exchange at once; run fewer "
                                 "on a node, or use the MPI's own mpirun",
                                 kLargestNote >> 20U)}));
}

void Exchange::gather(Contribution part, Done done) {
  if (alone_) return done({std::move(part.bytes)});
  topics_[part.topic].waiting.push_back(std::move(done));
  tell(std::move(part));
}

void Exchange::on_gathered(Gathered gathered) {
  const auto found = topics_.find(gathered.topic);
  if (found == topics_.end()) return;
  Topic& topic = found->second;
  for (std::string& part : gathered.parts) topic.parts.push_back(std::move(part));
  if (!gathered.last) return;
  const Done done = std::move(topic.waiting.front());
  std::vector<std::string> parts = std::exchange(topic.parts, {});
  topic.waiting.pop_front();
  if (topic.waiting.empty()) topics_.erase(found);
  done(std::move(parts));
}

}  // namespace rota::launch::mpi
