// `rota`, and the commands of other systems that are links to it.
#include <array>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cli/commands.h"
#include "cli/dispatch.h"
#include "cli/output.h"
#include "cli/session/commands.h"
#include "client/foreign_job.h"
#include "client/paths.h"
#include "client/remote/carried.h"
#include "client/remote/choice.h"
#include "compat/accounting/commands.h"
#include "compat/control/scontrol.h"
#include "compat/mpprun.h"
#include "compat/pbs/pbs_commands.h"
#include "compat/pbs_status/commands.h"
#include "compat/slurm_commands.h"
#include "compat/srun.h"

namespace rota {
namespace {

int remote_shell(const std::vector<std::string>& arguments) {
  return cli::is_line_for_srun(arguments) ? compat::srun(arguments) : cli::remote_shell(arguments);
}

struct Link {
  std::string_view name;
  int (*run)(const std::vector<std::string>& arguments);
};

constexpr auto kLinks = std::to_array<Link>({
    {"ccmlogin", cli::ccmlogin},
    {"ccmrun", cli::ccmrun},
    {"mpprun", compat::mpprun},
    {"pbsdsh", compat::pbsdsh},
    {"pbsnodes", compat::pbs_status::pbsnodes},
    {"pbspeek", compat::pbs_status::pbspeek},
    {"projinfo", cli::usage},
    {"qalter", compat::qalter},
    {"qdel", compat::pbs_status::qdel},
    {"qhold", compat::pbs_status::qhold},
    {"qrls", compat::pbs_status::qrls},
    {"qselect", compat::pbs_status::qselect},
    {"qsig", compat::pbs_status::qsig},
    {"qstat", compat::pbs_status::qstat},
    {"qsub", compat::qsub},
    {"rota-rsh", remote_shell},
    {"sacct", compat::accounting::sacct},
    {"sacctmgr", compat::accounting::sacctmgr},
    {"salloc", compat::salloc},
    {"sbatch", compat::sbatch},
    {"scancel", compat::scancel},
    {"scontrol", compat::scontrol},
    {"seff", compat::accounting::seff},
    {"sinfo", compat::sinfo},
    {"squeue", compat::squeue},
    {"srun", compat::srun},
    {"sshare", compat::accounting::sshare},
    {"sstat", compat::accounting::sstat},
});

// Help needs no server.
bool is_for_server(std::string_view name, bool link, std::span<const std::string> arguments) {
  return client::reach_of(name, link) != client::Reach::Here &&
         (arguments.empty() || arguments.front() != "--help") && client::uses_remote();
}

int run_as(std::string_view name, std::vector<std::string> arguments) {
  const Result<bool> from_afar = client::receive_carried();
  if (!from_afar) return cli::report(from_afar.error());
  for (const Link& link : kLinks) {
    if (link.name != name) continue;
    if (*from_afar || !is_for_server(name, true, arguments)) return link.run(arguments);
    arguments.insert(arguments.begin(), {"forward-link", std::string{name}});
    return cli::start_satellite("rota-web", std::move(arguments));
  }
  if (*from_afar || arguments.empty() ||
      !is_for_server(arguments.front(), false, std::span{arguments}.subspan(1))) {
    return cli::dispatch(std::move(arguments));
  }
  arguments.insert(arguments.begin(), "forward");
  return cli::start_satellite("rota-web", std::move(arguments));
}

}  // namespace
}  // namespace rota

int main(int count, char** words) {
  if (count < 1) return rota::cli::kBadUsage;
  rota::client::ignore_slurm_job();
  const std::string_view name = rota::client::base_name(words[0]);
  return rota::cli::finish_output(rota::run_as(name, {words + 1, words + count}));
}
