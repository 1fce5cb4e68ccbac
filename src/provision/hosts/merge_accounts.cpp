// Merges the head's accounts into a host's. An entry of the host's is the head's to change if the
// ledger names it, or if it has the name and the id of one of the head's. The rest are its own.
#include <algorithm>
#include <map>
#include <set>

#include "model/text.h"
#include "provision/hosts/account_table.h"
#include "provision/hosts/files.h"

namespace rota::provision {
namespace {

using RowsByName = std::map<std::string, AccountRow>;

struct Takeover {
  RowsByName taken;            // The head's entries that the host gets.
  std::set<std::string> gone;  // Those that came from the head, and that it has no more.
};

RowsByName by_name(const AccountTable& table) {
  RowsByName rows;
  for (const AccountRow& row : table) rows.emplace(row[0], row);
  return rows;
}

// `kind` is "user" or "group".
Takeover plan_takeover(const AccountTable& host, const AccountTable& head,
                       const std::string& ledger, const std::string& kind,
                       std::vector<std::string>& clashes) {
  Takeover plan{.taken = by_name(head)};
  for (const AccountRow& row : parse_account_table(ledger)) {
    if (row[0] == kind) plan.gone.insert(field_of(row, 1));
  }
  std::map<std::string, const AccountRow*> own;  // By name, and by a colon and the id.
  for (const AccountRow& row : host) {
    const std::string id = field_of(row, kIdField);
    const auto same = plan.taken.find(row[0]);
    if (same != plan.taken.end() && field_of(same->second, kIdField) == id) continue;
    if (plan.gone.contains(row[0])) continue;
    own.emplace(row[0], &row);
    own.emplace(':' + id, &row);
  }
  for (const AccountRow& row : head) {
    const std::string id = field_of(row, kIdField);
    const auto other = own.contains(row[0]) ? own.find(row[0]) : own.find(':' + id);
    if (other == own.end()) {
      plan.gone.erase(row[0]);
      continue;
    }
    plan.taken.erase(row[0]);
    clashes.push_back(compose(
        "the {0} {1} ({2}) is left out, since the host has its own {0} {3} ({4}); remove or "
        "renumber one of them",
        kind, row[0], id, other->second->front(), field_of(*other->second, kIdField)));
  }
  return plan;
}

// `make(the head's row, the host's or null)` gives the row for an entry that is taken.
template <typename Make>
AccountTable apply_takeover(const AccountTable& host, const AccountTable& head,
                            const Takeover& plan, Make make) {
  AccountTable table;
  std::set<std::string> placed;
  for (const AccountRow& row : host) {
    const auto taken = plan.taken.find(row[0]);
    if (taken == plan.taken.end()) {
      if (!plan.gone.contains(row[0])) table.push_back(row);
    } else if (placed.insert(row[0]).second) {
      table.push_back(make(taken->second, &row));
    }
  }
  for (const AccountRow& row : head) {
    if (plan.taken.contains(row[0]) && placed.insert(row[0]).second)
      table.push_back(make(row, nullptr));
  }
  return table;
}

// Or a later user of the same name would find themselves in sudo.
AccountTable without_members(AccountTable groups, const std::set<std::string>& gone,
                             const Takeover& from_head) {
  for (AccountRow& row : groups) {
    if (gone.empty() || row.size() <= kMembersField || from_head.taken.contains(row[0])) continue;
    std::vector<std::string> members;
    for (const std::string_view member : split(row[kMembersField], ',')) {
      if (!gone.contains(std::string{member})) members.emplace_back(member);
    }
    row[kMembersField] = join(members, ",");
  }
  return groups;
}

}  // namespace

MergedAccounts merge_accounts(const AccountFiles& host, const Accounts& head) {
  MergedAccounts merged;
  const AccountTable own_users = parse_account_table(host.passwd);
  const AccountTable own_groups = parse_account_table(host.group);
  const AccountTable head_users = parse_account_table(head.passwd);
  const AccountTable head_groups = parse_account_table(head.group);
  const RowsByName expiries = by_name(parse_account_table(head.shadow));
  const Takeover users = plan_takeover(own_users, head_users, host.ledger, "user", merged.clashes);
  const Takeover groups =
      plan_takeover(own_groups, head_groups, host.ledger, "group", merged.clashes);

  const auto as_it_is = [](const AccountRow& row, const AccountRow* /*own*/) { return row; };
  const auto with_expiry = [&expiries](const AccountRow& user, const AccountRow* own) {
    AccountRow row = own != nullptr ? *own : AccountRow{user[0], "*"};
    row.resize(kExpiryField + 2);
    const auto expiry = expiries.find(user[0]);
    row[kExpiryField] = expiry == expiries.end() ? "" : field_of(expiry->second, kExpiryField);
    return row;
  };
  const auto with_members = [](const AccountRow& group, const AccountRow* own) {
    AccountRow row = own != nullptr ? *own : AccountRow{group[0], "!"};
    row.resize(kMembersField + 1);
    row[kMembersField] = field_of(group, kMembersField);
    return row;
  };
  const auto group_file = [&](const AccountTable& own, const auto& make) {
    return format_account_table(
        without_members(apply_takeover(own, head_groups, groups, make), users.gone, groups));
  };

  AccountFiles& files = merged.files;
  files.passwd = format_account_table(apply_takeover(own_users, head_users, users, as_it_is));
  files.shadow = format_account_table(
      apply_takeover(parse_account_table(host.shadow), head_users, users, with_expiry));
  files.group = group_file(own_groups, as_it_is);
  if (!host.gshadow.empty())
    files.gshadow = group_file(parse_account_table(host.gshadow), with_members);
  for (const auto& [name, row] : users.taken) files.ledger += compose("user:{}\n", name);
  for (const auto& [name, row] : groups.taken) files.ledger += compose("group:{}\n", name);
  return merged;
}

}  // namespace rota::provision
