#include "cli/inspect/wrapped_command.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "client/locate.h"
#include "launch/wrapping/daemon_plan.h"
#include "launch/wrapping/packed_text.h"
#include "model/text.h"
#include "os/files.h"
#include "os/machine.h"

namespace rota::cli {
namespace {

using launch::ProgramKind;

// The plan is one argument, and Linux takes 128 KiB for one.
constexpr std::size_t kLongestPlan = std::size_t{120} << 10U;

Result<std::string> packed_plan(const launch::Program& program, const launch::Granted& granted,
                                const std::string& agent_socket) {
  std::string plan = launch::pack_as_text(
      launch::DaemonPlan{.kind = program.kind,
                         .folder = compose("/tmp/rota-step-{:016x}", os::random_number()),
                         .node_names = granted.node_names,
                         .rank_nodes = granted.layout.rank_nodes(),
                         .one_machine = agent_socket != client::kSystemSocket,
                         .launcher = program.launcher});
  if (plan.size() <= kLongestPlan) return plan;
  return fail("the step is too large to start with {}; ask for fewer tasks", program.library);
}

}  // namespace

bool runs_under_daemons(ProgramKind kind) {
  return kind == ProgramKind::Lam || kind == ProgramKind::Pvm || kind == ProgramKind::OwnLauncher;
}

Result<void> check_wrapping(const launch::Program& program, const InspectOptions& options,
                            const std::vector<std::string>& environment) {
  if (program.kind == ProgramKind::OwnLauncher && options.any()) {
    return fail("{} starts its ranks by itself, where --debug and --profile cannot reach them",
                program.library);
  }
  if (::geteuid() == 0 && program.kind == ProgramKind::Lam) {
    return fail("LAM refuses to run as root; run it as an ordinary user");
  }
  const auto allows_root = [](const std::string& entry) {
    return entry.starts_with("PVM_ALLOW_ROOT=");
  };
  if (::geteuid() == 0 && program.kind == ProgramKind::Pvm &&
      std::ranges::none_of(environment, allows_root)) {
    return fail("PVM refuses to run as root; run it as an ordinary user, or set PVM_ALLOW_ROOT=1");
  }
  if (options.profile_file.empty()) return {};
  // Where its value was forgotten, the option has taken the program's name.
  struct stat status {};
  if (::stat(options.profile_file.c_str(), &status) == 0 && S_ISREG(status.st_mode) &&
      (status.st_mode & S_IXUSR) != 0 && !options.profile_file.ends_with(".json")) {
    return fail("--profile-json would overwrite the program {}; name a file for the figures first",
                in_quotes(options.profile_file));
  }
  const Result<os::Descriptor> file = os::open_file(options.profile_file, O_WRONLY | O_CREAT);
  return file ? Result<void>{} : fail("--profile-json: {}", file.error().message);
}

Result<Payload> wrapped_context(const StepWork& work, const InspectOptions& options) {
  Payload context = work.context;
  context.arguments.insert(context.arguments.begin(), work.wrapper.begin(), work.wrapper.end());
  const bool under_daemons = runs_under_daemons(work.program.kind);
  if (!under_daemons && !options.any()) return context;
  const Result<std::string> folder = client::program_directory();
  if (!folder) return pass_on(folder);
  std::vector<std::string> words;
  if (under_daemons) {
    const Result<std::string> plan = packed_plan(work.program, work.granted, work.agent_socket);
    if (!plan) return pass_on(plan);
    words = {*folder + "/rota-daemons", "task", *plan, work.context.arguments.front()};
  }
  if (options.any()) {
    const char* with_debug = options.profiles() ? "debug,profile" : "debug";
    words.insert(words.end(), {*folder + "/rota-probe", options.debug ? with_debug : "profile"});
  }
  context.arguments.insert(context.arguments.begin(), words.begin(), words.end());
  return context;
}

}  // namespace rota::cli
