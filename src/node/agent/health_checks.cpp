#include "node/agent/health_checks.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include <algorithm>

#include "model/codec.h"
#include "model/text.h"
#include "model/time_text.h"
#include "node/agent/log.h"
#include "os/files.h"

namespace rota::node {
namespace {

constexpr std::size_t kLongestReason = 200;

Result<void> check_mount(const std::string& path) {
  // This needs no right on the folder, and it wakes an automounter.
  const os::Descriptor folder{::open(path.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC)};
  struct statx status {};
  struct statvfs space {};  // No cache answers this, so a server must.
  if (!folder || ::statx(folder.get(), "", AT_EMPTY_PATH, 0, &status) != 0 ||
      ::fstatvfs(folder.get(), &space) != 0) {
    return fail_errno("cannot use the mount " + path);
  }
  if ((status.stx_attributes_mask & ~status.stx_attributes & STATX_ATTR_MOUNT_ROOT) != 0) {
    return fail("{} is not mounted", path);
  }
  return {};
}

Result<void> check_disk(const DiskFloor& floor) {
  struct statvfs space {};
  if (::statvfs(floor.path.c_str(), &space) != 0) {
    return fail_errno("cannot measure the free space of " + floor.path);
  }
  if (static_cast<Mebibytes>((space.f_bavail * space.f_frsize) >> 20U) < floor.free) {
    return fail("{} has less than {} free", floor.path, format_memory(floor.free));
  }
  if (space.f_files > 0 && space.f_favail == 0) return fail("{} has no free inodes", floor.path);
  return {};
}

std::string first_line(std::string_view output) {
  std::string_view line = trim(output);
  line = trim(line.substr(0, std::min(line.find('\n'), kLongestReason)));
  return printable(line);
}

}  // namespace

std::vector<Check> checks_for(const HealthSettings& settings, const std::string& node_name) {
  std::vector<Check> checks;
  checks.reserve(settings.mounts.size());
  for (const std::string& path : settings.mounts) {
    checks.push_back({"the mount " + path, [path] { return check_mount(path); }});
  }
  for (const DiskFloor& floor : settings.min_free) {
    checks.push_back({"the disk of " + floor.path, [floor] { return check_disk(floor); }});
  }
  for (const std::string& script : settings.scripts) {
    checks.push_back({"the check " + script, [script, node_name] {
                        return become_program({script}, {"ROTA_NODE=" + node_name});
                      }});
  }
  return checks;
}

std::optional<std::string> verdict(const std::string& subject, const ErrandResult& result,
                                   Duration timeout) {
  if (result.timed_out)
    return compose("{} did not answer in {}", subject, format_duration(timeout));
  if (result.error) return result.error->message;
  if (result.exit == ExitStatus{}) return std::nullopt;
  if (const std::string reason = first_line(result.output); !reason.empty()) {
    return compose("{} failed: {}", subject, reason);
  }
  return result.exit.signal != 0
             ? compose("{} was killed by signal {}", subject, result.exit.signal)
             : compose("{} failed with status {}", subject, result.exit.code);
}

std::optional<std::string> check_size(const Resources& now, const std::string& file) {
  const Resources before =
      codec::decode<Resources>(os::read_file(file).value_or("")).value_or(Resources{});
  const Resources most{std::max(now.cpus, before.cpus), std::max(now.gpus, before.gpus),
                       std::max(now.memory, before.memory)};
  if (most != before) {
    const Result<void> kept = os::replace_file(file, codec::encode(most), 0644);
    if (!kept) log_warning(kept.error().message);
  }
  std::vector<std::string> losses;
  if (now.cpus < most.cpus) losses.push_back(compose("{} of its {} CPUs", now.cpus, most.cpus));
  if (now.gpus < most.gpus) losses.push_back(compose("{} of its {} GPUs", now.gpus, most.gpus));
  // Another kernel keeps a little more or less for itself.
  if (now.memory < most.memory - std::max<Mebibytes>(most.memory / 100, 64)) {
    losses.push_back(
        compose("{} of its {} of memory", format_memory(now.memory), format_memory(most.memory)));
  }
  if (losses.empty()) return std::nullopt;
  return compose("it has only {}; to accept that, remove {} on the node", join(losses, " and "),
                 file);
}

std::optional<std::string> check_clock(Time asked, Time controllers, Time answered,
                                       Duration max_skew) {
  // The controller read its clock at some moment between the two, so a slow answer proves nothing.
  const bool ahead = std::min(asked, answered) - controllers > max_skew;
  const bool behind = controllers - std::max(asked, answered) > max_skew;
  if (!ahead && !behind) return std::nullopt;
  return compose("its clock is more than {} {} the controller's", format_duration(max_skew),
                 ahead ? "ahead of" : "behind");
}

}  // namespace rota::node
