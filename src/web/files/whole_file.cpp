#include "web/files/whole_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdio>

#include "client/connection.h"

namespace rota::web {
namespace {

// NOLINTBEGIN(*-non-const-global-variables): a signal handler needs them.
std::atomic<int> draft_folder;
std::atomic<const char*> draft_name;
// NOLINTEND(*-non-const-global-variables)

void remove_draft_and_die(int signal) {
  if (const char* name = draft_name) ::unlinkat(draft_folder, name, 0);
  (void)::raise(signal);
}

void remove_draft_on_signals() {
  for (const int signal : {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXFSZ}) {
    struct sigaction action {};
    ::sigaction(signal, nullptr, &action);
    if (action.sa_handler == SIG_IGN) continue;
    action.sa_handler = remove_draft_and_die;
    action.sa_flags = static_cast<int>(SA_RESETHAND);
    ::sigaction(signal, &action, nullptr);
  }
}

mode_t mode_after(mode_t older, std::optional<mode_t> wanted) {
  older &= ACCESSPERMS;
  if (!wanted || (*wanted & S_IXUSR) == (older & S_IXUSR)) return older;
  return (*wanted & S_IXUSR) != 0 ? older | ((older & 0444U) >> 2U) : older & DEFFILEMODE;
}

}  // namespace

WholeFile::~WholeFile() {
  file_.reset();  // NFS would keep an open file under yet another name.
  if (!draft_.empty()) ::unlinkat(place_.folder.get(), draft_.c_str(), 0);
  draft_name = nullptr;
}

Result<void> WholeFile::begin(std::optional<mode_t> mode) {
  const int folder = place_.folder.get();
  const Result<struct stat> older = place_.status();
  if (older && !S_ISREG(older->st_mode)) {
    return fail(ErrorKind::WrongState, "{} is {}; choose another name", place_.shown,
                S_ISDIR(older->st_mode) ? "a folder" : "a special file");
  }
  if (older && ::faccessat(folder, place_.name.c_str(), W_OK, 0) != 0)
    return file_failure("replace", place_.shown);
  draft_ = ".rota-part-" + client::random_key();
  draft_folder = folder;
  draft_name = draft_.c_str();
  remove_draft_on_signals();
  const mode_t first_mode = older ? S_IRUSR | S_IWUSR : mode.value_or(DEFFILEMODE) & ACCESSPERMS;
  file_.reset(
      ::openat(folder, draft_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, first_mode));
  if (!file_) return file_failure("write", place_.shown);
  if (!older) return {};
  // The older group's rights must not pass to another group.
  const bool same_group = ::fchown(file_.get(), static_cast<uid_t>(-1), older->st_gid) == 0;
  ::fchmod(file_.get(), mode_after(older->st_mode, mode) & (same_group ? 0777U : 0707U));
  return {};
}

Result<void> WholeFile::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(file_.get(), bytes.data(), bytes.size());
    if (count < 0) return file_failure("write", place_.shown);
    bytes.remove_prefix(static_cast<std::size_t>(count));
  }
  return {};
}

Result<void> WholeFile::commit() {
  const int folder = place_.folder.get();
  // Without the wait for the disk, a power cut could leave neither the older file nor this one.
  if ((place_.status() && ::fsync(file_.get()) != 0) || ::close(file_.release()) != 0 ||
      ::renameat(folder, draft_.c_str(), folder, place_.name.c_str()) != 0) {
    return file_failure("write", place_.shown);
  }
  draft_name = nullptr;
  draft_.clear();
  return {};
}

}  // namespace rota::web
