#include "launch/session/launcher_variables.h"

#include <array>

#include "model/text.h"
#include "os/files.h"

namespace rota::launch {
namespace {

struct LauncherChoice {
  std::string_view program;  // The variable that names the remote shell.
  std::string_view method;   // NAME=VALUE, if the launcher would otherwise look for srun.
  std::string_view rival;    // Another name under which a user may have chosen.
};

// The srun on PATH may be none, or another scheduler's.
constexpr auto kLauncherChoices = std::to_array<LauncherChoice>({
    {"OMPI_MCA_plm_rsh_agent", "OMPI_MCA_plm=^slurm", "OMPI_MCA_orte_rsh_agent"},
    {"PRTE_MCA_plm_ssh_agent", "PRTE_MCA_plm=^slurm"},
    {"HYDRA_LAUNCHER_EXEC", "HYDRA_LAUNCHER=rsh", "HYDRA_BOOTSTRAP"},
    {"I_MPI_HYDRA_BOOTSTRAP_EXEC", "I_MPI_HYDRA_BOOTSTRAP=rsh"},
    {"LAMRSH"},
    {"PVM_RSH"},
});

bool is_users_choice(const Environment& environment, const LauncherChoice& choice) {
  const std::string_view program = value_in(environment, choice.program);
  if (!program.empty() && !program.ends_with(kRemoteShell)) return true;
  if (choice.method.empty()) return false;
  const std::size_t equals = choice.method.find('=');
  const std::string_view method = value_in(environment, choice.method.substr(0, equals));
  return (!method.empty() && method != choice.method.substr(equals + 1)) ||
         (!choice.rival.empty() && !value_in(environment, choice.rival).empty());
}

std::string path_with_ssh(std::string_view path, std::string_view own, std::string_view earlier) {
  std::vector<std::string> folders;
  if (!own.empty()) folders.push_back(compose("{}/bin", own));
  for (const std::string_view folder : split(path.empty() ? "/usr/bin:/bin" : path, ':')) {
    if (earlier.empty() || folder != compose("{}/bin", earlier)) folders.emplace_back(folder);
  }
  return "PATH=" + join(folders, ":");
}

}  // namespace

std::string_view value_in(const Environment& environment, std::string_view name) {
  for (const std::string_view entry : environment) {
    if (entry.size() > name.size() && entry[name.size()] == '=' && entry.starts_with(name))
      return entry.substr(name.size() + 1);
  }
  return {};
}

void add_launcher_variables(Environment& environment, const Environment& inherited) {
  const Result<std::string> shell = os::program_beside_this(kRemoteShell);
  Environment changes;
  for (const LauncherChoice& choice : kLauncherChoices) {
    if (!shell || is_users_choice(environment, choice)) continue;
    changes.push_back(compose("{}={}", choice.program, *shell));
    if (!choice.method.empty()) changes.emplace_back(choice.method);
  }
  const std::string_view own = value_in(environment, kCcmVariable);
  const std::string_view earlier = value_in(inherited, kCcmVariable);
  if (!own.empty() || !earlier.empty())
    changes.push_back(path_with_ssh(value_in(environment, "PATH"), own, earlier));
  environment = overlay(std::move(environment), changes);
}

}  // namespace rota::launch
