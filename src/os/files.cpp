#include "os/files.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <memory>

namespace rota::os {

Result<Descriptor> open_file(const std::string& path, int flags, mode_t mode) {
  Descriptor file{::open(path.c_str(), flags | O_CLOEXEC | O_NOCTTY, mode)};
  if (!file) return fail_errno(((flags & O_CREAT) != 0 ? "cannot create " : "cannot open ") + path);
  return file;
}

Result<std::string> read_file(const std::string& path) {
  const Result<Descriptor> file = open_file(path, O_RDONLY);
  if (!file) return pass_on(file);
  Result<std::string> bytes = read_all(file->get());
  if (!bytes) return fail_errno("cannot read " + path);
  return bytes;
}

Result<void> write_file(const std::string& path, std::string_view bytes, mode_t mode) {
  const Result<Descriptor> file = open_file(path, O_WRONLY | O_CREAT | O_TRUNC, mode);
  if (!file) return pass_on(file);
  if (!write_all(file->get(), bytes)) return fail_errno("cannot write " + path);
  return {};
}

Result<void> replace_file(const std::string& path, std::string_view bytes, mode_t mode) {
  const std::string draft = path + ".new";
  if (Result<void> written = write_file(draft, bytes, mode); !written) return written;
  if (Result<void> synced = sync_path(draft); !synced) return synced;
  if (std::rename(draft.c_str(), path.c_str()) != 0) return fail_errno("cannot replace " + path);
  return sync_path(parent_path(path));
}

Result<void> sync_path(const std::string& path) {
  const Result<Descriptor> file = open_file(path, O_RDONLY);
  if (!file) return pass_on(file);
  if (::fsync(file->get()) != 0) return fail_errno("cannot sync " + path);
  return {};
}

Result<Descriptor> memory_file(const char* name) {
  Descriptor file{::memfd_create(name, MFD_CLOEXEC)};
  if (!file) return fail_errno("cannot make a file in memory");
  return file;
}

Result<Descriptor> unnamed_file(const std::string& directory) {
  // O_TMPFILE would do, but NFS lacks it.
  std::string path = directory + "/unnamed-XXXXXX";
  Descriptor file{::mkostemp(path.data(), O_CLOEXEC)};
  if (!file) return fail_errno("cannot create a file in " + directory);
  ::unlink(path.c_str());
  return file;
}

Result<void> make_directories(const std::string& path, mode_t mode) {
  std::size_t end = 0;
  while (end != std::string::npos) {
    end = path.find('/', end + 1);
    const std::string part = path.substr(0, end);
    if (::faccessat(AT_FDCWD, part.c_str(), F_OK, AT_EACCESS) != 0 &&
        ::mkdir(part.c_str(), mode) != 0 && errno != EEXIST) {
      return fail_errno("cannot create the folder " + part);
    }
  }
  return {};
}

Result<std::vector<std::string>> list_directory(const std::string& path) {
  const auto close = [](DIR* opened) { ::closedir(opened); };
  const std::unique_ptr<DIR, decltype(close)> directory{::opendir(path.c_str()), close};
  if (!directory) return fail_errno("cannot list " + path);
  std::vector<std::string> names;
  while (const dirent* entry = ::readdir(directory.get())) {
    const std::string_view name = entry->d_name;
    if (name != "." && name != "..") names.emplace_back(name);
  }
  return names;
}

Result<Descriptor> lock_file(const std::string& path) {
  Result<Descriptor> file = open_file(path, O_RDWR | O_CREAT, 0600);
  if (!file || ::flock(file->get(), LOCK_EX | LOCK_NB) == 0) return file;
  if (errno == EWOULDBLOCK) return fail(ErrorKind::WrongState, "another process holds {}", path);
  return fail_errno("cannot lock " + path);
}

std::string parent_path(std::string_view path) {
  const std::size_t slash = path.rfind('/');
  if (slash == std::string_view::npos) return ".";
  return std::string{path.substr(0, slash == 0 ? 1 : slash)};
}

Result<std::string> absolute_path(const std::string& path) {
  if (path.starts_with('/')) return path;
  std::array<char, PATH_MAX> current{};
  if (::getcwd(current.data(), current.size()) == nullptr) {
    return fail_errno("cannot find the current folder");
  }
  return compose("{}/{}", current.data(), path);
}

Result<std::string> read_link(const std::string& path) {
  std::array<char, PATH_MAX> text{};
  if (::readlink(path.c_str(), text.data(), text.size() - 1) < 0) {
    return fail_errno("cannot read " + path);
  }
  return text.data();
}

Result<std::string> program_beside_this(std::string_view name) {
  static const Result<std::string> kSelf = read_link("/proc/self/exe");
  if (!kSelf) return pass_on(kSelf);
  return compose("{}/{}", parent_path(*kSelf), name);
}

}  // namespace rota::os
