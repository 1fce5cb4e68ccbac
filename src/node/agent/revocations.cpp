#include "node/agent/revocations.h"

namespace rota::node {

void Revocations::set(const std::vector<std::string>& serials) {
  revoked_ = {serials.begin(), serials.end()};
  for (const auto& [serial, reference] : links_) {
    if (const auto link = reference.lock(); link && revoked_.contains(serial)) link->close();
  }
}

bool Revocations::admit(const std::string& serial, const std::shared_ptr<PeerLink>& link) {
  if (revoked_.contains(serial)) return false;
  std::erase_if(links_, [](const auto& entry) { return entry.second.expired(); });
  links_.emplace(serial, link);
  return true;
}

}  // namespace rota::node
