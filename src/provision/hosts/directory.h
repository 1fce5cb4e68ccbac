// HostDirectory: each host's address and ssh keys, from which Rota's two blocks are written.
// What was learnt of a host is kept while it is away, and goes when the host is removed.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "provision/hosts/update.h"

namespace rota::provision {

class HostDirectory {
 public:
  // Takes up the blocks that were last written, so that a restart makes no host forget another.
  explicit HostDirectory(const HostUpdate& last);

  // All hosts that there are. An empty address is not known now; the first other one counts.
  void set_hosts(const std::vector<HostName>& hosts);
  // A host can give keys only for itself. What is not a public key is left out.
  void set_keys(const std::string& host, const std::vector<std::string>& keys);

  HostUpdate blocks() const;

 private:
  struct Entry {
    std::string address;
    std::vector<std::string> keys;  // Each a type and its digits.
  };

  std::map<std::string, Entry> entries_;
};

}  // namespace rota::provision
