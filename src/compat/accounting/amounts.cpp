#include "compat/accounting/amounts.h"

#include <cmath>

#include "model/text.h"

namespace rota::compat::accounting {
namespace {

constexpr std::string_view kUnitLetters = " KMGTP";

// Left to itself, Slurm takes a larger unit only for a whole number of halves of it.
std::string scaled_size(double amount, std::size_t power, const Units& units) {
  if (amount == 0) return "0";
  if (units.power) {
    amount *= std::pow(1024.0, static_cast<double>(power) - static_cast<double>(*units.power));
    power = *units.power;
  }
  while (!units.power && !units.unconverted && power + 1 < kUnitLetters.size() && amount >= 1024 &&
         std::fmod(amount, 512) == 0) {
    amount /= 1024;
    ++power;
  }
  return compose("{:.{}f}{}", amount, amount == std::floor(amount) ? 0 : 2,
                 trim(kUnitLetters.substr(power, 1)));
}

}  // namespace

Result<std::size_t> parse_unit(std::string_view text) {
  const std::size_t power = kUnitLetters.find(upper_case(text.substr(0, 1)));
  if (power != 0 && power != std::string_view::npos) return power;
  return fail("{} is not a unit; use K, M, G, T or P", in_quotes(text));
}

std::string measured_size(std::uint64_t kibibytes, const Units& units) {
  return scaled_size(static_cast<double>(kibibytes) * 1024, 0, units);
}

std::string granted_size(Mebibytes size, const Units& units) {
  return scaled_size(static_cast<double>(size), 2, units);
}

std::string tres_text(const Tres& tres, const Units& units) {
  std::vector<std::string> parts;
  const auto add = [&parts](std::string_view name, std::int64_t count) {
    if (count != 0) parts.push_back(compose("{}={}", name, count));
  };
  add("billing", tres.billing);
  add("cpu", tres.cpus);
  add("gres/" + (tres.device_kind.empty() ? "gpu" : tres.device_kind), tres.devices);
  if (tres.memory != 0) parts.push_back("mem=" + granted_size(tres.memory, units));
  add("node", tres.nodes);
  return join(parts, ",");
}

std::string cpu_time_text(Duration time) {
  const std::int64_t milliseconds = time.count();
  if (time >= std::chrono::hours{1} || milliseconds % 1000 == 0) return total_time_text(time);
  return compose("{:02}:{:02}.{:03}", milliseconds / 60'000, milliseconds / 1000 % 60,
                 milliseconds % 1000);
}

std::string total_time_text(Duration time) {
  const auto days = std::chrono::floor<std::chrono::days>(time);
  const std::string clock = slurm_clock(time - days);
  return days.count() == 0 ? clock : compose("{}-{}", days.count(), clock);
}

std::int64_t seconds_in(Duration time) {
  return std::chrono::floor<std::chrono::seconds>(time).count();
}

}  // namespace rota::compat::accounting
