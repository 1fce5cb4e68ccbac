#include "compat/steps/step_environment.h"

#include <arpa/inet.h>
#include <net/if.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>

#include "client/locate.h"
#include "launch/job_variables.h"
#include "model/text.h"

namespace rota::compat {
namespace {

// The first that is not a loopback's. The name service would know better, and may take seconds.
std::string own_ip_address() {
  std::array<ifreq, 8> interfaces{};
  ifconf list{.ifc_len = sizeof interfaces, .ifc_ifcu = {.ifcu_req = interfaces.data()}};
  const os::Descriptor socket{::socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0)};
  if (socket) ::ioctl(socket.get(), SIOCGIFCONF, &list);
  for (const ifreq& interface : interfaces) {
    sockaddr_in address{};
    std::memcpy(&address, &interface.ifr_addr, sizeof address);
    if (address.sin_family != AF_INET || ntohl(address.sin_addr.s_addr) >> 24U == IN_LOOPBACKNET)
      continue;
    std::array<char, INET_ADDRSTRLEN> text{};
    return ::inet_ntop(AF_INET, &address.sin_addr, text.data(), text.size());
  }
  return "127.0.0.1";
}

void describe_binding(const SrunOptions& options, std::vector<std::string>& variables) {
  const std::string lowered = lower_case(options.binding);
  const std::size_t list = std::min(lowered.find(':'), lowered.size() - 1) + 1;
  std::string type;
  for (const std::string_view word : split(std::string_view{lowered}.substr(0, list), ',')) {
    if (!std::string_view{"verbose"}.starts_with(word) &&
        !std::string_view{"quiet"}.starts_with(word))
      type = word;
  }
  variables.insert(
      variables.end(),
      {"SLURM_CPU_BIND_TYPE=" + type, "SLURM_CPU_BIND_LIST=" + lowered.substr(list),
       compose("SLURM_CPU_BIND_VERBOSE={}", options.run.binding.verbose ? "verbose" : "quiet")});
}

void pass_slurm_variables(std::vector<std::string>& environment) {
  std::vector<std::string> own;
  for (char** entry = ::environ; *entry != nullptr; ++entry) {
    if (std::string_view{*entry}.starts_with("SLURM_")) own.emplace_back(*entry);
  }
  environment = launch::overlay(std::move(own), environment);
}

// These say where a process runs, and salloc's command runs on none of the job's nodes.
bool describes_a_node(std::string_view entry) {
  constexpr auto kStarts = std::to_array<std::string_view>(
      {"CUDA_", "ROTA_CPUS_ON_NODE=", "ROTA_NODE=", "ROTA_NODEFILE=", "SLURMD_NODENAME=",
       "SLURM_CPUS_ON_NODE=", "SLURM_GPUS_ON_NODE=", "SLURM_GTIDS=", "SLURM_JOB_GPUS=",
       "SLURM_JOB_GID=", "SLURM_JOB_UID=", "SLURM_JOB_USER=", "SLURM_LOCALID=", "SLURM_NODEID=",
       "SLURM_PRIO_PROCESS=", "SLURM_PROCID=", "SLURM_TOPOLOGY_"});
  return std::ranges::any_of(kStarts,
                             [entry](std::string_view start) { return entry.starts_with(start); });
}

}  // namespace

void add_srun_variables(const SrunOptions& options, const std::string& job_name,
                        cli::StepWork& work) {
  std::vector<std::string>& variables = work.variables;
  const std::string address = own_ip_address();
  variables.push_back("SLURM_LAUNCH_NODE_IPADDR=" + address);
  variables.push_back("SLURM_SRUN_COMM_HOST=" + address);
  if (!job_name.empty()) variables.push_back("SLURM_JOB_NAME=" + job_name);
  if (options.run.label) variables.emplace_back("SLURM_LABELIO=1");
  if (options.run.overcommit) variables.emplace_back("SLURM_OVERCOMMIT=1");
  if (options.distribution == "block") variables.emplace_back("SLURM_DISTRIBUTION=block");
  if (const auto per_node = work.spec.shape.tasks_per_node; per_node && options.hosts.empty())
    variables.push_back(compose("SLURM_NTASKS_PER_NODE={}", *per_node));
  if (!options.binding.empty()) describe_binding(options, variables);
  for (const char* name :
       {"SLURM_NNODES", "SLURM_NPROCS", "SLURM_NTASKS", "SLURM_TASKS_PER_NODE"}) {
    const char* value = options.preserve_environment ? std::getenv(name) : nullptr;
    if (value != nullptr) variables.push_back(compose("{}={}", name, value));
  }
  if (options.run.job.exports) pass_slurm_variables(work.context.environment);
}

std::vector<std::string> allocation_variables(const Job& job,
                                              const std::vector<std::string>& node_names,
                                              const std::string& agent_socket,
                                              const std::string& cluster_name) {
  const launch::JobSite site{
      .launch = {.job = job, .node_names = node_names, .cluster_name = cluster_name},
      .agent_socket = agent_socket,
      .one_machine = agent_socket != client::kSystemSocket};
  launch::Environment variables = launch::script_variables(site);
  std::erase_if(variables, describes_a_node);
  if (cluster_name.empty()) std::erase(variables, "SLURM_CLUSTER_NAME=");
  return variables;
}

}  // namespace rota::compat
