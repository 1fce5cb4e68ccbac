#include "controller/read_ahead.h"

#include <algorithm>
#include <iterator>

namespace rota::controller {
namespace {

constexpr std::size_t kLaunchesBetweenLooks = 256;
// Twice what a pass chooses from. The scripts of a shorter line are not worth a thread.
constexpr std::size_t kLineLength = 2048;

}  // namespace

void ReadAhead::keep_up(const core::Cluster& cluster) {
  for (const core::Effect& effect : cluster.effects) {
    if (std::holds_alternative<core::LaunchRun>(effect)) ++launches_;
  }
  if (launches_ < kLaunchesBetweenLooks || *reading_) return;
  launches_ = 0;
  std::vector<JobId> line = cluster.planner.next_in_line(kLineLength);
  if (line.size() < kLineLength || !thread_.open(loop_, path_)) return;
  std::ranges::sort(line);
  std::vector<JobId> unread;
  std::set_difference(line.begin(), line.end(), line_.begin(), line_.end(),
                      std::back_inserter(unread));
  line_ = std::move(line);
  *reading_ = true;
  // What fails here fails again at the launch, which reports it.
  thread_.run(
      [unread = std::move(unread)](store::Store& store) { (void)store.touch_payloads(unread); },
      [reading = reading_] { *reading = false; });
}

}  // namespace rota::controller
