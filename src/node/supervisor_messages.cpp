#include "node/supervisor_messages.h"

#include <algorithm>

#include "wire/versioned.h"

namespace rota::node {

std::string encode_for_supervisor(const ToSupervisor& message) {
  return wire::encode_versioned(message);
}

Result<ToSupervisor> decode_for_supervisor(std::string_view frame) {
  return wire::decode_versioned<ToSupervisor>(frame);
}

Result<void> check_visit(const Visit& visit, const wire::Launch& launch) {
  const Job& job = launch.job;
  const std::vector<std::string>& names = launch.node_names;
  // It may have waited at the socket since the seat's last run.
  if (visit.run != job.run()) {
    return fail(ErrorKind::WrongState, "job {} has ended on this node", number(visit.run.job));
  }
  if (visit.compute_node &&
      std::find(names.begin(), names.end(), *visit.compute_node) == names.end()) {
    return fail(ErrorKind::Denied, "job {} does not run on {}; start its steps from a login host",
                job_label(job), *visit.compute_node);
  }
  if (visit.user != job.owner.uid && (visit.user != UserId{0} || visit.compute_node)) {
    return fail(ErrorKind::Denied, "job {} belongs to another user", job_label(job));
  }
  return {};
}

}  // namespace rota::node
