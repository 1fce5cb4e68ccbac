#include "model/views.h"

namespace rota {

std::string_view node_state_name(NodeState state) {
  switch (state) {
    case NodeState::Idle: return "idle";
    case NodeState::Mixed: return "mixed";
    case NodeState::Allocated: return "allocated";
    case NodeState::Completing: return "completing";
    case NodeState::Unresponsive: return "unresponsive";
    case NodeState::Down: return "down";
    case NodeState::Draining: return "draining";
    case NodeState::Drained: return "drained";
    case NodeState::Suspect: return "suspect";
    case NodeState::Asleep: return "asleep";
    case NodeState::Waking: return "waking";
    case NodeState::Reimaging: return "reimaging";
  }
  return "unknown";  // From a newer release.
}

}  // namespace rota
