// JobFolder: a run's folder on the node's disk, which holds its scratch and its private /tmp and
// /var/tmp. With a plan that has no folder, every call does nothing.
#pragma once

#include "model/job.h"
#include "node/fence_plan.h"
#include "os/poll_set.h"

namespace rota::node {

class JobFolder {
 public:
  explicit JobFolder(const FencePlan& plan) : plan_(plan) {}

  Result<void> create(const User& owner);
  // Measures it now and then, since a tidy job leaves nothing to count at its end.
  void watch(os::PollSet& events);
  // A part of it. True once it is gone; an error if the rest resists.
  Result<bool> remove_some();
  // The most that it was seen to hold.
  Mebibytes used() const;

 private:
  const FencePlan& plan_;
  Duration pause_ = std::chrono::seconds{1};
  os::Instant next_sample_ = os::Clock::now() + pause_;
  std::uint64_t sampled_bytes_ = 0;
  std::uint64_t removed_bytes_ = 0;
};

}  // namespace rota::node
