// rota-daemons: runs LAM's or PVM's daemons for one step. launch/daemons/keeper.h has the design.
//
//   rota-daemons task PLAN PROGRAM COMMAND...    each task of the step
//   rota-daemons run FOLDER LINE                 has the host's keeper run a line
//   rota-daemons release FOLDER
//   FOLDER/remote-shell HOST WORD...             what lamboot and pvmd take for rsh
//   FOLDER/stand-in RANK                         what LAM takes for a rank
#include <unistd.h>

#include "launch/daemons/leader.h"
#include "launch/daemons/task.h"
#include "launch/daemons/tools.h"
#include "launch/wrapping/packed_text.h"
#include "launch/wrapping/wrapper.h"
#include "model/text.h"
#include "os/descriptor.h"
#include "os/environment.h"
#include "os/spawn.h"

namespace rota::launch::daemons {
namespace {

using Words = std::vector<std::string>;

Result<ExitStatus> remote_shell(const Words& words) {
  const std::string folder = os::own_variable(kFolderVariable);
  const Result<std::string> node = node_at(folder, words[0]);
  if (!node) return pass_on(node);
  const Words line{words.begin() + (words[1] == "-n" ? 2 : 1), words.end()};
  ::close(STDIN_FILENO);
  become_program(helper_step({*node}, {"run", folder, join(line, " ")}));
}

Result<ExitStatus> ask_keeper(const std::string& folder, const KeeperMessage& request) {
  Result<wire::FrameSocket> keeper = reach_keeper(folder);
  const Result<void> told = keeper ? tell(*keeper, request) : pass_on(keeper);
  if (!told) return pass_on(told);
  if (std::holds_alternative<Release>(request)) return {};
  const Result<KeeperMessage> answer = hear(*keeper);
  if (!answer) return pass_on(answer);
  const auto* ran = std::get_if<Ran>(&*answer);
  if (ran == nullptr) return {};
  (void)os::write_all(STDOUT_FILENO, ran->output);
  (void)os::write_all(STDERR_FILENO, ran->errors);
  return ExitStatus{.code = ran->status};
}

Result<ExitStatus> stand_in(const std::string& rank) {
  Begin begin{.rank = static_cast<std::uint32_t>(parse_unsigned(rank).value_or(0))};
  for (std::string& entry : os::own_environment()) {
    if (entry.starts_with("LAM") || entry.starts_with("TROLLIUS")) {
      begin.variables.push_back(std::move(entry));
    }
  }
  return ask_keeper(os::own_variable(kFolderVariable), begin);
}

Result<ExitStatus> run_as(std::string_view name, const Words& words) {
  if (name.ends_with(kRemoteShellLink) && words.size() > 1) return remote_shell(words);
  if (name.ends_with(kStandInLink) && !words.empty()) return stand_in(words[0]);
  if (words.size() == 2 && words[0] == "release") return ask_keeper(words[1], Release{});
  if (words.size() == 3 && words[0] == "run") return ask_keeper(words[1], RunHere{words[2]});
  if (words.size() > 3 && words[0] == "task") {
    const Result<DaemonPlan> plan = unpack_text<DaemonPlan>(words[1]);
    if (plan) return run_task(*plan, words[2], {words.begin() + 3, words.end()});
  }
  return fail("rota-daemons is a part of rota; run rota --help");
}

}  // namespace
}  // namespace rota::launch::daemons

int main(int count, char** words) {
  if (count < 1) return 2;
  const auto exit = rota::launch::daemons::run_as(words[0], {words + 1, words + count});
  if (!exit) return rota::launch::tell_failure(exit.error());
  rota::launch::exit_as(*exit);
}
