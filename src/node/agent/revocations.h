// Revocations: the certificates that no other agent may use, and the links that were made with each
// of the others, so that revoking one also ends what it is doing now.
#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "node/agent/peer_link.h"

namespace rota::node {

class Revocations {
 public:
  // Closes the links of those that are new.
  void set(const std::vector<std::string>& serials);
  // False if the certificate is revoked.
  bool admit(const std::string& serial, const std::shared_ptr<PeerLink>& link);

 private:
  std::set<std::string> revoked_;
  std::multimap<std::string, std::weak_ptr<PeerLink>> links_;
};

}  // namespace rota::node
