#include "os/load.h"

#include "model/text.h"
#include "os/files.h"

namespace rota::os {

std::optional<NodeLoad> measure_load() {
  constexpr std::string_view kLabel = "MemAvailable:";
  const std::string averages = read_file("/proc/loadavg").value_or("");
  const std::string memory = read_file("/proc/meminfo").value_or("");
  const std::size_t label = memory.find(kLabel);
  if (label == std::string::npos) return std::nullopt;
  std::string_view rest = trim(std::string_view{memory}.substr(label + kLabel.size()));
  const auto kibibytes = parse_unsigned(take_while(rest, "0123456789"));
  const auto percent = parse_scaled(split(averages, ' ').front(), 100);
  if (!kibibytes || !percent) return std::nullopt;
  return NodeLoad{static_cast<std::uint32_t>(*percent), static_cast<Mebibytes>(*kibibytes / 1024)};
}

}  // namespace rota::os
