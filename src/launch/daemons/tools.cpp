#include "launch/daemons/tools.h"

#include <sched.h>

#include <cstdlib>
#include <cstring>

#include "model/host_list.h"
#include "os/environment.h"
#include "os/files.h"

namespace rota::launch::daemons {
namespace {

std::vector<std::string> lam_variables(const DaemonPlan& plan) {
  std::vector<std::string> entries = {"LAM_MPI_SESSION_PREFIX=" + plan.folder,
                                      "LAM_MPI_SESSION_SUFFIX=rota", "LAM_MPI_SSI_boot=rsh",
                                      compose("LAMRSH={}/{}", plan.folder, kRemoteShellLink)};
  const std::string mend = os::program_beside_this("../lib/rota/librota-lam.so").value_or("");
  const std::string others = os::own_variable("LD_PRELOAD");
  // The loader splits the list at both.
  if (mend.find_first_of(" :") == std::string::npos) {
    entries.push_back(compose("LD_PRELOAD={}{}{}", others, others.empty() ? "" : ":", mend));
  }
  return entries;
}

std::vector<std::string> pvm_variables(const DaemonPlan& plan, const std::string& program) {
  // pvm_spawn() finds a worker beside the program or in the working folder, before the usual
  // places.
  const std::string here = os::absolute_path(".").value_or("/");
  std::string usual = os::own_variable("PVM_PATH");
  if (usual.empty()) usual = "$HOME/pvm3/bin/$PVM_ARCH:$PVM_ROOT/bin/$PVM_ARCH:/usr/bin";
  std::vector<std::string> entries = {
      "PVM_TMP=" + plan.folder, compose("PVM_RSH={}/{}", plan.folder, kRemoteShellLink),
      compose("PVM_PATH={}:{}:{}", os::parent_path(program), here, usual), "PVM_WD=" + here,
      "PVMDLOGMAX=1073741824"};
  if (os::own_variable("PVM_ROOT").empty() && os::own_variable("PVM_DPATH").empty()) {
    entries.emplace_back("PVM_DPATH=pvmd");
  }
  return entries;
}

}  // namespace

std::vector<std::string> daemon_variables(const DaemonPlan& plan, const std::string& program) {
  std::vector<std::string> entries;
  if (plan.kind == ProgramKind::Pvm) entries = pvm_variables(plan, program);
  if (plan.kind == ProgramKind::Lam) entries = lam_variables(plan);
  entries.push_back(compose("{}={}", kFolderVariable, plan.folder));
  return entries;
}

void use_all_cpus() {
  cpu_set_t all;
  std::memset(&all, 0xff, sizeof all);
  ::sched_setaffinity(0, sizeof all, &all);  // The job's cpuset bounds it.
}

std::vector<std::string> helper_step(const std::vector<std::string>& nodes,
                                     const std::vector<std::string>& arguments) {
  const std::string count = std::to_string(nodes.size());
  std::vector<std::string> command = {os::program_beside_this("rota").value_or("rota"),
                                      "run",
                                      "--quiet",
                                      "--overlap",
                                      "--mpi=none",
                                      "--nodes=" + count,
                                      "--ntasks=" + count,
                                      "--nodelist=" + format_host_list(nodes),
                                      "--chdir=/",
                                      os::program_beside_this("rota-daemons").value_or("")};
  command.insert(command.end(), arguments.begin(), arguments.end());
  return command;
}

}  // namespace rota::launch::daemons
