#include "node/bind_links.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <thread>

#include "node/job_mounts.h"
#include "os/files.h"
#include "os/users.h"

namespace rota::node {
namespace {

// One byte of the folder for each name in it.
struct flock claim_on(const std::string& path, short type) {
  const std::size_t hash = std::hash<std::string>{}(path.substr(path.rfind('/')));
  return {
      .l_type = type, .l_whence = SEEK_SET, .l_start = static_cast<off_t>(hash >> 2U), .l_len = 1};
}

// Keeps one job from making a link while another removes it. The user may hold this lock too.
void take_turn(const os::Descriptor& folder) {
  for (int tries = 0; tries < 100 && ::flock(folder.get(), LOCK_EX | LOCK_NB) != 0; ++tries) {
    std::this_thread::sleep_for(Duration{1});
  }
}

}  // namespace

Result<void> BindLinks::make_one(const std::string& source, const std::string& target) {
  if (::faccessat(AT_FDCWD, source.c_str(), R_OK, AT_EACCESS) != 0) {
    return fail_errno("cannot read " + source);
  }
  if (source == target) return {};
  if (Result<void> made = os::make_directories(os::parent_path(target)); !made) return made;
  Result<os::Descriptor> folder = os::open_file(os::parent_path(target), O_RDONLY | O_DIRECTORY);
  if (!folder) return pass_on(folder);
  const std::string text = "/." + source;  // Spelt so that it is not taken for the user's own.
  take_turn(*folder);
  if (::symlink(text.c_str(), target.c_str()) != 0) {
    const Failure failure = fail_errno("this node can only make a link, and cannot create it");
    const std::string found = os::read_link(target).value_or("");
    if (found == source) return {};
    if (found != text) return failure;
  }
  struct flock claim = claim_on(target, F_RDLCK);
  ::fcntl(folder->get(), F_OFD_SETLK, &claim);
  ::flock(folder->get(), LOCK_UN);
  links_.push_back({std::move(*folder), target, text});
  return {};
}

Result<void> BindLinks::make() {
  if (site_.job().spec->binds.empty()) return {};
  const Result<os::ActingAs> acting =
      os::ActingAs::begin(site_.job().owner, os::ActingAs::Ids::Effective);
  if (!acting) return pass_on(acting);
  for (const BindMount& bind : site_.job().spec->binds) {
    const std::string target = bind_target(site_, bind);
    if (const Result<void> made = make_one(bind.source, target); !made) {
      return fail("cannot bind {} to {}: {}", bind.source, target, made.error().message);
    }
  }
  return {};
}

void BindLinks::remove() {
  if (links_.empty()) return;
  const Result<os::ActingAs> acting =
      os::ActingAs::begin(site_.job().owner, os::ActingAs::Ids::Effective);
  if (!acting) return;
  for (Link& link : links_) {
    take_turn(link.folder);
    struct flock other = claim_on(link.path, F_WRLCK);
    ::fcntl(link.folder.get(), F_OFD_GETLK, &other);
    if (other.l_type != F_RDLCK && os::read_link(link.path) == link.text) {
      ::unlink(link.path.c_str());
    }
    link.folder.reset();
  }
  links_.clear();
}

}  // namespace rota::node
