#include "provision/boot/programs.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "os/files.h"
#include "provision/image/digest.h"
#include "provision/power/brief_run.h"

namespace rota::provision {
namespace {

// The prefix may hold other software too.
bool is_named_for_rota(std::string_view name) {
  if (name.starts_with("lib")) name.remove_prefix(3);
  if (name.starts_with("pam_")) name.remove_prefix(4);
  return name == "rota" || name == "rotad" ||
         (name.starts_with("rota") && std::string_view{"-_."}.find(name[4]) != std::string::npos);
}

std::vector<std::string> own_paths(const std::string& prefix) {
  std::vector<std::string> paths;
  for (const char* folder :
       {"bin", "include", "lib", "lib/pkgconfig", "lib/security", "libexec", "share"}) {
    for (const std::string& name : os::list_directory(compose("{}/{}", prefix, folder))
                                       .value_or(std::vector<std::string>{})) {
      if (is_named_for_rota(name)) paths.push_back(compose("{}/{}", folder, name));
    }
  }
  std::ranges::sort(paths);
  return paths;
}

std::string describe_programs(const std::string& folder, const std::vector<std::string>& names) {
  std::string text;
  for (const std::string& name : names) {
    const std::string path = compose("{}/{}", folder, name);
    struct stat status {};
    ::lstat(path.c_str(), &status);
    text += compose("{} {} {} {}.{}\n", path, status.st_ino, status.st_size, status.st_ctim.tv_sec,
                    status.st_ctim.tv_nsec);
    if (!S_ISDIR(status.st_mode)) continue;
    text += describe_programs(path, os::list_directory(path).value_or(std::vector<std::string>{}));
  }
  return text;
}

Result<void> pack_programs(const std::string& prefix, const std::vector<std::string>& paths,
                           const std::string& archive) {
  // With no times or owners, the same programs give the same digest, and nodes fetch them once.
  std::vector<std::string> words = {"tar",
                                    "--create",
                                    "--zstd",
                                    "--sort=name",
                                    "--owner=0",
                                    "--group=0",
                                    "--numeric-owner",
                                    "--mode=go-w",
                                    "--mtime=@1000000000",
                                    "--file=" + archive,
                                    "--directory=" + prefix};
  words.insert(words.end(), paths.begin(), paths.end());
  const Result<BriefRun> run =
      run_briefly({.program = "tar", .arguments = words}, std::chrono::minutes{5}, {});
  if (!run) return pass_on(run);
  if (run->succeeded) return {};
  return fail(ErrorKind::System, "tar and zstd cannot pack Rota's programs: {}",
              last_complaint(run->err));
}

}  // namespace

Result<std::string> installation_prefix() {
  return os::program_beside_this("rota").map(os::parent_path).map(os::parent_path);
}

Result<StoredFile> ProgramArchive::link(const std::string& folder, const std::string& path) {
  const Result<std::string> prefix = installation_prefix();
  if (!prefix) return pass_on(prefix);
  const std::scoped_lock lock{mutex_};
  const std::vector<std::string> paths = own_paths(*prefix);
  const std::string present = describe_programs(*prefix, paths);
  const std::string archive = folder + "/programs.tar.zst";
  if (present != packed_ || archive != archive_.path || ::access(archive.c_str(), F_OK) != 0) {
    packed_.clear();
    ::unlink(archive.c_str());  // Earlier boots keep their links to the old one.
    const Result<StoredFile> file =
        pack_programs(*prefix, paths, archive).and_then([&] { return measure_file(archive); });
    if (!file) return pass_on(file);
    if (describe_programs(*prefix, own_paths(*prefix)) != present) {
      return fail(ErrorKind::Unavailable, "Rota's programs in {} are being replaced", *prefix);
    }
    archive_ = *file;
    packed_ = present;
  }
  if (::link(archive.c_str(), path.c_str()) != 0) return fail_errno("cannot make " + path);
  return StoredFile{path, archive_.size, archive_.sha256};
}

}  // namespace rota::provision
