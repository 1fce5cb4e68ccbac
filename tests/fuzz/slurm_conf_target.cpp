// slurm.conf. Whatever is imported must load, and without a warning.
#include <algorithm>

#include "config/config.h"
#include "config/findings.h"
#include "config/slurm/import.h"
#include "model/text.h"
#include "targets.h"

namespace rota::fuzz {
namespace {

// The input holds these files in turn, between form feeds.
void slurm_conf(std::string_view input) {
  const std::vector<std::string> names{"slurm.conf", "a", "cgroup.conf", "gres.conf"};
  const std::vector<std::string_view> texts = split(input, '\f');
  const auto read = [&](const std::string& path) -> Result<std::string> {
    const auto index = static_cast<std::size_t>(std::ranges::find(names, path) - names.begin());
    if (index >= std::min(names.size(), texts.size())) return fail(ErrorKind::NotFound, "no file");
    return std::string{texts[index]};
  };
  const auto match = [](const std::string& pattern) {
    return std::vector<std::string>(pattern.starts_with('a') ? 1 : 0, "a");
  };
  const auto imported = config::slurm::import_configuration(names.front(), {read, match});
  if (!imported) return;
  const Result<Settings> settings = config::parse_settings(imported->text, "imported");
  ROTA_ASSERT(settings);
  ROTA_ASSERT(config::review(*settings).empty());
}

}  // namespace

Target slurm_conf_target() {
  return {"slurm-conf",
          slurm_conf,
          {"ClusterName=A # b\nInclude %c*\nNodeSet=s Feature=x Nodes=n1\nDefMemPerCPU=5\n"
           "PreemptType=preempt/partition_prio\nPreemptMode=REQUEUE\nTaskPlugin=task/cgroup\n"
           "PartitionName=DEFAULT MaxTime=1-2:03:04 AllowGroups=\"a,b\" MaxNodes=1k\n"
           "PartitionName=p.q Nodes=s,n[2-3] Default=YES \\\n PriorityTier=2 OverSubscribe=YES:2\n"
           "PartitionName=main Nodes=ALL State=DOWN DefMemPerNode=9 MaxMemPerNode=8\n"
           "\fNodeName=DEFAULT Sockets=2 ThreadsPerCore=2 RealMemory=9 MemSpecLimit=1\n"
           "NodeName=n[1-3] CPUs=4 Gres=gpu:a:2,f Features=x,y TmpDisk=1 CpuSpecList=0-1\n"
           "\fConstrainCores=yes\n\fName=gpu File=/dev/a AutoDetect=rsmi\n",
           "ClusterName=a\nKillWait=1\nSlurmdTimeout=2\nLicenses=a:2,b@c\nPrivateData=jobs,usage\n"
           "Prolog=/a\\#\nEpilog=/b/*\nPrologEpilogTimeout=3\nHealthCheckProgram=/c\n"
           "HealthCheckInterval=4\nMailProg=/bin/true\nMailDomain=a.b\nTmpFS=/d\n"
           "SelectType=select/linear\nSelectTypeParameters=CR_Core,CR_LLN\nPriorityMaxAge=1\n"
           "SchedulerType=sched/builtin\nPriorityWeightAge=7\nPriorityWeightFairshare=9999999\n"
           "PriorityDecayHalfLife=1-0\nPriorityWeightJobSize=1\nPriorityFavorSmall=yes\n"}};
}

}  // namespace rota::fuzz
