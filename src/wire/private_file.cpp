#include "wire/private_file.h"

#include <fcntl.h>

#include <cstdio>
#include <cstdlib>

#include "wire/descriptor.h"

namespace rota::wire {

Result<void> write_private_file(const std::string& path, std::string_view content) {
  std::string fresh = path + ".XXXXXX";
  const Descriptor file{::mkostemp(fresh.data(), O_CLOEXEC)};
  if (!file) return fail_errno("cannot write " + path);
  while (!content.empty()) {
    const ssize_t count = ::write(file.get(), content.data(), content.size());
    if (count < 0) break;
    content.remove_prefix(static_cast<std::size_t>(count));
  }
  if (content.empty() && std::rename(fresh.c_str(), path.c_str()) == 0) return {};
  Failure failure = fail_errno("cannot write " + path);
  ::unlink(fresh.c_str());
  return failure;
}

}  // namespace rota::wire
