// Which of the head's accounts are people's.
#include <unistd.h>

#include <set>

#include "model/text.h"
#include "os/files.h"
#include "provision/hosts/account_table.h"
#include "provision/hosts/files.h"

namespace rota::provision {
namespace {

std::uint64_t login_default(std::string_view definitions, const std::string& key,
                            std::uint64_t usual) {
  for (std::string_view line : split(definitions, '\n')) {
    line = trim(line);
    if (take_while(line, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_") == key)
      usual = parse_unsigned(trim(line)).value_or(usual);
  }
  return usual;
}

// `kind` is UID or GID. A whole row has `width` fields.
AccountTable ordinary_rows(std::string_view text, std::size_t width, std::string_view definitions,
                           const std::string& kind) {
  const std::uint64_t least = login_default(definitions, kind + "_MIN", 1000);
  const std::uint64_t most = login_default(definitions, kind + "_MAX", 60'000);
  AccountTable rows;
  std::set<std::string> names;
  for (AccountRow& row : parse_account_table(text)) {
    const std::uint64_t id = parse_unsigned(field_of(row, kIdField)).value_or(0);
    if (row.size() != width || id == 0 || id < least || id > most || row[0].empty() ||
        row[0].find_first_of("#+-") == 0 || !names.insert(row[0]).second) {
      continue;
    }
    row[1] = "x";
    rows.push_back(std::move(row));
  }
  return rows;
}

AccountTable expiry_rows(std::string_view shadow, const AccountTable& users) {
  std::set<std::string> names;
  for (const AccountRow& user : users) names.insert(user[0]);
  AccountTable rows;
  for (const AccountRow& row : parse_account_table(shadow)) {
    const std::string expiry = field_of(row, kExpiryField);
    if (names.contains(row[0]) && !expiry.empty())
      rows.push_back({row[0], "*", "", "", "", "", "", expiry, ""});
  }
  return rows;
}

}  // namespace

Result<Accounts> read_ordinary_accounts(const std::string& etc) {
  const Result<std::string> passwd = os::read_file(etc + "/passwd");
  const Result<std::string> group = os::read_file(etc + "/group");
  const Result<std::string> definitions = read_if_present(etc + "/login.defs");
  // Somebody who is not root may still look at what a node would get.
  const bool may_read = ::access((etc + "/shadow").c_str(), R_OK) == 0;
  const Result<std::string> shadow = may_read ? os::read_file(etc + "/shadow") : "";
  for (const Result<std::string>* file : {&passwd, &group, &definitions, &shadow}) {
    if (!*file) return pass_on(*file);
  }
  // An editor that writes in place empties the file first, and every host would lose its users.
  if (!passwd->ends_with('\n') || !group->ends_with('\n')) {
    return fail("{}/{} is empty or cut short; end its last line", etc,
                passwd->ends_with('\n') ? "group" : "passwd");
  }
  const AccountTable users = ordinary_rows(*passwd, 7, *definitions, "UID");
  return Accounts{format_account_table(users),
                  format_account_table(ordinary_rows(*group, 4, *definitions, "GID")),
                  format_account_table(expiry_rows(*shadow, users))};
}

}  // namespace rota::provision
