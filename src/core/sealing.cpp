#include "core/sealing.h"

namespace rota::core {

void give_pseudo_user(Cluster& cluster, Job& job) {
  const SealingSettings& pool = cluster.settings.sealing;
  const auto is_taken = [&](UserId uid) {
    const auto last = cluster.pseudo_users.find(uid);
    const Job* holder =
        last == cluster.pseudo_users.end() ? nullptr : cluster.jobs.find(last->second);
    return holder != nullptr && holder->pseudo_user == uid && !holder->unreported.empty();
  };
  job.pseudo_user.reset();
  // Starting from the job's id leaves each uid unused for as long as can be.
  for (std::uint64_t step = 0; step < pool.uids && !job.pseudo_user; ++step) {
    const UserId uid{pool.first_uid +
                     static_cast<std::uint32_t>((number(job.id) + step) % pool.uids)};
    if (!is_taken(uid)) job.pseudo_user = uid;
  }
  if (job.pseudo_user) cluster.pseudo_users[*job.pseudo_user] = job.id;
}

}  // namespace rota::core
