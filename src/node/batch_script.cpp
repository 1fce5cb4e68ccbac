#include "node/batch_script.h"

#include <fcntl.h>
#include <malloc.h>
#include <sys/stat.h>
#include <unistd.h>

#include "launch/pbs_variables.h"
#include "launch/working_folder.h"
#include "model/file_pattern.h"
#include "model/text.h"
#include "node/staging.h"
#include "os/files.h"
#include "os/spawn.h"
#include "os/users.h"

namespace rota::node {
namespace {

// Whether the file of the seat's last run could be used again. That run may have changed it.
bool write_over(const std::string& path, std::string_view bytes, mode_t mode) {
  const auto file = os::open_file(path, O_WRONLY | O_NOFOLLOW | O_NONBLOCK);
  struct stat status {};
  if (!file || ::fstat(file->get(), &status) != 0) return false;
  const auto size = static_cast<off_t>(bytes.size());
  return status.st_mode == (S_IFREG | mode) && status.st_nlink == 1 &&
         status.st_uid == ::geteuid() && os::write_all(file->get(), bytes) &&
         (status.st_size <= size || ::ftruncate(file->get(), size) == 0);
}

Result<void> write_for_owner(const User& owner, const std::string& path, std::string_view bytes,
                             mode_t mode) {
  // Another user gets a new file, which nobody can have open from before.
  if (number(owner.uid) == ::geteuid() && write_over(path, bytes, mode)) return {};
  ::unlink(path.c_str());
  const Result<os::Descriptor> file = os::open_file(path, O_WRONLY | O_CREAT | O_EXCL, mode);
  if (!file) return pass_on(file);
  if (!os::write_all(file->get(), bytes)) return fail_errno("cannot write " + path);
  if (::geteuid() == 0 && ::fchown(file->get(), number(owner.uid), owner.gid) != 0) {
    return fail_errno(compose("cannot give {} to {}", path, owner.name));
  }
  return {};
}

// Such a folder cannot be made before the job has its id, and by then the job may have started.
bool has_pattern_in_folder(std::string_view pattern) {
  return pattern.find('/', pattern.find('%')) != std::string_view::npos;
}

launch::StandardFiles standard_files(const launch::JobSite& site) {
  const Job& job = site.job();
  if (job.spec->no_shared_files) {
    return staged_streams(site.launch, os::parent_path(site.node_file), site.scratch);
  }
  const auto expand = [&](const std::string& pattern) -> std::string {
    if (pattern.empty()) return "/dev/null";
    return expand_file_pattern(pattern, job, {.node = site.node_name()});
  };
  const JobSpec& spec = *job.spec;
  return {.input = expand(spec.input),
          .output = expand(spec.output),
          .error = expand(spec.error.empty() ? spec.output : spec.error),
          .append = spec.append || number(job.attempt) > 0,
          .private_tmp = site.private_tmp,
          .make_folders = spec.make_folders || has_pattern_in_folder(spec.output) ||
                          has_pattern_in_folder(spec.error)};
}

// A child's peak memory starts at what its parent held when it forked.
void release(std::string& script) {
  constexpr std::size_t kWorthTrimming = std::size_t{64} << 10U;
  const bool large = script.size() > kWorthTrimming;
  std::string{}.swap(script);
  if (large) ::malloc_trim(0);
}

}  // namespace

Result<void> write_node_file(const launch::JobSite& site) {
  const wire::Launch& launch = site.launch;
  const bool by_network = launch.network_names.size() == launch.node_names.size();
  const std::vector<std::string>& names = by_network ? launch.network_names : launch.node_names;
  std::string lines;
  for (std::size_t index = 0; index < site.job().nodes.size(); ++index) {
    const std::string line = names[index] + '\n';
    for (std::uint32_t task = 0; task < site.job().nodes[index].tasks; ++task) lines += line;
  }
  const std::string gpu_file = launch::pbs_gpu_file(site);
  Result<void> written = write_for_owner(site.job().owner, site.node_file, lines, 0600);
  if (!written || gpu_file.empty()) return written;
  return write_for_owner(site.job().owner, gpu_file, launch::pbs_gpu_lines(site), 0600);
}

Result<void> write_script(const launch::JobSite& site, const SeatFiles& seat) {
  return write_for_owner(site.job().owner, seat.script(), site.launch.payload.script, 0700);
}

std::vector<std::string> script_interpreter(std::string_view script) {
  if (!script.starts_with("#!")) return {"/bin/sh"};
  const std::string_view line = trim(script.substr(0, script.find('\n')).substr(2));
  if (line.empty()) return {"/bin/sh"};
  const std::size_t gap = line.find_first_of(" \t");
  std::vector<std::string> words{std::string{line.substr(0, gap)}};
  if (gap != std::string_view::npos) words.emplace_back(trim(line.substr(gap)));
  return words;
}

launch::TaskPlan plan_like_script(const launch::JobSite& site, std::vector<std::string> command,
                                  std::string_view noun) {
  const Job& job = site.job();
  return {.owner = job.owner,
          .context = site.launch.payload,
          .command = std::move(command),
          .noun = noun,
          .directory = launch::working_folder(job, site.scratch, job.spec->directory),
          .streams = standard_files(site),
          .variables = launch::script_variables(site),
          .unlimited_locking = site.unlimited_locking};
}

Result<launch::StartedTask> start_script(launch::JobSite& site, const SeatFiles& seat,
                                         launch::Containment& containment) {
  Payload& payload = site.launch.payload;
  // Running the interpreter works on a spool that is mounted noexec, and a failure names it.
  std::vector<std::string> command = script_interpreter(payload.script);
  command.push_back(seat.script());
  command.insert(command.end(), payload.arguments.begin(), payload.arguments.end());
  release(payload.script);
  launch::TaskPlan plan = plan_like_script(site, std::move(command), "interpreter");
  // The user's hook has emptied the files already, and may have written to them.
  if (!site.job().spec->before_hook.empty()) {
    std::get<launch::StandardFiles>(plan.streams).append = true;
  }
  return launch::start_task(containment, plan);
}

// From outside the limits, since the job may have no memory or processes to spare.
void note_in_error_file(const launch::JobSite& site, Fence& fence, std::string_view text) {
  const Result<pid_t> writer = fence.tree().fork_member();
  if (!writer) return;
  if (*writer != 0) {
    os::wait_for(*writer, std::chrono::seconds{1});
    return;
  }
  const int node_root = site.private_tmp ? ::dup2(::open("/", O_PATH), STDIN_FILENO) : -1;
  const bool entered = fence.enter_mounts().has_value();
  os::close_from(STDERR_FILENO + 1);
  if (entered && os::become(site.job().owner)) {
    const auto file = launch::open_standard_file(node_root, standard_files(site).error,
                                                 O_WRONLY | O_APPEND | O_NONBLOCK);
    if (file) (void)os::write_all(file->get(), compose("rota: {}\n", printable(text)));
  }
  ::_exit(0);
}

}  // namespace rota::node
