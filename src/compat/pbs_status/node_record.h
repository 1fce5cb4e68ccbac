// A node as pbsnodes describes it.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "compat/pbs/pbs_words.h"
#include "compat/pbs_status/record.h"

namespace rota::compat::pbs_status {

struct Tenant {
  std::string id;  // As PBS writes it.
  std::int32_t cpus = 0;
};
using Tenants = std::vector<Tenant>;

// The running jobs, by the name of each of their nodes.
Result<std::map<std::string, Tenants>> find_tenants(PbsServer& server);

// "free", "job-exclusive", "down,offline".
std::string node_states(const NodeView& node, bool pro);

Record torque_node_record(const NodeView& node, const Tenants& tenants);
Record pro_node_record(const NodeView& node, const Tenants& tenants);

}  // namespace rota::compat::pbs_status
