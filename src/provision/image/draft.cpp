#include "provision/image/draft.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <thread>

#include "os/files.h"
#include "os/folder_tree.h"
#include "provision/image/digest.h"

namespace rota::provision {
namespace {

Result<os::Descriptor> lock_folder(const std::string& path, int how) {
  Result<os::Descriptor> folder = os::open_file(path, O_RDONLY | O_DIRECTORY);
  while (folder && ::flock(folder->get(), how) != 0) {
    if (errno != EINTR) return fail_errno("cannot lock " + path);
  }
  return folder;
}

// The last processes of a killed build may still be writing, so a failure is tried again.
void erase_draft(const std::string& path) {
  std::uint64_t freed = 0;
  for (int failures = 0; failures < 20;) {
    const Result<bool> gone = os::remove_tree(path, 100'000, freed);
    if (gone && *gone) return;
    if (gone) continue;
    ++failures;
    std::this_thread::sleep_for(std::chrono::milliseconds{100});
  }
}

void erase_abandoned_drafts(const std::string& drafts) {
  for (const std::string& name : os::list_directory(drafts).value_or(std::vector<std::string>{})) {
    const std::string path = compose("{}/{}", drafts, name);
    if (const auto lock = lock_folder(path, LOCK_EX | LOCK_NB)) erase_draft(path);
  }
}

[[noreturn]] void sweep_when_free(const std::string& path) {
  ::setsid();
  os::close_from(0);
  if (const auto lock = lock_folder(path, LOCK_EX)) erase_draft(path);
  ::_exit(0);
}

}  // namespace

Result<os::Descriptor> lock_store(const std::string& state) {
  const std::string drafts = state + "/drafts";
  if (const auto made = os::make_directories(state, 0755); !made) return pass_on(made);
  // Closed to others, since a root that is being built holds set-uid programs.
  if (const auto made = os::make_directories(drafts, 0700); !made) return pass_on(made);
  return lock_folder(drafts, LOCK_EX);
}

Result<Draft> Draft::begin(const std::string& state) {
  const Result<os::Descriptor> store = lock_store(state);
  if (!store) return pass_on(store);
  erase_abandoned_drafts(state + "/drafts");

  Draft draft;
  draft.folder_ = state + "/drafts/XXXXXX";
  if (::mkdtemp(draft.folder_.data()) == nullptr) {
    return fail_errno(compose("cannot create a folder in {}/drafts", state));
  }
  Result<os::Descriptor> lock = lock_folder(draft.folder_, LOCK_EX);
  if (!lock) return pass_on(lock);
  draft.lock_ = std::move(*lock);
  draft.sweeper_ = ::fork();
  if (draft.sweeper_ == 0) sweep_when_free(draft.folder_);
  if (draft.sweeper_ < 0) return fail_errno("cannot start a process");
  if (const auto made = os::make_directories(draft.product(), 0755); !made) return pass_on(made);
  return draft;
}

Draft::~Draft() {
  if (lock_) erase_draft(folder_);
  if (sweeper_ <= 0) return;
  ::kill(sweeper_, SIGKILL);
  ::waitpid(sweeper_, nullptr, 0);
}

Result<StoredFile> Draft::seal(const std::string& name, mode_t mode) const {
  const std::string path = product() + "/" + name;
  if (::chmod(path.c_str(), mode) != 0) return fail_errno("cannot set the mode of " + path);
  if (const auto synced = os::sync_path(path); !synced) return pass_on(synced);
  Result<StoredFile> file = measure_file(path);
  if (file) file->path = name;
  return file;
}

Result<StoredFile> Draft::take(const std::string& source, const std::string& name) const {
  const Result<os::Descriptor> from = os::open_file(source, O_RDONLY | O_NONBLOCK);
  if (!from) return pass_on(from);
  struct stat status {};
  if (::fstat(from->get(), &status) != 0 || !S_ISREG(status.st_mode)) {
    return fail("{} is not a regular file", source);
  }
  if (status.st_size == 0) return fail("{} is empty", source);
  const auto to = os::open_file(product() + "/" + name, O_WRONLY | O_CREAT | O_EXCL, 0600);
  if (!to) return pass_on(to);
  while (const ssize_t count = ::sendfile(to->get(), from->get(), nullptr, 1U << 30U)) {
    if (count < 0) return fail_errno(compose("cannot copy {} to {}", source, folder_));
  }
  return seal(name);
}

Result<void> Draft::add(const std::string& name, std::string_view bytes, mode_t mode) const {
  const std::string path = product() + "/" + name;
  return os::write_file(path, bytes, mode).and_then([&] { return os::sync_path(path); });
}

Result<void> Draft::deliver(const std::string& destination) const {
  const std::string parent = os::parent_path(destination);
  if (auto made = os::make_directories(parent, 0755); !made) return made;
  if (auto synced = os::sync_path(product()); !synced) return synced;
  if (std::rename(product().c_str(), destination.c_str()) != 0) {
    return fail_errno("cannot create " + destination);
  }
  return os::sync_path(parent).and_then([&] { return os::sync_path(os::parent_path(parent)); });
}

Result<void> discard(const std::string& folder, const Draft& bin) {
  const std::string place = bin.product() + folder.substr(folder.rfind('/'));
  if (std::rename(folder.c_str(), place.c_str()) != 0) return fail_errno("cannot remove " + folder);
  return os::sync_path(os::parent_path(folder));
}

}  // namespace rota::provision
