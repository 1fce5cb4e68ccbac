#include "client/fleet/fleet_run.h"

#include <algorithm>

#include "model/time_text.h"

namespace rota::client {

InputPart FleetRun::input(std::uint64_t at, std::size_t most) {
  if (!command_.source) {
    const std::string& all = command_.input;
    return {all.substr(std::min(at, all.size()), most), at + most >= all.size()};
  }
  const std::scoped_lock lock{mutex_};
  Result<InputPart> part = command_.source(at, most);
  if (part) return std::move(*part);
  failure_ = Error{compose("it was killed, because its input failed: {}", part.error().message)};
  return {};
}

void FleetRun::count_output(std::size_t bytes) {
  constexpr std::size_t kMostForAllHosts = std::size_t{4} << 30U;
  const std::scoped_lock lock{mutex_};
  output_bytes_ += bytes;
  if (output_bytes_ <= kMostForAllHosts) return;
  failure_ = Error{compose("the hosts printed more than the limit of {} GiB in all; name fewer",
                           kMostForAllHosts >> 30U)};
}

std::optional<Error> FleetRun::stopped() {
  if (command_.stop != nullptr && *command_.stop) return Error{"it was interrupted"};
  const std::scoped_lock lock{mutex_};
  return failure_;
}

Error FleetRun::timed_out() const {
  return {compose("it was killed at its time-out of {}", format_duration(command_.timeout)),
          ErrorKind::System};
}

}  // namespace rota::client
