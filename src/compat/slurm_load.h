// A node's real load, as Slurm writes it.
#pragma once

#include <string>

#include "model/views.h"

namespace rota::compat {

inline std::string slurm_cpu_load(const NodeView& node) {
  if (!node.load) return "N/A";
  return compose("{}.{:02}", node.load->load_percent / 100, node.load->load_percent % 100);
}

inline std::string slurm_free_memory(const NodeView& node) {
  return node.load ? std::to_string(node.load->free_memory) : "N/A";
}

}  // namespace rota::compat
