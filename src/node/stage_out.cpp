#include "node/stage_out.h"

#include <fcntl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "model/staged_path.h"
#include "os/files.h"

namespace rota::node {
namespace {

constexpr std::size_t kMostRemarks = 10;

bool is_mount_point(const std::string& path) {
  struct statx status {};
  return ::statx(AT_FDCWD, path.c_str(), AT_SYMLINK_NOFOLLOW, 0, &status) == 0 &&
         (status.stx_attributes & STATX_ATTR_MOUNT_ROOT) != 0;
}

// The copy gets its name only when it is whole, so that no part of a file is ever sent as one.
Result<void> copy_file(const std::string& source, const std::string& target,
                       const struct stat& status) {
  const Result<os::Descriptor> from = os::open_file(source, O_RDONLY | O_NONBLOCK);
  if (!from) return pass_on(from);
  const std::string draft = os::parent_path(target) + '/' + std::string{kDraftName};
  const Result<os::Descriptor> to = os::open_file(draft, O_WRONLY | O_CREAT | O_TRUNC, 0600);
  if (!to) return pass_on(to);
  ssize_t count = 1;
  for (off_t left = status.st_size; left > 0 && count > 0; left -= count) {
    count = ::sendfile(to->get(), from->get(), nullptr, static_cast<std::size_t>(left));
  }
  if (count >= 0 && ::fchmod(to->get(), (status.st_mode & ACCESSPERMS) | S_IRUSR) == 0 &&
      std::rename(draft.c_str(), target.c_str()) == 0) {
    return {};
  }
  const Failure failure = fail_errno("cannot copy it to " + target);
  ::unlink(draft.c_str());
  return failure;
}

class Collector {
 public:
  Collector(const std::vector<std::string>& patterns, const std::string& from,
            const std::string& to)
      : patterns_(patterns), used_(patterns.size()), from_(from + '/'), to_(to + '/') {}

  std::vector<std::string> run() {
    if (const Result<void> done = enter(""); !done) leave_behind(".", done.error().message);
    if (left_behind_ > kMostRemarks) {
      remarks_.push_back(compose("{} more were not staged out", left_behind_ - kMostRemarks));
    }
    for (std::size_t index = 0; index < patterns_.size(); ++index) {
      if (used_[index] || patterns_[index].empty()) continue;
      remarks_.push_back(compose("--stage-out {} matched nothing", patterns_[index]));
    }
    return std::move(remarks_);
  }

 private:
  PathMatch match(const std::string& name) {
    PathMatch best = PathMatch::None;
    for (std::size_t index = 0; index < patterns_.size(); ++index) {
      const PathMatch found = match_path(patterns_[index], name);
      if (found == PathMatch::Whole) used_[index] = true;
      best = std::max(best, found);
    }
    return best;
  }

  void leave_behind(const std::string& name, const std::string& reason) {
    if (++left_behind_ > kMostRemarks) return;
    remarks_.push_back(compose("{} was not staged out: {}", name, reason));
  }

  // `prefix` is empty, or ends with a slash.
  Result<void> enter(const std::string& prefix) {
    Result<std::vector<std::string>> entries = os::list_directory(from_ + prefix);
    if (!entries) return pass_on(entries);
    std::sort(entries->begin(), entries->end());
    for (const std::string& entry : *entries) {
      const std::string name = prefix + entry;
      const PathMatch found = match(name);
      if (found == PathMatch::None) continue;
      const Result<void> taken = take(name, found == PathMatch::Whole);
      if (!taken && found == PathMatch::Whole) leave_behind(name, taken.error().message);
    }
    return {};
  }

  Result<void> take(const std::string& name, bool wanted) {
    const std::string source = from_ + name;
    struct stat status {};
    if (::lstat(source.c_str(), &status) != 0) return fail_errno("cannot look at it");
    if (is_mount_point(source)) return fail("it is bound in");
    if (wanted && ++count_ > kMaxStagedFiles) {
      return fail("it passes the limit of {} files; pack them into one", kMaxStagedFiles);
    }
    if (S_ISDIR(status.st_mode)) return take_folder(name, status.st_mode, wanted);
    if (!wanted) return {};
    if (::stat(source.c_str(), &status) != 0) return fail_errno("cannot follow the link");
    if (!S_ISREG(status.st_mode)) return fail("it is neither a file nor a real folder");
    const auto size = static_cast<std::uint64_t>(status.st_size);
    if (size > kMaxStageOutBytes - bytes_) {
      return fail("it passes the limit of {}M; write big results to a folder from --bind",
                  kMaxStageOutBytes >> 20U);
    }
    bytes_ += size;
    return copy_file(source, to_ + name, status);
  }

  Result<void> take_folder(const std::string& name, mode_t mode, bool wanted) {
    const std::string target = to_ + name;
    if (auto made = os::make_directories(target, S_IRWXU); !made) return made;
    ::chmod(target.c_str(), (mode & ACCESSPERMS) | S_IRWXU);
    Result<void> entered = enter(name + '/');
    if (!wanted) ::rmdir(target.c_str());  // Unless something in it matched.
    return entered;
  }

  const std::vector<std::string>& patterns_;
  std::vector<bool> used_;
  std::string from_;
  std::string to_;
  std::uint64_t bytes_ = 0;
  std::size_t count_ = 0;
  std::size_t left_behind_ = 0;
  std::vector<std::string> remarks_;
};

}  // namespace

std::vector<std::string> collect_files(const std::vector<std::string>& patterns,
                                       const std::string& from, const std::string& to) {
  return Collector{patterns, from, to}.run();
}

}  // namespace rota::node
