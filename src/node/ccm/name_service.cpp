#include "node/ccm/name_service.h"

#include <grp.h>
#include <pwd.h>

#include <algorithm>
#include <set>

#include "model/text.h"
#include "os/files.h"
#include "os/groups.h"
#include "os/users.h"

namespace rota::node {
namespace {

std::string with_line_end(std::string_view text) {
  return compose("{}{}", text, text.empty() || text.ends_with('\n') ? "" : "\n");
}

bool has_entry(std::string_view file, std::string_view name) {
  return compose("\n{}", file).find(compose("\n{}:", name)) != std::string::npos;
}

std::string with_owner(std::string_view passwd, const launch::JobSite& site) {
  const User& owner = site.job().owner;
  const os::Account account = os::find_account(owner.uid).value_or(
      os::Account{owner.name, site.scratch, "/bin/sh", owner.gid});
  if (has_entry(passwd, account.name)) return std::string{passwd};
  return compose("{}{}:x:{}:{}::{}:{}\n", with_line_end(passwd), account.name, number(owner.uid),
                 account.group, account.home, account.shell);
}

std::string with_owners_groups(std::string_view groups, const User& owner) {
  std::string text{groups};
  const std::optional<os::Account> account = os::find_account(owner.uid);
  if (!account) return text;
  for (const gid_t id : os::group_ids(account->name, account->group)) {
    const group* entry = ::getgrgid(id);
    if (entry == nullptr || has_entry(text, entry->gr_name)) continue;
    text = compose("{}{}:x:{}:{}\n", with_line_end(text), entry->gr_name, id, account->name);
  }
  return text;
}

}  // namespace

std::string merge_hosts(const std::vector<std::string>& sites, std::string_view nodes_own,
                        std::string_view jobs) {
  std::string spaced = lower_case(nodes_own);
  std::replace(spaced.begin(), spaced.end(), '\t', ' ');
  std::set<std::string_view> known;
  for (const std::string_view line : split(spaced, '\n')) {
    for (const std::string_view word : split(line.substr(0, line.find('#')), ' '))
      known.insert(word);
  }
  std::string text = with_line_end(join(sites, "\n")) + with_line_end(nodes_own);
  for (const std::string_view line : split(jobs, '\n')) {
    if (!line.empty() && !known.contains(lower_case(line.substr(line.rfind(' ') + 1))))
      text += with_line_end(line);
  }
  return text;
}

std::vector<NameFile> job_name_files(const launch::JobSite& site) {
  std::vector<NameFile> files;
  const auto change = [&files](const std::string& name, const auto& edit) {
    const Result<std::string> text = os::read_file("/etc/" + name);
    if (!text) return;
    if (std::string edited = edit(*text); edited != *text)
      files.push_back({name, std::move(edited)});
  };
  change("hosts", [&site](const std::string& text) {
    return merge_hosts(site.launch.setup.ccm.hosts, text, site.launch.host_lines);
  });
  change("passwd", [&site](const std::string& text) { return with_owner(text, site); });
  change("group",
         [&site](const std::string& text) { return with_owners_groups(text, site.job().owner); });
  return files;
}

}  // namespace rota::node
