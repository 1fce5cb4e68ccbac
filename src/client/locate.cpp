#include "client/locate.h"

#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>
#include <cstdlib>
#include <vector>

#include "model/file_system.h"
#include "model/text.h"
#include "os/environment.h"

namespace rota::client {
namespace {

std::optional<std::string> state_directory() {
  if (const std::string state = os::own_variable("XDG_STATE_HOME"); state.starts_with('/')) {
    return state + "/rota";
  }
  if (const std::string home = os::own_variable("HOME"); home.starts_with('/')) {
    return home + "/.local/state/rota";
  }
  return std::nullopt;
}

std::array<std::string, 2> local_directories() {
  return {compose("/var/tmp/rota-{}", ::geteuid()), compose("/tmp/rota-{}", ::geteuid())};
}

// Anyone may make a name in /tmp, so a folder or a link there may be a trap.
bool is_private(const std::string& directory) {
  struct stat status {};
  return ::lstat(directory.c_str(), &status) == 0 && S_ISDIR(status.st_mode) &&
         status.st_uid == ::geteuid() && (status.st_mode & (S_IRWXG | S_IRWXO)) == 0;
}

bool is_usable(const std::string& directory) {
  return ::access(directory.c_str(), W_OK | X_OK) == 0 && !network_file_system(directory);
}

std::optional<std::string> cluster_under(const std::string& personal) {
  std::vector<std::string> places = {compose("{}/{}", personal, kCurrentLink), personal};
  if (const std::string job = os::own_variable("SLURM_JOB_ID"); parse_unsigned(job)) {
    places.insert(places.begin(), slurm_job_directory(personal, job));
  }
  for (const std::string& directory : places) {
    // The link may be stale, and its target's name taken by someone else.
    struct stat status {};
    if (::stat(compose("{}/{}", directory, kSocketName).c_str(), &status) == 0 &&
        status.st_uid == ::geteuid()) {
      return directory;
    }
  }
  return std::nullopt;
}

std::string parent_of(const std::string& path) { return path.substr(0, path.rfind('/')); }

}  // namespace

std::string agent_socket() {
  if (std::string socket = os::own_variable("ROTA_SOCKET"); !socket.empty()) return socket;
  std::string directory = os::own_variable("ROTA_DIR");
  if (directory.empty()) directory = find_personal_cluster().value_or("");
  return directory.empty() ? std::string{kSystemSocket} : compose("{}/{}", directory, kSocketName);
}

std::optional<std::string> find_personal_cluster() {
  if (const auto state = state_directory()) {
    if (auto found = cluster_under(*state); found || is_usable(*state)) return found;
  }
  for (const std::string& directory : local_directories()) {
    if (!is_private(directory)) continue;
    if (auto found = cluster_under(directory)) return found;
  }
  return std::nullopt;
}

std::vector<std::string> personal_directories() {
  std::vector<std::string> directories;
  if (const auto state = state_directory()) directories.push_back(*state);
  for (const std::string& directory : local_directories()) {
    if (is_private(directory)) directories.push_back(directory);
  }
  return directories;
}

Result<std::string> make_personal_directory() {
  const auto state = state_directory();
  if (state && !network_file_system(*state) && make_private_directories(*state) &&
      is_usable(*state)) {
    return *state;
  }
  for (const std::string& directory : local_directories()) {
    ::mkdir(directory.c_str(), S_IRWXU);
    if (is_private(directory) && !network_file_system(directory)) return directory;
  }
  return fail(ErrorKind::System,
              "neither your home, /var/tmp nor /tmp offers a private folder on a local disk; set "
              "XDG_STATE_HOME to one");
}

std::string slurm_job_directory(const std::string& personal, const std::string& job) {
  return compose("{}/slurm-{}", personal, job);
}

Result<void> make_private_directories(const std::string& path) {
  std::size_t slash = 0;
  do {
    slash = path.find('/', slash + 1);
    const std::string part = path.substr(0, slash);
    if (::access(part.c_str(), F_OK) != 0 && ::mkdir(part.c_str(), S_IRWXU) != 0 &&
        errno != EEXIST) {
      return fail_errno("cannot make the folder " + part);
    }
  } while (slash != std::string::npos);
  return {};
}

Result<std::string> program_directory() {
  std::string path(PATH_MAX, '\0');
  const ssize_t size = ::readlink("/proc/self/exe", path.data(), path.size());
  if (size <= 0) return fail_errno("cannot find Rota's programs through /proc/self/exe");
  path.resize(static_cast<std::size_t>(size));
  return parent_of(path);
}

Result<std::string> compat_directory() {
  const Result<std::string> programs = program_directory();
  if (!programs) return pass_on(programs);
  return parent_of(*programs) + "/libexec/rota/compat";
}

}  // namespace rota::client
