#include "model/resources.h"

#include <optional>

#include "model/limits.h"
#include "model/text.h"

namespace rota {
namespace {

constexpr std::uint64_t kMebibyte = std::uint64_t{1} << 20U;
constexpr std::string_view kPrefixes = "kmgtp";

// As in Slurm, G, GB and GiB are all powers of 1024.
std::optional<std::uint64_t> unit_bytes(std::string_view unit) {
  if (unit.empty()) return kMebibyte;
  if (unit == "b") return 1;
  const std::size_t power = kPrefixes.find(unit.front());
  const std::string_view rest = unit.substr(1);
  if (power == std::string_view::npos) return std::nullopt;
  if (!rest.empty() && rest != "b" && rest != "i" && rest != "ib") return std::nullopt;
  return std::uint64_t{1} << (10 * (power + 1));
}

}  // namespace

Result<Mebibytes> parse_memory(std::string_view text) {
  std::string_view rest = trim(text);
  const std::string_view number = take_while(rest, "0123456789.");
  const auto unit = unit_bytes(lower_case(trim(rest)));
  const auto bytes = unit ? parse_scaled(number, *unit) : std::nullopt;
  if (!bytes) {
    return fail("{} is not a memory size; write it as 500M, 4G or 1.5G", in_quotes(text));
  }
  if (*bytes > kMaxMemoryMib * kMebibyte) {
    return fail("{} is too much memory; the most is {}", in_quotes(text),
                format_memory(kMaxMemoryMib));
  }
  return static_cast<Mebibytes>((*bytes + kMebibyte - 1) / kMebibyte);
}

std::string format_memory(Mebibytes memory) {
  constexpr Mebibytes kGibibyte = 1024;
  constexpr Mebibytes kTebibyte = 1024 * kGibibyte;
  if (memory == 0) return "0";
  if (memory % kTebibyte == 0) return compose("{}T", memory / kTebibyte);
  if (memory % kGibibyte == 0) return compose("{}G", memory / kGibibyte);
  return compose("{}M", memory);
}

}  // namespace rota
