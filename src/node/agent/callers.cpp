#include "node/agent/callers.h"

#include <pwd.h>

#include "os/groups.h"

namespace rota::node {
namespace {

constexpr std::chrono::seconds kLifetime{10};
constexpr std::size_t kAccountStorage = std::size_t{16} << 10U;

Caller look_up(UserId uid) {
  std::vector<char> storage(kAccountStorage);
  passwd entry{};
  passwd* found = nullptr;
  ::getpwuid_r(number(uid), &entry, storage.data(), storage.size(), &found);
  if (found == nullptr) return {.name = std::to_string(number(uid))};
  return {.name = entry.pw_name,
          .groups = os::groups_of(entry.pw_name, entry.pw_gid),
          .has_account = true};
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
