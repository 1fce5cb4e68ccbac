#include "wire/private_file.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstdlib>

#include "wire/descriptor.h"

namespace rota::wire {
namespace {

Result<void> replace(const std::string& path, std::string_view content, bool synced) {
  std::string fresh = path + ".XXXXXX";
  const Descriptor file{::mkostemp(fresh.data(), O_CLOEXEC)};
  if (!file) return fail_errno("cannot write " + path);
  while (!content.empty()) {
    const ssize_t count = ::write(file.get(), content.data(), content.size());
    if (count < 0) break;
    content.remove_prefix(static_cast<std::size_t>(count));
  }
  if (content.empty() && (!synced || ::fsync(file.get()) == 0) &&
      std::rename(fresh.c_str(), path.c_str()) == 0) {
    return {};
  }
  Failure failure = fail_errno("cannot write " + path);
  ::unlink(fresh.c_str());
  return failure;
}

}  // namespace

Result<void> write_private_file(const std::string& path, std::string_view content) {
  return replace(path, content, false);
}

Result<void> store_private_file(const std::string& path, std::string_view content) {
  if (Result<void> replaced = replace(path, content, true); !replaced) return replaced;
  const std::string parent = path.substr(0, path.rfind('/') + 1) + ".";
  const Descriptor folder{::open(parent.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)};
  if (!folder || ::fsync(folder.get()) != 0) return fail_errno("cannot sync " + path);
  return {};
}

Result<std::string> read_private_file(const std::string& path) {
  const Descriptor file{::open(path.c_str(), O_RDONLY | O_CLOEXEC)};
  if (!file) return fail_errno("cannot read " + path);
  std::string content;
  std::array<char, 4096> piece{};
  while (true) {
    const ssize_t count = ::read(file.get(), piece.data(), piece.size());
    if (count < 0) return fail_errno("cannot read " + path);
    if (count == 0) return content;
    content.append(piece.data(), static_cast<std::size_t>(count));
  }
}

Result<void> make_private_folder(const std::string& path) {
  if (::mkdir(path.c_str(), S_IRWXU) == 0 || errno == EEXIST) return {};
  return fail_errno("cannot make the folder " + path);
}

}  // namespace rota::wire
