#include "cli/fleet/sync_entry.h"

#include <algorithm>
#include <array>

#include "model/text.h"

namespace rota::cli {
namespace {

constexpr auto kChangeNames =
    std::to_array<std::string_view>({"none", "create", "update", "attributes", "failed"});

}  // namespace

std::string name_of(SyncChange change) {
  return std::string{kChangeNames.at(static_cast<std::size_t>(change))};
}

std::string format_finding(const SyncFinding& finding) {
  return compose("{}\t{}\t{}", finding.index, name_of(finding.change), printable(finding.error));
}

std::optional<SyncFinding> parse_finding(std::string_view line) {
  const std::vector<std::string_view> cells = split(line, '\t');
  if (cells.size() != 3) return std::nullopt;
  const std::optional<std::uint64_t> index = parse_unsigned(cells[0]);
  const auto name = std::ranges::find(kChangeNames, cells[1]);
  if (!index || *index > UINT32_MAX || name == kChangeNames.end()) return std::nullopt;
  return SyncFinding{static_cast<std::uint32_t>(*index),
                     static_cast<SyncChange>(name - kChangeNames.begin()), std::string{cells[2]}};
}

}  // namespace rota::cli
