// The topics that try a shared file system. All hosts work in one trial folder, each under the name
// of its mark.
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <thread>

#include "check/probe/host.h"
#include "check/probe/topics.h"
#include "model/text.h"
#include "os/files.h"
#include "os/machine.h"

namespace rota::check::probe {
namespace {

constexpr std::string_view kMarkPrefix = "mark-";

std::string own_mark() {
  const char* node = std::getenv("ROTA_NODE");
  return std::string{kMarkPrefix} + (node != nullptr ? node : os::host_name());
}

// Whoever may write beside the folder could put a link, or a folder of links, in its place. So it
// becomes the working folder, and its path is used no further.
Result<void> enter_trial(const std::string& folder) {
  const auto opened = os::open_file(folder, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
  struct stat status {};
  if (opened && ::fstat(opened->get(), &status) == 0 &&
      (::geteuid() != 0 || (status.st_uid == 0 && (status.st_mode & (S_IWGRP | S_IWOTH)) == 0)) &&
      ::fchdir(opened->get()) == 0) {
    return {};
  }
  return fail(ErrorKind::Denied, "the trial folder in {} is gone, or is not its maker's alone",
              os::parent_path(folder));
}

bool make_new(const std::string& path) {
  return os::open_file(path, O_WRONLY | O_CREAT | O_EXCL, 0600).has_value();
}

bool take_lock(int file) {
  struct flock whole {
    .l_type = F_WRLCK, .l_whence = SEEK_SET
  };
  return ::fcntl(file, F_SETLK, &whole) == 0;
}

// Lists the folder each time, which makes an NFS client ask the server.
bool await_names(const std::string& folder, std::string_view prefix, std::size_t wanted,
                 Duration patience) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (std::chrono::steady_clock::now() < deadline) {
    std::size_t found = 0;
    for (const std::string& name : names_in(folder)) found += name.starts_with(prefix) ? 1 : 0;
    if (found >= wanted) return true;
    std::this_thread::sleep_for(std::chrono::milliseconds{10});
  }
  return false;
}

bool keeps_mode(const std::string& file) {
  struct stat status {};
  return ::chmod(file.c_str(), 0751) == 0 && ::stat(file.c_str(), &status) == 0 &&
         (status.st_mode & ALLPERMS) == 0751 && status.st_uid == ::geteuid();
}

bool keeps_open_file(const std::string& path) {
  if (!os::write_file(path, "kept")) return false;
  const auto file = os::open_file(path, O_RDONLY);
  return file && ::unlink(path.c_str()) == 0 && os::read_all(file->get()).value_or("") == "kept";
}

}  // namespace

Result<Facts> mark(const Question& question) {
  const std::string folder = word(question, 0);
  // Under root_squash, root on the server may have made a folder that is closed to root here.
  if ((::mkdir(folder.c_str(), 0700) != 0 && errno != EEXIST) ||
      ::access(folder.c_str(), W_OK | X_OK) != 0) {
    const ErrorKind kind = errno == EACCES ? ErrorKind::Denied : ErrorKind::System;
    return fail(kind, "{}",
                fail_errno("cannot write in " + os::parent_path(folder)).value().message);
  }
  if (const auto entered = enter_trial(folder); !entered) return pass_on(entered);
  return os::write_file(own_mark(), "first").map([] { return Facts{{"mark", own_mark()}}; });
}

Result<Facts> marks(const Question& question) {
  Facts facts;
  if (const auto entered = enter_trial(word(question, 0)); !entered) return pass_on(entered);
  for (const std::string& name : names_in(".")) {
    if (name.starts_with(kMarkPrefix)) facts[name] = text_in(name);
  }
  return facts;
}

Result<Facts> semantics(const Question& question) {
  if (const auto entered = enter_trial(word(question, 0)); !entered) return pass_on(entered);
  const std::string base = compose("try-{}-{}", own_mark(), ::getpid());
  const std::string file = base + "a";
  const std::string other = base + "b";
  Facts lacks;
  const auto expect = [&lacks](bool holds, const char* property) {
    if (!holds) lacks[property] = "";
  };
  expect(make_new(file) && !make_new(file), "exclusive creation");
  expect(make_new(base + "A"), "names that differ only in case");
  expect(keeps_mode(file), "owners and modes");
  expect(::link(file.c_str(), (base + "h").c_str()) == 0, "hard links");
  expect(::symlink("x", (base + "s").c_str()) == 0 && os::read_link(base + "s") == "x",
         "symbolic links");
  expect(::mkfifo((base + "p").c_str(), 0600) == 0, "named pipes");
  expect(os::write_file(other, "new") && ::rename(other.c_str(), file.c_str()) == 0 &&
             text_in(file) == "new",
         "renaming over a file");
  expect(keeps_open_file(other), "reading an open file after its removal");
  // Of the same length, so that only the time of change tells other hosts.
  expect(os::write_file(own_mark(), "later").has_value(), "rewriting");
  return lacks;
}

Result<Facts> contend_for_lock(const Question& question) {
  if (const auto entered = enter_trial(word(question, 0)); !entered) return pass_on(entered);
  const std::string folder = ".";
  const std::string turn = word(question, 3) + "-";
  const Duration patience = question.timeout / 2;
  const auto announce = [&](const std::string& news) { make_new(turn + news); };
  const auto file = os::open_file(word(question, 1), O_RDWR);
  if (!file) return pass_on(file);
  if (word(question, 1) == own_mark()) {
    const bool locked = take_lock(file->get());
    if (locked) announce("held");
    const std::uint64_t others = parse_unsigned(word(question, 2)).value_or(0);
    if (locked) await_names(folder, turn + "tried", others, patience);
    announce("held-no-more");
    return locked ? Facts{} : Facts{{"problem", "a file cannot be locked"}};
  }
  if (!await_names(folder, turn + "held", 1, patience)) {
    return fail("another host's new file did not show in time");
  }
  const bool locked = take_lock(file->get());
  const bool was_free = std::ranges::count(names_in(folder), turn + "held-no-more") > 0;
  announce("tried-" + own_mark());
  if (locked && !was_free) return Facts{{"problem", "it got a lock that another host held"}};
  return Facts{};
}

// Other hosts remove the same files meanwhile, so failures say nothing.
Result<Facts> unmark(const Question& question) {
  const std::string folder = word(question, 0);
  const auto opened = os::open_file(folder, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
  if (!opened) return Facts{};
  for (const std::string& name : names_in(folder)) ::unlinkat(opened->get(), name.c_str(), 0);
  ::rmdir(folder.c_str());
  return Facts{};
}

}  // namespace rota::check::probe
