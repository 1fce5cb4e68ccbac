#include "node/batch_script.h"

#include <fcntl.h>
#include <malloc.h>
#include <unistd.h>

#include "model/file_pattern.h"
#include "model/text.h"
#include "os/files.h"
#include "os/spawn.h"
#include "os/users.h"

namespace rota::node {
namespace {

Result<void> write_for_owner(const User& owner, const std::string& path, std::string_view bytes,
                             mode_t mode) {
  const Result<os::Descriptor> file = os::open_file(path, O_WRONLY | O_CREAT | O_EXCL, mode);
  if (!file) return pass_on(file);
  if (!os::write_all(file->get(), bytes)) return fail_errno("cannot write " + path);
  if (::geteuid() == 0 && ::fchown(file->get(), number(owner.uid), owner.gid) != 0) {
    return fail_errno(compose("cannot give {} to {}", path, owner.name));
  }
  return {};
}

launch::StandardFiles standard_files(const launch::JobSite& site) {
  const Job& job = site.job();
  const auto expand = [&](const std::string& pattern) -> std::string {
    if (pattern.empty()) return "/dev/null";
    return expand_file_pattern(pattern, job, {.node = site.node_name()});
  };
  const JobSpec& spec = *job.spec;
  return {.input = expand(spec.input),
          .output = expand(spec.output),
          .error = expand(spec.error.empty() ? spec.output : spec.error),
          .append = spec.append || number(job.attempt) > 0};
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
  std::string lines;
  for (std::size_t index = 0; index < site.job().nodes.size(); ++index) {
    const std::string line = site.launch.node_names[index] + '\n';
    for (std::uint32_t task = 0; task < site.job().nodes[index].tasks; ++task) lines += line;
  }
  return write_for_owner(site.job().owner, site.node_file, lines, 0400);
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

Result<launch::StartedTask> start_script(launch::JobSite& site, const RunFiles& files,
                                         launch::Containment& containment) {
  Payload& payload = site.launch.payload;
  const User& owner = site.job().owner;
  const Result<void> written = write_for_owner(owner, files.script(), payload.script, 0500);
  if (!written) return pass_on(written);
  // Running the interpreter works on a spool that is mounted noexec, and a failure names it.
  std::vector<std::string> command = script_interpreter(payload.script);
  command.push_back(files.script());
  command.insert(command.end(), payload.arguments.begin(), payload.arguments.end());
  release(payload.script);
  return launch::start_task(containment, {.owner = owner,
                                          .context = payload,
                                          .command = std::move(command),
                                          .noun = "interpreter",
                                          .directory = site.job().spec->directory,
                                          .streams = standard_files(site),
                                          .variables = launch::script_variables(site)});
}

void note_in_error_file(const launch::JobSite& site, launch::Containment& containment,
                        std::string_view text) {
  const Result<pid_t> writer = containment.fork_inside();
  if (!writer) return;
  if (*writer != 0) {
    os::wait_for(*writer, std::chrono::seconds{1});
    return;
  }
  os::close_from(STDERR_FILENO + 1);
  if (os::become(site.job().owner)) {
    const auto file = os::open_file(standard_files(site).error, O_WRONLY | O_APPEND | O_NONBLOCK);
    if (file) (void)os::write_all(file->get(), compose("rota: {}\n", text));
  }
  ::_exit(0);
}

}  // namespace rota::node
