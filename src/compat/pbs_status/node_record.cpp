#include "compat/pbs_status/node_record.h"

#include <algorithm>

#include "compat/pbs/job_ids.h"
#include "compat/pbs_status/cells.h"
#include "model/text.h"

namespace rota::compat::pbs_status {
namespace {

// The controller counts a job's CPUs and does not name them, so they are numbered here, in order.
std::string cpus_of_tenants(const NodeView& node, const Tenants& tenants, bool pro) {
  std::vector<std::string> entries;
  std::int32_t first = 0;
  for (const Tenant& tenant : tenants) {
    if (first + tenant.cpus > node.total.cpus) first = 0;  // Time-shared jobs each have them all.
    const std::int32_t last = first + tenant.cpus - 1;
    if (pro) {
      for (std::int32_t cpu = first; cpu <= last; ++cpu)
        entries.push_back(compose("{}/{}", tenant.id, cpu));
    } else {
      entries.push_back(
          compose("{}{}/{}", first, last > first ? compose("-{}", last) : "", tenant.id));
    }
    first = last + 1;
  }
  return join(entries, pro ? ", " : ",");
}

std::string mom_status(const NodeView& node, const Tenants& tenants) {
  std::string ids;
  for (const Tenant& tenant : tenants) ids += (ids.empty() ? "" : " ") + tenant.id;
  return compose("opsys=linux,totmem={0},availmem={1},physmem={0},ncpus={2},state=free,jobs={3}",
                 kilobytes_text(node.total.memory),
                 kilobytes_text(std::max<Mebibytes>(0, node.total.memory - node.used.memory)),
                 node.total.cpus, ids);
}

}  // namespace

Result<std::map<std::string, Tenants>> find_tenants(PbsServer& server) {
  std::map<std::string, Tenants> tenants;
  const auto note = [&](const JobView& view) {
    for (std::size_t index = 0; index < view.node_names.size(); ++index) {
      tenants[view.node_names[index]].push_back(
          {pbs_id(view.job, server.cluster.name), view.job.nodes.at(index).resources.cpus});
    }
  };
  const Result<void> scanned = server.connection.scan(
      {.filter = {.states = {JobState::Running, JobState::Completing}}}, note);
  if (!scanned) return pass_on(scanned);
  return tenants;
}

std::string node_states(const NodeView& node, bool pro) {
  std::vector<std::string> states;
  if (node.state == NodeState::Unresponsive) states.emplace_back("state-unknown");
  if (node.state == NodeState::Down || node.illness) states.emplace_back("down");
  if (node.state == NodeState::Asleep) states.emplace_back(pro ? "sleep" : "down");
  if (node.state == NodeState::Waking || node.state == NodeState::Reimaging)
    states.emplace_back(pro ? "provisioning" : "down");
  if (node.drain || node.fault) states.emplace_back("offline");
  if (!node.jobs.empty() && node.used.cpus >= node.total.cpus)
    states.emplace_back(pro ? "job-busy" : "job-exclusive");
  if (!states.empty()) return join(states, ",");
  return node.state == NodeState::Completing ? "busy" : "free";
}

Record torque_node_record(const NodeView& node, const Tenants& tenants) {
  Record record{.name = node.name};
  record.add("state", node_states(node, false));
  record.add("power_state", node.state == NodeState::Asleep ? "Shutdown" : "Running");
  record.add_number("np", node.total.cpus);
  record.add("properties", join(node.features, ","));
  record.add("ntype", "cluster");
  record.add("jobs", cpus_of_tenants(node, tenants, false));
  if (node.state != NodeState::Down) record.add("status", mom_status(node, tenants));
  record.add("note", node.reason);
  if (node.total.gpus > 0) record.add_number("gpus", node.total.gpus);
  record.add_number("total_threads", node.total.cpus);
  record.add_number("dedicated_threads", node.used.cpus);
  return record;
}

Record pro_node_record(const NodeView& node, const Tenants& tenants) {
  Record record{.name = node.name};
  record.add("Mom", node.name);
  record.add("ntype", "PBS");
  record.add("state", node_states(node, true));
  record.add_number("pcpus", node.total.cpus);
  record.add("jobs", cpus_of_tenants(node, tenants, true), Attribute::Kind::Jobs);
  record.add("resources_available.arch", "linux");
  record.add("resources_available.host", node.name);
  record.add("resources_available.mem", kilobytes_text(node.total.memory));
  record.add_number("resources_available.ncpus", node.total.cpus);
  record.add_number("resources_available.ngpus", node.total.gpus);
  record.add("resources_available.vnode", node.name);
  for (const std::string& feature : node.features) {
    const std::string name = "resources_available." + one_word(feature);
    if (record.find(name) == nullptr) record.add(name, "True");
  }
  record.add("resources_assigned.mem", kilobytes_text(node.used.memory));
  record.add_number("resources_assigned.ncpus", node.used.cpus);
  record.add_number("resources_assigned.ngpus", node.used.gpus);
  record.add("comment", node.reason);
  record.add("resv_enable", "True");
  record.add("sharing", "default_shared");
  return record;
}

}  // namespace rota::compat::pbs_status
