#include "client/job_places.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <cstring>

#include "client/paths.h"
#include "client/typing_slips.h"
#include "model/text.h"

namespace rota::client {
namespace {

Result<void> check_folder(std::string_view what, const std::string& path) {
  struct stat status {};
  if (::stat(path.c_str(), &status) == 0) {
    if (!S_ISDIR(status.st_mode)) return fail("the {} {} is a file; name a folder", what, path);
    if (::access(path.c_str(), X_OK) == 0) return {};
  }
  if (errno != ENOENT)
    return fail("the {} {} cannot be used: {}", what, path, std::strerror(errno));
  if (path.find_first_of("$~") != std::string::npos) {
    return fail("the {} {} does not exist; $ and ~ are not expanded here, so write the path out",
                what, path);
  }
  return fail("the {} {} does not exist; create it with: mkdir -p {}", what, path,
              shell_quoted(path));
}

// The job makes what is missing, so the nearest folder that exists must let it.
Result<void> check_can_make(const std::string& folder) {
  std::string parent = folder;
  while (parent.size() > 1 && ::access(parent.c_str(), F_OK) != 0 &&
         (errno == ENOENT || errno == ENOTDIR)) {
    parent.resize(std::max<std::size_t>(parent.rfind('/'), 1));
  }
  if (auto checked = check_folder("output folder", parent); !checked) return checked;
  if (::access(parent.c_str(), W_OK) == 0) return {};
  return fail("the output folder {} cannot be made, since you cannot write to {}; name another",
              folder, parent);
}

// Only the part before the first % can be checked: some tools make the rest once they know the id.
Result<void> check_output(JobSpec& spec, const std::string& pattern) {
  if (pattern.empty()) return {};
  const std::string path = absolute_path(spec.directory, pattern);
  const std::size_t mark = path.find('%', pattern[0] == '/' ? 0 : spec.directory.size());
  struct stat status {};
  if (mark == std::string::npos && ::stat(path.c_str(), &status) == 0) {
    if (!S_ISDIR(status.st_mode)) return {};
    return fail("the output {0} is a folder; name a file in it, such as {0}/%j.out", path);
  }
  const std::size_t slash = path.rfind('/', mark);
  const std::string folder = pattern.ends_with('/') && mark == std::string::npos
                                 ? path
                                 : path.substr(0, std::max<std::size_t>(slash, 1));
  // A folder named $HOME or ~ is a slip.
  const bool makes = spec.make_folders && !pattern.ends_with('/') && !pattern.starts_with('~') &&
                     pattern.find('$') == std::string::npos;
  if (makes && ::access(folder.c_str(), F_OK) != 0) return check_can_make(folder);
  if (auto checked = check_folder("output folder", folder); !checked) return checked;
  if (path.find('/', slash + 1) == std::string::npos && ::access(folder.c_str(), W_OK) != 0) {
    spec.warnings.push_back(compose(
        "you cannot write to {} from this host, so the job may fail; use -o or -D", folder));
  }
  return {};
}

// A path that was typed whole may exist on the nodes alone.
Result<void> settle_hook(JobSpec& spec, const std::string& here, std::string& hook) {
  if (hook.empty()) return {};
  const bool typed_whole = hook.starts_with('/');
  hook = absolute_path(here, hook);
  struct stat status {};
  if (::stat(hook.c_str(), &status) != 0) {
    if (!typed_whole) return fail("the hook {} cannot be used: {}", hook, std::strerror(errno));
    spec.warnings.push_back(
        compose("the hook {} is not on this host; the nodes must have it", hook));
    return {};
  }
  if (!S_ISREG(status.st_mode)) return fail("the hook {} is not a file; name a program", hook);
  if (::access(hook.c_str(), X_OK) == 0) return {};
  return fail("the hook {} is not executable; run: chmod +x {}", hook, shell_quoted(hook));
}

class Settler {
 public:
  Settler(const JobRequest& request, JobSpec& spec) : request_(request), spec_(spec) {}

  Result<void> settle_all(const std::string& here) {
    spec_.directory = absolute_path(here, spec_.directory);
    const bool moved = is_new(&JobSpec::directory);
    if (moved) {
      const Result<void> folder = check_folder("working folder", spec_.directory);
      if (!folder) return excuse(folder, &JobSpec::directory).and_then([&] { return hooks(here); });
    }
    for (const Path path : {&JobSpec::output, &JobSpec::error}) {
      if (!moved && !is_new(path)) continue;
      if (auto checked = excuse(check_output(spec_, spec_.*path), path); !checked) return checked;
    }
    return hooks(here);
  }

 private:
  using Path = std::string JobSpec::*;

  Result<void> hooks(const std::string& here) {
    for (const Path path : {&JobSpec::before_hook, &JobSpec::after_hook}) {
      if (!is_new(path)) continue;
      if (auto settled = excuse(settle_hook(spec_, here, spec_.*path), path); !settled)
        return settled;
    }
    return {};
  }

  bool is_new(Path path) const {
    return request_.earlier == nullptr || request_.earlier->*path != spec_.*path;
  }

  // Turns the failure into a warning if the path is a directive's with a $ or a ~.
  Result<void> excuse(const Result<void>& checked, Path path) {
    if (checked || std::ranges::count(request_.unexpanded_paths, request_.spec.*path) == 0) {
      return checked;
    }
    spec_.warnings.push_back(compose("the job will fail: {}", checked.error().message));
    return {};
  }

  const JobRequest& request_;
  JobSpec& spec_;
};

}  // namespace

Result<void> settle_places(const JobRequest& request, JobSpec& spec) {
  const Result<std::string> here = current_directory();
  if (!here && !spec.directory.starts_with('/')) return pass_on(here);
  if (spec.submit_directory.empty()) spec.submit_directory = here.value_or(spec.directory);
  if (spec.submit_host.empty()) {
    std::array<char, HOST_NAME_MAX + 1> host{};
    if (::gethostname(host.data(), host.size() - 1) == 0) spec.submit_host = host.data();
  }
  return Settler{request, spec}.settle_all(here.value_or(spec.directory));
}

}  // namespace rota::client
