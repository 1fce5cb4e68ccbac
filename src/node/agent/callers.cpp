#include "node/agent/callers.h"

#include <grp.h>
#include <pwd.h>

#include <cerrno>

namespace rota::node {
namespace {

constexpr std::chrono::seconds kLifetime{10};
constexpr std::size_t kFirstStorage = std::size_t{16} << 10U;
constexpr std::size_t kMostStorage = std::size_t{16} << 20U;

std::vector<gid_t> group_ids(const passwd& account) {
  int count = 64;
  std::vector<gid_t> ids;
  do {
    ids.resize(static_cast<std::size_t>(count));
  } while (::getgrouplist(account.pw_name, account.pw_gid, ids.data(), &count) < 0 &&
           static_cast<std::size_t>(count) > ids.size());
  ids.resize(static_cast<std::size_t>(count));
  return ids;
}

std::vector<std::string> group_names(const std::vector<gid_t>& ids) {
  std::vector<std::string> names;
  std::vector<char> storage(kFirstStorage);
  for (const gid_t id : ids) {
    group entry{};
    group* found = nullptr;
    while (::getgrgid_r(id, &entry, storage.data(), storage.size(), &found) == ERANGE &&
           storage.size() < kMostStorage) {
      storage.resize(2 * storage.size());
    }
    if (found != nullptr) names.emplace_back(entry.gr_name);
  }
  return names;
}

Caller look_up(UserId uid) {
  std::vector<char> storage(kFirstStorage);
  passwd entry{};
  passwd* found = nullptr;
  ::getpwuid_r(number(uid), &entry, storage.data(), storage.size(), &found);
  if (found == nullptr) return {.name = std::to_string(number(uid))};
  return {.name = entry.pw_name, .groups = group_names(group_ids(entry)), .has_account = true};
}

}  // namespace

const Caller& Callers::find(UserId uid) {
  if (const auto now = std::chrono::steady_clock::now(); now >= expires_) {
    known_.clear();
    expires_ = now + kLifetime;
  }
  const auto found = known_.find(uid);
  return found != known_.end() ? found->second : known_[uid] = look_up(uid);
}

}  // namespace rota::node
