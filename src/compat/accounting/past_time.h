// The times of sacct's --starttime and --endtime.
#pragma once

#include <string_view>

#include "model/result.h"
#include "model/time.h"

namespace rota::compat::accounting {

// What parse_time() reads, and MM/DD[/YY], MM.DD[.YY] and MMDD[YY], each with -HH:MM[:SS] or
// without. These look back: a time of day is today's, and a later month is last year's.
Result<Time> parse_window_time(std::string_view text, Time now);

}  // namespace rota::compat::accounting
