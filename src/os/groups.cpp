#include "os/groups.h"

#include <grp.h>

#include <cerrno>

namespace rota::os {
namespace {

constexpr std::size_t kFirstGroupStorage = std::size_t{16} << 10U;
constexpr std::size_t kMostGroupStorage = std::size_t{16} << 20U;

std::vector<std::string> group_names(const std::vector<gid_t>& ids) {
  std::vector<std::string> names;
  std::vector<char> storage(kFirstGroupStorage);
  for (const gid_t id : ids) {
    group entry{};
    group* found = nullptr;
    while (::getgrgid_r(id, &entry, storage.data(), storage.size(), &found) == ERANGE &&
           storage.size() < kMostGroupStorage) {
      storage.resize(2 * storage.size());
    }
    if (found != nullptr) names.emplace_back(entry.gr_name);
  }
  return names;
}

}  // namespace

std::vector<gid_t> group_ids(const std::string& user, gid_t main) {
  int count = 64;
  std::vector<gid_t> ids;
  do {
    ids.resize(static_cast<std::size_t>(count));
  } while (::getgrouplist(user.c_str(), main, ids.data(), &count) < 0 &&
           static_cast<std::size_t>(count) > ids.size());
  ids.resize(static_cast<std::size_t>(count));
  return ids;
}

std::vector<std::string> groups_of(const std::string& user, gid_t main) {
  return group_names(group_ids(user, main));
}

}  // namespace rota::os
