// `rota`, and the Slurm commands that are links to it.
#include <string>
#include <string_view>
#include <vector>

#include "cli/commands.h"
#include "cli/dispatch.h"
#include "cli/output.h"
#include "cli/session/commands.h"
#include "client/foreign_job.h"
#include "client/paths.h"
#include "compat/accounting/commands.h"
#include "compat/control/scontrol.h"
#include "compat/mpprun.h"
#include "compat/pbs/pbs_commands.h"
#include "compat/pbs_status/commands.h"
#include "compat/slurm_commands.h"
#include "compat/srun.h"

namespace {

int run_as(std::string_view name, std::vector<std::string> arguments) {
  if (name == "sbatch") return rota::compat::sbatch(arguments);
  if (name == "squeue") return rota::compat::squeue(arguments);
  if (name == "sinfo") return rota::compat::sinfo(arguments);
  if (name == "scancel") return rota::compat::scancel(arguments);
  if (name == "scontrol") return rota::compat::scontrol(arguments);
  if (name == "srun") return rota::compat::srun(arguments);
  if (name == "salloc") return rota::compat::salloc(arguments);
  if (name == "sacct") return rota::compat::accounting::sacct(arguments);
  if (name == "sacctmgr") return rota::compat::accounting::sacctmgr(arguments);
  if (name == "seff") return rota::compat::accounting::seff(arguments);
  if (name == "sshare") return rota::compat::accounting::sshare(arguments);
  if (name == "sstat") return rota::compat::accounting::sstat(arguments);
  if (name == "qsub") return rota::compat::qsub(arguments);
  if (name == "qalter") return rota::compat::qalter(arguments);
  if (name == "pbsdsh") return rota::compat::pbsdsh(arguments);
  if (name == "qstat") return rota::compat::pbs_status::qstat(arguments);
  if (name == "qselect") return rota::compat::pbs_status::qselect(arguments);
  if (name == "qdel") return rota::compat::pbs_status::qdel(arguments);
  if (name == "qhold") return rota::compat::pbs_status::qhold(arguments);
  if (name == "qrls") return rota::compat::pbs_status::qrls(arguments);
  if (name == "qsig") return rota::compat::pbs_status::qsig(arguments);
  if (name == "pbsnodes") return rota::compat::pbs_status::pbsnodes(arguments);
  if (name == "pbspeek") return rota::compat::pbs_status::pbspeek(arguments);
  if (name == "mpprun") return rota::compat::mpprun(arguments);
  if (name == "projinfo") return rota::cli::usage(arguments);
  if (name == "ccmrun") return rota::cli::ccmrun(arguments);
  if (name == "ccmlogin") return rota::cli::ccmlogin(arguments);
  if (name == "rota-rsh") {
    return rota::cli::is_line_for_srun(arguments) ? rota::compat::srun(arguments)
                                                  : rota::cli::remote_shell(arguments);
  }
  return rota::cli::dispatch(std::move(arguments));
}

}  // namespace

int main(int count, char** words) {
  if (count < 1) return rota::cli::kBadUsage;
  rota::client::ignore_slurm_job();
  const std::string_view name = rota::client::base_name(words[0]);
  return rota::cli::finish_output(run_as(name, {words + 1, words + count}));
}
