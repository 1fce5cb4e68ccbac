#include "cli/personal/plan.h"

#include <unistd.h>

#include <algorithm>

#include "model/host_list.h"

namespace rota::cli::personal {
namespace {

// A port of the kernel's choosing. Agents read the controller's from its address file at each try.
constexpr const char* kLoopback = "127.0.0.1:0";

// The nodes are make-believe, so a size in the file is what they have, and not only a cap.
NodeSize size_of(const Plan& plan, const std::string& node) {
  NodeSize size = plan.size;
  for (const NodeSettings& group : plan.settings.nodes) {
    if (std::ranges::find(group.names, node) == group.names.end()) continue;
    if (group.cpus && !plan.size.cpus) size.cpus = *group.cpus;
    if (group.gpus && !plan.size.gpus) size.gpus = *group.gpus;
    if (group.memory && !plan.size.memory) size.memory = group.memory;
  }
  return size;
}

DaemonPlan plan_daemon(const Plan& plan, const wire::Identity& identity) {
  return {identity,
          {identity.controller ? "controller" : "agent", "--dir",
           plan.folder.home_of(identity.name), "--listen", plan.slurm ? kEveryAddress : kLoopback,
           "--only-user", std::to_string(::geteuid())}};
}

void add(DaemonPlan& daemon, const char* option, std::string value) {
  daemon.arguments.emplace_back(option);
  daemon.arguments.push_back(std::move(value));
}

void add_size(DaemonPlan& daemon, const NodeSize& size) {
  if (size.cpus) add(daemon, "--cpus", std::to_string(*size.cpus));
  if (size.gpus) add(daemon, "--gpus", std::to_string(*size.gpus));
  if (size.memory) add(daemon, "--memory", format_memory(*size.memory));
}

DaemonPlan plan_controller(const Plan& plan) {
  DaemonPlan daemon = plan_daemon(plan, {.name = std::string{kController}, .controller = true});
  add(daemon, "--config", plan.folder.config_file());
  if (!plan.slurm && !plan.nodes_from_file)
    add(daemon, "--only-nodes", format_host_list(plan.nodes));
  if (plan.test_mode) {
    daemon.arguments.emplace_back("--test");
    add_size(daemon, plan.size);
  }
  return daemon;
}

DaemonPlan plan_agent(const Plan& plan, const std::string& node) {
  DaemonPlan daemon =
      plan_daemon(plan, {.name = node, .compute = true, .login = true, .admin = true});
  add(daemon, "--controller", plan.folder.address_file());
  add(daemon, "--socket",
      node == plan.nodes.front() ? plan.folder.socket() : plan.folder.home_of(node) + "/socket");
  add_size(daemon, size_of(plan, node));
  return daemon;
}

DaemonPlan plan_gateway(const Plan& plan) {
  DaemonPlan daemon =
      plan_daemon(plan, {.name = std::string{kGateway}, .login = true, .admin = true});
  add(daemon, "--controller", plan.folder.address_file());
  add(daemon, "--socket", plan.folder.socket());
  return daemon;
}

DaemonPlan plan_broker(const Plan& plan) {
  return {{.name = std::string{kBroker}},
          {"slurm", "broker", plan.folder.home_of(kBroker)},
          "rota-tools"};
}

}  // namespace

std::vector<DaemonPlan> plan_daemons(const Plan& plan) {
  if (plan.slurm) return {plan_controller(plan), plan_gateway(plan), plan_broker(plan)};
  if (plan.test_mode) return {plan_controller(plan), plan_gateway(plan)};
  std::vector<DaemonPlan> daemons{plan_controller(plan)};
  for (const std::string& node : plan.nodes) daemons.push_back(plan_agent(plan, node));
  return daemons;
}

}  // namespace rota::cli::personal
