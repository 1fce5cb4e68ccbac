#include "controller/allocation_calls.h"

#include <unistd.h>

#include "controller/admin_calls.h"
#include "core/allocations.h"
#include "model/codec.h"
#include "wire/private_file.h"

namespace rota::controller {

Result<void> read_offer(core::Cluster& cluster, const std::string& directory) {
  const std::string path = directory + "/offer";
  if (::access(path.c_str(), F_OK) != 0) return {};
  return wire::read_private_file(path)
      .and_then(codec::decode<AllocationOffer>)
      .map([&cluster](AllocationOffer offer) { core::begin_borrowing(cluster, std::move(offer)); });
}

Answer handle_call(State& state, const Origin& origin, const AllocationSurvey& survey) {
  if (!state.cluster.borrowing) {
    return fail(ErrorKind::WrongState, "this cluster's nodes do not come from allocations");
  }
  return policy::require_admin(origin.caller, "change nodes").map([&] {
    return core::on_survey(state.cluster, survey, state.now());
  });
}

}  // namespace rota::controller
