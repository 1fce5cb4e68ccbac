// Slurm's ways to write a date that parse_time() does not read, since the month comes first.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "model/time.h"

namespace rota {

// Which year a date without one is in, if its month is not this one.
enum class Looking : std::uint8_t { Back, Ahead };

// MM/DD[/YY], MM.DD[.YY], MMDD[YY] or YYYY-MM-DD, with -HH:MM[:SS] or without, rewritten for
// parse_time(), which is left to check it. Empty for any other text.
std::optional<std::string> with_year_first(std::string_view text, Time now, Looking looking);

}  // namespace rota
