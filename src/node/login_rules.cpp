#include "node/login_rules.h"

#include <fcntl.h>
#include <grp.h>
#include <pwd.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>

#include "model/host_list.h"
#include "model/text.h"
#include "os/files.h"
#include "os/groups.h"

namespace rota::node {
namespace {

// Calls getpwnam_r or getgrnam_r with room enough: a group's entry holds all of its members.
template <typename Entry, typename LookUp>
bool find_entry(LookUp look_up, const std::string& name, Entry& entry, std::vector<char>& storage) {
  constexpr std::size_t kMostRoom = std::size_t{64} << 20U;
  Entry* found = nullptr;
  for (std::size_t room = 16384; room <= kMostRoom; room *= 4) {
    storage.resize(room);
    if (look_up(name.c_str(), &entry, storage.data(), room, &found) != ERANGE) break;
  }
  return found != nullptr;
}

// Asks for the user's groups, since a directory server may not list a group's members.
bool is_member(const LoginUser& user, const std::string& group_name) {
  group entry{};
  std::vector<char> storage;
  if (!find_entry(::getgrnam_r, group_name, entry, storage)) return false;
  const std::vector<gid_t> groups = os::group_ids(user.name, user.gid);
  return std::find(groups.begin(), groups.end(), entry.gr_gid) != groups.end();
}

// n1 is also n1.example.org, and n1-ib on another network.
bool is_name_of(std::string_view origin, std::string_view node) {
  if (!origin.starts_with(node)) return false;
  origin.remove_prefix(node.size());
  return origin.empty() || origin.front() == '.' || origin.front() == '-';
}

bool holds(const JobEntry& job, std::string_view origin) {
  constexpr std::string_view kPrefix = "ROTA_NODELIST=";
  for (const std::string_view variable : job.variables) {
    if (!variable.starts_with(kPrefix)) continue;
    const Result<std::vector<std::string>> nodes = parse_host_list(variable.substr(kPrefix.size()));
    return nodes && std::any_of(nodes->begin(), nodes->end(), [origin](const std::string& node) {
             return is_name_of(origin, node);
           });
  }
  return false;
}

}  // namespace

std::optional<LoginUser> find_login_user(const std::string& name) {
  passwd entry{};
  std::vector<char> storage;
  if (!find_entry(::getpwnam_r, name, entry, storage)) return std::nullopt;
  return LoginUser{entry.pw_name, entry.pw_uid, entry.pw_gid};
}

bool is_listed(const LoginUser& user, std::string_view admins) {
  const std::vector<std::string_view> lines = split(admins, '\n');
  return std::any_of(lines.begin(), lines.end(), [&user](std::string_view line) {
    line = trim(line);
    return line.starts_with('@') ? is_member(user, std::string{line.substr(1)}) : line == user.name;
  });
}

bool is_admin(const LoginUser& user, const std::string& admins_file) {
  if (user.uid == 0) return true;
  const Result<os::Descriptor> file = os::open_file(admins_file, O_RDONLY | O_NONBLOCK);
  struct stat status {};
  if (!file || ::fstat(file->get(), &status) != 0) return false;
  if (status.st_uid != 0 || (status.st_mode & (S_IWGRP | S_IWOTH)) != 0) return false;
  return is_listed(user, os::read_all(file->get()).value_or(""));
}

const JobEntry& choose_job(const std::vector<JobEntry>& jobs, std::string_view origin) {
  const auto spanning = std::find_if(jobs.begin(), jobs.end(),
                                     [origin](const JobEntry& job) { return holds(job, origin); });
  return spanning != jobs.end() ? *spanning : jobs.front();
}

}  // namespace rota::node
