// Sizes, CPU times and TRES as Slurm's accounting writes them.
#pragma once

#include <string>
#include <string_view>

#include "compat/slurm_words.h"

namespace rota::compat::accounting {

// What --noconvert and --units have said.
struct Units {
  bool unconverted = false;
  std::optional<std::size_t> power;  // Of 1024.
};

// K, M, G, T or P, in any case.
Result<std::size_t> parse_unit(std::string_view text);

// "1240K", "3M", "0.25G". Unconverted, it is in bytes.
std::string measured_size(std::uint64_t kibibytes, const Units& units);
// "2000M", "4G". Unconverted, it is in M.
std::string granted_size(Mebibytes size, const Units& units);
// "billing=2,cpu=2,gres/gpu=1,mem=4G,node=1".
std::string tres_text(const Tres& tres, const Units& units);
// "01:02.345" below an hour, else as slurm_clock().
std::string cpu_time_text(Duration time);
// As slurm_clock(), for a sum, which may pass any limit.
std::string total_time_text(Duration time);
std::int64_t seconds_in(Duration time);

}  // namespace rota::compat::accounting
