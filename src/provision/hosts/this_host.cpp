#include "provision/hosts/this_host.h"

#include <unistd.h>

#include <algorithm>

#include "model/text.h"
#include "os/files.h"
#include "provision/hosts/account_table.h"

namespace rota::provision {
namespace {

using client::Installation;

std::string authority_of(const Installation& cluster) {
  const std::string path = cluster.agent_directory() + "/tls/authority.pem";
  return std::string{trim(os::read_file(path).value_or(""))};
}

bool is_headed_here(const Installation& cluster) {
  return ::access(cluster.controller_directory().c_str(), F_OK) == 0;
}

bool gives_the_users(const Installation& cluster, const std::vector<Installation>& all) {
  const auto computing = std::ranges::find_if(all, &Installation::computes);
  return std::ranges::none_of(all, is_headed_here) &&
         cluster.instance == (computing != all.end() ? *computing : all.front()).instance;
}

}  // namespace

HostUpdate held_on_this_host(const Installation& cluster) {
  const auto block = [&cluster](const std::string& name) {
    return block_of(read_if_present("/etc/" + name).value_or(""), cluster.instance);
  };
  return {.hosts = block("hosts"),
          .known_hosts = block(kKnownHostsName),
          .authority = authority_of(cluster)};
}

Result<UpdateReceipt> apply_on_this_host(HostUpdate update) {
  const std::vector<Installation> all = client::installations();
  const auto sender = std::ranges::find(all, update.authority, authority_of);
  if (update.authority.empty() || sender == all.end()) {
    return fail(ErrorKind::Denied,
                "this host has not joined the cluster that sent these names and users, so it keeps "
                "its own; run its `rota join` line");
  }
  if (!gives_the_users(*sender, all)) update.accounts.reset();
  return apply_update(update, "/etc", sender->instance);
}

}  // namespace rota::provision
