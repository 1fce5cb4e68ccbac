#include "model/distribution.h"

#include "model/text.h"

namespace rota {

Result<std::uint32_t> parse_distribution(std::string_view text) {
  const std::string lowered = lower_case(text);
  const std::string_view nodes = std::string_view{lowered}.substr(0, lowered.find_first_of(":,"));
  if (nodes == "block" || nodes == "*") return 0U;
  if (nodes == "cyclic") return 1U;
  if (!nodes.starts_with("plane=")) {
    return fail("{} is not a way to lay out ranks{}", in_quotes(nodes),
                suggestion(nodes, {"block", "cyclic", "plane=SIZE"}));
  }
  const std::uint64_t size = parse_unsigned(nodes.substr(nodes.find('=') + 1)).value_or(0);
  if (size == 0 || size > UINT32_MAX) return fail("a plane needs a size, as in plane=4");
  return static_cast<std::uint32_t>(size);
}

}  // namespace rota
