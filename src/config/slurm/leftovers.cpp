#include "config/slurm/leftovers.h"

#include <algorithm>
#include <array>
#include <span>

#include "model/text.h"

namespace rota::config::slurm {
namespace {

struct Leftover {
  std::string_view keys;    // Between spaces.
  std::string_view advice;  // Empty if Rota does not need them.
  // Values, in lower case, with which they ask for nothing that Rota does not do.
  std::string_view harmless = "0 no none off unlimited infinite";
};

constexpr std::string_view kNoQos =
    "Rota has no QOS; put its limits in the queue, or in [[rights]]";
constexpr std::string_view kNoPower =
    "Rota switches nodes by their BMCs; set [power_saving], as rollout.md says";
constexpr std::string_view kPerGpu = "a job gets no CPUs or memory by its GPUs; it must ask";
constexpr std::string_view kNoOverrun = "jobs end at their limit, after kill_grace";
constexpr std::string_view kNoBinding = "tasks are bound only as `srun --cpu-bind` asks";
constexpr std::string_view kRootJobs =
    R"(to keep root out, add [[rights]] with who = "root" and max_nodes = 0)";

constexpr auto kClusterLeftovers = std::to_array<Leftover>({
    // Slurm's own daemons, plugins, logs and tuning.
    {"AccountingStorageBackupHost AccountingStorageExternalHost AccountingStorageHost "
     "AccountingStorageLoc AccountingStorageParameters AccountingStoragePass AccountingStoragePort "
     "AccountingStorageTRES AccountingStorageUser AccountingStoreFlags AccountingStoreJobComment "
     "AcctGatherNodeFreq AllowSpecResourcesUsage AuthAltParameters AuthInfo AuthType BackupAddr "
     "BatchStartTimeout BcastExclude BcastParameters CacheGroups CertgenParameters CertgenType "
     "CertmgrParameters CertmgrType CheckpointType CommunicationParameters CompleteWait "
     "ControlAddr "
     "ControlMachine CoreSpecPlugin CredType CryptoType DataParserParameters DebugFlags "
     "DefaultStorageHost DefaultStorageLoc DefaultStoragePass DefaultStoragePort "
     "DefaultStorageType "
     "DefaultStorageUser EioTimeout EnforcePartLimits EpilogMsgTime ExtSensorsFreq FastSchedule "
     "GetEnvTimeout GresTypes GroupUpdateForce GroupUpdateTime HashPlugin HealthCheckNodeState "
     "HttpParserType InactiveLimit InteractiveStepOptions JobAcctGatherFrequency "
     "JobAcctGatherParams JobAcctGatherType JobCheckpointDir JobCompHost JobCompLoc JobCompParams "
     "JobCompPass JobCompPort JobCompUser JobCredentialPrivateKey JobCredentialPublicCertificate "
     "KeepAliveTime LaunchType LogTimeFormat MaxBatchRequeue MaxDBDMsgs MaxJobCount MaxJobId "
     "MaxNodeCount MaxStepCount MaxTasksPerNode MessageTimeout MinJobAge MpiDefault MpiParams "
     "MsgAggregationParams PluginDir PrEpParameters PriorityCalcPeriod ProctrackType ReconfigFlags "
     "RoutePlugin SallocDefaultCommand SbcastParameters SchedulerAuth SchedulerPort "
     "SchedulerRootFilter SchedulerTimeSlice SlurmSchedLogFile SlurmSchedLogLevel SlurmUser "
     "SlurmctldAddr SlurmctldDebug SlurmctldLogFile SlurmctldParameters SlurmctldPidFile "
     "SlurmctldPort SlurmctldSyslogDebug SlurmctldTimeout SlurmdDebug SlurmdLogFile "
     "SlurmdParameters SlurmdPidFile SlurmdPort SlurmdSpoolDir SlurmdSyslogDebug SlurmdUser "
     "SrunPortRange StateSaveLocation TCPTimeout TLSParameters TLSType TopologyParam TreeWidth "
     "UnkillableStepTimeout UrlParserType X11Parameters SlurmctldHost"},
    // Details of what another key turns on, and is told of.
    {"BurstBufferParameters CliFilterParameters CpuFreqGovernors MCSParameters PowerParameters "
     "PreemptParameters PrioritySiteFactorParameters ResumeFailProgram ResumeRate ResumeTimeout "
     "SuspendExcNodes SuspendExcParts SuspendExcStates SuspendRate SuspendTimeout "
     "SwitchParameters"},
    {"Include", "it matches no file; if it should, put the files there and import again", ""},
    {"BackupController", "for a second head, see failover.md"},
    {"AccountingStorageType",
     "accounts, QOS and their limits are in Slurm's database, which is not read; write them as "
     "[projects.NAME] and [[rights]]",
     "none filetxt"},
    {"AccountingStorageEnforce",
     "write the accounts as [projects.NAME], and then require_project = true under [accounting]"},
    {"AcctGatherEnergyType AcctGatherFilesystemType AcctGatherInfinibandType "
     "AcctGatherInterconnectType AcctGatherProfileType ExtSensorsType",
     "Rota records a job's CPU time, memory and scratch space, and no more"},
    {"AuthAltTypes MetricsType", "Rota has no such service; use the commands' --json"},
    {"BurstBufferType", "Rota has no burst buffers; see staging.md for files that jobs bring"},
    {"CliFilterPlugins JobSubmitPlugins",
     "no plugin sees or changes a submission; write its rules as queues and [[rights]]"},
    {"CpuFreqDef GpuFreqDef PowerPlugin", "Rota sets no frequencies; a before_job hook can"},
    {"DefCpuPerGPU DefMemPerGPU", kPerGpu},
    {"DependencyParameters", "dependencies have no settings; see jobs.md"},
    {"DisableRootJobs", kRootJobs},
    {"DownNodes", "when they have joined, take them out of service with `rota node drain`"},
    {"EpilogSlurmctld PrologSlurmctld",
     "no hook runs on the head; script under [notices] hears of each start and end"},
    {"FairShareDampeningFactor", "fair share has only a weight and a half_life", "1"},
    {"FederationParameters", "see clusters.md for several clusters"},
    {"FirstJobId", "job ids start at 1", "1"},
    {"FrontendName", "every node runs an agent of its own"},
    {"JobCompType", "every job is in `rota history`; for an export, set script under [notices]"},
    {"JobFileAppend", "there is no such default; jobs can give --open-mode=append"},
    {"JobRequeue", "jobs are requeued unless they give --no-requeue", "1"},
    {"KillOnBadExit WaitTime", "there is no such default; give srun its option"},
    {"LaunchParameters TaskPluginParam", "Rota starts and binds tasks in its own way; see mpi.md"},
    {"MaxArraySize", "arrays may be far larger; to limit them, set a queue's max_queued_per_user"},
    {"MCSPlugin", "jobs of any users may share a node, unless their queue has whole_nodes = true"},
    {"MemLimitEnforce VSizeFactor", "memory is limited by cgroups under [containment] alone"},
    {"NodeFeaturesPlugins", "a node's features are those in [[nodes]]"},
    {"OverTimeLimit ResvOverRun", kNoOverrun, "0"},
    {"PlugStackConfig PrEpPlugins SlurmctldPlugstack",
     "Rota loads no plugins; a hook may do their work (see containment.md)", "script"},
    {"PreemptExemptTime", "a job may be preempted at any time", "0 none 00:00:00"},
    {"PriorityFlags PriorityParameters PrioritySiteFactorPlugin PriorityUsageResetPeriod "
     "PriorityWeightTRES",
     "priority has only the terms under [priority]; see policy.md"},
    {"PriorityWeightAssoc", "give `users` and `groups` their points under [priority]"},
    {"PriorityWeightQOS", kNoQos},
    {"PrologFlags", "before_job always runs on all nodes first; for logins see node-access.md",
     "alloc x11"},
    {"PropagatePrioProcess", "jobs do not inherit the submitter's nice value"},
    {"PropagateResourceLimits PropagateResourceLimitsExcept",
     "jobs get the submitter's soft limits, but for locked memory, unless they give --propagate",
     "memlock"},
    {"RebootProgram", "Rota reboots no nodes; drain them first with `rota node drain`"},
    {"RequeueExit RequeueExitHold", "no status requeues a job; it can run `scontrol requeue`"},
    {"ResumeProgram SuspendProgram SuspendTime", kNoPower, "-1 none infinite"},
    {"ResvEpilog ResvProlog", "nothing runs around a reservation"},
    {"ReturnToService", "a node returns by itself once it is connected and healthy", "1 2"},
    {"SchedulerParameters", "the planner needs no tuning; [planner] has its few keys"},
    {"ScronParameters", "there is no scrontab; submit from cron"},
    {"SlurmctldPrimaryOffProg SlurmctldPrimaryOnProg", "nothing runs when another head takes over"},
    {"SrunEpilog SrunProlog TaskEpilog TaskProlog",
     "no site's program runs around a step or a task; see the hooks in containment.md"},
    {"SwitchType", "Rota sets up no interconnect; a before_job hook can"},
    {"TmpFS", "make a folder of root's on that disk, and name it as scratch under [containment]"},
    {"TopologyPlugin", "describe the wiring under [switches.NAME] or [torus]; see topology.md",
     "none default flat"},
    {"TrackWCKey", "usage is counted by project, not by key"},
    {"UnkillableStepProgram", "such a node takes no work; set notify_script under [health]"},
    {"UsePAM", "jobs open no PAM session"},
});

constexpr auto kNodeLeftovers = std::to_array<Leftover>({
    {"BcastAddr NodeAddr NodeHostname Port Reason TRESWeights"},
    {"CpuBind RestrictedCoresPerGPU", kNoBinding},
    {"State", "a node is in service once it has joined; keep it out with `rota node drain`",
     "unknown idle future"},
    {"Topology", "describe the wiring under [switches.NAME] or [torus]; see topology.md"},
    {"Weight", "nodes have no order of preference; to spare some, give them a queue of their own",
     "1"},
});

constexpr auto kPartitionLeftovers = std::to_array<Leftover>({
    {"ResumeTimeout SuspendTimeout"},
    {"AllocNodes", "the queue takes jobs from every host", "all"},
    {"AllowAccounts DenyAccounts",
     "the queue is now open to every account; name its users and groups in its `who`", "all"},
    {"AllowQos DenyQos QOS", kNoQos, "all n/a"},
    {"Alternate", "no job is sent on to another queue"},
    {"CpuBind", kNoBinding},
    {"DefCpuPerGPU DefMemPerGPU", kPerGpu},
    {"DisableRootJobs", kRootJobs},
    {"ExclusiveTopo ExclusiveUser", "users share nodes, unless the queue has whole_nodes = true"},
    {"GraceTime", "a preempted job gets the grace that its --checkpoint names"},
    {"Hidden", "every queue is listed; its `who` says who may use it"},
    {"LLN SelectTypeParameters Topology", "Rota places jobs in its own way"},
    {"MaxCPUsPerNode MaxCPUsPerSocket", "a queue's max_cpus limits a job, but nothing a node"},
    {"MinNodes", "a queue has no least size; default_nodes is for jobs that name none", "0 1"},
    {"OverTimeLimit", kNoOverrun, "0 none"},
    {"PowerDownOnIdle SuspendTime", kNoPower, "-1 no none infinite"},
    {"ReqResv", "the queue takes jobs without a reservation too; limit it with its `who`"},
    {"TRESBillingWeights", "projects are charged in CPU-hours; see accounting.md"},
});

constexpr auto kCgroupLeftovers = std::to_array<Leftover>({
    {"CgroupAutomount CgroupMountpoint CgroupPlugin CgroupReleaseAgentDir CgroupSlice "
     "AllowedDevicesFile ConstrainKmemSpace ConstrainSwapSpace EnableControllers IgnoreSystemd "
     "IgnoreSystemdOnFailure MemorySwappiness MinKmemSpace MinRAMSpace MaxKmemPercent "
     "AllowedKmemSpace MaxSwapPercent SignalChildrenProcesses SystemdTimeout TaskAffinity"},
    {"AllowedRAMSpace", "a job's limit is the memory that it asks for", "100"},
    {"MaxRAMPercent", "set reserved_memory under [containment]", "100"},
    {"AllowedSwapSpace", "a job gets no swap beyond its memory"},
});

std::span<const Leftover> leftovers_of(Scope scope) {
  switch (scope) {
    case Scope::Cluster: return kClusterLeftovers;
    case Scope::Node: return kNodeLeftovers;
    case Scope::Partition: return kPartitionLeftovers;
    case Scope::Cgroup: break;
  }
  return kCgroupLeftovers;
}

bool is_among(std::string_view word, std::string_view words) {
  return std::ranges::any_of(split(words, ' '), [word](std::string_view other) {
    return other.size() == word.size() && lower_case(other) == word;
  });
}

}  // namespace

void account_for(const Setting& setting, Scope scope, Draft& draft) {
  const std::string key = lower_case(setting.key);
  for (const Leftover& leftover : leftovers_of(scope)) {
    if (!is_among(key, leftover.keys)) continue;
    const auto harmless = [&leftover](std::string_view word) {
      return is_among(word.substr(word.starts_with('/') ? 0 : word.find('/') + 1),
                      leftover.harmless);
    };
    if (leftover.advice.empty() || std::ranges::all_of(words_of(&setting), harmless)) {
      return draft.do_without(&setting);
    }
    return draft.leave_out(&setting, std::string{leftover.advice});
  }
  // Its value is not repeated, since it may be a password.
  const Setting key_alone{setting.key, "", setting.place};
  draft.leave_out(&key_alone,
                  "Rota knows no such key of Slurm's here; check its spelling and line");
}

void account_for_rest(const Record& record, Scope scope, Draft& draft) {
  for (const Setting* setting : record.rest()) account_for(*setting, scope, draft);
}

}  // namespace rota::config::slurm
