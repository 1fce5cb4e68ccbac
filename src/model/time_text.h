// Durations and times as people type and read them. Local time is the process's zone.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/result.h"
#include "model/time.h"

namespace rota {

// What a duration without a unit means.
enum class BareNumber {
  Minutes,  // Slurm's options: 90 is minutes, 3:20 is minutes and seconds.
  Seconds,  // Traces and PBS.
  Refused,  // The configuration file.
};

// 90s, 45m, 2h, 1d, 1h30m, 1.5h; M:S, H:M:S, D-H, D-H:M, D-H:M:S. At most kMaxDuration.
Result<Duration> parse_duration(std::string_view text, BareNumber bare);

// RFC 3339, YYYY-MM-DD[THH:MM[:SS]], HH:MM[:SS] (the next one), now, now+DURATION, today,
// tomorrow, noon, midnight. A local time that happens twice means the first.
Result<Time> parse_time(std::string_view text, Time now);

// "45m", "1h30m", "2d": whole seconds, in a form that parse_duration reads back.
std::string format_duration(Duration duration);
// In UTC, with milliseconds where they are not zero.
std::string format_rfc3339(Time time);
// "16:40 today", "16:40:12 today", "09:00 tomorrow", "2027-01-03 09:00". Never earlier than `time`,
// so that a promise still holds as printed.
std::string format_local(Time time, Time now);

// YYYY-MM-DD[THH:MM[:SS[.FFF]]][Z|+HH:MM] as it is written, before any zone is applied.
struct WrittenTime {
  Time face{};                     // As if the clock on the wall showed UTC.
  std::optional<Duration> offset;  // Of that clock from UTC, if the text says.
};
std::optional<WrittenTime> parse_written_time(std::string_view text);

// When the local clock shows `face`: twice as summer time ends, else once. A time that summer time
// skips is read on the clock as it was before.
std::vector<Time> local_instants(Time face);

}  // namespace rota
