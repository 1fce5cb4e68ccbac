// What pbsnodes changes. Offline is a drain, and a node's note is the reason for its drain.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "compat/pbs/pbs_words.h"

namespace rota::compat::pbs_status {

struct NodeMarks {
  bool offline = false;
  bool clear = false;
  std::optional<std::string> note;  // Empty removes it.
  std::string appended;

  bool any() const { return offline || clear || note || !appended.empty(); }
};

// Returns the status to exit with.
int mark_nodes(PbsServer& server, const std::vector<const NodeView*>& nodes,
               const NodeMarks& marks);

}  // namespace rota::compat::pbs_status
