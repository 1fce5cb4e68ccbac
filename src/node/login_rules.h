// Who may log in to a node, and into which job. The PAM module links this file, so it uses little
// of the rest, and it reads only files: the answers are the same while the daemons are down.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "node/job_entry.h"

namespace rota::node {

struct LoginUser {
  std::string name;
  uid_t uid = 0;
  gid_t gid = 0;
};

std::optional<LoginUser> find_login_user(const std::string& name);

// Whether `admins`, which has a user name or an @group on each line, covers the user.
bool is_listed(const LoginUser& user, std::string_view admins);
// Root, and those whom the file lists. A file that anyone but root can change lists nobody.
bool is_admin(const LoginUser& user, const std::string& admins_file);

// Of `jobs`, newest first and not empty: the first that also holds `origin`, or else the first.
// So a launcher that spreads over its job by ssh stays in that job. `origin` is a host's name, with
// or without its domain.
const JobEntry& choose_job(const std::vector<JobEntry>& jobs, std::string_view origin);

}  // namespace rota::node
