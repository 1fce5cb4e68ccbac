// Numbers, durations and times as people and spreadsheets write them in the cells of a table.
//
// A text that has two readings, such as 1,080 or 01/02/2026, is refused rather than guessed at.
#pragma once

#include <optional>
#include <string_view>

#include "model/result.h"
#include "model/time.h"

namespace rota::sim {

// What a column's heading and its file say about its numbers.
struct NumberStyle {
  Duration unit = std::chrono::seconds{1};  // Of a bare number.
  bool points_may_group = false;            // 1.080 may be a thousand and eighty.
};

// 12, -1, 1.5, 1.8e2. Empty for anything else, infinity and NaN too.
std::optional<double> parse_plain_number(std::string_view text);

// Far enough for seconds since 1970, but not for milliseconds.
inline constexpr std::chrono::seconds kLatestSubmit{100'000'000'000};

// A whole number from 0 to kMaxCount.
Result<std::int64_t> read_count(std::string_view text, NumberStyle style);
// A number, or anything that parse_duration takes. Never negative.
Result<Duration> read_duration(std::string_view text, NumberStyle style);

struct Moment {
  Time time{};
  Time if_repeated{};  // Later than `time` if the local clock showed this date twice.
  bool is_date = false;
};
// A date, or a duration since the clock's start.
Result<Moment> read_moment(std::string_view text, NumberStyle style);

}  // namespace rota::sim
