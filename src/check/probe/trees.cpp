// The topics about files.
#include <sys/stat.h>
#include <unistd.h>

#include "check/probe/digest.h"
#include "check/probe/host.h"
#include "check/probe/topics.h"
#include "os/files.h"

namespace rota::check::probe {
namespace {

constexpr std::string_view kFolderKind = "a folder";

class TreeReader {
 public:
  explicit TreeReader(Words left_out) : left_out_(std::move(left_out)) {}

  void describe(const std::string& path, Facts& entries) const {
    if (matches_any(path, left_out_)) return;
    // A server's files are the same everywhere, and the kernel's never are.
    if (const auto mount = mounts_.find(path); mount != mounts_.end()) {
      const std::string& type = mount->second.type;
      if (is_network_type(type) || matches_any(type, {"proc", "sysfs", "devtmpfs"})) {
        entries[path] = "a mount of " + type;
        return;
      }
    }
    struct stat status {};
    if (::lstat(path.c_str(), &status) == 0) entries[path] = description(path, status);
  }

  Facts entries_of(const std::string& folder) const {
    Facts entries;
    for (const std::string& name : names_in(folder)) {
      describe(compose("{}/{}", folder == "/" ? "" : folder, name), entries);
    }
    return entries;
  }

 private:
  static std::string description(const std::string& path, const struct stat& status) {
    if (S_ISLNK(status.st_mode)) return "a link to " + os::read_link(path).value_or("?");
    const std::string rights = compose("mode {:04o}, owner {}:{}", status.st_mode & ALLPERMS,
                                       status.st_uid, status.st_gid);
    if (S_ISDIR(status.st_mode)) return compose("{}, {}", kFolderKind, rights);
    if (!S_ISREG(status.st_mode)) return "a special file, " + rights;
    return compose("{} bytes, {}, sum {}", status.st_size, rights,
                   digest_of_file(path).value_or("unreadable"));
  }

  Words left_out_;
  std::map<std::string, Mount> mounts_ = mount_table();
};

}  // namespace

Result<Facts> folders(const Question& question) {
  const TreeReader reader{question.more};
  Facts digests;
  Words waiting;
  const auto note = [&](const std::string& folder, const Facts& entries) {
    digests[folder] = digest_of(entries);
    for (const auto& [path, description] : entries) {
      if (description.starts_with(kFolderKind)) waiting.push_back(path);
    }
  };
  Facts tops;
  for (const std::string& path : question.words) reader.describe(path, tops);
  note("", tops);
  while (!waiting.empty()) {
    const std::string folder = std::move(waiting.back());
    waiting.pop_back();
    if (!digests.contains(folder)) note(folder, reader.entries_of(folder));
  }
  return digests;
}

Result<Facts> files(const Question& question) {
  const TreeReader reader{question.more};
  Facts entries;
  for (const std::string& folder : question.words) {
    if (folder.ends_with("/.")) {
      reader.describe(folder.substr(0, folder.size() - 2), entries);
    } else {
      entries.merge(reader.entries_of(folder));
    }
  }
  return entries;
}

Result<Facts> read_text_file(const Question& question) {
  const std::string path = word(question, 0);
  struct stat status {};
  if (::stat(path.c_str(), &status) != 0) return Facts{};
  if (!S_ISREG(status.st_mode) || status.st_size > 65536) {
    return fail("{} is not a short text file", path);
  }
  const Result<std::string> text = os::read_file(path);
  if (!text) return pass_on(text);
  return Facts{{"text", *text}, {"public", (status.st_mode & S_IROTH) != 0 ? "yes" : ""}};
}

Result<Facts> write_text_file(const Question& question) {
  const std::string path = word(question, 0);
  ::umask(022);
  return os::make_directories(os::parent_path(path))
      .and_then([&] { return os::replace_file(path, word(question, 1)); })
      .map([] { return Facts{}; });
}

}  // namespace rota::check::probe
