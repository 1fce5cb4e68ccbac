#include "node/job_folder.h"

#include <sys/stat.h>
#include <unistd.h>

#include "os/folder_tree.h"

namespace rota::node {
namespace {

constexpr std::size_t kEntriesAtOnce = 20'000;
constexpr Duration kLongestRemovalPause = std::chrono::seconds{30};

}  // namespace

Result<void> JobFolder::create(const User& owner) {
  if (plan_.folder.empty()) return {};
  const std::string scratch = plan_.scratch();
  // Only the scratch is the owner's, so nothing else in here can be swapped for a link.
  if (::mkdir(plan_.folder.c_str(), 0700) != 0 || ::chmod(plan_.folder.c_str(), 0711) != 0 ||
      ::mkdir(scratch.c_str(), 0700) != 0 ||
      (::geteuid() == 0 && ::chown(scratch.c_str(), number(owner.uid), owner.gid) != 0)) {
    return fail_errno("cannot create the scratch folder " + scratch);
  }
  return {};
}

void JobFolder::watch(os::PollSet& events) {
  if (plan_.folder.empty()) return;
  events.at(next_sample_, [this] {
    sampled_bytes_ = std::max(sampled_bytes_, os::measure_tree(plan_.folder, kEntriesAtOnce));
    pause_ = std::min(2 * pause_, kLongestRemovalPause);
    next_sample_ = os::Clock::now() + pause_;
  });
}

Result<bool> JobFolder::remove_some() {
  if (plan_.folder.empty()) return true;
  return os::remove_tree(plan_.folder, kEntriesAtOnce, removed_bytes_);
}

Mebibytes JobFolder::used() const {
  constexpr std::uint64_t kMebibyte = std::uint64_t{1} << 20U;
  return static_cast<Mebibytes>((std::max(sampled_bytes_, removed_bytes_) + kMebibyte - 1) /
                                kMebibyte);
}

}  // namespace rota::node
