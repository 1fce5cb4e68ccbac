// Projects and their members as Slurm's accounts and associations, as far as the caller may see.
//
// A site with no projects takes any account as a label, so there the accounts are those that recent
// jobs have named.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "client/connection.h"

namespace rota::compat::accounting {

struct Association {
  std::string account;           // Empty for a user who has none.
  std::string user;              // Empty for the account's own.
  std::optional<Duration> used;  // In the project's period.
  // The account's own has these.
  std::string description;
  std::optional<Duration> allowed;  // The hard quota, or else the grant.
};

struct Associations {
  std::string caller;
  std::vector<Association> list;  // By account and user.
  std::optional<wire::FairShares> shares;
  std::map<std::string, RightsView> rights;  // By user. Only an admin gets other users'.
};

struct AssociationQuery {
  std::vector<std::string> users;  // Those of interest. Others may be listed too.
  bool with_usage = false;
  bool with_all_rights = false;  // Not only the caller's and those of `users`.
};

Result<Associations> read_associations(client::Connection& cluster, const AssociationQuery& query);

// "cpu=90000": in minutes, as Slurm's limits on TRES are. Empty for none.
std::string cpu_minutes_text(std::optional<Duration> time);

}  // namespace rota::compat::accounting
