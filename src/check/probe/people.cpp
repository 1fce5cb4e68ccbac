// The topics about users and groups.
#include <grp.h>
#include <pwd.h>

#include <algorithm>

#include "check/probe/topics.h"
#include "model/text.h"
#include "os/groups.h"

namespace rota::check::probe {
namespace {

// Packages number their own accounts as they come, so those may differ between hosts. From 60000
// to 65535 are nobody, and the accounts that Debian and systemd hand out.
bool belongs_to_a_person(unsigned id) { return id >= 1000 && (id < 60000 || id > 65535); }

std::string describe_user(const passwd& user) {
  const std::string name = user.pw_name;
  const gid_t own = user.pw_gid;
  std::string text =
      compose("uid {}, gid {}, home {}, shell {}", user.pw_uid, own, user.pw_dir, user.pw_shell);
  std::vector<gid_t> groups = os::group_ids(name, own);
  std::ranges::sort(groups);
  Words others;
  for (const gid_t group : groups) {
    if (group != own && belongs_to_a_person(group)) others.push_back(std::to_string(group));
  }
  return others.empty() ? text : compose("{}, groups {}", text, join(others, " "));
}

}  // namespace

Result<Facts> people(const Question& /*question*/) {
  Facts facts;
  while (const passwd* user = ::getpwent()) {
    if (belongs_to_a_person(user->pw_uid)) facts[compose("user {}", user->pw_name)] = user->pw_dir;
  }
  ::endpwent();
  while (const group* team = ::getgrent()) {
    if (belongs_to_a_person(team->gr_gid)) facts[compose("group {}", team->gr_name)] = "";
  }
  ::endgrent();
  return facts;
}

// By name, because a directory server answers that even where it lists nobody.
Result<Facts> accounts(const Question& question) {
  Facts facts;
  for (const std::string& subject : question.words) {
    const std::string name = subject.substr(subject.find(' ') + 1);
    if (subject.starts_with("user ")) {
      if (const passwd* user = ::getpwnam(name.c_str())) facts[subject] = describe_user(*user);
    } else if (const group* team = ::getgrnam(name.c_str())) {
      facts[subject] = compose("gid {}", team->gr_gid);
    }
  }
  return facts;
}

}  // namespace rota::check::probe
