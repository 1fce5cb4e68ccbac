#include "cli/personal/folder.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <csignal>
#include <cstdlib>

#include "cli/personal/command.h"
#include "client/locate.h"
#include "model/file_system.h"
#include "os/environment.h"
#include "os/files.h"

namespace rota::cli::personal {
namespace {

struct flock whole_file(short type) {
  return {.l_type = type, .l_whence = SEEK_SET};
}

}  // namespace

std::string Folder::socket() const { return home_of(client::kSocketName); }

void Folder::remove_signs_of_life() const {
  ::unlink(socket().c_str());
  forget_daemons();
}

void Folder::forget_daemons() const {
  ::unlink(address_file().c_str());
  for (const auto daemon : {kController, kGateway, kBroker}) ::unlink(pid_file(daemon).c_str());
  int node = 1;
  while (::unlink(pid_file(compose("n{}", node)).c_str()) == 0) ++node;
  ::unlink(pid_file(kKeeper).c_str());
}

Result<std::string> make_temporary_directory() {
  std::string preferred = os::own_variable("TMPDIR");
  if (preferred.empty() || network_file_system(preferred)) preferred = "/tmp";
  for (const std::string& parent : {preferred, std::string{"/tmp"}}) {
    std::string path = parent + "/rota-XXXXXX";
    if (::mkdtemp(path.data()) != nullptr) return path;
  }
  return fail_errno("cannot make a temporary folder in " + preferred);
}

Result<Folder> open_folder(const std::string& path) {
  std::string real(PATH_MAX, '\0');
  struct stat status {};
  if (::realpath(path.c_str(), real.data()) == nullptr || ::stat(real.c_str(), &status) != 0) {
    return fail_errno("cannot use the folder " + path);
  }
  real.resize(real.find('\0'));
  if (!S_ISDIR(status.st_mode)) return fail("{} is a file; give --dir a folder", path);
  if (status.st_uid != ::geteuid()) {
    return fail(ErrorKind::Denied, "{} belongs to another user; give --dir a folder of your own",
                path);
  }
  return Folder{real};
}

Result<os::Descriptor> take_lock(const Folder& folder) {
  Result<os::Descriptor> file =
      os::open_file(folder.lock_file(), O_RDWR | O_CREAT | O_NOFOLLOW, S_IRUSR | S_IWUSR);
  struct flock lock = whole_file(F_WRLCK);
  if (!file || ::fcntl(file->get(), F_SETLK, &lock) == 0) return file;
  if (errno != EAGAIN && errno != EACCES) return fail_errno("cannot lock " + folder.lock_file());
  return fail(ErrorKind::WrongState,
              "a cluster is already up in {0}; use it, or stop it with: rota down --dir {0}",
              folder.path);
}

Result<Takeover> stop_keeper(const Folder& folder) {
  Result<os::Descriptor> file = os::open_file(folder.lock_file(), O_RDONLY);
  if (!file) return pass_on(file);
  // A read lock, so that one `rota down` does not take another for the keeper.
  struct flock holder = whole_file(F_RDLCK);
  if (::fcntl(file->get(), F_GETLK, &holder) != 0) {
    return fail_errno("cannot test the lock " + folder.lock_file());
  }
  const bool was_up = holder.l_type != F_UNLCK;
  if (was_up) {
    if (holder.l_pid <= 0) {
      return fail(ErrorKind::Denied,
                  "the cluster in {} was started in another container; stop it from there",
                  folder.path);
    }
    ::kill(holder.l_pid, SIGTERM);
    ::kill(holder.l_pid, SIGCONT);
  }
  struct flock lock = whole_file(F_RDLCK);
  if (::fcntl(file->get(), F_SETLKW, &lock) != 0) {
    return fail_errno("cannot wait for the lock " + folder.lock_file());
  }
  return Takeover{std::move(*file), was_up};
}

}  // namespace rota::cli::personal
